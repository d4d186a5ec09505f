"""Rules that sort a number or a date into bands, as marks are sorted into grades: their overlaps and their gaps."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from expert.check.boxes import hull
from expert.check.context import CheckContext, Facts, all_believed, is_silent
from expert.check.domains import UNKNOWN, Domain
from expert.check.findings import CheckFinding, cite
from expert.check.formulas import Formula, Literal, both, parts_of
from expert.check.implications import Implication
from expert.check.solving import value_in
from expert.check.usage import row_of, word_in
from expert.engine.case import Case
from expert.model.terms import Attribute, Kind


class _Band(NamedTuple):
    """A conclusion whose premise needs a variable to lie from one of its states to another."""

    first: int
    last: int
    implication: Implication


class _Scale(NamedTuple):
    """Bands of one variable in rising order, under the same `further` conditions.

    They conclude values of one attribute, or each a statement of its own. It is `complete` if no other rule does.
    """

    attributes: tuple[Attribute, ...]
    domain: Domain
    further: Formula
    bands: list[_Band]
    complete: bool

    def is_closed(self, band: _Band) -> bool:
        """Whether a band has two ends, unlike an alarm such as `temperature > 38`."""
        return band.first > 1 and band.last < len(self.domain.values)

    @property
    def is_of_dates(self) -> bool:
        return isinstance(self.domain.values[0], date)

    def some_meet(self) -> bool:
        """Whether two bands are meant to join: nothing lies between them, or less than a step as in 24.9 and 25."""
        return any(self._meet(low, high) for low, high in pairwise(self.bands))

    def _meet(self, low: _Band, high: _Band) -> bool:
        if high.first - low.last != 2:
            return high.first - low.last == 1
        end, start = self.domain.values[low.last - 1], self.domain.values[high.first - 1]
        if not isinstance(end, int | float) or any(point not in self.domain.constants for point in (end, start)):
            return False
        return round(start - end, 9) in (1, 0.1, 0.01, 0.001, 0.0001)


def _scales(context: CheckContext, implications: Sequence[Implication]) -> Iterator[_Scale]:
    weighed = [(each.relation.attribute, each) for each in implications if each.relation and each.weighed]
    counts = Counter(attribute for attribute, _ in weighed)
    scales: dict[tuple[Attribute | None, Domain, frozenset[Formula]], list[tuple[Attribute, _Band]]] = defaultdict(list)
    for attribute, implication in weighed:
        for domain, further, band in _bands(context, implication):
            scales[attribute if attribute.has_values else None, domain, further].append((attribute, band))
    for (owner, domain, further), entries in scales.items():
        attributes = tuple(dict.fromkeys(attribute for attribute, _ in entries))
        bands = sorted((band for _, band in entries), key=lambda band: band[:2])
        complete = len(bands) == sum(counts[attribute] for attribute in attributes)
        named = complete and len(attributes) > 1 and all(low.last < high.first for low, high in pairwise(bands))
        if len(bands) > 1 and (owner or named):  # named as in `low risk`, `medium risk`, `high risk`
            yield _Scale(attributes, domain, both(*further), bands, complete)


def _bands(context: CheckContext, implication: Implication) -> Iterator[tuple[Domain, frozenset[Formula], _Band]]:
    """Each unbroken range among a premise's conditions, with the other conditions."""
    parts = parts_of(implication.premise, True) if implication.sign > 0 and not row_of(implication.rule) else ()
    for test in (part for part in parts if isinstance(part, Literal) and not part.states & UNKNOWN):
        domain = context.premises.domains[test.variable]
        if domain.ordered and test.states == hull(test.states):
            band = _Band((test.states & -test.states).bit_length() - 1, test.states.bit_length() - 1, implication)
            yield domain, frozenset(parts) - {test}, band


def overlapping_bands(context: CheckContext, implications: Sequence[Implication]) -> Iterator[CheckFinding]:
    """Report bands of one scale that overlap.

    For a ONE OF or NUMBER attribute, an overlap is reported as a contradiction instead. A band within another, as `age
    >= 65` is within `age >= 18`, is noted only if the scale's other bands meet.
    """
    for scale in _scales(context, implications):
        domain, abutting = scale.domain, scale.some_meet()
        for low, high in pairwise(scale.bands) if not scale.attributes[0].single else ():
            one, other = sorted((low.implication, high.implication), key=lambda each: each.rule.index)
            apart = high.first > low.last or one.columns == other.columns or one.columns[:-1] != other.columns[:-1]
            staggered = low.first < high.first and low.last < high.last
            if apart or one.competes_with(other) or not (one.certain and other.certain and (staggered or abutting)):
                continue
            touching, closed = staggered and low.last == high.first, scale.is_closed(low) and scale.is_closed(high)
            code = "overlap" if touching or (staggered and (closed or scale.is_of_dates)) else "possible-overlap"
            shared, rules = (2 << min(low.last, high.last)) - (1 << high.first), (other.rule, one.rule)
            facts = context.example(both(scale.further, domain.among(shared)), partial(all_believed, rules))
            message = (
                f"rule {other.rule.name} and {cite(one.rule, other.rule)} conclude both '{other.text}' and "
                f"'{one.text}' when {domain.describe(shared)}"
            )
            hint = "Change one <= to <, or one >= to >." if touching else "If only one is meant, move a bound."
            yield CheckFinding(code, message, word_in(other.rule.span, domain.word), hint, rules, facts)


def gaps_between_bands(context: CheckContext, implications: Sequence[Implication]) -> Iterator[CheckFinding]:
    """Report the stretches of a scale that get no verdict.

    A single point that is left out of one plain attribute is reported by `gaps.py`.
    """
    for scale in _scales(context, implications):
        attribute, domain = scale.attributes[0], scale.domain
        low, of_stretch = scale.bands[0], _gap_code(context, scale)
        of_point = "possible-gap" if not attribute.has_values else "gap" if attribute.arity else None
        for high in scale.bands[1:]:
            between = max(0, (1 << high.first) - (2 << low.last))
            is_point = between.bit_count() == 1 and domain.samples(between)[0] in domain.constants
            code = of_point if is_point else of_stretch
            if between and code and (facts := _unprovided(context, scale, between)) is not None:
                rules = high.implication.rule, low.implication.rule
                concluded = attribute.name if attribute.has_values else "anything"
                message = (
                    f"no rule concludes {concluded} when {domain.describe(between)}, between the bands of "
                    f"rule {rules[0].name} and {cite(rules[1], rules[0])}"
                )
                place, hint = word_in(rules[0].span, domain.word), "Move one of the bounds, or add a rule or a DEFAULT."
                yield CheckFinding(code, message, place, hint, rules, facts)
            low = max(low, high, key=lambda band: band.last)


def _gap_code(context: CheckContext, scale: _Scale) -> str | None:
    """How to report a stretch between two bands. One between a low alarm and a high one may well be meant."""
    attribute, subject = scale.attributes[0], scale.domain.subject
    if scale.some_meet():
        return "gap"
    if not scale.complete or not attribute.has_values:
        return None
    is_goal = any(goal.relation.attribute is attribute for goal in context.program.goals)
    is_goal &= context.program.has_goals or not context.usage.names[attribute].read
    no_alarms = scale.is_of_dates or (subject and subject.attribute.total) or any(map(scale.is_closed, scale.bands))
    return "gap" if attribute.kind == Kind.ONE_OF or (is_goal and no_alarms) else "possible-gap" if is_goal else None


def _unprovided(context: CheckContext, scale: _Scale, states: int) -> Facts | None:
    """The facts of a case that lies in some states and gets no verdict.

    An input whose limits are whole numbers is assumed to be whole. A derived number, such as a mean, is not.
    """
    domain = scale.domain
    states &= ~domain.fractions if context.completion.is_input(domain) else states
    shows = partial(is_left_open, domain, states, scale.attributes)
    return context.example(both(scale.further, domain.among(states)), shows)


def is_left_open(domain: Domain, states: int, attributes: Sequence[Attribute], case: Case) -> bool:
    """Whether a case has a variable in one of some states, and no verdict on some attributes."""
    value = value_in(case, domain)
    return value is not None and bool(domain.holding(value) & states) and is_silent(attributes, case)
