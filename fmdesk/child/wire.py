"""The bytes that the application and its children exchange."""

import json
import os
import struct
import sys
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
