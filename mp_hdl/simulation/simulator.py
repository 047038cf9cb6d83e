"""Samples in, answers out, on any engine."""

from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError, shown, suggestion
from ..loading import Design, load
from .engines import Bits, Engine

ENGINES = {"reference": ("engines", "ReferenceEngine"), "amaranth": ("bench", "AmaranthEngine")}


class Simulator:
    """Prepares a network once, for any number of runs."""

    def __init__(self, network: Design, engine: str | None = None) -> None:
        self.network = load(network)
        self.engine = engine or "reference"
        if self.engine not in ENGINES:
            raise InputError(f"engine must be one of {', '.join(ENGINES)}, not {shown(engine)}")
        module, name = ENGINES[self.engine]
        self._engine: Engine = getattr(import_module(f".{module}", __package__), name)(self.network)

    def run(self, rows: ArrayLike, *, ticks: bool = False, record: Sequence[str] | None = None) -> Bits:
        """The answers to `[rows, inputs]` or `[streams, rows, inputs]`, from the initial state.

        With `ticks`, rows are clock edges, and each result is the outputs just after that edge.
        `record` names the neurons to return in place of the outputs.
        """
        return np.concatenate(list(self.stream([rows], ticks=ticks, record=record)), axis=-2)

    def stream(
        self, chunks: Iterable[ArrayLike], *, ticks: bool = False, record: Sequence[str] | None = None
    ) -> Iterator[Bits]:
        """One run over successive chunks of rows. Answers come as they appear, so they lag their samples."""
        latency, interval = (1, 1) if ticks else (self.network.require_latency(), self.network.interval)
        watched = self._watched(record)
        advance, last, edges_done = None, None, 0

        def answers(edges: Bits) -> Bits:
            nonlocal advance, edges_done
            streams = edges if edges.ndim == 3 else edges[np.newaxis]
            advance = advance or self._engine.start(len(streams), watched)
            wait = latency - 1 - edges_done
            edges_done += edges.shape[-2]
            seen = advance(streams)[:, wait if wait > 0 else wait % interval :: interval]
            return seen if edges.ndim == 3 else seen[0]

        for chunk in chunks:
            rows = as_bits(chunk, len(self.network.inputs))
            yield answers(np.repeat(rows, interval, axis=-2))
            last = rows[..., -1:, :] if rows.shape[-2] else last
        if last is not None and latency > interval:
            yield answers(np.repeat(last, latency - interval, axis=-2))

    def _watched(self, record: Sequence[str] | None) -> list[str]:
        neurons = self.network.neurons
        for name in record or ():
            if name not in neurons:
                raise InputError(f"there is no neuron {shown(name)} to record{suggestion(name, neurons)}")
        return list(self.network.outputs.values() if record is None else record)


def as_bits(rows: ArrayLike, inputs: int) -> Bits:
    wanted = f"rows must have the shape [rows, {inputs}] or [streams, rows, {inputs}]"
    try:
        array = np.asarray(rows)
    except ValueError:
        raise InputError(f"{wanted}, not rows of different lengths") from None
    if array.ndim not in (2, 3) or array.shape[-1] != inputs:
        raise InputError(f"{wanted}, not {list(array.shape)}")
    if (wrong := (array != 0) & (array != 1)).any():
        at = np.argwhere(wrong)[0].tolist()
        raise InputError(f"rows must hold only 0 and 1, not {shown(array.item(*at))} at {at}")
    return array.astype(np.uint8)


def all_patterns(inputs: int) -> Bits:
    """Every input pattern, in the order of a truth table: the first input changes slowest."""
    return (np.arange(1 << inputs)[:, np.newaxis] >> np.arange(inputs)[::-1] & 1).astype(np.uint8)
