"""How the evidence moved a probability, as the lines of an explanation."""

from collections.abc import Callable, Iterator

from expert import bayes
from expert.model.logic import Working
from expert.probability.evidence import Observed, belief

MOST_WEIGHED = 100
"""How many findings an explanation weighs, each at the cost of one query."""
MOST_SHOWN = 10
_NO_MOVE = 1e-12


def account(
    observed: Observed, measure: Callable[[Observed], bayes.Estimate], bars: bool = True, is_belief: bool = False
) -> list[Working]:
    """The prior, each finding with the difference that leaving it out would make, and the posterior."""
    with observed.blaming():
        prior, posterior = measure(Observed(observed.ground, {})), measure(observed)
    if not observed.findings:
        return [_line("prior", prior, bars), Working("no evidence moves it")]
    weighed = _findings(observed, measure, posterior, bars)
    lines = [_line("prior", prior, bars), *weighed, _line("posterior", posterior, bars)]
    return [*lines, _change(prior, posterior)] if is_belief else lines


def _findings(
    observed: Observed, measure: Callable[[Observed], bayes.Estimate], posterior: bayes.Estimate, bars: bool
) -> Iterator[Working]:
    findings = sorted(observed.findings, key=lambda term: term.name)
    without = {term: measure(observed.without(term)) for term in findings[:MOST_WEIGHED]}
    ranked = sorted(without, key=lambda term: -round(abs(posterior - without[term]), 12))
    for term in ranked[:MOST_SHOWN]:
        first, *others = sorted(observed.findings[term].items(), key=lambda entry: -entry[1])
        move, statement = posterior - without[term], term.statement(first[0])
        if abs(move) > _NO_MOVE * abs(posterior):
            note = f"{'raises' if move > 0 else 'lowers'} it from the {short(without[term])} that it would be otherwise"
            yield Working(note, move if bars else None, statement)
        else:
            yield Working("makes no difference" + ", given the other findings" * (len(findings) > 1), None, statement)
        yield from (Working("counts with the finding above", None, term.statement(value)) for value, _ in others)
    if rest := ranked[MOST_SHOWN:]:
        yield Working(f"{len(rest)} more, none of which moves it by over {abs(posterior - without[rest[0]]):.2g}")
    if rest := findings[MOST_WEIGHED:]:
        yield Working(f"{len(rest):,} more, which count but are not weighed here")


def _line(label: str, estimate: bayes.Estimate, bars: bool) -> Working:
    error = estimate.standard_error
    label += "" if error is None else f" (sampled, with a standard error of {error:.2g})"
    return Working(label, float(estimate)) if bars else Working(f"{label}: {short(estimate)}")


def short(number: float) -> str:
    """A number to four digits, or to more if it would otherwise lose a whole digit or show as 1."""
    number = float(f"{number:.12g}")
    texts = (f"{number:.{digits}g}" for digits in range(4, 13))
    return next((text for text in texts if text != "1" and "e+0" not in text), f"{number:.12g}")


def _change(prior: float, posterior: float) -> Working:
    room, cf = f"(1 - {short(prior)})" if posterior > prior else short(prior), belief(prior, posterior)
    arithmetic = f"({short(posterior)} - {short(prior)}) / {room} = {short(cf)}"
    return Working(f"change in belief: {arithmetic}" if cf else "no change in belief")
