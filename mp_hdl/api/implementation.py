"""From a design and its options to its hardware, for `build`, `export`, `info`, `synth` and `verify`.

The board, the folding and the clock are settled here, so that all five mean the same module. `info` mostly
needs neither Amaranth nor NumPy, so the modules that use them are imported on use.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ..ir.hardware_options import HardwareOptions, model_to_fold
from ..ir.network import Network
from ..ir.options import Options
from ..ir.target import Target
from ..loading import Design, load
from ..targets import target_named

if TYPE_CHECKING:
    from ..clocking.module import Measured
    from ..clocking.search import Closure
    from ..dataflow.chain import Dataflow
    from ..fpga import Layout
    from ..rtl.hardware import Hardware
    from ..toolchain.flow import MappedNetlist


@dataclass(frozen=True)
class Implementation:
    """A design in the form that its options choose. Its RTL is made on first use.

    A model that is folded or convolutional has a `dataflow`, and a design on a board's pins has a `layout`.
    `closure` says how a clock was met, and `measured` has what the tools made of the module to find that out.
    """

    network: Network
    options: HardwareOptions
    dataflow: Dataflow | None = None
    layout: Layout | None = None
    closure: Closure | None = None
    measured: Measured | None = None

    @property
    def target(self) -> Target:
        return target_named(self.options.family)

    @cached_property
    def hardware(self) -> Hardware:
        from ..rtl.hardware import hardware_for

        if self.measured:
            return self.measured.hardware
        return hardware_for(self.network, replace(self.options, clock=None), self.dataflow)

    @cached_property
    def verilog(self) -> str:
        from ..rtl.convert import verilog_text

        return self.measured.verilog if self.measured else verilog_text(self.hardware)

    def netlist(self) -> MappedNetlist:
        from ..toolchain.flow import MappedNetlist

        return self.measured.netlist if self.measured else MappedNetlist.synthesize(self.verilog, self.target)

    def clocked(self) -> Implementation:
        """The same design, pipelined until it meets `options.clock`. With a clock, this runs nextpnr."""
        if not self.options.clock:
            return self
        if self.layout:
            from ..fpga.clocked import clocked

            return _on_pins(clocked(self.layout))
        from ..clocking.module import meet_clock

        closure, measured = meet_clock(self.network, self.options, self.dataflow)
        network, dataflow = measured.hardware.network, measured.hardware.dataflow
        return Implementation(network, self.options, dataflow, closure=closure, measured=measured)


def implement(design: Design, board: str | None, options: Mapping[str, Any]) -> Implementation:
    """The options are those of `load` and of `HardwareOptions`."""
    return unclocked(design, board, options).clocked()


def unclocked(
    design: Design, board: str | None, options: Mapping[str, Any], wiring: Mapping[str, Any] | None = None
) -> Implementation:
    """The quick part of `implement`, which refuses options that do not go together.

    With `wiring`, which holds keywords of `BoardOptions`, the design is also put on the board's pins.
    """
    shape, loading = HardwareOptions.split(options)
    network = load(design, **loading)
    if shape.name:
        network = network.renamed(shape.name)
    if board is None:
        chosen = Implementation(network, shape, _dataflow(network, shape))
    else:
        chosen = _for_board(network, shape, board, wiring)
    if chosen.dataflow:
        Options(**loading).check_can_fold(network)
    return chosen


def _dataflow(network: Network, shape: HardwareOptions) -> Dataflow | None:
    if not (model := model_to_fold(network, shape)):
        return None
    from ..dataflow.choice import folded

    return folded(model, target_named(shape.family), shape.interval)


def _for_board(
    network: Network, shape: HardwareOptions, name: str, wiring: Mapping[str, Any] | None
) -> Implementation:
    from ..fpga import board_named, wire
    from ..fpga.fitting import dataflow_for_board

    board = board_named(name)
    if wiring is not None:
        return _on_pins(wire(network, board, **asdict(shape), **wiring))
    if not shape.clock:
        shape = shape.on_board(board.name, board.family)
        return Implementation(network, shape, dataflow_for_board(network, board, shape))
    # A board's clock is met by the whole chip, so the design needs the panel or the link around it.
    try:
        return _on_pins(wire(network, board, **asdict(shape)))
    except InputError:  # The board has too few buttons or LEDs. Any other fault is raised again.
        return _on_pins(wire(network, board, **asdict(shape), serial=True))


def _on_pins(layout: Layout) -> Implementation:
    return Implementation(layout.network, layout.shape, layout.dataflow, layout, layout.closure)
