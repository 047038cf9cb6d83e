"""The arithmetic of QONNX's element-wise operators, rounded step by step as its executor rounds it."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ...errors import InputError, shown
from ...frontends.trained.operations import Array, Operation, Quantizer
from ...ir.number_format import BIPOLAR, NumberFormat

Attributes = Mapping[str, Any]
Function = Callable[..., Array]

_TO_NEAREST: dict[str, Function] = {
    "ROUND": np.round,
    "HALF_EVEN": np.round,
    "HALF_UP": lambda x: np.sign(x) * np.floor(abs(x) + 0.5),
    "HALF_DOWN": lambda x: np.sign(x) * np.ceil(abs(x) - 0.5),
}
_DIRECTED: dict[str, Function] = {
    "CEIL": np.ceil,
    "FLOOR": np.floor,
    "DOWN": np.trunc,
    "UP": lambda x: np.sign(x) * np.ceil(abs(x)),
}


def _rounding(mode: bytes) -> tuple[Function, Function]:
    """A rounding mode, and the code that it gives on the step between two codes."""
    name = mode.decode().upper()
    if rounded := _TO_NEAREST.get(name):
        return rounded, lambda lower, upper: _TO_NEAREST[name]((lower + upper) / 2)
    if rounded := _DIRECTED.get(name):
        # The step is at a whole number: the one to which the values between the two do not round.
        return rounded, lambda lower, upper: lower + upper - _DIRECTED[name]((lower + upper) / 2)
    raise InputError(
        f"the rounding mode must be one of {', '.join(_TO_NEAREST | _DIRECTED)}, not {shown(name)}"
    )


def _format(widths: Array, *, signed: bool, narrow: bool) -> NumberFormat:
    """A `narrow` range gives up the lowest code if it is signed, and otherwise the highest."""
    least_width = 2 if narrow and not signed else 1
    if np.ptp(widths) or widths.flat[0] not in range(least_width, 33):
        raise InputError(f"the bit width must be one number, for 2 to 2**32 levels, not {np.unique(widths)}")
    full = NumberFormat.of_width(int(widths.flat[0]), signed=signed)
    if not narrow:
        return full
    return NumberFormat(full.lowest + 1, full.highest) if signed else NumberFormat(0, full.highest - 1)


def _sign(values: Array) -> Array:
    return (values >= 0).astype(np.float32) * 2 - 1


def _bipolar_quant(name: str, _: Attributes, scale: Array) -> list[Operation]:
    return [Quantizer(name, lambda x, _: _sign(x), (scale,), format=BIPOLAR, scaled=np.multiply)]


def _unscaled(codes: Array, scale: Array, zero: Array) -> Array:
    return np.asarray((codes - zero) * scale)


def _quant(name: str, attributes: Attributes, scale: Array, zero: Array, widths: Array) -> list[Operation]:
    signed, narrow = bool(attributes.get("signed", 1)), bool(attributes.get("narrow", 1))
    format_ = _format(widths, signed=signed, narrow=narrow)
    rounded, tie = _rounding(attributes.get("rounding_mode", b"ROUND"))
    if signed and widths.flat[0] == 1:  # QONNX takes one signed bit as bipolar.
        format_, tie = BIPOLAR, np.maximum

    def code(x: Array, scale: Array, zero: Array) -> Array:
        x = x / scale + zero
        return _sign(x) if format_.bipolar else rounded(np.clip(x, format_.lowest, format_.highest))

    return [Quantizer(name, code, (scale, zero), format=format_, scaled=_unscaled, tie=tie)]


def _trunc(
    name: str, attributes: Attributes, scale: Array, zero: Array, bits_in: Array, *rest: Array
) -> list[Operation]:
    """Rounds to the input's codes, then drops their low bits.

    `rest` is the output's bit width. The operator's second version has the output's scale before that, and
    also saturates.
    """
    rounded, _ = _rounding(attributes.get("rounding_mode", b"FLOOR"))
    saturates = len(rest) == 2
    signed, narrow = bool(attributes.get("signed", 1)), bool(attributes.get("narrow", 0))
    format_ = _format(rest[-1], signed=signed, narrow=narrow)
    if saturates:
        divisor = 2 ** np.round(np.log2(rest[0] / scale))
        constants, ends = (divisor, rest[0], zero / divisor), (format_.lowest, format_.highest)
    else:
        constants, ends = (2 ** (bits_in - rest[0]), scale, zero), (-(2**62), 2**62)
    return [
        Quantizer(
            name,
            lambda x, scale, zero: np.round(x / scale + zero),
            (scale, zero),
            format=format_,
            tie=_rounding(b"ROUND")[1],
        ),
        Quantizer(
            name,
            lambda x, divisor, *_: rounded(np.clip(x / divisor, *ends)),
            constants,
            format=format_,
            scaled=lambda codes, _, scale, zero: _unscaled(codes, scale, zero),
            saturates=saturates,
        ),
    ]


def _multi_threshold(name: str, attributes: Attributes, thresholds: Array, rows: Array) -> list[Operation]:
    """`rows` says which row of thresholds each value has."""
    scale, bias = attributes.get("out_scale", 1.0), attributes.get("out_bias", 0.0)
    table, steps = np.sort(thresholds, axis=1), thresholds.shape[1]
    # Signed outputs are written as a bias on the count, and then the outputs are the codes.
    if (scale, bias, steps) == (2, -1, 1):
        format_, scale, bias = BIPOLAR, 1, 0
    elif scale == 1 and bias % 1 == 0 and -steps <= bias < 0:
        format_, bias = NumberFormat(int(bias), int(bias) + steps), 0
    else:
        format_ = NumberFormat(0, steps)

    def code(x: Array, rows: Array) -> Array:
        reached = np.zeros(np.broadcast_shapes(x.shape, rows.shape), np.intp)
        for bit in reversed(range(steps.bit_length())):  # Binary search
            tried = np.minimum(reached + (1 << bit), steps)
            reached = np.where(x >= table[rows.astype(np.intp), tried - 1], tried, reached)
        return (format_.lowest + format_.step * reached).astype(np.float32)

    return [Quantizer(name, code, (rows,), format=format_, scaled=lambda codes, _: scale * codes + bias)]


def _batch_norm(
    name: str, attributes: Attributes, scale: Array, bias: Array, mean: Array, variance: Array
) -> list[Operation]:
    if attributes.get("training_mode"):
        raise InputError("it is in training mode; export the model after calling eval()")
    gain = 1 / np.sqrt(variance + np.float32(attributes.get("epsilon", 1e-5))) * scale
    return [Operation(name, lambda x, gain, shift: x * gain + shift, (gain, bias - mean * gain))]


def _clip(
    name: str, attributes: Attributes, low: Array | None = None, high: Array | None = None
) -> list[Operation]:
    least = np.asarray(attributes.get("min", -np.inf), np.float32) if low is None else low
    most = np.asarray(attributes.get("max", np.inf), np.float32) if high is None else high
    return [Operation(name, lambda x, least, most: np.minimum(np.maximum(x, least), most), (least, most))]


def _leaky_relu(name: str, attributes: Attributes) -> list[Operation]:
    if (alpha := np.float32(attributes.get("alpha", 0.01))) < 0:
        raise InputError(f"its alpha must be at least 0, not {alpha:g}")
    return [Operation(name, lambda x: np.where(x < 0, x * alpha, x))]


def _plain(function: Function) -> Callable[..., list[Operation]]:
    return lambda name, _, *constants: [Operation(name, function, constants)]


def _rounded_once(function: Function) -> Callable[..., list[Operation]]:
    """Libraries approximate these in float32, each in its own way."""
    return _plain(lambda x: function(x.astype(np.float64)).astype(x.dtype))


# Each takes the operator's name, its attributes and the inputs after the first.
ELEMENTWISE: dict[str, Callable[..., list[Operation]]] = {
    "BipolarQuant": _bipolar_quant,
    "Quant": _quant,
    "IntQuant": _quant,
    "Trunc": _trunc,
    "MultiThreshold": _multi_threshold,
    "BatchNormalization": _batch_norm,
    "Add": _plain(np.add),
    "Sub": _plain(np.subtract),
    "Mul": _plain(np.multiply),
    "Div": _plain(np.divide),
    "Neg": _plain(np.negative),
    "Relu": _plain(lambda x: np.maximum(x, 0)),
    "LeakyRelu": _leaky_relu,
    "Clip": _clip,
    "Tanh": _rounded_once(np.tanh),
    "Sigmoid": _rounded_once(lambda x: 1 / (1 + np.exp(-x))),
}
