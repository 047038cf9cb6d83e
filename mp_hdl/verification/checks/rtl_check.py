"""Simulating the Verilog, read back as gates, against the reference model.

The simulation is bit-parallel: a value is an integer with one bit for each independent *stream* of inputs.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from random import Random

import numpy as np

from ..._support.arrays import Bits
from ..._support.progress import step
from ...errors import counted
from ...ir import traversal
from ...ir.digits import digit_chains
from ...ir.network import Network, NeuronSpec
from ...simulation.reference import fires
from ...simulation.simulator import Simulator
from ...simulation.trace import Trace
from ..proof.machine import Machine, MachineRun
from .patterns import Pattern, backtrace, boundary_patterns, samples
from .result import Check, Difference

# The work that the reference model does in a second or two, and the most for trying every pattern.
_WORK = 3_000_000
_WORK_FOR_EVERY_PATTERN = 40_000_000
_MOST_STREAMS = 64
_WIDE = 8
_NARROW_NEURONS_PROBED = 2000
_PROBES_AT_ONCE = 4096


def check_rtl(network: Network, rtl: Machine) -> Check:
    """Compare every neuron at every tick, before and after a reset. Then probe the neurons' thresholds."""
    with step("Checking the RTL against the reference model"):
        edges, complete = _runs(network)
        probed = _neurons_to_probe(network, rtl)
        difference = _compare_runs(network, rtl, edges) or _compare_thresholds(network, rtl, probed)
    ticks = f"{edges.shape[0] * edges.shape[1]:,} ticks"
    patterns = f"all {1 << len(network.inputs):,} input patterns" if complete else "seeded inputs"
    probes = f"threshold probes of {counted(len(probed), 'neuron')}"
    return Check("RTL = reference model", f"{ticks} of {patterns}, a reset, {probes}", difference)


def _runs(network: Network) -> tuple[Bits, bool]:
    """Inputs as `[streams, ticks, inputs]`, and whether they hold every pattern."""
    passes = 1 if network.strict else 2  # Unregistered neurons settle both before and after a clock edge.
    work_per_tick = len(network.inputs) + passes * (network.connections + 4 * len(network.neurons))
    work = network.interval * work_per_tick
    count = min(max(_WORK // work, 8), 2048)
    rows, complete = samples(network, count, min(_WORK_FOR_EVERY_PATTERN // work, 1 << 16))
    # Each stream takes a share of the rows, and then `flush` more, so that its last answers come out.
    flush = min(max(network.latency, network.depth or 1), count) // network.interval
    shortest_stream = max(64 if network.has_feedback else 8, 8 * flush)
    streams = max(1, min(_MOST_STREAMS, len(rows) // shortest_stream))
    length = math.ceil(len(rows) / streams)
    order = np.arange(streams)[:, np.newaxis] * length + np.arange(length + flush)
    return np.repeat(rows[order % len(rows)], network.interval, axis=1), complete


def _compare_runs(network: Network, rtl: Machine, edges: Bits) -> Difference | None:
    reference = Simulator(network, "reference")
    named = list(rtl.neurons)
    labels, neurons = [*network.outputs, *named], [*network.outputs.values(), *named]
    expected = _packed(reference.run(edges, ticks=True, record=neurons))
    inputs, run, every_stream = _packed(edges), MachineRun(rtl, len(edges)), (1 << len(edges)) - 1
    for circumstance, ticks in (("", edges.shape[1]), (" after a reset", 1 + edges.shape[1] // 4)):
        for name in named:
            spec = network.neurons[name]
            if spec.registered and run.neuron(name) != (every_stream if spec.init else 0):
                return Difference(
                    name, -1, spec.init, Trace.record(reference, edges[0, :1], ticks=True), circumstance
                )
        for tick in range(ticks):
            run.apply([*inputs[tick].tolist(), 0])
            run.clock()
            seen = np.array([*run.outputs(), *map(run.neuron, named)], np.uint64)
            if (wrong := seen != expected[tick]).any():
                at = wrong.argmax()
                stream = int(seen[at] ^ expected[tick, at]).bit_length() - 1
                trace = Trace.record(reference, edges[stream, : tick + 1], ticks=True)
                return Difference(
                    labels[at], tick, _bit(int(expected[tick, at]), stream), trace, circumstance
                )
        run.apply([*inputs[-1].tolist(), every_stream])  # The last input is the reset.
        run.clock()
    return None


def _bit(word: int, stream: int) -> int:
    return (word >> stream) & 1


def _packed(bits: Bits) -> np.ndarray:
    """`[streams, ticks, signals]` as `[ticks, signals]` words with a bit for each stream."""
    words = np.zeros(bits.shape[1:], np.uint64)
    for stream, values in enumerate(bits):
        words |= values.astype(np.uint64) << np.uint64(stream)
    return words


def _wireless(network: Network, rtl: Machine) -> dict[str, NeuronSpec]:
    """The unregistered neurons that the Verilog merges into their readers, and so has no wire for."""
    return {name: network.neurons[name] for name in network.settling_order if name not in rtl.neurons}


def _neurons_to_probe(network: Network, rtl: Machine) -> list[str]:
    """Every wide neuron and the widest of the rest, among those whose sources can be set."""
    # A register that the Verilog lacks cannot be set, and nor can a wireless neuron that reads one.
    wireless = _wireless(network, rtl)
    unsettable = network.neurons.keys() - rtl.neurons.keys() - wireless.keys()
    for name, spec in wireless.items():
        if not unsettable.isdisjoint(spec.sources):
            unsettable.add(name)
    # A sum's lower digits change with almost any input, so only its top digit needs probes.
    low_digits = {name for chain in digit_chains(network) for name in chain.neurons[1:]}
    widths = {
        name: len(sources)
        for name in rtl.neurons
        if name not in low_digits and unsettable.isdisjoint(sources := network.neurons[name].sources)
    }
    wide = sum(width > _WIDE for width in widths.values())
    return sorted(widths, key=lambda name: -widths[name])[: wide + _NARROW_NEURONS_PROBED]


def _compare_thresholds(network: Network, rtl: Machine, probed: Sequence[str]) -> Difference | None:
    """Force registers so that each neuron is at its threshold, where random inputs seldom bring it."""
    wireless = _wireless(network, rtl)  # The reference model computes these.
    digits = {name for chain in digit_chains(network) for name in chain.neurons}
    rng = Random(0)
    probes: Iterator[tuple[str, Pattern]] = (
        (name, backtrace(network, pattern, rng, digits))
        for name in probed
        for _ in range(2)
        for pattern in boundary_patterns(network.neurons[name], rng)
    )
    while batch := list(islice(probes, _PROBES_AT_ONCE)):
        before = {name: rng.getrandbits(len(batch)) for name in network.signals()}
        for stream, (_, pattern) in enumerate(batch):
            for name, value in pattern.items():
                if _bit(before[name], stream) != value:
                    before[name] ^= 1 << stream
        decided = _decisions(network, rtl, before, len(batch))
        before |= {name: word for name, word in decided.items() if not network.neurons[name].registered}
        for stream, (name, _) in enumerate(batch):
            spec = network.neurons[name]
            if stream == 0 or name != batch[stream - 1][0]:
                cone = traversal.cone(wireless, spec.sources)
                order = traversal.sort({each: wireless[each] for each in cone if each in wireless})[0]
            values = {source: _bit(before[source], stream) for source in cone}
            for each in order:
                values[each] = fires(wireless[each], values)
            expected = fires(spec, values)
            if _bit(decided[name], stream) != expected:
                state = {signal: _bit(word, stream) for signal, word in before.items()}
                return _probe_difference(network, state, name, expected)
    return None


def _decisions(network: Network, rtl: Machine, forced: Mapping[str, int], streams: int) -> dict[str, int]:
    """Each neuron's answer in the Verilog to these inputs and registers, once it has passed its stages."""
    run = MachineRun(rtl, streams)
    run.force({name: forced[name] for name in rtl.neurons if network.neurons[name].registered})
    run.apply([*(forced[name] for name in network.inputs), 0])
    decided: dict[str, int] = {}
    for stages in range(1, network.stages + 1):
        due = [name for name in rtl.neurons if network.stages_of(name) == stages]
        decided |= {name: run.neuron(name) for name in due if not network.neurons[name].registered}
        run.clock()
        decided |= {name: run.neuron(name) for name in due if network.neurons[name].registered}
    return decided


def _probe_difference(network: Network, values: Pattern, name: str, expected: int) -> Difference:
    """A failed probe, with the waveform of a network that starts in the forced state."""
    neurons = {key: replace(spec, init=values[key]) for key, spec in network.neurons.items()}
    edges = [[values[key] for key in network.inputs]] * network.stages
    trace = Trace.record(Simulator(replace(network, neurons=neurons), "reference"), edges, ticks=True)
    tick = network.stages_of(name) - 1 if network.neurons[name].registered else -1
    return Difference(name, tick, expected, trace, " from the waveform's first state")
