"""The parser's callbacks: one function for each rule or alias in grammar.lark, from its parts to its node.

The parts are the rule's tokens and the nodes already built, in order, less the terminals whose names begin with `_`.
Only the grammar says what each one is, so they are typed `Any` here and nowhere else.
"""

from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any, NamedTuple, TypeVar

from expert.language import spellings, syntax
from expert.language.syntax import Constant, Expr, Name, Quoted, Word, listed
from expert.language.tokens import Token
from expert.model.diagnostics import InputError, Span
from expert.values import SpellingError, Value, numeral, read_literal

T = TypeVar("T")
Parts = list[Any]
# Twice as fast as calling a named tuple's class, which counts on a large rulebase.
_new: Callable[[type[T], tuple[Any, ...]], T] = tuple.__new__  # type: ignore[assignment]


class _Several(NamedTuple):
    """A list of nodes, passed up to the callback of the item that holds them."""

    nodes: tuple[Any, ...]
    span: Span


class _Header(NamedTuple):
    keyword: Any
    name: Word | None
    options: tuple[syntax.HeaderOption, ...]
    span: Span


def _span(parts: Parts) -> Span:
    source, start, _ = parts[0].span
    return _new(Span, (source, start, parts[-1].span.end))


def _token(parts: Parts, kind: str) -> Token | None:
    return next((part for part in parts if type(part) is Token and part.type == kind), None)


def _nodes(parts: Parts) -> Parts:
    return [part for part in parts if type(part) is not Token]


def _text(token: Token) -> Quoted:
    return Quoted(token.text, token.span)


def _path(token: Token) -> Quoted:
    """A quoted file name. It has no escapes, so a backslash in it is only a backslash."""
    return Quoted(token.span.text[1:-1], token.span)


# Operands.


def name(parts: Parts) -> Name:
    return _new(Name, parts[0][1:])


def quoted(parts: Parts) -> Quoted:
    return _text(parts[0])


def constant(parts: Parts) -> Constant:
    _, text, span = parts[0]
    number = numeral(text.replace("_", ""))
    return _new(Constant, (_literal(text, span) if number is None else number, span, text))


def _literal(text: str, span: Span) -> Value:
    try:
        found = read_literal(text)
    except SpellingError as error:
        raise InputError(str(error), span, error.hint) from None
    assert found is not None
    return found


def percent(parts: Parts) -> syntax.Percent:
    return syntax.Percent(constant(parts), _span(parts))


def variable(parts: Parts) -> syntax.VariableName | syntax.Application:
    _, text, span = parts[0]
    own, dot, field = text.partition(".")
    if not dot or own == "?":
        return syntax.VariableName(text, span)
    middle = span.start + len(own)
    record = syntax.VariableName(own, span._replace(end=middle))
    return syntax.Application(Name(dot + field, span._replace(start=middle)), (record,), span)


def path(parts: Parts) -> Name | syntax.Application:
    """An item of a record's list is an individual named by its path, and its field is a term about it."""
    _, text, span = parts[0]
    item, bracket, field = text.rpartition("]")
    middle = span.end - len(field)
    record = Name(item + bracket, span._replace(end=middle))
    return syntax.Application(Name(field, span._replace(start=middle)), (record,), span) if field else record


def application(parts: Parts) -> syntax.Application:
    return syntax.Application(parts[0], tuple(listed(parts[2])) if len(parts) > 3 else (), _span(parts))


def conditional(parts: Parts) -> syntax.Application:
    function, _, subject, given, _ = parts
    return syntax.Application(function, tuple(listed(subject)), _span(parts), given)


def aggregation(parts: Parts) -> syntax.Aggregation:
    function, _, operand, condition, _ = parts
    return syntax.Aggregation(function, operand, condition, _span(parts))


def negative(parts: Parts) -> Expr:
    _, operand = parts
    number = operand.number if isinstance(operand, syntax.Percent) else operand
    if not isinstance(number, Constant) or not isinstance(number.value, int | float) or number.text[0] == "-":
        return syntax.Negative(operand, _span(parts))
    signed = Constant(-number.value, _span(parts), f"-{number.text}")
    return signed if number is operand else syntax.Percent(signed, signed.span)


def sum(parts: Parts) -> syntax.Operation:
    return syntax.Operation(tuple(parts[::2]), tuple([sign.text for sign in parts[1::2]]), _span(parts))


def product(parts: Parts) -> syntax.Operation | Name:
    """Words with only slashes between them, as in HIV/AIDS, are one name. The compiler divides it if it must."""
    span = _span(parts)
    words = all(isinstance(part, Name | Constant) for part in parts[::2]) and any(type(p) is Name for p in parts)
    if words and "/".join(part.span.text for part in parts[::2]) == span.text:
        return Name(" ".join(span.text.split()), span)
    return sum(parts)


def choice(parts: Parts) -> syntax.Alternatives:
    keyword, _, members, _ = parts
    return syntax.Alternatives(tuple(listed(members)), _span(parts), keyword.text == "ANY OF")


def parenthesized(parts: Parts) -> syntax.Parenthesized:
    return syntax.Parenthesized(parts[1], _span(parts))


def noisy_or(parts: Parts) -> syntax.NoisyCauses:
    return syntax.NoisyCauses(tuple(listed(parts[2])), _span(parts))


# Conditions and conclusions.


def plain(parts: Parts) -> syntax.Equation:
    _, text, span = parts[0]
    source, start, end = span
    term, _, value = text.split(" ")
    subject = _new(Name, (term, _new(Span, (source, start, start + len(term)))))
    return _new(
        syntax.Equation, (subject, _new(Name, (value, _new(Span, (source, end - len(value), end)))), span, False)
    )


def equation(parts: Parts) -> syntax.Equation:
    return _new(syntax.Equation, (parts[0], parts[-1], _span(parts), len(parts) == 4))


def comparison(parts: Parts) -> syntax.Comparison:
    return syntax.Comparison(tuple(parts[::2]), tuple([sign.text for sign in parts[1::2]]), _span(parts))


def text_test(parts: Parts) -> syntax.Comparison | syntax.Negation:
    left, operator, right = parts
    test = syntax.Comparison((left, right), (operator.text.removeprefix("NOT "),), _span(parts))
    return syntax.Negation(test, test.span) if _denies(parts) else test


def _denies(parts: Parts) -> bool:
    return len([part for part in parts if type(part) is Token and part.text.startswith("NOT")]) == 1


def between(parts: Parts) -> syntax.Between:
    subject, low, high = _nodes(parts)
    return syntax.Between(subject, low, high, _span(parts), _denies(parts))


def membership(parts: Parts) -> syntax.Equation:
    subject, members = _nodes(parts)
    values = syntax.Alternatives(tuple(listed(members)), _span(parts[-4:]))
    return syntax.Equation(subject, values, _span(parts), _denies(parts))


def at_least(parts: Parts) -> syntax.AtLeastOf:
    _, text, span = parts[0]
    count = int(text) if text.isdigit() else spellings.COUNTS.index(text) + 1
    return syntax.AtLeastOf(Constant(count, span, str(count)), tuple(_nodes(parts)), _span(parts))


def increment(parts: Parts) -> syntax.Increment:
    total, operator, amount = parts
    return syntax.Increment(total, operator.text, amount, _span(parts))


def pair(parts: Parts) -> syntax.Labelled:
    return syntax.Labelled(parts[0], parts[-1], _span(parts))


def valued_pair(parts: Parts) -> syntax.Labelled:
    return syntax.Labelled(equation(parts[:3]), parts[-1], _span(parts))


def negation(parts: Parts) -> syntax.Negation:
    return syntax.Negation(parts[1], _span(parts))


def conjunction(parts: Parts) -> syntax.Conjunction:
    return syntax.Conjunction(tuple(parts), _span(parts))


def disjunction(parts: Parts) -> syntax.Disjunction:
    return syntax.Disjunction(tuple(parts), _span(parts))


def unless(parts: Parts) -> syntax.Excepting:
    return syntax.Excepting(parts[0], tuple(parts[1:]), _span(parts))


def certainty(parts: Parts) -> _Several:
    return _Several((parts[0],), _span(parts))


def measures(parts: Parts) -> _Several:
    """MYCIN's measures of belief and disbelief, as the one number MB - MD."""
    span = parts[0].span
    found = spellings.INFIX.match(span.text)
    assert found
    belief, disbelief = Decimal(found["belief"]), Decimal(found["disbelief"])
    if max(belief, disbelief) > 1:
        raise InputError("MB and MD each run from 0 to 1", span, "For example: MB 0.8 MD 0.1")
    return _Several((Constant(float(belief - disbelief), span, f"MB {belief} MD {disbelief}"),), span)


def weighted(parts: Parts) -> syntax.WithCertainty:
    subject, written = parts
    return syntax.WithCertainty(subject, written.nodes[0], _span(parts))


def action(parts: Parts) -> syntax.Do:
    return syntax.Do(parts[0].text, parts[1] if parts[1:] else None, _span(parts))


def conclusions(parts: Parts) -> _Several:
    return _Several(tuple(parts), _span(parts))


# Rules and blocks.


def option(parts: Parts) -> syntax.HeaderOption:
    return syntax.HeaderOption(parts[0].text, tuple(parts[1:]), _span(parts))


def option_value(parts: Parts) -> Expr:
    if parts[0].type == "MINUS":
        return negative([parts[0], option_value(parts[1:])])
    builders: dict[str, Callable[[Parts], Expr]] = {"NAME": name, "STRING": quoted, "VARIABLE": variable}
    return builders.get(parts[0].type, percent if parts[1:] else constant)(parts)


def options(parts: Parts) -> _Several:
    return _Several(tuple(parts[1:-1]), _span(parts))


def header(parts: Parts) -> _Header:
    first = parts[0]
    if first.type == "RULE_LABEL":
        return _Header("RULE", Name(first.text, first.span), (), first.span)
    title = next((part for part in parts if isinstance(part, Word)), None)
    listing = next((part.nodes for part in parts if isinstance(part, _Several)), ())
    return _Header(first.text, title, listing, _span(parts))


def rule(parts: Parts) -> syntax.RuleItem:
    span = _span(parts)
    because = parts.pop().text if type(parts[-1]) is Token else ""
    premise = None if type(parts[-2]) is Token else parts[-2]
    if type(parts[0]) is Token:
        return syntax.RuleItem(premise, parts[-1].nodes, span, because=because)
    keyword, title, listing, _ = parts[0]
    return syntax.RuleItem(premise, parts[-1].nodes, span, title, listing, because, keyword == "META")


def block(parts: Parts) -> syntax.BlockItem | syntax.NetworkFileItem:
    """A block's header. The parser gives it its items afterwards."""
    keyword, title, listing, span = header(parts)
    if keyword == "NETWORK" and isinstance(parts[-1], Quoted):
        return syntax.NetworkFileItem(_path(parts[-1]), span)  # type: ignore[arg-type]
    return syntax.BlockItem(keyword, title, (), span, listing)


def row(parts: Parts) -> syntax.NetworkRow:
    _, left, sign, right = parts
    if sign.text != "=":
        raise sign.error("a row is written with =", "For example: P(rain | cloudy) = 0.8")
    return syntax.NetworkRow(left, right, _span(parts))


# Facts, goals and declarations.


def listing(parts: Parts) -> syntax.ListItem:
    return syntax.ListItem(parts[0].text, parts[1], _span(parts))


def setting(parts: Parts) -> syntax.SettingItem:
    keyword, value = parts
    if keyword.text == "TITLE" and not isinstance(value, Quoted):
        raise InputError("a title goes in double quotes", value.span, f'Write: TITLE "{value.span.text}"')
    return syntax.SettingItem(keyword.text, value, _span(parts))


def language(parts: Parts) -> syntax.LanguageItem:
    return syntax.LanguageItem(parts[1], _span(parts), _path(parts[2]) if parts[2:] else None)


def sets(parts: Parts) -> syntax.SetsItem:
    term = application(parts[1:5]) if len(parts) > 5 else parts[1]
    return syntax.SetsItem(parts[0].text, term, tuple(listed(parts[-2])), _span(parts))


def value_type(parts: Parts) -> syntax.TypeName:
    return syntax.TypeName(parts[0].text, _span(parts), (parts[1], parts[2]) if parts[1:] else None)


def declaration(parts: Parts) -> syntax.AttributeItem:
    subject, *kind = _nodes(parts)
    question, required = _token(parts, "STRING"), bool(_token(parts, "REQUIRED"))
    wording = _text(question) if question else None
    return syntax.AttributeItem(parts[0].text, subject, _span(parts), wording, kind[0] if kind else None, required)


def function(parts: Parts) -> syntax.FunctionItem:
    if parts[2:] and not isinstance(parts[2], syntax.TypeName):
        raise InputError(f"a function's type is one of {', '.join(spellings.TYPES)}", parts[2].span)
    return syntax.FunctionItem(parts[1], _span(parts), parts[2] if parts[2:] else None)


def word(parts: Parts) -> syntax.CertaintyItem:
    _, written, sign, value = parts
    if sign.text != "=":
        raise sign.error("a word is given its certainty with =", "For example: CERTAINTY fairly sure = 0.6")
    return syntax.CertaintyItem(written, value, _span(parts))


def caption(parts: Parts) -> syntax.CaptionItem:
    keyword, subject, text = parts
    return syntax.CaptionItem(
        keyword.text, subject, (_path if keyword.text == "PICTURE" else _text)(text), _span(parts)
    )


def form(parts: Parts) -> syntax.FormItem:
    _, question, _, members, _ = parts
    return syntax.FormItem(_text(question), tuple(listed(members)), _span(parts))


# Other files, and tables.


def include(parts: Parts) -> syntax.IncludeItem:
    return syntax.IncludeItem(_path(parts[1]), _span(parts))


def file(parts: Parts) -> syntax.TableFile:
    return syntax.TableFile(_path(parts[0]), _span(parts), _text(parts[1]) if parts[1:] else None)


def facts(parts: Parts) -> syntax.FactsItem:
    return syntax.FactsItem(parts[1], parts[2], _span(parts))


def weights(parts: Parts) -> syntax.WeightsItem:
    return syntax.WeightsItem(parts[1], parts[2], parts[3], _span(parts))


def labels(parts: Parts) -> syntax.LabelsItem:
    return syntax.LabelsItem(parts[1], _span(parts))


def decisions(parts: Parts) -> syntax.DecisionsItem:
    title, *table = _nodes(parts)
    policy = _token(parts, "NAME")
    lines = [part.span for part in parts if type(part) is Token and part.type == "TABLE_ROW"]
    rows = [
        syntax.RawRow(tuple(_cells(line)), line) for line in lines if not spellings.TABLE_RULING.fullmatch(line.text)
    ]
    return syntax.DecisionsItem(
        title, _span(parts), name([policy]) if policy else None, tuple(rows), table[0] if table else None
    )


def _cells(line: Span) -> Iterator[syntax.RawCell]:
    source, start, end = line
    for cell in spellings.TABLE_CELL.finditer(source.text, start, end):
        if cell.start(1) < end:  # the closing bar opens no cell
            text = cell[1].strip()
            at = cell.end() - len(cell[1].lstrip())
            yield _new(syntax.RawCell, (text, _new(Span, (source, at, at + len(text)))))
