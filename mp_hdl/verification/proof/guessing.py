"""Guessing which registers are always equal, by a search of the states that tell registers apart.

Random inputs never get deep into a pattern. This search goes on from a state only if it splits some class
of registers for the first time, so it visits a few states for each register. It proves nothing.
"""

from collections import deque

from .literals import FALSE
from .machine import Machine, Rows
from .state_space import StateSpace, Trail, rows_to

_MOST_STEPS_PER_REGISTER = 10
_CHEAP_WORK = 100_000  # Steps times registers.


class RegisterClasses:
    """The classes of a machine with one output. A class has a bit for each member, as a state does."""

    def __init__(self, machine: Machine) -> None:
        self._registers = list(machine.registers)
        self._space = StateSpace(machine, self._registers, machine.outputs[0])
        self._constant = 1 << len(self._registers)  # A member that no state sets.
        self._classes = [2 * self._constant - 1]
        self._trail: Trail = {0: None}
        # States to go on from: those that split a class, and in reserve those that were second to do so.
        self._waiting, self._reserve = deque([0]), deque[int]()
        self._no_split: set[int] = set()  # Classes only get finer, so these states will never split one.

    def leaders(self) -> dict[int, int]:
        """The first member of each register's class, or the constant 0."""
        leaders = {leaf: leaf for leaf in self._registers}
        for group in self._classes:
            members = [leaf for at, leaf in enumerate(self._registers) if group >> at & 1]
            leaders |= dict.fromkeys(members, FALSE if group & self._constant else members[0])
        return leaders

    def search(self) -> Rows | None:
        """Split what classes it can. Returns inputs that set the output, if it meets any."""
        size = len(self._registers)
        for steps in range(_MOST_STEPS_PER_REGISTER * (size + 20)):
            some_seem_constant = max(self._classes, default=0) > self._constant
            wants_more = some_seem_constant or steps * size < _CHEAP_WORK
            if not self._waiting and not (self._reserve and wants_more):
                break
            state = (self._waiting or self._reserve).popleft()
            step, before = self._space.step(state), self._classes
            if step.watched:
                return rows_to(self._space, self._trail, state, step.watched)
            for successor, patterns in step.successors.items():
                if successor in self._trail or successor in self._no_split:
                    continue
                if _splits(successor, before):
                    self._trail[successor] = state, patterns
                    (self._waiting if self._split(successor) else self._reserve).append(successor)
                else:
                    self._no_split.add(successor)
        return None

    def follow(self, rows: Rows) -> None:
        """Split the classes by the states on this path, from which the next search goes on."""
        state = 0
        for row in rows:
            pattern = self._space.pattern(row)
            successors = self._space.step(state).successors
            successor = next(found for found, patterns in successors.items() if patterns & pattern)
            self._trail.setdefault(successor, (state, pattern))
            if self._split(successor):
                self._waiting.append(successor)
            state = successor
        self._waiting.append(state)

    def set_apart(self, leaves: list[int]) -> None:
        """Take these registers from their classes. Those of one class stay together."""
        self._split(sum(1 << self._registers.index(leaf) for leaf in leaves))

    def _split(self, state: int) -> bool:
        if splits := _splits(state, self._classes):
            parts = (part for group in self._classes for part in (group & state, group & ~state))
            self._classes = [part for part in parts if part.bit_count() > 1]
        return splits


def _splits(state: int, classes: list[int]) -> bool:
    return any(state & group not in (0, group) for group in classes)
