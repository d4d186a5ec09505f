"""A finished run."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from expert.api.view import View
from expert.engine.case import Case
from expert.engine.strategies import BACKWARD, chain
from expert.model.logic import Condition

if TYPE_CHECKING:
    from expert.display.results import Trace
    from expert.engine.backward.chaining import BackwardChainer
    from expert.inputs.questions import Question


class Result(View):
    """What a rulebase made of some facts. The trace and the explanations are worked out when they are asked for."""

    __slots__ = ("_backward", "_forward", "_trace")

    def __init__(self, case: Case, backward: "BackwardChainer | None" = None) -> None:
        self.case, self._backward = case, backward
        self._forward = None if backward else case
        self._trace: Trace | None = None

    def _ready(self, condition: Condition | None = None) -> Case:
        if self._backward and condition:
            self._backward.pursue(condition)
        elif not self._backward:
            self.case.demand(condition)
        return self.case

    def _complete(self) -> Case:
        if self._forward is None:
            self._forward = self.case.again()
            self._forward.conclude()
        return self._forward

    @property
    def doubtful_reading(self) -> Case | None:
        """For the checker: a case that has read the facts. None if the rules are known to use every one of them."""
        return self.case

    @property
    def trace(self) -> "Trace":
        """The firings in order, each with its conflict set, why it won, and its arithmetic."""
        case = self.case  # first, since a subclass may make it on demand
        if self._trace is None:
            from expert.display.results import Trace
            from expert.explain.trace import firings

            if case.tracer is None:
                case = case.again(traced=True)
                if self._backward:
                    self._trace_backward(case)
                else:
                    case.run()
            assert case.tracer
            self._trace = Trace(firings(case.tracer))
        return self._trace

    def _trace_backward(self, case: Case) -> None:
        from expert.engine.backward.chaining import BackwardChainer

        backward = BackwardChainer(case)
        backward.needs(case.goals)
        assert case.tracer
        case.resolver.strategies = chain(case.resolver.named or BACKWARD)
        case.tracer.conclusions(dict.fromkeys(backward.concluded()))

    @property
    def missing(self) -> "list[Question]":
        """The unknown inputs that could still change the goals."""
        from expert.engine.backward.questions import Inquiry
        from expert.explain.open_questions import open_questions

        case, asserted = self.case.again(), self.case.asserted
        inquiry = Inquiry(case)
        inquiry.supplied |= {relation.attribute for relation in asserted}
        return [each for each in open_questions(case, case.goals, asked=inquiry) if each.relation not in asserted]

    def to_json(self, trace: bool = False) -> dict[str, Any]:
        found: dict[str, Any] = {"facts": _each(self.facts)}
        if trace:
            found["fired"] = _each(self.trace)
        conclusions = [
            {"statement": str(c), "cf": c.cf, "word": c.word, "advice": c.advice}
            for c in self.conclusions
            if c.goal or c.advice
        ]
        return found | {
            "output": self.output,
            "contradictions": _each(self.contradictions),
            "conclusions": conclusions,
            "caveats": self.caveats,
            "fingerprint": self._program.fingerprint(),
        }

    _repr_pretty_ = View._repr_pretty_  # or IPython would take the `__repr__` below

    def __repr__(self) -> str:
        best = [repr(finding.fact) for finding in self.conclusions[:6]]
        return f"<Result {', '.join(best[:5])}{', ...' * (len(best) > 5)}>"


def _each(records: Iterable[Any]) -> list[dict[str, Any]]:
    return [record.to_json() for record in records]
