import subprocess

import numpy as np
import pytest

from mp_hdl import Network, NeuronSpec, Simulator, load
from mp_hdl.rtl import to_verilog
from tests.networks import random_rows
from tests.rtl.test_forms import DESIGNS


def assert_simulates_and_exports(network, rows):
    reference, rtl = (
        Simulator(network, engine=name).run(rows, ticks=True) for name in ("reference", "amaranth")
    )
    assert np.array_equal(rtl, reference)
    assert "endmodule" in to_verilog(network)
    return reference


def test_a_neuron_of_4096_inputs():
    rows = (np.arange(4096) < [[2047], [2048]]).astype(np.uint8)
    assert assert_simulates_and_exports(load("at-least:2048,4096"), rows).tolist() == [[0], [1]]


@pytest.mark.parametrize("registered", [True, False])
def test_a_chain_of_5000_neurons(registered):
    inputs = [f"x[{index}]" for index in range(50)]
    names = [inputs[0], *(f"n{index}" for index in range(5000))]
    neurons = {
        name: NeuronSpec(1, [names[at]], [inputs[at % 50]], registered=registered)
        if at % 2
        else NeuronSpec(1, [names[at], inputs[at % 50]], registered=registered)
        for at, name in enumerate(names[1:])
    }
    network = Network("chain", inputs, {"y": names[-1]}, neurons)
    assert_simulates_and_exports(network, random_rows(0, network, 4))


@pytest.mark.parametrize("design", ["binary", "staged", "random"])
def test_verilator_finds_nothing_wrong_with_adders(program, tmp_path, design):
    (tmp_path / "top.v").write_text(to_verilog(DESIGNS[design](), name="top"))
    subprocess.run([program("verilator"), "--lint-only", "top.v"], cwd=tmp_path, check=True)


def test_a_neuron_keeps_a_name_like_the_emitters_own():
    neurons = {f"_gate{node}": NeuronSpec(1, ["a", "b"], ["c"]) for node in range(8, 13)}
    text = to_verilog(Network("clash", ["a", "b", "c"], {f"y{name}": name for name in neurons}, neurons))
    assert "__gate9" in text
    assert "$" not in text
