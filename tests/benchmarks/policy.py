"""A business policy, one case at a time, beside ZEN and CLIPS: a scorecard, a first-match table and a price."""

import json
import random
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import clips
import zen

import expert
from tests.benchmarks.timing import Row, best, load_clips, require

Case = dict[str, Any]
Answer = tuple[str, float]
KINDS = ("clerk", "owner", "student", "retired")
GRADES = ("a", "b", "c", "d")


class Test(NamedTuple):
    """`low <= name < high`, or `name is low` where there is no `high`."""

    name: str
    low: Any
    high: int | None = None

    def rule(self) -> str:
        return f"{self.name} is {self.low}" if self.high is None else f"{self.low} <= {self.name} < {self.high}"

    def cell(self) -> str:
        return f'"{self.low}"' if self.high is None else f"[{self.low}..{self.high})"

    def pattern(self) -> str:
        if self.high is None:
            return f"({self.name} {self.low})"
        return f"({self.name} ?{self.name}&:(>= ?{self.name} {self.low})&:(< ?{self.name} {self.high}))"


class Line(NamedTuple):
    tests: tuple[Test, ...]
    outputs: dict[str, Any]


def bands(name: str, low: int, high: int, count: int, rng: random.Random) -> list[Test]:
    edges = [low, *sorted(rng.sample(range(low + 1, high), count - 1)), high]
    return [Test(name, a, b) for a, b in pairwise(edges)]


def zen_table(name: str, lines: list[Line], hit: str, **more: Any) -> dict[str, Any]:
    inputs = list(dict.fromkeys(test.name for line in lines for test in line.tests))
    rules = [
        {
            "_id": str(k),
            **dict.fromkeys(inputs, ""),
            **{test.name: test.cell() for test in line.tests},
            **{output: json.dumps(value) for output, value in line.outputs.items()},
        }
        for k, line in enumerate(lines)
    ]
    content = {
        "hitPolicy": hit,
        "inputs": [{"id": field, "field": field, "name": field} for field in inputs],
        "outputs": [{"id": field, "field": field, "name": field} for field in lines[0].outputs],
        "rules": rules,
    }
    return {"id": name, "name": name, "type": "decisionTableNode", "content": {**content, **more}}


def zen_formula(name: str, formulas: dict[str, str], **more: Any) -> dict[str, Any]:
    expressions = [{"id": key, "key": key, "value": value} for key, value in formulas.items()]
    return {"id": name, "name": name, "type": "expressionNode", "content": {"expressions": expressions, **more}}


def zen_function(*steps: dict[str, Any]) -> Callable[[Case], dict[str, Any]]:
    """The nodes in a row, run by ZEN's fastest way: an engine whose loader holds the compiled content."""
    nodes = [
        {"id": "in", "name": "in", "type": "inputNode"},
        *steps,
        {"id": "out", "name": "out", "type": "outputNode"},
    ]
    edges = [{"id": a["id"], "sourceId": a["id"], "targetId": b["id"]} for a, b in pairwise(nodes)]
    content = zen.ZenDecisionContent(json.dumps({"nodes": nodes, "edges": edges}))
    engine = zen.ZenEngine({"loader": lambda _: content})
    return lambda case: engine.evaluate("policy", case)["result"]


def first_match(lines: list[Line]) -> str:
    rules = (
        f"IF {' AND '.join(test.rule() for test in line.tests)} "
        f"THEN {' AND '.join(f'{name} is {value}' for name, value in line.outputs.items())}"
        for line in lines
    )
    return "GROUP grading (EXCLUSIVE, STRATEGY first-match):\n" + "\n".join(rules) + "\nEND\n"


def rule_text(card: list[Line], table: list[Line], amount: str = "amount") -> str:
    scoring = "".join(f"IF {line.tests[0].rule()} THEN score += {line.outputs['points']}\n" for line in card)
    return (
        f"GOAL grade, price\n{scoring}{first_match(table)}"
        f"DEFAULT grade is refer\nDEFAULT rate is 12\nIF {amount} > 0 THEN price = {amount} * rate / 100\n"
    )


def ours(text: str) -> Callable[[Case], Answer]:
    rulebase = expert.parse(text)

    def decide(case: Case) -> Answer:
        result = rulebase.run(case)
        return next(iter(result.values("grade"))), next(iter(result.values("price")))

    return decide


def in_zen(card: list[Line], table: list[Line], bonus: str = "", amount: str = "amount") -> Callable[[Case], Answer]:
    evaluate = zen_function(
        zen_table("card", card, "collect", passThrough=True, outputPath="hits"),
        zen_formula("total", {"score": f"sum(map(hits, #.points)){bonus}", "credit": "credit", "amount": amount}),
        zen_table("grading", [*table, Line((), {"grade": "refer", "rate": 12})], "first", passThrough=True),
        zen_formula("pricing", {"grade": "grade", "price": "amount * rate / 100"}),
    )

    def decide(case: Case) -> Answer:
        result = evaluate(case)
        return result["grade"], result["price"]

    return decide


def in_clips(card: list[Line], table: list[Line]) -> Callable[[Case], Answer]:
    out = [
        "(deftemplate case (slot age) (slot income) (slot years) (slot kind) (slot credit) (slot amount))",
        "(deftemplate scored (slot score) (slot credit))",
        "(defglobal ?*score* = 0 ?*grade* = refer ?*rate* = 12)",
        "(defrule total (declare (salience -1)) (case (credit ?c)) => (assert (scored (score ?*score*) (credit ?c))))",
        """(deffunction decide (?age ?income ?years ?kind ?credit ?amount) (reset)
             (assert (case (age ?age) (income ?income) (years ?years) (kind ?kind) (credit ?credit) (amount ?amount)))
             (run) (create$ ?*grade* (/ (* ?amount ?*rate*) 100)))""",
    ]
    for k, (tests, outputs) in enumerate(card):
        out.append(f"(defrule s{k} (case {tests[0].pattern()}) => (bind ?*score* (+ ?*score* {outputs['points']})))")
    for k, (tests, outputs) in enumerate(table):
        out.append(
            f"(defrule t{k} (declare (salience {-2 - k})) ?f <- (scored {' '.join(test.pattern() for test in tests)})"
            f" => (retract ?f) (bind ?*grade* {outputs['grade']}) (bind ?*rate* {outputs['rate']}))"
        )
    environment, symbols = load_clips("\n".join(out)), {kind: clips.Symbol(kind) for kind in KINDS}

    def decide(c: Case) -> Answer:
        return environment.call(
            "decide", c["age"], c["income"], c["years"], symbols[c["kind"]], c["credit"], c["amount"]
        )

    return decide


def measure(seed: int) -> Iterator[Row]:
    rng = random.Random(seed)
    tests = [
        *bands("age", 18, 90, 5, rng),
        *bands("income", 0, 200_000, 6, rng),
        *bands("years", 0, 40, 4, rng),
        *(Test("kind", kind) for kind in KINDS),
    ]
    card = [Line((test,), {"points": rng.randint(0, 50)}) for test in tests]
    table = [
        Line((score, credit), {"grade": rng.choice(GRADES), "rate": rng.randint(30, 110) / 10})
        for score in bands("score", 40, 180, 4, rng)
        for credit in bands("credit", 400, 900, 4, rng)
    ]
    cases = [
        {
            "age": rng.randrange(18, 90),
            "income": rng.randrange(200_000),
            "years": rng.randrange(40),
            "kind": rng.choice(KINDS),
            "credit": rng.randrange(300, 900),
            "amount": rng.randrange(100_000, 5_000_000) / 100,
        }
        for _ in range(2000)
    ]
    text = rule_text(card, table)
    rows = [
        compare("policy, beside ZEN", ours(text), in_zen(card, table), cases),
        compare("policy", ours(text), in_clips(card, table), cases),
    ]
    yield from rows
    yield with_date_and_record(card, table, cases, rng)
    faster, rulebase = min(row.peer for row in rows), expert.parse(text)
    untidy = [as_people_give_it(case, rng) for case in cases]
    yield Row("policy, untidy facts", faster, each(lambda case: rulebase.run(case).values("price"), untidy)[0], 0)
    yield Row("policy, with `conclusions`", faster, each(lambda case: rulebase.run(case).conclusions, cases)[0], 0)
    texts = ["\n".join(f"{name} is {value}" for name, value in case.items()) for case in cases]
    yield Row("policy, facts as text", faster, each(lambda text: rulebase.run(text).values("price"), texts)[0], 0)
    lookup = text.replace(" * rate /", " * rate * loading(?kind) /").replace("IF amount", "IF kind IS ?kind AND amount")
    lookup += "".join(f"FACT loading({kind}) is 1\n" for kind in KINDS)
    yield compare("policy with a lookup in a table", ours(lookup), in_clips(card, table), cases)._replace(target=0)
    acting = text.replace("THEN price =", "THEN DO SET price =")
    yield compare("policy with a `DO SET`", ours(acting), in_clips(card, table), cases)._replace(target=0)
    loan, applications = expert.load(Path(__file__).parents[2] / "rulebases/loan.rules"), loan_cases(rng)
    yield Row("`loan`, beside `policy`", faster, each(lambda case: loan.run(case).value("rate"), applications)[0], 1)


def each(decide: Callable[[Case], Any], cases: list[Case]) -> tuple[float, list[Any]]:
    """The time for one case, and the answers."""
    seconds, found = best(lambda: list(map(decide, cases)))
    return seconds / len(cases), found


def compare(name: str, mine: Callable[[Case], Answer], theirs: Callable[[Case], Answer], cases: list[Case]) -> Row:
    (own, found), (peer, expected) = each(mine, cases), each(theirs, cases)
    require(all(a[0] == b[0] and abs(a[1] - b[1]) < 1e-6 for a, b in zip(found, expected, strict=True)), name)
    return Row(name, peer, own, 2)


def with_date_and_record(card: list[Line], table: list[Line], cases: list[Case], rng: random.Random) -> Row:
    """The same policy on a nested record, as JSON would bring it, with ten more points for an old customer."""
    card = [Line((test._replace(name=f"applicant.{test.name}"),), outputs) for (test,), outputs in card]
    records = [
        {
            "applicant": {name: case[name] for name in ("age", "income", "years", "kind")}
            | {"since": (date(2000, 1, 1) + timedelta(rng.randrange(9000))).isoformat()},
            "loan": {"amount": case["amount"], "purpose": "car"},
            "credit": case["credit"],
        }
        for case in cases
    ]
    text = rule_text(card, table, "loan.amount") + "IF applicant.since < 2015-01-01 THEN score += 10"
    theirs = in_zen(card, table, " + (date(applicant.since) < date('2015-01-01') ? 10 : 0)", "loan.amount")
    return compare("policy with a date and a nested record, beside ZEN", ours(text), theirs, records)


def as_people_give_it(case: Case, rng: random.Random) -> Case:
    """Names and words in another spelling, one fact uncertain and one missing."""
    untidy = {name.title(): value for name, value in case.items()} | {"Kind": case["kind"].upper()}
    doubted, missing = rng.sample(sorted(untidy), 2)
    return untidy | {doubted: (untidy[doubted], 0.8), missing: None}


def loan_cases(rng: random.Random) -> list[Case]:
    return [
        {
            "age": rng.randrange(17, 80),
            "bankrupt": rng.random() < 0.05,
            "income": rng.randrange(20_000, 120_000),
            "amount": rng.randrange(1_000, 30_000),
            "credit history": rng.choice(("good", "good", "fair", "poor")),
            "employment": rng.choice(("salaried", "salaried", "self-employed", "retired")),
            "years in job": rng.randrange(20),
            "owns home": rng.random() < 0.5,
            "existing customer": rng.random() < 0.5,
        }
        for _ in range(2000)
    ]
