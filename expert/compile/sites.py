"""Every name and operand that an author typed, with its place in the rule, for the checks in misreadings.py."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, assert_never

from expert.compile.expressions import Names
from expert.compile.types import MEASURES
from expert.language import syntax
from expert.language.misreadings import Place
from expert.language.syntax import Application, Constant, Expr, Item, Name
from expert.model.names import fold
from expert.values import TEXT_TESTS


class NameSite(NamedTuple):
    """One place where a name or an operand is written, with the nodes around it."""

    node: Expr
    place: Place
    item: Item
    around: Expr | None
    before: Expr | None = None  # for a lone word or number, the statement that it follows in a list


class Sites:
    """The sites of a rulebase, and how its names are used. A single word cannot mislead, and is left out."""

    def __init__(self, names: Names, items: Iterable[Item]) -> None:
        self.found: list[NameSite] = []
        self.values: dict[str, set[str]] = {}  # the words that stand after each name
        self.alone: set[str] = set()  # names that surely are yes/no statements
        self.meant = set(names.survey.declared)  # names that are declared, or quoted somewhere
        self.tested: set[str] = set()  # goals, and the terms that conditions test
        self.language = ""
        self.general: set[str] = set()  # names with variables for arguments
        self._name, self._spell, self._types = names.survey.name, names.vocabulary.spell, names.types
        for item in items:
            self._item = item
            self._visit(item)

    def _visit(self, item: Item) -> None:
        match item:
            case syntax.RuleItem(premise, conclusions):
                self._statements([premise] if premise else [], Place.CONDITION)
                self._statements(conclusions, Place.CONCLUSION)
            case syntax.ListItem("FACT" | "DEFAULT" | "GIVEN" | "EXPECT", body):
                self._statements(syntax.listed(body), Place.CONCLUSION)
            case syntax.LanguageItem(code):
                self.language = self.language or code.text
            case syntax.ListItem("GOAL", body):
                self.tested.update(map(self._name, syntax.listed(body)))
            case syntax.CaptionItem("ADVICE", subject):
                self._statements([subject], Place.CONDITION)
            case syntax.AttributeItem(_, term, type=syntax.Alternatives(members)) | syntax.SetsItem(_, term, members):
                self.meant.update(map(self._name, members))
                self.values.setdefault(self._name(term), set()).update(map(self._name, members))
            case syntax.AttributeItem(_, syntax.Equation(_, value)) | syntax.CaptionItem(_, value):
                self.meant.add(self._name(value))

    def _statements(self, nodes: Sequence[Expr], place: Place, around: Expr | None = None) -> None:
        before = None
        for node in nodes:
            if isinstance(node, syntax.Equation):
                self._equation(node, node.subject, node.value, place, around)
            elif isinstance(node, syntax.Comparison) and node.operators in (("=",), ("!=",)):
                self._equation(node, node.operands[0], node.operands[1], place, around)
            elif isinstance(node, Constant | syntax.Percent | syntax.Labelled | syntax.Operation) or (
                isinstance(node, Name) and isinstance(before, syntax.Equation | syntax.Comparison)
            ):
                self.found.append(NameSite(node, place, self._item, around, before))
                continue
            elif isinstance(node, syntax.TermNode):
                self.alone.add(self._name(node))
                if place is Place.CONDITION:
                    self.tested.add(self._name(node))
                self._operand(node, place, around)
            else:
                self._compound(node, place)
            before = node.parts[-1] if isinstance(node, syntax.Conjunction) else node

    def _compound(self, node: Expr, place: Place) -> None:
        match node:
            case syntax.Conjunction(parts) | syntax.Disjunction(parts):
                if isinstance(node, syntax.Disjunction) and isinstance(parts[0], syntax.Conjunction):
                    self.found.append(NameSite(node, place, self._item, None))
                self._statements(parts, place, node)
            case syntax.WithCertainty(subject):
                self._statements([subject], place, node)
            case syntax.Comparison((text, _), (sign,)) if sign in TEXT_TESTS:
                self._operand(text, Place.SUBJECT, node)
            case syntax.Comparison() | syntax.Between() | syntax.Increment():
                self._operands(syntax.children(node), node)
            case (
                syntax.Do("ASSERT" | "SET" | "RETRACT")
                | syntax.Negation()
                | syntax.Parenthesized()
                | syntax.Excepting()
            ):
                for part in syntax.children(node):
                    self._statements([part], place, node)
            case syntax.AtLeastOf(_, parts):
                self.found.append(NameSite(node, place, self._item, None))
                for part in parts:
                    self._statements([part], place, node)
            case (
                Name() | syntax.Quoted() | Constant() | syntax.Percent() | syntax.VariableName() | Application()
                | syntax.Aggregation() | syntax.Negative() | syntax.Operation() | syntax.Alternatives()
                | syntax.Equation() | syntax.Labelled() | syntax.NoisyCauses() | syntax.Do()
            ):  # fmt: skip
                pass  # no statement stands directly inside these
            case _:
                assert_never(node)

    def _equation(self, node: Expr, subject: Expr, value: Expr, place: Place, around: Expr | None) -> None:
        if type(subject) is Name and type(value) is Name and _is_one_word(subject.text) and _is_one_word(value.text):
            self.values.setdefault(self._spell(subject.text), set()).add(self._spell(value.text))
            return
        if place is Place.CONDITION:
            self._operand(subject, Place.SUBJECT, node)
            place = Place.TESTED
        else:
            self._operand(subject, Place.TARGET, node)
            place = Place.CONCLUDED if isinstance(node, syntax.Equation) else Place.ASSIGNED
        values = self.values.setdefault(self._name(subject), set())
        for member in value.members if isinstance(value, syntax.Alternatives) else (value,):
            values.add(name := self._name(member))
            if isinstance(around, syntax.WithCertainty) and name[-1:].isdigit():  # its certainty is written elsewhere
                self.meant.add(name)
            self._operand(member, place, node if member is value else value)

    def _operands(self, nodes: Sequence[Expr], around: Expr) -> None:
        terms = [node for node in nodes if not isinstance(node, Constant)]
        self.found += [
            NameSite(x, Place.BOUND, self._item, around) for x in nodes if type(x) is Constant and "." in x.text
        ]
        for node in terms:
            is_bound = node is not terms[0] or (len(terms) > 1 and isinstance(node, Name) and node.text[0].isdigit())
            self._operand(node, Place.BOUND if is_bound else Place.MEASURED, around)

    def _operand(self, node: Expr, place: Place, around: Expr | None) -> None:
        if isinstance(node, Name):
            if not _is_one_word(node.text) or place in _NOT_ONLY_PHRASES:
                self.found.append(NameSite(node, place, self._item, around))
            return
        self.found.append(NameSite(node, place, self._item, around))
        match node:
            case syntax.Quoted():
                self.meant.add(self._name(node))
            case Application(name, args) if fold(name.text) not in MEASURES:
                self._operand(name, Place.APPLIED, node)
                if place not in Place.OUTCOME | Place.TARGET:
                    self.tested.add(self._name(node))
                if any(isinstance(arg, syntax.VariableName) for arg in args):
                    self.general.add(self._name(node))
                for arg in args:
                    self._operand(arg, Place.MEASURED if self._types.builtin(node) else Place.ARGUMENT, node)
            case syntax.Operation() | syntax.Negative():
                self._operands(syntax.children(node), node)
            case syntax.Parenthesized(inner):
                self._operand(inner, place, node)
            case syntax.Aggregation(_, operand, condition):
                self._operand(operand, Place.MEASURED, node)
                self._statements([condition], Place.CONDITION, node)


def _is_one_word(text: str) -> bool:
    """Whether a name is a single word, other than the few that may be a keyword or begin one."""
    return text.isalnum() and not text[0].isdigit() and text not in ("HALT", "greater", "less")


_NOT_ONLY_PHRASES = (Place.MEASURED, Place.BOUND, Place.APPLIED)
"""The places where one word can mislead, as `10k` and `all` can."""
