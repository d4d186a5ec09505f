"""What the checker reports."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from expert.check.usage import row_of
from expert.display.table import (
    BAD,
    CODE,
    FAINT,
    GOOD,
    MOST_ROWS,
    WARNING,
    DisplayTable,
    ShownAsTable,
    Styled,
    cell,
    frame,
)
from expert.model.diagnostics import Diagnostic, Replacement, Span
from expert.model.rules import Rule

if TYPE_CHECKING:
    import polars as pl

CODES = {
    "typo": "a name or value one slip away from another",
    "negated-name": "a name such as `no fever`, which is not the denial of `fever`",
    "question": "an ASK whose wording does not fit the answers that rules test",
    "contradiction": "the same or overlapping premises with clashing conclusions",
    "overlap": "two bands that share their boundary, or two rows of a table that both apply",
    "duplicate": "two rules with the same premise and conclusion",
    "subsumed": "a rule that fires only when a more general one with its conclusion does",
    "never-holds": "a premise that can never be believed",
    "never-wins": "a rule that always loses in its exclusive group or table",
    "never-denied": "a NOT that nothing can make true",
    "unused": "a rule that reaches no goal, or a question that nothing uses",
    "unreachable-goal": "a goal that nothing concludes",
    "cycle": "a cycle that stops evidence adding up, or that nothing starts",
    "gap": "inputs that fall between the rules of a decision",
    "possible-contradiction": "certain rules that clash if separate pieces of evidence come together",
    "possible-overlap": "bands that give a term two values at once, or rows that overlap and agree",
    "never-concluded": "a value that is tested, while rules conclude only others",
    "possible-gap": "an answer that no rule of a decision provides for",
    "wins-if-unknown": "a row of a table that can win only while an input is unknown",
    "incomplete": "a search that stopped at its limit",
}
NOTES = (
    "possible-contradiction",
    "possible-overlap",
    "never-concluded",
    "possible-gap",
    "wins-if-unknown",
    "incomplete",
)
"""These are shown, but a rulebase passes in spite of them."""


class CheckFinding(NamedTuple):
    """A fault in a rulebase, or a note on it.

    `example` holds facts that were run and showed the fault. It is empty if the rulebase's own facts show it.
    """

    code: str
    message: str
    span: Span | None
    hint: str
    rules: Sequence[Rule] = ()
    example: tuple[str, ...] | None = None
    fixes: tuple[Replacement, ...] = ()

    @property
    def fails(self) -> bool:
        return self.code not in NOTES

    @property
    def diagnostic(self) -> Diagnostic:
        """The finding as a message whose hint includes the example."""
        hints = [self.hint, *([f"For example: {' AND '.join(self.example)}"] if self.example else [])]
        return Diagnostic(self.message, self.span, "\n  ".join(hints), self.fixes)

    def __str__(self) -> str:
        return str(self.diagnostic._replace(message=f"{self.message} [{self.code}]"))

    def to_json(self) -> dict[str, object]:
        return {
            "code": self.code,
            "fails": self.fails,
            "message": self.message,
            **place(self.span),
            "hint": self.hint,
            "rules": [rule.name for rule in self.rules],
            "example": None if self.example is None else list(self.example),
        }


class CheckReport(ShownAsTable, list[CheckFinding]):
    """What `check` found. A notebook shows it as a table."""

    def table(self) -> DisplayTable:
        rows = [
            (
                cell(str(each.span or "")),
                cell(Styled(each.code, BAD) if each.fails else Styled(f"note: {each.code}", WARNING)),
                cell(each.message, Styled(each.hint, FAINT)),
                cell(*(Styled(fact, CODE) for fact in each.example or ())),
            )
            for each in self[:MOST_ROWS]
        ]
        notes = [Styled("The check found no problems.", GOOD)] * (not self)
        return DisplayTable(("Place", "Code", "Finding", "Facts that show it"), rows, len(self), notes)

    def to_frame(self) -> "pl.DataFrame":
        """A row for each finding, with the fields of `CheckFinding.to_json`."""
        types = {"code": str, "fails": bool, "message": str, "file": str, "line": int, "column": int, "hint": str}
        types |= {"rules": list[str], "example": list[str]}
        return frame(types, ([record[name] for name in types] for record in map(CheckFinding.to_json, self)))


def place(span: Span | None) -> dict[str, object]:
    return {"file": span and span.source.name, "line": span and span.line, "column": span and span.column}


def cite(rule: Rule, beside: Rule) -> str:
    """A rule's name with its place, for a message about another rule."""
    span = rule.span
    if row_of(rule):  # its name is its place
        return f"rule {rule.name}"
    return f"rule {rule.name} ({'line ' if span.source is beside.span.source else f'{span.source.name}:'}{span.line})"
