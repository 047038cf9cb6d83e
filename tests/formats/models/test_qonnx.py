import copy

import numpy as np
import onnx
import pytest

from mp_hdl import InputError, Simulator, load
from mp_hdl._support.arrays import all_patterns
from tests.models import DOMAIN, Model, one_hot

SIGNS = all_patterns(8) * 2.0 - 1


def signs(seed, *shape):
    return np.random.default_rng(seed).choice([-1.0, 1.0], shape)


def summed(outputs=6, seed=0):
    """Every pattern of eight bipolar inputs, through one product."""
    return Model(SIGNS).quantize().then("MatMul", signs(seed, 8, outputs))


def assert_same_bits(model, folder):
    assert np.array_equal(model.answers(folder), model.executed() > 0)


def assert_same_class(model, folder):
    assert np.array_equal(model.answers(folder), one_hot(model.executed()))


def test_negative_zero_and_tiny_scales_and_unreachable_thresholds(tmp_path):
    cases = [
        (scale, bias, mean)
        for scale in (1, -1, 0, -0.0, 3e-7, -3e-7, 1e-30, -1e-42, 1e30)
        for bias in (0, 1e-7, -1e-7, 100, -100)
        for mean in (0, 2, -8, 8, 0.5, 9)
    ]
    scale, bias, mean = np.transpose(cases)
    model = summed(len(cases)).then("BatchNormalization", scale, bias, mean, np.full(len(cases), 2.5))
    assert_same_bits(model.quantize(), tmp_path)


def test_boundaries_that_only_float32_rounding_decides(tmp_path):
    rng = np.random.default_rng(1)
    scale, mean, variance = np.float32([rng.normal(size=400), rng.normal(size=400), rng.uniform(0.1, 9, 400)])
    crossing = rng.choice([-4, -2, 0, 2, 4], 400)
    bias = (mean - crossing) * scale / np.sqrt(variance.astype(float) + 1e-5)
    assert_same_bits(summed(400).then("BatchNormalization", scale, bias, mean, variance).quantize(), tmp_path)


def test_a_large_constant_absorbs_small_sums(tmp_path):
    assert_same_bits(summed().then("Add", 2.0**26).then("Sub", 2.0**26).quantize(), tmp_path)


@pytest.mark.parametrize("rounding", ["ROUND", "CEIL", "FLOOR", "UP", "DOWN", "HALF_UP", "HALF_DOWN"])
def test_a_few_bit_output_is_its_code_in_twos_complement(rounding, tmp_path):
    model = summed().then("Mul", [1, -1, 0.5, -0.5, 0, 3]).quantize(3, 4, rounding=rounding)
    assert np.array_equal(model.answers(tmp_path).reshape(256, 6, 3) @ [1, 2, -4], model.executed() / 4)


@pytest.mark.parametrize("seed", range(24))
def test_random_models_of_several_bit_widths(seed, tmp_path):
    rng = np.random.default_rng(seed)

    def scales(*shape):
        return rng.choice([0.25, 0.5, 1, -0.5], shape)

    def activation(width):
        bits, signed = rng.choice([None, 1, 2, 3]), int(rng.integers(2))
        options = {
            "signed": signed,
            "narrow": int(bits != 1 and rng.integers(2)),
            "zero": int(rng.integers(2)),
        }
        model.quantize(bits, scales(width) if seed % 2 else 0.5, **options)

    model, widths = Model(rng.integers(-8, 9, (300, 2, 3)) / 4).then("Flatten"), [6, 7, 5, 4]
    for inputs, outputs in zip(widths, widths[1:]):  # noqa: B905, RUF007
        activation(inputs)
        weights = model.quantized(
            rng.normal(size=(outputs, inputs)), rng.choice([None, 2, 4]), scales(outputs, 1)
        )
        if rng.integers(2):
            model.then("Gemm", weights, rng.normal(size=outputs), transB=1, alpha=-0.5, beta=2.0)
        else:
            model.then("MatMul", model.node("Transpose", weights)).then(
                "Add", rng.integers(-2, 3, outputs) / 2
            )
        if rng.integers(2):
            model.then("BatchNormalization", *rng.normal(size=(3, outputs)), rng.uniform(1, 4, outputs))
        if rng.integers(4) == 0:
            model.then("Relu").then("Sub", 0.25)
    assert_same_class(model, tmp_path)


@pytest.mark.parametrize("seed", range(4))
def test_scales_that_are_not_powers_of_two(seed, tmp_path):
    rng = np.random.default_rng(seed)
    model = Model(rng.normal(size=(400, 10)))
    for inputs, outputs in [(10, 8), (8, 5)]:
        model.quantize(3, rng.uniform(0.2, 0.6))
        weights = model.quantized(rng.normal(size=(outputs, inputs)), 4, rng.uniform(0.2, 0.4, (outputs, 1)))
        model.then("Gemm", weights, rng.normal(size=outputs), transB=1)
    assert_same_class(model, tmp_path)


def test_equal_sums_tie_at_any_shared_scale(tmp_path):
    codes = np.random.default_rng(0).integers(-7, 8, (8, 6))
    model = Model(SIGNS).quantize(None, 0.37)
    model.then("MatMul", model.quantized(codes * 0.11, 4, 0.11))
    assert np.array_equal(model.answers(tmp_path), one_hot(SIGNS @ codes))


def test_an_input_of_zeros_sums_to_exactly_zero_at_any_scale(tmp_path):
    model = Model(np.zeros((1, 8))).quantize(4, 0.37).then("MatMul", signs(0, 8, 40) * 0.11).quantize()
    assert model.answers(tmp_path).all()


@pytest.mark.parametrize(
    ("scale", "bias"),
    [
        (1, 0),
        (-0.3, 1),
        (0, 1),
        (1e-8, 1),
        (4e-8, 1),
        (1, [0, 2, 0.5, -2, 0, 1]),
        ([1, 2, -1, 0, 0.3, 3], 0.1),
    ],
)
def test_the_class_is_the_model_s_own_largest_output(scale, bias, tmp_path):
    assert_same_class(summed().then("Mul", scale).then("Add", bias), tmp_path)


def test_constants_on_the_left_clipping_and_scaling_after_a_quantizer(tmp_path):
    model = summed().then("Clip", -3, 2)
    model.last = model.node("Sub", 1, model.node("Mul", 0.5, model.last))
    model.quantize().then("Add", 1).then("Mul", [1, 2, 0, -1, 1, 0.5]).then("Add", 0.25)
    assert_same_class(model.then("MatMul", signs(1, 6, 4)), tmp_path)


def test_an_image_may_be_normalized_and_transposed_ahead_of_its_quantizer(tmp_path):
    model = Model(np.random.default_rng(0).normal(size=(100, 2, 2, 3)))
    model.then("BatchNormalization", [1, -2], [0.5, 0], [0, 1], [1, 2]).then("Transpose", perm=[0, 2, 3, 1])
    model.quantize().then("Reshape", np.array([0, -1], np.int64)).then("MatMul", signs(0, 12, 5))
    assert_same_class(model, tmp_path)


def test_both_timings_and_the_model_s_evaluator_agree(tmp_path):
    model = summed().quantize().then("MatMul", signs(1, 6, 4))
    strict, cycle = (load(model.save(tmp_path), timing=timing) for timing in ("strict", "cycle"))
    assert (strict.strict, strict.latency, cycle.latency, strict.classic) == (True, 3, 1, False)
    assert np.array_equal(strict.source.run((SIGNS > 0).astype(np.uint8)), one_hot(model.executed()))
    for network in (strict, cycle, load(strict, stages=2)):
        assert np.array_equal(Simulator(network).run(SIGNS > 0), one_hot(model.executed()))


@pytest.mark.parametrize("function", ["Tanh", "Sigmoid", "LeakyRelu"])
def test_a_curve_ahead_of_a_quantizer(function, tmp_path):
    model = summed().then("Mul", [0.3, -0.2, 0.11, 1, -3, 0]).then(function).quantize(4, 1 / 8)
    assert np.array_equal(model.decoded(tmp_path), model.executed())


@pytest.mark.parametrize("rounding", ["FLOOR", "ROUND", "CEIL"])
@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("signed", [0, 1])
def test_truncation(rounding, version, signed, tmp_path):
    model = summed().then("Mul", [1, 3, -2, 0.5, 7, 1]).quantize(6, 0.5, signed=signed)
    model.opsets[DOMAIN] = version
    if version == 1:
        model.then("Trunc", 0.5, 0, 6, 3, rounding_mode=rounding)
    else:
        model.then("Trunc", 0.5, 0, 6, 2, 3, rounding_mode=rounding, signed=signed, narrow=0)
    assert np.array_equal(model.decoded(tmp_path), model.executed())


@pytest.mark.parametrize(
    ("steps", "attributes", "coding"),
    [
        (1, {"out_dtype": "BIPOLAR", "out_scale": 2.0, "out_bias": -1.0}, "bipolar"),
        (2, {"out_dtype": "TERNARY", "out_bias": -1.0}, "int2"),
        (15, {"out_dtype": "INT4", "out_bias": -8.0}, "int4"),
        (5, {"out_dtype": "UINT3", "out_scale": -0.5}, "uint3"),
    ],
)
def test_a_streamlined_graph(steps, attributes, coding, tmp_path):
    rng = np.random.default_rng(steps)
    model = Model(rng.integers(0, 16, (200, 5)), "UINT4")
    for shape, rows in [((5, 7), 7), ((7, 4), 1)]:
        model.then("MatMul", rng.integers(-3, 4, shape) * 1.0)
        model.then("MultiThreshold", rng.integers(-9, 9, (rows, steps)) * 1.0, **attributes)
    assert np.array_equal(model.decoded(tmp_path), model.executed())
    source = load(model.save(tmp_path)).source
    assert (str(source.input_format), str(source.output_format)) == ("uint4", coding)


@pytest.mark.parametrize("clip", [("Relu",), ("Clip", -2, 3), ("Clip", 1, 4), ("Clip", -6, -2)])
def test_clipping_after_a_quantizer_leaves_fewer_codes(clip, tmp_path):
    model = summed().then("Mul", 1.5).quantize(4).then(*clip)
    assert np.array_equal(model.decoded(tmp_path), model.executed())
    for each in (copy.deepcopy(model), model.then("MatMul", signs(1, 6, 3))):
        network = load(each.save(tmp_path), answer="scores")
        assert np.array_equal(
            network.source.decode(Simulator(network, "fast").run(SIGNS > 0)), each.executed()
        )


def test_xnor_popcount_and_top_k(tmp_path):
    model = Model(SIGNS > 0, "BINARY").then("XnorPopcountMatMul", signs(0, 8, 5) > 0)
    model.types["c0"] = "BINARY"
    scores = model.executed()
    assert np.array_equal(model.decoded(tmp_path, answer="scores"), scores)
    model.then("TopK", np.array([1], np.int64)).nodes[-1].output.insert(0, "values")
    assert np.array_equal(model.decoded(tmp_path), scores.argmax(axis=1))


@pytest.mark.parametrize("last", ["Softmax", "LogSoftmax", "Sigmoid", "ArgMax"])
@pytest.mark.parametrize("bits", [None, 4])
def test_a_last_operator_that_keeps_the_class(last, bits, tmp_path):
    model = summed().then("Add", [0.5, 0, -1, 2, 0.25, 0])
    scores = (model.quantize(bits, 2) if bits else model).executed()
    model.then(last, **({} if last == "Sigmoid" else {"axis": 1}))
    assert np.array_equal(model.answers(tmp_path), one_hot(scores))
    assert np.array_equal(model.decoded(tmp_path, answer="scores"), scores)


@pytest.mark.parametrize(("gain", "bias"), [(1, 0), (-1, 2), (0.37, -0.74), (-0.5, 0.25)])
def test_one_sum_is_a_score_or_a_bit(gain, bias, tmp_path):
    model = summed(1).then("Mul", gain).then("Add", bias)
    scores = model.executed()
    assert np.allclose(model.decoded(tmp_path), scores, atol=1e-6)
    assert np.array_equal(model.answers(tmp_path, answer="class"), scores > 0)
    assert np.array_equal(model.then("Sigmoid").answers(tmp_path), scores > 0)


@pytest.mark.parametrize("rounding", ["ROUND", "CEIL", "FLOOR", "UP", "DOWN", "HALF_UP", "HALF_DOWN"])
@pytest.mark.parametrize("seed", range(4))
def test_a_sum_on_a_step_goes_as_the_rounding_mode_says(rounding, seed, tmp_path):
    """The same model with scales of 1 has no rounding errors, so there the executor is exact."""
    rng = np.random.default_rng(seed)
    codes, weights, biases = (
        rng.integers(-4, 4, (300, 8)),
        rng.integers(-3, 4, (8, 6)),
        rng.integers(-9, 9, 6),
    )

    def scaled(inner, outer):
        model, unit = Model(codes * inner).quantize(3, inner), inner * outer
        model.then("Gemm", model.quantized(weights * outer, 3, outer), biases * np.float32(unit))
        return model.quantize(4, unit * 4, rounding=rounding)

    exact = scaled(1, 1).executed() / 4
    assert np.array_equal(
        scaled(*rng.uniform(0.1, 3, 2)).answers(tmp_path).reshape(300, 6, 4) @ [1, 2, 4, -8], exact
    )


@pytest.mark.parametrize("seed", range(4))
def test_classes_with_equal_biased_sums_tie_at_any_scale(seed, tmp_path):
    rng = np.random.default_rng(seed)
    weights, biases, scale = rng.integers(-3, 4, (8, 6)), rng.integers(-4, 5, 6), rng.uniform(0.1, 1)
    model = Model(SIGNS).quantize()
    model.then("Gemm", model.quantized(weights * scale, 3, scale), model.quantized(biases * scale, 32, scale))
    assert np.array_equal(model.answers(tmp_path), one_hot(SIGNS @ weights + biases))


@pytest.mark.parametrize(
    ("input_type", "values"),
    [
        ("bipolar", [-1, 1]),
        ("binary", [0, 1]),
        ("int8", [-128, -1, 127]),
        ("uint4", [0, 9, 15]),
        ("fixed<16,6>", [-32, 2**-10, 32 - 2**-10]),
        ("ufixed<8,0>", [0, 0.5, 255 / 256]),
        ("int1", [-1, 0]),
    ],
)
def test_an_input_type_as_an_option(input_type, values, tmp_path):
    model = Model(np.random.default_rng(0).choice(values, (50, 8))).then("MatMul", signs(0, 8, 3) / 4)
    assert np.array_equal(model.decoded(tmp_path, input_type=input_type, answer="scores"), model.executed())


@pytest.mark.parametrize(
    ("model", "input_type", "message"),
    [
        (summed(), "int8", "quantizes its own input, to bipolar; leave out --input-type"),
        (Model(SIGNS, "BIPOLAR").then("MatMul", signs(0, 8, 2)), "int8", "has the type BIPOLAR, not int8"),
        (summed(), "float", "the input type must be bipolar, .*, not 'float'"),
        (summed(), "int0", "with 1 to 32 bits, not 'int0'"),
    ],
)
def test_a_wrong_input_type_is_refused(model, input_type, message, tmp_path):
    with pytest.raises(InputError, match=message):
        load(model.save(tmp_path), input_type=input_type)


def test_weights_in_a_file_beside_the_model(tmp_path):
    model, path = summed(), tmp_path / "model.onnx"
    expected = load(model.save(tmp_path))
    onnx.save(model.proto(), path, save_as_external_data=True, location="weights", size_threshold=0)
    assert load(path) == expected
    (tmp_path / "weights").unlink()
    with pytest.raises(InputError, match=r"not a whole ONNX model: .*weights"):
        load(path)


def residual():
    model = summed(8)
    return model.then("Add", "n0")


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (summed().then("Gelu"), "the operator 'Gelu' is not supported; a model may use MatMul"),
        (summed().then("QuantizeLinear"), "'.*QuantizeLinear' is not supported; export the model as QONNX"),
        (summed().then("Softmax").quantize(4), "Softmax must end the model"),
        (summed().then("Softmax", axis=0), "it must run over all 6 outputs of a sample"),
        (summed(256).then("ArgMax"), "it must run over all 256 outputs of a sample, not axis 0"),
        (summed().then("ArgMax", axis=1, select_last_index=1), "the first of equal ones"),
        (summed(1).then("Softmax"), "Softmax of one value is a constant"),
        (summed(1).then("Relu"), "a score must be a scaled sum, but it is not after Relu"),
        (summed().then("Relu").then("MatMul", signs(0, 6, 2)), "must pass through a quantizer"),
        (summed().then("Pow", 2), "Pow node 'n2': this operator is supported only"),
        (residual(), "Add node 'n2': it joins 'n1' and 'n0', .*residual connection"),
        (
            Model(SIGNS).then("MatMul", signs(0, 8, 2)),
            "MatMul node 'n0': the model's input has no .* --input-type",
        ),
        (Model(SIGNS).quantize(), "needs at least one MatMul, Gemm or Conv"),
        (
            Model(SIGNS).quantize().then("MatMul", np.sqrt(np.arange(2, 18)).reshape(8, 2)),
            "multiples of one step",
        ),
        (Model(SIGNS).quantize().then("MatMul", signs(0, 7, 2)), r"all 8 values of a sample by a matrix"),
        (Model(SIGNS).quantize(3).then("Tanh").then("MatMul", signs(0, 8, 2)), "evenly spaced"),
        (summed().quantize(32), "6 activations of 32 bits need .* quantize them to fewer bits"),
        (summed().quantize(2.5), "the bit width must be"),
        (summed().quantize(2, rounding="NEAR"), "the rounding mode must be one of .*, not 'NEAR'"),
        (summed().then("Mul", np.nan), "must be finite, but one is nan"),
        (summed().then("Mul", np.nan).quantize(), "the model makes it nan"),
        (summed().then("Add", np.arange(256.0).reshape(-1, 1)), "the same for every sample"),
        (summed().then("Add", [1, 2]), "Add node 'n2': its inputs and attributes do not fit"),
        (
            summed().then("Add", "nothing"),
            "it reads 'nothing', which is no constant and no node's first output",
        ),
    ],
)
def test_what_cannot_be_folded_is_refused(model, message, tmp_path):
    with pytest.raises(InputError, match=rf"model\.onnx: .*{message}"):
        load(model.save(tmp_path))


@pytest.mark.parametrize(
    "content", [b"", b"version https://git-lfs", summed().proto().SerializeToString()[:90]]
)
def test_a_broken_file_is_one_message(content, cli, tmp_path):
    (tmp_path / "broken.onnx").write_bytes(content)
    finished = cli("info", "broken.onnx")
    assert finished.status == 2
    assert "broken.onnx: this is not a whole ONNX model" in finished.err


def test_a_reshape_between_softmax_and_argmax_moves_the_axis(tmp_path):
    model = summed()
    scores = model.executed()
    model.then("Softmax", axis=1).then("Unsqueeze", np.array([1])).then("ArgMax", axis=2)
    assert np.array_equal(model.answers(tmp_path), one_hot(scores))


def test_arithmetic_on_bytes_is_refused_since_it_wraps_around(tmp_path):
    model = Model([[0, 200]]).then("Sub", 128).then("Cast", to=onnx.TensorProto.FLOAT)
    proto = model.then("MatMul", signs(0, 2, 2)).proto()
    proto.graph.input[0].type.tensor_type.elem_type = onnx.TensorProto.UINT8
    proto.graph.initializer[0].CopyFrom(onnx.numpy_helper.from_array(np.array(128, np.uint8), "c0"))
    onnx.save(proto, tmp_path / "model.onnx")
    with pytest.raises(InputError, match="Sub node 'n0': arithmetic on bytes wraps around"):
        load(tmp_path / "model.onnx")


def test_a_file_of_weights_is_an_input_too(cli, tmp_path):
    path = tmp_path / "model.onnx"
    onnx.save(summed().proto(), path, save_as_external_data=True, location="weights.json", size_threshold=0)
    status, _, err = cli("export", path, "-o", tmp_path / "weights.json")
    assert (status, "this is an input file" in err) == (2, True)
