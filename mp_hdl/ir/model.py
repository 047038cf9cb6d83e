"""A trained model as arrays, and its evaluator.

The evaluator is what a compiled model is checked against, so it shares no code with the compiler or with
the engines.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._support.arrays import Bits, as_bits
from .layers import Dense, Layer
from .model_ports import port_lines, port_values
from .number_format import BINARY, Integers, NumberFormat, Scaling
from .ports import bus
from .source import Source

# From sums to real scores, both shaped [rows, classes]. A score only rises, or only falls, with its sum.
Scoring = Callable[[Integers], NDArray[Any]]

_CHUNK_VALUES = 2**19


@dataclass(frozen=True, eq=False)
class Classes:
    """Picks the class of the largest rank, `gain * sum + bias`. Ties go to the lowest index.

    Where classes have scales of their own, or a score saturates, `scoring` gives the ranks instead.
    """

    bias: Integers
    gain: int = 1
    scoring: Scoring | None = None

    def ranks(self, sums: Integers) -> NDArray[Any]:
        return self.gain * sums + self.bias if self.scoring is None else self.scoring(sums)


@dataclass(frozen=True, eq=False)
class Model(Source):
    """A chain of layers from the bus `x` to the bus `y`. It is defined for every bit pattern of `x`.

    `x` holds the first layer's inputs and `y` the last layer's outputs, each value in its format's bits.
    `answer` says what those outputs are: the "codes" of an activation, one "bit" that decides, or "scores",
    which are sums. For a "class", `y` has a bit for each sum, and `classes` picks the one that is 1.

    `encoder` turns the trained model's own inputs into rows of `x`, up to a given number at a time. `dropped`
    names a last operator, such as Softmax, that follows the scaled scores in the trained model.
    """

    kind = "trained model"
    weighted = True

    name: str
    layers: Sequence[Layer]
    answer: Literal["codes", "bit", "scores", "class"] = "codes"
    _: KW_ONLY
    classes: Classes | None = None
    input_scaling: Scaling | None = None
    output_scaling: Scaling | None = None
    dropped: str | None = None
    encoder: Callable[[ArrayLike, int], Iterator[Bits]] | None = None

    @property
    def model(self) -> Model:
        return self

    @property
    def is_dense(self) -> bool:
        return all(isinstance(layer, Dense) for layer in self.layers)

    @property
    def input_count(self) -> int:
        return math.prod(self.layers[0].input_shape)

    @property
    def input_format(self) -> NumberFormat:
        return self.layers[0].input_format

    @property
    def output_count(self) -> int:
        return math.prod(self.layers[-1].output_shape)

    @property
    def output_format(self) -> NumberFormat:
        return BINARY if self.classes else self.layers[-1].output_format

    @property
    def inputs(self) -> list[str]:
        return bus("x", self.input_count * self.input_format.bits)

    @property
    def outputs(self) -> list[str]:
        return bus("y", self.output_count * self.output_format.bits)

    def info(self) -> dict[str, Any]:
        return {"values": port_values(self)}

    def port_lines(self) -> list[tuple[str, str]]:
        return port_lines(self)

    def run(self, rows: Bits) -> Bits:
        """The bits of `y` for each row of the bits of `x`."""
        widest = max(self.input_count, *(math.prod(layer.output_shape) for layer in self.layers))
        chunks = np.array_split(rows, 1 + len(rows) * widest // _CHUNK_VALUES)
        values = [self.run_values(self.input_format.from_bits(chunk)) for chunk in chunks]
        return self.output_format.to_bits(np.concatenate(values))

    def run_values(self, values: Integers) -> Integers:
        """The values of `y` for each row of the values of `x`."""
        for layer in self.layers:
            values = layer.run(values)
        return self.answer_values(values)

    def answer_values(self, values: Integers) -> Integers:
        """The values of `y` for each row of the last layer's outputs."""
        if self.classes is None:
            return values
        winners = self.classes.ranks(values).argmax(axis=1)
        return np.asarray(winners[:, np.newaxis] == np.arange(self.output_count), np.int64)

    def encode(self, samples: ArrayLike) -> Bits:
        """Rows of `x` for the trained model's own inputs."""
        if self.encoder is None:
            return as_bits(samples, len(self.inputs))
        return next(self.encoder(samples, sys.maxsize))

    def decode(self, rows: ArrayLike) -> NDArray[Any]:
        """For rows of `y`: each one's class or bit, or `[rows, outputs]` of the model's own outputs."""
        bits = as_bits(rows, len(self.outputs))
        values = self.output_format.from_bits(bits.reshape(-1, bits.shape[-1]))
        values = values.reshape(*bits.shape[:-1], self.output_count)
        if self.answer == "class":
            return np.asarray(values.argmax(axis=-1))
        if self.answer == "bit":
            return values[..., 0]
        scale, offset = self.output_scaling or (1, 0)
        return scale * values + offset
