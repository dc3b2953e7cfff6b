"""The program's printed output, sent as it is written so that it survives a hang or a crash."""

import io
import sys
from typing import Any

from .wire import Channel

MOST_BYTES = 64 << 10
_MOST_TAPPED = 1000


class Output(io.RawIOBase):
    name = "<stdout>"

    def __init__(self, channel: Channel) -> None:
        super().__init__()
        self._channel = channel
        self._room = MOST_BYTES
        self.is_heard = True
        self.tapped: str | None = None
        """Unless it is None, it gathers the start of what is printed."""
        self._stream = io.TextIOWrapper(self, "utf-8", "backslashreplace", write_through=True)

    def install(self) -> None:
        sys.stdout = sys.stderr = self._stream
        self.next_fixture()

    def next_fixture(self) -> None:
        self._room = MOST_BYTES

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        """Later runs in this process still need it."""

    def write(self, data: Any) -> int:
        if self.tapped is not None and len(self.tapped) < _MOST_TAPPED:
            self.tapped += bytes(data[:_MOST_TAPPED]).decode("utf-8", "replace")
        if self.is_heard and self._room >= 0 and data:
            text = bytes(data[: self._room]).decode("utf-8", "replace")
            self._room -= len(data)
            self._channel.send("output", text=text if self._room >= 0 else text + "\n[output cut]\n")
        return len(data)
