"""Words in an unquoted name that a reader would take for something else.

Whatever the grammar does not know becomes part of a name, so `flu 0.6` would be a disease and `3 years` an input. To
prevent that, each name is checked against the table at the end of this file. An entry gives the shape of a number, a
certainty, an operator or a connective, the places in a rule where that shape misleads, and how the language writes it.
"""

import re
from collections.abc import Callable, Collection, Iterable
from enum import Flag, auto
from functools import lru_cache
from typing import NamedTuple

from expert.language.mistakes import NO_ELSE
from expert.language.spellings import COUNTS, VERBS
from expert.values import SpellingError, read_date, show


class Place(Flag):
    """Where a name stands."""

    CONDITION = auto()  # alone, as a yes/no condition
    CONCLUSION = auto()  # alone, as a conclusion or a fact
    SUBJECT = auto()  # before IS or = in a condition
    TARGET = auto()  # before IS or = in a conclusion or a fact
    TESTED = auto()  # after IS or = in a condition
    CONCLUDED = auto()  # after IS in a conclusion or a fact
    ASSIGNED = auto()  # after = in a conclusion
    MEASURED = auto()  # the first name in an ordering or in arithmetic
    BOUND = auto()  # a later one
    ARGUMENT = auto()
    APPLIED = auto()  # before a list in parentheses

    STATEMENT = CONDITION | CONCLUSION
    VALUE = TESTED | CONCLUDED | ASSIGNED
    OUTCOME = CONCLUSION | CONCLUDED | ASSIGNED
    OPERAND = MEASURED | BOUND
    TERM = STATEMENT | SUBJECT | TARGET | OPERAND | APPLIED
    ANYWHERE = TERM | VALUE | ARGUMENT


class Misreading(NamedTuple):
    """What part of a name looks like, and what to write for the whole name, or else some advice."""

    part: str
    looks_like: str
    rewritten: str
    advice: str


class _Advice(str):
    """What to do, where a name cannot simply be rewritten."""

    __slots__ = ()


class _Found(NamedTuple):
    """A shape in a name: the words before it, its own, and those after it."""

    left: str
    it: str
    right: str
    place: Place
    match: re.Match[str]


class _Shape(NamedTuple):
    looks_like: str
    places: Place
    cues: Collection[str]  # words or signs, one of which every match has: compiling every pattern would slow start-up
    pattern: str  # its group `it` is the misleading part
    mend: Callable[[_Found], str | None]  # the name rewritten, or `_Advice`, or None if all is well after all


@lru_cache(maxsize=4096)
def misreading(name: str, place: Place) -> Misreading | None:
    """How a name could be misread where it stands, if it could."""
    if len(name) > _LONGEST_JUDGED:
        return None
    cues = {*name.lower().split(), *(_DIGIT if sign.isnumeric() else sign for sign in name if not sign.isalpha())}
    for shape in _SHAPES if not cues.isdisjoint(_CUES) else ():
        if not place & shape.places or cues.isdisjoint(shape.cues):
            continue
        for match in re.finditer(shape.pattern, name):
            left, right = name[: match.start("it")].strip(), name[match.end("it") :].strip()
            if mended := shape.mend(_Found(left, match["it"].strip(), right, place, match)):
                rewritten, advice = ("", mended) if isinstance(mended, _Advice) else (mended, "")
                return Misreading(match["it"].strip(), shape.looks_like, rewritten, advice)
    return None


def is_about_a_number(words: str) -> bool:
    """Whether some words are a quantity, a range or a bound, as `38 C`, `18 to 25` and `less than rent` are."""
    if len(words) > _LONGEST_JUDGED or not any(map(str.isdigit, words)):
        return " than " in words and bool(misreading(words, Place.TESTED))
    bound = rf"(?i:{_any(_COMPARISONS)}|between|from|in) {_QUANTITY}"
    quantity = rf"(?:{_CURRENCY}) ?{_DIGITS}\w?|{_DIGITS} ?(?:{_UNITS})|\d{{1,3}}(?: to |-|~|\.\.)\d{{1,3}}(?: \w+)?"
    return bool(re.fullmatch(f"{bound}|{quantity}", words))


def _table(**spellings: str) -> dict[str, str]:
    """Each of some spellings, separated by bars, with the keyword that it stands for."""
    return {word: own.replace("_", " ") for own, words in spellings.items() for word in words.split("|")}


def _any(phrases: Iterable[str]) -> str:
    """A pattern for any of some phrases, the longest first."""
    return "|".join(sorted(map(re.escape, phrases), key=len, reverse=True))


def _first_words(phrases: Iterable[str]) -> frozenset[str]:
    return frozenset(phrase.lower().split()[0] for phrase in phrases)


_DIGIT = "0"  # the cue of any numeral
_LONGEST_JUDGED = 300  # some patterns take time in the square of a name's length

# Certainties: `flu 0.6`, `flu WEIGHT 5`, `flu LS 2.5 LN 0.6`, `probably flu`.

_FRACTION = r"-?(?:0?\.\d+|1\.0+)"
_FILLERS = r"with|at|of|an?|the|factor|level|value|degree|dengan|nilai|tingkat|faktor|con|com|de|mit|avec"
_CERTAINTIES = (
    r"certainty|confidence|probability|likelihood|c\.f\.?|cnf|cf|conf\.?|fc|\u043a\u0443|bobot|kepastian|keyakinan|certeza|확신도"
    r"|(?-i:WEIGHT|STRENGTH|LS|LN|MB|MD)"
)
_WEIGHTS = rf"{_CERTAINTIES}|prob\.?|belief|strength|weight|wt\.?|score|chance|mb|md|ls|ln|p|prior|peso|gewicht"
_HEDGES = _table(probably="probably", maybe="maybe|possibly|perhaps", definitely="definitely|certainly")
_HEDGES["almost certainly"] = "almost certainly"


_ONE_CERTAINTY = "Write one certainty after the conclusion: CF 0.8, CF 80%, CF probably, or MB 0.8 MD 0.1."


def _certainty(found: _Found) -> str | None:
    name, number = found.left or found.right, found.match["number"]
    if re.search(r"(?i)\b(?:LS|LN|prior)\b", found.it):
        return _Advice("The language has no LS or LN, and no priors. Give the rule a CF, or write a NETWORK.")
    if re.search(r"\d\.\d", name) or re.fullmatch(rf"(?i){_CERTAINTIES}", name):
        return _Advice(_ONE_CERTAINTY)
    sign = "-" * bool(re.search(r"(?i)\bMD\b", found.it))
    return f"{name} CF {sign}{number}{'%' * (abs(float(number)) > 1)}"


def _worded_certainty(found: _Found) -> str:
    return _Advice(_ONE_CERTAINTY)


def _hedge(found: _Found) -> str | None:
    name = found.left or found.right
    is_answer = name.lower() in ("not", "yes", "no", "so", "almost", "most")  # as on a questionnaire
    return None if is_answer else f"{name} CF {_HEDGES[found.it.lower()]}"


# Numbers: `3 years`, `38 C`, `10k`, `$100`, `Rp 5.000.000`, `ten`.

_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_NUMBERS = {word.lower(): k for k, word in enumerate(("zero", *COUNTS, "eleven", "twelve"))}
_NUMBERS |= {word: 10 * k for k, word in enumerate(_TENS, 2)}
_SCALES = {"hundred": 100, "k": 10**3, "K": 10**3, "thousand": 10**3, "ribu": 10**3, "billion": 10**9}
_SCALES |= dict.fromkeys(("M", "million", "juta"), 10**6)
_NUMBER_WORD = rf"(?:{'|'.join(_NUMBERS)}|hundred|thousand|million)\b"
_CURRENCY = (
    r"[A-Z]{0,2}[$\xa2-\xa5\u20a0-\u20bf]|(?:Rp|Rs|RM|kr|USD|EUR|GBP|IDR|INR|JPY|KRW|CHF|CAD|AUD|MXN|BRL|CNY)\.?"
)
_UNITS = r"\xb0?[CF]|[kcm]?[gml]|k|[KMGT]B|(?:degree|year|month|week|day|hour|minute|point)s?(?: old)?|percent"
_DIGITS = r"\.?\d+(?:[. '_]\d+)*"
_QUANTITY = rf"(?P<currency>(?:{_CURRENCY}|~) ?)?(?P<digits>-?{_DIGITS})(?!\d|(?:st|nd|rd|th)\b) ?(?P<unit>.*)"


def _number(quantity: re.Match[str]) -> str:
    """A quantity as the language writes it: no currency, groups of thousands, word for them, or unit."""
    digits, unit = quantity["digits"], quantity["unit"]
    dots = "+" if (quantity["currency"] or "").startswith("Rp") else "{2,}"
    if re.fullmatch(rf"\d{{1,3}}(?:\.\d{{3}}){dots}", digits):
        digits = digits.replace(".", "")
    digits = re.sub(r"[ '_](?=\d{3}\b)", "", digits)
    if not re.fullmatch(r"-?\d*\.?\d+", digits) or re.match(r"[-/~ex]\d|to \d|(?:business|working) ", unit):
        return _Advice("Write a number in digits, a date as 2026-03-01, and a range as BETWEEN 18 AND 25.")
    scale = 10**6 if unit == "m" and quantity["currency"] else _SCALES.get(unit.partition(" ")[0], 1)
    return f"{float(digits) * scale:.15g}"


def _quantity(found: _Found) -> str | None:
    is_name = found.place is Place.MEASURED and len(found.match["unit"]) > 3  # as in `3 month average > 5`
    return None if is_name else _number(found.match)


def _date(found: _Found) -> str | None:
    try:
        day = read_date(found.it)
    except SpellingError as error:
        return _Advice(error.hint)
    return show(day) if day else None


def _number_in_words(found: _Found) -> str:
    total = 0
    for word in re.split("[ -]", found.match["words"].lower()):
        total = (total or 1) * _SCALES[word] if word in _SCALES else total + _NUMBERS.get(word, 0)
    return str(total)


def _superscript(found: _Found) -> str:
    import unicodedata

    number = unicodedata.numeric(found.it)
    return f"POWER({found.left}, {number:g})" if found.left else f"{number:g}"


# Operators in words or in other signs: `age greater than 65`, `price times 2`.

_OUTRIGHT = {
    ">=": "ge|gte|geq|mayor o igual que|mayor o igual a|lebih besar sama dengan",
    "<=": "le|lte|leq|menor o igual que|menor o igual a|lebih kecil sama dengan",
    ">": "greater than|bigger than|larger than|higher than|exceeds|gt|mayor que|mayor a|maior que|größer als"
    "|supérieur à|supérieure à|lebih besar dari",
    "<": "less than|smaller than|lower than|fewer than|lt|menor que|menor a|kleiner als|inférieur à|inférieure à"
    "|lebih kecil dari",
    "!=": "not equal to|not equal|not equals|does not equal|ne|neq|tidak sama dengan",
    "=": "equal to|equals|eq|igual a|sama dengan",
}
"""Words that are only ever comparisons."""
_LOOSE = {
    ">": "more than|over|above|bigger|greater|older than|longer than|after|lebih dari|di atas|diatas|más de|über",
    "<": "under|below|smaller|less|younger than|shorter than|before|kurang dari|di bawah|dibawah|menos de|unter",
    ">=": "at least|no less than|not less than|minimal|mindestens|al menos",
    "<=": "at most|no more than|not more than|up to|maksimal|höchstens",
}
"""Words that also describe a symptom or a band, as in `cough more than 2 weeks` and `age is over 65`."""
_COMPARISONS = _table(**_OUTRIGHT) | _table(**_LOOSE)
_ARITHMETIC = _table(
    **{"+": "plus", "-": "minus", "*": "times|multiplied by|x", "/": "divided by|div", "MOD": "mod|modulo"}
)
_SIGNS = _table(
    **{">=": "\u2267|\u2a7e", "<=": "\u2266|\u2a7d", ">": "\uff1e", "<": "\uff1c", "=": "\uff1d", "+": "\uff0b"},
    **{"*": "\xd7|\xb7", "/": "\xf7", "-": "\u2013", ",": "\uff0c|\u3001", "": "\u2295|\u22bb|\u2194|\u21d4|\u2248"},
    AND="\u2227|\u2229",
    OR="\u2228|\u222a",
    NOT="\xac|~",
    IN="\u2208",
    NOT_IN="\u2209",
    THEN="\u2192|\u21d2",
)


def _comparison(found: _Found) -> str | None:
    """After IS, the rewritten text begins with the sign, and takes the place of the IS too."""
    word, bound = found.it.lower(), found.right
    sign, quantity = _COMPARISONS[word], re.fullmatch(_QUANTITY, bound)
    if bool(found.left) != (found.place is Place.CONDITION):
        return None
    if word not in _OUTRIGHT.get(sign, "").split("|"):
        is_date = re.fullmatch(r"\d{4}-\d\d-\d\d|TODAY|NOW", bound)
        if not is_date and not (
            quantity and found.left and len(quantity["unit"]) < 3 and word not in ("after", "before")
        ):
            return None
    elif quantity and " than" in word and len(quantity["unit"]) >= 3:
        return None  # a symptom or a band, as in `cough less than 2 weeks`
    elif not quantity and len(word) <= 3 and not found.it.isupper():
        return None
    if quantity and not isinstance(number := _number(quantity), _Advice):
        bound = number
    subject = re.sub(r"(?i) (?:does )?not$", "", found.left)
    return f"{'NOT ' * (subject != found.left)}{subject} {sign} {bound}".strip()


def _range(found: _Found) -> str:
    return f"{found.left} BETWEEN {found.match['low']} AND {found.match['high']}"


def _text_test(found: _Found) -> str:
    own = "ENDS WITH" if found.it.upper().startswith("END") else "STARTS WITH"
    return f'{found.left} {own} "{found.right}"'


def _arithmetic(found: _Found) -> str | None:
    left, word, right = found.left, found.it.lower(), found.right
    has_number = any(re.fullmatch(_DIGITS, side) for side in (left, right))
    is_doubtful = word == "x" or found.place is Place.SUBJECT or (word == "times" and found.place is not Place.ASSIGNED)
    if found.place is Place.CONCLUDED and (left[0].isdigit() or not right[0].isdigit() or not has_number):
        return None  # as in `3 times daily`
    if is_doubtful and not has_number:
        return None  # as in `chest x ray` or `number of times late`
    return f"MOD({left}, {right})" if _ARITHMETIC[word] == "MOD" else f"{left} {_ARITHMETIC[word]} {right}"


def _sign(found: _Found) -> str | None:
    sign = _SIGNS[found.it]
    if sign in ("*", "/", "-") and found.place not in Place.OPERAND | Place.ASSIGNED:
        return None  # as in the name of a size
    if found.it == "~" and (found.left or found.right[:1].isdigit()):
        return None  # as in the band `18~25`
    return f"{found.left} {sign} {found.right}".strip() if sign else _Advice("Write it with AND, OR and NOT.")


# Connectives and keywords: `a XOR b`, `x else y`, `G1 DAN G2`, `ALL OF (`, `SET n`.

_CONNECTIVES: tuple[str, ...] = (
    "xor",
    "nand",
    "iff",
    "implies",
    "else",
    "elif",
    "elseif",
    "otherwise",
    "neither",
    "endif",
    "but not",
)
_CONNECTIVES += ("xnor", "nor", "except")
_CAPITALS = _table(
    AND="BUT|WITH|WHILE|ALSO|ANDALSO|PLUS|DAN|SERTA|UND|ET|Y|E|VE|\u0418",
    OR="ORELSE|ATAU|ODER|OU|O|VEYA|\u0418\u041b\u0418",
    NOT="NON|NICHT|TIDAK|BUKAN",
    AND_NOT="WITHOUT|ANDNOT",
    UNLESS="UNTIL",
    THEN="MAKA|DANN|ALORS|ENTONCES|ENTÃO",
    IS="ARE|WAS|ISA|ADALAH|IST|EST",
    IS_NOT="NOT|ISNOT|ISNT",
    CONTAINS="INCLUDES|LIKE",
    **{"?": "EQV|IMP|AS|IN|EXISTS"},
    **{"": "WHEN|WHERE|PRIORITY|SALIENCE|THRESHOLD|END|FACT|GOAL|RULE|DEFAULT"},
)
"""Words that mislead only in capitals, since in small letters real names have them: `mual dan muntah`."""
_ALWAYS_CONNECTIVES = _table(AND="且|并且|而且|かつ|그리고", OR="或|或者|または|또는|v")
_QUANTIFIERS = ("all", "any", "none", "both", "either", "neither", "exists", "forall", "xor")
_COUNT = rf"(?:\d+|{'|'.join(COUNTS)})"
_OPERATORS = "The operators in words are AND, OR, NOT, UNLESS, IS, IS KNOWN, IN (a, b), BETWEEN and the tests of text."
_LETTERED = (
    r"(?i)(?:group|type|axis|vitamina?|hepatitis|chromosome|blood|plan|class|grade|point|golongan|darah|grupo|tipo)$"
)


def _connective(found: _Found) -> str | None:
    left, word, right, place = found.left, found.it.lower(), found.right, found.place
    if word == "neither":
        parts = re.split(r"(?i) nor ", right)
        return (
            " AND ".join(f"NOT {part}" for part in parts)
            if parts[1:] and not left and place is Place.CONDITION
            else None
        )
    if word in ("nor", "except") and place is not Place.CONDITION:
        return None
    if (not left and not (word == "else" and right)) or re.search(r"(?i)(?:thing|one|body|where|\bnot)$", left):
        return None  # as in `otherwise healthy` or `anything else`
    if word == "endif":
        return left
    if word.startswith("el") or word == "otherwise":
        return _Advice(NO_ELSE)
    if word == "but not":
        return f"{left} AND NOT {right}" if place in Place.STATEMENT else None
    if word in ("nor", "except"):
        return f"{left} UNLESS {right}" if word == "except" else f"NOT {left.removeprefix('no ')} AND NOT {right}"
    if word in ("xor", "nand") and right and place is Place.CONDITION:
        return f"NOT ({left} AND {right})" if word == "nand" else f"({left} AND NOT {right} OR NOT {left} AND {right})"
    return _Advice("Write it with AND, OR and NOT, or as several rules.")


def _capitals(found: _Found) -> str | None:
    """A word stands out if it is in capitals and the others are not, or are only codes such as G01."""
    left, word, right, own = found.left, found.it, found.right, _CAPITALS[found.it]
    others = " ".join(each for each in found.match.string.split() if each not in _CAPITALS)
    if others.isupper() and re.search(r"\b[^\W\d]{2,}\b", others):
        return None
    if own == "?":
        is_alone = word == "EXISTS" or (left and right)
        return _Advice(_OPERATORS) if is_alone and found.place is Place.CONDITION and (left or right) else None
    if own == "NOT":
        return f"NOT {right}" if right and not left and found.place in Place.TERM else None
    if not left or (own and not right) or (len(word) == 1 and re.search(_LETTERED, left)):
        return None
    if own:
        return f"{left} {own} {right}" if found.place in Place.STATEMENT or not own.startswith("IS") else None
    if word in ("PRIORITY", "SALIENCE", "THRESHOLD"):
        option = f"{word.replace('SALIENCE', 'PRIORITY')} {right}"
        return _Advice(f"Put it in the rule's header: RULE name ({option}):") if right[:1].isdigit() else None
    return _Advice("Put every condition after IF." if word[0] == "W" else f"Begin {word} on a line of its own.")


def _foreign_connective(found: _Found) -> str | None:
    are_codes = all(re.fullmatch(r"[A-Z]+\d*", side) for side in (found.left.split()[-1], found.right.split()[0]))
    return f"{found.left} {_ALWAYS_CONNECTIVES[found.it]} {found.right}" if found.it != "v" or are_codes else None


def _quantifier(found: _Found) -> str:
    count = re.fullmatch(rf"(?i)(?:any |at least )?({_COUNT})(?: of| out of \w+)?|any(?: of)?|either(?: of)?", found.it)
    if count:
        return f"AT LEAST {count[1] or 1} OF"
    return _Advice("Write AT LEAST n OF (a, b, c), or join the conditions with AND, OR and NOT.")


def _unlisted(found: _Found) -> str:
    return _Advice("Put the list in parentheses, as in ONE OF (a, b) or AT LEAST 2 OF (a, b, c).")


def _action(found: _Found) -> str | None:
    if found.match.string.isupper() and found.right:
        return None
    if found.it in VERBS:
        return f"DO {found.match.string}"
    return _Advice(f"The actions are {', '.join(VERBS[:5])} and HALT.")


def _words(phrases: Iterable[str], flags: str = "(?i)") -> str:
    return rf"{flags}(?<![^ ])(?P<it>{_any(phrases)})(?![^ ])"


_WEIGHED = Place.STATEMENT | Place.VALUE
_SHAPES = (
    _Shape(
        "a certainty", _WEIGHED, _DIGIT,
        rf"(?i)(?<=\S)(?P<it>(?: (?:{_FILLERS}))*+ (?:{_CERTAINTIES}|@)(?: (?:{_FILLERS}))*+ ?(?P<number>-?\d*\.?\d+)"
        r"(?: (?:LN|MD) \S+)?)$",
        _certainty,
    ),
    _Shape(
        "a certainty", _WEIGHED | Place.ARGUMENT, ".",
        rf"(?i)(?<=\S)(?P<it>(?: (?:{_FILLERS}|{_WEIGHTS})\b)*+(?: ?[@~/] ?| )(?P<number>{_FRACTION})"
        rf"(?: (?:{_WEIGHTS}|likely|sure|certain))?)$",
        _certainty,
    ),
    _Shape("a certainty", Place.STATEMENT, ".", rf"^(?P<it>(?P<number>{_FRACTION})) (?=[^\W\d]{{3}})", _certainty),
    _Shape(
        "a certainty", Place.OUTCOME, ("with", "percent", "/", "."),
        rf"(?i)(?P<it> with (?:an? )?(?:(?:very )?(?:high|low|medium|some) (?:{_CERTAINTIES})|(?:{_CERTAINTIES}) \w+)"
        r"| \d+ percent| \d/10|(?<=[^\W\d]{3})0\.\d+)$",
        _worded_certainty,
    ),
    _Shape("a certainty", Place.OUTCOME, _first_words(_HEDGES), rf"(?i)^(?P<it>{_any(_HEDGES)}) ", _hedge),
    _Shape("a certainty", Place.OUTCOME, _first_words(_HEDGES), rf"(?i) (?P<it>{_any(_HEDGES)})$", _hedge),
    _Shape(
        "a comparison", Place.CONDITION | Place.TESTED, _first_words(_COMPARISONS),
        _words(_COMPARISONS) + "(?=.)",
        _comparison,
    ),
    _Shape(
        "a comparison", Place.CONDITION, ("between", "from", "in", "antara", "entre"),
        r"(?i)(?<=\S) (?P<it>(?:between|from|in|antara|entre) (?P<low>\d+(?:\.\d+)?)"
        r"(?: to | dan | y | ?- ?|\.\.)(?P<high>\d+(?:\.\d+)?))$",
        _range,
    ),
    _Shape(
        "a comparison", Place.CONDITION, ("with", "startswith", "endswith"),
        r"(?<=\S) (?P<it>BEGINS WITH|(?i:startswith|endswith)|(?:starts|begins|ends) with(?= [A-Z0-9]\S{0,2}$)) ",
        _text_test,
    ),
    _Shape(
        "arithmetic", Place.OPERAND | Place.ASSIGNED | Place.SUBJECT | Place.CONCLUDED, _first_words(_ARITHMETIC),
        rf"(?i) (?P<it>{_any(_ARITHMETIC)}) ",
        _arithmetic,
    ),
    _Shape("an operator", Place.ANYWHERE, _SIGNS, rf"(?P<it>{_any(_SIGNS)})", _sign),
    _Shape("a keyword", Place.ANYWHERE, _first_words(_CONNECTIVES), _words(_CONNECTIVES), _connective),
    _Shape("a number", Place.OPERAND, _DIGIT, r"(?P<it>(?<=\w\w)[\xb2\xb3]|^[\xbc-\xbe])$", _superscript),
    _Shape("a date", Place.OPERAND, _DIGIT, r"^(?P<it>.*[^\W\d]{3}.*\b\d{4})$", _date),
    _Shape(
        "a number", Place.OPERAND, _DIGIT,
        rf"^(?P<it>(?i:(?:than|to|about|around|approx\.?|approximately) )?{_QUANTITY})$",
        _quantity,
    ),
    _Shape(
        "a number", Place.BOUND, (*_NUMBERS, *_SCALES, "-"),
        rf"(?i)^(?P<it>(?:a )?(?P<words>{_NUMBER_WORD}(?:[ -]{_NUMBER_WORD})*)(?: \w+s)?)$",
        _number_in_words,
    ),
    _Shape(
        "a keyword", Place.CONDITION, _ALWAYS_CONNECTIVES,
        rf" (?P<it>{_any(_ALWAYS_CONNECTIVES)}) ",
        _foreign_connective,
    ),
    _Shape("a keyword", Place.TERM | Place.VALUE, _first_words(_CAPITALS), _words(_CAPITALS, ""), _capitals),
    _Shape(
        "a connective", Place.APPLIED, (*_QUANTIFIERS, "of", "least", "most"),
        rf"(?i)^(?P<it>(?:{_any(_QUANTIFIERS)})(?: of)?|(?:(?:any|exactly|at most) )?{_COUNT} (?:of|out of {_COUNT})"
        rf"|at (?:least|most) {_COUNT})$",
        _quantifier,
    ),
    _Shape(
        "a list", Place.CONDITION | Place.TESTED, ("of",),
        rf"^(?P<it>(?i:at (?:least|most) {_COUNT} of)|(?:ONE|ANY|ALL) OF) ",
        _unlisted,
    ),
    _Shape(
        "an action", Place.CONCLUSION | Place.TARGET, ("set", "assert", "retract", "halt", "do"),
        r"^(?P<it>SET|ASSERT|RETRACT|HALT|DO (?!NOT\b)[A-Z]+)(?![^ ])",
        _action,
    ),
)  # fmt: skip
_CUES = frozenset(cue for shape in _SHAPES for cue in shape.cues)
