"""Stratification: the order in which conclusions must be worked out.

Clauses are grouped by the pattern that they conclude (their *head*). The strongly connected components of the graph of
heads are the *strata*. A cycle through negation or an aggregate has no one answer, and is refused.
"""

from collections.abc import Iterable, Sequence

from expert.compile.hierarchies import Link, dependencies
from expert.functions.totals import Total, TotalOrZero
from expert.language.writing import show_condition
from expert.model.diagnostics import InputError
from expert.model.graphs import components, reach
from expert.model.logic import (
    Aggregate,
    And,
    Arithmetic,
    Atom,
    Condition,
    Constraint,
    Known,
    Lookup,
    Not,
    Unless,
    children,
    leaves,
)
from expert.model.patterns import PatternIndex
from expert.model.rules import Clause
from expert.model.terms import Pattern, Relation, Role, Statement


class Head:
    """A pattern of statements and the clauses that conclude just that pattern.

    A head without clauses joins several that one condition reads, which keeps the graph linear in size.
    """

    __slots__ = ("below", "clauses", "pattern", "rank", "relation", "shared")

    def __init__(self, relation: Relation, pattern: Pattern) -> None:
        self.relation, self.pattern = relation, pattern
        self.clauses: list[Clause] = []
        self.below: dict[Head, None] = {}
        self.rank = 0  # of its stratum
        self.shared = False  # whether another head can conclude some of the same statements

    def __str__(self) -> str:
        if self.relation.role in (Role.BID, Role.WINNER):
            return f"the choice in group {self.relation.attribute.name}"
        return str(Statement(self.relation, self.pattern))


class Stratum:
    """One head, or the heads of one cycle."""

    __slots__ = ("heads", "level", "links", "rank", "recursive")

    def __init__(self, heads: list[Head]) -> None:
        self.heads, self.level, self.rank = heads, 0, 0
        self.recursive = len(heads) > 1 or heads[0] in heads[0].below
        self.links: Sequence[Link] = ()  # if it is a sum up a tree, and so a cycle only among rules and not statements


class Order:
    """The strata of a program, each after those it reads."""

    def __init__(self, clauses: Sequence[Clause], on_demand: Sequence[Clause] = ()) -> None:
        self.heads: dict[tuple[Relation, Pattern], Head] = {}
        self.indexes: dict[Relation, PatternIndex[Head]] = {}
        self.readings: dict[tuple[Relation, Pattern], Head | None] = {}
        # By the id of a premise or a conjunct, which clauses often share. They keep it alive.
        self._heads_read: dict[int, list[Head]] = {}
        self.named: dict[tuple[Relation, Pattern], None] = {}  # every pattern that a premise reads
        for clause in clauses:
            self._head(clause).clauses.append(clause)
        for head in self.heads.values():
            head.shared = len(self.overlapping(head.relation, head.pattern)) > 1
            for clause in head.clauses:
                head.below.update(dict.fromkeys(self.reads(clause)))
        self.strata = [Stratum(heads) for heads in components(self.heads.values(), lambda head: head.below)]
        self._rank()
        self.hierarchical: set[Relation] = set()  # summed up a tree
        for stratum in self.strata:
            is_cycle = stratum.recursive and not self._arrange_as_hierarchy(stratum)
            for head in stratum.heads:
                for clause in head.clauses:
                    clause.stratum = stratum.rank
                    if is_cycle:
                        self._check_cycle(head, clause)
        self.on_demand = {clause.conclusion.relation: self._aside(clause) for clause in on_demand}

    def _aside(self, clause: Clause) -> Head:
        """Add a head that is worked out only on demand. Its stratum is empty, so forward chaining passes it by."""
        head = self._head(clause)
        del self.heads[head.relation, head.pattern]
        stratum = Stratum([Head(head.relation, head.pattern)])
        stratum.level = self.strata[-1].level if self.strata else 0
        head.rank = clause.stratum = stratum.rank = stratum.heads[0].rank = len(self.strata)
        head.clauses.append(clause)
        self.strata.append(stratum)
        return head

    def _head(self, clause: Clause) -> Head:
        key = relation, pattern = clause.conclusion.relation, clause.conclusion.pattern
        if key not in self.heads:
            self.heads[key] = Head(relation, pattern)
            self.indexes.setdefault(relation, PatternIndex()).add(pattern, self.heads[key])
            relation.concluded = True
        return self.heads[key]

    def overlapping(self, relation: Relation, pattern: Pattern) -> list[Head]:
        """The heads that can conclude a statement that fits a pattern."""
        return self.indexes[relation].overlapping(pattern) if relation in self.indexes else []

    def clauses(self, relation: Relation, pattern: Pattern) -> list[Clause]:
        return [clause for head in self.overlapping(relation, pattern) for clause in head.clauses]

    def reads(self, clause: Clause) -> list[Head]:
        """The heads that a clause's premise depends on."""
        if clause.fallback:  # a default waits for the term's other values, not for itself
            own = self.heads[clause.conclusion.relation, clause.conclusion.pattern]
            ((atom, _),) = leaves(clause.premise)
            return [head for head in self.overlapping(atom.relation, atom.pattern({})) if head is not own]
        return self._read_by(clause.premise)

    def _read_by(self, condition: Condition) -> list[Head]:
        heads = self._heads_read.get(id(condition))
        if heads is None:
            if type(condition) is And:
                heads = [head for part in condition.parts for head in self._read_by(part)]
            else:
                atoms = [atom for atom, _ in leaves(condition)]
                self.named.update({(atom.relation, atom.pattern({})): None for atom in atoms})
                heads = [head for atom in atoms if (head := self.reading(atom))]
            self._heads_read[id(condition)] = heads
        return heads

    def reading(self, atom: Atom) -> Head | None:
        """The head that is complete once all that an atom can match is."""
        if atom.relation not in self.indexes:
            return None
        key = atom.relation, atom.pattern({})
        if key not in self.readings:
            heads = self.overlapping(*key)
            self.readings[key] = _junction(Head(*key), heads) if len(heads) > 1 else heads[0] if heads else None
        return self.readings[key]

    def _rank(self) -> None:
        levels: dict[Head, int] = {}
        for stratum in self.strata:
            below = [levels.get(lower, -1) for head in stratum.heads for lower in head.below]
            stratum.level = max(below, default=-1) + 1
            levels.update(dict.fromkeys(stratum.heads, stratum.level))
        self.strata.sort(key=lambda stratum: stratum.level)
        for rank, stratum in enumerate(self.strata):
            stratum.rank = rank
            for head in stratum.heads:
                head.rank = rank

    def _arrange_as_hierarchy(self, stratum: Stratum) -> bool:
        """Whether a cycle is a sum up a tree. If so, find its links, and order its heads for one individual."""

        def is_inside(atom: Atom) -> bool:
            return (head := self.reading(atom)) is not None and head.rank == stratum.rank

        heads = [head for head in stratum.heads if head.clauses]
        clauses = [clause for head in heads for clause in head.clauses]
        parts = [
            part for c in clauses for _, part in _obstacles(c.premise) if any(is_inside(a) for a, _ in leaves(part))
        ]
        if not any(map(_sums, parts)) or not all(_sums(part) or _reads_total(part) for part in parts):
            return False
        links: list[Link] = []
        before: dict[Head, list[Head]] = {head: [] for head in heads}
        for head in heads:
            for clause in head.clauses:
                if clause.fallback or (found := dependencies(clause, is_inside)) is None:
                    return False
                links += found[0]
                before[head] += [h for a in found[1] for h in self.overlapping(*a.statement({})) if h in before]
        ordered = components(heads, before.__getitem__)
        if not links or any(others or head in before[head] for head, *others in ordered):
            return False
        stratum.links = links
        stratum.heads = [*(head for (head,) in ordered), *(head for head in stratum.heads if not head.clauses)]
        self.hierarchical.update(head.relation for head in heads)
        return True

    def _is_inside(self, head: Head, clause: Clause) -> bool:
        return any(lower.rank == head.rank for lower in self.reads(clause))

    def _check_cycle(self, head: Head, clause: Clause) -> None:
        """Mark a clause as recursive if it reads its own stratum, and refuse it if it does so through negation."""
        inside = [lower for lower in self.reads(clause) if lower.rank == head.rank]
        if clause.fallback and any(self._is_inside(head, other) for other in head.clauses):
            inside = inside or [lower for lower in head.below if lower.rank == head.rank]
        if not inside:
            return
        clause.recursive, clause.threshold = True, max(clause.threshold, 0.0)
        cf, columns = clause.conclusion.cf, clause.conclusion.columns
        clause.computes = any(isinstance(column, Arithmetic) for column in columns) or _assigns(clause.premise)
        if clause.fallback or (isinstance(cf, float) and cf < 0):
            raise self._cycle(head, clause, inside[0], "a DEFAULT" if clause.fallback else "a negative CF")
        for obstacle, condition in _obstacles(clause.premise):
            for atom, _ in leaves(condition):
                if (lower := self.reading(atom)) and lower.rank == head.rank:
                    raise self._cycle(head, clause, lower, obstacle)

    def _cycle(self, head: Head, clause: Clause, lower: Head, obstacle: str) -> InputError:
        came_from = reach([lower], lambda node: [n for n in node.below if n.rank == head.rank])
        path: list[Head] = [head]
        while step := came_from[path[-1]]:
            path.append(step)
        names = [str(node) for node in (head, *reversed(path)) if node.clauses]
        names = [name for k, name in enumerate(names) if k in (0, len(names) - 1) or name != names[k - 1]]
        names = names if len(names) <= 12 else [*names[:6], "...", *names[-5:]]
        written = [c for node in path for c in node.clauses if c.rule and self._is_inside(node, c)]
        return InputError(
            f"a cycle runs through {obstacle}: {names[0]} rests on {', which rests on '.join(names[1:])}",
            (clause if clause.rule or not written else written[0]).conclusion.span,
            "It has no one answer. Give one step a name of its own, or use an action (DO ASSERT) where order matters.",
        )


def _sums(part: Condition) -> bool:
    return isinstance(part, Aggregate) or (isinstance(part, Lookup) and isinstance(part.function, Total))


def _reads_total(part: Condition) -> bool:
    return isinstance(part, Lookup) and isinstance(part.function, TotalOrZero)


def _assigns(condition: Condition) -> bool:
    if isinstance(condition, Lookup):
        return condition.function.can_fail
    equated = condition.operands if isinstance(condition, Constraint) and condition.operators == ("=",) else ()
    return any(isinstance(operand, Arithmetic) for operand in equated) or any(map(_assigns, children(condition)))


def _junction(junction: Head, heads: list[Head]) -> Head:
    junction.below = dict.fromkeys(heads)
    return junction


def _obstacles(condition: Condition) -> Iterable[tuple[str, Condition]]:
    """The parts of a premise that no cycle may pass through, each with its name."""
    match condition:
        case Not():
            yield "NOT", condition
        case Known(wanted=False):
            yield "UNKNOWN", condition
        case Aggregate(function):
            yield f"the aggregate {function}", condition
        case Lookup(function):
            names = {"total": "a total", "contest": "an exclusive group"}
            yield names.get(function.name) or show_condition(condition, {}).removesuffix(" is ?_"), condition
        case Unless(body, exception):
            yield "UNLESS", exception
            yield from _obstacles(body)
        case _ if _hindrances([condition]) > _hindrances(children(condition)):  # any other kind that is not monotone
            yield f"'{show_condition(condition, {})}'", condition
        case _:
            for child in children(condition):
                yield from _obstacles(child)


def _hindrances(conditions: Iterable[Condition]) -> int:
    """How many of the patterns that some conditions read could count against them."""
    return sum(not helps for condition in conditions for _, helps in leaves(condition))
