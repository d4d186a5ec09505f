"""Conflict-resolution strategies. Each is a sort key for matches: the least comes first."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from expert.model.logic import Var
from expert.model.rules import Rule
from expert.model.terms import Row
from expert.plugins import Registry
from expert.uncertainty.certainty import DIGITS

FORWARD = ("highest-cf",)
BACKWARD = ("highest-cf", "premise-cf")


class Match:
    """A triggered rule, as a strategy sees it."""

    __slots__ = ("ages", "last_fired", "premise", "rule", "values", "variables")

    def __init__(
        self, rule: Rule, premise: float, ages: tuple[int, ...] = (), variables: Sequence[Var] = (), values: Row = ()
    ) -> None:
        self.rule = rule
        self.premise = premise  # its certainty
        self.ages = ages  # when each of its facts arrived; newer is greater
        self.last_fired = 0  # the cycle in which the rule last fired, or 0
        self.variables, self.values = variables, values

    @property
    def bindings(self) -> dict[str, Any]:
        return {var.name: value for var, value in zip(self.variables, self.values, strict=True) if not var.anonymous}


class Strategy(NamedTuple):
    """A sort key, and what it looks at: the "rule" alone, its "history", the "match", or (a plug-in) "anything"."""

    key: Callable[[Match], Any]
    reads: str = "anything"
    name: str = ""


def _first_match(match: Match) -> Any:
    return match.rule.index, sorted(match.ages), match.ages


def _recency(match: Match) -> Any:
    # Newest facts first, as in OPS5's LEX. If those tie, the closing 0 makes the match with more facts come first.
    return [*sorted([-age for age in match.ages]), 0]


STRATEGIES: Registry[Strategy] = Registry(
    "strategy", "expert.strategies", lambda entry: entry if isinstance(entry, Strategy) else Strategy(entry)
)
STRATEGIES.add("first-match", Strategy(_first_match, "match"))
STRATEGIES.add("highest-cf", Strategy(lambda match: -round(match.rule.cf, DIGITS), "rule"))
STRATEGIES.add("premise-cf", Strategy(lambda match: -round(match.premise, DIGITS), "match"))
STRATEGIES.add("specificity", Strategy(lambda match: -match.rule.specificity, "rule"))
STRATEGIES.add("recency", Strategy(_recency, "match"))
STRATEGIES.add("refractoriness", Strategy(lambda match: match.last_fired, "history"))


def chain(names: Iterable[str]) -> tuple[Strategy, ...]:
    """The named strategies, up to first-match, which always ends a chain."""
    found = [STRATEGIES.get(name)._replace(name=STRATEGIES.key(name)) for name in (*names, "first-match")]
    return tuple(found[: [strategy.name for strategy in found].index("first-match") + 1])


def precedence(rule: Rule) -> tuple[float, float]:
    """Group priority, then rule priority, as a sort key."""
    return -rule.group.priority if rule.group else 0, -rule.priority
