"""Compares fresh results with the ones that a case recorded."""

import json
from collections.abc import Iterator
from itertools import repeat
from typing import Any

from fmdesk.model.case import Case
from fmdesk.model.outcome import Outcome, Run
from fmdesk.runner.decode import from_python
from fmdesk.values.nodes import ABSENT, DICT, LIST, Node, Value, same
from fmdesk.values.plain import to_json
from fmdesk.values.text import shorten, value_text

_FIELDS = ("actual", "expected")


def mismatches(case: Case, run: Run) -> dict[int, str]:
    """What differs, by fixture. Records belong to the case's own variant, so any other has none."""
    recorded = case.version(run.version).observations
    if not recorded or run.variant != case.variant or not run.finished:
        return {}
    then = f"Python {case.recorded_python}" if case.recorded_python else "an unknown Python"
    printed = printed_observations(run.report)
    found = {}
    for index in range(max(len(recorded), len(run.outcomes))):
        observation, outcome = recorded[index] if index < len(recorded) else None, run.outcome(index)
        if observation and outcome and _matches(observation, outcome, printed[index:][:1]):
            continue
        found[index] = (
            f"Recorded on {then}: {_recorded_text(observation)}. "
            f"Now, on Python {run.python}: {_fresh_text(outcome)}."
        )
    return found


def _matches(observation: dict[str, Any], outcome: Outcome, printed: list[dict[str, Any]]) -> bool:
    if observation.keys() == {"check", "passed"}:  # A verdict alone, as a project records it.
        return bool((observation["check"], observation["passed"]) == (outcome.label, outcome.passed))
    if outcome.failure or observation.get("passed", outcome.passed) != outcome.passed:
        return False

    def after_json(name: str) -> Iterator[Any]:
        yield to_json(getattr(outcome, name))
        # The script's own report covers whatever it does to values on their way out.
        yield from (entry[name] for entry in printed if name in entry)

    def spellings(name: str) -> list[str]:
        return [
            value_text(getattr(outcome, name)),
            *(value_text(from_python(value)) for value in after_json(name)),
        ]

    if "row" in observation:
        rows = {
            outcome.label + actual + expected
            for actual in spellings("actual")
            for expected in spellings("expected")
        }
        return str(observation["row"]) in rows
    if str(observation.get("check", outcome.label)) != outcome.label:
        return False
    for name in _FIELDS:
        if f"{name}_text" in observation and observation[f"{name}_text"] not in spellings(name):
            return False
        if name in observation and not _is_plainly(getattr(outcome, name), observation[name]):
            wanted = from_python(observation[name])
            if not same(wanted, getattr(outcome, name)) and not any(
                same(wanted, from_python(value)) for value in after_json(name)
            ):
                return False
    return True


def _is_plainly(value: Value, recorded: Any, depth: int = 20) -> bool:
    """The usual way to match, which needs no copy: the same lists, dicts and atoms in the same order."""
    if not isinstance(value, Node):
        return type(value) is type(recorded) and value == recorded
    if value.kind == DICT and type(recorded) is dict and list(recorded) == value.keys:
        recorded = list(recorded.values())
    elif value.kind != LIST or type(recorded) is not list:
        return False
    return recorded == value.items or (
        depth > 0
        and len(recorded) == len(value.items)
        and all(map(_is_plainly, value.items, recorded, repeat(depth - 1)))
    )


def printed_observations(report: str) -> list[dict[str, Any]]:
    try:
        observations = json.loads(report)["observations"]
        return [entry for entry in observations if isinstance(entry, dict)]
    except (ValueError, TypeError, KeyError, RecursionError):
        return []


def _recorded_text(observation: dict[str, Any] | None) -> str:
    if observation is None:
        return "no such check"
    verdict = "passed" if observation.get("passed") else "failed"
    if "row" in observation:
        return f"{verdict}, in the row {shorten(str(observation['row']), 300)}"
    if observation.keys() == {"check", "passed"}:
        return f"{observation['check']!r} {verdict}"
    actual, expected = (
        shorten(str(observation.get(f"{name}_text") or value_text(from_python(observation.get(name)))), 200)
        for name in _FIELDS
    )
    return f"{observation.get('check')!r} {verdict} with {actual} against {expected}"


def _fresh_text(outcome: Outcome | None) -> str:
    if outcome is None:
        return "no such check"
    if outcome.failure:
        return outcome.failure.summary
    if outcome.actual is outcome.expected is ABSENT:
        return f"{outcome.label!r} {outcome.status}"
    actual, expected = value_text(outcome.actual, 200), value_text(outcome.expected, 200)
    return f"{outcome.label!r} {outcome.status} with {actual} against {expected}"
