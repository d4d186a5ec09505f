"""Python source for premises and expressions about terms that are named outright.

A variable may stand only for a term's value, as in `age IS ?a`, for what a row of the rulebase's own tables holds
(`lookups.py`), or for an item of a list (`items.py`). A conjunct of the premise itself must bind it, or one of an
aggregate or an exception.

In the source, `T` is the state and `G` is what was given. Nothing that a user wrote appears in it but numbers: names
and texts are passed in as constants.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from functools import partial
from itertools import pairwise, takewhile
from math import isfinite
from typing import Any, NamedTuple, TypeGuard

from expert.engine.propositional import runtime
from expert.engine.propositional.aggregates import TermAggregate, aggregate_of
from expert.engine.propositional.analysis import choices, is_number
from expert.engine.propositional.lookups import OwnTables
from expert.engine.propositional.terms import (
    NOTHING,
    StateFacts,
    Term,
    Terms,
    UnsupportedError,
    is_looked_up,
    sole,
    term_of,
    value_of,
)
from expert.engine.query.algebra import AlgebraWriter
from expert.engine.query.codegen import compiled
from expert.engine.query.meaning import belief_bar, worth
from expert.engine.query.steps import can_fail, needs_search
from expert.functions.calls import BuiltinCall
from expert.model.logic import (
    Aggregate,
    And,
    Arithmetic,
    AtLeast,
    Atom,
    Column,
    Condition,
    Constraint,
    Expression,
    Known,
    Lookup,
    Or,
    Read,
    Unless,
    Var,
    Weighted,
    fetching,
    variables,
)
from expert.model.scope import ALWAYS, assignment, binds, conjuncts, offers, steps
from expert.model.terms import Relation, Role
from expert.uncertainty.certainty import CONTRADICTED, TINY, bar
from expert.values import COMPARISONS, OPERATORS, ORDERINGS, LongNumber, Value

_FEW_CHOICES = 6  # values of one term, which are quicker to fetch one by one than to look for in a set


class PremiseCode(NamedTuple):
    """A premise holds if all the `tests` pass, in order. Its certainty is then the least of the `weights`.

    A test that begins with `for` is a loop over a table's rows, and those after it are taken for each row.
    """

    tests: list[str]
    weights: list[str]

    @property
    def test(self) -> str:
        if self.loops:
            raise UnsupportedError("several rows of a table may match")
        return " and ".join(self.tests) or "True"

    @property
    def loops(self) -> bool:
        return any(map(is_loop, self.tests))

    @property
    def opening(self) -> list[str]:
        """The tests before any loop."""
        return list(takewhile(lambda test: not is_loop(test), self.tests))

    def each(self, output: str) -> str:
        """A list of some output for each match."""
        clauses = [test if is_loop(test) else f"if {test}" for test in self.tests[len(self.opening) :]]
        return f"([{output} {' '.join(clauses)}] if {' and '.join(self.opening) or 'True'} else [])"


def is_loop(test: str) -> bool:
    return test.startswith("for ")


class FunctionWriter(AlgebraWriter):
    """Collects the lines of one function, and is the evaluator (see `meaning.py`) whose certainties are source.

    A term is fetched into local variables once, by a line that is added before the rule that first reads it. A `shared`
    function holds no numbers either, so that the rules of one shape are compiled only once.
    """

    def __init__(self, terms: Terms, own: OwnTables, watched: bool = False, shared: bool = True) -> None:
        self.terms, self.own, self.watched, self.shared = terms, own, watched, shared
        self.threshold = 0.0
        self.lines: list[str] = []
        self.indent = "        "
        self.constants: list[object] = []
        self.constant_names: dict[int, str] = {}  # by id
        self.fetched: dict[int, dict[Value | None, str]] = {}  # by term and value, the local with its certainty
        self.locals = 0
        self.temporaries = 0
        self.bound: dict[Var, str] = {}
        self.aggregated: set[Var] = set()  # the variables that an aggregate or an exception has taken as its own

    def function(self, parameters: str) -> Callable[..., Any]:
        names = ", ".join(f"k{k}" for k in range(len(self.constants)))
        source = "\n".join([f"def function({names}):", f"    def run({parameters}):", *self.lines, "    return run"])
        function: Callable[..., Any] = (compiled if self.shared else compiled.__wrapped__)(source)(*self.constants)
        return function

    def emit(self, *lines: str) -> None:
        self.lines += [self.indent + line for line in lines]

    @contextmanager
    def block(self, opening: str) -> Iterator[None]:
        self.emit(opening)
        self.indent += "    "
        yield
        self.indent = self.indent[:-4]

    def constant(self, value: object) -> str:
        if (
            not self.shared
            and isinstance(value, int | float)
            and type(value) is not LongNumber
            and isfinite(value)
            and value is not CONTRADICTED
        ):
            return repr(value) if value >= 0 else f"({value!r})"
        if id(value) not in self.constant_names or (self.shared and isinstance(value, int | float | str)):
            self.constant_names[id(value)] = f"k{len(self.constants)}"
            self.constants.append(value)
        return self.constant_names[id(value)]

    def local(self, prefix: str) -> str:
        self.locals += 1
        return f"{prefix}{self.locals}"

    def temporary(self) -> str:
        """A name that is needed only within one rule."""
        self.temporaries += 1
        return f"w{self.temporaries}"

    def table(self, term: Term, state: str = "T") -> str:
        if is_looked_up(term) and term[0].attribute in self.own.of_items:
            is_given = state == "T" or not term[0].concluded
            nothing = self.constant(NOTHING)
            return f"{self._item_table(term[0])}.get({self.value(term[1][0])}, {nothing})" if is_given else nothing
        if is_looked_up(term):
            return f"{self.constant(self.own.by_term(term[0]))}.get({self._tuple(term[1])}, {self.constant(NOTHING)})"
        return f"{state}[{self.constant(self.terms[term])}]"

    def _item_table(self, relation: Relation) -> str:
        return f"T[-1].get({self.constant(relation)}, {self.constant(NOTHING)})"

    def _tuple(self, expressions: Iterable[Expression]) -> str:
        return f"({''.join(f'{self.value(each)}, ' for each in expressions)})"

    def changed(self, term: Term) -> None:
        """Note that a term must be fetched again."""
        self.fetched.pop(self.terms[term], None)

    def facts(self) -> str:
        """The state, as a `Function` reads it."""
        return f"{self.constant(partial(StateFacts, self.terms))}(T)"

    def premise(self, condition: Condition, threshold: float) -> PremiseCode:
        """Begin a rule. Below a threshold of 0, disbelief passes too, so only the premise as a whole is tested."""
        self.threshold, self.temporaries, self.bound, self.aggregated = threshold, 0, {}, set()
        if threshold >= 0:
            return self._believed(condition, in_exception=False, outermost=True)
        parts = condition.parts if isinstance(condition, And) else (condition,)
        fetches = [part for part in parts if isinstance(part, Constraint) and not part.operators]
        weighed = [worth(part, self) for part in parts if part not in fetches]
        tests, weights = self._believed(And(tuple(fetches)), in_exception=False)
        cf = self.temporary()
        passes = f"({cf} := {self.least([*weighed, *weights])}) > {bar(threshold)!r} and not {-TINY} < {cf} < {TINY}"
        return PremiseCode([*tests, passes], [cf])

    def fetch(self, expressions: Sequence[Expression]) -> str:
        """Go on with a rule: a test that the terms which some expressions read have values."""
        self.threshold = 0.0
        return self._believed(fetching(ALWAYS, list(expressions)), in_exception=False).test

    def _believed(self, condition: Condition, in_exception: bool, outermost: bool = False) -> PremiseCode:
        """A conjunction that stops at its first part that is not believed, so that one part can guard the next."""
        found, above = PremiseCode([], []), f" > {belief_bar(self.threshold)!r}"
        for step in steps(sorted(conjuncts(condition), key=_lateness)):
            new = {var for var in offers(step, self.bound.keys()) - self.bound.keys() if not var.internal}
            if new and (not outermost or new & self.aggregated or isinstance(step, Or | AtLeast | Weighted)):
                raise UnsupportedError("a variable is bound inside a part of a premise")
            if isinstance(step, Constraint):
                found.tests.extend(self._comparison(step))
                continue
            if isinstance(step, Lookup) and isinstance(step.function, BuiltinCall) and self._is_free(step.value):
                function = self.constant(step.function.builtin.for_generated_code())
                call = f"{function}({', '.join(map(self.value, step.args))})"
                name = self.bound[step.value] = self.temporary()
                found.tests.append(f"({name} := {call}) is not None")
                continue
            if isinstance(step, Aggregate) and self._is_free(step.result):
                call, name = self._aggregate(step), self.temporary()
                self.bound[step.result] = name
                found.tests.append(f"({name} := {call}) is not None")
                continue
            cf = self._read(step, found.tests) or worth(step, self, in_exception)
            name = cf if cf.isidentifier() else self.temporary()
            if name not in found.weights:
                found.tests.append(cf + above if name is cf else f"({name} := {cf}){above}")
                found.weights.append(name)
        return found

    def _read(self, step: Condition, tests: list[str]) -> str | None:
        """If a step gives a variable the value of a term or a function: bind it, and return the value's certainty."""
        if isinstance(step, Atom) and step.relation.attribute in self.own.of_items:
            return self._of_item(step, tests)
        if isinstance(step, Atom) and step.relation.attribute.itemised and self._is_free(var := step.columns[-1]):
            self.bound[var], cf = self.local("r"), self.local("r")
            tests.append(f"for {self.bound[var]}, {cf} in {self.table((step.relation, ()))}.items()")
            return cf
        if isinstance(step, Atom) and is_looked_up(term_of(step.relation, step.columns)):
            return self._row(step, tests) if any(map(self._is_free, step.columns)) else None
        if isinstance(step, Atom) and step.relation.valued and self._is_free(var := step.columns[-1]):
            self.bound[var], cf = self._sole(term_of(step.relation, step.columns))
            return cf
        if isinstance(step, Lookup) and self._is_free(step.value):
            call, pair = self._call(step), self.temporary()
            self.bound[step.value] = f"{pair}[0]"
            return f"({pair} := {self.constant(sole)}({call}))[1]"
        return None

    def _of_item(self, atom: Atom, tests: list[str]) -> str | None:
        """Read an item table: for each of its items in turn, unless the atom's item is known."""
        item, value = atom.columns[0], atom.columns[-1]
        if isinstance(item, Var) and item not in self.bound:
            self.bound[item] = self.local("r")
            tests.append(f"for {self.bound[item]} in {self._item_table(atom.relation)}")
        if not (atom.relation.valued and self._is_free(value)) or value == item:
            return None
        pair, values = self.temporary(), self.table(term_of(atom.relation, atom.columns))
        self.bound[value] = f"{pair}[0]"
        return f"({pair} := {self.constant(sole)}({values}))[1]"

    def _row(self, atom: Atom, tests: list[str]) -> str:
        """Give an atom's free variables their values from the rows of a table that fit its other columns."""
        free = {place: var for place, var in enumerate(atom.columns) if self._is_free(var)}
        if len(set(free.values())) < len(free):
            raise UnsupportedError("a variable stands twice in a statement")
        places = [place for place in range(len(atom.columns)) if place not in free]
        key = self._tuple(atom.columns[place] for place in places)
        if (first := self.own.first_by_key(atom.relation, places)) is not None:
            pair = self.temporary()
            self.bound |= {var: f"{pair}[0][{place}]" for place, var in free.items()}
            return f"({pair} := {self.constant(first)}.get({key}, ((), 0.0)))[1]"
        told_apart = [place for place in range(len(atom.columns)) if place not in free or not free[place].internal]
        if self.own.first_by_key(atom.relation, told_apart) is None:  # so one match could be counted twice
            raise UnsupportedError("a term of a table has several values")
        names, cf = [self.local("r") for _ in atom.columns], self.local("r")
        self.bound |= {var: names[place] for place, var in free.items()}
        rows = self.constant(self.own.by_key(atom.relation, places))
        tests.append(f"for ({', '.join(names)},), {cf} in {rows}.get({key}, ())")
        return cf

    def _aggregate(self, aggregate: Aggregate) -> str:
        if self._ranges_over_table(aggregate.condition):
            with self._own_scope(aggregate.condition):
                inner = self._believed(aggregate.condition, in_exception=False, outermost=True)
                values = inner.each(self.value(aggregate.operand))
            return f"{self.constant(partial(aggregate_of, aggregate.function))}({values})"
        code = TermAggregate(aggregate, self.bound.keys(), self.terms, self.own, belief_bar(self.threshold))
        self.aggregated |= variables(aggregate.condition)
        return f"{self.constant(code.value)}(T)"

    def _ranges_over_table(self, condition: Condition) -> bool:
        """Whether it has variables of its own, and takes them all from the rulebase's tables or from lists of items."""
        new = {var for var in binds(condition, self.bound.keys()) - self.bound.keys() if not var.internal}
        atoms = [step for step in steps(conjuncts(condition)) if isinstance(step, Atom) and variables(step) & new]
        return bool(atoms) and all(map(self._is_table, atoms))

    def _is_table(self, atom: Atom) -> bool:
        attribute, is_open = atom.relation.attribute, is_looked_up(term_of(atom.relation, atom.columns))
        return attribute in self.own.of_items or (not atom.relation.concluded and (is_open or attribute.itemised))

    @contextmanager
    def _own_scope(self, condition: Condition) -> Iterator[None]:
        """Write a part whose variables are its own. The rule may not give them values afterwards."""
        bound, aggregated = dict(self.bound), self.aggregated
        self.aggregated = set()
        yield
        self.bound, self.aggregated = bound, aggregated | (variables(condition) - bound.keys())

    def _is_free(self, column: Column) -> TypeGuard[Var]:
        """The compiler's own variables are bound anew by each fetch."""
        return isinstance(column, Var) and (column.internal or column not in self.bound)

    def _sole(self, term: Term) -> tuple[str, str]:
        names = self.fetched.setdefault(self.terms[term], {})
        if None not in names:
            number = names[None] = self.local("")
            self.emit(
                f"if len(x := {self.table(term)}) == 1: v{number}, = x; c{number} = x[v{number}]",
                f"else: v{number}, c{number} = {self.constant(sole)}(x)",
            )
        return f"v{names[None]}", f"c{names[None]}"

    def _call(self, lookup: Lookup) -> str:
        for atom in lookup.function.reads(lookup.args):
            self.terms.of(atom)
        return f"{self.constant(lookup.function)}({self.facts()}, {self._tuple(lookup.args)})"

    def _comparison(self, compare: Constraint) -> list[str]:
        if found := assignment(compare, self.bound.keys()):
            self.bound[found[0]] = self.value(found[1])
        if found or not compare.operators:
            return []
        tests, sides = [], [self.value(operand) for operand in compare.operands]
        for place, operand in enumerate(compare.operands if len(sides) > 2 else ()):
            if isinstance(operand, Arithmetic):  # computed once, and before any link of the chain can fail
                tests.append(f"({(name := self.temporary())} := {sides[place]}) is not None")
                sides[place] = name
        for sign, (left, right), pair in zip(
            compare.operators, pairwise(sides), pairwise(compare.operands), strict=True
        ):
            tests.append(self._link(sign, left, right, pair))
        return tests

    def _link(self, sign: str, left: str, right: str, operands: Sequence[Expression]) -> str:
        """One test between two values. Python's own operator serves wherever it agrees with `expert.values`."""
        native = f"{left} {'==' if sign == '=' else sign} {right}"
        if sign in ("=", "!=") or (sign in ORDERINGS and any(map(is_number, operands))):
            return native
        general = f"{self.constant(COMPARISONS[sign])}({left}, {right})"
        if sign in ORDERINGS and left.isidentifier() and right.isidentifier():
            return f"({native} if type({left}) is type({right}) is {self.constant(date)} else {general})"
        return general

    def value(self, expression: Expression) -> str:
        if isinstance(expression, Var | Read):
            var = expression.var if isinstance(expression, Read) else expression
            if var not in self.bound:
                raise UnsupportedError("a variable is used before it is bound")
            return self.bound[var]
        if not isinstance(expression, Arithmetic):
            return self.constant(expression)
        source, *rest = map(self.value, expression.operands)
        for sign, operand in zip(expression.operators, rest, strict=True):
            source = f"{self.constant(OPERATORS[sign])}({source}, {operand})"
        return source

    def search(self, condition: Condition, in_exception: bool) -> str | None:
        match condition:
            case Atom() | And() | Constraint() if in_exception and self._ranges_over_table(condition):
                with self._own_scope(condition):
                    inner = self._believed(condition, in_exception, outermost=True)
                return f"max({inner.each(self.least(inner.weights))}, default=0.0)"
            case Or(parts) if len(parts) > _FEW_CHOICES and not in_exception and (found := choices(condition)):
                best_of, wanted = self.constant(runtime.best_of), self.constant(frozenset(found[1]))
                return f"{best_of}({self.table(found[0])}, {wanted})"
            case And() | Unless():
                if not needs_search(condition, frozenset(), self.threshold):
                    return None
            case Lookup():
                return f"{self._call(condition)}.get({self.value(condition.value)}, 0.0)"
            case Aggregate():
                raise UnsupportedError("an aggregate needs a search")
            case Constraint():
                pass
            case _:
                return None
        inner = self._believed(condition, in_exception)
        return f"({self.least(inner.weights)} if {inner.test} else 0.0)"

    def certainty(self, atom: Atom) -> str:
        term, value = term_of(atom.relation, atom.columns), value_of(atom.relation, atom.columns)
        if isinstance(value, Var) or is_looked_up(term):
            return f"{self.table(term)}.get({self.value(value)}, 0.0)"
        if atom.relation.role is Role.WINNER:  # the state holds the winning bid
            return f"(1.0 if {self.table(term)} and {self.table(term)}[0] == {self.constant(value)} else 0.0)"
        names = self.fetched.setdefault(self.terms[term], {})
        if value not in names:
            names[value] = self.local("s")
            self.emit(f"{names[value]} = {self.table(term)}.get({self.constant(value)}, 0.0)")
        return names[value]

    def rival(self, atom: Atom) -> str:
        relation, args = term = term_of(atom.relation, atom.columns)
        rivals = self.table(term, "T" if relation.attribute.single else "G")
        if not relation.attribute.single and (default := relation.defaults.get(args)):
            rivals = (
                f"{self.constant(runtime.with_default)}({rivals}, {self.table(term)}, {self.constant(default[-1])})"
            )
        return f"{self.constant(runtime.rival)}({rivals}, {self.value(atom.columns[-1])})"

    def known(self, condition: Known) -> str:
        tables = [self.table((relation, condition.args)) for relation in condition.attribute.known_by]
        is_known = self.constant(runtime.is_known)
        return f"(1.0 if {' or '.join(f'{table} and {is_known}({table})' for table in tables)} else 0.0)"

    def if_contradicted(self, atom: Atom, otherwise: str) -> str:
        if not atom.relation.concluded:
            return otherwise
        return f"(1.0 if {self.certainty(atom)} is {self.constant(CONTRADICTED)} else {otherwise})"

    def ranked(self, parts: Sequence[str], count: int) -> str:
        return f"{self.constant(sorted)}(({', '.join(parts)},))[{-count}]"

    def greatest(self, parts: Sequence[str]) -> str:
        return f"max({', '.join(parts)})" if len(parts) > 1 else parts[0]


def _lateness(part: Condition) -> tuple[bool, bool]:
    """A sort key for conjuncts: a lookup needs its key, and arithmetic needs its guards."""
    return can_fail(part), isinstance(part, Atom) and is_looked_up(term_of(part.relation, part.columns))
