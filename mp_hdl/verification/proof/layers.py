"""Proving that a trained model's neurons compute its layers, in integer arithmetic.

It is an induction over the layers. The compiler says which neurons code each unit's value. Given that they
do so in one layer, `units` proves that they do in the next, and `classes` that the right class is picked.

This repeats some of the compiler's arithmetic on purpose, since it must share no code with the compiler.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from ...frontends.netlists import WrittenNetlist, gate_for_gate
from ...frontends.trained.certificate import CodedValue, UnrolledModel
from ...frontends.trained.layers import unroll
from ...ir.layers import Dense
from ...ir.model import Model
from ...ir.network import Network, NeuronSpec
from ...ir.number_format import NumberFormat
from .classes import MOST_CASES, TooManyCases, check_classes
from .linear import LinearForm, NeuronMismatch
from .results import Link, Verdict
from .units import Unit


def proved_neurons(claim: str, model: Model) -> Network | Link:
    """The compiler's neurons for a model, once they are proved to be the model; or else why they are not."""
    unrolled = unroll(model)
    logic = unrolled.net.logic(pruned=False)
    try:
        if any(spec.registered for spec in logic.gates.values()):
            raise NeuronMismatch("a layer holds a register")
        if list(logic.outputs) != model.outputs:
            raise NeuronMismatch("y is not the last layer")
        _check_layers(model, unrolled, logic.gates, list(logic.outputs.values()))
    except NeuronMismatch as mismatch:
        return Link(claim, Verdict.DIFFERENT, str(mismatch))
    except TooManyCases:
        return Link(claim, Verdict.UNDECIDED, f"the classes have more than {MOST_CASES:,} scores")
    return gate_for_gate(model.name, logic.inputs, WrittenNetlist(logic.gates, {}, logic.outputs))


def _check_layers(
    model: Model, unrolled: UnrolledModel, neurons: Mapping[str, NeuronSpec], outputs: list[str]
) -> None:
    values = _on_port(model.inputs, model.input_format)
    ranges = np.array([LinearForm(value.places, value.floor).bounds() for value in values])
    for number, layer in enumerate(model.layers):
        assert isinstance(layer, Dense)
        sums, inputs = _sums(layer, values, neurons)
        products = layer.weights[:, :, np.newaxis] * ranges
        ranges = np.stack([products.min(axis=2).sum(axis=1), products.max(axis=2).sum(axis=1)], axis=1)
        is_last = number == len(model.layers) - 1
        on_port = is_last and not model.classes
        if on_port:
            values = _on_port(outputs, layer.output_format)
        elif is_last and len(unrolled.values) == number:
            values = []  # The classes read the sums directly.
        else:
            values = unrolled.values[number]
        for at, total in enumerate(sums if values else ()):
            unit = Unit(total, inputs, neurons)
            if activation := layer.activation:
                unit.check_activation(values[at], activation.thresholds[at], activation.format, *ranges[at])
            else:
                unit.check_score(values[at], 1 << layer.output_format.bits if on_port else None)
        if layer.activation:
            ranges = layer.activation.run(ranges.T).T
    if model.classes:
        check_classes(model.classes, sums, values, unrolled.comparisons, neurons, outputs)


def _on_port(bits: Sequence[str], format_: NumberFormat) -> list[CodedValue]:
    width = format_.bits
    floor, places = (-1, [2]) if format_.bipolar else (0, [2**bit for bit in range(width)])
    if format_.signed:
        places[-1] *= -1
    values = []
    for start in range(0, len(bits), width):
        weights = dict.fromkeys(bits[start : start + width], 0)
        for bit, place in zip(bits[start : start + width], places, strict=True):
            weights[bit] += place
        values.append(CodedValue(floor, weights))
    return values


def _sums(
    layer: Dense, values: Sequence[CodedValue], neurons: Mapping[str, NeuronSpec]
) -> tuple[list[LinearForm], set[str]]:
    """Each row's sum over the values' bits, and those bits. A neuron that reads nothing is a constant."""
    varying, resting = [], []  # For each value: the bits that can change, and what it is with those at 0.
    for floor, places in values:
        steady = {bit: neurons[bit] for bit in places if bit in neurons and not neurons[bit].sources}
        varying.append({bit: place for bit, place in places.items() if bit not in steady})
        resting.append(floor + sum(places[bit] for bit, spec in steady.items() if spec.threshold <= 0))
    inputs = {bit for bits in varying for bit in bits}
    if len(inputs) < sum(map(len, varying)):
        raise NeuronMismatch("two units share a neuron")
    sums = []
    for row in layer.weights.tolist():
        terms = zip(row, varying, strict=True)
        weights = {bit: weight * place for weight, bits in terms if weight for bit, place in bits.items()}
        constant = sum(weight * value for weight, value in zip(row, resting, strict=True))
        sums.append(LinearForm(weights, constant))
    return sums, inputs
