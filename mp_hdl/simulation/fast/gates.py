"""A program as tables for the gate kernels: one word of memory for each signal."""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from itertools import chain, groupby

import numpy as np
from numpy.typing import NDArray

from ..engines import Bits
from . import jit
from .gate_kernels import small_gate_kernel, step_kernel
from .program import SMALL_FANIN, Program
from .sums import with_shared_sums
from .wide import TOGETHER, WideTable, wide_gate_kernel

_MOST_SHAPES = 256
_SMALL_WEIGHT = 64


class GateTables:
    """The gates in groups that share a kernel. The most common small shapes have a kernel of their own.

    Memory has the inputs, the states, the states' updates, the other signals, two constants, and carries.
    States and updates trade places at every step, so there is a table for even steps and one for odd.
    """

    def __init__(self, program: Program) -> None:
        self.program = program
        nodes = with_shared_sums(program)
        shapes = Counter(node.shape for node in nodes if len(node.sources) <= SMALL_FANIN and not node.is_sum)
        small = (
            shape for shape, _ in shapes.most_common() if max(map(abs, (0, *shape.weights))) <= _SMALL_WEIGHT
        )
        self.shapes = list(small)[:_MOST_SHAPES]
        kinds, wide = {shape: kind for kind, shape in enumerate(self.shapes)}, len(self.shapes)
        keys = [(node.level, wide if node.is_sum else kinds.get(node.shape, wide)) for node in nodes]
        order = sorted(range(len(nodes)), key=keys.__getitem__)
        self._computed = [signal for index in order for signal in nodes[index].signals]
        self._zeros = program.first_gate + len(self._computed)
        wide_table, entries = WideTable(self._zeros), []
        self.groups: list[tuple[int, int]] = []
        for (_, kind), run in groupby(order, keys.__getitem__):
            members = [nodes[index] for index in run]
            if kind == wide:
                members.sort(key=lambda node: (sum(node.shape.weights) > 0, len(node.sources)))
                parts = [
                    wide_table.entries(members[at : at + TOGETHER]) for at in range(0, len(members), TOGETHER)
                ]
            else:
                parts = [[*node.sources, *node.signals] for node in members]
            self.groups.append((kind, len(parts)))
            entries += list(chain.from_iterable(parts))
        self.entries = np.array(entries + program.outputs, np.int32)
        self.ones, self.words = wide_table.ones, wide_table.words

    def cycles(self, width: int) -> float:
        """About how long a step takes."""
        each = 0.7 if width == 1 else 1.2 if self.words * width < 1 << 19 else 3
        return 30 + 10 * len(self.groups) + each * len(self.entries)

    @cached_property
    def places(self) -> NDArray[np.int64]:
        """Each signal's word at even steps and at odd. They follow the order in which gates are computed."""
        program, signals = self.program, np.array(self._computed, np.int64)
        state_of = np.full(self.words, -1)
        state_of[program.updates] = np.arange(program.inputs, program.first_gate)
        updates, others = signals[state_of[signals] >= 0], signals[state_of[signals] < 0]
        places = np.tile(np.arange(self.words), (2, 1))
        places[0, np.concatenate([state_of[updates], updates, others])] = np.arange(
            program.inputs, self._zeros
        )
        places[1, np.concatenate([updates, state_of[updates], others])] = np.arange(
            program.inputs, self._zeros
        )
        return places


class GateCode:
    """The kernels and tables for words of `width` bytes: a stream in each bit or, at width 1, one stream."""

    def __init__(self, host: jit.Host, tables: GateTables, width: int) -> None:
        program = tables.program
        self.tables, self.width = tables, width
        recipes: list[jit.Recipe] = [(small_gate_kernel, width, shape) for shape in tables.shapes]
        if any(kind == len(recipes) for kind, _ in tables.groups):
            recipes.append((wide_gate_kernel, width))
        kernels = jit.addresses(host, recipes)
        groups = [field for kind, size in tables.groups for field in (kernels[kind], size)]
        self.groups = np.array([program.inputs, len(program.outputs), len(tables.groups), *groups], np.int64)
        is_number, offsets = tables.entries < 0, (tables.places * width).astype(np.uint32)
        signals, numbers = np.maximum(tables.entries, 0), (~tables.entries).view(np.uint32)
        even = np.where(is_number, numbers, offsets[0, signals])
        self.entries = even, np.where(is_number, numbers, offsets[1, signals]) if program.init else even
        self.states = tables.places[:, program.inputs : program.first_gate]
        self.step = jit.function(host, 7, step_kernel, width)

    def advance(self, state: Bits, rows: Bits, results: Bits) -> None:
        """Step one stream, at width 1, through contiguous rows."""
        memory = GateMemory(self)
        memory.set_state(state[:, np.newaxis])
        memory.step(rows.ctypes.data, results.ctypes.data, len(rows))
        state[:] = memory.state()[:, 0]


class GateMemory:
    """A word for every signal. A state is `[states, width]`."""

    def __init__(self, code: GateCode) -> None:
        self._code, self._steps = code, 0
        self._words = jit.aligned(code.tables.words, code.width)
        self._words[code.tables.ones] = 1 if code.width == 1 else 255
        self._addresses = self._words.ctypes.data, code.groups.ctypes.data
        self._entries = [entries.ctypes.data for entries in code.entries]

    def step(self, rows: int, results: int, steps: int) -> None:
        entries = self._entries[::-1] if self._steps % 2 else self._entries
        self._code.step(rows, results, steps, *self._addresses, *entries)
        self._steps += steps

    def state(self) -> Bits:
        return np.asarray(self._words.take(self._code.states[self._steps % 2], axis=0))

    def set_state(self, state: Bits) -> None:
        self._words[self._code.states[self._steps % 2]] = state
