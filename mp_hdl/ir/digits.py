"""Finding the neurons that give the binary digits of a sum.

In successive approximation, digit k fires when the sum, less the higher digits, reaches 2**k. Each such
neuron has all the sum's connections, yet in hardware they are the outputs of one adder tree.
"""

from typing import NamedTuple

from .network import Network

_FEWEST_CONNECTIONS = 12  # Smaller sums, such as a full adder, are as well made of gates.


class DigitChain(NamedTuple):
    """`neurons` are the top digits, highest first, of `offset` plus the `weights` of the sources at 1.

    Whatever the sources are, that sum is a number of `width` bits.
    """

    neurons: list[str]
    weights: dict[str, int]
    offset: int
    width: int


def digit_chains(network: Network) -> list[DigitChain]:
    """The chains of two or more unregistered neurons."""
    chains: list[DigitChain] = []
    ending_in: dict[str, DigitChain] = {}  # By each chain's lowest digit so far.
    weights = {name: network.neurons[name].weights for name in network.settling_order}
    for name in network.settling_order:
        if (above := _digit_above(network, weights, name)) is None:
            continue
        place = -weights[name][above]
        chain = ending_in.pop(above, None)
        if chain is None:
            offset = place - network.neurons[above].threshold
            chains.append(chain := DigitChain([above], weights[above], offset, place.bit_length()))
        if place == 1 << (chain.width - len(chain.neurons)):
            chain.neurons.append(name)
            ending_in[name] = chain
    found, taken = [], set[str]()
    for chain in chains:
        connections = len(chain.weights) * len(chain.neurons)
        if connections >= _FEWEST_CONNECTIONS and _fits(chain) and taken.isdisjoint(chain.neurons):
            found.append(chain)
            taken.update(chain.neurons)
    return found


def _digit_above(network: Network, weights: dict[str, dict[str, int]], name: str) -> str | None:
    """The neuron, if any, of which this one is the next step of successive approximation.

    That step has the same connections, subtracts the place value of the digit above, and has a threshold
    that is lower by half of that value. `weights` has those of each unregistered neuron.
    """
    spec, own = network.neurons[name], weights[name]
    if spec.inhibitory:
        return None
    for above in own.keys() & weights.keys():
        place, higher = -own[above], network.neurons[above]
        if (
            len(weights[above]) + 1 == len(own)
            and place > 1
            and place.bit_count() == 1
            and spec.threshold == higher.threshold - place // 2
            and not higher.inhibitory
            and weights[above].items() <= own.items()
        ):
            return above
    return None


def _fits(chain: DigitChain) -> bool:
    least = chain.offset + sum(weight for weight in chain.weights.values() if weight < 0)
    most = least + sum(map(abs, chain.weights.values()))
    return least >= 0 and most < 1 << chain.width
