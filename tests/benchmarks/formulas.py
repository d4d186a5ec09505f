"""Policies that are mostly arithmetic, one case at a time beside ZEN: tax brackets, a ratio, and an order's lines."""

import random
from collections.abc import Iterator
from itertools import pairwise

import expert
from tests.benchmarks.policy import Case, each, zen_formula, zen_function
from tests.benchmarks.timing import Row, require

# United States federal income tax for a single filer in 2024.
DEDUCTION, RATES = 14_600, (10, 12, 22, 24, 32, 35, 37)
EDGES = (0, 11_600, 47_150, 100_525, 191_950, 243_725, 609_350, 10**9)
BRACKETS = [
    (low, high, rate / 100, sum((b - a) * r for (a, b), r in zip(pairwise(EDGES[: k + 1]), RATES, strict=False)) / 100)
    for k, ((low, high), rate) in enumerate(zip(pairwise(EDGES), RATES, strict=True))
]
TAXABLE = f"LET taxable = MAX(0, income - {DEDUCTION})\n"


def compare(name: str, text: str, steps: list[dict], cases: list[Case]) -> Row:
    rulebase, evaluate = expert.parse(text), zen_function(*steps)
    peer, expected = each(lambda case: evaluate(case)["due"], cases)
    ours, found = each(lambda case: rulebase.run(case).value("due"), cases)
    require(all(abs(a - b) < 1e-6 for a, b in zip(found, expected, strict=True)), name)
    return Row(f"{name}, beside ZEN", peer, ours, 0)


def zen_brackets() -> list[dict]:
    rules = [
        {"_id": str(low), "taxable": f"[{low}..{high})", "due": f"{base} + (taxable - {low}) * {rate}"}
        for low, high, rate, base in BRACKETS
    ]
    inputs, outputs = ([{"id": name, "name": name, "field": name}] for name in ("taxable", "due"))
    content = {"hitPolicy": "first", "inputs": inputs, "outputs": outputs, "rules": rules}
    table = {"id": "tax", "name": "tax", "type": "decisionTableNode", "content": content}
    return [zen_formula("taxable", {"taxable": f"max([0, income - {DEDUCTION}])"}), table]


def measure(seed: int) -> Iterator[Row]:
    rng = random.Random(seed)
    incomes = [{"income": round(rng.lognormvariate(11.2, 1), 2)} for _ in range(1000)]
    rows = "".join(f"| [{a}..{b}) | {base} + (taxable - {a}) * {rate} |\n" for a, b, rate, base in BRACKETS)
    table = f"{TAXABLE}DECISIONS tax:\n| IF taxable | THEN due |\n{rows}END"
    yield compare("tax brackets in a decision table", table, zen_brackets(), incomes)
    facts = "".join(f"FACT bracket{bracket}\n" for bracket in BRACKETS)
    rule = "IF bracket(?a, ?b, ?rate, ?base) AND ?a <= taxable < ?b THEN due = ?base + (taxable - ?a) * ?rate"
    yield compare("tax brackets as facts", TAXABLE + facts + rule, zen_brackets(), incomes)

    formula = "5.5 + (100 - debt / income * 100) * 0.05"
    debts = [{"debt": rng.randrange(3000), "income": rng.randrange(2000, 12_000)} for _ in range(1000)]
    yield compare("four operations on a quotient", f"LET due = {formula}", [zen_formula("f", {"due": formula})], debts)

    orders = [
        {"lines": [{"price": rng.randrange(100, 9000) / 100, "count": rng.randint(1, 12)} for _ in range(5)]}
        for _ in range(1000)
    ]
    total = zen_formula("total", {"due": "sum(map(lines, #.price * #.count))"})
    yield compare("a sum over five lines", "LET due = SUM(?i.price * ?i.count FOR lines IS ?i)", [total], orders)
