"""Compile a rulebase into a program. A faulty item is left out, so that every mistake is reported at once.

The passes are: load the files; survey how names are used; infer types; read the declarations; read the rules; read the
facts, goals and tests, whose meaning depends on how the rules use their names; and link the rules into clauses.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple, ParamSpec, TypeVar, assert_never

from expert.compile import declarations, presentation, vagueness
from expert.compile.clauses import derived
from expert.compile.conclusions import template
from expert.compile.conditions import ConditionReader
from expert.compile.expressions import Names
from expert.compile.linking import link
from expert.compile.loading import Loader
from expert.compile.mending import mended
from expert.compile.misreadings import find_misreadings
from expert.compile.queries import patterns
from expert.compile.rules import read_group, read_rule, unknown_rules
from expert.compile.survey import CLOCKS
from expert.compile.tests import read_test
from expert.functions.calls import Call
from expert.functions.defaults import Default
from expert.functions.frames import Frame
from expert.inputs.clock import clocks
from expert.inputs.facts import statements
from expert.inputs.objects import read_relation
from expert.inputs.text import Occurrence, Reading, Use
from expert.language import syntax
from expert.language.parser import MOST_ERRORS, beside
from expert.language.printer import write
from expert.language.syntax import BlockItem, Item, ListItem, RuleItem, SettingItem, Word
from expert.model.diagnostics import Diagnostic, InputError
from expert.model.logic import Or, Read, fetching, used
from expert.model.names import fold
from expert.model.rules import Advice, Clause, Group, Verb
from expert.model.scope import binds, unbound
from expert.model.terms import Attribute, Kind, Statement
from expert.program.files import Files
from expert.program.program import Program
from expert.uncertainty.certainty import CALCULI
from expert.values import DATE

P = ParamSpec("P")
T = TypeVar("T")


class _Entry(NamedTuple):
    """An item, and what it inherits from the group and files around it."""

    item: Item
    group: Group | None
    threshold: float | None
    prefix: str  # an included file's name, which begins the names of its unnamed rules


def build(files: Files, without: Collection[str] = ()) -> Program:
    """The program of a rulebase, with some groups switched off. Its mistakes are raised together."""
    builder = Builder(files)
    builder.build(without)
    if builder.errors:
        raise InputError.of(builder.errors[:MOST_ERRORS])
    return builder.program


def _phase(entry: _Entry) -> int:
    match entry.item:
        case RuleItem() | syntax.AttributeItem():
            return 0
        case ListItem("FACT" | "DEFAULT") | syntax.FactsItem():
            return 1
        case syntax.FormItem() | syntax.CaptionItem("LABEL" | "PICTURE"):
            return 3
    return 2


class Builder:
    """One compilation. After `build`, `program` holds what could be compiled, and `errors` the reasons for the rest."""

    def __init__(self, files: Files, occurrences: list[Occurrence] | None = None) -> None:
        self.files, self.loader, self.program = files, Loader(files), Program()
        self.names = Names.of(self.program.vocabulary, occurrences)
        self.errors: list[Diagnostic] = []
        self._frames: dict[Attribute, Frame] = {}
        self._defaults: dict[object, Clause] = {}
        self._settings: dict[object, object] = {}
        self._rule_names: dict[str, Word] = {}
        self._counts: Counter[tuple[str, str]] = Counter()  # each file's rules and each term's LETs so far

    def build(self, without: Collection[str] = ()) -> None:
        document = self.loader.load()
        items = list(syntax.all_items(document.items))
        self._language([*document.items, *items])
        self.names.survey.read(items)
        self.names.types.infer(items)
        misread = find_misreadings(self.loader.documents, self.names)
        faulty = [item for item in items if id(item) in misread]
        self.errors += [mended(error, None, self.names) for error in self.loader.errors]
        self.errors += [mended(misread[id(item)], item.span, self.names) for item in faulty[:MOST_ERRORS]]
        self.errors += [] if misread else self.names.types.errors  # a misread name has a false type
        for item in items:
            if isinstance(item, syntax.CertaintyItem):
                self._attempt(self._word, item)
        entries = list(self._entries(document.items, None, None, ""))
        self._declare([entry.item for entry in entries])
        for entry in sorted(entries, key=_phase):
            if id(entry.item) not in misread:
                self._attempt(self._read, entry)
        self._pair_clocks()
        self.errors += unknown_rules(self.program)
        self.program.fingerprint = cache(partial(self.files.fingerprint, without))
        self._attempt(self._link, without)
        self.errors = sorted(dict.fromkeys(self.errors), key=_position)

    def _pair_clocks(self) -> None:
        """A rulebase that reads TODAY or NOW takes either as an input, since one fixes the other."""
        vocabulary = self.program.vocabulary
        if used := next(iter(clocks(vocabulary).values()), None):
            for name in (name for name in CLOCKS if not vocabulary.find(name)):
                attribute = vocabulary.attribute(name, 0, used.span)
                attribute.kind, attribute.type, attribute.has_values = Kind.DATE, DATE, True

    def _link(self, without: Collection[str]) -> None:
        if not self.errors:
            link(self.program, self._frames, list(self._defaults.values()), without)

    def _reader(self, item: Item | None = None) -> ConditionReader:
        return ConditionReader(self.names, self.names.types.scopes.get(id(item)))

    def _attempt(self, step: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> T | None:
        try:
            return step(*arguments, **keywords) if len(self.errors) < MOST_ERRORS else None
        except InputError as error:
            self.errors += error.diagnostics
            return None

    def _language(self, items: Sequence[Item]) -> None:
        """Apply the first LANGUAGE line. It is read early, because it decides how numbers and dates may be written."""
        if item := next((item for item in items if isinstance(item, syntax.LanguageItem)), None):
            self._attempt(presentation.read_language, item, self.program, self.files)

    def _word(self, item: syntax.CertaintyItem) -> None:
        self.program.presentation.certainties[item.word.text] = declarations.declare_word(item, self._reader())

    # Files, groups and settings.

    def _entries(
        self, items: Sequence[Item], group: Group | None, threshold: float | None, prefix: str
    ) -> Iterator[_Entry]:
        for item in items:
            if isinstance(item, SettingItem) and item.keyword == "THRESHOLD":
                found = self._attempt(self._threshold, item, id(items))
                threshold = threshold if found is None else found
        for item in items:
            if isinstance(item, syntax.IncludeItem) and item.document:
                yield from self._entries(
                    item.document.items, None, threshold, Path(item.document.source.name).stem + " "
                )
            elif isinstance(item, BlockItem) and item.keyword == "GROUP":
                inner = self._attempt(self._group, item)
                own = inner.threshold if inner else None
                yield from self._entries(item.items, inner, threshold if own is None else own, prefix)
            else:
                yield _Entry(item, group, threshold, prefix)

    def _set_once(self, item: SettingItem | ListItem, scope: object, value: object) -> None:
        if self._settings.setdefault((item.keyword, scope), value) != value:
            raise InputError(f"{item.keyword} is set twice, to different things", item.span, "Keep one of them.")

    def _threshold(self, item: SettingItem, scope: object) -> float:
        threshold = self._reader().written_certainty(item.value)
        self._set_once(item, scope, threshold)
        return threshold

    def _strategies(self, item: ListItem) -> tuple[str, ...]:
        names = [(_word(node), node.span) for node in syntax.listed(item.body)]
        self.program.strategy_names += names
        return tuple(name for name, _ in names)

    def _group(self, block: BlockItem) -> Group:
        group = read_group(block, self._reader())
        self.program.strategy_names += [(name, block.span) for name in group.strategy]
        for item in block.items:
            if isinstance(item, ListItem) and item.keyword == "STRATEGY":
                group = group._replace(strategy=self._strategies(item))
        if self.program.groups.setdefault(fold(group.name), group) is not group:
            raise InputError(f"there is another group called {group.name}", block.span, "Join the two, or rename one.")
        return group

    def _setting(self, item: SettingItem, prefix: str) -> None:
        """Apply one setting. The main file's TITLE takes precedence over an included file's."""
        program, value = self.program, _word(item.value)
        if item.keyword == "TITLE":
            program.title = program.title if prefix and program.title else value
        elif item.keyword == "COMBINE":
            CALCULI.get(value, item.value.span)
            program.calculus = CALCULI.key(value)
            self._set_once(item, None, program.calculus)

    def _strategy(self, item: ListItem, prefix: str) -> None:
        chain = self._strategies(item)
        self._set_once(item, prefix, chain)
        self.program.strategy = self.program.strategy if prefix and self.program.strategy else chain

    # Declarations.

    def _declare(self, items: list[Item]) -> None:
        """Read the declarations. They are read before any rule, wherever they are written."""
        self._declare_networks([item for item in items if _is_network(item)])
        for item in items:
            match item:
                case RuleItem(name=name) if name and self._rule_names.setdefault(fold(name.text), name) is not name:
                    self.errors.append(
                        Diagnostic(f"there is another rule called {name.text}", name.span, "Rename one.")
                    )
                case syntax.SetsItem():
                    self._attempt(self._declare_sets, item)
                case syntax.FunctionItem(signature):
                    self.program.functions[syntax.head(signature).text] = item.span
                    self._attempt(declarations.declare_function, item, self._reader())
        for item in items:
            if isinstance(item, syntax.AttributeItem):
                self._attempt(declarations.declare_type, item, self._reader())
        for attribute in self.program.vocabulary.attributes.values():
            attribute.total = attribute.name in self.names.survey.totals

    def _declare_networks(self, items: list[Item]) -> None:
        if not items:
            return
        from expert.probability.linking import declare_networks

        is_whole = not self.loader.errors  # a network that lacks a row would only draw more errors
        self.program.networks = self._attempt(declare_networks, items, self.names, self.files) if is_whole else None
        if not self.program.networks:
            self.program.vocabulary.functions.update(dict.fromkeys(("p", "expected"), _unknown_number))

    def _declare_sets(self, item: syntax.SetsItem) -> None:
        if item.keyword == "FUZZY":
            vagueness.declare_fuzzy(item, self._reader())
            return
        for name in ("belief", "plausibility"):
            self.program.vocabulary.functions[name] = partial(vagueness.read_measure, self._frames)
        frame = vagueness.declare_frame(item, self._reader())
        self._frames[frame.attribute] = frame

    # The other items.

    def _read(self, entry: _Entry) -> None:
        item, program, reader = entry.item, self.program, self._reader(entry.item)
        match item:
            case RuleItem():
                self._rule(item, entry, reader)
            case ListItem():
                self._listing(item, entry, reader)
            case syntax.AttributeItem():
                declarations.declare_wording(item, reader)
            case syntax.FactsItem():
                self._table(item, reader)
            case syntax.CaptionItem("ADVICE"):
                self._advice(item, reader)
            case syntax.CaptionItem():
                presentation.read_caption(item, program.presentation, reader)
            case syntax.FormItem():
                program.presentation.forms.append(presentation.read_form(item, reader))
            case SettingItem():
                self._setting(item, entry.prefix)
            case BlockItem():
                if item.keyword == "TEST":
                    program.tests.append(read_test(item, len(program.tests) + 1, self._reader))
            case (
                syntax.CertaintyItem() | syntax.SetsItem() | syntax.FunctionItem() | syntax.NetworkFileItem()
                | syntax.NetworkRow() | syntax.IncludeItem() | syntax.DecisionsItem() | syntax.WeightsItem()
                | syntax.LabelsItem() | syntax.LanguageItem()
            ):  # fmt: skip
                pass  # an earlier pass has read it
            case _:
                assert_never(item)

    def _listing(self, item: ListItem, entry: _Entry, reader: ConditionReader) -> None:
        match item.keyword:
            case "FACT":
                self._fact(item, reader)
            case "DEFAULT":
                self._default(item, reader)
            case "GOAL":
                self.program.goals += [atom for goal in syntax.listed(item.body) for atom in patterns(goal, reader)]
            case "STRATEGY":
                if not entry.group:
                    self._strategy(item, entry.prefix)
            case "GIVEN" | "EXPECT":
                raise InputError(f"{item.keyword} belongs between TEST name: and END", item.span)
            case _:
                assert_never(item.keyword)

    def _rule(self, item: RuleItem, entry: _Entry, reader: ConditionReader) -> None:
        program = self.program
        reader.special = program.reflection.attribute if item.meta else None
        rule = read_rule(item, self._name(item, entry.prefix), len(program.rules), entry.group, entry.threshold, reader)
        program.rules.append(rule)
        program.strategy_names += [(str(a.operands[0]), a.span) for a in rule.actions if a.verb == Verb.STRATEGY]

    def _name(self, item: RuleItem, prefix: str) -> str:
        """An unnamed rule is named by its place among its file's rules, and a LET by what it computes."""
        if item.premise or item.name:
            self._counts["rules", prefix] += 1
            name = item.name.text if item.name else f"{prefix}{self._counts['rules', prefix]}"
        else:
            name = _first_name(item)
            self._counts["LET", fold(name)] += 1
            name += f" {count}" if (count := self._counts["LET", fold(name)]) > 1 else ""
        while not item.name and self._rule_names and fold(name) in self._rule_names:
            name += "'"
        return name

    def _fact(self, item: ListItem, reader: ConditionReader) -> None:
        for given in statements(item.body, reader):
            statement = Statement(given.relation, given.row)
            if statement.attribute.total and given.cf == 1 and not statement.args:
                hint = f"A total starts at 0. To start it higher, write: LET {statement.term} += 100"
                raise InputError(f"this would settle {statement.term}, so no rule could add to it", item.span, hint)
            self.program.facts.append(given)

    def _table(self, item: syntax.FactsItem, reader: ConditionReader) -> None:
        from expert.tables import read_rows

        vocabulary, path = self.program.vocabulary, item.file.path
        sheet = item.file.sheet.text if item.file.sheet else None
        try:
            # One workbook may serve several items, so the cache holds a dict of its tables.
            tables: dict[object, Sequence[object]] = self.files.get(beside(path), lambda _: {})
            if ("FACTS", sheet) not in tables:
                tables["FACTS", sheet] = read_rows(beside(path), encoding=self.files.encoding, sheet=sheet)
            found = read_relation(vocabulary, item.name.text, tables["FACTS", sheet])
        except InputError as error:
            raise error.at(path.span) from None
        self.program.facts += found if isinstance(found, list) else [found]
        reader.use = Use.GIVEN
        reader.note(item.name, Reading.ATTRIBUTE, vocabulary.spell(item.name.text), vocabulary.find(item.name.text))

    def _default(self, item: ListItem, reader: ConditionReader) -> None:
        if any(isinstance(node, syntax.VariableName) for node in syntax.walk(item.body)):
            hint = "Write a rule: IF animal(?x) UNLESS legless(?x) THEN legs(?x) is 4"
            raise InputError("a DEFAULT cannot have variables", item.span, hint)
        for relation, row, cf in statements(item.body, reader):
            statement, attribute = Statement(relation, row), relation.attribute
            if cf is None or attribute.total or relation not in (attribute.valued, attribute.plain):
                hint = "A default is a plain value of a plain attribute."
                raise InputError(f"{statement.term} cannot have this default", item.span, hint)
            clause = derived(Default(statement, cf), relation, item.span, row)
            clause.fallback, relation.defaults[statement.args] = True, row
            if self._defaults.setdefault((relation, statement.args), clause) is not clause:
                raise InputError(f"{statement.term} has a default already", item.span, "Keep one of them.")

    def _advice(self, item: syntax.CaptionItem, reader: ConditionReader) -> None:
        subject, reader.matches_days = item.subject, True
        whole_term = syntax.is_term(subject) and reader.attribute(subject)[0].has_values
        condition = Or(tuple(patterns(subject, reader))) if whole_term else reader.whole(subject)
        pieces = template(item.text, reader)
        whole = fetching(condition, list(pieces))
        reader.require_bound(unbound(whole) | (used(pieces) - binds(whole)), "this advice")
        self.program.advice.append(Advice(condition, pieces, item.span))


def _word(node: syntax.Expr) -> str:
    return node.text if isinstance(node, Word) else write(node)


def _first_name(item: RuleItem) -> str:
    return next((node.text for node in syntax.walk(item.conclusions[0]) if isinstance(node, Word)), "LET")


def _is_network(item: Item) -> bool:
    is_block = isinstance(item, BlockItem) and item.keyword in ("NETWORK", "JOINT")
    return is_block or isinstance(item, syntax.NetworkFileItem)


def _unknown_number(reader: ConditionReader, node: syntax.Application) -> Read:
    """Stands for P(...) when its network has errors, so that the rule around it can still be checked."""
    return reader.lookup(Call(node.name.text, write(node)), ())


def _position(diagnostic: Diagnostic) -> tuple[str, int]:
    return (diagnostic.span.source.name, diagnostic.span.start) if diagnostic.span else ("", 0)
