"""A term and a value as a given statement. Every kind of input ends here, so they all agree."""

from expert.inputs.vocabulary import Origin, Vocabulary
from expert.model.diagnostics import InputError, Span
from expert.model.names import fold
from expert.model.terms import TRUTHS, Attribute, Given, Row
from expert.values import Value, show

_SHORT_TRUTHS = {"y": 1.0, "n": -1.0, "1": 1.0, "0": -1.0, **TRUTHS}


def forget(attribute: Attribute, args: Row) -> list[Given]:
    """What makes a term unknown again."""
    return [Given(r.evidence, r.term(args), None) for r in (attribute.plain, attribute.valued)]


def truth_of(vocabulary: Vocabulary, value: object) -> float | None:
    """The certainty that a yes/no answer stands for: yes, n, 1, false, probably, and so on."""
    text = fold(show(value))
    return _SHORT_TRUTHS[text] if text in _SHORT_TRUTHS else vocabulary.word(text)


def given(
    vocabulary: Vocabulary,
    attribute: Attribute,
    args: Row,
    value: Value,
    cf: float,
    span: Span | None = None,
    origin: Origin = Origin.TYPED,
) -> list[Given]:
    """A term's value as a given statement. True and False affirm and deny the term itself."""
    owned = vocabulary.owns(attribute)
    if isinstance(value, bool):
        word = _truth_as_value(attribute, value, owned, span)
        if word is None:
            attribute.bare |= owned and not vocabulary.parent
            return [Given(attribute.plain.evidence, args, cf if value else -cf)]
        value = word
    if not attribute.has_values and (truth := _truth(vocabulary, attribute, value, span, origin)) is not None:
        return [Given(attribute.plain.evidence, args, cf * truth)]
    value = vocabulary.given_value(attribute, value, span, origin)
    if attribute.itemised and not isinstance(value, str) and vocabulary.parent:
        _require_item(vocabulary, attribute, value, span)
    if owned:
        attribute.has_values = True
        if not attribute.kind and not vocabulary.parent:
            attribute.options[value] = None
    return [Given(attribute.valued.evidence, (*args, value), cf)]


def _require_item(vocabulary: Vocabulary, attribute: Attribute, value: Value, span: Span | None) -> None:
    """`amounts is 120` would name an item that has no value, and so add nothing to a sum of the list."""
    if vocabulary.paths.has_plain_items(attribute):
        name, shown = attribute.name, show(value)
        as_text = f"{name} is {name}[0], {name}[0].value is {shown}"
        hint = f'Give the list in JSON or Python, as "{name}": [{shown}]. Or write: {as_text}'
        raise InputError(f"{name} is a list of items, so it cannot be {shown}", span, hint)


def _truth_as_value(attribute: Attribute, truth: bool, owned: bool, span: Span | None) -> str | None:
    """The value that True or False stands for, where `yes` or `no` is one value among others."""
    if not attribute.has_values:
        return None
    word = next((v for v in attribute.options if isinstance(v, str) and TRUTHS.get(fold(v)) == (truth or -1)), None)
    if word is None and (attribute.kind or attribute.type or not (owned or attribute.bare)):
        example = show(next(iter(attribute.options), attribute.type.example if attribute.type else 1))
        raise InputError(f"{attribute.name} needs a value", span, f"For example: {attribute.name} is {example}")
    return word


def _truth(
    vocabulary: Vocabulary, attribute: Attribute, value: Value, span: Span | None, origin: Origin
) -> float | None:
    """The certainty that a value stands for, if it only affirms or denies an attribute that has no other values."""
    if not attribute.bare:
        return vocabulary.truth(attribute, value) if origin is Origin.TYPED else None
    truth = truth_of(vocabulary, value)
    if truth is None:
        hint = f"To give it a certainty, write: {attribute.name} CF 0.7, or in Python (True, 0.7)."
        if isinstance(value, str) and vocabulary.word(value) is None and not value[:1].isdigit():
            hint = "Write yes or no, or in Python True or False."
        raise InputError(f"{attribute.name} is yes or no, so it cannot be '{show(value)}'", span, hint)
    return truth
