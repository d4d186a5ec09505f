"""Which changes are responsible for a case's new answer, going by the rules that fired under each version."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from expert.diff.changes import RuleChange
from expert.diff.meaning import concluded_by, read_by
from expert.model.logic import leaves
from expert.model.names import fold
from expert.model.rules import Rule, Verb
from expert.program.program import Program


class Blame:
    """A change is a suspect for a goal only if the goal depends on something that it concludes or declares.

    Of the suspects, those are named whose rules fired under one version only, or fired and conclude something else.
    Failing those, the declarations are named, and the edited rules that fired under both.
    """

    def __init__(self, programs: Iterable[Program], changes: Sequence[RuleChange]) -> None:
        self.changes = changes
        self._sources: dict[str, set[str]] = defaultdict(set)  # the attributes that each one is worked out from
        self._targets: dict[Rule, set[str]] = defaultdict(set)
        self._suspects: dict[frozenset[str], set[RuleChange]] = {}
        self._by_rule: dict[tuple[int, int], list[RuleChange]] = defaultdict(list)  # by version and index
        self._declarations = [change for change in changes if not _watched(change)]
        for program in programs:
            self._add_dependencies(program)
        for change in changes:
            for version, rules in enumerate((change.old_rules, change.new_rules)):
                for rule in rules:
                    self._by_rule[version, rule.index].append(change)

    def watched(self, version: int) -> tuple[int, ...]:
        """The indexes of the rules whose firing must be known; version 0 is the old one."""
        return tuple(index for own, index in self._by_rule if own == version)

    def _add_dependencies(self, program: Program) -> None:
        for clause in (*program.clauses, *program.on_demand):
            target = fold(clause.conclusion.relation.attribute.name)
            self._sources[target].update(fold(atom.relation.attribute.name) for atom, _ in leaves(clause.premise))
            if clause.rule:
                self._targets[clause.rule].add(target)
        for rule, premise, _ in program.triggers:
            self._targets[rule] |= concluded_by(rule)
            for target in concluded_by(rule):
                self._sources[target].update(
                    read_by(rule), (fold(a.relation.attribute.name) for a, _ in leaves(premise))
                )

    def _suspects_for(self, goals: frozenset[str]) -> set[RuleChange]:
        if goals not in self._suspects:
            reached, frontier = set(goals), set(goals)
            while frontier := {source for name in frontier for source in self._sources[name]} - reached:
                reached |= frontier
            self._suspects[goals] = {change for change in self.changes if not goals or self._reaches(change, reached)}
        return self._suspects[goals]

    def _reaches(self, change: RuleChange, attributes: set[str]) -> bool:
        rules = *change.old_rules, *change.new_rules
        if not rules:
            return change.attribute is None or change.attribute in attributes
        return any(_steers(rule) or self._targets[rule] & attributes for rule in rules)

    def of_case(
        self, goals: frozenset[str], old_fired: Collection[int], new_fired: Collection[int]
    ) -> list[RuleChange]:
        """`goals` are the folded attributes whose answers changed; none if only a problem or a printed line did."""
        suspects = self._suspects_for(goals)
        fired = [(0, index) for index in old_fired] + [(1, index) for index in new_fired]
        involved = dict.fromkeys(change for key in fired for change in self._by_rule[key] if change in suspects)

        def is_decisive(change: RuleChange) -> bool:
            pairs = zip(change.old_rules, change.new_rules, strict=True)
            return not change.same_effects or any((a.index in old_fired) != (b.index in new_fired) for a, b in pairs)

        found = list(filter(is_decisive, involved)) or [*involved, *(c for c in self._declarations if c in suspects)]
        # A case that failed, say by dividing by zero, has no record of what fired.
        return found or [change for change in self.changes if change in suspects]


def _watched(change: RuleChange) -> bool:
    """Whether a change concerns rules whose firing can be observed, which that of meta-rules cannot."""
    return any(not rule.meta for rule in (*change.old_rules, *change.new_rules))


def _steers(rule: Rule) -> bool:
    return rule.meta or any(action.verb == Verb.HALT for action in rule.actions)
