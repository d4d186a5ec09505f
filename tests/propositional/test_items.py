"""Generated code for the items of lists gives the general engine's answers, errors and warnings."""

import warnings
from decimal import Decimal
from random import Random

from hypothesis import settings

import expert
from expert.api.outcome import GeneratedResult
from tests.propositional.test_agreement import all_facts, answers_or_error, warmed

HEADER = """
FACT vat(food, 0.07), vat(book, 0.05) CF 0.8
FACT band(0, 5, low), band(3, 100, high)
IF lines IS ?i THEN net(?i) = ?i.price * ?i.count
"""
TESTS = (
    "?i.price > limit",
    "?i.count >= 2 AND ?i.count < 9",
    "?i.kind is food",
    "?i.kind IS ONE OF (book, toy)",
    "?i.kind is not book",
    "?i.gift",
    "NOT ?i.gift",
    "?i.kind IS KNOWN",
    "?i.maker.town IS UNKNOWN",
    '?i.code STARTS WITH "b"',
    "?i.due < 2026-06-01",
    "?i.tags is sale",
    "net(?i) > 4",
    "?i.kind IS ?k AND vat(?k, ?r) AND ?r > 0.06",
    "band(?low, ?high, ?_) AND ?low <= ?i.price < ?high",
    "(?i.gift OR 10 / ?i.count > 3)",
    "(member UNLESS ?i.gift)",
    "(member UNLESS lines IS ?j AND ?j.price > ?i.price)",
    "lines IS ?other AND ?other != ?i AND ?other.kind = ?i.kind",
    "?i.price > MEAN(?j.price FOR lines IS ?j)",
)
ENDINGS = (
    "flagged(?i) CF 0.6",
    "NOT flagged(?i) CF 0.3",
    "NOT flagged(?i)",
    "size(?i) is big CF 0.5",
    "size(?i) is small",
    "?i.rebate = ROUND(?i.price / 3, 2)",
    "total += ?i.price",
    "total -= 1",
    "risky CF 0.7",
    "chosen is ?i",
    "dearest = ?i.price + 0 CF 0.9",
)
EXTRAS = (
    "LET sum = SUM(net(?i) FOR lines IS ?i)",
    "LET least = MIN(?i.price FOR lines IS ?i AND ?i.count > 1)",
    "LET flags = COUNT(?i FOR flagged(?i))",
    "LET paid = SUM(?x.value FOR amounts IS ?x)",
    "LET bought = COUNT(?x.value FOR words IS ?x)",
    "LET rebates = SUM(?i.rebate FOR lines IS ?i)",
    "IF size(?i) IS ?s THEN sizes is ?s",
    "IF ?i.price > 50 THEN costly",
    "IF chosen IS ?c AND ?c.price > 2 THEN well chosen",
    "IF member UNLESS flagged(?_) THEN clean",
    "IF lines IS UNKNOWN THEN empty",
    'IF COUNT(?i FOR lines IS ?i) > 2 THEN DO PRINT "many"',
    "GOAL risky, lines",
)
FIELDS = {
    "price": (1, 2.5, 4, 60.01, 0.1),
    "count": (1, 2, 3, 3, 10, 0),
    "kind": ("food", "book", "toy", "FOOD", "gadget"),
    "gift": (True, False, "yes"),
    "code": ("B1", "a2"),
    "due": ("2026-03-01", "2026-09-01"),
    "maker": ({"town": "Ulm"}, {}, None),
    "tags": (["sale"], ["new", "Sale"], []),
}


def rules(rng):
    lines = [
        f"IF {' AND '.join(['lines IS ?i', *rng.sample(TESTS, rng.randrange(3))])} THEN {rng.choice(ENDINGS)}"
        for _ in range(rng.randint(1, 6))
    ]
    return "\n".join([HEADER, *lines, *(line for line in EXTRAS if rng.random() < 0.25)])


def item(rng):
    record = {name: rng.choice(values) for name, values in FIELDS.items() if rng.random() < 0.9}
    for name in [name for name in record if rng.random() < 0.02]:
        value = record.pop(name)
        untidy = None, (value, 0.6), "", "fod", Decimal("2.50"), {"a": 1}, [(1, 0.5), (2, 0.4)], value
        record[rng.choice((name, name.title(), name + "e"))] = rng.choice(untidy)
    return record


def case(rng):
    facts = {"lines": [item(rng) for _ in range(rng.randrange(5))], "limit": 2, "member": rng.random() < 0.8}
    facts |= {"amounts": rng.choices((1, 2.5, 7), k=rng.randrange(4)), "words": rng.choices(("a", "b", "A"), k=3)}
    rare = {"lines": rng.choice((None, item(rng), [None, item(rng)], "x")), "net(x)": 3, "chosen": "lines[0]"}
    return facts | {name: value for name, value in rare.items() if rng.random() < 0.03}


def outcome(rulebase, facts):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result, found = answers_or_error(expert.Rulebase.run, rulebase, facts)
        return result, (found, result and all_facts(result), {str(each.message) for each in caught})


def compare(seed):
    """Returns how many cases generated code answered."""
    rng = Random(seed)
    text = rules(rng)
    warm, served = warmed(expert.parse(text)), 0
    for facts in [case(rng) for _ in range(8)]:
        result, found = outcome(warm, facts)
        assert found == outcome(expert.parse(text), facts)[1], (text, facts)
        served += isinstance(result, GeneratedResult)
    return served


def test_it_agrees_with_the_general_engine():
    seeds = range(settings.default.max_examples // 8)
    assert sum(map(compare, seeds)) > 4 * len(seeds)


def test_a_result_keeps_the_items_that_it_was_given():
    items = [{"price": 2, "maker": {"town": "Ulm"}}]
    result = warmed(expert.parse("IF items IS ?i AND ?i.maker.town is Ulm THEN due += ?i.price")).run({"items": items})
    items[0]["maker"]["town"] = "Bonn"
    items.append({"price": 5})
    assert isinstance(result, GeneratedResult) and result.value("due") == 2
    assert "items[0].maker.town is Ulm" in str(result.how("due"))
