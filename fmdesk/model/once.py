"""Lets a frozen value remember what has been worked out from it."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Self, TypeVar

_T = TypeVar("_T")


class Remembering:
    def once(self, work_out: Callable[[Self], _T]) -> _T:
        if work_out not in self._known:
            self._known[work_out] = work_out(self)
        known: _T = self._known[work_out]
        return known

    @cached_property
    def _known(self) -> dict[object, Any]:
        return {}
