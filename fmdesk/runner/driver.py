"""Takes a child through runs of a case's fixtures, and carries on past any that hang or kill it."""

import contextlib
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field, replace

from fmdesk.child.hooks import HARNESS
from fmdesk.child.wire import SKIP_ACTUAL, Message
from fmdesk.model.case import BROKEN, Case, Version
from fmdesk.model.outcome import Failure, Outcome, Run, Status
from fmdesk.runner import decode
from fmdesk.runner.child import MOST_OUTPUT, Child, ChildLost
from fmdesk.runner.pool import Context
from fmdesk.runner.programs import compiling_seconds, host, program
from fmdesk.runner.reproduce import printed_observations

MOST_FIXTURES = 10_000
MOST_RUN_BYTES = 128 << 20
"""Of the messages that one run keeps: its fixtures' arguments, values and output."""
_STREAMED_SINGLY = 100
"""Past so many fixtures, a growing run is passed on only now and then."""

_NO_CHECKS = Failure(Status.ERROR, "The script ended without calling check")
_UNREADABLE = Failure(
    Status.ERROR,
    "Its verdict cannot be read: have `check` return True or False, or record it under `passed`",
)
_TOO_MANY = Failure(Status.ERROR, f"The script makes more than {MOST_FIXTURES:,} checks")
_TOO_LARGE = Failure(Status.ERROR, f"The script's checks hold more than {MOST_RUN_BYTES >> 20} MB of data")


@dataclass
class Lost:
    """A fixture that hung or killed a child."""

    failure: Failure
    output: str = ""
    skip: int = 0


@dataclass
class Task:
    version: Version
    run: Run
    lost: dict[int, Lost] = field(default_factory=dict)
    detailed: bool = True
    """Whether to keep each actual and expected value, and what is printed."""
    outcomes: list[Outcome] = field(default_factory=list)
    size: int = 0
    """Of the messages that those outcomes came from."""


@dataclass(frozen=True)
class Watch:
    """Hand over what a watcher in the child sees. With a `fixture` among the options, stop after that one."""

    options: Message
    overhear: Callable[[Message], None]


class Driver:
    """Works through tasks in one child, and starts another whenever that one is lost or spent.

    An isolated candidate has a second child, and its calls are relayed between the two.
    """

    def __init__(
        self,
        context: Context,
        case: Case,
        tasks: list[Task],
        inputs: bool = False,
        watch: Watch | None = None,
    ) -> None:
        context.require_permit(case)
        self._context, self._case, self._tasks = context, case, tasks
        self._inputs, self._watch = inputs, watch
        self._launcher = context.pool.launcher(case)
        self._index = self._size = 0
        self._output = ""
        self._driving = self._batched = False
        self._pause: Callable[[], None] | None = None
        self._subject: tuple[Version, Child] | None = None
        self.crossed: set[str] = set()
        """The types of the values that were relayed."""
        self.is_exact = True
        """Each of those could be rebuilt on the other side."""

    def batched_runs(self) -> Iterator[Run]:
        """Only finished runs, in far fewer messages. Raises ChildLost."""
        self._batched = True
        return self.runs(recovers=False)

    def runs(self, pause: Callable[[], None] | None = None, recovers: bool = True) -> Iterator[Run]:
        self._pause = pause
        while self._tasks:
            try:
                yield from self._converse()
            except ChildLost as lost:
                if not recovers or self._is_watched():
                    raise
                yield from self._recover(lost.failure)

    def _converse(self) -> Iterator[Run]:
        self._index, self._output, self._driving = 0, "", False
        context, case, first = self._context, self._case, self._tasks[0]
        isolated = bool(first.run.isolated)
        scripts = [case.version(BROKEN) if isolated else task.version for task in self._tasks]
        distinct = {script.name: script for script in scripts}
        is_recorded = bool(self._watch and self._watch.options["mode"] == "record")
        request = {
            "t": "run",
            "programs": {name: program(case, script, is_recorded) for name, script in distinct.items()},
            "runs": [
                {
                    "program": script.name,
                    "variant": task.run.variant,
                    "detailed": task.detailed,
                    "skipped": [[index, lost.skip] for index, lost in task.lost.items()],
                }
                for script, task in zip(scripts, self._tasks, strict=True)
            ],
            "inputs": self._inputs,
            "batched": self._batched,
            "pauses": self._pause is not None,
            "remote": isolated,
            "watch": self._watch and self._watch.options,
        }
        sources = {name: text for script in distinct.values() for name, text in script.files.items()}
        with context.room(1 + isolated), contextlib.ExitStack() as children:
            children.callback(self._end_subject)
            if isolated:
                self._subject_for(first.version)
            harness = children.enter_context(Child(context, self._launcher, request, sources))
            with harness.distrusted():
                yield from self._listen(harness, isolated)

    def _end_subject(self) -> None:
        if self._subject:
            self._subject[1].close()
            self._subject = None

    def _subject_for(self, version: Version) -> Child:
        """Candidates may follow one another before one harness, but never share a process."""
        if self._subject and self._subject[0] is version:
            return self._subject[1]
        self._end_subject()
        self._subject = version, subject_child(self._context, self._case, version)
        return self._subject[1]

    def _listen(self, harness: Child, isolated: bool) -> Generator[Run, None, None]:
        subject: Child | None = None
        batch: list[Message] = []
        passes = 0
        deadline = self._next_deadline()
        while self._tasks:
            if batch:
                message = batch.pop()
            else:
                message = harness.receive(deadline)
                self._size += message["size"]
            task = self._tasks[0]
            # Only progress restarts the clock, or a child could keep a run open for ever.
            match message["t"]:
                case "check":
                    if self._checked(task, message) and not self._batched and _is_worth_telling(task):
                        yield replace(task.run, outcomes=tuple(task.outcomes))
                    elif self._watch:
                        self._context.stop_if_cancelled()  # It may be held up here, between two clocks.
                case "batch" if self._batched:
                    batch = message["messages"][::-1]
                    continue
                case "begin":
                    # Each pass after the first is for one more fixture that raised.
                    passes = decode.whole(passes + 1, most=len(task.outcomes) + 2)
                    self._index, self._output, self._driving = 0, "", False
                    if isolated:
                        subject = self._subject_for(task.version)
                        subject.send({"t": "load", "variant": task.run.variant})
                case "driving" if not self._driving:
                    self._driving = True
                case "call" | "next" if subject:
                    subject.ask(harness.verbatim(), deadline, self._overhear)
                    harness.send(subject.verbatim())
                    continue
                case "watched" if self._watch:
                    self._tasks.clear()
                case "end":
                    passes, self._driving = 0, False
                    self.crossed.update(map(decode.text, message.get("crossed", ())))
                    self.is_exact &= bool(message.get("exact", True))
                    yield self._finish(decode.failure(message["failure"]), self._output)
                    self._resume(harness)
                    if message.get("spent"):
                        return
                case _:
                    self._overhear(message)
                    continue
            deadline = self._next_deadline()

    def _next_deadline(self) -> float:
        """Compiling a long script is no fixture's time."""
        is_starting = self._tasks and not self._driving
        return self._context.deadline() + (compiling_seconds(self._tasks[0].version) if is_starting else 0)

    def _resume(self, harness: Child) -> None:
        pause, self._pause = self._pause, None
        if pause and self._tasks:
            pause()
            harness.send({"t": "resume"})

    def _overhear(self, message: Message) -> None:
        if message["t"] == "output":
            self._output = (self._output + message["text"])[:MOST_OUTPUT]
        elif self._watch:
            self._watch.overhear(message | {"fixture": self._index})

    def _is_watched(self) -> bool:
        return self._driving and self._watch is not None and self._watch.options.get("fixture") == self._index

    def _checked(self, task: Task, message: Message) -> bool:
        """Whether it is news: a pass that follows a failure repeats the fixtures before it."""
        if self._index >= MOST_FIXTURES or task.size > MOST_RUN_BYTES:
            self._driving = False
            raise ChildLost(_TOO_MANY if self._index >= MOST_FIXTURES else _TOO_LARGE)
        if is_new := self._index == len(task.outcomes):
            lost = task.lost.get(self._index)
            failure = lost.failure if lost else decode.failure(message["failure"])
            if failure is None and message["passed"] is None:
                failure = _UNREADABLE
            output = lost.output if lost else self._output
            task.outcomes.append(decode.outcome(message, self._index, failure, output))
            task.size += self._size + len(output)
        self._index, self._output, self._size = self._index + 1, "", 0
        return is_new

    def _recover(self, failure: Failure) -> Iterator[Run]:
        lost = self._tasks[0].lost.setdefault(self._index, Lost(failure, self._output))
        lost.skip += 1
        if not self._driving or lost.skip > SKIP_ACTUAL:
            yield self._finish(lost.failure)

    def _finish(self, failure: Failure | None, report: str = "") -> Run:
        task = self._tasks.pop(0)
        unreported = task.lost.get(len(task.outcomes))
        failure = failure or (unreported.failure if unreported else None if task.outcomes else _NO_CHECKS)
        outcomes = tuple(_with_printed_verdicts(task.outcomes, report))
        python = self._launcher.python_version
        return replace(
            task.run, outcomes=outcomes, finished=True, python=python, failure=failure, report=report
        )


def subject_child(context: Context, case: Case, version: Version) -> Child:
    """A candidate's own process, which is sent only its subject. Make it inside `Context.room`."""
    source = host(case).candidate(version).subject_source(HARNESS if len(case.variants) > 1 else "")
    request = {"t": "subject", "entry": version.entry, "source": source}
    return Child(context, context.pool.launcher(case), request, version.files)


def _is_worth_telling(task: Task) -> bool:
    """Each telling copies the outcomes so far, which for every fixture would take quadratic time."""
    count, last = len(task.outcomes), task.outcomes[-1]
    return count <= _STREAMED_SINGLY or last.status.costs_the_child or not count % 10 ** (len(str(count)) - 2)


def _with_printed_verdicts(outcomes: list[Outcome], report: str) -> list[Outcome]:
    """A `check` may only gather its arguments, and leave the verdicts to the report at the end."""
    if not any(outcome.failure is _UNREADABLE for outcome in outcomes):
        return outcomes
    verdicts = [entry.get("passed") for entry in printed_observations(report)]
    if len(verdicts) != len(outcomes) or not all(type(one) is bool for one in verdicts):
        return outcomes
    return [
        replace(one, status=Status.PASSED if passed else Status.FAILED, failure=None)
        if one.failure is _UNREADABLE
        else one
        for one, passed in zip(outcomes, verdicts, strict=True)
    ]
