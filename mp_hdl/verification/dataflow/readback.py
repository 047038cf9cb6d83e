"""A dataflow's Verilog as gates and memories, whole or cut at named wires."""

import json
import random
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ..._support.gc import collector_paused
from ...errors import shown
from ...toolchain.tools import run_yosys, workspace
from ..proof.cells import OUTPUT_PINS, WORD_CELLS, Net, Unreadable
from ..proof.machine import Machine
from ..proof.readback import read_cells

Cell = Mapping[str, Any]

TOP = "model_"  # The start of the names of all signals inside.
# A buffer keeps these wires apart from what drives them, so that a proof can cut there.
_CUTS = "w:*_advance w:*_core_x w:*_neuron*_levels w:*_neuron*_weights"
_KEPT_CELLS = " ".join(f"t:{kind} %d" for kind in (*WORD_CELLS, "$mem_v2"))
_SCRIPT = (
    f"read_verilog design.v; hierarchy -auto-top; insbuf {_CUTS}; proc -norom -noopt; flatten -noscopeinfo; "
    f"opt_expr -keepdc t:$meminit*; memory_collect; techmap t:* {_KEPT_CELLS}; "
    "setundef -random 1; write_json design.json"
)


class MemoryPort(NamedTuple):
    """A read port has no `enables`. A write port has one for each bit."""

    address: list[Net]
    data: list[Net]
    enables: list[Net]


class Memory(NamedTuple):
    """`contents` is the initial bits from the first word's lowest up, as "0", "1" or "x"."""

    width: int
    contents: str
    reads: list[MemoryPort]
    writes: list[MemoryPort]


class WrittenDataflow:
    """A register with no initial value, such as a block RAM's output, gets an arbitrary one."""

    def __init__(self, verilog: str, clock: str) -> None:
        with workspace({"design.v": verilog}) as folder, collector_paused():
            run_yosys(_SCRIPT, folder, doing="Reading the Verilog back")
            modules = json.loads((folder / "design.json").read_bytes())["modules"]
        module = next((each for each in modules.values() if "top" in each["attributes"]), None)
        if module is None:
            raise Unreadable("the text has no module")
        self.ports = {name: (port["direction"], len(port["bits"])) for name, port in module["ports"].items()}
        self._wires = module["netnames"]
        (self._clock,) = self.wire(clock)
        self.memories: list[Memory] = []
        self._drivers: dict[Net, Cell] = {}
        for cell in module["cells"].values():
            if cell["type"] == "$mem_v2":
                self.memories.append(self._memory(cell))
                continue
            cell["type"] = "$pos" if cell["type"] == "$_BUF_" else cell["type"]
            for pin, nets in cell["connections"].items():
                if _is_output(pin):
                    self._drivers.update(dict.fromkeys(nets, cell))
        self._initial = {
            net: digit
            for wire in self._wires.values()
            for net, digit in zip(wire["bits"], wire["attributes"].get("init", "")[::-1], strict=False)
            if digit in "01"
        }

    def has_wire(self, name: str) -> bool:
        return name in self._wires

    def wire(self, name: str) -> list[Net]:
        if name not in self._wires:
            raise Unreadable(f"it has no wire {shown(name)}")
        return list(self._wires[name]["bits"])

    def machine(
        self, inputs: Sequence[Net], outputs: Sequence[Net], named: Mapping[str, Net] = {}
    ) -> Machine:
        """The logic and registers between these nets. The inputs must cut it off from the memories."""
        cells = self._cone(inputs, outputs)
        rng = random.Random(0)
        held = [net for cell in cells for net in cell["connections"].get("Q", ())]
        init = "".join(self._initial.get(net) or rng.choice("01") for net in reversed(held))
        module = {
            "cells": dict(enumerate(cells)),
            "netnames": {0: {"bits": held, "attributes": {"init": init}}},
        }
        return read_cells(module, self._clock, inputs, outputs, named)

    def _cone(self, inputs: Iterable[Net], outputs: Iterable[Net]) -> list[Cell]:
        seen, cells, waiting = set(inputs), {}, list(outputs)
        while waiting:
            net = waiting.pop()
            if net not in seen and (cell := self._drivers.get(net)) and id(cell) not in cells:
                cells[id(cell)] = cell
                for pin, nets in cell["connections"].items():
                    if not _is_output(pin):
                        waiting += nets
        return list(cells.values())

    def _memory(self, cell: Cell) -> Memory:
        pins, parameters = cell["connections"], cell["parameters"]

        def number(name: str) -> int:
            return int(parameters[name] or "0", 2)

        width, bits, reads, writes = map(number, ("WIDTH", "ABITS", "RD_PORTS", "WR_PORTS"))
        is_clocked = set(pins["WR_CLK"]) <= {self._clock} and number("WR_CLK_POLARITY") == (1 << writes) - 1
        if number("OFFSET") or number("RD_CLK_ENABLE") or not is_clocked:
            raise Unreadable("it has a memory that does not start at 0, or that clk does not clock")

        def port(kind: str, at: int) -> MemoryPort:
            address, word = slice(at * bits, (at + 1) * bits), slice(at * width, (at + 1) * width)
            enables = pins["WR_EN"][word] if kind == "WR" else []
            return MemoryPort(pins[f"{kind}_ADDR"][address], pins[f"{kind}_DATA"][word], enables)

        ports = ([port(kind, at) for at in range(count)] for kind, count in (("RD", reads), ("WR", writes)))
        return Memory(width, parameters["INIT"][::-1], *ports)


def _is_output(pin: str) -> bool:
    return pin == "Y" or pin in OUTPUT_PINS
