"""Calls an edited `solve` directly, in globals that hold only the subject. That is ten times quicker than a
run of the script, so it screens out most wrong edits. Only the script can say that an edit passes.
"""

import contextlib
import functools
import itertools
import pickle
import types
import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .harness import Fixture, Observer
from .hooks import MISSING
from .limits import Alarm
from .program import Namespace
from .script import Pass, ScriptHarness
from .split import ENTRY, VARIANT
from .thaw import Thawer
from .wire import Message

FAILED = -1
"""The digest of a call that gave no result."""
ALARM = Alarm(processor_time=True)
_RETRY_SECONDS, _SETTING_UP_SECONDS = 0.005, 0.5
_MENDING_SECONDS = 0.02
"""An edit that has mended something has earned more time."""
_MOST_DRAINED, _MOST_HANGS = 10_000, 10


class OutOfTime(BaseException):
    pass


def interrupt(number: int, frame: types.FrameType | None) -> None:
    raise OutOfTime


def allow(seconds: float) -> None:
    """In processor time, so that a busy machine does not fail a good edit. 0 stops the clock."""
    ALARM.set(seconds, _RETRY_SECONDS if seconds else 0)


class Probe(NamedTuple):
    """A fixture that calls `solve` once, and hands its result straight to `check`."""

    position: int
    """Among the fixtures of all the variants."""
    variant: int
    call: bytes
    expected: Any


class _Gatherer(Observer):
    """Runs the harness with a token in place of each result, and sees which tokens come to `check`."""

    def __init__(self) -> None:
        self.probes: list[Probe] = []
        self.count = self.variant = 0
        self._call, self._token = b"", object()

    def call(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        self._call, self._token = pickle.dumps((args, kwargs)), object()
        return self._token

    def end(self, index: int, fixture: Fixture) -> None:
        if fixture.calls == 1 and fixture.actual is self._token and fixture.expected is not MISSING:
            self.probes.append(Probe(self.count, self.variant, self._call, fixture.expected))
        self.count += 1


class Bench:
    def __init__(self, script: ScriptHarness, plan: Message) -> None:
        self._program, self._variant = script.program, plan["variants"][0]
        self._varies = len(plan["variants"]) > 1
        self._subject = {at: part for at, part in enumerate(self._program.statements) if part.in_subject}
        self._compiled = functools.lru_cache(len(self._subject) + 8)(self._program.compile)
        self.probes = _gather(script, plan) if plan["screens"] else []
        """The last that failed an edit comes first. There are none where a direct call could mislead."""
        self.probes.sort(key=lambda probe: plan["passed"][probe.position])
        self._seconds: Sequence[float] = plan["seconds"]
        if self.probes and not self._is_faithful(plan):
            self.probes = []

    def load(self, statements: Sequence[tuple[int, str]] | Mapping[int, str]) -> Namespace:
        """The subject's globals, with other text in place of some of its statements."""
        edited, namespace = dict(statements), self._program.start()
        allow(_SETTING_UP_SECONDS)
        try:
            for at, part in self._subject.items():
                if part.data:
                    self._program.load_data(at, namespace)
                elif part.sets_variant and self._varies:
                    namespace[VARIANT] = self._variant
                else:
                    exec(self._compiled(edited.get(at, part.text)), namespace)
        finally:
            allow(0)
        return namespace

    def passes(self, namespace: Namespace, probe: Probe, seconds: float) -> bool:
        """Raises OutOfTime."""
        args, kwargs = pickle.loads(probe.call)
        if self._varies:
            namespace[VARIANT] = probe.variant
        try:
            allow(seconds + self._seconds[probe.position])
            return bool(namespace[ENTRY](*args, **kwargs) == probe.expected)
        except (Exception, SystemExit):
            return False
        finally:
            allow(0)

    def streak(self, namespace: Namespace, seconds: float) -> int:
        """How many probes pass before the first that fails. Raises OutOfTime."""
        for count, probe in enumerate(self.probes):
            if not self.passes(namespace, probe, seconds):
                self.probes.insert(0, self.probes.pop(count))
                return count
        return len(self.probes)

    def screen(self, statements: Sequence[tuple[int, str]], plan: Message) -> Message | None:
        """What came of an edit that fails a probe. None if it is worth a run of the script."""
        verdicts, ending = ["-"] * len(plan["passed"]), "stopped"
        try:
            namespace, seconds = self.load(statements), plan["screening_seconds"]
            for count, probe in enumerate(self.probes):
                passed = self.passes(namespace, probe, seconds)
                if passed and not plan["passed"][probe.position]:
                    seconds = _MENDING_SECONDS
                verdicts[probe.position] = "01"[passed]
                if not (passed or plan["past_failures"]):
                    self.probes.insert(0, self.probes.pop(count))
                    break
            if "0" not in verdicts:
                return None
        except OutOfTime:
            allow(0)
            ending = "time"
        except (Exception, SystemExit):
            verdicts = []
        return {"verdicts": "".join(verdicts), "ending": ending}

    def digests(
        self, statements: Sequence[tuple[int, str]], calls: list[Message], seconds: float
    ) -> list[int]:
        """A number for each call's result. Two edits that behave alike have the same numbers."""
        found, hangs = [FAILED] * len(calls), 0
        with contextlib.suppress(Exception, SystemExit, OutOfTime):
            namespace = self.load(statements)
            for at, call in enumerate(calls):
                try:
                    try:
                        allow(seconds)
                        found[at] = _digest(namespace, call)
                    finally:
                        allow(0)
                except OutOfTime:
                    allow(0)
                    hangs += 1
                    if hangs > _MOST_HANGS:
                        break
                except (Exception, SystemExit):
                    continue
        return found

    def _is_faithful(self, plan: Message) -> bool:
        """Whether the broken version passes here all that it passes in the script, in this other order."""
        with contextlib.suppress(Exception, SystemExit, OutOfTime):
            namespace = self.load(())
            passed = (probe for probe in reversed(self.probes) if plan["passed"][probe.position])
            return all(self.passes(namespace, probe, plan["promising_seconds"]) for probe in passed)
        return False


def _gather(script: ScriptHarness, plan: Message) -> list[Probe]:
    gatherer = _Gatherer()
    try:
        allow(_SETTING_UP_SECONDS * len(plan["variants"]))
        for gatherer.variant in plan["variants"]:
            with contextlib.suppress(Exception, SystemExit):
                Pass(script.program, script.output, gatherer.variant, [gatherer], {}, absorbs=True).execute()
    except OutOfTime:
        return []
    finally:
        allow(0)
    probes = [probe for probe in gatherer.probes if probe.position not in plan["slow"]]
    return probes if gatherer.count == len(plan["passed"]) else []


def _digest(namespace: Namespace, call: Message) -> int:
    thawer = Thawer(call["nodes"], namespace, {})
    given = [(name, thawer.thaw(value), is_keyword) for name, value, is_keyword in call["arguments"]]
    args = [value for _, value, is_keyword in given if not is_keyword]
    result = namespace[ENTRY](*args, **{name: value for name, value, is_keyword in given if is_keyword})
    if isinstance(result, Iterator):
        result = list(itertools.islice(result, _MOST_DRAINED))
    # A function that returns nothing does its work on its arguments.
    return zlib.crc32(ascii(_comparable(given if result is None else result)).encode())


def _comparable(value: Any) -> Any:
    """Values that are equal come to have the same text: 1 and 1.0, or two sets in different orders."""
    if isinstance(value, list | tuple):
        return [_comparable(item) for item in value]
    if isinstance(value, set | frozenset | dict):
        return sorted(
            ascii(_comparable(one)) for one in (value.items() if isinstance(value, dict) else value)
        )
    if isinstance(value, float | bool):
        return int(value) if float(value).is_integer() else f"{value:.12g}"
    return _comparable(vars(value)) if repr(value) == object.__repr__(value) else value
