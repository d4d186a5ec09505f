"""The tests between two values: equality, order, and tests of text."""

import operator
import re
import sys
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from importlib import import_module

from expert.values.errors import ComputeError, SpellingError
from expert.values.numbers import NUMBER_CLASSES
from expert.values.operators import mismatch
from expert.values.types import Value, describe, show, type_of

LONGEST_PATTERN = 1_000

Test = Callable[[Value, Value], bool]


def _ordering(test: Callable[..., bool]) -> Test:
    def compare(a: Value, b: Value) -> bool:
        if type(a) in NUMBER_CLASSES and type(b) in NUMBER_CLASSES:
            return test(a, b)
        kind = type_of(a)
        if kind.order is None or kind is not type_of(b):
            raise mismatch(f"cannot compare {describe(a)} with {describe(b)}", a, b)
        return test(*kind.order(a, b))

    return compare


def _ignoring_case(test: Callable[[str, str], bool]) -> Test:
    return lambda text, part: test(_caseless(text), _caseless(part))


def _caseless(value: Value) -> str:
    return unicodedata.normalize("NFC", show(value).casefold())


@lru_cache(maxsize=512)
def compile_pattern(pattern: str) -> Callable[[str], object]:
    """A regular expression, as a function that matches it against a whole text.

    RE2 never backtracks, so a match takes time in proportion to the text, whatever the pattern.
    """
    if len(pattern) > LONGEST_PATTERN:
        raise SpellingError(f"a pattern may be {LONGEST_PATTERN:,} characters long at most")
    if sys.platform == "emscripten":  # Pyodide has no RE2; a published page stops a slow worker itself
        return re.compile(pattern, re.ASCII).fullmatch
    re2 = import_module("re2")
    options = re2.Options()
    options.log_errors, options.never_capture = False, True
    try:
        match: Callable[[str], object] = re2.compile(pattern, options).fullmatch
    except re2.error as error:
        hint = "Put \\ before a sign to match it. Look-ahead and back-references are not supported."
        raise SpellingError(f"this is not a regular expression: {error.args[0].decode()}", hint) from None
    return match


def _matches(value: Value, pattern: Value) -> bool:
    try:
        return compile_pattern(show(pattern))(show(value).encode(errors="replace").decode()) is not None
    except SpellingError as error:
        raise ComputeError(f"cannot use its pattern: {error}", error.hint) from None


def _denied(test: Test) -> Test:
    return lambda a, b: not test(a, b)


ORDERINGS: dict[str, Test] = {
    "<": _ordering(operator.lt),
    "<=": _ordering(operator.le),
    ">": _ordering(operator.gt),
    ">=": _ordering(operator.ge),
}
TEXT_TESTS: dict[str, Test] = {
    "CONTAINS": _ignoring_case(operator.contains),
    "STARTS WITH": _ignoring_case(str.startswith),
    "ENDS WITH": _ignoring_case(str.endswith),
    "MATCHES": _matches,
}
SAME_DATE = "ON"
"""`=` between dates, under which a time equals the day that it falls on."""

_DENIABLE = {**TEXT_TESTS, SAME_DATE: _ordering(operator.eq)}
COMPARISONS: dict[str, Test] = {
    "=": operator.eq,
    "!=": operator.ne,
    **ORDERINGS,
    **_DENIABLE,
    **{f"NOT {sign}": _denied(test) for sign, test in _DENIABLE.items()},
}
_PAIRS = [("=", "!="), ("<", ">="), (">", "<="), *((sign, f"NOT {sign}") for sign in _DENIABLE)]
OPPOSITES = {sign: other for pair in _PAIRS for sign, other in (pair, pair[::-1])}
