"""Decision tables: rows that overlap, inputs that no row covers, and rows or exclusive rules that can never win."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from expert.check.boxes import Box, Cover, boxes_of, contains, hull, intersection
from expert.check.context import CheckContext, all_believed, is_believed
from expert.check.domains import OTHER, UNKNOWN, YES, Domain
from expert.check.findings import CheckFinding, cite
from expert.check.premises import individuals, shape
from expert.check.solving import value_in
from expert.check.usage import row_of
from expert.engine.case import Case
from expert.engine.strategies import FORWARD, Match, chain, precedence
from expert.language.writing import show_columns
from expert.model.rules import Group, Rule
from expert.model.terms import Kind

MOST_GAPS = 10
"""How many gaps are reported for one table."""
_MOST_TRIED = 200  # uncovered boxes of one table, of which some cannot arise and some lie in a gap that is reported
_MOST_CITED = 4


class _Rows:
    """Some rules as boxes. One with too many boxes has None in `boxes`, and covers nothing."""

    def __init__(self, context: CheckContext, rules: Sequence[Rule]) -> None:
        self.rules, self.domains = rules, context.premises.domains
        bindings = (individuals(rule, rule.group.per if rule.group else ()) for rule in rules)
        self.boxes = [boxes_of(context.premises.of(*each)) for each in zip(rules, bindings, strict=True)]
        self.cover = Cover(self.domains, [boxes or [] for boxes in self.boxes], context.stop)
        self.tested: dict[int, int] = defaultdict(int)  # for each variable, the states that some row names
        for box in self.cover.boxes:
            for variable, states in box.items():
                self.tested[variable] |= states

    def known(self) -> Box:
        """The region in which every column has a value."""
        columns = (self.domains[variable] for variable in self.tested)
        return {column.variable: column.every & ~UNKNOWN for column in columns if not column.opaque}

    def is_covered(self, boxes: Sequence[Box], among: int) -> bool:
        return all(next(self.cover.uncovered(box, among), None) is None for box in boxes) and self.cover.steps >= 0

    def describe(self, box: Box) -> str:
        """A box as a condition, without the columns that it leaves free."""
        columns = ((self.domains[variable], box[variable]) for variable in sorted(box))
        return " AND ".join(
            column.describe(states)
            for column, states in columns
            if not column.opaque and not states & UNKNOWN and column.every & ~(states | UNKNOWN | column.state(OTHER))
        )


def decision_tables(context: CheckContext, *policies: str) -> dict[str, list[Rule]]:
    """The rows of each table that has one of some hit policies, by its name."""
    tables: dict[str, list[Rule]] = defaultdict(list)
    for rule in context.rules:
        if (row := row_of(rule)) and row.policy in policies:
            tables[row.table].append(rule)
    return tables


def overlapping_rows(context: CheckContext) -> Iterator[CheckFinding]:
    """Each row of a UNIQUE table that applies together with an earlier one."""
    for rules in decision_tables(context, "UNIQUE").values():
        rows, earlier = _Rows(context, rules), 0
        agreeing: dict[object, int] = defaultdict(int)
        for place, rule in enumerate(rules):
            verdict = frozenset(shape(conclusion[:-1], {}, {}) for conclusion in rule.conclusions)
            same = agreeing[verdict] if all(each.cf in (1, -1) for each in rule.conclusions) else 0
            for among, agree in (earlier & ~same, False), (same, True):
                pairs = (pair for box in rows.boxes[place] or () for pair in rows.cover.meeting(box, among))
                found = (_overlap(context, rows, rule, *pair, agree) for pair in islice(pairs, _MOST_CITED))
                if finding := next(filter(None, found), None):
                    yield finding
                    break
            earlier |= rows.cover.of_row[place]
            agreeing[verdict] |= rows.cover.of_row[place]


def _overlap(
    context: CheckContext, rows: _Rows, rule: Rule, place: int, shared: Box, agree: bool
) -> CheckFinding | None:
    other = rows.rules[place]
    facts = context.example(rows.cover.formula(shared), partial(all_believed, (rule, other)))
    if facts is None:
        return None
    message = f"{rule.name} and {other.name} both apply" + _when(rows.describe(shared))
    if agree:
        hint = "They agree, so the answer is the same. Narrow one of them, or merge them."
        return CheckFinding("possible-overlap", message, rule.span, hint, (rule, other), facts)
    verdicts = [[show_columns(c.relation, c.columns, {}) for c in each.conclusions] for each in (rule, other)]
    differing = [(one, two) for one, two in zip(*verdicts, strict=False) if one != two]
    message += ": '{}' against '{}'".format(*differing[0]) if differing else ""
    hint = "Narrow one of them or, if the earlier row is to win, make the table (FIRST)."
    return CheckFinding("overlap", message, rule.span, hint, (rule, other), facts)


def _when(condition: str) -> str:
    return f" when {condition}" if condition else ""


def missing_rows(context: CheckContext) -> Iterator[CheckFinding]:
    """Inputs to which no row of a UNIQUE or FIRST table applies, unless a DEFAULT or other rules decide them."""
    for name, rules in decision_tables(context, "UNIQUE", "FIRST").items():
        rows = _Rows(context, rules)
        if None in rows.boxes:
            context.stop()
            continue
        expected = {variable: _expected(context, rows, rows.domains[variable]) for variable in rows.tested}
        found = list(_gaps(context, rows, name, expected, "gap"))
        for variable in rows.tested if not found else ():
            for beyond in _beyond(context, rows.domains[variable], expected[variable]):
                found += islice(_gaps(context, rows, name, expected | {variable: beyond}, "possible-gap"), 1)
        yield from found


def _expected(context: CheckContext, rows: _Rows, column: Domain) -> int:
    """The states of a column that its table should provide for. A test that the checker cannot see into is passed.

    A number with no declared range is expected only from the table's lowest limit to its highest.
    """
    if column.opaque:
        return YES
    states, tested = column.every & ~UNKNOWN, rows.tested[column.variable]
    attribute = column.subject and column.subject.attribute
    if not column.ordered or (attribute and attribute.kind == Kind.ONE_OF):
        return states & ~column.state(OTHER) or states
    if not (attribute and context.premises.limits(attribute)):
        states &= hull(tested)
    if attribute and not attribute.numeric and not attribute.kind and attribute.options:  # codes, such as zone 1 or 5
        states &= sum(map(column.state, attribute.options))
    return states & ~column.fractions if context.completion.is_input(column) else states


def _beyond(context: CheckContext, column: Domain, expected: int) -> Iterator[int]:
    """The states past either end of those expected. A scale that starts at 0 or 1 is taken to have nothing below."""
    if not column.ordered or (column.subject and column.subject.attribute.options):
        return
    lowest = expected & -expected
    below, above = (lowest - 1) & ~UNKNOWN, column.every & -(1 << expected.bit_length())
    starts_at_nothing = any(value in (0, 1) for value in column.samples(lowest | lowest >> 1))
    yield from filter(None, (0 if starts_at_nothing else below, above))


def _gaps(context: CheckContext, rows: _Rows, name: str, region: Box, code: str) -> Iterator[CheckFinding]:
    seen: list[Box] = []
    reported = 0
    for part in islice(rows.cover.uncovered(region, rows.cover.all), _MOST_TRIED) if all(region.values()) else ():
        if any(contains(gap, part) for gap in seen):
            continue
        seen.append(rows.cover.widened(part, region))
        shown = {variable: states for variable, states in part.items() if not rows.domains[variable].opaque}
        facts = context.example(rows.cover.formula(shown), partial(_falls_through, rows, shown))
        if facts is None:
            continue
        reported += 1
        message = f"no row of {name} applies" + _when(rows.describe(_reopened(rows, seen[-1], region)))
        hint = "Add a row for that, or a DEFAULT."
        hint += " If no case can lie there, declare the input's range with FROM and TO." * (code != "gap")
        hint += " The table may have more gaps than these." * (reported == MOST_GAPS)
        nearest = _nearest_row(rows, part)
        yield CheckFinding(code, message, nearest.span, hint, (nearest,), facts)
        if reported == MOST_GAPS:
            return


def _reopened(rows: _Rows, gap: Box, region: Box) -> Box:
    """Simplify a gap by dropping the columns that it spans entirely, unless they lie beyond the table's limits."""
    return {v: states for v, states in gap.items() if region[v] & ~states or not states & rows.tested[v]} or gap


def _nearest_row(rows: _Rows, gap: Box) -> Rule:
    """The last of the rows that miss a gap in the fewest columns: where its row belongs."""

    def distance(place: int) -> int:
        return sum(not states & gap.get(variable, states) for variable, states in rows.cover.boxes[place].items())

    places = range(len(rows.cover.boxes))
    return rows.rules[rows.cover.rows[min(places, key=lambda place: (distance(place), -rows.cover.rows[place]))]]


def _falls_through(rows: _Rows, box: Box, case: Case) -> bool:
    """Whether the columns have values, and yet no row applies and one of the table's outputs is left open."""
    columns = [rows.domains[variable] for variable in box]
    if any(value_in(case, column) is None for column in columns if column.is_term or column.formula is not None):
        return False
    outputs = {conclusion.relation.attribute for rule in rows.rules for conclusion in rule.conclusions}
    open_ = [each for each in outputs if not any(case.memory.tables[relation] for relation in each.relations)]
    return any(each.has_values for each in open_) or len(open_) == len(outputs)


def never_winning(context: CheckContext) -> Iterator[CheckFinding]:
    """Rules of an exclusive group, or rows of a FIRST table, that those ranked above them cover entirely."""
    for contest in context.program.contests.values():
        ranked = _ranked(context, contest.group, [rule for rule in context.rules if rule.index in contest.bidders])
        rows = _Rows(context, ranked if not contest.metas else [])
        known, above = rows.known(), defaultdict[float, int](int)
        for place, (rule, boxes) in enumerate(zip(rows.rules, rows.boxes, strict=True)):
            rivals = sum(among for floor, among in above.items() if floor <= rule.floor)
            above[rule.floor] |= rows.cover.of_row[place]
            if not boxes:
                continue
            valued = [box for box in (intersection(box, known) for box in boxes) if box] if row_of(rule) else []
            if rows.is_covered(valued or boxes, rivals):
                always = not valued or rows.is_covered(boxes, rivals)
                if always or boxes != [{}]:  # a last row of dashes is there for the unforeseen
                    yield from _beaten(context, rows, rule, boxes[0] if always else valued[0], rivals, always)


def _ranked(context: CheckContext, group: Group, rules: list[Rule]) -> list[Rule]:
    """A group's rules, best first; none if its strategies may rank them differently from case to case."""
    strategies = chain(group.strategy or context.program.strategy or FORWARD)
    if any(strategy.reads != "rule" for strategy in strategies[:-1]):
        return []
    return sorted(rules, key=lambda rule: (precedence(rule), *(each.key(Match(rule, 1)) for each in strategies)))


def _beaten(
    context: CheckContext, rows: _Rows, rule: Rule, box: Box, rivals: int, always: bool
) -> Iterator[CheckFinding]:
    assert rule.group
    winners = context.program.contests[rule.group.name].winners

    def loses(case: Case) -> bool:
        won = {row[-1] for row in case.memory.believed(winners)}
        return bool(won) and rule.index not in won and is_believed(case, rule)

    facts = context.illustration(rows.cover.formula(box), loses)
    meeting = list(rows.cover.meeting(box, rivals))
    places = [place for place, shared in meeting if shared == box][:1] or sorted({place for place, _ in meeting})
    beaters = [rows.rules[place] for place in places[:_MOST_CITED]]
    in_table = row_of(rule) is not None
    names = [each.name if in_table else cite(each, rule) for each in beaters]
    names += ["another"] * (len(places) > _MOST_CITED)
    beaten = f"whenever it could, {' or '.join(names)} beats it"
    if not always:
        hint = "If that is not meant, move it above them or remove it."
        message = f"{rule.name} can win only while an input is unknown: otherwise {' or '.join(names)} beats it"
        yield CheckFinding("wins-if-unknown", message, rule.span, hint, (rule, *beaters), facts)
    elif in_table:
        hint = "Move it higher up, or remove it."
        yield CheckFinding("never-wins", f"{rule.name} never fires: {beaten}", rule.span, hint, (rule, *beaters), facts)
    else:
        hint = f"Give it a higher PRIORITY, or give group {rule.group.name} STRATEGY specificity."
        yield CheckFinding(
            "never-wins", f"rule {rule.name} never fires: {beaten}", rule.span, hint, (rule, *beaters), facts
        )
