"""Which statements can be asked for, and the question that asks."""

from collections.abc import Collection
from itertools import chain

from expert.engine.backward.options import read_by_variables, table_values
from expert.engine.memo import Memo
from expert.engine.reasoner import Reasoner
from expert.inputs.questions import Question
from expert.model.terms import Attribute, Given, Kind, Pattern, Relation, Row, Statement
from expert.program.program import Program
from expert.values import Value


class Inquiry:
    """What has been asked in one case, and what may still be."""

    def __init__(self, case: Reasoner, thorough: bool = False, only: Collection[Attribute] | None = None) -> None:
        self.memory, self.program, self.memo = case.memory, case.engine.program, case.engine.memo
        memory = case.memory
        self.thorough = thorough  # whether every open question is wanted, and not only the next
        self.only = only  # the attributes to ask about, where that is not left to the rulebase
        self.attributes = self.memo(_attributes, None, self.program)
        self.last_open = 0
        self.supplied = {r.attribute for r in memory.givens.relations() if memory.givens.has(r)}  # before any question
        self.answered: dict[Statement, tuple[Value, ...]] = {}  # with the individuals that a list named
        self.askable: dict[Relation, bool] = {}

    def is_exhausted(self) -> bool:
        """Whether there is plainly nothing left to ask, whatever the rules."""
        attributes = self.attributes
        for k in chain(range(self.last_open, len(attributes)), range(self.last_open)):
            attribute = attributes[k]
            for relation in (attribute.plain.evidence, attribute.valued.evidence):
                unsure = attribute.arity or relation.concluded or len(attribute.wording) > (None in attribute.wording)
                if self.can_ask(relation) and (unsure or self.question(relation, relation.term(()))):
                    self.last_open = k
                    return False
        return True

    def can_ask(self, relation: Relation) -> bool:
        """Whether any statement of a relation could be asked for."""
        if relation not in self.askable:
            attribute = relation.attribute
            wanted = not self.is_data(attribute) if self.only is None else attribute in self.only
            self.askable[relation] = wanted and self.memo(is_input, relation, self.program, relation)
        return self.askable[relation]

    def is_supplied(self, attribute: Attribute) -> bool:
        """Whether the facts name an attribute's individuals, so that no question asks for more."""
        return bool(attribute.arity) and attribute in self.supplied and not attribute.wording

    def is_data(self, attribute: Attribute) -> bool:
        """Whether what is given of an attribute is taken as complete: a relation, or a table of the rulebase's.

        Values are not. With `age(Ann)` given, the age of Bob is still asked for.
        """
        partial = attribute.has_values and attribute not in self.memo(_tabulated, None, self.program)
        return self.is_supplied(attribute) and not partial and not attribute.required

    def question(self, relation: Relation, pattern: Pattern) -> Question | None:
        """The question that would tell of a pattern, unless it cannot be asked or is already answered."""
        if not self.can_ask(relation):
            return None
        attribute = relation.attribute
        args, value, wording = pattern[: attribute.arity], pattern[-1] if relation.valued else None, attribute.wording
        worded = None in wording or value in wording
        if args.count(None) > (not self.is_supplied(attribute)) or (
            not worded and relation.concluded and _is_concluded(self.program, relation, pattern)
        ):
            return None
        single = (value is not None and value in wording) or None in args
        term = Statement(relation, (*args, value if single else None) if relation.valued else args)
        if term in self.answered or (None not in args and self._is_known(relation, pattern, single)):
            return None
        if worded and not args:  # it is the same in every case
            return self.memo(_compose, term, self.program, self.memo, relation, pattern, single, worded)
        return _compose(self.program, self.memo, relation, pattern, single, worded)

    def _is_known(self, relation: Relation, pattern: Pattern, single: bool) -> bool:
        arity, memory = relation.attribute.arity, self.memory
        given = memory.given(relation, relation.term(pattern[:arity]))
        if pattern in given or (None not in pattern and memory.givens.overrides(relation, pattern)):
            return True
        wording = relation.attribute.wording
        if relation.valued and not single:
            others = [row for row, cf in given.items() if cf > 0 and row[-1] not in wording]
            if any(
                None in wording
                or not _is_concluded(self.program, relation, row)
                or memory.givens.overrides(relation, (*row[:-1], None))
                for row in others
            ):
                return True
        if not arity or None in pattern:
            return False
        lists = (Statement(relation, (*pattern[:k], None, *pattern[k + 1 :])) for k in range(arity))
        return any(asked in self.answered for asked in lists)

    def named(self, relation: Relation, pattern: Pattern) -> list[Row]:
        """Where a list named individuals but gave no values, the terms still to be asked for."""
        args = pattern[:-1]
        if not relation.valued or pattern[-1] is not None or args.count(None) != 1:
            return []
        place = args.index(None)
        return [
            (*args[:place], name, *pattern[place + 1 :]) for name in self.answered.get(Statement(relation, pattern), ())
        ]


def _compose(
    program: Program, memo: Memo, relation: Relation, pattern: Pattern, single: bool, worded: bool
) -> Question:
    """The question for a pattern, with its menu. If it is `single`, it is about the pattern's value alone."""

    def from_tables(place: int) -> tuple[Value, ...]:
        return memo(table_values, (relation, place), program, relation, place)

    attribute = relation.attribute
    args = pattern[: attribute.arity]
    question = Question(program.presenter, relation, args, pattern[-1] if single and relation.valued else None)
    if None in args:
        return question._replace(options=from_tables(args.index(None)))
    if question.kind not in (Kind.ONE_OF, Kind.ANY_OF, Kind.VALUE):
        return question
    options = tuple(attribute.options) if worded else _inputs(program, relation, pattern)
    options += () if attribute.kind else from_tables(attribute.arity)
    options = tuple(v for v in dict.fromkeys(options) if v not in attribute.wording)
    confirms = len(options) == 1 and not (worded or attribute.kind)
    confirms = confirms and relation not in memo(read_by_variables, None, program)
    return question._replace(options=options, confirms=confirms)


def _attributes(program: Program) -> list[Attribute]:
    return list(program.vocabulary.attributes.values())


def _tabulated(program: Program) -> set[Attribute]:
    return {fact[0].attribute for fact in program.facts if not isinstance(fact, Given)}


def is_input(program: Program, relation: Relation) -> bool:
    """Whether some of a relation's statements are the user's to give: it has an ASK, or no rule concludes them."""
    attribute, everything = relation.attribute, relation.term(())
    if relation.role or not (relation is attribute.main.evidence or (relation is attribute.plain and attribute.bare)):
        return False
    if attribute.frame and not attribute.wording:
        return not any(other.role and other.attribute is attribute for other in program.order.indexes)
    if attribute.wording:
        return relation.evidence is relation
    if relation not in (attribute.plain, attribute.valued) or relation.evidence is not relation:
        return False
    is_open = not _is_concluded(program, relation, everything) or bool(_inputs(program, relation, everything))
    return is_open and attribute not in program.dormant


def _is_concluded(program: Program, relation: Relation, pattern: Pattern) -> bool:
    """Whether rules conclude a pattern. A DEFAULT value counts as concluded if any other value of its term is."""
    if relation.valued and relation.defaults.get(pattern[:-1]) == pattern:
        pattern = (*pattern[:-1], None)
    return any(not clause.fallback for head in program.order.overlapping(relation, pattern) for clause in head.clauses)


def _inputs(program: Program, relation: Relation, pattern: Pattern) -> tuple[Value, ...]:
    """The values of a term that no rule concludes."""
    options = relation.attribute.options if relation.valued else ()
    return tuple(
        v for v in options if not relation.concluded or not _is_concluded(program, relation, (*pattern[:-1], v))
    )
