"""Syntax trees as text in one style. Parsing what is printed gives the same tree."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import assert_never

from expert.language import syntax
from expert.language.spellings import TERM_TESTS
from expert.language.syntax import Expr, Item
from expert.language.writing import in_quotes, quote
from expert.model.diagnostics import text_width
from expert.values import type_of

WIDTH = 120
INDENT = "  "
_TERM_TESTS = frozenset(map(str.upper, TERM_TESTS))

# How tightly each kind of node binds. An operand that binds more loosely than its place needs gets parentheses.
_UNLESS, _OR, _AND, _NOT, _CF, _RELATION, _SUM, _PRODUCT, _OPERAND = range(9)


def write(node: Expr, tightness: int = _UNLESS) -> str:
    """An expression on one line."""
    text, own = _written(node)
    return f"({text})" if own < tightness else text


def write_list(nodes: Iterable[Expr]) -> str:
    nodes = list(nodes)
    return ", ".join(write(node, _NOT if nodes[1:] else _UNLESS) for node in nodes)


def _joined(word: str, parts: Iterable[Expr], tightness: int) -> str:
    return f" {word} ".join(write(part, tightness) for part in parts)


def _chain(operands: Sequence[Expr], operators: Sequence[str], tightness: int) -> str:
    rest = (f" {sign} {write(operand, tightness)}" for sign, operand in zip(operators, operands[1:], strict=True))
    return write(operands[0], tightness) + "".join(rest)


def _written(node: Expr) -> tuple[str, int]:
    match node:
        case syntax.Name(text):
            return text if _was_typed(node) or text in _TERM_TESTS else quote(text), _OPERAND
        case syntax.VariableName(text):
            return text, _OPERAND
        case syntax.Quoted(text):
            return in_quotes(text), _OPERAND
        case syntax.Constant(value, _, text):
            return text or type_of(value).write(value), _OPERAND
        case syntax.Percent(number):
            return f"{write(number)}%", _OPERAND
        case syntax.Application():
            return _application(node), _OPERAND
        case syntax.Aggregation(function, operand, condition):
            return f"{write(function)}({write(operand, _SUM)} FOR {write(condition)})", _OPERAND
        case syntax.Negative(operand):
            return f"-{write(operand, _OPERAND)}".replace("--", "- -", 1), _OPERAND
        case syntax.Operation(operands, operators):
            own = _SUM if operators[0] in "+-" else _PRODUCT
            return _chain(operands, operators, own + 1), own
        case syntax.Alternatives(members, _, several):
            return f"{'ANY' if several else 'ONE'} OF ({write_list(members)})", _OPERAND
        case syntax.NoisyCauses(causes):
            return f"NOISY OR ({write_list(causes)})", _OPERAND
        case syntax.Parenthesized(inner):
            is_list = any(isinstance(part, syntax.Labelled) for part in syntax.listed(inner))
            return f"({write_list(syntax.listed(inner)) if is_list else write(inner)})", _OPERAND
        case syntax.Equation():
            return f"{write(node.subject, _SUM)} {_link(node)} {write(node.value, _SUM)}", _RELATION
        case syntax.Comparison(operands, operators):
            return _chain(operands, operators, _SUM), _RELATION
        case syntax.Between(subject, low, high, _, denied):
            return f"{write(subject, _SUM)} {'NOT ' * denied}BETWEEN {_joined('AND', (low, high), _SUM)}", _RELATION
        case syntax.Increment(total, operator, amount):
            return _joined(operator, (total, amount), _SUM), _RELATION
        case syntax.Labelled(key, value):
            return f"{write(key, _RELATION)}: {write(value, _SUM)}", _RELATION
        case syntax.AtLeastOf(least, parts):
            return f"AT LEAST {write(least)} OF ({', '.join(map(write, parts))})", _RELATION
        case syntax.WithCertainty(subject, certainty):
            is_measures = isinstance(certainty, syntax.Constant) and certainty.text.startswith("MB")
            return f"{write(subject, _RELATION)} {'' if is_measures else 'CF '}{write(certainty, _SUM)}", _CF
        case syntax.Negation(operand):
            return f"NOT {write(operand, _NOT)}", _NOT
        case syntax.Do(verb, operand):
            return f"DO {verb} {write(operand, _NOT)}" if operand else f"DO {verb}", _NOT
        case syntax.Conjunction(parts):
            return _joined("AND", parts, _NOT), _AND
        case syntax.Disjunction(parts):
            return _joined("OR", parts, _AND), _OR
        case syntax.Excepting(body, exceptions):
            return _joined("UNLESS", (body, *exceptions), _OR), _UNLESS
        case _:
            assert_never(node)


def _was_typed(name: syntax.Name) -> bool:
    """Whether a name comes from rule text. One from a table or a DMN model may need quotes."""
    source = name.span.source
    return source.sheet is None and not source.is_dmn and name.span.words == name.text


def _application(node: syntax.Application) -> str:
    name, args, _, given = node
    if isinstance(name, syntax.Name) and name.text[0] == "." and name.text[1:] and len(args) == 1 and not given:
        record = write(args[0])
        if isinstance(args[0], syntax.VariableName) or (isinstance(args[0], syntax.Name) and record[-1] == "]"):
            return record + name.text
    return f"{write(name)}({write_list(args)}{f' | {write_list(syntax.listed(given))}' if given else ''})"


def _link(node: syntax.Equation) -> str:
    """IS is in small letters before a plain value, where it reads as English."""
    value = node.value
    plain = isinstance(value, syntax.Word | syntax.Constant) and value.text not in _TERM_TESTS
    link = "IS NOT" if node.denied else "IS"
    return link.lower() if plain else link


# Items.


def write_item(item: Item, width: int = WIDTH) -> str:
    """An item on one line if that fits the width, and else on several."""
    return "\n".join(item_lines(item, width))


def item_lines(item: Item, width: int = WIDTH) -> list[str]:
    match item:
        case syntax.RuleItem():
            return _rule(item, width)
        case syntax.BlockItem():
            inner = [INDENT + line for each in item.items for line in item_lines(each, width - len(INDENT))]
            return [write_header(item), *inner, "END"]
        case syntax.NetworkRow(left, right):
            return [f"{write(left)} = {write(right)}"]
        case syntax.ListItem(keyword, body):
            return _wrapped(f"{keyword} ", syntax.listed(body), "", width)
        case syntax.SettingItem(keyword, value):
            return [f"{keyword} {write(value)}"]
        case syntax.LanguageItem(code, _, catalogue):
            return [f"LANGUAGE {write(code)}{f' FROM {_path(catalogue)}' if catalogue else ''}"]
        case syntax.AttributeItem():
            return _declaration(item, width)
        case syntax.FunctionItem(signature, _, kind):
            return [f"FUNCTION {write(signature)}{f' {_type(kind)}' if kind else ''}"]
        case syntax.SetsItem(keyword, term, members):
            return _wrapped(f"{keyword} {write(term)} (", members, ")", width)
        case syntax.CertaintyItem(word, certainty):
            return [f"CERTAINTY {write(word)} = {write(certainty)}"]
        case syntax.CaptionItem(keyword, subject, text):
            return _filled([f"{keyword} {write(subject)}", _path(text) if keyword == "PICTURE" else write(text)], width)
        case syntax.FormItem(question, members):
            return _wrapped(f"FORM {write(question)} (", members, ")", width)
        case syntax.IncludeItem(path):
            return [f"INCLUDE {_path(path)}"]
        case syntax.NetworkFileItem(path):
            return [f"NETWORK {_path(path)}"]
        case syntax.FactsItem(name, file):
            return [f"FACTS {write(name)} {_file(file)}"]
        case syntax.WeightsItem(conclusion, evidence, file):
            return [f"WEIGHTS {write(conclusion)} BY {write(evidence)} {_file(file)}"]
        case syntax.LabelsItem(file):
            return [f"LABELS {_file(file)}"]
        case syntax.DecisionsItem(name, _, policy, rows, table):
            header = f"DECISIONS {_title(name)}{f' ({policy.text})' if policy else ''}"
            return [f"{header} {_file(table)}"] if table else [f"{header}:", *_table(rows), "END"]
        case _:
            assert_never(item)


def write_header(item: syntax.RuleItem | syntax.BlockItem) -> str:
    """The keyword, name and options of a rule or a block; nothing for a rule that has none."""
    keyword = item.keyword if isinstance(item, syntax.BlockItem) else "META" if item.meta else "RULE"
    options = ", ".join(f"{name} {', '.join(map(write, values))}".strip() for name, values, _ in item.options)
    words = [keyword, _title(item.name) if item.name else "", f"({options})" if options else ""]
    header = " ".join(filter(None, words)).replace("EXCLUSIVE, PER ?", "EXCLUSIVE PER ?") + ":"
    return "" if header == "RULE:" else header


def write_body(rule: syntax.RuleItem) -> str:
    """A rule's premise and conclusions on one line, as a proof quotes them."""
    return " ".join([*_premise(rule), *_conclusions(rule)])


def _premise(rule: syntax.RuleItem) -> list[str]:
    """The pieces between which a premise may break."""
    match rule.premise:
        case None:
            return []
        case syntax.Conjunction(parts):
            word, tightness = "AND", _NOT
        case syntax.Disjunction(parts):
            word, tightness = "OR", _AND
        case syntax.Excepting(body, exceptions):
            word, tightness, parts = "UNLESS", _OR, (body, *exceptions)
        case whole:
            word, tightness, parts = "", _UNLESS, (whole,)
    return [f"{word if k else 'IF'} {write(part, tightness)}" for k, part in enumerate(parts)]


def _conclusions(rule: syntax.RuleItem) -> list[str]:
    first = "THEN" if rule.premise else "LET"
    return [f"{'AND' if k else first} {write(part, _NOT)}" for k, part in enumerate(rule.conclusions)]


def _rule(rule: syntax.RuleItem, width: int) -> list[str]:
    header, body = write_header(rule), write_body(rule)
    reason = [f"BECAUSE {in_quotes(rule.because)}"] if rule.because else []
    if len(line := f"{header} {body}".strip()) <= width and not reason:
        return [line]
    width -= len(INDENT) * bool(header)
    lines = [body] if len(body) <= width else [*_filled(_premise(rule), width), *_filled(_conclusions(rule), width)]
    return [header, *(INDENT + line for line in lines + reason)] if header else lines + reason


def _declaration(item: syntax.AttributeItem, width: int) -> list[str]:
    pieces = [f"{item.keyword} {write(item.subject)}{f' {write(item.question)}' if item.question else ''}"]
    required = " REQUIRED" * item.required
    if not item.type:
        return [pieces[0] + required]
    lines = _filled([*pieces, _type(item.type) + required], width)
    if isinstance(item.type, syntax.Alternatives) and len(lines[-1]) > width:
        opening = f"{INDENT}{'ANY' if item.type.several else 'ONE'} OF ("
        return [*pieces, *_wrapped(opening, item.type.members, f"){required}", width)]
    return lines


def _type(kind: syntax.TypeName | syntax.Alternatives) -> str:
    if isinstance(kind, syntax.Alternatives):
        return write(kind)
    return f"{kind.keyword} FROM {_joined('TO', kind.bounds, _OPERAND)}" if kind.bounds else kind.keyword


def _filled(pieces: Iterable[str], width: int) -> list[str]:
    """Pieces on as few lines as they fit. Each line after the first is indented."""
    lines: list[str] = []
    for piece in pieces:
        if lines and len(lines[-1]) + 1 + len(piece) <= width:
            lines[-1] += f" {piece}"
        else:
            lines.append(INDENT + piece if lines else piece)
    return lines


def _wrapped(opening: str, members: Sequence[Expr], closing: str, width: int) -> list[str]:
    pieces = [f"{write(member, _NOT if members[1:] else _UNLESS)}," for member in members]
    pieces[-1] = pieces[-1][:-1] + closing
    return _filled([opening + pieces[0], *pieces[1:]], width)


def _title(name: syntax.Word) -> str:
    is_plain = isinstance(name, syntax.Name) and not set(name.text) & set('(:#"|\n')
    return name.text if is_plain and name.text.upper().split()[:1] not in ([], ["IF"]) else in_quotes(name.text)


def _path(path: syntax.Quoted) -> str:
    return f'"{path.text}"'


def _file(file: syntax.TableFile) -> str:
    return f"FROM {_path(file.path)}{f' SHEET {write(file.sheet)}' if file.sheet else ''}"


def _table(rows: Sequence[syntax.RawRow]) -> Iterator[str]:
    """An inline table with its columns aligned."""
    texts = [[cell.text for cell in row.cells] for row in rows]
    widths = [max(map(text_width, column)) for column in zip_longest(*texts, fillvalue="")]
    for row in texts:
        cells = [f" {text}{' ' * (width - text_width(text))} |" for text, width in zip(row, widths, strict=False)]
        yield f"{INDENT}|{''.join(cells)}"
