"""A board of one's own: an ECP5 with a clock, two buttons, four LEDs, a serial port and a Pmod socket.

mp-hdl flash boards/latch.json --board boards/my_board.py:MyBoard
"""

from amaranth.build import Attrs, Clock, Connector, Pins, Resource
from amaranth.vendor import LatticePlatform
from amaranth_boards.resources import ButtonResources, LEDResources, UARTResource

LVCMOS33 = Attrs(IO_TYPE="LVCMOS33")


class MyBoard(LatticePlatform):
    device = "LFE5U-25F"
    package = "BG381"
    speed = "6"
    default_clk = "clk25"

    resources = (
        Resource("clk25", 0, Pins("G2", dir="i"), Clock(25e6), LVCMOS33),
        *ButtonResources(pins="R1 T1", invert=True, attrs=Attrs(IO_TYPE="LVCMOS33", PULLMODE="UP")),
        *LEDResources(pins="B2 C2 C1 D2", attrs=LVCMOS33),
        UARTResource(0, rx="M1", tx="L4", attrs=LVCMOS33),
    )
    connectors = (Connector("pmod", 0, "B11 C11 A10 A11 - - A9 B10 B9 C10 - -"),)

    # The bitstream's path is added to the end of each command.
    load_volatile = "openFPGALoader -c ft2232 -m"
    load_persistent = "openFPGALoader -c ft2232 -f"
