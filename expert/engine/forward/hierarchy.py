"""The order in which to work out a sum up a tree: each individual after those that it rests on."""

from collections.abc import Iterable, Sequence

from expert.engine.memo import Memo
from expert.engine.memory import Memory
from expert.engine.query.compiled import Query
from expert.model.diagnostics import InputError
from expert.model.graphs import components, reach
from expert.model.logic import Var, unify
from expert.model.terms import Row, show_term
from expert.program.order import Link, Stratum

_LONGEST_NAMED = 12


def bottom_up(stratum: Stratum, memory: Memory, memo: Memo, changed: Iterable[Row] | None = None) -> list[Row]:
    """The linked individuals in topological order; or just those that have `changed`, and all above them."""
    parts: dict[Row, list[Row]] = {}

    def linked(link: Link, part: Row | None) -> Iterable[Row]:
        """The individuals that a link puts above one, or above any. Each pair is recorded in `parts`."""
        binding = {} if part is None else unify(link.part, part) if len(part) == len(link.part) else None
        if binding is not None:
            for row in memo(_pairs, (id(link), *binding), link, tuple(binding))(memory, *binding.values()):
                parts.setdefault(row[: len(link.whole)], []).append(row[len(link.whole) :])
                yield row[: len(link.whole)]

    def above(part: Row | None) -> list[Row]:
        return [whole for link in stratum.links for whole in linked(link, part)]

    groups = components(above(None) if changed is None else reach(changed, above), lambda whole: parts.get(whole, ()))
    for first, *others in groups:
        if others or first in parts.get(first, ()):
            came_from = reach(parts[first], lambda whole: parts.get(whole, ()))
            path = [first]
            while (step := came_from[path[-1]]) is not None:
                path.append(step)
            raise cycle_error(stratum, [first, *reversed(path)])
    return [individual for (individual,) in groups]


def _pairs(link: Link, bound: tuple[Var, ...]) -> Query:
    clause = link.clause
    return Query(link.condition, bound, (*link.whole, *link.part), "rows", max(clause.threshold, 0.0), rule=clause.rule)


def cycle_error(stratum: Stratum, path: Sequence[Row]) -> InputError:
    """For individuals that each rest on the next, of which the last is the first again."""
    conclusion = stratum.links[0].clause.conclusion
    names = [show_term(conclusion.relation.attribute.name, args) for args in path]
    names = names if len(names) <= _LONGEST_NAMED else [*names[:6], "...", *names[-5:]]
    message = f"the facts have a cycle: {names[0]} rests on {', which rests on '.join(names[1:])}"
    return InputError(message, conclusion.span, "A sum up a tree has no value then. Remove one of these links.")
