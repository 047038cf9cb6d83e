"""Many streams at once: each bit of a vector register belongs to another stream."""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed

import numpy as np

from ..engines import Bits, NotBits
from . import jit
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
        self._code = GateCode(host, tables, self._width)
        self._cycles = step_cycles(host, tables, self.lanes)
        # The steps whose inputs are packed at once, and those whose outputs are unpacked at once.
        ports = max(1, len(tables.program.outputs)), max(1, tables.program.inputs)
        most = int(CALL_CYCLES / self._cycles)
        self._output_steps, self._input_steps = (max(1, min(_SLAB_COLUMNS // count, most)) for count in ports)
        self._slab_bytes = (max(_SLAB_COLUMNS, *ports) + 2 * self._width) * self._width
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
            memory, buffers = GateMemory(self._code), jit.aligned(3, self._slab_bytes)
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
        streams, columns = len(slab), slab[0].size
        if columns < self._width:
            slab, short = np.zeros((streams, self._width), np.uint8), slab
            slab[:, :columns] = short.reshape(streams, columns)
        pack = jit.function(self._host, 7, pack_kernel)
        if pack(
            slab.ctypes.data,
            slab.strides[0],
            streams,
            max(columns, self._width),
            words,
            tiles,
            self._transpose,
        ):
            raise NotBits

    def _unpack(self, slab: Bits, words: int, tiles: int, past_cache: bool) -> None:
        streams, columns = len(slab), slab[0].size
        if columns < self._width:
            padded = np.empty((streams, self._width), np.uint8)
            self._unpack(padded, words, tiles, past_cache=False)
            slab[:] = padded[:, :columns].reshape(slab.shape)
            return
        address, stride = slab.ctypes.data, slab.strides[0]
        unpack = jit.function(
            self._host, 7, unpack_kernel, past_cache and (address | stride | columns) % 64 == 0
        )
        unpack(address, stride, streams, columns, words, tiles, self._transpose)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
