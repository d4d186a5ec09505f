"""Bayesian networks: building them, reading and writing them, and exact and approximate inference.

Start at `network.py`, the public class. `nodes.py` and `formulas.py` hold what an author writes, `build.py` turns that
into a `model/`, and `query.py` picks a method from `exact/` or `sampling/`. `batch/` answers many cases at once, and
`formats/` reads and writes files.
"""

from expert.bayes.answers import METHODS, MOMENTS, BestExplanation, ByCase, Distribution, Estimate
from expert.bayes.batch.cases import UNOBSERVED
from expert.bayes.formats import SUFFIXES, unknown_format
from expert.bayes.formulas import (
    Calculation,
    Compare,
    Complement,
    Event,
    Expression,
    Formula,
    Intersection,
    Is,
    Quantity,
    State,
    Union,
    Value,
    mentions,
    statement,
)
from expert.bayes.limits import Intractable
from expert.bayes.model.evidence import Evidence, ImpossibleEvidence, Likelihood, impossible, ruled_out
from expert.bayes.model.model import Array, Variable
from expert.bayes.network import Network, read_network
from expert.bayes.nodes import OTHERWISE, Chances, Joint, Logistic, Node, NoisyOr, Normal, Probit, Row, Table
from expert.bayes.query import Options

__all__ = [
    "METHODS",
    "MOMENTS",
    "OTHERWISE",
    "SUFFIXES",
    "UNOBSERVED",
    "Array",
    "BestExplanation",
    "ByCase",
    "Calculation",
    "Chances",
    "Compare",
    "Complement",
    "Distribution",
    "Estimate",
    "Event",
    "Evidence",
    "Expression",
    "Formula",
    "ImpossibleEvidence",
    "Intersection",
    "Intractable",
    "Is",
    "Joint",
    "Likelihood",
    "Logistic",
    "Network",
    "Node",
    "NoisyOr",
    "Normal",
    "Options",
    "Probit",
    "Quantity",
    "Row",
    "State",
    "Table",
    "Union",
    "Value",
    "Variable",
    "impossible",
    "mentions",
    "read_network",
    "ruled_out",
    "statement",
    "unknown_format",
]
