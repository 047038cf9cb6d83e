"""The main job: compile, check, prove, synthesize, and write the results."""

from __future__ import annotations

import time
from collections.abc import Iterator
from concurrent.futures import Executor, Future
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._support.build_folder import RECORD, REPORT, WAVEFORM, BuildFolder
from .._support.files import PathLike, make_folder, protecting_inputs
from .._support.resources import temporary_folder
from ..dataflow.chain import Dataflow
from ..drawing.summary import Lines, aligned, dataflow_lines, network_lines
from ..errors import Error, InputError, ResourceError, shown
from ..ir.hardware_options import HardwareOptions
from ..ir.network import Network
from ..ir.options import Options
from ..ir.rtl_names import module_name
from ..limits import BUILD_PROOF_SECONDS, check_timeout
from ..loading import Design
from ..rtl.constraints import clock_constraint
from ..toolchain.flow import MappedNetlist
from ..toolchain.processes import awaited, background
from ..verification.checks import Check, check_hardware, check_source
from ..verification.checks.result import SampleDifference
from ..verification.proof import Verification
from ..verification.proof.readback import read_verilog
from ..verification.testbench import verilog_testbench
from .folding import check_folded, real_samples
from .implementation import Implementation, unclocked
from .levels import Levels
from .links import prove_links
from .page import report_html
from .synthesize import Synthesis

if TYPE_CHECKING:
    from ..fpga import Bitstream
    from ..fpga.layout import Layout


@dataclass
class Build:
    """What a build found and wrote. It stops at a difference, and the later parts are then None."""

    network: Network
    checks: list[Check] = field(default_factory=list)
    proof: Verification | None = None
    synthesis: Synthesis | None = None
    bitstream: Bitstream | None = None
    files: dict[str, Path] = field(default_factory=dict)
    dataflow: Dataflow | None = None

    @property
    def passed(self) -> bool:
        return not any(check.difference for check in self.checks) and not (
            self.proof and self.proof.difference
        )

    def findings(self) -> Lines:
        links = self.proof.links if self.proof else ()
        # On a board, the bitstream's lines say how the clock was met.
        synthesis = (
            replace(self.synthesis, clock=None) if self.synthesis and self.bitstream else self.synthesis
        )
        return [
            *(dataflow_lines(self.network, self.dataflow) if self.dataflow else network_lines(self.network)),
            *(("check", str(check)) for check in self.checks),
            *(
                ("proof", f"{link.verdict}: {link.claim} ({link.sentence})")
                for link in links
                if link.verdict != "not needed"
            ),
            *(synthesis.lines() if synthesis else ()),
            *(self.bitstream.lines() if self.bitstream else ()),
        ]

    def __str__(self) -> str:
        return aligned([*self.findings(), *self.files.items()])


@protecting_inputs()
def build(
    design: Design,
    folder: PathLike | None = None,
    *,
    board: str | None = None,
    timeout: float = BUILD_PROOF_SECONDS,
    samples: Any = None,
    **options: Any,
) -> Build:
    """Build a design into `folder`, by default `build/NAME`.

    The Verilog is portable unless `family` or `board` is given, and is written only if it is found right.
    `name` replaces the design's. `timeout` bounds the proof, in seconds. The options are those of `load`, of
    `HardwareOptions` and, with a board, of `flash`. The results take the place of an earlier build's; other
    files are left alone. A folded or convolutional model is also run on `samples`, a file or an array.
    """
    check_timeout(timeout)
    shape, others = HardwareOptions.split(options)
    loading, wiring = Options.split(others)
    if wiring and board is None:
        raise InputError(f"{shown(next(iter(wiring)))} is not an option of a build without a board")
    # Wrong pins, samples or folders are refused before the search for a clock, which can take minutes.
    chosen = unclocked(design, board, asdict(shape) | loading, wiring)
    real = real_samples(chosen, samples)
    top = module_name(chosen.network.name)
    output = BuildFolder(Path("build", top) if folder is None else Path(folder))
    make_folder(output.path)
    output.check(REPORT)
    chosen = chosen.clocked()
    output.check(f"{top}.v", chosen.verilog.encode())

    result = Build(chosen.network, dataflow=chosen.dataflow)
    with background() as tools:
        netlist = tools.submit(chosen.netlist)
        synthesis = tools.submit(lambda: Synthesis.of(chosen, netlist.result()))
        if chosen.dataflow:
            check, result.proof = check_folded(chosen.hardware, chosen.verilog, real, timeout)
            result.checks.append(check)
        else:
            _check_and_prove(result, chosen, tools, netlist, timeout)
        if result.passed:
            _write_results(result, chosen, synthesis, output)
        else:
            output.replace_results(_evidence(result, output))
    return result


def _check_and_prove(
    result: Build, design: Implementation, tools: Executor, netlist: Future[MappedNetlist], timeout: float
) -> None:
    network = design.network
    rtl = read_verilog(design.verilog, network, design.hardware.interface)
    result.checks += check_hardware(design.hardware, rtl)
    if network.source:
        result.checks.append(check_source(network, network.source))
    if result.passed:
        awaited(netlist)  # The time limit is for the proof alone.
        proofs = Levels(design, tools, rtl=rtl, netlist=netlist).proofs()
        result.proof = prove_links(proofs, time.monotonic() + timeout, timeout)


def _write_results(
    result: Build, design: Implementation, synthesis: Future[Synthesis], output: BuildFolder
) -> None:
    """A design that does not fit its board still gets its Verilog and its report, and then the error."""
    contents = {}
    for label, name, text in _module_files(design):
        contents[name], result.files[label] = text.encode(), output.path / name
    result.files["report"] = output.path / REPORT
    failure = None
    try:
        if design.layout:
            contents |= _board_files(result, design.layout, output)
        result.synthesis = awaited(synthesis)
    except ResourceError:
        raise
    except Error as error:
        failure = error
        with suppress(Error):
            result.synthesis = awaited(synthesis)
    contents[REPORT] = report_html(design.network, result.findings(), design.hardware.interface).encode()
    output.replace_results(contents)
    if failure:
        raise failure


def _module_files(design: Implementation) -> Iterator[tuple[str, str, str]]:
    """The label, name and text of the Verilog, and of each file that goes with it."""
    hardware = design.hardware
    yield "verilog", f"{hardware.name}.v", design.verilog
    yield "testbench", f"{hardware.name}_tb.v", verilog_testbench(hardware)
    board_hz = design.layout.board.clock_hz if design.layout else 0
    if hertz := max(design.options.clock_hz or 0, board_hz):
        yield "constraint", *clock_constraint(hardware, hertz)


def _board_files(result: Build, layout: Layout, output: BuildFolder) -> dict[str, bytes]:
    """The bitstream and its pin constraints, or the folder for a vendor's tools."""
    from ..fpga.bitstream import build_layout

    with temporary_folder() as scratch:
        bitstream = build_layout(layout, scratch)
        result.bitstream = replace(bitstream, path=output.path / bitstream.path.relative_to(scratch))
        return _files_in(scratch)


def _evidence(result: Build, output: BuildFolder) -> dict[str, bytes]:
    """The waveform of a failed check, or the stimulus of a failed proof."""
    with temporary_folder() as scratch:
        difference = next(filter(None, (check.difference for check in result.checks)), None)
        if isinstance(difference, SampleDifference):
            result.files["stimulus"] = path = output.free_path("difference.csv")
            difference.stimulus.write(scratch / path.name)
        elif difference:
            result.files["waveform"] = path = output.free_path(WAVEFORM)
            difference.write_vcd(scratch / path.name)
        elif result.proof and result.proof.difference and (stimulus := result.proof.difference.stimulus):
            result.files["stimulus"] = path = output.free_path("difference.csv")
            stimulus.write(scratch / path.name)
        return _files_in(scratch)


def _files_in(folder: Path) -> dict[str, bytes]:
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != RECORD)
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}
