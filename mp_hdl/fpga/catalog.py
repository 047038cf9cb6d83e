"""What is particular to each board, beyond what amaranth-boards describes."""

from collections.abc import Mapping
from typing import NamedTuple


class Traits(NamedTuple):
    """A board of one's own gives any of these as attributes of its class.

    `load_volatile` and `load_persistent` are the commands, less the file, that load the chip's memory and
    the board's flash. `load_note` is shown when loading fails. `add_on` names a list of resources that the
    platform leaves out by default. `reset_button` is a button to reset with, where the platform names none.
    `held_high` are pins to drive to 1, and `active_low` are pins whose inversion the platform omits.
    """

    load_volatile: str | None = None
    load_persistent: str | None = None
    load_note: str = ""
    add_on: str | None = None
    reset_button: str | None = None
    held_high: tuple[str, ...] = ()
    active_low: tuple[str, ...] = ()


def _jtag(options: str, note: str = "") -> Traits:
    return Traits(f"openFPGALoader {options} -m", f"openFPGALoader {options} -f", note)


def _dfu(options: str) -> Traits:
    """Always with the board's USB identity, so that no other device is overwritten."""
    return Traits(None, f"dfu-util {options} -D", "The board must be in its bootloader.")


_ICEPROG = Traits(None, "iceprog")
_ICESPROG = Traits(None, "icesprog -w")
_BLACKICE = Traits(load_note="Copy the bitstream to the serial port of the board's USB1 socket.")
_VERSA = _jtag("-c ft2232", "The JTAG jumpers must bypass the ispCLOCK chip.")

# By the name of the module in amaranth-boards.
TRAITS: Mapping[str, Traits] = {
    "blackice": _BLACKICE,
    "blackice_ii": _BLACKICE,
    "butterstick": _dfu("-d 1209:5af1 -a 0 -R"),
    "colorlight_5a75b_r7_0": _jtag("-c ft232", "The board needs an FT232H cable on its JTAG pads."),
    "ecp5_5g_evn": _jtag("-b ecp5_evn"),
    "ecpix5": _jtag("-b ecpix5"),
    "fomu_hacker": _dfu("-d 1209:5bf0"),
    "fomu_pvt": _dfu("-d 1209:5bf0"),
    "ice40_hx1k_blink_evn": Traits(None, "iCEburn -e -v -w"),
    "ice40_hx8k_b_evn": Traits("iceprog -S", "iceprog", "The jumpers must select SRAM or flash to match."),
    "ice40_up5k_b_evn": _ICEPROG,
    "icebreaker": _ICEPROG._replace(add_on="break_off_pmod"),
    "icebreaker_bitsy": _dfu("-d 1d50:6146 -a 0 -R"),
    "icepi_zero": _jtag("-b icepi-zero", "Older releases of openFPGALoader do not know this board."),
    "icestick": _ICEPROG,
    "icesugar": _ICESPROG,
    "icesugar_nano": _ICESPROG,
    "icesugar_pro": _jtag("-c cmsisdap --vid 0x1d50 --pid 0x602b"),
    "logicbone": _dfu("-d 1d50:615d -a 0 -R"),
    "nandland_go": _ICEPROG,
    "orangecrab_r0_1": _dfu("-d 1209:5af0"),
    "orangecrab_r0_2": _dfu("-d 1209:5af0 -a 0"),
    "supercon19badge": _dfu("-d 1d50:614b -a 0"),
    "tang_nano": _jtag("-b tangnano")._replace(
        load_persistent=None, active_low=("rgb_led_0.r", "rgb_led_0.g", "rgb_led_0.b")
    ),
    "tang_nano_9k": _jtag("-b tangnano9k"),
    "tang_primer_20k": _jtag("-b tangprimer20k"),
    "tinyfpga_bx": Traits(None, "tinyprog -p", "The board must be in its bootloader."),
    # With its GPIO0 low, the ESP32 restarts the board.
    "ulx3s": _jtag("-b ulx3s")._replace(reset_button="button_pwr_0", held_high=("esp32_0.gpio0",)),
    "upduino_v1": _ICEPROG._replace(load_note="The board needs an FTDI cable on its SPI pins."),
    "upduino_v2": _ICEPROG,
    "upduino_v3": _ICEPROG,
    "versa_ecp5": _VERSA,
    "versa_ecp5_5g": _VERSA,
}

# The logic cells that nextpnr can use, by a pattern of the chip's name. The 4K iCE40s and the ECP5-12F have
# the die of the next size up.
LOGIC_CELLS: Mapping[str, int] = {
    r"iCE40LP384": 384,
    r"iCE40..1K": 1280,
    r"iCE40..[48]K": 7680,
    r"iCE40UP": 5280,
    r"iCE5LP": 3520,
    r"LFE5.*-(12|25)F": 24288,
    r"LFE5.*-45F": 43848,
    r"LFE5.*-85F": 83640,
    r"GW1N.*-1C?$": 1152,
    r"GW1N.*-4": 4608,
    r"GW1N.*-9": 8640,
    r"GW2A.*-18": 20736,
}


class PadSettings(NamedTuple):
    """The attributes of a connector's pin: always, and to pull it up or down."""

    standard: Mapping[str, object] = {}
    up: Mapping[str, object] = {}
    down: Mapping[str, object] = {}


PADS: Mapping[str | None, PadSettings] = {
    "ice40": PadSettings({"IO_STANDARD": "SB_LVCMOS"}, {"PULLUP": 1}),
    "ecp5": PadSettings({"IO_TYPE": "LVCMOS33"}, {"PULLMODE": "UP"}, {"PULLMODE": "DOWN"}),
    "gowin": PadSettings({"IO_TYPE": "LVCMOS33"}, {"PULL_MODE": "UP"}, {"PULL_MODE": "DOWN"}),
    "xilinx": PadSettings({"IOSTANDARD": "LVCMOS33"}, {"PULLUP": "TRUE"}, {"PULLDOWN": "TRUE"}),
    None: PadSettings(),
}
