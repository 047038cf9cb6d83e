"""Carrying out an Amaranth build plan, with the programs that pip installs."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..ir.target import Target
from .critical_path import CriticalPath, critical_path
from .reports import Use, cell_use, clock_rate, logic_use, ran_out_of_room
from .routing import Congested, place_and_route
from .tools import ToolFailure, is_pip_tool, run_tool, run_yosys, workspace

Files = Mapping[str, str | bytes]

_SEEDS = 4
_NEAR_MISS = 0.88  # Below this share of the clock, another seed rarely closes the gap.
_WRITE_VERILOG = (
    "read_rtlil top.il; proc -nomux -norom; memory_collect; "
    "attrmap -remove top -remove generator; attrmap -modattr -remove top -remove generator; "
    "write_verilog -norename top.v"
)


class DoesNotFit(InputError):
    """A design is too large for a board's chip, or too slow for its clock."""


class TooSlow(DoesNotFit):
    """A design reaches only `mhz`, because of its critical `path`."""

    def __init__(self, message: str, mhz: float = 0, path: CriticalPath | None = None) -> None:
        super().__init__(message)
        self.mhz, self.path = mhz, path


class Built(NamedTuple):
    bitstream: bytes
    logic: Use
    mhz: float | None


def execute(files: Files, target: Target, clock_mhz: float, pack_options: Sequence[str] = ()) -> Built:
    """Synthesize, place, route and pack the plan of the design `top`."""
    commands = json.loads(files["build_top.json"])["commands"]
    place = next(command for command in commands if command[0].startswith("nextpnr"))
    with workspace(files) as folder:
        script = (folder / "top.ys").read_text(encoding="utf-8")
        run_yosys(script.replace(f"synth_{target.family}", target.synthesis), folder, doing="Synthesizing")
        log = _close_timing(place[1:], folder, target, clock_mhz)
        # A step that needs another program only wraps the bitstream, as dfu-suffix does, and can be left out.
        for tool, *arguments in commands[commands.index(place) + 1 :]:
            if is_pip_tool(tool):
                run_tool(tool, [*pack_options, *arguments], folder, doing="Writing the bitstream")
        return Built(
            (folder / f"top{target.bitstream}").read_bytes(), logic_use(log, target), clock_rate(log)
        )


def verilog_of(rtlil: str | bytes) -> str:
    """Verilog for a vendor's tools, with the attributes that they read."""
    with workspace({"top.il": rtlil}) as folder:
        run_yosys(_WRITE_VERILOG, folder, doing="Writing the Verilog")
        return (folder / "top.v").read_text(encoding="utf-8")


def _close_timing(arguments: Sequence[str], folder: Path, target: Target, clock_mhz: float) -> str:
    """Place and route with one seed after another until the clock is met, and return that run's log."""
    # Amaranth writes for nextpnr-gowin, whose successor takes two of its options in another form.
    line = re.sub(r"--(family|cst)\0", "--vopt\0\\1=", "\0".join(arguments))
    options = [*line.split("\0"), "--freq", str(clock_mhz), "--timing-allow-fail", "--seed"]
    netlist = folder / arguments[arguments.index("--json") + 1]
    module = json.loads(netlist.read_bytes())["modules"]["top"]
    cells = module["cells"].values()
    luts = sum(size for cell in cells for kind, size in target.luts_in_cell.items() if kind in cell["type"])
    flip_flops = sum(target.flip_flop.kind in cell["type"] for cell in cells)
    best, best_log = 0.0, ""
    for seed in range(1, _SEEDS + 1):
        doing = f"Placing again with seed {seed}, to meet the clock" if seed > 1 else "Placing and routing"
        try:
            log = place_and_route(
                target, [*options, str(seed)], folder, cells=luts, flip_flops=flip_flops, doing=doing
            )
        except Congested as failure:
            raise DoesNotFit(str(failure)) from None
        except ToolFailure as failure:
            if pin := re.search(r"package does not have a pin named '(\w+)'", failure.output):
                raise InputError(f"pin {pin[1]} is not an I/O pin of the chip") from None
            raise _too_large(failure.output, target) or failure from None
        mhz = clock_rate(log)
        if mhz is None or mhz >= clock_mhz:
            return log
        best, best_log = max((best, best_log), (mhz, log))
        if best < clock_mhz * _NEAR_MISS:
            break
    raise TooSlow(
        f"the design reaches {best:.1f} MHz, but the board's clock is {clock_mhz:g} MHz; shorten its paths "
        f"with --timing strict, --stages or --max-fanin, or let --clock {clock_mhz:g}MHz pipeline it",
        best,
        critical_path(best_log, module),
    )


def _too_large(log: str, target: Target) -> DoesNotFit | None:
    """The error to raise if nextpnr's log shows that it failed for lack of cells."""
    use = cell_use(log)
    if not use:
        return None
    use = {"logic": logic_use(log, target)} | use
    for cell, (needed, available) in use.items():
        if needed > available:
            return DoesNotFit(f"the design needs {needed:,} {cell} cells, but the chip has {available:,}")
    needed, available = use["logic"]
    if ran_out_of_room(log) and 2 * needed > available:
        return DoesNotFit(f"the design needs {needed:,} of {available:,} logic cells, too many to place")
    return None
