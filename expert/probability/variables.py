"""A network's variables as attributes of a rulebase."""

from collections.abc import Sequence
from typing import NamedTuple

from expert.bayes import State, Variable
from expert.inputs.vocabulary import Vocabulary
from expert.model.diagnostics import InputError, Span
from expert.model.names import fold
from expert.model.terms import TRUTHS, Attribute, Kind, Relation, Row, Statement, show_term
from expert.values import NUMBER, Value


class Chance:
    """An attribute whose terms are variables of a network.

    Facts and conclusions go into its `evidence` relation. Conditions read its `beliefs`, which are derived from all the
    evidence.
    """

    def __init__(self, name: str, attribute: Attribute) -> None:
        self.name, self.attribute = name, attribute  # the network keeps its own spelling
        self.named: dict[str, State] = {}  # the states that its rows name, by folded spelling
        self.states: dict[Value, State] = {}  # by the value that memory holds, which for yes/no is only True
        self.label = ""  # what a network file shows in place of the name
        self.beliefs = attribute.plain
        self.variable = Variable(name, ())

    @property
    def evidence(self) -> Relation:
        return self.beliefs.evidence

    @property
    def continuous(self) -> bool:
        return not self.states

    @property
    def yes_or_no(self) -> bool:
        return not self.beliefs.valued

    def declare(self, states: Sequence[State], vocabulary: Vocabulary) -> None:
        """Give the attribute the type of a variable with these states."""
        attribute, self.variable = self.attribute, Variable(self.name, tuple(states))
        truths = {truth(state): state for state in states}
        if len(states) == 2 and truths.keys() == {True, False}:
            self.states, attribute.bare = {True: truths[True]}, True
        else:
            vocabulary.declare([state for state in states if isinstance(state, str)], attribute.span)  # x_1 and x__1
            untyped = Attribute(self.name, 0)
            self.states = {vocabulary.value(untyped, state): state for state in states}
            if len(self.states) < len(states):
                message = f"two states of {self.name} would be one value in a rulebase"
                raise InputError(message, attribute.span, f"Rename one of: {', '.join(map(str, states))}.")
            attribute.kind, attribute.options = Kind.ONE_OF if states else Kind.NUMBER, dict.fromkeys(self.states)
            attribute.type = attribute.type if states else NUMBER
            attribute.has_values, self.beliefs = True, attribute.valued
        self.beliefs.evidence = Relation(attribute, self.beliefs.valued)
        attribute.known_by = attribute.plain.evidence, attribute.valued.evidence

    def check_state(self, state: State, span: Span | None, may_observe: bool) -> None:
        if not (self.continuous and may_observe and not isinstance(state, str | bool)):
            self.variable.position(state, span)


class Term(NamedTuple):
    """One network variable."""

    chance: Chance
    args: Row

    @property
    def name(self) -> str:
        return show_term(self.chance.name, self.args)

    def statement(self, value: Value | None) -> Statement:
        """The evidence that it has a value; with None, any evidence on it."""
        return Statement(self.chance.evidence, self.args if self.chance.yes_or_no else (*self.args, value))


def truth(state: State) -> bool | None:
    """Whether a state means yes or no, if it means either."""
    sign = TRUTHS.get(fold(str(state)))
    return None if sign is None else sign > 0
