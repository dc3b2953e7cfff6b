"""Long strings, sent so that one which grows or shrinks at an end costs only what is new.

A strand is a text that can be added to at either end. A long string is a window on a strand, and is frozen
as `[TEXT, strand, start, end]`. Places to the left of the strand's first piece are negative.
"""

from collections import deque
from typing import Any, NamedTuple

from .codes import TEXT

_RECENT, _MOST_REMEMBERED, _OPENING = 4, 4096, 64


class _Window(NamedTuple):
    text: str
    strand: int
    start: int
    end: int


class Texts:
    def __init__(self) -> None:
        self.pieces: list[tuple[int, bool, str]] = []
        """Not yet sent: the strand, whether it is added on the left, and the text."""
        self.unweighed = 0
        """New characters that the log has yet to count."""
        self._bounds: list[list[int]] = []
        self._recent: deque[_Window] = deque(maxlen=_RECENT)
        self._by_opening: dict[str, _Window] = {}
        """For a program that builds many strings by turns."""

    def freeze(self, text: str) -> list[Any]:
        for old in filter(None, (self._by_opening.get(text[:_OPENING]), *self._recent)):
            if new := self._beside(old, text):
                if old in self._recent:
                    self._recent.remove(old)
                break
        else:
            self._bounds.append([0, 0])
            new = self._add(text, len(self._bounds) - 1, 0, len(text))
        self._remember(new)
        return [TEXT, *new[1:]]

    def let_go(self, text: str) -> "Growth | None":
        """Python extends a string in place only if nothing else holds it."""
        window = self._by_opening.get(opening := text[:_OPENING])
        if not window or window.text is not text:
            return None
        del self._by_opening[opening]
        if window in self._recent:
            self._recent.remove(window)
        return Growth(self, *window[1:])

    def grown(self, text: str, strand: int, start: int, end: int) -> None:
        """`text` starts with what stood between these places."""
        if end == self._bounds[strand][1]:
            self._remember(self._add(text, strand, start, start + len(text)))

    def _remember(self, window: _Window) -> None:
        if len(self._by_opening) >= _MOST_REMEMBERED:
            self._by_opening.clear()
        self._by_opening[window.text[:_OPENING]] = window
        self._recent.appendleft(window)

    def _beside(self, old: _Window, text: str) -> _Window | None:
        """A window that shares an end with the old one."""
        known, strand, start, end = old
        size = len(text)
        if size <= len(known):
            if text is known or known.startswith(text):
                return _Window(text, strand, start, start + size)
            return _Window(text, strand, end - size, end) if known.endswith(text) else None
        if end == self._bounds[strand][1] and text.startswith(known):
            return self._add(text, strand, start, start + size)
        if start == self._bounds[strand][0] and text.endswith(known):
            return self._add(text, strand, end - size, end)
        return None

    def _add(self, text: str, strand: int, start: int, end: int) -> _Window:
        bounds = self._bounds[strand]
        on_the_left = start < bounds[0]
        piece = text[: bounds[0] - start] if on_the_left else text[bounds[1] - start :]
        bounds[not on_the_left] = start if on_the_left else end
        self.pieces.append((strand, on_the_left, piece))
        self.unweighed += len(piece)
        return _Window(text, strand, start, end)


class Growth:
    """One `text += operand` that Python carries out by itself."""

    def __init__(self, texts: Texts, *window: int) -> None:
        self._texts, self._window, self._appends = texts, window, False

    def operand(self, value: Any) -> Any:
        self._appends = type(value) is str
        return value

    def done(self, text: str) -> None:
        if self._appends:
            self._texts.grown(text, *self._window)
