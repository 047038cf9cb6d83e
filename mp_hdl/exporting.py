"""From a network to a file, by the file's extension."""

from collections.abc import Collection
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .errors import InputError, shown
from .files import PathLike, refuse_overwrite, write_text
from .loading import Design, load

if TYPE_CHECKING:
    from .compilers.automata.state_machine import StateMachine

_RTL_WRITERS = {".v": "to_verilog", ".il": "to_rtlil"}
_WRITERS = {
    ".json": "formats.network_json",
    ".blif": "formats.blif_writer",
    ".th": "formats.th",
    ".svg": "drawing.svg",
    ".dot": "drawing.dot",
}
EXTENSIONS = (*_RTL_WRITERS, *_WRITERS)


def export(design: Design, path: PathLike, **rtl_options: Any) -> None:
    """Write the design in the format that `path` ends in. The options are those of `rtl.to_rtlil`."""
    suffix = _suffix(path, EXTENSIONS)
    refuse_overwrite(path, design)
    if suffix in _RTL_WRITERS:
        text = getattr(import_module(".rtl", __package__), _RTL_WRITERS[suffix])(load(design), **rtl_options)
    elif given := [option for option, value in rtl_options.items() if value]:
        raise InputError(f"--{given[0]} applies to {' and '.join(_RTL_WRITERS)} files, not to {suffix}")
    else:
        text = import_module(f".{_WRITERS[suffix]}", __package__).dumps(load(design))
    write_text(path, text)


def export_states(machine: "StateMachine", path: PathLike) -> None:
    """Write a state machine as a table (`.kiss2`) or as a state diagram (`.svg`, `.dot`)."""
    from .drawing.states import machine_dot, machine_svg
    from .formats import kiss2

    writers = {".kiss2": kiss2.dumps, ".kiss": kiss2.dumps, ".svg": machine_svg, ".dot": machine_dot}
    write_text(path, writers[_suffix(path, writers)](machine))


def _suffix(path: PathLike, known: Collection[str]) -> str:
    if (suffix := Path(path).suffix.lower()) not in known:
        raise InputError(f"{path}: the file must end in one of {' '.join(known)}, not {shown(suffix)}")
    return suffix
