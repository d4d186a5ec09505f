"""A first pass over the whole rulebase, so that no line's meaning depends on the order of the lines."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from expert.inputs.vocabulary import Vocabulary
from expert.language import syntax, words
from expert.language.spellings import TERM_TESTS
from expert.language.syntax import Expr, Item, Name, Quoted, Word, bare
from expert.model.diagnostics import InputError
from expert.model.names import fold
from expert.model.terms import TRUTHS
from expert.values import BUILTINS, NUMBER, ORDERINGS, TEXT_TESTS

CLOCKS = ("TODAY", "NOW")
_Variable = tuple[int, str]
"""A variable's item, and its name."""


class Survey:
    """Sets of names, by how the rulebase uses them. Each name is kept in its first spelling, which is settled here."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.spell = vocabulary.spell
        self.valued: set[str] = set()  # have values other than yes and no
        self.worded: set[str] = set()  # have words among their values
        self.computed: set[str] = set()  # stand in arithmetic or an ordering, so they are numbers or dates
        self.numbers: set[str] = set()  # the computed names that are certainly numbers
        self.counted: set[str] = set()  # give a variable its values inside an aggregate
        self.itemised: set[str] = set()  # give their values to a variable whose fields are read
        self.totals: set[str] = set()
        self.stated: set[str] = set()  # are concluded, given or declared, so they are not functions
        self.declared: set[str] = set()  # have an ASK or an ATTRIBUTE
        self.probed: set[str] = set()  # stand before IS KNOWN
        self.affirmed: dict[str, str] = {}  # are said to be yes or true, and may have other values too
        self.functions: set[str] = set()  # are declared by FUNCTION
        self.shared: set[object] = set()  # the `sameness` of each condition that several rules hold
        self._number_functions: set[str] = set()  # the declared functions that give a NUMBER
        self._seen: set[object] = set()
        self._scope = 0  # the index of the item being surveyed
        self._bindings: list[tuple[_Variable, str]] = []  # from each `name IS ?x`
        self._computed_variables: dict[_Variable, bool] = {}  # True if it is certainly a number
        self._records: set[_Variable] = set()  # variables whose fields are read
        self._word_variables: set[_Variable] = set()  # variables that are compared with a word
        self._quotients: list[Expr] = []  # names with slashes that are tested for a number
        self._shouted: list[syntax.Application] = []  # such as YEAR(CAR), on a line that is all in capitals
        self._formulas: dict[str, list[Expr]] = {}  # what stands after each name and =
        self._texts: list[tuple[Quoted, bool]] = []

    def read(self, items: Sequence[Item]) -> None:
        self.functions = {fold(syntax.head(i.signature).text) for i in items if isinstance(i, syntax.FunctionItem)}
        for self._scope, item in enumerate(items):
            self._item(item)
        self.stated.update(self.name(x) for x in self._shouted if not self.declared.issuperset(map(self.name, x.args)))
        self._computed(node for node in self._quotients if self.name(node) not in self.stated)
        for name, formulas in self._formulas.items():
            if name and self._are_numbers(name, formulas):
                self.computed.add(name)
                self.numbers.add(name)
        for variable, name in self._bindings:
            if variable in self._records:
                self.itemised.add(name)
            if (
                variable in self._computed_variables
                and name not in self.worded
                and variable not in self._word_variables
            ):
                self.computed.add(name)
                self.numbers.update([name] * self._computed_variables[variable])
        for text, is_computed in self._texts:
            self._template(text, is_computed)

    def divides(self, node: Expr, subject: str = "") -> bool:
        """Whether a name with slashes is a division: it is, if a part of it or the term before it is a number."""
        if not (parts := words.quotient(node)) or self.name(node) in self.stated:
            return False
        if subject in self.computed or (isinstance(parts.operands[-1], syntax.Constant) and subject not in self.worded):
            return True
        return any(self.name(part) in self.computed for part in parts.operands)

    def name(self, node: Expr) -> str:
        """The first spelling of a term's name; nothing for any other node."""
        node = node.name if isinstance(node, syntax.Application) else bare(node)
        return self.spell(node.text) if isinstance(node, Word) else ""

    def _are_numbers(self, name: str, formulas: Sequence[Expr]) -> bool:
        """Whether a term is computed by a function of numbers or a division, and never has a word for its value."""
        words_in = (
            x for x in formulas if isinstance(x, Word) and not words.quotient(x) and self.name(x) not in self.valued
        )
        if name in self.worded or any(words_in):
            return False
        calls = [
            BUILTINS.get(x.name.text)
            for x in formulas
            if isinstance(x, syntax.Application) and self.name(x) not in self.stated
        ]
        if any(isinstance(x, syntax.Application) and fold(x.name.text) in self._number_functions for x in formulas):
            return True
        return any(call and call.gives is NUMBER for call in calls) or any(map(words.quotient, formulas))

    def _item(self, item: Item) -> None:
        match item:
            case syntax.RuleItem(premise, conclusions):
                for part in syntax.listed(premise) if premise else ():
                    if self._is_new(part):
                        self._visit(part)
                for part in conclusions:
                    if self._is_new(part):
                        self._visit(part)
                    self._statement(part)
            case syntax.ListItem(keyword, body) if keyword != "STRATEGY":
                self._visit(body)
                if keyword in ("FACT", "DEFAULT", "GIVEN"):
                    self._statement(body, concluded=False)
            case syntax.AttributeItem(_, subject, _, _, kind):
                self._visit_all((subject, kind) if isinstance(kind, syntax.Alternatives) else (subject,))
                name = self.name(subject.subject if isinstance(subject, syntax.Equation) else subject)
                self.declared.add(name)
                self.stated.add(name)
                if isinstance(kind, syntax.TypeName):
                    self.valued.add(name)
                if isinstance(kind, syntax.Alternatives) and any(isinstance(value, Word) for value in kind.members):
                    self.worded.add(name)
            case syntax.SetsItem(_, term) | syntax.FactsItem(term):
                self._visit_all((term, *getattr(item, "members", ())))
                self.stated.add(self.name(term))
            case syntax.FunctionItem(signature, _, syntax.TypeName("NUMBER")):
                self._number_functions.add(fold(syntax.head(signature).text))
            case syntax.NetworkRow(left, right):
                self._visit_all((left, right))
            case syntax.CaptionItem("ADVICE", subject, text):
                self._visit(subject)
                self._texts.append((text, False))

    def _is_new(self, node: Expr) -> bool:
        key = syntax.sameness(node)
        is_new = key not in self._seen
        (self._seen if is_new else self.shared).add(key)
        return is_new

    def _visit_all(self, nodes: Iterable[Expr]) -> None:
        for node in nodes:
            self._visit(node)

    def _visit(self, node: Expr) -> None:
        if isinstance(node, Word):
            self.spell(node.text)
        elif isinstance(node, syntax.Equation):
            self._visit(node.subject)
            self._visit(node.value)
            self._has_value(node.subject, node.value)
        elif isinstance(node, syntax.Comparison):
            self._visit_all(node.operands)
            self._comparison(node)
        else:
            outside = len(self._bindings)
            self._visit_all(parts := syntax.children(node))
            if isinstance(node, syntax.Operation | syntax.Negative | syntax.Between | syntax.Increment):
                self._computed(parts)
            elif isinstance(node, syntax.Application):
                self._call(node)
            elif isinstance(node, syntax.Aggregation):
                self.counted.update(name for _, name in self._bindings[outside:])

    def _statement(self, node: Expr, concluded: bool = True) -> None:
        """Note what a conclusion or a fact is about."""
        match node:
            case syntax.Equation(subject, value) | syntax.Comparison((subject, value)):
                self.stated.add(self.name(subject))
                is_computed = concluded and isinstance(node, syntax.Comparison)
                if isinstance(value, Quoted) and concluded and "{" in value.text:
                    self._texts.append((value, is_computed))
            case syntax.Increment(total):
                self.stated.add(self.name(total))
                self.totals.add(self.name(total))
            case syntax.Do("PRINT", Quoted() as text):
                self._texts.append((text, False))
            case syntax.WithCertainty(inner) | syntax.Do("ASSERT" | "SET", inner) if inner:
                self._statement(inner, concluded)
            case syntax.Conjunction() | syntax.Negation() | syntax.Parenthesized():
                for part in syntax.children(node):
                    self._statement(part, concluded)
            case _:
                self.stated.add(self.name(node))

    def _template(self, text: Quoted, is_computed: bool) -> None:
        """Note the names in a text's braces.

        Such a name has a value if the text is computed with `=`, or if a rule tests that the name is known.
        """
        with suppress(InputError):  # reported when the text is compiled
            for _, inner in words.template(text):
                if isinstance(inner, Name) and (is_computed or self.name(inner) in self.probed):
                    self.valued.add(self.name(inner))
                elif isinstance(inner, syntax.Application) and inner.name.text in BUILTINS:
                    self._visit(inner)

    def _call(self, node: syntax.Application) -> None:
        if node.name.text[:1] == "." and node.args and isinstance(record := node.args[0], syntax.VariableName):
            self._records.add((self._scope, record.text.casefold()))
        builtin = BUILTINS.get(node.name.text)
        if builtin and builtin.takes != (NUMBER,) and len(builtin.takes) == 1 and _is_in_capitals(node):
            self._shouted.append(node)
        elif builtin:
            numbers = [arg for k, arg in enumerate(node.args) if builtin.parameter(k) in (NUMBER, None)]
            self._computed(numbers, builtin.gives is None and all(isinstance(arg, _NAMED) for arg in numbers))
        if fold(node.name.text) in self.functions or (builtin and self._shouted[-1:] != [node]):
            self.valued.update(self.name(arg) for arg in node.args if isinstance(arg, Name))

    def _has_value(self, term: Expr, value: Expr) -> None:
        if isinstance(term, syntax.VariableName) and isinstance(value, Word | syntax.Alternatives):
            self._word_variables.add((self._scope, term.text.casefold()))
        if not (name := self.name(term)):
            return
        if isinstance(value, syntax.Constant) and "/" in name:
            self._quotients.append(term)
        if isinstance(value, syntax.VariableName):
            self._bindings.append(((self._scope, value.text.casefold()), name))
        if isinstance(term, syntax.Application) and name in BUILTINS and _is_in_capitals(term):
            self.stated.add(name)
        for word in value.members if isinstance(value, syntax.Alternatives) else (value,):
            text = word.text.lower() if isinstance(word, Name) else ""
            if text in TERM_TESTS and word is value:
                self.probed.add(name)
            elif text not in TRUTHS:
                self.valued.add(name)
                is_clock = isinstance(word, Name) and word.text in CLOCKS
                if text and not is_clock and not text[0].isdigit() and "/" not in text:
                    self.worded.add(name)
            elif TRUTHS[text] > 0:
                self.affirmed.setdefault(name, self.name(word))

    def _comparison(self, node: syntax.Comparison) -> None:
        left, right, sign = *node.operands[:2], node.operators[0]
        if not ORDERINGS.keys().isdisjoint(node.operators):
            self._computed(node.operands, all(isinstance(bare(x), _NAMED) for x in node.operands))
        elif sign in TEXT_TESTS:
            self.valued.add(self.name(left))
        else:
            self._equality(left, sign, right)

    def _equality(self, left: Expr, sign: str, right: Expr) -> None:
        self._formulas.setdefault(self.name(left), []).append(bare(right))
        was_worded = self.name(left) in self.worded
        if not (isinstance(left, Word) and isinstance(right, syntax.VariableName) and sign == "!="):
            self._has_value(left, right)
        if not was_worded:  # the word after = may yet turn out to be an attribute
            self.worded.discard(self.name(left))
        is_left_a_number = isinstance(left, syntax.Constant | _ARITHMETIC)
        if is_left_a_number or isinstance(right, syntax.Application | syntax.Parenthesized):
            self.valued.add(self.name(right))
        if isinstance(right, _ARITHMETIC | syntax.Aggregation):
            self._computed([left])

    def _computed(self, operands: Iterable[Expr], only_ordered: bool = False) -> None:
        for operand in map(bare, operands):
            if isinstance(operand, syntax.VariableName) and operand.text != "?_":
                variable = self._scope, operand.text.casefold()
                self._computed_variables[variable] = self._computed_variables.get(variable) or not only_ordered
            if not (name := self.name(operand)):
                continue
            if parts := words.quotient(operand):
                self._computed(parts.operands)
            self.computed.add(name)
            if not only_ordered:
                self.numbers.add(name)
            self.valued.add(name)


_NAMED = syntax.TermNode | syntax.VariableName
_ARITHMETIC = syntax.Operation | syntax.Negative


def _is_in_capitals(node: Expr) -> bool:
    """Whether a node's whole line is in capitals, in which case capitals do not mark a function."""
    text, start = node.span.source.text, node.span.start
    before, after = text[max(0, start - 200) : start], text[start : start + 200]
    return (before.rpartition("\n")[2] + after.partition("\n")[0]).isupper()
