"""What holds of every proof and why-not, on random rulebases and on large ones."""

import json
import re
from graphlib import TopologicalSorter
from html.parser import HTMLParser
from math import prod
from random import Random

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import expert
from expert.explain.how import DEEPEST, MOST_MATCHES
from expert.explain.why_not import MOST_RULES
from tests import generators
from tests.explain.scenes import SCENES
from tests.generators import PEOPLE, fact_text, seeds, statement_text

pytestmark = pytest.mark.filterwarnings("ignore::expert.inputs.records.UnusedFactWarning")


def steps(explanation):
    return [step for _, _, step in explanation.outline()]


def random_case(seed, variables):
    rng = Random(seed)
    model = generators.model(rng, variables)
    try:
        return rng, model, expert.parse(model.text()).run([fact_text(fact) for fact in generators.facts(rng, model)])
    except expert.InputError:
        assume(False)


def rests_on(explanation):
    """For each statement that is proved, the statements that its proof uses."""
    graph, stack = {}, [(None, section) for section in explanation.sections]
    while stack:
        above, step = stack.pop()
        if step.kind == "statement" and step.remark != "not needed":
            graph.setdefault(above, set()).add(step.text)
            above = step.text
        stack += [(above, child) for child in step.children]
    return graph


def sums(step):
    """The `... = figure` pairs in a step, as Python."""
    for text in (step.remark, *step.notes):
        if "..." not in text and (
            found := re.search(r"(?:^|[=:] )((?:min|max|[-+/×(), .\de])+) = (-?[\d.e-]+)(?:$|,)", text)
        ):
            yield found[1].replace("×", "*").replace(")(", ")*("), float(found[2])


@given(seeds, st.booleans())
def test_a_proof_adds_up_and_is_never_circular(seed, variables):
    _, _, result = random_case(seed, variables)
    for finding in [each for each in result.conclusions if each.cf > 0][:8]:
        proof = result.how(str(finding))
        assert proof.cf == pytest.approx(finding.cf)
        TopologicalSorter(rests_on(proof)).prepare()
        for written, figure in (pair for step in steps(proof) for pair in sums(step)):
            assert eval(written) == pytest.approx(figure, abs=0.02), str(proof)


@given(seeds, st.booleans())
def test_a_rule_that_did_not_fire_shows_a_condition_that_failed(seed, variables):
    rng, model, result = random_case(seed, variables)
    for attribute in model.attributes.values():
        args = tuple(rng.choice(PEOPLE) for _ in range(attribute.arity))
        statement = statement_text(attribute.name, args, rng.choice(attribute.values))
        if result.case.engine.program.vocabulary.find(attribute.name) and result.cf(statement) <= 0:
            explanation = result.why_not(statement)
            root = explanation.sections[0]
            assert not root.holds and (root.children or root.notes or root.remark), str(explanation)
            for step in steps(explanation):
                assert "its premise holds" not in step.remark, str(explanation)
                if step.remark == "did not fire":
                    assert not all(child.holds for child in step.children), str(explanation)


def test_mb_and_md_are_the_textbook_products():
    cfs = (0.3, 0.5, 0.2, -0.4, -0.1)
    rules = "\n".join(f"IF e{k} THEN h CF {cf}" for k, cf in enumerate(cfs))
    notes = expert.parse(rules).run({f"e{k}": True for k in range(5)}).how("h").sections[0].notes
    assert notes[0] == f"MB = 1 - (1 - 0.3)(1 - 0.5)(1 - 0.2) = {1 - prod((0.7, 0.5, 0.8)):.4g}"
    assert notes[1] == "MD = 1 - (1 - 0.4)(1 - 0.1) = 0.46"
    assert notes[3].endswith("(0.72 - 0.46) / (1 - 0.46) = 0.4815")


def test_a_chain_of_20000_rules():
    size = 20_000
    rulebase = expert.parse("\n".join(f"IF s{k} THEN s{k + 1}" for k in range(size)))
    for explanation in rulebase.run("s0").how(f"s{size}"), rulebase.run().why_not(f"s{size}"):
        outline = list(explanation.outline())
        assert sum(step.kind == "rule" for _, _, step in outline) == size
        assert len(outline) < 2.5 * size
        assert max(len(branch) for branch, _, _ in outline) <= 6 * DEEPEST
        assert outline[-1][2].text == "s0"
    assert len(json.dumps(explanation.to_json())) < 500 * size


@pytest.mark.parametrize("facts", ["a0\nb0", ""])
def test_a_shared_part_stands_once(facts):
    rules = "\n".join(f"IF a{k} AND b{k} THEN a{k + 1} AND b{k + 1}" for k in range(60))
    found = steps(expert.parse(rules).run(facts).how("a60"))
    assert sum(step.kind == "rule" for step in found) == 119
    assert {"explained above", "explained below"} <= {step.remark.rpartition(", ")[2] for step in found}


def test_a_long_recursive_proof():
    rules = "IF link(?a, ?b) AND reached(?a) THEN reached(?b)\nIF start(?a) THEN reached(?a)"
    links = [(k, k + 1) for k in range(2000)] + [(k + 1, k) for k in range(2000)]
    result = expert.parse(rules).run("start(0)", relations={"link": links})
    assert sum(step.kind == "rule" for step in steps(result.how("reached(2000)"))) == 2001
    assert result.how("reached(?x)").sections[-1].text.startswith(f"{2001 - MOST_MATCHES:,} more statements fit")


@pytest.mark.parametrize("seed", range(6))
def test_a_proof_from_a_few_matches_is_never_circular(seed, monkeypatch):
    monkeypatch.setattr("expert.explain.supports.MOST_WEIGHED", 0)
    rng = Random(seed)
    roads = [(k, (k + 1) % 15) for k in range(15)] + [(rng.randrange(15), rng.randrange(15)) for _ in range(10)]
    rulebase = expert.parse("IF road(?x, ?y) THEN way(?x, ?y)\nIF way(?x, ?y) AND way(?y, ?z) THEN way(?x, ?z)")
    result = rulebase.run(relations={"road": rng.sample(roads, len(roads))})
    for end in range(15):
        proof = result.how(f"way(0, {end})")
        TopologicalSorter(rests_on(proof)).prepare()
        assert all(step.children or "given" in step.remark or "explained" in step.remark for step in steps(proof))


def test_a_wide_why_not_says_where_it_stopped():
    rules = [f"IF m{k} THEN goal" for k in range(5)] + [f"IF x{k}y{j} THEN m{k}" for k in range(5) for j in range(10)]
    explanation = expert.parse("\n".join(rules)).run().why_not("goal")
    assert sum(step.kind == "rule" for step in steps(explanation)) == 5 + MOST_RULES
    assert str(explanation).count("10 rules bear on it") == 3


def test_an_action_in_a_session_is_not_passed_off_as_given():
    session = expert.parse("RULE ring: IF smoke THEN DO ASSERT alarm").session()
    session.tell("smoke")
    assert str(session.how("alarm")) == "alarm: CF 1, asserted\n└─ by an action of rule ring: CF 1"


def test_a_value_that_an_action_replaced():
    result = expert.parse("FACT phase is one\nRULE on: IF phase is one THEN DO SET phase IS two").run()
    assert "rule on: set phase to two in cycle 1" in str(result.why_not("phase is one"))


def test_a_fuzzy_number_with_no_input():
    text = str(expert.parse(SCENES["fuzzy"].rules).run().why_not("tip is 5"))
    assert "service: unknown" in text and "centroid" not in text


def test_backward_results_are_explained_alike():
    rulebase = expert.parse("IF a THEN b CF 0.5\nIF b AND c THEN d\nIF b AND e THEN f")
    for statement in "d", "f":
        assert str(rulebase.run("a\nc", backward=True).how(statement)) == str(rulebase.run("a\nc").how(statement))


HOSTILE = "<script>x</script> *b* [l](u) $1$ \x1b[2J"


@pytest.fixture
def hostile():
    return expert.parse(f'IF "{HOSTILE}" THEN "- 1. risk" BECAUSE "{HOSTILE}"').run(f'"{HOSTILE}"').how('"- 1. risk"')


def test_text_stays_text_in_a_notebook(hostile):
    tags, parser = set(), HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.add(tag)
    parser.feed(hostile._repr_html_())
    assert tags == {"ul", "li", "b", "br", "small", "span"}
    assert "\x1b" not in hostile._repr_html_() + repr(hostile)


def test_text_stays_text_in_markdown(hostile):
    from markdown_it import MarkdownIt  # which comes with Rich

    page = MarkdownIt().render(hostile.to_markdown())
    assert set(re.findall(r"<(\w+)", page)) == {"ul", "li", "strong", "br"}
    assert page.count("<li>") == 3
    assert page.count("&lt;script&gt;x&lt;/script&gt; *b* [l](u) $1$ \\x1b[2J") == 3


def test_why_not_judges_each_comparison_on_the_same_value():
    result = expert.parse("IF x > 100 AND x < 60 THEN odd").run({"x": [(50, 0.7), (150, 0.4)]})
    text = str(result.why_not("odd"))
    assert "did not fire" in text and "x < 60: false" in text and "x is 150" in text
