"""Run a rulebase's TEST blocks."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from expert.api.result import Result
from expert.check.findings import place
from expert.check.typos import in_rules
from expert.check.usage import Usage, active_rules, is_declared, patterns_read
from expert.display.table import BAD, CODE, GOOD, MOST_ROWS, DisplayTable, ShownAsTable, Styled, cell, frame
from expert.engine.budget import FIRING_LIMIT
from expert.engine.case import Case, Settings
from expert.explain import proofs
from expert.explain.explanation import Explanation
from expert.explain.figures import counted
from expert.explain.findings import contradictions
from expert.language.writing import show_condition
from expert.model.diagnostics import Diagnostic, ExpertError, Span
from expert.model.logic import Atom, Condition, Constraint, Read, is_computed
from expert.model.rules import Expectation, Rule, Test
from expert.program.program import Program
from expert.uncertainty.certainty import TINY
from expert.values import show

if TYPE_CHECKING:
    import polars as pl

    from expert.api.rulebase import Rulebase

_DECIMALS = re.compile(r"(?:\bis|=)\s*-?\d*\.(\d+)", re.I)


class Failure(NamedTuple):
    """An expectation that was not met, with the proof or the why-not; or an error that stopped the run."""

    diagnostic: Diagnostic
    expected: float | None = None
    actual: float | None = None
    explanation: Explanation | None = None

    def __str__(self) -> str:
        return "\n".join(str(part) for part in (self.diagnostic, self.explanation) if part)

    def lines(self) -> list[Styled]:
        return [
            Styled(self.diagnostic.message),
            Styled(self.diagnostic.hint),
            Styled(str(self.explanation or ""), CODE),
        ]

    def to_json(self) -> dict[str, object]:
        return {
            "message": self.diagnostic.message,
            **place(self.diagnostic.span),
            "expected": self.expected,
            "actual": self.actual,
            "explanation": self.explanation and self.explanation.to_json(),
        }


class TestOutcome(NamedTuple):
    name: str
    failures: Sequence[Failure]

    @property
    def passed(self) -> bool:
        return not self.failures

    def to_json(self) -> dict[str, object]:
        return {"name": self.name, "passed": self.passed, "failures": [each.to_json() for each in self.failures]}


@dataclass(frozen=True, repr=False)  # IPython would prefer the repr to the table
class TestReport(ShownAsTable):
    """The outcome of each test, and the rules that none fired. A notebook shows it as a table.

    `rules` are those that could fire, which leaves out meta-rules and groups that are switched off.
    """

    outcomes: Sequence[TestOutcome]
    rules: Sequence[Rule]
    unfired: Sequence[Rule]

    @property
    def passed(self) -> bool:
        """A rulebase with no tests has not passed them."""
        return bool(self.outcomes) and all(outcome.passed for outcome in self.outcomes)

    def to_json(self) -> dict[str, object]:
        return {
            "passed": self.passed,
            "tests": [outcome.to_json() for outcome in self.outcomes],
            "rules": len(self.rules),
            "unfired": [{"rule": rule.name, **place(rule.span)} for rule in self.unfired],
        }

    def table(self) -> DisplayTable:
        rows = [
            (
                cell(each.name),
                cell(Styled("passed", GOOD) if each.passed else Styled("failed", BAD)),
                cell(*(line for failure in each.failures for line in failure.lines())),
            )
            for each in sorted(self.outcomes, key=lambda outcome: outcome.passed)[:MOST_ROWS]
        ]
        fired = f"{len(self.rules) - len(self.unfired):,} of {counted(len(self.rules), 'rule')} fired."
        unfired = [rule.name for rule in self.unfired[:MOST_ROWS]] + ["..."] * (len(self.unfired) > MOST_ROWS)
        summary = fired + f" No test fires: {', '.join(unfired)}" * bool(unfired)
        notes = [Styled(summary) if self.outcomes else Styled("There are no TEST blocks.", BAD)]
        return DisplayTable(("Test", "Outcome", "Why"), rows, len(self.outcomes), notes)

    def to_frame(self) -> "pl.DataFrame":
        """A row for each test."""
        rows = ((o.name, o.passed, [failure.diagnostic.message for failure in o.failures]) for o in self.outcomes)
        return frame({"test": str, "passed": bool, "failures": list[str]}, rows)


def run_tests(rulebase: "Rulebase", limit: int = FIRING_LIMIT) -> TestReport:
    """Chain forward on each test's facts. `DO CALL` calls nothing."""
    program, outcomes = rulebase.program, []
    rules = active_rules(program)
    unfired, empty = set(rules), dict(_empty_expectations(program))
    for test in program.tests:
        try:
            case = _run(rulebase, test, limit, traced=bool(unfired))
            failures = [
                failure for each in test.expectations if (failure := empty.get(each.span) or _judge(case, each))
            ]
            failures += _unexpected_contradictions(case, test)
            unfired.difference_update(cycle.match.rule for cycle in (case.tracer.cycles if case.tracer else ()))
        except ExpertError as error:
            failures = [Failure(each._replace(span=each.span or test.span)) for each in error.diagnostics]
        outcomes.append(TestOutcome(test.name, failures))
    return TestReport(outcomes, rules, [rule for rule in rules if rule in unfired])


def _run(rulebase: "Rulebase", test: Test, limit: int, traced: bool) -> Case:
    case = Case(rulebase.engine, Settings(functions=None, limit=limit), traced)
    case.apply(test.givens)
    case.run()
    return case


def _empty_expectations(program: Program) -> Iterator[tuple[Span, Failure]]:
    """Failures for each `EXPECT x CF 0` whose x is misspelt, since that could never fail by itself."""
    absences = [each for test in program.tests for each in test.expectations if each.cf == 0]
    if not absences:
        return
    usage, spans = Usage(program), {each.span for test in program.tests for each in test.expectations}
    typos = [(typo.span, typo) for typo in in_rules(program, usage) if typo.span]
    for condition, _, _, span in absences:
        for attribute in (atom.relation.attribute for atom, _ in patterns_read(condition)):
            if spans.issuperset(usage.names[attribute].places) and not is_declared(attribute):
                message = f"no rule or fact mentions '{attribute.name}', so this cannot fail"
                yield span, Failure(Diagnostic(message, span))
        for word, typo in typos:
            if word.source is span.source and span.start <= word.start < span.end:
                yield span, Failure(typo)


def _unexpected_contradictions(case: Case, test: Test) -> Iterator[Failure]:
    """A contradiction fails a test, unless the test expects its outcome: a CF of 0, or both of two values."""
    for found in contradictions(case):
        expected = {show_condition(each.condition, {}): each.cf for each in test.expectations}
        if expected.get(found.statement) != 0 and not {found.statement, found.opposite} <= expected.keys():
            sign = (
                f"{found.statement} CF 0"
                if found.opposite.startswith("NOT ")
                else f"{found.statement}, {found.opposite}"
            )
            yield Failure(Diagnostic(str(found), test.span, f"If that is meant, add: EXPECT {sign}"))


def _rounding_to(case: Case, expectation: Expectation) -> list[Condition]:
    """For `bmi is 22.9`, the statements whose numbers are equal to the digits written."""
    match expectation.condition:
        case Atom(relation, (*args, int(number) | float(number))) if relation.valued:
            pass
        case Constraint((Read(_, Atom(relation, (*args, _))), int(number) | float(number)), ("=",)):
            pass
        case _:
            return []
    decimals = _DECIMALS.search(expectation.span.text)
    if not decimals or any(is_computed(arg) for arg in args):
        return []
    rows = (row for row in case.memory.select(relation, (*args, None)) if isinstance(row[-1], int | float))
    return [Atom(relation, row) for row in rows if _agrees(row[-1], number, len(decimals[1]))]


def _agrees(actual: float, expected: float, digits: int) -> bool:
    return math.isclose(actual, expected, rel_tol=0, abs_tol=0.5 * 10.0**-digits + TINY)


def _judge(case: Case, expectation: Expectation) -> Failure | None:
    condition, expected, digits, span = expectation
    result = Result(case)
    actual = max(map(result.worth, _rounding_to(case, expectation)), default=result.worth(condition))
    if actual > 0 if expected is None else _agrees(actual, expected, digits):
        return None
    wanted = "to be believed" if expected is None else f"to have CF {show(expected)}"
    message = f"expected '{show_condition(condition, {})}' {wanted}, but it has CF {show(round(actual, digits + 4))}"
    missing = actual <= 0 and (expected is None or expected > 0)
    explain = proofs.why_not if missing else proofs.how
    return Failure(Diagnostic(message, span), expected, actual, explain(case, condition))
