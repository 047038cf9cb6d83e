import signal
import subprocess
import sys
from pathlib import Path

import pytest

from mp_hdl import simulate
from mp_hdl.formats import stimulus

BLINKER = '{"name": "b", "format": 1, "inputs": [], "outputs": {"q": "n"}, "neurons": {"n": %s}}'


@pytest.fixture
def terminal(monkeypatch):
    return lambda: monkeypatch.setattr(sys.stdout, "isatty", lambda: True)


@pytest.fixture
def blinker(cli):
    Path("b.json").write_text(BLINKER % '{"threshold": 0, "inhibitory": ["n"]}')
    return "b.json"


@pytest.mark.parametrize("engine", ["reference", "amaranth", "fast"])
def test_samples_and_ticks(cli, engine):
    Path("s.csv").write_text("x\n1\n3\n2\n")
    assert cli("sim", "xor", "--input", "s.csv", "--engine", engine).out == "y\n1\n0\n1\n"
    assert cli("sim", "xor", "--input", "s.csv", "--engine", engine, "--ticks").out == "y\n0\n1\n0\n"


def test_truth_table(cli, terminal):
    assert cli("sim", "xor") == (0, "x[0],x[1],y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n", "")
    terminal()
    assert cli("sim", "xor").out == "x[1:0]  |  y\n    00  |  0\n    01  |  1\n    10  |  1\n    11  |  0\n"


def test_a_long_stimulus_keeps_each_answer_with_its_row(cli, terminal, monkeypatch):
    monkeypatch.setattr(stimulus, "_BLOCK_BYTES", 64)
    Path("s.csv").write_text("c\n" + "1\n1\n0\n" * 200)
    counts = [(row + 1 - (row + 1) // 3) % 16 for row in range(600)]
    assert cli("sim", "counter:4", "--input", "s.csv", "-o", "out.csv") == (0, "", "")
    assert [int(line[::-2], 2) for line in Path("out.csv").read_text().split()[1:]] == counts
    terminal()
    header, *lines = map(str.split, cli("sim", "counter:4", "--input", "s.csv").out.splitlines())
    assert header == ["row", "c", "|", "q"]
    assert lines == [[str(row), "110"[row % 3], "|", str(count)] for row, count in enumerate(counts)]


def test_text(cli, terminal, monkeypatch):
    monkeypatch.setattr(stimulus, "_BLOCK_BYTES", 2)
    Path("text").write_bytes(b"xab\r\nabb")
    assert cli("sim", "regex:ab+", "--text-file", "text").out.split()[1:] == list("00100011")
    assert cli("sim", "regex:ab+", "--text", "xab").out.split()[1:] == list("001")
    assert cli("sim", "regex:ab+", "--text", "").out.split()[1:] == []
    terminal()
    cli("export", "regex:a", "-o", "saved.json")  # It has no rules to list, so it gets the table.
    assert cli("sim", "saved.json", "--text", "a\n").out.split()[4:] == [
        "0",
        "'a'",
        "|",
        "1",
        "1",
        r"'\n'",
        "|",
        "0",
    ]


@pytest.mark.parametrize("engine", ["reference", "amaranth", "fast"])
def test_no_inputs(cli, blinker, engine):
    assert cli("sim", blinker, "--engine", engine).out == "q\n" + "1\n0\n" * 8
    assert cli("sim", blinker, "--engine", engine, "--rows", 3).out == "q\n1\n0\n1\n"
    Path("s.csv").write_text("tick\n0\n1\n")
    assert cli("sim", blinker, "--engine", engine, "--input", "s.csv").out == "q\n1\n0\n"


def test_waveforms(cli):
    done = cli("sim", "xor", "--wave", "--svg", "w.svg", "--vcd", "w.vcd", "-o", "t.csv")
    assert "sample" in done.out
    assert Path("t.csv").read_text() == cli("sim", "xor").out
    assert "<svg" in Path("w.svg").read_text()
    assert "$enddefinitions" in Path("w.vcd").read_text()


def test_a_late_fault_leaves_the_earlier_output_file(cli, monkeypatch):
    monkeypatch.setattr(stimulus, "_BLOCK_BYTES", 64)
    Path("s.csv").write_text("x\n" + "1\n" * 999 + "4\n")
    Path("out.csv").write_text("earlier")
    message = "error: s.csv: line 1001: 'x': must be a number that fits 2 bits, not '4'\n"
    assert cli("sim", "xor", "--input", "s.csv", "-o", "out.csv") == (2, "", message)
    assert {path.name: path.read_text() for path in Path().iterdir() if path.name != "s.csv"} == {
        "out.csv": "earlier"
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("xor --input absent.csv", "absent.csv: cannot be read"),
        ("xor --input s.npz", "save one of its arrays"),
        ("xor --input s.csv", "line 2"),
        ("xor --input s.csv -o s.csv", "writing would destroy it"),
        ("xor -o a --vcd ./a", "a file of their own"),
        ("xor --text a", "8-bit bus 'byte'"),
        ("xor --rows 3", "--rows is for a design with no inputs"),
        ("xor --port COM3", "only for the engine board"),
        ("toggle", "keeps state"),
        ("regex:a --text= --wave", "the stimulus is empty"),
    ],
)
def test_bad_input(cli, arguments, message):
    Path("s.csv").write_text("x\n9\n")
    status, out, err = cli("sim", *arguments.split())
    assert (status, out, message in err) == (2, "", True)


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_stops_an_endless_run(blinker):
    command = [sys.executable, "-m", "mp_hdl", "sim", blinker, "--rows", str(10**15)]
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(command, stdout=subprocess.PIPE, preexec_fn=restore) as process:
        assert process.stdout.read(6) == b"q\n1\n0\n"
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=60)
    assert process.returncode == 130


@pytest.mark.parametrize("typed", ["c=11011101", "C = 1101 1101", "c=1,1,0,1,1,1,0,1"])
def test_a_typed_stimulus(cli, typed):
    rows = cli("sim", "counter:2", "--set", typed).out.split()[1:]
    assert [int(row[::-2], 2) for row in rows] == [1, 2, 2, 3, 0, 1, 1, 2]


def test_typed_buses_and_a_value_that_is_held(cli):
    rows = cli("sim", "adder:4", "--set", "a=3,0xF", "b=10,0b1", "--set", "cin=1").out.split()[1:]
    assert [int(row[::-2], 2) for row in rows] == [14, 17]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            "toggle",
            "toggle keeps state, so it has no truth table; give a stimulus with --input FILE, or as in --set t=1101",
        ),
        ("toggle --set 1101", "--set '1101': must be NAME=VALUES, such as c=1101 or x=3,0,2"),
        ("toggle --set tt=1", "--set 'tt=1': there is no input 'tt'; did you mean 't'?"),
        ("toggle --set t=1 t=0", "--set 't=0': 't' is set twice"),
        ("toggle --set t=12", "--set 't=12': must be 0 or 1, not '2'"),
        ("xor --set x=4", "--set 'x=4': must be a number that fits 2 bits, not '4'"),
        ("sr-latch --set s=10", "each input needs a --set, but 'r' has none"),
        ("sr-latch --set s=10 r=101", "each port needs as many values, but 's' has 2 and 'r' has 3"),
        ("a&b", """an expression needs expr: in front of it, as in "expr:y = a & ~b", not 'a&b'"""),
    ],
)
def test_a_wrong_typed_stimulus(cli, arguments, message):
    assert cli("sim", *arguments.split()) == (2, "", f"error: {message}\n")


def test_python_takes_bytes_for_a_pattern():
    assert simulate("regex:ab+", b"xabb")["match"] == [0, 0, 1, 1]
