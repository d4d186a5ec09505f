"""Attributes, the relations that hold their statements, and the values in them."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any, NamedTuple

from expert.model.diagnostics import Span
from expert.values import DATE, NUMBER, TEXT, Number, Value, ValueType, show

Row = tuple[Any, ...]
"""A statement within its relation: the term's arguments, then its value if it has one."""
Pattern = tuple[Any, ...]
"""A row with None in the places that are left open."""


class Kind(StrEnum):
    """What an attribute is declared to hold, and so what a question asks for."""

    YES_NO = "yes/no"
    ONE_OF = "one of"
    ANY_OF = "any of"
    NUMBER = "number"
    TEXT = "text"
    DATE = "date"
    OTHER = "other"  # a value of any other type, which the attribute's `type` reads
    LIST = "list"  # only a question: the individuals that fill an open argument
    VALUE = "value"  # only a question: one of the values that the rules mention, or another

    def __repr__(self) -> str:
        return repr(self.value)

    @classmethod
    def of(cls, value_type: ValueType) -> "Kind":
        """The kind of an attribute whose values are all of one type."""
        return {NUMBER: cls.NUMBER, TEXT: cls.TEXT, DATE: cls.DATE}.get(value_type, cls.OTHER)


_SINGLE = frozenset(Kind) - {Kind.YES_NO, Kind.ANY_OF, Kind.TEXT}


class Role(StrEnum):
    """What a relation holds, if it is the engine's own working and not the user's statements."""

    ADDEND = "addend"  # what each rule adds to a total
    MASS = "mass"  # what each rule puts on a set of a frame's values
    BID = "bid"  # the rules of an exclusive group whose premises are believed
    WINNER = "winner"  # the one of them that fires
    META = "meta"  # the rulebase and the conflict set, as meta-rules read them


TRUTHS = {"yes": 1.0, "true": 1.0, "no": -1.0, "false": -1.0}


class Attribute:
    """A name and all that a rulebase says of it. The compiler fills it in; nothing changes it afterwards."""

    def __init__(self, name: str, arity: int, span: Span | None = None) -> None:
        self.name, self.arity, self.span = name, arity, span
        self.kind: Kind | None = None  # the declared type
        self.options: dict[Value, None] = {}  # the declared values, or else those that the rulebase mentions
        self.type: ValueType | None = None  # the type of its values, as declared or as the rules use them
        self.ordered = False  # only ever compared with others like it: a number, unless a case gives, say, dates
        self.range: tuple[Value, Value] | None = None  # its least and greatest values
        self.text_places: set[int] = set()  # the arguments that rules join with TEXT, which keep their spelling
        self.has_values = False  # other than yes and no
        self.bare = False  # used as a yes/no statement
        self.required = False  # a case without it is an error
        self.unique = False  # concluded by a UNIQUE table, so only one value is true
        self.counted = False  # an aggregate ranges over its values, so a repeated one would be missed
        self.itemised = False  # rules read fields of its values, as in `items IS ?item AND ?item.price > 5`
        self.total = False
        self.frame = False
        self.fuzzy: dict[Value, Any] = {}  # the shape of each fuzzy set
        self.wording: dict[Value | None, tuple[str, tuple[str, ...]]] = {}  # ASK: text and variables, by value
        self.plain = Relation(self, valued=False)
        self.valued = Relation(self, valued=True)
        self.known_by = (self.plain, self.valued)  # where IS KNOWN looks
        self.sets: Relation | None = None  # the fuzzy sets that rules conclude

    @property
    def numeric(self) -> bool:
        return self.type is NUMBER

    @property
    def number_range(self) -> tuple[Number, Number] | None:
        """Its range, if that is of numbers."""
        low, high = self.range or (None, None)
        return (low, high) if isinstance(low, Number) and isinstance(high, Number) else None

    @property
    def declared(self) -> str:
        """The name of its declared type, such as `one of` or `number`; empty if it has none."""
        return self.type.name if self.type and self.kind is Kind.OTHER else self.kind or ""

    @property
    def single(self) -> bool:
        return self.unique or self.kind in _SINGLE

    def is_settled_by(self, certain: Iterable[object]) -> bool:
        """Whether one of some certain values would leave no room for the others, as a number does."""
        return self.single or (self.kind != Kind.ANY_OF and not all(isinstance(value, str) for value in certain))

    @property
    def main(self) -> "Relation":
        return self.valued if self.has_values else self.plain

    @property
    def relations(self) -> list["Relation"]:
        """Every relation that a reader sees under this name."""
        return [self.plain, self.valued, *([self.sets] if self.sets else [])]

    def __repr__(self) -> str:
        return f"Attribute({self.name!r})"


class Relation:
    """The yes/no statements of an attribute, or its statements with values, or a calculus's working."""

    __slots__ = ("attribute", "calculus", "concluded", "defaults", "evidence", "role", "slots", "valued", "width")

    def __init__(self, attribute: Attribute, valued: bool, role: Role | None = None, extra: int = 0) -> None:
        self.attribute, self.valued = attribute, valued
        self.width = attribute.arity + valued + extra
        self.role = role
        self.slots: dict[Row, int] = {}  # the statements that rules name outright
        self.concluded = False
        self.defaults: dict[Row, Row] = {}  # each term's DEFAULT statement
        self.calculus: str | None = None  # where it is not the rulebase's
        self.evidence = self  # where facts and conclusions go, if what conditions read is derived from them

    def term(self, args: Pattern) -> Pattern:
        """The pattern of every statement about one term."""
        return args + (None,) * (self.width - len(args))

    def __repr__(self) -> str:
        return f"Relation({self.attribute.name!r}, {self.role or self.valued})"


class Statement(NamedTuple):
    """One row of a relation or, with None in the row, a pattern of them."""

    relation: Relation
    row: Row

    @property
    def attribute(self) -> Attribute:
        return self.relation.attribute

    @property
    def args(self) -> Row:
        return self.row[: self.relation.attribute.arity]

    @property
    def value(self) -> Any:
        return self.row[self.relation.attribute.arity] if self.relation.valued else True

    @property
    def term(self) -> str:
        return show_term(self.attribute.name, self.args)

    def __str__(self) -> str:
        return self.term if self.value is True or self.value is None else f"{self.term} is {show(self.value)}"


class Given(NamedTuple):
    """A statement and its given certainty. With no certainty, what was given for the pattern is forgotten."""

    relation: Relation
    row: Row
    cf: float | None


def show_term(name: str, args: Row) -> str:
    if name.startswith(".") and len(args) == 1:  # a field of a record's item
        return show(args[0]) + name
    return f"{name}({', '.join(map(show, args))})" if args else name


def meet(first: Pattern, second: Pattern) -> Pattern | None:
    """The pattern of the rows that fit both, if there can be any."""
    both = []
    for a, b in zip(first, second, strict=True):
        if a is not None and b is not None and a != b:
            return None
        both.append(b if a is None else a)
    return tuple(both)
