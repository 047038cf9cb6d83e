"""A tensor that depends on the sample, and the element-wise operators and matrix products on one."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...errors import InputError
from ...frontends.trained.operations import Array, apply, compact
from ...frontends.trained.quantized import Chain
from .qonnx_operators import ELEMENTWISE, Attributes

PADDING = -1


@dataclass(frozen=True)
class Signal:
    """`elements` says which of the chain's values each element is.

    An element that `Pad` added is `PADDING` there, and has its value in `fill`. `picker` names the Softmax or
    ArgMax that the tensor has passed.
    """

    chain: Chain
    elements: Array
    fill: Array | None = None
    picker: str | None = None

    def transposed(self, *axes: int) -> "Signal":
        fill = None if self.fill is None else self.fill.transpose(axes)
        return replace(self, elements=self.elements.transpose(axes), fill=fill)

    def order(self) -> Array:
        """The chain's values in the order of one flattened sample."""
        if self.fill is not None:
            raise InputError("Pad must be followed by a convolution or by pooling, but it is not")
        samples = self.elements.reshape(-1, self.chain.size)
        if (samples != samples[0]).any():
            raise InputError("the samples of a batch must be kept apart, but they are transposed")
        return np.asarray(samples[0])


def elementwise(operator: str, attributes: Attributes, signal: Signal, *constants: Any) -> Signal:
    rank = signal.elements.ndim
    # Both operands have one type, so a constant of bytes shows that the sample has not been cast yet.
    if operator in ("Add", "Sub", "Mul", "Div") and np.asarray(constants[0]).dtype in (np.uint8, np.int8):
        raise InputError("arithmetic on bytes wraps around and rounds; cast the input to float32 first")
    constants = tuple(None if each is None else np.asarray(each, np.float32) for each in constants)
    if operator == "BatchNormalization":
        constants = tuple(each.reshape(-1, *[1] * (rank - 2)) for each in constants)
    elif operator == "MultiThreshold":
        layout = attributes.get("data_layout") or (b"NWC" if rank == 3 else b"NC")
        axis = min(layout.index(b"C"), rank - 1)
        constants = (*constants, np.arange(len(constants[0])).reshape(-1, *[1] * (rank - 1 - axis)))
    operations = ELEMENTWISE[operator](operator, attributes, *constants)
    shape = np.broadcast_shapes(
        signal.elements.shape, *(np.shape(each) for op in operations for each in op.constants)
    )
    if math.prod(shape) != signal.elements.size:
        raise InputError(f"its constants must fit the shape {list(signal.elements.shape)}, not {list(shape)}")
    chain, elements = signal.chain, signal.elements.reshape(shape)

    def by_value(constant: Array) -> Array:
        """From the tensor's layout to the chain's, which is `[pixels, channels]`."""
        if np.size(constant) == 1:
            return np.reshape(constant, (1, 1))
        present = elements != PADDING
        given, values = np.broadcast_to(constant, shape)[present], np.empty(chain.size, constant.dtype)
        values[elements[present]] = given
        if not np.array_equal(values[elements[present]], given, equal_nan=True):
            raise InputError("its constants must be the same for every sample of a batch, but they differ")
        return compact(values.reshape(chain.grid))

    for operation in operations:
        chain = chain.then(operation.with_constants(by_value))
    fill = None if signal.fill is None else apply(operations, signal.fill.reshape(shape))
    return Signal(chain, elements, fill)


def product(attributes: Attributes, signal: Signal, matrix: Array, bias: Array | None = None) -> Signal:
    """MatMul or Gemm."""
    signal = signal.transposed(1, 0) if attributes.get("transA") else signal
    if matrix.ndim == 1:
        column = product(attributes, signal, matrix[:, np.newaxis])
        return replace(column, elements=column.elements[..., 0])
    matrix = matrix if attributes.get("transB") else matrix.T
    shape, size = signal.elements.shape, signal.chain.size
    if signal.fill is None and (matrix.shape[1:] != (size,) or shape[-1] != size or not len(matrix)):
        shapes = f"{list(shape)} by {list(matrix.T.shape)}"
        raise InputError(f"it must multiply all {size} values of a sample by a matrix, not {shapes}")
    chain = signal.chain.times(matrix[:, np.argsort(signal.order())])
    result = Signal(chain, np.broadcast_to(np.arange(chain.size), (*shape[:-1], chain.size)))
    if (alpha := attributes.get("alpha", 1)) != 1:
        result = elementwise("Mul", {}, result, alpha)
    return result if bias is None else elementwise("Add", {}, result, bias * attributes.get("beta", 1))


def picked(operator: str, attributes: Attributes, signal: Signal, opset: int, *count: Array) -> Signal:
    """Softmax, LogSoftmax, ArgMax or TopK, none of which changes the class."""
    shape = signal.elements.shape
    flattens = "Softmax" in operator and opset < 13  # It then runs over all the axes from `axis` on.
    axis = attributes.get("axis", 0 if operator == "ArgMax" else 1 if flattens else -1)
    if flattens:
        compared = signal.elements.reshape(-1, math.prod(shape[axis:]))
    else:
        compared = np.moveaxis(signal.elements, axis, -1).reshape(-1, shape[axis])
    if not np.array_equal(np.sort(compared[0]), np.arange(signal.chain.size)):
        raise InputError(
            f"it must run over all {signal.chain.size} outputs of a sample, not axis {axis} of {list(shape)}"
        )
    if (
        attributes.get("select_last_index")
        or not attributes.get("largest", 1)
        or np.ravel(count or attributes.get("k", 1))[0] != 1
    ):
        raise InputError("it must pick the one largest output, and the first of equal ones")
    return replace(signal, picker=operator)
