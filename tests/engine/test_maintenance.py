"""Truth maintenance where a cycle, or the age of a fact, could keep alive what should go."""

import pytest

import expert

CYCLE = "IF a THEN b CF 0.9\nIF b THEN a\n"


@pytest.mark.parametrize(
    ("rules", "before", "change"),
    [
        ("IF e UNLESS x THEN a", "e", "x"),
        ("IF e AND x IS UNKNOWN THEN a", "e", "x"),
        ("IF COUNT(?x FOR p(?x)) < 1 THEN a", "", "p(1)"),
        ("IF e THEN a CF 0.8\nIF x THEN a CF -0.5", "e", "x"),
        ("IF e THEN a CF 0.8\nIF x THEN b CF -0.9", "e", "a CF 0.95"),
        ("IF x THEN a CF -0.5", "x\na CF 0.3", "a CF 0.9"),
        ("IF x THEN a CF -0.5\nIF e THEN b CF 0.1", "x\na CF 0.3", "e\na CF 0.9"),
    ],
)
def test_a_new_fact_can_weaken_a_cycle(rules, before, change):
    for cycle in (CYCLE, "IF a THEN b\nIF b THEN a\n", "IF a THEN a\n"):
        rulebase = expert.parse(cycle + rules)
        session = rulebase.session(before)
        session.run()
        session.tell(change)
        fresh = rulebase.run([before, change])
        assert (session.ask("a"), session.ask("b")) == (fresh.cf("a"), fresh.cf("b"))


def test_an_answer_taken_back_leaves_nothing_in_a_cycle():
    consultation = expert.parse(CYCLE + "IF e THEN a\nIF b AND q THEN g\nGOAL g").consult()
    consultation.answer("yes")
    assert consultation.question.term == "q"
    consultation.undo()
    consultation.answer("no")
    assert consultation.question is None


def test_a_fact_told_again_can_win_an_exclusive_group_by_recency():
    rules = "GROUP g (EXCLUSIVE, STRATEGY recency):\nIF a THEN pick is a\nIF b THEN pick is b\nEND"
    session = expert.parse(rules).session("a\nb")
    assert session.values("pick") == {"b": 1}
    session.retract("a")
    session.tell("a")
    assert session.values("pick") == {"a": 1}


@pytest.mark.parametrize("weak", ["e(1, 2) CF 0.5, e(2, 3)", "e(1, 2), e(2, 3) CF 0.5"])
def test_a_closure_over_uncertain_facts_keeps_their_certainty(weak):
    rulebase = expert.parse("IF e(?a, ?b) THEN t(?a, ?b)\nIF e(?a, ?b) AND t(?b, ?c) THEN t(?a, ?c)")
    assert rulebase.run(weak).cf("t(1, 3)") == 0.5


def test_a_total_follows_its_addends():
    session = expert.parse("IF bought(?p, ?_, ?n) THEN spent(?p) += ?n").session("bought(a, 1, 5), bought(a, 2, 5)")
    assert session.values("spent(a)") == {10: 1}
    session.tell("bought(a, 3, 0.1), bought(b, 1, 1)")
    session.retract("bought(a, 1, 5)")
    assert (session.values("spent(a)"), session.values("spent(b)")) == ({5.1: 1}, {1: 1})


def test_a_threshold_that_moves_together_with_a_join_on_it():
    rules = "IF event(?e, ?t) AND task(?k, ?u) AND ?u = ?t + 1 AND ?t < clock THEN late(?k)"
    session = expert.parse(rules).session("event(e, 5), task(k, 6), clock is 9")
    for clock in (10, 11):
        session.tell({"clock": clock})
        assert session.ask("late(k)") == 1
    session.tell({"clock": 0})
    session.retract("event(e, 5)")
    assert session.ask("late(k)") == 0


def test_a_statement_read_both_for_all_matches_and_for_each():
    session = expert.parse("IF (flag OR other) AND p(?x) AND (flag OR q(?x)) THEN c(?x)").session("p(1), q(1), flag")
    for change, fact, cf in [
        ("tell", "other", 1),
        ("retract", "other", 1),
        ("retract", "flag", 0),
        ("tell", "other", 1),
    ]:
        session.run()
        getattr(session, change)(fact)
        assert session.ask("c(1)") == cf
