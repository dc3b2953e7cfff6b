"""The application's end of a child that tries edits."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from fmdesk.child.bench import FAILED
from fmdesk.child.split import VARIANT
from fmdesk.child.wire import Message
from fmdesk.model.case import BROKEN, Case
from fmdesk.model.errors import InputError
from fmdesk.model.outcome import Call
from fmdesk.runner import decode
from fmdesk.runner.child import ChildLost
from fmdesk.runner.driver import MOST_FIXTURES
from fmdesk.runner.encode import frozen_call
from fmdesk.runner.equality import compares_plainly
from fmdesk.runner.pool import Context
from fmdesk.runner.programs import host
from fmdesk.runner.questions import answering

Statements = tuple[tuple[int, str], ...]
"""The top-level statements that an edited script has in place of the broken one's, by their position."""

_SURVEY_SECONDS = 0.05
_SURVEY_PATIENCE = 60
_SCREENING_SECONDS, _LEAST_SECONDS, PROMISING_SECONDS, _SLOWER_ALLOWED = 0.002, 0.008, 0.15, 4
_SLOW_SECONDS, _LOST_SECONDS = 0.02, 0.1
_LONGEST_TERM = 1000
_T = TypeVar("_T")


class Surveyed(NamedTuple):
    """One fixture under the broken version."""

    variant: int
    passed: bool
    seconds: float
    lines: frozenset[int]
    calls: tuple[Call, ...]

    @property
    def is_cut_short(self) -> bool:
        return not self.passed and self.seconds >= 0.9 * _SURVEY_SECONDS


class Tried(NamedTuple):
    verdicts: str
    """For each check as far as it got: 1 if it passed, 0 if it failed, and - if it was left out."""
    ending: str
    """`complete`, `stopped` or `time`."""
    seconds: float
    """Of processor time."""


class Filled(NamedTuple):
    """What came of a search for a hole's expression."""

    found: list[tuple[int, str]]
    """Those that pass every probe, with their costs."""
    near: list[tuple[int, str]]
    tried: int
    skip: int
    """How many terms a further search may leave out."""
    exhausted: bool
    seconds: float


def survey(context: Context, case: Case) -> list[Surveyed]:
    """Every fixture of every variant. Hangs are cut short, so this is always quick."""
    patient = replace(context, seconds=_SURVEY_PATIENCE)
    try:
        with answering(patient, case, case.version(BROKEN), role="trials") as (child, _):
            child.send({"t": "survey", "seconds": _SURVEY_SECONDS, "variants": case.variants})
            variants = child.receive(patient.deadline())["variants"]
            found = [
                Surveyed(
                    variant,
                    bool(one["passed"]),
                    min(_SURVEY_PATIENCE, max(0.0, float(one["seconds"]))),
                    frozenset(map(decode.whole, one["lines"])),
                    tuple(map(decode.call, one["calls"])),
                )
                for variant, fixtures in zip(case.variants, variants, strict=True)
                for one in fixtures
            ]
    except ChildLost as loss:
        raise InputError(case.where, f"its fixtures cannot be surveyed. {loss.failure.summary}") from loss
    if len(found) > MOST_FIXTURES * len(case.variants):
        raise InputError(case.where, f"the broken version makes more than {MOST_FIXTURES:,} checks")
    if not found:
        raise InputError(case.where, "the broken version makes no checks")
    return found


def plan_for(case: Case, fixtures: Sequence[Surveyed], most_seconds: float) -> Message:
    """What a child needs to know of the fixtures, and how much processor time it may give each."""
    failing = next(fixture.variant for fixture in fixtures if not fixture.passed)
    # Most edits fail where the broken version does, so a variant that it fails goes first.
    fixtures = sorted(fixtures, key=lambda fixture: (fixture.variant != failing, fixture.variant))
    quick = [fixture.seconds < _SLOW_SECONDS for fixture in fixtures]
    telling = any(is_quick and not one.passed for is_quick, one in zip(quick, fixtures, strict=True))
    slow = [position for position, is_quick in enumerate(quick) if telling and not is_quick]
    return {
        "slow": slow,
        "most_seconds": most_seconds,
        "variants": list(dict.fromkeys(fixture.variant for fixture in fixtures)),
        "passed": [fixture.passed for fixture in fixtures],
        "seconds": [
            _SLOWER_ALLOWED * one.seconds if one.passed or one.seconds < _SLOW_SECONDS else 0
            for one in fixtures
        ],
        "least_seconds": _LEAST_SECONDS,
        "screening_seconds": _SCREENING_SECONDS,
        "promising_seconds": PROMISING_SECONDS,
        "past_failures": False,
        "screens": _can_screen(case),
    }


def _can_screen(case: Case) -> bool:
    """Whether a call of `solve` alone, and `==`, give the verdicts that the script gives."""
    script = host(case)
    keeps_state = any(
        part.names.rebinds or (VARIANT in part.names.reads and not part.is_plain_function)
        for part in script.split.subject
    )
    return compares_plainly(case.version(BROKEN).source) and not (keeps_state or script.shares_state())


def try_edits(context: Context, case: Case, trials: Sequence[Statements], plan: Message) -> Iterator[Tried]:
    longest = len(plan["passed"]) + 1
    seconds = (
        4 * plan["promising_seconds"] + 2 * sum(plan["seconds"]) + plan["most_seconds"] * len(plan["slow"])
    )

    def read(reply: Message) -> Tried:
        return Tried(decode.text(reply["verdicts"], longest), decode.text(reply["ending"]), _seconds(reply))

    return _ask(
        context, case, {"t": "try", **plan}, trials, seconds, read, Tried("", "stopped", _LOST_SECONDS)
    )


def fill_hole(context: Context, case: Case, hole: Message, plan: Message) -> Filled:
    def terms(sent: list[Any]) -> list[tuple[int, str]]:
        return [(decode.whole(cost), decode.text(text, _LONGEST_TERM)) for cost, text in sent[:20]]

    def read(reply: Message) -> Filled:
        tried, skip = decode.whole(reply["tried"]), decode.whole(reply["skip"])
        return Filled(
            terms(reply["found"]),
            terms(reply["near"]),
            tried,
            skip,
            bool(reply["exhausted"]),
            _seconds(reply),
        )

    lost = Filled([], [], 0, 0, True, _LOST_SECONDS)
    (filled,) = _ask(context, case, {"t": "fill", **plan}, [hole], 1 + 4 * hole["seconds"], read, lost)
    return filled


def behaviours(
    context: Context, case: Case, edits: Sequence[Statements], calls: Sequence[Call], plan: Message
) -> list[tuple[int, ...]]:
    """For each edit, a digest of its result on each call."""
    request = {"t": "digest", "calls": list(map(frozen_call, calls)), **plan}

    def read(reply: Message) -> tuple[int, ...]:
        return tuple(decode.whole(reply["digests"][at], FAILED, 1 << 32) for at in range(len(calls)))

    seconds = len(calls) * plan["least_seconds"]
    return list(_ask(context, case, request, edits, seconds, read, (FAILED,) * len(calls)))


def _ask(
    context: Context,
    case: Case,
    request: Message,
    trials: Sequence[object],
    seconds: float,
    read: Callable[[Message], _T],
    lost: _T,
) -> Iterator[_T]:
    """A trial that kills the child costs only itself.

    The child keeps its own time. `seconds` is for a hang that it cannot interrupt.
    """
    done, allowed = 0, replace(context, seconds=1 + seconds)
    while done < len(trials):
        try:
            with answering(allowed, case, case.version(BROKEN), role="trials") as (child, starting):
                child.send({**request, "trials": trials[done:]})
                while done < len(trials):
                    reply = read(child.receive(allowed.deadline() + starting))
                    done += 1
                    yield reply
        except ChildLost:
            done += 1
            yield lost


def _seconds(reply: Message) -> float:
    return min(_SURVEY_PATIENCE, max(0.0, float(reply["seconds"])))
