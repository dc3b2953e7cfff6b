"""The child's end of the protocol."""

import json
import os
from typing import Any

from .wire import LENGTH, Message, pack

# Bound now, so that case code which patches `json` or `os` does not break the protocol.
_decode = json.JSONDecoder().decode
_write, _exit = os.write, os._exit


class Channel:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._reader = open(descriptor, "rb", closefd=False)  # noqa: SIM115 - lives as long as the process

    def send(self, kind: str, **fields: Any) -> int:
        """Give the number of bytes sent."""
        data = memoryview(pack({"t": kind, **fields}))
        size = len(data)
        while data:
            data = data[_write(self._descriptor, data) :]
        return size

    def receive(self) -> Message:
        head = self._reader.read(LENGTH.size)
        if len(head) < LENGTH.size:
            _exit(0)
        message: Message = _decode(self._reader.read(LENGTH.unpack(head)[0]).decode("ascii"))
        return message
