"""Which further answers could take away the belief in a goal: a polarity analysis of the rules below it."""

from collections.abc import Iterator

from expert.model.logic import Condition, leaves
from expert.model.rules import Clause
from expert.model.terms import Relation, Statement, meet
from expert.program.program import Program

_Read = tuple[Statement, bool]
"""A pattern that the goal depends on, and whether more belief in it can only help the goal."""


def threats(program: Program, goal: Condition) -> set[Relation]:
    """The relations that some path of rules reads against the goal. An answer about any other can only help it.

    A relation that rules conclude or that has a default is among them, since an answer could override that.
    """
    queue = list(_reads(goal, True))
    seen = set(queue)
    for statement, helps in queue:
        new = set(_below(program, statement, helps)) - seen
        seen |= new
        queue += new
    return {statement.relation for statement, helps in seen if not helps or statement.relation.concluded}


def _reads(condition: Condition, helps: bool) -> Iterator[_Read]:
    return ((atom.statement({}), helps and positive) for atom, positive in leaves(condition))


def _below(program: Program, statement: Statement, helps: bool) -> Iterator[_Read]:
    relation, row = statement
    contested = relation.valued and relation.attribute.single  # another certain value would contradict it
    for clause in program.order.clauses(relation, relation.term(statement.args) if contested else row):
        if meet(clause.conclusion.pattern, row) is not None:
            yield from _reads(clause.premise, helps and _only_supports(clause) and not (contested and None in row))
        elif not clause.fallback:
            yield from _reads(clause.premise, False)
    for trigger in program.triggers:
        if any(action.relation for action in trigger.rule.actions):  # actions may do anything, in any order
            yield from _reads(trigger.premise, False)


def _only_supports(clause: Clause) -> bool:
    cf = clause.conclusion.cf
    return bool(clause.rule) and isinstance(cf, float) and cf > 0 and clause.threshold >= 0
