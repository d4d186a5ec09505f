"""The `%%rules` cell magic."""

from keyword import iskeyword

from IPython.core.error import UsageError
from IPython.core.magic import needs_local_scope
from IPython.display import display

from expert.api.rulebase import Rulebase
from expert.check.checker import check
from expert.check.testing import run_tests
from expert.model.diagnostics import InputError, Source
from expert.program.files import Files


@needs_local_scope
def rules(line: str, text: str, local_ns: dict[str, object]) -> None:
    """%%rules [NAME]

    Compile the cell as a rulebase into the variable NAME, by default `rulebase`. It shows what `check` finds, the
    outcome of any TEST blocks, and the conclusions if the cell has facts of its own.
    """
    name = line.strip() or "rulebase"
    if not name.isidentifier() or iskeyword(name):
        raise UsageError(
            f"'{name}' cannot be a variable. Write one name after %%rules, and the rules on the next lines."
        )
    try:
        rulebase = Rulebase(Files(Source(name, "\n" + text)))  # the magic is the cell's first line
        local_ns[name] = rulebase
        shown: list[object] = [check(rulebase)]
        shown += [run_tests(rulebase)] if rulebase.program.tests else []
        shown += [rulebase.run()] if rulebase.program.facts else []
        display(*shown)  # type: ignore[no-untyped-call]
    except InputError as error:  # IPython shows a UsageError without a traceback
        raise UsageError(str(error)) from None
