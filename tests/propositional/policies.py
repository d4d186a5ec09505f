"""Random business policies and decision tables as rule text, with cases for them, clean and untidy."""

from datetime import date, datetime
from decimal import Decimal

WORDS = ("red", "green", "blue", "grey")
NUMBERS = (0, 1, 2, 3, 5, 8, 0.1, 0.3, 2.5, 100.01, -4)
SIGNS = ("<", "<=", ">", ">=", "=", "!=")
STRATEGIES = (*["first-match"] * 5, "highest-cf", "premise-cf", "specificity", "recency")
DATES_AND_TEXT = (
    "paid > due + 30 days",
    "due BETWEEN 2026-01-31 AND 2026-03-01",
    "paid = due",
    "shade IN (red, blue, pink, teal, rust, sand, plum)",
    "paid - due >= 1 days",
    "MONTHS(due, paid) < a",
    "YEARS(paid, TODAY) > 0",
    'note CONTAINS "late"',
    'NOT note MATCHES "[a-z]+"',
    "LENGTH(note) > b",
    "order.total.net > 2",
)
NAMED_VALUES = (
    "a IS ?v AND ?v > 1",
    "colour IS ?w AND shade IS ?w",
    "colour IS ?w AND NOT signs IS ?w",
    "c IS ?v AND (?v < a OR owns home)",
    "COUNT(?w FOR signs IS ?w) > 1",
    "MEAN(?v FOR hit(?row) IS ?v) < a",
    "(SUM(?row FOR hit(?row) IS ?v) > 2 OR MAX(?v FOR b IS ?v) > 2)",
    "NOT MIN(?v FOR hit(?_) IS ?v) = 2",
    "b IS ?v AND (owns home UNLESS c > ?v)",
)
LOOKUPS = (
    "colour IS ?k AND factor(?k) > a",
    "factor(?k) IS ?f AND shade IS ?k AND ?f < 3",
    "shade IS ?k AND tariff(?k, ?low, ?high) AND ?low <= a < ?high",
    "a IS ?n AND tariff(?k, ?n, ?_) AND colour IS ?k",
    "colour IS ?k AND NOT factor(?k) is 2",
    "colour IS ?k AND (factor(?k) IS UNKNOWN OR warm(?k))",
    "colour IS ?k AND NOT warm(?k)",
    "shade IS ?k AND next to(?k) IS ?j AND (owns home UNLESS factor(?j) > 1)",
    "colour IS ?k AND SUM(MIN(a, ?top) * ?rate FOR bracket(?k, ?_, ?top, ?rate)) > b",
    "colour IS ?k AND MAX(?top FOR bracket(?k, ?from, ?top, ?_) AND ?from <= a) < 50",
    "(COUNT(?k FOR factor(?k) > a) = 1 OR MEAN(?r / b FOR bracket(?k, ?_, ?_, ?r) AND warm(?k)) > 0.1)",
    "shade IS ?k AND (owns home UNLESS bracket(?k, 0, ?_, ?_))",
    "colour IS ?k AND (a > 0 UNLESS bracket(?k, ?from, ?to, ?_) AND ?from < c < ?to)",
)
SEVERAL_ROWS = (
    "IF colour IS ?k AND bracket(?k, ?low, ?high, ?r) AND ?low <= a < ?high THEN duty = (a - ?low) * ?r CF 0.8",
    "IF colour IS ?k AND bracket(?k, ?low, ?high, ?r) AND a > ?low THEN score += (MIN(a, ?high) - ?low) * ?r",
    "IF bracket(?k, ?low, ?_, ?r) AND warm(?k) AND b >= ?low THEN duty is ?r AND banded CF -0.6",
    "IF factor(?k) > c AND bracket(?k, ?_, ?_, ?r) AND ?r < 1 / a THEN grade is ?k CF 0.5 AND points(box) += 1",
    "IF shade IS ?k AND bracket(?k, ?_, ?high, ?_) AND ?high > b THEN grade is red CF 0.4",
)
OWN_TABLES = """
FACT factor(red) is 2
FACT factor(green) is 0.5 CF 0.7
FACT factor(blue) is 8 CF -0.4
FACT tariff(red, 0, 3)
FACT tariff(blue, 2, 100) CF 0.6
FACT bracket(red, 0, 2, 0.1)
FACT bracket(red, 2, 8, 0.25) CF 0.8
FACT bracket(red, 1, 200, 0.25) CF 0.5
FACT bracket(green, 0, 100, 0.3) CF 0.3
FACT bracket(green, 3, 5, 1) CF -0.5
FACT warm(red)
FACT NOT warm(blue)
FACT next to(red) is green
FACT next to(blue) is red CF 0.9
"""
DAYS = (date(2026, 1, 31), date(2026, 3, 1), date(2026, 3, 2), date(2020, 2, 29), datetime(2026, 3, 1, 9, 30))
HEADER = """
ATTRIBUTE colour ONE OF (red, green, blue, grey)
ATTRIBUTE signs ANY OF (red, green, blue, grey)
ATTRIBUTE a NUMBER
ATTRIBUTE b NUMBER FROM -10 TO 200
ATTRIBUTE size(?x) NUMBER
ATTRIBUTE due DATE
ATTRIBUTE paid DATE
ATTRIBUTE note TEXT
FUZZY heat (low: TRIANGLE(-5, 0, 5), high: TRIANGLE(0, 5, 200))
FUZZY power (weak: TRIANGLE(0, 1, 2), strong: TRIANGLE(1, 3, 5))
IF heat is high THEN power is strong AND grade is red CF 0.3
IF owns home AND shade is red AND c < 3 THEN score += 1
IF a > 2 THEN hit(1) is 2 CF 0.4
IF colour is not red THEN hit(2) = b + 0 AND hit(3) is 2
IF owns home THEN size(box) = 2 AND points(box) += 2 AND price is 1
"""


def expression(rng, names, depth=2):
    if not depth or rng.random() < 0.4:
        return rng.choice(names) if rng.random() < 0.7 else f"({rng.choice(NUMBERS)})"
    left, right = expression(rng, names, depth - 1), expression(rng, names, depth - 1)
    if rng.random() < 0.2:
        return rng.choice((f"ROUND({left}, 1)", f"MAX({left}, {right})", f"ABS({left})", f"SQRT({left})"))
    return f"({left} {rng.choice('++--**/')} {right})"


def cell(rng, name):
    """A test of one term against constants, as a decision table has them."""
    if name == "owns home":
        return rng.choice((name, f"NOT {name}"))
    if name in ("colour", "signs", "shade", "grade"):
        first, second = rng.sample(WORDS, 2)
        return f"{name} " + rng.choice((f"is {first}",) * 4 + (f"IS ONE OF ({first}, {second})", f"is not {first}"))
    low, high = sorted(rng.sample(DAYS[:4] if name == "due" else NUMBERS, 2))
    return rng.choice(
        (f"{low} <= {name} < {high}", f"{name} {rng.choice(SIGNS)} {low}", f"{high} >= {name} AND {name} > {low}")
    )


def condition(rng, numbers, words, depth=2):
    kind = rng.random()
    if depth and kind < 0.4:
        first, second = (condition(rng, numbers, words, depth - 1) for _ in range(2))
        forms = [f"({first} {word} {second})" for word in ("AND", "AND", "OR", "UNLESS")]
        forms += [f"AT LEAST 2 OF ({first}, {second}, {cell(rng, rng.choice(words))})"]
        return rng.choice([*forms, f"NOT ({first})", f"(({first}) (CF 0.8))"])
    if kind < 0.55:
        return f"{expression(rng, numbers)} {rng.choice(SIGNS[:4])} {expression(rng, numbers, 1)}"
    if kind < 0.63:
        return rng.choice(DATES_AND_TEXT)
    if kind < 0.7:
        return rng.choice((f"{rng.choice(numbers[:2] + words)} IS KNOWN", "heat is high", "heat is not low"))
    return cell(rng, rng.choice(numbers + words))


def cf(rng):
    return rng.choice(("", "", "", " CF 0.7", " CF 0.4", " CF -0.5", " CF -1"))


def rules(rng, numbers, words, conclusions):
    """A few free-form rules, or a table that is large enough to be indexed."""
    table = rng.random() < 0.3
    columns = rng.sample([*numbers, *words, "due"], 3)
    lines = []
    for _ in range(rng.randint(33, 45) if table else rng.randint(1, 5)):
        tests = [cell(rng, name) for name in columns if rng.random() < 0.95] if table else []
        tests += [condition(rng, numbers, words)] * (not tests or rng.random() < 0.03)
        options = rng.choice(("PRIORITY 0",) * 8 + ("PRIORITY 1", "THRESHOLD 0.5") + ("THRESHOLD -1",) * (not table))
        if rng.random() < (0.02 if table or "-1" in options else 0.15):
            tests.append(rng.choice(NAMED_VALUES + LOOKUPS))
        lines.append(f"RULE r{rng.getrandbits(40)} ({options}): IF {' AND '.join(tests)} THEN {conclusions()}")
    if rng.random() < 0.5:
        return lines
    return [f"GROUP g{rng.getrandbits(40)} (EXCLUSIVE, STRATEGY {rng.choice(STRATEGIES)}):", *lines, "END"]


def with_own_tables(lines):
    text = "\n".join(lines)
    return text + OWN_TABLES * ("(?k" in text)


def policy(rng, frames=True, actions=False):
    numbers, words = ["a", "b", "c", "size(box)"], ["colour", "signs", "shade", "owns home"]
    lines = [HEADER] + ["FRAME culprit (red, green, blue)"] * frames

    def add(conclusions):
        lines.extend(rules(rng, numbers, words, conclusions))

    add(lambda: f"{rng.choice(('score', 'score', 'points(box)'))} {rng.choice('++-')}= {expression(rng, numbers, 1)}")
    numbers += ["score", "points(box)", "points(bag)"]
    add(
        lambda: (
            f"grade is {rng.choice(WORDS)}{cf(rng)}" + rng.choice(("", "", " AND grade is pink", " AND rate is 2.5"))
        )
    )
    words += ["grade"]
    add(lambda: rng.choice((f"price = {expression(rng, numbers)} + 0{cf(rng)}", "price is 5", "fine CF b / 200")))
    numbers += ["price"]
    add(lambda: rng.choice(("power is weak", "power is strong", f"culprit is {rng.choice(WORDS[:3])} CF 0.6")))
    for _ in range(2 * actions):
        add(lambda: f'DO PRINT "{rng.random():.3} {{price}}"' + " AND DO HALT" * (rng.random() < 0.1))
    extras = (
        "DEFAULT grade is grey",
        "DEFAULT rate is 12",
        "DEFAULT shade is red",
        "DEFAULT c is 3",
        "FACT a is 2",
        "FACT signs is blue CF 0.5",
        'ADVICE grade is red "Pay {price * 2} for {colour}."',
        'ADVICE score > 2 AND owns home "Good."',
        'ADVICE NOT owns home "Rent."',
        "IF grade is red THEN grade is blue CF 0.5",
        "IF BELIEF(culprit is red) > 0.5 THEN blamed" * frames,
        "ATTRIBUTE price NUMBER FROM -50 TO 150",
        "ATTRIBUTE score NUMBER FROM -20 TO 500",
        "ATTRIBUTE c NUMBER REQUIRED",
        "LET next = due + 1 month",
        'IF note IS KNOWN THEN greeting = "Re: {note}"',
        "GOAL grade, price, colour",
        "ATTRIBUTE weight(?x) NUMBER REQUIRED\nIF owns home AND weight(box) > 1 THEN heavy\nFACT weight(box) is 2",
        "IF b IS ?x AND ?y = ?x * 2 AND ?y > c THEN bonus = ?y AND score += ?x",
        'ADVICE colour IS ?c "It is {?c}."',
        'ADVICE shade IS ?k "Times {factor(?k)}."',
        "IF shade IS ?k THEN levy = a * factor(?k) AND score += factor(?k)",
        "IF factor(red) > 1 THEN dear",
        *SEVERAL_ROWS,
    )
    return with_own_tables(lines + [line for line in extras if rng.random() < 0.3])


def change(rng, numbers):
    word, name = rng.choice(WORDS), rng.choice(("colour", "signs", "shade", "grade", "phase"))
    flag, number = rng.choice(("owns home", "done", "fine")), rng.choice(("a", "b", "c", "size(box)", "price"))
    forms = (
        f"SET {name} is {word}",
        f"SET phase is {word}{cf(rng)}",
        f"ASSERT {name} is {word}{cf(rng)}",
        f"ASSERT {flag}{cf(rng)}",
        f"ASSERT NOT {flag}",
        f"ASSERT {flag} CF b / 200",
        f"SET {number} = {expression(rng, numbers, 1)} + 0",
        f"SET {number} = {number} + 1",
        f"ASSERT {number} is {rng.choice(NUMBERS)}",
        f"RETRACT {rng.choice((name, flag, number))}",
        f"RETRACT {name} is {word}",
        f'PRINT "{rng.random():.3} {{price}} {{phase}} {{{number}}}"',
        f"CALL note({rng.choice(numbers)})",
    )
    return "DO " + ("HALT" if rng.random() < 0.02 else rng.choice(forms))


def production_system(rng):
    """Rules whose actions change what other rules and conclusions read."""
    numbers, words = ["a", "b", "c", "size(box)", "score", "price"], ["colour", "signs", "shade", "owns home", "grade"]
    tests = ["done", "NOT done", "fine", "done IS UNKNOWN", "phase IS KNOWN", "b IS ?n AND ?n < 4"]
    tests += [f"phase {test} {word}" for word in WORDS for test in ("is", "is", "is not")]
    lines = [
        HEADER,
        OWN_TABLES,
        "ATTRIBUTE c NUMBER\nATTRIBUTE price NUMBER\nIF phase is pink AND done THEN fine CF 0.5",
    ]
    lines += [f"STRATEGY {rng.choice((*STRATEGIES, 'refractoriness'))}"] * (rng.random() < 0.5)
    lines += rules(rng, numbers[:4], words[:4], lambda: f"score += {rng.choice(NUMBERS[:6])}")
    lines += rules(rng, numbers[:5], words[:4], lambda: f"grade is {rng.choice(WORDS)}{cf(rng)}")
    lines += rules(rng, numbers, words, lambda: change(rng, numbers)) if rng.random() < 0.4 else []
    own = []
    for k in range(rng.randint(2, 9)):
        parts = [
            rng.choice((rng.choice(tests), cell(rng, rng.choice(numbers + words)))) for _ in range(rng.randint(1, 2))
        ]
        parts += [condition(rng, numbers, words, 1)] * (rng.random() < 0.2)
        actions = [change(rng, numbers) for _ in range(rng.randint(1, 3))]
        actions += ["DO SET b = ?n + 1"] * (tests[5] in parts)
        unless = f" UNLESS {rng.choice(tests[:3])}" * (rng.random() < 0.15)
        own.append(
            f"RULE act{k} (PRIORITY {rng.randrange(3)}): IF {' AND '.join(parts)}{unless} THEN {' AND '.join(actions)}"
        )
    lines += (
        [f"GROUP own (STRATEGY {rng.choice(STRATEGIES)}):", *own[:3], "END", *own[3:]] if rng.random() < 0.1 else own
    )
    extras = (
        "DEFAULT grade is grey",
        "DEFAULT phase is red",
        "DEFAULT c is 3",
        "FACT phase is green",
        "GOAL grade, done",
    )
    extras += ("IF grade is red THEN grade is blue CF 0.5", 'ADVICE phase is red "Stop at {a}."')
    return with_own_tables(lines + [line for line in extras if rng.random() < 0.3])


def as_text(rng, facts):
    """The plain ones among a case's facts, as lines that a person might type."""
    lines = []
    for name, entry in facts.items():
        for value in entry if type(entry) is list else [entry]:
            value, certainty = value if type(value) is tuple else (value, None)
            if type(value) in (int, float, str, date, bool):
                line = f"{'' if value else 'NOT '}{name}" if type(value) is bool else f"{name} is {value}"
                line += f" CF {certainty}" * bool(certainty)
                lines.append(
                    rng.choice([line] * 6 + [f"FACT {line}", f"  {line}  # note", line.replace(" is ", " = ")])
                )
    return rng.choice((lines, "\n".join(lines), "\r\n".join(lines)))


def case(rng):
    facts = {name: rng.choice(NUMBERS) for name in ("a", "b", "c", "heat")}
    facts |= {name: rng.choice(WORDS) for name in ("colour", "signs", "shade")} | {"owns home": rng.random() < 0.5}
    facts |= {"due": rng.choice(DAYS), "paid": rng.choice(DAYS), "note": rng.choice(("Too LATE", "fine", "12"))}
    facts |= {"order": {"total": {"net": rng.choice(NUMBERS)}}}
    rare = {"grade": rng.choice(WORDS), "rate": 3, "score": 7, "size(box)": 5, "culprit": "red", "size(cup)": 1}
    rare |= {"reference": "A-17", "Weight": 2.5, "shade is mauve": True}
    rare |= rng.choice(({}, {"factor(red)": 1}, {"factor(grey)": 3}, {"NOT warm(red)": True}, {"factor(red)": None}))
    rare |= rng.choice(({}, {}, {"hit(4)": 1}))
    facts |= {name: value for name, value in rare.items() if rng.random() < 0.04}
    for name, value in list(facts.items()):
        if rng.random() < 0.2 and name != "order":
            del facts[name]
            untidy = (None, (value, 0.6), (value, -0.5), (value, 1), (value, "probably"), str(value).upper(), [value])
            untidy += (Decimal(str(value)),) if type(value) is float else ()
            facts[rng.choice((name, name.upper().replace(" ", "_")))] = rng.choice(untidy)
    if rng.random() < 0.5:
        del facts["order"]
    if rng.random() < 0.2:
        facts[rng.choice(("signs", "shade", "colour"))] = rng.sample((*WORDS, "RED"), 2)
    if rng.random() < 0.1:
        facts["signs"] = [(word, rng.choice((1, 0.5, -1))) for word in rng.sample(WORDS, 2)]
    return facts
