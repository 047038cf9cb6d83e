"""The three proofs of one design: its source against its network, then its RTL, then its netlist."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import nullcontext
from pathlib import Path

from ..errors import located
from ..frontends.netlists import takes_falling_edge
from ..toolchain.flow import MappedNetlist
from ..toolchain.processes import awaited
from ..verification.proof.answers import source_link
from ..verification.proof.hardware import NETLIST_CLAIM, RTL_CLAIM, netlist_link, rtl_link
from ..verification.proof.machine import Machine
from ..verification.proof.readback import Rtl, read_module
from ..verification.proof.results import Link
from .implementation import Implementation
from .links import with_edges

_SOURCE_CLAIM = "source = network"
CLAIMS = (_SOURCE_CLAIM, RTL_CLAIM, NETLIST_CLAIM)


class Levels:
    """The RTL and the netlist are made when a proof first needs them, and so within its time limit.

    A user's `verilog`, with its `top` module, is proved in place of the design's own. A caller that already
    has the design's read-back `rtl` and its `netlist` gives those. Synthesis runs on `tools`.
    """

    def __init__(
        self,
        design: Implementation,
        tools: Executor,
        *,
        verilog: Path | str | None = None,
        top: str | None = None,
        rtl: Machine | None = None,
        netlist: Future[MappedNetlist] | None = None,
    ) -> None:
        self._design, self._network, self._tools = design, design.network, tools
        self._verilog, self._top = verilog, top
        self._rtl, self._netlist = rtl, netlist

    def proofs(self) -> dict[str, Callable[[], Link]]:
        return dict(zip(CLAIMS, (self._source_link, self._rtl_link, self._netlist_link), strict=True))

    def _source_link(self) -> Link:
        link = source_link(_SOURCE_CLAIM, self._network)
        return with_edges(link, {"the source": takes_falling_edge(self._network), "the RTL": False})

    def _rtl_link(self) -> Link:
        rtl, hardware = self._read_back(), self._design.hardware
        return rtl_link(self._network, rtl, hardware.plan, hardware.interface, hardware.schedule)

    def _netlist_link(self) -> Link:
        rtl, interface = self._read_back(), self._design.hardware.interface
        assert self._netlist
        netlist = read_module(awaited(self._netlist).module, self._network, interface)
        return netlist_link(self._network, rtl, netlist, interface)

    def _read_back(self) -> Machine:
        """The Verilog's logic. This also starts its synthesis, which goes on while the RTL is proved."""
        if self._rtl is None:
            verilog = self._design.verilog if self._verilog is None else self._verilog
            with located(verilog) if isinstance(verilog, Path) else nullcontext():
                written = Rtl(verilog, self._network, self._top, self._design.hardware.interface)
            if self._netlist is None:
                self._synthesize(written)
            # Reading may find that the text is SystemVerilog, and then its synthesis must start again.
            was_system_verilog = written.source.system_verilog
            self._rtl = written.machine()
            if written.source.system_verilog != was_system_verilog:
                self._synthesize(written)
        return self._rtl

    def _synthesize(self, rtl: Rtl) -> None:
        if self._verilog is None:
            self._netlist = self._tools.submit(self._design.netlist)
        else:
            arguments = rtl.source.text, self._design.target, rtl.top, rtl.source.system_verilog
            self._netlist = self._tools.submit(MappedNetlist.synthesize, *arguments)
