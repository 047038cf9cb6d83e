"""Many streams at once: each bit of a vector register belongs to another stream."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

import numpy as np

from ..engines import Bits, NotBits
from . import jit
from .gates import GateMachine, GateTables
from .transpose import pack_kernel, unpack_kernel

# A kernel call ends within about this many cycles, so that Python sees Ctrl-C.
CALL_CYCLES = 1e8
_THREAD_CYCLES = 2e6
_SLAB_COLUMNS = 2048


def slice_cycles(host: jit.Host, tables: GateTables, streams: int) -> float:
    """About how long a step of one vector of streams takes."""
    ports = tables.program.inputs + len(tables.program.outputs)
    return tables.cycles(host.vector_bytes) + ports * (8 + streams / 8)


class Slices:
    """Steps up to `lanes` streams together. Their state is `[states, lanes / 8]`, with a bit for each."""

    def __init__(self, host: jit.Host, tables: GateTables) -> None:
        self._width = host.vector_bytes
        self.lanes = 8 * self._width
        self._machine = GateMachine(host, tables, self._width)
        self._pack = jit.function(host, 6, pack_kernel)
        self._unpack = jit.function(host, 6, unpack_kernel)
        self._cycles = slice_cycles(host, tables, self.lanes)
        ports = max(tables.program.inputs, len(tables.program.outputs), 1)
        self._slab = max(1, min(_SLAB_COLUMNS // ports, int(CALL_CYCLES / self._cycles)))
        self._slab_bytes = max(self._slab * ports, self._width) * self._width

    def spread(self, state: Bits) -> Bits:
        """One stream's state, in every lane."""
        return np.repeat(state[:, np.newaxis] * np.uint8(255), self._width, axis=1)

    def advance(
        self, state: Bits, rows: Bits, results: Bits | None, stop: threading.Event | None = None
    ) -> Bits:
        """The state after `[streams, steps, inputs]`. In both arrays each stream must be contiguous."""
        memory = self._machine.memory(state)
        buffers = jit.aligned(3, self._slab_bytes)
        inputs, outputs, spare = (buffer.ctypes.data for buffer in buffers)
        for start in range(0, rows.shape[1], self._slab):
            if stop and stop.is_set():
                break
            slab = rows[:, start : start + self._slab]
            if self._transpose(self._pack, slab, inputs, spare):
                raise NotBits
            memory.step(inputs, outputs, slab.shape[1])
            if results is not None:
                self._transpose(self._unpack, results[:, start : start + self._slab], outputs, spare)
        return memory.state()

    def advance_all(self, jobs: Sequence[tuple[Bits, Bits, Bits]]) -> list[Bits]:
        """`advance` for each job, on every core if there is enough to do."""
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        steps = sum(rows.shape[1] for _, rows, _ in jobs[1:])
        if cores == 1 or steps * self._cycles < _THREAD_CYCLES:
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

    def _transpose(self, kernel: Callable[..., int], slab: Bits, words: int, spare: int) -> int:
        streams, columns = len(slab), slab.shape[1] * slab.shape[2]
        if columns >= self._width:
            return kernel(slab.ctypes.data, slab.strides[0], streams, columns, words, spare)
        padded = np.zeros((streams, 1, self._width), np.uint8)
        if kernel is self._pack:
            padded[:, 0, :columns] = slab.reshape(streams, columns)
        status = self._transpose(kernel, padded, words, spare)
        if kernel is self._unpack:
            slab[:] = padded[:, 0, :columns].reshape(slab.shape)
        return status
