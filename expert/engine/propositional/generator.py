"""Writes the function that takes a rulebase without variables from what is given to every conclusion.

For `IF age < 18 THEN risk is high CF 0.8` it writes, with `k0` for the word `high`:

    t = {}
    if len(x := T[0]) == 1: v1, = x; c1 = x[v1]
    else: v1, c1 = k1(x)
    if c1 > 5e-13 and v1 < 18:
        p = c1
        t[k0] = p * 0.8
    if more or G[1]: t = k2(t, more, G[1], confirmed)
    T[1] = t
"""

import itertools
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from expert.engine.conflict import Ranking
from expert.engine.engine import Engine
from expert.engine.propositional.analysis import is_risky
from expert.engine.propositional.index import Index, RuleCode, tests_of, useful_fields
from expert.engine.propositional.lookups import OwnTables
from expert.engine.propositional.premises import FunctionWriter, PremiseCode
from expert.engine.propositional.runtime import TermCombiner, add_up, best_bid, item_table, reads_facts
from expert.engine.propositional.schedule import Block, Loop, Stage, fixed_order, stages
from expert.engine.propositional.supports import (
    FIRED,
    Branch,
    add_support,
    adds_small_integer,
    branch_lines,
    checks,
    computes_value,
    note_firing,
    support,
)
from expert.engine.propositional.terms import (
    Bid,
    Marked,
    State,
    Supports,
    Term,
    Terms,
    UnsupportedError,
    UnusualError,
    value_of,
)
from expert.engine.strategies import FORWARD, chain
from expert.functions.defaults import Default
from expert.functions.exclusive import ExclusiveGroup
from expert.functions.totals import Total
from expert.model.logic import Lookup, fetching
from expert.model.rules import Clause, Conclusion, Rule
from expert.model.scope import ALWAYS
from expert.model.terms import Attribute, Relation, Role, Row
from expert.values import Value

Derived = tuple[State, State, Marked, Marked]
"""The final state, what is given, the given statements that rules support too, and those that hold only by DEFAULT."""
Part = Callable[[State, State, Supports, Marked, Marked], None]
"""Works out some blocks in a state."""

_ROW = "T, G, t, more, p=1.0"  # the parameters of a function for one clause
_PART = "T, G, more, confirmed, assumed"  # and of one for a part of a large rulebase
_MOST_LINES = 10_000  # in one part, since Python needs about 5 kB a line to compile it
_BIDS = Relation(Attribute("the agenda", 0), valued=True, role=Role.BID)


class Generator:
    """Writes one function. It raises UnsupportedError for a rulebase that needs the general engine.

    Code that is `watched` also records which rules fire.
    """

    def __init__(self, engine: Engine, terms: Terms, own: OwnTables, strategy: Sequence[str], watched: bool) -> None:
        self.engine, self.terms, self.watched = engine, terms, watched
        self.writer = partial(FunctionWriter, terms, own, watched)
        self.strategy = strategy or engine.program.strategy or FORWARD
        self.out = self.writer(shared=False)

    def function(self, blocks: Sequence[Block]) -> Callable[[State], Derived]:
        """The function for a whole rulebase."""
        parts = []
        for stage in itertools.chain(*blocks):
            if len(self.out.lines) > _MOST_LINES:
                parts.append(self.out.function(_PART))
                self.out = self.writer(shared=False)
            self._stage(stage)
        out = self.out
        last, out.lines = out.lines, []
        out.emit("T, more, confirmed, assumed = G.copy(), {}, {}, {}")
        out.emit(*["T[-1] = G[-1].copy()"] * bool(self.watched or self.engine.program.networks or out.own.of_items))
        out.emit(*[f"T[-1][{FIRED!r}] = []"] * self.watched, *(f"{out.constant(part)}({_PART})" for part in parts))
        out.lines += last
        out.emit("return T, G, confirmed, assumed")
        return out.function("G")

    def part(self, block: Block) -> Part:
        """The function for one block, to work it out again after an action."""
        for stage in block:
            self._stage(stage)
        return self.out.function(_PART)

    def written(self, block: Block) -> list[int]:
        """The terms that a block works out."""
        found: list[Term] = []
        for stage in stages(block):
            relation = stage.term[0]
            if relation.role is Role.BID:
                found.append((self.engine.program.contests[relation.attribute.name].winners, ()))
            elif relation.role is not Role.WINNER:
                found += [(relation, args) for args in self._arguments(stage)]
        return [self.terms[term] for term in dict.fromkeys(found)]

    def matching(self, rules: Iterable[Rule]) -> Callable[[State, State], list[Bid]]:
        """The function that lists those of some rules that hold. One in an exclusive group must have won."""
        out, contests = self.out, self.engine.program.contests
        free: list[Clause] = []
        exclusive: dict[str, set[int]] = {}
        for rule in rules:
            if rule.group and rule.group.exclusive:
                exclusive.setdefault(rule.group.name, set()).add(rule.index)
            else:
                free.append(Clause(rule, rule.premise, Conclusion(_BIDS, (rule.index,), 1.0, rule.span), rule.floor))
        out.emit("t, more = [], None")
        self._bids(free, stop=False)
        for group, own in exclusive.items():
            out.emit(f"if (bid := {out.table((contests[group].winners, ()))}) and bid[0] in {out.constant(own)}:")
            out.emit("    t.append(bid)")
        out.emit("return t")
        return out.function("T, G")

    def _stage(self, stage: Stage | Loop) -> None:
        if isinstance(stage, Loop):
            self._loop(stage)
        elif stage.value is not None:
            self._statement(stage)
        elif (role := stage.term[0].role) is Role.BID:
            self._contest(self.engine.program.contests[stage.term[0].attribute.name])
        elif stage.term[0].attribute in self.out.own.of_items and not role:
            self._of_each_item(stage)
        elif role is not Role.WINNER:
            for args in self._arguments(stage):
                self._term((stage.term[0], args), stage.clauses)

    def _arguments(self, stage: Stage) -> list[Row]:
        """A function such as a total serves all arguments. Only those that rules have supplied can have a value."""
        relation, args = stage.term
        lookup = stage.clauses[0].premise
        if None not in args:
            return [args]
        if not isinstance(lookup, Lookup) or not isinstance(lookup.function, Total) or relation.defaults:
            raise UnsupportedError("a term has computed arguments")
        return [own for source, own in self.terms if source is lookup.function.addends]

    def _combiner(self, term: Term) -> TermCombiner:
        return TermCombiner(self.terms, term, self.engine.solver.calculus(term[0]))

    def _term(self, term: Term, clauses: Sequence[Clause]) -> None:
        """Work out all of a term's values. The addends of a total are a plain list."""
        out, role = self.out, term[0].role
        out.emit("t = []" if role is Role.ADDEND else "t = {}")
        self._supports(term, clauses, listed=role is Role.ADDEND)
        if not role:
            given, combine = out.table(term, "G"), out.constant(self._combiner(term).all_values)
            out.emit(f"if more or {given}: t = {combine}(t, more, {given}, confirmed)")
        out.emit(f"{out.table(term)} = t")
        self._finish(term, clauses)

    def _of_each_item(self, stage: Stage) -> None:
        """Work out an item table. Until it is complete, `t` is by item and value together."""
        out, relation = self.out, stage.term[0]
        if stage.term[1] != (None,) or any(
            not c.rule or (c.rule.group and c.rule.group.exclusive) for c in stage.clauses
        ):
            raise UnsupportedError("a term has computed arguments")
        out.emit("t = {}")
        self._rules(stage.clauses, None)
        table = out.constant(partial(item_table, self.engine.solver.calculus(relation)))
        out.emit(f"T[-1][{out.constant(relation)}] = {table}(t, more)")

    def _statement(self, stage: Stage, recursive: bool = False) -> None:
        """Work out one value of a term. `t` lists its supports, and `back` those that come through a cycle."""
        out = self.out
        out.emit("t = []")
        self._supports(stage.term, [clause for clause in stage.clauses if recursive and clause.recursive], listed=True)
        out.emit("back, t = t, []")
        self._supports(stage.term, [clause for clause in stage.clauses if not clause.recursive], listed=True)
        store, given = out.constant(self._combiner(stage.term).one_value), out.table(stage.term, "G")
        out.emit(f"if t or back: {store}({out.constant(stage.value)}, t, back, T, {given}, confirmed)")
        self._finish(stage.term, stage.clauses)

    def _finish(self, term: Term, clauses: Sequence[Clause]) -> None:
        out, table = self.out, self.out.table(term)
        for lookup in (clause.premise for clause in clauses if clause.fallback):
            assert isinstance(lookup, Lookup) and isinstance(lookup.function, Default)
            default = lookup.function
            value = default.statement.value
            alone = out.constant({value: default.cf})
            apply = out.constant(partial(self._combiner(term).apply_default, default))
            out.emit(
                f"if not (t := {table}): {table} = assumed[{out.constant(self.terms[term])}] = {alone}",
                f"elif 1.0 not in t.values(): {apply}(T, {out.table(term, 'G')}, assumed)",
            )
        out.changed(term)

    def _loop(self, loop: Loop) -> None:
        """The least fixed point: start without the recursive supports, so that no statement can hold itself up."""
        out = self.out
        for stage in loop.stages:
            self._statement(stage)
        tables = "".join(f"{out.table(term)}, " for term in dict.fromkeys(stage.term for stage in loop.stages))
        for stage in loop.stages:
            out.changed(stage.term)
        with out.block(f"for _ in {out.constant(range(len(loop.stages) + 2))}:"):
            out.emit(f"before = {tables}")
            for stage in loop.stages:
                self._statement(stage, recursive=True)
            out.emit(f"if before == ({tables}): break")
        out.emit(f"else: raise {out.constant(UnusualError)}")

    def _supports(self, term: Term, clauses: Sequence[Clause], listed: bool) -> None:
        """Add to `t` what each clause concludes: as a value and its strength or, if `listed`, as one number."""
        free: list[Clause] = []
        exclusive: dict[str, list[Clause]] = {}
        for clause in clauses:
            if clause.rule and clause.rule.group and clause.rule.group.exclusive:
                exclusive.setdefault(clause.rule.group.name, []).append(clause)
            elif clause.rule:
                free.append(clause)
            elif not clause.fallback:
                self._derived(term, clause)
        if not self._index(free, listed):
            derived = any(not clause.rule and not clause.fallback for clause in clauses)
            self._rules(free if listed or derived else self._written_values(free), "t" if listed else None)
        for group, own in exclusive.items():
            self._winner_supports(term, group, own, listed, first=len(own) == sum(not c.fallback for c in clauses))

    def _rules(self, clauses: Sequence[Clause], into: str | None, first: bool = False) -> None:
        self.out.emit(*branch_lines([support(self.out, clause, into, first=first) for clause in clauses]))

    def _written_values(self, clauses: Sequence[Clause]) -> list[Clause]:
        """Begin a term with the values that rules name outright, each with its own list. Returns the other clauses."""
        out, others = self.out, []
        by_value: dict[Value, list[Clause]] = {}
        for clause in clauses:
            relation, columns, _, _ = clause.conclusion
            if clause.twinned or computes_value(columns):
                others.append(clause)
            else:
                by_value.setdefault(value_of(relation, columns), []).append(clause)
        for value, own in by_value.items():
            name = out.constant(value)
            if len(own) == 1:
                self._rules(own, None, first=True)
                continue
            out.emit("a = []")
            self._rules(own, "a")
            out.emit("if a:", f"    t[{name}] = a[0]", f"    if len(a) > 1: more[{name}] = a")
        return others

    def _derived(self, term: Term, clause: Clause) -> None:
        """The values that a `Function` gives a term."""
        out, lookup = self.out, clause.premise
        assert isinstance(lookup, Lookup)
        function, args = lookup.function, term[1]
        if isinstance(function, Total):
            addends = out.table((function.addends, args))
            whole = all(
                map(adds_small_integer, self.engine.order.clauses(function.addends, function.addends.term(args)))
            )
            total = f"t[{out.constant(sum if whole else add_up)}({addends})] = 1.0"
            out.emit(f"if {addends}: {total}" if args else total)
        else:
            for atom in function.reads(args):
                self.terms.of(atom)
            out.emit(f"t.update({out.constant(function)}({out.facts()}, {out.constant(args)}))")
        out.emit(*(f"for x in t: {line}" for line in checks(out, clause, "x")))

    def _index(self, clauses: Sequence[Clause], listed: bool, stop: bool = False) -> bool:
        """Run the clauses through an index, each as a function of its own. False, and no code, if no index pays."""
        tests = [tests_of(clause) for clause in clauses] if len(clauses) > 8 else []
        if not (fields := useful_fields(tests)):
            return False

        def write(number: int, holds: bool) -> RuleCode:
            clause = clauses[number]
            if holds and clause.rule and clause.conclusion.relation.role is Role.BID:
                return clause.rule.index, 1.0
            row, premise = self.writer(), PremiseCode([], []) if holds else None
            row.emit(*branch_lines([support(row, clause, "t" if listed else None, premise)]))
            return row.function(_ROW)

        self.out.emit(f"{self.out.constant(Index(write, tests, fields, self.terms, stop).run)}(T, G, t, more)")
        return True

    def _contest(self, contest: ExclusiveGroup) -> None:
        """Find an exclusive group's winner. Where the rules alone decide, they are tried best first."""
        program, out = self.engine.program, self.out
        steering = Ranking({}, chain(contest.group.strategy or self.strategy))
        fixed = fixed_order(map(program.rules.__getitem__, contest.bidders), contest.metas, steering)
        clauses = list(contest.bidders.values()) if fixed is None else [contest.bidders[index] for index in fixed]
        out.emit("t = []")
        self._bids(clauses, stop=fixed is not None and not any(is_risky(clause.premise) for clause in clauses))
        if fixed is None:
            by_age = reads_facts(steering.strategies)
            choose = partial(best_bid, program.rules, None if contest.metas or by_age else steering)
            out.emit(f"if len(t) > 1: t = [{out.constant(choose)}(t)]")
        out.emit(f"{out.table((contest.winners, ()))} = t and t[0]")

    def _bids(self, clauses: Sequence[Clause], stop: bool) -> None:
        """List in `t` the rules whose premises are believed, or `stop` at the first."""
        out = self.out
        if self._index(clauses, listed=True, stop=stop):
            return
        bids = [support(out, clause, "t") for clause in clauses]
        with out.block("while True:"):  # the lines that fetch terms have gone before it
            out.emit(*branch_lines([Branch(tests, lines + ["break"] * stop) for tests, lines in bids]), "break")

    def _winner_supports(self, term: Term, group: str, clauses: Sequence[Clause], listed: bool, first: bool) -> None:
        """Look up what the winning rule concludes of a term. Its premise's certainty is known from its bid.

        It is the `first` support if no other rule concludes the term.
        """
        out = self.out
        out.emit(f"bid = {out.table((self.engine.program.contests[group].winners, ()))}")
        written: dict[int, tuple[Value, float]] = {}  # most conclusions are constants, which need no code
        rows: dict[int, list[Callable[..., None]]] = {}
        for clause in clauses:
            assert clause.rule
            relation, columns, cf, _ = clause.conclusion
            second = clause.twinned or clause.rule.index in written
            if isinstance(cf, float) and not (listed or second or computes_value(columns)):
                written[clause.rule.index] = value_of(relation, columns), cf
                continue
            row = self.writer()
            needed = clause.rule.premise if clause.rule.variables else ALWAYS
            tests, weights = row.premise(fetching(needed, [*columns, cf]), clause.threshold)
            premise = PremiseCode(tests, ["p", *weights])
            row.emit(*branch_lines([support(row, clause, "t" if listed else None, premise)]))
            rows.setdefault(clause.rule.index, []).append(row.function(_ROW))
        if written:
            with out.block(f"if bid and (x := {out.constant(written)}.get(bid[0])):"):
                lines = ["t[x] = bid[1] * p"] if first else add_support("x", "bid[1] * p")
                out.emit("x, p = x", *lines, *note_firing(out, "bid[0]", term))
        if rows:
            with out.block("if bid:"):
                out.emit(f"for row in {out.constant(rows)}.get(bid[0], ()): row(T, G, t, more, bid[1])")
