"""The last step of compiling: from rules to ordered clauses, goals and slots."""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING

from expert.compile.clauses import Clauses
from expert.compile.stratification import stratify
from expert.model.diagnostics import InputError, suggest
from expert.model.names import fold
from expert.model.rules import Clause, Group
from expert.model.terms import Attribute
from expert.program.program import Program

if TYPE_CHECKING:
    from expert.functions.frames import Frame


def link(
    program: Program, frames: Mapping[Attribute, "Frame"], defaults: Sequence[Clause], without: Collection[str]
) -> None:
    """Complete a program from its rules, leaving out the groups named in `without`."""
    off = {_group(program, name) for name in without}
    active = [rule for rule in program.rules if rule.group not in off]
    program.dormant = {c.relation.attribute for r in program.rules if r.group in off for c in r.conclusions}
    program.metas = [rule for rule in active if rule.meta]
    collected = Clauses(program.metas, frames)
    for rule in active:
        if not rule.meta:
            collected.add(rule)
    program.clauses = [*collected.clauses, *defaults]
    program.triggers, program.contests = collected.triggers, collected.contests
    if program.networks:
        from expert.probability.linking import network_clauses

        program.clauses += network_clauses(program.networks, program)
    program.order = stratify(program.clauses, program.on_demand)
    program.meta_facts = program.reflection.facts(program.rules)
    program.has_goals = bool(program.goals)
    program.goals = program.goals or program.final_conclusions()
    concluded = program.order.heads
    for relation, row in (*concluded, *program.order.named):
        if None not in row:
            program.slot(relation, row)


def _group(program: Program, name: str) -> Group:
    if fold(name) not in program.groups:
        names = [group.name for group in program.groups.values()]
        hint = suggest(name, names) or (f"The groups are {', '.join(names)}." if names else "")
        raise InputError(f"there is no group called '{name}'", hint=hint)
    return program.groups[fold(name)]
