# amaranth: UnusedElaboratable=no
"""What the blocks are made of: stream ports, counters, delays and small tables."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Generic, TypeVar

from amaranth.hdl import Const, EnableInserter, Module, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ...dataflow.blocks import Block
from ...dataflow.estimate import Estimator
from ..words import concatenate

B = TypeVar("B", bound=Block)


class BlockComponent(wiring.Component, Generic[B]):
    """A block in the `sync` domain. `estimator` has the target, and says where each memory goes.

    Members
    -------
    i : In(stream.Signature(block.takes.width))
    o : Out(stream.Signature(block.gives.width))
    """

    def __init__(self, block: B, estimator: Estimator) -> None:
        self.block, self.estimator = block, estimator
        super().__init__(
            {"i": In(stream.Signature(block.takes.width)), "o": Out(stream.Signature(block.gives.width))}
        )

    def as_pipeline(self, m: Module) -> Any:
        """The module as a pipeline that stands still while its output waits."""
        advance = Signal()
        m.d.comb += [advance.eq(~self.o.valid | self.o.ready), self.i.ready.eq(advance)]
        return EnableInserter(advance)(m)


class LoopCounter:
    """Counts from 0 to `length - 1` and round again, at each tick with `step`. `clear` then sends it to 0."""

    def __init__(self, m: Module, name: str, length: int, step: Value, clear: Value | int = 0) -> None:
        self.length, self.step = length, step
        self.value: Value = Const(0, 0)
        self.last: Value = Const(1, 1)
        if length > 1:
            self.value, self.last = Signal(range(length), name=name), Signal(name=f"last_{name}")
            with m.If(step):
                m.d.sync += [self.value.eq(self.value + 1), self.last.eq(self.value == length - 2)]
                with m.If(self.last | clear):
                    m.d.sync += [self.value.eq(0), self.last.eq(0)]

    @property
    def wraps(self) -> Value:
        return self.step & self.last if self.length > 1 else self.step

    def first(self, m: Module, name: str) -> Value:
        """A register that is 1 while the count is 0, for a counter with no `clear`."""
        first = Signal(init=1, name=name)
        with m.If(self.step):
            m.d.sync += first.eq(self.last)
        return first


def delayed(m: Module, name: str, value: Value, ticks: int = 1, *, reset: bool = False) -> Value:
    """The value through so many registers. Only those that say what is valid need a reset."""
    for tick in range(ticks if len(value) else 0):
        register = Signal(value.shape(), name=f"{name}{tick + 1}", reset_less=not reset)
        m.d.sync += register.eq(value)
        value = register
    return value


def lookup(m: Module, name: str, table: Sequence[int], index: Value) -> Value:
    """`table[index]` within the tick, for unsigned entries of which few differ from the commonest."""
    ((usual, count),) = Counter(table).most_common(1)
    width = max(max(table).bit_length(), 1)
    if count == len(table):
        return Const(usual, width)
    entry = Signal(width, name=name)
    with m.Switch(index):
        for row, value in enumerate(table):
            if value != usual:
                with m.Case(row):
                    m.d.comb += entry.eq(value)
        with m.Default():
            m.d.comb += entry.eq(usual)
    return entry


def lanes_of(value: Value, count: int, bits: int) -> list[Value]:
    return [value[lane * bits : (lane + 1) * bits] for lane in range(count)]


def packed(levels: Iterable[int], bits: int) -> int:
    """The beat that has these levels."""
    return sum(int(level) << lane * bits for lane, level in enumerate(levels))


def selected(value: Value, lanes: Iterable[int], bits: int) -> Value:
    """These lanes of a value, as few slices."""
    runs: list[range] = []
    for lane in map(int, lanes):
        start = runs.pop().start if runs and runs[-1].stop == lane else lane
        runs.append(range(start, lane + 1))
    return concatenate([value[run.start * bits : run.stop * bits] for run in runs])
