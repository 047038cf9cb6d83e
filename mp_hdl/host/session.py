"""Running a network on the board that holds it."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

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


class _LinkFormat(NamedTuple):
    """How the design on the board takes its rows."""

    row_bits: int
    lag: int  # The rows from a sample to its answer.
    hold: int = 1  # How many times each input bit is sent.
    altered: str | None = None  # Why the board's ticks are not the network's, if they are not.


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
        self._port, self._baud, self._timeout = os.fspath(port), checked_baud(baud), timeout

    def stream(self, chunks: Iterable[Bits], *, ticks: bool = False) -> Iterator[Bits]:
        """The chip's answers to chunks of `[rows, inputs]`."""
        with (
            Connection.open(self._port, self._baud, self._timeout) as connection,
            step("Running on the board"),
        ):
            link = self._identify(connection)
            if ticks and link.altered:
                held = f"{self._network.name} {link.altered}"
                raise InputError(f"the board holds {held}, so it takes samples and not --ticks")
            # A tick's outputs come back during the next row.
            command, lag = (Command.TICKS, 1) if ticks else (Command.SAMPLES, link.lag)
            outputs, given = len(self._network.outputs), 0

            def rows_to_send() -> Iterator[Bits]:
                """The chunks, and then the last row again until its answer is out."""
                nonlocal given
                last = np.empty((0, len(self._network.inputs)), np.uint8)
                for chunk in filter(len, chunks):
                    given, last = given + len(chunk), chunk[-1:]
                    yield chunk
                yield last.repeat(lag, axis=0)

            replies = connection.exchange(command, _payloads(rows_to_send(), link))
            first = -lag  # The input row that the next reply answers. Only rows 0 to `given - 1` exist.
            for rows in _rows(replies, link.row_bits):
                yield rows[max(-first, 0) : max(given - first, 0), :outputs]
                first += len(rows)
        if not given:
            yield np.empty((0, outputs), np.uint8)

    def _identify(self, connection: Connection) -> _LinkFormat:
        """Check that the board holds this network: folded, pipelined for a clock, or as it is."""
        identity, network = connection.hello(), self._network
        if (identity.magic, identity.version) != (MAGIC, VERSION):
            raise ToolError(
                f"{self._port}: the board's link is version {identity.version}, not {VERSION}; flash it again"
            )
        expected = b""
        if network.model:
            expected = folded_fingerprint(network.model, identity.hold)
            if identity.fingerprint == expected:
                return _LinkFormat(identity.row_bits, lag=1, hold=identity.hold, altered="folded")
        if not network.is_convolutional:
            if identity.fingerprint == pipelined_fingerprint(network, identity.lag):
                return _LinkFormat(identity.row_bits, identity.lag, altered="pipelined for a clock")
            expected = fingerprint(network)
            if identity.fingerprint == expected:
                return _LinkFormat(identity.row_bits, rows_to_answer(network))
        raise ToolError(
            f"{self._port}: the board holds another design ({identity.fingerprint.hex()}) than "
            f"{network.name} ({expected.hex()}); flash this one with --serial, and give both commands "
            "the same options, such as --timing"
        )


def _payloads(chunks: Iterable[Bits], link: _LinkFormat) -> Iterator[bytes]:
    """The rows, each filled up to `link.row_bits` with zeros, as one run of bits cut into frames."""
    bits = np.empty(0, np.uint8)
    for chunk in chunks:
        held = chunk.repeat(link.hold, axis=1)
        rows = np.pad(held, ((0, 0), (0, link.row_bits - held.shape[1])))
        bits = np.concatenate([bits, rows.ravel()])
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
