"""Dense layers of integer weights as a network."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..builder import Builder
from ..errors import InputError
from ..limits import MAX_CONNECTIONS, MAX_NEURONS, MAX_PORTS, check_limit
from ..network import Network, NeuronSpec, Source
from ..progress import log, step
from .argmax import Scoring, argmax
from .options import Options
from .sums import Sum
from .timing import pruned, timed


class Layer(NamedTuple):
    """One sum for each row of `weights`, and one bit for each threshold in that row of `thresholds`.

    A column weighs one unit of the layer before, which is the count of that unit's bits. With `bipolar`, a
    bit counts -1 or +1. Without thresholds, the bits mark the largest sum, or the largest `scoring`.
    """

    weights: NDArray[np.int64]
    thresholds: Sequence[Sequence[float]] | None
    bipolar: bool = False
    scoring: Scoring | None = None


def compile_layers(
    name: str,
    layers: Sequence[Layer],
    options: Options,
    *,
    input_bits: int = 1,
    encode: Callable[[Any], Any] | None = None,
) -> Network:
    """The network from the bus `x`, with `input_bits` bits for each column of the first layer, to `y`."""
    _check_size(layers, input_bits)
    with step("Compiling the layers"):
        logic = _logic(name, layers, input_bits)
        if excess := options.exceeded_by(logic.neurons.values()):
            flag, bound, needed = excess
            raise InputError(
                f"trained neurons are not split, so {flag} must be at least {needed}, not {bound}"
            )
        return timed(
            replace(logic, source=Source("trained model", lambda: logic, encode=encode)), options.timing
        )


def _logic(name: str, layers: Sequence[Layer], input_bits: int) -> Network:
    net = Builder(name)
    inputs = net.input_bus("x", layers[0].weights.shape[1] * input_bits)
    units = [inputs[start : start + input_bits] for start in range(0, len(inputs), input_bits)]
    for number, layer in enumerate(layers[:-1]):
        units = [
            [net.add(f"h{number}[{row * len(unit) + at}]", spec) for at, spec in enumerate(unit)]
            for row, unit in enumerate(_decisions(net, layer, units))
        ]
    specs = [spec for unit in _decisions(net, layers[-1], units) for spec in unit]
    net.output("y", [net.add(f"y[{at}]", replace(spec, registered=True)) for at, spec in enumerate(specs)])
    return pruned(net.build(latency=1))


def _decisions(net: Builder, layer: Layer, units: list[list[str]]) -> list[list[NeuronSpec]]:
    sums = _sums(net, layer, units)
    if layer.thresholds is not None:
        return [list(map(each.reaches, row)) for each, row in zip(sums, layer.thresholds, strict=True)]
    if len(sums) == 1:
        log.info("The last layer has one sum and no threshold, so that sum is the largest and y is always 1.")
    return [argmax(net, sums, layer.scoring)]


def _sums(net: Builder, layer: Layer, units: list[list[str]]) -> list[Sum]:
    """The layer's sums, with the neurons that never change folded into the offsets."""
    fixed = {
        bit: int(spec.threshold <= 0)
        for unit in units
        for bit in unit
        if (spec := net.neurons.get(bit)) and not spec.weighted
    }
    live = [[bit for bit in unit if bit not in fixed] for unit in units]
    gain = 1 + layer.bipolar
    floors = np.array([sum(gain * fixed.get(bit, 0) - layer.bipolar for bit in unit) for unit in units])
    return [
        Sum({bit: weight for weight, bits in zip(row, live, strict=True) if weight for bit in bits}, offset)
        for row, offset in zip(
            (gain * layer.weights).tolist(), (layer.weights @ floors).tolist(), strict=True
        )
    ]


def _check_size(layers: Sequence[Layer], bits: int) -> None:
    check_limit("the number of input bits", layers[0].weights.shape[1] * bits, MAX_PORTS)
    neurons = connections = 0
    for layer in layers:
        bits_before, bits = bits, 1 if layer.thresholds is None else len(layer.thresholds[0])
        neurons += len(layer.weights) * bits
        connections += int(np.count_nonzero(layer.weights)) * bits_before * bits
    check_limit("the number of neurons", neurons, MAX_NEURONS)
    check_limit("the number of connections", connections, MAX_CONNECTIONS)
