"""Proof trees. Each statement is proved once, and one that lies too deep gets a tree of its own."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from expert.engine.case import Case
from expert.engine.provenance.justifications import Evaluation, Support
from expert.explain import arithmetic, wording
from expert.explain.actions import ActionLog, Performed
from expert.explain.explanation import Explanation, ProofStep
from expert.explain.figures import figure
from expert.explain.supports import CountedSupports, SupportFinder
from expert.functions.totals import Total, TotalOrZero
from expert.model.diagnostics import InputError, listing
from expert.model.logic import (
    Aggregate,
    And,
    AtLeast,
    Atom,
    Binding,
    Condition,
    Constraint,
    Function,
    Lookup,
    Or,
    Unless,
    Var,
    Weighted,
)
from expert.model.rules import Clause, Rule, Verb
from expert.model.terms import Role, Row, Statement
from expert.uncertainty.certainty import CONTRADICTED, TINY, bar
from expert.values import Value, show

DEEPEST = 4
"""How many statements deep one tree goes."""
MOST_MATCHES = 50
"""How many of the statements that fit a pattern are proved."""
MOST_LISTED = 10


class ContestResult(NamedTuple):
    """Whether a rule won in its exclusive group, and why."""

    lost: bool
    text: str


class Prover:
    """Builds the tree of one explanation. `depth` counts the statements between a step and the root of its tree."""

    def __init__(self, case: Case) -> None:
        self.case, self.reader, self.memory, self.program = case, case.justifier, case.memory, case.engine.program
        self.presenter = self.program.presenter
        self.language, self.gettext = self.presenter.language, self.presenter.language.gettext
        self.finder, self.actions = SupportFinder(case.justifier), ActionLog(case)
        self.written: dict[object, bool] = {}  # what has been explained; False while its tree is still to come
        self.repeats: set[ProofStep] = set()  # the steps that only point back to an earlier one
        self.postponed: deque[Callable[[], ProofStep]] = deque()
        self.threshold = 0.0  # what a condition must pass to be shown as holding

    def explain(self, *conditions: Condition) -> Explanation:
        sections: list[ProofStep] = []
        for condition in conditions:
            for section in self._roots(condition):
                if len(conditions) == 1 or section not in self.repeats:
                    sections.append(section)
                while self.postponed:
                    sections.append(self.postponed.popleft()())
        return Explanation(sections)

    def _roots(self, condition: Condition) -> Iterator[ProofStep]:
        is_pattern = isinstance(condition, Atom) and None in condition.pattern({})
        matches = sorted(self.case.matches(condition), key=lambda match: -match[1]) if is_pattern else []
        for binding, _ in matches[:MOST_MATCHES] or [({}, 0.0)]:
            yield self.condition(self.reader.read(condition, binding, 0.0), 0)
        if len(matches) > MOST_MATCHES:
            rest = f"{len(matches) - MOST_MATCHES:,}"
            yield ProofStep(
                "working", self.gettext("%(count)s more statements fit. Name one to see its proof.", count=rest)
            )

    def once(self, key: object, step: ProofStep, depth: int, fill: Callable[[ProofStep, int], None]) -> ProofStep:
        """Fill in a step unless it has been explained already. One that lies too deep is put off to a later tree."""
        if key not in self.written and depth < DEEPEST:
            self.written[key] = True
            fill(step, depth)
            return step
        if key not in self.written:
            self.written[key], root = False, ProofStep(step.kind, step.text, step.cf, step.remark, step.holds)

            def section() -> ProofStep:
                self.written[key] = True
                fill(root, 0)
                return root

            self.postponed.append(section)
        if self.written[key]:
            self.repeats.add(step)
        where = self.gettext("explained above") if self.written[key] else self.gettext("explained below")
        step.remark = f"{step.remark}, {where}".removeprefix(", ")
        return step

    # Statements.

    def mention(self, statement: Statement) -> ProofStep:
        """A statement as it stands, without its reasons."""
        cf, text = self.memory.cf(*statement), wording.show_statement(statement, self.presenter)
        if None in statement.row or not (cf or self.memory.select(*statement)):
            return ProofStep("statement", text, None, self._absence(statement), holds=False)
        remark = self.gettext("contradiction") if cf is CONTRADICTED else ""
        if self._is_only_given(statement):
            remark = self.gettext("asserted") if self.actions.asserted(statement) else self.gettext("given")
        return ProofStep("statement", text, cf, remark, cf > TINY)

    def _is_only_given(self, statement: Statement) -> bool:
        return bool(self.memory.given(*statement)) and not self.finder.supports(statement)

    def fits_elsewhere(self, pattern: Statement) -> bool:
        """Whether a pattern with open arguments has believed statements, though none served the rule that read it."""
        return None in pattern.args and any(cf > TINY for cf in self.memory.select(*pattern).values())

    def _other_values(self, statement: Statement) -> list[str]:
        """The believed values of a statement's term, best first."""
        relation = statement.relation
        is_term = relation.valued and None not in statement.args
        rows = self.memory.select(relation, relation.term(statement.args)) if is_term else {}
        return [
            self.presenter.value(row[-1], relation.attribute)
            for row in sorted(rows, key=lambda row: -rows[row])
            if rows[row] > TINY
        ]

    def _absence(self, statement: Statement) -> str:
        """The remark for a statement with no support, which says what is known of its term instead."""
        if self.fits_elsewhere(statement):
            return self.gettext("some are believed, but none that fits here")
        values = self._other_values(statement)
        listed = listing(values, MOST_LISTED)
        instead = self.gettext("%(term)s is %(value)s", term=self.presenter.term(statement), value=listed)
        if self.program.order.overlapping(*statement):
            return self.gettext("not concluded") + (f" ({instead})" if values else "")
        return f"{self.gettext('no')}, {instead}" if values else self.gettext("unknown")

    def statement(self, statement: Statement, depth: int) -> ProofStep:
        """A statement with its proof."""
        step = self.mention(statement)
        if step.cf is None or (self._is_only_given(statement) and not self.actions.asserted(statement)):
            return step
        if not depth and not step.remark:
            step.remark = self.presenter.word(step.cf)
        return self.once(statement, step, depth, lambda step, depth: self.prove(step, statement, depth))

    def prove(self, step: ProofStep, statement: Statement, depth: int) -> None:
        """Fill in a statement's step: how its supports combine, and each of them."""
        counted = self.finder.counted(statement)
        step.notes += self._combination(statement, counted)
        step.children += [self._given(statement, cf, depth) for cf in counted.given]
        for support, reading in counted.supports:
            if support.clause.rule:
                step.children.append(self.support(support, reading, depth))
            else:
                self._derivation(step, support.clause, statement, depth)

    def _combination(self, statement: Statement, counted: CountedSupports) -> list[str]:
        notes = []
        if counted.passed_over:
            notes.append(self.gettext("In a cycle the best support counts alone; weaker ones do not add."))
        if len(counted.strengths) > 1:
            calculus = statement.relation.calculus or self.program.calculus
            by_default = any(support.clause.fallback for support, _ in counted.supports)  # the others came to nothing
            cf = 0.0 if by_default else self.memory.cf(*statement)
            notes += arithmetic.combination(counted.strengths, cf, calculus, self.language)
        return notes

    def _derivation(self, step: ProofStep, clause: Clause, statement: Statement, depth: int) -> None:
        """Fill in a statement that a function gives: a default, a total, a frame, a fuzzy output or a network."""
        assert isinstance(clause.premise, Lookup)
        function = clause.premise.function
        if clause.fallback:
            step.remark, term = self.gettext("by default"), self.presenter.term(statement)
            step.notes.append(self.gettext("No fact or rule gives %(term)s a believed value.", term=term))
        elif isinstance(function, Total):
            addends = self.reader.supports(Statement(function.addends, function.addends.term(statement.args)))
            counted = set(function.counted({each.statement.row: each.strength for each in addends}))
            addends = [each for each in addends if each.statement.row in counted]
            step.notes.append(
                arithmetic.total([each.statement.value for each in addends], statement.value, self.language)
            )
            step.children += [self.support(support, None, depth) for support in addends]
        else:
            step.children += self.working(function, statement.args, statement.value, depth)

    def working(self, function: Function, args: Row, value: Value, depth: int) -> list[ProofStep]:
        """The steps of a function's own arithmetic."""
        if (function, args, value) in self.written:
            return [ProofStep("working", self.gettext("worked out above"))]
        self.written[function, args, value] = True
        steps = []
        for text, size, statement in function.working(self.memory, args, value):
            if statement and statement.relation.role:
                steps += [self.support(support, None, depth) for support in self.finder.supports(statement)]
                continue
            step = self.statement(statement, depth + 1) if statement else ProofStep("working", text)
            step.notes[:0] = [text] * bool(statement and text)
            step.bar = size
            steps.append(step)
        return steps

    # Actions.

    def _given(self, statement: Statement, cf: float, depth: int) -> ProofStep:
        if not self.actions.asserted(statement):
            return ProofStep("working", self.gettext("given"), cf)
        if performed := self.actions.giving(statement):
            return self.action(performed, depth)
        names = [trigger.rule.name for trigger, _ in self.actions.triggers(statement)][:MOST_LISTED]
        listed = self.language.listing(names, alternatives=True)
        return ProofStep("working", self.gettext("by an action of rule %(name)s", name=listed), cf)

    def action(self, performed: Performed, depth: int) -> ProofStep:
        """An action, and the facts that set it off as they stood then."""
        reading, remark = performed.reading, self._effect(performed)
        if performed.verb == Verb.ASSERT and performed.cf != 1:
            remark += f", {arithmetic.product(reading, reading.cf, performed.cf)}"
        step = self.rule(performed.rule, remark, reading.binding, performed.verb != Verb.RETRACT)
        step.children = [
            self._as_it_was(fact, performed, depth + 1) for fact in reading.facts() if not fact.relation.role
        ]
        return step

    def _effect(self, performed: Performed) -> str:
        statement, cycle = performed.statement, performed.cycle
        if performed.verb == Verb.RETRACT:
            return self.gettext("retracted it in cycle %(cycle)s", cycle=cycle)
        if performed.verb == Verb.ASSERT or not statement.relation.valued:
            return self.gettext("asserted it in cycle %(cycle)s", cycle=cycle)
        term, value = self.presenter.term(statement), self.presenter.value(statement.value)
        return self.gettext("set %(term)s to %(value)s in cycle %(cycle)s", term=term, value=value, cycle=cycle)

    def _as_it_was(self, fact: Statement, later: Performed, depth: int) -> ProofStep:
        cf = wording.certainty_in(later.reading, fact)
        step = ProofStep("statement", self.presenter.statement(fact), cf, self.gettext("at the time"))
        earlier = self.actions.giving(fact, before=later.cycle)
        if earlier is None:
            return step
        return self.once(
            (earlier.cycle, fact), step, depth, lambda step, at: step.children.append(self.action(earlier, at))
        )

    # Rules.

    def rule(self, rule: Rule, remark: str, binding: Binding, holds: bool) -> ProofStep:
        """A rule's name, its text and the values of its variables."""
        notes = wording.quoted_rule(rule, binding, self.presenter)
        return ProofStep("rule", wording.rule_name(rule, self.presenter), None, remark, holds, notes)

    def support(self, support: Support, reading: Evaluation | None, depth: int) -> ProofStep:
        """A rule that fired, with its arithmetic and the proofs of its conditions."""
        clause = support.clause
        assert clause.rule
        reading = reading or self.reader.read(clause.premise, support.bindings[0], clause.threshold)
        step = self.rule(clause.rule, self._contribution(support, reading), reading.binding, support.strength > 0)
        step.notes += arithmetic.calculations(self.reader, wording.computed(clause.conclusion), reading.binding)
        step.notes += wording.because(clause.rule, self.presenter)
        if support.premise < 0:
            step.notes.append(self.gettext("Its THRESHOLD is below 0, so disbelief in the evidence counts too."))
        if standing := self.standing(clause.rule, reading.binding):
            step.notes.append(self.gettext("It %(standing)s.", standing=standing.text))
        step.children = self.conjuncts(reading, depth + 1)
        return step

    def _contribution(self, support: Support, reading: Evaluation) -> str:
        product, role = arithmetic.product(reading, support.premise, support.strength), support.statement.relation.role
        if not role:
            return product
        statement = wording.show_statement(support.statement, self.presenter)
        if role == Role.ADDEND:
            return statement
        return self.gettext("mass %(mass)s on %(statement)s", mass=product.removeprefix("CF "), statement=statement)

    def standing(self, rule: Rule, binding: Binding) -> ContestResult | None:
        """How a rule fared in its exclusive group. None if it is in no such group, or its premise is not believed."""
        group, resolver = rule.group, self.case.resolver
        if not (group and group.exclusive and binding.keys() >= set(group.per)):
            return None
        ranked, steering = resolver.contest(self.program.contests[group.name], tuple(binding[v] for v in group.per))
        own = next((match for match in ranked if match.rule is rule), None)
        if own is None:
            return None
        if len(ranked) == 1:
            return ContestResult(
                False, self.gettext("is the only rule that applies in the exclusive group %(group)s", group=group.name)
            )
        lost = own is not ranked[0]
        rival = wording.rule_name(ranked[0 if lost else 1].rule, self.presenter)
        values = {
            "rule": rival,
            "group": group.name,
            "reason": resolver.reason([ranked[0], own if lost else ranked[1]], steering),
        }
        if lost:
            return ContestResult(
                True, self.gettext("lost to %(rule)s in the exclusive group %(group)s, by %(reason)s", **values)
            )
        return ContestResult(
            False, self.gettext("beat %(rule)s in the exclusive group %(group)s, by %(reason)s", **values)
        )

    # Conditions.

    def conjuncts(self, reading: Evaluation, depth: int) -> list[ProofStep]:
        """The steps of a premise, side by side under its rule."""
        if isinstance(reading.condition, Unless):
            return [*self.conjuncts(reading.parts[0], depth), *self.exceptions(reading.parts[1], depth)]
        if isinstance(reading.condition, And) or wording.is_fetch(reading):
            return _distinct(step for part in reading.parts for step in self.conjuncts(part, depth))
        if isinstance(reading.condition, Constraint) and wording.is_argument(reading):
            sums = arithmetic.calculations(self.reader, reading.condition.operands, reading.binding)
            reads = [step for part in reading.parts for step in self.conjuncts(part, depth)]
            return reads + [ProofStep("working", line) for line in sums]
        return (
            []
            if wording.is_winner_test(reading) or (depth and wording.is_truism(reading.condition))
            else [self.condition(reading, depth)]
        )

    def exceptions(self, reading: Evaluation, depth: int) -> list[ProofStep]:
        """A step for each UNLESS, proved if it applies."""
        if isinstance(reading.condition, Or):
            return [step for part in reading.parts for step in self.exceptions(part, depth)]
        applies, label = reading.cf > TINY, wording.condition_label(self.presenter, reading.condition, reading.binding)
        remark = self.gettext("the exception applies") if applies else self.gettext("the exception does not apply")
        step = ProofStep("condition", self.gettext("UNLESS %(condition)s", condition=label), None, remark, not applies)
        step.children = self.conjuncts(reading, depth) if applies else []
        return [step]

    def condition(self, reading: Evaluation, depth: int) -> ProofStep:
        """A condition with the proofs of what it reads."""
        condition = reading.condition
        if isinstance(condition, Atom):
            return self.statement(condition.statement(reading.binding), depth)
        is_total = isinstance(condition, Lookup) and isinstance(condition.function, TotalOrZero)
        if is_total and reading.cf and reading.statements:
            return self.statement(reading.statements[0], depth)
        step = self.heading(reading)
        match condition:
            case Or():
                self._alternatives(step, reading, 1, depth)
            case AtLeast(count):
                self._alternatives(step, reading, count, depth)
                met = sum(part.cf > bar(self.threshold) for part in reading.parts)
                step.remark = self.gettext("%(met)s of %(count)s hold", met=met, count=len(reading.parts))
            case And() | Unless():
                step.children = self.conjuncts(reading, depth)
            case Weighted():
                step.remark = arithmetic.formula(reading) if reading.cf else step.remark
                step.children = self.conjuncts(reading.parts[0], depth)
            case Constraint():
                self._comparison(step, condition, reading, depth)
            case Aggregate():
                with self._noting_failure(step):
                    self._aggregate(step, condition, reading.binding, depth)
            case Lookup():
                self._lookup(step, condition, reading, depth)
            case _:
                step.children = [self.statement(statement, depth) for statement in reading.statements]
                step.children += [self.condition(part, depth) for part in reading.parts]
        return step

    def heading(self, reading: Evaluation) -> ProofStep:
        """A condition as it stands, without its reasons."""
        if isinstance(reading.condition, Atom):
            return self.mention(reading.condition.statement(reading.binding))
        text = wording.condition_label(self.presenter, reading.condition, reading.binding)
        remark = "" if reading.cf else self.gettext("fails")
        return ProofStep("condition", text, reading.cf or None, remark, reading.cf > bar(self.threshold))

    def _alternatives(self, step: ProofStep, reading: Evaluation, needed: int, depth: int) -> None:
        """Add the parts of an OR or AT LEAST, and prove only the strongest.

        In a cycle, a weaker part may rest on the very statement that is being proved.
        """
        best = sorted(reading.parts, key=lambda part: -round(part.cf, 12))[:needed]
        for part in wording.as_written(reading):
            if not step.holds or any(part is each for each in best):
                step.children.append(self.condition(part, depth))
            elif needed > 1 or not self._has_another_value(part):
                child = self.heading(part)
                child.remark = child.remark or self.gettext("not needed")
                step.children.append(child)

    def _has_another_value(self, reading: Evaluation) -> bool:
        """Whether a part tests an input for a value that it plainly does not have."""
        if not isinstance(reading.condition, Atom):
            return False
        statement = reading.condition.statement(reading.binding)
        is_input = not self.program.order.overlapping(*statement)
        return is_input and not self.memory.select(*statement) and bool(self._other_values(statement))

    def _comparison(self, step: ProofStep, compare: Constraint, reading: Evaluation, depth: int) -> None:
        step.notes += arithmetic.calculations(self.reader, compare.operands, reading.binding)
        if not step.holds:
            with self._noting_failure(step):
                step.remark = self._why_false(compare, reading)
            if bound := wording.date_bound(self.reader, compare, reading.binding):
                step.notes.append(self.gettext("It would need: %(facts)s.", facts=bound))
        step.children = _distinct(child for part in reading.parts for child in self.conjuncts(part, depth))

    def _why_false(self, compare: Constraint, reading: Evaluation) -> str:
        if self.reader.matches(compare, reading.binding, 0.0):
            return self.gettext("true, but not certain enough")
        known = all(self.reader.matches(part.condition, part.binding, 0.0) for part in reading.parts)
        return self.gettext("false") if known else self.gettext("a value is unknown")

    def _aggregate(self, step: ProofStep, aggregate: Aggregate, binding: Binding, depth: int) -> None:
        matches = self.reader.matches(aggregate.condition, binding, 0.0)
        result = show(binding[aggregate.result]) if aggregate.result in binding else self.gettext("unknown")
        step.cf = None
        step.remark = self.language.ngettext(
            "%(value)s, over %(num)s match", "%(value)s, over %(num)s matches", len(matches), value=result
        )
        for match, _ in matches[:MOST_LISTED]:
            step.children += self.conjuncts(self.reader.read(aggregate.condition, match, 0.0), depth)
        if len(matches) > MOST_LISTED:
            step.children.append(
                ProofStep("working", self.gettext("and %(count)s more", count=f"{len(matches) - MOST_LISTED:,}"))
            )

    def _lookup(self, step: ProofStep, lookup: Lookup, reading: Evaluation, depth: int) -> None:
        *known, value = (reading.binding.get(x) if isinstance(x, Var) else x for x in (*lookup.args, lookup.value))
        args = tuple(known)
        if None in args or value is None:
            step.text, step.cf, step.remark = lookup.function.show(args), None, self.gettext("unknown")
            return
        if value is not True and step.holds:
            step.text, step.cf = lookup.function.show(args), None
            is_probability = isinstance(value, float) and lookup.function.chooses_questions and abs(value) <= 1
            step.remark = figure(value) if is_probability else show(value)
        reads = lookup.function.reads(lookup.args)
        sources = reading.statements or [atom.statement(reading.binding) for atom in reads if len(reads) == 1]
        step.children = self.working(lookup.function, args, value, depth) or [
            self.statement(statement, depth) for statement in sources if not statement.relation.role
        ]

    @contextmanager
    def _noting_failure(self, step: ProofStep) -> Iterator[None]:
        """Turn an error in arithmetic into a remark. A proof may evaluate what a guard kept the run from doing."""
        try:
            yield
        except InputError as error:
            step.remark = self.gettext("not worked out (%(reason)s)", reason=error.diagnostics[0].message)


def _distinct(steps: Iterable[ProofStep]) -> list[ProofStep]:
    """A statement that one premise reads twice is listed once."""
    first: dict[str, ProofStep] = {}
    for step in steps:
        first.setdefault(step.text, step)
    return list(first.values())
