"""Pipelining: `Network.stages`, and what it means in plain neurons."""

from dataclasses import replace
from functools import cache, partial
from math import ceil

from ...errors import InputError
from ...ir.builder import Builder
from ...ir.digits import digit_chains
from ...ir.network import Network
from .retiming import retime
from .unrolling import unrolled


def pipelined(network: Network, stages: int) -> Network:
    """The network with the same answers, taking `stages` ticks for each layer."""
    if stages == network.stages and not network.fewer_stages:
        return network
    if network.has_memory:
        cause = ", in its paths of unequal length" if network.has_unequal_paths else ""
        raise InputError(f"--stages needs a network that keeps no state, but {network.name} does{cause}")
    if network.fewer_stages:
        bare = replace(network, stages=1, fewer_stages={}, declared_latency=None, interval=1)
        network = unrolled(network).network() if bare.has_memory else bare
    # The digits of a sum share one adder tree. Strict timing would put registers between them, and split it.
    has_registered_outputs = all(network.neurons[name].registered for name in network.outputs.values())
    if not (has_registered_outputs and digit_chains(network)):
        network = retime(network, "strict")
    layers = ceil(network.latency / network.stages)
    interval = network.interval if network.interval == 1 else ceil(network.interval / network.stages) * stages
    return replace(network, stages=stages, declared_latency=layers * stages, interval=interval)


def with_delay_neurons(network: Network) -> Network:
    """A one-stage network in which the same neurons have the same values at every tick."""
    if network.stages == 1:
        return network
    plain = Builder(network.name, network.inputs)
    for name, spec in network.neurons.items():
        plain.add(name, spec)
    unregistered = set(network.settling_order)

    @cache
    def delayed(ticks: int, source: str) -> str:
        return source if source in unregistered or not ticks else plain.delay(source, ticks)

    rewired = {
        name: spec.rewired(partial(delayed, network.stages_of(name) - 1))
        for name, spec in network.neurons.items()
    }
    return replace(network, neurons=plain.neurons | rewired, stages=1, fewer_stages={})
