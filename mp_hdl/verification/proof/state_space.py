"""The states of a few of a machine's registers, with the signals that enter them taken as free inputs.

This is localization: the part can do all that it does inside the machine, and more. So what holds in every
state that it reaches holds in the machine too.
"""

from collections.abc import Callable, Collection, Sequence
from functools import reduce
from itertools import groupby
from operator import and_, or_, xor
from typing import NamedTuple

from .gates import LEAF, XOR, Gates
from .literals import FALSE, is_negated, negated, node_of, regular
from .machine import Machine, Rows
from .patterns import first_pattern, truth_columns

_MOST_FREE_SIGNALS = 16

Trail = dict[int, tuple[int, int] | None]  # The state and the patterns that first led to each state.
_Operation = tuple[int, Callable[[int, int], int], int, int]  # A literal, its operator and its operands.


class TooWide(Exception):
    """The part reads too many free signals to try all their values."""


class StateStep(NamedTuple):
    """What follows a state. A word has a bit for each input pattern, and a state one for each register.

    `successors` has the patterns that lead to each next state.
    """

    watched: int
    successors: dict[int, int]


class StateSpace:
    """Steps the `kept` registers on all input patterns at once, and computes the literal `watched`.

    The other registers and the gates in `cut` are free. Gates that read no kept register are computed once.
    """

    def __init__(
        self, machine: Machine, kept: Sequence[int], watched: int, cut: Collection[int] = ()
    ) -> None:
        self._inputs, self.kept, self._watched = machine.inputs, kept, watched
        self._next = [machine.registers[leaf] for leaf in kept]
        operations, leaves = _operations(machine.gates, [watched, *self._next], cut)
        free = sorted(leaves - {FALSE, *kept})
        if len(free) > _MOST_FREE_SIGNALS:
            raise TooWide
        self._ones = ones = (1 << (1 << len(free))) - 1
        self._values = [0, ones] * len(machine.gates.nodes)  # By literal, and so far for state 0.
        for leaf, column in zip(free, truth_columns(len(free)), strict=True):
            self._values[leaf], self._values[negated(leaf)] = column, column ^ ones
        self._compute(operations)
        reads_state = {*kept, *map(negated, kept)}
        self._stateful: list[_Operation] = []
        for operation in operations:
            literal, _, a, b = operation
            if a in reads_state or b in reads_state:
                reads_state.add(literal)
                self._stateful.append(operation)
        self._state = self.steps = 0
        self._trail: Trail = {0: None}
        self._waiting = [0]

    def step(self, state: int) -> StateStep:
        self.steps += 1
        self._load(state)
        self._compute(self._stateful)
        # Partition the patterns by next state. Registers with the same word split them in the same way.
        successors = {0: self._ones}
        for word, registers in self._registers_by_next_word().items():
            for successor, patterns in list(successors.items()):  # Hot loop.
                if (setting := patterns & word) == patterns:
                    successors[successor | registers] = successors.pop(successor)
                elif setting:
                    successors[successor | registers], successors[successor] = setting, patterns ^ setting
        return StateStep(self._values[self._watched], successors)

    def inputs(self, patterns: int) -> list[int]:
        """The machine's inputs in the first of these patterns."""
        return first_pattern([self._values[leaf] for leaf in self._inputs], patterns)

    def pattern(self, row: list[int]) -> int:
        """The patterns in which the machine's inputs have these values."""
        literals = (negated(leaf, not bit) for leaf, bit in zip(self._inputs, row, strict=True))
        # An input that nothing reads has the word 0, and rules out no pattern.
        return reduce(and_, filter(None, (self._values[literal] for literal in literals)), self._ones)

    def explore(self, most_states: int) -> bool | Rows:
        """True if the watched literal is always 0; inputs that set it; False if there are too many states.

        After False, a call with a higher limit goes on with the search.
        """
        trail, waiting = self._trail, self._waiting
        while waiting and len(trail) <= most_states:
            state = waiting.pop()  # Depth first, since a difference tends to lie deep.
            step = self.step(state)
            if step.watched:
                return rows_to(self, trail, state, step.watched)
            for successor in sorted(found for found in step.successors if found not in trail):
                trail[successor] = state, step.successors[successor]
                waiting.append(successor)
        return not waiting

    def _load(self, state: int) -> None:
        """Flip the registers in which this state differs from the last. A search changes few at a time."""
        values, flipped = self._values, state ^ self._state
        while flipped:
            at = flipped.bit_length() - 1
            flipped ^= 1 << at
            leaf = self.kept[at]
            values[leaf], values[leaf + 1] = values[leaf + 1], values[leaf]
        self._state = state

    def _compute(self, operations: list[_Operation]) -> None:
        values = self._values
        for literal, operator, a, b in operations:  # Hot loop.
            values[literal] = operator(values[a], values[b])

    def _registers_by_next_word(self) -> dict[int, int]:
        """For each word but 0, the registers that take it. Neighbours in a shift register often agree."""
        registers: dict[int, int] = {}
        start = 0
        for word, run in groupby(map(self._values.__getitem__, self._next)):
            stop = start + len(list(run))
            if word:
                registers[word] = registers.get(word, 0) | (1 << stop) - (1 << start)
            start = stop
        return registers


def _operations(
    gates: Gates, roots: Sequence[int], cut: Collection[int]
) -> tuple[list[_Operation], set[int]]:
    """What computes these literals, in topological order, and the leaves and cut gates that it reads.

    It is in negation normal form: by De Morgan's law only leaves are negated, so no word has to be inverted.
    """
    operations: dict[int, _Operation] = {}
    leaves, waiting = set(), list(roots)
    while waiting:
        if (literal := waiting.pop()) in operations:
            continue
        kind, a, b = gates.nodes[node_of(literal)]
        if kind == LEAF or node_of(literal) in cut:
            leaves.add(regular(literal))
            continue
        if kind == XOR:
            operations[literal] = literal, xor, negated(a, is_negated(literal)), b
        elif is_negated(literal):
            operations[literal] = literal, or_, negated(a), negated(b)
        else:
            operations[literal] = literal, and_, a, b
        waiting += operations[literal][2:]
    return [operations[literal] for literal in sorted(operations)], leaves


def rows_to(space: StateSpace, trail: Trail, state: int, patterns: int) -> Rows:
    """The inputs that lead to a state, and then one of these patterns."""
    rows = [space.inputs(patterns)]
    while earlier := trail[state]:
        state, patterns = earlier
        rows.append(space.inputs(patterns))
    return rows[::-1]
