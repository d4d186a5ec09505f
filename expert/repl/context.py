"""What the commands of the prompt work on: the consultation, its file, and what has been shown so far."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from expert.api.consultation import Consultation
from expert.api.result import Result
from expert.api.saved import Saved
from expert.check.typos import mentions
from expert.locales import Language
from expert.render import views
from expert.render.console import Console, Line, spaced
from expert.render.trace import MOST_CYCLES, trace
from expert.repl import screens
from expert.repl.save_file import SaveFile
from expert.repl.state import ReplState


class Display(NamedTuple):
    """Where output goes: questions and what commands show to `talk`, warnings and refusals to `errors`."""

    talk: Console
    errors: Console
    trace: bool = False  # whether the trace goes with the conclusions
    everything: bool = False
    concludes: bool = True  # whether the conclusions are shown as soon as the questions are over


class Context:
    """`earlier` is the saved consultation that this one goes on from, which may be empty."""

    def __init__(self, state: ReplState, save_file: SaveFile, display: Display, earlier: Saved) -> None:
        self.state, self.save_file, self.display, self.earlier = state, save_file, display, earlier
        self.open = True  # until `quit`
        self.stepped = 0  # how many firings `step` has shown
        self.reported: Result | None = None  # the last result that was shown in full
        self._mentioned: set[tuple[str, str]] = set()
        self._noted: set[str] = set()

    @property
    def consultation(self) -> Consultation:
        return self.state.consultation

    @property
    def language(self) -> Language:
        return self.consultation.program.presenter.language

    def report(self, everything: bool = False, how: str = "run all") -> Iterator[Line]:
        """The conclusions as they stand."""
        result = self.reported = self.consultation.result
        unfinished = [screens.unfinished(self.language)] * bool(self.consultation.question)
        most, cycles = (None, None) if everything or self.display.everything else (views.MOST_SHOWN, MOST_CYCLES)
        firings = trace(result.trace, cycles, "trace all") if self.display.trace else ()
        return spaced(firings, views.report(result, most, how), unfinished)

    def new_notes(self) -> Iterator[Line]:
        """What has not yet been said about the earlier answers that are not in use."""
        found = [text for text in self.earlier.notes(self.state.rulebase, self.consultation) if text not in self._noted]
        self._noted.update(found)
        return chain(
            views.caveats(found[: views.MOST_SHOWN], self.language),
            views.left_out(len(found), views.MOST_SHOWN, "", lead=""),
        )

    def new_typos(self) -> Iterator[Line]:
        """The likely typos that have not yet been mentioned."""
        found = [
            each
            for each in mentions(self.state.rulebase, self.consultation)
            if (each.message, each.hint) not in self._mentioned
        ]
        self._mentioned.update((each.message, each.hint) for each in found)
        rest = views.left_out(len(found), views.MOST_SHOWN, "`expert check` lists them", lead="")
        return chain(views.diagnostics(found[: views.MOST_SHOWN], "warning"), rest)
