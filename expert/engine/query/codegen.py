"""Code generation: a premise's planned steps as nested Python loops and tests."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, assert_never, cast

from expert.engine.memory import Table
from expert.engine.query.meaning import belief_bar, worth
from expert.engine.query.range_tree import RangeTree
from expert.engine.query.runtime import NAMESPACE
from expert.engine.query.source import SourceWriter, Subqueries
from expert.engine.query.steps import (
    Join,
    JoinMethod,
    Requirement,
    Step,
    StepKind,
    aggregate_outputs,
    requirement,
    step_kind,
)
from expert.engine.query.summaries import Accumulator, Partition, Rows, RunningTally, SortedRows
from expert.engine.query.views import MaterializedView
from expert.model.logic import (
    Aggregate,
    Atom,
    Condition,
    Constraint,
    Expression,
    Lookup,
    Var,
    children,
    leaves,
    together,
    used,
    variables,
)
from expert.model.scope import assignment
from expert.uncertainty.certainty import TINY, bar

_DEEPEST_LOOPS = 15  # Python allows 20 nested blocks; any further loops go into one generator expression


@lru_cache(maxsize=4096)
def compiled(source: str) -> Callable[..., Any]:
    """The object called `function` that some generated source defines."""
    namespace: dict[str, Any] = dict(NAMESPACE)
    exec(source, namespace)
    function: Callable[..., Any] = namespace["function"]
    return function


_INDEXES: dict[JoinMethod, Callable[[Table], Accumulator]] = {  # the equal keys come just before any ordered ones
    JoinMethod.ALL: partial(Partition, -1, Rows),
    JoinMethod.BETWEEN: partial(Partition, -2, SortedRows),
    JoinMethod.OVERLAPPING: partial(Partition, -3, partial(RangeTree, "MAX")),
}


@lru_cache(maxsize=1024)
def _shared_view(
    condition: Condition,
    parameters: tuple[Var, ...],
    columns: tuple[Expression, ...],
    threshold: float,
    kind: JoinMethod | str,
    subquery: Subqueries,
) -> object:
    """One view for all the queries that read the same thing: an index for a kind of join, or else an aggregate."""

    def search(part: Condition, bound: tuple[Var, ...], outputs: tuple[Expression, ...]) -> Any:
        return subquery(part, bound, outputs, threshold, False)

    if isinstance(kind, JoinMethod):
        return MaterializedView(condition, parameters, columns, search, _INDEXES[kind])
    from expert.engine.query.correlated import CorrelatedAggregate

    plain = MaterializedView(condition, parameters, columns, search, partial(RunningTally, kind))
    return CorrelatedAggregate.of(kind, plain, search) or plain


class Writer(SourceWriter):
    """Writes one query. Call `step` for each step in order, and then `body`."""

    def step(self, step: Step) -> None:
        condition, new = step.condition, sorted(step.shared - self.names.keys())
        if step.join:
            self._join(step, step.join, new)
            return
        match action := step_kind(step, self.names.keys()):
            case StepKind.WEIGH:
                self._weigh(step)
            case StepKind.TEST | StepKind.ASSIGN:
                self._compare(cast(Constraint, condition))
            case StepKind.SCAN:
                self._scan_memory(step, cast(Atom, condition))
            case StepKind.AGGREGATE:
                self._aggregate(cast(Aggregate, condition))
            case StepKind.LOOKUP:
                self._look_up(step, cast(Lookup, condition), new[0])
            case StepKind.ALTERNATIVES:
                self._candidates(condition, tuple(new))
                self._weigh(step)
            case _:
                assert_never(action)

    def _scan_memory(self, step: Step, atom: Atom) -> None:
        places, key = self.key(atom)
        if places and self.structural:  # as the rounds of a recursion are, where a key that has no rows is common
            rows = self.local("r")
            self.lines += [("let", rows, f"{self.index(atom, places)}.get({key})"), ("if", rows, "")]
            self.scan(step, rows, places)
        elif places:
            self.scan(step, f"{self.index(atom, places)}.get({key}, EMPTY)", places)
        else:
            self.scan(step, self.fetch(f"m.tables[{self.constant(atom.relation)}]"))

    def _look_up(self, step: Step, lookup: Lookup, value: Var) -> None:
        call, cf = f"{self.constant(lookup.function)}(m, {self.statement(lookup.args)})", self.local("c")
        self.lines.append(("for", f"{self.bind(value)}, {cf}", f"{call}.items()"))
        self._require(cf, step)

    def scan(self, step: Step, rows: str, matched: Sequence[int] = ()) -> None:
        """Loop over rows that are known to fit the atom in the `matched` places."""
        assert isinstance(step.condition, Atom)
        self._before_loop()
        targets, tests = [], []
        for place, column in enumerate(step.condition.columns):
            if place in matched:
                targets.append("_")
            elif isinstance(column, Var) and column not in self.names:
                targets.append(self.bind(column))
            else:
                targets.append(self.local("w"))
                tests.append(("if", f"{targets[-1]} == {self.value(column)}", ""))
        cf = self.local("c")
        row = f"({''.join(f'{target}, ' for target in targets)})"
        self.lines += [("for", row, rows) if self.structural else ("for", f"{row}, {cf}", f"{rows}.items()"), *tests]
        if self.in_exception and step.condition.relation.concluded:
            self.lines.append(("let", cf, f"1.0 if {cf} is CONTRADICTED else {cf}"))
        self._require(cf, step)

    def _before_loop(self) -> None:
        """Do now what would otherwise be done again in every turn of the loop."""
        for atom in self.matched:
            if id(atom) in self.aged:
                self.age(atom)
        while len(self.certainties) > 1:
            a, b, least = self.certainties.pop(), self.certainties.pop(), self.local("c")
            self.lines.append(("let", least, f"{a} if {a} < {b} else {b}"))
            self.certainties.append(least)

    def _candidates(self, condition: Condition, new: tuple[Var, ...]) -> None:
        """Loop over the values that any branch offers; the condition as a whole is weighed afterwards."""
        if branches := children(condition):
            calls = [self.call(branch, new, self.threshold, self.in_exception) for branch in branches]
        else:  # such as IS KNOWN, which any statement that it reads may satisfy
            calls = [self.call(atom, new, -1.0, False) for atom, _ in leaves(condition)]
        targets = "".join([f"{self.bind(var)}, " for var in new])
        self.lines.append(("for", f"({targets})", "{" + ", ".join(f"**{call}" for call in calls) + "}"))

    def _aggregate(self, aggregate: Aggregate) -> None:
        outputs = aggregate_outputs(aggregate, self.names.keys())
        function, threshold = aggregate.function, max(self.threshold, 0.0)
        if self.checked:
            tally = f"Tally({self.constant(function)}, {self.call(aggregate.condition, outputs, threshold, False)})"
        else:
            tally = self._view(aggregate.condition, outputs, threshold, function)[0]
        found, expected = self.local("n"), self.names.get(aggregate.result)  # as an argument, it may be bound already
        self.lines.append(("for", found, f"{tally}.result()"))
        if expected:
            self.lines.append(("if", f"{found} == {expected}", ""))
        self.names.setdefault(aggregate.result, found)

    def _view(
        self, condition: Condition, columns: Sequence[Expression], threshold: float, kind: JoinMethod | str
    ) -> tuple[str, int]:
        """Source that reads a view's summary, and how many parameters the view has."""
        parameters = tuple(sorted((variables(condition) | used(columns)) & self.names.keys()))
        view = _shared_view(condition, parameters, tuple(columns), threshold, kind, self.subquery)
        return f"{self.constant(view)}.read(m, {self.row(parameters)})", len(parameters)

    def _join(self, step: Step, join: Join, new: Sequence[Var]) -> None:
        self._before_loop()
        keys = together(list(join.equal)), *join.keys
        index, parameters = self._view(step.condition, (*new, *keys), self.threshold, join.method)
        probes = ", ".join("None" if probe is None else self.value(probe) for probe in join.probes)
        rows = f"{index}.part({self.row(join.equal.values())}).{join.method}({probes})"
        targets, cf = ["_"] * parameters + [self.bind(var) for var in new] + ["_"] * len(keys), self.local("c")
        self.lines.append(("for", f"({', '.join(targets)}), {cf}", rows))
        self.certainties.append(cf)

    def _compare(self, compare: Constraint) -> None:
        if found := assignment(compare, self.names.keys()):
            value = self.value(found[1])
            self.lines.append(("let", self.bind(found[0]), value))
        elif compare.operators:
            names = [self._named(operand) for operand in compare.operands]
            for k, sign in enumerate(compare.operators):
                left, right = compare.operands[k : k + 2]
                self.lines.append(("if", self.comparison(sign, left, right, names[k : k + 2]), ""))

    def _named(self, expression: Expression) -> str:
        """A name for a value, so that a test may mention it twice and compute it once."""
        source = self.value(expression)
        if not source.isidentifier():
            self.lines.append(("let", name := self.local("n"), source))
            return name
        return source

    def _weigh(self, step: Step) -> None:
        value = worth(step.condition, self, self.in_exception)
        if step.gate or self.structural:  # it is 1 or 0, so it need not enter the minimum
            self.lines.append(("if", value, ""))
            return
        cf = self.local("c")
        self.lines.append(("let", cf, value))
        self._require(cf, step)

    def _require(self, cf: str, step: Step) -> None:
        if self.structural:
            return
        self.certainties.append(cf)
        if isinstance(step.condition, Atom) and not step.whole:
            self.matched.append(step.condition)
        match needed := requirement(step, self.threshold):
            case Requirement.BELIEVED:
                self.lines.append(("if", f"{cf} > {belief_bar(self.threshold)!r}", ""))
            case Requirement.KNOWN:
                self.lines.append(("if", cf, ""))
            case Requirement.ANY:
                pass
            case _:
                assert_never(needed)

    def skip_repeats(self, outputs: Sequence[str]) -> None:
        """Have the innermost loop pass over the outputs that it has given, without building a row to find that out.

        It pays where a relation is joined with itself, which gives most rows many times over.
        """
        last = max(k for k, line in enumerate(self.lines) if line[0] == "for")
        inner = [name for name in outputs if name in re.findall(r"\w+", self.lines[last][1])]
        only_tests_follow = all(kind == "if" for kind, _, _ in self.lines[last + 1 :])
        if len(inner) == 1 and all(map(str.isidentifier, outputs)) and only_tests_follow:
            key = "".join(f"{name}, " for name in outputs if name not in inner)
            self.setup.append("given = {}")
            self.lines.insert(last + 1, ("if", f"{inner[0]} not in met", ""))
            self.lines.insert(last, ("let", "met", f"given.get(({key})) or given.setdefault(({key}), {{}})"))
            self.lines.append(("let", "_", f"met.setdefault({inner[0]})"))

    def body(self, ending: Sequence[str], depth: int, leave: str) -> str:
        """The loops and tests, then `ending` with the certainty in `p`. `leave` gives up, outside any loop."""
        out: list[str] = []
        for kind, first, second in self._within_block_limit():
            indent = "    " * depth
            if kind == "for":
                out.append(f"{indent}for {first} in {second}:")
                depth, leave = depth + 1, "continue"
            else:
                out.append(f"{indent}{first} = {second}" if kind == "let" else f"{indent}if not ({first}): {leave}")
        first, *rest = self.certainties or ["1.0"]
        last = [f"p = {first}", *(f"if {cf} < p: p = {cf}" for cf in rest)]
        if self.threshold < 0:
            last.append(f"if p <= {bar(self.threshold)!r} or {-TINY!r} < p < {TINY!r}: {leave}")
        return "\n".join([*out, *("    " * depth + line for line in (*last, *ending))])

    def _within_block_limit(self) -> list[tuple[str, str, str]]:
        loops = [k for k, line in enumerate(self.lines) if line[0] == "for"]
        if len(loops) <= _DEEPEST_LOOPS:
            return self.lines
        head, tail = self.lines[: loops[_DEEPEST_LOOPS - 1]], self.lines[loops[_DEEPEST_LOOPS - 1] :]
        words = {
            w
            for kind, first, _ in tail
            if kind != "if"
            for w in first.replace("(", "").replace(")", "").replace(",", " ").split()
        }
        names = f"({', '.join(sorted(words - {'_'}))},)"
        forms = {"for": "for {} in {}", "let": "for {} in [{}]", "if": "if ({}){}"}
        return [*head, ("for", names, f"({names} {' '.join(forms[kind].format(a, b) for kind, a, b in tail)})")]
