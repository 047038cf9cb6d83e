"""Serial mode: the choice of the UART's pins and of its rate."""

from collections.abc import Mapping
from functools import partial

from ..dataflow.chain import Dataflow
from ..errors import InputError, counted
from ..host.protocol import DEFAULT_BAUD, checked_baud
from ..ir.hardware_options import HardwareOptions
from ..ir.network import Network
from ..ir.rates import in_hertz
from .assignment import RX, TX, PinAssignment
from .board import Board
from .layout import Layout
from .link import SerialLink
from .options import BoardOptions
from .uart import MIN_CYCLES_PER_BIT

_BAUD_TOLERANCE = 0.02
_USUAL_BAUDS = (3_000_000, 2_000_000, 1_000_000, 500_000, 230_400, 115_200, 57_600, 9600, 1200, 300)


def serial_layout(
    network: Network,
    board: Board,
    options: BoardOptions,
    shape: HardwareOptions,
    dataflow: Dataflow | None,
    known_as: Network | None,
) -> Layout:
    if not board.clock_balls:
        raise InputError(
            f"{board.name} runs on the oscillator in its chip, which is too inexact for a serial line; "
            "for --serial, describe it as a board of your own whose default_clk is a crystal oscillator"
        )
    assignment = _assign_pins(board, options.pins)
    baud = checked_baud(options.baud)
    cycles = _cycles_per_bit(board, baud)
    if cycles is None:
        usable = ", ".join(str(usual) for usual in _USUAL_BAUDS if _cycles_per_bit(board, usual))
        raise InputError(
            f"the {in_hertz(board.clock_hz)} clock of {board.name} cannot make {baud} baud; "
            f"these rates suit it: {usable or 'none'}"
        )
    baud_option = "" if baud == DEFAULT_BAUD else f" --baud {baud}"
    notes = {"link": f"{baud} baud, for: mp-hdl sim DESIGN --engine board --port PORT{baud_option}"}
    if dataflow:
        notes["folding"] = f"a sample in {counted(dataflow.interval, 'tick')}"
    return Layout(
        network=network,
        board=board,
        options=options,
        shape=shape,
        make_core=partial(
            SerialLink, network, cycles, plain=shape.plain, dataflow=dataflow, known_as=known_as
        ),
        pins=assignment.in_order(),
        fixed=assignment.fixed_levels(),
        notes=notes,
        dataflow=dataflow,
    )


def _assign_pins(board: Board, chosen: Mapping[str, str]) -> PinAssignment:
    assignment = PinAssignment(board, [RX, TX], chosen)
    for terminal, pin in zip((RX, TX), board.uart or (None, None), strict=True):
        if terminal not in assignment.pins:
            if pin is None:
                raise InputError(
                    f"{board.name} has no serial port; wire a USB serial adapter to two pins, and name them "
                    f"with --pin {RX}=PIN --pin {TX}=PIN"
                )
            assignment.place(terminal, pin)
    return assignment


def _cycles_per_bit(board: Board, baud: int) -> int | None:
    """None if the board's clock cannot make this rate."""
    cycles = round(board.clock_hz / baud)
    fits = cycles >= MIN_CYCLES_PER_BIT and abs(cycles * baud / board.clock_hz - 1) <= _BAUD_TOLERANCE
    return cycles if fits else None
