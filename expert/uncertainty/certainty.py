"""The certainty algebra of MYCIN: how certainty factors are compared, combined and put into words.

Each rule that fires gives its conclusion one support, from -1 to 1. The measure of belief, MB, is 1 - product(1 - s)
over the positive supports, and the measure of disbelief, MD, is the same over the negative ones. A calculus turns the
supports into one certainty, and MYCIN's is (MB - MD) / (1 - min(MB, MD)). Products do not depend on the order of their
factors, so neither does the answer.
"""

from collections.abc import Callable, Mapping, Sequence
from math import prod
from typing import TYPE_CHECKING, Protocol, TypeVar

from expert.model.diagnostics import InputError
from expert.plugins import Registry

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Figure = TypeVar("Figure", float, "NDArray[np.float64]")
"""One number, or a NumPy column of them."""

DIGITS = 12
TINY = 0.5 * 10.0**-DIGITS
"""Anything smaller rounds to 0."""
CERTAIN = 1 - TINY
"""Anything larger rounds to 1."""
ALMOST = 1 - 10.0**-DIGITS
"""The most that uncertain supports can add up to."""
CONTRADICTED = float("0")
"""The certainty of a contradiction: equal to 0, and told from other zeros with `is`."""

WORDS = {
    "definitely not": -1.0,
    "almost certainly not": -0.8,
    "probably not": -0.6,
    "maybe not": -0.4,
    "unknown": 0.0,
    "maybe": 0.4,
    "probably": 0.6,
    "almost certainly": 0.8,
    "definitely": 1.0,
}
WEAK, TOO_WEAK = 0.2, "too weak to tell"


def bar(threshold: float) -> float:
    """The bar that a certainty must clear to be above a threshold once rounded. A threshold of -1 admits -1."""
    return -2.0 if threshold <= -1 else threshold + TINY


def word(cf: float, words: Mapping[str, float] = WORDS) -> str:
    """The word for a certainty. The words for 1, 0 and -1 are kept for just those values.

    Any other certainty gets the nearest word of its sign, and of two as near the more cautious. One within 0.2 of 0
    is too weak to tell, unless the rulebase has a word of its own down there.

    >>> word(0.56), word(-0.2), word(0.99), word(1)
    ('probably', 'too weak to tell', 'almost certainly', 'definitely')
    """
    cf = round(cf, DIGITS)
    fitting = [name for name, value in words.items() if value == cf or (value * cf > 0 and abs(value) < 1)]
    if abs(cf) <= WEAK:
        fitting = [name for name in fitting if abs(words[name]) <= WEAK]
    if not fitting and abs(cf) > WEAK:  # the author's words leave this side out
        return word(cf)
    return min(fitting, key=lambda name: (round(abs(words[name] - cf), DIGITS), abs(words[name])), default=TOO_WEAK)


def doubts(supports: Sequence[float]) -> tuple[float, float]:
    """What the supports leave open on each side: 1 - MB and 1 - MD."""
    return prod(1 - s for s in supports if s > 0), prod(1 + s for s in supports if s < 0)


def change_in_belief(prior: float, posterior: Figure) -> Figure:
    """The certainty factor that moves a prior probability to a posterior, or to each in a column of them."""
    change = posterior - prior
    room: Figure = (change > 0) * (1 - prior) + (change < 0) * prior + (change == 0)
    return change / room


class Calculus:
    """A way to combine a statement's supports. `function` sees only uncertain ones, two or more of them."""

    def __init__(self, function: Callable[[Sequence[float]], float]) -> None:
        self.function = function

    def combine(self, supports: Sequence[float]) -> float:
        """A statement's certainty. A certain support outweighs all doubts, and two that differ contradict."""
        if len(supports) == 1 and -CERTAIN < supports[0] < CERTAIN:
            return supports[0]
        proved, refuted = max(supports) > CERTAIN, min(supports) < -CERTAIN
        if proved or refuted:
            return CONTRADICTED if proved and refuted else 1.0 if proved else -1.0
        cf = self.function(sorted(supports))
        if not -1 <= cf <= 1:
            raise InputError(f"the calculus gave {cf}, which is not a certainty from -1 to 1")
        return 0.0 if -TINY < cf < TINY else max(-ALMOST, min(ALMOST, cf))

    def with_recursion(self, supports: Sequence[float], best: float) -> float:
        """Belief is the greater of the other supports' and the best recursive one's; disbelief counts as usual."""
        through_cycle = self.combine([best, *(s for s in supports if s < 0)])
        return max(through_cycle, self.combine(supports)) if supports else through_cycle


class ProductFormula(Protocol):
    def __call__(self, open_for: Figure, open_against: Figure) -> Figure: ...


class ProductCalculus(Calculus):
    """A calculus that is a formula of 1 - MB and 1 - MD. The formula serves numbers and NumPy columns alike.

    Each of those is a product, of 1 - |support| over the supports for or against. With hundreds of supports both can
    underflow to 0. A `scale_free` formula depends only on their ratio, which is still found then.
    """

    def __init__(self, formula: ProductFormula, scale_free: bool = False) -> None:
        super().__init__(self._of_tiny_products)
        self.formula, self.scale_free = formula, scale_free

    def combine(self, supports: Sequence[float]) -> float:
        open_for = open_against = 1.0
        for support in supports:
            if support > 0.0:
                open_for *= 1.0 - support
            else:
                open_against *= 1.0 + support
        if open_for < 1e-11 or open_against < 1e-11:  # at or near certainty, where the general rules apply
            return super().combine(supports)
        if open_against == 1.0 or open_for == 1.0:
            return supports[0] if len(supports) == 1 else open_against - open_for
        cf = self.formula(open_for, open_against)
        return 0.0 if -TINY < cf < TINY else cf

    def _of_tiny_products(self, supports: Sequence[float]) -> float:
        """Multiply roots of the factors, so that nothing underflows, and scale both products before undoing that."""
        root = len(supports) // 20 + 1 if self.scale_free else 1  # twenty whole factors stay above the least float
        open_for = prod((1 - s) ** (1 / root) for s in supports if s > 0)
        open_against = prod((1 + s) ** (1 / root) for s in supports if s < 0)
        scale = max(open_for, open_against) if self.scale_free else 1
        return float(self.formula((open_for / scale) ** root, (open_against / scale) ** root))


def _mycin(open_for: Figure, open_against: Figure) -> Figure:
    """(MB - MD) / (1 - min(MB, MD)), with the greater product found by arithmetic so that columns work too."""
    difference = open_against - open_for
    return difference / (0.5 * (open_for + open_against + abs(difference)))


def _mb_md(open_for: Figure, open_against: Figure) -> Figure:
    return open_against - open_for


CALCULI: Registry[Calculus] = Registry(
    "calculus", "expert.calculi", lambda entry: entry if isinstance(entry, Calculus) else Calculus(entry)
)
CALCULI.add("mycin", ProductCalculus(_mycin, scale_free=True))
CALCULI.add("mb-md", ProductCalculus(_mb_md))
CALCULI.add("strongest", lambda supports: max(0, *supports) + min(0, *supports))
