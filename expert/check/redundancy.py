"""Duplicate and subsumed rules."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import islice

from expert.check.context import CheckContext
from expert.check.findings import CheckFinding, cite
from expert.check.formulas import Formula, members
from expert.check.implications import Implication, all_compete
from expert.check.index import Narrower

MOST_COMPARED = 50
"""With how many likely rules each rule is compared."""


def subsuming_pairs(context: CheckContext, formulas: Sequence[Formula], done: set[int]) -> Iterator[tuple[int, int]]:
    """The places of each formula and of a narrower one that implies it.

    A narrow one that the caller adds to `done` is not paired again.
    """
    narrower, left = Narrower(formulas), -1
    for wide, formula in enumerate(formulas):
        likely = narrower(formula) & left & ~(1 << wide)
        if likely.bit_count() > MOST_COMPARED:
            context.stop()
        for narrow in islice(members(likely), MOST_COMPARED):
            if context.solver().implies(formulas[narrow], formula):
                yield wide, narrow
                left &= ~((narrow in done) << narrow)


def redundant_rules(context: CheckContext, implications: Sequence[Implication]) -> Iterator[CheckFinding]:
    groups: dict[Hashable, list[Implication]] = defaultdict(list)
    for each in implications:
        groups[each.relation, each.columns, each.sign or each.cf, len(each.rule.each)].append(each)
    for group in (group for group in groups.values() if not all_compete(group)):
        done: set[int] = set()
        for wide, narrow in subsuming_pairs(context, [each.premise for each in group], done):
            general, special = group[wide], group[narrow]
            if general.competes_with(special) or general.rule.floor > special.rule.floor:
                continue
            same = context.solver().implies(general.premise, special.premise)
            if wide < narrow if same else _subsumes(general, special):
                done.add(narrow)
                finding = _duplicate(general, special) if same else _subsumed(general, special)
                rules = special.rule, general.rule
                yield finding._replace(rules=rules, example=context.firing(special.premise, *rules))


def _subsumes(general: Implication, special: Implication) -> bool:
    """Whether a rule with a narrower premise is redundant beside a more general one.

    It is not if only the narrower rule is certain, or if the general one is in an exclusive group.
    """
    exclusive = general.rule.group and general.rule.group.exclusive
    return general.weighed and not exclusive and (general.certain or not special.certain)


def _duplicate(first: Implication, second: Implication) -> CheckFinding:
    if first.relation is None:
        effect = "its actions are done twice"
    elif first.relation.attribute.total:
        effect = f"{first.relation.attribute.name} is added to twice"
    elif first.certain or first.relation.attribute.fuzzy:
        effect = f"it adds nothing to '{first.text}'"
    else:
        effect = f"the same evidence counts twice for '{first.text}'"
    other = "itself" if first.rule is second.rule else cite(first.rule, second.rule)
    return CheckFinding(
        "duplicate", f"rule {second.rule.name} repeats {other}, so {effect}", second.span, "Keep one of them."
    )


def _subsumed(general: Implication, special: Implication) -> CheckFinding:
    message = f"rule {special.rule.name} fires only when {cite(general.rule, special.rule)} does"
    if general.certain:
        hint = f"Remove it, or give rule {general.rule.name} the condition that it lacks."
        return CheckFinding("subsumed", f"{message}, so it adds nothing to '{special.text}'", special.span, hint)
    hint = f"Keep rule {general.rule.name} out of this case with UNLESS, or put the two in an EXCLUSIVE group."
    return CheckFinding(
        "subsumed", f"{message}, so their shared evidence counts twice for '{special.text}'", special.span, hint
    )
