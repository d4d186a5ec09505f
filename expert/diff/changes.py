"""What differs in meaning between two versions of a rulebase."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from expert.api.rulebase import Rulebase
from expert.diff.declarations import declarations
from expert.diff.meaning import Meaning, meaning_of
from expert.diff.pairing import Pair, out_of_order, pair_rules
from expert.language.printer import write_body, write_header
from expert.model.rules import Rule
from expert.program.program import Program
from expert.values import show


@dataclass(frozen=True, eq=False)
class RuleChange:
    """One difference: a rule, a setting that several rules are under, or a declaration."""

    kind: Literal["added", "removed", "edited", "moved"]
    subject: str  # such as "rule 3" or "DEFAULT rate"
    old: str = ""  # as text
    new: str = ""
    old_rules: tuple[Rule, ...] = ()  # the rules that it concerns
    new_rules: tuple[Rule, ...] = ()
    attribute: str | None = None  # a declaration's attribute, folded; None if it may bear on any
    same_effects: bool = False  # only when its rules fire has changed, and not what they conclude

    def __str__(self) -> str:
        return f"{self.subject} ({self.kind})"

    def to_json(self) -> dict[str, object]:
        return {"kind": self.kind, "subject": self.subject, "old": self.old or None, "new": self.new or None}


def changes_between(old: Rulebase, new: Rulebase) -> list[RuleChange]:
    """The differences that could change an answer: rules in the new order, then removed ones, then declarations."""
    olds, news = _active(old.program), _active(new.program)
    meanings = {rule: meaning_of(rule) for rule in (*olds, *news)}
    pairs = pair_rules(olds, news, meanings)
    paired = {rule for pair in pairs for rule in pair}
    kept = [pair for pair in pairs if meanings[pair[0]] == meanings[pair[1]]]
    found = [_edited(*pair, meanings) for pair in pairs if meanings[pair[0]] != meanings[pair[1]]]
    found += [RuleChange("added", _title(r), new=_text(r), new_rules=(r,)) for r in news if r not in paired]
    found += [*_moved(pairs, set(kept)), *_changed_settings(kept)]
    found.sort(key=lambda change: change.new_rules[0].index)
    taken = {change.subject for change in found}  # an unnamed rule's number may have passed to another rule
    for rule in (rule for rule in olds if rule not in paired):
        subject = "old " * (_title(rule) in taken) + _title(rule)
        found.append(RuleChange("removed", subject, old=_text(rule), old_rules=(rule,)))
    return found + list(_changed_declarations(old, new))


def _active(program: Program) -> list[Rule]:
    """The rules that are not switched off."""
    live = {*program.metas, *(clause.rule for clause in program.clauses), *(each.rule for each in program.triggers)}
    return [rule for rule in program.rules if rule in live]


def _title(rule: Rule) -> str:
    return f"rule {rule.name}"


def _text(rule: Rule) -> str:
    return f"{write_header(rule.syntax)} " * bool(rule.syntax.options) + write_body(rule.syntax)


def _edited(old: Rule, new: Rule, meanings: Mapping[Rule, Meaning]) -> RuleChange:
    same_effects = meanings[old].effects == meanings[new].effects
    return RuleChange("edited", _title(new), _text(old), _text(new), (old,), (new,), same_effects=same_effects)


def _moved(pairs: Sequence[Pair], unedited: set[Pair]) -> Iterator[RuleChange]:
    """Order matters only within an exclusive group, and among rules that act."""
    rivals: dict[str, list[Pair]] = defaultdict(list)
    for old, new in pairs:
        if old.group and new.group and old.group.exclusive and new.group.exclusive:
            rivals[f"group {new.group.name}"].append((old, new))
        elif new.actions:
            rivals["actions"].append((old, new))
    for members in rivals.values():
        for old, new in out_of_order(members):
            if (old, new) in unedited:
                yield RuleChange("moved", _title(new), "", _text(new), (old,), (new,), same_effects=True)


def _changed_settings(pairs: Sequence[Pair]) -> Iterator[RuleChange]:
    """One change for all the rules that a THRESHOLD or a group's options affect alike."""
    renamed: dict[str, str] = {}  # each old group's name in the new version, going by its first rule
    affected: dict[tuple[str, str], list[Pair]] = defaultdict(list)
    for old, new in pairs:
        exclusive = old.group and new.group and old.group.exclusive
        regrouped = (
            exclusive
            and old.group
            and new.group
            and renamed.setdefault(old.group.name, new.group.name) != new.group.name
        )
        if regrouped or _settings(old) != _settings(new):
            affected[_settings(old, named=True), _settings(new, named=True)].append((old, new))
    for (before, after), members in affected.items():
        olds, news = zip(*members, strict=True)
        others = f" and {len(news) - 1:,} more" if len(news) > 1 else ""
        yield RuleChange(
            "edited", f"options of {_title(news[0])}{others}", before, after, olds, news, same_effects=True
        )


def _settings(rule: Rule, named: bool = False) -> str:
    options = [f"THRESHOLD {show(rule.threshold or 0)}"]
    if group := rule.group:
        options += [f"GROUP {group.name}"] * named + ["EXCLUSIVE"] * group.exclusive
        options += [f"PRIORITY {show(group.priority)}"] * bool(group.priority)
        options += [f"STRATEGY {', '.join(group.strategy)}"] * bool(group.strategy)
    return ", ".join(options)


def _changed_declarations(old: Rulebase, new: Rulebase) -> Iterator[RuleChange]:
    olds, news = declarations(old), declarations(new)
    for key, declared in (olds | news).items():
        before, after = (side[key].lines if key in side else {} for side in (olds, news))
        if before.keys() != after.keys():
            kind: Literal["added", "removed", "edited"] = (
                "edited" if before and after else "added" if after else "removed"
            )
            gone, come = (
                "\n".join(line for line in one if line not in other)
                for one, other in ((before, after), (after, before))
            )
            yield RuleChange(kind, declared.subject, gone, come, attribute=declared.attribute)
