"""Translate the simple part of FEEL, DMN's expression language, into syntax nodes, by recursive descent.

FEEL's null is what rules call unknown. An expression that is always null has no node, and one that divides carries
a guard, so that dividing by zero concludes nothing. Whatever else FEEL has is refused by its name.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from expert.language import syntax
from expert.language.printer import write
from expert.language.syntax import Constant, Expr, Name, Quoted
from expert.model.diagnostics import InputError, Span
from expert.sheets.cells import any_of, negated, within
from expert.values import SpellingError, numeral, read_date, show

Type = Literal["number", "string", "boolean", "date", "list", "structure", "any"]

_DEEPEST = 30
_MOST_NODES = 5_000  # in one expression, once the functions that it calls are written out
_SPACE = re.compile(r"(?s)(?:\s+|//[^\n]*|/\*.*?\*/)*+")
_STRING = r'"((?:[^"\\]|\\.)*+)"'
_NUMBER = r"(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_WORD = r"(?!(?:and|or|in|between|then|else|instance|return|satisfies)\b)[^\W\d]\w*"
_NAME = rf"{_WORD}(?:[ .]{_WORD})*"
_FUNCTIONS = {"abs": "ABS", "floor": "FLOOR", "ceiling": "CEILING", "sqrt": "SQRT", "modulo": "MOD", "exp": "EXP"}
_FUNCTIONS |= {"log": "LN", "min": "MIN", "max": "MAX"}
_UNSUPPORTED = {
    r"if\b": "if ... then ... else",
    r"for\b": "a for loop",
    r"(?:some|every)\b": "a quantifier (some, every)",
    r"function\s*\(": "a function definition",
    r"instance\s+of\b": "instance of",
    r"[$#]\{": "a JUEL expression",
    r"\[": "a list or a filter",
    r"\{": "a context",
    r"\?": "the input variable ?",
    r"\.\w": "a path into a computed value",
    r":": "named arguments",
}


class Feel(NamedTuple):
    """A translated expression. `node` is None for null, and it has a value only where its `guards` hold."""

    node: Expr | None
    type: Type
    guards: tuple[Expr, ...] = ()
    pieces: tuple[Expr, ...] = ()  # the parts of a string that was joined with +
    truth: bool | None = None  # set only for the constants true and false


class FeelFunction(NamedTuple):
    """A business knowledge model whose body is one expression."""

    parameters: Sequence[str]
    body: str
    span: Span


class FeelScope(NamedTuple):
    """What names stand for. `variable` gives the term of any other name, which is then an input."""

    names: Mapping[str, Feel]
    functions: Mapping[str, FeelFunction]
    variable: Callable[[str, Span], Feel]


NULL = Feel(None, "any")


def unsupported(what: str, span: Span) -> InputError:
    return InputError(f"this needs {what}, which the DMN import does not have", span, "Rewrite it as rules.")


class FeelReader:
    """Reads one text. All its nodes get the one span, since XML's escapes hide the places within it."""

    def __init__(self, text: str, span: Span, scope: FeelScope, depth: int = 0) -> None:
        self.text, self.span, self.scope, self.depth = text, span, scope, depth
        self.at = 0
        self.guards: list[Expr] = []  # the guards of the condition that is being read

    def expression(self) -> Feel:
        found = self._disjunction()
        self._expect(r"\Z", "the end")
        return found

    def unary_tests(self, subject: Feel) -> Expr:
        """The condition that an input entry puts on its column's subject."""
        if self._take(r"not\s*\("):
            test = negated(self._tests(subject))
            self._expect(r"\)", "')'")
        else:
            test = self._tests(subject)
        self._expect(r"\Z", "the end")
        return self._condition(Feel(test, "boolean", tuple(self.guards)))

    def constants(self) -> list[Feel]:
        """The members of a list of allowed values; none if it has a range or a comparison."""
        found: list[Feel] = []
        while not self._take(r"\Z"):
            if not self._take(("," if found else "") + r'(?=\s*(?:["0-9.-]|true|false))'):
                return []
            found.append(self._unary())
        return found

    def _take(self, pattern: str) -> re.Match[str] | None:
        space = _SPACE.match(self.text, self.at)
        found = re.compile(pattern).match(self.text, space.end() if space else self.at)
        self.at = found.end() if found else self.at
        return found

    def _expect(self, pattern: str, what: str) -> re.Match[str]:
        if found := self._take(pattern):
            return found
        self._refuse_unsupported()
        rest = self.text[self.at :].strip()[:30]
        message = f"expected {what}, but met '{rest}'" if rest else f"this ends where {what} should follow"
        raise InputError(message, self.span, "Add it." if what[0] == "'" else "Text needs double quotes.")

    def _refuse_unsupported(self) -> None:
        for start, name in _UNSUPPORTED.items():
            if self._take(start):
                raise unsupported(name, self.span)

    def _node(self, value: Feel) -> Expr:
        """The node of a value that a condition uses. A condition has no place for a guard or a joined string."""
        if value.node is None or value.pieces:
            raise unsupported("a test on " + ("joined strings" if value.pieces else "a computed null"), self.span)
        return value.node

    # Conditions.

    def _tests(self, subject: Feel) -> Expr:
        tests = [self._test(subject)]
        while self._take(","):
            tests.append(self._test(subject))
        return tests[0] if len(tests) == 1 else any_of(tests, self.span)

    def _test(self, subject: Feel) -> Expr:
        if sign := self._take("<=|>=|!=|[<>=]"):
            return self._compared(subject, sign[0], self._sum())
        start = self.at
        if opener := self._take(r"[\[\](]"):
            low = self._sum()
            if self._take(r"\.\."):
                high, closer = self._sum(), self._expect(r"[\[\])]", "']' or ')' to close the range")
                test = within(
                    self._node(subject),
                    self._node(low),
                    self._node(high),
                    (opener[0] == "[", closer[0] == "]"),
                    self.span,
                )
                return self._guarded(test, subject, low, high)
            self.at = start
        value = self._sum()
        if value.type == "boolean" and value.truth is None and subject.type != "boolean":
            raise unsupported("a boolean expression as an input entry", self.span)
        return self._compared(subject, "=", value)

    def _compared(self, left: Feel, sign: str, right: Feel) -> Expr:
        if sign in ("=", "!=") and (
            right is NULL or right.truth is not None or isinstance(right.node, Quoted | Constant)
        ):
            test = self._equal(left, right)
            return self._guarded(negated(test) if sign == "!=" else test, left)
        if "boolean" in (left.type, right.type):
            raise unsupported("a comparison of two booleans", self.span)
        if sign not in ("=", "!=") and "string" in (left.type, right.type):
            raise unsupported("the alphabetical order of strings", self.span)
        other = self._node(right)
        other = syntax.Parenthesized(other, self.span) if isinstance(other, Name) and sign in ("=", "!=") else other
        return self._guarded(syntax.Comparison((self._node(left), other), (sign,), self.span), left, right)

    def _equal(self, left: Feel, constant: Feel) -> Expr:
        subject = self._node(left)
        if constant.truth is not None:
            if left.truth is not None:
                return self._condition(left._replace(truth=left.truth == constant.truth))
            return subject if constant.truth else syntax.Negation(subject, self.span)
        if constant.node is None and not isinstance(subject, syntax.Word):
            raise unsupported("a test of whether a computed value is null", self.span)
        if constant.type == "date":
            return syntax.Comparison((subject, self._node(constant)), ("=",), self.span)
        return syntax.Equation(subject, constant.node or Name("UNKNOWN", self.span), self.span)

    def _guarded(self, test: Expr, *values: Feel) -> Expr:
        """Note the guards of a test's operands, which must stay outside any negation of it."""
        self.guards += [guard for value in values for guard in value.guards]
        return test

    def _condition(self, value: Feel) -> Expr:
        if value.truth is not None:
            return always(self.span, value.truth)
        if value.type not in ("boolean", "any"):
            raise InputError(f"a {value.type} stands where true or false is needed", self.span)
        return syntax.Conjunction((*value.guards, self._node(value)), self.span) if value.guards else self._node(value)

    def _disjunction(self) -> Feel:
        return self._joined(
            r"or\b", syntax.Disjunction, lambda: self._joined(r"and\b", syntax.Conjunction, self._comparison)
        )

    def _joined(self, keyword: str, join: Callable[[tuple[Expr, ...], Span], Expr], read: Callable[[], Feel]) -> Feel:
        parts = [read()]
        while self._take(keyword):
            parts.append(read())
        return parts[0] if len(parts) == 1 else Feel(join(tuple(map(self._condition, parts)), self.span), "boolean")

    def _comparison(self) -> Feel:
        left, before = self._sum(), len(self.guards)
        if sign := self._take("<=|>=|!=|[<>=]"):
            test = self._compared(left, sign[0], self._sum())
        elif self._take(r"between\b"):
            low, _, high = self._sum(), self._expect(r"and\b", "'and'"), self._sum()
            test = self._guarded(
                within(self._node(left), self._node(low), self._node(high), (True, True), self.span), left, low, high
            )
        elif self._take(r"in\s*\((?![^,()]*\.\.)"):
            test, _ = self._tests(left), self._expect(r"\)", "')'")
        elif self._take(r"in\b"):
            test = self._test(left)
        else:
            return left
        guards, self.guards = self.guards[before:], self.guards[:before]
        return Feel(test, "boolean", tuple(guards))

    # Values.

    def _sum(self) -> Feel:
        return self._chain("[-+]", lambda: self._chain(r"/|\*(?!\*)", lambda: self._chain(r"\*\*", self._unary)))

    def _chain(self, signs: str, read: Callable[[], Feel]) -> Feel:
        left = read()
        while sign := self._take(signs):
            left = self._within_limit(self._operation(left, sign[0], read()))
        return left

    def _within_limit(self, value: Feel) -> Feel:
        queue = [(node, 0) for node in (value.node, *value.guards, *value.pieces) if node]
        for node, depth in queue:
            queue += [(child, depth + 1) for child in syntax.children(node)]
            if len(queue) > _MOST_NODES or depth > _DEEPEST:
                raise InputError("this expression is too large", self.span, "Split it into several decisions.")
        return value

    def _operation(self, left: Feel, sign: str, right: Feel) -> Feel:
        a, b, guards = left.node, right.node, left.guards + right.guards
        if a is None or b is None or (sign == "/" and isinstance(b, Constant) and b.value == 0):
            return Feel(None, "any")
        if sign == "+" and "string" in (left.type, right.type):
            return self._concatenation((left.pieces or (a,)) + (right.pieces or (b,)), {left.type, right.type})
        if not {left.type, right.type} <= {"number", "any"}:
            raise unsupported(f"'{sign}' on a {left.type} and a {right.type}", self.span)
        if sign == "**":
            return Feel(syntax.Application(Name("POWER", self.span), (a, b), self.span), "number", guards)
        if sign == "/" and not isinstance(b, Constant):
            guards += (syntax.Comparison((b, Constant(0, self.span, "0")), ("!=",), self.span),)
        if isinstance(a, syntax.Operation) and (a.operators[0] in "+-") == (sign in "+-"):
            return Feel(syntax.Operation((*a.operands, b), (*a.operators, sign), self.span), "number", guards)
        return Feel(syntax.Operation((a, b), (sign,), self.span), "number", guards)

    def _concatenation(self, pieces: tuple[Expr, ...], types: set[Type]) -> Feel:
        """Rules join texts by putting names in braces: "Dear {name}"."""
        if not types <= {"string", "any"}:
            raise InputError("this joins a string to something that is no string", self.span, "FEEL makes that null.")
        texts = [piece.text if isinstance(piece, Quoted) else write(piece) for piece in pieces]
        if any(
            re.search("[{}]", text) or (not isinstance(p, Quoted) and '"' in text)
            for p, text in zip(pieces, texts, strict=True)
        ):
            raise unsupported("joining strings that hold braces, or names that hold signs", self.span)
        joined = "".join(
            text if isinstance(p, Quoted) else f"{{{text}}}" for p, text in zip(pieces, texts, strict=True)
        )
        return Feel(Quoted(joined, self.span), "string", (), pieces)

    def _unary(self) -> Feel:
        self.depth += 1
        if self.depth > _DEEPEST:
            raise InputError(f"this is nested more than {_DEEPEST} deep, or a function calls itself", self.span)
        if not self._take("-"):
            found = self._primary()
        elif isinstance(node := (found := self._unary()).node, Constant) and isinstance(node.value, int | float):
            found = found._replace(node=Constant(-node.value, self.span, show(-node.value)))
        elif node:
            found = Feel(syntax.Negative(node, self.span), "number", found.guards)
        self.depth -= 1
        return found

    def _primary(self) -> Feel:
        if found := self._take(_NUMBER):
            number = numeral(re.sub(r"^0+(?=[0-9])", "", found[0]))
            return Feel(Constant(number or 0, self.span, show(number)), "number")
        if found := self._take(_STRING):
            return Feel(Quoted(re.sub(r"\\(u[0-9a-fA-F]{4}|.)", _escaped, found[1]), self.span), "string")
        if found := self._take(rf"@{_STRING}|date(?: and time)?\s*\(\s*{_STRING}\s*\)"):
            return self._date(found[1] or found[2] or "")
        if self._take(r"\("):
            inner, _ = self._disjunction(), self._expect(r"\)", "')'")
            return inner
        if found := self._take(r"(?:true|false|null)\b"):
            return (
                NULL
                if found[0] == "null"
                else Feel(always(self.span, found[0] == "true"), "boolean", truth=found[0] == "true")
            )
        name = self._name()
        if self._take(r"\("):
            return self._call(name)
        value = self.scope.names.get(name) or self.scope.variable(name, self.span)
        if value.type in ("list", "structure"):
            raise unsupported(f"the whole {value.type} {name}", self.span)
        return value

    def _name(self) -> str:
        """The longest declared name here, since those may hold spaces and signs; or else the words that follow."""
        self._take("")
        start = self.at
        known = [n for n in (*self.scope.names, *self.scope.functions) if self.text.startswith(n, start)]
        ends = [start + len(n) for n in known if not re.match(r"\w", self.text[start + len(n) : start + len(n) + 1])]
        if not ends:
            self._refuse_unsupported()
            return self._expect(_NAME, "a value")[0]
        words = self._take(_NAME)
        self.at = max(*ends, words.end() if words else 0)
        return self.text[start : self.at]

    def _date(self, text: str) -> Feel:
        try:
            day = read_date(text) if re.match(r"[0-9]{4}-", text) else None
        except SpellingError as error:
            raise InputError(str(error), self.span, error.hint) from None
        if day is None:
            raise unsupported(f"a time, a duration or a named zone ({text})", self.span)
        return Feel(Constant(day, self.span, show(day)), "date")

    def _call(self, name: str) -> Feel:
        function = self.scope.functions.get(name)
        if not function and name != "not" and name not in _FUNCTIONS:
            raise unsupported(f"the function {name}()", self.span)
        args: list[Feel] = []
        while not self._take(r"\)"):
            self._expect("," if args else "", "',' or ')'")
            args.append(self._disjunction())
        if function:
            if len(args) != len(function.parameters):
                raise InputError(f"{name} takes {len(function.parameters)} arguments, not {len(args)}", self.span)
            scope = self.scope._replace(names=dict(zip(function.parameters, args, strict=True)), variable=_no_parameter)
            return FeelReader(function.body, function.span, scope, self.depth).expression()
        if name == "not" and len(args) == 1:
            return Feel(negated(self._condition(args[0]._replace(guards=()))), "boolean", args[0].guards)
        if name == "not" or any(arg.node is None for arg in args):
            return Feel(None, "any")
        call = syntax.Application(Name(_FUNCTIONS[name], self.span), tuple(map(self._node, args)), self.span)
        return Feel(
            call, "date" if args and args[0].type == "date" else "number", tuple(g for x in args for g in x.guards)
        )


def _no_parameter(name: str, span: Span) -> Feel:
    raise unsupported(f"a function that reads {name}, which is not one of its plain parameters", span)


def _escaped(escape: re.Match[str]) -> str:
    return (
        chr(int(escape[1][1:], 16))
        if len(escape[1]) > 1
        else {"n": "\n", "r": "\r", "t": "\t"}.get(escape[1], escape[1])
    )


def always(span: Span, truth: bool = True) -> Expr:
    """A condition that is constant."""
    one = Constant(1, span, "1")
    return syntax.Comparison((one, one), ("=" if truth else "!=",), span)


def term(name: str, span: Span) -> Name:
    """A variable's term. It is always a `Name`, so that it cannot be taken for a string."""
    return Name(" ".join(name.split()), span)


def conclusion(target: Expr, value: Feel, span: Span) -> Expr:
    """The conclusion that a term has a value. A boolean value must be a constant."""
    assert value.node
    if value.truth is not None:
        return target if value.truth else syntax.Negation(target, span)
    if isinstance(value.node, Quoted | Constant) and not value.pieces:
        return syntax.Equation(target, value.node, span)
    node = syntax.Parenthesized(value.node, span) if isinstance(value.node, Name) else value.node
    return syntax.Comparison((target, node), ("=",), span)
