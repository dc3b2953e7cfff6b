"""Stand-ins for the built-ins that change containers. Each logs just what changed, whatever the size."""

import bisect
import collections
import functools
import heapq
import sys
from collections.abc import Callable
from typing import Any

from .changes import Changes
from .codes import APPEND, DELETE, INSERT, MOVE, PUT, REMOVE, ROTATE, SIFT, STORE

_real_print = print  # A script may patch the built-in.
_BASES = (list, collections.deque, collections.OrderedDict, dict, set)


def stand_in_for(changes: Changes, method: Any) -> Callable[..., Any] | None:
    """For a bound built-in method. None if its effect can only be found by comparison."""
    target = method.__self__
    cls = type(target)
    base = cls if cls is list else next((base for base in _BASES if issubclass(cls, base)), None)
    logging = _EXACT.get((base, method.__name__))
    return logging and functools.partial(logging, changes, method, target)


def append(changes: Changes, method: Any, target: Any, /, *args: Any, **kwargs: Any) -> None:
    method(*args, **kwargs)
    changes.note(target, APPEND, None, args[0])


def _extend(changes: Changes, method: Any, target: Any, /, *args: Any, **kwargs: Any) -> None:
    if len(args) == 1 and not kwargs:
        changes.extend(target, args[0])
    else:
        method(*args, **kwargs)  # For its TypeError.


def _insert(changes: Changes, method: Any, target: Any, /, *args: Any, **kwargs: Any) -> None:
    method(*args, **kwargs)
    changes.note(target, INSERT, *args) if type(args[0]) is int else changes.reset(target)


def _pop(changes: Changes, method: Any, target: Any, /, *args: Any, **kwargs: Any) -> Any:
    item = method(*args, **kwargs)
    index = args[0] if args else 0 if method.__name__ == "popleft" else -1
    changes.note(target, DELETE, index) if type(index) is int else changes.reset(target)
    return item


def _deque_add(changes: Changes, method: Any, target: Any, /, *args: Any, **kwargs: Any) -> None:
    if len(args) != 1 or kwargs:
        method(*args, **kwargs)  # For its TypeError.
    items = args if method.__name__.startswith("append") else args[0]
    for item in tuple(items) if items is target else items:
        changes.append_to_deque(target, item, left=method.__name__.endswith("left"))


def _rotate(changes: Changes, method: Any, target: Any, /, *args: Any, **kwargs: Any) -> None:
    method(*args, **kwargs)
    places = args[0] if args else 1
    if type(places) is not int:
        changes.reset(target)
    elif size := collections.deque.__len__(target):
        changes.note(target, ROTATE, places % size)


def _by_size(changes: Changes, method: Any, target: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A set or dict method that adds or removes one key, or does nothing."""
    length = (set if issubclass(type(target), set) else dict).__len__
    size = length(target)
    result = method(*args, **kwargs)
    growth = length(target) - size
    if growth and not args and method.__name__ not in ("pop", "popitem"):
        changes.reset(target)
    elif growth > 0:
        changes.keyed(target, PUT, args[0], result, is_new=True)
    elif growth and method.__name__ == "popitem":
        changes.keyed(target, REMOVE, result[0])
    elif growth:
        changes.keyed(target, REMOVE, args[0] if args else kwargs.get("key", result))
    return result


_EXACT: dict[tuple[type | None, str], Callable[..., Any]] = {
    (list, "append"): append,
    (list, "extend"): _extend,
    (list, "insert"): _insert,
    (list, "pop"): _pop,
    **{(collections.deque, name): _pop for name in ("pop", "popleft")},
    **{(collections.deque, name): _deque_add for name in ("append", "appendleft", "extend", "extendleft")},
    (collections.deque, "insert"): _insert,
    (collections.deque, "rotate"): _rotate,
    **{(set, name): _by_size for name in ("add", "discard", "remove", "pop")},
    **{
        (cls, name): _by_size
        for cls in (dict, collections.OrderedDict)
        for name in ("pop", "popitem", "setdefault")
    },
}


def _heappush(changes: Changes, heap: list[Any], item: Any) -> None:
    heap.append(item)
    changes.note(heap, APPEND, None, item)
    _sift(changes, heap, len(heap) - 1)


def _heappop(changes: Changes, heap: list[Any]) -> Any:
    if not heap:
        return heapq.heappop(heap)  # For its IndexError.
    last = heap.pop()
    changes.note(heap, DELETE, -1)
    return _heapreplace(changes, heap, last, MOVE) if heap else last


def _heapreplace(changes: Changes, heap: list[Any], item: Any, operation: int = STORE) -> Any:
    if not heap:
        return heapq.heapreplace(heap, item)
    smallest, heap[0] = heap[0], item
    changes.note(heap, operation, 0, item)
    _sift(changes, heap, 0)
    return smallest


def _heappushpop(changes: Changes, heap: list[Any], item: Any) -> Any:
    return _heapreplace(changes, heap, item) if heap and heap[0] < item else item


def _sift(changes: Changes, heap: list[Any], start: int) -> None:
    """Settles the first or the last item, by the very comparisons and swaps that `heapq` makes."""
    place, item, last = start, heap[start], len(heap) - 1
    try:
        while (child := 2 * place + 1) <= last:
            if child < last and not heap[child] < heap[child + 1]:
                child += 1
            heap[place], heap[child], place = heap[child], item, child
        while place and item < heap[parent := (place - 1) >> 1]:
            heap[place], heap[parent], place = heap[parent], item, parent
    finally:
        if place != start:
            changes.note(heap, SIFT, start, place)


def _insort(
    find: Callable[..., int], changes: Changes, a: Any, x: Any, *bounds: Any, key: Any = None, **named: Any
) -> None:
    place = find(a, x if key is None else key(x), *bounds, key=key, **named)
    a.insert(place, x)
    changes.note(a, INSERT, place, x)


def _on_lists(
    function: Any, logging: Callable[..., Any], count: int, changes: Changes, /, *args: Any, **kwargs: Any
) -> Any:
    """Anything unusual is left to the function itself, with its own errors."""
    is_heap = function.__module__ == "_heapq"
    is_usual = len(args) == count and not kwargs if is_heap else len(args) >= count
    if is_usual and (type(args[0]) is list or (type(args[0]) is collections.deque and not is_heap)):
        return logging(changes, *args, **kwargs)
    return changes.opaque(function, [*args, *kwargs.values()], *args, **kwargs)


class _Tap:
    def __init__(self, stream: Any) -> None:
        self._stream, self.pieces = stream, list[str]()

    def write(self, text: str) -> None:
        self._stream.write(text)
        self.pieces.append(text)

    def flush(self) -> None:
        self._stream.flush()


def _print(changes: Changes, /, *args: Any, **kwargs: Any) -> None:
    if "file" in kwargs or sys.stdout is None:
        _real_print(*args, **kwargs)
        return
    tap = _Tap(sys.stdout)
    _real_print(*args, **kwargs, file=tap)
    changes.printed("".join(tap.pieces))


_FUNCTIONS: list[tuple[Any, Callable[..., Any], int]] = [
    (heapq.heappush, _heappush, 2),
    (heapq.heappop, _heappop, 1),
    (heapq.heapreplace, _heapreplace, 2),
    (heapq.heappushpop, _heappushpop, 2),
    (bisect.insort_left, functools.partial(_insort, bisect.bisect_left), 2),
    (bisect.insort_right, functools.partial(_insort, bisect.bisect_right), 2),
]


def function_stand_ins(changes: Changes) -> dict[Any, Callable[..., Any]]:
    on_lists = {row[0]: functools.partial(_on_lists, *row, changes) for row in _FUNCTIONS}
    return on_lists | {_real_print: functools.partial(_print, changes)}
