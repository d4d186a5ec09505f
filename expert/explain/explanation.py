"""An explanation as data. Its wording is all here; the front ends only lay it out."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from typing import Any

from expert.explain.figures import figure, rounded
from expert.model.diagnostics import printable


class ProofStep:
    """One line of an explanation, with its notes and the steps that it rests on.

    `kind` is "statement", "rule", "condition" or "working". `holds` is False for what failed or did not fire.
    """

    __slots__ = ("bar", "cf", "children", "holds", "kind", "notes", "remark", "text")

    def __init__(
        self,
        kind: str,
        text: str,
        cf: float | None = None,
        remark: str = "",
        holds: bool = True,
        notes: Sequence[str] = (),
    ) -> None:
        self.kind, self.text, self.cf, self.remark, self.holds = kind, text, cf, remark, holds
        self.notes = list(notes)
        self.children: list[ProofStep] = []
        self.bar: float | None = None  # a figure from -1 to 1 to draw

    @property
    def detail(self) -> str:
        """What follows the text on its line."""
        detail = ", ".join(filter(None, ("" if self.cf is None else f"CF {figure(self.cf)}", self.remark)))
        return detail if self.bar is None else figure(self.bar) + f" ({detail})" * bool(detail)

    def __str__(self) -> str:
        return f"{self.text}: {self.detail}" if self.detail else self.text

    def to_json(self) -> dict[str, Any]:
        found = {name: getattr(self, name) for name in ("kind", "text", "cf", "remark", "holds", "notes", "bar")}
        found["cf"] = None if self.cf is None else rounded(self.cf)
        return {**found, "children": [child.to_json() for child in self.children]}


class Explanation:
    """One tree of steps, then further trees for the statements that lay too deep to indent."""

    def __init__(self, sections: Sequence[ProofStep]) -> None:
        self.sections = list(sections)

    @property
    def cf(self) -> float | None:
        return self.sections[0].cf if self.sections else None

    def outline(self) -> Iterator[tuple[str, str, ProofStep]]:
        """Each step, with the branches drawn before it and before its notes."""
        stack = [("", "", section) for section in reversed(self.sections)]
        while stack:
            branch, trunk, step = stack.pop()
            yield branch, trunk + ("│ " if step.children else "  "), step
            for place, child in enumerate(reversed(step.children)):
                stack.append((trunk + ("├─ " if place else "└─ "), trunk + ("│  " if place else "   "), child))

    def __str__(self) -> str:
        lines: list[str] = []
        for branch, trunk, step in self.outline():
            lines += [""] * bool(lines and not branch)
            lines += [f"{branch}{step}", *(trunk + note for note in step.notes)]
        return printable("\n".join(lines))

    __repr__ = __str__

    def to_json(self) -> dict[str, Any]:
        return {"sections": [section.to_json() for section in self.sections]}

    def to_markdown(self) -> str:
        lines = []
        for branch, _, step in self.outline():
            indent, text = "  " * (len(branch) // 3), _plain_markdown(step.text)
            rest = _plain_markdown(str(step)[len(step.text) :])
            lines.append(f"{indent}- {f'**{text}**' if step.kind == 'statement' else text}{rest}")
            for note in step.notes:
                lines[-1] += "  "
                lines.append(f"{indent}  {_plain_markdown(note)}")
        return "\n".join(lines) + "\n"

    def _repr_html_(self) -> str:
        return _html(self.sections)

    def _repr_markdown_(self) -> str:
        return self.to_markdown()


def _plain_markdown(text: str) -> str:
    """Markup is escaped, and so is a start that would read as a list or underline the line above."""
    text = re.sub(r"([\\`*_\[\]<>&|~#$!])", r"\\\1", printable(" ".join(text.splitlines())))
    return re.sub(r"^\s*(\d*)([-+=.)])(?=\s|$|[-=])", r"\1\\\2", text)


def _html(steps: Sequence[ProofStep]) -> str:
    items = []
    for step in steps:
        text = html_text(step.text)
        text = f"<b>{text}</b>" if step.kind == "statement" else text
        meter = "" if step.bar is None else f' <meter value="{abs(step.bar):.4f}"></meter>'
        notes = "".join(f"<br><small>{html_text(note)}</small>" for note in step.notes)
        rest = html_text(str(step)[len(step.text) :])
        items.append(f"<li>{text}{rest}{meter}{notes}{_html(step.children)}</li>")
    return f"<ul>{''.join(items)}</ul>" if items else ""


def html_text(text: str) -> str:
    """A user's text as HTML that shows it and does nothing else."""
    return escape(printable(text)).replace("$", "<span>$</span>")  # a notebook would read $...$ as mathematics
