"""Calls a case's own `check`, and reads its verdict from whatever it leaves behind."""

import contextlib
import types
from collections.abc import Callable
from typing import Any

from .calls import argument_names
from .guards import MISSING


class Roles(dict[tuple[Any, ...], list[int]]):
    """Where the label and the two values are among a `check`'s arguments, by their count and keywords."""

    def __init__(self, check: types.FunctionType) -> None:
        self.check = check

    def __missing__(self, shape: tuple[Any, ...]) -> list[int]:
        count, *keywords = shape
        named = {name: place for place, name in enumerate((*argument_names(self.check, count), *keywords))}
        roles = zip(("label", "actual", "expected"), argument_names(self.check, 3), strict=True)
        self[shape] = [named.get(usual, named.get(declared, -1)) for usual, declared in roles]
        return self[shape]


class Verdict:
    """The label and values of one `check`. They come from its arguments until `reach` learns better."""

    def __init__(self, roles: Roles, args: Any, kwargs: dict[str, Any]) -> None:
        self._check, self._args, self._kwargs = roles.check, args, kwargs
        given = (*args, *kwargs.values(), MISSING)
        label, actual, expected = roles[len(args), *kwargs]
        self.label, self.actual, self.expected = given[label], given[actual], given[expected]
        self.lacks_result = id(MISSING) in map(id, given[:-1])
        self.passed = False
        self.returned: Any = None

    def reach(self, solve_ran: Callable[[], bool]) -> None:
        lists = [(found, len(found)) for found in _lists_in_reach(self._check)]
        try:
            self.returned = self._check(*self._args, **self._kwargs)
        except AssertionError:
            return
        added = [entry for found, before in lists for entry in found[before:]]
        observations = [entry for entry in added if isinstance(entry, dict) and "passed" in entry]
        if observations:
            self.passed = all(bool(entry["passed"]) for entry in observations)
            self._adopt(observations[-1], solve_ran())
        elif isinstance(self.returned, bool):
            self.passed = self.returned
        else:
            flags = [part for entry in added if isinstance(entry, tuple | list) for part in entry[-1:]]
            flags = [flag for flag in (*added, *flags) if isinstance(flag, bool)]
            self.passed = all(flags) if flags else _asserts(self._check) or bool(self.actual == self.expected)

    def _adopt(self, observation: dict[str, Any], solve_ran: bool) -> None:
        """Take the values that `check` compared, unless it only turned the given ones into text."""
        self.label = observation.get("check", self.label)
        for name in ("actual", "expected"):
            if name in observation and (solve_ran or not isinstance(observation[name], str)):
                setattr(self, name, observation[name])


def _lists_in_reach(check: types.FunctionType) -> list[list[Any]]:
    values = list(check.__globals__.values())
    for cell in check.__closure__ or ():
        with contextlib.suppress(ValueError):
            values.append(cell.cell_contents)
    return [value for value in values if type(value) is list]


def _asserts(check: types.FunctionType) -> bool:
    """A `check` that asserts has given its verdict by returning."""
    import dis

    return any(
        "ASSERTION" in step.opname or step.argrepr == "AssertionError" for step in dis.get_instructions(check)
    )
