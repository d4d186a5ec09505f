"""What the engine does only for large tables gives the naive answer, at first and after any changes."""

import re
from datetime import date, datetime, timedelta
from random import Random

import pytest
from hypothesis import given, settings

import expert
from expert.engine.query.range_tree import End, RangeTree
from tests.engine import comparisons, test_one_answer
from tests.engine.comparisons import NUMBERS, YES_NO, fact_texts, term, with_conclusions
from tests.generators import seeds

pytestmark = pytest.mark.usefixtures("tables_count_as_large")
fewer = settings(max_examples=settings.default.max_examples // 2)

test_forward = test_one_answer.test_forward_in_any_order_and_under_any_strategy
test_backward = test_one_answer.test_backward_from_any_goal
test_tells_and_retracts = test_one_answer.test_any_run_of_tells_and_retracts_equals_a_fresh_run


def draw(seed, count=4):
    rng = Random(seed)
    rules, doubt = comparisons.rules(rng, count), rng.choice((0, 0.2))
    lines = [*comparisons.declarations(), *(f"IF {rule.premise.text} THEN {rule.conclusion}" for rule in rules)]
    return rng, rules, lines, comparisons.facts(rng, doubt), doubt


def concluded(view):
    return {(f.attribute, f.args): {True: f.cf} for f in view.facts if f.attribute.startswith("out")}


def expected(rules, facts):
    return {key: values for key, values in with_conclusions(rules, facts).items() if key not in facts}


def change(rng, session, facts, doubt):
    """Replace what is known of a few terms. Some are put back before anything is concluded."""
    chosen = [rng.choice([key for key in facts if key[0] == name]) for name in rng.choices([*YES_NO, *NUMBERS], k=3)]
    changes = [(key, comparisons.values(rng, key[0], doubt)) for key in chosen[: rng.randint(1, 3)]]
    for key, values in changes + [(key, facts[key]) for key, _ in changes[:-1] if rng.random() < 0.4]:
        facts[key] = values
        session.retract(term(*key))
        session.tell(fact_texts({key: values}))


@given(seeds)
def test_comparisons_and_aggregates_follow_changes(seed):
    rng, rules, lines, facts, doubt = draw(seed)
    rulebase = expert.parse("\n".join(lines))
    session = rulebase.session(fact_texts(facts))
    for _ in range(10):
        assert concluded(session) == expected(rules, facts)
        change(rng, session, facts, doubt)
    goals = [rule.conclusion for rule in rules]
    assert concluded(rulebase.run(fact_texts(facts), backward=True, goals=goals)) == expected(rules, facts)


@fewer
@given(seeds)
def test_each_new_match_of_a_rule_with_actions_fires(seed):
    rng, (*rules, acting), lines, facts, doubt = draw(seed, 2)
    lines[-1] = f"IF {acting.premise.text} THEN DO CALL note({', '.join(acting.variables)})"
    fired, ever = [], set()
    session = expert.parse("\n".join(lines)).session(fact_texts(facts), functions={"note": lambda *x: fired.append(x)})
    for _ in range(10):
        session.run()
        now = set(acting.matches(with_conclusions(rules, facts)))
        assert now - ever <= set(fired) <= now  # refraction may hold back a match that returns
        ever, fired[:] = ever | now, []
        change(rng, session, facts, doubt)


@fewer
@given(seeds)
def test_a_session_lacks_a_required_input_just_when_a_backward_run_does(seed):
    rng, _, lines, facts, doubt = draw(seed, 2)
    rulebase = expert.parse("\n".join(lines).replace("a(?x) NUMBER", "a(?x) NUMBER REQUIRED"))
    session = rulebase.session(fact_texts(facts))

    def complaint(run):
        try:
            run()
        except expert.InputError as error:
            return sorted(re.findall(r"a\(\d\)", error.diagnostics[0].message))
        return None

    for _ in range(10):
        assert complaint(session.run) == complaint(lambda: rulebase.run(fact_texts(facts), backward=True))
        change(rng, session, facts, doubt)


@fewer
@given(seeds)
def test_cases_that_share_conclusions_do_not_see_one_anothers_facts(seed):
    rng, rules, lines, facts, doubt = draw(seed)
    given_by_cases = rng.sample([*YES_NO, *NUMBERS], 2)
    own = {key: {} if key[0] in given_by_cases else values for key, values in facts.items()}
    rulebase = expert.parse("\n".join([*lines, *(f"FACT {text}" for text in fact_texts(own))]))
    cases = []
    for _ in range(4):
        more = {key: comparisons.values(rng, key[0], doubt) for key in own if key[0] in given_by_cases}
        more = more if rng.random() < 0.5 else {}
        cases.append((rulebase.session(fact_texts(more)), own | more))
        for session, facts in cases:
            if rng.random() < 0.5:
                change(rng, session, facts, doubt)
            assert concluded(session) == expected(rules, facts)


@fewer
@given(seeds)
def test_a_range_tree_tallies_any_range_as_it_grows_and_shrinks(seed):
    rng = Random(seed)
    rows = {(k, rng.randrange(40), rng.randrange(50)): 1.0 for k in range(rng.randrange(30))}
    sums, intervals = RangeTree("SUM", rows), RangeTree("MAX", rows)
    for step in range(150):
        if rows and rng.random() < (0.2, 0.95, 0.2)[step // 50]:
            del rows[row := rng.choice(list(rows))]
            sums.remove(row), intervals.remove(row)
        else:
            rows[row := (100 + step, rng.randrange(-5, 45), rng.randrange(50))] = 1.0
            sums.add(row, 1.0), intervals.add(row, 1.0)
        low, high = rng.randrange(40), rng.randrange(40)
        assert sums.within(End(low, False), End(high, True)).result() == (
            sum(v for _, k, v in rows if low < k <= high),
        )
        assert sums.within(None, End(high, False)).result() == (sum(v for _, k, v in rows if k < high),)
        assert {row for row in rows if row[1] <= high and row[2] >= low} <= dict(
            intervals.overlapping(low, high)
        ).keys()


def day(moment):
    return moment.date() if isinstance(moment, datetime) else moment


@pytest.mark.parametrize("times", [0, 0.5, 1])
@pytest.mark.parametrize(
    ("test", "holds"),
    [
        ("sent(?x) = paid(?y)", lambda days: days == 0),
        ("DAYS(sent(?x), paid(?y)) = 2", lambda days: days == 2),
        ("0 <= DAYS(sent(?x), paid(?y)) < 3", lambda days: 0 <= days < 3),
        ("ABS(DAYS(sent(?x), paid(?y))) <= 1.5", lambda days: abs(days) <= 1),
        ("DAYS(paid(?y), sent(?x)) > 4", lambda days: days < -4),
    ],
)
def test_a_join_on_dates_loses_no_pair(test, holds, times):
    rng, start = Random(1), date(2024, 2, 25)
    sent = {(k,): start + timedelta(rng.randrange(9)) for k in range(20)}
    paid = {(k,): start + timedelta(rng.randrange(9)) for k in range(20)}
    paid |= {k: datetime(d.year, d.month, d.day, rng.randrange(24)) for k, d in paid.items() if rng.random() < times}
    rules = f"ATTRIBUTE sent(?x) DATE\nATTRIBUTE paid(?x) DATE\nIF {test} THEN pair(?x, ?y)"
    found = expert.parse(rules).run(relations={"sent": sent, "paid": paid}).rows("pair")
    assert sorted(found) == [x + y for x in sent for y in paid if holds((day(paid[y]) - sent[x]).days)]
