"""The arithmetic behind a certainty or a value, written out as a textbook would."""

from collections.abc import Iterable, Sequence
from math import nan

from expert.engine.provenance.justifications import Evaluation, Justifier
from expert.explain.figures import figure
from expert.explain.wording import as_written, evaluate, is_fetch
from expert.language.writing import show_expression
from expert.locales import Language
from expert.model.diagnostics import listing
from expert.model.logic import (
    And,
    Arithmetic,
    AtLeast,
    Binding,
    Expression,
    Or,
    Unless,
    Weighted,
    used,
)
from expert.uncertainty.certainty import CERTAIN, doubts
from expert.values import Value, show

_LONGEST_SUM = 8
MOST_PAIRWISE = 60
"""How many supports are combined step by step."""


def formula(reading: Evaluation) -> str:
    """How a condition's certainty comes from its parts': `min(0.9, max(0.7, 0))`."""
    match condition := reading.condition:
        case And() | Or():
            parts = [part for part in as_written(reading) if not is_fetch(part)]
            if 0 < len(parts) <= _LONGEST_SUM and min(p.cf for p in reading.parts) >= min(p.cf for p in parts):
                inner = ", ".join(map(formula, parts))
                return f"{'min' if isinstance(condition, And) else 'max'}({inner})" if len(parts) > 1 else inner
        case AtLeast(count, members):
            if len(members) <= _LONGEST_SUM:
                return f"{_ordinal(count)} greatest({', '.join(map(formula, as_written(reading)))})"
        case Weighted(_, weight):
            return f"{formula(reading.parts[0])} × {_factor(weight)}"
        case Unless():
            if reading.cf:
                return formula(reading.parts[0])
    return figure(reading.cf)


def _ordinal(count: int) -> str:
    return f"{count}{dict(enumerate(('st', 'nd', 'rd'), 1)).get(count, 'th')}"


def _factor(number: float) -> str:
    return f"({figure(number)})" if number < 0 else figure(number)


def product(reading: Evaluation, premise: float, strength: float) -> str:
    """A support's arithmetic: `min(0.9, 0.7) × 0.8 = 0.56`. Where all is certain there is none to show."""
    if figure(premise) == figure(strength) == "1":
        return "CF 1"
    written, cf = formula(reading), figure(strength / premise)
    left = written if cf == "1" else f"{written} × {_factor(strength / premise)}"
    return f"CF {left}" if left == figure(strength) else f"{left} = {figure(strength)}"


def combination(supports: Sequence[float], cf: float, calculus: str, language: Language) -> list[str]:
    """How several supports come to one certainty: by MB and MD, and then again one pair at a time."""
    gettext, proved, refuted = language.gettext, max(supports) > CERTAIN, min(supports) < -CERTAIN
    if proved and refuted:
        return [gettext("There is certain support both for and against it, so the CF is 0.")]
    if proved:
        return [gettext("A certain support for it decides, whatever the others say.")]
    if refuted:
        return [gettext("A certain support against it decides, whatever the others say.")]
    if calculus not in ("mycin", "mb-md"):
        listed = listing([*map(figure, supports[: _LONGEST_SUM + 1])], _LONGEST_SUM)
        return [f"CF = {calculus}({listed}) = {figure(cf)}"]
    runs = [supports] if calculus == "mycin" else [[s for s in supports if s > 0], [-s for s in supports if s < 0]]
    steps = [step for run in runs for step in _pairwise_steps(run)] if len(supports) <= MOST_PAIRWISE else []
    numbered = [gettext("step %(number)s: %(sum)s", number=k, sum=step) for k, step in enumerate(steps, 1)]
    return _by_measures(supports, cf, calculus, language) + numbered


def _by_measures(supports: Sequence[float], cf: float, calculus: str, language: Language) -> list[str]:
    mb, md = (1 - doubt for doubt in doubts(supports))
    lines = [_measure("MB", [s for s in supports if s > 0], mb), _measure("MD", [-s for s in supports if s < 0], md)]
    if not mb or not md:
        return [language.gettext("%(working)s, so CF = %(cf)s", working=", ".join(lines), cf=figure(cf))]
    if calculus == "mb-md":
        return [*lines, f"CF = MB - MD = {figure(mb)} - {figure(md)} = {figure(cf)}"]
    worked = f"({figure(mb)} - {figure(md)}) / (1 - {figure(min(mb, md))})"
    return [*lines, "CF = (MB - MD) / (1 - min(MB, MD))", f"   = {worked} = {figure(cf)}"]


def _measure(name: str, supports: Sequence[float], total: float) -> str:
    if len(supports) < 2:
        return f"{name} = {figure(total)}"
    factors = "".join(f"(1 - {figure(s)})" for s in supports[:_LONGEST_SUM]) + "..." * (len(supports) > _LONGEST_SUM)
    return f"{name} = 1 - {factors} = {figure(total)}"


def _pairwise_steps(supports: Sequence[float]) -> list[str]:
    steps, so_far = [], supports[0] if supports else 0.0
    for support in supports[1:]:
        so_far, worked = pairwise(so_far, support)
        steps.append(f"{worked} = {figure(so_far)}")
    return steps


def pairwise(a: float, b: float) -> tuple[float, str]:
    """What MYCIN's formula makes of two certainties, and the formula with them filled in."""
    if min(a, b) >= 0:
        return a + b * (1 - a), f"{figure(a)} + {figure(b)} × (1 - {figure(a)})"
    if max(a, b) <= 0:
        return a + b * (1 + a), f"{figure(a)} - {figure(-b)} × (1 - {figure(-a)})"
    least = min(abs(a), abs(b))
    worked = f"({figure(max(a, b))} - {figure(-min(a, b))}) / (1 - {figure(least)})"
    return (a + b) / (1 - least) if least < 1 else nan, worked


def calculations(reader: Justifier, expressions: Iterable[Expression], binding: Binding) -> list[str]:
    """Each piece of arithmetic whose values are known: `waist / height = 0.9 / 2 = 0.45`."""
    lines = []
    for expression in expressions:
        is_known = isinstance(expression, Arithmetic) and (needed := used([expression])) and needed <= binding.keys()
        if is_known and (value := evaluate(reader, expression, binding)) is not None:
            lines.append(f"{show_expression(expression, {})} = {show_expression(expression, binding)} = {show(value)}")
    return lines


def total(addends: Sequence[Value], value: Value, language: Language) -> str:
    """The sum behind a total: `total = 40 + 25 - 20 = 45`."""
    if not addends:
        return language.gettext("No rule added to it.")
    listed = " + ".join(map(show, addends[:_LONGEST_SUM])).replace("+ -", "- ")
    listed += " + ..." * (len(addends) > _LONGEST_SUM)
    return language.gettext("total = %(sum)s", sum=listed + f" = {show(value)}" * (len(addends) > 1))
