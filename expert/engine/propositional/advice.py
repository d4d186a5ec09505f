"""`ADVICE` lines as generated code."""

from collections.abc import Callable

from expert.engine.propositional.analysis import stored_term
from expert.engine.propositional.premises import FunctionWriter
from expert.engine.propositional.terms import State, UnsupportedError, UnusualError, value_of
from expert.model.logic import (
    And,
    Atom,
    Condition,
    Constraint,
    Expression,
    Or,
    Read,
    Unless,
    Weighted,
    children,
    operands,
)
from expert.model.rules import Template
from expert.program.program import Program
from expert.values import Value, show

Advise = Callable[[State, State], list[tuple[int, Value, str]]]
"""From the final state and what was given: each text, after the term and value that it is shown beside."""


def generate_advice(out: FunctionWriter, program: Program) -> Advise | None:
    """None if some advice is about terms that it does not name outright."""
    try:
        return _generated(out, program)
    except UnsupportedError:
        return None


def _generated(out: FunctionWriter, program: Program) -> Advise:
    out.emit("found = []")
    for condition, template, _ in program.advice:
        alternatives = isinstance(condition, Or) and all(isinstance(part, Atom) for part in condition.parts)
        for part in condition.parts if isinstance(condition, Or) and alternatives else [condition]:
            test = out.premise(part, 0.0).test
            subject, text = _subject(out, part), text_source(out, template)
            note = f"found.append(({subject}, {text}))" if subject else f"raise {out.constant(UnusualError)}"
            out.emit(f"if {test}: {note}")
    out.emit("return found")
    return out.function("T, G")


def _subject(out: FunctionWriter, condition: Condition) -> str | None:
    """The first statement that a condition rests on, if that is known without a proof."""
    match condition:
        case Atom(relation, columns):
            return f"{out.terms.of(condition)}, {out.value(value_of(relation, columns))}"
        case Constraint():
            read = next((x for x in operands(condition.operands) if isinstance(x, Read)), None)
            return f"{out.terms[term]}, {out.value(read)}" if read and (term := stored_term(read)) else None
        case And() | Weighted() | Unless():
            return _subject(out, children(condition)[0])
    return None


def text_source(out: FunctionWriter, template: Template) -> str:
    return " + ".join([_piece(out, piece) for piece in template]) or "''"


def _piece(out: FunctionWriter, piece: Expression) -> str:
    if isinstance(piece, str):
        return out.constant(piece)
    test = out.fetch([piece])
    return f"({out.constant(show)}({out.value(piece)}) if {test} else 'unknown')"
