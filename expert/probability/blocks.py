"""Read NETWORK and JOINT blocks and network files, check them, and join those that share variables."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from expert import bayes
from expert.compile.expressions import Names
from expert.inputs.text import Use
from expert.language import syntax
from expert.language.parser import MOST_ERRORS, beside
from expert.language.printer import write
from expert.language.syntax import (
    Application,
    BlockItem,
    Expr,
    Item,
    arguments,
    is_term,
    listed,
)
from expert.model.diagnostics import Diagnostic, InputError, Span
from expert.model.graphs import components
from expert.model.names import fold
from expert.model.terms import Pattern, meet
from expert.probability.formulas import Formulas, halves, name_of
from expert.probability.grounding import Definition, Ground, Scheme, sample_links
from expert.probability.rows import RowParts, RowReader, pairs, read_line, require_row
from expert.probability.variables import Chance, Term, truth
from expert.program.files import Files

T = TypeVar("T")


def each(items: Iterable[T], step: Callable[[T], object]) -> None:
    """Take a step for every item, and report all their mistakes together."""
    errors: list[Diagnostic] = []
    for item in items:
        try:
            step(item)
        except InputError as error:
            errors += error.diagnostics
    if errors:
        raise InputError.of(list(dict.fromkeys(errors))[:MOST_ERRORS])


class Blocks:
    """Collects the definition of each variable from a rulebase's blocks. `read` gives a `Scheme` for each network."""

    def __init__(self, names: Names, files: Files) -> None:
        self.occurrences, self.vocabulary, self.files = names.occurrences, names.vocabulary, files
        self.chances: dict[str, Chance] = {}
        self.definitions: dict[Chance, dict[Pattern, Definition]] = {}
        self.names: list[str] = []
        self.finished: dict[int, bayes.Network] = {}  # by block, for files and joint tables

    def read(self, items: Sequence[Item]) -> list[Scheme]:
        each(items, self._item)
        definitions = [d for by_pattern in self.definitions.values() for d in by_pattern.values()]
        each(self.definitions.values(), lambda by_pattern: _check_overlap(list(by_pattern.values())))
        each(self.definitions.values(), lambda by_pattern: self._name_states(by_pattern.values()))
        each((d for d in definitions if d.lines), self._survey)
        self._find_bases(definitions)
        return [self._scheme(blocks, definitions) for blocks in self._joined(definitions)]

    def _reader(self) -> RowReader:
        rows = RowReader(self.chances, self.vocabulary, sample_links)
        rows.reader.occurrences = self.occurrences
        return rows

    def _item(self, item: Item) -> None:
        if isinstance(item, syntax.NetworkFileItem):
            self.names.append(item.path.text)
            self._file(item.path)
            return
        assert isinstance(item, BlockItem)
        self.names.append(item.name.text if item.name else "network")
        if not item.items:
            raise InputError(f"this {item.keyword} is empty", item.span, "Add rows such as: P(rain) = 0.2")
        if item.options:
            raise InputError(f"a {item.keyword} takes no options", item.span, "Put a name with parentheses in quotes.")
        if item.keyword == "JOINT":
            self._joint(item)
        else:
            each(item.items, lambda row: self._line(read_line(row)))

    def _chance(self, name: str, arity: int, span: Span) -> Chance:
        attribute = self.vocabulary.attribute(name, arity, span)
        return self.chances.setdefault(fold(name), Chance(name, attribute))

    def _chance_of(self, node: Expr) -> Chance:
        reader = self._reader().reader
        reader.use = Use.DECLARED
        nodes = reader.attribute(node)[1]
        assert is_term(node)
        return self._chance(syntax.head(node).text, len(nodes), node.span)

    def _define(self, definition: Definition, span: Span) -> Definition:
        found = self.definitions.setdefault(definition.chance, {}).setdefault(definition.pattern, definition)
        if found is not definition and (found.node or definition.node or found.block != definition.block):
            name = Term(definition.chance, definition.pattern).name
            hint = "Rename one of them. Letter case, and _ against space, make no difference."
            raise InputError(f"the variable {name} is defined twice", span, hint)
        return found

    def _line(self, line: RowParts) -> None:
        chance, reader = self._chance_of(line.subject), self._reader()
        nodes = arguments(line.subject)
        variables = [node.text.casefold() for node in nodes if isinstance(node, syntax.VariableName)]
        for node in nodes:
            if isinstance(node, syntax.VariableName):
                reader.note_variable(node)
        if len(set(variables)) < len(variables) or any(map(syntax.children, nodes)):
            hint = "For example: P(grade(?student, ?course) | ...)"
            raise InputError("each argument here is an individual or a variable of its own", line.subject.span, hint)
        pattern = tuple(None if isinstance(node, syntax.VariableName) else reader.argument(node) for node in nodes)
        self._define(Definition(chance, pattern, len(self.names) - 1), line.subject.span).lines.append(line)

    def _name_states(self, definitions: Iterable[Definition]) -> None:
        """Note the states that a variable's rows name. `P(a is no)` names none, unless there are others too."""
        lines = [(d.chance, line) for d in definitions for line in d.lines if line.is_probability]
        keys = [key for _, line in lines for key in ([line.state] if line.state else (k for k, _ in pairs(line.body)))]
        states = [self._reader().named_state(key, lines[0][0]) for key in keys]
        if any(truth(state) is None for state in states) or any(pairs(line.body) for _, line in lines):
            for state in states:
                lines[0][0].named.setdefault(fold(str(state)), state)

    def _file(self, name: syntax.Quoted) -> None:
        try:
            network = self.files.get(beside(name), lambda path: bayes.read_network(path, self.files.encoding))
        except InputError as error:
            raise error.at(name.span) from None
        self.names[-1] = network.name
        self._adopt(network, {v: Term(self._chance(v, 0, name.span), ()) for v in network.variables}, name.span)

    def _joint(self, block: BlockItem) -> None:
        reader, rows = self._reader(), []
        for row in map(require_row, block.items):
            left, body = row.left, row.right
            if not isinstance(left, Application) or left.given or name_of(left) != "p":
                raise InputError(
                    "a row of a JOINT table has no conditions", left.span, "For example: P(a, NOT b) = 0.1"
                )
            entries = listed(halves(left)[0])
            given = bayes.Intersection(*(self._entry(entry, reader) for entry in entries))
            rows.append(bayes.Row(given, reader.constant(body), row.span))
        network = bayes.Network([bayes.Joint(rows, block.span)], self.names[-1])
        self._adopt(network, {term.name: term for term in reader.terms}, block.span)

    def _entry(self, node: Expr, reader: Formulas) -> bayes.Formula:
        subject = node.operand if isinstance(node, syntax.Negation) else node
        self._chance_of(subject if is_term(subject) else next(iter(syntax.children(subject)), subject))
        return reader.formula(node)

    def _adopt(self, network: bayes.Network, terms: dict[str, Term], span: Span) -> None:
        self.finished[len(self.names) - 1] = network
        for node in network.nodes:
            (chance, args), variable = terms[node.name], network.variables[node.name]
            definition = self._define(Definition(chance, args, len(self.names) - 1, node), span)
            definition.mentions = [(terms[parent].chance.attribute, terms[parent].args) for parent in variable.parents]
            chance.label = node.label
            chance.named = {fold(str(state)): state for state in variable.states if not isinstance(state, bool)}

    def _survey(self, definition: Definition) -> None:
        """Note the terms in a definition's rows. If no fact can change the definition, build its node now."""
        reader = self._reader()
        node = reader.node(definition.sample, definition.lines)
        definition.mentions = [(term.chance.attribute, term.args) for term in reader.terms]
        definition.mentions += [(link.attribute, link.args) for link in reader.followed]
        for term, written in reader.terms.items():
            if all(meet(pattern, term.args) is None for pattern in self._patterns(term)):
                raise InputError(f"{term.name} has no probabilities of its own", written.span, f"Give P({term.name}).")
        if None not in definition.pattern and not reader.followed:
            definition.node = node

    def _patterns(self, term: Term) -> Iterable[Pattern]:
        by_pattern = self.definitions[term.chance]
        return [term.args] if term.args in by_pattern else by_pattern

    def _parents(self, definition: Definition) -> list[Chance]:
        return [chance for attribute, _ in definition.mentions if (chance := self.chances.get(fold(attribute.name)))]

    def _find_bases(self, definitions: Sequence[Definition]) -> None:
        """Find the base case of each recursive variable: its row without conditions, for an individual with no link."""
        linked = [d for d in definitions if None in d.pattern and len(self._parents(d)) < len(d.mentions)]

        def above(chance: Chance) -> list[Chance]:
            return [p for d in self.definitions[chance].values() if None in d.pattern for p in self._parents(d)]

        cycle_of = {
            chance: k for k, cycle in enumerate(components([d.chance for d in linked], above)) for chance in cycle
        }
        for definition in linked:
            if any(cycle_of[parent] == cycle_of[definition.chance] for parent in self._parents(definition)):
                definition.base = [
                    line for line in definition.lines if line.given is None and self._is_plain(line, definition)
                ]
                definition.lines = [line for line in definition.lines if line not in definition.base]
                if not definition.base:
                    subject = definition.lines[0].subject
                    hint = f"Add P({write(subject)}) = ... for an individual at the end of the chain."
                    raise InputError(f"{write(subject)} rests on a chain of others that has no end", subject.span, hint)

    def _is_plain(self, line: RowParts, definition: Definition) -> bool:
        reader = self._reader()
        reader.node(definition.sample, [line])
        return not reader.terms

    def _joined(self, definitions: Sequence[Definition]) -> list[list[int]]:
        """The blocks that make one network, since they share variables."""
        ties: dict[int, set[int]] = {block: set() for block in range(len(self.names))}
        homes = {chance: next(iter(found.values())).block for chance, found in self.definitions.items()}
        for definition in definitions if len(ties) > 1 else ():
            for chance in (definition.chance, *self._parents(definition)):
                ties[definition.block].add(homes[chance])
                ties[homes[chance]].add(definition.block)
        return sorted(map(sorted, components(ties, ties.__getitem__)))

    def _scheme(self, blocks: list[int], definitions: Sequence[Definition]) -> Scheme:
        own = [definition for definition in definitions if definition.block in blocks]
        scheme = Scheme(self.names[blocks[0]], own, self.chances, self.vocabulary)
        samples = [definition.sample for definition in own]
        if blocks[0] in self.finished and len(blocks) == 1:
            ground = Ground(self.finished[blocks[0]], samples, {})
        else:
            ground = scheme.ground(samples, sample_links)
        scheme.fixed = None if scheme.relational else ground
        states: dict[Chance, tuple[bayes.State, ...]] = {}
        for (chance, _), name in ground.terms.items():
            if set(states.setdefault(chance, found := ground.network.variables[name].states)) != set(found):
                message = f"{name} does not have the same states as the other variables called {chance.name}"
                raise InputError(message, chance.attribute.span, "Give them the same states, or different names.")
        for chance, found in states.items():
            chance.declare(found, self.vocabulary)
        scheme.draw_on(())
        return scheme


def _check_overlap(definitions: Sequence[Definition]) -> None:
    """A more particular definition overrides a general one. Refuse two that overlap with neither more particular."""
    general = [definition for definition in definitions if None in definition.pattern]
    patterns = {definition.pattern for definition in definitions}
    for k, later in enumerate(general):
        for earlier in general[:k]:
            both = meet(earlier.pattern, later.pattern)
            if both is not None and both not in patterns:
                message = f"rows overlap: two definitions cover {Term(later.chance, both).name}"
                raise InputError(message, later.lines[0].subject.span, "Give it rows of its own.")
