"""`expert consult`"""

import os
import shlex
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import click

from expert import InputError, Rulebase
from expert.api.saved import Saved
from expert.cli.options import (
    SEE_ALL,
    CaseOptions,
    InOrder,
    all_option,
    case_options,
    json_option,
    print_json,
    rulebase_argument,
)
from expert.files import read_source
from expert.render.console import Console, Line
from expert.repl.context import Display
from expert.repl.dialogue import Dialogue
from expert.repl.save_file import SaveFile, existing
from expert.repl.screens import verbatim
from expert.repl.script import Reader, Script
from expert.repl.signals import on_ending
from expert.repl.state import ReplState
from expert.repl.tell_retract import with_facts


@click.command("consult", cls=InOrder, short_help="Answer a rulebase's questions, and ask it why.")
@rulebase_argument
@case_options
@click.option("--resume", metavar="FILE", help="Go on from a saved consultation.")
@click.option("--save", type=click.Path(path_type=Path), metavar="FILE", help="Keep the answers in this file.")
@click.option("--trace", is_flag=True, help="Show each cycle before the conclusions.")
@all_option
@json_option
def command(
    rulebase: Rulebase,
    encoding: str,
    case: CaseOptions,
    resume: str | None,
    save: Path | None,
    trace: bool,
    everything: bool,
    as_json: bool,
) -> None:
    """Consult RULES: it asks only what can still change its conclusions. Type `help` at any question.

    RULES is a file, or the name of a shipped rulebase (see `expert examples`). If standard input is not a
    terminal, each of its lines is one answer or command.
    """
    resumed = existing(resume) if resume else None
    earlier = Saved.read(read_source(resumed)) if resumed else Saved()
    state = ReplState(rulebase, _beginning(rulebase, case, earlier), case.limit)
    anothers = state.consultation.foreign and not earlier.is_from(rulebase)  # saving there would lose those answers
    save_file = SaveFile(state.saved, None if anothers else resumed, save)
    out, errors = Console(), Console(sys.stderr)
    typed = sys.stdin.isatty()
    talk = errors if as_json or (typed and not out.terminal) else out
    display = Display(talk, errors, trace, everything, concludes=typed or not as_json)
    dialogue = Dialogue(state, save_file, _terminal(state, talk) if typed else Script(talk), display, earlier)

    def conclude() -> None:
        consultation = state.consultation
        if as_json:
            asked = [answer.question.term for answer in consultation.answers]
            pending = consultation.question.term if consultation.question else None
            unused = [each._asdict() for each in consultation.unused]
            print_json(consultation.result.to_json(trace) | {"unused": unused, "asked": asked, "pending": pending})
        elif talk is not out or dialogue.reported is not consultation.result:
            out.print([Line()] * (talk is out), dialogue.report(how=SEE_ALL))

    _converse(dialogue, conclude)
    sys.exit(1 if state.consultation.result.contradictions else 0)


def _beginning(rulebase: Rulebase, case: CaseOptions, saved: Saved) -> Saved:
    """The saved consultation, if any. Facts on the command line come after its own, and settings replace its own."""
    parameters = click.get_current_context().params
    saved = saved._replace(
        goals=case.goals or saved.goals,
        strategy=case.strategy or saved.strategy,
        without=tuple(dict.fromkeys((*saved.without, *parameters["without"]))),
        rules=parameters["rules"],
    )
    return with_facts(saved, rulebase, case.facts)


def _terminal(state: ReplState, talk: Console) -> Reader:
    from expert.repl.terminal import Terminal

    return Terminal(state, talk.stream)


def _converse(dialogue: Dialogue, conclude: Callable[[], None]) -> None:
    """However the dialogue ends, the answers are kept, unless they came from a script that ended well."""
    scripted, complete = not dialogue.reader.interactive, False
    with on_ending(_leave):
        try:
            with suppress(EOFError):
                dialogue.run()
            conclude()
            question = dialogue.consultation.question
            if scripted and question and dialogue.open:
                hint = "Add a line for each question (`unknown` is an answer), or end with `quit`."
                raise InputError(f"the input ended before the question about {question.term} was answered", hint=hint)
            complete = scripted
        finally:
            if not complete:
                _keep(dialogue)


def _leave(number: int, frame: object) -> None:
    signal.signal(number, signal.SIG_IGN)  # a second one must not cut the saving short
    sys.exit(128 + number)


def _keep(dialogue: Dialogue) -> None:
    saved, save_file = dialogue.state.saved, dialogue.save_file
    try:
        save_file.keep(saved)
    except InputError as error:
        lines = [
            Line(f"{error}\nCopy these lines into a file, for --resume:"),
            *map(verbatim, saved.write().split("\n")),
        ]
    else:
        if not save_file.path:
            return
        home, path = os.path.expanduser("~/"), str(save_file.path)  # noqa: PTH111 (Path.home can raise)
        place = f"~/{shlex.quote(path.removeprefix(home))}" if path.startswith(home) else shlex.quote(path)
        again = verbatim(f"  expert consult {shlex.quote(saved.rules)} --resume {place}")
        lines = [Line(), Line(dialogue.language.gettext("The answers are kept. To go on:")), again]
    with suppress(OSError):  # the terminal may be gone
        dialogue.errors.print(lines)
