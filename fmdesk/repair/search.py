"""The search for programs that pass every check.

It starts with what costs least to try: code that is written already, and single edits of the step that the
attempt changes. Then lanes share the processor: the remaining single edits, there and elsewhere; new
expressions, built by a child for one hole at a time; and further edits on top of the edits that pass the most
checks. Whichever lane has had the least of its share goes next. Shares are in processor time, so a busy
machine only makes it slower.
"""

import heapq
import itertools
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from functools import partial

from fmdesk.child.wire import Message
from fmdesk.model.cancellation import Cancellation
from fmdesk.model.case import Case
from fmdesk.repair.edits import borrowed
from fmdesk.repair.edits.holes import Hole, Holes
from fmdesk.repair.edits.script import Base, Mutant, Script, focused_mutants, other_mutants
from fmdesk.repair.trials import PROMISING_SECONDS, Statements, Tried, fill_hole, try_edits
from fmdesk.runner.pool import Context, Priority, usable_cores

_BATCH = 48
_PLAIN = 2.25
"""Edits up to this priority are all tried before anything else."""
_FIRST_HOLE_SECONDS, _HOLE_GROWTH, _LONGEST_HOLE_SECONDS = 0.02, 4, 1.5
_MOST_SCORED, _MOST_ALIKE, _MOST_WITH_HOLES, _MOST_SLOW = 500, 3, 6, 40
_PROMISING_STREAK = 4

Job = Callable[[], float]
"""Runs on a worker thread, and gives the processor time that it took."""


@dataclass
class _Lane:
    share: float
    jobs: Iterator[Job | None]
    """None says that it has nothing to do until more results come in."""
    spent: float = 0


class Search:
    def __init__(self, context: Context, case: Case, script: Script, plan: Message) -> None:
        self.finds: list[Base] = []
        self.tried, self.spent = 0, 0.0
        self._context = replace(context, cancel=Cancellation(context.cancel))
        self._case, self._script, self._plan = case, script, plan
        self._workers = min(8, max(1, usable_cores() - (context.priority is Priority.BACKGROUND)))
        """A search in the background leaves a core to the window."""
        self._threads = ThreadPoolExecutor(self._workers)
        self._seen: set[Statements] = {(), tuple(script.texts.items())}
        self._holes = Holes(script)
        self._order = itertools.count()
        # Worker threads only append to these, and the searching thread takes from them.
        self._slow: deque[tuple[Base, Tried]] = deque()
        self._unscored: deque[Base] = deque()
        self._scored: deque[tuple[Base, str]] = deque()
        self._open_holes: deque[tuple[float, Hole, int, float]] = deque()

    def close(self) -> None:
        self._context.cancel.set()
        self._threads.shutdown(cancel_futures=True)

    def run(self) -> Iterator[None]:
        """Yields after each job. It ends when there is nothing left to try."""
        script = self._script
        sites = script.first_sites
        with self._context.cancel.in_force():
            first = [*self._written(), *borrowed.mixes(script, self._case), *focused_mutants(sites)]
        first.sort(key=lambda mutant: mutant.priority)
        others = other_mutants(site for site in sites if site.base is script.broken)
        if not script.attempt:
            first += itertools.islice(others, _MOST_SCORED)
        count = sum(mutant.priority <= _PLAIN or not script.attempt for mutant in first)
        yield from self._drive(
            [_Lane(1, self._batches(first[:count])), _Lane(1, self._patient_retries(False))]
        )
        self._unscored += (one.as_base() for one in first[:_MOST_SCORED])
        for hole in (hole for site in sites for hole in self._holes.of(site)):
            self._open_holes.append((hole.penalty, hole, 0, _FIRST_HOLE_SECONDS))
        lanes = [
            _Lane(1.5, self._batches(first[count:])),
            _Lane(0.4 if script.attempt else 5, self._batches(others)),
            _Lane(2.5, self._new_expressions()),
            _Lane(1.2, self._further_edits()),
            _Lane(1, self._patient_retries(True)),
        ]
        yield from self._drive(lanes)

    def try_all(self, edits: Sequence[Mutant]) -> None:
        deque(self._drive([_Lane(1, self._batches(edits))]), 0)

    def _drive(self, lanes: list[_Lane]) -> Iterator[None]:
        running: dict[Future[float], _Lane] = {}
        while True:
            while len(running) < self._workers + 1 and (chosen := self._next_job(lanes)):
                running[self._threads.submit(chosen[1])] = chosen[0]
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                self._charge(running.pop(future), future.result())
            yield

    def _next_job(self, lanes: list[_Lane]) -> tuple[_Lane, Job] | None:
        for lane in sorted(lanes, key=lambda one: one.spent / one.share):
            self._context.stop_if_cancelled()
            started = time.thread_time()
            with self._context.cancel.in_force():
                job = next(lane.jobs, None)
            self._charge(lane, time.thread_time() - started)
            if job:
                return lane, job
        return None

    def _charge(self, lane: _Lane, seconds: float) -> None:
        lane.spent += seconds
        self.spent += seconds

    def _written(self) -> Iterator[Mutant]:
        """The user's trust, where it is needed, covers only the case's own code. Nor may a stranger's pry."""
        if self._context.permit and not self._context.pool.protection(self._case).confined:
            return
        script, case = self._script, self._case
        for mutant in itertools.chain(borrowed.from_relatives(script, case), borrowed.quoted(script)):
            statements = mutant.as_base().statements
            if script.is_fair(statements) and not script.pries(statements):
                yield mutant

    def _batches(self, edits: Iterable[Mutant]) -> Iterator[Job]:
        fresh = filter(self._is_fresh, map(Mutant.as_base, edits))
        while batch := list(itertools.islice(fresh, _BATCH)):
            yield partial(self._try, batch, self._plan)

    def _is_fresh(self, program: Base) -> bool:
        key = tuple(part for part in program.statements if part[1] != self._script.texts[part[0]])
        is_fresh = key not in self._seen
        self._seen.add(key)
        return is_fresh

    def _try(self, programs: list[Base], plan: Message) -> float:
        """A find is kept at once, since time may run out before the batch ends."""
        seconds = 0.0
        trials = try_edits(self._context, self._case, [one.statements for one in programs], plan)
        for program, tried in zip(programs, trials, strict=True):
            seconds += tried.seconds
            if plan["past_failures"]:
                self._scored.append((program, tried.verdicts))
                continue
            self.tried += 1
            if tried.ending == "complete" and tried.verdicts == "1" * len(plan["passed"]):
                self.finds += [program] * self._script.is_fair(program.statements)
            elif tried.ending == "time" and "0" not in tried.verdicts:
                self._slow += [(program, tried)] * (plan["least_seconds"] < self._context.seconds)
            elif tried.verdicts.count("1") >= _PROMISING_STREAK and self._mended(tried.verdicts):
                self._unscored.appendleft(program)
        return seconds

    def _mended(self, verdicts: str) -> int:
        return sum(
            now == "1" and not before for now, before in zip(verdicts, self._plan["passed"], strict=False)
        )

    def _patient_retries(self, of_any: bool) -> Iterator[Job | None]:
        """An edit that mends checks and then runs out of time may be right, and merely slow."""
        checks, others = len(self._plan["passed"]) / len(self._plan["variants"]), 0
        while True:
            waiting = list(self._slow) if not self.finds else []
            likely = [
                one
                for one in waiting
                if self._mended(one[1].verdicts) and 2 * one[1].verdicts.count("1") >= checks
            ]
            if not likely and not (waiting and of_any and others < _MOST_SLOW):
                yield None
                continue
            entry = min(likely or waiting, key=lambda one: (-one[1].verdicts.count("1"), one[0].cost))
            self._slow.remove(entry)
            others += not likely
            seconds = self._context.seconds if likely else PROMISING_SECONDS
            patient = {"least_seconds": seconds, "promising_seconds": seconds, "patient": True}
            yield partial(self._try, [entry[0]], self._plan | patient)

    def _new_expressions(self) -> Iterator[Job | None]:
        """Each hole comes back for a longer turn, after the less likely ones have had a short one."""
        queue: list[tuple[float, int, Hole, int, float]] = []
        while True:
            while self._open_holes:
                priority, *rest = self._open_holes.popleft()
                heapq.heappush(queue, (priority, next(self._order), *rest))  # type: ignore[misc]
            if not queue:
                yield None
                continue
            priority, _, hole, skip, seconds = heapq.heappop(queue)
            yield partial(self._fill, priority, hole, self._holes.request(hole, skip, seconds))

    def _fill(self, priority: float, hole: Hole, request: Message) -> float:
        filled = fill_hole(self._context, self._case, request, self._plan)
        self.tried += filled.tried
        self._unscored.extendleft(hole.filled(*term).as_base() for term in filled.near)
        if not (filled.exhausted or filled.found) and request["seconds"] < _LONGEST_HOLE_SECONDS:
            self._open_holes.append((priority + 0.9, hole, filled.skip, request["seconds"] * _HOLE_GROWTH))
        programs = [hole.filled(*term).as_base() for term in filled.found]
        return filled.seconds + self._try(list(filter(self._is_fresh, programs)), self._plan)

    def _further_edits(self) -> Iterator[Job | None]:
        """In rounds, so that the best first edits get the most tries. New ones are scored in between."""
        queue: list[tuple[float, int, Base, Iterator[Job] | None]] = []
        alike: Counter[str] = Counter()
        with_holes, checks = 0, len(self._plan["passed"])
        failing = checks - sum(self._plan["passed"])
        while True:
            if batch := [self._unscored.popleft() for _ in range(min(_BATCH // 2, len(self._unscored)))]:
                yield partial(self._try, batch, self._plan | {"past_failures": True})
            while self._scored:
                base, verdicts = self._scored.popleft()
                alike[verdicts] += 1
                # Of edits that behave alike, a few will do.
                if (
                    "1" in verdicts
                    and "0" in verdicts
                    and (alike[verdicts] <= _MOST_ALIKE or base.cost < 1.5)
                ):
                    left = (checks - verdicts.count("1")) / failing
                    score = base.cost + 1.5 * min(2, left) - 0.7 * bool(self._mended(verdicts))
                    heapq.heappush(queue, (score, next(self._order), base, None))
                    if (
                        left <= 0.5
                        and base.cost < 3.5
                        and alike[verdicts] == 1
                        and with_holes < _MOST_WITH_HOLES
                    ):
                        with_holes += 1
                        self._add_holes(base, 0.6 + left)
            if not queue:
                yield from [None] * (not batch)
                continue
            score, order, base, jobs = heapq.heappop(queue)
            jobs = jobs or self._second_edits(base)
            if some := list(itertools.islice(jobs, 2)):
                heapq.heappush(queue, (score + 0.35, order, base, jobs))
                yield from some

    def _add_holes(self, base: Base, penalty: float) -> None:
        for site in self._script.sites(base, only_focused=True):
            for hole in self._holes.of(site):
                self._open_holes.append((hole.penalty - base.cost + penalty, hole, 0, _FIRST_HOLE_SECONDS))

    def _second_edits(self, base: Base) -> Iterator[Job]:
        sites = self._script.sites(base, only_focused=bool(self._script.attempt))
        focused = focused_mutants(sites)
        # With no attempt to point at one step, a second edit is as likely on another line.
        count = len(focused) if self._script.attempt else 2 * _BATCH
        others = heapq.merge(focused[count:], other_mutants(sites), key=lambda mutant: mutant.priority)
        return self._batches(itertools.chain(focused[:count], others))
