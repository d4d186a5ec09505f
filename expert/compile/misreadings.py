"""Lines that parse, but would not mean what their author meant. Each is refused, with the line rewritten as its hint.

`language.misreadings` judges the words of one name. The other checks need the whole rulebase: `green` misleads after
`color is red OR` only if it is a value elsewhere. A name that is declared, or quoted anywhere, is meant as it stands.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from expert.compile.doubts import NOUNS, note_doubts
from expert.compile.expressions import Names
from expert.compile.sites import NameSite, Sites
from expert.compile.survey import CLOCKS
from expert.compile.types import MEASURES
from expert.language import syntax, words
from expert.language.misreadings import Place, misreading
from expert.language.mistakes import NO_ELSE, grouped_number, rewriting
from expert.language.printer import write, write_list
from expert.language.spellings import AGGREGATES, LITERAL
from expert.language.syntax import Application, Constant, Document, Expr, Name, Percent, bare
from expert.language.writing import in_quotes
from expert.model.diagnostics import Diagnostic, InputError, Replacement, Span, suggest
from expert.model.names import fold
from expert.values import BUILTINS, DATE, DURATION, OPERATORS, numeral, show

_ITEMS = ("RULE", "FACT", "GOAL", "DEFAULT", "ASK", "GIVEN", "EXPECT", "LET", "ATTRIBUTE")
_JOINED = (
    r"(?i)(?P<left>.+?) (?P<link>dan|serta|und|et|y|e|ve|и|but|및|和|(?P<either>atau|oder|ou|o|veya|или)) (?P<right>.+)"
)
_CERTAINTY_NAMES = ("certainty", "certainty factor", "confidence", "confidence factor")
_OWN_CONNECTIVES = {"id": "dan atau", "ms": "dan atau", "es": "y o", "pt": "e ou", "fr": "et ou", "de": "und oder"}
_OWN_CONNECTIVES |= {"it": "e o", "tr": "ve veya", "ru": "и или"}
"""Under a LANGUAGE, its own AND and OR are refused inside a condition."""
_CONCLUDED = Place.CONCLUSION | Place.TARGET
_FULL_WIDTH = {0xFEE0 + ord(sign): sign for sign in "()<>=:,.%"}
_PAIRED = r"(?i)(?:side|eye|ear|hand|leg|arm|way|end|parent)\b"  # as in `either side`
_OR_BEYOND = {
    **dict.fromkeys(("more", "above", "over", "older", "higher", "greater", "up", "later", "longer"), ">="),
    **dict.fromkeys(("less", "below", "under", "younger", "lower", "fewer", "earlier", "shorter"), "<="),
}
_FOREIGN = {
    **{"len": "LENGTH", "strlen": "LENGTH", "ceil": "CEILING", "int": "FLOOR", "trunc": "FLOOR", "pow": "POWER"},
    **{"log": "LN", "lcase": "LOWER", "ucase": "UPPER", "strip": "TRIM", "datediff": "DAYS"},
    **dict.fromkeys(
        ("avg", "average", "sum", "log10", "log2", "sin", "cos", "tan", "isnull", "isblank", "isempty", "substr"), ""
    ),
}
"""Other languages' functions, with the names that they have here."""


def find_misreadings(documents: Sequence[Document], names: Names) -> dict[int, Diagnostic]:
    """The first misreading in each item that has one, by the item's identity."""
    typed = [document for document in documents if not document.source.is_dmn]
    sites = Sites(names, syntax.all_items(item for document in typed for item in document.items))
    judge, found = _Judge(names, sites), dict[int, Diagnostic]()
    for site in sites.found:
        try:
            if id(site.item) not in found and (diagnostic := judge.check(site)):
                found[id(site.item)] = diagnostic
        except InputError as error:  # an impossible duration
            found[id(site.item)] = error.diagnostics[0]
    note_doubts(sites, names)
    return found


class _Judge:
    def __init__(self, names: Names, sites: Sites) -> None:
        self.survey, self.types, self.sites = names.survey, names.types, sites
        self.name, self.spell = names.survey.name, names.vocabulary.spell
        self.all_values = set[str]().union(*sites.values.values())
        self.decimal_comma = names.vocabulary.decimal_comma
        self.doubts = names.vocabulary.misread

    def check(self, site: NameSite) -> Diagnostic | None:
        node, place, _, around, before = site
        if (
            found := _loose_certainty(site)
            or _full_width(site)
            or self._listed_name(site)
            or (self._stray(site, before) if before else None)
        ):
            return found
        match node:
            case Constant(text=text) if found := grouped_number(text, node.span, self.decimal_comma):
                return found
            case syntax.Disjunction((syntax.Conjunction(parts) as first, second, *_)):
                return _comma_before_or(parts, first.span, second.span)
            case Constant() if place in Place.OUTCOME and _is_fraction(node):
                return self._certainty_as_value(node, site)
            case Name() if self.name(node) not in self.sites.meant:
                return (
                    _unfinished(node)
                    or _or_equal(node, around)
                    or self._words(node, site)
                    or self._compound_name(node, site)
                )
            case syntax.Quoted(text) if place is Place.BOUND and (numeral(text) is not None or LITERAL.fullmatch(text)):
                return rewriting(f"{write(node)} is text, which has no order", node.span, text)
            case Percent(number) if place not in Place.STATEMENT:
                share = show(OPERATORS["/"](number.value, 100))
                quoted = [] if place in Place.OPERAND else [in_quotes(node.span.text)]
                found = rewriting("a percentage stands only after CF", node.span, write(number), share, *quoted)
                return found._replace(hint=f"{found.hint}\n  Write it the same way in the facts.")
            case Application() if node.args and not self._is_function(node):
                return self._bracketed(node, place) or self._function(node, place)
            case syntax.Operation() if re.fullmatch(r"\d\d?/\d\d?/\d{4}|\d{4}/\d\d?/\d\d?", node.span.text):
                return Diagnostic(f"{node.span.text} would be a division", node.span, "Write a date as 2026-03-01.")
            case syntax.Operation((Name() as first, last)) if isinstance(around, syntax.Equation):
                return self._dashed(node.span, first, last, around)
            case syntax.AtLeastOf(_, (_, *_, syntax.Conjunction(parts) | syntax.Disjunction(parts) as last)):
                if re.search(r"\s(?:and|or)\s", last.span.text):
                    fixes = write_list(parts), f"({last.span.text})"
                    return rewriting("this may be one condition or several", last.span, *fixes)
        return None

    def _is_stated(self, node: Expr) -> bool:
        return self.name(node) in self.survey.stated

    def _is_used(self, name: str) -> bool:
        return name in self.sites.tested or name in self.sites.meant or name in self.survey.computed

    def _is_function(self, node: Application) -> bool:
        key = fold(node.name.text)
        return bool(self.types.builtin(node)) or key in self.survey.functions or key in MEASURES

    def _listed_name(self, site: NameSite) -> Diagnostic | None:
        """`is hand, foot and mouth disease` would be three conclusions, and `b, otherwise c` two."""
        node, place, item, _, before = site
        if not isinstance(node, Name) or not isinstance(item, syntax.RuleItem) or place not in _CONCLUDED:
            return None
        text, (source, start, end) = node.span.source.text, node.span
        if node.text.lower().startswith("otherwise ") and text[max(0, start - 80) : start].rstrip().endswith(","):
            return Diagnostic("'otherwise' would be read as part of a name", node.span, NO_ELSE)
        if not isinstance(before, syntax.Equation) or self._is_used(self.name(node)):
            return None
        last = item.conclusions[-1]
        last = last.subject if isinstance(last, syntax.WithCertainty) else last
        if (
            text[before.span.end : start].strip() != ","
            or text[end : last.span.start] != " and "
            or not isinstance(last, Name)
        ):
            return None
        whole = Span(source, before.value.span.start, last.span.end)
        apart = f"{write(before.value)} AND {node.text} AND {last.text}"
        return rewriting("this would be three conclusions", whole, in_quotes(whole.text), apart)

    # One name.

    def _words(self, node: Name, site: NameSite) -> Diagnostic | None:
        """A name whose words look like something else."""
        _, place, _, around, _ = site
        found = misreading(node.text, place)
        if not found or (place in Place.OPERAND and (self._is_stated(node) or self._is_duration(node, around))):
            return None
        if found.looks_like == "a certainty" and isinstance(around, syntax.WithCertainty):
            return None
        if found.looks_like == "a connective" and (self._is_stated(node) or not _lists_conditions(around)):
            return None
        if found.looks_like == "a comparison" and self._may_compare_words(found.rewritten, around):
            return None
        span, rewritten = node.span, found.rewritten
        if found.looks_like == "a comparison" and place is Place.TESTED:
            if not isinstance(around, syntax.Equation | syntax.Comparison):
                return None
            denial = "NOT " * (isinstance(around, syntax.Equation) and around.denied)
            span, rewritten = around.span, f"{denial}{syntax.children(around)[0].span.text} {rewritten}"
        elif found.looks_like == "a comparison" and self._is_stated(node):
            return None
        whole = "a name" if found.part == node.text else f"part of the name '{node.text}'"
        message = f"'{found.part}' looks like {found.looks_like}, but would be read as {whole}"
        return _or_quoted(
            rewriting(message, span, rewritten) if rewritten else Diagnostic(message, span, found.advice), node
        )

    def _may_compare_words(self, rewritten: str, around: Expr | None) -> bool:
        """`appetite is less than usual` is a plain value, unless one of its sides is a number elsewhere."""
        found = re.fullmatch(r"(?:NOT )?(.*?) ?[<>]=? ([^\W\d].*)", rewritten)
        if not found or found[2] in CLOCKS:
            return False
        subject = self.spell(found[1]) if found[1] or not around else self.name(syntax.children(around)[0])
        return subject not in self.survey.computed and self.spell(found[2]) not in self.survey.valued

    def _is_duration(self, node: Name, around: Expr | None) -> bool:
        """Whether a number with a unit of time stands among dates, and not beside an input, which cannot be one."""
        others = [
            other for other in syntax.children(around or node) if other is not node and not self._is_stated(other)
        ]
        beside_input = any(self.types.attributes.get(self.name(other)) is DURATION for other in others)
        return bool(words.duration(node) is not None and not beside_input)

    def _compound_name(self, node: Name, site: NameSite) -> Diagnostic | None:
        """A name made of other names: `income-debt`, `sky isn't clear`, `fever dan cough`, `either fever`."""
        if self._is_stated(node):
            return None
        rewritten = self._subtraction(node.text, site) or self._without_correlative(node)
        rewritten = rewritten or (self._two_conditions(node.text) if site.place is Place.CONDITION else "")
        if not rewritten:
            return None
        return _or_quoted(rewriting(f"'{node.text}' is read as one name", node.span, rewritten), node)

    def _subtraction(self, text: str, site: NameSite) -> str:
        if "-" not in text or not (site.place in Place.OPERAND or isinstance(site.around, syntax.Comparison)):
            return ""
        halves = [half for half in text.split("-") if numeral(half) is None]
        return (
            text.replace("-", " - ")
            if halves and all(self.spell(half) in self.survey.valued for half in halves)
            else ""
        )

    def _two_conditions(self, text: str) -> str:
        subject, _, value = fold(text).partition(" isn't ")
        if value and self.spell(subject) in self.survey.worded:
            return f"{subject} IS NOT {value}"
        found = re.fullmatch(_JOINED, text) if text.count(" ") > 1 else None
        if not found:
            return ""
        is_own = found["link"].lower() in _OWN_CONNECTIVES.get(self.sites.language[:2].lower(), "").split()
        if is_own or all(self.spell(found[side]) in self.sites.alone for side in ("left", "right")):
            return f"{found['left']} {'OR' if found['either'] else 'AND'} {found['right']}"
        return ""

    def _without_correlative(self, node: Name) -> str:
        """`either a OR b` and `both a AND b` need no first word."""
        first, _, rest = node.text.partition(" ")
        if first.lower() not in ("either", "both") or re.match(_PAIRED, rest):
            return ""
        after = node.span.source.text[node.span.end : node.span.end + 200].partition("\n")[0]
        is_one_thing = first == "BOTH" or self.spell(rest) in self.sites.alone or not re.search(r" |s$", rest)
        link = "or" if first.lower() == "either" else "and" if is_one_thing else None
        return rest if link and re.search(rf"(?i)\s{link}\s", after) else ""

    def _stray(self, site: NameSite, before: Expr) -> Diagnostic | None:
        """Refuse a lone word or number after `color is red OR`, or after `color is red AND`."""
        node, name, by_or = site.node, self.name(site.node), isinstance(site.around, syntax.Disjunction)
        match before:
            case syntax.Equation(subject, value) | syntax.Comparison((subject, value), ("=",)):
                both = Span(node.span.source, before.span.start, node.span.end)
            case _:
                return None
        if site.place is not Place.CONDITION or name in self.sites.alone or (name and self._is_stated(node)):
            return None
        if isinstance(value, Constant) and (sign := _OR_BEYOND.get(name.lower())):
            return rewriting(f"'{name}' is read as a condition", both, f"{write(subject)} {sign} {write(value)}")
        rivals = self.all_values if by_or else self.sites.values.get(self.name(subject), set())
        is_listed = isinstance(value, Name) and re.match(r"(?i)(?:one|any) of \w+$|between \w+$", value.text)
        if is_listed and not by_or:
            hint = "Write a list as IS ONE OF (a, b), and a range as BETWEEN a AND b, in capitals."
            return Diagnostic(f"'{name}' is read as a condition of its own", node.span, hint)
        is_value = isinstance(node, Constant) or (name and name in rivals)
        if not is_value and not (name and both.end - both.start < 200):
            return None
        parts = [
            part for part in syntax.children(site.around or node) if both.start < part.span.start <= node.span.start
        ]
        rewritten = " AND ".join([before.span.text, *(f"{write(subject)} is {write(part)}" for part in parts)])
        if by_or:
            listed = value.members if isinstance(value, syntax.Alternatives) else (value,)
            rewritten = f"{write(subject)} IS ONE OF ({write_list([*listed, *parts])})"
        found = rewriting(f"'{write(node)}' is only ever a value, so it cannot stand alone", both, rewritten)
        declare = f"\n  If it is yes or no, declare it: ATTRIBUTE {name}" if name else ""
        found = found._replace(span=node.span, hint=found.hint + declare)
        if not is_value:
            message = (
                f"{write(subject)} is given the value {name}, but this rule reads '{name}' as a condition of its own"
            )
            self.doubts[self.name(subject), name] = found._replace(message=message)
        return found if is_value else None

    # A name with parentheses or a dash after it.

    def _bracketed(self, node: Application, place: Place) -> Diagnostic | None:
        """`flu (0.8)`, `flu (probably)`, `disease is dengue (DHF)` and `colour in (red, green)` are not terms."""
        name, written = node.name.span.text, node.span.text
        is_spaced = written[len(name) : len(name) + 1].isspace()
        if isinstance(node.name, syntax.Quoted) and not is_spaced:
            return None
        if self.name(node) in self.sites.general or self.name(node) in self.survey.declared:
            return None
        is_loose = is_spaced and place in Place.OUTCOME and self.name(node) not in self.sites.tested
        if place in Place.STATEMENT | Place.VALUE and (certainty := self._certainty(node, is_spaced, is_loose)):
            return rewriting(f"'{written}' would be a term with an argument", node.span, f"{name} CF {certainty}")
        found = re.fullmatch(r"(?i)(.+?)( not)? in", name) if place is Place.CONDITION else None
        if self._is_stated(node):
            return None
        if found and (is_spaced or self.spell(found[1]) in self.survey.valued):
            listed = write_list(node.args)
            fixes = f"{found[1]}{(found[2] or '').upper()} IN ({listed})", f"{in_quotes(name)}({listed})"
            return rewriting(f"'{name}' would be a term with arguments", node.span, *fixes)
        if is_spaced and place in Place.VALUE and all(isinstance(arg, Name) for arg in node.args):
            return rewriting(f"'{written}' would be looked up as a term", node.span, in_quotes(written), write(node))
        return None

    def _certainty(self, node: Application, is_spaced: bool, is_loose: bool) -> str:
        """The certainty that stands in parentheses after a name, or "" if that is no certainty.

        `is_loose` says that no rule tests it as an argument, so that forms such as `(80)` and `(likely)` count too.
        """
        inside = node.span.text[len(node.name.span.text) :].strip()[1:-1].strip()
        found = re.fullmatch(r"(?i)(?:[^\W\d][\w ]*?(?: ?[:=] ?| ))?(-?(?:0?\.\d+|1\.0+|\d+ ?%))", inside)
        if found or (is_spaced and re.fullmatch(r"0,\d+", inside)):
            return found[1] if found else inside.replace(",", ".")
        if is_loose and (
            found := re.fullmatch(r"(?i)(?:certainty |confidence )?(100|\d0|\d5|1)|(?:very )?(?:un)?likely", inside)
        ):
            return found[1] + "%" * (found[1] != "1") if found[1] else "probably" + " not" * ("un" in inside.lower())
        return inside if is_spaced and self.types.vocabulary.word(inside) else ""

    def _certainty_as_value(self, number: Constant, site: NameSite) -> Diagnostic | None:
        """`THEN flu, certainty = 0.8` would conclude a value that nothing reads."""
        conclusions = site.item.conclusions if isinstance(site.item, syntax.RuleItem) else ()
        if len(conclusions) < 2 or site.around is not conclusions[-1]:
            return None
        name = self.name(syntax.children(conclusions[-1])[0])
        if fold(name) not in _CERTAINTY_NAMES or self._is_used(name):
            return None
        span = conclusions[-1].span._replace(start=conclusions[-2].span.end)
        found = rewriting(f"this would conclude a value called {name}", span, f" CF {write(number)}")
        return found._replace(span=conclusions[-1].span, hint=f"{found.hint}\n  To keep it: ATTRIBUTE {name} NUMBER")

    def _function(self, node: Application, place: Place) -> Diagnostic | None:
        """`round(amount) > 2` and `LEN(x) > 2` call no function, and would be asked for as inputs."""
        name = node.name.text
        if not isinstance(node.name, Name) or name in AGGREGATES or self._is_stated(node):
            return None
        builtin = BUILTINS.get(name.upper())
        own = builtin.name if builtin and builtin.accepts(len(node.args)) else _FOREIGN.get(name.lower())
        if any(isinstance(part, syntax.VariableName) for part in syntax.walk(node)):
            is_call = name.lower() in ("abs", "sqrt", "len", "ceil", "ceiling")
        else:
            is_known = own is not None and name.lower() not in NOUNS
            is_known &= place is not Place.CONDITION or name.lower().startswith("is")
            is_call = is_known or any(self._is_computed(bare(arg)) for arg in node.args)
        if not is_call:
            return None
        message = f"there is no function called {name}, so {node.span.words} would be an input"
        near = suggest(name, BUILTINS) or f"The functions are {', '.join(BUILTINS)}."
        found = rewriting(message, node.name.span, own) if own else Diagnostic(message, node.name.span, near)
        term = f"{name}({', '.join(f'?x{k + 1}' for k in range(len(node.args)))})"
        return found._replace(hint=f"{found.hint}\n  If it is an input, declare it: ATTRIBUTE {term}")

    def _is_computed(self, node: Expr) -> bool:
        """Whether an argument is a number or a date, and so is no individual."""
        if not isinstance(node, Name):
            return isinstance(node, syntax.Operation) and any(isinstance(part, Name) for part in node.operands)
        name = self.name(node)
        return name in self.survey.computed or self.types.attributes.get(name) is DATE or node.text in CLOCKS

    def _dashed(self, span: Span, first: Name, last: Expr, around: syntax.Equation) -> Diagnostic | None:
        """`disease is flu -0.6` and `disease is flu - severe` would be subtractions."""
        message = f"'{span.text}' would be computed from a number called {first.text}"
        if _is_fraction(last) and (signed := re.search(r"\s([-+][\d.]+)$", span.text)):
            return rewriting(message, span, f"{first.text} CF {signed[1].lstrip('+')}", write(around.value))
        if self.name(around.subject) in self.survey.worded and not self._is_stated(first):
            return rewriting(
                message, span, f"{first.text} CF {write(last)}" if _is_fraction(last) else in_quotes(span.text)
            )
        return None


def _lists_conditions(node: Expr | None) -> bool:
    """Whether a term's arguments could be conditions: there are several, and none is a variable."""
    args = syntax.arguments(node) if node else ()
    return len(args) > 1 and not any(isinstance(arg, syntax.VariableName) for arg in args)


def _is_fraction(node: Expr) -> bool:
    return isinstance(node, Percent) or (
        isinstance(node, Constant) and isinstance(node.value, float) and abs(node.value) <= 1
    )


def _loose_certainty(site: NameSite) -> Diagnostic | None:
    """`THEN flu, 0.8`, `THEN flu: 0.8` and `THEN flu - 0.8`, none of which could be concluded."""
    if site.place is not Place.CONCLUSION:
        return None
    match site.node:
        case syntax.Labelled(subject, number) | syntax.Operation((subject, number)):
            sign = "-" * bool(re.search(r"\s-[\d.]", site.node.span.text))
        case number:
            subject, sign = site.before or number, ""
    if subject is number or not _is_fraction(number):
        return None
    span = subject.span._replace(end=number.span.end)
    return rewriting(
        "a certainty needs CF before it", span, f"{subject.span.text} CF {sign}{write(number).lstrip(sign)}"
    )


def _full_width(site: NameSite) -> Diagnostic | None:
    """Refuse full-width brackets and signs. They lex as letters, so they can hide a certainty or a grouping."""
    node, whole = site.node, site.item.span
    if not isinstance(node, Name) or node.text.isascii():
        return None
    text = node.text.translate(_FULL_WIDTH)
    if text == node.text or (text.count("(") == text.count(")") and not re.search(r"(?i)\( ?(?:CF|0?\.\d)", text)):
        return None
    found = rewriting("full-width signs would be read as part of a name", whole, whole.text.translate(_FULL_WIDTH))
    return found._replace(span=node.span)


def _comma_before_or(parts: Sequence[Expr], first: Span, second: Span) -> Diagnostic | None:
    """Refuse `a, b or c`. In English it lists alternatives, but here a comma means AND."""
    text = first.source.text
    links = {text[left.span.end : right.span.start].strip() for left, right in pairwise(parts)}
    if links != {","} or text[first.end : second.start].strip() != "or":
        return None
    either, both = (f" {link} ".join(part.span.text for part in parts) for link in ("OR", "AND"))
    return rewriting("a comma means AND, also before 'or'", first, either, f"({both})")


def _unfinished(node: Name) -> Diagnostic | None:
    """Refuse a line that ends in AND, after which the next line's keyword would be read as part of a name."""
    first, _, rest = node.text.partition(" ")
    if first not in _ITEMS or not rest or rest.isupper():
        return None
    if not node.span.source.text[max(0, node.span.start - 200) : node.span.start].rstrip(" \t").endswith("\n"):
        return None
    return Diagnostic(f"the line before this {first} is unfinished", node.span, "Complete it, or remove its last word.")


def _or_equal(node: Name, around: Expr | None) -> Diagnostic | None:
    """Refuse `greater than or equal to`, which would be split at its OR."""
    source, start, end = node.span
    found = re.search(r"(?i)(?:^| )(?:(less|lower|smaller)|greater|more|higher|larger)(?: than)?$", node.text)
    rest = re.compile(r"(?i)\s+or equals?(?: to)?\b").match(source.text, end) if found else None
    if not found or not rest:
        return None
    subject = node.text[: found.start()]
    if isinstance(around, syntax.Equation) and not around.denied:
        start, subject = around.span.start, around.subject.span.text
    return rewriting(
        "this is not a comparison", Span(source, start, rest.end()), f"{subject} {'<=' if found[1] else '>='}"
    )


def _or_quoted(diagnostic: Diagnostic, node: Name) -> Diagnostic:
    """Add a second fix to a diagnostic: keep the name, and put it in quotes."""
    quoted = in_quotes(node.text)
    hint = f"{diagnostic.hint}\n  To keep the name, put it in quotes: {quoted}"
    return diagnostic._replace(span=node.span, hint=hint, fixes=(*diagnostic.fixes, Replacement(node.span, quoted)))
