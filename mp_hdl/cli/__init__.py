"""The `mp-hdl` command: arguments and printing.

Each command is a module with `add_arguments(parser)` and `run(args) -> exit status`. Its docstring is its
help, with an example. It imports heavy packages only in `run`.
"""

import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress

from .._support.stopping import unwinding_at_signals

COMMANDS = {
    "build": "check, prove and synthesize a design, and write its Verilog",
    "info": "show a design's ports, size and timing",
    "sim": "run a stimulus, or print the truth table",
    "export": "write Verilog, VHDL, a netlist, a diagram or a live page",
    "synth": "report area and clock rate",
    "verify": "prove a design's hardware, or that two designs are equal",
    "flash": "build a bitstream and load it onto a board",
    "states": "list a small network's state table",
    "explain": "say whether one neuron can compute each output",
    "circuits": "list the built-in circuits",
    "boards": "list the boards",
}


def main(argv: Sequence[str] | None = None) -> int:
    with unwinding_at_signals() as signals:
        try:
            # Imported only now, so that a signal during start-up is caught too.
            from .running import run

            status, message = run(sys.argv[1:] if argv is None else argv)
            if signals:
                raise KeyboardInterrupt
            _finish(message)
            return status
        except BaseException as error:
            # An interrupted import, for one, can raise another exception in place of the interrupt.
            if not (signals or isinstance(error, KeyboardInterrupt)):
                raise
            number = signal.Signals(signals[0] if signals else signal.SIGINT)
            if signals and not sys.stdout.seekable():
                _discard(sys.stdout.fileno())  # A pipe's reader may have stopped reading.
            _finish("interrupted" if number == signal.SIGINT else f"stopped by {number.name}")
            signals.clear()
            return 128 + number


def _finish(message: str) -> None:
    """Print the last message. The disk may be full, or the terminal gone."""
    if message:
        with suppress(OSError):
            print(message, file=sys.stderr)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            _discard(stream.fileno())


def _discard(descriptor: int) -> None:
    """Python flushes once more as it exits, and a failure there would replace the status."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
