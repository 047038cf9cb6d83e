"""Simulating the Verilog's clock enable and handshakes, with random stalls and resets.

A scoreboard sees only the ports, and knows only the reference model's answers and what the manual promises.
Each *lane* is a run with its own odds of stalling.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.typing import NDArray

from ..._support.arrays import Bits
from ..._support.progress import step
from ...errors import counted
from ...ir.interface import LAST, HandshakePorts, Interface, PortBit
from ...ir.network import Network
from ...ir.waves import port_waves
from ...simulation.simulator import Simulator
from ..proof.machine import Machine, MachineRun
from .patterns import samples
from .result import Check, PortDifference

# For each lane, the odds in a tick that a sample is offered, that an answer is taken, and that `en` is 1.
_OFFERS, _TAKES, _ENABLES = np.array(list(product([1, 0.8, 0.5, 0.1], [1, 0.8, 0.5, 0.2], [1, 0.6]))).T
_LANES = len(_OFFERS)
_LANE_PLACES = np.arange(_LANES, dtype=np.uint64)  # Each lane's bit in a word.
_WORK = 10_000_000  # Gates times ticks: a second or two.
_FEWEST_TICKS = 30
_LONGEST_WAIT = 200  # For the first answer of a large design. A longer latency is left to the proof.

Lanes = NDArray[np.bool_]  # A flag for each lane.
Faults = Iterator[tuple[Lanes, str]]  # For each promise, the lanes that break it, and what they do.


def check_ports(network: Network, interface: Interface, rtl: Machine) -> Check:
    """Run hardware that has an enable or handshakes, and compare what passes with the reference model."""
    wanted = 200 + 8 * (network.latency + network.interval)
    needed = _FEWEST_TICKS + min(network.latency, _LONGEST_WAIT)
    ticks = min(wanted, max(_WORK // (len(rtl.gates.nodes) + 4 * network.connections), needed))
    with step("Checking the RTL under stalls"):
        if interface.handshake:
            bench: _Bench = _StreamBench(network, interface, ticks, interface.handshake)
        else:
            bench = _EnableBench(network, interface, ticks)
        difference = bench.run(rtl)
    coverage = f"{ticks * _LANES:,} ticks with random stalls and resets, {counted(bench.compared, 'answer')}"
    return Check("stalled RTL = reference model", coverage, difference)


class _Bench(ABC):
    """Drives random values on every input that a subclass leaves alone. Arrays have a row for each lane."""

    def __init__(self, network: Network, interface: Interface, ticks: int) -> None:
        self.compared = 0
        self._network, self._interface, self._ticks = network, interface, ticks
        self._rng = np.random.default_rng(0)
        self._rows = samples(network, ticks + 1, 0)[0]
        # Random bytes seldom make a match, so the source's own examples come first.
        if network.source and (examples := network.source.examples(ticks // 2)):
            self._rows[: len(examples)] = examples
        self._data = slice(len(network.inputs))
        self._sent = np.zeros(_LANES, int)  # The rows that have gone in since the last reset.

    def run(self, rtl: Machine) -> PortDifference | None:
        interface, run, history = self._interface, MachineRun(rtl, _LANES), []
        resets = self._rng.integers(self._ticks // 3, self._ticks, (2, _LANES))
        resets[:, ::3] = -1  # Some lanes run to the end, to reach late answers.
        for tick in range(self._ticks):
            inputs = self._rng.integers(0, 2, (_LANES, len(interface.input_bits)), np.uint8)
            enabled = self._by_odds(_ENABLES if interface.enable else 1)
            if interface.enable:
                inputs[:, self._input(interface.enable)] = enabled
            inputs[:, -1] = reset = (resets == tick).any(axis=0)
            self._drive(inputs, enabled)
            run.apply(_packed(inputs))
            outputs = _unpacked(run.outputs())
            history.append((inputs, outputs))
            run.clock()
            for lanes, sentence in self._faults(inputs, outputs, run, enabled & ~reset):
                if lanes.any():
                    return self._difference(history, int(lanes.argmax()), f"at tick {tick}, {sentence}")
            self._restart(reset)
        return None

    @abstractmethod
    def _drive(self, inputs: Bits, enabled: Lanes) -> None:
        """Set this tick's sample and handshakes in `inputs`."""

    @abstractmethod
    def _faults(self, inputs: Bits, outputs: Bits, after: MachineRun, stepping: Lanes) -> Faults:
        """Judge one tick. `outputs` are from before its edge. `stepping` lanes are enabled and not reset."""

    def _restart(self, lanes: Lanes) -> None:
        self._sent[lanes] = 0

    def _wrong_bits(self, seen: Bits, expected: Bits, lanes: Lanes) -> Faults:
        wrong = (seen != expected) & lanes[:, np.newaxis]
        if wrong.any():
            lane, column = np.argwhere(wrong)[0]
            name = self._interface.label(self._interface.output_bits[column])
            yield wrong.any(axis=1), f"{name} is {seen[lane, column]} but should be {expected[lane, column]}"

    def _by_odds(self, odds: np.ndarray | float) -> Lanes:
        return self._rng.random(_LANES) < odds

    def _input(self, port: str) -> int:
        return self._interface.input_bits.index(PortBit(port))

    def _difference(self, history: list[tuple[Bits, Bits]], lane: int, sentence: str) -> PortDifference:
        interface = self._interface
        inputs, outputs = (np.array([tick[side][lane] for tick in history]) for side in (0, 1))
        inputs[:, -1] ^= 1 - interface.reset_level
        waves = [
            wave
            for group, bits, values in (
                ("inputs", interface.input_bits, inputs),
                ("outputs", interface.output_bits, outputs),
            )
            for wave in port_waves(group, list(map(interface.label, bits)), np.repeat(values, 2, axis=0))
        ]
        return PortDifference(sentence, self._network.name, waves)


class _EnableBench(_Bench):
    """The edges at which `en` is 1 are the network's ticks."""

    def __init__(self, network: Network, interface: Interface, ticks: int) -> None:
        super().__init__(network, interface, ticks)
        self._expected = Simulator(network, "reference").run(self._rows, ticks=True)

    def _drive(self, inputs: Bits, enabled: Lanes) -> None:
        inputs[enabled, self._data] = self._rows[self._sent[enabled]]

    def _faults(self, inputs: Bits, outputs: Bits, after: MachineRun, stepping: Lanes) -> Faults:
        yield from self._wrong_bits(_unpacked(after.outputs()), self._expected[self._sent], stepping)
        self._sent += stepping
        self.compared += int(stepping.sum())


class _StreamBench(_Bench):
    def __init__(self, network: Network, interface: Interface, ticks: int, ports: HandshakePorts) -> None:
        super().__init__(network, interface, ticks)
        self._ports = ports
        self._rows = self._rows[: ticks // network.interval + 2]
        # Every output of each answer. Padding is 0.
        self._expected = np.zeros((len(self._rows), len(interface.output_bits)), np.uint8)
        if network.latency < ticks:
            self._expected[:, : len(network.outputs)] = Simulator(network, "reference").run(self._rows)
        self._lasts = self._rng.integers(0, 2, len(self._rows), np.uint8)
        if interface.last:
            if (column := self._input(interface.last[0])) < len(network.inputs):
                self._lasts = self._rows[:, column]
            self._expected[:, self._output(interface.last[1])] = self._lasts
        self._offering, self._stalled, self._took = np.zeros((3, _LANES), bool)
        # Answers taken; ticks for which a sample has been refused; ticks for which an answer has been owed.
        self._received, self._refused, self._owed = np.zeros((3, _LANES), int)

    def _drive(self, inputs: Bits, enabled: Lanes) -> None:
        self._offering |= self._by_odds(_OFFERS)
        lanes = self._offering
        inputs[lanes, self._data] = self._rows[self._sent[lanes]]
        if self._interface.last:
            inputs[lanes, self._input(self._interface.last[0])] = self._lasts[self._sent[lanes]]
        inputs[:, self._input(self._ports.in_valid)] = lanes
        inputs[:, self._input(self._ports.out_ready)] = self._by_odds(_TAKES)

    def _faults(self, inputs: Bits, outputs: Bits, after: MachineRun, stepping: Lanes) -> Faults:
        network, ports = self._network, self._ports
        handshakes = [self._output(ports.in_ready), self._output(ports.out_valid)]
        ready, valid = outputs[:, handshakes].T == 1
        taking = inputs[:, self._input(ports.out_ready)] == 1

        yield self._stalled & ~valid, f"{ports.out_valid} falls before its answer is taken"
        yield valid & (self._received >= self._sent + self._offering), "there is an answer with no sample"
        expected = self._expected[self._received]
        expected[:, handshakes] = outputs[:, handshakes]
        yield from self._wrong_bits(outputs, expected, valid)

        is_refused = self._offering & ~ready & self._took
        self._refused = np.where(stepping, (self._refused + 1) * is_refused, self._refused)
        # The dummy sample that ends a packet takes its interval like any other.
        dummy = network.interval if network.reads_to_packet_end and network.interval > 1 else 0
        is_late = self._refused >= network.interval + dummy
        yield is_late, f"{ports.in_ready} stays 0 although {ports.out_ready} is 1"
        is_owed = ~valid & (self._received < self._sent - self._waiting_answers())
        self._owed = np.where(stepping, (self._owed + 1) * is_owed, self._owed)
        yield self._owed > network.latency + network.interval + dummy, "an answer does not come"

        sent, received = stepping & self._offering & ready, stepping & valid & taking
        self._sent += sent
        self._offering &= ~sent
        self._received += received
        self._stalled = valid & ~received
        self._took = np.where(stepping, taking, self._took)
        self.compared += int(received.sum())

    def _restart(self, lanes: Lanes) -> None:
        super()._restart(lanes)
        for record in (self._offering, self._stalled, self._received, self._refused, self._owed):
            record[lanes] = 0

    def _waiting_answers(self) -> np.ndarray | int:
        """The answers that may wait for samples which have not been sent."""
        network = self._network
        if network.reads_to_packet_end:
            return np.where(self._rows[self._sent - 1, network.inputs.index(LAST)], 0, 1)
        return (network.latency - 1) // network.interval if network.reads_ahead else 0

    def _output(self, port: str) -> int:
        return self._interface.output_bits.index(PortBit(port))


def _packed(bits: Bits) -> list[int]:
    """`[lanes, signals]` as a word for each signal."""
    words: list[int] = (bits.T.astype(np.uint64) @ (1 << _LANE_PLACES)).tolist()
    return words


def _unpacked(words: list[int]) -> Bits:
    """A word for each signal as `[lanes, signals]`."""
    shifted = np.array(words, np.uint64) >> _LANE_PLACES[:, np.newaxis]
    return (shifted & 1).astype(np.uint8)
