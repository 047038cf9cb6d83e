"""From Verilog to a netlist, and from a netlist to its area and clock rate."""

import json
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from ..ir.target import Chip, Target
from .reports import clock_rate, logic_use, ran_out_of_room
from .routing import LOG, Congested, place_and_route
from .tools import ToolFailure, require_tool, run_tool, run_yosys, workspace

# ABC's check of its own mapping can take ten times as long as all the rest. The proofs cover that netlist.
_NO_SELF_CHECK = "scratchpad -set abc9.verify 0"
# Yosys merges a tree of sums into one compressor, and no solver can match a wide one with its RTL. So the
# adder of each of a plain neuron's partial sums is made a cell of its own first. They are found by name:
# with `keep` on a sum that has constant bits, Yosys 0.72 makes a wrong netlist.
_KEEP_SUMS = "techmap -max_iter 1 w:*_part* %ci*:+$add[Y] t:$add %i; "
_DESIGN = ("--json", "design.json", "--top", "top")


class Routed(NamedTuple):
    """`chip` is None where no chip holds the design. `mhz` is None then, and where no path is timed."""

    chip: Chip | None
    mhz: float | None


@dataclass(frozen=True)
class MappedNetlist:
    """A synthesized module, in Yosys's JSON form. Its clock is the port `clk`, or else `aclk`."""

    target: Target
    module: dict[str, Any]

    @classmethod
    def synthesize(
        cls, verilog: str, target: Target, top: str | None = None, system_verilog: bool = False
    ) -> "MappedNetlist":
        """`top` is needed only if several modules could be the top."""
        if target.nextpnr:
            require_tool(target.nextpnr)
        choice = "-auto-top" if top is None else f"-top \\{top}"
        language = "-sv" if system_verilog else ""
        kept = _KEEP_SUMS if "_part0" in verilog else ""
        script = (
            f"{_NO_SELF_CHECK}; read_verilog {language} design.v; hierarchy {choice}; "
            f"rename -top top; {kept}"
            f"{target.synthesis} {target.no_pads} -top top; json -o design.json top"
        )
        with workspace({"design.v": verilog}) as folder:
            run_yosys(script, folder, doing="Synthesizing")
            return cls(target, json.loads((folder / "design.json").read_bytes())["modules"]["top"])

    def count(self, kind: str) -> int:
        """The number of cells whose type's name contains `kind`, such as "LUT"."""
        return sum(kind in cell["type"] for cell in self.module["cells"].values())

    @property
    def flip_flops(self) -> int:
        return self.count(self.target.flip_flop.kind)

    @property
    def block_rams(self) -> int:
        kinds = self.target.resources.block_cells
        return sum(size * self.count(kind) for kind, size in kinds.items())

    @cached_property
    def cells(self) -> int:
        """Logic cells after packing."""
        if not self.target.chips:
            in_rams = sum(
                luts * self.count(kind) for kind, luts in self.target.resources.lut_ram_cells.items()
            )
            return sum(map(self.count, self.target.logic_cells)) + in_rams
        assert self.target.nextpnr
        with self._workspace(self.module) as folder:
            arguments = [*self.target.chips[-1].options, *_DESIGN, "--pack-only"]
            log = run_tool(self.target.nextpnr, arguments, folder, doing="Packing")
        return logic_use(log, self.target).needed

    def route(self, seed: int = 1) -> Routed:
        """Place and route on the smallest chip that holds the design, with a register on every port."""
        chip, log = self.route_on(self.target.chips, seed)
        return Routed(chip, clock_rate(log))

    def route_on(self, chips: Sequence[Chip], seed: int = 1) -> tuple[Chip | None, str]:
        """The first of these chips that holds the design, and nextpnr's log."""
        ports = sum(len(port["bits"]) for port in self.module["ports"].values())
        for chip in chips:
            if self.cells + ports <= chip.cells and self.flip_flops + ports <= chip.flip_flops:
                try:
                    return chip, self._routed_on(chip, seed)
                except Congested:
                    continue
                except ToolFailure as failure:
                    if not ran_out_of_room(failure.output):
                        raise
        return None, ""

    def _routed_on(self, chip: Chip, seed: int) -> str:
        arguments = [*chip.options, *_DESIGN, "--quiet", "--log", LOG]
        arguments += ["--seed", str(seed), "--timing-allow-fail"]
        # The second router can fail to reach the clock network from an arbitrary pin.
        pinned = ["--lpf", "clock.lpf", "--lpf-allow-unconstrained"] if self.target.clock_pin else []
        with self._workspace(self._between_registers()) as folder:
            return place_and_route(
                self.target,
                arguments,
                folder,
                cells=self.cells,
                flip_flops=self.flip_flops,
                for_router2=pinned,
            )

    def _workspace(self, module: dict[str, Any]) -> AbstractContextManager[Path]:
        if self.target.no_pads:  # Yosys added no pads, so nextpnr gets no ports.
            module = module | {"ports": {}}
        design = {"modules": {"top": module}}
        return workspace({"design.json": json.dumps(design), "clock.lpf": f"{self.target.clock_pin}\n"})

    def _between_registers(self) -> dict[str, Any]:
        """The module with a shift register on its inputs, so that their paths are timed and need one pin."""
        ports, cells, flip_flop = self.module["ports"], dict(self.module["cells"]), self.target.flip_flop
        clock = "clk" if "clk" in ports else "aclk"
        nets = (
            bit for net in self.module["netnames"].values() for bit in net["bits"] if isinstance(bit, int)
        )
        fresh = count(max(nets) + 1)

        def register(data: int, output: int) -> int:
            cells[f"$port_register{output}"] = {
                "type": flip_flop.cell,
                "parameters": dict(flip_flop.parameters),
                "port_directions": {flip_flop.clock: "input", flip_flop.data: "input", "Q": "output"},
                "connections": {flip_flop.clock: ports[clock]["bits"], flip_flop.data: [data], "Q": [output]},
            }
            return output

        def bits(direction: str) -> list[int]:
            chosen = (
                port for name, port in ports.items() if port["direction"] == direction and name != clock
            )
            return [bit for port in chosen for bit in port["bits"] if isinstance(bit, int)]

        serial = last = next(fresh)
        for bit in bits("input"):
            last = register(last, bit)
        registered = {
            cell["connections"]["Q"][0] for cell in cells.values() if flip_flop.kind in cell["type"]
        }
        for bit in sorted(set(bits("output")) - registered):
            register(bit, next(fresh))
        pins = {"clk": ports[clock], "$serial": {"direction": "input", "bits": [serial]}}
        return self.module | {"ports": pins, "cells": cells}
