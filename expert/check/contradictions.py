"""Contradictions: rules that can conclude a statement and its denial, or two values of a term that has one."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence

from expert.check.context import CheckContext, Facts
from expert.check.findings import CheckFinding, cite
from expert.check.formulas import Formula, both, literals, members
from expert.check.implications import Implication, all_compete
from expert.check.index import Overlapping
from expert.check.redundancy import subsuming_pairs
from expert.engine.case import Case
from expert.explain.findings import Contradiction, contradictions
from expert.model.rules import Rule

MOST_PAIRS = 20_000
"""How many pairs of certain rules with clashing conclusions are looked into."""


def contradicting_rules(context: CheckContext, implications: Sequence[Implication]) -> Iterator[CheckFinding]:
    terms: dict[Hashable, list[Implication]] = defaultdict(list)
    for each in implications:
        if each.relation and each.weighed:
            rivals = each.relation.valued and each.relation.attribute.single
            terms[each.relation, each.columns[:-1] if rivals else each.columns].append(each)
    search = _CertainRules(context)
    yield from search.on_own_facts()
    for group in (group for group in terms.values() if not all_compete(group)):
        if len({each.sign for each in group}) > 1 and not all(each.certain for each in group):
            yield from _both_ways(context, group)
        yield from search.among([each for each in group if each.certain])


def _both_ways(context: CheckContext, group: Sequence[Implication]) -> Iterator[CheckFinding]:
    """Report uncertain rules for and against one statement whose premises are equivalent.

    Rules for and against that rest on different evidence are normal.
    """
    done: set[int] = set()
    for wide, narrow in subsuming_pairs(context, [each.premise for each in group], done):
        first, second = group[wide], group[narrow]
        opposed = wide < narrow and first.columns == second.columns and first.sign != second.sign
        if not opposed or (first.certain and second.certain) or first.competes_with(second):
            continue
        if context.solver().implies(first.premise, second.premise):
            done.add(narrow)
            message = f"{_pair(first, second)} take the same evidence both for and against '{first.text}'"
            rules, hint = (second.rule, first.rule), "Keep one, or look for a missing NOT."
            yield CheckFinding(
                "contradiction", message, second.span, hint, rules, context.firing(first.premise, *rules)
            )


class _CertainRules:
    """Finds certain conclusions that clash. A clash is reported only once a run on inputs alone has shown it."""

    def __init__(self, context: CheckContext) -> None:
        self.context, self.pairs = context, MOST_PAIRS
        self.seen: set[frozenset[Rule]] = set()  # the rules of each clash on the rulebase's own facts

    def among(self, group: Sequence[Implication]) -> Iterator[CheckFinding]:
        """The clashes among the conclusions about one term.

        Rules that clash only when each has evidence of its own get one note in all. It becomes a fault if a single
        rule is in every such clash, since its author evidently kept the others apart.
        """
        doubtful: tuple[Implication, Implication, Facts] | None = None
        culprits = _sharing_a_verdict(group)
        reported: set[int] = set()
        for earlier, later in _candidates(group):
            self.pairs -= 1
            if self.pairs < 0 or self.context.runs <= 0:
                self.context.stop()
                break
            first, second = group[earlier], group[later]
            if later in reported or frozenset((first.rule, second.rule)) in self.seen:
                continue
            if (facts := self._overlap(first, second)) is not None:
                reported.add(later)
                yield _finding("contradiction", first, second, facts)
            elif (culprits or not doubtful) and (
                facts := self._case(both(first.premise, second.premise), first, second)
            ) is not None:
                doubtful, culprits = doubtful or (first, second, facts), culprits & {earlier, later}
        if doubtful and not reported:
            yield _finding(
                "contradiction" if culprits and not self.context.stopped else "possible-contradiction", *doubtful
            )

    def _overlap(self, first: Implication, second: Implication) -> Facts | None:
        """Facts for a clash in which the two premises share their evidence, or one leads to the other."""
        own, other = ({part.variable for part in literals(each.premise)} for each in (first, second))
        if own <= other or other <= own or (own & other and first.sign != second.sign):
            return self._case(both(first.premise, second.premise), first, second)
        domains, is_input = self.context.premises.domains, self.context.completion.is_input
        for each, rest in (second, own - other), (first, other - own):  # one premise may lead to the other
            if all(is_input(domains[variable]) for variable in rest):
                continue
            if (facts := self._case(each.premise, first, second)) is not None:
                return facts
        return None

    def _case(self, formula: Formula, first: Implication, second: Implication) -> Facts | None:
        def shows(case: Case) -> bool:
            return any(_between(c, first, second) or _between(c, second, first) for c in contradictions(case))

        return self.context.example(formula, shows)

    def on_own_facts(self) -> Iterator[CheckFinding]:
        case = self.context.run(()) if self.context.program.facts else None
        for found in contradictions(case) if case else ():
            rules = [*found.rules[1], *found.rules[0]]
            if rules and frozenset(rules) not in self.seen:
                self.seen.add(frozenset(rules))
                message = f"on the rulebase's own facts, {found}"
                hint = "Correct a FACT, or keep the rules apart with UNLESS."
                yield CheckFinding("contradiction", message, rules[0].span, hint, rules, ())


def _sharing_a_verdict(group: Sequence[Implication]) -> set[int]:
    """The places of the conclusions that another rule reaches too."""
    counts = Counter((each.columns, each.sign) for each in group)
    return {place for place, each in enumerate(group) if counts[each.columns, each.sign] > 1}


def _candidates(group: Sequence[Implication]) -> Iterator[tuple[int, int]]:
    """The pairs whose conclusions clash, and whose premises may hold together."""
    saying: dict[Hashable, int] = defaultdict(int)
    affirming, competing = 0, defaultdict[object, int](int)
    for place, each in enumerate(group):
        saying[each.columns, each.sign] |= 1 << place
        affirming |= (each.sign > 0) << place
        if each.contest is not None:
            competing[each.contest] |= 1 << place
    if len(saying) < 2:
        return
    overlapping = Overlapping([each.premise for each in group])
    for later, each in enumerate(group):
        clashing = saying[each.columns, -each.sign] | (affirming & ~saying[each.columns, 1] if each.sign > 0 else 0)
        clashing &= ~competing[each.contest] & ((1 << later) - 1)
        yield from ((earlier, later) for earlier in members(clashing and clashing & overlapping(each.premise)))


def _between(found: Contradiction, one: Implication, other: Implication) -> bool:
    assert one.relation
    supporting, opposing = found.rules
    return found.attribute is one.relation.attribute and one.rule in supporting and other.rule in opposing


def _pair(first: Implication, second: Implication) -> str:
    if first.rule is second.rule:
        return f"two conclusions of rule {first.rule.name}"
    return f"rule {second.rule.name} and {cite(first.rule, second.rule)}"


def _finding(code: str, first: Implication, second: Implication, facts: Facts) -> CheckFinding:
    said = [f"'{'NOT ' * (each.sign < 0)}{each.text}'" for each in (second, first)]
    message = f"{_pair(first, second)} can make both {said[0]} and {said[1]} certain"
    hint = "Keep them apart with another condition or UNLESS, put them in an EXCLUSIVE group, or lower a CF."
    return CheckFinding(code, message, second.span, hint, (second.rule, first.rule), facts)
