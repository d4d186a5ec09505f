"""A consultation: the engine asks, the caller answers. It never prompts, so any front end can drive it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import NamedTuple

from expert.api.result import Result
from expert.compile.queries import read_patterns
from expert.engine.backward.chaining import BackwardChainer, Commitment
from expert.engine.backward.lookahead import next_needs
from expert.engine.backward.questions import Inquiry
from expert.engine.backward.subgoals import OpenGoal
from expert.engine.case import Case
from expert.explain import revisit
from expert.explain.explanation import Explanation
from expert.explain.fewest import fewest_changes
from expert.explain.open_questions import open_questions
from expert.explain.remedies import Remedies, Remedy
from expert.explain.why import purpose, why
from expert.inputs.answers import AnswerReader, ParsedAnswer
from expert.inputs.facts import read_text
from expert.inputs.questions import Answer, Question
from expert.inputs.vocabulary import Vocabulary
from expert.locales.presenter import Entry
from expert.model.diagnostics import ExpertError, InputError, Source, suggest
from expert.model.logic import leaves
from expert.model.names import fold
from expert.model.terms import Given, Kind, Statement
from expert.program.program import Program

Typed = str | float | bool | None
"""An answer from a program. Text is read as a person would type it, and None says that the answer is not known."""


class OpenForm(NamedTuple):
    """The lines of a form that are unanswered and can still matter."""

    title: str
    questions: list[Question]


class Unused(NamedTuple):
    """An earlier answer that counts for nothing, and why."""

    key: str
    text: str
    reason: str


class _Turn(NamedTuple):
    """One answer, or the answers to one form, and the open goal that asked for it."""

    need: OpenGoal
    answers: Sequence[Answer]


class _Step(NamedTuple):
    """What it takes to undo a turn in place."""

    commitment: Commitment
    answered: int  # how many statements the inquiry had answers for
    givens: int  # and how many the answers had given
    only_adds: bool  # nothing had been given of the terms that the turn gives


class Consultation:
    """`question` is the next thing to ask, or None when nothing more can change the goals.

    Earlier answers, by `Question.key`, are `held` and used when their question comes up. That is all it takes to
    resume a consultation, to change an answer in it, or to carry it over to an edited rulebase.
    """

    def __init__(self, case: Case, held: Mapping[str, Typed] | Iterable[tuple[str, Typed]] = ()) -> None:
        self.case = case
        self._held = {self._name(key): (key, _as_text(text)) for key, text in dict(held).items()}
        self._questions: dict[str, Question | None] = {}  # by key, as far as they have been looked up
        self._blank: Inquiry | None = None  # of a case with none of this one's facts or answers
        self.rejected: dict[str, InputError] = {}  # held answers that their question did not accept
        self.reader = AnswerReader(case.vocabulary, case.engine.program.presenter)
        self._start(case)
        self._pursue()
        self._use_held()

    def _start(self, case: Case) -> None:
        self.case, self._inquiry = case, Inquiry(case)
        self._backward = BackwardChainer(case, self._inquiry)
        self._turns: list[_Turn] = []
        self._checkpoints: list[_Step] = []
        self._givens: list[Given] = []  # of all the answers
        self.answers: list[Answer] = []

    def _pursue(self) -> None:
        needs = next_needs(self.case, self._backward, self._inquiry, self._givens)
        self._wait_on(needs[0] if needs else None)

    def _wait_on(self, need: OpenGoal | None) -> None:
        self._need = need
        self._question: Question | None = need.path()[-1].question if need else None
        self._result: Result | None = None
        self._form: OpenForm | None = None

    @property
    def program(self) -> Program:
        """As `Rulebase.program`."""
        return self.case.engine.program

    @property
    def vocabulary(self) -> Vocabulary:
        """The names of this case, for tools that read further statements about it."""
        return self.case.vocabulary

    def given(self, pattern: Statement) -> list[Given]:
        """What the rulebase, the facts and the answers have given of a pattern."""
        rows = self.case.memory.givens.recorded(*pattern)
        return [Given(pattern.relation, row, cf) for row, cf in rows.items()]

    # Questions.

    @property
    def question(self) -> Question | None:
        return self._question

    @property
    def form(self) -> OpenForm | None:
        """The form that the current question is part of. Its lines may also be answered one by one, as they come up."""
        question = self.question
        if self._form is None and question and (form := question.form):
            case = self.case.again(self._givens)
            wanted = {question, *open_questions(case, case.goals, self.program.triggers, self._inquiry)}
            lines = [line for line in self._lines(question) if line == question or not self._is_held(line)]
            self._form = OpenForm(form.title, [line for line in lines if line in wanted])
        return self._form

    def _lines(self, question: Question) -> list[Question]:
        """The unanswered questions that are asked together with one, itself included."""
        found: list[Question | None] = []
        for attribute in question.form.inputs if question.form else ():
            args, relation = question.args if attribute.arity else (), attribute.main.evidence
            if len(args) == attribute.arity:
                values = [(value,) for value in dict.fromkeys([*attribute.wording, None])] if relation.valued else [()]
                found += [self._inquiry.question(relation, (*args, *value)) for value in values]
        return [line for line in dict.fromkeys([*found, question]) if line]

    def question_for(self, key: str) -> Question | None:
        """The rulebase's question with some key, whether or not this case leads to it."""
        if key not in self._questions:
            self._blank = self._blank or Inquiry(Case(self.case.engine, self.case.settings))
            self._questions[key] = _question_for(self._blank, self.vocabulary, key)
        return self._questions[key]

    def why(self) -> Explanation:
        """Why the current question is asked: the rules that lead from it to the goal."""
        if self._need is None:
            raise InputError("no question is being asked")
        return why(self._need, self.case.goals)

    def purpose(self) -> str:
        """As `why`, in a plain sentence for a visitor."""
        if self._need is None:
            raise InputError("no question is being asked")
        return purpose(self._need, self.case.goals)

    def offers(self, text: str) -> bool:
        """Whether a text spells out one of the current question's options."""
        return bool(self.question and self.reader.menu(self.question).begins(text))

    # Answers.

    def answer(self, text: Typed) -> None:
        """Answer the current question. An answer that cannot be used raises InputError and changes nothing."""
        if self.question is None:
            raise InputError("there is no question to answer")
        self._answer({self.question: self._reply(self.question, text)})

    def answer_form(self, answers: Mapping[str, Typed]) -> None:
        """Answer the current form, or else the current question, by `Question.key` and as `record` has answers.

        A yes/no line that is left out is "no". Any other is asked for when it comes up.
        """
        if self.question is None:
            raise InputError("there is no question to answer")
        lines = {fold(line.key): line for line in (self.form.questions if self.form else [self.question])}
        texts = {key: "no" for key, line in lines.items() if line.kind == Kind.YES_NO}
        for key, text in answers.items():
            if fold(key) not in lines:
                raise InputError(f"'{key}' is not a line of this form", hint=suggest(key, lines))
            texts[fold(key)] = _as_text(text)
        self._answer({line: self.reader.read(line, texts[key], False) for key, line in lines.items() if key in texts})

    def read(self, question: Question, text: Typed) -> str:
        """What a person typed for any question, as `record` keeps it. Nothing is changed."""
        return self._reply(question, text).text

    def compose(self, question: Question, chosen: Iterable[Entry] = (), typed: Iterable[tuple[str, float]] = ()) -> str:
        """As `read`, from controls: the chosen values, and texts that are each one value, with their certainties."""
        return self.reader.compose(question, chosen, typed).text

    def _reply(self, question: Question, text: Typed) -> ParsedAnswer:
        return self.reader.read(question, _as_text(text), typed=isinstance(text, str))

    def _answer(self, replies: Mapping[Question, ParsedAnswer]) -> None:
        self._take_turn(replies)
        self._use_held()

    def _use_held(self) -> None:
        while (question := self.question) and self._is_held(question) and (reply := self._held_reply(question)):
            try:
                self._take_turn({question: reply})
            except InputError as error:
                self.rejected[question.key] = error

    def _name(self, key: str) -> str:
        """The form in which keys are compared. Letter case counts only in names that differ by nothing else."""
        vocabulary = self.vocabulary
        if "(" not in key or not (vocabulary.verbatim or self.program.vocabulary.verbatim):
            return fold(key.replace('"', ""))
        return "|".join(vocabulary.spell(name.strip(' "')) for name in re.split(r"[(),]", key))

    def _is_held(self, question: Question) -> bool:
        return bool(self._held) and self._name(question.key) in self._held and question.key not in self.rejected

    def _held_reply(self, question: Question) -> ParsedAnswer | None:
        try:
            return self.reader.read(question, self._held[self._name(question.key)][1], typed=False)
        except InputError as error:
            self.rejected[question.key] = error
            return None

    def _take_turn(self, replies: Mapping[Question, ParsedAnswer]) -> None:
        """Give some answers, and with them the held answers to the other lines of the same form."""
        assert self.question and self._need
        answers = []
        for line in self._lines(self.question):
            if reply := replies.get(line) or (self._held_reply(line) if self._is_held(line) else None):
                answers.append(Answer(line, *reply))
        if not answers:
            return
        try:
            self._give(_Turn(self._need, answers))
            self._pursue()
        except ExpertError:  # the rules cannot use it: a zero divisor, or impossible evidence
            self._go_back(len(self._turns) - 1)
            raise
        for answer in answers:
            self._held.pop(self._name(answer.question.key), None)
            self.rejected.pop(answer.question.key, None)

    def _give(self, turn: _Turn) -> None:
        self._turns.append(turn)
        new, recorded = [given for answer in turn.answers for given in answer.givens], self.case.memory.givens.recorded
        only_adds = not any(recorded(r, r.term(row[: r.attribute.arity])) for r, row, _ in new)
        commitment = self._backward.commit(turn.need)
        self._checkpoints.append(_Step(commitment, len(self._inquiry.answered), len(self._givens), only_adds))
        self.answers += turn.answers
        self._givens += new
        for question, _, givens, entries in turn.answers:
            self._inquiry.answered[question.statement] = tuple(name for name, _ in entries if None in question.args)
            for relation, row, cf in givens:
                self.case.retract(relation, row) if cf is None else self.case.give(relation, row, cf)
            for relation in {question.relation, *(given.relation for given in givens)}:
                self._backward.forget(relation, relation.term(question.args))

    def _take_back(self) -> None:
        """Undo a last turn that only added statements, and keep all that was found without them."""
        turn, checkpoint, answered = self._turns.pop(), self._checkpoints.pop(), self._inquiry.answered
        del self.answers[-len(turn.answers) :]
        while len(self._givens) > checkpoint.givens:
            self.case.retract(*self._givens.pop()[:2])
        while len(answered) > checkpoint.answered:
            answered.popitem()
        self._backward.release(checkpoint.commitment)
        self._wait_on(turn.need)

    def _go_back(self, count: int) -> None:
        """Start again with the first `count` turns, and ask what was asked after them. No rule is tried meanwhile."""
        turns = self._turns
        self._start(self.case.again(quiet=False))
        for turn in turns[:count]:
            self._give(turn)
        self._wait_on(turns[count].need)

    # Earlier answers.

    @property
    def held(self) -> dict[str, str]:
        """The earlier answers whose questions have not come up."""
        return {key: text for key, text in self._held.values() if not self._is_foreign(key)}

    @property
    def foreign(self) -> dict[str, str]:
        """The earlier answers to questions that this rulebase does not have."""
        return {key: text for key, text in self._held.values() if self._is_foreign(key)}

    def held_answer(self, key: str) -> Answer | None:
        """A held answer as it would be given, if the rulebase has its question and that accepts it."""
        with suppress(InputError):
            if question := self.question_for(key):
                return Answer(question, *self.reader.read(question, self._held[self._name(key)][1], typed=False))
        return None

    def _is_foreign(self, key: str) -> bool:
        return key not in self.rejected and self.question_for(key) is None

    @property
    def record(self) -> dict[str, str]:
        """Every answer, used or held. `Rulebase.consult(answers=record)` goes on from here."""
        return {answer.question.key: answer.text for answer in self.answers} | self.held

    @property
    def unused(self) -> list[Unused]:
        """The earlier answers that are foreign or rejected and, once the questions are over, those still held."""
        gettext, found = self.reader.language.gettext, []
        rejected = {self._name(key): error.diagnostics[0].message for key, error in self.rejected.items()}
        for folded, (key, text) in self._held.items():
            if self._is_foreign(key):
                found.append(Unused(key, text, gettext("these rules do not ask this")))
            elif folded in rejected or not self.question:
                found.append(Unused(key, text, rejected.get(folded) or gettext("this case does not need it")))
        return found

    def undo(self) -> Answer | None:
        """Take back the last answer, or all the answers to the last form, so that the same is asked again."""
        if not self._turns:
            return None
        last = self._turns[-1]
        self._take_back() if self._checkpoints[-1].only_adds else self._go_back(len(self._turns) - 1)
        return last.answers[0]

    def rewind(self, count: int) -> None:
        """Go back to the question after the first `count` answers. The answers that followed it are held."""
        kept = sum(total <= count for total in accumulate(len(turn.answers) for turn in self._turns))
        later = [answer for turn in self._turns[kept + 1 :] for answer in turn.answers]
        if kept < len(self._turns):
            self._go_back(kept)
        self._held = {self._name(a.question.key): (a.question.key, a.text) for a in later} | self._held

    def find(self, term: str) -> Answer:
        """The answer that was given for a term, by its name or its label."""
        for form in (_squeezed, _closed):
            found = [
                a
                for a in self.answers
                if form(term) in map(form, (a.question.key, a.question.term, a.question.subject))
            ]
            if len(found) == 1:
                return found[0]
        hint = suggest(term, [answer.question.subject for answer in self.answers])
        raise InputError(f"'{term}' has not been asked", hint=hint)

    def changed(self, term: str, text: Typed = None) -> "Consultation":
        """A new consultation in which an earlier answer is replaced or, with no new one, asked for again."""
        question, record = self.find(term).question, self.record
        if text is None:
            del record[question.key]
        else:
            record[question.key] = self.read(question, text)
        changed = Consultation(self.case.again(quiet=False), record)
        if error := changed.rejected.get(question.key):
            raise error
        return changed

    def change(self, term: str, text: Typed = None) -> None:
        """As `changed`, in place. Later answers are kept where they still apply."""
        vars(self).update(vars(self.changed(term, text)))

    # Results.

    @property
    def result(self) -> Result:
        """The answer so far: a run on the facts and the answers. PRINT and CALL wait until the questions are over."""
        if self._result is None:
            self._result = self._run([], quiet=False)
        return self._result

    def _run(self, more: list[Given], quiet: bool) -> Result:
        facts = [*self._givens, *more]
        if self._need and self.case.engine.acts_on_memory:
            with suppress(ExpertError):  # an action may lack a value that is still to be asked for
                case = self.case.again(facts)
                case.run_silently()
                return Result(case)
        case = self.case.again(facts, quiet=quiet)
        case.conclude() if self._need else case.run()
        return Result(case)

    def what_if(self, text: str) -> Result:
        """The result if some statements held, in place of what was said of their terms. Nothing is changed.

        An answer to the current question may stand for a statement.
        """
        supposed = self._supposed(text)
        replaced = [
            Given(relation, (*row[:-1], None), None)
            for relation, row, cf in supposed
            if relation.valued and relation.attribute.kind != Kind.ANY_OF and (cf or 0) > 0
        ]
        return self._run([*replaced, *supposed], quiet=True)

    def fewest_changes(self, statement: str) -> Remedies:
        """As `Result.fewest_changes`, but the held answers count, since a change may bring their questions back."""
        held = [answer for key in self.held if (answer := self.held_answer(key))]
        case = self.case.again([*self._givens, *(given for answer in held for given in answer.givens)])
        case.run()
        questions = [answer.question for answer in (*self.answers, *held)]
        remedies = fewest_changes(case, Result(case).subject(statement), self._inquiry, questions)
        return remedies._replace(found=[self._as_followed(remedy, statement) for remedy in remedies.found])

    def _as_followed(self, remedy: Remedy, statement: str) -> Remedy:
        """A remedy without its `answers` if giving them would not work, as when no goal leads to their questions."""
        followed = Consultation(self.case.again(), {**self.record, **remedy.answers})
        while followed.question and not followed.question.required:
            followed.answer(None)
        return remedy if followed.question or followed.result.cf(statement) > 0 else remedy._replace(answers={})

    def behind(self, statement: str) -> list[Answer]:
        """The answers to revisit: those that a statement's supports rest on or, if it has none, that stop its rules."""
        return revisit.behind(self.result.case, self.result.subject(statement), self.answers)

    def unsettled(self, statement: str | None = None) -> list[Answer]:
        """The "don't know" answers that could still change a statement, or else any of the goals."""
        goals = [atom for atom, _ in leaves(self.result.subject(statement))] if statement else self.case.goals
        triggers = () if statement else self.program.triggers
        return revisit.unsettled(self.case.again(self._givens), goals, triggers, self._inquiry, self.answers)

    def _supposed(self, text: str) -> Sequence[Given]:
        try:
            supposed = read_text(self.vocabulary, Source("what if", text))
            self.case.require_known(given.relation.attribute for given in supposed)
        except InputError as error:
            question, plain = self.question, (Kind.YES_NO, Kind.NUMBER, Kind.DATE, Kind.OTHER)
            if not question or not (question.kind in plain or self.offers(text) or text.isdigit()):
                raise
            try:
                return self._reply(question, text).givens
            except InputError:
                raise error from None
        return supposed


def _question_for(inquiry: Inquiry, vocabulary: Vocabulary, key: str) -> Question | None:
    try:
        atoms = read_patterns(Vocabulary(vocabulary.parent), key)
    except InputError:
        return None
    known = [atom for atom in atoms if atom.relation.attribute.name in inquiry.program.vocabulary.attributes]
    rows = [tuple(vocabulary.spell(x) if isinstance(x, str) else x for x in atom.pattern({})) for atom in known]
    questions = (inquiry.question(atom.relation.evidence, row) for atom, row in zip(known, rows, strict=True))
    return next(
        (
            question
            for question in questions
            if question and fold(question.key.replace('"', "")) == fold(key.replace('"', ""))
        ),
        None,
    )


def _as_text(value: object) -> str:
    return "unknown" if value is None else "yes" if value is True else "no" if value is False else str(value)


def _squeezed(term: str) -> str:
    return re.sub(r" ?([(),?]) ?", r"\1", fold(term))


def _closed(term: str) -> str:
    """A term without its open argument, so that `grew(c1)` finds `grew(c1, ?)`."""
    return re.sub(r"\(\?\w*\)|,\?\w*|\?\w*,", "", _squeezed(term))
