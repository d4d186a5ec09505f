"""Facts as text, read into a state.

As with a mapping, `expert.inputs` decides what a line means and its answer is remembered. Lines that differ only in a
last, plain number count as one.
"""

import re
from collections.abc import Iterable
from typing import Any

from expert.engine.propositional.inputs import FactReader, one_statement, remember
from expert.engine.propositional.terms import NOTHING, State, UnusualError, Values
from expert.inputs.facts import read_text
from expert.inputs.vocabulary import Vocabulary
from expert.model.diagnostics import Source
from expert.model.names import fold

_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,11})(\.[0-9]{1,2})?")  # three decimals could be a grouped thousand
_MOST_LINES = 2000  # remembered, beyond a few for each term
_LONGEST_LINE = 200


class LineReader:
    def __init__(self, reader: FactReader) -> None:
        self.reader, self.room = reader, _MOST_LINES + 8 * len(reader.terms)
        # Each line's terms with their values, and how many of those are words that the rulebase does not have.
        self.lines: dict[str, tuple[Iterable[tuple[int, Values]], int]] = {}
        self.openings: dict[str, tuple[int, float, float]] = {}  # such as `age is`: its term, and its range

    def read(self, text: str, clock: dict[str, Any]) -> State:
        """The readings of TODAY and NOW are put in `clock`."""
        reader, new_words = self.reader, 0
        state = reader.blank.copy()
        for line in text.split("\n"):
            if (known := self.lines.get(line)) is None:
                known = self._with_number(line) or self._read(line)
            new_words += known[1]
            for term, values in known[0]:
                state[term] = values if state[term] is NOTHING else self._both(term, state[term], values)
        if new_words > 1:  # two could be one word in two letter cases
            raise UnusualError
        reader.complete(state, clock)
        return state

    def _with_number(self, line: str) -> tuple[Iterable[tuple[int, Values]], int] | None:
        opening, _, digits = line.rpartition(" ")
        if (found := self.openings.get(opening)) and (spelling := _NUMBER.fullmatch(digits)):
            number = float(digits) if spelling[1] else int(digits)
            if found[1] <= number <= found[2]:
                return [(found[0], {number: 1.0})], 0
        return None

    def _read(self, line: str) -> tuple[Iterable[tuple[int, Values]], int]:
        rulebase = self.reader.vocabulary
        vocabulary = Vocabulary(rulebase)
        reading = self.reader.reading_of(read_text(vocabulary, Source("<fact>", line)), vocabulary)
        if reading.warnings or reading.omitted:
            raise UnusualError
        words = (value for _, values in reading.terms for value in values if isinstance(value, str))
        known = reading.terms, sum(fold(word) not in rulebase.spellings for word in words)
        if len(line) <= _LONGEST_LINE:
            remember(self.lines, line, known, self.room)
            opening, _, digits = line.rpartition(" ")
            if opening.lower().endswith((" is", " =")) and "#" not in line and (statement := one_statement(reading)):
                term, values, _, _ = statement
                limits = rulebase.plain_numbers(self.reader.relations[term].attribute)
                if limits and _NUMBER.fullmatch(digits) and values == {float(digits): 1.0}:
                    remember(self.openings, opening, (term, *limits), self.room)
        return known

    def _both(self, term: int, earlier: Values, later: Values) -> Values:
        """Two lines about one term, where they only add words to a list."""
        both = earlier | later
        if not (later and term in self.reader.lists and all(type(value) is str for value in both)):
            raise UnusualError
        return both
