"""List the built-in circuits. Any of them is a DESIGN.

example: mp-hdl circuits
"""

from argparse import ArgumentParser, Namespace

from ..circuits import CIRCUITS
from .printing import print_table


def add_arguments(parser: ArgumentParser) -> None:
    """There are none."""


def run(args: Namespace) -> int:
    print_table((entry.usage, entry.summary) for entry in CIRCUITS)
    return 0
