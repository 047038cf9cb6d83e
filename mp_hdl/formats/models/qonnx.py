"""QONNX models, as Brevitas, QKeras and FINN export them.

The graph is run symbolically: constants are folded, and each tensor that depends on the sample is a `Signal`.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..._support.files import note_read, read_bytes
from ...errors import InputError, ToolError, located, shown
from ...frontends.trained.answers import finished_model
from ...frontends.trained.encoding import Encoder
from ...frontends.trained.input_type import InputType
from ...frontends.trained.operations import Array, apply
from ...frontends.trained.quantized import Chain
from ...ir.model import Model
from ...ir.options import ReadOptions
from ...limits import MAX_CONNECTIONS, MAX_PORTS, check_limit
from . import qonnx_images as images
from .qonnx_operators import ELEMENTWISE, Attributes
from .qonnx_signals import Signal, elementwise, picked, product

try:
    import onnx
    from google.protobuf.message import DecodeError
except ImportError:
    raise ToolError('onnx is not installed; in the mp_hdl folder, run: pip install ".[onnx]"') from None

_ON_IMAGES: dict[str, Callable[..., Any]] = {
    "Conv": images.convolution,
    "Im2Col": images.patches,
    "Pad": images.padded,
    "MaxPool": images.max_pool,
    "MaxPoolNHWC": images.max_pool_channels_last,
    "AveragePool": images.average_pool,
    "GlobalAveragePool": images.average_pool,
    "ReduceMean": images.reduce_mean,
    "QuantAvgPool2d": images.quantized_average_pool,
}
_PRODUCTS = ("MatMul", "Gemm", "XnorPopcountMatMul")
_INDEXERS = ("ArgMax", "TopK")  # These give the class's number, and not a value for each class.
_PICKERS = ("Softmax", "LogSoftmax", *_INDEXERS)
_REARRANGING = ("Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose", "Identity", "Dropout")
_ON_SAMPLES = (*_PRODUCTS, *_ON_IMAGES, *ELEMENTWISE, *_PICKERS, *_REARRANGING, "Cast", "Shape")
_ON_CONSTANTS = (
    *("Constant", "ConstantOfShape", "Gather", "Concat", "Slice", "Where", "Equal", "Less", "Greater"),
    *("Pow", "Sqrt", "Reciprocal", "Exp", "Log", "Abs", "Sign", "Ceil", "Floor", "Round", "Max", "Min"),
)
_QUANTIZERS = ("BipolarQuant", "Quant", "IntQuant", "Trunc", "MultiThreshold")
_NOT_STANDARD = (*_QUANTIZERS, "XnorPopcountMatMul", "Im2Col", "MaxPoolNHWC", "QuantAvgPool2d")
_INTEGER_INPUTS: dict[int, str] = {onnx.TensorProto.UINT8: "uint8", onnx.TensorProto.INT8: "int8"}


def read_source(path: Path, options: ReadOptions) -> Model:
    model, tensors = _parse(path)
    graph = model.graph
    inputs = [port for port in graph.input if port.name not in tensors]
    if len(inputs) != 1 or len(graph.output) != 1:
        raise InputError(
            f"the model must have one input and one output, not {len(inputs)} and {len(graph.output)}"
        )
    for node in graph.node:
        _check_supported(node)
    batch, shape = _input_shape(inputs[0])
    declared = InputType.declared(_input_type(graph, inputs[0]), options.input_type)
    chain = Chain((math.prod(shape),), (declared.quantizer(),) if declared else ())
    tensors[inputs[0].name] = Signal(
        chain, np.broadcast_to(np.arange(chain.size).reshape(shape), batch + shape)
    )
    opset = max(
        (entry.version for entry in model.opset_import if entry.domain in ("", "ai.onnx")), default=13
    )
    for node in graph.node:
        with located(_described(node)):
            # The second output of TopK is its index.
            tensors[node.output[-1 if node.op_type == "TopK" else 0]] = _evaluate(node, tensors, opset)
    output = tensors.get(graph.output[0].name)
    if not isinstance(output, Signal):
        raise InputError(f"the output {shown(graph.output[0].name)} must be a layer's result, but it is not")
    result = finished_model(path.stem, output.chain, output.order(), output.picker, options.answer)
    assert output.chain.finished
    entry = output.chain.finished.entry
    if options.input_type and not _input_type(graph, inputs[0]) and entry.quantizer.name in _QUANTIZERS:
        raise InputError(f"the model quantizes its own input, to {entry.format}; leave out --input-type")
    encoder = Encoder(entry, shape, declared)
    return replace(result, encoder=encoder, input_scaling=encoder.scaling())


def _parse(path: Path) -> tuple[onnx.ModelProto, dict[str, Any]]:
    """The model and its constants."""
    content = read_bytes(path)
    try:
        model = onnx.load_model_from_string(content)
        if not model.graph.node:
            raise DecodeError("it has no graph")
        constants = (attribute.t for node in model.graph.node for attribute in node.attribute)
        for tensor in (*model.graph.initializer, *constants):
            for entry in tensor.external_data:
                if entry.key == "location":
                    note_read(path.parent / entry.value)
        onnx.load_external_data_for_model(model, str(path.parent))
        return model, {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    except (DecodeError, onnx.checker.ValidationError, OSError, ValueError, TypeError, KeyError) as error:
        raise InputError(f"this is not a whole ONNX model: {error}") from None


def _described(node: onnx.NodeProto) -> str:
    return f"{node.op_type} node {shown(node.name or ''.join(node.output[:1]))}"


def _check_supported(node: onnx.NodeProto) -> None:
    standard = node.domain in ("", "ai.onnx")
    in_its_domain = standard == (node.op_type not in _NOT_STANDARD)
    if node.op_type not in _ON_SAMPLES + _ON_CONSTANTS or not in_its_domain:
        name = node.op_type if standard else f"{node.domain}.{node.op_type}"
        advice = f"a model may use {', '.join(_ON_SAMPLES)}"
        if node.op_type.endswith("uantizeLinear"):
            advice = "export the model as QONNX, or convert it with the qonnx package's QCDQToQuant"
        raise InputError(f"the operator {shown(name)} is not supported; {advice}")
    if not node.output:
        raise InputError(f"{_described(node)} has no output")


def _input_shape(port: onnx.ValueInfoProto) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The batch axis, if there is one, and the shape of one sample."""
    tensor = port.type.tensor_type
    sizes = [axis.dim_value for axis in tensor.shape.dim]
    batch, shape = ((max(sizes[0], 1),), tuple(sizes[1:])) if len(sizes) > 1 else ((), tuple(sizes))
    if tensor.elem_type not in (onnx.TensorProto.FLOAT, *_INTEGER_INPUTS) or min(shape, default=0) < 1:
        found = onnx.helper.printable_value_info(port)
        raise InputError(
            f"the input must be float32 or bytes, with a fixed size for each sample, not {shown(found)}"
        )
    check_limit("the number of inputs", math.prod(shape), MAX_PORTS)
    check_limit("the number of values in a batch", math.prod(batch + shape), MAX_CONNECTIONS)
    return batch, shape


def _input_type(graph: onnx.GraphProto, port: onnx.ValueInfoProto) -> str | None:
    """The type that FINN's annotation gives the input, or else the tensor's own if that is an integer."""
    for annotation in graph.quantization_annotation:
        for entry in annotation.quant_parameter_tensor_names:
            is_type = (annotation.tensor_name, entry.key) == (port.name, "finn_datatype")
            if is_type and not entry.value.startswith(("FLOAT", "SCALEDINT")):
                return str(entry.value)
    return _INTEGER_INPUTS.get(port.type.tensor_type.elem_type)


def _evaluate(node: onnx.NodeProto, tensors: dict[str, Any], opset: int) -> Any:
    if missing := [name for name in node.input if name and name not in tensors]:
        raise InputError(f"it reads {shown(missing[0])}, which is no constant and no node's first output")
    operands: list[Any] = [tensors.get(name) for name in node.input]
    signals = [at for at, operand in enumerate(operands) if isinstance(operand, Signal | images.Patches)]
    if len(signals) > 1:
        names = " and ".join(shown(node.input[at]) for at in signals[:2])
        raise InputError(
            f"it joins {names}, but a model must be one chain of layers, with no branch such as a residual "
            "connection"
        )
    try:
        attributes = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
        with np.errstate(all="ignore"):
            if not signals:
                return _constant(node, attributes, operands, opset)
            if signals == [1] and node.op_type in ("Add", "Sub", "Mul"):
                other, signal = operands
                _check_may_follow(node, signal)
                if node.op_type == "Sub":
                    return elementwise("Add", {}, elementwise("Neg", {}, signal), other)
                return elementwise(node.op_type, attributes, signal, other)
            if signals != [0] or node.op_type not in _ON_SAMPLES:
                name = shown(node.input[signals[-1]])
                raise InputError(f"this operator is supported only where {name} is a constant")
            _check_may_follow(node, operands[0])
            return _on_signal(node, attributes, operands, opset)
    except InputError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, RuntimeError, ZeroDivisionError) as error:
        raise InputError(f"its inputs and attributes do not fit together: {shown(str(error), 200)}") from None


def _check_may_follow(node: onnx.NodeProto, signal: Signal | images.Patches) -> None:
    if isinstance(signal, images.Patches):
        if node.op_type not in ("MatMul", "XnorPopcountMatMul"):
            raise InputError("only a matrix product may follow Im2Col")
    elif signal.picker and node.op_type not in (*_PICKERS, *_REARRANGING, "Cast", "Shape"):
        raise InputError(f"{signal.picker} must end the model; export it without what follows")


def _constant(node: onnx.NodeProto, attributes: Attributes, operands: list[Any], opset: int) -> Array:
    if node.op_type == "Pow":  # NumPy's float32 power is not correctly rounded on every processor.
        return np.asarray(operands[0].astype(np.float64) ** operands[1], operands[0].dtype)
    if node.op_type in _QUANTIZERS:
        operations = ELEMENTWISE[node.op_type](node.op_type, attributes, *operands[1:])
        return np.asarray(apply(operations, operands[0]), np.float32)
    from onnx.reference import ReferenceEvaluator

    graph = onnx.helper.make_graph(
        [node], "one", [], [onnx.helper.make_empty_tensor_value_info(node.output[0])]
    )
    evaluator: Any = ReferenceEvaluator(graph, opsets={"": opset})
    return np.asarray(evaluator.run(None, dict(zip(node.input, operands, strict=True)))[0])


def _on_signal(node: onnx.NodeProto, attributes: Attributes, operands: list[Any], opset: int) -> Any:
    operator, (signal, *constants) = node.op_type, operands
    if operator == "XnorPopcountMatMul":
        return _xnor_popcount(signal, *constants)
    if operator in _PRODUCTS:
        return _product(attributes, *operands)
    if operator in _ON_IMAGES:
        return _ON_IMAGES[operator](attributes, *operands)
    if operator in ELEMENTWISE:
        return elementwise(operator, attributes, *operands)
    if operator in _PICKERS:
        return picked(operator, attributes, signal, opset, *constants)
    if signal.picker in _INDEXERS and operator != "Shape":
        return signal  # No cast or reshaping changes the class.
    if operator == "Cast" and attributes["to"] != onnx.TensorProto.FLOAT:
        raise InputError("a sample may be cast only to float32; use a quantizer to round it")
    if operator in ("Cast", "Identity", "Dropout"):
        return signal
    # The operator rearranges the elements' numbers just as it would their values.
    moved = _constant(node, attributes, [signal.elements, *constants], opset)
    if operator == "Shape":
        return moved
    fill = None if signal.fill is None else _constant(node, attributes, [signal.fill, *constants], opset)
    return replace(signal, elements=moved, fill=fill)


def _product(
    attributes: Attributes, signal: Signal | images.Patches, matrix: Array, bias: Array | None = None
) -> Signal:
    if isinstance(signal, images.Patches):
        return images.lowered_convolution(signal, matrix)
    if signal.elements.ndim == 4 and signal.elements.shape[3] < signal.chain.size:
        # A product for each pixel is a convolution of size 1.
        return images.lowered_convolution(images.Patches(signal, {"kernel_shape": [1, 1]}), matrix)
    return product(attributes, signal, matrix, bias)


def _xnor_popcount(signal: Signal | images.Patches, matrix: Array) -> Signal:
    """The number of equal bits, from the product of the same bits as -1 and +1."""

    def bipolar(bits: Signal) -> Signal:
        return elementwise("Sub", {}, elementwise("Mul", {}, bits, 2), 1)

    signs = bipolar(signal) if isinstance(signal, Signal) else signal._replace(signal=bipolar(signal.signal))
    equal_less_unequal = _product({}, signs, 2 * matrix - 1)
    return elementwise("Mul", {}, elementwise("Add", {}, equal_less_unequal, len(matrix)), 0.5)
