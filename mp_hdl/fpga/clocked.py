"""Meeting a clock with all that goes onto a board: the network, and the panel or the link around it."""

from dataclasses import replace

from ..clocking.ladders import Rung, ladder_for, why_fixed
from ..clocking.paths import dataflow_labels, described, network_labels
from ..clocking.search import Timing, close_timing
from ..ir.rtl_names import member_names
from ..targets import target_named
from ..toolchain.plans import TooSlow
from .layout import Layout
from .modes import lay_out
from .top import build_top


def clocked(given: Layout) -> Layout:
    """The layout, pipelined until it meets `shape.clock` and the board's clock, with that build in it."""
    board, shape = given.board, given.shape
    if not shape.clock_hz or given.closure:
        return given
    hertz = max(shape.clock_hz, board.clock_hz)

    def measure(rung: Rung) -> tuple[Timing, Layout]:
        known_as = None if rung.network is given.network else given.network
        layout = lay_out(rung.network, board, given.options, shape, rung.dataflow, known_as=known_as)
        try:
            files, built = build_top(layout, hertz)
        except TooSlow as miss:
            if rung.dataflow:
                labels = dataflow_labels(rung.dataflow, "model.")
            else:
                labels = network_labels(rung.network, member_names(rung.network), "network.")
            return Timing(board.chip, miss.mhz, described(miss.path, labels, "the panel or link")), layout
        return Timing(board.chip, built.mhz, ""), replace(layout, built=(files, built))

    ladder = ladder_for(given.network, given.dataflow, target_named(board.family), shape)
    fixed = None if given.dataflow else why_fixed(given.network, shape)
    closure, layout = close_timing(ladder, measure, hertz, fixed)
    return replace(layout, closure=closure)
