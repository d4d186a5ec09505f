"""Translate a DMN model, versions 1.1 to 1.5: name its inputs and decisions, and turn each decision into rules."""

import graphlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from expert.language import syntax
from expert.language.syntax import Document, Item, Name, Quoted
from expert.model.diagnostics import InputError, Source, Span
from expert.model.names import fold
from expert.model.terms import TRUTHS
from expert.sheets.dmn.feel import NULL, Feel, FeelFunction, FeelReader, FeelScope, Type, term, unsupported
from expert.sheets.dmn.tables import DmnTable, OutputColumn, constant_of, literal_rules
from expert.sheets.sheet import Mistakes
from expert.xml_tree import Element, parse_xml

_TYPES: dict[str, Type] = {"string": "string", "boolean": "boolean"}
_TYPES |= dict.fromkeys(("number", "integer", "int", "long", "double", "decimal"), "number")
_TYPES |= dict.fromkeys(("date", "datetime", "date and time"), "date")
_KEYWORDS = {"number": "NUMBER", "string": "TEXT", "date": "DATE"}
_BOXED = {
    **{tag: f"a boxed {tag}" for tag in ("context", "invocation", "list", "relation", "conditional", "filter")},
    **{tag: f"a boxed iteration ({tag})" for tag in ("for", "some", "every")},
    "functiondefinition": "a boxed function definition",
}
_QUESTION = re.compile(r"(?i)^(?:how|what|which|who|when|where|is|are|does|do|has|have) |\?$")  # among labels
_MOST_FIELDS = 10_000


def translate(source: Source) -> Document:
    root = parse_xml(source.name, source.text)
    if root.tag != "definitions" or not root.all("decision"):
        raise InputError("this is not a DMN model with a decision in it", root.span, "Export it as DMN 1.1 to 1.5.")
    return Document(root.span.source, tuple(_Translator(root).items()))


def _name(element: Element) -> str:
    return " ".join(element.attributes.get("name", "").split()) or element.attributes.get("id", "")


def _type_ref(element: Element | None) -> str:
    """The name of an element's type, without the prefix that DMN 1.1 gives it."""
    inner = element.first("typeref") if element else None
    return (inner.text if inner else element.attributes.get("typeref", "") if element else "").rpartition(":")[2]


def _required(decision: Element) -> list[str]:
    links = [link for needed in decision.all("informationrequirement") for link in needed.all("requireddecision")]
    return [link.attributes.get("href", "").rpartition("#")[2] for link in links]


def _text_span(element: Element) -> Span:
    """Where the text inside an element is."""
    source, start, _ = element.span
    start = source.text.find(">", start) + 1
    return Span(source, start, max(source.text.find("</", start), start))


def _uses(rules: Sequence[Item]) -> tuple[dict[str, list[Quoted]], set[str]]:
    """How the rules use their terms: the strings that each is tested for, and the names that are computed with."""
    tested: dict[str, list[Quoted]] = {}
    computed: set[str] = set()
    parts = [(r.premise, *r.conclusions) for r in syntax.all_items(rules) if isinstance(r, syntax.RuleItem)]
    queue = list({id(x): x for nodes in parts for whole in nodes if whole for x in syntax.listed(whole)}.values())
    for node in queue:
        if isinstance(node, syntax.Equation) and isinstance(node.subject, Name):
            tested.setdefault(node.subject.text, []).extend(x for x in syntax.walk(node.value) if isinstance(x, Quoted))
        elif isinstance(node, Name) or (isinstance(node, Quoted) and "{" in node.text):
            computed.add(node.text)
        else:
            queue += syntax.children(node)
    return tested, computed


def _are_codes(strings: Sequence[Quoted]) -> bool:
    """Whether some strings must be compared exactly. Plain words need not, and so can be offered as a menu."""
    texts = {string.text for string in strings}
    names = set(map(fold, texts))
    return len(names) < len(texts) or not all(name[:1].isalpha() and name not in TRUTHS for name in names)


class _Translator:
    """Translates one model into items of the syntax tree.

    The standard names a result after its decision, and a field as `Decision.field`. Camunda's decisions declare no
    variable, so their results are named after their output columns.
    """

    def __init__(self, root: Element) -> None:
        self.root, self.decisions = root, root.all("decision")
        self.definitions = {_name(element): element for element in root.all("itemdefinition")}
        self.names: dict[str, Feel] = {}  # what each name in an expression stands for
        self.spellings: dict[str, str] = {}  # each term's spelling, by folded name
        self.types: dict[str, tuple[Type, Span]] = {}  # the types of the terms that are to be declared
        self.choices: dict[str, list[Quoted]] = {}  # the allowed strings of the inputs that list them
        self.inputs: set[str] = set()
        self.labels: dict[str, str] = {}  # the columns' labels, by term
        self.functions = {
            _name(model): FeelFunction([*map(_name, logic.all("formalparameter"))], text.text, _text_span(text))
            for model in root.all("businessknowledgemodel")
            for logic in model.all("encapsulatedlogic")
            for body in logic.all("literalexpression")
            for text in body.all("text")
        }
        tables = [table for decision in self.decisions for table in decision.all("decisiontable")]
        self.output_names = Counter(fold(_name(output)) for table in tables for output in table.all("output"))

    def items(self) -> list[Item]:
        mistakes, rules = Mistakes(), list[Item]()
        for element in self.root.all("import"):
            raise unsupported("an import of another model", element.span)
        for element in self.root.all("inputdata"):
            if variable := element.first("variable"):
                self._add_input(_name(variable) or _name(element), variable, element.span)
        for decision in self._in_order():
            with mistakes:
                rules += self._decision(decision)
        mistakes.report()
        return [*self._declarations(rules), *rules]

    def _in_order(self) -> list[Element]:
        """Each decision after those that it requires, whose types it needs."""
        by_id = {decision.attributes.get("id", ""): decision for decision in self.decisions}
        graph = {d: [by_id[key] for key in _required(d) if key in by_id] for d in self.decisions}
        try:
            return list(graphlib.TopologicalSorter(graph).static_order())
        except graphlib.CycleError as error:
            cycle = error.args[1]
            raise InputError(f"decisions require each other: {' -> '.join(map(_name, cycle))}", cycle[0].span) from None

    def _term(self, name: str, span: Span) -> Name:
        if self.spellings.setdefault(fold(name), name) != name:
            message = f"'{self.spellings[fold(name)]}' and '{name}' would be one name in rules"
            raise InputError(message, span, "Rename one. Letter case, and _ against space, make no difference.")
        return term(name, span)

    # Types and inputs.

    def _resolved(self, element: Element) -> list[Element]:
        """An element with a type, and the definitions that this leads through."""
        chain = [element]
        while (following := self.definitions.get(_type_ref(chain[-1]))) and following not in chain:
            chain.append(following)
        return chain

    def _type(self, element: Element) -> Type:
        chain = self._resolved(element)
        if any(link.attributes.get("iscollection") == "true" for link in chain):
            return "list"
        return "structure" if chain[-1].all("itemcomponent") else _TYPES.get(_type_ref(chain[-1]).lower(), "any")

    def _values(self, element: Element) -> list[Feel]:
        """The constants that an element or its type lists as the only ones allowed."""
        for link in self._resolved(element):
            listed = link.first("outputvalues", "allowedvalues", "typeconstraint")
            if listed and (reader := self._reader(listed)):
                return reader.constants()
        return []

    def _add_input(self, name: str, element: Element, span: Span) -> None:
        """Name an input, and each of its fields by its path. A type that holds itself is followed no further."""
        queue: list[tuple[str, Element, tuple[Element, ...]]] = [(name, element, ())]
        for path, field, above in queue:
            kind = self._type(field)
            self.names[path] = Feel(self._term(path, span), kind)
            self.types[path] = kind, span
            self.inputs.add(path)
            if strings := [value.node for value in self._values(field) if isinstance(value.node, Quoted)]:
                self.choices[path] = strings
            if kind == "structure" and field not in above and len(queue) < _MOST_FIELDS:
                parts = self._resolved(field)[-1].all("itemcomponent")
                queue += [(f"{path}.{_name(part)}", part, (*above, field)) for part in parts]

    def _undeclared(self, name: str, span: Span) -> Feel:
        """Make an input of an undeclared name. Camunda's models name their inputs only in expressions."""
        owner = self.names.get(name.rpartition(".")[0])
        if owner and owner.type not in ("any", "structure"):
            raise unsupported(f"a property of a {owner.type} ({name})", span)
        self.inputs.add(name)
        return self.names.setdefault(name, Feel(self._term(name, span), "any"))

    def _declarations(self, rules: Sequence[Item]) -> Iterator[Item]:
        """Types and labels for the terms that the rules have."""
        tested, computed = _uses(rules)
        for name, (kind, span) in self.types.items():
            strings = tested.get(name, [])
            is_computed = name in computed or any(f"{{{name}}}" in text for text in computed)
            if name not in tested and not is_computed:
                continue
            declared: syntax.TypeName | syntax.Alternatives | None = None
            if name in self.choices:
                values = {value.text: value for value in (*self.choices[name], *strings)}
                declared = syntax.Alternatives(tuple(values.values()), span)
            elif kind in _KEYWORDS and (
                kind != "string" or is_computed or name not in self.inputs or _are_codes(strings)
            ):
                declared = syntax.TypeName(_KEYWORDS[kind], span)
            label = self.labels.get(name, name)
            if _QUESTION.search(label) and label != name:
                question = Quoted(f"{label.removesuffix('?')}?", span)
                yield syntax.AttributeItem("ASK", term(name, span), span, question, declared)
                continue
            if declared:
                yield syntax.AttributeItem("ATTRIBUTE", term(name, span), span, None, declared)
            if fold(label) != fold(name):
                yield syntax.CaptionItem("LABEL", term(name, span), Quoted(label, span), span)

    # Decisions.

    def _reader(self, element: Element) -> FeelReader | None:
        text = element.first("text")
        if not text or not text.text:
            return None
        default = self.root.attributes.get("expressionlanguage", "feel")
        language = element.attributes.get("expressionlanguage") or default
        if "feel" not in language.lower():
            raise unsupported(f"the expression language {language}", element.span)
        scope = FeelScope(self.names, self.functions, self._undeclared)
        return FeelReader(text.text, _text_span(text), scope)

    def _decision(self, decision: Element) -> Sequence[Item]:
        variable = decision.first("variable")
        name = (variable and " ".join(variable.attributes.get("name", "").split())) or _name(decision)
        if table := decision.first("decisiontable"):
            return self._table(name, decision, table)
        if boxed := decision.first(*_BOXED):
            raise unsupported(_BOXED[boxed.tag], boxed.span)
        literal = decision.first("literalexpression")
        if not literal or not (reader := self._reader(literal)):
            self._add_input(name, variable or decision, decision.span)  # people make a decision that has no logic
            return []
        value, target = reader.expression(), self._term(name, decision.span)
        self._define([name], decision, target, [value])
        return literal_rules(target, value, decision.span)

    def _define(
        self, names: Sequence[str], decision: Element, target: Name, values: Sequence[Feel], kind: Type | None = None
    ) -> None:
        """Let later decisions read a result under any of its names."""
        kinds = {value.type for value in values if value.node}
        kind = kind or (kinds.pop() if len(kinds) == 1 else "any")
        self.names.update(dict.fromkeys(names, Feel(target, kind)))
        self.types[target.text] = kind, decision.span

    def _table(self, name: str, decision: Element, element: Element) -> Sequence[Item]:
        rows = [row.all("inputentry") for row in element.all("rule")]
        for k, heading in enumerate(element.all("input")):
            self._note_column(heading, [entry for row in rows for entry in row[k : k + 1]])
        outputs = element.all("output")
        columns = [self._output(name, decision, output, len(outputs) > 1) for output in outputs]
        table = DmnTable(_name(decision), element, columns, self._reader)
        owners = [name, decision.attributes.get("id", name)]
        if len(outputs) > 1:
            self.names.update(dict.fromkeys(owners, Feel(None, "list" if table.gives_list else "structure")))
        for k, (output, column) in enumerate(zip(outputs, columns, strict=True)):
            field = output.attributes.get("name", "")
            names = [f"{owner}.{field}" for owner in owners] + owners * (len(outputs) == 1)
            names += [field] * bool(field and not decision.first("variable"))
            kind: Type | None = (
                "list" if table.gives_list else "number" if table.aggregation in ("SUM", "COUNT") else None
            )
            self._define(names, decision, column.term, [column.default, *(hit.values[k] for hit in table.hits)], kind)
        return table.items()

    def _note_column(self, heading: Element, entries: Sequence[Element]) -> None:
        """A column gives its input a label, and a type if it has none.

        Camunda's editor starts every column as a string and does not check it, so the entries must bear that out.
        """
        expression = heading.one("inputexpression")
        reader, kind = self._reader(expression), self._type(expression)
        texts = {text.text for entry in entries for text in entry.all("text")}
        if kind == "string" and any(re.fullmatch(r'[^"]*([0-9]|true|false)[^"]*', text) for text in texts):
            kind = "any"
        node = reader.expression().node if reader else None
        if isinstance(node, Name) and node.text in self.inputs:
            if label := " ".join(heading.attributes.get("label", "").split()):
                self.labels.setdefault(node.text, label)
            if self.names[node.text].type == "any":
                self.names[node.text], self.types[node.text] = Feel(node, kind), (kind, node.span)

    def _output(self, name: str, decision: Element, output: Element, several: bool) -> OutputColumn:
        field, variable = " ".join(output.attributes.get("name", "").split()), decision.first("variable")
        if several and not field:
            raise InputError("this output has no name", output.span, "Name each output of a table that has several.")
        is_free = self.output_names[fold(field)] == 1 and fold(field) not in self.spellings
        if field and not variable:
            name = field if is_free else f"{name}.{field}"
        elif several:
            name = f"{name}.{field}"
        declared = variable
        if variable and several:
            declared = next(
                (part for part in self._resolved(variable)[-1].all("itemcomponent") if _name(part) == field), None
            )
        ranking = self._values(output) or (self._values(declared) if declared else [])
        default = output.first("defaultoutputentry")
        reader = self._reader(default) if default else None
        return OutputColumn(
            self._term(name, output.span), [*map(constant_of, ranking)], reader.expression() if reader else NULL
        )
