"""The main job: compile, check, prove, synthesize, and write the results."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._support.build_folder import RECORD, REPORT, WAVEFORM, BuildFolder
from .._support.files import PathLike, make_folder, protecting_inputs
from .._support.resources import temporary_folder
from ..clocking.module import meet_clock
from ..dataflow.chain import Dataflow
from ..drawing.summary import Lines, aligned, dataflow_lines, network_lines
from ..errors import Error, InputError, ResourceError, shown
from ..ir.hardware_options import HardwareOptions, model_to_fold
from ..ir.network import Network
from ..ir.options import Options
from ..ir.rtl_names import module_name
from ..limits import BUILD_PROOF_SECONDS, check_timeout
from ..loading import Design, load
from ..rtl.constraints import clock_constraint
from ..rtl.convert import verilog_text
from ..rtl.hardware import Hardware, hardware_for
from ..targets import target_named
from ..toolchain.flow import MappedNetlist
from ..toolchain.processes import awaited, background
from ..verification.checks import Check, check_hardware, check_source
from ..verification.checks.result import SampleDifference
from ..verification.proof import Verification
from ..verification.proof.readback import read_verilog
from ..verification.testbench import verilog_testbench
from .folding import check_folded, real_samples
from .page import report_html
from .synthesize import Synthesis
from .verify import verify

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
        return [
            *(dataflow_lines(self.network, self.dataflow) if self.dataflow else network_lines(self.network)),
            *(("check", str(check)) for check in self.checks),
            *(
                ("proof", f"{link.verdict}: {link.claim} ({link.sentence})")
                for link in links
                if link.verdict != "not needed"
            ),
            *(self.synthesis.lines() if self.synthesis else ()),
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
    shape, options = HardwareOptions.split(options)
    compiling, options = Options.split(options)
    network = load(design, **compiling)
    if shape.name:
        network = network.renamed(shape.name)
    top = module_name(network.name)
    output = BuildFolder(Path("build", top) if folder is None else Path(folder))
    layout = _layout(network, board, shape, options)
    if layout:
        shape = shape.on_board(layout.board.name, layout.board.family)
    target = target_named(shape.family)
    make_folder(output.path)
    output.check(REPORT)
    is_folded = bool(layout.dataflow if layout else model_to_fold(network, shape))
    real = real_samples(network, samples, is_folded=is_folded)
    closure, made = None, None
    if layout:
        from ..fpga.clocked import clocked

        layout = clocked(layout)
        hardware = hardware_for(layout.network, replace(shape, clock=None), layout.dataflow)
    elif shape.clock:
        closure, made = meet_clock(network, shape)
        hardware = made.hardware
    else:
        hardware = hardware_for(network, shape)
    network = hardware.network
    result = Build(network, dataflow=hardware.dataflow)
    verilog = made.verilog if made else verilog_text(hardware)
    output.check(f"{top}.v", verilog.encode())

    with background() as tools:
        netlist = tools.submit(lambda: made.netlist if made else MappedNetlist.synthesize(verilog, target))
        routed = made.routed if made else None
        synthesis = tools.submit(lambda: replace(Synthesis.of(netlist.result(), routed), clock=closure))
        if hardware.dataflow:
            check, result.proof = check_folded(hardware, verilog, real, timeout)
            result.checks.append(check)
        else:
            _check_and_prove(result, hardware, verilog, netlist, timeout)
        if not result.passed:
            output.replace_results(_evidence(result, output))
            return result

        results = {f"{top}.v": verilog.encode()}
        result.files = {"verilog": output.path / f"{top}.v"}
        for label, file, content in _side_files(hardware, layout, shape.clock_hz):
            results[file], result.files[label] = content, output.path / file
        result.files["report"] = output.path / REPORT
        failure = None
        try:
            if layout:
                results |= _board_files(result, layout, output)
            result.synthesis = awaited(synthesis)
        except ResourceError:
            raise
        except Error as error:
            # A design that does not fit its board still has Verilog, and figures to report.
            failure = error
            with suppress(Error):
                result.synthesis = awaited(synthesis)
        results[REPORT] = report_html(network, result.findings(), shape, hardware.interface).encode()
        output.replace_results(results)
        if failure:
            raise failure
    return result


def _check_and_prove(
    result: Build, hardware: Hardware, verilog: str, netlist: Future[MappedNetlist], timeout: float
) -> None:
    network = result.network
    rtl = read_verilog(verilog, network, hardware.interface)
    result.checks += check_hardware(hardware, rtl)
    if network.source:
        result.checks.append(check_source(network, network.source))
    if result.passed:
        result.proof = verify(
            network,
            timeout=timeout,
            hardware=hardware,
            verilog=verilog,
            rtl=rtl,
            netlist=awaited(netlist),
        )


def _side_files(
    hardware: Hardware, layout: Layout | None, asked_hz: float | None
) -> Iterator[tuple[str, str, bytes]]:
    """The label, name and content of each file that goes with the Verilog."""
    yield "testbench", f"{hardware.name}_tb.v", verilog_testbench(hardware).encode()
    if hertz := max(asked_hz or 0, layout.board.clock_hz if layout else 0):
        name, text = clock_constraint(hardware, hertz)
        yield "constraint", name, text.encode()


def _board_files(result: Build, layout: Layout, output: BuildFolder) -> dict[str, bytes]:
    """The bitstream and its pin constraints, or the folder for a vendor's tools."""
    from ..fpga.bitstream import build_layout

    with temporary_folder() as scratch:
        bitstream = build_layout(layout, scratch)
        result.bitstream = replace(bitstream, path=output.path / bitstream.path.relative_to(scratch))
        return _files_in(scratch)


def _layout(
    network: Network, name: str | None, shape: HardwareOptions, options: dict[str, Any]
) -> Layout | None:
    """The network's place on a board. It comes first, so that a wrong pin is refused at once."""
    if name is None:
        if options:
            raise InputError(f"{shown(next(iter(options)))} is not an option of a build without a board")
        return None
    from ..fpga import wire

    return wire(network, name, **asdict(replace(shape, name=None)), **options)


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
