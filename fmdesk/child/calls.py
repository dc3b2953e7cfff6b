"""The arguments of a call, with their names."""

from typing import Any

from .freeze import Freezer
from .wire import Message


def frozen_call(function: Any, args: Any, kwargs: dict[str, Any]) -> Message:
    freezer = Freezer()
    named = zip(argument_names(function, len(args)), args, strict=True)
    arguments = [[name, freezer.freeze(value), False] for name, value in named]
    arguments += [[name, freezer.freeze(value), True] for name, value in kwargs.items()]
    return {"arguments": arguments, "nodes": freezer.nodes}


def argument_names(function: Any, count: int) -> list[str]:
    """Names for so many positional arguments."""
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    code = getattr(function, "__code__", None)
    declared = code.co_varnames[: code.co_argcount] if code else ()
    return [declared[i] if i < len(declared) else f"argument {i + 1}" for i in range(count)]
