"""Running a network on the board that holds it."""

import os
from collections.abc import Iterable, Iterator

import numpy as np

from .._support.arrays import Bits
from .._support.files import PathLike
from .._support.progress import step
from ..errors import InputError, ToolError
from ..ir.network import Network
from .connection import Connection
from .protocol import (
    MAGIC,
    MAX_PAYLOAD_BYTES,
    VERSION,
    Command,
    checked_baud,
    fingerprint,
    folded_fingerprint,
    pipelined_fingerprint,
    rows_to_answer,
)

_FRAME_BITS = 8 * MAX_PAYLOAD_BYTES


class Session:
    """A network that was flashed with `--serial`. `timeout` is the longest silence, in seconds."""

    def __init__(
        self, network: Network, *, port: PathLike | None, baud: int | None = None, timeout: float = 3
    ) -> None:
        if not port:
            raise InputError(
                "the board engine needs a serial port, such as --port /dev/ttyUSB1 or --port COM4"
            )
        self._network = network
        self._settings = os.fspath(port), checked_baud(baud), timeout

    def stream(self, chunks: Iterable[Bits], *, ticks: bool = False) -> Iterator[Bits]:
        """The chip's answers to chunks of `[rows, inputs]`."""
        network = self._network
        # A row's outputs come back during the next row, and an answer may take several rows to appear.
        lag, given = 1, 0

        def flushed_chunks() -> Iterator[Bits]:
            """The chunks, and then the last row again until its answer is out."""
            nonlocal given
            last = np.empty((0, len(network.inputs)), np.uint8)
            for chunk in filter(len, chunks):
                given, last = given + len(chunk), chunk[-1:]
                yield chunk.repeat(hold or 1, axis=1)
            yield last.repeat(lag, axis=0).repeat(hold or 1, axis=1)

        with Connection.open(*self._settings) as connection, step("Running on the board"):
            row_bits, hold, later = self._identify(connection)
            if (hold or later) and ticks:
                form = "folded" if hold else "pipelined for a clock"
                raise InputError(
                    f"the board holds {network.name} {form}, so it takes samples and not --ticks"
                )
            if not hold and not ticks:
                lag = later or rows_to_answer(network)
            command = Command.TICKS if ticks else Command.SAMPLES
            replies = connection.exchange(command, _payloads(flushed_chunks(), row_bits))
            first = -lag  # The row that the next reply starts to answer. Only 0 up to `given` are real.
            for rows in _rows(replies, row_bits):
                yield rows[max(-first, 0) : max(given - first, 0), : len(network.outputs)]
                first += len(rows)
        if not given:
            yield np.empty((0, len(network.outputs)), np.uint8)

    def _identify(self, connection: Connection) -> tuple[int, int | None, int | None]:
        """Check that the board holds this network.

        Returns the bits in one of its rows; if it is a folded model, how often to send each bit; and if it
        was pipelined for a clock, how many rows its answers take.
        """
        identity, model, port = connection.hello(), self._network.model, self._settings[0]
        if (identity.magic, identity.version) != (MAGIC, VERSION):
            raise ToolError(
                f"{port}: the board's link is version {identity.version}, not {VERSION}; flash it again"
            )
        own = b""
        if model:
            hold = int.from_bytes(identity.fingerprint[-2:], "little")
            if identity.fingerprint == (own := folded_fingerprint(model, hold)):
                return identity.row_bits, hold, None
        if not self._network.is_convolutional:
            later = int.from_bytes(identity.fingerprint[-3:], "little")
            if identity.fingerprint == pipelined_fingerprint(self._network, later):
                return identity.row_bits, None, later
            own = fingerprint(self._network)
        if identity.fingerprint != own:
            raise ToolError(
                f"{port}: the board holds another design ({identity.fingerprint.hex()}) than "
                f"{self._network.name} ({own.hex()}); flash this one with --serial, and give both commands "
                "the same options, such as --timing"
            )
        return identity.row_bits, None, None


def _payloads(chunks: Iterable[Bits], row_bits: int) -> Iterator[bytes]:
    """The rows, each filled up to `row_bits` with zeros, as one run of bits cut into frames."""
    bits = np.empty(0, np.uint8)
    for chunk in chunks:
        bits = np.concatenate([bits, np.pad(chunk, ((0, 0), (0, row_bits - chunk.shape[1]))).ravel()])
        while len(bits) >= _FRAME_BITS:
            yield np.packbits(bits[:_FRAME_BITS], bitorder="little").tobytes()
            bits = bits[_FRAME_BITS:]
    if len(bits):
        yield np.packbits(bits, bitorder="little").tobytes()


def _rows(payloads: Iterable[bytes], row_bits: int) -> Iterator[Bits]:
    bits = np.empty(0, np.uint8)
    for payload in payloads:
        bits = np.concatenate([bits, np.unpackbits(np.frombuffer(payload, np.uint8), bitorder="little")])
        whole = len(bits) - len(bits) % row_bits
        yield bits[:whole].reshape(-1, row_bits)
        bits = bits[whole:]
