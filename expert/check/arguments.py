"""Likely typos in the names of individuals and of variables."""

from collections import Counter
from collections.abc import Iterator

from expert.check.usage import Usage, anywhere_beside, misspelt, patterns_read, word_in
from expert.model.diagnostics import Diagnostic, Span
from expert.model.lazy_regex import lazy
from expert.model.names import fold
from expert.model.rules import Rule
from expert.model.spelling import PLAIN, close_pairs
from expert.model.terms import Given
from expert.program.program import Program

MOST_INDIVIDUALS = 2_000
"""More individuals than this are data, in which names one slip apart are to be expected."""
_VARIABLE = lazy(r"#.*|\?(\w+)")


def in_arguments(program: Program, usage: Usage) -> Iterator[Diagnostic]:
    for rule in program.rules:
        if rule.variables:
            yield from _variables(rule, usage)
    if 0 < len(usage.individuals) <= MOST_INDIVIDUALS:
        yield from _individuals(program, usage)


def _variables(rule: Rule, usage: Usage) -> Iterator[Diagnostic]:
    """A misspelt variable, which joins nothing, or one without its question mark, which is an individual."""
    counts = Counter(fold(name) for name in _VARIABLE.findall(rule.span.text) if name)
    for first, second, grade in close_pairs(counts) if 1 in counts.values() else ():
        stray, meant = sorted((second, first), key=counts.__getitem__)
        if counts[stray] == 1 and grade == PLAIN:
            message = f"?{stray} stands only once in rule {rule.name}, so it matches anything"
            yield misspelt(message, word_in(rule.span, f"?{stray}"), f"?{stray}", f"?{meant}", f"?{meant}")
    for atom, _ in patterns_read(rule.premise) if usage.individuals else ():
        for name in atom.columns[: atom.relation.attribute.arity]:
            if type(name) is str and fold(name) in counts and not usage.individuals[name].supplied:
                message = f"'{name}' is read as an individual, of which nothing is given or concluded"
                yield misspelt(message, word_in(rule.span, name), name, f"?{name}", f"?{name}")


def _individuals(program: Program, usage: Usage) -> Iterator[Diagnostic]:
    """An individual that is named only once, and is spelt nearly like one that is named often."""
    attributes = program.vocabulary.attributes
    counts = Counter({name: len(uses.places) for name, uses in usage.individuals.items()})
    if 1 not in counts.values():
        return
    known = [value for attribute in attributes.values() for value in attribute.options if isinstance(value, str)]
    known += [*attributes, *(rule.name for rule in program.rules)] if program.metas else []
    counts.update(dict.fromkeys(known, 2))
    found: dict[str, str] = {}
    for first, second, grade in close_pairs(counts):
        stray, meant = sorted((first, second), key=counts.__getitem__)
        namesakes = stray[0].isupper() and (stray[:-1] in (meant, meant[:-1]) or stray == meant[:-1])  # Daniel, Daniela
        if grade == PLAIN and counts[stray] == 1 < counts[meant] and not namesakes:
            found.setdefault(stray, meant)
    for fact in program.facts if found else ():
        if not isinstance(fact, Given):
            for name in found.keys() & {name for row in fact[1] for name in row}:
                del found[name]
        elif any(found.get(name) in fact.row for name in fact.row):  # both in one statement
            found = {stray: meant for stray, meant in found.items() if not (stray in fact.row and meant in fact.row)}
    for stray, meant in found.items():
        (span,) = usage.individuals[stray].places
        place = word_in(span, stray) if span else _in_facts(program, stray)
        yield misspelt(f"'{stray}' is named here and nowhere else", place, stray, meant)


def _in_facts(program: Program, name: str) -> Span | None:
    facts = (fact for fact in program.facts if isinstance(fact, Given) and name in fact.row)
    return next((anywhere_beside(fact.relation.attribute.span, name) for fact in facts), None)
