"""A condition compiled into a function of working memory."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import count
from typing import Any

from expert.engine.memory import SMALL, Memory
from expert.engine.query.codegen import Writer, compiled
from expert.engine.query.planner import Planner
from expert.engine.query.source import Age
from expert.engine.query.steps import Step, split
from expert.model.diagnostics import InputError
from expert.model.logic import Atom, Condition, Constraint, Expression, Var, leaves, operands, used
from expert.model.rules import Rule
from expert.model.scope import ALWAYS, binds
from expert.values import ComputeError

FAULTS = (TypeError, ArithmeticError)
Plan = Callable[..., Any]
_LONG_SEARCH = 32  # in steps, as the planner reckons them
_OFTEN = 8

_FORMS = {  # what a query starts with, what it does with each match, and what it returns
    "best": ("out = -2.0", ["if p >= 1.0: return p", "if p > out: out = p"], "return out if out > -2.0 else 0.0"),
    "rows": ("out = {}", ["row = {row}", "if row not in out or p > out[row]: out[row] = p"], "return out"),
    "row": (
        "out = {}",
        ["row = {row}", "if p >= 1.0: return {{row: p}}", "if p > out.get(row, -2.0): out[row] = p"],
        "return out",
    ),
    "witness": (
        "out, best = {}, 0.0",
        ["if p >= 1.0: return {{{row}: p}}", "if p > best: out, best = {{{row}: p}}, p"],
        "return out",
    ),
    "each": ("", ["yield {row}, p"], "return"),
    "queue": (
        "out = []",
        [
            "ages = {1}",
            "if ages not in fired:",
            "    key = {list}",
            "    key.sort()",
            "    out.append((key, ages, {2}, p))",
            "    if len(out) == most: return out",
        ],
        "return out",
    ),
    "first": ("", ["return {row}"], "return None"),
    "new": ("", ["known[{row}] = 1.0"], "return"),
    "grow": (
        "",
        [
            "row = {row}",
            "p *= cf",
            "if p > (known[row] if row in known else 0.0) and (row not in out or p > out[row]): out[row] = p",
        ],
        "return",
    ),
}
_EXTRAS = {"new": ("known",), "grow": ("cf", "known", "out"), "queue": ("fired", "most")}


class Query:
    """Call it with a memory and the values of the `bound` variables. What it returns depends on its `form`:

    - "best": the certainty of the best match, or 0.
    - "rows": the `outputs` of each match, with the best certainty that gives them.
    - "witness": the same for just the best match.
    - "each": an iterator of (outputs, certainty).
    - "first": the outputs of the first match, or None.
    - "queue": given the ages of the matches that have `fired` and the `most` to find, a list of (sorted first
      output, second output, third output, certainty).
    - "grow": nothing; given `cf`, `known` and `out` as well, it adds to `out` the rows that beat what is known.
    - "new": nothing; where everything is certain, it adds each row to `known`, so that the new ones come last.

    A `seed` is an atom to match, before anything else, against rows that are passed last.
    """

    def __init__(
        self,
        condition: Condition,
        bound: Sequence[Var] = (),
        outputs: Sequence[Expression] = (),
        form: str = "rows",
        threshold: float | None = 0.0,
        *,
        rule: Rule | None = None,
        seed: Atom | None = None,
        in_exception: bool = False,
        checked: bool = False,
    ) -> None:
        self.condition, self.bound, self.outputs, self.form = condition, tuple(bound), tuple(outputs), form
        self.threshold, self.rule, self.seed, self.in_exception, self.checked = (
            threshold,
            rule,
            seed,
            in_exception,
            checked,
        )
        self.run: Callable[..., Any] = self._first_run
        self._twin: Query | None = None
        self._steps: list[Step] = []
        self._written: dict[object, Callable[..., Any]] = {}  # by the order of the steps

    def __call__(self, memory: Memory, *arguments: Any) -> Any:
        try:
            return self.run(memory, *arguments)
        except FAULTS:
            with self.blamed():
                return self.twin.run(memory, *arguments)

    def stream(self, memory: Memory, *arguments: Any) -> Iterator[Any]:
        """The matches of an "each" query. After a fault, those already seen may come again."""
        try:
            yield from self.run(memory, *arguments)
        except FAULTS:
            with self.blamed():
                yield from self.twin.run(memory, *arguments)

    @property
    def twin(self) -> "Query":
        """The same query with its arithmetic last, in the order written. If that fails too, the rule is at fault."""
        if self._twin is None:
            fields = self.condition, self.bound, self.outputs, self.form, self.threshold
            self._twin = Query(*fields, seed=self.seed, in_exception=self.in_exception, checked=True)
        return self._twin

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Turn a failed computation into an error that names the rule."""
        owner, span = (f"rule {self.rule.name}", self.rule.span) if self.rule else ("this", None)
        try:
            yield
        except ComputeError as error:
            raise InputError(f"{owner} {error}", span, error.hint) from error.__cause__

    def _first_run(self, memory: Memory, *arguments: Any) -> Any:
        given = self._given = {*self.bound, *used(self.seed.columns if self.seed else ())}
        self._wanted = used(self.outputs)
        self._steps = self._steps or split(self.condition, binds(self.condition, given), self.threshold or 0.0)
        joins = [step for step in self._steps if step.condition is not self.seed and not step.shared <= given]
        self.relations = {atom.relation for step in joins for atom, positive in leaves(step.condition) if positive}
        self._plain = self._compile(None, self._may_run_once)
        choices = sum(any(positive for _, positive in leaves(step.condition)) for step in joins)
        compares = any(isinstance(step.condition, Constraint) and step.shared & given for step in joins)
        searches = self._has_one_answer and any(not var.internal for step in joins for var in step.shared - given)
        self.run = self._planned_run if choices + compares > 1 or searches else self._plain
        return self.run(memory, *arguments)

    @property
    def _may_run_once(self) -> bool:
        return not self.bound and not self.seed

    @property
    def _has_one_answer(self) -> bool:
        """Whether only the certainty of the best match is wanted."""
        return self.form in ("best", "rows") and not self.seed and self._wanted <= set(self.bound)

    def _planned_run(self, memory: Memory, *arguments: Any) -> Any:
        function = memory.plans.get(self)
        if function is None:
            function = memory.plans[self] = self._plan_for(memory)
        return function(memory, *arguments)

    def _plan_for(self, memory: Memory) -> Plan:
        """Where the only large tables are the rulebase's own, one plan serves every case."""
        owners = {memory.shared.get(r, memory) for r in self.relations if len(memory.tables[r]) > SMALL}
        if not owners:
            return self._plain
        if memory not in owners:
            plans = owners.pop().plans
            return plans.get(self) or plans.setdefault(self, self._compile(memory, self._may_run_once))
        return self._until_often(self._compile(memory, True)) if self._may_run_once else self._compile(memory, False)

    def _until_often(self, plan: Plan) -> Plan:
        """A plan for a single run, which gives way to one that builds indexes if the query is run again and again."""
        runs = count(1)

        def run(memory: Memory, *arguments: Any) -> Any:
            if next(runs) == _OFTEN:
                memory.plans[self] = self._compile(memory, False)
            return plan(memory, *arguments)

        return run

    def _compile(self, memory: Memory | None, once: bool) -> Plan:
        todo = [step for step in self._steps if step.condition is not self.seed]
        contradictions_count = self.in_exception and any(relation.concluded for relation in self.relations)
        planner = Planner(self._wanted, memory, self.checked, not contradictions_count, self.threshold)
        cost, plan = planner.cheapest(todo, self._given, once)
        own = tuple(sorted({var for step in plan if not step.whole for var in step.shared} - self._given))
        follows = planner.nests and self._has_one_answer and cost > _LONG_SEARCH and bool(own)
        key = (
            follows,
            *[(step.condition if step.join or step.whole else id(step.condition), step.whole) for step in plan],
        )
        if key not in self._written:
            self._written[key] = self._following(own) if follows else self._write(plan)
        return self._written[key]

    def _following(self, own: Sequence[Var]) -> Plan:
        """Keep the best match, which the `own` variables identify, from one change of memory to the next."""
        from expert.engine.query.witnesses import BestMatch

        def search(bound: Sequence[Var]) -> Query:
            return Query(self.condition, bound, own, "witness", self.threshold, in_exception=self.in_exception)

        best = BestMatch(self.condition, self.bound, own, search)
        if self.form == "best":
            return best
        row = Query(ALWAYS, self.bound, self.outputs, "first")
        return lambda memory, *key: {row.run(memory, *key): cf} if (cf := best(memory, *key)) else {}

    def _write(self, plan: Sequence[Step]) -> Callable[..., Any]:
        writer = Writer(
            self.threshold,
            partial(subquery, checked=True) if self.checked else subquery,
            self.in_exception,
            self.checked,
        )
        writer.aged = {id(x.atom) for x in list[object](operands(self.outputs)) if isinstance(x, Age)}
        parameters = ["m", *map(writer.bind, self.bound), *_EXTRAS.get(self.form, ())]
        if self.seed:
            parameters.append("seed")
            own = next((step for step in self._steps if step.condition is self.seed), None)
            writer.scan(own or Step(self.seed, frozenset()), "seed")
        for step in plan:
            writer.step(step)
        start, each, finish = _FORMS["row" if self.form == "rows" and self._has_one_answer else self.form]
        values = [writer.value(output) for output in self.outputs]
        if self.form == "new" and self.seed and self.seed.relation in self.relations:
            writer.skip_repeats(values)
        row = "(" + "".join(f"{value}, " for value in values) + ")"
        ending = [line.format(*values, row=row, list=values and f"[{values[0][1:-1]}]") for line in each]
        body = writer.body(ending, 2, finish)
        source = [
            f"def function({', '.join(f'k{k}' for k in range(len(writer.constants)))}):",
            f"    def query({', '.join(parameters)}):",
            *(f"        {line}" for line in ("S = m.slots" * ("S[" in body), start, *writer.setup)),
            body,
            f"        {finish}",
            "    return query",
        ]
        function: Callable[..., Any] = compiled("\n".join(source))(*writer.constants)
        return function


def subquery(
    condition: Condition,
    bound: tuple[Var, ...],
    outputs: tuple[Expression, ...] | None,
    threshold: float,
    in_exception: bool,
    checked: bool = False,
) -> Query:
    """What generated code calls for a part of a premise: its rows or, with no `outputs`, its best certainty."""
    form = "best" if outputs is None else "rows"
    return Query(condition, bound, outputs or (), form, threshold, in_exception=in_exception, checked=checked)
