"""Canonical forms: equal for two rules that mean the same, even if they were compiled in different rulebases.

Layout, comments, a rule's name and reason, the names of its variables, the letter case of attributes and the order
of the parts of AND and OR make no difference.
"""

from dataclasses import fields
from typing import NamedTuple, get_args

from expert.model.diagnostics import Span
from expert.model.logic import (
    And,
    AtLeast,
    Condition,
    Constraint,
    Lookup,
    Or,
    Var,
    leaves,
    sources,
)
from expert.model.names import fold
from expert.model.rules import Rule
from expert.model.terms import Attribute, Relation
from expert.values import NUMBER

_MIRRORED = {">": "<", ">=": "<="}


class Meaning(NamedTuple):
    premise: str
    effects: str  # conclusions and actions
    options: str  # its own priority and FOR EACH


def meaning_of(rule: Rule) -> Meaning:
    numbers: dict[Var, int] = {}
    premise = canonical(rule.premise, numbers)
    effects = _unordered(rule.conclusions, numbers) + canonical(rule.actions, numbers)
    per = rule.group.per if rule.group else ()
    return Meaning(premise, effects, canonical((rule.meta, rule.priority, rule.each, per), numbers))


def canonical(part: object, numbers: dict[Var, int] | None = None) -> str:
    """A condition, expression or value as text. Variables are numbered in `numbers`; without it all are `?`."""
    match part:
        case Var():
            return "?" if numbers is None else f"?{numbers.setdefault(part, len(numbers))}"
        case Relation():
            return f"{canonical(part.attribute)}:{part.valued:d}{part is part.attribute.sets:d}"
        case Attribute():
            return repr(fold(part.name))
        case Span():
            return ""
        case int() | float():
            return NUMBER.write(part)
        case frozenset():
            return _unordered(tuple(part), numbers)
        case tuple():
            return f"({','.join([canonical(each, numbers) for each in part])})"
    return _condition(part, numbers) if isinstance(part, get_args(Condition)) else repr(part)


def _condition(condition: Condition, numbers: dict[Var, int] | None) -> str:
    name = type(condition).__name__
    match condition:
        case And(parts) | Or(parts):
            return name + _unordered(parts, numbers)
        case AtLeast(count, parts):
            return f"{name}{count}{_unordered(parts, numbers)}"
        case Constraint(operands, operators) if operators and set(operators) <= _MIRRORED.keys():
            return canonical(Constraint(operands[::-1], tuple(_MIRRORED[sign] for sign in operators[::-1])), numbers)
        case Lookup(function, args, value):
            return repr(function.show(("?",) * len(args))) + canonical((args, value), numbers)
    return name + canonical(tuple([getattr(condition, field.name) for field in fields(condition)]), numbers)


def _unordered(parts: tuple[object, ...], numbers: dict[Var, int] | None) -> str:
    if numbers is None:
        return f"({','.join(sorted(map(canonical, parts)))})"
    return canonical(tuple(sorted(parts, key=canonical)) if len(parts) > 1 else parts, numbers)


def concluded_by(rule: Rule) -> frozenset[str]:
    """The folded names of the attributes that a rule concludes or acts on."""
    relations = [each.relation for each in rule.conclusions] + [action.relation for action in rule.actions]
    return frozenset(fold(relation.attribute.name) for relation in relations if relation)


def read_by(rule: Rule) -> frozenset[str]:
    """The folded names of the attributes that a rule tests or computes with."""
    expressions = [x for each in rule.conclusions for x in (*each.columns, each.cf)]
    expressions += [x for action in rule.actions for x in (*action.operands, action.cf)]
    conditions = rule.premise, *sources(expressions)
    return frozenset(fold(atom.relation.attribute.name) for each in conditions for atom, _ in leaves(each))
