"""The arguments of every command that takes a DESIGN."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields
from typing import Any

from ..errors import InputError
from ..ir.network import Network
from ..ir.options import CHOICES, Options
from ..loading import load


def add_design_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "design", metavar="DESIGN", help="a file, a built-in circuit, file.py:name, expr:TEXT or regex:TEXT"
    )
    add = parser.add_argument_group("compiling the design").add_argument
    add(
        "--timing",
        choices=CHOICES["timing"],
        help="register every neuron (strict), or only state and outputs",
    )
    add("--weighted", action="store_true", help="allow negative weights")
    add("--stages", type=int, metavar="N", help="pipeline each layer's counting over N ticks")
    add("--max-fanin", type=int, metavar="N", help="the most connections to a compiled neuron")
    add("--max-weight", type=int, metavar="N", help="the largest weight in a compiled neuron")
    add("--max-depth", type=int, metavar="N", help="the most neurons on a path through the logic")
    add("--cut-state", action="store_true", help="turn each flip-flop into an input and an output")
    add("--method", choices=CHOICES["method"], default="auto", help="dnf is the textbook construction")
    add("--outputs", metavar="A,B", help="a CSV table's output columns: their names, or how many")
    add("--missing", choices=CHOICES["missing"], default="error", help="what a row left out of a table means")
    add("--top", metavar="MODULE", help="the top module of a Verilog or BLIF file")
    add(
        "--input-type",
        metavar="T",
        help="a model's input, if its file has no type: uint8, 'fixed<16,6>', ...",
    )
    add("--answer", choices=CHOICES["answer"], help="what a model's output y holds")
    add("--packets", action="store_true", help="give a matcher the input `last`, which ends a packet")
    add("--skip-refused", action="store_true", help="leave out a file's patterns that cannot be compiled")


def design_options(args: Namespace) -> dict[str, Any]:
    return keywords_of(Options, args)


def keywords_of(options: Any, args: Namespace) -> dict[str, Any]:
    """The arguments that a dataclass of options takes. It checks them, and an error names the flag."""
    keywords = {option.name: getattr(args, option.name) for option in fields(options)}
    try:
        options(**keywords)
    except InputError as error:
        keyword, _, requirement = str(error).partition(" ")  # Each message starts with its keyword.
        raise InputError(f"--{keyword.replace('_', '-')} {requirement}") from None
    return keywords


def load_design(args: Namespace) -> Network:
    return load(args.design, **design_options(args))
