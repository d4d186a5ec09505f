"""The commands of the prompt. Each takes the context and its argument, and returns the lines to show.

A command's docstring is its line in `help`.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from expert.api.consultation import Consultation
from expert.engine.strategies import STRATEGIES
from expert.explain.explanation import Explanation
from expert.explain.figures import figure
from expert.explain.findings import best
from expert.explain.what_if import difference
from expert.inputs.questions import Answer
from expert.language.writing import write_statement
from expert.model.diagnostics import InputError, Source, suggest
from expert.model.logic import leaves
from expert.model.names import fold
from expert.model.rules import Rule
from expert.model.terms import Attribute
from expert.render import trace as traces
from expert.render import views
from expert.render.console import Line, spaced
from expert.repl import lookup, screens, tell_retract
from expert.repl.context import Context
from expert.repl.screens import note

Lines = Iterable[Line]
Action = Callable[[Context, str], Lines]


class Command(NamedTuple):
    name: str
    argument: str  # as `help` shows it; in brackets if it may be left out
    summary: str
    action: Action

    @property
    def usage(self) -> str:
        return f"{self.name} {self.argument}".strip()

    def __call__(self, context: Context, argument: str) -> Lines:
        if not argument and self.argument[:1].isalpha():
            raise InputError(f"{self.name} needs more", hint=f"Write: {self.usage}")
        return self.action(context, argument)


COMMANDS: dict[str, Command] = {}
_ALIASES = {"exit": "quit", "back": "undo", "whynot": "why not", "whatif": "what if"}


def _command(name: str, argument: str = "") -> Callable[[Action], Action]:
    def register(action: Action) -> Action:
        COMMANDS[name] = Command(name, argument, action.__doc__ or "", action)
        return action

    return register


def parse(line: str) -> tuple[Command, str] | None:
    """The command that a line begins with, and its argument."""
    found = re.fullmatch(r"(?is)(why[\s-]+not|what[\s-]+if|[a-z]+)(?:\?|\s+(.*))?", line)
    name = fold(found[1].replace("-", " ")) if found else ""
    command = COMMANDS.get(_ALIASES.get(name, name))
    if not found or not command or (found[2] and not command.argument):
        return None
    return command, found[2] or ""


def nearest(line: str) -> str:
    """A hint that names the command with which a line nearly begins."""
    words = line.split()
    return suggest(" ".join(words[:2]), [n for n in COMMANDS if " " in n]) or suggest("".join(words[:1]), COMMANDS)


def _most(argument: str, usual: int = views.MOST_SHOWN) -> int | None:
    if fold(argument) not in ("", "all"):
        raise InputError(f"'{argument}' means nothing here", hint="Leave it out, or write: all")
    return None if argument else usual


def _explanation(context: Context, tree: Explanation) -> Lines:
    most = None if context.display.everything else views.MOST_STEPS
    return views.explanation(tree, most, "ask about one of the statements above")


# Explanations.


@_command("why", "[STATEMENT]")
def why(context: Context, argument: str) -> Lines:
    """why this question is asked, or a statement holds"""
    if argument or not context.consultation.question:
        return how(context, argument)
    return views.explanation(context.consultation.why())


@_command("how", "[STATEMENT]")
def how(context: Context, argument: str) -> Lines:
    """how a statement, or each goal, was reached"""
    result = context.consultation.result
    return _for_each_subject(context, argument, lambda subject: _explanation(context, result.how(subject)))


@_command("summary", "[STATEMENT]")
def summary(context: Context, argument: str) -> Lines:
    """the same in a few plain sentences"""
    result = context.consultation.result
    return _for_each_subject(context, argument, lambda subject: map(Line, result.summary(subject)))


def _for_each_subject(context: Context, argument: str, explain: Callable[[str], Lines]) -> Lines:
    """Explain each statement that an argument names; or with none, each goal's best conclusion."""
    consultation = context.consultation
    if argument:
        text = lookup.statement(consultation, argument)
        subjects = [write_statement(fact.statement) for fact in lookup.known(consultation, text)] or [text]
    else:
        found = consultation.result.conclusions
        subjects = list(map(write_statement, best(found) or [each.fact.statement for each in found[:1]]))
    if not subjects:
        return [
            Line(
                context.language.gettext("Nothing has been concluded. To see what stands in the way: why not STATEMENT")
            )
        ]
    rest = views.left_out(len(subjects), views.MOST_PROOFS, "how STATEMENT proves one", lead="")
    return spaced(*map(explain, subjects[: views.MOST_PROOFS]), rest)


@_command("why not", "STATEMENT")
def why_not(context: Context, argument: str) -> Lines:
    """what stopped it, and which answers would reach it"""
    result, statement = context.consultation.result, lookup.statement(context.consultation, argument)
    reasons = _explanation(context, result.why_not(statement))
    if result.cf(statement) > 0:
        return reasons
    return spaced(reasons, views.explanation(context.consultation.fewest_changes(statement).explanation))


@_command("what if", "STATEMENT")
def what_if(context: Context, argument: str) -> Lines:
    """what would differ; nothing is changed"""
    consultation = context.consultation
    text = argument if consultation.offers(argument) else lookup.statement(consultation, argument)
    supposed = consultation.what_if(text)
    asked = {answer.question.key for answer in consultation.answers}
    unknown = [] if consultation.question else [each for each in supposed.missing if each.key not in asked]
    return spaced(
        views.difference(difference(consultation.result, supposed), consultation.program.presenter),
        views.missing(unknown),
    )


# Answers.


@_command("undo")
def undo(context: Context, argument: str) -> Lines:
    """take back the last answer or change"""
    return [note(context.language.gettext("Took back %(change)s", change=context.state.undo()))]


@_command("change", "[TERM [to ANSWER]]")
def change(context: Context, argument: str) -> Lines:
    """answer again; TERM may be the question's number"""
    consultation = context.consultation
    if not consultation.answers:
        raise InputError("nothing has been answered yet")
    if not argument:
        return [*screens.answers(consultation), note("Say which, as in: change 1")]
    answer, text = _earlier(consultation, argument)
    context.state.change(answer, text or None)
    return [] if text else [note(context.language.gettext("It was: %(answer)s", answer=answer.shown))]


def _earlier(consultation: Consultation, argument: str) -> tuple[Answer, str]:
    """The answer that the longest beginning of a text names, and the new answer after it."""
    numbered = {str(number): answer for number, answer in enumerate(consultation.answers, 1)}
    cuts = [found.start() for found in re.finditer(r"[\s:=]+|$", argument)][:30]
    for cut in reversed(cuts):
        try:
            answer = numbered.get(argument[:cut].rstrip(".")) or consultation.find(argument[:cut])
        except InputError:
            continue
        return answer, re.sub(r"(?i)^\s*(?:[:=]|(?:to|is)(?=\s|$))?\s*", "", argument[cut:])
    return consultation.find(re.split(r"(?i) to | is |[:=]", argument)[0]), ""


@_command("facts", "[all]")
def facts(context: Context, argument: str) -> Lines:
    """the answers and facts, and what follows from them"""
    most, found = _most(argument), context.consultation.result.conclusions
    concluded = views.conclusions(context.consultation.result, found, most, "facts all") if found else ()
    unfinished = [screens.unfinished(context.language)] * bool(found and context.consultation.question)
    lines = list(spaced(screens.facts(context.consultation, most), concluded, unfinished))
    return lines or [Line("Nothing is known yet.")]


@_command("rules", "[NAME | all]")
def rules(context: Context, argument: str) -> Lines:
    """the rules; or those of one name, group or attribute"""
    every, name = context.state.rulebase.rules, fold(argument)
    attribute = context.consultation.vocabulary.find(argument)
    found = [rule for rule in every if name in map(fold, _names(rule)) or attribute in _attributes(rule)]
    if not found and name in ("", "all"):
        return screens.rules(every, _most(argument))
    if not found:
        names = [name for rule in every for name in (*_names(rule), *(each.name for each in _attributes(rule)))]
        raise InputError(f"no rule is called '{argument}' or mentions it", hint=suggest(argument, names))
    return screens.rules(found, None)


def _names(rule: Rule) -> list[str]:
    return [rule.name, rule.group.name] if rule.group else [rule.name]


def _attributes(rule: Rule) -> list[Attribute]:
    relations = [*(atom.relation for atom, _ in leaves(rule.premise)), *(each.relation for each in rule.conclusions)]
    return [relation.attribute for relation in [*relations, *(each.relation for each in rule.actions)] if relation]


# Working memory and the engine.


@_command("tell", "STATEMENT")
def tell(context: Context, argument: str) -> Lines:
    """give a fact, such as: sky is clear CF 0.9"""
    state = context.state
    state.revise(f"tell {argument}", tell_retract.telling(state.saved, state.consultation, Source("tell", argument)))
    return context.new_typos()


@_command("ask", "STATEMENT")
def ask(context: Context, argument: str) -> Lines:
    """its certainty, or the values of a term"""
    query = re.fullmatch(r"(?i)(P|EXPECTED)\s*\(.*\)", argument)
    if query and fold(query[1]) not in map(fold, context.state.rulebase.program.vocabulary.attributes):
        from expert.render.answers import show_answer  # it brings in NumPy

        return show_answer(argument, context.consultation.result.answer(argument), context.display.everything)
    replies = lookup.replies(context.consultation, lookup.statement(context.consultation, argument))
    most = None if context.display.everything else 10 * views.MOST_SHOWN
    found = replies[:most]
    labels, word = views.aligned([label for label, _ in found]), context.consultation.program.presenter.word
    lines = [
        Line(label, "  ", *views.bar(cf), f"  {figure(cf)}  ", (word(cf), "dim"), lead="  ", hang="    ")
        for label, (_, cf) in zip(labels, found, strict=True)
    ]
    return [*lines, *views.left_out(len(replies), most, "--all shows them")]


@_command("retract", "STATEMENT")
def retract(context: Context, argument: str) -> Lines:
    """take back what was given of a statement or term"""
    state = context.state
    state.revise(f"retract {argument}", tell_retract.retracting(state.saved, state.consultation, argument))
    return []


@_command("strategy", "[A,B | default]")
def strategy(context: Context, argument: str) -> Lines:
    """show or set how conflicts are resolved"""
    state = context.state
    if argument:
        state.revise(f"strategy {argument}", state.saved._replace(strategy=argument * (fold(argument) != "default")))
    chosen = state.saved.strategy or ", ".join(state.rulebase.program.strategy) or "the default"
    return [
        Line("Strategy: ", (chosen, "bold")),
        *[note(f"There are: {', '.join(STRATEGIES.names())}")] * (not argument),
    ]


@_command("step")
def step(context: Context, argument: str) -> Lines:
    """fire one rule, showing the conflict set"""
    firings = context.consultation.result.trace
    if context.stepped == len(firings):
        context.stepped = 0
        return [Line("The conflict set is empty." + " Another step starts again." * bool(firings))]
    context.stepped += 1
    return traces.firing(firings[context.stepped - 1])


@_command("run", "[all]")
def run(context: Context, argument: str) -> Lines:
    """fire the rest, and show the conclusions"""
    most = _most(argument)
    rest = context.consultation.result.trace[context.stepped :] if context.stepped else []
    context.stepped = 0
    fired = [note(f"Then fired: {', '.join(each.rule for each in rest[:most])}{', ...' * (rest[:most] != rest)}")]
    return spaced(fired * bool(rest), context.report(everything=most is None))


@_command("trace", "[all]")
def trace(context: Context, argument: str) -> Lines:
    """every firing, with its arithmetic"""
    return traces.trace(context.consultation.result.trace, _most(argument, traces.MOST_CYCLES), "trace all")


# Files, and leaving.


@_command("reload")
def reload(context: Context, argument: str) -> Lines:
    """read the rulebase again, keeping the answers"""
    try:
        context.earlier = context.state.reload()._replace(rules="")
    except InputError as error:
        raise InputError.of([*error.diagnostics, *InputError("The old rules are still in use.").diagnostics]) from None
    rulebase = context.state.rulebase
    return [note(f"Read {rulebase.name}: {len(rulebase.rules):,} rules."), *context.new_notes(), *context.new_typos()]


@_command("save", "[FILE]")
def save(context: Context, argument: str) -> Lines:
    """write the answers to a file, for --resume"""
    path = context.save_file.save(context.state.saved, argument)
    return [Line(context.language.gettext("Saved in %(path)s", path=path))]


@_command("test", "[NAME]")
def test(context: Context, argument: str) -> Lines:
    """show this case as a TEST block"""
    state = context.state
    block = state.saved.as_test(state.rulebase, argument or "consultation", limit=state.limit)
    return [screens.verbatim(line) for line in block.rstrip().split("\n")]


@_command("help", "[COMMAND]")
def help_(context: Context, argument: str) -> Iterator[Line]:
    """this list"""
    if argument and fold(argument) not in COMMANDS:
        raise InputError(f"there is no command '{argument}'", hint=suggest(argument, COMMANDS))
    shown = [COMMANDS[fold(argument)]] if argument else list(COMMANDS.values())
    for usage, command in zip(views.aligned([each.usage for each in shown]), shown, strict=True):
        yield Line((usage, "cyan"), "  ", command.summary, lead="  ", hang=" " * (len(usage) + 4))
    if not argument:
        yield Line()
        if question := context.consultation.question:
            yield Line("Answer: ", screens.expected(question, bool(context.state.checklist)), ".")
        yield Line(f"Certainty words: {', '.join(context.consultation.program.presenter.words)}.")
        yield Line('A slash makes a command, as in /help. Quotes make an answer, as in "help".')


@_command("quit")
def quit_(context: Context, argument: str) -> Lines:
    """leave; the answers are kept"""
    context.open = False
    return []
