"""Weight tables: each weight becomes a rule such as `IF fever THEN disease is flu CF 0.6`."""

from collections.abc import Sequence
from pathlib import Path

from expert.language import syntax
from expert.language.printer import write
from expert.language.syntax import Constant, Expr, Item, Name, Quoted, RawCell, RuleItem, WeightsItem, Word
from expert.model.diagnostics import Span
from expert.model.names import fold
from expert.sheets.sheet import FileCache, Sheet, word
from expert.sheets.weight_shapes import Weight, read_weights
from expert.values import numeral


def expand_weights(item: WeightsItem, files: FileCache, rulebase: Sequence[Item]) -> list[Item]:
    """The rules, and a form that asks for all their evidence together."""
    sheet, weights = read_weights(item, files)
    is_frame = any(
        isinstance(other, syntax.SetsItem)
        and other.keyword == "FRAME"
        and fold(syntax.head(other.term).text) == fold(item.conclusion.text)
        for other in rulebase
    )
    masses: dict[object, list[Weight]] = {}
    inputs: dict[str, Word] = {}
    for k, weight in enumerate(weights):
        masses.setdefault((fold(weight.evidence.text), write(weight.certainty)) if is_frame else k, []).append(weight)
        if fold(weight.evidence.text) not in inputs:
            inputs[fold(weight.evidence.text)] = word(evidence_name(item, weight.evidence.text), weight.evidence.span)
    source = sheet.header[0].span.source
    table = source.sheet or Path(source.name).stem
    rules = [_rule(item, table, sheet, inputs[fold(group[0].evidence.text)], group) for group in masses.values()]
    return [*rules, *_form(item, inputs, rulebase)]


def evidence_name(item: WeightsItem, text: str) -> str:
    """The name of a piece of evidence. Symptom 3 is called `symptom 3`, since disease 3 may exist too."""
    return f"{item.evidence.text} {text}" if text.isdigit() else text


def _rule(item: WeightsItem, table: str, sheet: Sheet, evidence: Word, weights: Sequence[Weight]) -> RuleItem:
    """The rule for one weight; in a FRAME, for equal weights of one piece of evidence, which are one mass."""
    first, values = weights[0], [_value(weight.conclusion) for weight in weights]
    span, number = first.certainty.span if first.column else sheet.row_span(first.row), sheet.numbers[first.row]
    value = values[0] if len(values) == 1 else syntax.Alternatives(tuple(values), span)
    conclusion = syntax.WithCertainty(syntax.Equation(item.conclusion, value, span), first.certainty, span)
    name = Name(f"{table} row {number}" + f", {first.column}" * bool(first.column), span)
    return RuleItem(evidence, (conclusion,), span, name, row=syntax.RowOrigin(table, "WEIGHTS", number, ()))


def _value(cell: RawCell) -> Expr:
    number = numeral(cell.text)
    is_code = number is not None and number % 1 and cell.text.endswith("0")  # 120.10 is not 120.1
    return word(*cell) if number is None or is_code else Constant(number, cell.span, cell.text)


def worded_forms(rulebase: Sequence[Item], tables: Sequence[WeightsItem]) -> dict[int, Sequence[Item]]:
    """Let `ASK symptom "Which do you have?"` word the form of a table BY symptom, and declare no input.

    Returns what is to replace each such ASK and form, by the item's identity.
    """
    forms = {item.span: item for item in rulebase if isinstance(item, syntax.FormItem)}
    changes: dict[int, Sequence[Item]] = {}
    for ask in rulebase:
        if isinstance(ask, syntax.AttributeItem) and ask.question and not ask.type and isinstance(ask.subject, Word):
            for table in tables:
                if fold(table.evidence.text) == fold(ask.subject.text) and (form := forms.get(table.span)):
                    changes |= {id(ask): (), id(form): (form._replace(question=ask.question),)}
    return changes


def _form(item: WeightsItem, inputs: dict[str, Word], rulebase: Sequence[Item]) -> list[Item]:
    """One form for the evidence that the author has not put on forms of their own."""
    forms = [other for other in rulebase if isinstance(other, syntax.FormItem)]
    placed = {fold(member.text) for form in forms for member in form.members if isinstance(member, Word)}
    members = tuple([node for name, node in inputs.items() if name not in placed])
    return (
        [syntax.FormItem(_title(item.evidence.text, item.span, rulebase), members, item.span, item.evidence.text)]
        if members
        else []
    )


def _title(evidence: str, span: Span, rulebase: Sequence[Item]) -> Quoted:
    """The default title of the form. In a language other than English it is only the author's word."""
    is_english = not any(isinstance(item, syntax.LanguageItem) for item in rulebase)
    return Quoted(evidence[:1].upper() + evidence[1:] + ": which of these apply?" * is_english, span)
