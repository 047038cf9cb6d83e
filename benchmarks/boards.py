"""Builds a counter for every listed board, or for those named, and prints its fit, clock rate and time.

python benchmarks/boards.py [--serial] [BOARD ...]
"""

import argparse
import sys
import time
from tempfile import TemporaryDirectory

from mp_hdl import Error
from mp_hdl.fpga import Board, board_named, build_bitstream, list_boards


def missing_pins(board: Board, serial: bool) -> dict[str, str]:
    """Connector pins for what the board lacks."""
    taken = {pin.ball for pin in board.pins.values() if pin.resource}
    free = {pin.ball: pin.name for pin in board.pins.values() if pin.ball not in taken}
    if serial:
        lacking = [] if board.uart else ["serial.rx", "serial.tx"]
    else:
        lacking = ["c"] * (not board.buttons + board.switches) + ["q"] * (not board.leds)
    # The Fomu PVT has no connector, only pads to touch.
    return dict(zip(lacking, [*free.values(), "touch_0", "touch_1"], strict=False))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("boards", nargs="*")
    parser.add_argument("--serial", action="store_true")
    args = parser.parse_args()
    failures = 0
    for board in map(board_named, args.boards) if args.boards else list_boards():
        design, started = f"counter:{min(4, len(board.leds) or 1)}", time.perf_counter()
        try:
            with TemporaryDirectory() as folder:
                pins = missing_pins(board, args.serial)
                built = build_bitstream(design, board, folder, serial=args.serial, pins=pins)
                size = built.path.stat().st_size
            result = (
                f"{built.cells:4} of {built.capacity:5} cells  {built.mhz:5.1f} MHz for "
                f"{built.clock_mhz:5.1f}  {size:8} bytes  {time.perf_counter() - started:4.1f} s"
            )
            if built.capacity != board.logic_cells:
                raise Error(f"{result}, but it is listed with {board.logic_cells} cells")
        except Error as error:
            failures, result = failures + 1, f"FAILED: {error}"
        print(f"{board.name:22} {result}", flush=True)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
