"""Adding stages to some layers of a feed-forward network. Its outputs then only come later.

This is retiming by lags: a layer lags by all the stages added up to it, and a connection that skips layers
gets delay neurons for the stages that it misses.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate

from ...ir.naming import NameAllocator
from ...ir.network import Network, NeuronSpec
from .delays import DelayChains
from .padding import padded
from .pipelining import with_delay_neurons
from .unrolling import unrolled


def in_layers(network: Network) -> Network:
    """The network, in strict timing if an unregistered neuron is an output or serves several layers."""
    if network.has_memory:
        # `with_added_stages` keeps a register's initial value, but not the zeros in its earlier stages.
        network = with_delay_neurons(network)
    layer_of, neurons = layer_numbers(network), network.neurons
    unregistered = set(network.settling_order)
    if unregistered.isdisjoint(network.outputs.values()) and all(
        layer_of[source] == layer_of[name]
        for name, spec in neurons.items()
        for source in unregistered.intersection(spec.sources)
    ):
        return network
    return replace(padded(unrolled(network), every_tick=True), source=network.source)


def layer_numbers(network: Network) -> dict[str, int]:
    """For each neuron, the most registers on a path to it. An unregistered one takes its last reader's."""
    order = network.forward_order
    assert order is not None
    layer_of: dict[str, int] = {}
    for name in order:
        sources = (source for source in network.neurons[name].sources if source in layer_of)
        layer_of[name] = max(
            (layer_of[each] + network.neurons[each].registered for each in sources), default=0
        )
    for name in reversed(order):
        for source in network.neurons[name].sources:
            if source in layer_of and not network.neurons[source].registered:
                layer_of[source] = max(layer_of[source], layer_of[name])
    return layer_of


def with_added_stages(network: Network, added: Sequence[int]) -> Network:
    """A network that is `in_layers`, with `added[n]` more stages in layer n."""
    if not any(added):
        return network
    layer_of = layer_numbers(network)
    lags = [0, *accumulate(added)]  # Of the inputs, and then of each layer's registers.
    neurons: dict[str, NeuronSpec] = {}
    names = NameAllocator(network.signals())
    delays = DelayChains(neurons, names)

    def with_lag(lag: int, source: str) -> str:
        spec = network.neurons.get(source)
        if spec and (spec.is_steady or not spec.registered):
            return source
        return delays.delayed(source, lag - lags[layer_of.get(source, -1) + 1])

    for name, spec in network.neurons.items():
        neurons[name] = spec.rewired(partial(with_lag, lags[layer_of[name]]))
    if network.has_memory:
        # A register's initial value is then part of the answers, so it must last while the stages fill.
        one = names.fresh("one")
        neurons[one] = NeuronSpec(0, init=1)
        for name, spec in network.neurons.items():
            if spec.registered and not spec.is_steady and lags[layer_of[name] + 1]:
                started = delays.delayed(one, lags[layer_of[name]])
                neurons[name] = _held_until(started, neurons[name])
    outputs = {port: with_lag(lags[-1], name) for port, name in network.outputs.items()}
    stages = dict.fromkeys(neurons, 1) | {
        name: network.stages_of(name) + added[layer] for name, layer in layer_of.items()
    }
    most = max(stages.values())
    return replace(
        network,
        outputs=outputs,
        neurons=neurons,
        declared_latency=network.latency + lags[-1],
        stages=most,
        fewer_stages={name: count for name, count in stages.items() if count < most},
    )


def _held_until(started: str, spec: NeuronSpec) -> NeuronSpec:
    """The neuron, deciding on its initial value for as long as `started` is 0."""
    weights = spec.weights
    span = sum(map(abs, weights.values())) + abs(spec.threshold) + 1
    if not spec.init:
        return replace(spec, threshold=spec.threshold + span, weighted={**spec.weighted, started: span})
    # An inhibitor would veto the initial 1, so it becomes a weight.
    for source in spec.inhibitory:
        weights[source] = -span
    span *= len(spec.inhibitory) + 1
    return NeuronSpec(spec.threshold - span, weighted=weights | {started: -span}, init=1)
