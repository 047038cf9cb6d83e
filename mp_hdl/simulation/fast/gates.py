"""A program as tables for the gate kernels: one word of memory for each signal."""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from itertools import chain, groupby

import numpy as np
from numpy.typing import NDArray

from ..._support.arrays import Bits
from .. import jit
from ..buffers import aligned_zeros
from .gate_kernels import mux_kernel, small_gate_kernel, step_kernel, threshold_bdd
from .program import SMALL_FANIN, GateRule, Program
from .sums import SumNode, with_shared_sums
from .wide import TOGETHER, WideTable, wide_gate_kernel

_FEWEST_RULES, _MOST_RULES = 48, 192  # Each takes a few milliseconds to compile.
_SMALL_WEIGHT = 64
_MOST_BDD_NODES = 40
_CACHE_BYTES = 1 << 21
_BY_MUXES, _WIDE = -1, -2


class GateTables:
    """The gates by level, in groups that one kernel computes.

    A group's kind is the number of a common rule, which has a kernel of its own; or `_BY_MUXES` for other
    small gates, which become the multiplexers of their BDDs; or `_WIDE` for the rest, which use adders.

    Memory has the inputs, the states, the states' updates, the other signals, 0, 1, and scratch words.
    States and updates trade places at every step, so there is a table for even steps and one for odd.
    """

    def __init__(self, program: Program) -> None:
        self.program = program
        nodes = with_shared_sums(program)
        kinds = self._kinds(nodes)
        keys = [(node.level, _WIDE if node.is_sum else kinds.get(node.rule, _WIDE)) for node in nodes]
        order = sorted(range(len(nodes)), key=keys.__getitem__)
        self._computed = [signal for index in order for signal in nodes[index].signals]
        self._zeros = program.first_gate + len(self._computed)
        self._wide = WideTable(self._zeros)
        self.groups: list[tuple[int, int]] = []
        entries: list[int] = []
        for (_, kind), run in groupby(order, keys.__getitem__):
            items = self._items(kind, [nodes[index] for index in run])
            self.groups.append((kind, len(items)))
            entries += chain.from_iterable(items)
        self.entries = np.array(entries + program.outputs, np.int32)
        self.ones = self._wide.ones
        self.words = max(self._wide.words, self._zeros + 2 + _MOST_BDD_NODES)

    def _kinds(self, nodes: list[SumNode]) -> dict[GateRule, int]:
        """The kind of each small rule. Those with the most BDD nodes in all get kernels of their own."""
        counts = Counter(node.rule for node in nodes if len(node.sources) <= SMALL_FANIN and not node.is_sum)
        small = [rule for rule in counts if all(abs(w) <= _SMALL_WEIGHT for w in rule.weights)]
        sizes = {rule: len(threshold_bdd(rule)[0]) for rule in small}
        small.sort(key=lambda rule: -counts[rule] * sizes[rule])
        busy = sum(counts[rule] * sizes[rule] > _MOST_BDD_NODES for rule in small)
        self.rules = small[: min(max(busy, _FEWEST_RULES), _MOST_RULES)]
        kinds = {rule: _BY_MUXES for rule in small if sizes[rule] <= _MOST_BDD_NODES}
        return kinds | {rule: kind for kind, rule in enumerate(self.rules)}

    def _items(self, kind: int, nodes: list[SumNode]) -> list[list[int]]:
        """The entries for each turn of the kernel's loop: a signal, or ~n for a plain number n."""
        if kind == _BY_MUXES:
            return [mux for node in nodes for mux in self._muxes(node)]
        if kind == _WIDE:
            nodes.sort(key=lambda node: (sum(node.rule.weights) > 0, len(node.sources)))
            return [self._wide.entries(nodes[at : at + TOGETHER]) for at in range(0, len(nodes), TOGETHER)]
        return [[*node.sources, *node.signals] for node in nodes]

    def _muxes(self, node: SumNode) -> list[list[int]]:
        """A multiplexer for each BDD node: select, low, high, target. Node n is in word `zeros + n`."""
        zeros = self._zeros
        bdd, root = threshold_bdd(node.rule)
        if not bdd:
            constant = zeros + root
            return [[constant, constant, constant, node.signals[0]]]
        items = [
            [node.sources[index], zeros + off, zeros + on, target]
            for target, (index, off, on) in enumerate(bdd, zeros + 2)
        ]
        items[-1][-1] = node.signals[0]  # The root writes the gate's own word.
        return items

    def cycles(self, width: int) -> float:
        """About how long a step takes."""
        if width == 1:
            per_entry = 0.8
        elif self.words * width < _CACHE_BYTES:
            per_entry = 1.3
        else:
            per_entry = 4
        return 30 + 10 * len(self.groups) + per_entry * len(self.entries)

    @cached_property
    def places(self) -> NDArray[np.int64]:
        """Each signal's word at even steps and at odd. They follow the order in which gates are computed."""
        program, signals = self.program, np.array(self._computed, np.int64)
        state_of = np.full(self.words, -1)
        state_of[program.updates] = np.arange(program.inputs, program.first_gate)
        updates, others = signals[state_of[signals] >= 0], signals[state_of[signals] < 0]
        places = np.tile(np.arange(self.words), (2, 1))
        states, words = state_of[updates], np.arange(program.inputs, self._zeros)
        places[0, np.concatenate([states, updates, others])] = words
        places[1, np.concatenate([updates, states, others])] = words
        return places


class GateCode:
    """The kernels and tables for words of `width` bytes: a stream in each bit or, at width 1, one stream."""

    def __init__(self, host: jit.Host, tables: GateTables, width: int) -> None:
        program = tables.program
        self.tables, self.width = tables, width
        recipes: dict[int, jit.Recipe] = {_WIDE: (wide_gate_kernel, width), _BY_MUXES: (mux_kernel, width)}
        recipes |= {kind: (small_gate_kernel, width, rule) for kind, rule in enumerate(tables.rules)}
        used = sorted({kind for kind, _ in tables.groups})
        kernels = dict(zip(used, jit.addresses(host, [recipes[kind] for kind in used]), strict=True))
        groups = [field for kind, size in tables.groups for field in (kernels[kind], size)]
        self.groups = np.array([program.inputs, len(program.outputs), len(tables.groups), *groups], np.int64)
        # The kernels read byte offsets in place of signals, and n in place of ~n.
        offsets = (tables.places * width).astype(np.uint32)
        is_number = tables.entries < 0
        signals, numbers = np.maximum(tables.entries, 0), (~tables.entries).view(np.uint32)
        even = np.where(is_number, numbers, offsets[0, signals])
        odd = np.where(is_number, numbers, offsets[1, signals]) if program.init else even
        self.entries = even, odd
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
        self._words = aligned_zeros(code.tables.words, code.width)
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
