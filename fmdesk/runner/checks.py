"""Runs a case's fixtures, and carries on past any that hang or kill the child."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from fmdesk.child.failure import describe
from fmdesk.child.wire import SKIP_ACTUAL, Message
from fmdesk.model.case import BROKEN, Case, Version
from fmdesk.model.errors import InputError
from fmdesk.model.outcome import Failure, Outcome, Run, Status
from fmdesk.runner import decode
from fmdesk.runner.child import Child, ChildLost
from fmdesk.runner.pool import Context
from fmdesk.runner.subject import SubjectProcess, subject_source

MOST_FIXTURES = 10_000
MOST_OUTPUT = 1 << 17
MOST_RUN_BYTES = 128 << 20
"""Of the messages that one run keeps: its fixtures' arguments, values and output."""
_MOST_REQUEST_BYTES = 1 << 20

_NO_CHECKS = Failure(Status.ERROR, "The script ended without calling check")
_TOO_MANY = Failure(Status.ERROR, f"The script makes more than {MOST_FIXTURES:,} checks")
_TOO_LARGE = Failure(Status.ERROR, f"The script's checks hold more than {MOST_RUN_BYTES >> 20} MB of data")


def run_checks(
    context: Context,
    case: Case,
    versions: Sequence[Version],
    variants: Sequence[int],
    inputs: bool = True,
    pause: Callable[[], None] | None = None,
) -> Iterator[Run]:
    """Yield each run as it grows, and lastly with `finished` set. `inputs` keeps each call's arguments.

    After a child's first run, it idles until `pause` returns.
    """
    own = [version for version in versions if not version.candidate]
    groups = [own, *([version] for version in versions if version.candidate)]
    for group in filter(None, groups):
        yield from _group_runs(context, case, group, variants, inputs, pause)


def _group_runs(
    context: Context,
    case: Case,
    group: Sequence[Version],
    variants: Sequence[int],
    inputs: bool,
    pause: Callable[[], None] | None = None,
) -> Iterator[Run]:
    tasks = [Task(version, Run(version.name, variant)) for variant in variants for version in group]
    if failure := _unparsable(case, group[0]):
        yield from (replace(task.run, finished=True, failure=failure) for task in tasks)
    else:
        yield from Driver(context, case, tasks, inputs).runs(pause)


def _unparsable(case: Case, version: Version) -> Failure | None:
    """A candidate is parsed here, before any child could report that it is not Python."""
    try:
        if version.candidate:
            subject_source(case, version)
    except InputError as error:
        return decode.failure(describe(error.__cause__ or error))
    return None


def finished_runs(
    context: Context, case: Case, versions: Sequence[Version], variants: Sequence[int], inputs: bool = True
) -> list[Run]:
    return [run for run in run_checks(context, case, versions, variants, inputs) if run.finished]


def brief_runs(context: Context, case: Case, variants: Sequence[int]) -> list[Run]:
    """The finished runs of a case's own versions, in detail only where there is a record to compare."""

    def driver() -> Driver:
        tasks = [
            Task(one, Run(one.name, variant), detailed=variant == case.variant and bool(one.observations))
            for variant in variants
            for one in case.own_versions
        ]
        return Driver(context, case, tasks, inputs=False)

    try:
        return list(driver().batched_runs())
    except ChildLost:
        # A batch does not say which fixture lost the child.
        return [run for run in driver().runs() if run.finished]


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
    """Stop at one fixture, and hand over what a watcher in the child saw of it."""

    fixture: int
    options: Message
    overhear: Callable[[Message], None]


class Driver:
    """Works through tasks in one child, and starts another whenever that one is lost."""

    def __init__(
        self, context: Context, case: Case, tasks: list[Task], inputs: bool, watch: Watch | None = None
    ) -> None:
        context.require_permit(case)
        self._context, self._case, self._tasks, self._inputs, self._watch = (
            context,
            case,
            tasks,
            inputs,
            watch,
        )
        self._index = self._size = 0
        self._output = ""
        self._requests: list[bytes] = []
        self._driving = self._batched = False
        self._pause: Callable[[], None] | None = None

    def batched_runs(self) -> Iterator[Run]:
        """Only finished runs, in far fewer messages. Raises ChildLost."""
        self._batched = True
        return self._converse()

    def runs(self, pause: Callable[[], None] | None = None) -> Iterator[Run]:
        self._pause = pause
        while self._tasks:
            try:
                yield from self._converse()
            except ChildLost as lost:
                if self._is_watched():
                    raise
                yield from self._recover(lost.failure)

    def _converse(self) -> Iterator[Run]:
        self._index, self._output, self._driving = 0, "", False
        first = self._tasks[0].version
        options = {"fixture": self._watch.fixture, **self._watch.options} if self._watch else None
        scripts = [
            self._case.version(BROKEN) if task.version.candidate else task.version for task in self._tasks
        ]
        sources = {script.entry: script.source for script in scripts}
        with contextlib.ExitStack() as children:
            children.enter_context(self._context.room(1 + first.candidate))
            subject = None
            if first.candidate:
                subject = children.enter_context(SubjectProcess(self._context, self._case, first, options))
            request = {
                "t": "run",
                "sources": sources,
                "runs": [
                    {
                        "file": script.entry,
                        "variant": task.run.variant,
                        "detailed": task.detailed,
                        "skipped": [[index, lost.skip] for index, lost in task.lost.items()],
                    }
                    for script, task in zip(scripts, self._tasks, strict=True)
                ],
                "inputs": self._inputs,
                "batched": self._batched,
                "pauses": self._pause is not None,
                "remote": first.candidate,
                "watch": options,
            }
            harness = children.enter_context(Child(self._context, self._case, request, sources))
            with harness.distrusted():
                yield from self._listen(harness, subject)

    def _listen(self, harness: Child, subject: SubjectProcess | None) -> Iterator[Run]:
        deadline = self._context.deadline()
        batch: list[Message] = []
        passes = 0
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
                    if self._checked(task, message) and not self._batched:
                        yield replace(task.run, outcomes=tuple(task.outcomes))
                case "batch" if self._batched:
                    batch = message["messages"][::-1]
                    continue
                case "begin":
                    # Each pass after the first is for one more fixture that raised.
                    passes = decode.whole(passes + 1, most=len(task.outcomes) + 2)
                    self._index, self._output, self._driving = 0, "", False
                    self._requests.clear()
                    if subject:
                        subject.load(task.run.variant)
                case "driving" if not self._driving:
                    self._driving = True
                case "call" | "next" if subject:
                    self._relay(harness, subject, deadline)
                    continue
                case "watched" if self._watch:
                    if subject:
                        subject.ask({"t": "finish"}, self._context.deadline(), self._overhear)
                    self._tasks.clear()
                case "end":
                    passes = 0
                    yield self._finish(decode.failure(message["failure"]), self._output)
                    self._resume(harness)
                case _:
                    self._overhear(message)
                    continue
            deadline = self._context.deadline()

    def _resume(self, harness: Child) -> None:
        pause, self._pause = self._pause, None
        if pause and self._tasks:
            pause()
            harness.send({"t": "resume"})

    def _relay(self, harness: Child, subject: SubjectProcess, deadline: float) -> None:
        request = harness.verbatim()
        if self._inputs and self._size < _MOST_REQUEST_BYTES:
            self._requests.append(request)
        if self._is_watched():
            subject.watch()
        subject.ask(request, deadline, self._overhear)
        harness.send(subject.verbatim())

    def _overhear(self, message: Message) -> None:
        if message["t"] == "output":
            self._output = (self._output + message["text"])[:MOST_OUTPUT]
        elif self._watch:
            self._watch.overhear(message)

    def _is_watched(self) -> bool:
        return self._driving and self._watch is not None and self._watch.fixture == self._index

    def _checked(self, task: Task, message: Message) -> bool:
        """Whether it is news: a pass that follows a failure repeats the fixtures before it."""
        if self._index >= MOST_FIXTURES or task.size > MOST_RUN_BYTES:
            self._driving = False
            raise ChildLost(_TOO_MANY if self._index >= MOST_FIXTURES else _TOO_LARGE)
        if is_new := self._index == len(task.outcomes):
            lost = task.lost.get(self._index)
            failure = lost.failure if lost else decode.failure(message["failure"])
            output = lost.output if lost else self._output
            requests = tuple(self._requests) if self._size < _MOST_REQUEST_BYTES else ()
            task.outcomes.append(decode.outcome(message, self._index, failure, output, requests))
            task.size += self._size + len(output)
        self._index, self._output, self._size = self._index + 1, "", 0
        self._requests.clear()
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
        python = self._context.pool.launcher(self._case).python_version
        return Run(task.run.version, task.run.variant, tuple(task.outcomes), True, python, failure, report)
