"""Dense layers as neurons, with one register for each layer.

A unit with two or three levels has a neuron for each threshold, which is a thermometer code. With more, its
value is binary, and comes from the binary digits of its sum. Those are neurons too, with no register.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._support.progress import step
from ...errors import InputError
from ...ir.layers import Activation, Dense
from ...ir.logic import Logic
from ...ir.model import Classes, Model
from ...ir.network import Network
from ...ir.number_format import Integers, NumberFormat
from ...ir.options import Options
from ..netlists import as_written
from .activations import Coder
from .argmax import ClassPicker
from .certificate import CodedValue, UnrolledModel
from .drafts import Draft, DraftNetwork
from .sums import Sum

_THERMOMETER_STEPS = 2  # Up to here, a thermometer code takes no more bits than binary.


def lower(model: Model, options: Options) -> list[Logic] | Network:
    with step("Compiling the layers"):
        net = unroll(model).net
        if not options.timing and options.keep((network := net.network()).neurons.values()):
            return network
        return as_written(net.logic(), options)


def size_of(model: Model, options: Options) -> dict[str, Any] | None:
    """`Network.info()` from "neurons" on, without making the connections; None if the options need them."""
    if options.remaps or options.timing:
        return None
    size, stages = unroll(model).net.size(), options.stages or 1
    return size | {"latency": size["latency"] * stages, "stages": stages}


def unroll(model: Model) -> UnrolledModel:
    """The model's neurons, as drafts, with what the proof needs to know of them."""
    layers = [layer for layer in model.layers if isinstance(layer, Dense)]
    if len(layers) < len(model.layers):
        raise InputError(f"{model.name} has layers that are not dense, so it is no single network of neurons")
    net = DraftNetwork(model.name, model.inputs)
    values = [
        _port_value(model.input_format, bits) for bits in np.reshape(net.inputs, (model.input_count, -1))
    ]
    widened = model.input_format.widened
    ranges = np.tile([[widened.lowest], [widened.highest]], len(values))
    unrolled = UnrolledModel(net, [], {})
    for number, layer in enumerate(layers):
        sums, ranges = _sums(net, layer.weights, values), _sum_ranges(layer.weights, ranges)
        is_last = number == len(layers) - 1
        units = _Units(net, "y" if is_last else f"h{number}", layer.output_format if is_last else None)
        if layer.activation:
            values = units.activated(sums, layer.activation, ranges)
            ranges = _value_ranges(layer.activation, ranges)
        elif is_last and model.classes:
            return _with_classes(unrolled, model.classes, sums, in_binary=layer.input_format.steps > 1)
        else:
            values = [units.in_binary(at, total) for at, total in enumerate(sums)]
        unrolled.values.append(values)
    net.outputs = dict(zip(model.outputs, (bit for value in values for bit in value.places), strict=True))
    return unrolled


def _with_classes(
    unrolled: UnrolledModel, classes: Classes, sums: list[Sum], in_binary: bool
) -> UnrolledModel:
    """Sums of many bits are each added up once, and then compared as binary numbers."""
    net, scores = unrolled.net, None
    if in_binary:
        units = _Units(net, "score", None)
        scores = [units.in_binary(at, sums[at], pad) for at, pad in enumerate(_pads(classes, sums))]
        unrolled.values.append(scores)
    picker = ClassPicker(net, sums, scores)
    for at, draft in enumerate(picker.winners(classes)):
        net.outputs[f"y[{at}]"] = net.add(draft, f"y[{at}]", registered=True)
    return unrolled._replace(comparisons=picker.comparisons)


def _pads(classes: Classes, sums: Sequence[Sum]) -> list[int]:
    """How many steps to add to each class's count, so that comparing two of them needs no constant."""
    if classes.scoring:
        return [0] * len(sums)
    least, most = classes.ranks(np.array([(total.least, total.most) for total in sums]).T)
    base = least[most >= least.max()].min()  # Classes that cannot win would only add digits.
    return [
        max(int(low - base), 0) // (classes.gain * each.step) for low, each in zip(least, sums, strict=True)
    ]


class _Units:
    """Adds a layer's units. They are coded in the format `port` if there is one, or else as is cheapest."""

    def __init__(self, net: DraftNetwork, stem: str, port: NumberFormat | None) -> None:
        self._net, self._stem, self._port = net, stem, port
        self._bits = 0

    def activated(self, sums: Sequence[Sum], activation: Activation, ranges: Integers) -> list[CodedValue]:
        format_ = activation.format
        if format_.bits == 1 or (format_.steps <= _THERMOMETER_STEPS and not self._port):
            rows = zip(sums, activation.thresholds.tolist(), strict=True)
            return [self._thermometer(total, thresholds, format_) for total, thresholds in rows]
        units = zip(sums, activation.thresholds, ranges.T.tolist(), strict=True)
        return [self._coded(at, *unit, format_) for at, unit in enumerate(units)]

    def in_binary(self, at: int, total: Sum, pad: int = 0) -> CodedValue:
        """The sum itself. Unless it goes to a port, it is coded as its count plus `pad`."""
        stem = f"{self._stem}_{at}_sum"
        if self._port:
            shifted = total + -self._port.widened.lowest
            # Bit patterns that no input has may take it below 0. A multiple of 2**bits changes no bit.
            period = 1 << self._port.bits
            shifted += -(shifted.least // period) * period
            digits = shifted.digits(self._net, stem, self._port.bits)
            return self._to_port([Draft(1, {digit: 1}) for digit in digits[: self._port.bits]], self._port)
        if total.least == total.most:
            return CodedValue(total.least, {})
        digits = (total.in_steps + pad).digits(self._net, stem)
        bits = self._registered([Draft(1, {digit: 1}) for digit in digits], at)
        return CodedValue(total.least - pad * total.step, (Sum.of_digits(bits) * total.step).weights)

    def _thermometer(self, total: Sum, thresholds: list[int], format_: NumberFormat) -> CodedValue:
        drafts = list(map(total.reaches, thresholds))
        if self._port:
            constant = Draft.constant(format_.lowest - format_.widened.lowest)  # For a code with no step.
            return self._to_port(drafts or [constant], format_)
        return CodedValue(format_.lowest, dict.fromkeys(self._registered(drafts), format_.step))

    def _coded(
        self, at: int, total: Sum, thresholds: Integers, bounds: list[int], format_: NumberFormat
    ) -> CodedValue:
        """A unit's value in binary. Only the thresholds within the sum's `bounds` need any logic."""
        passed, reachable = np.searchsorted(thresholds, bounds, "right").tolist()
        lowest, highest = format_.lowest + passed, format_.lowest + reachable
        if not self._port and lowest == highest:
            return CodedValue(lowest, {})
        # An even floor keeps the parity of the codes, on which the rounding of ties depends.
        floor = format_.widened.lowest if self._port else lowest - lowest % 2
        width = format_.bits if self._port else (highest - floor).bit_length()
        steps = -((total.least - thresholds[passed:reachable]) // total.step)  # Rounded up.
        coder = Coder(self._net, f"{self._stem}_{at}", steps, lowest - floor, width)
        drafts = coder.bits(total.in_steps, *((bound - total.least) // total.step for bound in bounds))
        if self._port:
            return self._to_port(drafts, format_)
        return CodedValue(floor, Sum.of_digits(self._registered(drafts, at)).weights)

    def _to_port(self, offset_binary: list[Draft], format_: NumberFormat) -> CodedValue:
        """Two's complement is offset binary with its top bit inverted."""
        *low, top = offset_binary
        return _port_value(format_, self._registered([*low, top.negated() if format_.signed else top]))

    def _registered(self, drafts: Sequence[Draft], unit: int | None = None) -> list[str]:
        """The neurons are a bus for that `unit`, or else the next bits of a bus for the whole layer."""
        stem, first = (self._stem, self._bits) if unit is None else (f"{self._stem}_{unit}", 0)
        self._bits += len(drafts)
        return [
            self._net.add(each, f"{stem}[{at}]", registered=True) for at, each in enumerate(drafts, first)
        ]


def _port_value(format_: NumberFormat, bits: Sequence[str]) -> CodedValue:
    if format_.bipolar:
        return CodedValue(-1, {str(bits[0]): 2})
    places = {str(bit): 1 << place for place, bit in enumerate(bits)}
    if format_.signed:
        places[bits[-1]] *= -1
    return CodedValue(0, places)


def _sums(net: DraftNetwork, weights: Integers, values: Sequence[CodedValue]) -> list[Sum]:
    """Start a layer, and give its sums. The neurons that never change are folded into the offsets."""
    floors, bits, columns, places = [value.floor for value in values], [], [], []
    for column, value in enumerate(values):
        for bit, place in value.places.items():
            if (draft := net.drafts.get(bit)) and draft.is_constant:
                floors[column] += place * (draft.threshold <= 0)
            else:
                bits.append(bit)
                columns.append(column)
                places.append(place)
    net.start_layer(bits)
    rows = weights[:, columns] * np.array(places, np.int64)
    offsets = (weights @ floors).tolist()
    return [
        Sum({}, offset, row=row) if bits else Sum({}, offset)
        for row, offset in zip(rows, offsets, strict=True)
    ]


def _sum_ranges(weights: Integers, ranges: Integers) -> Integers:
    """From the least and the most that each input can be, the same for each sum."""
    return np.asarray(ranges @ np.maximum(weights, 0).T + ranges[::-1] @ np.minimum(weights, 0).T)


def _value_ranges(activation: Activation, ranges: Integers) -> Integers:
    reached = (activation.thresholds <= ranges[:, :, np.newaxis]).sum(axis=2)
    return np.asarray(activation.format.lowest + activation.format.step * reached)
