"""Random rulebases and facts, as plain data that the oracle reads and that can be written out as rule text.

A condition is a tuple: ("is", name, args, value), ("not", c), ("and", cs), ("or", cs), ("unless", c, e),
("at least", cs, n), ("weight", c, w), ("known", name, args),
("compare", name, args, sign, number) or ("count", c, sign, number).
The value of a yes/no statement is True. A fact is (name, args, value, cf).
"""

from dataclasses import dataclass, field, replace

from hypothesis import strategies as st

PEOPLE = ("ann", "bob", "cy")
WORDS = ("red", "green", "blue")
NUMBERS = (1, 2, 5)
CFS = (1, 1, 1, 0.9, 0.8, 0.5, 0.3, -0.4, -0.8, -1)


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: str  # "yes/no", "words", "one of", "number" or "total"
    arity: int
    level: int  # 0 for an input

    @property
    def values(self):
        return {"yes/no": (True,), "number": NUMBERS, "total": NUMBERS}.get(self.kind, WORDS)


@dataclass(frozen=True)
class Rule:
    name: str
    premise: tuple
    conclusions: tuple  # facts, with variables; for a total, the value is the addend
    threshold: float | None = None
    priority: int = 0
    each: tuple = ()
    exclusive: bool = False


@dataclass(frozen=True)
class Model:
    attributes: dict
    rules: list
    defaults: list = field(default_factory=list)
    calculus: str = "mycin"

    def shuffled(self, rng):
        """The same model with its rules in another order; those of the exclusive group keep theirs."""
        free = [rule for rule in self.rules if not rule.exclusive]
        return replace(self, rules=rng.sample(free, len(free)) + [rule for rule in self.rules if rule.exclusive])

    def text(self):
        types = {"one of": f"ONE OF ({', '.join(WORDS)})", "number": "NUMBER"}
        lines = [f"COMBINE {self.calculus}"]
        for a in self.attributes.values():
            if a.kind in types or a.kind == "yes/no":
                lines.append(f"ATTRIBUTE {term(a.name, ('?x', '?y')[: a.arity])} {types.get(a.kind, '')}")
        lines += [f"DEFAULT {fact_text(default)}" for default in self.defaults]
        lines += [self.rule_text(rule) for rule in self.rules if not rule.exclusive]
        rivals = [self.rule_text(rule) for rule in self.rules if rule.exclusive]
        return "\n".join([*lines, "GROUP g (EXCLUSIVE, STRATEGY highest-cf):", *rivals, "END"])

    def rule_text(self, rule):
        options = [f"PRIORITY {rule.priority}", *(f"FOR EACH {var}" for var in rule.each)]
        options += [f"THRESHOLD {rule.threshold}"] * (rule.threshold is not None)
        conclusions = [
            f"{term(name, args)} += {value}"
            if self.attributes[name].kind == "total"
            else fact_text((name, args, value, cf))
            for name, args, value, cf in rule.conclusions
        ]
        header = f"RULE {rule.name} ({', '.join(options)})"
        return f"{header}: IF {condition_text(rule.premise)} THEN {' AND '.join(conclusions)}"


def term(name, args):
    return f"{name}({', '.join(args)})" if args else name


def statement_text(name, args, value):
    return term(name, args) if value is True else f"{term(name, args)} is {value}"


def fact_text(fact):
    return f"{statement_text(*fact[:3])} CF {fact[3]}"


def condition_text(condition):
    match condition:
        case "is", name, args, value:
            return statement_text(name, args, value)
        case "not", inner:
            return f"NOT ({condition_text(inner)})"
        case (("and" | "or") as word, parts):
            return "(" + f" {word.upper()} ".join(map(condition_text, parts)) + ")"
        case "at least", parts, count:
            return f"(AT LEAST {count} OF ({', '.join(f'({condition_text(part)})' for part in parts)}))"
        case "unless", body, exception:
            return f"({condition_text(body)} UNLESS {condition_text(exception)})"
        case "weight", inner, weight:
            return f"(({condition_text(inner)}) (CF {weight}))"
        case "known", name, args:
            return f"{term(name, args)} IS KNOWN"
        case "compare", name, args, sign, number:
            return f"{term(name, args)} {sign} {number}"
        case "count", inner, sign, number:
            return f"COUNT(?local FOR {condition_text(inner)}) {sign} {number}"


class _Maker:
    def __init__(self, rng, variables):
        self.rng, self.variables = rng, variables
        kinds = ["yes/no"] * 4 + ["words", "words", "one of", "number"]
        self.attributes = []
        for level in (0, 0, 0, 0, 0, 1, 1, 2, 2, 3):
            kind = rng.choice(kinds + ["total"] * (level > 0))
            arity = rng.choice((0, 1, 1, 2, 2) if kind == "yes/no" else (0, 1)) if variables else 0
            self.attributes.append(
                Attribute(f"{'in' if not level else 'out'}{len(self.attributes)}", kind, arity, level)
            )

    def pick(self, level, test=lambda attribute: True):
        fitting = [a for a in self.attributes if a.level <= level and test(a)]
        return self.rng.choice(fitting) if fitting else None

    def args(self, attribute, names):
        return tuple(
            self.rng.choice(names if names and self.rng.random() < 0.85 else PEOPLE) for _ in range(attribute.arity)
        )

    def atom(self, level, names, test=lambda attribute: attribute.kind != "total"):
        attribute = self.pick(level, test)
        return attribute and ("is", attribute.name, self.args(attribute, names), self.rng.choice(attribute.values))

    def local(self, level, names):
        """An atom with a variable of its own, and perhaps a second on the same variable."""
        first = self.atom(level, names, lambda a: a.arity and a.kind != "total")
        if not first:
            return None
        first = (*first[:2], ("?local", *first[2][1:]), first[3])
        return ("and", (first, self.atom(level, [*names, "?local"]))) if self.rng.random() < 0.3 else first

    def condition(self, level, names, depth, positive=True):
        """Only a positive condition may read its own level, though now and then any does, to make a bad cycle."""
        rng = self.rng
        lower = level - (rng.random() < 0.97)
        kind = rng.choice(
            ["is"] * 6
            + ["known", "compare", "compare"]
            + ["not", "not", "and", "or", "or", "unless", "weight", "at least"] * (depth > 0)
        )
        if kind in ("and", "or"):
            return kind, tuple(self.condition(level, names, depth - 1, positive) for _ in range(2))
        if kind == "at least":
            return kind, tuple(self.condition(level, names, depth - 1, positive) for _ in range(3)), rng.randint(1, 3)
        if kind == "not":
            return kind, self.condition(lower, names, depth - 1, False)
        if kind == "unless":
            return (
                kind,
                self.condition(level, names, depth - 1, positive),
                self.condition(lower, names, depth - 1, False),
            )
        if kind == "weight":
            return kind, self.condition(level, names, depth - 1, positive), rng.choice((0.9, 0.5))
        if kind == "known":
            attribute = self.pick(max(lower, 0), lambda a: a.kind != "total")
            return kind, attribute.name, self.args(attribute, names)
        attribute = self.pick(lower, lambda a: a.kind in ("number", "total"))
        if kind == "compare" and attribute:
            subject = kind, attribute.name, self.args(attribute, names)
            first, second = ((*subject, rng.choice(("<", ">=", "=", "!=")), rng.choice(NUMBERS)) for _ in range(2))
            return ("and", (first, second)) if rng.random() < 0.3 else first
        return self.atom(max(0, level if positive and rng.random() < 0.5 else lower), names)

    def rule(self, name):
        rng = self.rng
        head = self.pick(3, lambda a: a.level > 0)
        exclusive = rng.random() < 0.15 and head.level == 2
        level = head.level - (exclusive or head.kind == "total")
        binders = [
            self.atom(level, ["?x", "?y", "?z"], lambda a: a.arity and a.kind != "total")
            for _ in range(rng.choice((0, 1, 1, 2, 2, 3)))
        ]
        parts = [binder for binder in binders if binder]
        names = sorted({arg for part in parts for arg in part[2] if arg[0] == "?"})
        if parts and rng.random() < 0.15:
            twin = self.pick(level, lambda a: a.arity == len(parts[0][2]) and a.kind != "total")
            parts[0] = ("or", (parts[0], ("is", twin.name, parts[0][2][::-1], rng.choice(twin.values))))
        parts += [self.condition(level, names, 2) for _ in range(rng.choice((0, 0, 1) if parts else (1, 1, 2, 3)))]
        if (local := self.local(head.level - 1, names)) and rng.random() < 0.3:
            if rng.random() < 0.5:
                parts.append(("count", local, rng.choice((">=", "<")), rng.choice((1, 2))))
                local = None
        else:
            local = None
        rng.shuffle(parts)
        premise = ("and", tuple(parts)) if len(parts) > 1 else parts[0]
        premise = ("unless", premise, local) if local else premise
        heads = [
            head,
            *([self.pick(3, lambda a: a.level >= head.level and a.kind != "total")] if rng.random() < 0.2 else []),
        ]
        conclusions = tuple(
            (
                a.name,
                self.args(a, names),
                rng.choice(a.values),
                1 if a.kind == "total" else rng.choice(CFS[:7] if rng.random() < 0.6 else CFS),
            )
            for a in heads
            if a
        )
        each = (rng.choice(names),) if names and rng.random() < 0.15 else ()
        threshold = rng.choice((None, None, None, 0, 0.2, -1, -1))
        return Rule(name, premise, conclusions, threshold, rng.choice((0, 0, 1)), each, exclusive)

    def model(self):
        rng = self.rng
        rules = [self.rule(f"r{k}") for k in range(rng.randint(2, 12))]
        added = {conclusion[0] for rule in rules for conclusion in rule.conclusions}
        attributes = {
            a.name: replace(a, kind="number") if a.kind == "total" and a.name not in added else a
            for a in self.attributes
        }
        defaults = [
            (a.name, (), rng.choice(a.values), rng.choice((1, 0.5)))
            for a in self.attributes
            if not a.arity and a.kind != "total" and rng.random() < 0.12
        ]
        return Model(attributes, rules, defaults, rng.choice(("mycin", "mycin", "mycin", "mb-md")))


def model(rng, variables=False):
    return _Maker(rng, variables).model()


def fact(rng, model):
    attribute = rng.choice(
        [a for a in model.attributes.values() if a.level == 0 or (a.kind != "total" and rng.random() < 0.25)]
    )
    return (
        attribute.name,
        tuple(rng.choice(PEOPLE) for _ in range(attribute.arity)),
        rng.choice(attribute.values),
        rng.choice(CFS),
    )


def facts(rng, model):
    """Facts that mean the same in any order: no statement twice, and no term certain of two values."""
    found = {}
    for _ in range(rng.randint(2, 8 + 5 * sum(a.arity for a in model.attributes.values() if not a.level))):
        name, args, value, cf = each = fact(rng, model)
        if cf < 1 or not any(other[:2] == (name, args) and other[3] == 1 for other in found.values()):
            found[name, args, value] = each
    return list(found.values())


seeds = st.integers(0, 2**32)
