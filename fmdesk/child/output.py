"""The program's printed output, sent as it is written so that it survives a hang or a crash."""

import io
import sys
from typing import Any

from .channel import Channel

MOST_BYTES = 64 << 10


class Output(io.RawIOBase):
    name = "<stdout>"

    def __init__(self, channel: Channel) -> None:
        super().__init__()
        self._channel = channel
        self._room = MOST_BYTES
        self._heard = True
        self._stream = io.TextIOWrapper(self, "utf-8", "backslashreplace", write_through=True)

    def install(self, heard: bool = True) -> None:
        self._heard = heard
        sys.stdout = sys.stderr = self._stream
        self.next_fixture()

    def next_fixture(self) -> None:
        self._room = MOST_BYTES

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        """Later runs in this process still need it."""

    def write(self, data: Any) -> int:
        if self._heard and self._room >= 0 and data:
            text = bytes(data[: self._room]).decode("utf-8", "replace")
            self._room -= len(data)
            self._channel.send("output", text=text if self._room >= 0 else text + "\n[output cut]\n")
        return len(data)
