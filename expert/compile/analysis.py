"""What an editor needs to know of a rulebase or a file of facts, whether or not it has errors."""

from typing import NamedTuple

from expert.compile.builder import Builder
from expert.inputs.facts import read_text
from expert.inputs.text import Occurrence
from expert.inputs.vocabulary import Vocabulary
from expert.language.syntax import Document
from expert.model.diagnostics import Diagnostic, InputError, Source
from expert.program.files import Files
from expert.program.program import Program


class Analysis(NamedTuple):
    """`program` holds the items that compiled. It is linked, and so can be run, only if there are no `diagnostics`."""

    program: Program
    diagnostics: list[Diagnostic]
    documents: list[Document]  # each file as it was written, the main one first
    occurrences: list[Occurrence]  # each written name, in the order of the text


def analyse(files: Files) -> Analysis:
    """Compile as much of a rulebase as can be, and note how each name in it was read."""
    occurrences: list[Occurrence] = []
    builder = Builder(files, occurrences)
    builder.build()
    return Analysis(builder.program, builder.errors, builder.loader.documents, _in_order(occurrences))


def analyse_facts(source: Source, program: Program) -> Analysis:
    """Analyse a file of facts against a rulebase, without changing the rulebase."""
    occurrences: list[Occurrence] = []
    try:
        read_text(Vocabulary(program.vocabulary), source, occurrences)
    except InputError as error:
        return Analysis(program, error.diagnostics, [], _in_order(occurrences))
    return Analysis(program, [], [], _in_order(occurrences))


def _in_order(occurrences: list[Occurrence]) -> list[Occurrence]:
    """Sort the occurrences by place. If a node was compiled more than once, keep its first reading."""
    places = {(each.span.source.name, each.span.start, each.span.end): each for each in reversed(occurrences)}
    return [places[place] for place in sorted(places)]
