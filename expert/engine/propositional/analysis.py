"""What can be told about a condition without variables from its form alone."""

from datetime import date

from expert.engine.propositional.terms import Term, term_of, value_of
from expert.engine.query.steps import can_fail
from expert.model.logic import Atom, Condition, Constraint, Expression, Or, Read, children, is_computed
from expert.values import DATE, ORDERINGS, Value


def choices(condition: Condition) -> tuple[Term, list[Value]] | None:
    """The term and the values, for a statement or for an OR of statements about one term."""
    parts = condition.parts if isinstance(condition, Or) else (condition,)
    atoms = [part for part in parts if isinstance(part, Atom) and not any(map(is_computed, part.columns))]
    terms = {term_of(atom.relation, atom.columns) for atom in atoms}
    if len(atoms) < len(parts) or len(terms) > 1:
        return None
    return terms.pop(), [value_of(atom.relation, atom.columns) for atom in atoms]


def stored_term(expression: Expression) -> Term | None:
    """The term, if the expression is just one term's value."""
    if isinstance(expression, Read) and isinstance(atom := expression.source, Atom):
        return term_of(atom.relation, atom.columns)
    return None


def is_number(expression: Expression) -> bool:
    """Whether it is a number that needs no computing. Where Python's own `<` gives an answer for one, it is right."""
    term = stored_term(expression)
    return term[0].attribute.numeric if term else isinstance(expression, int | float)


def is_plain_order(compare: Constraint) -> bool:
    """Whether it only orders terms and constants that are all numbers, or one date term and some days."""
    terms = [term[0].attribute for term in map(stored_term, compare.operands) if term]
    if not set(compare.operators) <= {*ORDERINGS, "=", "!="} or any(attribute.ordered for attribute in terms):
        return False
    days = sum(type(operand) is date for operand in compare.operands)
    dated = len(terms) == 1 and terms[0].type is DATE and days == len(compare.operands) - 1
    return (dated and set(compare.operators) <= ORDERINGS.keys()) or all(map(is_number, compare.operands))


def is_risky(condition: Condition) -> bool:
    """Whether it could raise an error. Such a test is never skipped, since the general engine would report it."""
    if isinstance(condition, Constraint):
        return can_fail(condition) and not is_plain_order(condition)
    return any(map(is_risky, inner)) if (inner := children(condition)) else can_fail(condition)
