"""ISCAS .bench netlists."""

import re
from functools import reduce
from pathlib import Path

from ..compilers.logic import StateBit
from ..compilers.options import Options
from ..errors import InputError, shown, suggestion
from ..network import Network, NeuronSpec
from .netlist import Netlist, all_of, any_of, numbered_lines

_NAME = r"[^\s(),=]++"
_PORT = re.compile(rf"(INPUT|OUTPUT)\s*\(\s*({_NAME})\s*\)", re.IGNORECASE)
_GATE = re.compile(rf"({_NAME})\s*=\s*(\w++)\s*(?:\(\s*({_NAME}(?:\s*,\s*{_NAME})*+)?\s*\))?")
_COMPLEMENTS = {"NAND": "AND", "XNOR": "XOR"}
# How many inputs each kind of gate has, where that is fixed.
_KINDS = {"NOT": 1, "BUF": 1, "BUFF": 1, "DFF": 1, "GND": 0, "VDD": 0}
_WIDE_KINDS = ("AND", "NAND", "OR", "NOR", "XOR", "XNOR")


def load(path: Path, options: Options) -> Network:
    return read(path).compiled("netlist", options)


def read(path: Path) -> Netlist:
    netlist = Netlist(path.stem)
    for number, line in numbered_lines(path):
        place = f"line {number}"
        if gate := _GATE.fullmatch(line):
            _add_gate(netlist, gate[1], gate[2].upper(), re.findall(_NAME, gate[3] or ""), place)
        elif port := _PORT.fullmatch(line):
            if port[1].upper() == "INPUT":
                netlist.input(port[2], place)
            else:
                netlist.output(port[2], port[2], place)
        elif line:
            raise InputError(
                f"{place}: a line must be like INPUT(a), OUTPUT(y) or y = AND(a, b), not {shown(line)}"
            )
    return netlist


def _add_gate(netlist: Netlist, name: str, kind: str, sources: list[str], place: str) -> None:
    if kind not in (known := [*_WIDE_KINDS, *_KINDS]):
        raise InputError(
            f"{place}: a gate must be one of {', '.join(known)}, not {shown(kind)}{suggestion(kind, known)}"
        )
    if len(sources) != _KINDS.get(kind, max(len(sources), 1)):
        wanted = ("no inputs", "one input")[_KINDS[kind]] if kind in _KINDS else "at least one input"
        raise InputError(f"{place}: {kind} takes {wanted}, not {len(sources)}")
    if kind == "DFF":
        netlist.latch(name, StateBit(sources[0]), place)
    else:
        netlist.gate(name, _neuron(netlist, kind, sources, place), place)


def _neuron(netlist: Netlist, kind: str, sources: list[str], place: str) -> NeuronSpec:
    def part(spec: NeuronSpec) -> str:
        return netlist.gate(None, spec, place)

    def differ(a: str, b: str) -> str:
        return part(any_of([part(all_of([a], [b])), part(all_of([b], [a]))]))

    if kind in _COMPLEMENTS:
        return all_of([], [part(_neuron(netlist, _COMPLEMENTS[kind], sources, place))])
    if kind in ("NOT", "NOR"):
        return all_of([], sources)
    if kind == "XOR":
        return any_of([reduce(differ, sources)])
    return all_of(sources) if kind in ("AND", "VDD") else any_of(sources)
