"""The ways to run a program, and what each costs. Each is compiled when it is first chosen."""

from functools import cached_property
from math import ceil

import numpy as np

from ..._support.arrays import Bits, packed, unpacked
from ..engines import require_bits
from ..jit import Host
from .blocks import BlockCode, BlockTables, fits_blocks
from .gates import GateCode, GateTables
from .program import Program
from .slices import CALL_CYCLES, Slices, step_cycles

_CALL_BYTES = 1 << 18
_CALL_OVERHEAD_CYCLES = 5e4
# Compiling the bit-sliced kernels takes a fixed time, and more for each rule with a kernel of its own.
_COMPILE_CYCLES, _RULE_CYCLES = 2e8, 1e7


class Methods:
    """With `thrifty`, runs stay serial until they have taken as long as compiling the slices would."""

    def __init__(self, host: Host, program: Program, thrifty: bool) -> None:
        self.program, self.host, self.thrifty = program, host, thrifty
        self.lanes = 8 * host.vector_bytes
        self._gates = GateTables(program)
        self._unpaid = _COMPILE_CYCLES + _RULE_CYCLES * len(self._gates.rules) if thrifty else 0

    def may_slice(self, streams: int, steps: int) -> bool:
        """Count this work against the compile time, and say whether the slices are now worth compiling."""
        if self._unpaid > 0:
            self._unpaid -= streams * self.serial_cycles(steps)
        return self._unpaid <= 0

    @cached_property
    def slices(self) -> Slices:
        return Slices(self.host, self._gates)

    def slice_cycles(self, streams: int, steps: int) -> float:
        """About how long `slices` takes."""
        call = _CALL_OVERHEAD_CYCLES + 10 * self._gates.words
        step = step_cycles(self.host, self._gates, min(streams, self.lanes))
        return ceil(streams / self.lanes) * (call + steps * step)

    def serial_cycles(self, steps: int) -> float:
        """About how long `advance_serially` takes."""
        return _CALL_OVERHEAD_CYCLES + steps * (
            self._blocks.cycles if self._blocks else self._gates.cycles(1)
        )

    def advance_serially(self, state: Bits, rows: Bits, results: Bits) -> None:
        """Step one stream through contiguous rows, one after another."""
        inputs, outputs = self.program.inputs, len(self.program.outputs)
        # The rows of one call must fit the cache, and end soon enough for Python to see Ctrl-C.
        fit_cache = _CALL_BYTES // max(inputs, outputs, 1)
        fit_time = int(1000 * CALL_CYCLES / self.serial_cycles(1000))
        size = max(1, min(fit_cache, fit_time))
        for start in range(0, len(rows), size):
            some, their_results = rows[start : start + size], results[start : start + size]
            if self.program.packed:
                bits = np.empty((len(some), outputs), np.uint8)
                self._serial.advance(state, unpacked(some, inputs), bits)
                their_results[:] = packed(bits)
            else:
                require_bits(some)
                self._serial.advance(state, some, their_results)

    def initial_state(self) -> Bits:
        return np.array(self.program.init, np.uint8)

    @cached_property
    def _blocks(self) -> BlockTables | None:
        """The tables of blocks, where they beat one gate at a time."""
        blocks = BlockTables(self.host, self.program) if fits_blocks(self.program) else None
        return blocks if blocks and blocks.cycles < self._gates.cycles(1) else None

    @cached_property
    def _serial(self) -> BlockCode | GateCode:
        if self._blocks:
            return BlockCode(self.host, self._blocks)
        return GateCode(self.host, self._gates, 1)
