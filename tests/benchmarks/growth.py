"""How the cost grows with ten times the work: python -m tests.benchmarks.growth [SHAPE ...]

A shape builds its input and returns the job to time. A whole run may take 20 times as long, and one
small change 3 times.
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import expert
from tests.benchmarks.timing import best

Job = Callable[[], object]
Shape = Callable[[int], Job]
WHOLE, CHANGE = 20, 3


def run(rules: str, **arguments: Any) -> Job:
    rulebase = expert.parse(rules)
    return lambda: rulebase.run(**arguments).facts


def changes(rules: str, relations: dict[str, Any], fact: Callable[[int], Any], count: int = 200) -> Job:
    session, counter = expert.parse(rules).session(relations=relations), iter(range(10**9))

    def job() -> None:
        for _ in range(count):
            session.tell(fact(next(counter)))
            session.run()

    return job


def consult(rules: str, answer: Callable[[Any], str]) -> Job:
    rulebase = expert.parse(rules)

    def job() -> None:
        consultation = rulebase.consult()
        while consultation.question:
            consultation.answer(answer(consultation.question))

    return job


def numbers(n: int) -> dict[tuple[int], int]:
    return {(k,): k * 7919 % (10 * n) for k in range(n)}


def above_the_mean(n: int) -> Job:
    staff = {"staff": [(k,) for k in range(n)], "pay": numbers(n)}
    return run("IF pay(?e) > MEAN(pay(?x) FOR staff(?x)) THEN rich(?e)", relations=staff)


def join_by_equality(n: int) -> Job:
    return run("IF code(?a) = key(?b) THEN same(?a, ?b)", relations={"code": numbers(n), "key": numbers(n)})


def join_by_range(n: int) -> Job:
    relations = {"band": [(k, 10 * k, 10 * k + 10) for k in range(n)], "size": numbers(n)}
    return run("IF band(?b, ?low, ?high) AND ?low <= size(?x) < ?high THEN within(?x, ?b)", relations=relations)


def tiers_backward(n: int) -> Job:
    tiers = "".join(f"IF x < {k + 1} THEN tier is t{k}\n" for k in range(n))
    return run(f"GOAL tier\nGROUP tiers (EXCLUSIVE):\n{tiers}END", facts={"x": 1.5}, backward=True)


def many_addends(n: int) -> Job:
    return changes("".join(f"IF x > {k} THEN score += 1\n" for k in range(n)), {}, lambda k: {"x": n - k % 9}, 3)


def counted_queue(n: int) -> Job:
    rules = "IF item(?x) THEN DO RETRACT item(?x)\nIF COUNT(?x FOR item(?x)) = 0 THEN done"
    return run(rules, relations={"item": [(k,) for k in range(n)]})


def consulting_on_individuals(n: int) -> Job:
    rules = """GOAL adult(?p)
        ASK person(?p) "Who?"
        ASK age(?p) "Age?" NUMBER
        IF person(?p) AND age(?p) > 17 THEN adult(?p)"""
    people = ", ".join(f"p{k}" for k in range(n))
    return consult(rules, lambda question: people if "person" in question.term else "30")


def consulting_on_actions(n: int) -> Job:
    return consult("".join(f'IF q{k} THEN DO PRINT "{k}"\n' for k in range(n)), lambda _: "yes")


def change_under_a_sum(n: int) -> Job:
    relations = {"order": [(k,) for k in range(n)], "amount": numbers(n)}
    return changes("IF SUM(amount(?o) FOR order(?o)) > 100 THEN big", relations, lambda k: {f"amount({k % n})": k})


def lookup_in_a_table(n: int) -> Job:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "rates.csv").write_text("zip,rate\n" + "".join(f"z{k},{k % 17}\n" for k in range(n)))
        Path(folder, "tax.rules").write_text(
            'FACTS rates FROM "rates.csv"\nIF zip IS ?z AND rates(?z, ?r) THEN tax = ?r'
        )
        rulebase = expert.load(Path(folder, "tax.rules"))
    return lambda: [rulebase.run({"zip": f"z{k}"}).values("tax") for k in range(100)]


def rank(n: int) -> Job:
    return run("IF pay(?e) IS ?p THEN rank(?e) = 1 + COUNT(?x FOR pay(?x) > ?p)", relations={"pay": numbers(n)})


def moving_threshold(n: int) -> Job:
    return changes("IF due(?t) < now THEN late(?t)", {"due": numbers(n)}, lambda k: {"now": k % 500})


def change_under_a_table(n: int) -> Job:
    tiers = "".join(f"IF {k} <= x < {k + 1} THEN price = x * {k}\n" for k in range(n))
    return changes(f"GROUP tiers (EXCLUSIVE):\n{tiers}END", {}, lambda k: {"x": k % 100})


def table_on_a_table(n: int) -> Job:
    rules = "".join(f"IF x > {k} THEN tag is v{k}\nIF tag is v{k} AND y > {k} THEN out is w{k}\n" for k in range(n))
    return changes(rules, {}, lambda k: {"x": n * (k % 2), "y": n}, 4)


SHAPES = [
    (above_the_mean, 300, WHOLE),
    (join_by_equality, 500, WHOLE),
    (join_by_range, 500, WHOLE),
    (rank, 300, WHOLE),
    (tiers_backward, 100, WHOLE),
    (many_addends, 50, WHOLE),
    (table_on_a_table, 100, WHOLE),
    (counted_queue, 400, WHOLE),
    (consulting_on_individuals, 50, WHOLE),
    (consulting_on_actions, 50, WHOLE),
    (change_under_a_sum, 2000, CHANGE),
    (moving_threshold, 2000, CHANGE),
    (change_under_a_table, 200, CHANGE),
    (lookup_in_a_table, 1000, CHANGE),
]


def report(shapes: list[tuple[Shape, int, int]]) -> int:
    steep = []
    for shape, n, most in shapes:
        small, large = (best(shape(size))[0] for size in (n, 10 * n))
        print(
            f"{shape.__name__:<28} {small * 1e3:9.2f} ms {large * 1e3:9.2f} ms {large / small:6.1f}x  at most {most}x"
        )
        if large > most * small:
            steep.append(shape.__name__)
    print(f"{len(shapes) - len(steep)} of {len(shapes)} grow as they should", *steep, sep="; ")
    return int(bool(steep))


if __name__ == "__main__":
    sys.exit(report([row for row in SHAPES if row[0].__name__ in sys.argv[1:] or len(sys.argv) == 1]))
