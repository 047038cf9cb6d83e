import re

import pytest

from mp_hdl import InputError, Network, NeuronSpec
from mp_hdl.fpga import wire

ECHO = Network("echo", ["a", "reset"], {"a": "n"}, {"n": NeuronSpec(1, ["a"], ["reset"])})


def lines(design, board, **options):
    return dict(wire(design, board, **options).lines())


def places(design, board, **options):
    return {str(port): pin and pin.name for port, pin in wire(design, board, **options).pins.items()}


def test_default_panel():
    assert lines("counter:2", "icebreaker") == {
        "board": "icebreaker (iCE40UP5K, 12 MHz)",
        "input c": "button_0 (pin 10, active low), one sample a press",
        "output q[0]": "led_0 (pin 11, active low)",
        "output q[1]": "led_1 (pin 37, active low)",
        "panel reset": "button_3 (pin 18)",
        "tick": "6 Hz (latency 3, interval 1)",
    }


def test_inputs_go_on_to_the_switches_and_the_board_has_its_own_reset():
    placed = places("majority:7", "ulx3s-85f", tick="step")
    assert list(placed.values()) == [
        *(f"button_{number}" for number in range(5)),
        *("switch_0", "switch_1", "led_0", "button_5", "button_pwr_0"),
    ]


def test_no_spare_button_leaves_no_reset():
    assert lines("sr-latch", "tang-nano-9k")["panel reset"] == "no pin"


def test_chosen_pins_are_kept_from_the_others():
    pins = {"q[3]": "led_r_0", "c": "~pmod_0:1", "reset": "none"}
    layout = wire("counter:4", "icebreaker", pins=pins)
    assert [pin and pin.ball for pin in layout.pins.values()] == ["4", "37", "26", "27", "11", None]
    button = next(iter(layout.pins.values()))
    assert (button.active_low, button.attrs["PULLUP"]) == (True, 1)
    assert [(pin.name, level) for pin, level in layout.fixed] == [("led_4", 0), ("led_5", 0), ("led_6", 0)]


def test_bus_takes_a_list():
    placed = places("counter:3", "icestick", pins={"c": "pmod_0:1", "q": "none, led_4,led_0"})
    assert list(placed.values()) == ["pmod_0:1", None, "led_4", "led_0", None]


def test_ports_that_share_a_name():
    pins = {"output.a": "led_3", "input.a": "button_2", "reset": "button_1", "panel.reset": "button_0"}
    assert list(places(ECHO, "icebreaker", pins=pins).values()) == [
        "button_2",
        "button_1",
        "led_3",
        "button_0",
    ]


@pytest.mark.parametrize(
    ("design", "tick", "rate"),
    [
        ("sr-latch", None, "2 Hz"),
        ("shift-register:4", None, "2 Hz"),
        ("xor", None, "4 Hz"),
        ("xor", "0.5Hz", "0.5 Hz"),
        ("xor", " 2 hz", "2 Hz"),
        ("xor", 10, "10 Hz"),
        ("xor", "1.5kHz", "1.5 kHz"),
        ("xor", "1mhz", "1 MHz"),
        ("xor", "5MHz", "6 MHz"),
        ("xor", "Full", "12 MHz"),
        ("xor", "step", "one at each press of the step button"),
    ],
)
def test_tick(design, tick, rate):
    assert lines(design, "icebreaker", tick=tick)["tick"].startswith(f"{rate} (")


@pytest.mark.parametrize(("buttons", "note"), [("hold", "1 while held"), ("press", "one sample a press")])
def test_buttons_option(buttons, note):
    assert lines("toggle", "icebreaker", buttons=buttons)["input t"].endswith(note)
    assert lines("sr-latch", "icebreaker", buttons=buttons)["input s"].endswith(note)


def test_stepped_counter_takes_a_button_by_the_press_and_a_switch_by_its_position():
    assert lines("toggle", "ulx3s-85f", tick="step")["input t"].endswith("one sample a press")
    assert lines("toggle", "ulx3s-85f", tick="step", pins={"t": "switch_0"})["input t"].endswith("while held")


def test_serial_mode_takes_any_number_of_ports_and_any_pins():
    assert places("majority:500", "icestick", serial=True) == {
        "serial.rx": "uart_0.rx",
        "serial.tx": "uart_0.tx",
    }
    rx, _ = wire("xor", "orangecrab-r0-2", serial=True, pins={"rx": "io_0:0", "tx": "io_0:1"}).pins.values()
    assert rx.attrs == {"IO_TYPE": "LVCMOS33", "PULLMODE": "UP"}


@pytest.mark.parametrize(
    ("design", "board", "options", "message"),
    [
        (
            "toggle",
            "icestick",
            {},
            "icestick has too few buttons and switches: 0 free, for 1 input bit. Use --pin for other pins "
            "(such as --pin t=pmod_0:1), or --serial for any number of ports",
        ),
        (
            "counter:8",
            "tang-nano-9k",
            {},
            "too few LEDs: 6 free, for 8 output bits. Use --pin for other pins, or",
        ),
        (
            "toggle",
            "icestick",
            {"tick": "step"},
            "no free button for --tick step; give one with --pin panel.step",
        ),
        ("toggle", "icebreaker", {"tick": "fast"}, "--tick must be step, full, or a rate"),
        ("toggle", "icebreaker", {"tick": "1,5Hz"}, "--tick must be step, full, or a rate"),
        ("toggle", "icebreaker", {"tick": "0Hz"}, "from 0.001 Hz to the board's 12 MHz, not '0Hz'"),
        ("toggle", "icebreaker", {"tick": "13MHz"}, "from 0.001 Hz to the board's 12 MHz, not '13MHz'"),
        ("toggle", "icebreaker", {"debounce": float("nan")}, "--debounce must be from 0 to 1000 ms, not nan"),
        ("toggle", "icebreaker", {"pins": {"qq": "led_0"}}, "no port 'qq' to place; did you mean 'q'?"),
        ("toggle", "icebreaker", {"pins": {"q": "led_9"}}, "--pin q=led_9: icebreaker has no pin 'led_9'"),
        ("toggle", "icebreaker", {"pins": {"q": "button_0"}}, "button_0 can only be an input"),
        ("toggle", "icebreaker", {"pins": {"t": "pmod_2:7", "q": "led_2"}}, "is already taken by input.t"),
        ("toggle", "icebreaker", {"pins": {"t": "clk12_0"}}, "is already taken by the clock"),
        ("counter:2", "icebreaker", {"pins": {"q": "led_0"}}, "each bit needs one pin, but 2 bits have 1"),
        ("counter:1", "icebreaker", {"pins": {"q": "led_0", "q[0]": "led_1"}}, "is given a pin twice"),
        (ECHO, "icebreaker", {"pins": {"a": "led_0"}}, "write input.a or output.a"),
        ("toggle", "icebreaker", {"baud": 9600}, "--baud needs --serial"),
        ("toggle", "icebreaker", {"serial": True, "tick": 2}, "--tick is for panel mode"),
        ("toggle", "icebreaker", {"serial": True, "pins": {"q": "led_0"}}, "this mode has no port 'q'"),
        ("toggle", "icebreaker", {"serial": True, "pins": {"tx": "none"}}, "serial.tx needs a pin"),
        ("toggle", "icebreaker", {"serial": True, "baud": 0}, "--baud must be a rate such as 115200, not 0"),
        ("toggle", "icebreaker", {"serial": True, "baud": 3_000_000}, "these rates suit it: 1000000, 500000"),
        ("toggle", "fomu-pvt", {"serial": True}, "no serial port; wire a USB serial adapter to two pins"),
    ],
)
def test_wrong_options(design, board, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        wire(design, board, **options)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--pin", "q"], "--pin must be NAME=PIN, such as q=led_2, not 'q'"),
        (["--pin", "q=led_0", "--pin", "q = led_1"], "--pin places 'q' twice"),
    ],
)
def test_wrong_pin_arguments(cli, arguments, message):
    assert cli("flash", "toggle", "--board", "ulx3s-85f", "--dry-run", *arguments) == (
        2,
        "",
        f"error: {message}\n",
    )
