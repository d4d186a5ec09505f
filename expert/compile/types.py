"""Type inference: which attributes and variables are numbers, dates, durations or text.

Types spread from literals, declarations and the signatures of operators and functions until nothing changes. Where an
operator leaves a choice, as in `due + 30 days`, dates are preferred to durations. What is then still open, and stands
in arithmetic, is a number. A last pass reports each place where two types meet that do not go together.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from expert.compile.survey import CLOCKS, Survey
from expert.inputs.vocabulary import Vocabulary
from expert.language import syntax, words
from expert.language.printer import write
from expert.language.spellings import TYPES
from expert.language.syntax import Expr, Item, Name, bare
from expert.model.diagnostics import Diagnostic, InputError
from expert.model.names import fold
from expert.values import (
    BUILTINS,
    DATE,
    DURATION,
    NUMBER,
    OPERATIONS,
    ORDERINGS,
    TEXT,
    TEXT_TESTS,
    Builtin,
    ValueType,
    type_of,
)

MEASURES = {"p": "a NETWORK", "expected": "a NETWORK", "belief": "a FRAME", "plausibility": "a FRAME"}
"""The functions that give a number from a calculus, each with what the rulebase must have."""
Variables = dict[str, ValueType]
Type = ValueType | None
_Scoped = tuple[Expr, Variables]


class Types:
    """The type of each attribute and of each item's variables. With an empty survey, it knows the vocabulary's."""

    def __init__(self, vocabulary: Vocabulary, survey: Survey | None = None) -> None:
        self.vocabulary, self.survey = vocabulary, survey or Survey(vocabulary)
        self.attributes: dict[str, ValueType] = {}
        self.text_places: dict[str, set[int]] = {}  # the arguments that are joined with text
        self.results: dict[str, ValueType] = {}  # the declared functions' result types, by folded name
        self.scopes: dict[int, Variables] = {}  # by the item's identity
        self.variables: Variables = {}  # the types of the current item's variables
        self.errors: list[Diagnostic] = []
        self._pending: list[_Scoped] = []  # the worklist
        self._waiting: dict[tuple[int, str], dict[int, _Scoped]] = {}  # what met each name while it had no type
        self._learning = self._guessing = self._changed = False

    def infer(self, items: Sequence[Item]) -> None:
        """Settle every type, and leave the clashes in `errors`."""
        self._declare(items)
        found = list(self._expressions(items))
        self._learning = True
        while self._spread(found, guessing=False) or self._spread(found, guessing=True):
            pass
        self._learning, self.errors = False, []
        self._spread(found, guessing=False)

    def of(self, node: Expr, variables: Variables) -> Type:
        """The type of an expression, if it is known."""
        self.variables = variables
        return self._type(node, None)

    def of_attribute(self, name: str) -> Type:
        if name in self.attributes:
            return self.attributes[name]
        if self.is_clock(name):
            return DATE
        attribute = self.vocabulary.find(name)
        is_number = not self._learning and name in self.survey.computed
        return NUMBER if is_number else attribute.type if attribute else None

    def is_clock(self, name: str) -> bool:
        """Whether a name is TODAY or NOW. In small letters it is so only where a date is meant."""
        if name.upper() not in CLOCKS or name in self.survey.worded or name in self.survey.declared:
            return False
        return self.attributes.get(name, DATE if name in CLOCKS else None) is DATE

    def builtin(self, node: Expr) -> Builtin | None:
        """The built-in function that a node calls, unless the rulebase has an attribute of that name."""
        if (
            not isinstance(node, syntax.Application)
            or not isinstance(node.name, Name)
            or node.name.text not in BUILTINS
        ):
            return None
        attribute = self.vocabulary.find(node.name.text)
        is_attribute = self.survey.name(node) in self.survey.stated or (attribute and attribute.arity)
        return None if is_attribute and (not attribute or attribute.arity) else BUILTINS[node.name.text]

    def _declare(self, items: Sequence[Item]) -> None:
        for item in items:
            match item:
                case syntax.AttributeItem(_, subject, type=syntax.TypeName(keyword)):
                    self.attributes[self.survey.name(subject)] = TYPES[keyword]
                case syntax.SetsItem("FUZZY", term):
                    self.attributes[self.survey.name(term)] = NUMBER
                case syntax.FunctionItem(signature, _, syntax.TypeName(keyword)):
                    self.results[fold(self.survey.name(signature))] = TYPES[keyword]

    def _expressions(self, items: Sequence[Item]) -> Iterator[_Scoped]:
        seen: set[object] = set()
        for item in items:
            if isinstance(item, syntax.RuleItem | syntax.ListItem | syntax.CaptionItem):
                variables = self.scopes[id(item)] = {}
                for node in (part for whole in syntax.children(item) for part in syntax.listed(whole)):
                    if (key := _lesson(node)) is not None and key not in seen:
                        seen.add(key)
                        yield node, variables

    def _spread(self, expressions: list[_Scoped], guessing: bool) -> bool:
        """Propagate types with a worklist, revisiting an expression when one of its names gets a type.

        Returns whether any type was found.
        """
        self._changed, self._guessing = False, guessing
        self._pending, self._waiting = expressions[::-1], {}
        while self._pending:
            self._current = node, self.variables = self._pending.pop()
            with suppress(InputError):  # an impossible duration, which is reported when it is compiled
                self._condition(node)
        return self._changed

    def _condition(self, node: Expr) -> None:
        match node:
            case syntax.Comparison((text, part), (sign,)) if sign in TEXT_TESTS:
                self._text(text)
                self._type(part, None)
            case syntax.Comparison((left, right), ("=" | "!=",)):
                self._equal(left, right, is_computed=True)
            case syntax.Equation(subject, value):
                for member in value.members if isinstance(value, syntax.Alternatives) else (value,):
                    self._equal(subject, member, is_computed=False)
            case syntax.Comparison() | syntax.Between() | syntax.Increment():
                self._same(syntax.children(node))
            case syntax.Operation() | syntax.Application() | syntax.Aggregation():
                self._type(node, None)
            case syntax.Quoted(text) if "{" in text:
                for inner in filter(None, (inner for _, inner in words.template(node))):
                    self._condition(inner)
            case _:
                for part in syntax.children(node):
                    self._condition(part)

    def _equal(self, left: Expr, right: Expr, is_computed: bool) -> None:
        """`left = right`, or `left IS right`. A term may have numbers, dates and words among its values."""
        name, right = self.survey.name(left), bare(right)
        if isinstance(right, syntax.Quoted):
            self._condition(right)
            self._type(left, TEXT if is_computed and self._guessing and "{" in right.text else None)
        elif isinstance(right, Name) and not self._is_operand(right, name, is_computed):
            self._type(left, None)
        elif isinstance(right, syntax.Constant) and (type_of(right.value) is NUMBER or name in self.survey.worded):
            kind = self._type(left, NUMBER if name in self.survey.computed and not self._guessing else None)
            if kind is not TEXT:
                self._check(left, kind, right, type_of(right.value))
        else:
            self._same((left, right))

    def _is_operand(self, word: Name, subject: str, is_computed: bool) -> bool:
        """Whether a name after IS or = is computed, and not a plain value."""
        name = self.survey.name(word)
        if words.duration(word):
            return subject in self.survey.computed or not subject or self.of_attribute(subject) is DURATION
        return word.text in CLOCKS or (is_computed and (name in self.survey.valued or name.upper() in CLOCKS))

    def _text(self, node: Expr) -> None:
        """Note that text is wanted. Any value converts to text, so this applies only if nothing else gives a type."""
        is_free = self._guessing and self.survey.name(node) not in self.survey.computed
        self._type(node, TEXT if is_free and not isinstance(node, syntax.Quoted) else None)

    def _same(self, nodes: Sequence[Expr]) -> Type:
        kinds = [self._type(node, None) for node in nodes]
        first = next((k for k, kind in enumerate(kinds) if kind), None)
        if first is None:
            return None
        for node, kind in zip(nodes, kinds, strict=True):
            if kind is None:
                self._type(node, kinds[first])
            else:
                self._check(nodes[first], kinds[first], node, kind)
        return kinds[first]

    def _check(self, left: Expr, first: Type, right: Expr, second: Type) -> None:
        if first and second and first is not second and not self._learning:
            message = f"{write(left)} is {_a(first)}, and {write(right)} is {_a(second)}"
            self.errors.append(Diagnostic(f"{message}, so they do not go together", right.span, _hint(first, second)))

    def _type(self, node: Expr, wanted: Type) -> Type:
        """A node's type. If it has none yet, it takes the one that is `wanted` of it."""
        match node := bare(node):
            case syntax.Constant(value):
                return type_of(value)
            case syntax.VariableName(text) if text != "?_":
                return self.variables.get(text.casefold()) or self._settle(self.variables, text.casefold(), wanted)
            case syntax.Negative(operand):
                return self._type(operand, wanted)
            case syntax.Operation():
                return self._operation(node, wanted)
            case syntax.Aggregation(function, operand, condition):
                self._condition(condition)
                counts = function.text.upper() == "COUNT"
                kind = self._type(operand, None if counts else wanted)
                return NUMBER if counts else kind
            case syntax.Application() if builtin := self.builtin(node):
                return self._call(builtin, node.args, wanted)
            case syntax.Application(name) if fold(name.text) in MEASURES and name.text.isupper():
                return NUMBER
            case syntax.Application(name, args):
                self._arguments(self.survey.name(node), args)
                is_function = fold(name.text) in self.survey.functions
                return self.results.get(fold(name.text)) if is_function else self._term(node, wanted)
            case Name() if words.duration(node):
                return DURATION
            case Name() if (parts := words.quotient(node)) and self.survey.name(node) not in self.survey.stated:
                return self._operation(parts, wanted)
            case Name() | syntax.Quoted():
                return self._term(node, wanted)
        return None

    def _arguments(self, name: str, args: Sequence[Expr]) -> None:
        for place, arg in enumerate(args):
            if isinstance(arg, syntax.VariableName):
                places = self.text_places.setdefault(name, set())
                if self._type(arg, TEXT if place in places else None) is TEXT and place not in places:
                    places.add(place)
                    self._changed = True
            else:
                self._condition(arg)

    def _term(self, node: syntax.TermNode, wanted: Type) -> Type:
        name = self.survey.name(node)
        if (kind := self.of_attribute(name)) or name in self.survey.worded:
            return kind
        if wanted is NUMBER and name not in self.survey.computed:
            wanted = None  # it is only joined with a number, so it may still have words among its values
        is_clock = syntax.head(node).text in CLOCKS and name not in self.survey.declared  # but first spelled `today`
        return self._settle(self.attributes, name, DATE if is_clock else wanted)

    def _settle(self, known: dict[str, ValueType], name: str, kind: Type) -> Type:
        if not self._learning:
            return None
        if not kind:
            self._waiting.setdefault((id(known), name), {})[id(self._current[0])] = self._current
            return None
        known[name], self._changed = kind, True
        self._pending += self._waiting.pop((id(known), name), {}).values()
        return kind

    def _call(self, builtin: Builtin, args: Sequence[Expr], wanted: Type) -> Type:
        if builtin.gives is None:
            kind = self._same(args)
            return next(filter(None, [self._type(arg, wanted) for arg in args]), None) if wanted and not kind else kind
        for place, arg in enumerate(args):
            needed = builtin.parameter(place)
            if needed is TEXT:
                self._text(arg)
            elif (kind := self._type(arg, needed)) and needed and kind is not needed and not self._learning:
                message = f"{builtin.name} needs {_a(needed)}, and {write(arg)} is {_a(kind)}"
                self.errors.append(Diagnostic(message, arg.span, f"It is written {builtin.signature}."))
        return builtin.gives

    def _operation(self, node: syntax.Operation, wanted: Type) -> Type:
        """Propagate types from the operands to the result, and then back from the result to the operands."""
        operands, signs = node.operands, node.operators
        kinds = [self._type(operand, None) for operand in operands]
        results = kinds[:1]
        for k, sign in enumerate(signs):
            results.append(self._signature(results[k], sign, kinds[k + 1], None)[2])
            if not self._learning and results[k] and kinds[k + 1] and not results[-1]:
                self._refuse(node, results[k], sign, kinds[k + 1])
        result = results[-1] or wanted
        for k in reversed(range(len(signs) if self._learning else 0)):
            left, right, _ = self._signature(results[k], signs[k], kinds[k + 1], result)
            if right and not kinds[k + 1]:
                self._type(operands[k + 1], right)
            result = results[k] or left
        if self._learning and result and not kinds[0]:
            self._type(operands[0], result)
        return results[-1]

    def _signature(self, left: Type, sign: str, right: Type, result: Type) -> tuple[Type, Type, Type]:
        """The left, right and result types that all of an operator's fitting signatures share."""
        fitting = [
            (a, b, c)
            for (a, operator, b), (c, _) in OPERATIONS.items()
            if operator == sign and left in (a, None) and right in (b, None) and result in (c, None)
        ]
        if self._guessing and fitting and {left, right, result} & {DATE, DURATION}:
            return min(fitting, key=lambda types: types[:2].count(DURATION))
        agreed = [column[0] if len(set(column)) == 1 else None for column in zip(*fitting, strict=True)]
        return (agreed[0], agreed[1], agreed[2]) if fitting else (None, None, None)

    def _refuse(self, node: syntax.Operation, left: Type, sign: str, right: Type) -> None:
        assert left and right
        message = f"'{write(node)}' cannot be computed: it is {_a(left)} {sign} {_a(right)}"
        self.errors.append(Diagnostic(message, node.span, _hint(left, right)))


def _a(kind: ValueType) -> str:
    return kind.name if kind is TEXT else f"a {kind.name}"


def _hint(first: ValueType, second: ValueType) -> str:
    kinds = {first, second}
    if kinds == {NUMBER, DURATION}:
        return "Give both a unit, as in 30 days, or neither. DAYS(a, b) and YEARS(a, b) count between two dates."
    if kinds == {NUMBER, DATE}:
        return "Write a date as 2026-03-01, and a duration as 30 days. YEAR(d) and YEARS(d, TODAY) are numbers."
    if kinds == {DATE, DURATION}:
        return "Subtract two dates to get a duration, as in: TODAY - born >= 30 days"
    return 'Declare the right type with ATTRIBUTE. To put a value in a text, write it in braces: "No. {n}"'


def _lesson(node: Expr) -> object:
    """A key that expressions share if they say the same of types, as a table's bands do. None if it says nothing."""
    if type(node) is Name:
        return None
    if type(node) is syntax.Equation and type(node.subject) is Name and type(node.value) is Name:
        texts = node.subject.text, node.value.text
        is_computed = any(text[0].isdigit() or "/" in text or text in CLOCKS for text in texts)
        return texts if is_computed else None
    if type(node) is syntax.Comparison and node.operators[0] in ORDERINGS:
        names = [x for x in node.operands if type(x) is not syntax.Constant or type(x.value) not in (int, float)]
        if len(names) == 1 and type(names[0]) is Name:
            return names[0].text
    return id(node)
