"""One call gives what could be compiled, every diagnostic, and how each name was read."""

from expert.compile.analysis import analyse, analyse_facts
from expert.model.diagnostics import Source
from expert.program.files import Files


def analysed(text):
    return analyse(Files(Source("a.rules", text)))


def readings(analysis):
    return [f"{each.span.text}: {each.kind} {each.role}" for each in analysis.occurrences]


def test_one_mistake_hides_no_other():
    analysis = analysed("IF a\nIF b THEN c CF 7\nGROUP g (:\nRULE ok: IF d THEN e\nEND\nIF f THEN flu 0.6")
    assert [diagnostic.span.line for diagnostic in analysis.diagnostics] == [1, 2, 3, 6]
    assert [rule.name for rule in analysis.program.rules] == ["ok"]


def test_a_faulty_network_draws_no_errors_from_the_rules_that_use_it():
    analysis = analysed("NETWORK n:\nP(a) = 0.5\nP(b | a) = \nEND\nIF P(b) > 0.5 THEN c = P(a)")
    assert len(analysis.diagnostics) == 1


def test_every_name_is_listed_with_how_it_was_read():
    analysis = analysed(
        'ASK sky "?" ONE OF (clear, grey)\nLABEL clear "Fine"\nFORM "?" (sky)\nFACT age(Ann) is 3\n'
        'IF Sky is clear AND ROUND(age(?p)) > 2 THEN mood is good AND DO PRINT "{mood}"'
    )
    assert readings(analysis) == [
        *("sky: attribute declared", "clear: value declared", "grey: value declared"),
        *("clear: value tested", "sky: attribute tested", "age: attribute given", "Ann: individual given"),
        *("Sky: attribute tested", "clear: value tested", "ROUND: function tested", "age: attribute tested"),
        *("?p: variable tested", "mood: attribute concluded", "good: value concluded", "mood: attribute tested"),
    ]
    assert {each.name for each in analysis.occurrences if each.span.text.lower() == "sky"} == {"sky"}


def test_a_networks_names_are_listed_too():
    analysis = analysed("NETWORK:\nP(w) = (sun: 0.5, rain: 0.5)\nP(wet | w is rain) = 1\nP(wet | otherwise) = 0\nEND")
    assert [each.span.text for each in analysis.occurrences] == ["w", "sun", "rain", "wet", "w", "rain", "wet"]


def test_facts_are_analysed_without_changing_the_rulebase():
    program = analysed("ATTRIBUTE age NUMBER\nIF age > 3 THEN old").program
    analysis = analyse_facts(Source("a.facts", "age is old\nnew thing\nage is"), program)
    assert [diagnostic.span.line for diagnostic in analysis.diagnostics] == [1, 3]
    assert readings(analysis) == ["age: attribute given", "new thing: attribute given"]
    assert list(program.vocabulary.attributes) == ["age", "old"]
