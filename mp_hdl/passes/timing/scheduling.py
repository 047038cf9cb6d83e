"""Scheduling: choosing each neuron's tick, so that the chains of delays that readers share are short.

A local search starts from both the ASAP and the ALAP schedule, and the better result is kept.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from heapq import nsmallest
from typing import NamedTuple

_MOST_SWEEPS = 6


class TimedOperation(NamedTuple):
    """A neuron that reads its `sources` `lag` ticks before it shows its own value."""

    sources: Sequence[str]
    lag: int = 1


class Problem(NamedTuple):
    """`nodes` may move, and each comes after those that it reads.

    `earliest` is the ASAP schedule. `valid_until` has, for each signal that may not move, the last tick at
    which it needs no delay. `deadlines` are the signals that outputs and state read, with the ticks.
    """

    nodes: Mapping[str, TimedOperation]
    earliest: Mapping[str, int]
    valid_until: Mapping[str, int]
    deadlines: Sequence[tuple[str, int]]


def scheduled(problem: Problem) -> dict[str, int]:
    """A tick for each signal."""
    latest = _alap(problem)
    mobile = [name for name in problem.nodes if latest[name] > problem.earliest[name]]
    if not mobile:
        return latest
    searches = [_LocalSearch(problem, start, mobile) for start in (problem.earliest, latest)]
    return min(searches, key=_LocalSearch.delays).ticks


def _alap(problem: Problem) -> dict[str, int]:
    required: dict[str, int] = {}
    for name, tick in problem.deadlines:
        required[name] = min(tick, required.get(name, tick))
    ticks = dict(problem.earliest)
    for name, (sources, lag) in reversed(list(problem.nodes.items())):
        tick = required.get(name, ticks[name])
        ticks[name] = tick
        for source in sources:
            required[source] = min(tick - lag, required.get(source, tick))
    return ticks


class _LocalSearch:
    """Moves one neuron at a time to its best tick.

    Sweeps break ties late and early by turns, which gives the neighbours room to move.
    `reads` counts, for each signal, its readers at each tick.
    """

    def __init__(self, problem: Problem, start: Mapping[str, int], mobile: Sequence[str]) -> None:
        self.problem, self.ticks = problem, dict(start)
        self.reads: dict[str, Counter[int]] = {name: Counter() for name in start}
        for name, tick in problem.deadlines:
            self.reads[name][tick] += 1
        for name, (sources, lag) in problem.nodes.items():
            for source in sources:
                self.reads[source][start[name] - lag] += 1
        for _ in range(_MOST_SWEEPS):
            before = self.delays()
            for name in reversed(mobile):
                self.move(name, late=True)
            for name in mobile:
                self.move(name, late=False)
            if self.delays() == before:
                break

    def delays(self) -> int:
        return sum(self.needed_until(name) - self.free_until(name) for name in self.ticks)

    def free_until(self, name: str) -> int:
        return self.problem.valid_until.get(name, self.ticks[name])

    def needed_until(self, name: str) -> int:
        return max(self.free_until(name), max(self.reads[name], default=0))

    def move(self, name: str, *, late: bool) -> None:
        sources, lag = self.problem.nodes[name]
        old = self.ticks[name] - lag
        low = max(self.ticks[source] for source in sources)
        high = min(self.reads[name], default=old + lag) - lag
        if low >= high:
            return
        for source in sources:
            reads = self.reads[source]
            reads[old] -= 1
            if not reads[old]:
                del reads[old]
        # A tick later saves one delay after the neuron, and costs one for each source whose chain has ended.
        # So every tick from the end of the first chain to the end of the second is as good.
        first_end, second_end = nsmallest(2, [*map(self.needed_until, sources), high, high])
        new = max(low, second_end if late else first_end)
        for source in sources:
            self.reads[source][new] += 1
        self.ticks[name] = new + lag
