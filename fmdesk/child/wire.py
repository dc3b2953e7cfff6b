"""The bytes that the application and its children exchange."""

import json
import os
import struct
import sys
import time
from typing import Any

# To the warm parent or the keeper: an action, a process id and seconds of processor time.
# The warm parent replies to FORK with a process id, and to END with an exit code.
FORK, END, ALLOW = 1, 2, 3
ORDER = struct.Struct("=iid")
REPLY = struct.Struct("=i")
GREETING = b"fmdesk is ready: "

# With a child: JSON objects, each after its length. "t" names the kind.
Message = dict[str, Any]
LENGTH = struct.Struct("=I")

SKIP_CALLS, SKIP_ACTUAL = 1, 2
"""How much of a fixture is left out after it hung or killed a child."""

encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def pack(message: Message) -> bytes:
    return framed(encode(message))


def framed(text: str) -> bytes:
    return LENGTH.pack(len(text)) + text.encode("ascii")


def greet(**facts: Any) -> None:
    """The one line that an interpreter prints, once it has started."""
    os.write(1, GREETING + encode({"python": sys.version.split()[0], **facts}).encode("ascii") + b"\n")


# Bound now, so that case code which patches `json` or `os` does not break the protocol.
_decode = json.JSONDecoder().decode
_write, _exit, _now = os.write, os._exit, time.monotonic

_HOLD_SECONDS = 0.05


class Channel:
    def __init__(self, incoming: int, outgoing: int) -> None:
        self._outgoing = outgoing
        self.disguise: tuple[bytes, bytes] | None = None
        """A text, and another of the same length that is sent in its place."""
        self._reader = open(incoming, "rb", closefd=False)  # noqa: SIM115 - lives as long as the process

    def send(self, kind: str, **fields: Any) -> int:
        """Give the number of bytes sent."""
        packed = pack({"t": kind, **fields})
        data = memoryview(packed.replace(*self.disguise) if self.disguise else packed)
        size = len(data)
        while data:
            data = data[_write(self._outgoing, data) :]
        return size

    def receive(self) -> Message:
        head = self._reader.read(LENGTH.size)
        if len(head) < LENGTH.size:
            _exit(0)
        message: Message = _decode(self._reader.read(LENGTH.unpack(head)[0]).decode("ascii"))
        return message


class BatchingChannel(Channel):
    """Sends a quick run as one message. What it holds is lost if the program hangs or dies."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        super().__init__(incoming, outgoing)
        self._held: list[Message] = []
        self._due = _now() + _HOLD_SECONDS

    def send(self, kind: str, **fields: Any) -> int:
        fields["t"] = kind
        self._held.append(fields)
        # Only between fixtures, since the application restarts its clock on hearing from us.
        if kind == "end" or (kind == "check" and _now() > self._due):
            held, self._held, self._due = self._held, [], _now() + _HOLD_SECONDS
            return super().send("batch", messages=held)
        return 0
