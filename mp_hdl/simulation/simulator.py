"""Samples in, answers out, on any engine."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from itertools import chain, islice
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError, shown, suggestion
from ..loading import Design, load
from .arrays import aligned_empty, all_patterns, as_bits, as_bytes, as_packed, not_bits, packed, unpacked
from .engines import Bits, NotBits, Stepper

__all__ = ["ENGINES", "Run", "Simulator", "all_patterns", "as_bits"]

ENGINES = {
    "reference": (".engines", "ReferenceEngine"),
    "amaranth": (".bench", "AmaranthEngine"),
    "fast": (".fast", "FastEngine"),
    "board": ("..fpga.host", "BoardEngine"),
}

# The reference model visits about this many connections in the time that the fast engine takes to start.
_START_UP_WORK = 1_000_000
_PACKED_CHUNK_BITS = 1 << 23


class Simulator:
    """Prepares a network once, for any number of runs.

    With no `engine`, it uses the reference model until there is enough work to repay the fast engine's
    start. `port` and `baud` are for the engine `board`.
    """

    def __init__(
        self, network: Design, engine: str | None = None, *, port: str | None = None, baud: int | None = None
    ) -> None:
        if engine is not None and engine not in ENGINES:
            raise InputError(f"engine must be one of {', '.join(ENGINES)}, not {shown(engine)}")
        if engine != "board" and (port, baud) != (None, None):
            raise InputError("a port and a baud rate are only for the engine board; add --engine board")
        self.network = load(network)
        self._work_left = _START_UP_WORK if engine is None else None
        self._use(engine or "reference", **({"port": port, "baud": baud} if engine == "board" else {}))

    def run(self, rows: ArrayLike, *, ticks: bool = False, record: Sequence[str] | None = None) -> Bits:
        """The answers to `[rows, inputs]` or `[streams, rows, inputs]`, from the initial state.

        With `ticks`, rows are clock edges, and each result is the outputs just after that edge.
        `record` names the neurons to return in place of the outputs.
        """
        array = as_bytes(rows, len(self.network.inputs))
        if self.engine == "board":
            streams = array if array.ndim == 3 else [array]
            runs = [np.concatenate(list(self.stream([one], ticks=ticks, record=record))) for one in streams]
            return np.array(runs, np.uint8).reshape(*array.shape[:-1], len(self.network.outputs))
        self._expect(array.shape[:-1], ticks)
        return Run(self, ticks, record).finish(array)

    def run_packed(
        self, rows: ArrayLike, *, ticks: bool = False, record: Sequence[str] | None = None
    ) -> Bits:
        """`run`, with eight bits to a byte along the last axis, the first in the lowest place."""
        inputs, outputs = len(self.network.inputs), len(self.network.outputs if record is None else record)
        array = as_packed(rows, inputs)
        results = np.empty((*array.shape[:-1], -(-outputs // 8)), np.uint8)
        size = max(1, _PACKED_CHUNK_BITS // max(1, inputs, outputs) // max(1, len(array) * (array.ndim - 2)))
        starts = range(0, max(1, array.shape[-2]), size)
        chunks = (unpacked(array[..., start : start + size, :], inputs) for start in starts)
        done = 0
        for answers in self.stream(chunks, ticks=ticks, record=record):
            results[..., done : done + answers.shape[-2], :] = packed(answers)
            done += answers.shape[-2]
        return results

    def start(self, *, ticks: bool = False, record: Sequence[str] | None = None) -> Run:
        """A run from the initial state that takes its rows a few at a time."""
        if self.engine == "board":
            raise InputError("a board cannot pause a run; use run or stream")
        self._expect([_START_UP_WORK], ticks)
        return Run(self, ticks, record)

    def stream(
        self, chunks: Iterable[ArrayLike], *, ticks: bool = False, record: Sequence[str] | None = None
    ) -> Iterator[Bits]:
        """One run over successive chunks of rows. Answers come as they appear, and may lag their samples."""
        inputs = len(self.network.inputs)
        if self.engine == "board":
            if record is not None:
                raise InputError("a board shows only its outputs, so it cannot record neurons")
            yield from self._engine.stream((as_bits(chunk, inputs) for chunk in chunks), ticks=ticks)
            return
        chunks = iter(chunks)
        head = list(islice(chunks, 2))
        if len(head) < 2:
            yield from (self.run(rows, ticks=ticks, record=record) for rows in head)
            return
        run = self.start(ticks=ticks, record=record)
        for rows in chain(head, chunks):
            yield run.feed(rows)
        yield run.finish()

    def pairs(self, chunks: Iterable[ArrayLike], *, ticks: bool = False) -> Iterator[tuple[Bits, Bits]]:
        """Like `stream`, with each block of answers beside the rows that it answers."""
        waiting: list[Bits] = []

        def remembered(chunk: ArrayLike) -> Bits:
            waiting.append(as_bits(chunk, len(self.network.inputs)))
            return waiting[-1]

        for answers in self.stream(map(remembered, chunks), ticks=ticks):
            rows, rest = np.split(np.concatenate(waiting, axis=-2), [answers.shape[-2]], axis=-2)
            waiting[:] = [rest]
            yield rows, answers

    def _use(self, engine: str, **options: Any) -> None:
        module, name = ENGINES[engine]
        self._engine = getattr(import_module(module, __package__), name)(self.network, **options)
        self.engine = engine

    def _expect(self, rows: Sequence[int], ticks: bool) -> None:
        """Change to the fast engine once the work so far would have repaid its start."""
        if self._work_left is not None:
            network = self.network
            edges = prod(rows) if ticks else prod(rows) * network.interval + network.require_latency()
            self._work_left -= max(0, edges - 3) * (network.connections + 10 * len(network.neurons) + 30)
            if self._work_left < 0:
                self._use("fast", thrifty=True)
                self._work_left = None


class Run:
    """A run in progress, from `Simulator.start`."""

    def __init__(self, simulator: Simulator, ticks: bool, record: Sequence[str] | None) -> None:
        network = self._network = simulator.network
        if isinstance(record, str):
            raise InputError(f"record must be a list of neurons, not {shown(record)}")
        self._watched = list(network.outputs.values() if record is None else record)
        for name in self._watched:
            if name not in network.neurons:
                hint = suggestion(str(name), network.neurons)
                raise InputError(f"there is no neuron {shown(name)} to record{hint}")
        self._timing = (1, 1) if ticks else (network.require_latency(), network.interval)
        self._engine = simulator._engine
        self._stepper: Stepper | None = None
        self._last_row = np.empty((0, len(network.inputs)), np.uint8)
        self._steps, self._finished = 0, False

    def feed(self, rows: ArrayLike) -> Bits:
        """Go on with more rows, and return the answers that have appeared since the last call."""
        return self._advance(as_bits(rows, len(self._network.inputs)), finish=False)

    def finish(self, rows: ArrayLike | None = None) -> Bits:
        """Take any last rows, hold the very last until its answer appears, and return the other answers."""
        array = self._last_row[..., :0, :] if rows is None else as_bytes(rows, len(self._network.inputs))
        try:
            return self._advance(array, finish=True)
        except NotBits:
            raise not_bits(array) from None

    def _advance(self, rows: Bits, *, finish: bool) -> Bits:
        if self._finished:
            raise InputError("this run has finished; start another")
        if self._stepper and rows.shape[:-2] != self._last_row.shape[:-2]:
            wanted = ", ".join(map(str, [*self._last_row.shape[:-2], "rows", rows.shape[-1]]))
            raise InputError(f"rows must keep the shape [{wanted}] of this run, not {list(rows.shape)}")
        self._finished = True  # Stays so if the engine is interrupted, since its state is then lost.
        streams, count = rows if rows.ndim == 3 else rows[np.newaxis], rows.shape[-2]
        self._stepper = self._stepper or self._engine.stepper(len(streams), self._watched, *self._timing)
        advance, lag = self._stepper
        if count or not self._steps:
            self._last_row = rows[..., -1:, :].copy()
        held = lag if finish and self._steps + count else 0
        results = aligned_empty(len(streams), count + held, len(self._watched))
        advance(streams, results[:, :count])
        if held:
            advance(
                np.repeat(self._last_row.reshape(len(streams), 1, rows.shape[-1]), held, 1),
                results[:, count:],
            )
        answers = results[:, max(0, lag - self._steps) :]
        self._steps, self._finished = self._steps + count, finish
        return answers if rows.ndim == 3 else answers[0]
