"""What the two ends of the serial link agree on. docs/serial.md describes it."""

import hashlib
import zlib
from dataclasses import fields, is_dataclass
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError, shown
from ..ir.model import Model
from ..ir.network import Network

DEFAULT_BAUD = 115_200
MAGIC = b"MPHD"
VERSION = 1
IDENTITY_BYTES = 16
HEADER_BYTES = 2
MAX_PAYLOAD_BYTES = 256
CHECK_BYTES = 4
MAX_ROW_BITS = 2**24 - 1
MAX_HOLD = 2**16 - 1
MAX_FRAME_BYTES = HEADER_BYTES + MAX_PAYLOAD_BYTES + CHECK_BYTES


class Command(IntEnum):
    """No command is an ASCII code, so text that reaches the port starts no frame."""

    HELLO = 0xA5
    SAMPLES = 0xC3
    TICKS = 0x96


class Identity(NamedTuple):
    """The payload of the reply to HELLO."""

    magic: bytes
    version: int
    row_bits: int
    fingerprint: bytes

    @property
    def hold(self) -> int:
        """If the fingerprint is a `folded_fingerprint`, the number at its end."""
        return int.from_bytes(self.fingerprint[-2:], "little")

    @property
    def lag(self) -> int:
        """If the fingerprint is a `pipelined_fingerprint`, the number at its end."""
        return int.from_bytes(self.fingerprint[-3:], "little")

    def to_bytes(self) -> bytes:
        return self.magic + bytes([self.version]) + self.row_bits.to_bytes(3, "little") + self.fingerprint

    @classmethod
    def from_bytes(cls, payload: bytes) -> "Identity":
        return cls(payload[:4], payload[4], int.from_bytes(payload[5:8], "little"), payload[8:])


def fingerprint(network: Network) -> bytes:
    """Eight bytes that change with any port, neuron or timing, but not with the design's name."""
    ports = (network.inputs, list(network.outputs.items()))
    digest = hashlib.sha256(ascii((ports, network.latency, network.interval, network.stages)).encode())
    for name, spec in sorted(network.neurons.items()):
        sources = (sorted(spec.weights.items()), sorted(spec.inhibitory))
        digest.update(ascii((name, spec.threshold, sources, spec.init, spec.registered)).encode())
    if network.fewer_stages:
        digest.update(ascii(sorted(network.fewer_stages.items())).encode())
    return digest.digest()[:8]


def rows_to_answer(network: Network) -> int:
    """How many rows after a sample the link sends its answer."""
    return 1 + (network.latency - 1) // network.interval


def pipelined_fingerprint(network: Network, rows: int) -> bytes:
    """For a network that was pipelined for a clock: five bytes of its hash, and its `rows_to_answer` now."""
    return hashlib.sha256(fingerprint(network)).digest()[:5] + rows.to_bytes(3, "little")


def folded_fingerprint(model: Model, hold: int) -> bytes:
    """Six bytes that change with the model but not with its folding, and `hold`: the times to send a bit."""
    digest = hashlib.sha256(model.answer.encode())
    pending: list[Any] = list(model.layers)
    if model.classes:
        # A function cannot be hashed, so its ranks for sums of all 0 and of all 1 stand for it.
        sums = np.array([[0] * model.output_count, [1] * model.output_count])
        pending += list(model.classes.ranks(sums))
    for part in pending:  # A breadth-first walk: the list grows as dataclasses are opened.
        if is_dataclass(part):
            pending += [getattr(part, field.name) for field in fields(part)]
        elif isinstance(part, np.ndarray):
            digest.update(ascii(part.shape).encode() + part.astype("<f4").tobytes())
        else:
            digest.update(np.array(-1 if part is None else part, "<i8").tobytes())
    return digest.digest()[:6] + hold.to_bytes(2, "little")


def frame(command: Command, payload: bytes) -> bytes:
    return bytes([command, len(payload) - 1]) + payload + bytes(CHECK_BYTES)


def checksum(sent: bytes, received: bytes, so_far: int = 0) -> int:
    """The CRC-32 of both directions, interleaved bit by bit, as the board sees them."""
    pairs = np.frombuffer(sent + received, np.uint8).reshape(2, -1)
    interleaved = np.unpackbits(pairs, axis=1, bitorder="little").T
    return zlib.crc32(np.packbits(interleaved, bitorder="little").tobytes(), so_far)


def checked_baud(baud: int | None) -> int:
    if baud is not None and not (isinstance(baud, int) and 0 < baud < 2**31):
        raise InputError(f"--baud must be a rate such as {DEFAULT_BAUD}, not {shown(baud)}")
    return baud or DEFAULT_BAUD
