"""A trace as plain records: what fired, against what, why it won, and the arithmetic."""

from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

from expert.engine.provenance.trace import SHOWN, Effect, Tracer, TraceStep
from expert.engine.strategies import Match
from expert.explain import wording
from expert.explain.arithmetic import pairwise, product
from expert.explain.figures import figure, rounded
from expert.model.rules import Action, Verb
from expert.model.terms import Role, Statement, show_term
from expert.values import Value, show, to_json


class TracedMatch(NamedTuple):
    """A match in the conflict set."""

    rule: str
    premise: float
    bindings: dict[str, Value]

    def __str__(self) -> str:
        return f"{self.rule} ({', '.join(map(show, self.bindings.values()))})" if self.bindings else self.rule


def show_bindings(bindings: dict[str, Value]) -> str:
    return ", ".join(f"{name} = {show(value)}" for name, value in bindings.items())


class Change(NamedTuple):
    """What one support did to a statement's certainty. One that was withdrawn has no strength."""

    rule: str
    statement: str
    strength: float | None
    before: float
    after: float
    arithmetic: str
    kind: str = "support"  # or an "addend" of a total, or "mass" on some of a frame's values


class Firing(NamedTuple):
    cycle: int
    rule: str
    text: str  # IF ... THEN ...
    bindings: dict[str, Value]
    premise: float
    conflict_set: list[TracedMatch]  # best first; of a large one, the best few
    conflict_size: int
    reason: str
    changes: list[Change]
    actions: list[str]
    withdrawn: list[Change]  # supports that were withdrawn afterwards
    beaten: list[str]  # its rivals in an exclusive group

    def to_json(self) -> dict[str, Any]:
        lists = {name: [each._asdict() for each in getattr(self, name)] for name in ("changes", "withdrawn")}
        rivals = [each._asdict() | {"bindings": _json(each.bindings)} for each in self.conflict_set]
        return self._asdict() | lists | {"bindings": _json(self.bindings), "conflict_set": rivals}


def _json(bindings: dict[str, Value]) -> dict[str, object]:
    return {name: to_json(value) for name, value in bindings.items()}


def firings(tracer: Tracer) -> list[Firing]:
    candidate, text = cache(_candidate), cache(wording.show_rule)
    found = []
    for number, cycle in enumerate(tracer.cycles, 1):
        rule, winner = cycle.match.rule, candidate(cycle.match)
        withdrawals = tracer.withdrawals.get(number, ())
        firing = Firing(
            cycle=number,
            rule=rule.name,
            text=text(rule),
            bindings=winner.bindings,
            premise=winner.premise,
            conflict_set=list(map(candidate, [*cycle.conflict_set, *cycle.beaten][:SHOWN])),
            conflict_size=cycle.conflict_size + len(cycle.beaten),
            reason=_reason(cycle),
            changes=[_change(rule.name, effect, _arithmetic(cycle, effect)) for effect in cycle.effects],
            actions=list(_actions(cycle.actions)),
            withdrawn=[_change(clause.rule.name, effect, "withdrawn") for clause, effect in withdrawals if clause.rule],
            beaten=[match.rule.name for match in cycle.beaten],
        )
        found.append(firing)
    return found


def _candidate(match: Match) -> TracedMatch:
    return TracedMatch(match.rule.name, rounded(match.premise), match.bindings)


def _reason(cycle: TraceStep) -> str:
    group = cycle.match.rule.group
    if not (cycle.beaten and group):
        return cycle.reason
    won = f"{cycle.contest_reason}, in the exclusive group {group.name}"
    return won if cycle.conflict_size == 1 else f"{cycle.reason}; and {won}"


def _change(rule: str, effect: Effect, arithmetic: str) -> Change:
    statement, strength = effect.statement, None if effect.strength is None else rounded(effect.strength)
    figures = strength, rounded(effect.before), rounded(effect.after)
    return Change(rule, wording.show_statement(statement), *figures, arithmetic, statement.relation.role or "support")


def _arithmetic(cycle: TraceStep, effect: Effect) -> str:
    assert cycle.reading and effect.strength is not None
    if effect.statement.relation.role == Role.ADDEND:
        return ""
    text = product(cycle.reading, cycle.match.premise, effect.strength)
    if effect.supports < 2:
        return text
    after = figure(effect.after)
    if effect.recursive:
        return f"{text}; in a cycle the best support counts: {after}"
    value, worked = pairwise(effect.before, effect.strength)
    if abs(value - effect.after) < 1e-9:
        return f"{text}; combined: {worked} = {after}"
    return f"{text}; combined with {figure(effect.before)}: {after}"  # another calculus, or a replaced support


def _actions(log: Iterable[tuple[Action, Any]]) -> Iterable[str]:
    for action, found in log:
        if action.relation:
            statement, cf = Statement(action.relation, action.relation.term(found[:-1])), found[-1]
            yield f"{action.verb} {statement}" + (
                f" CF {figure(cf)}" if cf != 1 and action.verb != Verb.RETRACT else ""
            )
        elif action.verb == Verb.CALL:
            yield f"CALL {show_term(found[0], found[1:-1])}"
        else:
            yield f'PRINT "{found}"' if action.verb == Verb.PRINT else action.verb
