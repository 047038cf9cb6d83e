"""A self-checking Verilog testbench for a top module, with its vectors inside it."""

from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from jinja2 import Template

from .._support.arrays import Bits, as_numbers
from .._support.progress import step
from ..dataflow.chain import Dataflow
from ..ir.interface import Interface, PortBit
from ..ir.network import Network
from ..rtl.hardware import Hardware
from ..simulation.simulator import Simulator
from .checks.patterns import directed_rows, samples

_WORK = 2_000_000  # Connections times ticks: a second or so, for the reference model and for Icarus.
_FEWEST_SAMPLES, _MOST_SAMPLES = 8, 1024
_MOST_TICKS = 16_384
_FOLDED_SAMPLES = 4
_WIDEST_NUMBER = 4096  # Simulators limit the length of a token.


class _Vectors(NamedTuple):
    """Rows of the interface's inputs and of its outputs. With handshakes, an answer may take several rows."""

    samples: Bits
    answers: Bits
    rows_for_an_answer: int = 1
    ticks_for_an_answer: int = 0


def verilog_testbench(hardware: Hardware) -> str:
    """The module `NAME_tb`. It runs some of its vectors, resets the design, and then runs them all."""
    interface = hardware.interface
    with step("Writing the testbench"):
        if hardware.dataflow:
            vectors = _beats(hardware.network, hardware.dataflow)
        else:
            vectors = (_transfers if interface.handshake else _ticks)(hardware.network)
        given, expected = _on_ports(interface, vectors)
    connections = _controls(interface) | _slices(given, "sample") | _slices(expected, "answer")
    sample_rows, answer_rows = (np.hstack(list(ports.values())) for ports in (given, expected))
    source = files(__package__).joinpath("testbench.v.jinja").read_text(encoding="utf-8")
    text: str = Template(source, trim_blocks=True, keep_trailing_newline=True).render(
        name=hardware.name,
        family=hardware.options.family,
        connections={port: connections[port] for port in interface.ports},
        has_enable=bool(interface.enable),
        patience=100 * vectors.ticks_for_an_answer,
        before_reset=(len(answer_rows) + 2) // 3,
        sample_bits=sample_rows.shape[1],
        answer_bits=answer_rows.shape[1],
        samples=_numbers(sample_rows),
        answers=_numbers(answer_rows),
    )
    return text


def _stimulus(network: Network) -> Bits:
    """The source's own examples, rows at the first layer's thresholds, and all patterns or seeded ones."""
    affordable = _WORK // ((network.connections + len(network.neurons)) * network.interval)
    count = min(max(affordable, _FEWEST_SAMPLES), _MOST_SAMPLES)
    rows, complete = samples(network, count // 2 if network.has_memory else 0, count)
    if not complete:
        rows = np.concatenate([directed_rows(network)[: count // 2], samples(network, count // 2, 0)[0]])
    examples = network.source.examples(count) if network.source else []
    if examples:
        rows = np.concatenate([np.array(examples, np.uint8), rows])
    return rows[: _MOST_TICKS // network.interval + 1]


def _ticks(network: Network) -> _Vectors:
    rows = _stimulus(network)
    # The rows start again, for as long as the last answer takes to come out.
    order = np.arange(min(len(rows) * network.interval + network.latency - 1, _MOST_TICKS))
    edges = rows[order // network.interval % len(rows)]
    return _Vectors(edges, Simulator(network, "reference").run(edges, ticks=True))


def _transfers(network: Network) -> _Vectors:
    rows = _stimulus(network)
    # An answer may wait for later samples, so the last is sent again.
    repeats = np.repeat(rows[-1:], (network.latency - 1) // network.interval * network.reads_ahead, axis=0)
    answers = Simulator(network, "reference").run(rows)
    return _Vectors(np.concatenate([rows, repeats]), answers, 1, network.latency + network.interval)


def _beats(network: Network, flow: Dataflow) -> _Vectors:
    rows = np.random.default_rng(0).integers(0, 2, (_FOLDED_SAMPLES, len(network.inputs)), np.uint8)
    padded = np.pad(rows, ((0, 0), (0, flow.beats * flow.beat_bits - rows.shape[1])))
    ticks = flow.latency + flow.interval
    return _Vectors(padded.reshape(-1, flow.beat_bits), Simulator(network).run(rows), flow.beats, ticks)


def _on_ports(interface: Interface, vectors: _Vectors) -> tuple[dict[str, Bits], dict[str, Bits]]:
    """The rows of each input port and of each output port that carries data."""
    controls = _controls(interface)

    def placed(direction: str, places: Mapping[str, PortBit], rows: Bits) -> dict[str, Bits]:
        ports = {
            name: np.zeros((len(rows), port.width), np.uint8)
            for name, port in interface.ports.items()
            if port.direction == direction and name not in controls
        }
        for column, (port, bit) in enumerate(places.values()):
            ports[port][:, bit] = rows[:, column]
        return ports

    given = placed("input", interface.inputs, vectors.samples)
    expected = placed("output", interface.outputs, vectors.answers)
    if interface.last:
        last_in, last_out = interface.last
        if PortBit(last_in) not in interface.inputs.values():
            given[last_in][:, 0] = np.random.default_rng(0).integers(0, 2, len(vectors.samples))
        final_rows = given[last_in][vectors.rows_for_an_answer - 1 :: vectors.rows_for_an_answer]
        expected[last_out] = final_rows[: len(vectors.answers)]
    # A design may have no inputs, but the testbench's `sample` needs a bit.
    return given or {"": np.zeros((len(vectors.samples), 1), np.uint8)}, expected


def _controls(interface: Interface) -> dict[str, str]:
    """What the testbench puts on each port that carries no data."""
    controls = {interface.clock: "clk", interface.reset: "reset" if interface.reset_level else "!reset"}
    if interface.enable:
        controls[interface.enable] = "enable"
    if interface.handshake:
        controls |= zip(interface.handshake, interface.handshake._fields, strict=True)
    return controls


def _slices(ports: Mapping[str, Bits], vector: str) -> dict[str, str]:
    slices, low = {}, 0
    for name, rows in ports.items():
        width = rows.shape[1]
        slices[name] = f"{vector}[{low + width - 1}:{low}]" if width > 1 else f"{vector}[{low}]"
        low += width
    return slices


def _numbers(rows: Bits) -> Sequence[str]:
    width = rows.shape[1]
    if width <= _WIDEST_NUMBER:
        return [f"{width}'h{number:x}" for number in as_numbers(rows)]
    parts = [_numbers(rows[:, low : low + _WIDEST_NUMBER]) for low in range(0, width, _WIDEST_NUMBER)]
    return [f"{{{', '.join(row)}}}" for row in zip(*reversed(parts), strict=True)]
