"""The two steps that the compiler takes for networks: declare their variables first, and make their clauses last."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from expert.compile.clauses import derived
from expert.compile.expressions import Names
from expert.inputs.vocabulary import Vocabulary
from expert.language.syntax import Item
from expert.model.diagnostics import InputError, Span
from expert.model.logic import Column, Condition, Lookup, children, fetching, leaves
from expert.model.rules import Clause
from expert.model.terms import Relation
from expert.probability.blocks import Blocks, each
from expert.probability.functions import Belief, Measurement
from expert.probability.grounding import Scheme
from expert.probability.networks import Networks
from expert.probability.origins import Origins
from expert.probability.variables import Chance
from expert.program.files import Files
from expert.program.program import Program


def declare_networks(items: Sequence[Item], names: Names, files: Files) -> Networks:
    vocabulary = names.vocabulary
    blocks = Blocks(names, files)
    networks = Networks(blocks.read(items), blocks.chances, vocabulary)
    vocabulary.functions["p"] = vocabulary.functions["expected"] = networks.read_statistic
    return networks


def network_clauses(networks: Networks, program: Program) -> list[Clause]:
    """A clause for each variable that the rulebase reads. The others are worked out if a caller asks for them."""
    conditions = list(_conditions(program))
    read = {atom.relation: span for condition, span in conditions for atom, _ in leaves(condition)}
    written = {conclusion.relation: conclusion.span for rule in program.rules for conclusion in rule.conclusions}
    each(networks.homes, partial(_check, used=written | read))
    _check_built_ins(program.vocabulary)
    expected = [expectation.condition for test in program.tests for expectation in test.expectations]
    for scheme in networks.schemes:
        if scheme.general:
            _find_origins(networks, scheme, program, [*(condition for condition, _ in conditions), *expected])
    found: list[Clause] = []
    for chance, scheme in networks.homes.items():
        assert chance.attribute.span
        is_read = chance.beliefs in read
        function = Measurement(chance) if chance.continuous else Belief(scheme, chance, is_read)
        (found if is_read else program.on_demand).append(derived(function, chance.beliefs, chance.attribute.span))
    return found


def _find_origins(networks: Networks, scheme: Scheme, program: Program, conditions: Iterable[Condition]) -> None:
    general = {definition.chance for definition in scheme.general}
    finder = Origins(program.clauses, [r for c in scheme.chances.values() for r in (c.beliefs, c.evidence)])
    origins = [
        origin
        for condition in conditions
        for chance, columns in _wanted(condition, scheme)
        if chance in general
        for origin in finder.of(chance, columns, condition)
    ]
    for parts, union in networks.unions.items():
        union.draw_on(origins if scheme in parts else ())


def _check_built_ins(vocabulary: Vocabulary) -> None:
    for attribute in vocabulary.attributes.values():
        if attribute.name in ("P", "EXPECTED") and attribute.arity:
            hint = f"Compare it, as in {attribute.name}(...) > 0.5, or use it after CF."
            raise InputError(f"{attribute.name}(...) is a number, not a statement", attribute.span, hint)


def _check(chance: Chance, used: Mapping[Relation, Span | None]) -> None:
    attribute, name = chance.attribute, chance.name
    if attribute.total or attribute.frame or attribute.fuzzy:
        message = f"{name} is a variable of a network, so it cannot also be a total, FUZZY or a FRAME"
        raise InputError(message, attribute.span, "Give the other one a name of its own.")
    if chance.yes_or_no and (attribute.has_values or attribute.options):
        hint = f"Write {name} or NOT {name}. Its probability is P({name})."
        raise InputError(f"{name} is yes or no in the network", used.get(attribute.valued) or attribute.span, hint)


def _conditions(program: Program) -> Iterator[tuple[Condition, Span | None]]:
    """Every condition that a goal, a rule or a piece of advice reads, with its place."""
    yield from ((goal, None) for goal in program.goals)
    for rule in program.rules:
        expressions = [x for conclusion in rule.conclusions for x in (*conclusion.columns, conclusion.cf)]
        expressions += [x for action in rule.actions for x in (*action.operands, action.cf)]
        yield fetching(rule.premise, expressions), rule.span
    for advice in program.advice:
        yield fetching(advice.condition, list(advice.text)), advice.span


def _wanted(condition: Condition, scheme: Scheme) -> Iterator[tuple[Chance, tuple[Column, ...]]]:
    """The network's terms in a condition."""
    if isinstance(condition, Lookup):
        yield from getattr(condition.function, "wanted", ())
    elif not children(condition):
        for atom, _ in leaves(condition):
            if (chance := scheme.chances.get(atom.relation.attribute)) and atom.relation is chance.beliefs:
                yield chance, atom.columns[: chance.attribute.arity]
    for child in children(condition):
        yield from _wanted(child, scheme)
