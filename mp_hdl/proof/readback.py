"""Reading written Verilog and synthesized netlists back as machines."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from ..errors import shown
from ..memory import collector_paused
from ..names import rtl_names
from ..network import Network
from ..toolchain.tools import run_yosys, workspace
from .cells import WORD_CELLS, FlipFlop, Logic, Net, Unreadable, parts
from .machine import Machine, blank

_OTHER_CELLS = "t:* " + " ".join(f"t:{kind} %d" for kind in WORD_CELLS)
_READ = (
    "read_verilog design.v; hierarchy -auto-top; proc -norom -noopt; flatten; "
    f"techmap {_OTHER_CELLS}; write_json design.json"
)


def read_verilog(verilog: str, network: Network) -> Machine:
    """The machine of `network`'s Verilog. Its inputs are the network's, then `rst`."""
    with workspace({"design.v": verilog}) as folder, collector_paused():
        run_yosys(_READ, folder, doing="Reading the Verilog back")
        modules = json.loads((folder / "design.json").read_bytes())["modules"].values()
    for module in modules:
        if "top" in module["attributes"]:
            return read_module(module, network)
    raise Unreadable("it has no top module")


def read_module(module: Mapping[str, Any], network: Network) -> Machine:
    """The same for a module in Yosys's JSON form."""
    names = rtl_names(network)
    ports = {name: (port["direction"], len(port["bits"])) for name, port in module["ports"].items()}
    wanted = {"clk": ("input", 1), "rst": ("input", 1)}
    for direction, group in (("input", names.inputs), ("output", names.outputs)):
        wanted |= {name: (direction, len(port.bits)) for name, port in group.items()}
    if odd := ports.items() ^ wanted.items():
        raise Unreadable(f"its port {shown(min(odd)[0])} is not as the network has it")
    inputs, outputs = (
        {
            bit: net
            for name, port in group.items()
            for bit, net in zip(port.bits, module["ports"][name]["bits"], strict=True)
        }
        for group in (names.inputs, names.outputs)
    )
    with collector_paused():
        reader = _Reader(module, [*map(inputs.__getitem__, network.inputs), *module["ports"]["rst"]["bits"]])
        wires = {neuron: module["netnames"].get(name) for name, neuron in names.neurons.items()}
        named = {neuron: wire["bits"][0] for neuron, wire in wires.items() if wire}
        return reader.machine(map(outputs.__getitem__, network.outputs), named)


class _Reader:
    def __init__(self, module: Mapping[str, Any], inputs: list[Net]) -> None:
        self._machine = blank(len(inputs))
        self._gates = self._machine.gates
        self._unknown = self._gates.leaf()  # What an x, an undriven net or a missing initial value reads as.
        self._literals: dict[Net, int] = {"0": 0, "1": 1, "x": self._unknown, "z": self._unknown}
        self._logic: dict[Net, Logic] = {}
        self._flip_flops: list[FlipFlop] = []
        (clock,) = module["ports"]["clk"]["bits"]
        for net, literal in ((clock, self._unknown), *zip(inputs, self._machine.inputs, strict=True)):
            self._literals[self._unclaimed(net)] = literal
        initial = _initial_values(module)
        for cell in module["cells"].values():
            for part in parts(cell):
                if part.output == "x":  # Not connected.
                    continue
                if isinstance(part, Logic):
                    self._logic[self._unclaimed(part.output)] = part
                elif part.clock != clock:
                    raise Unreadable("it has a register that clk does not clock")
                elif (init := initial.get(part.output) if part.init is None else part.init) is None:
                    self._literals[self._unclaimed(part.output)] = self._unknown
                else:
                    self._literals[self._unclaimed(part.output)] = self._gates.leaf() ^ init
                    self._flip_flops.append(part)

    def machine(self, outputs: Iterable[Net], neurons: Mapping[str, Net]) -> Machine:
        machine = self._machine
        for part in self._flip_flops:
            held = self._literals[part.output]
            following = part.compute(self._gates, *map(self._literal, part.operands))
            machine.registers[held & ~1] = following ^ (held & 1)
        machine.outputs = list(map(self._literal, outputs))
        named = {name: self._literal(net) for name, net in neurons.items()}
        machine.neurons = {name: literal for name, literal in named.items() if literal & ~1 != self._unknown}
        if self._unknown >> 1 in machine.cone(machine.outputs):
            raise Unreadable("an output depends on an undriven net, an x or a register with no initial value")
        return machine

    def _unclaimed(self, net: Net) -> Net:
        if net in self._literals or net in self._logic:
            raise Unreadable("it has a net with two drivers")
        return net

    def _literal(self, root: Net) -> int:
        literals, stack, entered = self._literals, [root], set()
        while stack:
            net = stack[-1]
            if net in literals:
                stack.pop()
            elif (part := self._logic.get(net)) is None:
                literals[net] = self._unknown
            elif not (missing := [operand for operand in part.operands if operand not in literals]):
                literals[net] = part.compute(self._gates, *map(literals.__getitem__, part.operands))
            elif net in entered:
                raise Unreadable("it has a loop with no register")
            else:
                entered.add(net)
                stack += missing
        return literals[root]


def _initial_values(module: Mapping[str, Any]) -> dict[Net, int]:
    values: dict[Net, int] = {}
    for wire in module["netnames"].values():
        for net, digit in zip(wire["bits"], wire["attributes"].get("init", "")[::-1], strict=False):
            if digit in "01" and values.setdefault(net, int(digit)) != int(digit):
                raise Unreadable("it has a register with two initial values")
    return values
