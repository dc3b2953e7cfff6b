"""Runs a case's fixtures on its versions, and decides in which process a candidate is judged."""

import contextlib
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from fmdesk.child.failure import describe
from fmdesk.model.case import Case, Version
from fmdesk.model.errors import InputError
from fmdesk.model.outcome import Failure, Run, Status
from fmdesk.runner import decode
from fmdesk.runner.child import ChildLost
from fmdesk.runner.driver import Driver, Task
from fmdesk.runner.fixture_table import fixture_table, table_runs, written_rows
from fmdesk.runner.pool import Context
from fmdesk.runner.programs import host
from fmdesk.runner.project import project_runs
from fmdesk.values.text import listed, value_text

_TRIAL_SECONDS = 1.0
_MOST_REMEMBERED = 1000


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
    if case.project:
        for version in versions:
            yield from project_runs(context, case, version)
        return
    own = [version for version in versions if not version.candidate]
    if own:
        tasks = [Task(version, Run(version.name, variant)) for variant in variants for version in own]
        yield from Driver(context, case, tasks, inputs).runs(pause)
    for version in (version for version in versions if version.candidate):
        isolated, failure = _placement(context, case, version)
        tasks = [Task(version, Run(version.name, variant, isolated=isolated)) for variant in variants]
        if failure:
            yield from (replace(task.run, finished=True, failure=failure) for task in tasks)
        else:
            yield from Driver(context, case, tasks, inputs).runs(pause)


def finished_runs(
    context: Context, case: Case, versions: Sequence[Version], variants: Sequence[int], inputs: bool = True
) -> list[Run]:
    return [run for run in run_checks(context, case, versions, variants, inputs) if run.finished]


def brief_runs(context: Context, case: Case, variants: Sequence[int]) -> list[Run]:
    """The finished runs of a case's own versions, in detail only where there is a record to compare."""

    if case.project:
        return finished_runs(context, case, case.own_versions, variants)

    def driver() -> Driver:
        tasks = [
            Task(one, Run(one.name, variant), detailed=variant == case.variant and bool(one.observations))
            for variant in variants
            for one in case.own_versions
        ]
        return Driver(context, case, tasks)

    try:
        return list(driver().batched_runs())
    except ChildLost:
        # A batch does not say which fixture lost the child.
        return [run for run in driver().runs() if run.finished]


def runs_until_lost(context: Context, case: Case, candidates: Sequence[Version]) -> dict[str, list[Run]]:
    """Each candidate's runs of every variant, by its name. The first hang or crash is the end of them.

    Those that get a process of their own share one harness, which runs none of their code.
    """
    found: dict[str, list[Run]] = {version.name: [] for version in candidates}
    queues: list[list[Task]] = [[]]
    for version in candidates:
        if runs := _shortcut(context, case, version):
            found[version.name] = runs
            continue
        isolated, failure = _placement(context, case, version)
        tasks = [Task(version, Run(version.name, variant, isolated=isolated)) for variant in case.variants]
        if failure:
            found[version.name].append(replace(tasks[0].run, finished=True, failure=failure))
        elif isolated:
            queues[0] += tasks
        else:
            queues.append(tasks)
    for tasks in queues:
        while tasks:
            try:
                for run in Driver(context, case, tasks).runs(recovers=False):
                    found[run.version] += [run] * run.finished
            except ChildLost as lost:
                task = tasks[0]
                cut = replace(task.run, outcomes=tuple(task.outcomes), finished=True, failure=lost.failure)
                found[cut.version].append(cut)
                tasks[:] = [one for one in tasks if one.version is not task.version]
    return found


def _shortcut(context: Context, case: Case, version: Version) -> list[Run] | None:
    try:
        table = fixture_table(context, case)
        if not table or host(case).runs_code_of(version, frozenset()):
            return None
    except InputError:
        return None
    return table_runs(context, case, version, table)


def _placement(context: Context, case: Case, version: Version) -> tuple[bool | None, Failure | None]:
    """Whether a candidate gets a process of its own, away from the answers, or why it cannot run."""
    context.pool.prepare(case)
    try:
        script = host(case)
        script.candidate(version)
    except InputError as error:
        return None, decode.failure(describe(error.__cause__ or error))
    crossed = _crossing(context, case)
    if crossed is not None and not script.runs_code_of(version, crossed):
        return True, None
    if prying := script.prying(version):
        summary = (
            f"It uses {listed([f'`{name}`' for name in prying])}, and was not run: this case's candidates "
            "share a process with its check and its answers, which that could reach"
        )
        return False, Failure(Status.ERROR, summary)
    return False, None


@dataclass
class _Trial:
    lock: threading.Lock = field(default_factory=threading.Lock)
    is_done: bool = False
    crossed: frozenset[str] | None = None


_trials: dict[Hashable, _Trial] = {}


def _crossing(context: Context, case: Case) -> frozenset[str] | None:
    """The types that pass between harness and subject, or None if the two only work in one process.

    Unless the text shows it, it is found out by trying, once for each case: its own versions must give the
    same results both ways.
    """
    if len(_trials) > _MOST_REMEMBERED:
        _trials.clear()
    key = (context.pool.launcher(case).interpreter, *(hash(one.source) for one in case.own_versions))
    trial = _trials.setdefault(key, _Trial())
    while not trial.lock.acquire(timeout=0.02):
        context.stop_if_cancelled()
    try:
        if not trial.is_done:
            trial.crossed, trial.is_done = _try_apart(replace(context, seconds=_TRIAL_SECONDS), case), True
        return trial.crossed
    finally:
        trial.lock.release()


def _try_apart(context: Context, case: Case) -> frozenset[str] | None:
    script = host(case)
    if script.shares_state():
        return None
    if written_rows(script.split):
        return frozenset()
    crossed: set[str] = set()
    is_proven = False
    for version in reversed(case.own_versions):
        # One version that gets through every variant has met every kind of call.
        variants = (case.variant,) if is_proven else case.variants
        whole, _ = _until_a_hang(context, case, version, variants, None)
        if not any(run.outcomes for run in whole):
            continue
        apart, driver = _until_a_hang(context, case, replace(version, candidate=True), variants, True)
        if not driver.is_exact or list(map(_facts, whole)) != list(map(_facts, apart)):
            return None
        crossed |= driver.crossed
        is_proven |= len(whole) == len(variants) and whole[-1].finished
    return frozenset(crossed) if is_proven else None


def _until_a_hang(
    context: Context, case: Case, version: Version, variants: Sequence[int], isolated: bool | None
) -> tuple[list[Run], Driver]:
    tasks = [Task(version, Run(version.name, variant, isolated=isolated)) for variant in variants]
    driver, runs = Driver(context, case, tasks), {}
    with contextlib.suppress(ChildLost, InputError):
        for run in driver.runs(recovers=False):
            runs[run.variant] = run
    return list(runs.values()), driver


def _facts(run: Run) -> list[object]:
    return [
        (
            one.label,
            one.status,
            value_text(one.actual),
            value_text(one.expected),
            one.failure and one.failure.summary,
        )
        for one in run.outcomes
    ]
