import json
from dataclasses import replace

import numpy as np
import pytest

import mp_hdl

INFO_KEYS = "name inputs outputs neurons delay_neurons connections max_fanin max_weight depth latency interval classic strict"


def test_info_has_the_documented_keys(cli):
    info = json.loads(cli("info", "full-adder", "--json").out)
    assert set(INFO_KEYS.split()) <= set(info)
    assert (info["inputs"], info["outputs"], info["latency"]) == (["a", "b", "cin"], ["sum", "cout"], 2)


def test_options_may_stand_between_designs(cli):
    assert cli("verify", "xor", "--by-position", "expr:a ^ b").status == 0


def test_quick_commands_import_nothing_heavy(run_python):
    code = "import sys, mp_hdl.cli; mp_hdl.cli.main(['info', 'xor']); print(*sys.modules)"
    assert not {"numpy", "amaranth", "llvmlite"} & set(run_python("-c", code).stdout.split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["biuld", "xor"], "there is no command 'biuld'; did you mean 'build'?"),
        (["info", "absent.pla"], "absent.pla: cannot be read: No such file or directory"),
        (["info", "table.docx"], "table.docx: a design file must end in one of .json .csv"),
        (["export", "xor", "-o", "xor.edf"], "xor.edf: the file must end in one of .v .vhd .vhdl .il .json"),
        (
            ["export", "xor", "-o", "xor.json", "--enable"],
            "--enable applies to RTL (.v .vhd .vhdl .il), not to .json",
        ),
        (["build", "xor", "--board", "icebraker"], "did you mean 'icebreaker'?"),
        (["info", "toggle", "--stages", "2"], "toggle"),
    ],
)
def test_bad_usage_is_one_message(cli, arguments, message):
    status, out, err = cli(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_failures_damage_no_file(cli, tmp_path):
    mp_hdl.export("xor", tmp_path / "mine.json")
    saved = (tmp_path / "mine.json").read_bytes()
    assert cli("export", "expr:a &", "-o", "mine.json").status == 2
    assert cli("export", "mine.json", "--timing", "cycle", "-o", "mine.json").status == 2
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("mine.json", saved)]


def test_build_never_replaces_its_own_source(cli, tmp_path):
    (tmp_path / "gate.v").write_text(
        source := "module gate(input a, b, output y); assign y = a & b; endmodule\n"
    )
    assert cli("build", "gate.v", "-o", ".").status == 2
    assert cli("build", "xor", "-o", "gate.v").err.startswith("error: gate.v: cannot be made a folder")
    assert (tmp_path / "gate.v").read_text() == source


def test_build_checks_proves_and_synthesizes(cli, tmp_path):
    status, out, _ = cli("build", "expr:y = a ^ b & c", "-o", "my folder; x")
    assert status == 0
    assert (out.count("passed:"), out.count("proved:")) == (2, 3)
    assert "logic cells" in out and "MHz on iCE40" in out
    assert sorted(path.name for path in (tmp_path / "my folder; x").iterdir()) == [
        ".mp_hdl.sha256",
        "expression.v",
        "expression_tb.v",
        "report.html",
    ]
    assert "SB_" not in (tmp_path / "my folder; x/expression.v").read_text()


def test_a_network_with_a_race_builds(tmp_path):
    race = replace(mp_hdl.load("edge-detector"), declared_latency=None)
    result = mp_hdl.build(race, tmp_path)
    assert result.passed and result.synthesis.flip_flops == 2


def test_a_difference_exits_1_with_a_waveform_and_no_verilog(cli, tmp_path, monkeypatch):
    wrong = mp_hdl.rtl.to_verilog(mp_hdl.load("at-least:172,200"), name="at_least_171_200")
    monkeypatch.setattr("mp_hdl.rtl.convert.verilog_text", lambda hardware: wrong)
    status, out, _ = cli("build", "at-least:171,200", "-o", "out")
    assert status == 1
    assert "FAILED: RTL = reference model (at tick" in out and "'y' is 0 but should be 1" in out
    assert [path.name for path in (tmp_path / "out").glob("[!.]*")] == ["difference.vcd"]
    assert "y_is_wrong" in (tmp_path / "out/difference.vcd").read_text()


def test_build_takes_a_name(cli, tmp_path):
    assert cli("build", "expr:y = a & ~b", "--name", "trigger").status == 0
    assert "module trigger(" in (tmp_path / "build/trigger/trigger.v").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["simulate", "xor"], "there is no command 'simulate'; did you mean 'sim'?"),
        (["export", "xor"], "the following arguments are required: -o/--output; see: mp-hdl export --help"),
        (["info", "xor", "--max-fanin", "1"], "--max-fanin must be an integer of at least 2, not 1"),
        (["info", "xor", "--interval", "0"], "--interval must be an integer of at least 1, not 0"),
        (["info", "net.pt"], "net.pt: a trained model is read from QONNX, so export it to an .onnx file"),
        (["info", "y = a . b"], "an expression needs expr: in front of it"),
        (["info", "heat"], "there is no design 'heat'; did you mean 'heat.expr'?"),
        (["sim", "xor", "-o", "y.xlsx"], "y.xlsx: answers are written as CSV or .npy, not as .xlsx"),
    ],
)
def test_a_new_user_s_slip_gets_one_line_that_leads_on(cli, tmp_path, arguments, message):
    (tmp_path / "heat.expr").write_text("y = a")
    status, out, err = cli(*arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert err.startswith(f"error: {message}")


def test_no_arguments_give_the_help(cli):
    assert cli().err == cli("--help").out


def test_sim_writes_an_array_of_bits_or_of_a_model_s_classes(cli, monkeypatch):
    monkeypatch.setattr("mp_hdl.formats.stimulus.chunk_rows", lambda network: 7)
    rows = np.random.default_rng(0).integers(0, 2, (1000, 2))
    np.save("x.npy", rows)
    assert cli("sim", "xor", "--input", "x.npy", "-o", "y.npy").status == 0
    assert np.array_equal(np.load("y.npy"), rows[:, :1] ^ rows[:, 1:])
    np.savez("m.npz", w0=(weights := np.array([[2, -1], [-1, 3], [1, 2]])))
    assert cli("sim", "m.npz", "--input", "x.npy", "-o", "y.npy").status == 0
    assert np.array_equal(np.load("y.npy"), (rows @ weights.T).argmax(axis=1))


def test_info_says_that_a_model_fits_a_board_without_making_its_neurons(cli, monkeypatch):
    np.savez("m.npz", w0=[[2, -1], [-1, 3], [1, 2]])
    monkeypatch.delattr("mp_hdl.loading.lowering._from_source")
    out = cli("info", "m.npz", "--board", "icebreaker").out
    assert " logic cells without folding, of 5,280 on icebreaker\n" in out
