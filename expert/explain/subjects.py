"""Resolve what a user asks about, such as a bare value or a label, to a statement."""

from expert.language.writing import write_statement
from expert.model.names import fold
from expert.model.terms import Statement
from expert.program.program import Program
from expert.values import show


def spelled_out(program: Program, text: str) -> str:
    """A statement as rule text, if a text names just one: by a value alone, such as `tiger`, or by labels."""
    if fold(text) in map(fold, program.vocabulary.attributes):
        return text
    presenter, wanted, found = program.presenter, fold(text), []
    for attribute in (each for each in program.vocabulary.attributes.values() if not each.arity):
        if wanted == fold(presenter.label(attribute.name)):
            found.append(Statement(attribute.plain, ()))
        for value in attribute.options if not attribute.numeric else ():
            statement = Statement(attribute.valued, (value,))
            labelled = () if presenter.is_plain else (presenter.value(value, attribute), presenter.statement(statement))
            found += [statement] if wanted in map(fold, (show(value), *labelled)) else []
    return write_statement(found[0]) if len(found) == 1 else text
