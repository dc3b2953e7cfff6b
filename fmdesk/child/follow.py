"""Follows the input's numbers through calls of `solve`, and notes what the program does with them.

Each number is replaced by one of `stand_ins.py`. Nothing here decides a verdict or gives a value to draw: the
notes are only evidence of what each number means. A call that fails with stand-ins still leaves its notes.
"""

import contextlib
import math
import sys
import types
from collections.abc import Callable
from typing import Any

from . import stand_ins
from .layout import ATOM, DICT, OBJECT, layout_of
from .observers import Watcher
from .stand_ins import Followed, FollowedPair, is_difference, note, slots

MARK = "\0number"
"""An input number arrives as `(MARK, number, slot, row)`. Its slot is its place in all rows of its kind."""

_MOST_LINES, _ENOUGH_LINES = 2500, 1200
"""For one call; and for all, after which a call that says nothing new is the last."""


class _Spent(BaseException):
    """The call has run for long enough."""


class _Follower:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._holders: dict[int, tuple[Any, int, int]] = {}
        """For each container of the input, a slot that is inside it, and how far inside."""
        self._visits: dict[tuple[types.CodeType, int], int] = {}
        self.lines = 0

    def call(self, function: Callable[..., Any], marked: Any) -> None:
        (args, kwargs), self.lines = self._convert(marked, 0), 0
        with contextlib.suppress(BaseException):
            sys.settrace(self._trace)
            try:
                result = function(*args, **kwargs)
            finally:
                sys.settrace(None)
            self._report(result, ())

    def _convert(self, value: Any, depth: int) -> Any:
        if type(value) is tuple and len(value) == 4 and type(value[0]) is str and value[0] == MARK:
            _, number, slot, row = value
            if type(number) is not complex:
                return Followed(number, {(slot, row): 1}, "input")
            parts = enumerate((number.real, number.imag), slot)  # They have a slot each.
            return FollowedPair(*(Followed(part, {(at, row): 1}, "input") for at, part in parts))
        layout = layout_of(type(value))
        if layout.kind is ATOM or depth > 12:
            return value
        before, keys = layout.read(value)
        items = [self._convert(item, depth + 1) for item in before]
        if layout.kind is OBJECT:
            for key, item in zip(keys, items, strict=True):
                object.__setattr__(value, key, item)
        elif layout.kind is DICT:
            dict.update(value, zip(keys, items, strict=True))
        else:
            value = tuple.__new__(type(value), items) if isinstance(value, tuple) else type(value)(items)
        for item in items:
            if type(item) in (Followed, FollowedPair) or id(item) in self._holders:
                _, slot, below = self._holders.get(id(item)) or (None, slots(item.real.terms)[0], 0)
                self._holders[id(value)] = value, slot, below + 1
                break
        return value

    def _trace(self, frame: types.FrameType, event: str, argument: Any) -> Any:
        if frame.f_globals is not self._namespace:
            return None
        self.lines += 1
        if self.lines > _MOST_LINES:
            raise _Spent
        place = frame.f_code, frame.f_lineno
        visits = self._visits[place] = self._visits.get(place, 0) + 1
        if visits <= 6 or (event == "return" and visits <= 16):
            for name, value in frame.f_locals.items():
                if type(value) is Followed:
                    if value.kind == "input":
                        note("name", *slots(value.terms), name)
                elif id(value) in self._holders:
                    note("holder", *self._holders[id(value)][1:], name)
        return self._trace

    def _report(self, value: Any, path: tuple[Any, ...]) -> None:
        """Where the result's numbers come from."""
        if type(value) is Followed:
            total = round(sum(value.terms.values()), 3)
            how = value.kind or ("difference" if is_difference(value.terms) and not total else "sum")
            for slot in slots(value.terms) if how != "sum" or total > 0.9 else ():
                note("result", slot, how, *path)
            note("result", -1, "computed", *path)
        elif type(value) is FollowedPair:
            self._report((value.real, value.imag), path)
        elif type(value) is int:
            note("result", -1, "plain", *path)
        elif len(path) < 5 and (layout := layout_of(type(value))).kind is not ATOM:
            items, keys = layout.read(value)
            for key, item in zip(keys or range(len(items)), items[:6], strict=False):
                self._report(item, (*path, key if type(key) in (int, str) else 0))


class Following(Watcher):
    """Its one argument is a list of calls, each `[args, kwargs]`. The process is spoilt for more."""

    def watch_call(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        functions = stand_ins.functions()
        for names in (self.namespace, vars(math)):
            for name, value in list(names.items()):
                if type(value) is types.BuiltinFunctionType and value in functions:
                    names[name] = functions[value]
        for kind in (int, float, complex):
            self.namespace.setdefault(kind.__name__, functions[kind])
        follower = _Follower(self.namespace)
        lines = 0
        for call in args[0]:
            known = len(stand_ins.facts)
            follower.call(function, call)
            lines += follower.lines
            if lines > _ENOUGH_LINES and len(stand_ins.facts) == known:
                break
        self.channel.send("usage", facts=list(stand_ins.facts), meetings=list(stand_ins.meetings))
