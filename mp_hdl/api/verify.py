"""`verify`: proving one design from its source to its netlist, or comparing several."""

import time
from pathlib import Path
from typing import Any

from .._support.progress import log
from ..errors import InputError, located
from ..formats.verilog.source import VerilogSource
from ..ir.hardware_options import HardwareOptions
from ..limits import VERIFY_SECONDS, check_timeout
from ..loading import Design
from ..toolchain.processes import background
from ..toolchain.tools import prepare, require_tool
from ..verification.proof.deadline import OutOfTime, within
from ..verification.proof.results import Verification
from .comparison import compare, grade
from .folding import real_samples, verify_folded
from .implementation import unclocked
from .levels import CLAIMS, Levels
from .links import late_link, prove_links


def verify(
    design: Design,
    other: Design | None = None,
    *more: Design,
    timeout: float = VERIFY_SECONDS,
    by_position: bool = False,
    board: str | None = None,
    verilog: Path | str | None = None,
    samples: Any = None,
    **options: Any,
) -> Verification:
    """Prove that a design's source, network, RTL and netlist are equal; or that it answers as `other` does.

    `timeout` is in seconds, for everything. `board` and the options of `HardwareOptions` choose the RTL; with
    no family, the portable RTL is synthesized for iCE40. A given `verilog`, as text or a `Path`, is checked
    in place of new Verilog. A folded or convolutional model is simulated, on `samples` too, and then proved
    block by block.

    `by_position` pairs two designs' ports in order, not by name. With `more` designs, each is compared with
    the first, and the result is that of `grade`. The other options are those of `load`, for all designs.
    """
    check_timeout(timeout)
    if other is None:
        if by_position:
            raise InputError("--by-position pairs the ports of two designs, but only one was given")
        return _verify_hardware(design, board, options, verilog, samples, timeout)
    shape, options = HardwareOptions.split(options)
    if given := shape.given() if board is None else ["board"]:
        raise InputError(f"two designs are compared as networks, so they take no --{given[0]}")
    if verilog is not None:
        raise InputError("two designs are compared as networks, so they take no Verilog or netlist")
    if samples is not None:
        raise InputError("two designs are compared for all inputs, so they take no --samples")
    if more:
        return grade(design, [other, *more], timeout=timeout, by_position=by_position, **options)
    return Verification((compare(design, other, timeout, by_position, **options),))


def _verify_hardware(
    design: Design,
    board: str | None,
    options: dict[str, Any],
    verilog: Path | str | None,
    samples: Any,
    timeout: float,
) -> Verification:
    prepare("yosys")
    deadline = time.monotonic() + timeout
    try:
        chosen = within(timeout, lambda: unclocked(design, board, options))
        real = real_samples(chosen, samples)
        if chosen.target.nextpnr:
            require_tool(chosen.target.nextpnr)
        if chosen.options.clock:
            chosen = within(deadline - time.monotonic(), chosen.clocked)
            log.info("%s.", chosen.closure)
    except OutOfTime:
        return Verification(tuple(late_link(claim, timeout) for claim in CLAIMS))
    if chosen.dataflow:
        if isinstance(verilog, Path):
            with located(verilog):
                verilog = VerilogSource(verilog).text
        return verify_folded(chosen.hardware, chosen.verilog if verilog is None else verilog, real, timeout)
    with background() as tools:
        levels = Levels(chosen, tools, verilog=verilog, top=options.get("top"))
        return prove_links(levels.proofs(), deadline, timeout)
