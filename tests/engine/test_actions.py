"""The lazy agenda fires what a naive production system would, in the same order."""

from itertools import product
from random import Random

import pytest
from hypothesis import given, settings

import expert
from tests.generators import seeds, term

PEOPLE = ("a", "b", "c", "d")
ARITIES = {"p": 1, "q": 1, "r": 2, "s": 2}
PHASES = ("one", "two")
LIMIT = 60


def random_rule(rng):
    def atom(names):
        name = rng.choice(list(ARITIES))
        return name, tuple(rng.choice(names if names and rng.random() < 0.9 else PEOPLE) for _ in range(ARITIES[name]))

    conditions = [atom(["?x", "?y", "?z"]) for _ in range(rng.randint(1, 3))]
    conditions[:0] = [("phase", (rng.choice(PHASES),))] * (rng.random() < 0.6)
    names = sorted({arg for _, args in conditions for arg in args if arg[0] == "?"})
    actions = [(rng.choice(("ASSERT", "ASSERT", "RETRACT")), atom(names)) for _ in range(rng.choice((1, 1, 1, 2)))]
    exceptions = [atom([*names, "?_"]) for _ in range(rng.choice((0, 1)))]
    if rng.random() < 0.4:  # the usual guard against doing a thing twice
        name, args = actions[0][1]
        exceptions.append((name, (args[0], *(rng.choice((arg, "?_")) for arg in args[1:]))))
    actions += [("SET", ("phase", (rng.choice(PHASES),)))] * (rng.random() < 0.3)
    return rng.choice((0, 0, 1)), conditions, exceptions, actions


def text(atom):
    return f"phase is {atom[1][0]}" if atom[0] == "phase" else term(*atom)


def rule_text(place, rule):
    priority, conditions, exceptions, actions = rule
    premise = " AND ".join(map(text, conditions)) + "".join(f" UNLESS {text(e)}" for e in exceptions)
    return f"RULE {place} (PRIORITY {priority}): IF {premise} THEN " + " AND ".join(
        f"DO {v} {text(a)}" for v, a in actions
    )


def naive_run(rules, facts, strategy):
    """The facts from oldest to newest, and the rules fired; None if it goes on too long."""
    ages, clock, done, last, fired = {fact: k for k, fact in enumerate(facts)}, len(facts), set(), {}, []

    def ground(atom, binding):
        return atom[0], tuple(binding.get(arg, arg) for arg in atom[1])

    def exists(name, args):
        return any(n == name and all(a in ("?_", b) for a, b in zip(args, row, strict=True)) for n, row in ages)

    def conflict_set():
        for place, (priority, conditions, exceptions, _) in enumerate(rules):
            names = sorted({arg for _, args in conditions for arg in args if arg[0] == "?"})
            for people in product(PEOPLE, repeat=len(names)):
                binding = dict(zip(names, people, strict=True))
                used = tuple(ages.get(ground(atom, binding)) for atom in conditions)
                if None in used or (place, used) in done or any(exists(*ground(e, binding)) for e in exceptions):
                    continue
                keys = {
                    "first-match": 0,
                    "recency": [*sorted(-age for age in used), 1],
                    "specificity": -len(conditions) - len(exceptions),
                    "refractoriness": last.get(place, -1),
                }
                yield -priority, keys[strategy], place, sorted(used), used, binding

    while best := min(conflict_set(), default=None, key=lambda match: match[:5]):
        _, _, place, _, used, binding = best
        if len(fired) == LIMIT:
            return None
        done.add((place, used))
        last[place] = len(fired)
        fired.append(str(place))
        for verb, atom in rules[place][3]:
            fact = ground(atom, binding)
            for old in [
                f
                for f in ages
                if (verb == "RETRACT" and f == fact) or (verb == "SET" and f[0] == "phase" and f != fact)
            ]:
                del ages[old]
            if verb != "RETRACT" and fact not in ages:
                ages[fact] = clock = clock + 1
    return list(ages), fired


@settings(max_examples=max(300, settings.default.max_examples))
@given(seeds)
def test_actions_fire_as_in_a_naive_production_system(seed):
    rng = Random(seed)
    rules = [random_rule(rng) for _ in range(rng.randint(1, 4))]
    every = [(name, args) for name, arity in ARITIES.items() for args in product(PEOPLE, repeat=arity)]
    crowded = rng.sample(list(ARITIES), rng.randint(2, 4))
    facts = [("phase", ("one",)), *(fact for fact in every if fact[0] in crowded and rng.random() < 0.6)]
    rng.shuffle(facts)
    strategy = rng.choice(("first-match", "recency", "recency", "specificity", "refractoriness"))
    rulebase = expert.parse("\n".join(rule_text(place, rule) for place, rule in enumerate(rules)))
    expected = naive_run(rules, facts, strategy)
    if expected is None:
        with pytest.raises(expert.LimitError):
            rulebase.run(map(text, facts), strategy=strategy, limit=LIMIT)
        return
    result = rulebase.run(map(text, facts), strategy=strategy, limit=LIMIT)
    oldest_first = sorted(result.facts, key=lambda fact: result.case.memory.age(*fact.statement))
    assert list(map(str, oldest_first)) == list(map(text, expected[0]))
    assert [firing.rule for firing in result.trace] == expected[1]


@pytest.mark.parametrize(
    "rules",
    [
        "IF e(?a, ?b) UNLESS pick(?a, ?_) THEN DO ASSERT pick(?a, ?b)",  # a firing blocks others
        "IF e(?a, ?b) AND from(?a) THEN DO ASSERT from(?b + 100)",
        "IF pick(?a, ?b) AND ?b < 40 THEN DO ASSERT pick(?a, ?b + 10)",  # a firing gives rise to another
        "IF e(?a, ?b) THEN DO ASSERT got(?a, ?b)\nRULE (PRIORITY 1): IF got(?_, ?_) THEN DO HALT",
        "IF e(?a, ?b) THEN DO ASSERT got(?a, ?b)\nIF got(?a, ?b) THEN DO RETRACT e(?a, ?_)",
        "IF e(?a, ?b) THEN DO ASSERT got(?a, ?b)\nIF got(?a, ?b) THEN seen\nRULE (PRIORITY 1): IF seen THEN DO HALT",
        "IF e(?a, ?b) AND from(?a) THEN DO RETRACT from(?a) AND DO ASSERT got(?a, ?b) AND DO ASSERT from(?b + 70)",
        "IF pick(?a, ?b) AND ?b < 40 THEN DO ASSERT pick(?a, ?b + 10) AND DO ASSERT got(?a, ?b)",
        "IF e(?a, ?b) AND COUNT(?x FOR e(?x, ?_)) > 9 THEN DO RETRACT e(?a, ?b) AND DO ASSERT got(?a, ?b)",
        "IF e(?a, ?b) AND ABS(?a - ?b) > 1 AND from(?c) THEN DO RETRACT e(?a, ?_) AND DO ASSERT got(?c, ?b)",
    ],
)
@pytest.mark.parametrize("strategy", ["first-match", "recency"])
def test_shortcuts_fire_as_the_whole_conflict_set_would(rules, strategy):
    """A meta-rule that never applies makes the agenda rank every match for every choice."""
    pairs = [(a, b) for a in range(9) for b in range(4)]
    relations = {"from": range(9), "e": pairs} | ({"pick": pairs} if rules.startswith("IF pick") else {})

    def history(text):
        result = expert.parse(text).run(relations=relations, strategy=strategy)
        given = [fact for fact in result.facts if fact.given]
        return list(map(str, sorted(given, key=lambda fact: result.case.memory.age(*fact.statement))))

    assert history(rules) == history(f"{rules}\nMETA idle: IF never THEN DO STRATEGY specificity")


def test_an_endless_loop_names_its_rules():
    rulebase = expert.parse("""
        FACT n is 0
        RULE start (PRIORITY 1): IF go THEN DO PRINT "go"
        RULE up: IF n is 0 THEN DO SET n = 1
        RULE down: IF n is 1 THEN DO SET n = 0""")
    with pytest.raises(expert.LimitError, match=r"these rules loop: up, down\n"):
        rulebase.run("go", limit=500)


@pytest.mark.parametrize(
    "rule",
    ["IF n(?k) THEN n(?k + 1)", "IF n(?a) AND n(?b) THEN n(?a + ?b)", "IF n(?k) AND ?j = ?k + 1 THEN n(?j)"],
)
@pytest.mark.parametrize("backward", [False, True])
def test_an_endless_derivation_meets_the_limit(rule, backward):
    with pytest.raises(expert.LimitError, match="this rule loops: 1"):
        expert.parse(rule).run("n(1)", limit=300, backward=backward)


def test_recursion_that_computes_nothing_is_not_counted():
    rulebase = expert.parse("IF e(?a, ?b) THEN t(?a, ?b) CF 0.9\nIF e(?a, ?b) AND t(?b, ?c) THEN t(?a, ?c) CF 0.99")
    assert len(rulebase.run(relations={"e": [(k, k + 1) for k in range(30)]}, limit=5).rows("t")) == 465


def test_a_term_read_by_an_action_is_not_part_of_its_match():
    rulebase = expert.parse('FACT score is 1\nIF late THEN DO SET score = score + 10 AND DO PRINT "now {score} {x}"')
    assert rulebase.run("late").output == ["now 11 {x}"]


def test_an_action_on_an_unknown_term_names_the_rule():
    with pytest.raises(expert.InputError, match=r"rule 1 cannot SET: score \+ 10 is unknown"):
        expert.parse("IF late THEN DO SET score = score + 10").run("late")


def test_an_asserted_statement_takes_the_premise_certainty_and_stays():
    session = expert.parse("IF smoke THEN DO ASSERT alarm CF 0.5").session("smoke CF 0.8")
    assert session.ask("alarm") == 0.4
    session.retract("smoke")
    assert session.ask("alarm") == 0.4


def test_a_changed_conclusion_is_a_new_fact_and_an_unchanged_one_is_not():
    session = expert.parse('IF a OR b THEN m\nIF m THEN DO PRINT "seen"').session("a CF 0.5")
    counts = []
    for fact in ("b CF 0.4", "b CF 0.9", "b CF 0.9"):
        session.run()
        session.tell(fact)
        counts.append(len(session.output))
    assert counts == [1, 2, 2]


def test_a_registered_function_is_called_once_even_if_the_trace_is_read():
    calls = []
    rulebase = expert.parse('IF age(?p) IS ?a THEN DO CALL send_note(?p, ?a + 1, "Hi")')
    result = rulebase.run("age(Ann) is 3", functions={"Send Note": lambda *args: calls.append(args)})
    assert result.trace[0].actions == ["CALL send_note(Ann, 4, Hi)"]
    assert calls == [("Ann", 4, "Hi")]
    with pytest.raises(expert.InputError, match="not a registered function"):
        rulebase.run("age(Ann) is 3")


def test_backward_chaining_fires_no_action():
    result = expert.parse('IF a THEN b AND DO PRINT "x"').run("a", backward=True)
    assert (result.cf("b"), result.output) == (1, [])


def test_meta_rules_steer_actions_and_are_named_in_the_trace():
    result = expert.parse("""
        RULE one: IF a THEN DO PRINT "one"
        RULE two: IF a AND b THEN DO PRINT "two"
        META later: IF rule tests(?r, a) UNLESS rule tests(?r, b) THEN DO DEFER ?r CF 0.5""").run("a\nb")
    assert result.output == ["two", "one"]
    assert result.trace[0].reason == "meta-rule later"


def test_a_meta_rule_sees_only_what_has_been_concluded_so_far():
    result = expert.parse("""
        RULE first: IF a THEN x CF 0.9
        RULE alarm: IF a THEN critical CF 0.8
        RULE third: IF a THEN y CF 0.7
        RULE treat: IF a THEN treatment CF 0.1
        META urgent: IF critical AND rule concludes(?r, treatment) THEN DO PREFER ?r""").run("a")
    assert [firing.rule for firing in result.trace] == ["first", "alarm", "treat", "third"]


@pytest.mark.parametrize("backward", [False, True])
def test_an_exclusive_group_waits_for_the_premise_of_a_meta_rule(backward):
    rulebase = expert.parse("""
        GROUP g (EXCLUSIVE PER ?p):
          RULE usual: IF patient(?p) THEN ward(?p) is general CF 0.9
          RULE care: IF patient(?p) AND frail(?p) THEN ward(?p) is intensive CF 0.5
        END
        IF surge THEN crisis
        META m: IF crisis AND rule concludes(?r, ward, intensive) THEN DO PREFER ?r""")
    facts = ["patient(a)", "patient(b)", "frail(a)"]
    assert rulebase.run(facts, backward=backward).values("ward(a)") == {"general": 0.9}
    result = rulebase.run([*facts, "surge"], backward=backward)
    assert (result.values("ward(a)"), result.values("ward(b)")) == ({"intensive": 0.5}, {"general": 0.9})
