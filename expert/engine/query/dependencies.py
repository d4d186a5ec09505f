"""What a condition reads, and which of its matches a changed statement can touch."""

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from operator import itemgetter
from typing import NamedTuple

from expert.engine.memory import Memory
from expert.engine.query.steps import bare, is_builtin
from expert.model.graphs import reach
from expert.model.logic import (
    AtLeast,
    Atom,
    Binding,
    Condition,
    Constraint,
    Not,
    Or,
    Var,
    Weighted,
    children,
    leaves,
    open_atom,
    unify,
    variables,
)
from expert.model.scope import conjuncts, steps
from expert.model.terms import Row


class Leaf(NamedTuple):
    """A pattern that a premise reads."""

    atom: Atom
    positive: bool  # more belief in it can only help the premise
    beside: tuple[Atom, ...]  # the statements that must be there for it to matter
    top: bool  # it is itself one of the premise's conjuncts
    tests: tuple[Condition, ...] = ()  # the comparisons that must hold for it to matter, and the calls in them


def read_by(
    condition: Condition,
    positive: bool = True,
    beside: tuple[Atom, ...] = (),
    top: bool = True,
    tests: tuple[Condition, ...] = (),
) -> Iterator[Leaf]:
    """Every pattern that a condition reads, with how it bears on the whole."""
    parts = steps(conjuncts(condition))
    beside += tuple([part for part in parts if type(part) is Atom and variables(part)])
    tests += tuple([bare(part) for part in parts if type(part) is Constraint or is_builtin(part)])
    for part in parts:
        match part:
            case Atom():
                yield Leaf(part, positive, beside, top, tests)
            case Not(atom):  # its rivals count too
                yield Leaf(
                    open_atom(atom.relation, atom.columns[: atom.relation.attribute.arity]), False, beside, False, tests
                )
            case Constraint():
                pass  # the conditions that fetch its values are among the parts
            case _ if inside := children(part):
                helps = positive and isinstance(part, Or | AtLeast | Weighted)
                yield from (leaf for child in inside for leaf in read_by(child, helps, beside, False, tests))
            case _:
                yield from (Leaf(atom, positive and helps, beside, False, tests) for atom, helps in leaves(part))


def paths_from(leaf: Leaf) -> Iterator[list[Atom]]:
    """For each atom that shared variables link to a leaf, nearest first: the atoms on the shortest way to it."""
    atoms = [leaf.atom, *(atom for atom in leaf.beside if atom is not leaf.atom)]
    came_from = reach([0], lambda k: [j for j, atom in enumerate(atoms) if variables(atom) & variables(atoms[k])])
    paths: dict[int, list[Atom]] = {}
    for place, before in came_from.items():
        paths[place] = [] if before is None else [*paths[before], atoms[place]]
        yield paths[place]


class Trail:
    """From the statements that a leaf reads to the values that they fix, of the `variables` that identify a match.

    A leaf in an aggregate or an exception may have none of those, as `pay(?x)` has not in `SUM(pay(?x) FOR team(?x,
    ?t))`. The trail then leads through other atoms to the nearest that is `wanted`. It may be followed after the
    change: where a statement on it has gone, that is a change too, and has a shorter trail.
    """

    def __init__(self, leaf: Leaf, wanted: Set[Var], given: Set[Var] = frozenset()) -> None:
        atom = self.atom = leaf.atom
        self.path = next((path for path in paths_from(leaf) if variables([atom, *path][-1]) & wanted), [])
        met = [column for each in (atom, *self.path) for column in each.columns if type(column) is Var]
        self.variables = tuple(dict.fromkeys(var for var in met if var in wanted or var in given))
        self.narrows = not wanted.isdisjoint(self.variables)
        fits_all = not self.path and len(variables(atom)) == len(atom.columns)
        self._pick = picker([atom.columns.index(var) for var in self.variables]) if fits_all else None

    def values(self, memory: Memory, rows: Iterable[Row]) -> Iterable[Row]:
        if self._pick:
            return map(self._pick, rows)
        bindings: list[Binding] = [found for row in rows if (found := unify(self.atom.columns, row)) is not None]
        for atom in self.path:
            bindings = [
                binding | found
                for binding in bindings
                for row in memory.select(*atom.statement(binding))
                if (found := unify(atom.columns, row)) is not None
            ]
        return dict.fromkeys(tuple([binding[var] for var in self.variables]) for binding in bindings)


def picker(places: Sequence[int]) -> Callable[[Row], Row]:
    """A function from a row to the tuple of its values in some places."""
    if len(places) > 1:
        return itemgetter(*places)
    return itemgetter(slice(places[0], places[0] + 1) if places else slice(0))
