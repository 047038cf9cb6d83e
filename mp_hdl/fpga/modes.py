"""From a design, a board and options to a layout, in panel mode or in serial mode."""

from typing import Any

from ..dataflow.chain import Dataflow
from ..errors import InputError
from ..ir.hardware_options import HardwareOptions
from ..ir.network import Network
from ..ir.options import Options
from ..loading import Design, load
from .board import Board, board_named
from .fitting import dataflow_for_board
from .layout import Layout
from .options import BoardOptions
from .panel_mode import panel_layout
from .serial_mode import serial_layout


def wire(design: Design, board: str | Board, **options: Any) -> Layout:
    """Choose the pins, and check the options: those of `load`, `HardwareOptions` and `BoardOptions`.

    This builds nothing.
    """
    shape, options = HardwareOptions.split(options)
    loading, options = Options.split(options)
    board_options, board = BoardOptions(**options), board_named(board)
    shape = shape.on_board(board.name, board.family)
    if shape.clock and not board.open_tools:
        raise InputError(
            f"--clock needs nextpnr's timing, but only {board.toolchain} can time {board.name}; "
            "pipeline it with --stages"
        )
    network = load(design, **loading)
    if shape.name:
        network = network.renamed(shape.name)
    if dataflow := dataflow_for_board(network, board, shape):
        Options(**loading).check_can_fold(network)
    return lay_out(network, board, board_options, shape, dataflow)


def lay_out(
    network: Network,
    board: Board,
    options: BoardOptions,
    shape: HardwareOptions,
    dataflow: Dataflow | None,
    *,
    known_as: Network | None = None,
) -> Layout:
    """If `network` was pipelined for a clock, `known_as` is the original, which the host loads."""
    if dataflow and (name := options.first_panel_option()):
        raise InputError(
            f"--{name} is for panel mode, but {network.name} is folded, so it uses the serial link"
        )
    if dataflow or options.serial:
        return serial_layout(network, board, options, shape, dataflow, known_as)
    return panel_layout(network, board, options, shape)
