"""Rules and groups, from syntax trees."""

import re
from collections.abc import Iterator

from expert.compile.conclusions import read_conclusions
from expert.compile.conditions import ConditionReader
from expert.compile.declarations import HeaderOptions
from expert.language.mistakes import rewriting
from expert.language.syntax import BlockItem, Name, RuleItem, Word
from expert.language.writing import in_quotes
from expert.model.diagnostics import Diagnostic, InputError, suggest
from expert.model.logic import (
    Atom,
    Constraint,
    Expression,
    fetching,
    is_computed,
    leaves,
    sources,
    used,
)
from expert.model.rules import Conclusion, Group, Rule, Verb, wildcards
from expert.model.scope import binds, unbound
from expert.program.program import Program
from expert.uncertainty.certainty import TINY

ALWAYS = Constraint((1, 1), ("=",))
"""The premise of a LET."""

_RULE_OPTIONS = ("PRIORITY", "THRESHOLD", "CF", "FOR EACH")
_GROUP_OPTIONS = ("PRIORITY", "THRESHOLD", "EXCLUSIVE", "PER", "STRATEGY")
_BARE_OPTION = r" (EXCLUSIVE$|(?:EXCLUSIVE,? )?(?:(?:PRIORITY|THRESHOLD) -?[0-9.]|PER \?|STRATEGY [a-z]).*)"


def _refuse_options_in_name(name: Word) -> None:
    """`GROUP rates EXCLUSIVE` would be a group of that name, in which every rule fires."""
    if isinstance(name, Name) and (found := re.search(_BARE_OPTION, name.text)):
        meant = f"{name.text[: found.start()]} ({found[1].replace('EXCLUSIVE ', 'EXCLUSIVE, ')})"
        raise InputError.of([rewriting("a group's options go in parentheses", name.span, meant, in_quotes(name.text))])


def read_group(block: BlockItem, reader: ConditionReader) -> Group:
    if not block.name:
        raise InputError("a GROUP needs a name", block.span, "For example: GROUP pricing (PRIORITY 10):")
    _refuse_options_in_name(block.name)
    options = HeaderOptions(block.options, _GROUP_OPTIONS, reader)
    per = options.variables("PER")
    return Group(
        block.name.text,
        options.number("PRIORITY"),
        options.certainty("THRESHOLD"),
        options.flag("EXCLUSIVE") or bool(per),
        per,
        options.names("STRATEGY"),
        block.span,
    )


def read_rule(
    item: RuleItem, name: str, index: int, group: Group | None, threshold: float | None, reader: ConditionReader
) -> Rule:
    """`threshold` is that of its group or file."""
    options = HeaderOptions(item.options, _RULE_OPTIONS, reader) if item.options else None
    if options and (own := options.certainty("THRESHOLD")) is not None:
        threshold = own
    # Below a threshold of 0 a comparison may fail and still be part of a match, so it cannot fix a term's value.
    reader.matches_days, reader.shares_values = True, not threshold or threshold > 0
    if group and group.per:
        reader.variables.update({var.name.casefold(): var for var in group.per})
    rule = Rule(name, index, item.span, reader.whole(item.premise) if item.premise else ALWAYS)
    rule.syntax = item
    rule.group, rule.threshold = group, threshold
    rule.meta = item.meta
    rule.because = item.because
    rule.specificity = reader.tests
    cf = None
    if options:
        rule.priority, rule.each, cf = (
            options.number("PRIORITY"),
            options.variables("FOR EACH"),
            options.certainty("CF"),
        )
    reader.totals_bind = False
    found, actions = read_conclusions(item.conclusions, reader, cf, rule.meta)
    rule.conclusions, rule.actions = tuple(found), tuple(actions)
    weights = [each.cf for each in found] + [action.cf for action in actions if action.verb == Verb.ASSERT]
    rule.cf = max([abs(cf) if isinstance(cf, float) else 1.0 for cf in weights], default=1.0)
    if reader.places or (group and group.per):
        _check_variables(rule, reader)
    for conclusion in found:
        _check_not_circular(rule, conclusion)
        if item.row and item.row.policy in ("UNIQUE", "FIRST"):
            conclusion.relation.attribute.unique = True
    _check_masses(rule)
    return rule


def _check_variables(rule: Rule, reader: ConditionReader) -> None:
    owner, bound = f"rule {rule.name}", binds(rule.premise)
    rule.variables = tuple(sorted(var for var in bound if not var.internal))
    reader.require_bound(unbound(rule.premise) | (set(rule.each) - bound), owner)
    for conclusion in rule.conclusions:
        _check_expressions(rule, [*conclusion.columns, conclusion.cf], reader)
    for action in rule.actions:
        _check_expressions(rule, [x for x in (*action.operands, action.cf) if x not in wildcards(action)], reader)
    for var in rule.group.per if rule.group else ():
        if var not in bound:
            message = f"{owner} gives {var.name} no value, but its group chooses a winner for each {var.name}"
            raise InputError(message, rule.span, f"Use {var.name} in one of its conditions.")


def _check_expressions(rule: Rule, expressions: list[Expression], reader: ConditionReader) -> None:
    whole = fetching(rule.premise, expressions)
    reader.require_bound(unbound(whole) | (used(expressions) - binds(whole)), f"rule {rule.name}")


def _check_not_circular(rule: Rule, conclusion: Conclusion) -> None:
    relation, columns = conclusion.relation, conclusion.columns
    if not relation.valued or not is_computed(columns[-1]):
        return
    inputs = used(columns[-1:])
    for condition in (rule.premise, *sources(columns[-1:])):
        for atom, _ in leaves(condition):
            if _same_term(atom, conclusion) and atom.columns[-1] in inputs and atom.columns[-1] != columns[-1]:
                name = relation.attribute.name
                raise InputError(
                    f"rule {rule.name} computes {name} from itself",
                    conclusion.span,
                    f"To add to a total, write {name} += 10. To change a fact, write DO SET {name} = {name} + 10.",
                )


def _same_term(atom: Atom, conclusion: Conclusion) -> bool:
    return atom.relation is conclusion.relation and atom.columns[:-1] == conclusion.columns[:-1]


def unknown_rules(program: Program) -> Iterator[Diagnostic]:
    """Each PREFER or DEFER that names no rule."""
    actions = [action for rule in program.rules for action in rule.actions if action.verb in (Verb.PREFER, Verb.DEFER)]
    names = {program.reflection.symbol(rule.name): rule.name for rule in program.rules} if actions else {}
    for _, _, (subject,), _, span in actions:
        if not is_computed(subject) and subject not in names:
            yield Diagnostic(f"there is no rule called {subject}", span, suggest(str(subject), names.values()))


def _check_masses(rule: Rule) -> None:
    masses: dict[object, float] = {}
    for relation, columns, cf, span in rule.conclusions:
        if relation.attribute.frame and isinstance(cf, float):
            term = relation, columns[:-1]
            masses[term] = masses.get(term, 0) + abs(cf)
            if masses[term] > 1 + TINY:
                message = f"rule {rule.name} puts a mass of {masses[term]:g} on {relation.attribute.name}"
                raise InputError(message, span, "The CFs that one rule gives a FRAME may add up to 1 at most.")
