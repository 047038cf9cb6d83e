"""A program as tables for the gate kernels: one word of memory for each signal."""

from __future__ import annotations

from collections import Counter, defaultdict
from functools import cached_property
from itertools import count, groupby

import numpy as np
from numpy.typing import NDArray

from ..engines import Bits
from . import jit
from .gate_kernels import COUNTER_BITS, ROUND, small_gate_kernel, step_kernel, wide_gate_kernel
from .program import SMALL_FANIN, Gate, Program, Shape

_MOST_SHAPES = 256
_SMALL_WEIGHT = 64


class GateTables:
    """The gates in groups that share a kernel. The most common small shapes have a kernel of their own.

    Memory has the inputs, the states, the states' updates, the other gates, two constants, and carries.
    States and updates trade places at every step, so there is a table for even steps and one for odd.
    """

    def __init__(self, program: Program) -> None:
        self.program = program
        shapes = Counter(gate.shape for gate in program.gates if _is_small(gate.shape))
        self.shapes = [shape for shape, _ in shapes.most_common(_MOST_SHAPES)]
        kinds = {shape: kind for kind, shape in enumerate(self.shapes)}
        keys = [(gate.level, kinds.get(gate.shape, len(kinds))) for gate in program.gates]
        self._order = sorted(range(len(keys)), key=keys.__getitem__)
        self.groups = [(kind, len(list(run))) for (_, kind), run in groupby(sorted(keys))]
        self.zeros = program.first_gate + len(keys)
        self._ones, self._spare = self.zeros + 1, self.zeros + 2
        self.words = self._spare + 1
        # Signals, and for a plain number n, ~n.
        entries: list[int] = []
        for index in self._order:
            gate = program.gates[index]
            entries += gate.sources if keys[index][1] < len(kinds) else self._wide_entries(gate)
            entries.append(program.first_gate + index)
        self.entries = np.array(entries + program.outputs, np.int32)

    def cycles(self, width: int) -> float:
        """About how long a step takes."""
        in_cache = self.words * width < 1 << 16
        return (
            30 + 10 * len(self.groups) + len(self.entries) * (0.6 if width == 1 else 0.8 if in_cache else 2)
        )

    @cached_property
    def places(self) -> NDArray[np.int64]:
        """Each signal's word at even steps and at odd. They follow the order in which gates are computed."""
        program = self.program
        gates = program.first_gate + np.array(self._order, np.int64)
        state_of = np.full(self.words, -1)
        state_of[program.updates] = np.arange(program.inputs, program.first_gate)
        updates, others = gates[state_of[gates] >= 0], gates[state_of[gates] < 0]
        places = np.tile(np.arange(self.words), (2, 1))
        for row, pair in zip(
            places, ([state_of[updates], updates], [updates, state_of[updates]]), strict=True
        ):
            row[np.concatenate([*pair, others])] = np.arange(program.inputs, self.zeros)
        return places

    def _wide_entries(self, gate: Gate) -> list[int]:
        by_weight = defaultdict(list)
        for source, weight in zip(gate.sources, gate.shape.weights, strict=True):
            by_weight[weight].append(source)
        # A negative weight on a source is a positive one on its inverse.
        threshold = gate.shape.threshold - gate.shape.least
        columns: dict[int, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for weight, sources in by_weight.items():
            for place in range(weight.bit_length()):
                if abs(weight) >> place & 1:
                    columns[place][weight < 0].extend(sources)
        entries: list[int] = []
        carries, most, place = count(self._spare + 1), 0, 0
        while columns or most or threshold >> place:
            for sources, padding in zip(columns.pop(place, ([], [])), (self.zeros, self._ones), strict=True):
                entries.append(~-(-len(sources) // ROUND))
                for start in range(0, len(sources), ROUND):
                    some = sources[start : start + ROUND]
                    most, carry = most + len(some), self._spare
                    if most >= ROUND:
                        most, carry = ROUND - 1, next(carries)
                        columns[place + COUNTER_BITS][0].append(carry)
                    entries += [*some, *[padding] * (ROUND - len(some)), carry]
            entries.append(self.zeros if threshold >> place & 1 else self._ones)
            most, place = most >> 1, place + 1
        self.words = max(self.words, next(carries))
        return [~place, *entries]


def _is_small(shape: Shape) -> bool:
    return len(shape.weights) <= SMALL_FANIN and all(abs(weight) <= _SMALL_WEIGHT for weight in shape.weights)


class GateMachine:
    """Runs the tables on words of `width` bytes: a stream for each bit or, at width 1, a single stream."""

    def __init__(self, host: jit.Host, tables: GateTables, width: int) -> None:
        program = tables.program
        self._source, self._width = tables, width
        recipes: list[jit.Recipe] = [(small_gate_kernel, width, shape) for shape in tables.shapes]
        if any(kind == len(recipes) for kind, _ in tables.groups):
            recipes.append((wide_gate_kernel, width))
        kernels = jit.addresses(host, recipes)
        groups = [field for kind, size in tables.groups for field in (kernels[kind], size)]
        self._groups = np.array([program.inputs, len(program.outputs), len(tables.groups), *groups], np.int64)
        is_number, offsets = tables.entries < 0, (tables.places * width).astype(np.uint32)
        signals, numbers = np.maximum(tables.entries, 0), (~tables.entries).view(np.uint32)
        self._tables = [
            np.where(is_number, numbers, row[signals]) for row in offsets[: 1 + bool(program.init)]
        ]
        self._states = tables.places[:, program.inputs : program.first_gate]
        self._step = jit.function(host, 7, step_kernel, width)

    def memory(self, state: Bits) -> GateMemory:
        """Memory that holds `state`, which is `[states, width]`."""
        words = jit.aligned(self._source.words, self._width)
        words[self._source.zeros + 1] = 1 if self._width == 1 else 255
        words[self._states[0]] = state
        return GateMemory(self, words)

    def advance(self, state: Bits, rows: Bits, results: Bits) -> None:
        """Step one stream, at width 1, through contiguous rows."""
        memory = self.memory(state[:, np.newaxis])
        memory.step(rows.ctypes.data, results.ctypes.data, len(rows))
        state[:] = memory.state()[:, 0]


class GateMemory:
    def __init__(self, machine: GateMachine, words: Bits) -> None:
        self._machine, self._words, self._steps = machine, words, 0
        self._addresses = words.ctypes.data, machine._groups.ctypes.data
        self._tables = machine._tables[0].ctypes.data, machine._tables[-1].ctypes.data

    def step(self, rows: int, results: int, steps: int) -> None:
        tables = self._tables[::-1] if self._steps % 2 else self._tables
        self._machine._step(rows, results, steps, *self._addresses, *tables)
        self._steps += steps

    def state(self) -> Bits:
        return np.asarray(self._words.take(self._machine._states[self._steps % 2], axis=0))
