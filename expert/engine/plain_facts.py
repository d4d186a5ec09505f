"""A fast path: one plain fact, such as `payment(17, a3, 250)` or `age(Ann) is 42 CF 0.9`, read without a syntax tree.

It serves sessions, where facts come one at a time. Any other text goes to the parser, which also reports the errors.
"""

from expert.inputs.statements import given
from expert.inputs.vocabulary import Vocabulary
from expert.model.diagnostics import InputError
from expert.model.lazy_regex import lazy
from expert.model.terms import Given, Row
from expert.values import Value, numeral

_NUMBER = r"(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,12})?"
_WORD = r"(?!(?i:if|then|and|or|unless|is|cf\w*|because|not|for|of|(?:un)?known)\b)[A-Za-z]\w*+"
_VALUE = rf"(?:{_NUMBER}|{_WORD})"
_FACT = lazy(rf"(?a)({_WORD}(?: {_WORD})*+)(?:\(({_VALUE}(?:, {_VALUE})*+)\))?(?: is ({_VALUE}))?(?: CF ({_NUMBER}))?")


def read_plain(vocabulary: Vocabulary, text: str) -> list[Given] | None:
    """What `read_text` would give, or None if the text is not that plain or its attribute is not the rulebase's."""
    found = _FACT.fullmatch(text)
    if not found or not vocabulary.parent:
        return None
    name, listed, written, certainty = found.groups()
    attribute = vocabulary.parent.attributes.get(name)
    args: Row = ()
    for arg in listed.split(", ") if listed else ():
        args += (int(arg) if arg.isdigit() else _argument(vocabulary, arg),)
    if attribute is None or attribute.arity != len(args) or attribute.text_places:
        return None
    if not (written or certainty or attribute.has_values):
        return [tuple.__new__(Given, (attribute.plain.evidence, args, 1.0))]  # twice as quick as `Given(...)`
    try:
        cf = vocabulary.certainty(certainty) if certainty else 1.0
        return given(vocabulary, attribute, args, written or True, cf)
    except InputError:
        return None


def _argument(vocabulary: Vocabulary, text: str) -> Value | None:
    return numeral(text) if text[0].isdigit() else vocabulary.spell(text)
