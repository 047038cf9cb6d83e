"""How a trained model's ports are coded and scaled: as data for programs, and as sentences for people."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .layers import Convolution, Dense, Layer, MaxPool
from .number_format import NumberFormat, Scaling

if TYPE_CHECKING:
    from .model import Model

_MOST_LISTED = 16


def port_values(model: Model) -> dict[str, dict[str, Any]]:
    """`"values"` of `info --json`. A scale applies to the number on the port: 0 or 1 if bipolar."""
    x = _coding(model.input_count, model.input_format, model.input_scaling)
    y = _coding(model.output_count, model.output_format, model.output_scaling)
    return {"x": x | {"per_beat": model.input_count}, "y": y | {"holds": model.answer}}


def _coding(count: int, format_: NumberFormat, scaling: Scaling | None) -> dict[str, Any]:
    coding = {"count": count, "bits": format_.bits, "signed": format_.signed}
    if scaling is None:
        return coding
    scale, offset = (2 * scaling.scale, scaling.offset - scaling.scale) if format_.bipolar else scaling
    return coding | {"scale": scale.tolist(), "offset": offset.tolist()}


def port_lines(model: Model) -> list[tuple[str, str]]:
    """What `x` and `y` hold. The text is plain ASCII, since it also goes into HDL."""
    x = _values("code", model.input_count, model.input_format, model.layers[0].input_shape)
    lines = [("x holds", x), *_scaled("x", "input", "code", model.input_scaling)]
    if model.answer == "class":
        return [
            *lines,
            ("y holds", f"the class: of {model.output_count} bits, only that of the largest score is 1"),
        ]
    if model.answer == "bit":
        return [*lines, ("y holds", "one bit, which is 1 where the score is above 0")]
    word = model.answer.removesuffix("s")
    y = _values(word, model.output_count, model.output_format, model.layers[-1].output_shape)
    output = f"output ahead of {model.dropped}" if model.dropped else "output"
    return [*lines, ("y holds", y), *_scaled("y", output, word, model.output_scaling)]


def _values(word: str, count: int, format_: NumberFormat, shape: tuple[int, ...]) -> str:
    if format_.bipolar:
        coding = "one bit, 1 for +1 and 0 for -1"
    elif format_.bits == 1 and not format_.signed:
        coding = "one bit"
    else:
        kind = "two's complement" if format_.signed else "unsigned"
        places = f", {word} i from bit {format_.bits}*i up" if count > 1 else ""
        coding = f"{format_.bits} bits, {kind}{places}"
    order = f"; {_size(shape)} by row, column and channel" if len(shape) > 1 else ""
    return f"{count} {word}{'s' if count > 1 else ''} of {coding}{order}"


def _scaled(port: str, meaning: str, word: str, scaling: Scaling | None) -> list[tuple[str, str]]:
    if scaling is None:
        return []
    offset = f" + {_numbers(scaling.offset, 'offset')}".replace("+ -", "- ") if scaling.offset.any() else ""
    rule = f"the model's {meaning} is {_numbers(scaling.scale, 'scale')} * {word}{offset}"
    return [(f"{port} scale", f"{rule}, as info --json lists them" if "[i]" in rule else rule)]


def _numbers(values: NDArray[np.float64], name: str) -> str:
    shown = [f"{value:.8g}" for value in values]
    if len(set(shown)) == 1:
        return shown[0]
    return f"[{', '.join(shown)}]" if len(shown) <= _MOST_LISTED else f"{name}[i]"


def layer_line(layer: Layer) -> str:
    """A layer's kind, and the shapes and types that go in and come out."""
    if isinstance(layer, Dense):
        kind = "dense"
    elif isinstance(layer, Convolution | MaxPool):
        kind = f"{_size(layer.window.size)} {'max pooling' if isinstance(layer, MaxPool) else 'convolution'}"
    else:
        kind = "global pooling"
    inputs = f"{_size(layer.input_shape)} {layer.input_format}"
    return f"{kind}, {inputs} to {_size(layer.output_shape)} {layer.output_format}"


def _size(shape: tuple[int, ...]) -> str:
    return "x".join(map(str, shape))
