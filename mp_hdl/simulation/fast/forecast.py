"""Forecasts stubborn state for `segments`, by one round of waveform relaxation.

The feeder, which forgets, runs first, in segments, and gives the taps at every row. The small core
then runs through those rows one after another, as straight-line code with its state in registers.

The taps may be wrong, as when they depend on the core after all. That costs time and nothing else: a forecast
is only a guess, which `segments` checks like any other.
"""

from typing import NamedTuple

import numpy as np

from ..._support.arrays import Bits
from .. import jit
from ..jit import I8, Kernel, Value, Variable
from .gate_kernels import by_adding
from .methods import Methods
from .program import GateRule
from .slices import CALL_CYCLES, shifted_lanes
from .stubborn import fan_in, part, taps_of

CYCLES_PER_CONNECTION = 0.5  # In the core's kernel.
_TAP_BYTES = 1 << 25


class _Core(NamedTuple):
    """What the kernel is compiled for. Tap i is byte `columns[i]` of a row or, if packed, that bit."""

    columns: tuple[int, ...]
    packed: bool
    gates: tuple[tuple[GateRule, tuple[int, ...]], ...]
    updates: tuple[int, ...]


class Forecast:
    """`signals` are the core's states and gates. `states` says which of the program's states those are."""

    def __init__(self, methods: Methods, signals: set[int]) -> None:
        program, self.signals, self._host = methods.program, signals, methods.host
        taps = taps_of(program, signals)
        core, self.states = part(program, taps, signals, [])
        self._feeder: Methods | None = None
        if any(tap >= program.inputs for tap in taps):
            # Packed rows are whole bytes.
            outputs = taps + taps[:1] * (-len(taps) % 8 if program.packed else 0)
            feeder, self._feeder_states = part(program, range(program.inputs), fan_in(program, taps), outputs)
            self._feeder = Methods(methods.host, feeder, thrifty=False)
            self._tap_bytes = len(outputs) // 8 if program.packed else len(outputs)
        columns = range(len(taps)) if self._feeder else taps
        gates = tuple((gate.rule, tuple(gate.sources)) for gate in core.gates)
        self._core = _Core(tuple(columns), program.packed, gates, tuple(core.updates))
        self._row_cycles = 2 + CYCLES_PER_CONNECTION * sum(1 + len(sources) for _, sources in gates)

    @property
    def most_rows(self) -> int:
        """How many rows to take at once, so that the taps take little memory and Python sees Ctrl-C."""
        return int(min(_TAP_BYTES / (1 + len(self._core.columns)), CALL_CYCLES / self._row_cycles))

    def cycles(self, count: int, length: int, warm_up: int) -> float:
        """About how long `correct` takes."""
        feeding = self._feeder.slice_cycles(count, warm_up + length) if self._feeder else 0
        return feeding + count * length * self._row_cycles

    def correct(self, guesses: Bits, state: Bits, rows: Bits, warm_up: int) -> None:
        """Forecast, in lane i of `guesses`, the state `warm_up` rows before the end of segment i.

        `rows` are `[segments, length, inputs]`, and `state` is the true state before them.
        """
        taps = self._feed(guesses, state, rows, warm_up)
        count, length, row_bytes = taps.shape
        first = state[self.states]
        seen = np.zeros((8 * guesses.shape[1], len(self.states)), np.uint8)  # A row for each lane.
        kernel = jit.function(self._host, 7, core_kernel, self._core)
        kernel(
            taps.ctypes.data, row_bytes, count, length - warm_up, length, first.ctypes.data, seen.ctypes.data
        )
        guesses[self.states] = np.packbits(seen.T, axis=1, bitorder="little")

    def _feed(self, guesses: Bits, state: Bits, rows: Bits, warm_up: int) -> Bits:
        """The taps. The feeder's states go into `guesses` too, or wrong ones would spoil the core's."""
        if not self._feeder:
            return rows
        slices, state = self._feeder.slices, state[self._feeder_states]
        starts = shifted_lanes(state, slices.advance(slices.spread(state), rows[:, -warm_up:], None))
        taps = np.empty((*rows.shape[:2], self._tap_bytes), np.uint8)
        midway = slices.advance(starts, rows[:, :-warm_up], taps[:, :-warm_up])
        slices.advance(midway, rows[:, -warm_up:], taps[:, -warm_up:])
        guesses[self._feeder_states] = midway
        return taps


def core_kernel(k: Kernel, core: _Core) -> Value:
    """Steps the core, and writes its state `count` times: after `first_steps` rows, then every `length`."""
    rows, row_bytes, count, first_steps, length, first_state, seen = k.arguments(7)
    row, steps = Variable(rows), Variable(first_steps)
    states = [Variable((first_state + index).load(I8)) for index in range(len(core.updates))]

    def tap(column: int) -> Value:
        if core.packed:
            return ((row.value + column // 8).load(I8) >> column % 8) & 1
        return (row.value + column).load(I8)

    with k.loop(count) as segment:
        with k.loop(steps.value):
            signals = [*map(tap, core.columns), *(state.value for state in states)]
            for rule, sources in core.gates:
                signals.append(by_adding(k, rule, [signals[source] for source in sources]))
            for state, update in zip(states, core.updates, strict=True):
                state.value = signals[update]
            row.value += row_bytes
        for index, state in enumerate(states):
            (seen + segment * len(states) + index).store(state.value)
        steps.value = length
    return count
