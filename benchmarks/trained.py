"""Samples a second of trained models on one core: mp_hdl's array engine, and ONNX Runtime.

    python benchmarks/trained.py

MP_HDL_CORPUS names the folder of benchmark files. ONNX Runtime has no quantisers, so it gets each model
with its scales and batch norms already folded into the products, in float32 and in int8. Every contender
runs at its best batch size, and must give the recorded answers. It goes from the model's own samples to
their classes; and then from samples that are already past the input quantiser to its own form of the class,
which for mp_hdl is a row of `y`.
"""

# ruff: noqa: E402
import os

for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from sizes import corpus, sized

import mp_hdl

# How often each model's recorded samples are repeated
REPEATS = {"TFC_1W1A": 100, "unsw_nb15-mlp-w2a2": 100, "kwsmlp_w3a3": 200, "cnv_w1a1": 4}
Run = Callable[[np.ndarray], np.ndarray]


@dataclass
class Stage:
    """`gain * (weights @ codes) + shift`, rounded to a code from 0 to `top`, and then moved by `nodes`.

    With a `top` of 1, the code is 1 from 0 upward. The first stage has no weights, and the last may have no
    `top`: it gives the class.
    """

    weights: np.ndarray | None
    gain: Any
    shift: Any
    top: int | None = None
    nodes: list[onnx.NodeProto] = field(default_factory=list)


def folded(path: Path, pixels: bool) -> list[Stage]:
    graph = onnx.load(path).graph
    constants = {each.name: numpy_helper.to_array(each).astype(float) for each in graph.initializer}
    stages, steps = [Stage(None, 1 / 255 if pixels else 1.0, 0.0)], {}
    gain, shift = stages[0].gain, 0.0  # The model's value is `gain * tensor + shift`.
    for node in graph.node:
        operator, (first, *others) = node.op_type, [constants.get(name) for name in node.input]
        attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        if "Quant" in operator:
            scale, (low, high) = others[0], code_range(others, attributes)
            if first is not None:
                codes = np.round(first / scale).clip(low, high) if others[1:] else np.where(first >= 0, 1, -1)
                constants[node.output[0]], steps[node.output[0]] = codes, scale.ravel()
            elif others[1:]:  # A Relu ahead of these quantisers changes nothing.
                stages[-1] = Stage(stages[-1].weights, gain / scale, shift / scale - low, high - low)
                gain, shift = scale, low * scale
            else:
                stages[-1] = Stage(stages[-1].weights, gain, shift, 1)
                gain, shift = 2 * scale, -scale
        elif operator == "Transpose":
            constants[node.output[0]], steps[node.output[0]] = first.T, steps[node.input[0]]
        elif operator in ("MatMul", "Gemm", "Conv"):
            if len(stages) == 1 and not stages[0].top:  # An input that is -1 or +1 already
                stages[0], gain, shift = Stage(None, 1.0, 0.0, 1), 2 * gain, shift - gain
            weights = others[0] if operator == "Conv" or attributes.get("transB") else others[0].T
            step, totals = steps[node.input[1]], weights.reshape(len(weights), -1).sum(axis=1)
            gain, shift = step * gain, step * totals * shift + sum(others[1:])
            stages.append(Stage(weights, gain, shift))
        elif operator == "BatchNormalization":
            factor = others[0] / np.sqrt(others[3] + attributes["epsilon"])
            gain, shift = gain * factor, (shift - others[2]) * factor + others[1]
        elif operator in ("Add", "Sub"):
            shift = shift + others[0].ravel() * (1 if operator == "Add" else -1)
        elif operator in ("Mul", "Div") and others[0] is not None:
            factor = others[0].ravel() ** (1 if operator == "Mul" else -1)
            gain, shift = gain * factor, shift * factor
        elif operator in ("MaxPool", "Flatten"):
            stages[-1].nodes.append(node)
    return stages


def code_range(constants: list[Any], attributes: dict[str, Any]) -> tuple[int, int]:
    if not constants[1:]:
        return -1, 1
    half, narrow = 2 ** (int(constants[2]) - 1), attributes["narrow"]
    return (narrow - half, half - 1) if attributes["signed"] else (0, 2 * half - 1 - narrow)


class Graph:
    """A chain of ONNX nodes whose codes are float32, or with `integers` bytes."""

    def __init__(self, stages: list[Stage], integers: bool) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.integers = integers
        for stage in stages:
            if stage.top is None:  # These models' classes share one gain.
                self.sums(stage, np.array(2), np.round(2 * (stage.shift - stage.shift[0]) / stage.gain))
                self.add("ArgMax", axis=1, keepdims=0)
            elif stage.top == 1:
                self.bits(stage)
            else:
                self.codes(stage)
            for node in stage.nodes:
                self.add(node.op_type).attribute.extend(node.attribute)

    def add(self, operator: str, *constants: Any, **attributes: Any) -> onnx.NodeProto:
        names = [f"c{len(self.constants) + at}" for at in range(len(constants))]
        self.constants += map(numpy_helper.from_array, map(np.asarray, constants), names)
        at = len(self.nodes)
        self.nodes.append(helper.make_node(operator, [f"x{at}", *names], [f"x{at + 1}"], **attributes))
        return self.nodes[-1]

    def product(self, weights: np.ndarray, *bias: np.ndarray) -> None:
        names = ("MatMulInteger", "ConvInteger") if self.integers else ("Gemm", "Conv")
        weights = weights.astype(np.int8 if self.integers else np.float32)
        self.add(names[weights.ndim > 2], weights if weights.ndim > 2 else weights.T, *map(np.float32, bias))

    def sums(self, stage: Stage, gain: np.ndarray, shift: np.ndarray) -> None:
        """`gain * sum + shift` in float32."""
        if stage.weights is not None and not self.integers:
            self.product((stage.weights.T * gain).T, shift)
            return
        if stage.weights is not None:
            self.product(stage.weights)
        self.add("Cast", to=TensorProto.FLOAT)
        self.add("Mul", np.float32(gain))
        self.add("Add", np.float32(shift))

    def codes(self, stage: Stage) -> None:
        self.sums(stage, stage.gain, stage.shift)
        self.add("Clip", np.float32(0), np.float32(stage.top))
        self.add(*(("QuantizeLinear", np.float32(1), np.uint8(0)) if self.integers else ("Round",)))

    def bits(self, stage: Stage) -> None:
        sign, threshold = np.sign(stage.gain), np.ceil(-stage.shift / abs(stage.gain)).clip(-1e6, 1e6)
        if stage.weights is None:
            self.add("GreaterOrEqual", (np.uint8 if threshold > 0 else np.float32)(threshold))
        elif self.integers:
            self.product((stage.weights.T * sign).T)
            self.add("GreaterOrEqual", np.int32(threshold).reshape(-1, *[1] * (stage.weights.ndim - 2)))
        else:  # ONNX Runtime fuses the clipping with the product.
            self.sums(stage, sign, 1 - threshold)
            self.add("Clip", np.float32(0), np.float32(1))
            return
        self.add("Cast", to=TensorProto.UINT8 if self.integers else TensorProto.FLOAT)

    def session(self, example: np.ndarray) -> Run:
        kind = helper.np_dtype_to_tensor_dtype(example.dtype)
        x = helper.make_tensor_value_info("x0", kind, ["rows", *example.shape[1:]])
        y = helper.make_empty_tensor_value_info(self.nodes[-1].output[0])
        graph = helper.make_graph(self.nodes, "folded", [x], [y], self.constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 16)], ir_version=8)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        return lambda samples: session.run(None, {"x0": samples})[0]


def rate(run: Run, samples: np.ndarray, expected: np.ndarray, decode: Run = np.ravel) -> float:
    """Samples for each second of processor time: the best of three runs at each batch size."""
    seconds = []
    for parts in sized((1, 10, 100) * 3, (1,)):
        batches = np.array_split(samples, parts)
        start = time.process_time()
        results = [run(batch) for batch in batches]
        seconds.append(time.process_time() - start)
        assert np.array_equal(decode(np.concatenate(results)), expected)
    return len(samples) / min(seconds)


def recorded(folder: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The samples, and each one's class or bit."""
    if name == "TFC_1W1A":
        return np.load(folder / "mnist500.npz")["images"], np.load(folder / "tfc_1w1a_expected.npz")[
            "predicted"
        ]
    arrays = np.load(folder / f"{name}_expected.npz")
    outputs = arrays["outputs"]
    return arrays["samples"], outputs.argmax(axis=1) if outputs.shape[1] > 1 else outputs[:, 0] > 0


def compare(folder: Path, name: str) -> None:
    samples, expected = (np.concatenate([each] * sized(REPEATS[name], 1)) for each in recorded(folder, name))
    network = mp_hdl.load(folder / f"{name}.onnx")
    run, encode = mp_hdl.Simulator(network).run, network.source.encode

    def decode(rows: np.ndarray) -> np.ndarray:
        return np.ravel(rows if rows.shape[1] == 1 else network.source.decode(rows))

    rates = [
        [
            rate(lambda x: decode(run(encode(x))), samples, expected),
            rate(run, encode(samples), expected, decode),
        ]
    ]
    stages = folded(folder / f"{name}.onnx", pixels=samples.dtype == np.uint8)
    for integers in (False, True):
        codes = Graph(stages[:1], integers).session(samples)(samples)
        cases = (stages, samples), (stages[1:], codes)
        rates.append([rate(Graph(part, integers).session(x), x, expected) for part, x in cases])
    for start, (ours, floats, integers) in zip(("samples", "codes"), np.transpose(rates), strict=True):
        figures = (
            f"{ours:12,.0f}{floats:12,.0f}{integers:12,.0f}{ours / floats:11.1f}x{ours / integers:11.1f}x"
        )
        print(f"{name:20}{start:8}{figures}", flush=True)


if __name__ == "__main__":
    headings = "".join(f"{each:>12}" for each in ("mp_hdl", "float32", "int8", "lead", "over int8"))
    print(f"{'Samples a second':20}{'from':8}{headings}")
    for model_name in REPEATS:
        compare(corpus() / "qonnx", model_name)
