"""Whether a trained model is folded for a board, and how far."""

from ..dataflow.chain import Dataflow
from ..dataflow.choice import folded
from ..dataflow.estimate import unrolled_cells
from ..dataflow.fit import Room, fitted
from ..errors import InputError
from ..ir.hardware_options import HardwareOptions, model_to_fold
from ..ir.network import Network
from ..targets import target_named
from ..toolchain.plans import DoesNotFit
from .board import Board

_LINK_CELLS = 230  # The panel takes about as many.
# The share of a chip's cells to fill. It allows for the estimate's error, and a large chip runs out of wires.
_SMALL_SHARE, _LARGE_SHARE, _LARGE_CELLS = 0.85, 0.6, 20_000
# The most that is chosen unasked. On an ECP5-85F, a folded model of 33,000 routes, and one of 50,000 not.
_MOST_CHOSEN_CELLS = 34_000


def dataflow_for_board(network: Network, board: Board, options: HardwareOptions) -> Dataflow | None:
    """The fastest form that fits beside the serial link. None is one network of neurons, with no folding."""
    must_fold, model = model_to_fold(network, options), network.model
    if model is None:
        return None
    target = target_named(board.family)
    if board.logic_cells is None:  # The chip's size is not known.
        return folded(model, target, options.interval) if must_fold else None
    share = _LARGE_SHARE if board.logic_cells > _LARGE_CELLS else _SMALL_SHARE
    cells = int(board.logic_cells * share) - _LINK_CELLS - len(network.outputs)
    if not must_fold and (options.plain or unrolled_cells(model, target) + len(network.inputs) <= cells):
        return None
    if not options.interval:
        cells = min(cells, _MOST_CHOSEN_CELLS)
    room = Room(max(cells, 1), board.block_rams, board.clock_hz / 1e6)
    try:
        return fitted(model, target, room, options.interval)
    except InputError as error:
        raise does_not_fit(network, board, error) from None


def does_not_fit(network: Network, board: Board, cause: Exception) -> DoesNotFit:
    return DoesNotFit(f"{network.name} does not fit {board.name} ({board.chip}): {cause}")
