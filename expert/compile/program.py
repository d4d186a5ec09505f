"""A compiled rulebase."""

from collections.abc import Callable, Collection
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from expert.compile.order import Head, Order
from expert.files import read_source
from expert.functions.exclusive import ExclusiveGroup
from expert.functions.reflection import Reflection
from expert.inputs.vocabulary import Vocabulary
from expert.locales.presenter import Presenter
from expert.model.diagnostics import Source, Span
from expert.model.logic import Atom, Var, open_atom
from expert.model.names import fold
from expert.model.presentation import Presentation
from expert.model.rules import Advice, Clause, Group, Rule, Test, Trigger
from expert.model.terms import Attribute, Given, Relation, Row

if TYPE_CHECKING:
    from expert.probability.networks import Networks

T = TypeVar("T")


class Files:
    """A cache of every file that one rulebase reads, so that it can be compiled again on another machine."""

    def __init__(self, main: Source, encoding: str = "utf-8-sig") -> None:
        self.main, self.encoding = main, encoding
        self.read: dict[Path, Any] = {}
        self.digests: list[bytes] = []  # of the files that are not rule text, as they were when read

    def get(self, path: Path, load: Callable[[Path], T]) -> T:
        if path not in self.read:
            self.read[path] = load(path)
            if not isinstance(self.read[path], Source) and path.is_file():
                self.digests.append(_digest(path.read_bytes()))
        found: T = self.read[path]
        return found

    def source(self, path: Path) -> Source:
        return self.get(path, lambda path: read_source(path, self.encoding))

    def fingerprint(self, without: Collection[str]) -> str:
        """A hash of the rules, the tables and the groups switched off. File names and line endings do not count."""
        texts = [each.text.splitlines() for each in (self.main, *self.read.values()) if isinstance(each, Source)]
        return _digest(ascii((texts, self.digests, sorted(map(fold, without)))).encode()).hex()[:16]


def _digest(data: bytes) -> bytes:
    from hashlib import sha256

    return sha256(data).digest()


class Program:
    """What the builder made of a rulebase. Nothing in it changes afterwards."""

    order: Order
    fingerprint: Callable[[], str]  # worked out when it is first wanted

    def __init__(self) -> None:
        self.title = ""
        self.presentation = Presentation()
        self.vocabulary = Vocabulary()
        self.reflection = Reflection(self.vocabulary)
        self.rules: list[Rule] = []  # meta-rules too, in the order written
        self.metas: list[Rule] = []
        self.groups: dict[str, Group] = {}
        self.clauses: list[Clause] = []
        self.triggers: list[Trigger] = []
        self.contests: dict[str, ExclusiveGroup] = {}
        self.facts: list[Given | tuple[Relation, list[Row]]] = []  # FACT lines and FACTS tables, in order
        self.meta_facts: dict[Relation, dict[Row, float]] = {}
        self.goals: list[Atom] = []  # as written; failing that, the conclusions that no other rests on
        self.has_goals = False
        self.advice: list[Advice] = []
        self.tests: list[Test] = []
        self.strategy: tuple[str, ...] = ()
        self.strategy_names: list[tuple[str, Span]] = []  # every one that is named, for the engine to look up
        self.calculus = "mycin"
        self.slots: list[tuple[Relation, Row]] = []
        self.dormant: set[Attribute] = set()  # concluded by groups that are switched off, and so not asked for
        self.functions: dict[str, Span] = {}  # each FUNCTION, which the embedding program must pass in
        self.networks: Networks | None = None
        self.on_demand: list[Clause] = []  # for the network variables that nothing in the rulebase reads

    @cached_property
    def presenter(self) -> Presenter:
        return Presenter(self.presentation, self.vocabulary.words)

    def slot(self, relation: Relation, row: Row) -> None:
        """Give a statement that rules name outright a numbered place in working memory."""
        if row not in relation.slots:
            relation.slots[row] = len(self.slots)
            self.slots.append((relation, row))

    def final_conclusions(self) -> list[Atom]:
        """The default goals: what no other conclusion rests on. If that is all of a term's values, the term."""
        order = self.order
        rested_on = {
            head.rank
            for clause in self.clauses
            if not clause.fallback
            for head in order.reads(clause)
            if head.rank != clause.stratum
        }
        for stratum in order.strata:
            if stratum.rank in rested_on and not stratum.heads[0].clauses and not stratum.recursive:
                rested_on.update(head.rank for head in stratum.heads[0].below)
        by_relation: dict[Relation, list[Head]] = {}
        for head in order.heads.values():
            if not head.relation.role:
                by_relation.setdefault(head.relation, []).append(head)
        goals: list[Atom] = []
        for relation, heads in by_relation.items():
            final = [head for head in heads if head.rank not in rested_on]
            if all(clause.fallback for head in heads for clause in head.clauses):
                continue
            if len(final) == len(heads) and not relation.attribute.arity:
                goals.append(open_atom(relation, ()))
            else:
                goals += [
                    Atom(relation, tuple(Var(f"#{k}") if v is None else v for k, v in enumerate(head.pattern)))
                    for head in final
                ]
        return goals
