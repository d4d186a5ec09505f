"""The fields that a rulebase reads of a record, as a tree.

`order.customer.tier` is an attribute of that name. `?item.quantity` is the attribute `.quantity` with the item as its
argument, so it applies to every item of every list.
"""

import re
from collections.abc import Iterable

from expert.model.names import fold
from expert.model.spelling import LONGEST_NAME, nearest
from expert.model.terms import Attribute
from expert.values import numeral

_MOST_REMEMBERED = 1000
_DOT = re.compile(r"\.(?=[^\s\d])")  # not that of `St. Louis` or `PM2.5`


class Field:
    """One step of a path: the attribute that ends here, if any does, and the steps that go on from it."""

    __slots__ = ("attribute", "below", "misspelt", "name", "seen")

    def __init__(self, name: str = "") -> None:
        self.name = name
        self.attribute: Attribute | None = None
        self.below: dict[str, Field] = {}  # by folded name
        self.seen: dict[object, Field | None] = {}  # by the keys that records have used, to fold each only once
        self.misspelt: dict[object, str] = {}  # for each of those that is one slip from a field's name, that name

    def find(self, key: object) -> "Field | None":
        """The field that a record's key names, or None if the rulebase does not read it."""
        if key in self.seen:
            return self.seen[key]
        field: Field | None = self
        for step in _DOT.split(str(key)):
            field = field and field.below.get(fold(step))
        if len(self.seen) < _MOST_REMEMBERED and len(str(key)) <= LONGEST_NAME:
            if field is None and (near := nearest(str(key), [each.name for each in self.below.values()])):
                self.misspelt[key] = near
            self.seen[key] = field
        return field

    def add(self, path: str, attribute: Attribute) -> None:
        field = self
        for step in _DOT.split(path):
            field = field.below.setdefault(fold(step), Field(step))
        field.attribute = attribute


class Paths:
    """`case` holds the paths from the top of a record, and `item` those from an item of one of its lists."""

    def __init__(self, attributes: Iterable[Attribute]) -> None:
        self.case, self.item = Field(), Field()
        self.item_attributes: list[Attribute] = []
        for attribute in attributes:
            if not attribute.arity:
                self.case.add(attribute.name, attribute)
            elif attribute.arity == 1 and attribute.name.startswith("."):
                self.item.add(attribute.name[1:], attribute)
                self.item_attributes.append(attribute)
        self.nested = bool(self.item.below) or any(field.below for field in self.case.below.values())

    def has_plain_items(self, attribute: Attribute) -> bool:
        """Whether an attribute's list may hold numbers or words, each an item whose one field is `value`."""
        return attribute.itemised and "value" in self.item.below

    def are_plain_items(self, attribute: Attribute, values: Iterable[object]) -> bool:
        """Whether some typed values are such a list, and not the names of items that have other fields."""
        if not self.has_plain_items(attribute):
            return False
        return len(self.item.below) == 1 or any(not isinstance(v, str) or numeral(v) is not None for v in values)
