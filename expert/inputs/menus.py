"""Choosing from a menu by a value's label, its name, its number or its first letters."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from expert.inputs.typed import Phrases, parted, unquoted
from expert.locales.presenter import Entry
from expert.model.diagnostics import InputError
from expert.model.names import fold
from expert.values import SpellingError, Value, numeral, read_literal


def is_numbered(options: Sequence[Value]) -> bool:
    """Whether a menu has numbers. It has none where a number could be taken for a value."""
    return bool(options) and all(isinstance(option, str) for option in options)


class Menu:
    """The options of one question. `names` gives each option's spellings, with its label first.

    Only a `typed` answer may choose an option by its number or by its first letters.
    """

    def __init__(self, phrases: Phrases, names: Mapping[Value, Sequence[str]], typed: bool) -> None:
        self.phrases, self.typed = phrases, typed
        self.options, self.labels = list(names), [spellings[0] for spellings in names.values()]
        self._label = dict(zip(self.options, self.labels, strict=True))
        self._numbered = typed and is_numbered(self.options)
        self._exact: dict[str, Value] = {spellings[-1]: option for option, spellings in names.items()}
        self._folded: dict[str, dict[Value, None]] = {}
        for option, spellings in names.items():
            for spelling in spellings:
                self._folded.setdefault(fold(spelling), {})[option] = None

    def named(self, text: str) -> Value | None:
        """The option that a text spells out. Letter case counts only between options that differ by nothing else."""
        return self._exact[text] if text in self._exact else self._only(text, list(self._folded.get(fold(text), ())))

    def spells(self, text: str) -> bool:
        """Whether a text is an option in full, with or without a certainty."""
        return any(fold(value) in self._folded for value, _ in self.phrases.readings(text))

    def begins(self, text: str) -> bool:
        """Whether a text is an option in full, or a list that begins with one."""
        return any(map(self.spells, [text, parted(text, "[,;]")[0], parted(text, r"\s(?i:and)\s")[0]]))

    def items(self, text: str, spaced: bool = False) -> list[str]:
        """The items of a list. If they may be `spaced`, options of one word need no commas between them."""
        if spaced and self.typed and not self.spells(text) and all(fold(w) in self._folded for w in text.split()):
            return text.split()
        return self.phrases.items(text, lambda part: self.spells(part) or self.phrases.is_name(part))

    def choose(self, text: str, abbreviated: bool = True) -> Entry | None:
        """One item as an option and its certainty, or None if it is not on the menu."""
        choosers: list[Callable[[str], Value | None]] = [self._in_full, self._begun]
        readings = self.phrases.readings(text)
        for choose in choosers if abbreviated and self.typed else choosers[:1]:
            for value, cf in readings:
                if value and (chosen := choose(value)) is not None:
                    return chosen, cf
        return None

    def _in_full(self, text: str) -> Value | None:
        number = numeral(text)
        if self._numbered and isinstance(number, int) and text not in self._exact:
            if not 1 <= number <= len(self.options):
                gettext = self.phrases.language.gettext
                hint = gettext("Choose from 1 to %(count)s, or type the value.", count=len(self.options))
                raise InputError(gettext("there is no number %(number)s on the menu", number=number), hint=hint)
            return self.options[number - 1]
        with suppress(SpellingError):
            if (value := read_literal(text) if number is None else number) is not None and value in self._label:
                return value
        return self.named(unquoted(text) or text)

    def _begun(self, text: str) -> Value | None:
        if self.phrases.truth(text) is not None:
            return None
        begun = (option for name, options in self._folded.items() if name.startswith(fold(text)) for option in options)
        return self._only(text, list(dict.fromkeys(begun)))

    def _only(self, text: str, found: Sequence[Value]) -> Value | None:
        if len(found) > 1:
            language = self.phrases.language
            listed = language.listing([self._label[option] for option in found[:8]], alternatives=True)
            message = language.gettext("'%(text)s' could be %(values)s", text=text, values=listed)
            raise InputError(message, hint=language.gettext("Type it in full, or give its number."))
        return found[0] if found else None
