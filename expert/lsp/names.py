"""Finding every place where a name is written, and renaming it."""

from collections.abc import Hashable
from pathlib import Path

from expert.compile.analysis import Analysis
from expert.inputs.text import Occurrence, Reading, Use
from expert.language.spellings import VARIABLE
from expert.language.syntax import BlockItem, all_items
from expert.language.writing import quote
from expert.lsp.project import OpenFile, Project, path_of
from expert.model.diagnostics import InputError, Replacement, Span
from expert.model.names import fold

_CONSTANTS = (Reading.VALUE, Reading.INDIVIDUAL)
_DEFINING = (Use.DECLARED, Use.CONCLUDED, Use.GIVEN)


def identity(occurrence: Occurrence) -> Hashable:
    """Equal for the occurrences of one name. The same word is another value under another attribute."""
    owner = occurrence.attribute if occurrence.kind == Reading.VALUE else None
    return occurrence.kind, owner and fold(owner.name), fold(occurrence.name)


def references(project: Project, file: OpenFile, name: Occurrence) -> list[Occurrence]:
    """Every occurrence of a name.

    A variable is looked for in its own rule. Any other name is looked for in every rulebase that shares a file in which
    it stands.
    """
    if name.kind == Reading.VARIABLE:
        return _variables(file, name)
    found: dict[tuple[Path, int], Occurrence] = {}
    searched: set[Path] = set()
    while unsearched := {file.path, *(path for path, _ in found)} - searched:
        searched |= unsearched
        for analysis in project.analyses_around(unsearched):
            found |= {(path_of(each.span.source.name), each.span.start): each for each in _same(analysis, name)}
    return [found[place] for place in sorted(found)]


def _variables(file: OpenFile, name: Occurrence) -> list[Occurrence]:
    """A variable's places in its item, or in its whole group if that is EXCLUSIVE PER the variable."""

    def places(span: Span) -> list[Occurrence]:
        found = VARIABLE.finditer(span.source.text, span.start, span.end)
        return [
            name._replace(span=Span(span.source, *each.span())) for each in found if fold(each[0]) == fold(name.name)
        ]

    for item in (item for each in file.analysis.documents for item in all_items(each.items)):
        whole = item.span
        if isinstance(item, BlockItem) and item.end and places(item.span):
            whole = whole._replace(end=item.end.end)
        if whole.start <= name.span.start < whole.end and file.holds(whole):
            return places(whole)
    return []


def _same(analysis: Analysis, name: Occurrence) -> list[Occurrence]:
    """The occurrences that must keep the same spelling as one.

    A meta-rule names an attribute as an individual. A value is taken together with the same word under other
    attributes only where they could meet: through a variable, or where the word has no attribute, as in a LABEL.
    """
    spelt_alike = [each for each in analysis.occurrences if fold(each.name) == fold(name.name)]
    kinds = {name.kind}
    in_meta_rules = {Reading.ATTRIBUTE, Reading.INDIVIDUAL}
    if analysis.program.metas and name.kind in in_meta_rules and any(o.kind == Reading.ATTRIBUTE for o in spelt_alike):
        kinds = in_meta_rules
    elif name.kind in _CONSTANTS:
        kinds = set(_CONSTANTS)
        ownerless = any(each.attribute is None for each in (name, *spelt_alike) if each.kind in kinds)
        if not ownerless and not any(rule.variables for rule in analysis.program.rules):
            return [each for each in spelt_alike if identity(each) == identity(name)]
    return [each for each in spelt_alike if each.kind in kinds]


def definitions(occurrences: list[Occurrence]) -> list[Occurrence]:
    """Where a name is declared; failing that, where it is concluded, given, or first used."""
    by_role = ([each for each in occurrences if each.role == role] for role in _DEFINING)
    return next(filter(None, by_role), occurrences[:1])


def renaming(project: Project, file: OpenFile, name: Occurrence, typed: str) -> list[Replacement]:
    """The edits that rename something. Raises InputError if they would miss a place, or merge two names."""
    if name.kind == Reading.FUNCTION:
        raise InputError("a function is named by the language or by the program that passes it in")
    new = typed.strip().removeprefix("?" * (name.kind == Reading.VARIABLE))
    new = new[1:-1] if len(new) > 1 and new[0] == new[-1] == '"' else new
    if not new or (name.kind == Reading.VARIABLE and not new.replace("_", "a").isalnum()):
        raise InputError(f"'{typed}' cannot be the name of this {name.kind}")
    text = f"?{new}" if name.kind == Reading.VARIABLE else quote(new)
    places = references(project, file, name)
    for each in places:
        if each.span.source.sheet is not None or each.span.source.name.endswith(".dmn"):
            raise InputError(f"'{name.name}' also stands in {each.span.source.name}, which cannot be edited from here")
    around = list(project.analyses_around({path_of(each.span.source.name) for each in places}))
    if mistake := next((diagnostic for analysis in around for diagnostic in analysis.diagnostics), None):
        raise InputError(f"mend the mistake at {mistake.span} first, or the name could be missed there")
    renamed = name._replace(name=text if name.kind == Reading.VARIABLE else new)
    if name.kind == Reading.VARIABLE:
        taken = references(project, file, renamed)
    else:
        taken = [other for analysis in around for other in _same(analysis, renamed)]
    if taken and identity(renamed) != identity(name):
        raise InputError(f"'{renamed.name}' is already in use")
    return [Replacement(each.span, text) for each in places]
