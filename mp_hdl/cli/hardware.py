"""The arguments of every command that makes or describes hardware."""

from argparse import ArgumentParser, Namespace
from typing import Any

from ..ir.hardware_options import HardwareOptions
from ..targets import FAMILIES
from .design import keywords_of


def add_hardware_arguments(parser: ArgumentParser, *, default_family: str = "portable RTL") -> None:
    add = parser.add_argument_group("shaping the hardware").add_argument
    add("--name", help="the module's name")
    add("--family", type=str.lower, choices=FAMILIES, help=f"use its cells (default: {default_family})")
    add("--enable", action="store_true", help="add the clock enable `en`")
    add("--stream", action="store_true", help="add ready/valid handshakes for the samples and the answers")
    add("--axis", action="store_true", help="give the module AXI4-Stream ports")
    add(
        "--plain",
        action="store_true",
        help="write each neuron as a count, a comparison, a veto and a register",
    )
    add("--interval", type=int, metavar="N", help="fold a trained model, to at most N ticks for a sample")
    add("--clock", metavar="RATE", help="pipeline until this clock, such as 100MHz, is met")


def add_board_argument(parser: ArgumentParser) -> None:
    """For the commands that make a board's module, but put nothing on its pins."""
    parser.add_argument("--board", help="take this board's family, and fold a trained model to fit it")


def hardware_options(args: Namespace) -> dict[str, Any]:
    return keywords_of(HardwareOptions, args)
