"""Stand-ins for the built-in methods whose effect can be logged at constant cost."""

import collections
import functools
from collections.abc import Callable
from typing import Any

from .changes import Changes
from .codes import APPEND, DELETE, INSERT, PUT, REMOVE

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


def _deque_append(changes: Changes, method: Any, target: Any, /, *args: Any, **kwargs: Any) -> None:
    size, left = collections.deque.__len__(target), method.__name__ == "appendleft"
    method(*args, **kwargs)
    changes.note(target, INSERT if left else APPEND, 0 if left else None, args[0])
    if collections.deque.__len__(target) == size:
        changes.note(target, DELETE, -1 if left else 0)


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
    **{(collections.deque, name): _deque_append for name in ("append", "appendleft")},
    **{(set, name): _by_size for name in ("add", "discard", "remove", "pop")},
    **{
        (cls, name): _by_size
        for cls in (dict, collections.OrderedDict)
        for name in ("pop", "popitem", "setdefault")
    },
}
