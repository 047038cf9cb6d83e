"""From a network to a file, by the file's extension."""

from importlib import import_module
from pathlib import Path
from typing import Any

from .errors import InputError, shown
from .files import PathLike, refuse_overwrite, write_text
from .loading import Design, load

_RTL_WRITERS = {".v": "to_verilog", ".il": "to_rtlil"}
_WRITERS = {
    ".json": "formats.network_json",
    ".blif": "formats.blif",
    ".th": "formats.th",
    ".svg": "drawing.svg",
    ".dot": "drawing.dot",
}
EXTENSIONS = (*_RTL_WRITERS, *_WRITERS)


def export(design: Design, path: PathLike, **rtl_options: Any) -> None:
    """Write the design in the format that `path` ends in. The options are those of `rtl.to_rtlil`."""
    suffix = Path(path).suffix.lower()
    if suffix not in EXTENSIONS:
        raise InputError(f"{path}: the file must end in one of {' '.join(EXTENSIONS)}, not {shown(suffix)}")
    refuse_overwrite(path, design)
    if suffix in _RTL_WRITERS:
        text = getattr(import_module(".rtl", __package__), _RTL_WRITERS[suffix])(load(design), **rtl_options)
    elif given := [option for option, value in rtl_options.items() if value]:
        raise InputError(f"--{given[0]} applies to {' and '.join(_RTL_WRITERS)} files, not to {suffix}")
    else:
        text = import_module(f".{_WRITERS[suffix]}", __package__).dumps(load(design))
    write_text(path, text)
