"""The clauses that could conclude a subgoal, and the order in which a consultation tries them."""

from collections.abc import Sequence
from itertools import groupby, takewhile
from typing import Any, NamedTuple

from expert.engine.backward.premises import Premises, Walk
from expert.engine.backward.subgoals import Fanout, Subgoal
from expert.engine.conflict import Ranking, rank
from expert.engine.strategies import BACKWARD, Match, Strategy, chain, precedence
from expert.model.logic import And, Atom, Binding, Known, Unless, unify
from expert.model.rules import Clause
from expert.model.terms import Pattern
from expert.program.order import Order, Stratum


class Candidate(NamedTuple):
    """One clause, as it applies to one subgoal."""

    clause: Clause
    binding: Binding
    target: Pattern | None  # the one statement that it could support, if there is only one
    can_be_certain: bool
    plain: Sequence[tuple[Subgoal, int]]  # if its premise is a conjunction of statements: each, with its slot


def candidates_for(clauses: Sequence[Clause], pattern: Pattern) -> list[Candidate]:
    """Those of some clauses that could conclude a statement that fits a pattern."""
    found = []
    for clause in clauses:
        conclusion, premise, cf = clause.conclusion, clause.premise, clause.conclusion.cf
        binding = {} if clause.ground else unify(conclusion.columns, pattern)
        if binding is None:
            continue
        target = conclusion.columns if clause.ground else _narrowed(pattern, conclusion.pattern)
        parts = premise.parts if isinstance(premise, And) else (premise,)
        atoms = [part for part in parts if type(part) is Atom and not part.relation.role]
        is_plain = clause.ground and not clause.recursive and clause.threshold >= 0 and len(atoms) == len(parts)
        slots = [atom.relation.slots.get(atom.columns, -1) for atom in atoms] if is_plain else [-1]
        plain = (
            [(Subgoal(atom.relation, atom.columns), slot) for atom, slot in zip(atoms, slots, strict=True)]
            if min(slots) >= 0
            else ()
        )
        certain = clause.rule is not None and (not isinstance(cf, float) or abs(cf) == 1)
        found.append(Candidate(clause, binding, target, certain, plain))
    return found


def _narrowed(pattern: Pattern, head: Pattern) -> Pattern | None:
    row = tuple([b if a is None else a for a, b in zip(pattern, head, strict=True)])
    return None if None in row else row


class SubgoalPlan(NamedTuple):
    """The rules that bear on one subgoal."""

    candidates: list[Candidate]  # the clauses that could conclude it, other than through a cycle
    cycle: int | None  # the rank of the highest cycle that concludes it
    in_cycles: list[Clause]
    hierarchy: Stratum | None  # the sum up a tree that concludes it


def plan_for(order: Order, subgoal: Subgoal) -> SubgoalPlan:
    heads = [head for head in order.overlapping(*subgoal[:2]) if head.rank <= subgoal.ceiling]
    strata = [order.strata[head.rank] for head in heads]
    cyclic = [head for head, stratum in zip(heads, strata, strict=True) if stratum.recursive and not stratum.links]
    plain = [clause for head in heads if not cyclic or head not in cyclic for clause in head.clauses]
    return SubgoalPlan(
        candidates_for(plain, subgoal.pattern),
        max((head.rank for head in cyclic), default=None),
        [clause for head in cyclic for clause in head.clauses],
        next((stratum for stratum in strata if stratum.links), None),
    )


class Progress:
    """How far a subgoal has come through its ranked candidates, so that the next pursuit can start from there."""

    __slots__ = ("by_target", "candidates", "certain", "fanouts", "place", "used")

    def __init__(self, candidates: Sequence[Candidate]) -> None:
        self.candidates, self.place = candidates, 0
        self.used: dict[Clause, None] = {}
        self.certain: dict[Pattern | None, set[bool]] = {}  # the signs of each statement's certain supports
        self.by_target: dict[Pattern | None, list[Candidate]] | None = None
        self.fanouts: dict[Pattern | None, Fanout] = {}  # over a statement's `sure` candidates, if they are many

    def sure(self, target: Pattern | None) -> Sequence[Candidate]:
        """The candidates that could make one statement certain."""
        if self.by_target is None:
            self.by_target = {}
            for candidate in self.candidates:
                if candidate.can_be_certain and candidate.target is not None:
                    self.by_target.setdefault(candidate.target, []).append(candidate)
        return self.by_target.get(target, ())


class Ranker:
    """Ranks candidates by priority, meta-rules and the chain of strategies, on what is known so far."""

    def __init__(self, premises: Premises) -> None:
        self.premises, self.memory, self.resolver = premises, premises.memory, premises.case.resolver
        self.ranking = Ranking({}, chain(self.resolver.named or BACKWARD))
        self.steady = list(takewhile(lambda strategy: strategy.reads == "rule", self.ranking.strategies))
        self.weighs = len(self.steady) + 1 < len(self.ranking.strategies)

    def ranked(self, subgoal: Subgoal, found: Sequence[Candidate]) -> Sequence[Candidate]:
        resolver, engine = self.resolver, self.premises.engine
        if resolver.ranks_afresh:
            rules = [candidate.clause.rule for candidate in found if candidate.clause.rule]
            return self._by_premises(
                found, resolver.consult_meta_rules(rules, len(rules), self.ranking.strategies, resolver.program.metas)
            )
        ties = engine.memo(Ranker._ties, (subgoal, self.ranking.strategies), self.steady, found)
        weighs = self.weighs and any(self.memory.givens.relations())
        return [
            candidate
            for tie in ties
            for candidate in (self._by_premises(tie, self.ranking) if weighs and tie[1:] else tie)
        ]

    @staticmethod
    def _ties(steady: Sequence[Strategy], found: Sequence[Candidate]) -> list[list[Candidate]]:
        """The candidates in order, in runs that nothing but their premises can tell apart."""

        def steady_key(candidate: Candidate) -> list[Any]:
            rule = candidate.clause.rule
            return [False, precedence(rule), *(s.key(Match(rule, 0.0)) for s in steady)] if rule else [True]

        in_order = sorted(
            found,
            key=lambda candidate: (steady_key(candidate), candidate.clause.rule.index if candidate.clause.rule else 0),
        )
        return [list(tie) for _, tie in groupby(in_order, steady_key)]

    def _by_premises(self, found: Sequence[Candidate], ranking: Ranking) -> list[Candidate]:
        matches = {self._match(candidate): candidate for candidate in found if candidate.clause.rule}
        ranked = [matches[match] for match in rank(matches, ranking)]
        return ranked + [candidate for candidate in found if not candidate.clause.rule]

    def _match(self, candidate: Candidate) -> Match:
        """A candidate as strategies see it: with the certainty of as much of its premise as is known."""
        memory, outcomes, cfs, facts = self.memory, self.premises.outcomes, [], []
        for subgoal, slot in candidate.plain:
            if memory.slots[slot] > 0 and (not subgoal.relation.concluded or outcomes.get(subgoal) == []):
                cfs.append(memory.slots[slot])
                facts.append(subgoal[:2])
        for part in () if candidate.plain else self.premises.sequence(candidate.clause.premise, candidate.binding):
            reads = [atom.statement(candidate.binding) for atom in part.atoms]
            stored = [(read.relation, row) for read in reads for row in memory.select(*read)]
            complete = all(not r.relation.concluded or outcomes.get(Subgoal(*r)) == [] for r in reads)
            positive = not isinstance(part.condition, Unless | Known) and not any(r.relation.role for r in reads)
            if stored and complete and positive and part.needs <= candidate.binding.keys():
                cfs += sorted(cf for _, cf in self.premises.extend(part.condition, candidate.binding, Walk()))[-1:]
                facts += stored[-1:]
        assert candidate.clause.rule
        return Match(candidate.clause.rule, min(cfs, default=0.0), tuple([memory.age(*fact) for fact in facts]))
