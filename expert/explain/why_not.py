"""Why a statement is not believed: for each rule that could have concluded it, what stopped the rule."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from expert.engine.case import Case
from expert.engine.provenance.justifications import Evaluation, Support
from expert.explain import premises, wording
from expert.explain.explanation import ProofStep
from expert.explain.figures import figure
from expert.explain.how import Prover
from expert.explain.nearest import nearest
from expert.model.diagnostics import InputError
from expert.model.logic import (
    And,
    AtLeast,
    Atom,
    Binding,
    Condition,
    Lookup,
    Or,
    Weighted,
    leaves,
    unify,
    variables,
)
from expert.model.rules import Clause, Rule
from expert.model.scope import share_variables
from expert.model.terms import Role, Statement
from expert.uncertainty.certainty import TINY, bar

MOST_RULES = 20
"""How many rules are examined below the first statement, not counting those that are the only way to another."""
NEAREST = 3
"""Of more rules than that for one statement, how many of the nearest are examined."""
_MOST_MATCHES = 200


class FailureProver(Prover):
    """A prover that goes into what failed and what stands in the way, and only mentions the rest."""

    def __init__(self, case: Case) -> None:
        super().__init__(case)
        self.allowance = MOST_RULES
        self.in_obstacle = False  # whether what is believed here stands in the way, and so is proved

    @contextmanager
    def _within(self, threshold: float, in_obstacle: bool) -> Iterator[None]:
        outer, self.threshold, self.in_obstacle = (self.threshold, self.in_obstacle), threshold, in_obstacle
        yield
        self.threshold, self.in_obstacle = outer

    def statement(self, statement: Statement, depth: int) -> ProofStep:
        step = self.mention(statement)
        believed, weak = step.holds, step.holds and (step.cf or 0.0) <= bar(self.threshold)
        if (believed and not weak and not self.in_obstacle) or self.fits_elsewhere(statement):
            return step
        clauses = self.program.order.clauses(*statement)
        if depth and not self._afford(statement, NEAREST if len(clauses) > MOST_RULES else len(clauses)):
            step.notes.append(
                self.gettext("%(count)s rules bear on it. Ask about it to see them.", count=f"{len(clauses):,}")
            )
        elif believed:
            step = super().statement(statement, depth)
        elif clauses or self.actions.triggers(statement) or self.actions.removing(statement):
            step.remark = step.remark or self.gettext("not believed")
            self.once(statement, step, depth, lambda step, at: self._examine(step, statement, clauses, at))
        elif not depth:
            step.notes.append(self.gettext("No rule concludes it."))
        if weak:
            step.holds = False
            step.notes.insert(
                0, self.gettext("That is not above the rule's threshold of %(cf)s.", cf=figure(self.threshold))
            )
        return step

    def _afford(self, statement: Statement, rules: int) -> bool:
        """Whether the budget allows some more rules to be examined. If it does, they are charged to it."""
        if rules > 1 and statement not in self.written:
            if rules > self.allowance:
                return False
            self.allowance -= rules
        return True

    def prove(self, step: ProofStep, statement: Statement, depth: int) -> None:
        with self._within(0.0, self.in_obstacle or step.holds):
            super().prove(step, statement, depth)
        if statement.attribute.total or (statement.attribute.frame and not step.holds):
            step.children += self._unfired_contributions(statement, depth)

    def support(self, support: Support, reading: Evaluation | None, depth: int) -> ProofStep:
        is_obstacle = (self.in_obstacle and not support.statement.relation.role) or support.strength < 0
        with self._within(0.0, is_obstacle):
            return super().support(support, reading, depth)

    def _examine(self, step: ProofStep, statement: Statement, clauses: list[Clause], depth: int) -> None:
        """Fill in a statement that is not believed: the supports that it has, and the rules that gave it none."""
        if None not in statement.row and self.memory.givens.overrides(*statement):
            term = self.presenter.term(statement)
            step.notes.append(
                self.gettext("%(term)s was given with certainty, so rules add no other value.", term=term)
            )
            return
        if step.remark == self.gettext("not believed") and max(self.finder.counted(statement).strengths, default=0) > 0:
            step.remark = self.gettext("outweighed")
        with self._within(0.0, False):
            if step.cf is not None:
                self.prove(step, statement, depth)
            fired = {support.clause.rule or support.clause for support in self.finder.supports(statement)}
            step.children += self._unfired_rules([c for c in clauses if (c.rule or c) not in fired], statement, depth)
            step.children += self._unfired_actions(statement, depth)
        if not step.children and not step.notes and not any(clause.rule is None for clause in clauses):
            step.notes.append(self.gettext("No rule concludes it; the rules that name it can only count against it."))

    def _unfired_rules(self, clauses: Sequence[Clause], statement: Statement, depth: int) -> list[ProofStep]:
        """Each of a few rules, in the order written; or the nearest of many, such as a table's rows."""
        is_many = len(clauses) > MOST_RULES
        in_order = sorted(clauses, key=lambda clause: clause.rule.index if clause.rule else 1 << 30)
        chosen = nearest(self.reader, in_order, statement, NEAREST) if is_many else in_order
        steps: list[ProofStep] = []
        examined: set[Rule | None] = set()
        for clause in chosen:
            if not (clause.twinned and clause.rule in examined) and (found := self._unfired(clause, statement, depth)):
                steps += found
                examined.add(clause.rule)
        if rest := len(clauses) - len(chosen):
            steps.append(
                ProofStep("working", self.gettext("and %(count)s more rules that came no nearer", count=f"{rest:,}"))
            )
        return steps

    def _unfired(self, clause: Clause, statement: Statement, depth: int) -> list[ProofStep]:
        """A clause that gave a statement no support."""
        binding, cf = unify(clause.conclusion.columns, statement.row), clause.conclusion.cf
        if binding is None or (isinstance(cf, float) and cf < 0 <= clause.threshold and not statement.relation.role):
            return []
        if clause.rule:
            return [self._failure(clause.rule, clause.premise, clause.threshold, binding, depth)]
        if clause.fallback:
            remark = self.gettext("does not apply, since %(term)s has a value", term=self.presenter.term(statement))
            return [ProofStep("working", self.gettext("the default"), None, remark, False)]
        others = self.memory.select(statement.relation, statement.relation.term(statement.args))
        instead = [Statement(statement.relation, row) for row, cf in others.items() if cf > TINY][:1]
        with self._within(0.0, True):
            steps = [self.statement(each, depth + 1) for each in instead]
            weighed = statement.relation.evidence is not statement.relation and None not in statement.row
            if weighed and not others and isinstance(clause.premise, Lookup):  # by a frame or a network
                steps = self.working(clause.premise.function, statement.args, statement.value, depth)
        return steps + self._unfired_contributions(statement, depth)

    def _unfired_contributions(self, statement: Statement, depth: int) -> list[ProofStep]:
        """The rules that could have added to a total, a frame or a centroid, and did not."""
        steps: list[ProofStep] = []
        lookups = [c.premise for c in self.program.order.clauses(*statement) if not c.rule and not c.fallback]
        atoms = [a for each in lookups if isinstance(each, Lookup) for a in each.function.reads(statement.args)]
        for contribution in [atom.statement({}) for atom in atoms]:
            if (contribution, "inputs") not in self.written:
                self.written[contribution, "inputs"] = True
                clauses = self.program.order.clauses(*contribution)
                unfired = [c for c in clauses if c.rule and not self.reader.supports_from(c, contribution)]
                steps += self._unfired_rules(unfired, contribution, depth)
        return steps

    def _unfired_actions(self, statement: Statement, depth: int) -> list[ProofStep]:
        if self.actions.asserted(statement):
            return []
        if performed := self.actions.removing(statement):
            return [self.action(performed, depth)]
        triggers = self.actions.triggers(statement)
        return [self._failure(t.rule, t.premise, t.threshold, binding, depth) for t, binding in triggers]

    def _failure(self, rule: Rule, premise: Condition, threshold: float, binding: Binding, depth: int) -> ProofStep:
        """A rule that did not fire, with each of its conditions."""
        threshold = max(threshold, 0.0)
        binding, parts = self._furthest(rule, premise, threshold, binding)
        acted = bool(rule.actions) and rule in self.case.resolver.last_fired
        remark = self.gettext("fired, but no longer applies") if acted else self.gettext("did not fire")
        step = self.rule(rule, remark, binding, False)
        if (standing := self.standing(rule, binding)) and standing.lost:
            step.remark = standing.text
            return step
        with self._within(threshold, False):
            readings = [self.reader.read(part, binding, threshold) for part in parts]
            # Once a condition has failed, what the conclusion reads does not matter.
            if any(reading.cf <= bar(threshold) for reading in readings):
                readings = [each for each in readings if not (wording.is_fetch(each) and each.cf > bar(threshold))]
            step.children = [child for reading in readings for child in self.conjuncts(reading, depth + 1)]
        if all(child.holds for child in step.children):
            step.remark = self.gettext("its premise holds, but it did not give this")
        return step

    def _furthest(
        self, rule: Rule, premise: Condition, threshold: float, binding: Binding
    ) -> tuple[Binding, list[Condition]]:
        """The values with which a premise gets furthest, and the parts that can be judged on those values."""
        written = premises.as_written(self.case.engine, premise)
        if not rule.variables and not share_variables(written):
            return binding, written
        matches, reached = [binding], []
        for part in premises.as_matched(self.case.engine, premise, binding):
            found = []
            with suppress(InputError):
                found = [b for match in matches for b, _ in self.reader.matches(part, match, threshold)]
            reached.append(part)
            if not found and not any(atom.relation.role == Role.WINNER for atom, _ in leaves(part)):
                break
            matches = found[:_MOST_MATCHES] or matches
        unbound = set(rule.variables) - matches[0].keys()
        return matches[0], [part for part in written if part in reached or not variables(part) & unbound]

    def exceptions(self, reading: Evaluation, depth: int) -> list[ProofStep]:
        with self._within(0.0, True):
            return super().exceptions(reading, depth)

    def condition(self, reading: Evaluation, depth: int) -> ProofStep:
        """Explain a condition. A failed comparison or denial is stopped by what it reads, so that is proved."""
        if isinstance(reading.condition, Atom | And | Or | AtLeast | Weighted):  # these fail for want of belief
            return super().condition(reading, depth)
        if reading.cf > bar(self.threshold) and not self.in_obstacle:
            return self.heading(reading)
        with self._within(self.threshold, True):
            return super().condition(reading, depth)
