"""A graph of what rests on what in a rulebase."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from expert.check.usage import active_rules
from expert.language.writing import show_condition, show_expression
from expert.model.logic import (
    Atom,
    Condition,
    Constraint,
    Known,
    Not,
    Unless,
    Var,
    children,
    is_computed,
    leaves,
    quorum,
    sources,
)
from expert.model.rules import Rule, Verb
from expert.model.scope import conjuncts
from expert.model.terms import Attribute, Relation
from expert.program.program import Program
from expert.render.dot import (
    AMBER,
    BLUE,
    GREEN,
    GREY,
    PURPLE,
    RED,
    Card,
    CardEntry,
    Graph,
    Tone,
    card,
    small,
    table,
    text,
)
from expert.render.graphs import within
from expert.values import show

if TYPE_CHECKING:
    from expert.api.rulebase import Rulebase

MOST_RULE_BOXES = 30
"""A graph of more rules than this is drawn in the compact form, unless the caller chooses."""
_MOST_LISTED = 8


class _Subject(NamedTuple):
    """An attribute, or one of the values that rules conclude for it."""

    attribute: Attribute
    value: str | None = None

    def __str__(self) -> str:
        term = self.attribute.name + (f"({', '.join('·' * self.attribute.arity)})" if self.attribute.arity else "")
        return term if self.value is None else f"{term} is {self.value}"


_Node: TypeAlias = _Subject | Rule


class _Link(NamedTuple):
    """An arrow into a node."""

    source: _Node
    label: str = ""
    against: bool = False
    style: str = ""


def rule_graph(
    rulebase: "Rulebase",
    goals: Iterable[str] = (),
    depth: int | None = None,
    inputs: bool = False,
    compact: bool | None = None,
) -> Graph:
    """Rules and conclusions. With `goals`, only what they rest on; with `depth`, only so many rules down.

    A rule's box lists its conditions on inputs, which keeps lines from crossing. With `inputs`, those are nodes too.
    A `compact` graph writes each rule inside the box of its conclusion; it is the default for many rules.
    """
    program, case = rulebase.program, rulebase.new_case((), None, 1)
    case.begin(None, None, goals := list(goals))
    links = _Links(program, inputs)
    ends = dict.fromkeys(subject for goal in case.goals for subject in links.matching(goal))
    acting = [rule for rule in links.rules if rule.actions]
    starts: list[_Node] = [*ends] if goals else [*ends, *acting] if depth is not None else list(links.into)
    shown = within(starts, lambda node: [link.source for link in links.into[node]], depth and 2 * depth)
    tones = {node: links.tone(node, node in ends) for node in shown}
    if compact is None:
        compact = not inputs and sum(isinstance(node, Rule) for node in shown) > MOST_RULE_BOXES
    graph = Graph(program.title, packed=compact)
    (_draw_cards if compact else _draw_boxes)(graph, links, tones)
    return graph


def _draw_boxes(graph: Graph, links: "_Links", tones: Mapping[_Node, Tone]) -> None:
    """A node for each rule, and one for each conclusion."""
    for node, tone in tones.items():
        if isinstance(node, Rule):
            lines = [[small(line)] for line in _rule_lines(node, links.listed[node])]
            graph.node(node, table([f"<b>{text(_rule_name(node))}</b>"], *lines, padding=1), tone, rule=True)
        else:
            graph.node(node, f"<b>{text(str(node))}</b>" if tone is GREEN else text(str(node)), tone)
    for node in tones:
        for source, label, against, style in links.into[node]:
            if source in graph:
                graph.edge(source, node, label, RED if against else GREY, style)


def _draw_cards(graph: Graph, links: "_Links", tones: Mapping[_Node, Tone]) -> None:
    """A card for each conclusion, with its rules. Cards with the same arrows in and out stand in one block."""
    into = {node: [link for link in links.into[node] if link.source in tones] for node in tones}
    on_cards = {link.source for node in tones for link in into[node] if isinstance(link.source, Rule)}
    cards: dict[_Node, Card] = {}
    sources_of: dict[_Node, dict[_Link, None]] = {}
    targets_of: dict[_Node, set[_Link]] = defaultdict(set)
    for node in (node for node in tones if node not in on_cards):
        arriving = [_Link(node)] if isinstance(node, Rule) else into[node]  # a rule that only acts has its own card
        rules = [_entry(link.source, link) for link in arriving if isinstance(link.source, Rule)]
        cards[node] = card("actions" if isinstance(node, Rule) else str(node), tones[node], rules)
        read = (each for link in arriving for each in (into[link.source] if isinstance(link.source, Rule) else [link]))
        sources_of[node] = dict.fromkeys(_Link(link.source, against=link.against) for link in read)
        for link in sources_of[node]:
            targets_of[link.source].add(link._replace(source=node))
    blocks: dict[Hashable, list[_Node]] = defaultdict(list)
    for node in cards:
        blocks[frozenset(sources_of[node]), frozenset(targets_of[node])].append(node)
    for members in blocks.values():
        graph.block(members, [cards[node] for node in members])
    for node, arrows in sources_of.items():
        for link in arrows:
            graph.edge(link.source, node, tone=RED if link.against else GREY)


def _entry(rule: Rule, conclusion: _Link) -> CardEntry:
    """A rule as it stands on the card of one of its conclusions."""
    conditions = [show_condition(condition, {}) for condition in _conditions(rule)]
    return CardEntry(_rule_name(rule), conclusion.label, _rule_lines(rule, conditions), conclusion.against)


def _conditions(rule: Rule) -> list[Condition]:
    return [] if rule.syntax.premise is None else conjuncts(rule.premise)


def _rule_name(rule: Rule) -> str:
    return f"rule {rule.name}" if rule.name.isdigit() else rule.name


def _rule_lines(rule: Rule, conditions: list[str]) -> list[str]:
    lines = conditions[:_MOST_LISTED]
    lines += [f"and {len(conditions) - _MOST_LISTED:,} more"] * (len(conditions) > _MOST_LISTED)
    return lines + [f"DO {action.verb}" for action in rule.actions if not action.relation]


class _Links:
    """The arrows into each rule and each conclusion of a rulebase."""

    def __init__(self, program: Program, inputs: bool) -> None:
        self.inputs = inputs
        self.listed: dict[Rule, list[str]] = defaultdict(list)  # conditions that get no line of their own
        self.rules = active_rules(program)
        self.into: dict[_Node, list[_Link]] = defaultdict(list)
        self.values: dict[Attribute, dict[str, None]] = defaultdict(dict)
        for rule in self.rules:
            for relation, columns, _, _ in rule.conclusions:
                if relation.valued and isinstance(columns[-1], str) and relation is relation.attribute.valued:
                    self.values[relation.attribute][columns[-1]] = None
        self.derived = {c.relation.attribute for rule in self.rules for c in rule.conclusions}
        self.derived |= {a.relation.attribute for rule in self.rules for a in rule.actions if a.relation}
        self.networks: dict[Attribute, _Subject] = {}  # one node stands for all the variables of a network
        for scheme in program.networks.schemes if program.networks else ():
            node = _Subject(Attribute(f"network {scheme.name}", 0))
            self.networks |= dict.fromkeys((chance.attribute for chance in scheme.chances.values()), node)
        self.derived |= {node.attribute for node in self.networks.values()}
        for rule in self.rules:
            self._add_conditions(rule)
            self._add_effects(rule)
        for subject in [node for node in self.into if isinstance(node, _Subject) and node.attribute in self.networks]:
            self.into[self.networks[subject.attribute]].append(_Link(subject, "evidence", style="dotted"))
        for attribute, values in self.values.items():
            if _Subject(attribute) in self.into:  # something reads or concludes the term as a whole
                self.into[_Subject(attribute)] += [_Link(_Subject(attribute, v), style="dotted") for v in values]

    def tone(self, node: _Node, is_goal: bool) -> Tone:
        if isinstance(node, Rule):
            return AMBER
        return PURPLE if node in self.networks.values() else GREEN if is_goal else BLUE if self.into[node] else GREY

    def matching(self, goal: Atom) -> list[_Subject]:
        attribute = goal.relation.attribute
        if attribute in self.networks:
            return [self.networks[attribute]]
        if goal.relation.valued and isinstance(goal.columns[-1], Var) and self.values.get(attribute):
            whole = [_Subject(attribute)] * (_Subject(attribute) in self.into)
            return [*(_Subject(attribute, value) for value in self.values[attribute]), *whole]
        return (
            []
            if self.values.get(attribute) and not goal.relation.valued
            else [self._subject(goal.relation, goal.columns)[0]]
        )

    def _subject(self, relation: Relation, columns: Sequence[object]) -> tuple[_Subject, str]:
        """A statement's node, and its value if the node does not show that."""
        attribute = relation.attribute
        value = columns[-1] if relation.valued and len(columns) > attribute.arity else None
        if isinstance(value, str) and value in self.values.get(attribute, ()):
            return _Subject(attribute, value), ""
        if isinstance(value, frozenset):
            return _Subject(attribute), " or ".join(show(option) for option in attribute.options if option in value)
        return _Subject(attribute), "" if value is None or is_computed(value) else show(value)

    def _add_conditions(self, rule: Rule) -> None:
        labels: dict[tuple[_Node, bool, str], dict[str, None]] = defaultdict(dict)
        tested: set[_Node] = set()
        self.into[rule] = []
        for condition in _conditions(rule):
            found = list(self._read(condition))
            drawn = [link for link in found if self._is_drawn(link.source)]
            listed = len(drawn) < len(found) or not found
            self.listed[rule] += [show_condition(condition, {})] if listed else []
            tested.update(link.source for link in found)
            for source, label, against, style in drawn:
                labels[source, against, style]["" if listed else label] = None
        used = [source for source in self._used(rule) if source not in tested]
        labels |= {(source, False, ""): {} for source in used if self._is_drawn(source)}
        if inputs := [str(source) for source in used if not self._is_drawn(source)]:
            self.listed[rule].append(f"uses {', '.join(inputs)}")
        for (subject, against, style), texts in labels.items():
            self.into.setdefault(subject, [])
            self.into[rule].append(_Link(subject, ", ".join(filter(None, texts)), against, style))

    def _used(self, rule: Rule) -> Iterable[_Node]:
        """What a rule's conclusions and actions compute with."""
        expressions = [x for c in rule.conclusions for x in (*c.columns, c.cf)]
        expressions += [x for action in rule.actions for x in (*action.operands, action.cf)]
        return dict.fromkeys(link.source for source in sources(expressions) for link in self._read(source))

    def _is_drawn(self, node: _Node) -> bool:
        return self.inputs or (isinstance(node, _Subject) and node.attribute in self.derived)

    def _add_effects(self, rule: Rule) -> None:
        for relation, columns, cf, _ in rule.conclusions:
            subject, value = self._subject(relation, columns)
            if relation.attribute.total:
                amount = show_expression(columns[-1], {}).removeprefix("0 + ")
                value = amount if amount.startswith("-") else f"+{amount}"
            label = ", ".join(filter(None, (value, "" if cf == 1 else f"CF {show_expression(cf, {})}")))
            self.into[subject].append(_Link(rule, label, isinstance(cf, float) and cf < 0))
        for action in rule.actions:
            if action.relation:
                subject, value = self._subject(action.relation, action.operands)
                self.into[subject].append(_Link(rule, f"{action.verb} {value}", action.verb == Verb.RETRACT, "bold"))

    def _read(self, condition: Condition) -> Iterator[_Link]:
        match condition:
            case Atom(relation) | Not(Atom(relation)) if relation.attribute in self.networks:
                yield _Link(
                    self.networks[relation.attribute], show_condition(condition, {}), isinstance(condition, Not)
                )
            case Atom():
                yield _Link(*self._subject(condition.relation, condition.columns))
            case Not(atom):
                subject, value = self._subject(atom.relation, atom.columns)
                yield _Link(subject, f"NOT {value}".strip(), True)
            case Known(attribute, _, wanted):
                yield _Link(_Subject(attribute), "KNOWN" if wanted else "UNKNOWN", not wanted)
            case Unless(body, exception):
                yield from self._read(body)
                for link in self._read(exception):
                    yield link._replace(label=f"UNLESS {link.label}".strip(), against=True, style="")
            case _ if not isinstance(condition, Constraint) and (inside := children(condition)):
                is_choice = (quorum(condition) or len(inside)) < len(inside)
                for link in (link for child in inside for link in self._read(child)):
                    yield link._replace(style="dashed") if is_choice else link
            case _:
                only_fetches = isinstance(condition, Constraint) and not condition.operators
                written = "" if only_fetches else show_condition(condition, {})
                for attribute in dict.fromkeys(atom.relation.attribute for atom, _ in leaves(condition)):
                    label = written.removeprefix(f"{attribute.name} ").removeprefix("is ")
                    yield _Link(self.networks.get(attribute) or _Subject(attribute), label)
