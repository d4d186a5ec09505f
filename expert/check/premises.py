"""Translates a rulebase's premises into formulas that say when each is believed.

A variable of a rule becomes a made-up individual (a Skolem constant). A condition that the checker cannot see into,
such as a fuzzy set or a test of text, becomes an opaque variable that is free to be true or false. So nothing false is
ever proved of such a condition.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from datetime import date
from itertools import combinations
from math import comb
from typing import NamedTuple

from expert.check.domains import (
    NO,
    OTHER,
    UNKNOWN,
    YES,
    Domain,
    Point,
    can_be_ordered,
    is_point,
    point_type,
    points_around,
)
from expert.check.formulas import FALSE, TRUE, Formula, both, join, negate
from expert.check.totals import Totals
from expert.check.usage import patterns_read, row_of
from expert.compile.rules import ALWAYS
from expert.model.logic import (
    Aggregate,
    And,
    Arithmetic,
    AtLeast,
    Atom,
    Binding,
    Condition,
    Constraint,
    Expression,
    Known,
    Lookup,
    Not,
    Or,
    Read,
    Unless,
    Var,
    Weighted,
    children,
    operands,
    sources,
    variables,
)
from expert.model.rules import Rule
from expert.model.scope import conjuncts
from expert.model.terms import Attribute, Given, Kind, Relation, Row, Statement
from expert.program.program import Program
from expert.values import DATE, TEXT, Value

MOST_COMBINATIONS = 500
"""An AT LEAST with more ways to hold than this is opaque."""
_SOME_DAY = date(2000, 1, 1)
_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<=", "=": "=", "!=": "!="}
_DATE_SIGNS = {"ON": "=", "NOT ON": "!="}


class Individual(str):
    """A made-up individual that stands for a rule's variable."""


class _Scope(NamedTuple):
    binding: Binding
    aliases: Mapping[Var, Atom]  # `age(?p) IS ?a` makes ?a another name for a term


class _Bound(NamedTuple):
    """A comparison with a constant. Its subject is a term, as the atom that reads it, or else a formula."""

    subject: Atom | Expression
    sign: str
    point: Point


class PremiseFormulas:
    """The formulas of one rulebase's premises, and their variables."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.domains: list[Domain] = []
        self.totals = Totals(program)
        self.constants: dict[Hashable, set[Point]] = defaultdict(set)  # by attribute, or by the shape of a formula
        self._by_key: dict[Hashable, Domain] = {}
        self._values: dict[Attribute, Sequence[Value]] = {}
        self._several: set[Attribute] = set()  # seen with two values at once
        self._columns: set[Attribute] = set()  # tested by a decision table
        self._ground: dict[Rule, Formula] = {}
        for rule in program.rules:
            self._survey(rule.premise, _aliases(rule.premise) if rule.variables else {})
            if row_of(rule):
                self._columns.update(atom.relation.attribute for atom, _ in patterns_read(rule.premise))
        for givens in (program.facts, *(test.givens for test in program.tests)):
            self._note_several(Atom(g.relation, g.row) for g in givens if isinstance(g, Given) and (g.cf or 0) > 0)

    def _survey(self, condition: Condition, aliases: Mapping[Var, Atom]) -> None:
        """Collect the constants that a condition compares with, and the terms that it needs two values of."""
        atom = condition.atom if isinstance(condition, Not) else condition
        if isinstance(atom, Atom) and atom.relation.valued and is_point(atom.columns[-1]):
            self.constants[atom.relation.attribute].add(atom.columns[-1])
        elif isinstance(condition, Constraint):
            for subject, _, point in filter(None, _bounds(condition, aliases)):
                key = subject.relation.attribute if isinstance(subject, Atom) else shape(subject, {}, {})
                self.constants[key].add(point)
        elif isinstance(condition, And):
            self._note_several(part for part in condition.parts if isinstance(part, Atom))
        for child in children(condition):
            self._survey(child, aliases)

    def _note_several(self, atoms: Iterable[Atom]) -> None:
        seen: dict[object, object] = {}
        for atom in atoms:
            relation, columns = atom.relation, atom.columns
            if relation.valued and seen.setdefault((relation, columns[:-1]), columns[-1]) != columns[-1]:
                self._several.add(relation.attribute)

    # Variables.

    def _domain(
        self,
        key: Hashable,
        values: Sequence[Value],
        subject: Statement | None = None,
        formula: Expression | None = None,
        constants: Collection[Point] = (),
    ) -> Domain:
        if key not in self._by_key:
            self._by_key[key] = Domain(len(self.domains), values, subject, formula, constants)
            self.domains.append(self._by_key[key])
        return self._by_key[key]

    def statement(self, relation: Relation, row: Row) -> Domain:
        return self._domain((relation, row), (True, False), subject=Statement(relation, row))

    def term(self, relation: Relation, args: Row) -> Domain | None:
        """The variable of a term, if it has one value at a time."""
        attribute = relation.attribute
        if relation is not attribute.valued or None in args:
            return None
        if attribute not in self._values:
            self._values[attribute] = self._samples(attribute)
        if not self._values[attribute]:
            return None
        subject = Statement(relation, (*args, None))
        return self._domain(subject, self._values[attribute], subject=subject, constants=self.constants[attribute])

    def _samples(self, attribute: Attribute) -> Sequence[Value]:
        """A value for each state of a term; none if it may have several values at once.

        An input counts as having one value until the rulebase shows it with two. Rules may conclude several words for
        one term, but a table's column is taken to have one.
        """
        options, constants = list(attribute.options), self.constants[attribute]
        rivals = attribute.valued.concluded and attribute not in self._columns
        if attribute.kind == Kind.ONE_OF:
            return [] if rivals else sorted(options) if can_be_ordered(options) else options
        if not attribute.single and (attribute.kind == Kind.ANY_OF or attribute.bare or attribute in self._several):
            return []
        if (not all(map(is_point, options)) or attribute.type is TEXT) and not attribute.numeric:
            tested = [row[-1] for row in attribute.valued.slots]  # a TEXT attribute has no options
            return [] if rivals else list(dict.fromkeys([*options, *tested, OTHER]))
        if attribute.total:
            return self.totals.samples(attribute, constants)
        points = constants | set(filter(is_point, options))
        return points_around(points or ({_SOME_DAY} if attribute.type is DATE else ()), self.limits(attribute))

    def _formula(self, expression: Expression) -> Domain | None:
        """The variable of a formula such as `debt / income`, if it has one value at a time."""
        key = shape(expression, {}, {})
        if key not in self._by_key:
            values = points_around(self.constants[key]) if self._has_one_value(expression) else []
            return self._domain(key, values, formula=expression, constants=self.constants[key]) if values else None
        return self._by_key[key]

    def _has_one_value(self, expression: Expression) -> bool:
        if any(isinstance(operand, Var) for operand in operands([expression])):
            return False
        for step in (step for source in sources([expression]) for step in conjuncts(source)):
            if not isinstance(step, Aggregate) and not all(var.internal for var in variables(step)):
                return False
            if isinstance(step, Atom) and not self.term(step.relation, step.pattern({})[:-1]):
                return False
        return True

    def limits(self, attribute: Attribute) -> tuple[Point, Point] | None:
        """The declared range of an input, or the least and the most that a total can come to."""
        if attribute.total:
            return self.totals.limits(attribute)
        return None if attribute.valued.concluded else attribute.range

    def _opaque(self, condition: object, binding: Binding) -> Formula:
        return self._domain(("opaque", shape(condition, binding, {})), (True,)).among(YES)

    # Formulas.

    def of(self, rule: Rule, binding: Binding | None = None, sign: int = 1) -> Formula:
        """When a rule's premise is believed or, with a `sign` of -1, disbelieved."""
        if rule.variables or sign < 0:
            return self.formula(rule.premise, individuals(rule) if binding is None else binding, sign)
        if rule not in self._ground:
            self._ground[rule] = self.formula(rule.premise, {})
        return self._ground[rule]

    def formula(self, condition: Condition, binding: Binding, sign: int = 1) -> Formula:
        scope = _Scope(binding, _aliases(condition) if binding else {})
        return join(sign > 0, [self._convert(part, scope, sign) for part in conjuncts(condition)])

    def _convert(self, condition: Condition, scope: _Scope, sign: int) -> Formula:
        if isinstance(condition, And | Unless) and _joins_locally(children(condition), scope.binding):
            return self._opaque((condition, sign), scope.binding)
        match condition:
            case Atom():
                return self._atom(condition, scope.binding, sign)
            case Not(atom):
                return self._atom(atom, scope.binding, -sign)
            case Weighted(part):
                return self._convert(part, scope, sign)
            case And(parts):
                return join(sign > 0, [self._convert(part, scope, sign) for part in parts])
            case Or(parts):
                return join(sign < 0, [self._convert(part, scope, sign) for part in parts])
            case AtLeast():
                return self._at_least(condition, scope, sign)
            case Unless(body, exception):
                return both(self._convert(body, scope, sign), negate(self._convert(exception, scope, 1)))
            case Constraint():
                return self._comparison(condition, scope) if sign > 0 else FALSE
            case Known():
                return self._known(condition, scope.binding) if sign > 0 else FALSE
        return self._opaque((condition, sign), scope.binding)

    def _atom(self, atom: Atom, binding: Binding, sign: int) -> Formula:
        relation, row = atom.statement(binding)
        if None in row or relation.role:
            return self._opaque((atom, sign), binding)
        term = self.term(relation, row[:-1])
        if term is None or (type(row[-1]) is Individual and not term.ordered):
            return self.statement(relation, row).among(YES if sign > 0 else NO)
        if state := term.state(row[-1]) if type(row[-1]) is not Individual else 0:
            return term.among(state if sign > 0 else ~(state | UNKNOWN))
        if not is_point(row[-1]):
            return both(term.among(~UNKNOWN), self._opaque((atom, sign), binding))
        return FALSE if sign > 0 else term.among(~UNKNOWN)  # a number that the term cannot reach

    def _at_least(self, condition: AtLeast, scope: _Scope, sign: int) -> Formula:
        """The k-th greatest of n certainties is positive if k are, and negative if n - k + 1 are."""
        size = len(condition.parts)
        needed = condition.count if sign > 0 else size - condition.count + 1
        if not 0 < needed <= size or comb(size, needed) > MOST_COMBINATIONS:
            return self._opaque((condition, sign), scope.binding)
        parts = [self._convert(part, scope, sign) for part in condition.parts]
        return join(False, (both(*some) for some in combinations(parts, needed)))

    def _known(self, known: Known, binding: Binding) -> Formula:
        attribute = known.attribute
        args = Atom(attribute.plain, known.args).pattern(binding)
        plain = not attribute.has_values and None not in args
        domain = self.statement(attribute.plain, args) if plain else self.term(attribute.valued, args)
        formula = domain.among(~UNKNOWN) if domain else self._opaque(replace(known, wanted=True), binding)
        return formula if known.wanted else negate(formula)

    def _comparison(self, compare: Constraint, scope: _Scope) -> Formula:
        if compare == ALWAYS:
            return TRUE
        links = [bound and self._link(bound, scope.binding) for bound in _bounds(compare, scope.aliases)]
        found = [link for link in links if link is not None]
        if links and len(found) == len(links):
            return both(*found)
        opaque = self._opaque(compare, scope.binding) if links else TRUE
        return both(*found, opaque, self.fetched(compare.operands, scope.binding))

    def _link(self, bound: _Bound, binding: Binding) -> Formula | None:
        if isinstance(bound.subject, Atom):
            domain = self.term(bound.subject.relation, bound.subject.pattern(binding)[:-1])
        else:
            domain = None if binding else self._formula(bound.subject)
        if domain and domain.ordered and point_type(domain.values[0]) == point_type(bound.point):
            return domain.among(domain.compared(bound.sign, bound.point))
        return None

    def fetched(self, expressions: Sequence[Expression], binding: Binding) -> Formula:
        """That the terms which some expressions read have values."""
        atoms = [source for source in sources(expressions) if isinstance(source, Atom)]
        terms = [self.term(atom.relation, atom.pattern(binding)[:-1]) for atom in atoms]
        return join(True, [term.among(~UNKNOWN) for term in terms if term])


def individuals(rule: Rule, first: Sequence[Expression] = (), prefix: str = "") -> Binding:
    """An individual for each variable of a rule, numbered so that rules which differ only in their letters agree."""
    if not rule.variables:
        return {}
    atoms = sorted((c for c in conjuncts(rule.premise) if type(c) is Atom), key=lambda a: a.relation.attribute.name)
    columns = [*first, *(column for atom in atoms for column in atom.columns), *rule.variables]
    named = dict.fromkeys(column for column in columns if type(column) is Var)
    return {var: Individual(f"thing {prefix}{number}") for number, var in enumerate(named, 1)}


def shape(part: object, binding: Binding, local: dict[Var, int]) -> Hashable:
    """A key that is equal for conditions or expressions which differ only in the names of their variables."""
    if type(part) is Var:
        return binding[part] if part in binding else ("?", local.setdefault(part, len(local)))
    if type(part) is Lookup:
        call = part.function.show(tuple(repr(shape(arg, binding, local)) for arg in part.args))
        return call, shape(part.value, binding, local)
    if isinstance(part, tuple):
        return (type(part), *[shape(each, binding, local) for each in part])
    if is_dataclass(part):
        return (type(part).__name__, *[shape(getattr(part, field.name), binding, local) for field in fields(part)])
    key: Hashable = part
    return key


def _joins_locally(parts: Sequence[Condition], binding: Binding) -> bool:
    """Whether some parts share a variable that has no individual, so that they cannot be judged one by one."""
    free = [var for part in parts for var in variables(part) if var not in binding]
    return len(free) > len(set(free))


def _aliases(condition: Condition) -> dict[Var, Atom]:
    atoms = [part for part in conjuncts(condition) if type(part) is Atom and part.relation.valued]
    return {value: atom for atom in atoms if type(value := atom.columns[-1]) is Var}


def _bounds(compare: Constraint, aliases: Mapping[Var, Atom]) -> Iterator[_Bound | None]:
    """Each link of a chain of comparisons; None for one that is not a comparison with a number or a date."""
    for left, sign, right in zip(compare.operands, compare.operators, compare.operands[1:], strict=False):
        sign = _DATE_SIGNS.get(sign, sign)
        if is_point(left) and sign in _MIRRORED:
            left, sign, right = right, _MIRRORED[sign], left
        source = left.source if isinstance(left, Read) else aliases.get(left) if isinstance(left, Var) else None
        subject = source if isinstance(source, Atom) else left if isinstance(left, Read | Arithmetic) else None
        yield _Bound(subject, sign, right) if subject is not None and is_point(right) and sign in _MIRRORED else None
