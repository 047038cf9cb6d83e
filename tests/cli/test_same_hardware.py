"""`build`, `export`, `info`, `synth` and `verify` mean the same module by the same options."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from mp_hdl.toolchain.flow import MappedNetlist

COMMANDS = {"build": (), "export": ("-o", "out.v"), "info": ("--json",), "synth": ("--json",), "verify": ()}


@pytest.fixture(autouse=True)
def model(tmp_path):
    np.savez(tmp_path / "m.npz", w0=[[2, -1, 1], [1, 1, -2]], t0=[1, 0], w1=[[1, -1], [-1, 2], [0, 1]])


@pytest.mark.parametrize(
    "line",
    [
        "m.npz --interval 6 --axis --enable --family ecp5",
        "m.npz --interval 6 --board icestick",
        "at-least:4,8 --stages 2 --stream --family ice40 --clock 50MHz",
    ],
)
def test_all_five_give_the_same_module(cli, monkeypatch, line):
    monkeypatch.setattr(MappedNetlist, "route", lambda netlist: (None, None))
    found = {name: cli(name, *line.split(), "--name", "same", *own) for name, own in COMMANDS.items()}
    assert {name: each.status for name, each in found.items()} == dict.fromkeys(COMMANDS, 0), found
    verilog = Path("out.v").read_text()
    assert verilog == Path("build/same/same.v").read_text()
    declared = re.findall(r"^\s*(?:input|output) .*?(\w+)(?: = .*?)?,?$", verilog, re.MULTILINE)
    assert declared == list(json.loads(found["info"].out)["module"]["ports"])
    assert re.search(f"logic cells +{json.loads(found['synth'].out)['logic_cells']} ", found["build"].out)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("xor --interval 4", "--interval folds trained models, but xor is not one"),
        ("m.npz --interval 4 --plain", "--plain writes each neuron by itself"),
        ("m.npz --interval 4 --stages 2", "--stages shapes a network of neurons, but m is folded; pipeline"),
        ("m.npz --interval 4 --max-fanin 2", "--max-fanin shapes a network of neurons, but m is folded"),
        ("xor --board icestick --family ecp5", "icestick is not of the family 'ecp5'"),
        ("xor --board icestick --axis --clock 20MHz", "--axis adds ports for a design of your own"),
        ("xor --family xilinx --clock 20MHz", "--clock needs nextpnr's timing"),
    ],
)
def test_all_five_give_the_same_error(cli, line, message):
    found = [cli(name, *line.split(), *own) for name, own in COMMANDS.items()]
    assert {each.status for each in found} == {2}
    (error,) = {each.err for each in found}
    assert error.startswith(f"error: {message}")


def test_flash_too_refuses_stages_for_a_folded_model(cli):
    line = "flash m.npz --board icebreaker --serial --dry-run --interval 4 --stages 2"
    finished = cli(*line.split())
    assert (finished.status, "--stages shapes a network of neurons" in finished.err) == (2, True)


def test_an_empty_file_is_not_a_folded_model_s_verilog(cli):
    Path("empty.v").touch()
    assert cli("verify", "m.npz", "--interval", "6", "--verilog", "empty.v").status != 0


@pytest.mark.parametrize("line", ["export xor -o xor.blif", "verify xor xor"])
def test_a_board_is_refused_where_no_module_is_made(cli, line):
    finished = cli(*line.split(), "--board", "icestick")
    assert (finished.status, "--board" in finished.err) == (2, True)
