"""The two searches: for a repair, and for an input that tells two versions apart.

A case whose repair is withheld is searched as soon as it is opened. That never takes a side from the user.
The searches themselves are imported when first needed, since they would add a twentieth to every launch.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from fmdesk.api.engine import Context, Priority
from fmdesk.model.case import ATTEMPT, BROKEN, FIXED, Case, Location, Version
from fmdesk.model.errors import InputError
from fmdesk.repair import found
from fmdesk.repair.found import Progress
from fmdesk.session.inspections import Recordings
from fmdesk.session.jobs import Jobs
from fmdesk.session.selection import LEFT, RIGHT, Selection
from fmdesk.session.signal import Signal
from fmdesk.session.user_work import OwnFixtures
from fmdesk.storage.case_store import OwnFixture
from fmdesk.values.nodes import ABSENT, Value, same
from fmdesk.values.text import plural

if TYPE_CHECKING:
    from fmdesk.api.explaining import Unrepaired
    from fmdesk.repair.cause import Cause
    from fmdesk.repair.challenge import Finding
    from fmdesk.repair.suggest import Separation

    _News = Progress | Separation | Unrepaired | list[Cause | None] | None

GROUP = "search"
_FINDING, _BREAKING, _NAMING = (GROUP, "repair"), (GROUP, "input"), (GROUP, "cause")
_SEPARATING_SECONDS, _UNDOING_SECONDS = 4, 5
_SETTLING_SECONDS = 0.6
"""An unasked search waits so long: the case is still being drawn, or the user is only passing through."""


class _Breaking(NamedTuple):
    versions: list[Version]
    finding: Finding
    expected: Value = ABSENT


class Searches:
    def __init__(self, selection: Selection, own: OwnFixtures, recordings: Recordings, jobs: Jobs) -> None:
        self.changed = Signal()
        self.found = Progress()
        self.apart: dict[int, Finding] = {}
        """For each repair that disagrees with the first, an input on which it does."""
        self.share = 0.0
        self.unasked = False
        """The latest search for a repair began by itself."""
        self._causes: dict[str, Cause] = {}
        """By the found repair's source. The likeliest cause, where there is no repair, is under no text."""
        self._doing = self._result = ""
        self._speaker, self._is_looking = _FINDING, False
        self._selection, self._own, self._jobs = selection, own, jobs
        selection.case_changed.connect(self._opened)
        self._recordings = recordings
        own.changed.connect(self._heed_choice)
        recordings.changed.connect(self._name_project_cause)

    @property
    def running(self) -> bool:
        return self._jobs.busy(GROUP)

    @property
    def explaining(self) -> bool:
        """The unasked search has no answer yet."""
        return self.unasked and self._is_looking and self._jobs.running(_FINDING)

    @property
    def status(self) -> str:
        if self._jobs.running(self._speaker):
            return f"{self._doing}… {self._result}".strip()
        return self._result or (self._doing and f"Stopped. {self._doing}")

    @property
    def cause(self) -> str:
        """The faulty line in a sentence, if the sides on show bear on it."""
        return cause.sentence if (cause := self._cause()) else ""

    @property
    def first_cause(self) -> str:
        """The broken version's, as the first found repair shows it, whatever the sides are."""
        causes = (self._causes.get(repair.source) for repair in self.found.repairs[:1])
        return next((cause.sentence for cause in causes if cause), "")

    @property
    def suspect(self) -> Location | None:
        """In the broken version. A script's file is not named."""
        return Location(cause.file, cause.line) if (cause := self._cause()) else None

    def find_repairs(self) -> None:
        self._find(unasked=False, anew=True)

    def break_sides(self) -> None:
        """A candidate, a draft or a found repair is set against the best other right version."""
        if case := self._selection.case:
            work = partial(_break, case, self._selection.versions[:2], self.found)
            self._jobs.stream(_BREAKING, work, self._broken, Priority.BACKGROUND)
            self._speaker = _BREAKING
            self._tell(_BREAKING, "Looking for an input on which the sides disagree", 0)

    def show_repair(self, position: int) -> None:
        self._show({RIGHT: position})

    def show_separation(self, position: int) -> None:
        self._show({LEFT: 0, RIGHT: position})
        self._open(self.apart[position])

    def cancel(self) -> None:
        self._jobs.cancel(GROUP)

    def _cause(self) -> Cause | None:
        versions = self._selection.versions[:2]
        if not any(version.name == BROKEN for version in versions):
            return None
        repairs = [version.source for version in versions if version.is_found]
        return self._causes.get(repairs[0] if repairs else "")

    def _opened(self) -> None:
        self.cancel()
        self.found, self.apart, self._causes, self._speaker = Progress(), {}, {}, _FINDING
        self._tell(_FINDING, "", 0)
        case = self._selection.case
        is_open = case and not case.project and (case.withheld or ATTEMPT in case.names)
        if case and is_open and not found.given_repair(case):
            self._find(unasked=True, anew=False)

    def _name_project_cause(self) -> None:
        """As `explain` does. That runs tests, so it is done only for the first failing one on show."""
        case, recorded = self._selection.case, self._recordings.recorded
        if not (case and case.project and recorded and self._selection.sides[:2] == (BROKEN, FIXED)):
            return
        outcome, is_known = self._recordings.outcome(LEFT), self._causes or self._jobs.running(_NAMING)
        if is_known or not outcome or outcome.label not in case.project.fail_to_pass or outcome.passed:
            return

        def work(context: Context) -> Iterator[Cause | None]:
            from fmdesk.repair.project_cause import needed_changes, project_cause

            broken, repair = case.version(BROKEN), case.version(FIXED)
            needed = needed_changes(context, case, repair, outcome.label, _UNDOING_SECONDS)
            yield project_cause(broken, repair, needed, outcome, recorded.comparison)

        def named(cause: Cause | None) -> None:
            self._causes = {"": cause} if cause else {}
            self.changed.emit()

        self._jobs.stream(_NAMING, work, named, Priority.BACKGROUND)

    def _find(self, unasked: bool, anew: bool) -> None:
        if case := self._selection.case:
            self.found, self.apart = Progress(), {}
            self.unasked, self._is_looking, self._speaker = unasked, True, _FINDING
            work = partial(_find, case, self._selection.variant, self._own.fixtures, unasked, anew)
            self._jobs.stream(_FINDING, work, self._update, Priority.BACKGROUND)
            self._tell(_FINDING, "Looking for a repair", 0)

    def _show(self, positions: dict[int, int]) -> None:
        """The first repair stays among the versions. Any other does only while it is on a side."""
        case, sides = self._selection.case, self._selection.sides
        versions = {at: found.found_version(self.found, at) for at in (0, *positions.values())}
        names = {side: versions[at].name for side, at in positions.items()}
        wanted = {version.name for version in versions.values()} | set(() if positions else sides)
        earlier = (
            [one.name for one in case.versions if one.is_found and one.name not in wanted] if case else []
        )
        self._selection.put_versions(list(versions.values()), names, earlier)

    def _update(self, news: _News) -> None:
        from fmdesk.api.explaining import Unrepaired
        from fmdesk.repair.suggest import Separation

        if isinstance(news, Progress):
            self.found = news
            self._tell(_FINDING, f"Looking for a repair: {plural(news.tried, 'edit')} tried", news.share)
        elif isinstance(news, Separation):
            self.apart[news.other] = news.finding
        elif isinstance(news, Unrepaired):
            self._give_up(news)
        elif isinstance(news, list):
            self._finish(news)
        else:
            self._is_looking = False
            self._tell(_FINDING, "", 0)
        self.changed.emit()

    def _finish(self, causes: list[Cause | None]) -> None:
        search, selection, self._is_looking = self.found, self._selection, False
        self._causes = {one.source: cause for one, cause in zip(search.repairs, causes, strict=True) if cause}
        each = f"{plural(search.tried, 'edit')} tried. Each of these {search.claim}:"
        self._tell(
            _FINDING, "Looking for inputs that tell the repairs apart", 1, each if causes else search.failure
        )
        if causes:
            right = selection.versions[RIGHT]
            is_free = not selection.sides_chosen and (right.is_found or not right.candidate)
            self._show({RIGHT: 0} if is_free or not self.unasked else {})

    def _give_up(self, news: Unrepaired) -> None:
        """If the user is still where the case opened, and the sides do the same there, it moves them on."""
        selection = self._selection
        self._causes = {"": news.cause} if news.cause else {}
        is_unmoved = (selection.variant, selection.fixture) == news.opened_on and not selection.own
        if self.unasked and is_unmoved and news.telling and not selection.sides_chosen:
            selection.select_fixture(news.telling[1], news.telling[0])

    def _heed_choice(self) -> None:
        """A later repair becomes the first when the user says that it is right where the two disagree."""
        own = self._selection.own
        for finding in self.apart.values() if own and own.expected is not ABSENT else ():
            from fmdesk.repair.challenge import same_input

            assert own
            if same_input(own.call, finding.call or ()) and same(own.expected, finding.answers[1].value):
                self._selection.put_versions([], {LEFT: BROKEN})
                self._find(unasked=False, anew=False)
                return

    def _broken(self, news: _Breaking) -> None:
        versions, finding, expected = news
        verdict = finding.verdict([version.title for version in versions]) if finding.share >= 1 else ""
        self._tell(_BREAKING, f"{plural(finding.tried, 'input')} tried", finding.share, verdict)
        case = self._selection.case
        # If a side has been edited or closed meanwhile, the input says nothing about what is there now.
        if (
            finding.call is not None
            and case
            and all(one in case.versions or one.is_found for one in versions)
        ):
            new = [version for version in versions if version not in case.versions]
            self._selection.put_versions(new, {LEFT: versions[0].name, RIGHT: versions[1].name})
            self._open(finding, expected)
            self.changed.emit()

    def _open(self, finding: Finding, expected: Value = ABSENT) -> None:
        from fmdesk.repair.challenge import same_input

        call = finding.call or ()
        if known := next((one for one in self._own.fixtures if same_input(one.call, call)), None):
            self._selection.select_own(known)
        else:
            self._own.add(call, self._own.unused_label("counterexample"), expected)

    def _tell(self, speaker: tuple[str, str], doing: str, share: float, result: str = "") -> None:
        """Both searches can run at once. The one that was started last has the word."""
        if speaker == self._speaker:
            self._doing, self._result, self.share = doing, result, share
        self.changed.emit()


def _find(
    case: Case, variant: int, fixtures: Sequence[OwnFixture], unasked: bool, anew: bool, context: Context
) -> Iterator[_News]:
    """None says that an unasked search does not apply, as when every check passes."""
    known, search = None if anew else found.recall(case), Progress()
    if unasked and not known:
        context.cancel.wait(_SETTLING_SECONDS)
    from fmdesk.api.explaining import unrepaired
    from fmdesk.api.searching import search_repairs
    from fmdesk.repair.cause import cause_from_repair

    with contextlib.suppress(*[InputError] * unasked):
        for news in search_repairs(
            context, case, separating_seconds=_SEPARATING_SECONDS, known=known, own=fixtures
        ):
            if news is None:
                repairs = (found.found_version(search, at) for at in range(len(search.repairs)))
                yield [cause_from_repair(case, repair) for repair in repairs]
                if unasked and known:
                    context.cancel.wait(_SETTLING_SECONDS)  # Before the repairs are told apart.
            else:
                search = news if isinstance(news, Progress) else search
                yield news
        if not search.repairs:
            yield unrepaired(context, case, variant)
        return
    yield None


def _break(case: Case, sides: list[Version], known: Progress, context: Context) -> Iterator[_Breaking]:
    from fmdesk.api.searching import Attack

    attack = Attack.choose(case, sides, lambda: known if known.repairs else found.find(context, case))
    for finding in attack.findings(context):
        expected = ABSENT if finding.call is None else attack.expected(context, finding.call)
        yield _Breaking(attack.versions, finding, expected)
