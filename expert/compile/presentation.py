"""LABEL, PICTURE, FORM and LANGUAGE: how a rulebase is put to people."""

from expert import locales
from expert.compile.expressions import ExpressionReader
from expert.inputs.text import Reading
from expert.language import syntax
from expert.language.parser import beside
from expert.language.printer import write
from expert.model.diagnostics import InputError, suggest
from expert.model.names import fold
from expert.model.presentation import Form, Presentation
from expert.program.files import Files
from expert.program.program import Program


def read_caption(item: syntax.CaptionItem, presentation: Presentation, reader: ExpressionReader) -> None:
    """A LABEL or a PICTURE. It belongs to a name, wherever that is an attribute or a value."""
    subject = item.subject.value if isinstance(item.subject, syntax.Equation) else item.subject
    subject = syntax.head(subject) if syntax.is_term(subject) else subject
    if not isinstance(subject, syntax.Word | syntax.Constant):
        raise InputError(f"a {item.keyword} is for one name or value", subject.span, "Put the name in double quotes.")
    name = subject.text or write(subject)
    attribute = reader.vocabulary.find(name)
    reader.note(subject, Reading.ATTRIBUTE if attribute else Reading.VALUE, reader.vocabulary.spell(name), attribute)
    if item.keyword == "LABEL":
        is_new = presentation.labels.setdefault(fold(name), item.text.text) == item.text.text
    else:
        is_new = presentation.pictures.setdefault(fold(name), beside(item.text)) == beside(item.text)
    if not is_new:
        raise InputError(f"{name} has a different {item.keyword} already", item.span, "Keep one of them.")


def read_form(item: syntax.FormItem, reader: ExpressionReader) -> Form:
    inputs = []
    for member in item.members:
        attribute = reader.vocabulary.find(member.text) if isinstance(member, syntax.Word) else None
        if not attribute:
            hint = suggest(write(member), reader.vocabulary.attributes) or "A FORM lists the names of inputs."
            raise InputError(f"no rule or ASK has an input called '{write(member)}'", member.span, hint)
        inputs.append(reader.attribute(member)[0])
        if not attribute.wording:  # so that it is asked for even if rules conclude it
            attribute.wording[None] = "", ()
    return Form(item.question.text, tuple(dict.fromkeys(inputs)), item.span, item.name)


def read_language(item: syntax.LanguageItem, program: Program, files: Files) -> None:
    presentation = program.presentation
    try:
        presentation.catalogue = files.source(beside(item.catalogue)) if item.catalogue else None
    except InputError as error:
        raise error.at(item.span) from None
    language = locales.load(item.code.text, presentation.catalogue, item.code.span)
    program.vocabulary.read_date, program.vocabulary.decimal_comma = language.read_date, language.has_decimal_comma
    presentation.language = item.code.text
