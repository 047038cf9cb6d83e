"""What a DESIGN may be, and which reader makes it a source."""

import os
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

from .._support.files import PYTHON_OBJECT, PathLike
from .._support.gc import collector_paused
from .._support.progress import log
from ..errors import InputError, located, shown, suggestion
from ..ir.builder import Builder
from ..ir.network import Network
from ..ir.options import Options, ReadOptions
from ..ir.source import GivenNetwork, Source
from .lowering import lower

if TYPE_CHECKING:
    from ..frontends.automata.state_machine import StateMachine

Design = Union[PathLike, Network, Builder, "StateMachine", Mapping[Any, Any], Callable[..., Any]]

# Modules are imported on use, so that each command starts quickly.
_READERS = {
    ".json": "network_json",
    ".csv": "tables.truth_table",
    ".tsv": "tables.truth_table",
    ".txt": "tables.truth_table",
    ".xlsx": "tables.truth_table",
    ".expr": "expression.parser",
    ".pla": "tables.pla",
    ".blif": "netlists.blif",
    ".bench": "netlists.bench",
    ".aig": "netlists.aiger",
    ".aag": "netlists.aiger",
    ".v": "verilog",
    ".sv": "verilog",
    ".kiss2": "kiss2",
    ".kiss": "kiss2",
    ".regex": "regex.reader",
    ".th": "netlists.th",
    ".onnx": "models.qonnx",
    ".npz": "models.npz",
}
_TEXT_READERS = {"expr": "expression.parser", "regex": "regex.reader"}
_TRAINING_FILES = (".pt", ".pth", ".ckpt", ".safetensors", ".h5", ".keras", ".tflite")


def load(design: Design, **options: Any) -> Network:
    """The network of a file, a built-in circuit, `file.py:name`, `expr:TEXT`, `regex:TEXT` or an object.

    The options are those of `Options`, such as `timing="cycle"` and `weighted=True`.
    """
    chosen = Options(**options)
    place = _place(design)
    with collector_paused(), located(place) if place else nullcontext():
        source = read_design(design, chosen)
        if place or isinstance(design, Builder):  # A built-in circuit is as it is meant to be.
            for remark in source.remarks():
                log.info("%s: %s", place or "remark", remark)
        return lower(source, chosen)


def read_design(design: Design, options: ReadOptions) -> Source:
    if not isinstance(design, str | os.PathLike):
        return _from_object(design, options)
    source: Source
    text = os.fspath(design)
    prefix, colon, rest = text.partition(":")
    if colon and prefix.lower() in _TEXT_READERS:
        source = _reader(_TEXT_READERS[prefix.lower()]).read_text_source(rest)
    elif python_object := PYTHON_OBJECT.fullmatch(text):
        source = _from_python_file(Path(python_object[1]), python_object[2], options)
    elif _is_file_name(text):
        source = _file_reader(Path(text).suffix.lower()).read_source(Path(text), options)
    else:
        source = GivenNetwork(_built_in(text))
    return source


def _is_file_name(text: str) -> bool:
    """A formula such as `y = a . b` has a dot too, but that starts no known extension."""
    suffix = Path(text).suffix.lower()
    return suffix in _READERS or (bool(suffix) and "=" not in text)


def _file_reader(suffix: str) -> Any:
    if suffix in _TRAINING_FILES:
        raise InputError("a trained model is read from QONNX, so export it to an .onnx file first")
    if suffix not in _READERS:
        known = f"a design file must end in one of {' '.join(_READERS)}"
        raise InputError(f"{known}, not {shown(suffix)}{suggestion(suffix, _READERS)}")
    return _reader(_READERS[suffix])


def _built_in(text: str) -> Network:
    from ..circuits import circuit

    try:
        return circuit(text)
    except InputError:
        # Unlike Path's methods, those of os.path accept any text, such as a long expression.
        if file := next(filter(os.path.isfile, (text + suffix for suffix in _READERS)), None):
            raise InputError(f"there is no design {shown(text)}; did you mean {shown(file)}?") from None
        raise


def _place(design: Design) -> str | None:
    """What an error about the design starts with: its file, `expr` or `regex`."""
    if not isinstance(design, str | os.PathLike):
        return None
    text = os.fspath(design)
    prefix, colon, _ = text.partition(":")
    if colon and prefix.lower() in _TEXT_READERS:
        return prefix
    if python_object := PYTHON_OBJECT.fullmatch(text):
        return python_object[1]
    return text if _is_file_name(text) else None


def _from_object(design: object, options: ReadOptions, name: str | None = None) -> Source:
    """`name` names a dictionary, which has no name of its own."""
    if isinstance(design, Builder | Network):
        return GivenNetwork(design.build() if isinstance(design, Builder) else design)
    from ..formats.tables.python import table_source
    from ..frontends.automata.sources import MachineSource
    from ..frontends.automata.state_machine import StateMachine

    if isinstance(design, StateMachine):
        return MachineSource(design.copy())
    if isinstance(design, Mapping) or callable(design):
        return table_source(design, options, name=None if callable(design) else name)
    kinds = "a Network, a Builder, a StateMachine, or a truth table as a dictionary or a function"
    raise InputError(f"a design must be {kinds}, not {shown(design)}")


def _from_python_file(path: Path, name: str | None, options: ReadOptions) -> Source:
    """`name` is a design, or a function with no parameters that returns one."""
    from ..formats.python_file import in_users_code, read_object
    from ..formats.tables.python import is_factory

    value = read_object(path, name)
    try:
        return _from_object(value(), options) if is_factory(value) else _from_object(value, options, name)
    except Exception as error:
        raise in_users_code(error, path) from None


def _reader(module: str) -> Any:
    return import_module(f"..formats.{module}", __package__)
