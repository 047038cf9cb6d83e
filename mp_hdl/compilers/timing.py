"""Placing registers: strict and cycle timing.

Compilers work on *logic*: a network of latency 1 and interval 1 in which only the state and the outputs are
registered.
"""

from dataclasses import replace

from .. import paths
from ..builder import Builder
from ..errors import InputError
from ..network import Network, NeuronSpec


def timed(logic: Network, timing: str | None) -> Network:
    """A compiler's logic in the given timing, strict by default."""
    return logic if timing == "cycle" else _strict(logic)


def retime(network: Network, timing: str | None) -> Network:
    """A finished network, with the same answers, in the given timing; by default, in its own."""
    if timing is None or (timing == "strict" and network.strict and network.latency):
        return network
    if timing == "cycle" and network.latency == network.interval == 1:
        return network
    if network.has_feedback:
        raise InputError(
            f"{network.name} cannot take {timing} timing: it has feedback, so moving its registers would "
            "change what it computes; leave out --timing"
        )
    if network.latency and network.has_memory:
        raise InputError(f"{network.name} cannot take {timing} timing: its delays hold earlier samples")
    return _strict(network) if timing == "strict" else replace(without_delays(network), source=network.source)


def without_delays(network: Network) -> Network:
    """The logic of a feed-forward network, taking all its paths as equally long."""
    logic = Builder(network.name, network.inputs)
    signals = {name: name for name in network.inputs}
    final = set(network.outputs.values())
    for name in network.forward_order or ():
        spec = network.neurons[name]
        if spec.is_delay:
            signals[name] = signals[spec.sources[0]]
        else:
            inner = logic.unused_name(f"{name}_") if name in final else name
            signals[name] = logic.add(inner, spec.rewired(signals.__getitem__, registered=False))
    for output, name in network.outputs.items():
        logic.registered_output(output, signals[name])
    return pruned(logic.build(latency=1))


def pruned(network: Network) -> Network:
    """The network without the neurons that reach no output."""
    live = paths.cone(network.neurons, network.outputs.values())
    return replace(network, neurons={name: spec for name, spec in network.neurons.items() if name in live})


def _strict(logic: Network) -> Network:
    levels = dict.fromkeys(logic.inputs, 0)
    for name in logic.forward_order or ():
        levels[name] = 1 + max((levels[source] for source in logic.neurons[name].sources), default=0)
    depth = max(levels[name] for name in logic.outputs.values())
    strict = Builder(logic.name, logic.inputs)
    for name in logic.neurons:
        strict.add(name, NeuronSpec(0))
    chains = {name: [name] for name in levels}

    def at_level(name: str, level: int) -> str:
        chain = chains[name]
        while len(chain) <= level - levels[name]:
            chain.append(strict.delay(chain[-1]))
        return chain[level - levels[name]]

    for name, spec in logic.neurons.items():
        padded = {source: at_level(source, levels[name] - 1) for source in spec.sources}
        strict.neurons[name] = spec.rewired(padded.__getitem__, registered=True)
    for output, name in logic.outputs.items():
        strict.output(output, at_level(name, depth))
    return replace(strict.build(latency=depth), source=logic.source)
