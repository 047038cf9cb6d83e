"""An object in a Python file: `file.py:name`."""

import runpy
import sys
import traceback
from pathlib import Path
from typing import Any

from ..errors import InputError, shown, suggestion
from ..files import read_bytes


def read_object(path: Path, name: str | None) -> Any:
    """Run a user's file, and return what it calls `name`."""
    read_bytes(path)
    if not name:
        raise InputError(f"say which object to use, as in {path.name}:network")
    sys.path.insert(0, str(path.parent))
    try:
        defined = runpy.run_path(str(path), run_name=path.stem)
    except (Exception, SystemExit) as error:
        raise in_users_code(error, path) from None
    finally:
        sys.path.remove(str(path.parent))
    if name not in defined:
        raise InputError(f"the file defines no {shown(name)}{suggestion(name, defined)}")
    return defined[name]


def in_users_code(error: BaseException, path: Path) -> InputError:
    """Any failure as bad input, with its last line in the user's file."""
    lines = [
        frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
    ]
    cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return InputError(f"line {lines[-1]}: {cause}" if lines else str(cause))
