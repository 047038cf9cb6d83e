"""The serial port, the handshake, and CRC-checked frames sent through a sliding window."""

import errno
import os
import sys
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import serial

from ..errors import ToolError
from . import protocol
from .protocol import CHECK_BYTES, HEADER_BYTES, IDENTITY_BYTES, MAX_FRAME_BYTES, Command, Identity

# Enough to cover a USB adapter's delay, and less than the 4,096 bytes that a system buffers.
_FRAMES_IN_FLIGHT = 12
_BITS_PER_BYTE = 10  # With the start bit and the stop bit.
_WINDOW_BITS = _FRAMES_IN_FLIGHT * MAX_FRAME_BYTES * _BITS_PER_BYTE
_GRANT_ACCESS = {
    "linux": "run: sudo usermod -aG dialout $USER, and log in again",
    "win32": "close the program that has it open",
}


class Connection:
    """Frames to a board and their replies. `timeout` is the longest silence, in seconds."""

    def __init__(self, port: serial.Serial, timeout: float) -> None:
        self._port, self._timeout = port, timeout
        self._checksum = 0

    @classmethod
    @contextmanager
    def open(cls, name: str, baud: int, timeout: float) -> Iterator["Connection"]:
        write_timeout = timeout + _WINDOW_BITS / baud
        try:
            port = serial.Serial(name, baud, timeout=timeout, write_timeout=write_timeout, exclusive=True)
        except (OSError, ValueError) as error:
            raise ToolError(f"{name}: {_why_not_open(error)}") from None
        with port:
            yield cls(port, timeout)

    def hello(self) -> Identity:
        """Reset the design, and learn which it is."""
        if identity := self._try_hello(filler=0):
            return identity
        # An interrupted run may have left the board in mid-frame, and its replies still on their way.
        if identity := self._try_hello(filler=MAX_FRAME_BYTES):
            return identity
        raise self._fault(
            f"the replies at {self._port.baudrate} baud are not those of a design flashed with --serial; "
            "check --baud, the port and the cable"
        )

    def exchange(self, command: Command, payloads: Iterable[bytes]) -> Iterator[bytes]:
        """The reply to each payload, once its checksum is right. Later frames keep the line busy."""
        in_flight: deque[bytes] = deque()
        for payload in payloads:
            in_flight.append(protocol.frame(command, payload))
            self._write(in_flight[-1])
            if len(in_flight) == _FRAMES_IN_FLIGHT:
                yield self._reply_to(in_flight.popleft())
        yield from map(self._reply_to, in_flight)

    def _try_hello(self, *, filler: int) -> Identity | None:
        """Send `filler` zero bytes, which end any unfinished frame, then HELLO, and look for its reply."""
        # The random payload stays in every later checksum, so no reply from an earlier run can pass.
        sent = protocol.frame(Command.HELLO, os.urandom(IDENTITY_BYTES))
        self._write(bytes(filler) + sent)
        received = self._read(filler + len(sent))
        if not received:
            raise self._fault(
                f"no reply in {self._timeout:g} s at {self._port.baudrate} baud. Flash the design with "
                "--serial, and if the board has two ports, try the other"
            )
        stale_seconds = _WINDOW_BITS / self._port.baudrate
        deadline = time.monotonic() + self._timeout + stale_seconds
        while True:
            reply, self._checksum = received[-len(sent) :], 0
            # The board starts its checksum after the command.
            if reply[:1] == sent[:1] and self._is_intact(sent[1:], reply[1:]):
                return Identity.from_bytes(reply[HEADER_BYTES:-CHECK_BYTES])
            if not filler or time.monotonic() > deadline or not (more := self._read(1)):
                return None
            received = reply + more  # Stale bytes came first, so slide on by one.

    def _reply_to(self, sent: bytes) -> bytes:
        reply = self._read(len(sent))
        if len(reply) < len(sent):
            raise self._fault(
                f"the board fell silent for {self._timeout:g} s after {len(reply)} of a frame's "
                f"{len(sent)} bytes; a byte was lost, or the board was unplugged or reloaded"
            )
        if not self._is_intact(sent, reply):
            raise self._fault(
                "a checksum is wrong, so a byte was damaged or lost; check the cable, or lower --baud"
            )
        return reply[HEADER_BYTES:-CHECK_BYTES]

    def _is_intact(self, sent: bytes, reply: bytes) -> bool:
        """Add a frame and its reply to the running checksum, and compare that with the board's."""
        if len(reply) != len(sent):
            return False
        self._checksum = protocol.checksum(sent[:-CHECK_BYTES], reply[:-CHECK_BYTES], self._checksum)
        return reply[-CHECK_BYTES:] == self._checksum.to_bytes(CHECK_BYTES, "little")

    def _read(self, count: int) -> bytes:
        """That many bytes, or those that came before a silence."""
        received = b""
        with self._reporting_disconnection():
            while len(received) < count and (first := self._port.read(1)):
                received += first + self._port.read(min(self._port.in_waiting, count - len(received) - 1))
        return received

    def _write(self, data: bytes) -> None:
        with self._reporting_disconnection():
            self._port.write(data)

    @contextmanager
    def _reporting_disconnection(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self._fault(f"the connection was lost; is the cable still in? ({error})") from None

    def _fault(self, message: str) -> ToolError:
        return ToolError(f"{self._port.name}: {message}")


def _why_not_open(error: Exception) -> str:
    # On Windows, pyserial keeps the cause only as text.
    code, text = getattr(error, "errno", None), str(error)
    if code == errno.ENOENT or "FileNotFoundError" in text:
        return (
            "there is no such port; connect the board, and list the ports: python -m serial.tools.list_ports"
        )
    if code == errno.EACCES or "PermissionError" in text:
        return (
            f"no permission to open the port; {_GRANT_ACCESS.get(sys.platform, 'check its owner and mode')}"
        )
    if code in (errno.EBUSY, errno.EAGAIN):
        return "another program has the port open"
    return f"cannot be opened as a serial port: {text}"
