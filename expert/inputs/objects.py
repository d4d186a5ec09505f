"""Given statements from Python objects: the entries of a mapping, lists, the items of records, and rows in bulk."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from expert.inputs.facts import read_statements, read_term
from expert.inputs.paths import Field
from expert.inputs.python_values import as_list, as_record, is_missing, plain
from expert.inputs.records import DEEPEST_RECORD, MOST_ITEMS, gather, too_deep
from expert.inputs.statements import forget, given
from expert.inputs.vocabulary import Origin, Vocabulary, number_within_limits
from expert.model.diagnostics import InputError, Source
from expert.model.names import fold
from expert.model.terms import Attribute, Given, Relation, Row, show_term
from expert.values import Value, numeral, show


def read_item(vocabulary: Vocabulary, key: str, value: object) -> list[Given]:
    """One entry of a mapping: a term or statement, and a value, a (value, certainty) pair, a list or a record."""
    if not isinstance(key, str):
        raise InputError(f"{key!r} is not a name", hint='Give facts as {"sky": "clear", "age(Ann)": 42}.')
    attribute, args = vocabulary.find(key), ()
    if attribute is None or attribute.arity:
        term = read_term(vocabulary, Source("<fact>", key))
        if term is None:
            cf = 1.0 if value is True else -1.0 if value is False else vocabulary.certainty(value)
            return read_statements(vocabulary, Source("<fact>", key), cf)
        attribute, args = term
    return read_value(vocabulary, attribute, args, value)


def read_value(
    vocabulary: Vocabulary,
    attribute: Attribute,
    args: Row,
    value: Any,
    cf: float = 1.0,
    origin: Origin = Origin.PROGRAM,
) -> list[Given]:
    """The statements that an object gives of one term."""
    lone, certainty = value if type(value) is tuple and len(value) == 2 else (value, cf)
    if type(lone) in (str, int, bool) and lone != "" and not attribute.itemised:  # the commonest kinds need no walk
        cf = cf if lone is value else vocabulary.certainty(certainty)
        return given(vocabulary, attribute, args, lone, cf, None, origin)
    reading = _Reading(vocabulary, origin)
    reading.read(attribute, args, value, cf)
    return reading.found


class _Reading:
    """A walk over one object, which counts how deep it goes and how many items it meets."""

    __slots__ = ("depth", "found", "items", "origin", "vocabulary")

    def __init__(self, vocabulary: Vocabulary, origin: Origin) -> None:
        self.vocabulary, self.origin = vocabulary, origin
        self.found: list[Given] = []
        self.depth = self.items = 0

    def read(self, attribute: Attribute, args: Row, value: object, cf: float) -> None:
        plain_items = attribute.itemised and self.vocabulary.paths.has_plain_items(attribute)
        if not plain_items and (type(value) is int or (type(value) is str and value)):  # these are plain already
            self.found += given(self.vocabulary, attribute, args, value, cf, None, self.origin)
        elif type(value) in (str, float, bool) and not plain_items:
            self._single(attribute, args, value, cf)
        elif (record := as_record(value)) is not None:
            self._record(attribute, args, record, cf)
        elif (members := as_list(value)) is not None and (plain_items or not _is_pair(value)):
            self._list(attribute, args, members, cf)
        elif plain_items and not is_missing(value):
            self._list(attribute, args, [value], cf)
        else:
            self._single(attribute, args, value, cf)

    def _single(self, attribute: Attribute, args: Row, value: Any, cf: float) -> None:
        if _is_pair(value):
            self.read(attribute, args, value[0], cf if is_missing(value[0]) else self.vocabulary.certainty(value[1]))
        elif (found := plain(value)) is None:
            self.found += forget(attribute, args)
        else:
            self.found += given(self.vocabulary, attribute, args, found, cf, None, self.origin)

    def _record(self, attribute: Attribute, args: Row, record: Mapping[object, object], cf: float) -> None:
        """Read a mapping: as values with certainties if its keys are the attribute's values, and else as a record."""
        vocabulary, term = self.vocabulary, show_term(attribute.name, args)
        paths, only_known = vocabulary.paths, not (attribute.has_values or attribute.bare or vocabulary.owns(attribute))
        if (record or not only_known) and all(self._is_value(attribute, key) for key in record):
            self._list(attribute, args, list(record.items()), cf)
        elif attribute.itemised and _is_keyed_list(record, paths.item):
            self._list(attribute, args, list(record.values()), cf)
        elif paths.item.below or ((field := paths.case.find(attribute.name)) and field.below) or only_known:
            self._item(attribute, args, record, term, cf)
        elif not vocabulary.owns(attribute):
            key = next(key for key in record if not self._is_value(attribute, key))
            hint = (
                f"To read that field, write {term}.{key} in a rule. A value with its certainty is a pair: (red, 0.3)."
            )
            raise InputError(f"{term} is given a record, and '{key}' is not one of its values", hint=hint)

    def _is_value(self, attribute: Attribute, key: object) -> bool:
        vocabulary = self.vocabulary.parent or self.vocabulary
        if not vocabulary.owns(attribute):
            return False
        if not isinstance(key, str):
            return bool(attribute.type) or not attribute.options or plain(key) in attribute.options
        if attribute.numeric and numeral(key) is not None:
            return True
        name = vocabulary.spellings.get(fold(key))
        if name in attribute.options or numeral(key) in attribute.options:
            return True
        # An attribute that rules read only through a variable takes any of the rulebase's individuals.
        is_open = attribute.has_values and not attribute.options and not attribute.type and not vocabulary.paths.nested
        return is_open and name is not None and name not in vocabulary.attributes

    def _list(self, attribute: Attribute, args: Row, members: Sequence[object], cf: float) -> None:
        """Several values, or items. A list of items replaces the one that a session had before."""
        term, start = show_term(attribute.name, args), len(self.found)
        if not members or attribute.itemised or self._was_read(f"{term}[0]"):
            self.found += forget(attribute, args)
        self._members(attribute, args, members, term, cf)
        own = [each for each in self.found[start:] if each.relation.attribute is attribute]
        if not self.vocabulary.owns(attribute) or not self.vocabulary.parent:
            _require_all_kept(term, attribute, [each for each in own if each.row[: len(args)] == args])

    def _members(self, attribute: Attribute, args: Row, members: Sequence[object], path: str, cf: float) -> None:
        plain_items = attribute.itemised and self.vocabulary.paths.has_plain_items(attribute)
        self._count(len(members))
        for place, member in enumerate(members):
            if (record := as_record(member)) is not None:
                self._item(attribute, args, record, f"{path}[{place}]", cf)
            elif (inner := as_list(member)) is not None and not _is_pair(member):
                self._go_down()
                self._members(attribute, args, inner, f"{path}[{place}]", cf)
                self.depth -= 1
            elif plain_items and not is_missing(member):
                self._item(attribute, args, {"value": member}, f"{path}[{place}]", cf)
            elif not is_missing(member):
                self._single(attribute, args, member, cf)

    def _item(self, attribute: Attribute, args: Row, record: Mapping[object, object], name: str, cf: float) -> None:
        """A record as an individual, named by its path, with the fields that the rules read of items."""
        vocabulary, fields = self.vocabulary, dict[str, object]()
        again = self._was_read(name)
        self.found += given(vocabulary, attribute, args, name, cf, None, Origin.PROGRAM)
        individual = self.found[-1].row[-1:]
        for field in vocabulary.paths.item_attributes if again else ():
            self.found += forget(field, individual)
        gather(vocabulary.paths.item, record, fields)
        self._go_down()
        for path, value in fields.items():
            self.read(vocabulary.attribute(path, 1), individual, value, 1.0)
        self.depth -= 1

    def _was_read(self, item: str) -> bool:
        """Whether a session may have had an item at this path before, which the new one must then replace."""
        key, rulebase = fold(item), self.vocabulary.parent or self.vocabulary
        return key in self.vocabulary.spellings or key in rulebase.spellings

    def _go_down(self) -> None:
        self.depth += 1
        if self.depth > DEEPEST_RECORD:
            raise too_deep()

    def _count(self, items: int) -> None:
        self.items += items
        if self.items > MOST_ITEMS:
            hint = "Give that many as relations=, or as a table."
            raise InputError(f"the lists in this record have more than {MOST_ITEMS:,} items", hint=hint)


def _is_keyed_list(record: Mapping[object, object], item: Field) -> bool:
    """Whether a mapping is a list of items under keys of their own, and not one item."""
    return all(as_record(value) is not None and not item.find(key) for key, value in record.items())


def _is_pair(value: object) -> bool:
    """Whether it is (value, certainty)."""
    return type(value) is tuple and len(value) == 2 and as_record(value[0]) is None


def _require_all_kept(term: str, attribute: Attribute, values: list[Given]) -> None:
    """Refuse a list in which one value would silently displace another."""
    certain = [each.row[-1] for each in values if each.cf == 1 and each.relation.valued]
    if len({each.cf for each in values if each.cf is not None and not each.relation.valued}) > 1:
        raise InputError(f"{term} is yes or no, so it cannot be a list of different answers")
    as_items = (
        f"To read each as an item of its own, write: {term} IS ?x AND ?x.value ..., or SUM(?x.value FOR {term} IS ?x)"
    )
    if attribute.counted and len(set(certain)) < len(certain):
        raise InputError(f"{term} is given a list that repeats a value, which would be counted once", hint=as_items)
    if len(certain) > 1 and attribute.is_settled_by(certain):
        listed = ", ".join(map(show, certain[:3]))
        hint = "Give one, or give each a certainty below 1 as a pair." if attribute.kind else as_items
        raise InputError(f"{term} can have only one certain value, but is given a list: {listed}", hint=hint)


def _individual(vocabulary: Vocabulary, cell: object) -> Value:
    value = cell if type(cell) is str else plain(cell)
    if value is None:
        raise InputError("an argument is missing in one of the rows", hint="Leave that row out.")
    if isinstance(value, bool | str):
        return vocabulary.keep(value if isinstance(value, str) else "yes" if value else "no")
    if isinstance(value, int | float):
        number_within_limits(value)
    return value


def read_relation(vocabulary: Vocabulary, name: str, data: Iterable[Any]) -> tuple[Relation, list[Row]] | list[Given]:
    """Facts in bulk: rows of certain statements where that is all they are, or else one statement each."""
    origin = Origin.PROGRAM if vocabulary.parent else Origin.TYPED  # a rulebase's own rows are from a spreadsheet
    rows = list(data)
    if set(map(type, rows)) - {tuple}:
        rows = [tuple(row) if isinstance(row, Iterable) and not isinstance(row, str) else (row,) for row in rows]
    if not rows:
        return []
    known, widths = vocabulary.find(name), set(map(len, rows))
    if len(widths) > 1:
        raise InputError(f"the rows of {name} differ in length: {min(widths)} and {max(widths)}")
    width, values = widths.pop(), list(data.values()) if isinstance(data, Mapping) else None
    if values is None and known and known.has_values and width == known.arity + 1:
        rows, values, width = [row[:-1] for row in rows], [row[-1] for row in rows], width - 1
    attribute = vocabulary.attribute(name, width)
    rows = _individuals(vocabulary, rows, attribute.text_places)
    if values is None:
        relation = given(vocabulary, attribute, rows[0], True, 1.0)[0].relation
        if not relation.valued:
            return relation, rows
        values = [True] * len(rows)
    if attribute.has_values and set(map(type, values)) <= {int, float, str}:
        read = {value: read_value(vocabulary, attribute, (), value, 1.0, origin)[0] for value in dict.fromkeys(values)}
        if all(found.cf for found in read.values()):  # none is missing
            return attribute.valued.evidence, [row + read[value].row for row, value in zip(rows, values, strict=True)]
    return [
        found
        for row, value in zip(rows, values, strict=True)
        for found in read_value(vocabulary, attribute, row, value, 1.0, origin)
    ]


def _individuals(vocabulary: Vocabulary, rows: list[Row], text_places: set[int]) -> list[Row]:
    """The rows with each name in its first spelling; most often they are so already."""
    if text_places:
        return [
            tuple(
                [show(plain(cell)) if k in text_places else _individual(vocabulary, cell) for k, cell in enumerate(row)]
            )
            for row in rows
        ]
    kinds = set(map(type, chain.from_iterable(rows)))
    if kinds <= {int}:
        return rows
    if kinds <= {int, str, float}:
        spelled = {cell: _individual(vocabulary, cell) for cell in dict.fromkeys(chain.from_iterable(rows))}
        if list(spelled) == list(spelled.values()):
            return rows
    return [tuple([_individual(vocabulary, cell) for cell in row]) for row in rows]
