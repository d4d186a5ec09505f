"""Rules, conditions and conclusions as text, and which parts of a premise the compiler added."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date
from pathlib import PurePath

from expert.engine.provenance.justifications import Evaluation, Justifier
from expert.language.printer import write_body
from expert.language.writing import show_columns, show_condition
from expert.locales import translatable
from expert.locales.presenter import Presenter
from expert.model.diagnostics import InputError
from expert.model.logic import (
    And,
    Arithmetic,
    AtLeast,
    Atom,
    Binding,
    Condition,
    Constraint,
    Expression,
    Not,
    Or,
    Read,
    Var,
    children,
    is_computed,
    leaves,
)
from expert.model.rules import Conclusion, Rule
from expert.model.terms import Role, Statement
from expert.values import Value, show

_RESULT = Var("#result")
_FLIPPED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_DATE_BOUNDS = {
    "<": translatable("%(term)s before %(date)s"),
    "<=": translatable("%(term)s on or before %(date)s"),
    ">": translatable("%(term)s after %(date)s"),
    ">=": translatable("%(term)s on or after %(date)s"),
}


def is_winner_test(reading: Evaluation) -> bool:
    """Whether a part is the compiler's own condition that the rule has won its exclusive group."""
    condition = reading.condition
    return isinstance(condition, Atom) and condition.relation.role == Role.WINNER


def is_truism(condition: Condition) -> bool:
    """Whether a part is `1 = 1`, the premise of a table's row whose cells all allow anything."""
    return condition == Constraint((1, 1), ("=",))


def is_fetch(reading: Evaluation) -> bool:
    """Whether a part only fetches the values that a conclusion uses."""
    return isinstance(reading.condition, Constraint) and not reading.condition.operators


def is_argument(reading: Evaluation) -> bool:
    """Whether a part is the compiler's own, and works out what is passed to a function."""
    condition = reading.condition
    return isinstance(condition, Constraint) and any(isinstance(x, Var) and x.internal for x in condition.operands[:1])


def computed(conclusion: Conclusion) -> list[Expression]:
    """The expressions that a conclusion's author wrote."""
    attribute = conclusion.relation.attribute
    values: Sequence[Expression] = conclusion.columns[attribute.arity :][:1]
    if attribute.total and isinstance(values[0], Arithmetic):  # the compiler wrote `+= x` as `0 + x`
        values = values[0].operands[1:]
    return [*conclusion.columns[: attribute.arity], *values, conclusion.cf]


def show_rule(rule: Rule) -> str:
    """IF ... THEN ... on one line, as `expert format` writes it."""
    if not rule.printed:
        rule.printed = write_body(rule.syntax._replace(premise=None) if is_truism(rule.premise) else rule.syntax)
    return rule.printed


def quoted_rule(rule: Rule, binding: Binding, presenter: Presenter) -> list[str]:
    """The notes under a rule's name: its text, its place if it is a row of a table file, and its variables' values."""
    gettext, notes = presenter.language.gettext, [show_rule(rule)]
    if rule.syntax.row:
        file = rule.span.source.name
        notes.append(
            gettext(
                "from %(place)s",
                place=_translated_place(str(rule.span).replace(file, PurePath(file).name, 1), presenter),
            )
        )
    if bindings := show_bindings(binding):
        notes.append(gettext("with %(bindings)s", bindings=bindings))
    return notes


def rule_name(rule: Rule, presenter: Presenter) -> str:
    name = _translated_place(rule.name, presenter) if rule.syntax.row else rule.name
    return presenter.language.gettext("rule %(name)s", name=name)


def _translated_place(text: str, presenter: Presenter) -> str:
    """A row's name or place, such as `prices.xlsx, sheet 'A', row 7`, in the rulebase's language."""
    gettext = presenter.language.gettext
    text = re.sub(r"(?<=, )sheet ('.*')(?=, )", lambda found: gettext("sheet %(name)s", name=found[1]), text)
    text = re.sub(r"(?<=, )cell (\w+)$", lambda found: gettext("cell %(name)s", name=found[1]), text)
    return re.sub(r"(?<= )row (\d+)\b", lambda found: gettext("row %(number)s", number=found[1]), text)


def because(rule: Rule, presenter: Presenter) -> list[str]:
    """The rule's BECAUSE as a note, if it has one."""
    return [presenter.language.gettext("because: %(reason)s", reason=rule.because)] if rule.because else []


def show_bindings(binding: Mapping[Var, Value]) -> str:
    return ", ".join(f"{var.name} = {show(value)}" for var, value in sorted(binding.items()) if not var.anonymous)


def as_written(reading: Evaluation) -> list[Evaluation]:
    """A reading's parts in the rule's own order, without the compiler's."""
    parts = [part for part in reading.parts if not is_winner_test(part)]
    places = {id(part): place for place, part in enumerate(children(reading.condition))}
    return sorted(parts, key=lambda part: places.get(id(part.condition), 0))


def certainty_in(reading: Evaluation, statement: Statement) -> float | None:
    """A statement's certainty when a reading was made, if a plain condition read it."""
    if isinstance(reading.condition, Atom | Not) and statement in reading.statements:
        denied = isinstance(reading.condition, Not) and reading.condition.atom.statement(reading.binding) == statement
        return -reading.cf if denied else reading.cf
    return next((cf for part in reading.parts if (cf := certainty_in(part, statement)) is not None), None)


def show_statement(statement: Statement, presenter: Presenter | None = None) -> str:
    """A statement, with labels if there is a presenter; or for a total or a frame, what a rule contributes to it."""
    role, value = statement.relation.role, statement.value
    if role == Role.ADDEND:
        term, added = presenter.term(statement) if presenter else statement.term, show(value)
        return f"{term} -= {added[1:]}" if added.startswith("-") else f"{term} += {added}"
    if role == Role.MASS:
        return show_columns(statement.relation, statement.row, {})
    return presenter.statement(statement) if presenter else str(statement)


def condition_label(presenter: Presenter, condition: Condition, binding: Binding) -> str:
    """A condition with labels, and with its connectives in the rulebase's language."""
    if presenter.is_plain:
        return show_condition(condition, binding)
    match condition:
        case Atom():
            return presenter.statement(condition.statement(binding))
        case Not(atom):
            return presenter.statement(atom.statement(binding), denied=True)
        case And(parts) | Or(parts):
            return presenter.language.listing(_part_labels(presenter, parts, binding), isinstance(condition, Or))
        case AtLeast(count, parts):
            listed = ", ".join(_part_labels(presenter, parts, binding))
            return presenter.language.gettext("at least %(count)s of: %(facts)s", count=count, facts=listed)
    return _with_labels(presenter, condition, binding)


def _part_labels(presenter: Presenter, parts: Sequence[Condition], binding: Binding) -> list[str]:
    labels = [condition_label(presenter, part, binding) for part in parts]
    return [f"({label})" if isinstance(part, And | Or) else label for label, part in zip(labels, parts, strict=True)]


def _with_labels(presenter: Presenter, condition: Condition, binding: Binding) -> str:
    """A condition as rule text, with a label in place of each attribute's name."""
    names = sorted({atom.relation.attribute.name for atom, _ in leaves(condition)}, key=len, reverse=True)
    pattern = rf"(?<![\w.])(?:{'|'.join(map(re.escape, names))})(?![\w.])"
    text = show_condition(condition, binding)
    return re.sub(pattern, lambda found: presenter.label(found[0]), text) if names else text


def evaluate(reader: Justifier, expression: Expression, binding: Binding) -> Value | None:
    """The value of an expression, or None if it has none. Terms that the binding holds are not read again."""

    def unread(part: Expression) -> Expression:
        if isinstance(part, Arithmetic):
            return part._replace(operands=tuple(map(unread, part.operands)))
        return part.var if isinstance(part, Read) and part.var in binding else part

    assignment = Constraint((_RESULT, unread(expression)), ("=",))
    # Equal expressions share one object, so the engine compiles one query for them all.
    assignment = reader.memo(Constraint, assignment, assignment.operands, assignment.operators)
    with suppress(InputError):  # a zero divisor that the rule never reached
        for match, _ in reader.matches(assignment, binding, 0.0):
            value: Value = match[_RESULT]
            return value
    return None


def date_bound(reader: Justifier, condition: Condition, binding: Binding) -> str:
    """What a comparison of dates asks of a term: `dose(2) on or after 2026-07-27`. Empty for any other condition."""
    if not isinstance(condition, Constraint) or len(condition.operators) != 1 or condition.operators[0] not in _FLIPPED:
        return ""
    (left, right), sign = condition.operands, condition.operators[0]
    presenter = reader.engine.program.presenter
    for term, other, comparison in (left, right, sign), (right, left, _FLIPPED[sign]):
        if isinstance(term, Read) and isinstance(term.source, Atom):
            bound = evaluate(reader, other, binding) if is_computed(other) else other
            if isinstance(bound, date):
                values = {"term": presenter.term(term.source.statement(binding)), "date": presenter.value(bound)}
                return presenter.language.gettext(_DATE_BOUNDS[comparison], **values)
    return ""
