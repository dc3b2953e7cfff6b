"""The bytes that the application and its children exchange."""

import json
import struct
from typing import Any

# With the warm parent: an order, then a reply that holds a process id or an exit code.
FORK, END = 1, 2
ORDER = struct.Struct("=ii")
REPLY = struct.Struct("=i")
GREETING_SIZE = 32

# With a child: JSON objects, each after its length. "t" names the kind.
Message = dict[str, Any]
LENGTH = struct.Struct("=I")

SKIP_CALLS, SKIP_ACTUAL = 1, 2
"""How much of a fixture is left out after it hung or killed a child."""

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def pack(message: Message) -> bytes:
    body = _encode(message).encode("ascii")
    return LENGTH.pack(len(body)) + body
