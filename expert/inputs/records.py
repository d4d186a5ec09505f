"""Nested records: the rulebase's own names say which fields are read, and the others are passed over."""

import re
import warnings
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import TypeVar

from expert.inputs.paths import Field
from expert.inputs.python_values import as_record, is_missing
from expert.inputs.vocabulary import Vocabulary
from expert.model.diagnostics import InputError, Source, Span
from expert.model.names import fold

K = TypeVar("K")

DEEPEST_RECORD = 50
MOST_ITEMS = 100_000
_SCALARS = frozenset((str, int, float, bool, type(None)))


class UnusedFactWarning(UserWarning):
    """A case gave something that no rule reads, which may be a misspelling."""


class Record(dict[str, object]):
    """A case that may have fields of no interest to the rulebase, as one from a JSON file may."""


def flatten(vocabulary: Vocabulary, facts: Mapping[str, object]) -> Mapping[str, object]:
    """A case with each field that the rulebase reads under its whole path, and without the other fields.

    A plain mapping for a rulebase that has no paths is returned as it is. A list of records stays one entry.
    """
    if not vocabulary.paths.nested and type(facts) is not Record:
        return facts
    return read_fields(vocabulary, facts)


def read_fields(vocabulary: Vocabulary, facts: Mapping[str, object]) -> dict[str, object]:
    found: dict[str, object] = {}
    for key in gather(vocabulary.paths.case, facts, found):
        rulebase = vocabulary.parent or vocabulary
        subject = re.split(r"(?i)\(| is ", key, maxsplit=1) if isinstance(key, str) else []
        if subject[1:] and fold(subject[0].strip('" ')) in rulebase.spellings:  # a term or a statement, not a field
            found[key] = facts[key]
    return found


def gather(field: Field, record: Mapping[K, object], found: dict[str, object]) -> list[K]:
    """Put what is read of a record into `found`, by attribute name. Returns the keys that were passed over."""
    passed, seen = [], field.seen
    for key, value in record.items():
        inner = seen[key] if key in seen else field.find(key)
        if inner is None:
            passed.append(key)
            continue
        if attribute := inner.attribute:
            if (name := attribute.name) in found:
                raise InputError(f"{name} is given twice", hint=f"Leave out '{key}', or its twin.")
            found[name] = value
        if inner.below:
            if type(value) is dict:
                gather(inner, value, found)
            else:
                _descend(inner, value, found)
    for key in passed if field.misspelt else ():
        _warn_if_misspelt(field, key, record)
    return passed


def _descend(field: Field, value: object, found: dict[str, object]) -> None:
    record = None if type(value) in _SCALARS else as_record(value)
    if record is not None:
        gather(field, record, found)
    elif is_missing(value):
        gather(field, {inner.name: None for inner in field.below.values()}, found)
    elif not field.attribute:
        example = next(iter(field.below.values())).name
        hint = f"For a list of records, write the rule as: ... {field.name} IS ?item AND ?item.{example} ..."
        raise InputError(f"the rules read {field.name}.{example}, but {field.name} is not a record", hint=hint)


def _warn_if_misspelt(field: Field, key: object, record: Iterable[object]) -> None:
    """A field that is near an input's name is only suspect if the record lacks that input."""
    near = field.misspelt.get(key)
    if near and field.find(near) not in map(field.find, record):
        warnings.warn(f"no rule reads the field '{key}'. Did you mean '{near}'?", UnusedFactWarning, stacklevel=2)


def read_json(source: Source) -> Record:
    """A case from JSON text, with its numbers exact."""
    import json

    try:
        found = json.loads(source.text, parse_float=Decimal)
    except json.JSONDecodeError as error:
        raise InputError(f"this is not JSON: {error.msg.lower()}", Span(source, error.pos, error.pos + 1)) from None
    except RecursionError:
        raise too_deep() from None
    except (ValueError, ArithmeticError):
        raise InputError(f"{source.name} has a number with too many digits") from None
    if not isinstance(found, dict):
        hint = 'Write {"sky": "clear"}. For many cases, put one on each line of a .jsonl file and use `expert batch`.'
        raise InputError("a case in JSON is one object", Span(source, 0, 1), hint)
    return Record(found)


def too_deep() -> InputError:
    return InputError(f"this record is nested more than {DEEPEST_RECORD} deep, or holds itself")
