"""Checking and proving a folded or convolutional model, for `build` and `verify`."""

import time
from os import PathLike
from typing import Any

from .._support.arrays import Bits
from ..errors import InputError
from ..formats.stimulus import read_stimulus
from ..rtl.hardware import Hardware
from ..verification.checks.result import Check, SampleDifference
from ..verification.dataflow.check import CLAIM, check_dataflow
from ..verification.dataflow.proofs import ONLY_SIMULATED, dataflow_proofs
from ..verification.dataflow.readback import WrittenDataflow
from ..verification.proof.cells import Unreadable
from ..verification.proof.results import Link, Verdict, Verification
from .implementation import Implementation
from .links import prove_links


def real_samples(design: Implementation, samples: Any) -> Bits | None:
    """Rows of `x` for a file as `sim` reads it, or for an array of the model's own inputs."""
    if samples is None:
        return None
    if not design.dataflow:
        raise InputError("--samples is for a folded or convolutional model; any other design is proved whole")
    if isinstance(samples, str | PathLike):
        return read_stimulus(samples, design.network)
    return design.dataflow.model.encode(samples).reshape(-1, len(design.network.inputs))


def check_folded(
    hardware: Hardware, verilog: str, real: Bits | None, timeout: float
) -> tuple[Check, Verification]:
    """Run the Verilog against the model; and if it passes, prove its blocks for up to `timeout` seconds."""
    flow, interface = hardware.dataflow, hardware.interface
    assert flow
    design = WrittenDataflow(verilog, interface.clock)
    check = check_dataflow(flow, interface, design, real)
    if check.difference:
        return check, Verification(())
    proved = prove_links(dataflow_proofs(flow, interface, design), time.monotonic() + timeout, timeout)
    return check, Verification((*proved.links, Link("all else", Verdict.SIMULATED, ONLY_SIMULATED)))


def verify_folded(hardware: Hardware, verilog: str, real: Bits | None, timeout: float) -> Verification:
    """The same, with the check as the first link."""
    try:
        check, proof = check_folded(hardware, verilog, real, timeout)
    except Unreadable as error:
        return Verification((Link(CLAIM, Verdict.UNDECIDED, f"the module cannot be read back: {error}"),))
    if isinstance(difference := check.difference, SampleDifference):
        return Verification((Link(CLAIM, Verdict.DIFFERENT, difference.sentence, difference.stimulus),))
    return Verification((Link(CLAIM, Verdict.SIMULATED, check.coverage), *proof.links))
