from itertools import count
from pathlib import Path

import pytest

from mp_hdl import ToolError
from mp_hdl.proof import abc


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
    monkeypatch.setattr("mp_hdl.proof.answers.decide", lambda miter: any(False for _ in count()))
    status, out, _ = cli("verify", "modulo-counter:2", "counter:1", "--timeout", "0.2")
    assert (status, out) == (4, "first = second  undecided: not settled within the time limit of 0.2 s\n")


def test_a_crashed_solver_is_undecided(cli, monkeypatch):
    def crash(*_):
        raise ToolError("yosys failed with status -11: no message")

    monkeypatch.setattr(abc, "ask", crash)
    monkeypatch.setattr("mp_hdl.proof.decide.explore", lambda miter: False)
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
            "two designs are compared as networks, so they take no family, Verilog or netlist",
        ),
    ],
)
def test_wrong_use(cli, arguments, message):
    assert cli("verify", *arguments.split()) == (2, "", f"error: {message}\n")
