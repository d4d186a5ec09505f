"""A Pygments lexer for `.rules` files. It colours a word as a keyword only where the language reads it as one."""
# mypy: allow-untyped-calls

from collections.abc import Iterable
from typing import Any, ClassVar

from pygments.lexer import RegexLexer, bygroups, default, include
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String, Text, Whitespace

from expert.language import spellings


def _any_of(words: Iterable[str]) -> str:
    return rf"(?i:{'|'.join(sorted(words, key=len, reverse=True))})(?![\w'-])"


_RESERVED = _any_of(spellings.RESERVED)
_STARTERS = _any_of(spellings.STARTERS)
_HEADERS = _any_of(word for word, kind in spellings.STARTERS.items() if kind in ("RULE", "BLOCK", "DECISIONS"))
_WORD = rf"(?!-){spellings.LETTER}+"
_TEXT_TESTS = "|".join(spellings.TEXT_TESTS.values())
_OPERATOR = (
    rf"(?:NOT +)?(?:(?:{_TEXT_TESTS}|BETWEEN)\b|IN(?= *\())|(?i:{_TEXT_TESTS})(?= +[\"?])|(?i:BETWEEN)(?= +-?[0-9])"
    r"|(?i:WITH +CERTAINTY|M[BD])(?= *[:=]? *[0-9.]+\b(?! [a-z]))"
)
_STOP = rf"{_RESERVED}|{_OPERATOR}|(?i:(?:ONE|ANY) +OF *\()|(?:{'|'.join(spellings.FOLLOWERS)})\b"
_NAME = rf"{_WORD}(?:[^\S\n]+(?!{_STOP}){_WORD})*"
_NUMBER = rf"(?:{spellings.NUMERAL.pattern})%?(?=\.?(?:$|[^\w.'-]))(?![^\S\n]+(?!{_STOP}|(?i:TO\b))[^\W\d])"


class RulesLexer(RegexLexer):
    name = "Expert rules"
    aliases: ClassVar[list[str]] = ["rules", "expert"]
    filenames: ClassVar[list[str]] = ["*.rules", "*.facts"]
    tokens: ClassVar[dict[str, list[Any]]] = {
        "root": [
            (
                rf"^([^\S\n]*)({_HEADERS})([^\S\n]*)((?!(?i:IF)\b)[^\n(:#\"]+(?=[(:]))?",
                bygroups(Whitespace, Keyword.Declaration, Whitespace, Name.Function),
                "options",
            ),
            (rf"^([^\S\n]*)(?!{_RESERVED})({_STARTERS})(?! +(?i:IS)\b)", bygroups(Whitespace, Keyword.Declaration)),
            (r"^([^\S\n]*)(\[[^]\n]+\]|[^\n:#\"(]+(?=:))(?= *:? *(?i:IF)\b)", bygroups(Whitespace, Name.Function)),
            (r"(?<=: )LET\b", Keyword.Declaration),
            include("gaps"),
            (_RESERVED, Keyword),
            (_OPERATOR, Keyword),
            (r"(?i:(AT +LEAST)( +)(\w+)( +)(OF))(?= *\()", bygroups(Keyword, Whitespace, Number, Whitespace, Keyword)),
            (r"(?:TODAY|NOW)\b(?! [a-z])", Name.Builtin),
            (rf"(?i:DO) +{_any_of(spellings.VERBS)}", Keyword),
            (r"(?i:(?:ONE|ANY) +OF|NOISY[ -]OR)(?= *\()", Keyword.Type),
            (rf"(?:{'|'.join(spellings.FOLLOWERS)})\b", Keyword.Type),
            (_any_of(["NOT"]), Operator.Word),
            (rf"{_any_of(['KNOWN', 'UNKNOWN'])}(?![^\S\n]+(?!{_RESERVED})\w)", Keyword.Constant),
            (rf"(?:{_any_of(spellings.AGGREGATES)}|[A-Z]+)(?=\()", Name.Builtin),
            include("values"),
        ],
        "gaps": [(r"\n|[^\S\n]+", Whitespace), (r"#.*", Comment.Single)],
        "values": [
            *((quoted.pattern, String) for quoted in spellings.QUOTATIONS.values()),
            (r"\?\w+(?:\.\w+)*", Name.Variable),
            (rf"(?:{spellings.LITERAL.pattern})(?![\w-])", Number),
            (_NUMBER, Number),
            (_NAME, Name),
            (r"[-+*/=<>!&|\u2260\u2264\u2265\u2212]", Operator),
            (r"[][(){},:;%]", Punctuation),
            (r".", Text),
        ],
        "options": [(r"\(", Punctuation, ("#pop", "option list")), default("#pop")],
        "option list": [
            (r"\)|\n", Punctuation, "#pop"),
            include("gaps"),
            (_any_of((*spellings.OPTIONS, "UNIQUE", "FIRST", "ALL", "SUM")), Keyword),
            include("values"),
        ],
    }
