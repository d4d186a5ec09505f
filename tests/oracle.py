"""The meaning of a rulebase, worked out the slow and obvious way. It shares no code with the product."""

import operator
from functools import reduce
from itertools import product

from tests.generators import PEOPLE

SIGNS = {"<": operator.lt, ">=": operator.ge, "=": operator.eq, "!=": operator.ne}
OPPOSITES = {"<": ">=", ">=": "<", "=": "!=", "!=": "="}


class Refused(Exception):
    """The rulebase has a cycle with no one answer."""


def pairwise(a, b):
    if a >= 0 and b >= 0:
        return a + b - a * b
    return a + b + a * b if a < 0 and b < 0 else (a + b) / (1 - min(abs(a), abs(b)))


def combine(supports, calculus):
    """The certainty, or None for a contradiction."""
    certain = {s for s in (round(s, 12) for s in supports) if abs(s) == 1}
    if certain:
        return certain.pop() if len(certain) == 1 else None
    mb, md = reduce(pairwise, (s for s in supports if s > 0), 0), reduce(pairwise, (s for s in supports if s < 0), 0)
    return round(mb + md if calculus == "mb-md" else pairwise(mb, md), 14)


def inward(condition, denied=False):
    """NOT pushed down to the statements, and nested conjunctions joined."""
    match condition:
        case "not", inner:
            return inward(inner, not denied)
        case (("and" | "or") as word, parts):
            word = {"and": "or", "or": "and"}[word] if denied else word
            inner = [inward(part, denied) for part in parts]
            return word, tuple(p for part in inner for p in (part[1] if part[0] == word else (part,)))
        case "at least", parts, count if count in (1, len(parts)):
            return inward(("or" if count == 1 else "and", parts), denied)
        case "at least", parts, count:  # fewer than n hold: enough of them fail
            inner = tuple(inward(part, denied) for part in parts)
            count = len(parts) - count + 1 if denied else count
            return "at least", inner, count
        case "unless", body, exception:
            return (
                ("or", (inward(body, True), inward(exception)))
                if denied
                else ("unless", inward(body), inward(exception))
            )
        case "weight", inner, weight:
            return "weight", inward(inner, denied), weight
        case "compare", name, args, sign, number:
            return "compare", name, args, OPPOSITES[sign] if denied else sign, number
        case "count", inner, sign, number:
            return "count", inward(inner), OPPOSITES[sign] if denied else sign, number
    return ("not", condition) if denied else condition


def walk(condition):
    yield condition
    for part in condition[1] if condition[0] in ("and", "or", "at least") else condition[1:]:
        if (
            isinstance(part, tuple)
            and part
            and part[0] in ("is", "not", "and", "or", "unless", "weight", "known", "compare", "count", "at least")
        ):
            yield from walk(part)


def conjuncts(condition):
    match condition:
        case "and", parts:
            return [inner for part in parts for inner in conjuncts(part)]
        case ("unless", body, _) | ("weight", body, 1):
            return conjuncts(body)
    return [condition]


def variables(condition):
    return {arg for c in walk(condition) if c[0] in ("is", "known", "compare") for arg in c[2] if arg[0] == "?"}


def overlap(first, second):
    (name, args, value), (other, others, other_value) = first, second
    places = all(a == b or "?" in (a[0], b[0]) for a, b in zip(args, others, strict=False))
    return name == other and places and (value == other_value or None in (value, other_value))


def settle(model, facts):
    """What is given once the facts have been told in order."""
    given = {}
    for name, args, value, cf in facts:
        if cf == 1 and model.attributes[name].kind in ("one of", "number") and given.get((name, args, value)) != 1:
            given = {s: old for s, old in given.items() if s[:2] != (name, args) or old != 1}
        given[name, args, value] = cf
    return given


class Oracle:
    def __init__(self, model, facts):
        self.model, self.kinds = model, {name: a.kind for name, a in model.attributes.items()}
        given = settle(model, facts)
        self.settled = {s[:2]: s[2] for s, cf in given.items() if cf == 1 and self.kinds[s[0]] in ("one of", "number")}
        self.given = {s: cf for s, cf in given.items() if self.settled.get(s[:2], s[2]) == s[2]}
        self.supports, self.addends, self.defaulted, self.summed = {}, {}, {}, set()
        self.premises = {rule: inward(rule.premise) for rule in model.rules}
        self.clauses = [(rule, conclusion) for rule in model.rules for conclusion in enumerate(rule.conclusions)]
        self.clauses += [(None, (0, default)) for default in model.defaults]
        self.run()

    # Dependence.

    def head(self, clause):
        name, args, value, _ = clause[1][1]
        return name, args, None if self.kinds[name] == "total" else value

    def reads(self, condition, hard=False):
        """Each pattern that is read, and whether no cycle may pass through it."""
        match condition:
            case "is", name, args, value:
                yield (name, args, value), hard
            case "not", ("is", name, args, value):
                yield (name, args, None if self.kinds[name] in ("one of", "number") else value), True
                yield from ((default[:3], True) for default in self.model.defaults if default[0] == name)
            case "not", inner:
                yield from self.reads(inner, True)
            case (("known" | "compare"), name, args, *_):
                yield (name, args, None), hard or self.kinds[name] == "total"
            case (("and" | "or" | "at least"), parts, *_):
                yield from (read for part in parts for read in self.reads(part, hard))
            case "unless", body, exception:
                yield from (*self.reads(body, hard), *self.reads(exception, True))
            case kind, inner, *_:
                yield from self.reads(inner, hard or kind == "count")

    def edges(self, clause):
        rule, (_, (name, args, _, cf)) = clause
        if rule is None:
            return [(c, True) for c in self.clauses if self.head(c)[:2] == (name, args) and c != clause]
        reads = list(self.reads(self.premises[rule], cf < 0))
        reads += [
            read
            for r in self.model.rules
            if rule.exclusive and r.exclusive
            for read in self.reads(self.premises[r], True)
        ]
        return [
            (other, hard) for pattern, hard in reads for other in self.clauses if overlap(pattern, self.head(other))
        ]

    def run(self):
        edges = {clause: self.edges(clause) for clause in self.clauses}
        below = {clause: {other for other, _ in found} for clause, found in edges.items()}
        for _ in self.clauses:
            below = {clause: found.union(*(below[other] for other in found)) for clause, found in below.items()}
        if any(hard and clause in below[other] | {other} for clause, found in edges.items() for other, hard in found):
            raise Refused
        self.recursive = {clause for clause in self.clauses if clause in below[clause]}
        for clause in sorted(self.clauses, key=lambda clause: len(below[clause] | {clause})):
            cycle = [other for other in below[clause] if clause in below[other]] or [clause]
            while any([self.fire(each) for each in cycle]):  # noqa: C419 - every clause fires in each round
                pass

    # Certainty.

    def cf(self, statement):
        if self.settled.get(statement[:2], statement[2]) != statement[2]:
            return 0
        found = self.supports.get(statement, {})
        plain = [s for _, s in self.one_a_rule(found, recursive=False)]
        plain += [self.given[statement]] if statement in self.given else []
        best = max((s for (clause, _), s in found.items() if clause in self.recursive), default=0)
        if best > (combine([s for s in plain if s > 0], "mycin") or 0):
            plain = [best, *(s for s in plain if s < 0)]
        cf = combine(plain, self.model.calculus)
        return self.defaulted.get(statement, 0) if cf == 0 else cf

    def one_a_rule(self, found, recursive):
        """Each rule's name and support; that is one for each FOR EACH value, and for each conclusion in a cycle."""
        supports = {}
        for (clause, each), strength in sorted(found.items(), key=lambda entry: (abs(entry[1]), entry[1])):
            if recursive or clause not in self.recursive:
                supports[clause if clause in self.recursive else clause[0], each, strength > 0] = (
                    clause[0].name,
                    strength,
                )
        return list(supports.values())

    def values(self, name, args):
        if self.kinds[name] == "total":
            return {sum(self.addends.get((name, args), {}).values()): 1}
        return {value: self.cf((name, args, value)) for value in self.model.attributes[name].values}

    def worth(self, condition, binding, floor, in_exception=False):
        def ground(args):
            return tuple(binding.get(arg, arg) for arg in args)

        def each(parts):
            return [self.worth(part, binding, floor, in_exception) for part in parts]

        def plain(cf):
            return int(in_exception) if cf is None else cf

        match condition:
            case "is", name, args, value:
                return plain(self.cf((name, ground(args), value)))
            case "not", ("is", name, args, value):
                own = self.cf((name, ground(args), value))
                single = self.kinds[name] in ("one of", "number")
                rivals = (
                    self.values(name, ground(args))
                    if single
                    else {s[2]: cf for s, cf in self.given.items() if s[:2] == (name, ground(args))}
                )
                rivals = {d[2]: self.cf(d[:3]) for d in self.model.defaults if d[0] == name} | rivals
                rival = max([0, *(cf or 0 for other, cf in rivals.items() if other != value)])
                return 1 if own is None and in_exception else -(own or 0) or rival
            case "not", known:
                return 1 - self.worth(known, binding, floor)
            case "known", name, args:
                return int(any(self.values(name, ground(args)).values()))
            case "compare", name, args, sign, number:
                return max(
                    [
                        0,
                        *(
                            plain(cf)
                            for value, cf in self.values(name, ground(args)).items()
                            if SIGNS[sign](value, number)
                        ),
                    ]
                )
            case "count", inner, sign, number:
                return int(
                    SIGNS[sign](
                        sum(round(self.worth(inner, binding | {"?local": p}, floor), 12) > floor for p in PEOPLE),
                        number,
                    )
                )
            case "and", parts:
                return min(each(parts), default=1)
            case "or", parts:
                return max(each(parts))
            case "at least", parts, count:
                return sorted(each(parts))[-count]
            case "weight", inner, weight:
                return weight * self.worth(inner, binding, floor, in_exception)
            case "unless", body, exception:
                blocked = any(
                    round(self.worth(exception, binding | {"?local": p}, floor, True), 12) > floor for p in PEOPLE
                )
                return 0 if blocked else self.worth(body, binding, floor, in_exception)

    def ranges_over_known(self, condition, binding, floor):
        """A part of a premise that has variables must not be 0."""
        if not variables(condition) - {"?local"}:
            return True
        if condition[0] == "and":
            return all(self.ranges_over_known(part, binding, floor) for part in condition[1])
        if condition[0] == "unless":
            clear = self.worth(("unless", ("and", ()), condition[2]), binding, floor)
            return bool(clear) and self.ranges_over_known(condition[1], binding, floor)
        return self.worth(condition, binding, floor) != 0

    def with_one_value_each(self, premise, binding):
        """For each number that a premise must compare: the best CF of a value that passes all those comparisons."""
        tests = {}
        for _, name, args, *test in (part for part in conjuncts(premise) if part[0] == "compare"):
            tests.setdefault((name, args), []).append(test)
        for (name, args), own in tests.items():
            values = self.values(name, tuple(binding.get(arg, arg) for arg in args)).items()
            yield max([0, *(cf or 0 for value, cf in values if all(SIGNS[sign](value, n) for sign, n in own))])

    def matches(self, rule, threshold):
        premise, floor = self.premises[rule], max(threshold, 0)
        names = sorted(variables(premise) - {"?local"})
        for people in product(PEOPLE, repeat=len(names)):
            binding = dict(zip(names, people, strict=True))
            cf = self.worth(premise, binding, floor)
            if (rule.threshold or 0) >= 0:
                cf = min([cf, *self.with_one_value_each(premise, binding)])
            if (
                round(cf, 12)
                and (round(cf, 12) > threshold or threshold == -1)
                and self.ranges_over_known(premise, binding, floor)
            ):
                yield binding, cf

    def threshold(self, clause):
        rule, (_, (name, _, _, _)) = clause
        threshold = rule.threshold or 0
        return (
            max(threshold, 0)
            if clause in self.recursive or rule.exclusive or self.kinds[name] == "total"
            else threshold
        )

    def winner(self):
        rivals = [r for r in self.model.rules if r.exclusive and any(self.matches(r, max(r.threshold or 0, 0)))]
        return min(rivals, key=lambda r: (-r.priority, -max(abs(c[3]) for c in r.conclusions)), default=None)

    def fire(self, clause):
        """Returns whether anything changed."""
        rule, (_, (name, args, value, cf)) = clause
        if rule is None:
            if not any((other or 0) > 0 for v, other in self.values(name, args).items() if v != value):
                self.defaulted[name, args, value] = cf
            return False
        if rule.exclusive and self.winner() != rule:
            return False
        best = {}
        for binding, premise in list(self.matches(rule, self.threshold(clause))):
            ground = tuple(binding.get(arg, arg) for arg in args)
            if self.kinds[name] == "total":
                self.addends.setdefault((name, ground), {})[clause, *(binding[var] for var in rule.each or binding)] = (
                    value
                )
            else:
                key = (name, ground, value), tuple(binding[var] for var in rule.each)
                best[key] = max(premise, best.get(key, -1))
        changed = False
        for (statement, each), premise in best.items():
            changed |= abs(self.supports.setdefault(statement, {}).get((clause, each), 9) - premise * cf) > 1e-13
            self.supports[statement][clause, each] = premise * cf
        return changed

    def certainties(self):
        """Every statement whose certainty is not 0."""
        found = {}
        for name, attribute in self.model.attributes.items():
            for args in product(PEOPLE, repeat=attribute.arity):
                if attribute.kind != "total" or not args or (name, args) in self.addends:
                    found |= {
                        (name, args, value): cf
                        for value, cf in self.values(name, args).items()
                        if cf and abs(cf) > 1e-11
                    }
        return found
