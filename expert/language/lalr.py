"""The shift-reduce parser. Lark makes its LALR tables from grammar.lark, and they are kept for each user.

Importing Lark takes a fifth of a short run, so it is imported only when the tables have to be made.
"""

import marshal
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from expert.files import replacing, user_cache
from expert.language import building
from expert.language.tokens import Token
from expert.model.diagnostics import ExpertError

State = dict[str, int]
"""What to do on each symbol: shift and go to state `n`, or reduce by production `~n`."""


class UnexpectedTokenError(Exception):
    pass


class _Production(NamedTuple):
    symbol: str
    size: int
    kept: tuple[tuple[int, bool], ...] | None  # each part's place, and whether it is a repetition; None for all
    passes_on: bool  # a lone part stands for the whole, as `?` in the grammar says
    build: Callable[[building.Parts], Any]


class Parser:
    """Parses one item or expression. It is fed a token at a time, because the lexer must know what can come next."""

    def __init__(self, start: str) -> None:
        self._states, self._productions, bounds = _tables()
        self.start, (first, self._last) = start, bounds[start]
        self.wanted = self._states[first]
        self._stack = [self.wanted]
        self._values: building.Parts = []

    def feed(self, token: Token) -> Any:
        """Reduce until the token can be shifted. For the token `$END`, returns the finished node."""
        states, stack, values, kind = self._states, self._stack, self._values, token.type
        while (action := stack[-1].get(kind)) is not None:
            if action >= 0:
                self.wanted = states[action]
                stack.append(self.wanted)
                values.append(token)
                return None
            symbol, size, kept, passes_on, build = self._productions[~action]
            if size > 1 or kept is not None or not passes_on:
                parts = values[-size:] if kept is None else _kept(values[-size:], kept)
                values[-size:] = [parts[0] if passes_on and len(parts) == 1 else build(parts)]
            following = stack[-size - 1][symbol]
            if following == self._last and kind == "$END":
                return values[-1]
            stack[-size:] = [states[following]]
        raise UnexpectedTokenError


def _kept(parts: building.Parts, kept: tuple[tuple[int, bool], ...]) -> building.Parts:
    found: building.Parts = []
    for place, is_repetition in kept:
        if not is_repetition:
            found.append(parts[place])
        elif found:
            found += parts[place]
        else:
            found = parts[place]  # not a copy, or a long repetition would take quadratic time
    return found


@cache
def _tables() -> tuple[list[State], list[_Production], dict[str, tuple[int, int]]]:
    """The states, the productions, and each start symbol's first and last state."""
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    version = zlib.crc32(f"{grammar}{_Production._fields}".encode())
    folder = user_cache()
    saved = folder / f"grammar-{version:x}-{sys.implementation.cache_tag}.lalr"
    try:
        states, productions, bounds = marshal.loads(saved.read_bytes())
    except (OSError, EOFError, ValueError, TypeError):
        states, productions, bounds = made = _make_tables(grammar)
        with suppress(OSError, ExpertError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with replacing(saved) as scratch:
                scratch.write_bytes(marshal.dumps(made))
    built = [_Production._make((*rest, getattr(building, name, _as_they_are))) for *rest, name in productions]
    return states, built, bounds


def _as_they_are(parts: building.Parts) -> building.Parts:
    return parts


def _make_tables(grammar: str) -> tuple[list[State], list[tuple[object, ...]], dict[str, tuple[int, int]]]:
    """The tables as plain values, in which a production has the name of its function in `building`."""
    from lark import Lark
    from lark.parsers.lalr_analysis import Shift

    starts = ["item", "expression"]
    lark = Lark(grammar, parser="lalr", lexer="basic", start=starts, maybe_placeholders=False)
    table = lark.parse_interactive("", start=starts[0]).parser_state.parse_conf.parse_table
    numbers = {rule: ~number for number, rule in enumerate(lark.rules)}
    states = [
        {str(symbol): to if action is Shift else numbers[to] for symbol, (action, to) in table.states[n].items()}
        for n in range(len(table.states))
    ]
    productions: list[tuple[object, ...]] = []
    for rule in lark.rules:
        # Of the symbols that begin with `_`, a terminal is dropped, and a rule is Lark's own for a repetition.
        marked = [(part.is_term, part.name.startswith("_")) for part in rule.expansion]
        kept = tuple((k, is_marked) for k, (is_term, is_marked) in enumerate(marked) if not (is_term and is_marked))
        whole = not any(is_marked for _, is_marked in marked)
        symbol, passes_on = str(rule.origin.name), bool(rule.options.expand1 and not rule.alias)
        productions.append((symbol, len(marked), None if whole else kept, passes_on, str(rule.alias or symbol)))
    return states, productions, {start: (table.start_states[start], table.end_states[start]) for start in starts}
