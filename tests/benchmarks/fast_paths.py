"""What each fast path buys: python -m tests.benchmarks.fast_paths [WORD ...]

Each is switched off in turn, on a job that it is meant for, and must leave the answers as they were. A WORD picks the
rows that have it. With $NETWORKS naming .bif.gz files, a row for networks shows the one that gains most.
"""

import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from random import Random
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import polars as pl
import pyagrum as gum

import expert
from expert.bayes import read_network
from expert.bayes.exact.compiled import lazy_tree
from tests.benchmarks import closure, decisions, diagnosis, events, networks, policy, seating, shapes
from tests.benchmarks.timing import REPEATS, timed

Job = Callable[[], object]
NEVER = 10**9
RULEBASES = Path(__file__).parents[2] / "rulebases"


def nothing(*_: object, **__: object) -> None:
    return None


def runs(rulebase: expert.Rulebase, cases: list[Any], goal: str) -> Job:
    return lambda: [rulebase.run(case).values(goal) for case in cases]


def loans(as_text: bool = False) -> Job:
    cases = policy.loan_cases(Random(1))[:300]
    said = {True: "{}", False: "NOT {}"}
    texts = ["\n".join((said[v] if type(v) is bool else "{} is {}").format(k, v) for k, v in c.items()) for c in cases]
    return runs(expert.load(RULEBASES / "loan.rules"), texts if as_text else cases, "rate")


def grading(more: str = "", count: int = 200) -> Job:
    rulebase = expert.parse(policy.first_match(Random(3).sample(decisions.rows(100, Random(1)), 2000)) + more)
    return runs(rulebase, decisions.cases(100, count, Random(2)), "grade")


def diagnosing(how: str, more: str = "") -> Job:
    model = diagnosis.generate(1000, Random(1))
    rulebase, cases = expert.parse(diagnosis.rule_text(model) + more), diagnosis.cases(model, 20, Random(2))
    start = {"run": rulebase.run, "session": rulebase.session, "backward": partial(rulebase.run, backward=True)}[how]
    return lambda: [round(start(case).cf("d3x0 is v0"), 9) for case in cases]


def recursion(rules: str, edges: list[tuple[int, int]]) -> Job:
    rulebase = expert.parse(rules)
    return lambda: len(rulebase.run(relations={"edge": edges}).rows("out"))


def telling(rules: str, facts: list[str], goal: str, each: bool) -> Job:
    rulebase = expert.parse(rules)

    def job() -> int:
        session = rulebase.session()
        for fact in facts:
            session.tell(fact)
            if each:
                session.run()
        return len(session.rows(goal))

    return job


def manners() -> Job:
    rulebase, guests = expert.parse(seating.RULES), seating.generate(Random(1))
    return lambda: rulebase.run({"seats": seating.GUESTS}, relations={"guest": guests}).rows("seated")


def batch(rules: str, cases: pl.DataFrame) -> Job:
    rulebase = expert.parse(rules)
    return lambda: (
        rulebase.batch(cases, workers=1).select(pl.selectors.float().round(9), ~pl.selectors.float()).hash_rows().sum()
    )


def loan_batch(rows: int = 20_000) -> Job:
    cases = pl.DataFrame(policy.loan_cases(Random(1))).sample(rows, with_replacement=True, seed=1)
    amounts = np.random.default_rng(1).integers(1_000, 100_000, rows)
    return batch((RULEBASES / "loan.rules").read_text(), cases.with_columns(amount=amounts))


def word_batch() -> Job:
    model, rng = diagnosis.generate(200, Random(1)), np.random.default_rng(1)
    cases = pl.DataFrame(
        {name: pl.Series(diagnosis.LEVELS).gather(rng.integers(2, size=50_000)) for name in model.inputs}
    )
    return batch("GOAL d3x0\n" + diagnosis.rule_text(model), cases)


def lookup_batch() -> Job:
    rates = "".join(f"FACT rate(z{k}) is {k % 17}\n" for k in range(1000))
    cases = pl.DataFrame({"zip": [f"z{k * 7 % 1000}" for k in range(20_000)]})
    return batch(rates + "GOAL tax\nIF zip IS ?z AND rate(?z) IS ?r THEN tax = ?r", cases)


def queries(path: Path, rows: int = 0) -> Job:
    """All posteriors for each of some cases, or one posterior for a table of `rows`."""
    gum.initRandom(1)
    rng, network = Random(1), read_network(path)
    worlds = networks.draw(gum.loadBN(str(path)), rows or 60)
    names = sorted(worlds[0])
    if rows:
        target, *seen = rng.sample(names, 1 + len(names) // 5)
        frame = pl.DataFrame(worlds).select(seen)
        return lambda: round(network.batch(frame, [target]).select(pl.selectors.float()).to_numpy()[:, 0].sum(), 5)
    cases = [{name: world[name] for name in rng.sample(names, len(names) // 5)} for world in worlds]
    return lambda: round(sum(max(p.values()) for case in cases for p in network.posteriors(case).values()), 5)


def whole_trees_only(*arguments: Any, choose: Any = lazy_tree.choose_partial_tree) -> Any:
    choice = choose(*arguments)
    return choice._replace(partial=None, cost=choice.elimination)


def indirect(solver: Any, clause: object) -> object:
    return solver.direct.setdefault(clause, (None, 0.0))


def tree(size: int) -> list[tuple[int, int]]:
    rng = Random(1)
    return rng.sample([(rng.randrange(k // 3, k // 2 + 1), k) for k in range(1, size)], size - 1)


class FastPath(NamedTuple):
    name: str
    work: str
    prepare: Callable[..., Job]
    off: dict[str, object]  # what to put in the place of each of these names under `expert`


ABOUT_INDIVIDUALS = "\nIF person(?p) THEN seen(?p)"
CHAIN = [(k, k + 1) for k in range(120)]
PARENTS = [f"parent({a}, {b})" for a, b in tree(2000)]
PAYMENTS = [f"payment({k}, {k % 10}, {k * 7 % 1000})" for k in range(3000)]
LIMITS = [f"limit({k}, 5000)" for k in range(10)]
NON_LINEAR = partial(recursion, shapes.NON_LINEAR[0], CHAIN)
WITH_TEST = partial(recursion, shapes.NON_LINEAR_WITH_TEST[0], CHAIN)
OF_RULES = [
    FastPath("Generated code", "`loan`", loans, {"api.rulebase.RUNS_BEFORE_COMPILING": NEVER}),
    FastPath(
        "Its reader of text",
        "`loan`, with facts as text",
        partial(loans, True),
        {"api.outcome.Runner._read_other": nothing},
    ),
    FastPath(
        "Its index of rules",
        "2,000 first-match rules, shuffled",
        grading,
        {"engine.propositional.index.FEWEST_RULES": NEVER},
    ),
    FastPath(
        "That index in the general engine",
        "The same, with a rule about individuals",
        partial(grading, ABOUT_INDIVIDUALS, 20),
        {"engine.forward.rule_tables._FEWEST_ROWS": NEVER},
    ),
    FastPath(
        "Loading a mapping into working memory",
        "`diagnosis 1000`, with a rule about individuals",
        partial(diagnosing, "run", ABOUT_INDIVIDUALS),
        {"engine.propositional.loading.MemoryLoader.begin": nothing},
    ),
    FastPath(
        "Levels",
        "`diagnosis 1000` in a session",
        partial(diagnosing, "session"),
        {"engine.forward.levels.is_plain": nothing, "engine.supports.is_plain": nothing},
    ),
    FastPath(
        "Plain conjunctions, backward",
        "`diagnosis 1000`",
        partial(diagnosing, "backward"),
        {"engine.backward.candidates.Candidate.plain": ()},
    ),
    FastPath("Closure by sets", "Non-linear closure", NON_LINEAR, {"engine.forward.closure.Closure.of": nothing}),
    FastPath("Firing a set of matches", "`seating`", manners, {"engine.actions.productions.SetFiring.of": nothing}),
    FastPath(
        "Plain facts, told",
        "2,000 facts, one at a time",
        partial(telling, closure.RULES, PARENTS, "parent", False),
        {"engine.factbase.read_plain": nothing},
    ),
    FastPath(
        "Plain facts, in a file",
        "3,000 facts",
        partial(telling, events.RULES, ["\n".join(PAYMENTS)], "large", False),
        {"language.parser.plain_fact": nothing},
    ),
    FastPath("Reading numbers in bulk", "A batch of `loan`", loan_batch, {"batch.bulk.plain_values": nothing}),
    FastPath(
        "Reading a column of few words",
        "A batch of `diagnosis 200`",
        word_batch,
        {"batch.series._factorize_few": nothing},
    ),
    FastPath(
        "Totals, defaults and groups by columns",
        "A batch of `loan`",
        loan_batch,
        {"batch.columns.functions._FORMS": {}},
    ),
    FastPath("Lookups by columns", "A batch on 1,000 rates", lookup_batch, {"batch.columns.memory._FEW": NEVER}),
    FastPath(
        "Rounds without certainties",
        "Non-linear closure with a test",
        WITH_TEST,
        {"engine.forward.seminaive.Fixpoint.is_datalog": nothing},
    ),
    FastPath(
        "Rounds that only add belief",
        "Tell, and run after each",
        partial(telling, closure.RULES, PARENTS, "ancestor", True),
        {"engine.forward.seminaive.Fixpoint._growth": nothing},
    ),
    FastPath(
        "A query for one statement",
        "Payments under a limit, one at a time",
        partial(telling, events.RULES, LIMITS + PAYMENTS, "over", True),
        {"engine.supports.Solver._direct": indirect},
    ),
]
OF_NETWORKS = [
    FastPath("Junction tree", "All posteriors", queries, {"bayes.exact.compiled.lazy_tree.LazyTree._survey": nothing}),
    FastPath(
        "Partial junction tree",
        "All posteriors",
        queries,
        {"bayes.exact.compiled.lazy_tree.choose_partial_tree": whole_trees_only},
    ),
    FastPath(
        "Arc consistency", "All posteriors", queries, {"bayes.exact.arc_consistency.ArcConsistency.domains": nothing}
    ),
    FastPath(
        "Memoised steps", "A batch", partial(queries, rows=5000), {"bayes.batch.discrete._WORTH_MEMOISING": NEVER}
    ),
    FastPath(
        "Repeated cases", "A batch", partial(queries, rows=50_000), {"bayes.batch.discrete._WORTH_SORTING": NEVER}
    ),
]


def gain(path: FastPath, *arguments: Any) -> float:
    """The time without a fast path over the time with it, taking turns."""
    jobs, times, answers = {}, {True: [], False: []}, set()
    for off in (False, True) * (REPEATS + 1):
        with ExitStack() as patches:
            for name, replacement in path.off.items() if off else ():
                patches.enter_context(patch(f"expert.{name}", replacement))
            jobs[off] = jobs.get(off) or path.prepare(*arguments)
            seconds, answer = timed(jobs[off])
        times[off].append(seconds)
        answers.add(repr(answer))
    if len(answers) > 1:
        raise SystemExit(f"{path.name}: switching it off changes the answers")
    return min(times[True]) / min(times[False])


def main(words: list[str]) -> None:
    print("| Fast path | Work | Gain |\n|---|---|--:|")
    with tempfile.TemporaryDirectory() as folder:
        files = list(networks.plain_files(Path(folder), Random(1)))
        for path in OF_RULES + OF_NETWORKS:
            if words and not any(word.lower() in path.name.lower() for word in words):
                continue
            if path in OF_RULES:
                ratio, work = gain(path), path.work
            else:
                ratio, work = max((gain(path, file), f"{path.work} on {file.stem}") for file in files)
            print(f"| {path.name} | {work} | {ratio:.3g} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
