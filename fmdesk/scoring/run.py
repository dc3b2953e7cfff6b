"""Scores a file or folder of samples on all cores, into a ledger."""

import contextlib
import json
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from fmdesk import __version__
from fmdesk.formats.collection import entries
from fmdesk.formats.read import read_case
from fmdesk.formats.write import published
from fmdesk.library.index import open_library
from fmdesk.model.cancellation import checkpoint
from fmdesk.model.case import Case
from fmdesk.model.errors import FmdeskError, InputError
from fmdesk.runner.bulk import in_workers
from fmdesk.runner.pool import Context, usable_cores
from fmdesk.scoring.judge import Batch, attack, glance, judge, retry
from fmdesk.scoring.ledger import ATTACKED, GLANCED, JUDGED, RETRIED, Ledger, OpenLedger, Scored, damage_named
from fmdesk.scoring.samples import TASK_KEYS, read_samples, task_key
from fmdesk.storage.shipped import shipped_paths

_STEPS = {GLANCED: (glance, 24), JUDGED: (judge, 24), ATTACKED: (attack, 4), RETRIED: (retry, 24)}
"""With the most answers in a batch. A batch shares a harness, and is what an interruption can lose."""
_SHARES = {GLANCED: (0, 0.2), JUDGED: (0, 0.2), ATTACKED: (0.2, 0.95), RETRIED: (0.95, 1)}
_MOST_PROBLEMS = 20


@dataclass
class Scoring:
    """Go through `steps`, and then read `ledger`."""

    samples: Path
    cases: Case | Path | None
    """One case, a folder or an export, or None for the library and the shipped cases."""
    challenge: bool = False
    jobs: int | None = None
    each: Callable[[Scored], object] | None = None
    """Is called with every sample, in order, once its verdict is final."""
    skipped: Iterable[Path] = ()
    """Files among the samples that are none, such as the run's own output."""
    known: Iterable[Case] = ()
    """Cases to look among before the library."""
    looks_early: bool = False
    """Answers that take long wait until the rest are judged, and `early` holds the run at that point."""
    early: Ledger | None = None
    ledger: Ledger = field(init=False)
    problems: list[str] = field(default_factory=list)
    """Why some of `cases` could not be read."""
    is_finished: bool = False
    _told: int = 0

    def steps(self, context: Context) -> Generator[float, None, None]:
        """Yields the share that is done."""
        only = self.cases if isinstance(self.cases, Case) else None
        source = only.id if only else self.cases and os.path.realpath(str(self.cases))
        options = (__version__, self.challenge, context.seconds, context.pool.launcher().interpreter)
        key = json.dumps([os.path.realpath(self.samples), source, *options], default=str)
        title = f"{Path(os.path.abspath(self.samples)).name}{f' for {only.id}' if only else ''}"
        os.stat(self.samples)
        with contextlib.closing(OpenLedger(key, title, self.challenge)) as ledger, damage_named(ledger.path):
            skipped = frozenset(
                os.path.realpath(one) for one in (*map(str, self.skipped), only.origin if only else "")
            )
            ledger.add_samples(read_samples(self.samples, only.id if only else "", skipped))
            if not len(ledger):
                raise InputError(self.samples, "it holds no samples")
            self._find_cases(ledger)
            for stage in [GLANCED] * self.looks_early + [JUDGED] + [ATTACKED, RETRIED] * self.challenge:
                start, end = _SHARES[stage] if self.challenge else (0, 1)
                for share in self._stage(context, ledger, stage):
                    self._tell(ledger)
                    yield start + (end - start) * share
                if stage == GLANCED and (early := ledger.early_look()):
                    self.early = early
                    yield start
            self._tell(ledger)
            self.ledger, self.is_finished = ledger.keep(), True

    def _tell(self, ledger: Ledger) -> None:
        for sample in ledger.samples(self._told) if self.each else ():
            assert self.each
            self.each(sample)
            self._told = sample.position

    def _stage(self, context: Context, ledger: OpenLedger, stage: int) -> Iterator[float]:
        work, most = _STEPS[stage]
        count, done = ledger.list_waiting(stage), 0
        if self.early and stage == JUDGED:
            most = 1  # Each of these may take seconds.
        size = max(1, min(most, count // (4 * (self.jobs or usable_cores()))))
        keys: deque[list[tuple[str, str]]] = deque()

        def batches() -> Iterator[Batch]:
            for own, batch in ledger.batches(size):
                keys.append(own)
                yield batch

        def lost(_: Batch, code: int) -> FmdeskError:
            return InputError(self.samples, f"a worker ended with code {code}; score it again to resume")

        with contextlib.closing(in_workers(context, work, batches(), lost, self.jobs)) as results:
            for judgements in results:
                if isinstance(judgements, FmdeskError):
                    raise judgements
                ledger.record(context, stage, keys.popleft(), judgements)
                done += len(judgements)
                yield done / count

    def _find_cases(self, ledger: OpenLedger) -> None:
        """A case whose id is just the task's wins over one whose id is only like it."""
        waiting: dict[str, list[str]] = {}
        for task in ledger.tasks():
            waiting.setdefault(task_key(task), []).append(task)
        matched: dict[str, bool] = {}
        for case in self._cases(waiting):
            checkpoint()
            names = (case.id, *(str(case.extra[key]) for key in TASK_KEYS if key in case.extra))
            alike = {task for name in names for task in waiting.get(task_key(name), ())}
            tasks = [one for one in alike if one not in matched or (one in names and not matched[one])]
            if tasks:
                ledger.add_case(published(case), tasks)
                matched |= {task: task in names for task in tasks}

    def _cases(self, waiting: dict[str, list[str]]) -> Iterator[Case]:
        if isinstance(self.cases, Case):
            yield self.cases
            return
        with contextlib.ExitStack() as stack:
            if self.cases:
                found = entries(self.cases)
            else:
                yield from self.known
                library = stack.enter_context(open_library(upgrade=False))
                ids = (one for one in sorted(library.ids()) if task_key(one) in waiting)
                found = (library.entry(library.number_of(one) or 0) for one in ids)
            for entry in found:
                try:
                    yield entry.load()
                except InputError as error:
                    self.problems += [str(error)] * (len(self.problems) < _MOST_PROBLEMS)
        if not self.cases:
            yield from (read_case(path) for path in shipped_paths() if task_key(path.stem) in waiting)
