"""ASK, ATTRIBUTE, FUNCTION and CERTAINTY, and the options in a header."""

from collections import Counter
from collections.abc import Sequence
from functools import partial

from expert.compile.expressions import ExpressionReader
from expert.compile.types import MEASURES
from expert.functions.calls import ProgramCall
from expert.inputs.text import Reading, Use
from expert.language import syntax
from expert.language.printer import write
from expert.language.spellings import AGGREGATES, TYPES
from expert.language.syntax import AttributeItem, Expr, HeaderOption, Word
from expert.model.diagnostics import InputError
from expert.model.logic import Read, Var
from expert.model.names import fold
from expert.model.terms import TRUTHS, Attribute, Kind
from expert.values import BUILTINS, DATE, NUMBER, Value, type_of


def _subject(item: AttributeItem, reader: ExpressionReader) -> tuple[Attribute, Sequence[Expr]]:
    reader.use = Use.DECLARED
    return reader.attribute(item.subject.subject if isinstance(item.subject, syntax.Equation) else item.subject)


def declare_type(item: AttributeItem, reader: ExpressionReader) -> None:
    attribute, written = _subject(item, reader)[0], item.type
    attribute.required |= item.required
    if written is None:
        attribute.bare |= item.keyword == "ATTRIBUTE" and not attribute.has_values
        return
    declared, options, limits = attribute.declared, dict(attribute.options), attribute.range
    if isinstance(written, syntax.Alternatives):
        _declare_choice(attribute, written, reader)
    else:
        attribute.type = TYPES[written.keyword]
        attribute.kind, attribute.has_values, attribute.ordered = Kind.of(attribute.type), True, False
        attribute.options = attribute.options if attribute.numeric else {}
        attribute.range = _range(written, reader) or attribute.range
    is_same = (declared, options) == (attribute.declared, attribute.options) and limits in (None, attribute.range)
    if declared and not is_same:
        raise InputError(f"{attribute.name} already has a different type", written.span, "Declare its type once.")


def _declare_choice(attribute: Attribute, node: syntax.Alternatives, reader: ExpressionReader) -> None:
    if all(isinstance(member, syntax.Name) and fold(member.text) in TRUTHS for member in node.members):
        attribute.has_values, attribute.bare = False, True
        return
    attribute.options, attribute.has_values = listed_values(attribute, node.members, reader), True
    attribute.kind = Kind.ANY_OF if node.several else Kind.ONE_OF
    if node.several:
        attribute.options[reader.vocabulary.spell("none")] = None


def listed_values(attribute: Attribute, members: Sequence[Expr], reader: ExpressionReader) -> dict[Value, None]:
    """The values that a declaration lists."""
    literals: list[Value] = []
    spellings = Counter(
        node.value for node in {write(m): m for m in members}.values() if isinstance(node, syntax.Constant)
    )
    for member in members:
        literal = reader.literal(member)
        if literal is None:
            raise InputError(f"'{write(member)}' is not a plain value", member.span, "Put it in double quotes.")
        literals.append(write(member) if spellings[literal] > 1 else literal)  # 120.1 and 120.10 are codes
    values = reader.vocabulary.declare(literals)
    for member, value in zip(members, values, strict=True):
        reader.note(member, Reading.VALUE, value, attribute)
    return dict.fromkeys(values)


def _range(node: syntax.TypeName, reader: ExpressionReader) -> tuple[Value, Value] | None:
    if not node.bounds:
        return None
    kind = TYPES[node.keyword]
    low, high = map(reader.literal, node.bounds)
    if low is not None and high is not None and kind.order and type_of(low) is type_of(high) is kind:
        first, last = kind.order(low, high)
        if first <= last:
            return low, high
    example = "DATE FROM 2026-01-01 TO 2026-12-31" if kind is DATE else "NUMBER FROM 30 TO 45"
    name = (kind if kind.order else NUMBER).name
    raise InputError(f"a range runs from one {name} to a greater one", node.span, f"For example: {example}")


def declare_wording(item: AttributeItem, reader: ExpressionReader) -> None:
    subject, text = item.subject, item.question
    if item.keyword != "ASK":
        if text:
            raise InputError("ATTRIBUTE takes no wording", text.span, "Use ASK for a question.")
        return
    attribute, args = _subject(item, reader)
    value = None
    if isinstance(subject, syntax.Equation) and attribute.has_values:
        value = reader.value(attribute, subject.value)
    for arg in args:
        if not isinstance(arg, syntax.VariableName):
            hint = f'Write: ASK {attribute.name}(?x) "... {{?x}}?"'
            raise InputError("a question is worded for every individual", arg.span, hint)
        reader.variable(arg)
    key = value if isinstance(value, Value) else None
    if key in attribute.wording:
        raise InputError(f"'{write(subject)}' has a question already", subject.span, "Keep one ASK for it.")
    attribute.wording[key] = text.text if text else "", tuple(map(write, args))


def declare_function(item: syntax.FunctionItem, reader: ExpressionReader) -> None:
    name = syntax.head(item.signature)
    key, functions = fold(name.text), reader.vocabulary.functions
    if key in functions or key in MEASURES or name.text in (*BUILTINS, *AGGREGATES):
        raise InputError(f"there is a function called {name.text} already", name.span, "Choose another name.")
    reader.use = Use.DECLARED
    reader.note(name, Reading.FUNCTION, name.text)
    functions[key] = partial(_read_call, item)


def _read_call(declared: syntax.FunctionItem, reader: ExpressionReader, node: syntax.Application) -> Read:
    name = syntax.head(declared.signature).text
    if len(node.args) != len(syntax.arguments(declared.signature)) or node.given:
        hint = f"It is declared as {write(declared.signature)}."
        raise InputError(f"{name} has the wrong number of arguments", node.span, hint)
    gives = TYPES[declared.type.keyword] if declared.type else None
    return reader.lookup(ProgramCall(name, gives, write(node)), map(reader.text, node.args))


def declare_word(item: syntax.CertaintyItem, reader: ExpressionReader) -> float:
    """Add a certainty word, and give its certainty."""
    known, name, cf = reader.vocabulary.words, item.word.text, reader.written_certainty(item.certainty)
    others = {word: value for word, value in known.items() if fold(word) != fold(name)}
    known.clear()
    known.update({name: cf, **others})  # first, so that output prefers it to a built-in word of the same value
    return cf


class HeaderOptions:
    """What stands in parentheses after the name of a rule or a group."""

    def __init__(self, options: Sequence[HeaderOption], allowed: Sequence[str], reader: ExpressionReader) -> None:
        self.reader, self.options = reader, {option.keyword: option for option in options}
        for keyword, _, span in options:
            if keyword not in allowed:
                raise InputError(f"{keyword} is not an option here", span, f"The options are: {', '.join(allowed)}.")

    def flag(self, keyword: str) -> bool:
        if keyword in self.options and (extra := self.options[keyword].values):
            hint = f"Write {keyword}, or {keyword} PER ?x."
            raise InputError(f"'{write(extra[0])}' is not an option", extra[0].span, hint)
        return keyword in self.options

    def number(self, keyword: str) -> float:
        match self.options.get(keyword):
            case None:
                return 0
            case HeaderOption(_, (syntax.Constant(int() | float() as number),)):
                return number
            case option:
                raise InputError(f"{keyword} takes a number", option.span, f"For example: {keyword} 10")

    def certainty(self, keyword: str) -> float | None:
        values = self._values(keyword)
        if values[1:]:
            raise InputError(f"'{write(values[1])}' is not an option", values[1].span, f"{keyword} takes one number.")
        return self.reader.written_certainty(values[0]) if values else None

    def names(self, keyword: str) -> tuple[str, ...]:
        return tuple(node.text if isinstance(node, Word) else write(node) for node in self._values(keyword))

    def variables(self, keyword: str) -> tuple[Var, ...]:
        found = []
        for node in self._values(keyword):
            if not isinstance(node, syntax.VariableName):
                raise InputError(f"{keyword} takes variables", node.span, f"For example: {keyword} ?x")
            found.append(self.reader.variable(node))
        return tuple(found)

    def _values(self, keyword: str) -> Sequence[Expr]:
        option = self.options.get(keyword)
        if option and not option.values:
            raise InputError(f"something is missing after {keyword}", option.span)
        return option.values if option else ()
