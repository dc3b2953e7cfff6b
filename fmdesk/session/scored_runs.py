"""The window's scored runs: scoring in the background, and opening a case with its samples as versions."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from fmdesk.api.engine import Context, Priority
from fmdesk.formats.read import CLIPBOARD
from fmdesk.model.case import BROKEN, Case, Version
from fmdesk.model.errors import InputError
from fmdesk.repair.answer import answer_script, answer_version
from fmdesk.repair.local import with_local_repair
from fmdesk.repair.project import answer_changes, project_candidate
from fmdesk.scoring.board import Board
from fmdesk.scoring.judge import INVALID, OVERFIT, counterexample
from fmdesk.scoring.ledger import Group, Ledger, Scored, kept_titles
from fmdesk.scoring.run import Scoring
from fmdesk.scoring.sniffing import answers_one_case, holds_samples
from fmdesk.session.browser import Browser
from fmdesk.session.jobs import Jobs
from fmdesk.session.selection import COMPARE, OVERVIEW, RIGHT, Selection
from fmdesk.session.signal import Signal
from fmdesk.session.user_work import OwnFixtures

GROUP = "scoring"
_RUN, _BOARD, _CASE, _OPEN = (GROUP, "run"), ("scores", "board"), ("scores", "case"), ("open", "scored")
MOST_COLUMNS = 20


class Detail(NamedTuple):
    """One case of the board."""

    case: str
    groups: Sequence[Group]
    members: dict[str, list[Scored]]


class ScoredRuns:
    def __init__(self, selection: Selection, browser: Browser, own: OwnFixtures, jobs: Jobs) -> None:
        self.changed = Signal()
        self.progressed = Signal()
        self.opened = Signal()
        """A case of the board has been selected in the window."""
        self.board: Board | None = None
        self.detail: Detail | None = None
        self.chosen = ""
        """The case whose `detail` is wanted."""
        self.kept: dict[Path, str] = {}
        self.share = 0.0
        self.latest: Scoring | None = None
        """What was last asked for, which may be unfinished."""
        self._selection, self._browser, self._own, self._jobs = selection, browser, own, jobs

    @property
    def running(self) -> bool:
        return self._jobs.running(_RUN)

    @property
    def can_challenge(self) -> bool:
        latest, board = self.latest, self.board
        return bool(
            latest
            and board
            and latest.is_finished
            and board.ledger.path == latest.ledger.path
            and not latest.challenge
        )

    def score(
        self, path: Path, began: Callable[[], None], otherwise: Callable[[], None] | None = None
    ) -> None:
        """With `otherwise`, that is done instead if the path holds no samples, as when it holds cases."""
        case = self._selection.case
        known = [*filter(None, [case]), *self._browser.open_cases]

        def planned(_: Context) -> Scoring | None:
            if otherwise and not holds_samples(path, case, known):
                return None
            return Scoring(path, case if case and answers_one_case(path, known) else None, known=known)

        def begin(scoring: Scoring | None) -> None:
            if scoring:
                self._start(scoring)
                began()
            elif otherwise:
                otherwise()

        self._jobs.call(("open", "samples", path), planned, begin)

    def score_again(self, challenge: bool = False) -> None:
        """A run that was stopped resumes."""
        if old := self.latest:
            self._start(Scoring(old.samples, old.cases, old.challenge or challenge, known=old.known))

    def cancel(self) -> None:
        self._jobs.cancel(GROUP)

    def _start(self, scoring: Scoring) -> None:
        def work(context: Context) -> Iterator[float | tuple[Board, dict[Path, str]]]:
            with contextlib.closing(scoring.steps(context)) as steps:
                shown = None
                for share in steps:
                    yield share
                    if scoring.early and not shown:
                        yield (shown := Board(scoring.early)), kept_titles()
            yield Board(scoring.ledger), kept_titles()

        def hear(news: float | tuple[Board, dict[Path, str]]) -> None:
            if isinstance(news, tuple):
                self._show(news)
            else:
                self.share = news
                self.progressed.emit()

        self.latest, self.share, scoring.looks_early = scoring, 0, True
        # With patience, an earlier run of the same samples has let go of its file before this one starts.
        self._jobs.stream(_RUN, work, hear, Priority.BACKGROUND, patience=0.001)
        self.progressed.emit()

    def load(self, path: Path | None = None) -> None:
        """A kept run, or else the newest."""

        def work(_: Context) -> tuple[Board | None, dict[Path, str]]:
            kept = kept_titles()
            chosen = path or next(iter(kept), None)
            return Board(Ledger(chosen)) if chosen else None, kept

        self._jobs.call(_BOARD, work, self._show)

    def forget(self) -> None:
        if board := self.board:
            self._jobs.cancel(_BOARD[0])
            self._show((None, {}))
            self._jobs.save(board.ledger.path, board.ledger.delete, lambda _: self.load())

    def _show(self, found: tuple[Board | None, dict[Path, str]]) -> None:
        (board, self.kept), old = found, self.board
        self.board = board
        self._jobs.drop(_CASE)
        # The final board of a run takes over from its early one without moving the user.
        if not (board and old and old.ledger.undecided and self.chosen in board.cases):
            self.detail, self.chosen = None, next(iter(board.cases if board else ()), "")
        self.changed.emit()
        if self.chosen:
            self.choose(self.chosen)

    def choose(self, case: str) -> None:
        def work(ledger: Ledger, _: Context) -> Detail:
            members: dict[str, list[Scored]] = {}
            for sample in ledger.samples_of(case):
                members.setdefault(sample.judgement.group, []).append(sample)
            return Detail(case, ledger.groups(case), members)

        def done(detail: Detail) -> None:
            self.detail = detail
            self.changed.emit()

        self.chosen = case
        if self.board:
            self._jobs.call(_CASE, partial(work, self.board.ledger), done)

    def open(self, case: str, sample: Scored | None = None) -> None:
        """In the Overview, with a column for each group. Or with one sample on the right, to compare."""

        def done(found: tuple[Case, Version | None]) -> None:
            opened, shown = found
            selection, judgement = self._selection, sample.judgement if sample else None
            sides = (BROKEN, shown.name) if shown else ()
            selection.select_case(opened, judgement.variant if judgement else None, sides)
            if shown and judgement:
                if opened.has_repair:
                    selection.select_version(0, opened.own_versions[-1].name)
                if judgement.verdict == OVERFIT:
                    self._own.add(counterexample(judgement.counterexample), f"defeats {shown.name}")
                elif judgement.fixture is not None:
                    selection.select_fixture(judgement.fixture)
            selection.select_view(COMPARE if shown else OVERVIEW)
            self.opened.emit()

        if self.board:
            self._jobs.call(_OPEN, partial(_with_samples, self.board.ledger, case, sample), done)

    def paste(self, text: str) -> None:
        """An answer becomes a version of the selected case."""
        if not (case := self._selection.case):
            return

        def work(_: Context) -> Version:
            if case.project:
                return project_candidate(case, "", answer_changes(case, text, CLIPBOARD))
            return Version.script("", answer_script(case, text, CLIPBOARD), candidate=True)

        def done(read: Version) -> None:
            if (now := self._selection.case) and now.own_versions == case.own_versions:
                names = (f"pasted {number}" for number in itertools.count(1))
                name = next(name for name in names if name not in now.names)
                named = (
                    replace(read, name=name)
                    if case.project
                    else Version.script(name, read.source, candidate=True)
                )
                self._selection.put_versions([named], {RIGHT: name})

        self._jobs.call(("open", "answer"), work, done)


def _with_samples(
    ledger: Ledger, name: str, sample: Scored | None, context: Context
) -> tuple[Case, Version | None]:
    case = with_local_repair(ledger.case(name))
    context.pool.prepare(case)

    def version(one: Scored, title: str, samples: int = 0) -> Version:
        own = title if title not in case.names else f"{title} #{one.position}"
        return answer_version(case, own, ledger.answer(one), one.where, samples=samples)

    groups = [group for group in ledger.groups(name) if group.first.judgement.verdict != INVALID]
    for group in groups[:MOST_COLUMNS]:
        with contextlib.suppress(InputError):
            case = case.with_version(
                version(group.first, f"{group.size:,} like {group.first.name}", group.size)
            )
    shown = version(sample, f"sample {sample.name}") if sample else None
    return case.with_version(shown) if shown else case, shown
