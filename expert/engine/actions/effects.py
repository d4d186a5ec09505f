"""Working out the operands of actions, and the texts of PRINT and ADVICE."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from expert.engine.memory import Memory
from expert.engine.query.compiled import Query
from expert.language.writing import show_expression
from expert.model.diagnostics import InputError, suggest
from expert.model.logic import Expression, Var, fetching, sources
from expert.model.names import fold
from expert.model.rules import Action, Rule, Template, Verb, wildcards
from expert.model.scope import ALWAYS
from expert.model.terms import Row
from expert.values import show, to_python


class Operands:
    """Expressions that are worked out when an action fires. A term that they read is no part of its match."""

    def __init__(self, expressions: Sequence[Expression | None], bound: Sequence[Var], rule: Rule | None) -> None:
        outputs: list[Any] = list(expressions)
        self.reads = bool(sources(outputs))
        self.query = Query(fetching(ALWAYS, outputs), bound, outputs, "rows" if self.reads else "first", rule=rule)

    def __call__(self, memory: Memory, values: Row) -> Row | None:
        """None if a term has no value; of several values, the most certain."""
        found = self.query(memory, *values)
        return max(found, key=found.get, default=None) if self.reads else found


class Text:
    """A text with values in it. A term that has no value shows as "unknown"."""

    def __init__(self, template: Template, bound: Sequence[Var], rule: Rule | None) -> None:
        self.pieces = [piece if isinstance(piece, str) else Operands([piece], bound, rule) for piece in template]

    def __call__(self, memory: Memory, values: Row) -> str:
        found = [(piece,) if isinstance(piece, str) else piece(memory, values) for piece in self.pieces]
        return "".join(show(piece[0]) if piece else "unknown" for piece in found)


class CompiledAction(NamedTuple):
    action: Action
    evaluate: Callable[[Memory, Row], Any]  # from a match's values: PRINT's text, or the operands and then the CF
    reads: bool  # whether it reads memory, whose conclusions must then be up to date


def compile_action(rule: Rule, action: Action, bound: Sequence[Var]) -> CompiledAction:
    if action.verb == Verb.PRINT:
        return CompiledAction(action, Text(action.operands, bound, rule), bool(sources(action.operands)))
    operands = [None if operand in wildcards(action) else operand for operand in action.operands]
    evaluate = Operands([*operands, action.cf], bound, rule)
    return CompiledAction(action, evaluate, evaluate.reads)


def unknown_operand(rule: Rule, action: Action) -> InputError:
    needed = ", ".join(show_expression(x, {}) for x in (*action.operands, action.cf) if sources([x]))
    message = f"rule {rule.name} cannot {action.verb}: {needed} is unknown"
    return InputError(message, action.span, "Give it a FACT or a DEFAULT.")


def call(functions: Mapping[str, Callable[..., object]], rule: Rule, action: Action, operands: Row) -> None:
    """DO CALL, given the function's name and then its arguments."""
    name, *arguments = operands
    function = next((function for known, function in functions.items() if fold(known) == fold(name)), None)
    if function is None:
        hint = suggest(name, functions) or f'Pass it from Python: rulebase.run(facts, functions={{"{name}": ...}})'
        raise InputError(f"rule {rule.name} calls {name}, which is not a registered function", action.span, hint)
    function(*map(to_python, arguments))
