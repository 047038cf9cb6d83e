"""Reading and writing users' files, with errors that name the file."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from .errors import InputError
from .limits import MAX_FILE_BYTES, check_limit

PathLike = str | os.PathLike[str]
ENCODING = "utf-8-sig"
PYTHON_OBJECT = re.compile(r"(.+\.py)(?::(\w*))?", re.IGNORECASE)  # file.py:name


@contextmanager
def reading() -> Iterator[None]:
    """Turn a failure to read or decode into an `InputError`. The caller names the file."""
    try:
        yield
    except UnicodeDecodeError as error:
        byte = error.object[error.start]
        raise InputError(f"the text must be saved as UTF-8, but it has the byte {byte:#04x}") from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None


def read_bytes(path: Path) -> bytes:
    with reading():
        check_limit("the file's size in bytes", path.stat().st_size, MAX_FILE_BYTES)
        return path.read_bytes()


def read_text(path: Path) -> str:
    with reading():
        check_limit("the file's size in bytes", path.stat().st_size, MAX_FILE_BYTES)
        return path.read_text(encoding=ENCODING)


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is written whole."""
    try:
        if Path(path).exists() and not Path(path).is_file():
            with Path(path).open("wb") as device:
                yield device
            return
        target = Path(path).resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{os.urandom(6).hex()}.part")
        try:
            with draft.open("wb") as file:
                yield file
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be made a folder: {error.strerror}") from None


def refuse_overwrite(output: PathLike | None, *inputs: object) -> None:
    """Refuse an output file that is one of the command's own inputs."""
    # Unlike Path's methods, os.path.exists accepts any text, such as a long expression.
    present = [path for path in inputs if isinstance(path, str | os.PathLike) and os.path.exists(path)]  # noqa: PTH110
    if output is not None and Path(output).exists() and any(map(Path(output).samefile, present)):
        raise InputError(f"{output}: this is an input file, and writing would destroy it; choose another")
