"""Meeting a clock with a module by itself, measured as `synth` measures it."""

from dataclasses import replace
from typing import NamedTuple

from ..dataflow.chain import Dataflow
from ..errors import InputError
from ..ir.hardware_options import HardwareOptions
from ..ir.network import Network
from ..rtl.convert import verilog_text
from ..rtl.hardware import Hardware, hardware_for
from ..targets import FAMILIES, target_named
from ..toolchain.critical_path import critical_path
from ..toolchain.flow import MappedNetlist, Routed
from ..toolchain.plans import DoesNotFit
from ..toolchain.reports import clock_rate
from ..toolchain.tools import require_tool
from .ladders import Rung, ladder_for, why_fixed
from .paths import dataflow_labels, described, network_labels
from .search import Closure, Timing, close_timing

_FULLEST = 0.6  # Of a chip's cells. Above that, wires take long ways round, so a larger chip is faster.


class Measured(NamedTuple):
    """A module, and all that the tools made of it."""

    hardware: Hardware
    verilog: str
    netlist: MappedNetlist
    routed: Routed


def meet_clock(
    network: Network, options: HardwareOptions, dataflow: Dataflow | None
) -> tuple[Closure, Measured]:
    """The least pipelined hardware that meets `options.clock`. With no family, that is on an iCE40."""
    hertz, target = options.clock_hz, target_named(options.family)
    assert hertz
    if not target.nextpnr:
        timed = [name for name in FAMILIES if target_named(name).nextpnr]
        raise InputError(
            f"--clock needs nextpnr's timing, but only the vendor's tools can time a {target.family} chip; "
            f"pipeline it with --stages, or take one of the families {', '.join(timed)}"
        )
    require_tool(target.nextpnr)
    unclocked = replace(options, clock=None)
    ladder = ladder_for(network, dataflow, target, options)
    fixed = None if dataflow else why_fixed(network, options)
    return close_timing(ladder, lambda rung: measured(rung, unclocked), hertz, fixed)


def measured(rung: Rung, options: HardwareOptions) -> tuple[Timing, Measured]:
    hardware = hardware_for(rung.network, options, rung.dataflow)
    verilog, target = verilog_text(hardware), hardware.plan.target
    netlist = MappedNetlist.synthesize(verilog, target)
    roomy = [chip for chip in target.chips if netlist.cells <= _FULLEST * chip.cells]
    chip, log = netlist.route_on(roomy or target.chips[-1:])
    if chip is None:
        raise DoesNotFit(
            f"{rung.network.name} takes {netlist.cells:,} logic cells and {netlist.block_rams:,} block RAMs, "
            f"and is too large or too densely wired for the {target.chips[-1].name}"
            + ("" if options.family else "; give --clock the --family of your chip")
        )
    interface = hardware.interface
    if rung.dataflow:
        labels = dataflow_labels(rung.dataflow, "model_")
    else:
        labels = network_labels(hardware.plan.network, interface.names)
    labels[interface.reset] = "the reset"
    if interface.enable:
        labels[interface.enable] = "the clock enable"
    path = described(critical_path(log, netlist.module), labels, "the control logic")
    mhz = clock_rate(log)
    return Timing(chip.name, mhz, path), Measured(hardware, verilog, netlist, Routed(chip, mhz))
