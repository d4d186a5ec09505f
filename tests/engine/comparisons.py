"""Random rules that compare and aggregate numbers, each with a naive evaluation that shares no code with the product.

The facts are a mapping from (name, args) to each value's certainty. The value of a yes/no statement is True.
"""

import operator
from collections.abc import Callable
from fractions import Fraction
from itertools import product
from typing import NamedTuple

INDIVIDUALS = range(4)
YES_NO = {"p": 1, "q": 1, "link": 2, "alarm": 0, "open": 0}
NUMBERS = {"a": 1, "b": 1, "cut": 0, "gap": 0}
SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "!=": operator.ne}
AGGREGATES = {"COUNT": len, "SUM": sum, "MIN": min, "MAX": max, "MEAN": lambda xs: Fraction(sum(xs), len(xs))}


class Form(NamedTuple):
    """A condition, which evaluates to a certainty; or an expression, which evaluates to its values' certainties."""

    text: str
    evaluate: Callable
    reads: tuple = ()  # the numbers that it takes one value at a time, together with the rest of its rule


class Rule(NamedTuple):
    name: str
    args: tuple
    variables: tuple
    premise: Form

    @property
    def conclusion(self):
        return term(self.name, self.args)

    def matches(self, facts):
        found = ((values, self.certainty(facts, binding)) for values, binding in bindings({}, self.variables))
        return {values: cf for values, cf in found if cf > 0}

    def certainty(self, facts, binding):
        """The best over each choice of one value for the numbers that are read twice."""
        reads = self.premise.reads
        twice = list(dict.fromkeys(read for read in reads if reads.count(read) > 1))
        choices = product(*(value_of(name, *args).evaluate(facts, binding) for name, args in twice))
        chosen = (binding | dict(zip(twice, values, strict=True)) for values in choices)
        return max((self.premise.evaluate(facts, each) for each in chosen), default=0)


def term(name, args):
    return f"{name}({', '.join(map(str, args))})" if args else name


def bindings(outer, variables):
    for values in product(INDIVIDUALS, repeat=len(variables)):
        yield values, apart(outer) | dict(zip(variables, values, strict=True))


def apart(binding):
    """Without the rule's choice of values, which does not reach into an OR, an exception or an aggregate."""
    return {var: value for var, value in binding.items() if isinstance(var, str)}


def value_of(name, *args):
    def evaluate(facts, binding):
        values = facts.get((name, tuple(binding[x] for x in args)), {})
        return {binding[name, args]: values[binding[name, args]]} if (name, args) in binding else values

    return Form(term(name, args), evaluate, ((name, args),))


def holds(name, *args):
    text, values, _ = value_of(name, *args)
    return Form(text, lambda *state: values(*state).get(True, 0))


def computed(layout, function, *operands):
    def evaluate(*state):
        found = {}
        for chosen in product(*(operand.evaluate(*state).items() for operand in operands)):
            value = function(*(value for value, _ in chosen))
            found[value] = max(found.get(value, 0), min((cf for _, cf in chosen), default=1))
        return found

    return Form(layout.format(*(operand.text for operand in operands)), evaluate, sum((x.reads for x in operands), ()))


def compared(signs, *operands):
    def test(*values):
        return all(SIGNS[sign](*values[k : k + 2]) for k, sign in enumerate(signs))

    text, outcomes, reads = computed("{}" + "".join(f" {sign} {{}}" for sign in signs), test, *operands)
    return Form(text, lambda *state: outcomes(*state).get(True, 0), reads)


def joined(word, parts):
    def evaluate(facts, binding):
        cfs, state = [], (facts, binding if word == "AND" else apart(binding))
        for part in sorted(parts, key=lambda part: len(part.text)):  # the cheap ones first
            cfs.append(part.evaluate(*state))
            if word == "AND" and not cfs[-1]:
                break
        return min(cfs) if word == "AND" else max(cfs)

    reads = sum((part.reads for part in parts), ()) if word == "AND" else ()
    return Form(f"({f' {word} '.join(part.text for part in parts)})", evaluate, reads)


def unless(body, own, exception):
    def evaluate(facts, outer):
        cf = body.evaluate(facts, outer)
        return 0 if cf and any(exception.evaluate(facts, binding) for _, binding in bindings(outer, own)) else cf

    return Form(f"({body.text} UNLESS {exception.text})", evaluate, body.reads)


def aggregated(function, operand, own, condition):
    def evaluate(facts, outer):
        chosen = [binding for _, binding in bindings(outer, own) if condition.evaluate(facts, binding)]
        values = [value for binding in chosen for value in operand.evaluate(facts, binding)]
        return {AGGREGATES[function](values): 1} if values or function in ("COUNT", "SUM") else {}

    return Form(f"{function}({operand.text} FOR {condition.text})", evaluate)


class Maker:
    def __init__(self, rng):
        self.rng, self.unary, self.locals = rng, ["p", "q"], 0

    def number(self, var, name=None):
        value, k = value_of(name or self.rng.choice("ab"), var), self.rng.randint(1, 3)
        return self.rng.choice(
            [value] * 4
            + [
                computed(f"{{}} + {k}", lambda n: n + k, value),
                computed("{} * 2", lambda n: n * 2, value),
                computed("ABS({})", abs, value),
            ]
        )

    def constant(self):
        k = self.rng.randint(0, 4)
        return computed(str(k), lambda: k)

    def invariant(self):
        """A value that is the same for every match."""
        kind = self.rng.choice(["cut", "cut", "gap", "constant", "aggregate"])
        return self.constant() if kind == "constant" else self.aggregate([]) if kind == "aggregate" else value_of(kind)

    def sign(self):
        return self.rng.choice(list(SIGNS))

    def about(self, var):
        """A condition that binds one variable."""
        rng = self.rng
        if rng.random() < 0.6:
            return holds(rng.choice(self.unary), var)
        return compared([self.sign()], self.number(var), rng.choice([self.constant(), value_of("cut")]))

    def tie(self, new, old):
        """A condition that binds two variables."""
        rng = self.rng
        x, y = value_of(rng.choice("ab"), new), value_of(rng.choice("ab"), old)
        limit = rng.choice([self.constant(), value_of("gap")])
        match rng.randrange(9):
            case 0 | 1:
                return holds("link", *rng.sample([new, old], 2))
            case 2:
                return compared([self.sign()], computed("{} - {}", operator.sub, *rng.sample([x, y], 2)), limit)
            case 3:
                return compared([self.sign()], computed("{} + {}", operator.add, x, y), limit)
            case 4:
                return compared([self.sign()], computed("ABS({} - {})", lambda m, n: abs(m - n), x, y), limit)
            case 5:
                inner, outer = rng.sample([new, old], 2)
                signs = rng.choices(["<", "<="], k=2)
                return compared(signs, value_of("a", outer), self.number(inner), value_of("b", outer))
        return compared([self.sign()], self.number(new), self.number(old))

    def subquery(self, outer):
        """Some variables of its own, and a condition on them that may refer to the `outer` ones."""
        rng, self.locals = self.rng, self.locals + 1
        own = [f"?v{self.locals}", f"?w{self.locals}"][: rng.choice((1, 1, 2))]
        parts = [self.tie(own[0], rng.choice(outer)) for _ in range(rng.choice((0, 1, 1, 1, 2)) if outer else 0)]
        parts += [self.about(own[0])] if not parts or rng.random() < 0.4 else []
        parts += [self.tie(own[1], own[0]), self.about(own[1])] if own[1:] else []
        if outer and rng.random() < 0.2:
            pair = own[0], outer[0]
            parts.append(Form(" != ".join(pair), lambda _, binding: int(binding[pair[0]] != binding[pair[1]])))
        return own, joined("AND", parts)

    def aggregate(self, outer):
        function, (own, condition) = self.rng.choice(list(AGGREGATES)), self.subquery(outer)
        counted = Form(own[0], lambda *_: {0: 1})
        operand = counted if function == "COUNT" else value_of(self.rng.choice("ab"), own[-1])
        return aggregated(function, operand, own, condition)

    def condition(self, variables):
        rng, var = self.rng, self.rng.choice(variables)
        match rng.randrange(7):
            case 0 | 1:
                return compared([self.sign()], self.number(var), self.invariant())
            case 2 | 3:
                return compared(
                    [self.sign()], self.aggregate(variables), rng.choice([self.constant(), self.number(var)])
                )
            case 4:
                return joined("OR", [holds("alarm"), holds("open")])
            case 5:
                return joined("OR", [holds("alarm"), self.about(var)])
        return rng.choice([holds("alarm"), self.about(var)])

    def rule(self, name):
        rng = self.rng
        variables = ("?x", "?y", "?z")[: rng.choice((1, 1, 2, 2, 3))]
        parts = [self.about("?x")]
        for k, var in enumerate(variables[1:]):
            parts.append(self.tie(var, variables[k]) if rng.random() < 0.8 else self.about(var))
        parts += [self.condition(variables) for _ in range(rng.choice((0, 1, 1, 2)))]
        premise = joined("AND", rng.sample(parts, len(parts)))
        if rng.random() < 0.3:
            premise = unless(premise, *self.subquery(variables))
        args = tuple(rng.sample(variables, min(len(variables), rng.choice((0, 1, 1, 1, 2)))))
        self.unary += [name] * (len(args) == 1)
        return Rule(name, args, variables, premise)


def rules(rng, count):
    """Each may read the conclusions of those before it."""
    maker = Maker(rng)
    return [maker.rule(f"out{k}") for k in range(count)]


def declarations():
    kinds = {**dict.fromkeys(YES_NO, ""), **dict.fromkeys(NUMBERS, "NUMBER")}
    return [f"ATTRIBUTE {term(n, ('?x', '?y')[:arity])} {kinds[n]}" for n, arity in (YES_NO | NUMBERS).items()]


def values(rng, name, doubt):
    """What is known of one term: perhaps nothing, and with some probability something uncertain."""
    if rng.random() < (0.15 if name in NUMBERS else 0.65 if name == "link" else 0.4):
        return {}
    choices = [True] if name in YES_NO else rng.sample(range(-2, 6), rng.randint(1, 2))
    return {value: rng.choice((0.4, 0.7)) for value in choices} if rng.random() < doubt else {choices[0]: 1}


def facts(rng, doubt):
    terms = [(name, args) for name, arity in (YES_NO | NUMBERS).items() for args in product(INDIVIDUALS, repeat=arity)]
    return {(name, args): values(rng, name, doubt) for name, args in terms}


def fact_texts(facts):
    return [
        f"{term(*key)}{'' if value is True else f' is {value}'} CF {cf}"
        for key, found in facts.items()
        for value, cf in found.items()
    ]


def with_conclusions(rules, facts):
    known = dict(facts)
    for rule in rules:
        for values, cf in sorted(rule.matches(known).items(), key=lambda match: match[1]):
            known[rule.name, tuple(values[rule.variables.index(var)] for var in rule.args)] = {True: cf}
    return known
