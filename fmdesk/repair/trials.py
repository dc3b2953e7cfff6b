"""The application's end of a child that tries edits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from fmdesk.child.wire import Message
from fmdesk.model.case import BROKEN, Case
from fmdesk.model.errors import InputError
from fmdesk.model.outcome import Call
from fmdesk.runner import decode
from fmdesk.runner.child import ChildLost
from fmdesk.runner.driver import MOST_FIXTURES
from fmdesk.runner.pool import Context
from fmdesk.runner.questions import answering

Statements = tuple[tuple[int, str], ...]
"""The top-level statements that an edited script has in place of the broken one's, by their position."""

_SURVEY_SECONDS = 0.05
_SURVEY_PATIENCE = 60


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


def try_edits(context: Context, case: Case, trials: Sequence[Statements], plan: Message) -> Iterator[Tried]:
    """An edit that kills the child costs only itself."""
    done, longest = 0, len(plan["passed"]) + 1
    # The child times each check itself. This is for a hang that it cannot interrupt.
    seconds = 1 + 4 * plan["promising_seconds"] + 2 * sum(plan["seconds"])
    allowed = replace(context, seconds=seconds + plan["most_seconds"] * len(plan["slow"]))
    while done < len(trials):
        try:
            with answering(allowed, case, case.version(BROKEN), role="trials") as (child, starting):
                child.send({"t": "try", "trials": trials[done:], **plan})
                while done < len(trials):
                    reply = child.receive(allowed.deadline() + starting)
                    tried = Tried(decode.text(reply["verdicts"], longest), decode.text(reply["ending"]))
                    done += 1
                    yield tried
        except ChildLost:
            done += 1
            yield Tried("", "stopped")
