"""The conjuncts of a premise. They are cached, since the engine compiles a query for each object that is new to it."""

from expert.engine.backward.sequence import sequence
from expert.engine.engine import Engine
from expert.model.logic import Binding, Condition, Var
from expert.model.scope import conjuncts


def as_written(engine: Engine, premise: Condition) -> list[Condition]:
    return engine.memo(conjuncts, id(premise), premise)


def as_matched(engine: Engine, premise: Condition, binding: Binding) -> list[Condition]:
    """A premise's conjuncts, ordered so that each has the variables that it needs."""
    return engine.memo(_reordered, (id(premise), *binding), as_written(engine, premise), premise, set(binding))


def _reordered(parts: list[Condition], premise: Condition, bound: set[Var]) -> list[Condition]:
    return [parts[parts.index(part.condition)] for part in sequence(premise, bound)]
