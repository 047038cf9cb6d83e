from itertools import count
from pathlib import Path

import pytest

from mp_hdl import ToolError
from mp_hdl.verification.proof import abc
from mp_hdl.verification.proof.results import Link, Verdict


def test_three_links_are_reported(cli):
    status, out, _ = cli("verify", "expr:y = a ^ b")
    assert status == 0
    assert [line.split(":")[0].split("  ")[0] for line in out.splitlines()] == [
        "source = network",
        "network = RTL",
        "RTL = netlist",
    ]
    assert out.count("proved") == 3


def test_sim_replays_a_difference(cli):
    status, out, _ = cli("verify", "at-least:3,20", "at-least:4,20")
    assert status == 1
    assert "difference.csv" in out
    first, second = (cli("sim", f"at-least:{k},20", "--input", "difference.csv").out for k in (3, 4))
    assert (first, second) == ("y\n1\n", "y\n0\n")


def test_only_a_named_file_is_replaced(cli):
    Path("difference.csv").write_text("mine")
    assert "difference-2.csv" in cli("verify", "xor", "xnor").out
    assert Path("difference.csv").read_text() == "mine"
    assert cli("verify", "xor", "xnor", "-o", "difference.csv").status == 1
    assert Path("difference.csv").read_text().startswith("x[0],x[1]\n")


def test_a_stimulus_for_each_design_when_their_names_differ(cli):
    assert cli("verify", "xor", "expr:y = a | b", "--by-position").status == 1
    assert cli("sim", "xor", "--input", "difference.csv").out == "y\n0\n"
    assert cli("sim", "expr:y = a | b", "--input", "difference-other.csv").out == "y\n1\n"


def test_out_of_time_is_undecided(cli, monkeypatch):
    monkeypatch.setattr(
        "mp_hdl.verification.proof.answers.decide", lambda miter, **_: any(False for _ in count())
    )
    status, out, _ = cli("verify", "modulo-counter:2", "counter:1", "--timeout", "0.2")
    assert (status, out) == (4, "first = second  undecided: not settled within the time limit of 0.2 s\n")


def test_a_crashed_solver_is_undecided(cli, monkeypatch):
    def crash(*_):
        raise ToolError("yosys failed with status -11: no message")

    monkeypatch.setattr(abc, "ask", crash)
    monkeypatch.setattr("mp_hdl.verification.proof.decide.explore", lambda *_: False)
    monkeypatch.setattr("mp_hdl.verification.proof.decide.without_proved_outputs", lambda miter: miter)
    status, out, _ = cli("verify", "counter:3", "modulo-counter:8")
    assert (status, out) == (4, "first = second  undecided: yosys failed with status -11: no message\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("xor --timeout 0", "the timeout must be a number of seconds above 0, not 0.0"),
        ("xor --timeout nan", "the timeout must be a number of seconds above 0, not nan"),
        ("xor --by-position", "--by-position pairs the ports of two designs, but only one was given"),
        (
            "xor xor --family ecp5",
            "two designs are compared as networks, so they take no --family",
        ),
    ],
)
def test_wrong_use(cli, arguments, message):
    assert cli("verify", *arguments.split()) == (2, "", f"error: {message}\n")


STATEFUL = """module acc(input clk, input [1:0] step, output reg [2:0] sum = 5);
    always @(posedge clk) sum <= sum + step;
endmodule"""


@pytest.mark.parametrize("design", ["acc.v", "ring-counter:3", "edge-detector", "regex:ab+c"])
def test_a_design_with_state_equals_its_th_file(cli, design):
    Path("acc.v").write_text(STATEFUL)
    assert cli("export", design, "--weighted", "-o", "cut.th").status == 0
    assert cli("verify", design, "cut.th").status == cli("verify", "cut.th", design).status == 0


def test_a_state_bit_with_no_known_start_is_not_guessed(cli):
    cli("export", "regex:^ab+", "--timing", "cycle", "-o", "cut.th")
    assert cli("verify", "regex:^ab+", "cut.th", "--timing", "cycle").status == 0
    Path("cut.th").write_text(Path("cut.th").read_text().replace("start", "begin"))
    status, _, err = cli("verify", "regex:^ab+", "cut.th", "--timing", "cycle")
    assert (status, "has no state bit 'begin'" in err) == (2, True)


def test_a_wrong_next_state_in_a_th_file_is_found(cli):
    cli("export", "counter:2", "-o", "cut.th")
    text = Path("cut.th").read_text()
    Path("cut.th").write_text(text.replace(" b1_next\n1 1", " b1_next\n1 2"))
    assert cli("verify", "counter:2", "cut.th").status == 1
    assert Path("difference.csv").read_text().startswith("c\n")


def test_ports_that_the_written_file_renamed_still_match(cli):
    Path("n.bench").write_text("INPUT(a)\nINPUT(b)\nOUTPUT(a)\nOUTPUT(y)\ny = NAND(a, b)\n")
    assert "a is a_1" in cli("export", "n.bench", "-o", "n.th").err
    assert cli("verify", "n.bench", "n.th").status == cli("verify", "n.th", "n.bench").status == 0


def test_letter_case_may_differ_where_that_is_unambiguous(cli):
    assert cli("verify", "expr:Y = A & ~B", "expr:y = ~b & a").status == 0
    assert cli("verify", "expr:y = A & ~a", "expr:y = a & ~A").status == 1
    assert cli("verify", "expr:y = AB & ~ab", "expr:y = Ab & ~aB").status == 2


def test_exported_verilog_is_proved_under_any_name(cli):
    cli("export", "at-least:3,12", "--name", "trigger", "-o", "t.v")
    assert cli("verify", "at-least:3,12", "--verilog", "t.v").out.count("proved") == 2
    assert cli("verify", "at-least:4,12", "--verilog", "t.v").status == 1
    assert "--verilog FILE" in cli("verify", "at-least:3,12", "t.v").err
    assert (
        cli("verify", "xor", "--verilog", "no.v").err
        == "error: no.v: cannot be read: No such file or directory\n"
    )


def test_a_difference_with_no_stimulus_is_printed(cli, monkeypatch):
    link = Link("source = network", Verdict.DIFFERENT, "neuron 'n' is wrong")
    monkeypatch.setattr("mp_hdl.api.levels.source_link", lambda claim, network: link)
    status, out, _ = cli("verify", "xor")
    assert (status, "different: neuron 'n' is wrong" in out, "stimulus" in out) == (1, True, False)
