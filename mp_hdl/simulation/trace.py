"""Every signal at every tick of a run."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..network import Network
from ..ports import group_ports
from .arrays import all_patterns, as_bits
from .engines import Bits
from .simulator import Simulator

MAX_TRUTH_TABLE_INPUTS = 20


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


class Wave(NamedTuple):
    """A bit or a bus of the group "inputs", "outputs" or "neurons", as `[ticks, width]`."""

    group: str
    name: str
    bits: Bits
    initial: int = 0

    def changes(self) -> Iterator[tuple[int, int]]:
        """The first tick, and each at which the value changes, with the value as a number."""
        words = np.packbits(self.bits, axis=1, bitorder="little")
        changed = np.ones(len(words), bool)
        changed[1:] = (words[1:] != words[:-1]).any(axis=1)
        for tick in np.flatnonzero(changed).tolist():
            yield tick, int.from_bytes(words[tick].tobytes(), "little")


def port_waves(group: str, names: Collection[str], bits: Bits, initial: Bits | None = None) -> Iterator[Wave]:
    """A wave for each bit or bus among the columns of `bits`."""
    column = {name: at for at, name in enumerate(names)}
    for port in group_ports(names):
        chosen = [column[bit] for bit in port.bits]
        start = 0 if initial is None else sum(int(initial[at]) << place for place, at in enumerate(chosen))
        yield Wave(group, port.name, bits[:, chosen], start)


@dataclass(frozen=True, eq=False)
class Trace:
    """`inputs[t]` was held at clock edge t, and `neurons[t]` are all neurons' outputs just after it."""

    network: Network
    inputs: Bits
    neurons: Bits

    @classmethod
    def record(cls, simulator: Simulator, rows: ArrayLike, *, ticks: bool = False) -> "Trace":
        network = simulator.network
        edges = as_bits(rows, len(network.inputs))
        if edges.ndim != 2 or not len(edges):
            raise InputError(
                f"a waveform needs one stream with rows in it, not the shape {list(edges.shape)}"
            )
        if not ticks:
            every_edge = np.arange((len(edges) - 1) * network.interval + network.require_latency())
            edges = edges[np.minimum(every_edge // network.interval, len(edges) - 1)]
        return cls(network, edges, simulator.run(edges, ticks=True, record=list(network.neurons)))

    def waves(self, groups: Iterable[str] = ("inputs", "outputs", "neurons")) -> Iterator[Wave]:
        network = self.network
        initial = np.array([spec.init * spec.registered for spec in network.neurons.values()], np.uint8)
        column = {name: at for at, name in enumerate(network.neurons)}
        driving = [column[name] for name in network.outputs.values()]
        signals = {
            "inputs": (network.inputs, self.inputs, None),
            "outputs": (network.outputs, self.neurons[:, driving], initial[driving]),
            "neurons": (network.neurons, self.neurons, initial),
        }
        for group in groups:
            yield from port_waves(group, *signals[group])

    def distinct_waves(self) -> list[Wave]:
        """In the order of flow, and without the neurons that are outputs anyway."""
        driving = set(self.network.outputs.values())
        waves = self.waves(("inputs", "neurons", "outputs"))
        return [wave for wave in waves if wave.group != "neurons" or wave.name not in driving]
