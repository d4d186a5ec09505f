"""The plan of one batch: which columns are inputs, which goals become new columns, and how one row is run."""

import difflib
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

import polars as pl

from expert.batch.cases import cases_of
from expert.batch.cells import CellReader, DateOrder, Dialect
from expert.batch.columns.forward import obstacle
from expert.batch.columns.generated import code_for
from expert.batch.columns.matching import Plans
from expert.batch.goals import Goal, Verdict, find_goals
from expert.batch.inputs import Heading, Titles, find_inputs, headings, input_attributes, numeric_columns
from expert.batch.summary import Summary
from expert.batch.watching import WatchedCase
from expert.engine.case import Case, Settings
from expert.engine.engine import Engine
from expert.engine.propositional.compiled import GeneratedCode
from expert.engine.propositional.inputs import has_overridden
from expert.explain import findings
from expert.inputs.clock import clocks, read_clock
from expert.inputs.vocabulary import Origin, Vocabulary
from expert.model.diagnostics import ExpertError, InputError, suggest
from expert.model.logic import Atom, Var, leaves, open_atom
from expert.model.names import fold
from expert.model.rules import Rule, Verb
from expert.model.terms import Attribute, Given
from expert.tables.layout import Layout
from expert.values import Value

_SINGLE_ROWS = 4000


class Rules(Protocol):
    """What a batch needs of a Rulebase, which lies in a higher layer. It is pickled for workers."""

    @property
    def engine(self) -> Engine: ...


class BatchOptions(NamedTuple):
    settings: Settings = Settings()
    facts: object = None  # the facts that every row starts with
    goals: Sequence[str] = ()
    expected: str | None = None  # the column of expected answers to the first goal
    fired: bool = False  # whether to add a column of the rules that fired
    summarize: bool = False
    decimal_comma: bool = False  # in the answers
    typed: bool = True  # whether the answers may be numbers and dates, and not only text
    certainties: bool = False  # whether the cells under a yes/no input are certainties
    date_order: DateOrder | None = None
    compared: Sequence[int] | None = None  # for `expert diff`: rules to watch; the answers are then left raw


class Outcome(NamedTuple):
    """The result of running one row as a single case."""

    verdicts: Sequence[Verdict] = ()
    fired: Sequence[int] = ()
    problems: str | None = None
    printed: str | None = None
    caveats: str | None = None


def unused_name(taken: set[str], *choices: str) -> str:
    """The first of some names for a new column that is free, or else a numbered one. It is added to `taken`, folded."""
    numbered = (f"{choices[-1]} ({k})" for k in range(2, len(taken) + 3))
    name = next(name for name in (*choices, *numbered) if fold(name) not in taken)
    taken.add(fold(name))
    return name


class Job:
    """A rulebase bound to a table's header. `titles` maps each column's name in a frame to its title as written."""

    def __init__(self, rulebase: Rules, titles: Mapping[str, str], options: BatchOptions, layout: Layout) -> None:
        self.rulebase, self.titles, self.options, self.layout = rulebase, dict(titles), options, layout
        self.engine, self.program = rulebase.engine, rulebase.engine.program
        self.base = Case(self.engine, options.settings)
        self.base.begin([options.facts], goals=options.goals)
        self._fix_clock()
        self.goals = find_goals(self.base.goals or self._acted_on(), options.decimal_comma)
        self.known = Titles(self.program)
        self.headings = {each.key: each for each in headings(self.known, titles, layout.types)}
        self._chosen = [] if options.expected is None else [self._column(options.expected)]
        self.inputs = find_inputs(self.program, self.known, self.headings.values(), self._chosen, options.certainties)
        self.read = list(dict.fromkeys([name for entry in self.inputs for name in entry.columns]))
        self.expected = self._expected()
        for goal in self.expected if options.summarize else ():
            goal.ranked = True
        numeric = numeric_columns(self.inputs)
        places = [place for place, column in enumerate(titles) if column in numeric]
        decimal = layout.decimal_in(places, self.program.presenter.language.has_decimal_comma)
        origin = Origin.TYPED if layout.is_spreadsheet else Origin.PROGRAM
        self.dialect = Dialect(self.program, origin, decimal, options.date_order)
        self.plans = Plans()
        self._code: dict[bool, GeneratedCode | None] = {}  # by whether it watches rules
        self.block_rows: int | None = None  # how many rows have been found to fit in memory as columns
        self.idle = {rule.index for rule in self.rules}  # the rules not yet seen to fire

    def _fix_clock(self) -> None:
        """Keep the reading of TODAY and NOW among the options' facts so that every worker has the same."""
        given = self.base.memory.given
        used = clocks(self.program.vocabulary).values()
        if readings := {attribute.name: row[0] for attribute in used for row in given(attribute.valued, (None,))}:
            self.options = self.options._replace(facts=[self.options.facts, readings])

    @cached_property
    def _clock_follows_a_column(self) -> bool:
        """Whether the rules use both TODAY and NOW, and the table gives one of them."""
        used = set(clocks(self.program.vocabulary).values())
        return len(used) == 2 and len(used & {entry.attribute for entry in self.inputs}) == 1

    @cached_property
    def by_columns(self) -> bool:
        """Whether rows can be worked out together at all."""
        given = {relation.attribute for relation in self.base.memory.givens.relations()}
        given |= {entry.attribute for entry in self.inputs}
        may_lack = any(attribute.arity or attribute not in given for attribute in self.engine.required)
        return not (self._clock_follows_a_column or may_lack or (self._obstacle and not self.generated))

    @cached_property
    def _obstacle(self) -> str:
        return obstacle(self.engine)

    @property
    def generated(self) -> GeneratedCode | None:
        """The code that takes the place of work by columns, if any does."""
        watched = bool(self.watched)
        if watched not in self._code:
            lost = self.engine.acts_on_memory and has_overridden(self.base.memory.givens)  # an action could need it
            strategy = self.options.settings.strategy
            self._code[watched] = None if lost else code_for(self.engine, strategy, watched, bool(self._obstacle))
        return self._code[watched]

    def _acted_on(self) -> list[Atom]:
        """The goals of a rulebase that only acts: what its actions give."""
        actions = [action for trigger in self.program.triggers for action in trigger.rule.actions]
        given = {action.relation: None for action in actions if action.verb in (Verb.ASSERT, Verb.SET)}
        return [open_atom(relation, ()) for relation in given if relation]

    def _column(self, title: str) -> str:
        found = [key for key, heading in self.headings.items() if fold(heading.title) == fold(title)]
        if not found:
            raise InputError(f"there is no column called '{title}'", hint=suggest(title, self.titles.values()))
        return found[0]

    def _expected(self) -> dict[Goal, str]:
        """A carried column that has a goal's name or label holds its expected answers."""
        carried = {fold(heading.title): key for key, heading in self.headings.items() if key not in self.read}
        names = (
            (goal, fold(name))
            for goal in self.goals
            for name in (self.program.presentation.label(goal.name), goal.name)
        )
        found = {goal: carried[name] for goal, name in names if name in carried}
        if self._chosen and self._chosen[0] not in found.values():
            if not self.goals:
                raise InputError("the rulebase has no goal to compare with the expected answers")
            found[self.goals[0]] = self._chosen[0]
        return found

    @cached_property
    def needed(self) -> list[Heading]:
        """What is read of each row: the inputs, and the expected answers."""
        keys = dict.fromkeys([*self.read, *(self.expected.values() if self.options.summarize else ())])
        return [self.headings[key] for key in keys]

    def cases(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Some rows of the table, as `answer` takes them."""
        return cases_of(frame, self.needed, self.reader())

    def chunk_rows(self, cells: int) -> int:
        """How many rows make a chunk of so many cells; fewer, if they are going to be slow."""
        width = max(len(self.titles), len(self.needed)) + len(self.added) + len(self.watched_by_row) // 4
        rows = max(1, cells // max(16, width))
        return rows if self.by_columns else min(rows, _SINGLE_ROWS)

    @cached_property
    def extras(self) -> list[str]:
        """The columns that follow the goals'."""
        prints = any(action.verb == Verb.PRINT for trigger in self.program.triggers for action in trigger.rule.actions)
        frames = any(attribute.frame for attribute in self.program.vocabulary.attributes.values())
        doubts = frames or bool(self.program.networks and self.program.networks.may_sample)
        return (
            ["fired"] * (self.options.fired or self.options.compared is not None)
            + ["printed"] * prints
            + ["caveats"] * doubts
            + ["problems"]
        )

    @cached_property
    def added(self) -> list[str]:
        """The names of the new columns, none of which is taken."""
        taken, names = {fold(name) for name in (*self.titles, *self.titles.values())}, []
        for goal in self.goals:
            names.append(unused_name(taken, goal.name, f"{goal.name} concluded"))
            names.append(unused_name(taken, f"{goal.name} CF", f"{goal.name} concluded CF"))
        return names + [unused_name(taken, name) for name in self.extras]

    def require_inputs(self, table: str) -> None:
        """Refuse a table that has nothing to do with the rulebase, since every row would get the same answer."""
        if not self.inputs and (missing := self.blank_summary().missing):
            near = next((f"Is '{column}' meant to be '{name}'? " for name, column in missing.items() if column), "")
            names = ", ".join(list(missing)[:8]) + f", and {len(missing) - 8:,} more" * (len(missing) > 8)
            raise InputError(f"no column of {table} names an input", hint=f"{near}The inputs are {names}.")

    def blank_summary(self) -> Summary:
        """The summary before any row: what the header shows."""
        program, read = self.program, {entry.attribute for entry in self.inputs}
        used = {*self.read, *self.expected.values()}
        spare = {fold(heading.title): heading.title for key, heading in self.headings.items() if key not in used}
        conditions = [rule.premise for rule in program.rules]
        tested = {atom.relation.attribute for condition in conditions for atom, _ in leaves(condition)}
        acted_on = {atom.relation.attribute for atom in self._acted_on()}
        missing = {
            attribute.name: next(
                (spare[t] for t in difflib.get_close_matches(fold(attribute.name), spare, 1, 0.7)), None
            )
            for attribute in input_attributes(program)
            if attribute in tested - read - acted_on and not attribute.arity
            if not self.base.memory.givens.has(attribute.main.evidence)
            if attribute.wording or attribute.main.evidence is attribute.main
        }
        unread = [title for title in spare.values() if self.known.term(title)]
        unread += [t for t in spare.values() if t not in unread and Vocabulary(program.vocabulary).find(t.strip())]
        return Summary(
            never_fired=[rule.name for rule in self.rules],
            missing=missing,
            fingerprint=program.fingerprint(),
            unread=unread,
            warnings=self._leaks(),
        )

    def _leaks(self) -> list[str]:
        """Warnings for expected answers that the rules would also read, and so be graded on what they were told."""
        inputs = input_attributes(self.program)
        titles = (self.headings[key].title.strip() for key in self._chosen)
        return [
            f"the expected column '{title}' is also an input of the rules. It was hidden from them for this score, "
            "but a batch that does not expect it reads it."
            for title in titles
            if (term := self.known.term(title)) and term.attribute in inputs
        ]

    @cached_property
    def rules(self) -> list[Rule]:
        """The rules that can fire, which leaves out meta-rules and those that are switched off."""
        active = {clause.rule for clause in self.program.clauses} | {t.rule for t in self.program.triggers}
        return [rule for rule in self.program.rules if rule in active]

    @cached_property
    def _read_by_variable(self) -> set[Attribute]:
        return {
            atom.relation.attribute
            for rule in self.program.rules
            for atom, _ in leaves(rule.premise)
            if atom.relation.valued and isinstance(last := atom.columns[-1], Var) and not last.name.startswith("#open")
        }

    def is_unknown(self, attribute: Attribute, value: Value) -> bool:
        """Whether no rule knows a value."""
        if value is True or value in attribute.options or attribute.type:
            return False
        if attribute in self._read_by_variable:  # it may be compared with anything
            return (
                bool(attribute.options)
                and isinstance(value, str)
                and fold(value) not in self.program.vocabulary.spellings
            )
        return bool(attribute.options)

    def reader(self) -> CellReader:
        """A cell reader with its own vocabulary, which starts with the words of the facts that all rows share."""
        vocabulary = Vocabulary(self.program.vocabulary)
        vocabulary.spellings.update(self.base.vocabulary.spellings)
        return CellReader(vocabulary, self.dialect)

    def facts(self, cells: Sequence[object]) -> list[Given]:
        """What a row says, from its cells in the columns that are `read`."""
        reader = self.reader()
        found = reader.row(self.inputs, dict(zip(self.read, cells, strict=True)))
        if self._clock_follows_a_column:
            values = {fact.relation.attribute: fact.row[-1] for fact in found if fact.cf and fact.row}
            if not values.keys().isdisjoint(clocks(self.program.vocabulary).values()):
                found += read_clock(reader.vocabulary, values.get)
        return found

    @property
    def watched(self) -> Collection[int]:
        """The rules, by index, whose firing is of interest. A summary needs to see each fire only once."""
        return self.watched_by_row or (self.idle if self.options.summarize else ())

    @cached_property
    def watched_by_row(self) -> frozenset[int]:
        """The rules that the `fired` column may name."""
        return frozenset(range(len(self.program.rules)) if self.options.fired else self.options.compared or ())

    def rule_label(self, index: int) -> str:
        """How the `fired` column gives a rule."""
        return self.program.rules[index].name if self.options.compared is None else str(index)

    def run(self, cells: Sequence[object]) -> Outcome:
        """One row as a single case."""
        case = WatchedCase(self.engine, self.options.settings, self.watched)
        case.goals = self.base.goals
        try:
            case.apply([*self.base.initial, *self.facts(cells)])
            case.run()
            case.demand()
            self.idle -= (fired := case.fired())
            networks, caveats = self.program.networks, []
            if "caveats" in self.extras:
                caveats = findings.caveats(case) + (networks.caveats(case.memory) if networks else [])
            return Outcome(
                [goal.of_case(case.memory) for goal in self.goals],
                sorted(fired),
                "; ".join(f"contradiction: {found}" for found in findings.contradictions(case)) or None,
                "\n".join(case.output) or None,
                " ".join(caveats) or None,
            )
        except ExpertError as error:
            sentences = [text for d in error.diagnostics for text in (f"{d.message}.", d.hint) if text]
            return Outcome(problems=" ".join(dict.fromkeys(sentences)))
