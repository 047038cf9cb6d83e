"""From Verilog to a netlist, and from a netlist to its area and clock rate."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any

from .families import Chip, Family
from .tools import run_tool, run_yosys, workspace


@dataclass(frozen=True)
class Netlist:
    """A synthesized module, in Yosys's JSON form. Its clock is the port `clk`."""

    family: Family
    module: dict[str, Any]

    @classmethod
    def synthesize(cls, verilog: str, top: str, family: Family) -> "Netlist":
        """`top` goes into a script, so it must be a plain Verilog identifier."""
        script = f"read_verilog design.v; hierarchy -top {top}; rename -top top; {family.synthesis} -top top"
        with workspace({"design.v": verilog}) as folder:
            run_yosys(f"{script}; json -o design.json top", folder, doing="Synthesizing")
            return cls(family, json.loads((folder / "design.json").read_bytes())["modules"]["top"])

    def count(self, kind: str) -> int:
        """The number of cells whose type holds `kind`, such as "LUT" or "FF"."""
        return sum(kind in cell["type"] for cell in self.module["cells"].values())

    @cached_property
    def cells(self) -> int:
        """Logic cells after packing."""
        return self._packed_cells(self.module)

    @cached_property
    def chip(self) -> Chip | None:
        """The smallest chip that holds the design and the registers around it."""
        needed = self.cells + sum(len(port["bits"]) for port in self.module["ports"].values())
        return next((chip for chip in self.family.chips if needed <= chip.cells), None)

    def mhz(self, seed: int = 1) -> float | None:
        """The routed clock rate with a register on every port; None if no chip fits or no path is timed."""
        if self.chip is None:
            return None
        options = ["--seed", str(seed), "--timing-allow-fail"]
        log = self._nextpnr(self._between_registers(), self.chip, options, "Placing and routing")
        rates = re.findall(r"Max frequency for clock .*: ([0-9.]+) MHz", log)
        return float(rates[-1]) if rates else None

    def _packed_cells(self, module: dict[str, Any]) -> int:
        log = self._nextpnr(module, self.family.chips[-1], ["--pack-only"], "Packing")
        return int(re.findall(rf"{self.family.cell}: +(\d+)/", log)[-1])

    def _nextpnr(self, module: dict[str, Any], chip: Chip, options: list[str], doing: str) -> str:
        with workspace({"design.json": json.dumps({"modules": {"top": module}})}) as folder:
            arguments = [*chip.options, "--json", "design.json", "--top", "top", *options]
            return run_tool(self.family.nextpnr, arguments, folder, doing=doing)

    def _between_registers(self) -> dict[str, Any]:
        """The module with a shift register on its inputs, so that their paths are timed and need one pin."""
        ports, cells, flip_flop = self.module["ports"], dict(self.module["cells"]), self.family.flip_flop
        nets = (
            bit for net in self.module["netnames"].values() for bit in net["bits"] if isinstance(bit, int)
        )
        fresh = count(max(nets) + 1)

        def register(data: int, output: int) -> int:
            cells[f"$port_register{output}"] = {
                "type": flip_flop.cell,
                "parameters": dict(flip_flop.parameters),
                "port_directions": {flip_flop.clock: "input", flip_flop.data: "input", "Q": "output"},
                "connections": {flip_flop.clock: ports["clk"]["bits"], flip_flop.data: [data], "Q": [output]},
            }
            return output

        def bits(direction: str) -> list[int]:
            chosen = (
                port for name, port in ports.items() if port["direction"] == direction and name != "clk"
            )
            return [bit for port in chosen for bit in port["bits"] if isinstance(bit, int)]

        serial = last = next(fresh)
        for bit in bits("input"):
            last = register(last, bit)
        registered = {cell["connections"]["Q"][0] for cell in cells.values() if "FF" in cell["type"]}
        for bit in sorted(set(bits("output")) - registered):
            register(bit, next(fresh))
        pins = {"clk": ports["clk"], "$serial": {"direction": "input", "bits": [serial]}}
        return self.module | {"ports": pins, "cells": cells}
