"""Likely typos, in a rulebase and in the facts of a case."""

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import TYPE_CHECKING

from expert.api.result import Result
from expert.check.arguments import in_arguments
from expert.check.usage import Usage, Uses, anywhere_beside, has_attribute_line, is_declared, misspelt, word_in
from expert.engine.unused import unused
from expert.language.writing import quote
from expert.model.diagnostics import Diagnostic
from expert.model.lazy_regex import lazy
from expert.model.names import fold
from expert.model.spelling import PLAIN, alike_pairs, close_pairs
from expert.model.terms import Attribute
from expert.program.program import Program

if TYPE_CHECKING:
    from expert.api.consultation import Consultation
    from expert.api.rulebase import Rulebase
    from expert.api.view import View

_VALUE_AND = lazy(r"\b(?:THEN|FACT|DEFAULT) [^#\n]*\b(?:is|IS) ((?:(?!AND |CF )[\w'-]+ )+and )$")


def mentions(rulebase: "Rulebase", result: "View | Consultation | None" = None) -> list[Diagnostic]:
    """Likely typos in a rulebase, and in the facts given to a result, a session or a consultation."""
    usage = Usage(rulebase.program)
    found = list(in_rules(rulebase.program, usage))
    if result is not None:
        found += in_facts(result, usage)
    return found


def in_rules(program: Program, usage: Usage) -> Iterator[Diagnostic]:
    attributes = program.vocabulary.attributes
    names = {name: usage.names.get(attribute) or Uses() for name, attribute in attributes.items()}
    for stray, meant in _strays(names, {name for name, a in attributes.items() if is_declared(a)}, shortest=5):
        asked_in_vain = not names[meant].places and attributes[meant].wording and not program.networks
        if asked_in_vain and len(names[stray].places) > 1:
            yield misspelt(f"'{meant}' is asked for, but never used", attributes[meant].span, meant, stray)
        elif not has_attribute_line(attributes[stray]):
            yield _mention(stray, names[stray], stray, meant, attributes[stray])
    yield from _values_alone(names, usage)
    yield from _run_together(usage)
    yield from _split_by_and(program, usage)
    yield from in_arguments(program, usage)
    for attribute, values in usage.values.items():
        if len(values) > 1 and not attribute.kind:
            for stray, meant in _strays(values, set(), shortest=0):
                yield _mention(f"{attribute.name} is {stray}", values[stray], stray, meant, attribute)


def _values_alone(names: Mapping[str, Uses], usage: Usage) -> Iterator[Diagnostic]:
    """`IF mammal`, where rules conclude `animal is mammal` and nothing tests that."""
    bare = {attribute.name: attribute for attribute in usage.names if not attribute.has_values}
    for owner, values in usage.values.items():
        for value in [value for value in values if value in bare] if owner.valued.concluded else ():
            attribute, uses = bare[value], names.get(value) or Uses()
            orphans = uses.read and not uses.supplied and values[value].supplied and not values[value].read
            concluding = {span.start for span in values[value].supplied if span}
            itself = any(span and span.start <= at < span.end for span in uses.read[:9] for at in concluding)
            if orphans and not itself and not is_declared(attribute) and not has_attribute_line(attribute):
                yield _mention(value, uses, value, value, attribute, owner)


def _run_together(usage: Usage) -> Iterator[Diagnostic]:
    """`IF long neck` in one rule, and `neck is long` in another."""
    bare = {fold(a.name): a for a in usage.names if " " in a.name and not a.has_values and not is_declared(a)}
    for owner, values in usage.values.items() if bare else ():
        for value, stated in values.items():
            for name in f"{value} {owner.name}", f"{owner.name} {value}", f"has {value} {owner.name}":
                attribute = bare.get(fold(name))
                if attribute and stated.read and not has_attribute_line(attribute):
                    uses = usage.names[attribute]
                    if not uses.supplied and not _side_by_side(uses, stated):
                        yield _mention(attribute.name, uses, attribute.name, value, attribute, owner)


def _split_by_and(program: Program, usage: Usage) -> Iterator[Diagnostic]:
    """`THEN lunch is fish and chips`, by an author who writes keywords in capitals."""
    expected = {expectation.span for test in program.tests for expectation in test.expectations}
    for attribute, uses in usage.names.items():
        span = attribute.span
        if span and attribute.bare and len(uses.supplied) == 1 and expected.issuperset(uses.read):
            before = span.source.text[max(span.start - 200, 0) : span.start]
            if before.endswith(" and ") and (match := _VALUE_AND.search(before)) and " AND " in span.source.text:
                message = f"'and' ends the value, so '{attribute.name}' is a statement of its own, which nothing uses"
                yield Diagnostic(message, span, f'Write "{match[1]}{span.text}" in quotes, or AND in capitals.')


def _side_by_side(first: Uses, second: Uses) -> bool:
    """Whether one rule has both, so that its author must have seen the difference."""
    one, other = ([span for span in uses.places[:9] if span] for uses in (first, second))
    return any(a.source is b.source and a.start < b.end and b.start < a.end for a in one for b in other)


def _strays(words: Mapping[str, Uses], declared: set[str], shortest: int) -> Iterator[tuple[str, str]]:
    """Each word that is evidently a misspelling (a stray), with the word that was meant.

    Of two close words, the stray is the one that is undeclared, rarer, and only tested or only supplied. Where the
    likeness is DOUBTFUL, it must also be tested just once and have at least the `shortest` length.
    """

    def standing(word: str) -> tuple[bool, int, bool]:
        uses = words[word]
        sound = word in declared or bool(uses.read) == bool(uses.supplied)
        return sound, len(uses.places), bool(uses.supplied)

    found: dict[str, str] = {}
    for first, second, grade in chain(close_pairs(words), alike_pairs(words)):
        stray, meant = sorted((second, first), key=standing)  # between equals, the first spelling stands
        (sound, count, supplied), (meant_sound, meant_count, meant_supplied) = standing(stray), standing(meant)
        each_lacks_the_other = not meant_sound and supplied != meant_supplied and meant not in declared
        outnumbered = meant_sound or (count == 1 and meant_count > 1)
        plain = grade == PLAIN and (outnumbered or not _side_by_side(words[stray], words[meant]))
        alike = len(stray) >= shortest and fold(stray[0]) == fold(meant[0])
        cut_off = alike and count == 1 and not supplied and meant_supplied
        if not sound and (each_lacks_the_other or plain or (cut_off and not _side_by_side(words[stray], words[meant]))):
            found.setdefault(stray, meant)
    yield from found.items()


def _mention(
    subject: str, uses: Uses, stray: str, meant: str, attribute: Attribute, owner: Attribute | None = None
) -> Diagnostic:
    """A stray word at its first place. With an `owner`, what was meant is that attribute's value."""
    span = next(filter(None, uses.places), None)
    place = word_in(span, stray) if span else attribute.span
    if not span and subject != stray:
        place = anywhere_beside(place, stray)
    fault = "is used here, but never concluded, given or declared" if uses.read else "is stated here, but never used"
    shown = meant if owner is None else f"{owner.name} is {meant}"
    written = quote(meant) if owner is None else f"{quote(owner.name)} is {quote(meant)}"
    return misspelt(f"'{subject}' {fault}", place, stray, shown, written)


def in_facts(result: "View | Consultation", usage: Usage) -> list[Diagnostic]:
    """The given names and values that no rule knows. One `Usage` serves every case of its rulebase."""
    case = result.doubtful_reading if isinstance(result, Result) else result.case
    if case is None:
        return []
    return unused(case.vocabulary, case.memory.givens, case.goals, lambda attribute: attribute not in usage.open)
