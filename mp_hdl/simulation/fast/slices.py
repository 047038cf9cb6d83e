"""Bit-sliced simulation of many streams at once: each bit of a vector register, a lane, is one stream.

Rows come as a byte for each bit. A slab of them, small enough for the cache, is transposed into bit-sliced
words, stepped, and transposed back.
"""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed

import numpy as np

from ..._support.arrays import Bits
from .. import jit
from ..buffers import aligned_zeros
from ..engines import NotBits
from .gates import GateCode, GateMemory, GateTables
from .transpose import pack_kernel, tile_kernel, unpack_kernel

# A kernel call ends within about this many cycles, so that Python sees Ctrl-C.
CALL_CYCLES = 1e8
_THREAD_CYCLES = 2e6
_SLAB_COLUMNS = 2048
_CACHE_BYTES = 1 << 22


def step_cycles(host: jit.Host, tables: GateTables, streams: int) -> float:
    """About how long a step of one vector of streams takes."""
    ports = tables.program.inputs + len(tables.program.outputs)
    return tables.cycles(host.vector_bytes) + ports * (8 + streams / 12)


class Slices:
    """Steps up to `lanes` streams together. Their state is `[states, lanes / 8]`, with a bit for each."""

    def __init__(self, host: jit.Host, tables: GateTables) -> None:
        self._host, self._width = host, host.vector_bytes
        self.lanes = 8 * self._width
        self._packed = tables.program.packed
        # The transposing kernels need at least this many bytes of each stream.
        self._least_bytes = self._width // 8 if self._packed else self._width
        self._code = GateCode(host, tables, self._width)
        self._cycles = step_cycles(host, tables, self.lanes)
        # The steps whose inputs are packed at once, and those whose outputs are unpacked at once.
        inputs, outputs = max(1, tables.program.inputs), max(1, len(tables.program.outputs))
        most = int(CALL_CYCLES / self._cycles)
        self._input_steps = max(1, min(_SLAB_COLUMNS // inputs, most))
        self._output_steps = max(1, min(_SLAB_COLUMNS // outputs, most))
        self._slab_bytes = (max(_SLAB_COLUMNS, inputs, outputs) + 2 * self._width) * self._width
        [self._transpose] = jit.addresses(host, [(tile_kernel,)])
        self._idle: list[tuple[GateMemory, Bits]] = []  # New memory costs more than a short run.

    def spread(self, state: Bits) -> Bits:
        """One stream's state, in every lane."""
        return np.repeat(state[:, np.newaxis] * np.uint8(255), self._width, axis=1)

    def advance(
        self, state: Bits, rows: Bits, results: Bits | None, stop: threading.Event | None = None
    ) -> Bits:
        """The state after `[streams, steps, inputs]`. In both arrays each stream must be contiguous."""
        try:
            memory, buffers = self._idle.pop()
        except IndexError:
            memory, buffers = GateMemory(self._code), aligned_zeros(3, self._slab_bytes)
        inputs, outputs, tiles = (buffer.ctypes.data for buffer in buffers)
        memory.set_state(state)
        step_bytes = self._width * len(self._code.tables.program.outputs)
        for start in range(0, rows.shape[1], self._output_steps):
            steps = slice(start, start + self._output_steps)
            for done in range(0, min(self._output_steps, rows.shape[1] - start), self._input_steps):
                if stop and stop.is_set():
                    raise CancelledError
                slab = rows[:, steps][:, done : done + self._input_steps]
                self._pack(slab, inputs, tiles)
                memory.step(inputs, outputs + done * step_bytes, slab.shape[1])
            if results is not None:
                self._unpack(results[:, steps], outputs, tiles, results.size > _CACHE_BYTES)
        state = memory.state()
        self._idle.append((memory, buffers))
        return state

    def advance_all(self, jobs: Sequence[tuple[Bits, Bits, Bits]]) -> list[Bits]:
        """`advance` for each job, on every core if there is enough to do."""
        steps = sum(rows.shape[1] for _, rows, _ in jobs[1:])
        if steps * self._cycles < _THREAD_CYCLES or (cores := _cores()) == 1:
            return [self.advance(*job) for job in jobs]
        stop = threading.Event()
        with ThreadPoolExecutor(cores) as pool:
            try:
                futures = [pool.submit(self.advance, *job, stop) for job in jobs]
                for future in as_completed(futures):
                    future.result()
            finally:
                stop.set()
        return [future.result() for future in futures]

    def _pack(self, slab: Bits, words: int, tiles: int) -> None:
        if slab[0].size < self._least_bytes:
            padded = np.zeros((len(slab), self._least_bytes), np.uint8)
            padded[:, : slab[0].size] = slab.reshape(len(slab), slab[0].size)
            slab = padded
        if self._move(slab, words, tiles, pack_kernel):
            raise NotBits

    def _unpack(self, slab: Bits, words: int, tiles: int, is_large: bool) -> None:
        if slab[0].size < self._least_bytes:
            padded = np.empty((len(slab), self._least_bytes), np.uint8)
            self._move(padded, words, tiles, unpack_kernel, False)
            slab[:] = padded[:, : slab[0].size].reshape(slab.shape)
        else:
            is_aligned = (slab.ctypes.data | slab.strides[0] | slab[0].size) % 64 == 0
            self._move(slab, words, tiles, unpack_kernel, is_large and is_aligned and not self._packed)

    def _move(self, slab: Bits, words: int, tiles: int, *recipe: object) -> int:
        """Call the packing or the unpacking kernel."""
        kernel = jit.function(self._host, 7, *recipe, self._packed)
        columns = slab[0].size * (8 if self._packed else 1)
        return kernel(slab.ctypes.data, slab.strides[0], len(slab), columns, words, tiles, self._transpose)


def lane_state(states: Bits, lane: int) -> Bits:
    """One stream's state, out of a bit-sliced one."""
    byte, bit = divmod(lane, 8)
    return np.asarray((states[:, byte] >> bit) & 1, np.uint8)


def shifted_lanes(first: Bits, states: Bits) -> Bits:
    """Each lane's state moved to the next lane, with `first` in lane 0."""
    words = states.view(np.uint64)
    carries = np.empty_like(words)
    carries.ravel()[1:] = words.ravel()[:-1] >> 63
    carries[:, 0] = first
    return (words << 1 | carries).view(np.uint8)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
