"""The types of the operations' keywords. Each call is checked against them, from Python or from a command."""

import functools
import inspect
import numbers
import os
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, ParamSpec, TypeVar, Union, get_args, get_origin

from fmdesk.formats.fields import ROLES
from fmdesk.formats.text import system_cause
from fmdesk.model.case import Case
from fmdesk.model.errors import InputError

_P = ParamSpec("_P")
_T = TypeVar("_T")
_BRIEF = reprlib.Repr()
_BRIEF.maxstring = _BRIEF.maxother = 200
_WORDS = {
    str: "text",
    int: "a whole number",
    bool: "True or False",
    list: "a list",
    tuple: "a tuple",
    Case: "a case",
    os.PathLike: "a path",
    Callable: "a function",
    Mapping: "a dict",
}


class BadKeyword(InputError):
    """`where` is the keyword, which a command spells as its flag."""


class Rule(NamedTuple):
    words: str
    holds: Callable[[Any], bool]


def _is_path(path: str | os.PathLike[str]) -> bool:
    return isinstance(name := os.fspath(path), str) and name != "" and b"\0" not in os.fsencode(name)


PathLike = Annotated[str | os.PathLike[str], Rule("a path", _is_path)]
Paths = PathLike | Iterable[PathLike]
CaseLike = Case | PathLike
"""A loaded case, a file, a bundle's folder, or the id of a shipped or library case."""
Arguments = PathLike | list[Any] | tuple[Any, ...]
"""The arguments for `solve`, or a file that holds them as a JSON list."""
Seconds = Annotated[float, Rule("a number of seconds above 0, and at most 86,400", lambda n: 0 < n <= 86_400)]
Jobs = Annotated[int, Rule("a whole number from 1", lambda n: n >= 1)]
Fields = Mapping[str, str] | str | Iterable[str]
"""Where an export keeps its parts: keys by role, or `ROLE=KEY`."""


def operation(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Makes an `InputError` of an argument that does not fit its annotation, and of an unusable path."""
    signature = inspect.signature(function)

    @functools.wraps(function)
    def checked(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        try:
            given = signature.bind(*args, **kwargs)
        except TypeError as error:
            raise InputError(function.__name__, str(error)) from None
        for name, value in given.arguments.items():
            parameter = signature.parameters[name]
            fitted = functools.partial(_argument, parameter)
            many = parameter.kind is parameter.VAR_POSITIONAL
            given.arguments[name] = tuple(map(fitted, value)) if many else fitted(value)
        try:
            return function(*given.args, **given.kwargs)
        except OSError as error:
            if not isinstance(error.filename, str):
                raise
            raise InputError(error.filename, system_cause(error)) from error

    return checked


def several(given: Any) -> list[Any]:
    """For a keyword that takes one value or many."""
    return [] if given is None else [given] if isinstance(given, str | os.PathLike | Case) else list(given)


def field_keys(given: Fields) -> dict[str, str]:
    pairs = (
        given.items() if isinstance(given, Mapping) else (one.partition("=")[::2] for one in several(given))
    )
    keys = dict(pairs)
    if not all(role in ROLES and key and isinstance(key, str) for role, key in keys.items()):
        raise BadKeyword("field", f"write ROLE=KEY, where ROLE is one of {', '.join(ROLES)}")
    return keys


def _argument(parameter: inspect.Parameter, value: object) -> object:
    hint, kind = parameter.annotation, BadKeyword if parameter.kind is parameter.KEYWORD_ONLY else InputError
    try:
        return _fitted(hint, value)
    except (ValueError, OverflowError):
        raise kind(parameter.name, f"give {_describe(hint)}, not {_BRIEF.repr(value)}") from None


def _fitted(hint: Any, value: Any) -> Any:
    """The value, with NumPy's numbers and any iterator made plain. Raises ValueError if it does not fit."""
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind in (Union, UnionType):
        for part in parts:
            try:
                return _fitted(part, value)
            except ValueError:
                continue
    elif kind is Annotated:
        if parts[1].holds(value := _fitted(parts[0], value)):
            return value
    elif kind is Literal:
        if isinstance(value, str) and value in parts:
            return value
    elif kind in (Iterable, Sequence):
        if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
            return [_fitted(parts[0], item) for item in value]
    elif kind in (int, float):
        if type(value) is not bool and isinstance(value, numbers.Integral if kind is int else numbers.Real):
            return kind(value)
    elif isinstance(value, kind):
        return value
    raise ValueError


def _describe(hint: Any) -> str:
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind in (Union, UnionType):
        return " or ".join(dict.fromkeys(_describe(part) for part in parts if part is not NoneType))
    if kind is Annotated:
        return str(parts[1].words)
    if kind is Literal:
        return f"one of {', '.join(parts)}"
    return "a list of them" if kind in (Iterable, Sequence) else _WORDS[kind]
