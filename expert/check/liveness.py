"""Dead code in a rulebase: rules that can never fire, conclusions that nothing uses, and goals out of reach."""

from collections.abc import Iterator

from expert.check.context import CheckContext
from expert.check.findings import CheckFinding
from expert.check.formulas import STEPS, both
from expert.check.premises import individuals
from expert.check.usage import is_declared, patterns_read, word_in
from expert.language.writing import show_condition
from expert.model.diagnostics import listing
from expert.model.graphs import reach
from expert.model.logic import (
    And,
    AtLeast,
    Atom,
    Condition,
    Not,
    Or,
    Unless,
    Weighted,
    children,
    leaves,
    sources,
)
from expert.model.rules import Clause, Rule
from expert.model.scope import conjuncts
from expert.model.terms import Statement
from expert.program.order import Stratum
from expert.program.program import Program
from expert.values import show

_CHAIN_STEPS = 500_000  # for following premises down through other rules, shared among all rules


def impossible_premises(context: CheckContext) -> Iterator[CheckFinding]:
    """Premises that contradict themselves, need a denial that nothing gives, or need what no rules can conclude."""
    steps = min(STEPS, _CHAIN_STEPS // (len(context.rules) + 1))
    undeniable: dict[Not, bool] = {}
    impossible: set[Rule] = set()
    for rule in context.rules:
        formula = context.premises.of(rule)
        if context.solver().refutes(formula):
            impossible.add(rule)
            yield _never_holds(context, rule)
            continue
        for denial in _denials(rule.premise):
            if denial not in undeniable:
                undeniable[denial] = _is_undeniable(context, rule, denial, steps)
            if undeniable[denial]:
                impossible.add(rule)
                yield _never_denied(context, rule, denial)
    yield from _underivable(context, impossible, steps)


def _underivable(context: CheckContext, impossible: set[Rule], steps: int) -> Iterator[CheckFinding]:
    """Premises that the rules below cannot satisfy. Of a chain of such rules, the lowest is the one to mend."""
    completion, order = context.completion.of_plain_terms, context.program.order
    derived = (rule for rule in context.rules if any(atom.relation.concluded for atom, _ in leaves(rule.premise)))
    underivable = [
        rule
        for rule in derived
        if rule not in impossible and context.solver(steps, completion).refutes(context.premises.of(rule))
    ]
    dead = impossible.union(underivable)
    for rule in underivable:
        if not any(c.rule in dead for atom, _ in leaves(rule.premise) for c in order.clauses(*atom.statement({}))):
            message = f"the premise of rule {rule.name} can never hold, given the rules that it rests on"
            hint = "No inputs lead to all that it needs. Add a rule, or ASK for a statement that may be given too."
            yield CheckFinding("never-holds", message, rule.span, hint, (rule,))


def rules_below(program: Program, *conditions: Condition) -> set[Rule]:
    """The rules that some conditions rest on, however indirectly."""
    read = (program.order.reading(atom) for condition in conditions for atom, _ in leaves(condition))
    heads = reach(filter(None, read), lambda head: head.below)
    return {clause.rule for head in heads for clause in head.clauses if clause.rule}


def _never_holds(context: CheckContext, rule: Rule) -> CheckFinding:
    premises, binding, parts = context.premises, individuals(rule), list(conjuncts(rule.premise))
    for part in parts[:50]:  # leave only the conditions that clash
        rest = [other for other in parts if other is not part]
        if context.solver().refutes(premises.formula(And(tuple(rest)), binding)):
            parts = rest
    texts = " and ".join(f"'{show_condition(part, {})}'" for part in parts)
    message = f"the premise of rule {rule.name} can never hold: {texts} "
    message += "cannot be so" if len(parts) == 1 else "exclude each other"
    attribute = next((atom.relation.attribute for part in parts for atom, _ in leaves(part)), None)
    if attribute and attribute.valued.concluded and len(parts) > 1 and not attribute.total and not attribute.fuzzy:
        message += f", while {attribute.name} has one value" * bool(context.premises.constants[attribute])
    hint = "Did you mean OR?" if len(parts) > 1 else "Look at its signs and numbers."
    if attribute and (limits := premises.limits(attribute)) and len(parts) == 1:
        hint = f"{attribute.name} runs from {show(limits[0])} to {show(limits[1])}."
    return CheckFinding(
        "never-holds", message, word_in(rule.span, attribute.name) if attribute else rule.span, hint, (rule,)
    )


def _denials(condition: Condition) -> Iterator[Not]:
    if isinstance(condition, Not):
        yield condition
    for child in children(condition):
        yield from _denials(child)


def _is_undeniable(context: CheckContext, rule: Rule, denial: Not, steps: int) -> bool:
    relation, completion = denial.atom.relation, context.completion
    attribute = relation.attribute
    if relation in completion.denied or is_declared(attribute):
        return False
    if attribute.arity and not relation.valued and not relation.concluded:  # data: it is never asked for
        return relation in completion.supplied
    formula = context.premises.formula(denial, individuals(rule))
    return relation.concluded and context.solver(steps, completion).refutes(formula)


def _never_denied(context: CheckContext, rule: Rule, denial: Not) -> CheckFinding:
    statement, written = show_condition(denial.atom, {}), show_condition(denial, {})
    message = f"'{written}' can never hold: nothing gives evidence against '{statement}'"
    hint = f"NOT needs disbelief. To mean that it has not been shown, write: UNLESS {statement}"
    return CheckFinding("never-denied", message, word_in(rule.span, denial.atom.relation.attribute.name), hint, (rule,))


def unused_rules(context: CheckContext) -> Iterator[CheckFinding]:
    program = context.program
    if not program.has_goals:
        return
    ends: list[Condition] = [*program.goals, *(trigger.premise for trigger in program.triggers)]
    ends += [meta.premise for meta in program.metas]
    ends += [c for advice in program.advice for c in (advice.condition, *sources(advice.text))]
    ends += [c for trigger in program.triggers for a in trigger.rule.actions for c in sources((*a.operands, a.cf))]
    useful = rules_below(program, *ends)
    for rule in context.rules:
        if rule not in useful and not rule.actions:
            conclusion = rule.conclusions[0]
            message = f"rule {rule.name} reaches no goal: no GOAL, ADVICE or action rests on what it concludes"
            hint = (
                f"Use it in a rule that leads to a goal, add GOAL {conclusion.relation.attribute.name}, or remove it."
            )
            yield CheckFinding("unused", message, conclusion.span, hint, (rule,))


def unused_questions(context: CheckContext) -> Iterator[CheckFinding]:
    program, usage = context.program, context.usage
    misspelled = {mention.span for mention in context.typos}
    for attribute in program.vocabulary.attributes.values() if program.rules else ():
        unread = attribute.wording and not usage.names[attribute].places and not program.networks
        if unread and attribute not in program.dormant and attribute.span not in misspelled:
            message = f"'{attribute.name}' is never asked for: no rule or goal uses it"
            yield CheckFinding("unused", message, attribute.span, "Test it in a rule, or remove the ASK.")


def unconcluded_values(context: CheckContext) -> Iterator[CheckFinding]:
    """Tested values that no rule concludes, although rules conclude other values of the same term."""
    program, misspelled, seen = context.program, {mention.span for mention in context.typos}, set()
    readers = [(rule.premise, rule.span, rule.conclusions) for rule in context.rules]
    for condition, span, conclusions in [*readers, *((each.condition, each.span, ()) for each in program.advice)]:
        for atom, exact in patterns_read(condition):
            attribute, statement = atom.relation.attribute, atom.statement({})
            refines = any(each.relation.attribute is attribute for each in conclusions)  # a kind, to a narrower kind
            if not exact or refines or statement in seen:
                continue
            seen.add(statement)
            if _is_unconcluded(context, statement) and (place := word_in(span, statement.value)) not in misspelled:
                message = f"rules conclude other values of {attribute.name}, but none concludes '{statement}'"
                hint = f"Write a rule for it or, if the user is to say, declare: ASK {attribute.name}"
                yield CheckFinding("never-concluded", message, place, hint)


def _is_unconcluded(context: CheckContext, statement: Statement) -> bool:
    relation, attribute = statement.relation, statement.attribute
    if not relation.concluded or relation.evidence is not relation or attribute.fuzzy or attribute.frame:
        return False
    if type(statement.value) is not str or context.program.order.clauses(*statement):
        return False
    ruled = any(not clause.fallback for clause in context.program.order.clauses(relation, relation.term(())))
    return ruled and not context.completion.is_supplied(statement)


def unreachable_goals(context: CheckContext) -> Iterator[CheckFinding]:
    program = context.program
    goals = [goal.statement({}) for goal in program.goals]
    reached = {g.attribute for g in goals if program.order.overlapping(*g) or context.completion.is_supplied(g)}
    for goal in {str(goal): goal for goal in goals}.values():
        whole_term = goal.value is None or goal.value is True or goal.attribute.fuzzy
        met = program.order.overlapping(*goal) or context.completion.is_supplied(goal)
        if not met and not (whole_term and goal.attribute in reached):
            hint = "Write a rule that concludes it, or ASK for it."
            yield CheckFinding("unreachable-goal", f"no rule concludes the goal '{goal}'", goal.attribute.span, hint)


def cycles(context: CheckContext) -> Iterator[CheckFinding]:
    """Report cycles of ground statements that nothing starts, or that hold an uncertain rule.

    Recursion over variables is not reported.
    """
    for stratum in context.program.order.strata:
        clauses = [clause for head in stratum.heads for clause in head.clauses] if stratum.recursive else []
        inside = [clause for clause in clauses if clause.recursive]
        rules = list(dict.fromkeys(clause.rule for clause in inside if clause.rule))
        if not inside or not all(clause.ground for clause in inside):
            continue
        names = [f"'{head}'" for head in stratum.heads if head.clauses]
        listed = listing(names, 6)
        listed += " rest on each other" if names[1:] else " rests on itself"
        weak = next((clause for clause in inside if clause.conclusion.cf != 1.0), None)
        if not _has_way_in(context, stratum, clauses):
            hint = "Conclude one of them from other evidence, or ASK for it."
            yield CheckFinding(
                "cycle", f"{listed}, and nothing starts the cycle", inside[-1].conclusion.span, hint, rules
            )
        elif weak and weak.rule:
            message = f"{listed}, so the support of rule {weak.rule.name} does not add to other evidence"
            hint = "In a cycle only the best support counts. Let the rules run one way, from evidence to conclusion."
            example = context.firing(both(*map(context.premises.of, rules[:2])), weak.rule)
            yield CheckFinding("cycle", message, weak.conclusion.span, hint, rules, example)


def _has_way_in(context: CheckContext, stratum: Stratum, clauses: list[Clause]) -> bool:
    """Whether a statement on a cycle can be given, or concluded without the cycle's help."""

    def needs_cycle(condition: Condition) -> bool:
        match condition:
            case Atom():
                head = context.program.order.reading(condition)
                return bool(head and head.clauses and head.rank == stratum.rank)
            case And(parts) | Or(parts):
                return (any if isinstance(condition, And) else all)(map(needs_cycle, parts))
            case Weighted(part) | Unless(part):
                return needs_cycle(part)
            case AtLeast(count, parts):
                return sum(not needs_cycle(part) for part in parts) < count
        return False

    supplied = any(context.completion.is_supplied(Statement(head.relation, head.pattern)) for head in stratum.heads)
    return supplied or not all(needs_cycle(clause.premise) for clause in clauses)
