"""The order in which generated code works out a rulebase's terms.

The general engine orders single statements. Taking all the values of a term in one stage is faster, and lets one index
serve all their rules, so that is done unless one value of the term rests on another.
"""

from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from expert.engine.conflict import Ranking, rank
from expert.engine.propositional.terms import Term, UnsupportedError, term_of, value_of
from expert.engine.strategies import Match
from expert.model.graphs import components
from expert.model.rules import Clause, Rule
from expert.model.terms import Attribute
from expert.program.order import Head, Order
from expert.values import Value


class Stage(NamedTuple):
    """The clauses that conclude a term, or only one `value` of it."""

    term: Term
    clauses: list[Clause]
    value: Value | None = None


class Loop(NamedTuple):
    """Statements that rest on one another, to be worked out again until none changes."""

    stages: list[Stage]


Block = list[Stage | Loop]
"""All the work on one term, or on several that rest on one another."""


def schedule(order: Order, of_items: Container[Attribute]) -> Iterator[Block]:
    """Blocks for every conclusion, each after the blocks that it reads. Only attributes `of_items` may be open."""
    heads: dict[Term, list[Head]] = {}
    for head in order.heads.values():
        is_open = None in _term(head)[1] and head.relation.attribute not in of_items
        if is_open and any(clause.rule for clause in head.clauses):  # found before any code is written
            raise UnsupportedError("a term has computed arguments")
        heads.setdefault(_term(head), []).append(head)
    below = {term: _terms_read(order, own) for term, own in heads.items()}
    for terms in components(heads, below.__getitem__):
        if len(terms) == 1 and terms[0] not in below[terms[0]]:
            yield [_whole(heads[terms[0]])]
        else:
            yield list(_by_statement(order, [heads[term] for term in terms]))


def stages(block: Block) -> list[Stage]:
    return [stage for step in block for stage in (step.stages if isinstance(step, Loop) else [step])]


def fixed_order(rules: Iterable[Rule], metas: Sequence[Rule], steering: Ranking) -> list[int] | None:
    """The indexes of some rival rules, best first; None if that depends on the case."""
    matches = [Match(rule, 1.0) for rule in rules]
    by_case = metas or any(strategy.reads not in ("rule", "history") for strategy in steering.strategies[:-1])
    if by_case and len(matches) > 1:
        return None
    return [match.rule.index for match in rank(matches, steering)]


def _term(head: Head) -> Term:
    return term_of(head.relation, head.pattern)


def _terms_read(order: Order, heads: list[Head]) -> dict[Term, None]:
    """A DEFAULT is left out: it reads only its own term, and a stage applies it last."""
    read = {lower: None for head in heads for c in head.clauses if not c.fallback for lower in order.reads(c)}
    return {_term(head): None for lower in read for head in ([lower] if lower.clauses else lower.below)}


def _whole(heads: list[Head]) -> Stage:
    return Stage(_term(heads[0]), [clause for head in heads for clause in head.clauses])


def _by_statement(order: Order, terms: list[list[Head]]) -> Iterator[Stage | Loop]:
    """Terms that rest on one another, in the general engine's order."""
    ranked: dict[int, list[Stage]] = {}
    for heads in terms:
        cyclic = any(order.strata[head.rank].recursive for head in heads)
        if not cyclic and (len(heads) == 1 or heads[0].relation.role):  # nothing reads just a part of these
            ranked.setdefault(max(head.rank for head in heads), []).append(_whole(heads))
        elif any(None in head.pattern for head in heads):
            raise UnsupportedError("a computed value rests on another value of its own term")
        else:
            for head in heads:
                stage = Stage(_term(head), head.clauses, value_of(head.relation, head.pattern))
                ranked.setdefault(head.rank, []).append(stage)
    for stratum in sorted(ranked):
        yield from [Loop(ranked[stratum])] if order.strata[stratum].recursive else ranked[stratum]
