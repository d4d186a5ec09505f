"""How keywords, signs, names and numbers are spelled, and the grammar's terminal for each.

A pattern here reads little beyond the token that it finds, so that a long line takes no longer than many short ones.
"""

import re
from typing import Literal, get_args

from expert import values
from expert.model.lazy_regex import lazy

# Keywords.

STARTERS = {
    **dict.fromkeys(("RULE", "META"), "RULE"),
    **dict.fromkeys(("GROUP", "TEST", "NETWORK", "JOINT"), "BLOCK"),
    **dict.fromkeys(("FACT", "GOAL", "GIVEN", "EXPECT", "DEFAULT", "STRATEGY"), "LISTING"),
    **dict.fromkeys(("TITLE", "THRESHOLD", "COMBINE"), "SETTING"),
    **dict.fromkeys(("FUZZY", "FRAME"), "SETS"),
    **dict.fromkeys(("ASK", "ATTRIBUTE"), "DECLARATION"),
    **dict.fromkeys(("ADVICE", "LABEL", "PICTURE"), "CAPTION"),
    **{word: word for word in ("IF", "LET", "END", "CERTAINTY", "FUNCTION", "FORM", "LANGUAGE")},
    **{word: word for word in ("INCLUDE", "FACTS", "DECISIONS", "WEIGHTS", "LABELS")},
}
"""The words that begin an item."""


TYPES = {name.upper(): each for name, each in values.TYPES.items() if each.declarable}
"""The types that ASK, ATTRIBUTE and FUNCTION can declare, by their keywords."""
FOLLOWERS = {
    **{word: f"_{word}" for word in ("FROM", "TO", "FOR", "BY", "SHEET")},
    **dict.fromkeys(TYPES, "TYPE"),
    "REQUIRED": "REQUIRED",
}
"""The keywords that stand later in an item."""
RESERVED = {"IF": "IF", "IS": "IS"} | {word: f"_{word}" for word in ("THEN", "AND", "OR", "UNLESS", "BECAUSE", "CF")}
"""The only words that are never part of a name."""
TermTest = Literal["known", "unknown"]
TERM_TESTS: dict[str, TermTest] = {word: word for word in get_args(TermTest)}
"""The words after IS that test a term, and so are not values."""
AGGREGATES = ("COUNT", "SUM", "MIN", "MAX", "MEAN")
VERBS = ("ASSERT", "RETRACT", "SET", "PRINT", "CALL", "PREFER", "DEFER", "STRATEGY", "HALT")
OPTIONS = ("PRIORITY", "THRESHOLD", "CF", "FOR EACH", "EXCLUSIVE", "PER", "STRATEGY")

_RESERVED_WORDS = "|".join(RESERVED)
LETTER = r'[^\s()\[\]{},:;=<>!+*/&|"#?%^\u2260\u2264\u2265\u2212\u201c\u201d]'

OPTION = lazy(rf"(?i)(?:{'|'.join(OPTIONS)})\b(?!-[a-z])")
CF = lazy(rf"[({{]?\s*+[Cc][Ff](?:(?!{LETTER})\s*[:=]?|(?=-[0-9.]|[0-9]*\.[0-9]))")
COUNTS = ("ONE", "TWO", "THREE", "FOUR", "FIVE", "SIX", "SEVEN", "EIGHT", "NINE", "TEN")
PHRASE_OPENERS = frozenset(("ONE", "ANY", "NOISY", "NOISY-OR", "DO", "AT"))
PHRASE = lazy(
    rf"""(?ix) (?P<CHOICE> (?:ONE|ANY) \s+ OF ) (?=\s*\()
             | (?P<NOISY_OR> NOISY [\s-] OR ) (?=\s*\()
             | AT \s+ LEAST \s+ (?P<AT_LEAST> [0-9]{{1,9}} | {"|".join(COUNTS)} ) \s+ OF (?=\s*\()
             | DO [^\S\n]+ (?P<DO> {"|".join(VERBS)} ) (?![\w'-])"""
)
"""A keyword of several words. Each group is named for its terminal."""

_DECIMAL = r"[0-9]*\.?[0-9]+"
_END_OF_WORD = r"(?![\w'.-])"
INFIX = lazy(
    rf"""(?ix) (?P<denied> NOT [^\S\n]+ | DOES (?: [^\S\n]+ NOT | N['\u2019]T ) [^\S\n]+ )?
      (?: (?P<TEXT_TEST> CONTAINS? | (?:STARTS?|ENDS?) [^\S\n]+ WITH | MATCH(?:ES)? ) {_END_OF_WORD}
        | (?P<BETWEEN> BETWEEN ) {_END_OF_WORD}
        | (?P<IN> IN ) (?=\s*\()
        | (?P<_CF> WITH \s+ (?:AN?\s+)? (?: CF | CERTAINTY (?:\s+FACTOR)? | CONFIDENCE ) (?:\s+OF)?
                   (?: \s* [:=]? (?=\s*-?[0-9]*\.?[0-9]) | (?<=CF) {_END_OF_WORD} ) )
        | (?P<MEASURES> (?P<bracket>\(\s*)? MB \s*[:=]?\s* (?P<belief>{_DECIMAL}) \s* (?:[,;]|AND)?
                        \s* MD \s*[:=]?\s* (?P<disbelief>{_DECIMAL}) (?(bracket)\s*\)) )
      )"""
)
"""Words that follow an operand as an operator does. The last group that matches is named for its terminal."""
INFIX_OPENER = lazy(r"(?ai)(?<!\S)(?:NOT |DOES|CONTAIN|(?:START|END)S? +WITH|MATCH|BETWEEN|IN\b(?! +\w)|WITH\b|MB)")
"""A quick test for where INFIX might match."""
TEXT_TESTS = {"C": "CONTAINS", "S": "STARTS WITH", "E": "ENDS WITH", "M": "MATCHES"}
"""The operators on text, by their first letters."""
BOUNDS = lazy(r"(?i)\s+(?:\?\w|-?\.?[0-9][^\s,]*(?: [a-z]+)?\s+AND\s+[-?]?\.?[0-9])")
"""What follows `between` where that word cannot be part of a name."""

# Signs, and what may stand between tokens.

SIGNS = {
    **{"(": "OPEN", ")": "CLOSE", "{": "_OPEN_BRACE", "}": "CLOSE_BRACE", ":": "COLON", "|": "_BAR", "%": "PERCENT"},
    **{",": "_AND", "&": "_AND", "+": "PLUS", "-": "MINUS", "*": "TIMES", "/": "TIMES", "+=": "ADD", "-=": "ADD"},
    **dict.fromkeys(("=", "!=", "<", "<=", ">", ">="), "COMPARE"),
}
SYNONYMS = {"==": "=", "<>": "!=", "&&": "&", "\u2260": "!=", "\u2264": "<=", "\u2265": ">=", "\u2212": "-"}
SIGN = lazy("|".join(map(re.escape, sorted((*SIGNS, *SYNONYMS), key=len, reverse=True))))

_FULL_STOP = r"[.;](?=[ \t]*+(?:#|\r?$|(?<=\s)(?i:IF)\s))"
_AFTER_COMMA = r"AND|THEN|UNLESS|BECAUSE|CF|WITH (?:AN? )?(?:CF|CERTAINTY|CONFIDENCE)|MB\W+[0-9.]+\W+MD"
_SPARE_COMMA = rf",(?=\s*+(?i:{_AFTER_COMMA})(?![\w'-]))"
FULL_STOP = lazy(rf"(?m){_FULL_STOP}")
GAP = lazy(rf"(?m)(?:\s+|#.*|{_FULL_STOP}|{_SPARE_COMMA})*+")
"""Space, comments, and the punctuation of an English sentence."""
FOREIGN_COMMENT = lazy(r"//|/\*|--(?=\s*[^\W\d])")
SHARP = lazy(r"(?<=\s[A-Z])#(?=\s|$)| ?#[0-9]+(?= (?:CF|AND|OR|THEN) )")
"""The end of a name such as `C#` or `cable #2`, which would otherwise be lost to a comment."""
GAP_IN_CRITERIA = lazy(r"(?:\s+|#.*)*+")
CRITERIA_COMMA = lazy(r"(?i),(?:\s*+(?:AND|OR)(?![\w'-]))?")
"""What separates the members of AT LEAST n OF (...), where a comma is not AND."""
GAP_IN_OPTIONS = lazy(rf"(?m)(?:\s+|#.*|{_FULL_STOP}|[,:=])*+")

# Names.

_NEXT_KEYWORD = rf"(?ai:{_RESERVED_WORDS})(?!{LETTER})|(?ai:CF)-?[0-9]*\.[0-9]|(?ai:ONE|ANY)\s+(?ai:OF)\s*\("
WORD = lazy(rf"(?!-){LETTER}+")
NAME = lazy(rf"(?!-){LETTER}+(?:[^\S\n]++(?!-|{_NEXT_KEYWORD}){LETTER}+)*+")
"""Words on one line, up to a sign or a reserved word."""
_REQUIRED = r"(?:\s+(?i:REQUIRED))?"
_CAPITALS = rf"(?:{'|'.join(TYPES)})(?:\s+FROM\b.*|{_REQUIRED})|REQUIRED"
NAME_ENDINGS = {
    "ATTRIBUTE": lazy(rf"\s(?:(?i:NUMBER\s+FROM\b.*|(?:NUMBER|TEXT)(?-i:\s+REQUIRED)?)|{_CAPITALS})$"),
    "ASK": lazy(rf"\s(?:(?i:NUMBER\s+FROM\b.*)|{_CAPITALS})$"),
    "FUNCTION": lazy(rf"\s(?:{'|'.join(TYPES)})$"),
    "WEIGHTS": lazy(r"(?i)\s(?:BY(?:\s|$)|FROM$)"),
    **dict.fromkeys(("FACTS", "LANGUAGE"), lazy(r"(?i)\sFROM$")),
    "aggregate": lazy(r"(?i)\sFOR(?:\s|$)"),
}
"""The further keywords that end a name in a certain item or bracket."""
QUESTION = lazy(r'\s*["(]')
"""What follows the name in `ASK phone NUMBER "Your number?"`, where NUMBER is therefore no type."""
VARIABLE = lazy(rf"\?(?:(?!-){LETTER})+")
INDEXES = lazy(rf"(?:\[[0-9]{{1,9}}\](?:\.{LETTER}+)?)+")
"""What makes a name the path of a record's item, as in `order.items[2].quantity`."""
PLAIN = lazy(
    rf"(?ai)(?!(?:NOT|DO|{_RESERVED_WORDS})\b)[a-z]\w* is (?!(?:NOT|{_RESERVED_WORDS})\b)[a-z]\w*"
    r"(?= (?:AND|OR|THEN|CF) )"
)
"""The commonest condition, taken as one token: it spares the parser most of its work on a large rulebase."""
TITLE = lazy(
    r"""(?ix) (?!IF\b|LET\b[^\n:]*=)
              (?: (?!\sIF\b) [^\n(:\#] )*+                       # up to the options, the colon or the IF,
              (?: [^\n(:\#"]{1,200}+ (?=:(?!\s*+[-.0-9])) )?     # unless a colon shows that the 'if' is part of it"""
)
"""The name of a rule or block, in which every word is allowed."""
TABLE_TITLE = lazy(r'(?i)(?:(?!\sFROM\s*")[^\n(:#"|])++')
RULE_LABEL = lazy(
    r"""(?ix) (?: \[ ([^\n\[\]]{1,80}+) \] [^\S\n]*+ :?
                | \(? ([^\W\d]{0,20}+ [-_\ ]? [0-9]{1,9}+ [a-z]??) [^\S\n]*+ [-.):]{0,2}
                | ([^\n:\#"(]{1,80}+) :
              ) (?=\s*+IF\b)"""
)
"""A rule's name without the word RULE, as in `R1:`, `[R1]` or `1.` before an IF."""
TABLE_ROW = lazy(r'\|(?:"(?:[^"\\\n]++|\\.)*+"|[^#\n])*+')
TABLE_CELL = lazy(r'\|((?:"(?:[^"\\\n]++|\\.)*+"|[^|])*+)')
TABLE_RULING = lazy(r"(?:\|\s*+:?-{2,}+:?\s*+)++\|?")
"""The line that Markdown draws under a table's header."""

QUOTATIONS = {
    '"': lazy(r'"((?:[^"\\\n]++|\\.)*+)"'),
    "'": lazy(r"'([^'\n]*+)'(?!\w)"),
    "\u201c": lazy('\u201c([^\u201d"\n]*+)[\u201d"]'),
}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", '"': '"', "\\": "\\"}


def unescape(quoted: str) -> str:
    r"""A backslash before any other character stands for itself, as in "data\cases.csv"."""
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), quoted) if "\\" in quoted else quoted


# Numbers and dates.

NUMERAL = lazy(r"[1-9][0-9]{0,2}(?:_[0-9]{3})+(?:\.[0-9]+)?|[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?")
LITERAL = lazy(values.LITERAL)
RANGE = lazy(r"(?i)\s+TO\b")
CF_WITH_COMMA = lazy(r"(?i)CF[\s:=({-]*$")
"""What stands before a number in which a comma can only be a decimal comma."""
DIGITS_WITH_COMMAS = lazy(r"[0-9]+(?:,[0-9]+)+(?:\.[0-9]+)?")

# Networks.

NETWORK_FILE = lazy(r'[^\n#"]*+"(?![^\n"]*+"\s*+:)')
"""What follows NETWORK when it names a file, and so opens no block."""
ROW = lazy(r'[^\n#:"=]*+=')
"""The rest of a line that is a network's row, though it begins with a keyword: `test positive = a OR b`."""
