"""`verify`: the links to prove, from the source to the netlist."""

import time
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from .._support.progress import log
from ..clocking.module import meet_clock
from ..errors import InputError, located
from ..formats.verilog.source import VerilogSource
from ..frontends.netlists import takes_falling_edge
from ..ir.hardware_options import HardwareOptions, model_to_fold
from ..ir.interface import Interface
from ..ir.network import Network
from ..limits import VERIFY_SECONDS, check_timeout
from ..loading import Design, load
from ..rtl.convert import verilog_text
from ..rtl.hardware import Hardware, hardware_for
from ..targets import target_named
from ..toolchain.flow import MappedNetlist
from ..toolchain.processes import awaited, background
from ..toolchain.tools import prepare, require_tool
from ..verification.proof.answers import source_link
from ..verification.proof.deadline import OutOfTime, within
from ..verification.proof.hardware import NETLIST_CLAIM, RTL_CLAIM, netlist_link, rtl_link
from ..verification.proof.machine import Machine
from ..verification.proof.readback import Rtl, read_module
from ..verification.proof.results import Link, Verification
from .comparison import compare, grade
from .folding import real_samples, verify_folded
from .links import late_link, prove_links, with_edges

_SOURCE_CLAIM = "source = network"


def verify(
    design: Design,
    other: Design | None = None,
    *more: Design,
    timeout: float = VERIFY_SECONDS,
    by_position: bool = False,
    hardware: Hardware | None = None,
    verilog: Path | str | None = None,
    rtl: Machine | None = None,
    netlist: MappedNetlist | None = None,
    samples: Any = None,
    **options: Any,
) -> Verification:
    """Prove that a design's source, network, RTL and netlist are equal; or that it answers as `other` does.

    `timeout` is in seconds, for everything. The options of `HardwareOptions` choose the RTL; with no
    `family`, the portable RTL is synthesized for iCE40. A given `verilog` (its text, or a `Path`), its
    read-back `rtl` or a `netlist` is checked in place of a new one. A given `hardware` takes the place of
    those options: the Verilog is written from it, and the proof takes it as hints that it checks.
    `by_position` pairs two designs' ports in order, not by name.
    A folded or convolutional model is simulated, on `samples` too, and then proved block by block.
    With `more` designs, each is compared with the first, and the result is that of `grade`.
    The other options are those of `load`, for all designs.
    """
    check_timeout(timeout)
    shape, options = HardwareOptions.split(options)
    if hardware and (given := shape.given()):
        raise InputError(f"given hardware has its own {given[0]}, so give only one of the two")
    if other is None:
        if by_position:
            raise InputError("--by-position pairs the ports of two designs, but only one was given")
        target = hardware.plan.target if hardware else target_named(shape.family)
        if target.nextpnr and not netlist:
            require_tool(target.nextpnr)
        prepare("yosys")
        deadline = time.monotonic() + timeout
        try:
            network = within(timeout, lambda: load(design, **options))
            if shape.clock:
                closure, made = within(deadline - time.monotonic(), partial(meet_clock, network, shape))
                log.info("%s.", closure)
                hardware, network = made.hardware, made.hardware.network
                netlist = netlist or (made.netlist if verilog is None else None)
        except OutOfTime:
            return Verification(
                tuple(late_link(claim, timeout) for claim in (_SOURCE_CLAIM, RTL_CLAIM, NETLIST_CLAIM))
            )
        is_folded = bool(hardware.dataflow if hardware else model_to_fold(network, shape))
        real = real_samples(network, samples, is_folded=is_folded)
        if is_folded:
            hardware = hardware or hardware_for(network, shape)
            if isinstance(verilog, Path):
                with located(verilog):
                    verilog = VerilogSource(verilog).text
            return verify_folded(hardware, verilog or verilog_text(hardware), real, timeout)
        with background() as tools:
            levels = _Levels(network, shape, hardware, verilog, options.get("top"), rtl, netlist, tools)
            return prove_links(levels.proofs(), deadline, timeout)
    if given := shape.given():
        raise InputError(f"two designs are compared as networks, so they take no --{given[0]}")
    if hardware or verilog is not None or rtl or netlist:
        raise InputError("two designs are compared as networks, so they take no Verilog or netlist")
    if samples is not None:
        raise InputError("two designs are compared for all inputs, so they take no --samples")
    if more:
        return grade(design, [other, *more], timeout=timeout, by_position=by_position, **options)
    return Verification((compare(design, other, timeout, by_position, **options),))


class _Levels:
    """A network's plan, RTL and netlist, each made once when first needed, and so within the time limit."""

    def __init__(
        self,
        network: Network,
        shape: HardwareOptions,
        hardware: Hardware | None,
        verilog: Path | str | None,
        top: str | None,
        rtl: Machine | None,
        netlist: MappedNetlist | None,
        tools: Executor,
    ) -> None:
        self._tools = tools
        self.network, self._shape, self._hardware = network, shape, hardware
        self._verilog, self._top, self._rtl = verilog, top, rtl
        self._netlist = tools.submit(lambda: netlist) if netlist else None

    def proofs(self) -> dict[str, Callable[[], Link]]:
        return {
            _SOURCE_CLAIM: self.source_link,
            RTL_CLAIM: self.rtl_link,
            NETLIST_CLAIM: lambda: netlist_link(self.network, self.rtl(), self.netlist(), self.interface()),
        }

    def source_link(self) -> Link:
        link = source_link(_SOURCE_CLAIM, self.network)
        return with_edges(link, {"the source": takes_falling_edge(self.network), "the RTL": False})

    def rtl_link(self) -> Link:
        rtl, hardware = self.rtl(), self.hardware()
        return rtl_link(self.network, rtl, hardware.plan, hardware.interface, hardware.schedule)

    def interface(self) -> Interface:
        return self.hardware().interface

    def hardware(self) -> Hardware:
        if self._hardware is None:
            self._hardware = hardware_for(self.network, self._shape)
        return self._hardware

    def rtl(self) -> Machine:
        if self._rtl is None:
            written = self._written()
            # Reading may find that the text is SystemVerilog, and then its synthesis must start again.
            early = written.source.system_verilog
            self._rtl = written.machine()
            if written.source.system_verilog != early:
                self._synthesize(written)
        return self._rtl

    def netlist(self) -> Machine:
        if self._netlist is None:
            self._written()
        assert self._netlist
        return read_module(awaited(self._netlist).module, self.network, self.interface())

    def _written(self) -> Rtl:
        """The Verilog to read back. This also starts its synthesis, which goes on while the RTL is proved."""
        if self._verilog is None:
            self._verilog = verilog_text(self.hardware())
        with located(self._verilog) if isinstance(self._verilog, Path) else nullcontext():
            written = Rtl(self._verilog, self.network, self._top, self.interface())
        if self._netlist is None:
            self._synthesize(written)
        return written

    def _synthesize(self, rtl: Rtl) -> None:
        target = self._hardware.plan.target if self._hardware else target_named(self._shape.family)
        arguments = rtl.source.text, target, rtl.top, rtl.source.system_verilog
        self._netlist = self._tools.submit(MappedNetlist.synthesize, *arguments)
