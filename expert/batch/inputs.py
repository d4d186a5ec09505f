"""Which columns of a table are inputs."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, repeat
from typing import NamedTuple

import polars as pl

from expert.inputs.facts import read_term
from expert.inputs.paths import Field
from expert.inputs.vocabulary import Vocabulary
from expert.model.diagnostics import InputError, Source
from expert.model.logic import leaves
from expert.model.names import fold
from expert.model.presentation import Form
from expert.model.terms import Attribute, Row, show_term
from expert.program.program import Program
from expert.values import Value, show

_CERTAINTY_COLUMN = re.compile(r"(?i)(.*\S)[\s_]+\(?CF\)?\s*")


class Heading(NamedTuple):
    """A column of a table, or a part of one: a field of its records, or a line of its form."""

    title: str  # as written; for a field, its whole path with dots
    column: str  # the column's name in a frame
    path: tuple[str, ...] = ()  # from a struct column down to the field
    gathered: Field | None = None  # if what lies there is Python records, which of their fields are read
    form: Form | None = None  # if the column holds a form's ticks
    line: int | None = None  # the line of that form whose certainty this is; None for the cells' errors

    @property
    def key(self) -> str:
        """Its name in a frame of cases."""
        return self.column if not (self.path or self.gathered or self.form) else f"{self.column}/{self.title}"


class Input(NamedTuple):
    """A term, and the keys of the columns that hold its values and their certainty."""

    attribute: Attribute
    args: Row = ()
    value: Value | None = None  # the one value that the column says yes or no to, if it has a question of its own
    column: str | None = None
    cf_column: str | None = None

    @property
    def name(self) -> str:
        term = show_term(self.attribute.name, self.args)
        return term if self.value is None else f"{term} is {show(self.value)}"

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.column, self.cf_column) if name is not None]

    @property
    def yes_or_no(self) -> bool:
        return self.value is not None or not self.attribute.has_values


def input_attributes(program: Program) -> list[Attribute]:
    """Those that are asked for, and those with a statement that rules test and neither a rule nor a DEFAULT gives."""
    concluded = {c.relation.attribute for rule in program.rules for c in rule.conclusions}
    goals = {goal.relation.attribute for goal in program.goals}
    tested = {
        atom.relation.attribute
        for rule in program.rules
        for atom, _ in leaves(rule.premise)
        if atom.relation.attribute in concluded
        and atom.relation.valued == atom.relation.attribute.has_values
        and None not in (pattern := atom.pattern({}))
        and not any(program.order.clauses(atom.relation, pattern))
    }
    inferred = {a for a in goals if program.has_goals and a.main.evidence is not a.main}  # network variables
    return [
        attribute
        for attribute in program.vocabulary.attributes.values()
        if attribute.wording or attribute in tested or (attribute not in concluded and attribute not in inferred)
    ]


class Titles:
    """What a header may call a term: its name, its label, or the wording of its question."""

    def __init__(self, program: Program) -> None:
        self.vocabulary = program.vocabulary
        meanings: dict[str, dict[Input, None]] = {}
        for attribute in program.vocabulary.attributes.values():
            label = program.presentation.labels.get(fold(attribute.name))
            wordings = [(value, text) for value, (text, _) in attribute.wording.items()] + [(None, label or "")]
            for value, text in () if attribute.arity else wordings:
                meanings.setdefault(_unpunctuated(text), {})[Input(attribute, (), value)] = None
        self._aliases = {text: next(iter(terms)) for text, terms in meanings.items() if text and len(terms) == 1}
        forms = program.presentation.forms
        self._forms = {_unpunctuated(text): form for form in forms for text in (form.title, form.name) if text}
        self._names = {fold(name) for name in program.vocabulary.attributes}

    def is_known(self, title: str) -> bool:
        """Whether a folded title may head a column that is read. This tells the header from a title above it."""
        return (
            title.removesuffix(" cf") in self._names or _unpunctuated(title) in self._aliases or bool(self.form(title))
        )

    def form(self, title: str) -> Form | None:
        return self._forms.get(_unpunctuated(title))

    def column(self, title: str) -> tuple[Input | None, bool]:
        """The term that a column is about, and whether it holds that term's certainty."""
        if (term := self.term(title)) is None and (match := _CERTAINTY_COLUMN.fullmatch(title)):
            return self.term(match[1]), True
        return term, False

    def term(self, title: str) -> Input | None:
        """The term that a title such as `sky`, `age(Ann)` or `How old are you?` names."""
        scratch = Vocabulary(self.vocabulary)
        if attribute := scratch.find(title.strip()):
            return None if attribute.arity else Input(attribute)
        if alias := self._aliases.get(_unpunctuated(title)):
            return alias
        if title.rstrip().endswith(")") and scratch.find(title.partition("(")[0].strip()):
            with suppress(InputError):
                term = read_term(scratch, Source("<header>", title.strip()))
                return term and Input(*term)
        return None


def _unpunctuated(text: str) -> str:
    """Form services add an asterisk to a required question, and people leave out the question mark."""
    return fold(text).rstrip(" ?:.*")


def headings(known: Titles, titles: Mapping[str, str], types: Iterable[object]) -> Iterator[Heading]:
    """The columns, with those of records and forms taken apart. `titles` is by column, and `types` may be empty."""
    own = {term.attribute for title in titles.values() if (term := known.column(title)[0])}
    for (column, title), dtype in zip(titles.items(), chain(types, repeat(None)), strict=False):
        heading = Heading(title, column)
        if (form := known.form(title)) and not known.term(title):
            if any(fold(other) == f"{fold(title)} cf" for other in titles.values()):
                hint = "Write each certainty beside its tick, as in: fever CF 0.5; cough"
                raise InputError(f"the column '{title}' holds a form's ticks, so it cannot have a CF column", hint=hint)
            lines = [(line, each.name) for line, each in enumerate(tickable(form)) if each not in own]
            yield from (heading._replace(title=name, form=form) for _, name in lines[:1])
            yield from (heading._replace(title=f"{name} CF", form=form, line=line) for line, name in lines)
        else:
            yield from _fields(heading, None if dtype is None else known.vocabulary.paths.case.find(title), dtype)


def tickable(form: Form) -> list[Attribute]:
    return [attribute for attribute in form.inputs if not attribute.has_values and not attribute.arity]


def _fields(heading: Heading, field: Field | None, dtype: object) -> Iterator[Heading]:
    if not field or not field.below or field.attribute:
        yield heading
    if not field or not field.below:
        return
    if isinstance(dtype, pl.Struct):
        for name, inner in dtype:
            deeper = heading._replace(title=f"{heading.title}.{name}", path=(*heading.path, name))
            yield from _fields(deeper, field.find(name), inner)
    else:
        yield from (heading._replace(title=attribute.name, gathered=field) for attribute in _attributes_below(field))


def _attributes_below(field: Field) -> Iterator[Attribute]:
    for inner in field.below.values():
        yield from [inner.attribute] if inner.attribute else ()
        yield from _attributes_below(inner)


def find_inputs(
    program: Program, titles: Titles, found: Iterable[Heading], ignored: Collection[str] = (), certainties: bool = False
) -> list[Input]:
    """The inputs among some headings. With `certainties`, a yes/no input's column is its CF column."""
    wanted = set(input_attributes(program))
    inputs: dict[tuple[str, tuple[str, ...], Value | None], Input] = {}
    for heading in found:
        term, is_certainty = titles.column(heading.title)
        if term is None or term.attribute not in wanted or heading.key in ignored:
            continue
        key = term.attribute.name, tuple(fold(show(arg)) for arg in term.args), term.value
        entry = inputs.get(key, term)
        if (entry.cf_column if is_certainty else entry.column) is not None:
            message = f"two columns are called '{heading.title.strip()}', or name the same input"
            raise InputError(message, hint="Rename or delete one of them.")
        inputs[key] = entry._replace(cf_column=heading.key) if is_certainty else entry._replace(column=heading.key)
    kept = _without_lone_certainties(program, list(inputs.values()), bool(ignored))
    kept.sort(key=lambda entry: entry.value is not None)  # a whole term's column would wipe out one value's
    return [
        entry._replace(column=None, cf_column=entry.column)
        if certainties and entry.yes_or_no and not entry.cf_column
        else entry
        for entry in kept
    ]


def _without_lone_certainties(program: Program, inputs: list[Input], expected: bool) -> list[Input]:
    """A CF column with no column of values is an error, unless it belongs to an earlier batch's answers."""
    answers = {goal.relation.attribute for goal in program.goals}
    lone = [entry for entry in inputs if entry.column is None and not entry.yes_or_no]
    if stray := next((entry for entry in lone if entry.attribute not in answers and not expected), None):
        raise InputError(
            f"there is a column '{stray.cf_column}', but none with the values of {stray.name}",
            hint=f"Add a column called '{stray.name}'. A CF alone is enough only for a yes/no input.",
        )
    return [entry for entry in inputs if entry not in lone]


def numeric_columns(inputs: Iterable[Input]) -> set[str | None]:
    """The columns that are read as numbers. Only they show a table's decimal mark: `2,5` elsewhere may be anything."""
    return {
        column
        for entry in inputs
        for column in (entry.cf_column, entry.column)
        if column == entry.cf_column
        or entry.attribute.numeric
        or any(isinstance(option, float) for option in entry.attribute.options)
    }
