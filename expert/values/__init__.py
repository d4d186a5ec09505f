"""The values that statements hold: numbers, text, dates and durations, with their operators and built-in functions.

This package knows nothing of rules. Every evaluator takes its arithmetic and its comparisons from here.
"""

from expert.values.builtins import BUILTINS, Builtin
from expert.values.comparisons import COMPARISONS, OPPOSITES, ORDERINGS, SAME_DATE, TEXT_TESTS, compile_pattern
from expert.values.date_spellings import read_date
from expert.values.dates import UNITS, Duration
from expert.values.errors import ComputeError, SpellingError
from expert.values.exports import to_json, to_python
from expert.values.numbers import (
    LARGEST_NUMBER,
    LongNumber,
    Number,
    approximate,
    from_decimal,
    from_float,
    numeral,
    to_decimal,
)
from expert.values.operators import OPERATIONS, OPERATORS, add, divide, multiply, subtract
from expert.values.sums import Sum
from expert.values.types import (
    DATE,
    DURATION,
    LITERAL,
    NUMBER,
    TEXT,
    TYPES,
    TypeName,
    Value,
    ValueType,
    read_literal,
    show,
    type_of,
)

__all__ = [
    "BUILTINS",
    "COMPARISONS",
    "DATE",
    "DURATION",
    "LARGEST_NUMBER",
    "LITERAL",
    "NUMBER",
    "OPERATIONS",
    "OPERATORS",
    "OPPOSITES",
    "ORDERINGS",
    "SAME_DATE",
    "TEXT",
    "TEXT_TESTS",
    "TYPES",
    "UNITS",
    "Builtin",
    "ComputeError",
    "Duration",
    "LongNumber",
    "Number",
    "SpellingError",
    "Sum",
    "TypeName",
    "Value",
    "ValueType",
    "add",
    "approximate",
    "compile_pattern",
    "divide",
    "from_decimal",
    "from_float",
    "multiply",
    "numeral",
    "read_date",
    "read_literal",
    "show",
    "subtract",
    "to_decimal",
    "to_json",
    "to_python",
    "type_of",
]
