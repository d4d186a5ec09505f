"""Conditions and expressions, with NOT already pushed inward."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, ClassVar, NamedTuple, Protocol, TypeAlias, TypeGuard, assert_never

from expert.model.terms import Attribute, Pattern, Relation, Row, Statement
from expert.values import ORDERINGS, Value

LONGEST_SUM = 200
"""The most operands that one `Arithmetic` may be written with."""


class Var(NamedTuple):
    """A variable. `?_` becomes `?_1`, `?_2` and so on; the compiler's own begin with `#`."""

    name: str

    @property
    def internal(self) -> bool:
        return self.name[0] == "#"

    @property
    def anonymous(self) -> bool:
        return self.name[0] == "#" or self.name[1] == "_"


class Arithmetic(NamedTuple):
    """Operands joined, left to right, by operators of one precedence."""

    operands: Sequence["Expression"]
    operators: tuple[str, ...]


class Read(NamedTuple):
    """A term's value, an aggregate or a function inside an expression: the variable that `source` binds."""

    var: Var
    source: "Condition"


Column: TypeAlias = Value | Var
Expression: TypeAlias = Value | Var | Arithmetic | Read
Binding: TypeAlias = dict[Var, Any]


class _Frozen:
    """Equality by class and fields. `dataclass` would compile these methods anew for each class at every start."""

    __slots__ = ()
    _fields_of: ClassVar[Callable[[object], object]]

    def __init_subclass__(cls) -> None:
        cls._fields_of = attrgetter(*cls.__annotations__)

    def __eq__(self, other: object) -> bool:
        kind = type(self)
        return kind is type(other) and kind._fields_of(self) == kind._fields_of(other)

    def __hash__(self) -> int:
        return hash(type(self)._fields_of(self))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({type(self)._fields_of(self)!r})"


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Atom(_Frozen):
    """A statement, in which variables may stand for arguments and the value."""

    relation: Relation
    columns: tuple[Column, ...]

    def pattern(self, binding: Mapping[Var, object]) -> Pattern:
        return tuple([binding.get(c) if type(c) is Var else c for c in self.columns])

    def statement(self, binding: Mapping[Var, object]) -> Statement:
        return Statement(self.relation, self.pattern(binding))


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Not(_Frozen):
    """Evidence against a statement. For the mere absence of belief, see `Unless`."""

    atom: Atom


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Known(_Frozen):
    """`term IS KNOWN`, or `term IS UNKNOWN` if it is not `wanted`."""

    attribute: Attribute
    args: tuple[Column, ...]
    wanted: bool


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Constraint(_Frozen):
    """A chain such as `18 <= age < 65`."""

    operands: tuple[Expression, ...]
    operators: tuple[str, ...]

    @property
    def orders(self) -> bool:
        """Whether it asks which is greater, so that its operands must be of one type that has an order."""
        return any(sign in ORDERINGS for sign in self.operators)


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class And(_Frozen):
    """The least certainty among its parts."""

    parts: tuple["Condition", ...]


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Or(_Frozen):
    """The greatest certainty among its parts."""

    parts: tuple["Condition", ...]


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class AtLeast(_Frozen):
    """The `count`-th greatest certainty among its parts. Like `Or`, it binds the variables that all its parts bind."""

    count: int
    parts: tuple["Condition", ...]


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Weighted(_Frozen):
    """A condition whose certainty is multiplied by a weight."""

    part: "Condition"
    weight: float


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Unless(_Frozen):
    """Negation as failure: the body's certainty while the exception is not believed."""

    body: "Condition"
    exception: "Condition"


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Aggregate(_Frozen):
    """Binds `result` to the COUNT, SUM, MIN, MAX or MEAN of an operand over the matches of a condition."""

    function: str
    operand: Expression
    condition: "Condition"
    result: Var


class Facts(Protocol):
    """What a function may read of working memory."""

    def select(self, relation: Relation, pattern: Pattern) -> Mapping[Row, float]: ...

    def winner(self, contest: object, args: Row) -> int | None:
        """The index of the rule that wins an exclusive group."""

    def cache(self) -> dict[Any, Any]:
        """Room for a function's own use, kept for one case."""


class Function:
    """Python code that gives a term its values: a total, a default, a centroid, a probability.

    The engine runs it after everything that it `reads`, and again when any of that changes.
    """

    name = ""
    chooses_questions = False
    can_fail = False  # on some arguments, as arithmetic can

    def reads(self, args: tuple[Column, ...]) -> Sequence[Atom]:
        raise NotImplementedError

    def __call__(self, facts: Facts, args: Row) -> Mapping[Value, float]:
        """Each value with its certainty; the value of a yes/no statement is True."""
        raise NotImplementedError

    def terms(self, facts: Facts, arity: int) -> Iterable[Row]:
        """The arguments for which there may be values."""
        if not arity:
            return [()]
        relations = [atom.relation for atom in self.reads((Var("#"),) * arity)]
        return dict.fromkeys(row[:arity] for r in relations for row in facts.select(r, r.term(())))

    def questions(self, facts: Facts, args: Row) -> Sequence[Statement]:
        """If it `chooses_questions`: the inputs still worth asking for, best first. Some arguments may be open."""
        return ()

    def show(self, args: Row) -> str:
        """How a call is written."""
        return self.name

    def working(self, facts: Facts, args: Row, value: Value) -> list["Working"]:
        """The arithmetic behind a value, for an explanation."""
        return []

    def caveats(self, facts: Facts, args: Row) -> list[str]:
        """What a reader should be told beside the answer."""
        return []


class Working(NamedTuple):
    """A line of a function's arithmetic, with a figure from -1 to 1 to draw as a bar, or a statement it rests on."""

    text: str
    bar: float | None = None
    statement: Statement | None = None


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Lookup(_Frozen):
    """A statement that a function computes on demand."""

    function: Function
    args: tuple[Column, ...]
    value: Column


Condition: TypeAlias = Atom | Not | Known | Constraint | And | Or | AtLeast | Weighted | Unless | Aggregate | Lookup
"""A condition either has `children` and reads working memory only through them, or has none and reads its `leaves`.

Code that gives a condition its meaning matches every kind, and ends in `assert_never`. All other code asks `children`,
`variables` and `leaves`, or has a default that is right for any kind.
"""


def is_computed(expression: object) -> TypeGuard[Var | Arithmetic | Read]:
    """Whether an expression gets its value from a match, and is not a constant."""
    return isinstance(expression, tuple)  # all three are named tuples, and no value is one


def conjoin(parts: Iterable[Condition]) -> Condition:
    flat = tuple(inner for part in parts for inner in (part.parts if type(part) is And else (part,)))
    return flat[0] if len(flat) == 1 else And(flat)


def fetching(condition: Condition, expressions: list[Expression]) -> Condition:
    """A condition extended to bind the values of the terms that some expressions read."""
    return conjoin([condition, Constraint(tuple(expressions), ())]) if sources(expressions) else condition


def together(operands: Sequence[Expression]) -> Arithmetic:
    """An expression whose value is the tuple of its operands' values."""
    return Arithmetic(tuple(operands), (",",))


def open_atom(relation: Relation, args: tuple[Column, ...]) -> Atom:
    """An atom for every statement about a term."""
    return Atom(relation, args + tuple(Var(f"#open{k}") for k in range(relation.width - len(args))))


def operands(expressions: Iterable[Expression]) -> Iterator[Value | Var | Read]:
    for expression in expressions:
        if isinstance(expression, Arithmetic):
            yield from operands(expression.operands)
        else:
            yield expression


def sources(expressions: Iterable[Expression]) -> list[Condition]:
    """The conditions that fetch what the expressions read, each once."""
    return list({part.var: part.source for part in operands(expressions) if isinstance(part, Read)}.values())


def used(expressions: Iterable[Expression]) -> set[Var]:
    """The variables whose values the expressions need."""
    return {x.var if isinstance(x, Read) else x for x in operands(expressions) if isinstance(x, Var | Read)}


def children(condition: Condition) -> Sequence[Condition]:
    """The conditions directly inside one."""
    match condition:
        case Atom() | Not() | Known() | Lookup():
            return ()
        case And(parts) | Or(parts) | AtLeast(_, parts):
            return parts
        case Weighted(part):
            return (part,)
        case Unless(body, exception):
            return body, exception
        case Constraint(expressions):
            return sources(expressions)
        case Aggregate(_, _, inner):
            return (inner,)
    assert_never(condition)


def quorum(condition: Condition) -> int | None:
    """How many of a condition's parts must hold, if it rests on just its strongest ones; None if it does not."""
    match condition:
        case And(parts):
            return len(parts)
        case Or():
            return 1
        case AtLeast(count):
            return count
        case Atom() | Not() | Known() | Lookup() | Constraint() | Aggregate() | Weighted() | Unless():
            return None
    assert_never(condition)


def variables(condition: Condition) -> set[Var]:
    """Every variable that occurs in a condition."""
    match condition:
        case Atom(_, columns) | Known(_, columns):
            return {c for c in columns if type(c) is Var}
        case Not(atom):
            return variables(atom)
        case Lookup(_, args, value):
            return used((*args, value))
        case Constraint(expressions):
            own = used(expressions)
        case Aggregate(_, operand, _, result):
            own = used((operand, result))
        case And() | Or() | AtLeast() | Weighted() | Unless():
            own = set()
        case _:
            assert_never(condition)
    return own.union(*map(variables, children(condition)))


def leaves(condition: Condition, positive: bool = True) -> Iterator[tuple[Atom, bool]]:
    """Each pattern that a condition reads, and whether more belief in it can only help the condition."""
    match condition:
        case Atom():
            yield condition, positive
        case Not(atom):
            attribute = atom.relation.attribute
            rivals = atom.relation.valued and attribute.single
            yield (open_atom(atom.relation, atom.columns[:-1]) if rivals else atom), False
            if atom.relation.valued and not rivals:  # a default stands in for a given value
                defaults = atom.relation.defaults.items()
                yield from (
                    (Atom(atom.relation, row), False)
                    for args, row in defaults
                    if unify(atom.columns[:-1], args) is not None
                )
        case Known(attribute, args, wanted):
            for relation in attribute.known_by:
                yield open_atom(relation, args), positive and wanted
        case Lookup(function, args):
            yield from ((atom, False) for atom in function.reads(args))
        case Unless(body, exception):
            yield from leaves(body, positive)
            yield from leaves(exception, False)
        case Aggregate(_, _, inner):
            yield from leaves(inner, False)
        case Constraint() | And() | Or() | AtLeast() | Weighted():
            for child in children(condition):
                yield from leaves(child, positive)
        case _:
            assert_never(condition)


def unify(columns: Sequence[object], row: Pattern) -> Binding | None:
    """The binding that makes columns fit a row, if one does. Open places and computed columns fit anything."""
    binding: Binding = {}
    for column, value in zip(columns, row, strict=True):
        if value is None:
            continue
        if type(column) is Var:
            if binding.setdefault(column, value) != value:
                return None
        elif type(column) is Arithmetic and column.operators == (",",):
            inner = unify(column.operands, value) if len(value) == len(column.operands) else None
            if inner is None:
                return None
            binding.update(inner)
        elif column != value and not is_computed(column):
            return None
    return binding
