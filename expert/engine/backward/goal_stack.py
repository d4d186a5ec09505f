"""The goal stack of a deep consultation, which goes on from the nearest subgoal and not from the goal.

In a chain of 1,000 rules, starting from the goal after each answer would walk down the same 1,000 subgoals again. So
the deepest open subgoal is pursued first, and the one above it only when that is complete. An answer may also settle a
higher subgoal through another rule, and the stack is then cut back to there.
"""

from collections.abc import Callable, Iterable

from expert.engine.backward.subgoals import Chain, Edge, OpenGoal, Outcomes, Pursuit, Subgoal, just

_DEEP = 8  # with fewer subgoals than this, it is as quick to start from the goal


class GoalStack:
    def __init__(self, outcomes: Outcomes) -> None:
        self.outcomes = outcomes
        self.frames: list[tuple[Subgoal, Chain]] = []  # each with the rules that wait on it
        self.depths: dict[object, int] = {}

    def push(self, need: OpenGoal) -> None:
        """Add the subgoals on the way down to a question that is being answered."""
        chain, frames = need.above, []
        for step in need.path():
            if step.ranking and (outcome := self.outcomes.get(step.ranking[0])) and outcome[0] is step:
                frames.append((step.ranking[0], chain))
            chain = (step, chain) if step.rule else chain
        if not need.above:
            self.cut_to(0)
        if self.frames or (len(frames) >= _DEEP and not need.above):
            self.depths.update({subgoal: len(self.frames) + k for k, (subgoal, _) in enumerate(frames)})
            self.frames += frames
            self.follow(self.outcomes.drop([subgoal for subgoal, _ in frames]))

    def follow(self, edges: Iterable[Edge]) -> None:
        """Cut the stack back to the highest subgoal that an answer has reached other than through the one below it.

        Each edge is a node whose outcome was dropped, and a node that rested on it.
        """
        depths, keep = self.depths, len(self.frames)
        for node, dependent in edges if keep else ():
            depth = -1 if dependent is None else depths.get(dependent, keep)
            if depths.get(node) != depth + 1:
                keep = min(keep, depth + 1)
        self.cut_to(keep)

    def cut_to(self, size: int) -> None:
        while len(self.frames) > size:
            del self.depths[self.frames.pop()[0]]

    def resume(self, pursue: Callable[[Subgoal], Pursuit]) -> list[OpenGoal]:
        """What the deepest open subgoal waits on; nothing if the pursuit has to start from the goals."""
        while len(self.frames) > 1:
            subgoal, chain = self.frames[-1]
            self.cut_to(len(self.frames) - 1)
            if found := self.outcomes.run(just(subgoal), pursue, self.frames[-1][0]):
                need = OpenGoal(None, found)
                need.above = chain
                return [need]
        self.cut_to(0)
        return []
