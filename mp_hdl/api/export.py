"""From a network to a file, by the file's extension."""

from collections.abc import Callable, Collection
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._support.files import PathLike, protecting_inputs, refuse_overwrite, write_text
from .._support.progress import log
from ..errors import InputError, shown
from ..frontends.netlists import takes_falling_edge
from ..ir.hardware_options import HardwareOptions
from ..ir.network import Network
from ..loading import Design, load
from .implementation import implement

if TYPE_CHECKING:
    from ..frontends.automata.state_machine import StateMachine

# Functions of `rtl.convert`, and modules that have `dumps`. Both are imported on use.
_RTL_WRITERS = {".v": "verilog_text", ".vhd": "vhdl_text", ".vhdl": "vhdl_text", ".il": "rtlil_text"}
_WRITERS = {
    ".json": "formats.network_json",
    ".blif": "formats.netlists.blif_writer",
    ".th": "formats.netlists.th",
    ".svg": "drawing.svg",
    ".dot": "drawing.dot",
    ".html": "api.page",
}
_PICTURES = (".svg", ".dot", ".html")
EXTENSIONS = (*_RTL_WRITERS, *_WRITERS)


@protecting_inputs()
def export(
    design: Design, path: PathLike, *, ticks: bool = False, board: str | None = None, **options: Any
) -> None:
    """Write the design in the format that `path` ends in.

    `ticks` makes a `.blif` file the network tick for tick, where it is otherwise the logic sample for sample.
    The other options are those of `load` and, for RTL, of `HardwareOptions`. With a `board`, the RTL is the
    module that `build` makes for it. `max_fanin` and `max_weight` also hold for the gates of a `.th` file.
    """
    suffix = _suffix(path, EXTENSIONS)
    refuse_overwrite(path, design)
    if ticks and suffix != ".blif":
        raise InputError(f"--ticks applies to .blif files, not to {suffix}")
    if suffix in _RTL_WRITERS:
        chosen = implement(design, board, options)
        if chosen.closure:
            log.info("%s.", chosen.closure)
        writer = getattr(import_module("..rtl.convert", __package__), _RTL_WRITERS[suffix])
        network, text = chosen.network, writer(chosen.hardware)
    else:
        shape, loading = HardwareOptions.split(options)
        if given := shape.given() if board is None else ["board"]:
            raise InputError(f"--{given[0]} applies to RTL ({' '.join(_RTL_WRITERS)}), not to {suffix}")
        network = load(design, **loading)
        text = _network_text(network, suffix, ticks, loading)
    write_text(path, text)
    if takes_falling_edge(network) and suffix not in _PICTURES:
        log.warning(
            "The clock edge differs from the source's: %s takes the falling edge, and %s.",
            network.name,
            f"{path} the rising edge" if suffix in _RTL_WRITERS else f"{path} names none",
        )


def _network_text(network: Network, suffix: str, ticks: bool, options: dict[str, Any]) -> str:
    dumps: Callable[..., str] = import_module(f"..{_WRITERS[suffix]}", __package__).dumps
    if suffix == ".blif":
        return dumps(network, ticks=ticks)
    if suffix == ".th":
        return dumps(network, max_fanin=options.get("max_fanin"), max_weight=options.get("max_weight"))
    return dumps(network)


def export_states(machine: "StateMachine", path: PathLike) -> None:
    """Write a state machine as a table (`.kiss2`) or as a state diagram (`.svg`, `.dot`)."""
    from ..drawing.states import machine_dot, machine_svg
    from ..formats import kiss2

    writers = {".kiss2": kiss2.dumps, ".kiss": kiss2.dumps, ".svg": machine_svg, ".dot": machine_dot}
    write_text(path, writers[_suffix(path, writers)](machine))


def _suffix(path: PathLike, known: Collection[str]) -> str:
    if (suffix := Path(path).suffix.lower()) not in known:
        raise InputError(f"{path}: the file must end in one of {' '.join(known)}, not {shown(suffix)}")
    return suffix
