"""Clark's completion of a rulebase: a derived statement holds only if the premise of one of its rules does.

The solver uses it to work back from a premise to inputs, and to prove that no inputs lead to one.
"""

from collections import defaultdict

from expert.check.domains import NO, UNKNOWN, YES, Domain
from expert.check.formulas import TRUE, Formula, both, join
from expert.check.premises import Individual, PremiseFormulas, individuals
from expert.model.logic import is_computed, unify
from expert.model.rules import Clause, Verb
from expert.model.terms import Given, Pattern, Relation, Statement, meet


class Completion:
    """Maps a variable and some of its states to the formula that must hold for rules to put it in one of them."""

    def __init__(self, premises: PremiseFormulas) -> None:
        self.premises, self.program = premises, premises.program
        self.supplied: dict[Relation, set[Pattern]] = defaultdict(set)  # by facts, tests and actions
        self.denied: set[Relation] = set()  # likewise, with a CF that may be negative
        self._known: dict[tuple[int, int], Formula] = {}
        self._inputs: dict[int, bool] = {}
        for fact in (*self.program.facts, *(given for test in self.program.tests for given in test.givens)):
            self._note(fact[0], fact.row if isinstance(fact, Given) else (), fact.cf if isinstance(fact, Given) else 1)
        for rule in self.program.rules:
            for action in rule.actions:
                if action.relation and action.verb != Verb.RETRACT:
                    self._note(
                        action.relation, tuple(None if is_computed(x) else x for x in action.operands), action.cf
                    )

    def _note(self, relation: Relation, row: Pattern, cf: object) -> None:
        self.supplied[relation].add(relation.term(() if relation.attribute.arity else row))
        if not isinstance(cf, int | float) or cf < 0:
            self.denied.add(relation)

    def is_supplied(self, statement: Statement) -> bool:
        """Whether a question, a fact, a test or an action can give a statement, whatever rules conclude."""
        relation, row = statement
        attribute, given = relation.attribute, self.supplied.get(relation, set())
        if attribute.wording or attribute in self.program.dormant or relation.term(()) in given:
            return True
        return any(meet(row, other) is not None for other in given) if None in row else row in given

    def is_input(self, domain: Domain) -> bool:
        """Whether a case may give a variable its state."""
        if domain.variable not in self._inputs:
            self._inputs[domain.variable] = domain.subject is not None and self._can_be_given(domain.subject)
        return self._inputs[domain.variable]

    def _can_be_given(self, subject: Statement) -> bool:
        relation, pattern = subject.relation, _opened(subject.row)
        heads = [h for h in self.program.order.overlapping(relation, pattern) if any(not c.fallback for c in h.clauses)]
        args = pattern[: relation.attribute.arity]
        covered = any(meet(head.pattern[: len(args)], args) == args for head in heads)
        return not covered or relation.evidence is not relation or self.is_supplied(Statement(relation, pattern))

    def __call__(self, variable: int, states: int) -> Formula:
        domain = self.premises.domains[variable]
        if states & UNKNOWN or domain.subject is None or self.is_input(domain):
            return TRUE
        if (variable, states) not in self._known:
            self._known[variable, states] = self._ways(domain, domain.subject, states)
        return self._known[variable, states]

    def of_plain_terms(self, variable: int, states: int) -> Formula:
        """The completion for terms without arguments only.

        Callers often give statements about individuals even where rules conclude them, so nothing is assumed of those.
        """
        subject = self.premises.domains[variable].subject
        return TRUE if subject and subject.args else self(variable, states)

    def _ways(self, domain: Domain, subject: Statement, states: int) -> Formula:
        """The disjunction of the premises that could put a variable in some states."""
        relation, pattern = subject.relation, _opened(subject.row)
        if relation.valued and not domain.is_term and states & NO and self._has_rivals(subject):
            return TRUE
        if domain.is_term:
            signs = [1, -1] if states.bit_count() > 1 else [1]
        else:
            signs = [1] * bool(states & YES) + [-1] * bool(states & NO)
        ways = []
        for clause in self.program.order.clauses(relation, pattern):
            value = clause.conclusion.pattern[-1] if domain.is_term else None
            for sign in signs:
                if sign < 0 or value is None or not domain.state(value) or domain.state(value) & states:
                    ways.append(self._support(clause, domain, sign))
        return join(False, ways)

    def _has_rivals(self, statement: Statement) -> bool:
        """Whether another value of the term could make `IS NOT` hold."""
        relation, attribute, args = statement.relation, statement.attribute, _opened(statement.args)
        if attribute.single or self.supplied.get(relation):
            return True
        return any(not self.program.order.overlapping(relation, (*args, option)) for option in attribute.options)

    def _support(self, clause: Clause, domain: Domain, sign: int) -> Formula:
        """When a clause gives a support of one sign."""
        rule, (_, columns, cf, _), subject = clause.rule, clause.conclusion, domain.subject
        if rule is None or clause.recursive or subject is None:
            return TRUE
        binding = individuals(rule, prefix=f"{domain.variable}-") | (unify(columns, subject.row) or {})
        wanted = [1, -1] if not isinstance(cf, float) else [sign if cf > 0 else -sign] if cf else []
        premises = [self.premises.of(rule, binding, each) for each in wanted if each > 0 or clause.threshold < 0]
        return both(join(False, premises), self.premises.fetched(columns, binding))


def _opened(row: Pattern) -> Pattern:
    """A row with its made-up individuals left open, since they may be anyone."""
    return tuple(None if type(value) is Individual else value for value in row)
