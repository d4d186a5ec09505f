"""Grounding: from definitions with variables, such as `P(grade(?s) | ...)`, to a network of particular individuals."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from expert import bayes
from expert.bayes import Intractable
from expert.inputs.vocabulary import Vocabulary
from expert.language.printer import write
from expert.language.syntax import arguments
from expert.model.diagnostics import InputError, Span
from expert.model.logic import Atom, open_atom
from expert.model.terms import Attribute, Pattern, Relation, Row, Statement, meet
from expert.probability.origins import IndividualSource
from expert.probability.rows import Links, RowParts, RowReader, Somebody
from expert.probability.variables import Chance, Term


class Definition:
    """The rows for the terms that fit one pattern, or a finished node from a file or a joint table."""

    def __init__(self, chance: Chance, pattern: Pattern, block: int, node: bayes.Node | None = None) -> None:
        self.chance, self.pattern, self.block, self.node = chance, pattern, block, node
        self.lines: list[RowParts] = []
        self.base: list[RowParts] = []  # in a recursive model, the rows for an individual at the end of the chain
        self.mentions: list[tuple[Attribute, Row]] = []  # the terms and links in its rows, as read for its `sample`

    @cached_property
    def sample(self) -> Term:
        """A term with placeholders for its variables, which stands for every term that fits the pattern."""
        written = arguments(self.lines[0].subject) if self.lines else ()
        args = [Placeholder(write(written[k])) if arg is None else arg for k, arg in enumerate(self.pattern)]
        return Term(self.chance, tuple(args))


class Placeholder(str):
    """A row's variable, such as `?s`, standing in for an individual while the rows are checked."""

    __slots__ = ()


def sample_links(relation: Relation, args: Row) -> str | None:
    """Pretend that each link, such as `mother(?x)`, leads to someone once, so that rows using it are checked."""
    known = not any(isinstance(arg, Somebody) for arg in args)
    return Somebody(Statement(relation, (*args, None)).term) if known else None


class Ground:
    """A ground network, with the term that each of its variables stands for."""

    def __init__(self, network: bayes.Network, terms: Iterable[Term], missing: Mapping[Term, list[Statement]]) -> None:
        self.network, self.terms = network, {term: term.name for term in terms}
        self.known: Mapping[Term, object] = self.terms  # the terms about individuals whom the facts name
        self.missing = missing  # the links that were not known
        self.priors = Marginals(network, {})


class Marginals(dict[str, bayes.Distribution]):
    """Posteriors by name, computed when first read. After many reads, the rest are computed in one pass."""

    def __init__(self, network: bayes.Network, evidence: bayes.Evidence) -> None:
        self.network, self.evidence = network, evidence

    def __missing__(self, name: str) -> bayes.Distribution:
        if len(self) == 4 + int(len(self.network.variables) ** 0.5):
            try:
                self.update(self.network.posteriors(self.evidence, method="junction-tree") | self)
                return self[name]
            except Intractable:
                pass
        return self.setdefault(name, self.network.posterior(name, self.evidence))


class Scheme:
    """The definitions of one network's variables. It is `relational` if the facts decide which variables exist."""

    def __init__(
        self, name: str, definitions: Sequence[Definition], chances: Mapping[str, Chance], vocabulary: Vocabulary
    ) -> None:
        self.name, self.definitions, self.all_chances, self.vocabulary = name, definitions, chances, vocabulary
        self.exact = {Term(d.chance, d.pattern): d for d in definitions if None not in d.pattern}
        self.general = sorted((d for d in definitions if None in d.pattern), key=lambda d: d.pattern.count(None))
        self.chances = {d.chance.attribute: d.chance for d in definitions}
        mentioned = dict.fromkeys(attribute for d in definitions for attribute, _ in d.mentions)
        self.links = [attribute.valued for attribute in mentioned if attribute not in self.chances]
        self.relational = bool(self.general or self.links)
        self.fixed: Ground | None = None  # the one network of a scheme that is not relational
        self.origins: list[IndividualSource] = []
        self.reads: list[Atom] = []
        self.patterns: list[Statement] = []

    def draw_on(self, origins: Iterable[IndividualSource]) -> None:
        """Add sources of individuals, and update the list of all that the scheme `reads`."""
        self.origins = list(dict.fromkeys([*self.origins, *origins]))
        relations = [chance.evidence for chance in self.chances.values()] + self.links
        relations += [atom.relation for origin in self.origins for atom in origin.atoms]
        self.reads = [open_atom(relation, ()) for relation in dict.fromkeys(relations)]
        self.patterns = [atom.statement({}) for atom in self.reads]

    def definition(self, term: Term) -> Definition | None:
        fitting = (d for d in self.general if d.chance is term.chance and meet(d.pattern, term.args) is not None)
        return self.exact.get(term) or next(fitting, None)

    def require(self, term: Term, span: Span | None = None) -> Definition:
        if definition := self.definition(term):
            return definition
        raise InputError(f"the network has no variable {term.name}", span, f"Give P({term.name}).")

    def ground(self, terms: Iterable[Term], links: Links) -> Ground:
        """The network of some terms and all that they depend on."""
        queue, nodes, missing = list(terms), {}, {}
        for term in queue:
            if term not in nodes:
                nodes[term], parents, unknown = self._node(term, links)
                queue += parents
                missing.update({term: unknown} if unknown else {})
        return Ground(bayes.Network(nodes.values(), self.name), nodes, missing)

    def _node(self, term: Term, links: Links) -> tuple[bayes.Node, Iterable[Term], list[Statement]]:
        definition = self.require(term)
        if definition.node:
            return definition.node, [Term(self.chances[a], args) for a, args in definition.mentions], []
        reader = RowReader(self.all_chances, self.vocabulary, links)
        node, followed = reader.node(term, definition.lines), reader.followed
        about_nobody = any(isinstance(arg, Somebody) for arg in term.args)
        if definition.base and (about_nobody or all(found is None for found in followed.values())):
            reader = RowReader(self.all_chances, self.vocabulary, links)
            node = reader.node(term, definition.base)
        for parent, written in reader.terms.items():
            self.require(parent, written.span)
        unknown = [link for link, found in followed.items() if found is None]
        return node, reader.terms, [link for link in unknown if not any(isinstance(a, Somebody) for a in link.args)]

    def known_terms(self, named: Iterable[tuple[Attribute, Row]], links: Links) -> list[Term]:
        """The variables that the facts are about, with their ancestors, and those that rest on any of these."""
        queue = [(term.chance.attribute, term.args) for term in self.exact]
        queue += named
        found: dict[tuple[Attribute, Row], None] = {}
        for attribute, args in queue:
            if (attribute, args) in found:
                continue
            found[attribute, args] = None
            queue += self._dependents(attribute, args)
            if attribute in self.chances:
                parents = self._node(Term(self.chances[attribute], args), links)[1]
                queue += [(p.chance.attribute, p.args) for p in parents if Somebody not in map(type, p.args)]
        return [Term(self.chances[attribute], args) for attribute, args in found if attribute in self.chances]

    def _dependents(self, attribute: Attribute, args: Row) -> Iterator[tuple[Attribute, Row]]:
        for definition in self.general:
            for written in (row for mentioned, row in definition.mentions if mentioned is attribute):
                binding = {a: b for a, b in zip(written, args, strict=True) if isinstance(a, Placeholder)}
                own = tuple(binding.get(a) if isinstance(a, Placeholder) else a for a in definition.sample.args)
                if None not in own:
                    yield definition.chance.attribute, own
