"""Every signal at every tick of a run, and its waveform file."""

import io
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from vcd import VCDWriter

from ..errors import InputError
from ..files import PathLike, replacing
from ..network import Network
from ..ports import Port, group_ports
from ..rtl.names import legal_names, module_name
from .engines import Bits
from .simulator import Simulator, all_patterns, as_bits

MAX_TRUTH_TABLE_INPUTS = 20
_TICK_NS = 10


def truth_table_rows(network: Network) -> Bits:
    """Every input pattern, for a design that has a truth table small enough to print."""
    if network.latency and network.has_memory:
        raise InputError(
            f"{network.name} keeps state, so it has no truth table; give a stimulus with --input"
        )
    if len(network.inputs) > MAX_TRUTH_TABLE_INPUTS:
        raise InputError(
            f"a truth table can have at most {MAX_TRUTH_TABLE_INPUTS} inputs, but {network.name} has "
            f"{len(network.inputs)}; give a stimulus with --input"
        )
    return all_patterns(len(network.inputs))


@dataclass(frozen=True)
class Trace:
    """`inputs[t]` was held at clock edge t, and `neurons[t]` are all neurons' outputs just after it."""

    network: Network
    inputs: Bits
    neurons: Bits

    @classmethod
    def record(cls, simulator: Simulator, rows: ArrayLike, *, ticks: bool = False) -> "Trace":
        network = simulator.network
        edges = as_bits(rows, len(network.inputs))
        if not ticks and len(edges):
            sample_at_edge = np.arange((len(edges) - 1) * network.interval + network.require_latency())
            edges = edges[np.minimum(sample_at_edge // network.interval, len(edges) - 1)]
        return cls(network, edges, simulator.run(edges, ticks=True, record=list(network.neurons)))

    def write_vcd(self, path: PathLike) -> None:
        network = self.network
        by_neuron = dict(zip(network.neurons, self.neurons.T, strict=True))
        scopes = {
            "inputs": dict(zip(network.inputs, self.inputs.T, strict=True)),
            "outputs": {name: by_neuron[neuron] for name, neuron in network.outputs.items()},
            "neurons": by_neuron,
        }
        initial = {
            "inputs": dict.fromkeys(network.inputs, 0),
            "outputs": {name: network.neurons[neuron].init for name, neuron in network.outputs.items()},
            "neurons": {name: spec.init for name, spec in network.neurons.items()},
        }
        top = module_name(network.name)
        with replacing(path) as file, io.TextIOWrapper(file, encoding="ascii", newline="\n") as text:
            writer = VCDWriter(text, timescale="1 ns", date="")
            clock = writer.register_var(top, "clk", "wire", 1, init=0)
            changes = [(half * _TICK_NS // 2, clock, half % 2) for half in range(2 * len(self.inputs) + 1)]
            for scope, signals in scopes.items():
                ports = group_ports(signals)
                edge_time = 0 if scope == "inputs" else _TICK_NS // 2
                for name, port in zip(legal_names([port.name for port in ports]), ports, strict=True):
                    init = sum(initial[scope][bit] << place for place, bit in enumerate(port.bits))
                    variable = writer.register_var((top, scope), name, "wire", len(port.bits), init=init)
                    changes += [
                        (tick * _TICK_NS + edge_time, variable, value)
                        for tick, value in _changes(port, signals)
                    ]
            for time, variable, value in sorted(changes, key=lambda change: change[0]):
                writer.change(variable, time, value)
            writer.close()


def _changes(port: Port, signals: dict[str, Bits]) -> list[tuple[int, int]]:
    words = np.packbits([signals[bit] for bit in port.bits], axis=0, bitorder="little").T
    changed = np.ones(len(words), bool)
    changed[1:] = (words[1:] != words[:-1]).any(axis=1)
    return [
        (tick, int.from_bytes(words[tick].tobytes(), "little")) for tick in np.flatnonzero(changed).tolist()
    ]
