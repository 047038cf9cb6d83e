"""The real host code, over a pseudo-terminal, against the link's gateware in Icarus."""

import os
import zlib
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import mp_hdl
from mp_hdl import InputError, Network, NeuronSpec, Simulator, ToolError
from mp_hdl.host import connection, protocol, session
from mp_hdl.host.protocol import Command
from mp_hdl.host.session import Session
from mp_hdl.simulation import board as board_engine
from mp_hdl.simulation.board import BoardDiffers
from tests.fpga.benches import (
    Fault,
    Unplugged,
    compile_bench,
    link_verilog,
    serial_port,
    simulated_uart,
    uart_bench,
)
from tests.networks import random_network, random_rows

pytestmark = pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")

DESIGNS = {
    "counter": mp_hdl.load("counter:4"),
    "wide input": mp_hdl.load("majority:21"),
    "no input": Network("blink", [], {"q": "q"}, {"q": NeuronSpec(0, [], ["q"])}),
    "unregistered": random_network(1, inputs=7, neurons=5, unregistered=0.6),
    "interval": replace(random_network(2, inputs=3, neurons=9), declared_latency=7, interval=3),
    "long interval": replace(random_network(3, inputs=2, neurons=6), declared_latency=17, interval=17),
    "early answer": replace(random_network(4, inputs=4, neurons=6), declared_latency=2, interval=9),
}
COUNTER = DESIGNS["counter"]
HELLO_BYTES = 22
PATIENT = 20  # A busy machine must not look like a silent board.


@pytest.fixture
def flashed(program, tmp_path):
    """Starts a board that holds a design, and returns the function that talks to it."""

    @contextmanager
    def start(name="counter", cycles=8, host_cycles=None):
        sources = _verilog(name, cycles), uart_bench(host_cycles or cycles)
        with simulated_uart(compile_bench(program("iverilog"), tmp_path, *sources)) as board:
            yield board

    return start


@cache
def _verilog(name, cycles):
    return link_verilog(DESIGNS[name], cycles)


def on_board(network, port, rows, *, ticks=False, timeout=PATIENT):
    """With no reference model behind it, so that only the link can catch a fault."""
    return np.concatenate(list(Session(network, port=port, timeout=timeout).stream([rows], ticks=ticks)))


@pytest.mark.parametrize("name", DESIGNS)
def test_board_answers_as_the_reference_model_does(flashed, name):
    network, model = DESIGNS[name], Simulator(DESIGNS[name], "reference")
    with flashed(name) as board, serial_port(board) as port:
        for count, ticks in ((120, False), (41, True), (1, False), (0, False)):
            rows = random_rows(count, network, count)
            assert np.array_equal(on_board(network, port, rows, ticks=ticks), model.run(rows, ticks=ticks))


@pytest.mark.parametrize("error", [-0.025, 0.025])
def test_host_may_be_faster_or_slower_than_the_board(flashed, error):
    rows = random_rows(0, COUNTER, 100)
    with flashed(cycles=12, host_cycles=12 * (1 + error)) as board, serial_port(board) as port:
        assert np.array_equal(on_board(COUNTER, port, rows), Simulator(COUNTER).run(rows))


def test_rows_fill_the_line(flashed, monkeypatch):
    monkeypatch.setattr(board_engine, "_MODEL_BITS", 500)
    monkeypatch.setattr(connection, "_FRAMES_IN_FLIGHT", 2)
    rows, sent = random_rows(0, COUNTER, 2000), Fault()
    with flashed() as board, serial_port(board, down=sent) as port:
        answers = Simulator(COUNTER, "board", port=port).stream(np.array_split(rows, 9))
        assert np.array_equal(np.concatenate(list(answers)), Simulator(COUNTER).run(rows))
    assert 4 * len(rows) / (8 * sent.passed) > 0.95


def test_frames_are_as_documented(flashed):
    """Works the checksum out bit by bit, with none of the host's code."""
    hello, ticks = bytes([0xA5, 15, *range(16)]), bytes([0x96, 3, 0x11, 0x11, 0x11, 0x11])
    with flashed() as board:
        first, second = board(hello + bytes(4)), board(ticks + bytes(4))
    assert first[:10] == b"\xa5\x0fMPHD\x01\x04\x00\x00"
    assert first[10:18] == protocol.fingerprint(COUNTER)
    pairs = zip(hello[1:] + ticks, first[1:-4] + second[:-4], strict=True)
    bits = [byte >> place & 1 for pair in pairs for place in range(8) for byte in pair]
    covered = sum(bit << place for place, bit in enumerate(bits)).to_bytes(len(bits) // 8, "little")
    assert second[-4:] == zlib.crc32(covered).to_bytes(4, "little")


DAMAGE = {
    "flipped": lambda byte: bytes([byte[0] ^ 0x10]),
    "lost": lambda byte: b"",
    "added": lambda byte: b"\x55" + byte,
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("direction", ["down", "up"])
def test_any_bad_byte_is_an_error(flashed, monkeypatch, direction, damage):
    """In the command, the length, the payload and the check, of the first of several frames."""
    monkeypatch.setattr(session, "_FRAME_BITS", 32)
    rows = np.ones((20, 1), np.uint8)
    for at in (0, 1, 2, 5, 6, 9):
        with (
            flashed() as board,
            serial_port(board, **{direction: Fault(HELLO_BYTES + at, DAMAGE[damage])}) as port,
            pytest.raises(ToolError, match="checksum is wrong"),
        ):
            on_board(COUNTER, port, rows)


def test_lost_reply_is_not_taken_for_the_next_equal_frames(flashed, monkeypatch):
    monkeypatch.setattr(session, "_FRAME_BITS", 40)
    fault = Fault(HELLO_BYTES, DAMAGE["lost"], count=11)
    with flashed() as board, serial_port(board, up=fault) as port, pytest.raises(ToolError, match="checksum"):
        next(Session(COUNTER, port=port, timeout=PATIENT).stream([np.ones((40, 1), np.uint8)]))


@pytest.mark.parametrize("direction", ["down", "up"])
def test_damaged_handshake_is_tried_again(flashed, direction):
    rows = random_rows(0, COUNTER, 20)
    with flashed() as board, serial_port(board, **{direction: Fault(9, DAMAGE["flipped"])}) as port:
        assert np.array_equal(on_board(COUNTER, port, rows), Simulator(COUNTER).run(rows))


def test_run_recovers_from_an_interrupted_one(flashed):
    rows = random_rows(0, COUNTER, 20)
    with flashed() as board:
        stale = [board(protocol.frame(Command.HELLO, bytes(16)) + b"\xc3\xff\xff\xff\xff")]
        with serial_port(board, up=lambda reply: (stale.pop() if stale else b"") + reply) as port:
            assert np.array_equal(on_board(COUNTER, port, rows), Simulator(COUNTER).run(rows))


def test_silence_is_a_time_out(flashed):
    mute = Fault(HELLO_BYTES + 8, DAMAGE["lost"], count=1000)
    with flashed() as board, serial_port(board, up=mute) as port:
        assert board(b"\0") == b"\0"  # The simulator has started.
        with pytest.raises(ToolError, match="fell silent for 2 s after 8 of a frame's 19 bytes"):
            on_board(COUNTER, port, random_rows(0, COUNTER, 20), timeout=2)


def test_pulled_cable(flashed):
    def pull(byte):
        raise Unplugged

    with (
        flashed() as board,
        serial_port(board, down=Fault(100, pull)) as port,
        pytest.raises(ToolError, match="the connection was lost; is the cable still in"),
    ):
        on_board(COUNTER, port, random_rows(0, COUNTER, 2000))


def test_wrong_design_with_the_same_ports(flashed):
    with (
        flashed() as board,
        serial_port(board) as port,
        pytest.raises(ToolError, match=r"the board holds another design \(\w{16}\) than"),
    ):
        on_board(mp_hdl.load("modulo-counter:16"), port, random_rows(0, COUNTER, 5))


def test_chip_that_differs_from_the_model(flashed, monkeypatch):
    monkeypatch.setattr(session, "fingerprint", lambda network: protocol.fingerprint(COUNTER))
    bit = replace(COUNTER.neurons["bit3"], threshold=2)
    other = replace(COUNTER, neurons={**COUNTER.neurons, "bit3": bit})
    message = r"in row 8, the board gives 'q\[3\]' = 1, but the model gives 0"
    with flashed() as board, serial_port(board) as port, pytest.raises(BoardDiffers, match=message) as error:
        Simulator(other, "board", port=port).run(np.ones((12, 1), np.uint8))
    assert error.value.exit_status == 1


@pytest.mark.parametrize(
    ("device", "message"),
    [
        (lambda data: b"", "no reply in 1 s at 115200 baud. Flash the design with --serial"),
        (lambda data: data, "not those of a design flashed with --serial"),
        (lambda data: b"login: " * len(data), "not those of a design flashed with --serial"),
    ],
    ids=["silent", "loopback", "talkative"],
)
def test_port_with_no_link_behind_it(device, message):
    with serial_port(device) as port, pytest.raises(ToolError, match=message):
        on_board(COUNTER, port, random_rows(0, COUNTER, 5), timeout=1)


def test_command_line(flashed, cli, tmp_path):
    (tmp_path / "presses.csv").write_text("c\n1\n0\n1\n1\n")
    (tmp_path / "toggles.csv").write_text("t\n1\n")
    with flashed() as board, serial_port(board) as port:
        run = cli("sim", "counter:4", "--input", "presses.csv", "--engine", "board", "--port", port)
        wrong = cli("sim", "toggle", "--input", "toggles.csv", "--engine", "board", "--port", port)
    assert (run.status, run.out) == (0, "q[0],q[1],q[2],q[3]\n1,0,0,0\n1,0,0,0\n0,1,0,0\n1,1,0,0\n")
    assert wrong.status == 3
    assert "another design" in wrong.err


def test_ports_that_cannot_be_opened(tmp_path):
    rows = random_rows(0, COUNTER, 1)
    with pytest.raises(InputError, match="needs a serial port"):
        Session(COUNTER, port=None)
    with pytest.raises(ToolError, match="absent: there is no such port; connect the board"):
        on_board(COUNTER, tmp_path / "absent", rows)
    (tmp_path / "notes.txt").write_text("kept")
    with pytest.raises(ToolError, match="cannot be opened as a serial port"):
        on_board(COUNTER, tmp_path / "notes.txt", rows)
    assert (tmp_path / "notes.txt").read_text() == "kept"


def test_fingerprint_follows_the_behaviour_and_not_the_name():
    changed = [
        replace(COUNTER, interval=2),
        replace(COUNTER, declared_latency=6),
        replace(COUNTER, outputs=dict(reversed(COUNTER.outputs.items()))),
        replace(COUNTER, neurons={**COUNTER.neurons, "a0": replace(COUNTER.neurons["a0"], init=1)}),
    ]
    assert len({protocol.fingerprint(network) for network in [COUNTER, *changed]}) == 5
    assert protocol.fingerprint(replace(COUNTER, name="other")) == protocol.fingerprint(COUNTER)
