"""What is shown when the pointer rests on a name: its type, its question, and its rules."""

import re
from collections.abc import Iterator, Sequence

from expert.compile.analysis import Analysis
from expert.inputs.text import Occurrence, Reading, Use
from expert.language.printer import write_body
from expert.lsp.names import identity
from expert.model.diagnostics import listing
from expert.model.rules import Rule
from expert.model.terms import Attribute, Kind
from expert.values import show

_MOST_RULES, _MOST_NAMES = 5, 20


def describe(rulebase: Analysis, name: Occurrence) -> str | None:
    """Markdown about an attribute or one of its values."""
    attribute = name.attribute
    if attribute is None or name.kind not in (Reading.ATTRIBUTE, Reading.VALUE):
        return None
    value = name.name if name.kind == Reading.VALUE else None
    concluding, testing = (_rules(rulebase, name, role) for role in (Use.CONCLUDED, Use.TESTED))
    title = attribute.name if value is None else f"{attribute.name} is {value}"
    parts = [f"**{_plain(title)}**: {'conclusion' if concluding else 'input'}, {_plain(type_in_words(attribute))}"]
    parts += map(_plain, _wording(rulebase, attribute, value))
    if concluding:
        written = "\n".join(f"{rule.name}: {write_body(rule.syntax)}" for rule in concluding[:_MOST_RULES])
        fence = "`" * max(3, 1 + max(map(len, re.findall("`+", written)), default=0))
        parts.append(f"{fence}expert\n{written}\n{fence}")
        parts += [f"Also concluded by {_names(concluding[_MOST_RULES:])}"] * (len(concluding) > _MOST_RULES)
    parts += [f"Tested by {_names(testing)}"] * bool(testing)
    return "\n\n".join(parts)


def type_in_words(attribute: Attribute) -> str:
    """`yes/no`, `number from 0 to 10` or `one of clear, grey`."""
    if not attribute.has_values:
        return Kind.YES_NO
    words = [option for option in attribute.options if isinstance(option, str)]
    if attribute.kind in (Kind.ONE_OF, Kind.ANY_OF) or (words and not attribute.kind):
        return f"{attribute.kind or 'values'} {_listed([show(option) for option in attribute.options])}"
    kind = "total" if attribute.total else attribute.declared or (attribute.type.name if attribute.type else "value")
    return kind + (" from {} to {}".format(*map(show, attribute.range)) if attribute.range else "")


def _wording(rulebase: Analysis, attribute: Attribute, value: str | None) -> Iterator[str]:
    name = value or attribute.name
    if (label := rulebase.program.presentation.label(name)) != name:
        yield f"Label: {label}"
    if question := attribute.wording.get(value) or attribute.wording.get(None):
        yield f"Question: {question[0]}" + " (required)" * attribute.required


def _rules(rulebase: Analysis, name: Occurrence, role: Use) -> list[Rule]:
    """The rules in which a name has a role."""
    spans = [each.span for each in rulebase.occurrences if each.role == role and identity(each) == identity(name)]
    spans = spans[: 10 * _MOST_NAMES]
    return [
        rule
        for rule in rulebase.program.rules
        if any(span.source is rule.span.source and rule.span.start <= span.start < rule.span.end for span in spans)
    ]


def _names(rules: Sequence[Rule]) -> str:
    return _plain(f"{'rules' if rules[1:] else 'rule'} {_listed([rule.name for rule in rules])}")


def _listed(names: Sequence[str]) -> str:
    return listing(names, _MOST_NAMES)


def _plain(text: str) -> str:
    """An author's text, so that Markdown shows it as it is."""
    return re.sub(r"([\\`*_\[\]<>&|~#$!])", r"\\\1", " ".join(text.split()))
