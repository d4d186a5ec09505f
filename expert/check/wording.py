"""Names and questions whose wording says one thing to a reader and another to the engine.

`no antivirus` reads as the denial of `antivirus`, but it is a statement of its own. So is `leaves are yellow`, beside
`leaves is yellow`. Each check reduces a name to its content words and looks for another name with the same ones.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from expert.check.findings import CheckFinding
from expert.check.usage import Usage, has_attribute_line, is_declared, patterns_read, replacing, word_in
from expert.language.writing import quote
from expert.model.diagnostics import Span
from expert.model.names import fold
from expert.model.terms import Attribute, Kind
from expert.program.program import Program


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_NEGATIONS = _words(
    "no not non never without cannot unable lack lacks lacking absent absence "
    "cant wont dont doesnt didnt isnt arent wasnt hasnt havent "
    "tidak tak bukan tanpa belum sin sem não sans pas kein keine nicht ohne niet geen không не нет без"
)
_FILLERS = _words(
    "a an the any of to with do does did is are was were be been has have had can could will would able present "
    "presence there ne ada con avec mit"
)
_COPULAS = _words("is are was were am be seem seems look looks appear appears equal equals")
_LINKING_VERBS = _words(
    "turn turns turned become becomes became get gets got go goes feel feels sound sounds stay stays"
)
_AUXILIARY = r"(?:is|are|was|were|am|do|does|did|has|have|had|can|could|will|would|should|apakah)(?:n't)?"
_YES_OR_NO = re.compile(rf"(?:^|[.!,:] ){_AUXILIARY}\b[^.!]*$|\by(?:es)?(?: ?/ ?| or )no?\b")
_OFFERS_CHOICE = re.compile(
    r"(?<!yes) or |\b(?:what|which|how|whose?|where|these|following|describe|enter|tell|give|state|rate|choose|select"
    r"|pick|name|specify|provide|say|type|estimate|list|know|remember)\b"
)
_ASKS_FOR_VALUE = re.compile(r"^(?:what|which|how (?:many|much|old|long|often))\b(?! about)[^,.?:]*\??$")


class _Gist(NamedTuple):
    """The stems of a name's content words, and whether the name denies them."""

    stems: tuple[str, ...]
    negated: bool


def _gist(name: str) -> _Gist:
    """
    >>> _gist("The engine won't start"), _gist("engine starts").stems
    (_Gist(stems=('engin', 'start'), negated=True), ('engin', 'start'))
    """
    spaced = fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    words = re.sub(r"\b\w+n't\b|\bnon-|\bfails? to\b", " not ", spaced).split()
    content = [word for word in words if word not in _NEGATIONS and word not in _FILLERS]
    prefixed = [word for word in content if re.fullmatch(r"(?:un|non)[a-z]{4,}", word)]
    stems = tuple(_stem(re.sub("^(?:un|non)", "", word) if word in prefixed else word) for word in content)
    return _Gist(stems, (sum(word in _NEGATIONS for word in words) + len(prefixed)) % 2 == 1)


def _stem(word: str) -> str:
    """Enough of a stem to match `starts` with `start` and `flies` with `fly`. Tenses stay apart."""
    return re.sub(r"(?<=\w\w)(?:ies|y|ves|f|es|e|(?<!s)s)$", "", word)


class _Names:
    """The yes/no statements of a rulebase, and which of them rules tie together."""

    def __init__(self, program: Program, usage: Usage) -> None:
        self.program, self.usage = program, usage
        used = (attribute for attribute, uses in usage.names.items() if uses.places)
        self.plain = [attribute for attribute in used if not attribute.has_values and attribute.span]

    def is_input(self, attribute: Attribute) -> bool:
        return bool(self.usage.names[attribute].read) and not attribute.main.concluded

    def are_tied(self, first: Attribute, second: Attribute) -> bool:
        """Whether a rule concludes one from the other, or concludes both. Its author then knows that they are two."""
        for one, other in (first, second), (second, first):
            for clause in self.program.order.clauses(one.main, one.main.term(())):
                relations = [atom.relation for atom, _ in patterns_read(clause.premise)]
                relations += [each.relation for each in clause.rule.conclusions] if clause.rule else []
                if any(relation.attribute is other for relation in relations):
                    return True
        return False

    def place(self, attribute: Attribute) -> Span | None:
        """Where a name is first used, or else where it is declared."""
        span = next(filter(None, self.usage.names[attribute].places), None)
        return word_in(span, attribute.name) or attribute.span


def misleading_wording(program: Program, usage: Usage) -> Iterator[CheckFinding]:
    names = _Names(program, usage)
    restated = dict(_restated_values(names))
    yield from restated.values()
    yield from _negated_names(names, [attribute for attribute in names.plain if attribute not in restated])
    for attribute in program.vocabulary.attributes.values():
        if None in attribute.wording and usage.names[attribute].read:
            yield from _question_of_wrong_kind(attribute)


def _negated_names(names: _Names, attributes: list[Attribute]) -> Iterator[CheckFinding]:
    """`no antivirus` beside `antivirus`. Two that rules conclude are left alone, as `operate` and `do not operate`."""
    gists = {attribute: _gist(attribute.name) for attribute in attributes}
    affirming: dict[tuple[object, ...], list[Attribute]] = defaultdict(list)
    for attribute, gist in gists.items():
        if gist.stems and not gist.negated:
            affirming[gist.stems, attribute.arity].append(attribute)
    for denial in (attribute for attribute, gist in gists.items() if gist.negated):
        others = affirming.get((gists[denial].stems, denial.arity), [])
        others = [other for other in others if names.is_input(other) or names.is_input(denial)]
        if others and not has_attribute_line(denial) and not any(names.are_tied(denial, other) for other in others):
            other, place = others[0], names.place(denial)
            keyword = "UNLESS" if other.main.concluded else "NOT"
            message = f"'{denial.name}' is a statement of its own: it says nothing about '{other.name}'"
            fixes = replacing(place, denial.name, f"NOT {quote(other.name)}") if keyword == "NOT" else ()
            yield CheckFinding("negated-name", message, place, f"Write: {keyword} {quote(other.name)}", fixes=fixes)


def _restated_values(names: _Names) -> Iterator[tuple[Attribute, CheckFinding]]:
    """`leaves are yellow`, where other rules say `leaves is ...`."""
    valued = {_gist(a.name).stems: a for a in names.usage.names if a.has_values and not a.arity and not a.total}
    for attribute in names.plain if valued else ():
        found = None if attribute.arity or has_attribute_line(attribute) else _as_value(attribute, valued)
        if not found or names.are_tied(attribute, found[0]):
            continue
        owner, statement, is_known = found
        uses, owners_uses = names.usage.names[attribute], names.usage.names[owner]
        cut_off = is_known and not uses.read and not owner.main.concluded and owners_uses.read
        if cut_off or (names.is_input(attribute) and (is_known or not is_declared(attribute))):
            place = names.place(attribute)
            message = f"'{attribute.name}' is a statement of its own: it says nothing about the value of {owner.name}"
            hint, fixes = f"Did you mean '{statement}'?", replacing(place, attribute.name, statement)
            if owner.numeric and not is_known:
                hint, fixes = f"Compare it with a number, as in: {quote(owner.name)} > 10", ()
            yield attribute, CheckFinding("typo", message, place, hint, fixes=fixes)


def _as_value(attribute: Attribute, valued: dict[tuple[str, ...], Attribute]) -> tuple[Attribute, str, bool] | None:
    """The attribute that a name speaks of, the statement that is meant, and whether the rulebase has that value."""
    words = re.sub(r"\b(is|are|was|were)n't\b", r"\1 not", fold(attribute.name)).split()
    for at, word in enumerate(words[1:-1], 1):
        owner = valued.get(_gist(" ".join(words[:at])).stems)
        denied = words[at + 1] == "not"
        value = " ".join(words[at + 1 + denied :])
        known = owner and next((each for each in owner.options if fold(str(each)) == value), None)
        if owner and (word in _COPULAS or (known is not None and word in _LINKING_VERBS)):
            link = "is not" if denied else "is"
            return owner, f"{quote(owner.name)} {link} {quote(value if known is None else known)}", known is not None
    return None


def _question_of_wrong_kind(attribute: Attribute) -> Iterator[CheckFinding]:
    """A question that invites "yes" where rules test values, or a value where they test yes or no."""
    question, name = fold(attribute.wording[None][0]), quote(attribute.name)
    if not attribute.has_values:
        if _ASKS_FOR_VALUE.search(question):
            message = f"the question for {attribute.name} asks for a value, but the rules take only yes or no"
            hint = f"Word it as a yes/no question, or test its value: {name} is ..."
            yield CheckFinding("question", message, attribute.span, hint)
        return
    values = {fold(str(option)): option for option in attribute.options}
    if attribute.bare or attribute.kind in (Kind.ANY_OF, Kind.TEXT) or values.keys() & {"yes", "no", "true", "false"}:
        return
    if not _YES_OR_NO.search(question) or _OFFERS_CHOICE.search(question):
        return
    named = [value for key, value in values.items() if re.search(rf"\b{re.escape(key)}\b", question)]
    if len(named) > 1 or (attribute.kind == Kind.ONE_OF and not named):  # "Do you smoke?" never, sometimes, daily
        return
    message = f"the question for {attribute.name} invites yes or no, but the rules test its value"
    hint = f'Ask for the value, as in "What is the {attribute.name}?"'
    hint += " Or list the answers with ONE OF." * (not attribute.kind and not attribute.numeric)
    if not attribute.numeric and len(meant := named or list(values.values())) == 1:
        hint = f'To ask about that one value, write: ASK {name} is {quote(meant[0])} "..."'
    yield CheckFinding("question", message, attribute.span, hint)
