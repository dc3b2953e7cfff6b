"""What a worker does with some answers to one case: run them, attack them, and try the counterexamples."""

import contextlib
import json
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

from fmdesk.diff.values import contrast
from fmdesk.model.case import Case, Version, source_hash
from fmdesk.model.errors import FmdeskError, InputError
from fmdesk.model.outcome import Call, Failure, Outcome, Run, Status
from fmdesk.repair import found
from fmdesk.repair.answer import answer_version
from fmdesk.repair.challenge import challenge
from fmdesk.repair.groups import behaviour
from fmdesk.repair.local import with_local_repair
from fmdesk.repair.trials import Surveyed, survey
from fmdesk.runner import decode
from fmdesk.runner.checks import finished_runs, runs_until_lost
from fmdesk.runner.encode import frozen_call
from fmdesk.runner.equality import Equality
from fmdesk.runner.pool import Context
from fmdesk.runner.questions import Returned, call_solve
from fmdesk.values.nodes import ABSENT
from fmdesk.values.text import shorten, value_text

PASSED, FAILED, OVERFIT, INVALID = VERDICTS = ("passed", "failed", "overfit", "invalid")
_LONGEST_TEXT, _FILE = 300, "answer.py"
_ATTACK_SECONDS, _ATTACK_INPUTS, _ATTACKS = 3.0, 1500, 3
_CONFIRMATIONS, _MARGIN, _PROBE_SECONDS = 3, 1.25, 0.05
_GLANCE_SECONDS = 0.25
"""For each fixture at the first try. Almost every answer needs far less, and the rest are tried again."""
STILL_RUNNING = "it is slow or hangs, and is yet to be given its full time"
_LONGEST_BEHAVIOUR = 1 << 20
_T = TypeVar("_T")


class Judgement(NamedTuple):
    verdict: str
    group: str
    """The same for answers to one case that behave alike."""
    reason: str = ""
    passes: int = 0
    checks: int = 0
    input: str = ""
    """The smallest on which it fails, or on which it disagrees with a found repair."""
    variant: int | None = None
    fixture: int | None = None
    """Where that input is, unless it was made up."""
    counterexample: str = ""
    """A made-up input, frozen, as JSON."""
    behaviour: str = ""
    """Packed, to find its group by. Until then, `group` is shared only by identical results."""


class Batch(NamedTuple):
    load: Callable[[], Case]
    answers: Sequence[tuple[str, Judgement | None]]
    """Each text, and what is known of it so far."""
    counterexamples: Sequence[str] = ()
    """Those found so far for any answer to this case."""


def glance(context: Context, batch: Batch) -> list[Judgement] | FmdeskError:
    """As `judge`, but an answer that takes long is left as `STILL_RUNNING`."""
    return _Bench.each(context, batch, lambda bench: bench.judged(waits=False))


def judge(context: Context, batch: Batch) -> list[Judgement] | FmdeskError:
    """On every fixture of every variant."""
    return _Bench.each(context, batch, _Bench.judged)


def attack(context: Context, batch: Batch) -> list[Judgement] | FmdeskError:
    """Adds a counterexample where one is found, and leaves the verdict to `retry`."""
    return _Bench.each(context, batch, _Bench.attacked)


def retry(context: Context, batch: Batch) -> list[Judgement] | FmdeskError:
    """On all the case's counterexamples."""
    return _Bench.each(context, batch, _Bench.retried)


@dataclass
class _Bench:
    context: Context
    case: Case
    batch: Batch

    @classmethod
    def each(
        cls, context: Context, batch: Batch, step: Callable[["_Bench"], Iterator[Judgement]]
    ) -> list[Judgement] | FmdeskError:
        try:
            case = batch.load()
            context.require_permit(case)
            context.pool.prepare(case)
            return list(step(cls(context, case, batch)))
        except FmdeskError as error:
            return FmdeskError(str(error))

    def judged(self, waits: bool = True) -> Iterator[Judgement]:
        read = [self._version(at) for at in range(len(self.batch.answers))]
        pairs = zip(read, self.batch.answers, strict=True)
        fresh = [one for one, (_, known) in pairs if isinstance(one, Version) and not known]
        hasty = replace(self.context, seconds=min(self.context.seconds, _GLANCE_SECONDS))
        found = {} if self.case.project else runs_until_lost(hasty, self.case, fresh)
        late = [Run("", self.case.variant, failure=Failure(Status.TIMEOUT, STILL_RUNNING))]
        for version in read:
            if isinstance(version, str):
                yield Judgement(INVALID, INVALID, version)
            elif self.case.project:
                yield self._judgement([self._tested(version)])
            elif not waits and _is_late((runs := found[version.name])[-1].failure):
                known = self._judgement(runs)
                yield known._replace(group=f"{known.group}?", reason=STILL_RUNNING, behaviour="")
            else:
                yield self._judgement(self._confirmed_runs(version, found.get(version.name, late)))

    def _version(self, position: int) -> Version | str:
        """Or else why it cannot be read."""
        try:
            version = answer_version(self.case, str(position), self.batch.answers[position][0], "the answer")
        except InputError as error:
            return shorten(error.cause if error.where == "the answer" else str(error), _LONGEST_TEXT)
        return version if self.case.project else replace(version, files={_FILE: version.source}, entry=_FILE)

    def _confirmed_runs(self, version: Version, first: list[Run]) -> list[Run]:
        def again(context: Context) -> list[Run]:
            return runs_until_lost(context, self.case, [version])[version.name]

        return _confirmed(self.context, first, again, lambda runs: runs[-1].failure)

    def _tested(self, version: Version) -> Run:
        """A project's run, with only the tests that a repair must pass."""

        def once(context: Context) -> Run:
            (run,) = finished_runs(context, self.case, [version], [self.case.variant])
            return replace(run, outcomes=tuple(one for one in run.outcomes if self.case.requires(one.label)))

        def loss(run: Run) -> Failure | None:
            """Unless some other test has failed it anyway."""
            failing = [one for one in run.outcomes if not one.passed]
            return (
                failing[0].failure if failing and all(one.status.costs_the_child for one in failing) else None
            )

        run = _confirmed(self.context, once(self.context), once, loss)
        if run.outcomes and not any(one.passed for one in run.outcomes):
            _ = self._own_run
        return run

    @cached_property
    def _own_run(self) -> list[Run]:
        """It raises InputError if the interpreter lacks a package, which is no fault of any answer."""
        return finished_runs(self.context, self.case, self.case.own_versions[-1:], [self.case.variant])

    def _judgement(self, runs: list[Run]) -> Judgement:
        outcomes = [one for run in runs for one in run.outcomes]
        passes, last = sum(one.passed for one in outcomes), runs[-1]
        if all(run.passed for run in runs):
            return Judgement(PASSED, PASSED, "", passes, len(outcomes))
        failing = [(run.variant, one) for run in runs for one in run.outcomes if not one.passed]
        if failure := last.failure or (None if failing else next(run.failure for run in runs if run.failure)):
            failing.append((last.variant, Outcome(len(last.outcomes), "", failure.status, failure=failure)))
        inputs = [self._inputs.get((variant, one.index), "") for variant, one in failing]
        at = min(range(len(failing)), key=lambda at: (not inputs[at], len(inputs[at])))
        variant, smallest = failing[at]
        given = shorten(inputs[at] or smallest.label, _LONGEST_TEXT)
        checks = max(len(outcomes), len(self._inputs))
        known = Judgement(FAILED, "", _reason(smallest), passes, checks, given, variant, smallest.index)
        return self._with_behaviour(known, runs)

    def _with_behaviour(self, known: Judgement, runs: list[Run], own_input: bool = False) -> Judgement:
        packed = behaviour(self.case, runs, own_input).packed()
        kept = packed if len(packed) <= _LONGEST_BEHAVIOUR else ""
        return known._replace(group=source_hash(packed)[:12], behaviour=kept)

    @cached_property
    def _fixtures(self) -> list[Surveyed]:
        with contextlib.suppress(InputError):
            self.case.require_script("a survey of inputs")
            return survey(self.context, self.case)
        return []

    @cached_property
    def _inputs(self) -> dict[tuple[int, int], str]:
        """By variant and fixture. They are taken once, so that no answer's run has to carry them."""
        return {
            (variant, index): _call_text(one.calls[-1], 20_000) if one.calls else ""
            for variant in self.case.variants
            for index, one in enumerate(one for one in self._fixtures if one.variant == variant)
        }

    @cached_property
    def _reference(self) -> Version | None:
        if given := found.given_repair(with_local_repair(self.case)):
            return given
        search = found.find(self.context, self.case, found.DEFAULT_SECONDS * _slowdown())
        return found.found_version(search) if search.repairs else None

    def _passers(self) -> Iterator[tuple[Version, Judgement]]:
        with self.context.pool.reusing():
            for position, (_, known) in enumerate(self.batch.answers):
                version = self._version(position)
                assert known and isinstance(version, Version)
                yield version, known

    def attacked(self) -> Iterator[Judgement]:
        examples = list(self.batch.counterexamples)
        for version, known in self._passers():
            try:
                self.case.require_script("making up inputs")
                old = next((one for one in examples if not self._tried(version, one).passed), "")
                example = old or self._counterexample(version)
            except InputError as error:
                yield known._replace(reason=shorten(f"not challenged: {error.cause}", _LONGEST_TEXT))
                continue
            examples += [example] * bool(example and not old)
            yield known._replace(counterexample=example)

    def _counterexample(self, version: Version) -> str:
        """An input on which the reference gives no result shows nothing, so the search then starts anew."""
        if not self._reference:
            raise InputError(self.case.where, "the case has no repair, and none was found")
        seconds = _ATTACK_SECONDS * _slowdown()
        for seed in range(_ATTACKS):
            sides = [self._reference, version]
            for finding in challenge(self.context, self.case, sides, seconds, seed, self._fixtures):
                if finding.tried >= _ATTACK_INPUTS:
                    break
            if finding.call is None:
                break
            if not finding.answers[0].failure:
                return json.dumps(frozen_call(finding.call))
        return ""

    def retried(self) -> Iterator[Judgement]:
        for version, known in self._passers():
            examples = list(self.batch.counterexamples)
            tried = [self._tried(version, one) for one in examples]
            if known.counterexample and all(one.passed for one in tried):
                examples.append(known.counterexample)
                tried.append(self._tried(version, known.counterexample))
            failing = [pair for pair in zip(tried, examples, strict=True) if not pair[0].passed]
            if not failing or not self._reference:
                yield known._replace(counterexample="")
                continue
            smallest, example = min(failing, key=lambda pair: len(pair[0].label))
            known = known._replace(input=smallest.label, counterexample=example)
            if self._reference.is_found:
                yield known._replace(reason=f"it disagrees with a found repair: {_reason(smallest)}")
            else:
                run = Run(
                    version.name, self.case.variant, tuple(tried), failure=Failure(Status.ERROR, OVERFIT)
                )
                known = known._replace(verdict=OVERFIT, reason=_reason(smallest))
                yield self._with_behaviour(known, [run], own_input=True)

    def _tried(self, version: Version, example: str) -> Outcome:
        """Its label is the input."""
        assert self._reference
        call = counterexample(example)
        label = _call_text(call, _LONGEST_TEXT)
        expected = self._returned(self._reference, call, self._in_place)
        if expected.failure:
            return Outcome(0, label, Status.PASSED)
        actual = self._returned(version, call, self._in_place)
        status = actual.failure.status if actual.failure else Status.FAILED
        outcome = Outcome(0, label, status, actual.result, failure=actual.failure)
        return Equality(self.context, self.case, self.case.variant).judged(outcome, expected.result)

    @cached_property
    def _in_place(self) -> bool:
        """A function that returns nothing does its work on its arguments."""
        assert self._reference
        calls = (call for fixture in self._fixtures[:8] for call in fixture.calls[:1])
        return all(self._returned(self._reference, call).result is None for call in calls)

    def _returned(self, version: Version, call: Call, with_arguments: bool = False) -> Returned:
        def once(context: Context) -> Returned:
            return call_solve(
                context, self.case, version, self.case.variant, call, with_arguments=with_arguments
            )

        return _confirmed(self.context, once(self.context), once, lambda returned: returned.failure)


def counterexample(frozen: str) -> Call:
    return decode.call(json.loads(frozen))


def _confirmed(
    context: Context, first: _T, again: Callable[[Context], _T], failure_of: Callable[[_T], Failure | None]
) -> _T:
    """What lost a child is tried alone, with as much more time as the machine is slow just now."""
    result, allowed = first, 0.0
    for _ in range(_CONFIRMATIONS):
        failure = failure_of(result)
        if not (failure and failure.status.costs_the_child):
            return result
        # It is tried yet again only if the machine has become much busier meanwhile.
        needed = _slowdown() if _is_late(failure) else 1
        if needed <= allowed * _MARGIN:
            break
        allowed = needed * _MARGIN
        result = again(replace(context, seconds=context.seconds * allowed))
    return result


def _is_late(failure: Failure | None) -> bool:
    return failure is not None and failure.status is Status.TIMEOUT


def _slowdown() -> float:
    """How long a second of the processor's time takes."""
    started, used = time.monotonic(), time.thread_time()
    while (spent := time.thread_time() - used) < _PROBE_SECONDS:
        pass
    return max(1, (time.monotonic() - started) / spent)


def _call_text(call: Call, limit: int) -> str:
    parts = (f"{part.name}=" * part.keyword + value_text(part.value, limit) for part in call)
    return shorten(f"({', '.join(parts)})", limit)


def _reason(outcome: Outcome) -> str:
    if outcome.failure:
        # The time that it was given depends on the load.
        return (
            "it runs out of time"
            if _is_late(outcome.failure)
            else shorten(outcome.failure.summary, _LONGEST_TEXT)
        )
    if outcome.actual is ABSENT or outcome.expected is ABSENT:
        return "the check fails"
    actual, expected = contrast(outcome.actual, outcome.expected, _LONGEST_TEXT // 2)
    return f"it gives {actual} in place of {expected}"
