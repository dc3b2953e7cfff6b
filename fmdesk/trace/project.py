"""Looks inside a project's tests: at the one call of each that is drawn, and the functions that it runs."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from fmdesk.child.wire import Message
from fmdesk.diff.lines import changed_lines
from fmdesk.model.case import BROKEN, FIXED, Case, Version
from fmdesk.model.outcome import Call, Failure, Outcome, Snapshot, Status
from fmdesk.model.project import source_files
from fmdesk.runner import decode
from fmdesk.runner.pool import Context
from fmdesk.runner.probe import Target
from fmdesk.runner.project import IN_WORDS, PytestRun
from fmdesk.values.nodes import ABSENT, same

_MOST_SURVEYS = 2000


class Disturbed(Exception):
    """The test ends otherwise when it is recorded, as it may if the project swaps its own code objects."""


@dataclass(frozen=True)
class Survey:
    functions: Mapping[str, list[int]] | None = None
    """The first lines of those that the test runs, by file. They are unknown if it never ends."""
    call: tuple[str, int] | None = None
    """The one to draw: a function, and which of the test's calls of it, from 1."""
    is_alone: bool = True
    """The test gets the same verdict without those before it."""


_surveys: dict[tuple[object, ...], Survey] = {}
_surveying: dict[str, threading.Lock] = {}


def surveys(
    context: Context, case: Case, version: Version, labels: Sequence[str], known: Sequence[Outcome] = ()
) -> dict[str, Survey]:
    """`known` are the version's verdicts, as far as there are any."""
    assert case.project
    other = case.version(FIXED if case.has_repair else BROKEN)
    key = (context.pool.launcher(case), version.digest, other.digest)
    verdicts = {one.label: one for one in known}
    with _surveying.setdefault(version.digest, threading.Lock()):
        found = {label: _surveys[key, label] for label in labels if (key, label) in _surveys}
        changed = changed_lines(version, other)
        wanted = [label for label in labels if label not in found]
        found |= dict.fromkeys(wanted, Survey())
        wanted = [one for one in wanted if not (one in verdicts and verdicts[one].status.costs_the_child)]
        for is_alone in (True, False):

            def hear(message: Message, is_alone: bool = is_alone) -> None:
                functions: dict[str, list[int]] = {}
                for file, line in message["functions"]:
                    functions.setdefault(decode.text(file, 5000), []).append(decode.whole(line))
                call = message["call"] and (decode.text(message["call"][0]), decode.whole(message["call"][1]))
                found[decode.text(message["label"], len(message["label"]))] = Survey(
                    functions, call, is_alone
                )

            options = {"mode": "survey", "changed": changed, "tests": dict.fromkeys(wanted)}
            outcomes = _watch(context, case, version, options, hear, is_alone)
            wanted = [
                one for one in wanted if one in verdicts and outcomes[one].passed != verdicts[one].passed
            ]
        if len(_surveys) > _MOST_SURVEYS:
            _surveys.clear()
            _surveying.clear()
        _surveys.update({(key, label): one for label, one in found.items()})
    return found


def _watch(
    context: Context,
    case: Case,
    version: Version,
    options: Message,
    hear: Callable[[Message], None],
    is_alone: bool,
) -> dict[str, Outcome]:
    assert case.project
    tests = case.project.tests
    places = [at for at, label in enumerate(tests) if label in options["tests"]]
    if not places:
        return {}
    sources = sorted(source_files(version.files, case.project.arguments))
    chosen = [tests[at] for at in places] if is_alone else tests[: places[-1] + 1]
    return PytestRun(context, case, version, chosen, options | {"sources": sources}, hear).run().outcomes


def record_test(
    context: Context, target: Target, options: Message, hear: Callable[[Message], None]
) -> Failure | None:
    """Passes on the recorder's messages, and gives what lost the child or kept the test from running.

    With the option `narrow`, only the test's own file and those that the versions differ in are recorded.
    """
    case, version, known = target.case, target.version, target.earlier
    assert case.project
    label = case.project.fixtures[target.fixture]
    survey = surveys(context, case, version, [label], known)[label]
    every = dict.fromkeys(name for name in version.files if name.endswith(".py"))
    functions: Mapping[str, list[int] | None] = every if survey.functions is None else survey.functions
    if options.get("narrow"):
        kept = {
            label.partition("::")[0],
            *(name for one in case.versions for name, _ in one.changed_files(version)),
        }
        functions = {name: lines for name, lines in functions.items() if name in kept}
    options = options | {"functions": functions, "tests": {label: None}}
    outcome = _watch(context, case, version, options, hear, survey.is_alone)[label]
    both = [outcome, *known[target.fixture :][:1]]
    if not any(one.status.costs_the_child for one in both) and len(set(map(_ending, both))) > 1:
        raise Disturbed
    return outcome.failure


def _ending(outcome: Outcome) -> str:
    """Its status, or the type of its exception."""
    failure = outcome.failure if outcome.status is Status.ERROR else None
    return failure.summary.partition(":")[0] if failure else outcome.status


def drawn_calls(
    context: Context, case: Case, version: Version, known: Sequence[Outcome], among: range
) -> list[tuple[Outcome, Snapshot]]:
    """For each of those tests, one call as if it were the whole fixture, and the state at its end.

    It is the same call in every version. What is expected of it is the test's own expected value, if the test
    compares just this result. Otherwise it is what the repair returns.
    """
    outcomes = known[among.start : among.stop]
    labels = [one.label for one in outcomes if not one.status.costs_the_child]
    broken = case.version(BROKEN)
    own = surveys(context, case, version, labels, known)
    leading = own if version is broken else surveys(context, case, broken, labels)
    calls = {label: call for label, one in own.items() if (call := leading[label].call or one.call)}
    seen = _snapshots(context, case, version, calls, all(one.is_alone for one in own.values()))

    def is_compared(outcome: Outcome) -> bool:
        return outcome.actual is not ABSENT and same(outcome.actual, seen[outcome.label][1].result)

    unknown = {
        one.label: calls[one.label]
        for one in outcomes
        if one.label in seen and not one.passed and not (is_compared(one) and _is_value(one))
        if case.has_repair and version.name != FIXED and case.requires(one.label)
    }
    is_alone = all(own[label].is_alone for label in unknown)
    right = _snapshots(context, case, case.version(FIXED), unknown, is_alone) if unknown else {}
    drawn = []
    for outcome in outcomes:
        arguments, snapshot = seen.get(outcome.label, ((), Snapshot()))
        expected = snapshot.result if outcome.passed else ABSENT
        if outcome.label in right and _are_same(right[outcome.label][0], arguments):
            expected = right[outcome.label][1].result
            # Or the picture of a test that fails would say that all is as expected.
            expected = ABSENT if same(expected, snapshot.result) else expected
        elif outcome.label in seen and is_compared(outcome) and _is_value(outcome):
            expected = outcome.expected
        if outcome.label in seen:
            failure = outcome.failure if snapshot.result is ABSENT else None
            outcome = replace(outcome, calls=(arguments,), actual=snapshot.result, failure=failure)
            outcome = replace(outcome, expected=expected)
        drawn.append((outcome, snapshot))
    return drawn


def _is_value(outcome: Outcome) -> bool:
    """Whether its expected value is one, and not a condition in words."""
    return getattr(outcome.expected, "type_name", "") != IN_WORDS


def _are_same(one: Call, other: Call) -> bool:
    return len(one) == len(other) and all(same(a.value, b.value) for a, b in zip(one, other, strict=True))


def _snapshots(
    context: Context, case: Case, version: Version, calls: Mapping[str, tuple[str, int]], is_alone: bool
) -> dict[str, tuple[Call, Snapshot]]:
    seen = {}

    def hear(message: Message) -> None:
        if "call" in message and message["label"] in calls:
            seen[message["label"]] = decode.call(message["call"]), decode.snapshot(message["state"])

    _watch(context, case, version, {"mode": "snapshot", "tests": dict(calls)}, hear, is_alone)
    return seen
