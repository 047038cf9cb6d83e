"""Skewed clock enables, so that a network with state can finish its answers while the samples pause.

A step of the network passes through it as a wave: a neuron of *lag* n takes the step n ticks after the inputs
do. The wave goes on to the outputs whether or not another follows it, and no state moves in between.

A neuron can read a register of its own lag, which has not yet taken the step, or of one less, which just has.
The lags are the greatest solution of these difference constraints, found as shortest paths. Where that leaves
an output too early, the neurons before it are duplicated with later lags.
"""

from collections import deque
from dataclasses import replace
from functools import partial

from ...ir.logic import copy_of
from ...ir.naming import NameAllocator
from ...ir.network import Network, NeuronSpec
from ...ir.stream_schedule import NeuronCopy, StreamSchedule
from .pipelining import with_delay_neurons


def stream_schedule(network: Network) -> StreamSchedule:
    # A skid buffer costs two cells for each bit. After the network it also gives a shorter path to the
    # enables, which is what a design in stages is for.
    buffers_input = network.stages == 1 and len(network.inputs) < len(network.outputs)
    flushes = network.reads_to_packet_end
    if flushes:
        network = replace(network, declared_latency=network.latency - network.interval)
    is_skewed = network.has_memory and not network.reads_ahead and network.latency > network.interval
    if is_skewed:
        network = with_delay_neurons(network)
    elif network.shortest_path > 0:
        copies = {name: NeuronCopy(name, 0) for name in network.neurons}
        return StreamSchedule(network, network, copies, buffers_input, flushes)
    last_lag = network.latency - network.interval if is_skewed else 0
    return StreamSchedule(network, *_skewed(network, last_lag), buffers_input, flushes)


def _skewed(network: Network, last_lag: int) -> tuple[Network, dict[str, NeuronCopy]]:
    """The network whose output registers have `last_lag`, and what each of its neurons is a copy of."""
    # An unregistered output is read after the step, as a register of one lag more would read it.
    outputs = {
        port: NeuronCopy(name, last_lag if network.neurons[name].registered else last_lag + 1)
        for port, name in network.outputs.items()
    }
    reads = _reads(network, _greatest_lags(network.pruned(), last_lag), list(outputs.values()))
    place = {name: at for at, name in enumerate(network.signals())}
    ordered = sorted(reads, key=lambda copy: (place[copy.signal], copy.lag))

    names = {NeuronCopy(name, -1): name for name in network.inputs}
    allocator, named = NameAllocator(network.signals()), set(network.inputs)
    for copy in ordered:
        suffix = f"lag{copy.lag}" if copy.signal in network.neurons else "held"
        names[copy] = allocator.fresh(f"{copy.signal}_{suffix}") if copy.signal in named else copy.signal
        named.add(copy.signal)

    def source_name(reader: NeuronCopy, source: str) -> str:
        return names[reads[reader][source]]

    starts = _first_values(network, last_lag)
    neurons = {}
    for copy in ordered:
        if spec := network.neurons.get(copy.signal):
            # A register that lags by n starts n steps on. No input can have reached it by then.
            init = copy.signal in starts[min(copy.lag, len(starts) - 1)] if spec.registered else spec.init
            neurons[names[copy]] = replace(spec.rewired(partial(source_name, copy)), init=int(init))
        else:
            neurons[names[copy]] = copy_of(copy.signal)
    ports = {port: names[copy] for port, copy in outputs.items()}
    skewed = replace(network, outputs=ports, neurons=neurons, declared_latency=network.latency)
    return skewed, {names[copy]: copy for copy in ordered}


def _greatest_lags(network: Network, last_lag: int) -> dict[str, int]:
    """Breadth-first search on edges of length 0 and 1. An edge from a to b says lag(b) <= lag(a) + length."""
    edges: dict[str, list[tuple[str, int]]] = {name: [] for name in network.signals()}
    for name, spec in network.neurons.items():
        for source in set(spec.sources):
            is_wire = source in network.neurons and not network.neurons[source].registered
            edges[source].append((name, 0 if is_wire else 1))
            edges[name].append((source, 0))
    lags = dict.fromkeys(network.neurons, last_lag) | dict.fromkeys(network.inputs, -1)
    waiting = deque(network.inputs)
    while waiting:
        name = waiting.popleft()
        for other, length in edges[name]:
            if lags[name] + length < lags[other]:
                lags[other] = lags[name] + length
                if length:
                    waiting.append(other)
                else:
                    waiting.appendleft(other)
    return lags


def _reads(
    network: Network, lags: dict[str, int], outputs: list[NeuronCopy]
) -> dict[NeuronCopy, dict[str, NeuronCopy]]:
    """The copies that the outputs need, each with the copy of each source that it reads."""
    reads: dict[NeuronCopy, dict[str, NeuronCopy]] = {copy: {} for copy in outputs}
    waiting = deque(reads)
    while waiting:
        reader = waiting.popleft()
        spec = network.neurons.get(reader.signal)
        for source in spec.sources if spec else ():
            copy = NeuronCopy(source, reader.lag)
            if source not in network.neurons:
                copy = NeuronCopy(source, reader.lag - 1)
            elif network.neurons[source].registered and copy not in reads:
                copy = NeuronCopy(source, max(lags[source], reader.lag - 1))
            reads[reader][source] = copy
            if copy.lag >= 0 and copy not in reads:
                reads[copy] = {}
                waiting.append(copy)
    return reads


def _first_values(network: Network, ticks: int) -> list[set[str]]:
    """The registers that are 1 after 0 to `ticks` edges with all inputs at 0. It ends early at a fixpoint."""

    def fires(spec: NeuronSpec, on: set[str]) -> bool:
        count = sum(weight for source, weight in spec.weights.items() if source in on)
        return count >= spec.threshold and on.isdisjoint(spec.inhibitory)

    registered = {name: spec for name, spec in network.neurons.items() if spec.registered}
    states = [{name for name, spec in registered.items() if spec.init}]
    for _ in range(ticks):
        on = set(states[-1])
        for name in network.settling_order:
            if fires(network.neurons[name], on):
                on.add(name)
        states.append({name for name, spec in registered.items() if fires(spec, on)})
        if states[-1] == states[-2]:
            break
    return states
