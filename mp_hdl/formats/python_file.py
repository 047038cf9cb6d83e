"""A design in a Python file: `file.py:name`."""

import runpy
import sys
import traceback
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..compilers.options import Options
from ..compilers.python_table import is_factory
from ..errors import InputError, shown, suggestion
from ..files import read_bytes
from ..loading import compiled
from ..network import Network


def load_object(path: Path, name: str | None, options: Options) -> Network:
    """`name` is a design, or a function with no parameters that returns one."""
    value = read_object(path, name)
    try:
        network = compiled(value() if is_factory(value) else value, options)
    except Exception as error:
        raise _in_users_code(error, path) from None
    return replace(network, name=str(name)) if isinstance(value, Mapping) else network


def read_object(path: Path, name: str | None) -> Any:
    """Run a user's file, and return what it calls `name`."""
    read_bytes(path)
    if not name:
        raise InputError(f"say which object to use, as in {path.name}:network")
    sys.path.insert(0, str(path.parent))
    try:
        defined = runpy.run_path(str(path), run_name=path.stem)
    except (Exception, SystemExit) as error:
        raise _in_users_code(error, path) from None
    finally:
        sys.path.remove(str(path.parent))
    if name not in defined:
        raise InputError(f"the file defines no {shown(name)}{suggestion(name, defined)}")
    return defined[name]


def _in_users_code(error: BaseException, path: Path) -> InputError:
    lines = [
        frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
    ]
    cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return InputError(f"line {lines[-1]}: {cause}" if lines else str(cause))
