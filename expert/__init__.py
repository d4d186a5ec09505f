"""An expert system shell.

>>> rulebase = parse("IF sky is clear AND forecast is sunny THEN wear sunglasses CF 0.8")
>>> rulebase.run({"sky": ("clear", 0.9), "forecast": ("sunny", 0.7)}).cf("wear sunglasses")
0.56
"""

import os
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

from expert import collector

with collector.importing():  # importing makes many objects and no garbage
    from expert.api.result import Result
    from expert.api.rulebase import Rulebase
    from expert.engine.strategies import STRATEGIES, Match
    from expert.explain.findings import Contradiction, Fact, Finding
    from expert.files import locate, read_source
    from expert.inputs.records import UnusedFactWarning
    from expert.model.diagnostics import Diagnostic, ExpertError, InputError, LimitError, Source
    from expert.model.rules import Rule
    from expert.program.files import Files
    from expert.uncertainty.certainty import CALCULI
    from expert.values import Duration

if TYPE_CHECKING:
    from expert.api.consultation import Consultation, OpenForm, Unused
    from expert.api.session import Session
    from expert.batch.summary import Summary
    from expert.bayes import BestExplanation, ByCase, Distribution, Estimate, Network, Node, Variable
    from expert.display.results import Trace
    from expert.explain.explanation import Explanation, ProofStep
    from expert.explain.remedies import Remedies
    from expert.explain.trace import Firing
    from expert.inputs.questions import Answer, Question
    from expert.model.presentation import Form
    from expert.model.terms import Kind, Statement
    from expert.probability.queries import QueryAnswer
    from expert.uncertainty.evidence import Evidence

_LAZY = {  # imported when first used, so that a plain run starts quickly
    "Answer": "inputs.questions",
    "BestExplanation": "bayes",
    "ByCase": "bayes",
    "Consultation": "api.consultation",
    "Distribution": "bayes",
    "Estimate": "bayes",
    "Evidence": "uncertainty.evidence",
    "Explanation": "explain.explanation",
    "Firing": "explain.trace",
    "Form": "model.presentation",
    "Kind": "model.terms",
    "Network": "bayes",
    "Node": "bayes",
    "OpenForm": "api.consultation",
    "ProofStep": "explain.explanation",
    "QueryAnswer": "probability.queries",
    "Question": "inputs.questions",
    "Remedies": "explain.remedies",
    "Session": "api.session",
    "Statement": "model.terms",
    "Summary": "batch.summary",
    "Trace": "display.results",
    "Unused": "api.consultation",
    "Variable": "bayes",
}

__all__ = [
    "Answer",
    "BestExplanation",
    "ByCase",
    "Consultation",
    "Contradiction",
    "Diagnostic",
    "Distribution",
    "Duration",
    "Estimate",
    "Evidence",
    "ExpertError",
    "Explanation",
    "Fact",
    "Finding",
    "Firing",
    "Form",
    "InputError",
    "Kind",
    "LimitError",
    "Match",
    "Network",
    "Node",
    "OpenForm",
    "ProofStep",
    "QueryAnswer",
    "Question",
    "Remedies",
    "Result",
    "Rule",
    "Rulebase",
    "Session",
    "Statement",
    "Summary",
    "Trace",
    "Unused",
    "UnusedFactWarning",
    "Variable",
    "load",
    "load_network",
    "parse",
    "register_calculus",
    "register_strategy",
]


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module 'expert' has no attribute '{name}'")
    return getattr(import_module(f"expert.{_LAZY[name]}"), name)


def load(path: str | os.PathLike[str], encoding: str = "utf-8-sig") -> Rulebase:
    """Read and compile a `.rules` file. A bare name such as "car" also finds the rulebases that come with the shell."""
    return Rulebase(Files(read_source(locate(path), encoding), encoding))


def parse(text: str, name: str = "<rules>") -> Rulebase:
    """Compile rule text. Files that it includes are looked for beside `name`."""
    return Rulebase(Files(Source(name, text.removeprefix("\ufeff"))))


def load_network(path: str | os.PathLike[str], encoding: str = "utf-8-sig") -> "Network":
    """Read a Bayesian network from a network file, or from the NETWORK and JOINT blocks of a `.rules` file."""
    from expert.api import networks

    return networks.load_network(path, encoding)


def register_strategy(name: str, key: Callable[[Match], Any]) -> None:
    """Add a conflict-resolution strategy: a sort key for matches, of which the least fires first."""
    STRATEGIES.register(name, key)


def register_calculus(name: str, combine: Callable[[Sequence[float]], float]) -> None:
    """Add a way to combine a statement's uncertain supports, for `COMBINE name` to select."""
    CALCULI.register(name, combine)


def load_ipython_extension(shell: object) -> None:
    """`%load_ext expert` adds the `%%rules` cell magic."""
    import_module("expert.notebook").load_ipython_extension(shell)
