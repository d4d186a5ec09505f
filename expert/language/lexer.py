"""A contextual lexer: a word is a keyword only where the parser can take that keyword, so phrases stay names."""

import re
from collections.abc import Container
from typing import Literal, NamedTuple

from expert.language import mistakes, spellings
from expert.language.spellings import AGGREGATES, FOLLOWERS, RESERVED, SIGNS, STARTERS, SYNONYMS
from expert.language.tokens import Token
from expert.model.diagnostics import InputError, Source, Span
from expert.values import numeral

DEEPEST_NESTING = 40

_LINKS = frozenset(("IF", "_AND", "_OR", "_THEN"))
_OPERANDS = frozenset(("NAME", "PATH", "CONSTANT", "STRING", "VARIABLE"))
_PREFIXES = frozenset(("NOT", "MINUS"))
_WITHOUT_CONDITIONS = frozenset(("ASK", "ATTRIBUTE", "LABEL", "PICTURE", "FORM", "FACTS", "WEIGHTS", "FUZZY", "FRAME"))
_new = tuple.__new__  # twice as fast as calling a named tuple's class, which counts on a large rulebase

Contents = Literal["group", "criteria", "list", "options", "aggregate"]


class _Bracket(NamedTuple):
    """An open parenthesis."""

    holds: Contents
    depth: int  # the depth of nesting inside it


class Lexer:
    """Reads a stretch of a source. `wanted` is always the set of terminals that the parser can take next."""

    def __init__(self, source: Source, start: int, end: int) -> None:
        self.source, self.text, self.end = source, source.text, end
        self.in_network = False
        self.resume(start)

    def resume(self, at: int) -> None:
        """Go on from the start of a line, forgetting the item that was being read."""
        self.at = at
        self.keyword = ""  # the word that began the item
        self.previous: Token | None = None
        self.brackets: list[_Bracket] = []
        self.depth = 0  # the parentheses, NOTs and minus signs around this place

    def begin(self, first: Token) -> None:
        """Take the token just read as the first of a new item."""
        self.resume(self.at)
        self.keyword, self.previous = "RULE" if first.type == "RULE_LABEL" else first.text, first
        if first.type != "ROW":
            self.in_network = self.keyword in ("NETWORK", "JOINT") and not self._match(spellings.NETWORK_FILE)

    def next(self, wanted: Container[str]) -> Token | None:
        """The next token, or None at the end."""
        in_criteria = self.brackets and self.brackets[-1].holds == "criteria"
        gaps = spellings.GAP_IN_OPTIONS if "OPTION" in wanted else spellings.GAP
        gap = (spellings.GAP_IN_CRITERIA if in_criteria else gaps).match(self.text, self.at, self.end)
        assert gap
        self.at = at = gap.end()
        if at >= self.end:
            return None
        self.previous = token = self._word(wanted) if self.text[at].isalpha() else self._other(wanted)
        if self.depth or token.type in _PREFIXES:
            self._nest(token)
        return token

    def _nest(self, token: Token) -> None:
        """Track the depth of nesting, and refuse one that would overflow Python's stack in later passes.

        A prefix such as NOT adds one level, up to the end of its operand.
        """
        if token.type in _PREFIXES:
            self.depth += 1
        elif token.type in _OPERANDS or token.type == "CLOSE":
            self.depth = self.brackets[-1].depth if self.brackets else 0
        if self.depth > DEEPEST_NESTING:
            message = f"this is nested more than {DEEPEST_NESTING} deep"
            raise InputError(message, self._span(1), "Name a part of it with a rule.")

    def _match(self, pattern: re.Pattern[str], at: int | None = None) -> re.Match[str] | None:
        return pattern.match(self.text, self.at if at is None else at, self.end)

    def _take(self, kind: str, text: str, end: int) -> Token:
        token = _new(Token, (kind, text, _new(Span, (self.source, self.at, end))))
        self.at = end
        return token

    def _span(self, length: int) -> Span:
        return Span(self.source, self.at, self.at + length)

    def _starts_line(self) -> bool:
        return not self.brackets and (not self.previous or "\n" in self.text[self.previous.span.end : self.at])

    def _new_item(self, wanted: Container[str]) -> Token | None:
        """The start of an item that has no keyword: an empty token before a network's row, or a rule's label."""
        if "NAME" in wanted or not self._starts_line():
            return None
        if self.in_network:
            return self._take("ROW", "", self.at)
        if "$END" in wanted and (label := self._match(spellings.RULE_LABEL)):
            return self._take("RULE_LABEL", " ".join(label[label.lastindex or 0].split()), label.end())
        return None

    # Tokens that begin with a letter.

    def _word(self, wanted: Container[str]) -> Token:
        after_link = self.previous and self.previous.type in _LINKS and not self.brackets
        if after_link and "PLAIN" in wanted and (plain := self._match(spellings.PLAIN)):
            return self._take("PLAIN", plain[0], plain.end())
        if "TITLE" in wanted and (title := self._title()):
            return title
        if "OPTION" in wanted and (option := self._match(spellings.OPTION)):
            return self._take("OPTION", option[0].upper(), option.end())
        found = spellings.WORD.match(self.text, self.at, self.end)
        assert found
        word, end = found[0].upper(), found.end()
        if word[:2] == "CF" and (cf := self._match(spellings.CF)):
            return self._take("_CF", "CF", cf.end())
        if word in RESERVED and found[0].isascii():
            return self._take(RESERVED[word], word, end)
        if word in spellings.PHRASE_OPENERS and (phrase := self._phrase(wanted)):
            return phrase
        if word == "NOT" and "NOT" in wanted:
            return self._take("NOT", word, end)
        if "BETWEEN" in wanted and word not in STARTERS and self._may_be_infix() and (operator := self._infix(wanted)):
            return operator
        return self._name() if "NAME" in wanted else self._keyword(word.rstrip("."), end, wanted)

    def _title(self) -> Token | None:
        """The name after a keyword. Only a rule's may be on the next line, since a block's first item stands there."""
        found = self._match(spellings.TABLE_TITLE if self.keyword == "DECISIONS" else spellings.TITLE)
        if not found or not found[0] or (self.keyword != "RULE" and self._starts_line()):
            return None
        return self._take("TITLE", " ".join(found[0].split()), self.at + len(found[0].rstrip()))

    def _phrase(self, wanted: Container[str]) -> Token | None:
        found = self._match(spellings.PHRASE)
        if not found or not found.lastgroup or found.lastgroup not in wanted:
            return None
        spelled = " ".join(found[found.lastgroup].upper().split())
        return self._take("HALT" if spelled == "HALT" else found.lastgroup, spelled, found.end())

    def _may_be_infix(self) -> bool:
        return bool(spellings.INFIX_OPENER.match(self.text[self.at : self.at + 20]))

    def _infix(self, wanted: Container[str]) -> Token | None:
        """An operator in words. Its text is its usual spelling, after NOT if it is denied."""
        found = self._match(spellings.INFIX)
        if not found or not (kind := found.lastgroup) or kind not in wanted:
            return None
        if self.in_network and self._starts_line():
            return None
        if "NAME" in wanted and kind == "BETWEEN" and not self._is_operator(found, self.text[self.at : self.at + 80]):
            return None
        spelled = spellings.TEXT_TESTS[found[kind][0].upper()] if kind == "TEXT_TEST" else kind.strip("_")
        return self._take(kind, f"NOT {spelled}" if found["denied"] else spelled, found.end())

    def _is_operator(self, found: re.Match[str], words: str) -> bool:
        """Whether words that could be part of a name, as in `contains nuts`, are an operator here."""
        kind, written = found.lastgroup, found[0]
        if kind in ("_CF", "MEASURES"):
            return not found["denied"]
        following = self.text[found.end() : found.end() + 80]
        stands_out = written.isupper() and not words.partition("\n")[0].replace(written, "").isupper()
        if kind == "IN":
            return stands_out or (
                written.isupper() and following[0].isspace() and "?" not in following.partition(")")[0]
            )
        if kind == "BETWEEN":
            return stands_out or bool(self._match(spellings.BOUNDS, found.end()))
        before_text = following.lstrip(" \t")[:1] in ("?", *spellings.QUOTATIONS) and self.keyword != "ADVICE"
        return stands_out or before_text

    def _keyword(self, word: str, end: int, wanted: Container[str]) -> Token:
        """A word where no name can stand."""
        begins_row = self.in_network and self._match(spellings.ROW, end)
        if (word not in STARTERS or begins_row) and (item := self._new_item(wanted)):
            return item
        if word == "FOR" and self.brackets:  # conditions follow
            self.brackets[-1] = self.brackets[-1]._replace(holds="group")
        kind = STARTERS.get(word) or FOLLOWERS.get(word)
        return self._take(kind, word, end) if kind else self._name()

    def _name(self) -> Token:
        words = self._words()
        end = self.at + len(words)
        if "#" in self.text[end : end + 2] and (sharp := self._match(spellings.SHARP, end)):
            raise mistakes.sharp_in_name(self._span(sharp.end() - self.at))
        if self.text[end : end + 1] == "[" and (indexes := self._match(spellings.INDEXES, end)):
            return self._take("PATH", " ".join(words.split()) + indexes[0], indexes.end())
        return self._take("NAME", " ".join(words.split()), end)

    def _words(self) -> str:
        """The name that begins here, as it is written."""
        found = spellings.NAME.match(self.text, self.at, self.end)
        assert found
        words = found[0]
        if not words.isalnum():
            words = self._before_operator(self._before_keyword(words))
            if words[-1] == "." and len(words) > 1 and self._match(spellings.FULL_STOP, self.at + len(words) - 1):
                words = words[:-1].rstrip()
        return words

    def _before_keyword(self, words: str) -> str:
        endings = spellings.NAME_ENDINGS.get(self.brackets[-1].holds if self.brackets else self.keyword)
        if not endings or not (ending := endings.search(words)):
            return words
        before_question = self.keyword == "ASK" and self._match(spellings.QUESTION, self.at + len(words))
        return words if before_question else words[: ending.start()].rstrip()

    def _before_operator(self, words: str) -> str:
        if self.keyword not in _WITHOUT_CONDITIONS:
            for opener in spellings.INFIX_OPENER.finditer(words, 1):
                found = self._match(spellings.INFIX, self.at + opener.start())
                if found and self._is_operator(found, words):
                    return words[: opener.start()].rstrip()
        return words

    # Tokens that begin with anything else.

    def _other(self, wanted: Container[str]) -> Token:
        first = self.text[self.at]
        if first in spellings.QUOTATIONS and (quoted := self._match(spellings.QUOTATIONS[first])):
            return self._new_item(wanted) or self._take("STRING", spellings.unescape(quoted[1]), quoted.end())
        if "TABLE_ROW" in wanted and (row := self._match(spellings.TABLE_ROW)):
            return self._take("TABLE_ROW", "", self.at + len(row[0].rstrip()))
        if "TITLE" in wanted and first not in '(:"' and (title := self._title()):
            return title
        if first == "?" and (variable := self._match(spellings.VARIABLE)):
            name = variable[0].rstrip(".")
            return self._take("VARIABLE", name, self.at + len(name))
        if first in "[(" and not self.in_network and (label := self._new_item(wanted)):
            return label
        if sign := self._match(spellings.SIGN):
            return self._sign(SYNONYMS.get(sign[0], sign[0]), sign.end(), wanted)
        if self._match(spellings.WORD):
            return self._new_item(wanted) or self._constant() or self._name()
        raise mistakes.stray_sign(self._span(1))

    def _constant(self) -> Token | None:
        """A number or another literal, unless it only begins a name such as `18-25` or `3 legs`."""
        literal = self._match(spellings.LITERAL)
        found = literal or self._match(spellings.NUMERAL)
        if not found or (not literal and numeral(found[0].replace("_", "")) is None):
            return None
        begins_range = self.keyword in ("ASK", "ATTRIBUTE") and self._match(spellings.RANGE, found.end())
        if len(self._words()) > len(found[0]) and not begins_range:
            return None
        among_conditions = not self.brackets or self.brackets[-1].holds in ("group", "criteria")
        has_comma = among_conditions and self.text[found.end() : found.end() + 1] == ","
        if has_comma and (written := self._match(spellings.DIGITS_WITH_COMMAS)):
            if re.fullmatch("[01],[0-9]+", written[0]) and spellings.CF_WITH_COMMA.search(
                self.text, max(0, self.at - 9), self.at
            ):
                return self._take("CONSTANT", written[0].replace(",", "."), written.end())
            raise mistakes.comma_in_number(self._span(len(written[0])))
        return self._take("CONSTANT", found[0], found.end())

    def _sign(self, sign: str, end: int, wanted: Container[str]) -> Token:
        if sign == "," and self.brackets and self.brackets[-1].holds == "criteria":
            comma = self._match(spellings.CRITERIA_COMMA)
            return self._take("_COMMA", sign, comma.end() if comma else end)
        if sign in "/-" and self._match(spellings.FOREIGN_COMMENT):
            raise mistakes.foreign_comment(self._span(2))
        if sign == "(" and "MB" in self.text[end : end + 4].upper() and (measures := self._infix(wanted)):
            return measures
        cf = self._match(spellings.CF) if sign in ("(", "{") and "_OPEN_CF" in wanted else None
        if sign == "(":
            self.depth += 1
            self.brackets.append(_Bracket("group" if cf else self._contents(), self.depth))
        elif sign == ")" and self.brackets:
            self.brackets.pop()
        if cf:
            return self._take("_OPEN_CF" if sign == "(" else "_BRACE_CF", "CF", cf.end())
        return self._take(SIGNS[sign], sign, end)

    def _contents(self) -> Contents:
        """What a parenthesis opens, going by the token before it."""
        kind, text = (self.previous.type, self.previous.text) if self.previous else ("", "")
        if kind == "NAME" and text.upper() in AGGREGATES:
            return "aggregate"
        if kind in ("TITLE", "RULE", "BLOCK"):
            return "options"
        if kind == "AT_LEAST":
            return "criteria"
        lists = kind in ("NAME", "STRING", "CHOICE", "NOISY_OR", "IN") or self.keyword in ("FUZZY", "FRAME")
        return "list" if lists or self.in_network else "group"
