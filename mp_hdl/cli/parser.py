"""The arguments of `mp-hdl`. Only the chosen command's module is loaded."""

import argparse
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from ..errors import InputError, shown, suggestion
from . import COMMANDS

# What new users try, and the command that they want.
_SYNONYMS = {"simulate": "sim", "run": "sim", "synthesize": "synth", "prove": "verify", "compile": "build"}
_SYNONYMS |= dict.fromkeys(("draw", "show", "plot", "view"), "export DESIGN -o FILE.svg")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """One line, as for any other bad input. The usage would bury it."""
        raise InputError(f"{message}; see: {self.prog} --help")


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="mp-hdl",
        description="Turns networks of McCulloch-Pitts neurons into FPGA hardware.",
        epilog="example: mp-hdl build counter:8",
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    chosen = argv[0] if argv else ""
    if chosen == "--version":
        from importlib.metadata import version

        print("mp-hdl", version("mp_hdl"))
        parser.exit()
    if chosen in _SYNONYMS:
        raise InputError(f"there is no command {shown(chosen)}; did you mean {shown(_SYNONYMS[chosen])}?")
    if chosen and not chosen.startswith("-") and chosen not in COMMANDS:
        hint = suggestion(chosen, COMMANDS) or "; see --help"
        raise InputError(f"there is no command {shown(chosen)}{hint}")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, formatter_class=argparse.RawDescriptionHelpFormatter
        )
        if name == chosen:
            module = import_module(f".{name}", __package__)
            command.description = module.__doc__
            module.add_arguments(command)
            command.set_defaults(run=module.run)
            # Lets an option stand between two designs.
            return command.parse_intermixed_args(argv[1:])
    if not argv:
        parser.exit(InputError.exit_status, parser.format_help())
    return parser.parse_args(argv)
