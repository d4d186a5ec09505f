"""The rows of a NETWORK block, and the node that they make for one variable."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from expert import bayes
from expert.bayes.nodes import Chances
from expert.inputs.text import Reading
from expert.inputs.vocabulary import Vocabulary
from expert.language import syntax, words
from expert.language.printer import write
from expert.language.syntax import (
    Application,
    Expr,
    Item,
    NetworkRow,
    arguments,
    bare,
    is_term,
    listed,
)
from expert.model.diagnostics import InputError
from expert.model.names import fold
from expert.model.terms import Relation, Row, Statement, show_term
from expert.probability.formulas import Formulas, halves, name_of
from expert.probability.variables import Chance, Term, truth
from expert.values import Value

Links = Callable[[Relation, Row], Value | None]
"""The individual that a term such as `advisor(Jones)` stands for, if it is known."""
_DISTRIBUTION = "(sunny: 0.7, rain: 0.3)"


class Somebody(str):
    """An individual of whom nothing is known but a description, such as `advisor(Jones)`."""

    __slots__ = ()


class RowParts(NamedTuple):
    """A row taken apart: `P(subject is state | given) = body`, or `subject = body`."""

    node: NetworkRow
    subject: Expr
    body: Expr
    is_probability: bool = False
    given: Expr | None = None
    state: Expr | None = None
    denied: bool = False


def require_row(item: Item) -> NetworkRow:
    if not isinstance(item, NetworkRow):
        hint = "Is its END missing above this?"
        raise InputError("a network holds only rows, such as P(rain) = 0.2", item.span, hint)
    return item


def read_line(item: Item) -> RowParts:
    left, body, _ = row = require_row(item)
    line = RowParts(row, left, body)
    if isinstance(left, Application) and name_of(left) == "p":
        subject, given = halves(left)
        match bare(subject):
            case syntax.Negation(operand):
                line = RowParts(row, bare(operand), body, True, given, denied=True)
            case syntax.Equation(term, state, _, False) | syntax.Comparison((term, state), ("=",)):
                line = RowParts(row, term, body, True, given, state)
            case term:
                line = RowParts(row, term, body, True, given)
    if not is_term(line.subject):
        hint = "Write P(a | b) = 0.8. A full joint table goes in a JOINT block."
        raise InputError("a row gives the probabilities of one variable", line.subject.span, hint)
    return line


def pairs(node: Expr) -> list[tuple[Expr, Expr]]:
    """The entries of `(sunny: 0.7, rain: 0.3)`; none if it is something else."""
    members = listed(bare(node))
    if not any(isinstance(member, syntax.Labelled) for member in members):
        return []
    return [_pair(member, _DISTRIBUTION) for member in members]


def _pair(node: Expr, example: str) -> tuple[Expr, Expr]:
    if isinstance(node, syntax.Negation):  # the grammar lets NOT reach over the colon
        key, chance = _pair(node.operand, example)
        return syntax.Negation(key, node.span._replace(end=key.span.end)), chance
    if not isinstance(node, syntax.Labelled):
        raise InputError(f"'{write(node)}' needs a colon and a probability", node.span, f"For example: {example}")
    return node.key, node.value


class RowReader(Formulas):
    """Turns a variable's rows into a node of the network, with the rows' variables bound to particular individuals."""

    def __init__(self, chances: Mapping[str, Chance], vocabulary: Vocabulary, links: Links) -> None:
        super().__init__(chances, vocabulary)
        self.links = links
        self.binding: dict[str, Value] = {}
        self.followed: dict[Statement, Value | None] = {}  # each link that the rows went through
        self._spellings: dict[str, str] = {}  # the first spelling of each variable

    def note_variable(self, node: syntax.VariableName) -> None:
        self.reader.note(node, Reading.VARIABLE, self._spellings.setdefault(node.text.casefold(), node.text))

    def individual(self, node: Expr) -> Value:
        if isinstance(node, syntax.VariableName):
            return self.outside(node)
        if not is_term(node) or self.chance(node) or not arguments(node):
            hint = "Write a name, a variable, or a term that facts give a value, such as advisor(?s)."
            raise InputError(f"'{write(node)}' cannot pick out an individual", node.span, hint)
        attribute, args = self.reader.attribute(node)[0], tuple(map(self.argument, arguments(node)))
        attribute.has_values = True
        found = self.followed[Statement(attribute.valued, (*args, None))] = self.links(attribute.valued, args)
        return Somebody(show_term(attribute.name, args)) if found is None else found

    def outside(self, node: Expr) -> Value:
        if not isinstance(node, syntax.VariableName):
            error = self.unknown(node)
            if is_term(node) and not error.diagnostics[0].hint.startswith("Did"):
                raise InputError(f"{write(node)} has no probabilities of its own", node.span, f"Give P({write(node)}).")
            raise error
        if node.text.casefold() not in self.binding:
            hint = "Reach another individual through a term, as in famous(advisor(?s))."
            raise InputError(f"{node.text} is not an argument of the variable that this row defines", node.span, hint)
        self.note_variable(node)
        return self.binding[node.text.casefold()]

    def term(self, node: Expr) -> Term:
        if is_term(bare(node)) and not self.chance(bare(node)):
            self.outside(bare(node))
        return super().term(node)

    def named_state(self, node: Expr, chance: Chance | None = None) -> bayes.State:
        state = self.state(node, chance)
        if state is None:
            raise InputError(
                f"'{write(node)}' is not a state", node.span, "Write a name or a number, in quotes if it holds signs."
            )
        return state

    def constant(self, node: Expr) -> float:
        number = self.number(node)
        if isinstance(number, bayes.Quantity):
            hint = "Put its conditions after |. Only NORMAL's mean, LOGISTIC and PROBIT take variables."
            raise InputError(f"'{write(node)}' must be a fixed number", node.span, hint)
        return number

    def node(self, term: Term, lines: Sequence[RowParts]) -> bayes.Node:
        first, span = lines[0], lines[0].node.span
        whole = next(
            (line for line in lines if not line.is_probability or isinstance(line.body, syntax.NoisyCauses)), None
        )
        if whole is None:
            return bayes.Node(term.name, self._rows(term, lines), span)
        if lines[1:]:
            hint = "A formula or a NOISY OR is its whole definition."
            raise InputError(f"{write(first.subject)} is defined twice", lines[1].node.span, hint)
        self._bind(first, term)
        if first.is_probability:
            return bayes.Node(term.name, self._noisy_or(first), span)
        if isinstance(bare(first.body), syntax.Constant | syntax.Percent) or pairs(first.body):
            raise InputError(
                "a probability needs P", first.node.span, f"Write: P({write(first.subject)}) = {write(first.body)}"
            )
        is_number = isinstance(body := bare(first.body), syntax.Operation | syntax.Negative) or (
            words.quotient(body) and not self.chance(body)
        )
        return bayes.Node(term.name, self.number(first.body) if is_number else self.formula(first.body), span)

    def _bind(self, line: RowParts, term: Term) -> None:
        written = zip(arguments(line.subject), term.args, strict=True)
        self.binding = {node.text.casefold(): arg for node, arg in written if isinstance(node, syntax.VariableName)}

    def _rows(self, term: Term, lines: Sequence[RowParts]) -> list[bayes.Row]:
        rows: list[bayes.Row] = []
        piecewise: dict[str, dict[bayes.State, float]] = {}  # distributions written one state a line
        seen: dict[tuple[str, bayes.State], RowParts] = {}
        named = term.chance.named
        for line in lines:
            self._bind(line, term)
            given = self._given(line.given)
            if line.state is None or not named:
                rows.append(bayes.Row(given, self._chances(line, named), line.node.span))
                continue
            if str(given) not in piecewise:
                piecewise[str(given)] = dict.fromkeys(named.values(), 0.0)
                rows.append(bayes.Row(given, piecewise[str(given)], line.node.span))
            state = named[fold(str(self.named_state(line.state)))]
            if seen.setdefault((str(given), state), line) is not line:
                raise InputError(
                    f"rows overlap: {write(line.state)} is given twice", line.node.span, "Remove one of them."
                )
            piecewise[str(given)][state] = self.constant(line.body)
        return rows

    def _given(self, node: Expr | None) -> bayes.Formula | None:
        if isinstance(node, syntax.Name) and fold(node.text) == "otherwise":
            return bayes.OTHERWISE
        return self.formula(node) if node else bayes.Intersection()

    def _chances(self, line: RowParts, named: Mapping[str, bayes.State]) -> Chances:
        body = bare(line.body)
        law = name_of(body) if isinstance(body, Application) else ""
        if line.denied or line.state:
            chance = self.constant(body)
            denied = line.denied or (line.state and not truth(self.named_state(line.state)))
            return 1 - chance if denied and 0 <= chance <= 1 else chance
        if law in ("normal", "logistic", "probit"):
            return self._law(law, body)
        if not (entries := pairs(body)):
            if isinstance(body, syntax.Conjunction):
                raise InputError("each probability needs its state", body.span, f"For example: {_DISTRIBUTION}")
            return self.constant(body)
        chances: dict[bayes.State, float] = {}
        for key, written in entries:
            if (state := named[fold(str(self.named_state(key)))]) in chances:
                raise InputError(f"{write(key)} is listed twice", key.span, "Keep one of them.")
            chances[state] = self.constant(written)
        return dict.fromkeys(named.values(), 0.0) | chances

    def _law(self, law: str, node: Expr) -> Chances:
        nodes = arguments(node)
        if law == "normal" and len(nodes) == 2:
            return bayes.Normal(self.number(nodes[0]), self.constant(nodes[1]))
        if law == "normal":
            raise InputError("NORMAL takes a mean and a standard deviation", node.span, "For example: NORMAL(5, 1)")
        if len(nodes) != 1:
            raise InputError(f"{law.upper()} takes one expression", node.span, f"For example: {law.upper()}(6 - cost)")
        return (bayes.Logistic if law == "logistic" else bayes.Probit)(self.number(nodes[0]))

    def _noisy_or(self, line: RowParts) -> bayes.NoisyOr:
        if line.given or line.state or line.denied:
            hint = f"Write P({write(line.subject)}) = NOISY OR (...), with every cause in the list."
            raise InputError("a NOISY OR takes no conditions", line.node.span, hint)
        causes: dict[str, tuple[bayes.Formula | None, float]] = {}
        for member in syntax.children(line.body):
            key, strength = _pair(member, "NOISY OR (cold: 0.4, flu: 0.8, LEAK: 0.01)")
            cause = None if isinstance(key, syntax.Name) and fold(key.text) == "leak" else self.formula(key)
            if str(cause) in causes:
                raise InputError(f"{write(key)} is listed twice", key.span, "Keep one of them.")
            causes[str(cause)] = cause, self.constant(strength)
        leak = sum(strength for cause, strength in causes.values() if cause is None)
        return bayes.NoisyOr([(cause, strength) for cause, strength in causes.values() if cause is not None], leak)
