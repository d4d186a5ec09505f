"""Typed text taken apart: the items of a list, and the certainty beside a value (`dim 0.8`, `probably dim`)."""

import re
from collections.abc import Callable

from expert.inputs.statements import truth_of
from expert.inputs.vocabulary import Vocabulary
from expert.locales.presenter import Presenter
from expert.model.diagnostics import InputError
from expert.model.names import fold
from expert.values import numeral

QUOTED = r'"(?:[^"\\]|\\.)*"'
UNKNOWN_WORDS = ("unknown", "?", "don't know", "dont know", "do not know", "i don't know", "not sure", "skip")
NOTHING_WORDS = ("none", "nothing", "nobody", "neither", "no")

_CERTAINTY = re.compile(r'(?i)(?:^|\s|(?=[({]))[({]?CF(?:(?![\w-])|(?=-?[0-9]*\.[0-9]))((?:(?! and )[^"(),;])*+)\)?$')
_COMMA_CERTAINTY = r"(?:(?<=[^\s,;] )|^)(-?0),([0-9]+)"
_ESCAPES = {"n": "\n", "r": "\r", '"': '"', "\\": "\\"}
_MOST_WORDS = 60

Reading = tuple[str, float]
"""The text of a value, and its certainty."""


class Phrases:
    """Recognises yes, no, not knowing and certainties, in English and in the rulebase's language."""

    def __init__(self, vocabulary: Vocabulary, presenter: Presenter) -> None:
        self.vocabulary, self.language = vocabulary, presenter.language
        gettext = self.language.gettext
        self._words = {fold(name): cf for name, cf in reversed(presenter.words.items())}
        # Translators: the ways in which people type this, with | between them.
        self._truths = dict.fromkeys(_spellings(gettext("yes|y")), 1.0)
        self._truths |= dict.fromkeys(_spellings(gettext("no|n")), -1.0)
        self._unknown = {*UNKNOWN_WORDS, *_spellings(gettext("unknown|don't know")), fold(gettext("skip"))}
        self._own = {fold(name) for name in presenter.presentation.certainties} - {"unknown"}
        self._nothing = {*NOTHING_WORDS, *_spellings(gettext("none|nothing"))}
        self._denials = {"not", *_spellings(gettext("not"))}

    def is_unknown(self, text: str, despite_author: bool = False) -> bool:
        """Whether a text says "don't know".

        If the author has made the same words a certainty word, they count only with `despite_author`.
        """
        return fold(text) in self._unknown and (despite_author or fold(text) not in self._own)

    def without_unknown(self, text: str) -> str | None:
        """What comes before a closing "don't know", as in `2 unknown`; None if the text has no such ending."""
        words = text.replace("?", " ?").split()[:_MOST_WORDS]
        return next((" ".join(words[:k]) for k in range(1, len(words)) if self.is_unknown(" ".join(words[k:]))), None)

    def is_nothing(self, text: str) -> bool:
        return fold(text) in self._nothing

    def is_name(self, text: str) -> bool:
        """Whether the rulebase or its tables hold a text as one name."""
        return fold(text) in (self.vocabulary.parent or self.vocabulary).spellings

    def word(self, text: str) -> float | None:
        """The certainty that a word stands for."""
        return self._words.get(fold(text), self.vocabulary.word(text))

    def truth(self, text: str) -> float | None:
        """The certainty that a yes, a no or a certainty word stands for.

        "no" is a denial even if the author has also made it the word for 0.
        """
        found = truth_of(self.vocabulary, text)
        word = self._words.get(fold(text))
        return found or word or self._truths.get(fold(text), word if found is None else found)

    def yes_or_no(self, text: str) -> Reading | None:
        """A whole answer such as `no 70%` or `probably`, as "yes" or "no" and how sure of that."""
        for value, cf in self.readings(with_decimal_point(text)):
            truth = self.truth(value) if value else 1.0
            if truth is None and _is_certainty(value):
                truth = self.vocabulary.certainty(value)
            if truth is not None:
                return "no" if truth * (cf or 1) < 0 else "yes", abs(truth * cf)
        return None

    def readings(self, text: str) -> list[Reading]:
        """The ways to read a text as a value and a certainty, the most literal first."""
        text, written = split_certainty(text)
        if written is not None:
            cf = self.word(written)
            return [(text, self.vocabulary.certainty(written) if cf is None else cf)]
        found, words = [(text, 1.0)], re.findall(rf"{QUOTED}|\S+", text)
        cuts = [(" ".join(words[:k]), " ".join(words[k:])) for k in range(1, len(words)) if len(words) < _MOST_WORDS]
        for first, last in cuts:
            if (cf := self.vocabulary.certainty(last) if _is_certainty(last) else self.word(last)) is not None:
                found.append((first, cf))
        for first, last in reversed(cuts):
            if (cf := -1.0 if fold(first) in self._denials else self.word(first)) is not None:
                found.append((last, cf))
        return found

    def items(self, text: str, is_whole: Callable[[str], bool]) -> list[str]:
        """The items of a list. Commas part them, and so does `and` in the last, but never within a known name."""
        if re.fullmatch(r"[0-9]+( +[0-9]+)+", text):
            return text.split()
        found: list[str] = []
        for part in parted(self._with_points(text), "[,;]"):
            _join_or_add(found, part, is_whole)
        if not is_whole(found[-1]):
            found[-1:] = parted(found[-1], rf"(?:^|\s)(?i:and|{re.escape(self.language.gettext('and'))})\s")
        return [item for item in found if item]

    def _with_points(self, text: str) -> str:
        """Rewrite a certainty such as `0,8` with a point, or refuse it if the language has no decimal comma."""
        pattern = f"{QUOTED}|{_COMMA_CERTAINTY}"
        if "," in self.language.number("0.5"):
            return re.sub(pattern, lambda found: f"{found[1]}.{found[2]}" if found[1] else found[0], text)
        if found := next((found for found in re.finditer(pattern, text) if found[1] and found.start()), None):
            hint = self.language.gettext("For a certainty, write %(number)s", number=f"{found[1]}.{found[2]}")
            raise InputError(self.language.gettext("a comma parts two values"), hint=hint)
        return text


def with_decimal_point(text: str) -> str:
    """An answer that is no list, with a decimal comma in its certainty made a point: `yes 0,7`."""
    return re.sub(r"(^|\s)(-?0),([0-9]+)$", r"\1\2.\3", text)


def _join_or_add(items: list[str], part: str, is_whole: Callable[[str], bool]) -> None:
    """Add a part to a list, unless it ends a name that has a comma in it, such as the label "Spots, brown"."""
    for count in range(min(len(items), 3), 0, -1):
        if is_whole(joined := ", ".join([*items[-count:], part])):
            items[-count:] = [joined]
            return
    items.append(part)


def _spellings(text: str) -> list[str]:
    return [fold(spelling) for spelling in text.split("|")]


def _is_certainty(text: str) -> bool:
    number = numeral(text.removesuffix("%"))
    return number is not None and (text.endswith("%") or abs(number) <= 1)


def split_certainty(text: str) -> tuple[str, str | None]:
    """`clear CF 0.9` as its value and its certainty."""
    found = _CERTAINTY.search(text)
    return (text[: found.start()].strip(), found[1].strip(" \t:={}")) if found else (text, None)


def parted(text: str, separator: str) -> list[str]:
    """The pieces between the matches of a pattern that lie outside quotes."""
    cuts = [0, *(end for found in re.finditer(f"{QUOTED}|({separator})", text) if found[1] for end in found.span())]
    return [text[start:end].strip() for start, end in zip(cuts[::2], [*cuts[1::2], len(text)], strict=True)]


def unquoted(text: str) -> str | None:
    """What stands between quotes, if the whole text is in them."""
    if not re.fullmatch(QUOTED, text):
        return None
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[0]), text[1:-1]) or None
