"""The fewest changed answers that would reach a goal: a counterfactual explanation.

The search is breadth first, and every set of changes in it is really run. A run that misses the goal is extended only
by edits to the inputs that influence its failure.
"""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime

from expert.engine.backward.questions import Inquiry
from expert.engine.case import Case
from expert.explain.actions import told_since
from expert.explain.edits import Edit, Editor, best_value
from expert.explain.figures import figure, rounded
from expert.explain.influences import influences
from expert.explain.open_questions import open_questions
from expert.explain.remedies import Alteration, Remedies, Remedy
from expert.explain.threats import threats
from expert.explain.trials import halfway, has_order
from expert.explain.wording import condition_label
from expert.inputs.answers import AnswerReader
from expert.inputs.questions import Question
from expert.language.writing import show_condition
from expert.locales.presenter import Entry
from expert.model.diagnostics import ExpertError, InputError
from expert.model.logic import Condition, leaves
from expert.model.terms import Given, Kind, Row, Statement, meet
from expert.uncertainty.certainty import TINY
from expert.values import COMPARISONS, ComputeError, show

__all__ = ["Remedies", "Remedy", "fewest_changes"]

MOST_CHANGES = 6
"""The largest set of changes that is tried."""
MOST_RUNS = 2000
"""How many runs one search may make."""
MOST_WORK = 1_000_000
"""The same for a large case: the runs times the number of its rules, statements and action firings."""
MOST_REMEDIES = 3
_MOST_COMPARED = 8
_FEWEST_RUNS = 10
_SPARE_FIRINGS = 1000

Edits = tuple[Edit, ...]


def fewest_changes(
    case: Case, goal: Condition, asked: Inquiry | None = None, questions: Sequence[Question] = ()
) -> Remedies:
    """The smallest sets of changed inputs that make a goal believed, in a case that has been run.

    From a consultation, `asked` is its record, and `questions` are those that it has answers to.
    """
    search, presenter = _Search(case, goal), case.engine.program.presenter
    ruled_out = search.run()
    writer = _RemedyWriter(search, asked, questions)
    found = sorted(search.found.values(), key=lambda entry: (_forgets(entry[0]), -entry[1]))[:_MOST_COMPARED]
    ranked = sorted(found, key=lambda entry: (_forgets(entry[0]), bool(writer.open(entry[0]))))[:MOST_REMEDIES]
    remedies = sorted((writer.remedy(*search.nearest(*entry)) for entry in ranked), key=lambda r: (bool(r.open), -r.cf))
    exhausted = ruled_out == MOST_CHANGES and not any(search.untried.values())
    name, label = (
        text.removesuffix(" is ?_") for text in (show_condition(goal, {}), condition_label(presenter, goal, {}))
    )
    return Remedies(name, remedies, ruled_out, search.runs, exhausted, label, presenter.language)


def _forgets(edits: Edits) -> bool:
    """Whether some edits withdraw an answer, which is tried only as a last resort."""
    return any(edit.cf is None for edit in edits)


class _Search:
    def __init__(self, case: Case, goal: Condition) -> None:
        self.case, self.goal = case, goal
        self.runs, self.told, self.firings = 0, list[Given](), case.settings.limit
        self.told = list(told_since(self._run(()) or case, case))
        self.start = self.edited(()).memory  # the answers, before any action changed them
        self.editor = Editor(self.start, goal)
        memory, fired = case.memory, int(case.forward.budget.spent)
        self.firings = min(self.firings, 4 * fired + _SPARE_FIRINGS)  # a changed answer may set off an endless loop
        size = len(case.engine.program.clauses) + sum(len(memory.tables[r]) for r in memory.relations()) + fired
        self.most_runs = max(_FEWEST_RUNS, min(MOST_RUNS, MOST_WORK // (size + 1)))
        self.seen: set[frozenset[Edit]] = set()
        self.untried: dict[int, deque[Edits]] = defaultdict(deque)  # by how many changes they make
        self.found: dict[frozenset[Statement], tuple[Edits, float]] = {}

    def edited(self, edits: Edits) -> Case:
        """A new case with the edited inputs, not yet run."""
        return self.case.again([*self.told, *(given for edit in edits for given in edit.givens)])

    def _run(self, edits: Edits) -> Case | None:
        """Run the case with some edits. Returns None if the rules cannot use the edited answers."""
        self.runs += 1
        try:
            case = self.edited(edits)
            case.forward.budget.limit = self.firings
            case.run()
            case.demand(self.goal)
        except ExpertError:
            return None
        return case

    def _certainty(self, case: Case | None) -> float:
        return case.justifier.read(self.goal, {}, 0.0).cf if case else 0.0

    def run(self) -> int:
        """Fill `found`. Returns the greatest size of which every set was tried and none worked."""
        if (cf := self._certainty(self.case)) > TINY:
            self.found[frozenset()] = (), cf
            return 0
        self._extend(self.case, ())
        ruled_out = 0
        while ruled_out < MOST_CHANGES and self._rule_out(ruled_out + 1):
            ruled_out += 1
        return ruled_out

    def _rule_out(self, size: int) -> bool:
        """Try the sets of edits of one size. Returns True if all were tried and none worked."""
        untried, outcomes = self.untried[size], set[object]()
        while untried:
            missed: dict[object, Edits] = {}
            while untried and self.runs < self.most_runs:
                self._try(untried.popleft(), missed)
            for outcome in [outcome for outcome in missed if outcome not in outcomes]:
                if self.found or self.runs >= self.most_runs:
                    return False
                outcomes.add(outcome)
                self._extend(self._run(missed[outcome]), missed[outcome])
            if self.found or self.runs >= self.most_runs:
                return False
        return True

    def _try(self, edits: Edits, missed: dict[object, Edits]) -> None:
        subjects = frozenset(edit.subject for edit in edits)
        case = None if subjects in self.found else self._run(edits)
        if (cf := self._certainty(case)) > TINY:
            self.found[subjects] = edits, rounded(cf)
        elif case:
            outcome = self._outcome(case, edits)
            if outcome not in missed or all(self.start.given(*subject) for subject in subjects):
                missed[outcome] = edits  # numbers come nearest first, so this one goes furthest

    def _outcome(self, case: Case, edits: Edits) -> object:
        """A key for a failed trial. Trials share it if they differ only in how far a number moved, to no effect."""
        moves = {edit: move for edit in edits if (move := self._move(edit))}
        if not moves:
            return frozenset(edits)
        read = frozenset((each.statement, id(each.condition)) for each in influences(case.justifier, self.goal))
        concluded = {statement for statement, _ in read if statement.relation.concluded}
        believed = frozenset(
            (s, frozenset(case.memory.select(*s))) for s in concluded if None not in s.row or s.attribute.total
        )
        return frozenset(moves.get(edit, edit) for edit in edits), read, believed

    def _move(self, edit: Edit) -> tuple[Statement, bool] | None:
        """For an edit of a number or a date: its term, and whether the value went up."""
        if edit.cf != 1 or None not in edit.subject.row or isinstance(value := edit.row[-1], str):
            return None
        first = best_value(self.start, edit.subject)
        with suppress(ComputeError):
            return edit.subject, first is not None and COMPARISONS[">"](value, first)
        return edit.subject, False

    def _extend(self, case: Case | None, edits: Edits) -> None:
        for more in self._extensions(case, edits) if case else ():
            if frozenset(more) not in self.seen:
                self.seen.add(frozenset(more))
                self.untried[len(more)].append(more)

    def _extensions(self, case: Case, edits: Edits) -> Iterator[Edits]:
        """The sets of edits to try next: with one more edit, or with an edited input moved further."""
        offered = (
            edit for each in influences(case.justifier, self.goal) for edit in self.editor.edits(case.memory, each)
        )
        for edit in dict.fromkeys(offered):
            if self.start.given(*edit.subject) != edit.given:
                yield (*(other for other in edits if other.subject != edit.subject), edit)

    def nearest(self, edits: Edits, cf: float) -> tuple[Edits, float]:
        """Bisect each changed number or date, to bring it as near to its old value as still works."""
        for place, edit in enumerate(edits):
            if not self._move(edit):
                continue
            attribute, failing = edit.subject.attribute, best_value(self.start, edit.subject)
            if failing is None or not _are_alike(failing, edit.row[-1]) or not has_order(attribute, failing):
                continue
            like = failing, edit.row[-1]
            # For a fuzzy input, nearer only means less certain.
            while not attribute.fuzzy and (middle := halfway(failing, edits[place].row[-1], like)) is not None:
                trial = _with_value(edits, place, middle)
                if (worth := self._certainty(self._run(trial))) > TINY:
                    edits, cf = trial, worth
                else:
                    failing = middle
        return edits, cf

    def direction(self, edits: Edits, place: int) -> int:
        """1 if a changed date works on later days too, as far as that is tried; -1 for earlier days; or else 0."""
        old, new = best_value(self.start, edits[place].subject), edits[place].row[-1]
        if type(old) is not date or type(new) is not date:
            return 0
        sign = 1 if new > old else -1
        further = [new.toordinal() + sign * days for days in (1, 30, 365, 3650, 36500)]
        days = [date.fromordinal(day) for day in further if 1 <= day <= date.max.toordinal()]
        return sign * all(self._certainty(self._run(_with_value(edits, place, day))) > TINY for day in days)


def _with_value(edits: Edits, place: int, value: object) -> Edits:
    return (*edits[:place], edits[place]._replace(row=(*edits[place].row[:-1], value)), *edits[place + 1 :])


def _are_alike(first: object, second: object) -> bool:
    """Whether two values can be bisected: two numbers, two dates, or two times in one zone."""
    if isinstance(first, datetime) and isinstance(second, datetime):
        return first.tzinfo == second.tzinfo
    return all(isinstance(x, int | float) for x in (first, second)) or (
        isinstance(first, date) and type(first) is type(second)
    )


class _RemedyWriter:
    """Turns a set of edits into a remedy: its wording, the answers that make it, and what could still stop it."""

    def __init__(self, search: _Search, asked: Inquiry | None, questions: Sequence[Question]) -> None:
        self.search, self.asked, self.questions = search, asked, questions
        self.program = search.case.engine.program
        self.presenter = self.program.presenter
        self.threats = threats(self.program, search.goal) if search.found else set()

    def open(self, edits: Edits) -> list[Question]:
        """The unanswered questions that the edited case leads to, and that could count against the goal."""
        if not edits or not self.threats:
            return []
        goals = [atom for atom, _ in leaves(self.search.goal)]
        found = open_questions(self.search.edited(edits), goals, self.program.triggers, self.asked)
        answered = {question.statement for question in self.questions} | {edit.subject for edit in edits}
        return [each for each in found if each.relation in self.threats and each.statement not in answered]

    def remedy(self, edits: Edits, cf: float) -> Remedy:
        changes, shown = [], []
        for place, edit in enumerate(edits):
            old, new = (_entries(edit.subject, given) for given in (self.search.start.given(*edit.subject), edit.given))
            changes.append(Alteration(str(edit.subject), _typed(old), _typed(new), edit.fact))
            subject = self.presenter.statement(edit.subject)
            shown.append((subject, self._shown(edit, old), self._new_answer(edits, place, new)))
        return Remedy(changes, rounded(cf), self._answers(edits), self.open(edits), shown, self.presenter.language)

    def _shown(self, edit: Edit, entries: Sequence[Entry]) -> str:
        return (
            self.presenter.answer(entries, of=edit.subject.attribute)
            if entries
            else self.presenter.language.gettext("unknown")
        )

    def _new_answer(self, edits: Edits, place: int, entries: Sequence[Entry]) -> str:
        text, gettext = self._shown(edits[place], entries), self.presenter.language.gettext
        direction = self.search.direction(edits, place) if entries and None in edits[place].subject.row else 0
        if direction:
            return (
                gettext("on or after %(date)s", date=text)
                if direction > 0
                else gettext("on or before %(date)s", date=text)
            )
        return text

    def _answers(self, edits: Edits) -> dict[str, str]:
        case = self.search.edited(edits)
        reader, found = AnswerReader(case.vocabulary, self.presenter), {}
        for edit in edits:
            if (question := self._question(edit)) is None:
                return {}
            try:
                found[question.key] = reader.reply(question, _answer_to(question, case)).text
            except InputError:
                return {}
        return found

    def _question(self, edit: Edit) -> Question | None:
        """The question whose answer an edit changes: one that was asked, such as a list, or else the plain one."""
        relation, case = edit.subject.relation, self.search.case
        if relation.attribute in self.search.editor.clocks:
            return None
        plain = Inquiry(Case(case.engine, case.settings)).question(relation, edit.subject.row)
        covering = (q for q in self.questions if q.relation is relation and meet(q.statement.row, edit.row) is not None)
        return plain if plain in self.questions else next((q for q in covering if q.kind == Kind.LIST), plain)


def _answer_to(question: Question, case: Case) -> list[Entry] | None:
    """The answer to a question that would give what a case was given; None for "unknown"."""
    given = case.memory.given(*question.statement)
    if question.kind == Kind.LIST:
        return [(row[question.args.index(None)], cf) for row, cf in given.items() if cf > 0]
    if question.value is None and question.relation.valued:  # a value with an ASK of its own is another question's
        given = {row: cf for row, cf in given.items() if row[-1] not in question.attribute.wording}
    return _entries(question.statement, given) or None


def _entries(subject: Statement, given: Mapping[Row, float]) -> list[Entry]:
    return [(row[-1], cf) if None in subject.row else (cf >= 0, abs(cf)) for row, cf in given.items()]


def _typed(entries: Sequence[Entry]) -> str:
    """As it would be typed in a consultation, in English and by name."""
    names = [
        ("no", "yes")[value] if isinstance(value, bool) else "not " * (cf < 0) + show(value) for value, cf in entries
    ]
    texts = [
        name if abs(cf) == 1 else f"{name} CF {figure(abs(cf))}" for name, (_, cf) in zip(names, entries, strict=True)
    ]
    return ", ".join(texts) or "unknown"
