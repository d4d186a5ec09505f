"""Network files and rulebases, each as the other."""

import os
import re
from pathlib import Path

from expert import bayes
from expert.api.result import Result
from expert.api.rulebase import Rulebase
from expert.files import LONGEST_TEXT, read_errors, read_source
from expert.model.diagnostics import InputError, Source
from expert.model.names import fold
from expert.program.files import Files


def is_network_file(path: str | os.PathLike[str]) -> bool:
    return Path(path).name.lower().removesuffix(".gz").endswith(bayes.SUFFIXES)


def load_network(path: str | os.PathLike[str], encoding: str) -> bayes.Network:
    if not Path(path).name.lower().endswith(".rules"):
        return bayes.read_network(path, encoding)
    rulebase = load_as_rulebase(path, encoding)
    assert rulebase.program.networks
    fixed = rulebase.program.networks.scheme().fixed
    return fixed.network if fixed else rulebase.run(backward=True).network  # grounded from FACTs, firing no action


def load_as_rulebase(path: str | os.PathLike[str], encoding: str) -> Rulebase:
    """A rulebase that has a network, or one that holds nothing but a network file."""
    if not is_network_file(path):
        if _is_foreign(Path(path)):
            raise bayes.unknown_format(path)
        rulebase = Rulebase(Files(read_source(path, encoding), encoding))
        if not rulebase.program.networks:
            raise InputError(f"{path} has no network", hint="Add a NETWORK block, or use `expert run` for rules alone.")
        return rulebase
    files = Files(Source(str(path), 'NETWORK "."'), encoding)
    files.read[Path(path).parent] = bayes.read_network(path, encoding)  # the path as typed, which needs no quoting
    try:
        return Rulebase(files)
    except InputError as error:
        raise InputError.of(d._replace(message=f"{path}: {d.message}", span=None) for d in error.diagnostics) from None


def _is_foreign(path: Path) -> bool:
    """Whether a file is some other tool's network: neither its ending nor the start of any line is a rulebase's."""
    if path.suffix.lower() in ("", ".rules") or not path.is_file():
        return False
    with read_errors(str(path), "utf-8"), path.open("rb") as file:
        return not re.search(rb"(?im)^\W*(network|joint|include)\b", file.read(LONGEST_TEXT).replace(b"\0", b""))


def require_variables(result: Result) -> None:
    """Refuse a fact about anything but a variable of the network."""
    network = result.network
    for fact in result.facts:
        if fold(name := network.variable(fact.attribute).name) != fold(fact.attribute):
            raise InputError(f"'{fact.attribute}' is only the label of {name}", hint=f"Write {name}.")
