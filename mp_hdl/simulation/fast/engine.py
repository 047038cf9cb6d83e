"""Chooses how to run each batch of rows."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from math import ceil

import numpy as np

from ..._support.arrays import Bits
from ..._support.gc import collector_paused
from ...ir.network import Network
from ...passes.timing.pipelining import with_delay_neurons
from ..engines import Stepper, by_edges
from ..jit import Host
from .methods import Methods
from .program import ProgramBuilder
from .segments import Segments, advance_stateless
from .slices import lane_state

_MOST_SERIAL_STREAMS = 64


class FastEngine:
    """With `thrifty`, the bit-sliced kernels are compiled only once the work repays their compile time."""

    def __init__(self, network: Network, *, thrifty: bool = False) -> None:
        self._host, self._thrifty = Host.detect(), thrifty
        with collector_paused():
            self._programs = ProgramBuilder(with_delay_neurons(network))
        self._prepared = lru_cache(maxsize=4)(self._prepare)

    def stepper(
        self, streams: int, watched: Sequence[str], latency: int, interval: int, *, packed: bool = False
    ) -> Stepper:
        if prepared := self._prepared(tuple(watched), latency, interval, packed):
            return Stepper(_Streams(*prepared, streams).advance, prepared[0].program.lag)
        # The interval is too long to unroll, so take one clock edge at a time.
        return by_edges(self.stepper(streams, watched, 1, 1, packed=packed).advance, latency, interval)

    def _prepare(
        self, watched: Sequence[str], latency: int, interval: int, packed: bool
    ) -> tuple[Methods, Segments] | None:
        with collector_paused():
            if not (program := self._programs.program(watched, latency, interval)):
                return None
            methods = Methods(self._host, program.for_packed_rows() if packed else program, self._thrifty)
        return methods, Segments(methods)


class _Streams:
    """The streams of one run. Their state has a row for each signal and a bit for each stream."""

    def __init__(self, methods: Methods, segments: Segments, streams: int) -> None:
        self._methods, self._segments = methods, segments
        width = ceil(streams / methods.lanes) * methods.lanes // 8
        self._state = np.repeat(methods.initial_state()[:, np.newaxis] * np.uint8(255), width, axis=1)

    def advance(self, rows: Bits, results: Bits) -> None:
        methods, (streams, steps, inputs) = self._methods, rows.shape
        if streams == 0 or steps == 0:
            return
        if not rows[0].flags.c_contiguous:
            rows = np.ascontiguousarray(rows)
        if not methods.may_slice(streams, steps):
            self._in_turn(rows, results, methods.advance_serially)
        elif not methods.program.init and rows.flags.c_contiguous and results.flags.c_contiguous:
            total = streams * steps
            advance_stateless(methods, rows.reshape(total, inputs), results.reshape(total, results.shape[2]))
        elif streams > _MOST_SERIAL_STREAMS or (
            streams > 1 and methods.slice_cycles(streams, steps) < streams * methods.serial_cycles(steps)
        ):
            self._together(rows, results)
        else:
            self._in_turn(rows, results, self._segments.advance)

    def _together(self, rows: Bits, results: Bits) -> None:
        lanes = self._methods.lanes
        firsts = range(0, len(rows), lanes)
        states = np.split(self._state, len(firsts), axis=1)
        parts = [(rows[first : first + lanes], results[first : first + lanes]) for first in firsts]
        jobs = [(state, *part) for state, part in zip(states, parts, strict=True)]
        self._state = np.hstack(self._methods.slices.advance_all(jobs))

    def _in_turn(self, rows: Bits, results: Bits, advance: Callable[[Bits, Bits, Bits], None]) -> None:
        for stream in range(len(rows)):
            byte, bit = self._state[:, stream // 8], stream % 8
            state = lane_state(self._state, stream)
            advance(state, rows[stream], results[stream])
            byte &= ~np.uint8(1 << bit)
            byte |= state << bit
