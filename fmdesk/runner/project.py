"""Runs a project's tests with pytest, and carries on past any that hang or kill the child."""

import ast
import base64
import contextlib
import functools
import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from fmdesk.child.project.code import documented
from fmdesk.child.wire import Message
from fmdesk.model.case import FIXED, Case, Version
from fmdesk.model.errors import InputError
from fmdesk.model.outcome import Failure, Outcome, Run, Status
from fmdesk.model.project import import_folders, source_files
from fmdesk.runner import decode
from fmdesk.runner.child import MOST_OUTPUT, Child, ChildLost
from fmdesk.runner.driver import MOST_FIXTURES, MOST_RUN_BYTES
from fmdesk.runner.pool import Context
from fmdesk.runner.syntax import UNPARSABLE, parse
from fmdesk.values.nodes import ABSENT, Opaque, Value
from fmdesk.values.text import value_text

MEGABYTES = 4096
"""Of address space, much of which scientific libraries only reserve."""
IN_WORDS = "condition"
"""The type name of an expected value that is no value, but a condition in words."""
_STARTING_SECONDS, _SLOWDOWN, _WATCHED_SLOWDOWN = 30, 10, 3
_TELLING_SECONDS = 0.1
_STATUSES = (Status.PASSED, Status.FAILED, Status.ERROR, Status.SKIPPED, Status.XFAILED)
_PRYING = re.compile(
    r"""(?:^[ \t]*(?:from|import)[ \t][\w., ]*?\b|["'])(_?pytest|pluggy|unittest|fmdesk_child)\b"""
    r"|\b(PYTEST_CURRENT_TEST)",
    re.MULTILINE,
)
_WANTED = {"holds": "something that holds", "lacks": "something without", "is": "the very object"}


@dataclass
class PytestRun:
    """One version under pytest. Give it no `tests` to run all that the project's arguments collect."""

    context: Context
    case: Case
    version: Version
    tests: Sequence[str] | None
    """In the order in which to run them."""
    watch: Message | None = None
    overhear: Callable[[Message], None] = lambda _: None

    outcomes: dict[str, Outcome] = field(default_factory=dict)
    """By node id, in the order in which they ended. They are not yet numbered."""
    seconds: dict[str, float] = field(default_factory=dict)
    uncollected: dict[str, Failure] = field(default_factory=dict)
    """By file, folder or class. Under the empty name is what stopped pytest itself."""
    missing: list[str] = field(default_factory=list)
    """The modules that could not be imported."""
    _running: str | None = None
    _size: int = 0

    def run(self) -> "PytestRun":
        for _ in self.steps():
            pass
        return self

    def steps(self) -> Iterator[None]:
        """Pauses whenever a test has ended."""
        self.context.require_permit(self.case)
        while self.tests is None or self._pending():
            try:
                yield from self._converse()
                break
            except ChildLost as lost:
                if self._running is None:
                    self.uncollected[""] = lost.failure
                    break
                self._ended(Outcome(0, self._running, lost.failure.status, failure=lost.failure))
                yield
        for label in self._pending():
            self._ended(Outcome(0, label, Status.ERROR, failure=self._why_not_run(label)))

    def _pending(self) -> list[str]:
        return [label for label in self.tests or () if label not in self.outcomes]

    def _why_not_run(self, label: str) -> Failure:
        holders = (one for name, one in self.uncollected.items() if label.startswith(name))
        return next(holders, Failure(Status.ERROR, "pytest did not collect this test in this version"))

    def _converse(self) -> Iterator[None]:
        assert self.case.project
        context, data = replace(self.context, megabytes=MEGABYTES), self.version.tree.data
        request = {
            "t": "pytest",
            "files": {name: base64.b64encode(one).decode() for name, one in data.items()},
            "import_folders": import_folders(source_files(data, self.case.project.arguments)),
            "arguments": self.case.project.arguments,
            "tests": None if self.tests is None else self._pending(),
            "docstrings": _doctests(self.case, self.version),
            "watch": self.watch,
        }
        launcher, starting = context.pool.launcher(self.case), self._allowed("", _STARTING_SECONDS)
        with (
            context.room(),
            Child(replace(context, seconds=starting), launcher, request, self.version.files) as child,
            child.distrusted(),
        ):
            started = time.monotonic()
            deadline, is_collected = started + starting, False
            while (message := child.receive(deadline))["t"] != "end":
                # Only progress restarts the clock, or a child could keep a run open for ever.
                match message["t"]:
                    case "collected" if not is_collected:
                        is_collected, self.seconds[""] = True, time.monotonic() - started
                        self.tests = self._collected(message["tests"]) if self.tests is None else self.tests
                        waiting = set(self._pending())
                    case "start" if is_collected and message["label"] in waiting:
                        waiting.remove(label := message["label"])
                        self._running = label
                        child.context = replace(context, seconds=self._allowed(label, context.seconds))
                        deadline = child.context.deadline()
                    case "test" if message["label"] == self._running:
                        self.seconds[message["label"]] = float(message["seconds"])
                        self._ended(self._outcome(message))
                        yield
                        deadline = time.monotonic() + starting
                    case "uncollected":
                        self._note_failure(decode.text(message["label"]), message["failure"])
                    case "left out":
                        skipped = Failure(Status.SKIPPED, decode.text(message["reason"]))
                        self.uncollected[decode.text(message["label"])] = skipped
                    case _:
                        self.overhear(message)
            self._note_failure("", message["failure"])

    def _collected(self, tests: list[str]) -> list[str]:
        if len(tests) > MOST_FIXTURES:
            advice = "name fewer after `--`"
            raise InputError(self.case.where, f"pytest collects more than {MOST_FIXTURES:,} tests; {advice}")
        return [decode.text(label, len(label)) for label in tests]

    def _note_failure(self, label: str, sent: Message | None) -> None:
        if sent and (failure := decode.failure(sent)) and len(self.uncollected) < MOST_FIXTURES:
            self.uncollected[label] = failure
            self.missing += [decode.text(sent["missing"])] * bool(sent["missing"])

    def _allowed(self, label: str, seconds: float) -> float:
        assert self.case.project
        usual = self.case.project.seconds.get(label, 0)
        return (seconds + _SLOWDOWN * usual) * (_WATCHED_SLOWDOWN if self.watch else 1)

    def _ended(self, outcome: Outcome) -> None:
        assert self.case.project
        failure = outcome.failure
        if failure and failure.status is Status.SKIPPED:
            outcome = Outcome(0, outcome.label, Status.SKIPPED, output=failure.summary)
        is_left_out = outcome.status in (Status.SKIPPED, Status.XFAILED)
        if is_left_out and self.version.candidate and self.case.requires(outcome.label):
            why = Failure(Status.FAILED, f"It must pass, and was {outcome.status}", outcome.output)
            outcome = Outcome(0, outcome.label, Status.FAILED, failure=why)
        self.outcomes[outcome.label], self._running = outcome, None

    def _outcome(self, message: Message) -> Outcome:
        label, status = message["label"], _STATUSES[_STATUSES.index(message["status"])]
        self._size += message["size"]
        told = "\n".join(filter(None, (message.get("reason"), message["output"])))
        output = decode.text(told, MOST_OUTPUT) if self._size < MOST_RUN_BYTES else ""
        failure = decode.failure(message.get("failure"))
        if not failure or "values" not in message or self._size > MOST_RUN_BYTES:
            return Outcome(
                0, label, status, ABSENT, ABSENT, (), failure and replace(failure, status=status), output
            )
        values = decode.Heap(message["nodes"]).variables(message["values"])
        expected = _wanted(decode.text(message["relation"]), values["expected"])
        return Outcome(0, label, status, values["actual"], expected, output=f"{output}{failure.traceback}")


def _wanted(relation: str, value: Value) -> Value:
    """Only `==` says what the value should be. Any other comparison is put in words."""
    if relation == "==":
        return value
    words = _WANTED.get(relation, f"something that is {relation.removeprefix('is ')}")
    return Opaque(IN_WORDS, f"{words} {value_text(value, 500)}")


def project_runs(context: Context, case: Case, version: Version) -> Iterator[Run]:
    """The run as it grows, and lastly with `finished` set. The tests run in pytest's own order."""
    assert case.project
    labels, outcomes = case.project.fixtures, list[Outcome]()
    session = PytestRun(context, case, version, case.project.tests)
    run = Run(version.name, case.variant)
    if prying := _prying(case, version):
        summary = f"It uses `{prying[0]}`, and was not run: that could change the tests or their verdicts"
        yield replace(run, finished=True, failure=Failure(Status.ERROR, summary))
        return

    def gather() -> tuple[Outcome, ...]:
        while len(outcomes) < len(labels) and (found := session.outcomes.get(labels[len(outcomes)])):
            outcomes.append(replace(found, index=len(outcomes)))
        return tuple(outcomes)

    due = 0.0
    for _ in session.steps():
        if time.monotonic() > due and len(gather()) > len(run.outcomes):
            yield (run := replace(run, outcomes=gather()))
            due = time.monotonic() + _TELLING_SECONDS
    launcher = context.pool.launcher(case)
    problem = "" if session.seconds.keys() - {""} else missing_package(session, launcher.interpreter)
    # In a version that is not known to pass any test, the import itself may be the fault.
    if problem and ("pytest" in session.missing or any(one.get("passed") for one in version.observations)):
        raise InputError(case.where, problem)
    yield replace(run, outcomes=gather(), finished=True, python=launcher.python_version)


def run_of_one(context: Context, case: Case, version: Version, fixture: str) -> Run | None:
    """The recorded verdicts, with only this test run afresh. None unless its verdict is then as recorded."""
    statuses = (Status.PASSED if one.get("passed") else Status.FAILED for one in version.observations)
    labels = case.project.fixtures if case.project else ()
    known = [Outcome(at, *pair) for at, pair in enumerate(zip(labels, statuses, strict=False))]
    run = Run(version.name, case.variant, tuple(known), finished=True)
    if (index := run.find(fixture)) is None or version.candidate:
        return None
    session = PytestRun(context, case, version, [labels[index]]).run()
    known[index] = replace(session.outcomes[labels[index]], index=index)
    is_usual = known[index].passed == run.outcomes[index].passed and not session.missing
    return replace(run, outcomes=tuple(known)) if is_usual else None


def _prying(case: Case, version: Version) -> list[str]:
    """The ways to pytest that a candidate's source has, and that of the case's own versions has not."""
    if not version.candidate:
        return []
    names = [name for name, _ in version.changed_files(case.versions[0]) if name.endswith(".py")]

    def used(one: Version) -> set[str]:
        found = (match for name in names for match in _PRYING.finditer(one.files.get(name, "")))
        return {match[match.lastindex or 0] for match in found}

    return sorted(used(version).difference(*map(used, case.own_versions)))


def missing_package(session: PytestRun, interpreter: str) -> str:
    """What to tell the user, if it was the interpreter that kept the tests from running."""
    case = session.case
    own = {
        part.removesuffix(".py") for one in case.versions for name in one.files for part in name.split("/")
    }
    packages = sorted({name.partition(".")[0] for name in session.missing} - own)
    if not packages:
        return ""
    return (
        f"the tests need the package `{packages[0]}`, which {interpreter} does not have. "
        "Install it there, or name another interpreter with --python"
    )


def _doctests(case: Case, version: Version) -> dict[str, dict[str, str]]:
    """The repair's docstrings with examples, for the files in which this version differs from it."""
    assert case.project
    if not case.has_repair:
        return {}
    fixed, tested = case.version(FIXED), {label.partition("::")[0] for label in case.project.tests}
    names = (name for name, _ in fixed.changed_files(version) if name in tested or not tested)
    found = {name: _examples(fixed.files.get(name, "")) for name in names if name.endswith(".py")}
    return {name: examples for name, examples in found.items() if examples}


@functools.lru_cache(maxsize=16)
def _examples(source: str) -> dict[str, str]:
    with contextlib.suppress(*UNPARSABLE):
        nodes = documented(parse(source)) if ">>>" in source else ()
        texts = {name: ast.get_docstring(node, clean=False) or "" for name, node in nodes}
        return {name: text for name, text in texts.items() if ">>>" in text}
    return {}
