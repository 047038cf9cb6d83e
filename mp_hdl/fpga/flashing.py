"""Loading a design onto a board."""

import shlex
from dataclasses import dataclass
from typing import Any

from .._support.files import PathLike, protecting_inputs
from ..errors import InputError, ToolError
from ..loading import Design
from ..toolchain.programmers import command_line, find_programmer, run_programmer
from .bitstream import Bitstream, build_layout, vendor_step
from .board import Board
from .modes import wire

_OWN_PROGRAMMER = "To load a board of your own, give its class a load_volatile or load_persistent command."


@dataclass(frozen=True)
class Flashed:
    """`command` is the programmer's command line; None where a dry run knows no programmer for the board."""

    bitstream: Bitstream
    command: str | None


@protecting_inputs()
def flash(
    design: Design,
    board: str | Board,
    *,
    folder: PathLike = "build",
    persistent: bool = False,
    dry_run: bool = False,
    **options: Any,
) -> Flashed:
    """Build a bitstream into `folder`, and load it until the power goes, or with `persistent` for good.

    `dry_run` builds and does not load. The other options are those of `wire`.
    """
    layout = wire(design, board, **options)
    command = load_command(layout.board, persistent=persistent)
    if command and not dry_run:
        find_programmer(command[0])
    bitstream = build_layout(layout, folder)
    if command is None:
        if not dry_run:
            raise ToolError(f"{layout.board.name} was not loaded: {by_hand(bitstream)}")
        return Flashed(bitstream, None)
    command.append(str(bitstream.path.absolute()))
    if not dry_run:
        run_programmer(command, layout.board.traits.load_note)
    return Flashed(bitstream, command_line(command))


def load_command(board: Board, *, persistent: bool) -> list[str] | None:
    """The programmer and its arguments, less the file; None if the board has no programmer here."""
    volatile, lasting = board.traits.load_volatile, board.traits.load_persistent
    if not board.open_tools or not (volatile or lasting):
        return None
    if command := lasting if persistent else volatile:
        return shlex.split(command)
    if persistent:
        raise InputError(f"{board.name} can only be loaded until the power goes; leave out --persistent")
    raise InputError(
        f"{board.name} can only be loaded by overwriting its flash, and the design there would be lost; "
        "add --persistent to allow that"
    )


def by_hand(bitstream: Bitstream) -> str:
    """What is left to do for a board that has no programmer here."""
    board = bitstream.layout.board
    if not board.open_tools:
        return f"it needs its vendor's tools. In {bitstream.path}, {vendor_step(board)}"
    note = board.traits.load_note or _OWN_PROGRAMMER
    return f"no programmer is known for it. The bitstream is {bitstream.path}. {note}"
