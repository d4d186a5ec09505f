"""Subgoals, the questions that each still waits on, and a driver that pursues them without Python's stack."""

from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any, NamedTuple

from expert.inputs.questions import Question
from expert.model.logic import Binding
from expert.model.patterns import PatternIndex
from expert.model.rules import Clause, Rule
from expert.model.terms import Pattern, Relation

TOP = 1 << 29
"""A rank above that of any head."""
Chain = tuple["OpenGoal", "Chain"] | None
"""A linked list of the rules that wait on one another, from the lowest up."""


class Subgoal(NamedTuple):
    """A request for every statement that fits a pattern."""

    relation: Relation
    pattern: Pattern
    ceiling: int = TOP  # only heads up to this rank count
    ask: bool = True


class OpenGoal:
    """A node of the open part of the goal tree: a question, or a rule that waits on the nodes below it."""

    __slots__ = ("above", "below", "binding", "clause", "question", "ranking", "rule")

    def __init__(
        self,
        question: Any = None,
        below: Sequence["OpenGoal"] = (),
        rule: Rule | None = None,
        clause: Clause | None = None,
        binding: Binding | None = None,
    ) -> None:
        self.question, self.below, self.rule, self.clause, self.binding = question, below, rule, clause, binding or {}
        self.ranking: tuple[Subgoal, Any] | None = None  # the order in which its rule was chosen
        self.above: Chain = None  # if it was pursued from the goal stack, the rules between it and the goal

    def path(self) -> list["OpenGoal"]:
        """From here down to the first question."""
        path = [self]
        while path[-1].below:
            path.append(path[-1].below[0])
        return path

    def waiting_rules(self) -> list["OpenGoal"]:
        """The nodes that have rules, from the first question up to the goal."""
        found, chain = [step for step in reversed(self.path()) if step.rule], self.above
        while chain:
            step, chain = chain
            found.append(step)
        return found


def questions_in(needs: Sequence[OpenGoal]) -> list[Question]:
    """Every question below some needs, in the order in which they would be asked."""
    stack, seen, found = list(reversed(needs)), set(), []
    while stack:
        if (need := stack.pop()) not in seen:
            seen.add(need)
            found += [need.question] if need.question else []
            stack += reversed(need.below)
    return list(dict.fromkeys(found))


Pursuit = Generator["Subgoal | Task", list[OpenGoal], list[OpenGoal]]
"""Yields each subgoal it depends on, is sent that subgoal's needs, and returns its own."""


def just(node: "Subgoal | Task") -> Pursuit:
    return (yield node)


class Task:
    """A part of a pursuit whose outcome is remembered, and forgotten, as a subgoal's is."""

    __slots__ = ()

    def pursue(self) -> Pursuit:
        raise NotImplementedError

    def forgotten(self) -> None:
        """Called when an answer has made its outcome stale."""


class _Branch(Task):
    __slots__ = ("owner", "place", "start")

    def __init__(self, owner: "Fanout", place: int, start: Callable[[], Pursuit]) -> None:
        self.owner, self.place, self.start = owner, place, start

    def pursue(self) -> Pursuit:
        return self.start()

    def forgotten(self) -> None:
        self.owner.stale.append(self)


class Fanout(Task):
    """Many pursuits, one for each individual. An answer costs only the branches that it touches.

    Its needs are those of the first branch that has any; none once a branch has made the others pointless (`settled`).
    """

    __slots__ = ("first", "needs", "settled", "stale")

    def __init__(self, starts: Iterable[Callable[[], Pursuit]]) -> None:
        self.stale = [_Branch(self, place, start) for place, start in enumerate(starts)][::-1]
        self.needs: list[list[OpenGoal]] = [[]] * len(self.stale)
        self.first, self.settled = 0, False

    def pursue(self) -> Pursuit:
        while self.stale:
            branch = self.stale[-1]
            self.needs[branch.place] = yield branch
            self.first = min(self.first, self.stale.pop().place)
        while self.first < len(self.needs) and not self.needs[self.first]:
            self.first += 1
        return [] if self.settled or self.first == len(self.needs) else self.needs[self.first]


Node = Subgoal | Task
Edge = tuple[Node | None, Node | None]
"""An outcome, or None for an answer; and a node that rested on it, or None for the goals."""


class Outcomes(dict[Node, list[OpenGoal]]):
    """The needs of each subgoal pursued so far. One with none is complete: its statements are in memory."""

    def __init__(self, revisable: bool) -> None:
        self.revisable = revisable  # answers will come, so what rests on what has to be recorded
        self.dependents: dict[Node, list[Node | None]] = {}
        self.filed: dict[Relation, PatternIndex[Node]] = {}
        self.tasks: dict[object, Any] = {}  # by what they are for, so that a later pursuit finds them again

    def run(
        self, pursuit: Pursuit, pursue: Callable[[Subgoal], Pursuit], current: Node | None = None
    ) -> list[OpenGoal]:
        """Drive a pursuit to its end, depth first, on behalf of the `current` node or else of the goals.

        `pursue` starts the pursuit of a subgoal that has no outcome.
        """
        stack: list[tuple[Node | None, Pursuit]] = []
        reply: Any = None
        while True:
            try:
                node = pursuit.send(reply)
            except StopIteration as finished:
                reply = finished.value
                if current is None or not stack:
                    return list(reply)
                self[current] = reply
                current, pursuit = stack.pop()
                continue
            if self.revisable:
                self.depend(current, node)
            reply = self.get(node)
            if reply is None:
                stack.append((current, pursuit))
                current, pursuit = node, node.pursue() if isinstance(node, Task) else pursue(node)

    def depend(self, dependent: Node | None, node: Node) -> None:
        dependents = self.dependents.get(node)
        if dependents is None:
            dependents = self.dependents[node] = []
            if isinstance(node, Subgoal):
                if node.relation not in self.filed:
                    self.filed[node.relation] = PatternIndex()
                self.filed[node.relation].add(node.pattern, node)
        if not dependents or dependents[-1] is not dependent:
            dependents.append(dependent)

    def mark(self) -> Task:
        """A place in the order in which outcomes are found, for `drop_since`."""
        self[mark := Task()] = []
        return mark

    def drop_since(self, mark: Task) -> None:
        while self and self.popitem()[0] is not mark:
            pass

    def about(self, relation: Relation, pattern: Pattern) -> list[Node]:
        """The subgoals pursued so far that overlap a pattern."""
        return self.filed[relation].overlapping(pattern) if relation in self.filed else []

    def drop(self, nodes: Iterable[Node]) -> list[Edge]:
        """Forget some outcomes and all that rested on them. Returns the dependencies that were followed."""
        stack, edges = list(nodes), list[Edge]()
        while stack:
            node = stack.pop()
            if self.pop(node, None) is not None:
                for dependent in self.dependents[node]:
                    edges.append((node, dependent))
                    if dependent is not None:
                        stack.append(dependent)
                self.dependents[node] = []
                if isinstance(node, Task):
                    node.forgotten()
        return edges
