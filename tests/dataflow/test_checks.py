"""What `build` and `verify` make of right Verilog, and of Verilog with a seeded fault."""

import re
import subprocess
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import mp_hdl
from mp_hdl.dataflow.choice import least_interval
from mp_hdl.ir.hardware_options import HardwareOptions
from mp_hdl.ir.layers import Activation, Window
from mp_hdl.ir.number_format import BIPOLAR, NumberFormat
from mp_hdl.rtl.convert import to_verilog, verilog_text
from mp_hdl.rtl.hardware import hardware_for
from mp_hdl.verification.dataflow import check
from mp_hdl.verification.dataflow.proofs import dataflow_proofs
from mp_hdl.verification.dataflow.readback import WrittenDataflow
from tests.dataflow.shapes import Stack, network_of, random_model

INTERVAL = 300


@pytest.fixture(autouse=True)
def few_rounds(monkeypatch):
    monkeypatch.setattr(check, "_MOST_ROUNDS", 3)


@cache
def model():
    """A core behind a line buffer, a folded convolution with borders, and a dense layer."""
    same = Window((3, 3), padding=(1, 1, 1, 1))
    stack = Stack(1, (4, 4, 1), BIPOLAR).convolution(5, Window((2, 2)), BIPOLAR)
    return stack.convolution(24, same, BIPOLAR).dense(6, NumberFormat(0, 3)).dense(4).classifier()


@cache
def hardware():
    return hardware_for(network_of(model()), HardwareOptions(interval=INTERVAL))


@cache
def verilog():
    return verilog_text(hardware())


def changed(pattern, replacement):
    text, count = re.subn(pattern, replacement, verilog(), count=1)
    assert count and text != verilog()
    return text


def flipped(match):
    return f"{match[1]}{int(match[2], 16) ^ 1:x};"


@pytest.mark.parametrize(
    ("seed", "options"),
    [
        (1, {"family": "ice40", "enable": True}),
        (2, {"family": "ecp5", "axis": True}),
        (8, {"family": "xilinx"}),
        (13, {"family": "gowin", "axis": True, "enable": True}),
    ],
)
def test_right_verilog_is_simulated_and_proved(seed, options):
    chosen = random_model(seed)
    result = mp_hdl.verify(network_of(chosen), interval=4 * least_interval(chosen), **options)
    first, *proofs, last = result.links
    assert first.verdict == last.verdict == result.verdict == "only simulated"
    assert {link.verdict for link in proofs} == {"proved"}
    assert result.exit_status == 0


def test_shallow_weights_lie_in_pairs_in_xilinx_luts():
    network = network_of(Stack(0, (130,), BIPOLAR).dense(14, BIPOLAR).model())
    options = {"interval": 15, "family": "xilinx"}
    text = to_verilog(network, **options)
    assert "rom_style" not in text
    assert mp_hdl.verify(network, verilog=text, **options).exit_status == 0
    wrong, count = re.subn(
        r"64'h(\w+)(?=\)\) \w+weights0_column0)", lambda match: f"64'h{int(match[1], 16) ^ 2:x}", text
    )
    assert count == 1
    assert mp_hdl.verify(network, verilog=wrong, **options).exit_status == 1


FAULTS = {
    "weight address": (r"(layer1_folded_weights0\[)(model_\w+)\]", r"\1\2 ^ (\2 == 3)]"),
    "pixel address": (r"(layer1_buffer_pixels\[)(model_\w+)\] <=", r"\1\2 ^ (\2 == 3)] <="),
    "one weight": (r"(layer1_folded_weights0\[2\] = \d+'h)(\w+);", flipped),
    "one border's start": (r"(layer1_folded_starts0\[1\] = \d+'h)(\w+);", flipped),
    "border": (r"(layer1_lines_next_columns_outside = [^;]*3'd)4", r"\g<1>0"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_seeded_fault_is_caught(fault):
    result = mp_hdl.verify(network_of(model()), interval=INTERVAL, verilog=changed(*FAULTS[fault]))
    assert result.exit_status == 1
    assert "layer1 gives" in result.difference.sentence


@pytest.mark.parametrize(("layer", "step"), [(1, 2), (2, -2)])
def test_one_threshold_that_is_a_step_out_is_caught(layer, step):
    layers = list(model().layers)
    thresholds = layers[layer].activation.thresholds.copy()
    thresholds[3, 0] += step
    layers[layer] = replace(layers[layer], activation=Activation(thresholds, layers[layer].output_format))
    wrong = to_verilog(network_of(replace(model(), layers=layers)), interval=INTERVAL)
    result = mp_hdl.verify(network_of(model()), interval=INTERVAL, verilog=wrong)
    assert f"layer{layer} gives" in result.difference.sentence


@pytest.mark.parametrize(
    ("claim", "pattern", "replacement"),
    [
        (
            "counts",
            r"(layer1_folded_neuron1_count = )([^;]+);",
            r"\1(\2) ^ (&model_layer1_folded_neuron1_weights);",
        ),
        ("cores", r"(layer0_core_neurons_y\w* <= )(?!\d)([^;]+);", r"\1(\2) ^ (&model_layer0_core_x);"),
        ("handshakes", r"(layer1_folded_advance = )([^;]+);", r"\1(\2) | in_valid;"),
    ],
)
def test_no_proof_passes_a_wrong_block(claim, pattern, replacement):
    design = WrittenDataflow(changed(pattern, replacement), "clk")
    proofs = dataflow_proofs(hardware().dataflow, hardware().interface, design)
    verdicts = {name.split()[0]: proof().verdict == "proved" for name, proof in proofs.items()}
    assert verdicts == {name: name != claim for name in ("counts", "cores", "handshakes")}


def test_build_says_what_was_proved_and_runs_given_samples(cli, tmp_path, program):
    rng = np.random.default_rng(0)
    arrays = {
        "w0": rng.choice([-1, 1], (7, 23)),
        "t0": rng.integers(-3, 4, 7),
        "w1": rng.choice([-1, 1], (3, 7)),
    }
    np.savez(tmp_path / "net.npz", **arrays)
    np.save(tmp_path / "real.npy", rng.integers(0, 2, (9, 23), np.uint8))
    status, out, _ = cli("build", "net.npz", "--interval", 40, "--name", "tiny", "--samples", "real.npy")
    assert status == 0
    for words in ("9 given and", "proved: counts", "proved: handshakes", "only simulated: all else"):
        assert words in out
    command = [program("iverilog"), "-o", "bench", "build/tiny/tiny.v", "build/tiny/tiny_tb.v"]
    subprocess.run(command, check=True)
    assert "PASS" in subprocess.check_output(["vvp", "bench"], text=True)
    assert "--samples is for a folded" in cli("verify", "net.npz", "--samples", "real.npy").err
