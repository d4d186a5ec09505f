"""Stratification: put the clauses in the order in which their conclusions must be worked out.

A cycle through negation or an aggregate has no one answer, and is refused.
"""

from collections.abc import Iterable, Sequence

from expert.compile.hierarchies import dependencies
from expert.functions.totals import Total, TotalOrZero
from expert.language.writing import show_condition
from expert.model.diagnostics import InputError
from expert.model.graphs import components, reach
from expert.model.logic import (
    Aggregate,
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
from expert.model.rules import Clause
from expert.program.order import Head, Link, Order, Stratum


def stratify(clauses: Sequence[Clause], on_demand: Sequence[Clause]) -> Order:
    """Put clauses in order. Each is told its stratum, and whether it is recursive."""
    order = Order()
    for clause in clauses:
        order.head_of(clause).clauses.append(clause)
    for head in order.heads.values():
        head.shared = len(order.overlapping(head.relation, head.pattern)) > 1
        for clause in head.clauses:
            head.below.update(dict.fromkeys(order.reads(clause)))
    order.strata = [Stratum(heads) for heads in components(order.heads.values(), lambda head: head.below)]
    _rank(order)
    for stratum in order.strata:
        is_cycle = stratum.recursive and not _arrange_as_hierarchy(order, stratum)
        for head in stratum.heads:
            for clause in head.clauses:
                clause.stratum = stratum.rank
                if is_cycle:
                    _check_cycle(order, head, clause)
    order.on_demand = {clause.conclusion.relation: _aside(order, clause) for clause in on_demand}
    return order


def _aside(order: Order, clause: Clause) -> Head:
    """Add a head that is computed only on demand. Its stratum has no clauses, so forward chaining skips it."""
    head = order.head_of(clause)
    del order.heads[head.relation, head.pattern]
    stratum = Stratum([Head(head.relation, head.pattern)])
    stratum.level = order.strata[-1].level if order.strata else 0
    head.rank = clause.stratum = stratum.rank = stratum.heads[0].rank = len(order.strata)
    head.clauses.append(clause)
    order.strata.append(stratum)
    return head


def _rank(order: Order) -> None:
    levels: dict[Head, int] = {}
    for stratum in order.strata:
        below = [levels.get(lower, -1) for head in stratum.heads for lower in head.below]
        stratum.level = max(below, default=-1) + 1
        levels.update(dict.fromkeys(stratum.heads, stratum.level))
    order.strata.sort(key=lambda stratum: stratum.level)
    for rank, stratum in enumerate(order.strata):
        stratum.rank = rank
        for head in stratum.heads:
            head.rank = rank


def _arrange_as_hierarchy(order: Order, stratum: Stratum) -> bool:
    """Whether a cycle is a sum up a tree. If so, find its links, and order its heads for one individual."""

    def is_inside(atom: Atom) -> bool:
        return (head := order.reading(atom)) is not None and head.rank == stratum.rank

    heads = [head for head in stratum.heads if head.clauses]
    clauses = [clause for head in heads for clause in head.clauses]
    parts = [part for c in clauses for _, part in _obstacles(c.premise) if any(is_inside(a) for a, _ in leaves(part))]
    if not any(map(_sums, parts)) or not all(_sums(part) or _reads_total(part) for part in parts):
        return False
    links: list[Link] = []
    before: dict[Head, list[Head]] = {head: [] for head in heads}
    for head in heads:
        for clause in head.clauses:
            if clause.fallback or (found := dependencies(clause, is_inside)) is None:
                return False
            links += found[0]
            before[head] += [h for a in found[1] for h in order.overlapping(*a.statement({})) if h in before]
    ordered = components(heads, before.__getitem__)
    if not links or any(others or head in before[head] for head, *others in ordered):
        return False
    stratum.links = links
    stratum.heads = [*(head for (head,) in ordered), *(head for head in stratum.heads if not head.clauses)]
    order.hierarchical.update(head.relation for head in heads)
    return True


def _is_inside(order: Order, head: Head, clause: Clause) -> bool:
    return any(lower.rank == head.rank for lower in order.reads(clause))


def _check_cycle(order: Order, head: Head, clause: Clause) -> None:
    """Mark a clause as recursive if it reads its own stratum, and refuse it if it does so through negation."""
    inside = [lower for lower in order.reads(clause) if lower.rank == head.rank]
    if clause.fallback and any(_is_inside(order, head, other) for other in head.clauses):
        inside = inside or [lower for lower in head.below if lower.rank == head.rank]
    if not inside:
        return
    clause.recursive, clause.threshold = True, max(clause.threshold, 0.0)
    cf, columns = clause.conclusion.cf, clause.conclusion.columns
    clause.computes = any(isinstance(column, Arithmetic) for column in columns) or _assigns(clause.premise)
    if clause.fallback or (isinstance(cf, float) and cf < 0):
        raise _cycle(order, head, clause, inside[0], "a DEFAULT" if clause.fallback else "a negative CF")
    for obstacle, condition in _obstacles(clause.premise):
        for atom, _ in leaves(condition):
            if (lower := order.reading(atom)) and lower.rank == head.rank:
                raise _cycle(order, head, clause, lower, obstacle)


def _cycle(order: Order, head: Head, clause: Clause, lower: Head, obstacle: str) -> InputError:
    came_from = reach([lower], lambda node: [n for n in node.below if n.rank == head.rank])
    path: list[Head] = [head]
    while step := came_from[path[-1]]:
        path.append(step)
    names = [str(node) for node in (head, *reversed(path)) if node.clauses]
    names = [name for k, name in enumerate(names) if k in (0, len(names) - 1) or name != names[k - 1]]
    names = names if len(names) <= 12 else [*names[:6], "...", *names[-5:]]
    written = [c for node in path for c in node.clauses if c.rule and _is_inside(order, node, c)]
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
    """How many of the patterns in some conditions are read non-monotonically."""
    return sum(not helps for condition in conditions for _, helps in leaves(condition))
