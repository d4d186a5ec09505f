"""What a rulebase costs without generated code: the earlier workloads, each with one rule about individuals added."""

import random
from collections.abc import Iterator

import expert
from tests.benchmarks import decisions, diagnosis
from tests.benchmarks.policy import KINDS, each, first_match, zen_function, zen_table
from tests.benchmarks.timing import Row, load_clips, require


def measure(seed: int) -> Iterator[Row]:
    rng = random.Random(seed)
    model = diagnosis.generate(1000, rng)
    cases, environment = diagnosis.cases(model, 50, rng), load_clips(diagnosis.clips_program(model))
    rulebase = expert.parse(diagnosis.rule_text(model) + "\nIF d3x0 IS ?value THEN seen(?value)")
    goal = " is ".join(model.goals[0])
    peer, expected = each(lambda case: diagnosis.clips_case(environment, case)[0], cases)
    ours, found = each(lambda case: rulebase.run(case).cf(goal), cases)
    require(all(abs(a - b) < 1e-8 for a, b in zip(found, expected, strict=True)), "diagnosis with a variable")
    yield Row("diagnosis 1000", peer, ours, 0)
    for regions in 1, 100:
        names = {"region": [f"r{k}" for k in range(regions + 1)], "kind": KINDS}  # a new value then replaces the last
        declared = "".join(f"ATTRIBUTE {name} ONE OF ({', '.join(values)})\n" for name, values in names.items())
        table, cases = decisions.rows(regions, rng), decisions.cases(regions, 20, rng)
        evaluate = zen_function(zen_table("grading", table, "first"))
        rulebase = expert.parse(declared + first_match(table) + "IF grade IS ?value THEN seen(?value)")
        peer, expected = each(lambda case, evaluate=evaluate: evaluate(case)["grade"], cases)
        ours, found = each(lambda case, rulebase=rulebase: rulebase.run(case).value("grade"), cases)
        require(found == expected, "decisions with a variable")
        yield Row(f"{len(table):,} first-match rules, beside ZEN", peer, ours, 0)
        session = rulebase.session()
        ours, found = each(lambda case, session=session: (session.tell(case), session.value("grade"))[1], cases)
        require(found == expected, "decisions in a session")
        yield Row("the same, told to a session", peer, ours, 0)
