"""Compiled conditions, expressions and statements, written out as rule text with their variables filled in."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import assert_never

from expert.language.misreadings import Place, misreading
from expert.language.parser import parse_expression
from expert.language.spellings import TERM_TESTS
from expert.language.syntax import Equation, Name
from expert.model.diagnostics import InputError, Source
from expert.model.lazy_regex import lazy
from expert.model.logic import (
    Aggregate,
    And,
    Arithmetic,
    AtLeast,
    Atom,
    Condition,
    Constraint,
    Expression,
    Known,
    Lookup,
    Not,
    Or,
    Read,
    Unless,
    Var,
    Weighted,
)
from expert.model.terms import Relation, Role, Statement, show_term
from expert.values import SAME_DATE, Value, show, type_of

_WRITTEN = {SAME_DATE: "=", f"NOT {SAME_DATE}": "!="}
_TIGHTNESS = {Unless: 0, Or: 1, And: 2, Weighted: 3}
"""How tightly the infix forms bind. The members of any other form stand between commas, which bind as AND does."""
_ITEM_FIELD = lazy(r"[a-z]\w*(?:\.\w+|\[[0-9]{1,9}\])*\[[0-9]{1,9}\](?:\.\w+)+")
_DOUBTFUL = lazy(rf"(?i)[^\w '.-]|^(?:{'|'.join(TERM_TESTS)})$|^(?:not|do|fact)\b|\b(?:else|of)\b")
"""What may parse as a name and still mean something else in some places."""


@lru_cache(maxsize=4096, typed=True)
def quote(value: object, place: Place = Place.ANYWHERE) -> str:
    """A name or value as rule text that reads back as itself in that place."""
    if not isinstance(value, str):
        return type_of(value).write(value) if isinstance(value, Value) else repr(value)
    is_clock = value in ("TODAY", "NOW") and not place & Place.TERM
    is_plain = not is_clock and not _DOUBTFUL.search(value) and _is_name(value) and not misreading(value, place)
    return value if is_plain else in_quotes(value)


def _is_name(text: str) -> bool:
    """Whether the parser reads a text as that one name, both before IS and after it."""
    try:
        found = parse_expression(Source("", f"{text} is {text}"))
    except InputError:
        return False
    return isinstance(found, Equation) and all(
        isinstance(x, Name) and x.text == text for x in (found.subject, found.value)
    )


def in_quotes(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("\r", "\\r") + '"'


def write_statement(statement: Statement, cf: float = 1) -> str:
    """A statement as rule text that reads back as itself."""
    text = quote(statement.attribute.name, _place_of(statement))
    if statement.attribute.name[0] == "." and _ITEM_FIELD.fullmatch(statement.term):
        text = statement.term
    elif statement.args:
        text += f"({', '.join('?_' if arg is None else quote(arg, Place.ARGUMENT) for arg in statement.args)})"
    if statement.value is not True and statement.value is not None:
        text += f" is {quote(statement.value, Place.TESTED | Place.CONCLUDED)}"
    return text if cf == 1 else f"NOT {text}" if cf == -1 else f"{text} CF {cf!r}"


def _place_of(statement: Statement) -> Place:
    return (
        Place.APPLIED
        if statement.args
        else Place.SUBJECT | Place.TARGET
        if statement.relation.valued
        else Place.STATEMENT
    )


def show_expression(expression: Expression, binding: Mapping[Var, object]) -> str:
    match expression:
        case Read(var, source):
            return show(binding[var]) if var in binding else _show_source(source, binding)
        case Var(name):
            return show(binding[expression]) if expression in binding else "?_" if expression.anonymous else name
        case Arithmetic(operands, operators):
            if operators[0] == "&":
                return in_quotes("".join(_show_piece(piece, binding) for piece in operands))
            if operands[0] == 0 and operators == ("-",):
                return "-" + _show_operand(operands[1], "*", binding)
            return _interleave([_show_operand(operand, operators[0], binding) for operand in operands], operators)
    return show(expression)


def _show_piece(piece: Expression, binding: Mapping[Var, object]) -> str:
    """A piece of a computed text. Braces stay around what has still to be worked out."""
    is_known = isinstance(piece, str) or (piece.var if isinstance(piece, Read) else piece) in binding
    return show_expression(piece, binding) if is_known else f"{{{show_expression(piece, binding)}}}"


def _show_operand(operand: Expression, operator: str, binding: Mapping[Var, object]) -> str:
    text = show_expression(operand, binding)
    loose = isinstance(operand, Arithmetic) and (operator in "*/" or operand.operators[0] in "+-")
    return f"({text})" if loose else text


def _interleave(parts: Sequence[str], operators: Sequence[str]) -> str:
    return parts[0] + "".join(f" {operator} {part}" for operator, part in zip(operators, parts[1:], strict=True))


def _show_source(source: Condition, binding: Mapping[Var, object]) -> str:
    match source:
        case Atom(relation, columns):
            return _show_term(relation.attribute.name, columns[:-1], binding)
        case Lookup(function, args):
            return function.show(tuple(show_expression(arg, binding) for arg in args))
        case Aggregate(function, operand, condition):
            return f"{function}({show_expression(operand, binding)} FOR {show_condition(condition, binding)})"
        case And(parts):
            return _show_source(parts[-1], binding)
    return show_condition(source, binding)


def _show_term(name: str, args: Sequence[Expression], binding: Mapping[Var, object]) -> str:
    return show_term(name, tuple(show_expression(arg, binding) for arg in args))


def show_columns(
    relation: Relation, columns: Sequence[Expression], binding: Mapping[Var, object], link: str = "is"
) -> str:
    attribute = relation.attribute
    term = _show_term(attribute.name, columns[: attribute.arity], binding)
    if not relation.valued:
        return term
    value = columns[attribute.arity]
    if isinstance(value, frozenset):
        members = [show(option) for option in attribute.options if option in value]
        return f"{term} is {members[0] if len(members) == 1 else 'ONE OF (' + ', '.join(members) + ')'}"
    return f"{term} {'+=' if relation.role is Role.ADDEND else link} {show_expression(value, binding)}"


def show_condition(condition: Condition, binding: Mapping[Var, object]) -> str:
    """A condition with the values of its bound variables filled in."""
    match condition:
        case Atom(relation, columns):
            return show_columns(relation, columns, binding)
        case Not(atom):
            relation, columns = atom.relation, atom.columns
            return ("" if relation.valued else "NOT ") + show_columns(relation, columns, binding, "is not")
        case Known(attribute, args, wanted):
            return f"{_show_term(attribute.name, args, binding)} is {'known' if wanted else 'unknown'}"
        case Constraint(operands, operators):
            named = {var: value for var, value in binding.items() if not var.internal}
            signs = [_WRITTEN.get(sign, sign) for sign in operators]
            return _interleave([_show_side(operand, named) for operand in operands], signs)
        case Or(parts) if values := _choices(parts):
            args = values[0].columns[:-1]
            listed = ", ".join(show(atom.columns[-1]) for atom in values)
            return f"{_show_term(values[0].relation.attribute.name, args, binding)} is ONE OF ({listed})"
        case And(parts) | Or(parts):
            word = " AND " if type(condition) is And else " OR "
            return word.join(_show_part(part, condition, binding) for part in parts)
        case AtLeast(count, parts):
            return f"AT LEAST {count} OF ({', '.join(_show_part(part, condition, binding) for part in parts)})"
        case Weighted(part, weight):
            return f"{_show_part(part, condition, binding)} (CF {show(weight)})"
        case Unless(body, exception):
            return f"{show_condition(body, binding)} UNLESS {_show_part(exception, condition, binding)}".lstrip()
        case Lookup(_, _, value) if value is not True:
            return f"{_show_source(condition, binding)} is {show_expression(value, binding)}"
        case Lookup() | Aggregate():
            return _show_source(condition, binding)
    assert_never(condition)


def _show_side(operand: Expression, binding: Mapping[Var, object]) -> str:
    """One side of a comparison. A text is quoted wherever it could be read as something else."""
    return quote(operand) if isinstance(operand, str) else show_expression(operand, binding)


def _choices(parts: Sequence[Condition]) -> list[Atom]:
    """The parts, if they are three or more written values of one term."""
    atoms = [part for part in parts if isinstance(part, Atom) and part.relation.valued]
    one_term = len({(atom.relation, atom.columns[:-1]) for atom in atoms}) == 1
    written = not any(isinstance(atom.columns[-1], Var) for atom in atoms)
    return atoms if len(atoms) == len(parts) > 2 and one_term and written else []


def _show_part(part: Condition, whole: Condition, binding: Mapping[Var, object]) -> str:
    text = show_condition(part, binding)
    loose = type(part) in _TIGHTNESS and _TIGHTNESS[type(part)] <= _TIGHTNESS.get(type(whole), _TIGHTNESS[And])
    return f"({text})" if loose and not (isinstance(part, Or) and _choices(part.parts)) else text
