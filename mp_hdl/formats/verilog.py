"""Synthesizable Verilog with one clock. Yosys turns it into gates and flip-flops, as it is written."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..compilers.logic import Names, StateBit
from ..compilers.options import Options
from ..errors import InputError, ToolError, located, shown
from ..files import read_text
from ..network import Network
from ..ports import bus
from ..progress import log
from ..toolchain.tools import ToolTimeout, run_yosys, workspace
from .netlist import Clock, Netlist, all_of, any_of

_SCRIPT = """
read_verilog -noblackbox {defer} file0.v
tee -q -o tops.txt select -list-mod c:* %M %n
hierarchy -check {top}
setattr -mod -unset keep_hierarchy; setattr -unset keep_hierarchy
proc -noopt; flatten -noscopeinfo
tee -q -o check.txt check
opt_expr -keepdc; wreduce -keepdc t:$add t:$sub t:$mul t:$div t:$mod; techmap -map narrow.v
memory_collect; memory_map
async2sync t:$adff t:$dffsr t:$aldff; dffunmap
chformal -remove; delete t:$print
techmap; aigmap
write_json design.json
"""
# Yosys builds a divider as wide as its result, which is 32 bits for x / 10.
_NARROW_DIVISION = """
(* techmap_celltype = "$div $mod" *)
module narrow #(parameter A_SIGNED = 0, B_SIGNED = 0, A_WIDTH = 1, B_WIDTH = 1, Y_WIDTH = 1,
                _TECHMAP_CELLTYPE_ = "") (A, B, Y);
    input [A_WIDTH-1:0] A;
    input [B_WIDTH-1:0] B;
    output [Y_WIDTH-1:0] Y;
    localparam WIDTH = A_WIDTH > B_WIDTH ? A_WIDTH : B_WIDTH;
    wire _TECHMAP_FAIL_ = A_SIGNED || B_SIGNED || Y_WIDTH <= WIDTH;
    wire [WIDTH-1:0] result = _TECHMAP_CELLTYPE_ == "$div" ? A / B : A % B;
    assign Y = result;
endmodule
"""
_SECONDS, _SECONDS_A_MEGABYTE = 120, 120
_TEXT = r'//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"|\\\S+'
_SWITCH_LEVEL = re.compile(
    rf"{_TEXT}|(?<![\w$])(r?[npc]mos|r?tran(?:if[01])?|trireg|tri[01]|pullup|pulldown)(?![\w$])", re.DOTALL
)
_OTHER_FILE = re.compile(rf'(`include\s*|\$readmem[bh]\s*\(\s*)"([^"\n]+)"|{_TEXT}', re.DOTALL)
_COPY = re.compile(r"\bfile([0-9]+)\.v\b")

Json = dict[str, Any]


def load(path: Path, options: Options) -> Network:
    return read(path, options.top).compiled("netlist", options)


def read(path: Path, top: str | None = None) -> Netlist:
    if top is not None and not re.fullmatch(r'[^\s;#"\\]+', top):
        raise InputError(f"--top must be the name of a module, not {shown(top)}")
    sources = _Sources(path)
    name, module = _elaborated(sources, top)
    return _Translator(name, module, sources).netlist


class _Sources:
    """The file and those that it names, as numbered copies, since Yosys sees only its own folder."""

    def __init__(self, path: Path) -> None:
        self.paths = [path]
        self.copies: dict[str, str] = {}
        for number, file in enumerate(self.paths):
            if number:
                with located(file):
                    text = read_text(file)
            else:
                text = read_text(file)
            self.copies[f"file{number}.v"] = text = self._with_copies(text, file)
            if cell := next((match for match in _SWITCH_LEVEL.finditer(text) if match[1]), None):
                line = text.count("\n", 0, cell.start()) + 1
                raise InputError(
                    f"{self.place(f'file{number}.v:{line}')}: {cell[1]} is switch-level, and cannot be kept; "
                    "describe the logic with gates or always blocks"
                )

    def _with_copies(self, text: str, file: Path) -> str:
        def renamed(match: re.Match[str]) -> str:
            folders = (file.parent, self.paths[0].parent, Path()) if match[2] else ()
            for folder in folders:
                if os.path.isfile(folder / match[2]):  # noqa: PTH113  # Unlike Path's, this takes any text.
                    if (found := (folder / match[2]).resolve()) not in self.paths:
                        self.paths.append(found)
                    return f'{match[1]}"file{self.paths.index(found)}.v"'
            return match[0]

        return _OTHER_FILE.sub(renamed, text)

    def place(self, source: str) -> str:
        """From Yosys's "file0.v:7.3-7.9" to "line 7"."""
        found = re.search(rf"{_COPY.pattern}:([1-9][0-9]*)", source)
        if not found or int(found[1]) >= len(self.paths):
            return ""
        return f"{self.paths[int(found[1])].name}, " * (found[1] != "0") + f"line {found[2]}"


def _elaborated(sources: _Sources, top: str | None) -> tuple[str, Json]:
    script = _SCRIPT.format(defer="-defer" if top else "", top=f"-top \\{top}" if top else "-auto-top")
    seconds = _SECONDS + _SECONDS_A_MEGABYTE * sum(map(len, sources.copies.values())) / 1e6
    with workspace(sources.copies | {"narrow.v": _NARROW_DIVISION}) as folder:

        def written(name: str) -> str:
            return read_text(folder / name) if (folder / name).exists() else ""

        failure = None
        try:
            run_yosys(script, folder, doing="Reading the Verilog", timeout=seconds)
        except ToolTimeout:
            raise InputError(
                f"the Verilog takes more than {seconds:.0f} s to unfold; does a loop never end?"
            ) from None
        except ToolError as error:
            if not (folder / "yosys.log").exists():
                raise
            failure = str(error).split(": ", 1)[-1]
        if top is None and len(tops := sorted(written("tops.txt").split())) > 1:
            raise InputError(f"say which module is the top with --top: {shown(' or '.join(tops), 200)}")
        if failure:
            cause = (
                failure.partition("ERROR: ")[2].replace("`\\", "`") or f"Yosys cannot read this: {failure}"
            )
            raise InputError(": ".join(filter(None, [sources.place(failure), cause])))
        if clash := re.search(
            r"(?:multiple conflicting drivers|Drivers conflicting).*(?:\n .*)*", written("check.txt")
        ):
            drivers = " ".join(clash[0].replace("\\", "").split())
            place = sources.place(drivers)
            raise InputError(
                f"{place + ': ' * bool(place)}tri-states and shared wires cannot be kept: {drivers}"
            )
        with (folder / "design.json").open("rb") as file:
            modules: dict[str, Json] = json.load(file)["modules"]
    for name, module in modules.items():
        if "top" in module["attributes"]:
            return name, module
    raise InputError("the file must have a module, and it has none")


class _Translator:
    def __init__(self, name: str, module: Json, sources: _Sources) -> None:
        self.netlist, self.sources = Netlist(name), sources
        self.module, self.taken = module, Names()
        self.whole = sources.place(module["attributes"].get("src", "")) or f"module {name}"
        self.signals: dict[int | str, str] = {}
        self.places: dict[int | str, str] = {}
        self.ones: set[int] = set()
        outputs = list(self.ports())
        self.name_nets()
        for constant in ("0", "1", "x"):
            self.netlist.gate(
                self.signal(constant), all_of([]) if constant == "1" else any_of([]), self.whole
            )
        self.netlist.refuse(
            self.signal("z"), "a tri-state (z) reaches an output, and cannot be kept", self.whole
        )
        for cell in module["cells"].values():
            self.cell(cell)
        for port, bit, place in outputs:
            self.netlist.output(port, self.signal(bit), place)
        # Yosys leaves its own wires undriven for addresses past the end of a memory: unknown, and so 0.
        for bit, signal in self.signals.items():
            if bit not in self.places and not self.netlist.drives(signal):
                self.netlist.gate(signal, any_of([]), self.whole)

    def place(self, item: Json) -> str:
        return self.sources.place(item["attributes"].get("src", ""))

    def ports(self) -> Iterator[tuple[str, int | str, str]]:
        """Adds the inputs, and yields the outputs. A bus is numbered from 0 at its least significant bit."""
        for name, port in self.module["ports"].items():
            net, width = self.module["netnames"][name], len(port["bits"])
            place = self.place(net) or self.whole
            if port["direction"] == "inout":
                raise InputError(f"{place}: {shown(name)} is an inout port, and tri-states cannot be kept")
            names = bus(name, width) if width > 1 or "single_bit_vector" in net["attributes"] else [name]
            if port.get("offset") or (port.get("upto") and width > 1):
                log.info("The port %s is renumbered, so that %s is its rightmost bit.", name, names[0])
            for bit_name, bit in zip(names, port["bits"], strict=True):
                if port["direction"] == "input":
                    self.netlist.input(bit_name, place)
                    self.signals[bit] = self.taken.fresh(bit_name)
                else:
                    yield bit_name, bit, place

    def name_nets(self) -> None:
        nets = self.module["netnames"]
        for name in sorted(nets, key=lambda name: (name not in self.module["ports"], name.count("."))):
            net = nets[name]
            bits, start = net["bits"], str(net["attributes"].get("init", ""))[::-1]
            self.ones.update(bit for bit, value in zip(bits, start, strict=False) if value == "1")
            for at, bit in enumerate(() if net["hide_name"] or "$" in name else bits):
                index = net.get("offset", 0) + (len(bits) - 1 - at if net.get("upto") else at)
                if isinstance(bit, int) and bit not in self.signals:
                    self.signals[bit] = self.taken.fresh(f"{name}[{index}]" if len(bits) > 1 else name)
                    self.places[bit] = self.place(net)

    def signal(self, bit: int | str) -> str:
        """A net that the file does not name has a space in its name, which no Verilog name can."""
        return self.signals.setdefault(bit, f"net {bit}")

    def cell(self, cell: Json) -> None:
        kind, pins = cell["type"], cell["connections"]
        driven = [
            bit
            for pin, bits in pins.items()
            if cell.get("port_directions", {}).get(pin) == "output"
            for bit in bits
        ]
        place = self.place(cell) or next(filter(None, map(self.places.get, driven)), self.whole)
        wire = {pin: self.signal(bits[0]) for pin, bits in pins.items() if bits}
        if kind == "$_AND_":
            self.netlist.gate(wire["Y"], all_of([wire["A"], wire["B"]]), place)
        elif kind == "$_NOT_":
            self.netlist.gate(wire["Y"], all_of([], [wire["A"]]), place)
        elif kind in ("$_DFF_P_", "$_DFF_N_"):
            bit = StateBit(wire["D"], int(pins["Q"][0] in self.ones))
            self.netlist.latch(wire["Q"], bit, place, Clock(wire["C"], kind == "$_DFF_P_"))
        else:
            what = "a level-sensitive latch" if "LATCH" in kind else f"driven by a {kind} cell"
            for signal in map(self.signal, driven):
                self.netlist.refuse(signal, f"{shown(signal)} is {what}, which cannot be kept", place)
