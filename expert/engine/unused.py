"""Facts that are given and that no rule uses, which are most often slips in spelling."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache
from itertools import islice

from expert.engine.givens import Givens
from expert.inputs.vocabulary import Vocabulary
from expert.model.diagnostics import Diagnostic, listing
from expert.model.logic import Atom
from expert.model.spelling import nearest
from expert.model.terms import Attribute

MOST_STRAY_FACTS = 10
_DIGITS = re.compile(r"\d+")


def unused(
    vocabulary: Vocabulary,
    givens: Givens,
    goals: Collection[Atom] = (),
    is_closed: Callable[[Attribute], bool] = lambda attribute: False,
) -> list[Diagnostic]:
    """The first few for one case, whose vocabulary this is.

    A word that no rule mentions is an ordinary answer, unless it is nearly one that they do, or the attribute
    `is_closed`: rules only ever test it for words that they name.
    """
    found: list[Diagnostic] = []
    for attribute in vocabulary.attributes.values():
        if len(found) < MOST_STRAY_FACTS and any(map(givens.has, attribute.relations)):
            found += _unknown_name(attribute, vocabulary, goals)
    for relation, terms in givens.valued.items():
        attribute = relation.attribute
        options = () if attribute.kind or attribute.type or vocabulary.owns(attribute) else attribute.options
        if (
            options
            and len(found) < MOST_STRAY_FACTS
            and (attribute.arity or any(value not in options for value in terms.get((), ())))
        ):
            found += _unknown_words(attribute, terms.values(), is_closed)
    return found[:MOST_STRAY_FACTS]


def as_warning(found: Diagnostic) -> str:
    return f"{found.message}. {found.hint}".strip()


def _unknown_name(attribute: Attribute, vocabulary: Vocabulary, goals: Collection[Atom]) -> Iterator[Diagnostic]:
    if vocabulary.parent and not any(goal.relation.attribute is attribute for goal in goals):
        known = vocabulary.parent.attributes
        owners = (f"{name} is {attribute.name}" for name, each in known.items() if attribute.name in each.options)
        meant = next(owners, None) or _nearest(attribute.name, tuple(known))
        hint = f"Did you mean '{meant}'?" if meant else ""
        yield Diagnostic(f"'{attribute.name}' is given, but no rule uses it", attribute.span, hint)


def _unknown_words(
    attribute: Attribute, given: Iterable[Iterable[object]], is_closed: Callable[[Attribute], bool]
) -> Iterator[Diagnostic]:
    terms = islice(given, 100 * MOST_STRAY_FACTS)
    strangers = dict.fromkeys(v for values in terms for v in values if type(v) is str and v not in attribute.options)
    for value in islice(strangers, 2 * MOST_STRAY_FACTS):
        words = tuple(option for option in attribute.options if isinstance(option, str))
        message = f"'{attribute.name} is {value}' is given, but no rule mentions that value"
        meant = _nearest(value, words)
        if meant and _DIGITS.sub("", meant) != _DIGITS.sub("", value):  # one code is no slip for the next
            yield Diagnostic(message, None, f"Did you mean '{meant}'?")
        elif not meant and len(words) > 1 and is_closed(attribute):
            yield Diagnostic(message, None, f"The rules know {listing(words)}.")


_nearest = lru_cache(1024)(nearest)
