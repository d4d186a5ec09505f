"""The shape of the package: its imports, its class names and what it exports."""

import ast
import inspect
import re
import sys
import textwrap
from collections import defaultdict
from pathlib import Path

import grimp
import pytest

import expert
from expert.files import shipped
from expert.model.graphs import components

PACKAGE = Path(expert.__file__).parent
# The front ends reach these through a rulebase or a result. They are not part of the documented interface.
INTERNAL = {"Attribute", "Case", "DisplayTable", "Given", "Program", "Vocabulary"}


@pytest.fixture(scope="module")
def classes():
    """The files that define a class of each name."""
    found = defaultdict(list)
    for path in PACKAGE.rglob("*.py"):
        for name in re.findall(r"(?m)^class (\w+)", path.read_text(encoding="utf-8")):
            found[name].append(path.relative_to(PACKAGE).as_posix())
    return dict(found)


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions, and those that only annotations need, count too."""
    graph = grimp.build_graph("expert", cache_dir=None)
    circles = components(sorted(graph.modules), graph.find_modules_directly_imported_by)
    assert [sorted(circle) for circle in circles if len(circle) > 1] == []


def test_no_class_name_has_two_meanings(classes):
    assert {name: files for name, files in classes.items() if len(files) > 1} == {}


def returned_names(function):
    """The names in a function's return annotation, as it is written."""
    annotation = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0].returns
    return set(re.findall(r"\w+", ast.unparse(annotation)))


def test_the_types_that_public_functions_return_are_exported(classes):
    returned = set()
    for exported in (getattr(expert, name) for name in expert.__all__):
        members = [member for name, member in inspect.getmembers(exported) if not name.startswith("_")]
        for member in [exported, *members]:
            function = getattr(member, "fget", None) or getattr(member, "func", member)
            if inspect.isfunction(function) and function.__module__.startswith("expert"):
                returned |= returned_names(function)
    aliases = {"Frame", "Row", "Value"}  # in these annotations, not the classes of the same names
    assert {"Result", "Distribution", "Answer"} <= returned
    assert returned & classes.keys() - set(expert.__all__) - INTERNAL - aliases == set()


@pytest.mark.parametrize("name", sorted(shipped(".rules").keys() & shipped(".facts").keys()))
def test_the_compiler_does_not_run_during_a_case(name):
    rulebase, facts = expert.load(name), shipped(".facts")[name].read_text(encoding="utf-8")
    files = set()
    sys.setprofile(lambda frame, event, _: files.add(frame.f_code.co_filename))
    try:
        assert rulebase.run(facts).conclusions
        rulebase.run(facts, backward=True)
    finally:
        sys.setprofile(None)
    assert [file for file in files if Path(file).parent == PACKAGE / "compile"] == []
