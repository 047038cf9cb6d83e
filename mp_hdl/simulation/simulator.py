"""Samples in, answers out, on any engine."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from importlib import import_module
from itertools import chain, islice
from math import ceil, prod
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .._support.arrays import Bits, as_bits, as_bytes, as_packed, not_bits, packed, unpacked
from ..errors import InputError, shown, suggestion
from ..ir.model_network import ModelNetwork
from ..ir.network import Network
from ..loading import Design, load
from .buffers import Recycler
from .engines import NotBits, Stepper

if TYPE_CHECKING:
    from .arrays import ArrayEngine

ENGINES = {
    "reference": (".engines", "ReferenceEngine"),
    "amaranth": (".testbench", "AmaranthEngine"),
    "fast": (".fast", "FastEngine"),
    "board": (".board", "BoardEngine"),
}

# The reference model visits about this many connections in the time that the fast engine takes to start.
_START_UP_WORK = 1_000_000
# Preparing a network for the fast engine takes about as long as this many of the reference model's edges.
_PREPARATION_EDGES = 8


class Simulator:
    """Prepares a network once, for any number of runs.

    With no `engine`, it uses the reference model until there is enough work to repay the fast engine's
    start; a trained model runs as arrays, unless ticks or inner neurons are asked for. `port` and `baud` are
    for the engine `board`.
    """

    def __init__(
        self, network: Design, engine: str | None = None, *, port: str | None = None, baud: int | None = None
    ) -> None:
        if engine is not None and engine not in ENGINES:
            raise InputError(f"engine must be one of {', '.join(ENGINES)}, not {shown(engine)}")
        if engine != "board" and (port, baud) != (None, None):
            raise InputError("a port and a baud rate are only for the engine board; add --engine board")
        self.network = load(network)
        self._recycler = Recycler()
        self._work_left = _START_UP_WORK if engine is None else None
        if isinstance(self.network, ModelNetwork) and (
            engine is None or (engine == "fast" and self.network.is_convolutional)
        ):
            self.engine, self._work_left = "arrays", None
        elif engine == "board":
            # The reference model is slower than the line, so on a long run the fast engine stands in for it.
            self._use(engine, port=port, baud=baud, model=Simulator(self.network).stream)
        else:
            self._use(engine or "reference")

    def run(self, rows: ArrayLike, *, ticks: bool = False, record: Sequence[str] | None = None) -> Bits:
        """The answers to `[rows, inputs]` or `[streams, rows, inputs]`, from the initial state.

        With `ticks`, rows are clock edges, and each result is the outputs just after that edge.
        `record` names the neurons to return in place of the outputs.
        """
        array = as_bytes(rows, len(self.network.inputs))
        if self._needs_neurons(ticks, record):
            return self._of_neurons.run(array, ticks=ticks, record=record)
        if self.engine == "board":
            streams = array if array.ndim == 3 else [array]
            runs = [np.concatenate(list(self.stream([one], ticks=ticks, record=record))) for one in streams]
            return np.array(runs, np.uint8).reshape(*array.shape[:-1], len(self.network.outputs))
        self._choose_engine(array.shape[:-1], ticks)
        return Run(self, ticks, record).finish(array)

    def run_packed(
        self, rows: ArrayLike, *, ticks: bool = False, record: Sequence[str] | None = None
    ) -> Bits:
        """`run`, with eight bits to a byte along the last axis, the first in the lowest place."""
        array = as_packed(rows, len(self.network.inputs))
        if self._needs_neurons(ticks, record):
            return self._of_neurons.run_packed(array, ticks=ticks, record=record)
        self._choose_engine(array.shape[:-1], ticks)
        if self.engine not in ("fast", "arrays"):
            return packed(self.run(unpacked(array, len(self.network.inputs)), ticks=ticks, record=record))
        return Run(self, ticks, record, packed=True).finish(array)

    def start(self, *, ticks: bool = False, record: Sequence[str] | None = None) -> Run:
        """A run from the initial state that takes its rows a few at a time."""
        if self.engine == "board":
            raise InputError("a board cannot pause a run; use run or stream")
        if self._needs_neurons(ticks, record):
            return self._of_neurons.start(ticks=ticks, record=record)
        self._choose_engine([_START_UP_WORK], ticks)  # The length is unknown, so assume a long run.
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
        if self._work_left is not None:
            # A single short chunk is not worth the fast engine. Copy, since the caller may reuse its array.
            chunks = iter(chunks)
            head = [as_bits(chunk, inputs).copy() for chunk in islice(chunks, 2)]
            if len(head) == 1:
                yield self.run(head[0], ticks=ticks, record=record)
                return
            chunks = chain(head, chunks)
        run = self.start(ticks=ticks, record=record)
        yield from map(run.feed, chunks)
        yield run.finish()

    def stream_packed(self, chunks: Iterable[Bits]) -> Iterator[Bits]:
        """`stream`, with rows and answers packed as for `run_packed`."""
        inputs = len(self.network.inputs)
        chunks = (as_packed(chunk, inputs) for chunk in chunks)
        head = [chunk.copy() for chunk in islice(chunks, 2)]  # The caller may reuse its array.
        self._choose_engine([sum(map(len, head))], ticks=False)
        if self.engine == "fast":
            run = Run(self, False, None, packed=True)
            yield from map(run.feed, chain(head, chunks))
            yield run.finish()
        else:
            yield from map(packed, self.stream(unpacked(rows, inputs) for rows in chain(head, chunks)))

    def pairs(self, chunks: Iterable[ArrayLike], *, ticks: bool = False) -> Iterator[tuple[Bits, Bits]]:
        """Like `stream`, with each block of answers beside the rows that it answers."""
        waiting: list[Bits] = []

        def remembered(chunk: ArrayLike) -> Bits:
            waiting.append(as_bits(chunk, len(self.network.inputs)).copy())
            return waiting[-1]

        for answers in self.stream(map(remembered, chunks), ticks=ticks):
            if not waiting:
                return
            rows, rest = np.split(np.concatenate(waiting, axis=-2), [answers.shape[-2]], axis=-2)
            waiting[:] = [rest]
            yield rows, answers

    def _needs_neurons(self, ticks: bool, record: Sequence[str] | None) -> bool:
        return self.engine == "arrays" and (ticks or record is not None)

    @cached_property
    def _of_neurons(self) -> Simulator:
        return Simulator(self.network.compiled)

    @cached_property
    def _arrays(self) -> ArrayEngine:
        from .arrays import ArrayEngine

        assert isinstance(self.network, ModelNetwork)
        return ArrayEngine(self.network.source)

    def _use(self, engine: str, **options: Any) -> None:
        module, name = ENGINES[engine]
        self._engine = getattr(import_module(module, __package__), name)(self.network, **options)
        self.engine = engine

    def _choose_engine(self, shape: Sequence[int], ticks: bool) -> None:
        """Count the work of `[streams, rows]`, and switch to the fast engine once that repays its start."""
        if self._work_left is not None:
            network = self.network
            edges = prod(shape) if ticks else prod(shape) * network.interval + network.latency
            work_per_edge = network.connections + 10 * len(network.neurons) + 30
            self._work_left -= max(0, edges - _PREPARATION_EDGES) * work_per_edge
            if self._work_left < 0:
                self._use("fast", thrifty=True)
                self._work_left = None


class Run:
    """A run in progress, from `Simulator.start`."""

    def __init__(
        self, simulator: Simulator, ticks: bool, record: Sequence[str] | None, packed: bool = False
    ) -> None:
        network = simulator.network
        self._start: Callable[[int], Stepper]
        if simulator.engine == "arrays":
            self._start = lambda _: simulator._arrays.stepper(is_packed=packed)
        else:
            watched = _watched(network, record)
            timing = (1, 1) if ticks else (network.latency, network.interval)
            stepper = partial(simulator._engine.stepper, packed=True) if packed else simulator._engine.stepper
            self._start = lambda streams: stepper(streams, watched, *timing)
        results = len(network.outputs if record is None else watched)
        self._result_width = ceil(results / 8) if packed else results
        self._row_width = ceil(len(network.inputs) / 8) if packed else len(network.inputs)
        self._checked = as_bytes if packed else as_bits
        self._recycler = simulator._recycler
        self._stepper: Stepper | None = None
        self._last_row = np.empty((0, self._row_width), np.uint8)
        self._steps, self._finished = 0, False

    def feed(self, rows: ArrayLike) -> Bits:
        """Go on with more rows, and return the answers that have appeared since the last call."""
        return self._advance(self._checked(rows, self._row_width), finish=False)

    def finish(self, rows: ArrayLike | None = None) -> Bits:
        """Take any last rows, and return every answer still due. The last row is held to flush them out."""
        array = self._last_row[..., :0, :] if rows is None else as_bytes(rows, self._row_width)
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
        self._finished = True  # Until this call ends, since an interrupted engine loses its state.
        streams = rows if rows.ndim == 3 else rows[np.newaxis]
        count = rows.shape[-2]
        self._stepper = self._stepper or self._start(len(streams))
        advance, lag = self._stepper
        if count or not self._steps:
            self._last_row = rows[..., -1:, :].copy()
        held = lag if finish and self._steps + count else 0
        results = self._recycler.empty(len(streams), count + held, self._result_width)
        advance(streams, results[:, :count])
        if held:
            last_row = self._last_row.reshape(len(streams), 1, self._row_width)
            advance(np.repeat(last_row, held, axis=1), results[:, count:])
        # The first `lag` results of a run come before any answer.
        answers = results[:, max(0, lag - self._steps) :]
        self._steps, self._finished = self._steps + count, finish
        return answers if rows.ndim == 3 else answers[0]


def _watched(network: Network, record: Sequence[str] | None) -> list[str]:
    """The neurons whose values a run returns."""
    if isinstance(record, str):
        raise InputError(f"record must be a list of neurons, not {shown(record)}")
    watched = list(network.outputs.values() if record is None else record)
    for name in watched:
        if name not in network.neurons:
            raise InputError(
                f"there is no neuron {shown(name)} to record{suggestion(str(name), network.neurons)}"
            )
    return watched
