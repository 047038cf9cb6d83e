"""Running a dataflow's Verilog beside its `Model`: at full rate, under stalls, and through a reset.

The answers are compared, and so is every value that a layer hands to the next, since most faults in an early
layer never change the class.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from random import Random

import numpy as np

from ..._support.arrays import Bits
from ..._support.progress import step
from ...dataflow.chain import Dataflow
from ...errors import counted
from ...ir.interface import Interface
from ...ir.number_format import Integers, NumberFormat
from ..checks.result import Check, SampleDifference
from ..proof.cells import Net, Unreadable
from ..proof.results import Stimulus
from .readback import TOP, WrittenDataflow
from .samples import chosen_samples
from .simulator import ALL, COPIES, GateSimulator, Words

CLAIM = "RTL = model"

_WORK = 3 * 10**9  # Gates times ticks, for each of the two long runs: a few seconds.
_TICK_WORK = 20_000  # What the testbench itself costs in a tick, in gates.
_FEWEST_ROUNDS, _MOST_ROUNDS = 3, 16  # In a round, each copy gets a sample.


class _Wrong(Exception):
    """A difference, with the round and the copy whose sample shows it."""

    def __init__(self, sentence: str, round_: int, copy: int = 0) -> None:
        self.sentence, self.round, self.copy = sentence, round_, copy


@dataclass
class _Watch:
    """A layer's output stream, or the module's. `expected` is `[rounds, beats, bits]`, once it is known."""

    name: str
    valid: Net
    ready: Net
    payload: list[Net]
    expected: Words = field(default_factory=lambda: np.zeros((0, 0, 0), np.uint64))
    seen: int = 0


def check_dataflow(flow: Dataflow, interface: Interface, design: WrittenDataflow, real: Bits | None) -> Check:
    """`real` is rows of the model's `x`, of which as many are used as there is time for."""
    with step("Checking the RTL against the model"):
        bench = _Bench(flow, interface, design, real)
        try:
            bench.run()
        except _Wrong as wrong:
            row = bench.rows[wrong.round % len(bench.rows), wrong.copy].tolist()
            sentence = f"{bench.circumstance}, {wrong.sentence}"
            return Check(CLAIM, "", SampleDifference(sentence, Stimulus(flow.model.inputs, [row])))
    samples = counted(len(bench.rows) * COPIES - bench.real, "aimed sample")
    if bench.real:
        samples = f"{bench.real:,} given and {samples}"
    runs = f"at full rate, under stalls and after a reset; {bench.ticks:,} ticks"
    return Check(CLAIM, f"each layer's values and the answers for {samples}, {runs}")


class _Bench:
    """All copies get the same stalls, each with its own samples."""

    def __init__(
        self, flow: Dataflow, interface: Interface, design: WrittenDataflow, real: Bits | None
    ) -> None:
        assert interface.handshake
        if odd := design.ports.items() ^ interface.ports.items():
            raise Unreadable(f"its port {min(odd)[0]} is not as the model has it")
        self._flow, self._interface = flow, interface
        self.circumstance, self.ticks = "", 0
        in_valid, in_ready, out_valid, out_ready = (design.wire(port)[0] for port in interface.handshake)
        x, y = (design.wire(next(iter(bits.values())).port) for bits in (interface.inputs, interface.outputs))
        self._data_bits = len(x), len(y)
        if interface.last:
            x, y = x + design.wire(interface.last[0]), y + design.wire(interface.last[1])
        names = {id(block): TOP + name for name, block in flow.named_blocks.items()}
        self._watches = []
        for stage in flow.stages[:-1]:
            valid, ready, payload = (
                design.wire(f"{names[id(stage.blocks[-1])]}_o__{member}")
                for member in ("valid", "ready", "payload")
            )
            self._watches.append(_Watch(stage.name, valid[0], ready[0], payload))
        self._watches.append(_Watch("the module", out_valid, out_ready, y))

        controls = [in_valid, out_ready, *design.wire(interface.reset)]
        controls += design.wire(interface.enable) if interface.enable else []
        handshakes = [net for watch in self._watches for net in (watch.valid, watch.ready)] + [in_ready]
        payloads = [net for watch in self._watches for net in watch.payload]
        self._rtl = rtl = GateSimulator(design, [*controls, *x], [*handshakes, *payloads])
        self._controls, self._x, self._handshakes = map(rtl.indices, (controls, x, handshakes))
        self._payloads = [rtl.indices(watch.payload) for watch in self._watches]
        self._choose_samples(real)

    def _choose_samples(self, real: Bits | None) -> None:
        flow, model = self._flow, self._flow.model
        rounds = _WORK // ((self._rtl.size + _TICK_WORK) * flow.interval)
        self._rounds = min(max(rounds, _FEWEST_ROUNDS), _MOST_ROUNDS)
        count = (2 * self._rounds - 1) * COPIES  # For the three runs together.
        real = np.zeros((0, len(model.inputs)), np.uint8) if real is None else real
        real = real[np.linspace(0, len(real) - 1, min(len(real), count // 2)).astype(np.intp)]
        values, layers = chosen_samples(model, count, model.input_format.from_bits(real))
        rows = model.input_format.to_bits(values)
        self.real, self.rows = len(real), rows.reshape(-1, COPIES, rows.shape[1])

        for watch, stage, outputs in zip(self._watches, flow.stages[:-1], layers, strict=False):
            coding, (lanes, bits, _) = stage.coding, stage.blocks[-1].gives
            levels = (outputs.reshape(count, -1, coding.channels) - coding.base) // coding.step
            levels = np.pad(levels, [(0, 0), (0, 0), (0, -coding.channels % lanes)]).reshape(count, -1)
            watch.expected = _in_words(
                NumberFormat.of_width(bits, signed=False).to_bits(levels), lanes * bits
            )
        beats = np.pad(rows, [(0, 0), (0, flow.beats * flow.beat_bits - rows.shape[1])])
        beats = _widened(beats.reshape(count, flow.beats, -1), self._data_bits[0])
        answers = _widened(_answers(flow, layers[-1])[:, np.newaxis], self._data_bits[1])
        if self._interface.last:
            last = np.random.default_rng(0).integers(0, 2, (count, flow.beats, 1), np.uint8)
            beats, answers = np.dstack([beats, last]), np.dstack([answers, last[:, -1:]])
        self._beats = _in_words(beats, beats.shape[2]).reshape(-1, beats.shape[2])
        self._watches[-1].expected = _in_words(answers, answers.shape[2])

    def run(self) -> None:
        self._run_at_full_rate()
        self._run_under_stalls()
        self._run_after_a_reset()

    @property
    def _patience(self) -> int:
        """The ticks within which an answer is sure to come."""
        return 2 * (self._flow.interval + self._flow.latency) + 20

    def _run_at_full_rate(self) -> None:
        flow, rounds = self._flow, self._rounds
        self.circumstance = "at full rate"
        self._restart(0)
        # Every beat is offered by its time in a steady stream, so every answer is due by its own.
        for tick in range(rounds * flow.interval + flow.latency + 1):
            self._tick(offer=self._sent < rounds * flow.beats, take=True)
            if self._answered < min((tick - flow.latency) // flow.interval, rounds):
                raise _Wrong(
                    f"the answer does not come within an interval of {flow.interval:,}", self._answered
                )
            if self._answered == rounds:
                break
        self._require_answers(rounds)

    def _run_under_stalls(self) -> None:
        flow, rng, rounds = self._flow, Random(0), 2 * self._rounds - 2
        self.circumstance = "under stalls"
        end, blocked = rounds * flow.beats, 0
        while self._sent < end and blocked <= flow.interval:  # Fill the buffers.
            blocked = 0 if self._tick(offer=True, take=False) else blocked + 1
        for tick in range(8 * self._patience * self._rounds):
            if self._answered == rounds:
                break
            if tick % max(flow.interval // 4, 8) == 0:
                offering, taking = rng.choice([0.3, 0.6, 1]), rng.choice([0.2, 0.5, 1])
            offer = self._sent < end and rng.random() < offering
            self._tick(offer=offer, take=rng.random() < taking, enable=rng.random() < 0.9)
        self._require_answers(rounds)

    def _run_after_a_reset(self) -> None:
        """The last round, which is interrupted and then begun again."""
        flow, round_ = self._flow, self._answered
        self.circumstance = "after a reset"
        for _ in range(flow.interval + flow.interval // 3 + 1):
            self._tick(offer=True, take=False)
        self._drive(valid=True, ready=True, reset=True)
        self._rtl.clock()
        self._restart(round_)
        for _ in range(self._patience):
            self._tick(offer=self._sent < (round_ + 1) * flow.beats, take=True)
            if self._answered > round_:
                break
        self._require_answers(round_ + 1)

    @property
    def _answered(self) -> int:
        return self._watches[-1].seen

    def _require_answers(self, count: int) -> None:
        if self._answered < count:
            raise _Wrong("the answer never comes", self._answered)

    def _restart(self, round_: int) -> None:
        self._sent, self._offered, self._held = round_ * self._flow.beats, False, False
        for watch in self._watches:
            watch.seen = round_ * watch.expected.shape[1]

    def _drive(self, *, valid: bool, ready: bool, reset: bool = False, enable: bool = True) -> None:
        levels = [valid, ready, reset == bool(self._interface.reset_level), enable]
        self._rtl.set(self._controls, np.array(levels[: len(self._controls)], np.uint64) * ALL)
        self._rtl.settle()

    def _tick(self, *, offer: bool, take: bool, enable: bool = True) -> bool:
        """One clock edge. Returns whether a beat went in."""
        rtl, enable = self._rtl, enable or not self._interface.enable
        self._offered |= offer
        beat = self._beats[self._sent % len(self._beats)]
        rtl.set(self._x, beat if self._offered else ~beat)
        self._drive(valid=self._offered, ready=take, enable=enable)
        *handshakes, in_ready = words = rtl.values[self._handshakes].tolist()
        if not {0, int(ALL)}.issuperset(words):
            raise _Wrong("a handshake depends on the data", self._answered)
        out_valid = bool(handshakes[-2])
        if self._held and not out_valid:
            raise _Wrong("an answer is withdrawn before it is taken", self._answered)
        if out_valid and self._answered >= (self._sent // self._flow.beats):
            raise _Wrong("an answer comes with no sample", self._answered)
        for number, watch in enumerate(self._watches):
            if handshakes[2 * number]:
                self._compare(watch, rtl.values[self._payloads[number]])
                watch.seen += bool(handshakes[2 * number + 1] and enable)
        self._held = out_valid and not (take and enable)
        passes = bool(self._offered and in_ready and enable)
        self._sent, self._offered = self._sent + passes, self._offered and not passes
        self.ticks += 1
        rtl.clock()
        return passes

    def _compare(self, watch: _Watch, words: Words) -> None:
        round_, beat = divmod(watch.seen, watch.expected.shape[1])
        wrong = words ^ watch.expected[round_ % len(watch.expected), beat]
        if wrong.any():
            bit = int(np.flatnonzero(wrong)[0])
            copy = int(wrong[bit]).bit_length() - 1
            seen = int(words[bit]) >> copy & 1
            sentence = (
                f"{watch.name} gives {seen} in bit {bit} of beat {beat}, but the model gives {1 - seen}"
            )
            raise _Wrong(sentence, round_, copy)


def _answers(flow: Dataflow, outputs: Integers) -> Bits:
    """The bits of `y`, given the last layer's outputs."""
    return flow.model.output_format.to_bits(flow.model.answer_values(outputs))


def _widened(bits: Bits, width: int) -> Bits:
    return np.pad(bits, [(0, 0), (0, 0), (0, width - bits.shape[2])])


def _in_words(bits: Bits, width: int) -> Words:
    """From `[samples, ...]` to `[rounds, beats, width]`, with a round's samples in the bits of each word."""
    by_copy = bits.reshape(len(bits) // COPIES, COPIES, math.prod(bits.shape[1:]))
    words = np.ascontiguousarray(np.packbits(by_copy, axis=1, bitorder="little").transpose(0, 2, 1))
    return words.view("<u8").reshape(len(words), -1, width)
