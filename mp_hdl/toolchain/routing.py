"""Running nextpnr, and stopping it when its router makes no progress, since it never gives up by itself."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import ToolError
from ..ir.target import Target
from .reports import router_is_stuck
from .tools import run_tool

LOG = "top.tim"
_PIPELINED = 0.9  # Flip-flops for each logic cell. At 0.75, a large folded model was still too dense.


class Congested(ToolError):
    """The chip has too few wires for the design."""


def place_and_route(
    target: Target,
    arguments: Sequence[str],
    folder: Path,
    *,
    cells: int,
    flip_flops: int,
    for_router2: Sequence[str] = (),
    doing: str = "Placing and routing",
) -> str:
    """nextpnr's log. The `arguments` must have it written to `LOG`.

    The first router gives the faster clock, and the second untangles denser wiring. A large design is too
    dense for the first, unless the registers of a deep pipeline spread it out.
    """
    is_large = cells > target.large_cells
    if is_large:
        arguments = [*arguments, "--placer", "static"]
    if not is_large or flip_flops >= _PIPELINED * cells:
        with suppress(Congested):
            return _watched(target, arguments, folder, doing)
        doing = "Placing again, for the second router"
    return _watched(target, [*arguments, "--router", "router2", *for_router2], folder, doing)


def _watched(target: Target, arguments: Sequence[str], folder: Path, doing: str) -> str:
    assert target.nextpnr
    (log := folder / LOG).write_bytes(b"")

    def watch() -> None:
        if router_is_stuck(log.read_text(encoding="utf-8", errors="replace")):
            raise Congested("its wiring is too dense to route")

    return run_tool(target.nextpnr, arguments, folder, doing=doing, log_file=LOG, watch=watch)
