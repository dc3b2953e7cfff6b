"""The two searches: for a repair, and for an input that tells two versions apart."""

from functools import partial

from fmdesk.api.engine import Priority
from fmdesk.api.searching import search_repairs
from fmdesk.model.case import Version
from fmdesk.model.outcome import Call
from fmdesk.repair.challenge import Finding, challenge
from fmdesk.repair.suggest import Progress, Separation
from fmdesk.session.jobs import Jobs, Signal
from fmdesk.session.selection import LEFT, RIGHT, Selection
from fmdesk.session.stepper import Stepper
from fmdesk.session.user_work import OwnFixtures
from fmdesk.values.nodes import same
from fmdesk.values.text import plural, value_text

GROUP = "search"
_SEPARATING_SECONDS = 6


class Searches:
    def __init__(self, selection: Selection, own: OwnFixtures, stepper: Stepper, jobs: Jobs) -> None:
        self.changed = Signal()
        self.found = Progress()
        self.apart: dict[int, Finding] = {}
        """For each repair that disagrees with the first, an input on which it does."""
        self.share = 0.0
        self._doing = self._result = ""
        self._selection, self._own, self._stepper, self._jobs = selection, own, stepper, jobs
        selection.case_changed.connect(self._forget)

    @property
    def running(self) -> bool:
        return self._jobs.busy(GROUP)

    @property
    def status(self) -> str:
        if self.running:
            return f"{self._doing}… {self._result}".strip()
        return self._result or (self._doing and f"Stopped. {self._doing}")

    def find_repairs(self) -> None:
        if case := self._selection.case:
            self.found, self.apart = Progress(), {}
            work = partial(search_repairs, case=case, separating_seconds=_SEPARATING_SECONDS)
            self._jobs.stream((GROUP,), work, self._update, Priority.BACKGROUND)
            self._tell("Looking for a repair", 0)

    def break_sides(self) -> None:
        case, versions = self._selection.case, self._selection.versions[:2]
        if case:
            work = partial(challenge, case=case, versions=versions)
            self._jobs.stream((GROUP,), work, partial(self._broken, versions), Priority.BACKGROUND)
            self._tell("Looking for an input on which the sides disagree", 0)

    def show_repair(self, position: int) -> None:
        self._show({RIGHT: position})

    def show_separation(self, position: int) -> None:
        self._show({LEFT: 0, RIGHT: position})
        self._open(self.apart[position])

    def cancel(self) -> None:
        self._jobs.cancel(GROUP)

    def _show(self, positions: dict[int, int]) -> None:
        case = self._selection.case
        names = {side: _name(position) for side, position in positions.items()}
        versions = [
            Version.script(_name(at), self.found.repairs[at].source, candidate=True, users_own=True)
            for at in positions.values()
        ]
        earlier = [version.name for version in case.versions if _is_found(version)] if case else []
        self._selection.put_versions(
            versions, names, [name for name in earlier if name not in names.values()]
        )

    def _update(self, news: Progress | Separation | None) -> None:
        if isinstance(news, Progress):
            self.found = news
            self._tell(f"{plural(news.tried, 'edit')} tried, {len(news.repairs)} found", news.share)
        elif isinstance(news, Separation):
            self.apart[news.other] = news.finding
            self.changed.emit()
        else:
            tried, repairs = plural(self.found.tried, "edit"), self.found.repairs
            each = f"{tried} tried. Each of these {self.found.claim}:"
            self._tell("Looking for inputs that tell the repairs apart", 1)
            self._result = each if repairs else f"None of the {tried} tried passes every check."
            if repairs:
                self.show_repair(0)
            self.changed.emit()

    def _broken(self, versions: list[Version], finding: Finding) -> None:
        self._tell(f"{plural(finding.tried, 'input')} tried", finding.share)
        if finding.share >= 1:
            self._result = finding.verdict([version.title for version in versions])
            case = self._selection.case
            # If a side has been edited or closed meanwhile, the input says nothing about what is there now.
            if finding.call is not None and case and all(version in case.versions for version in versions):
                self._selection.put_versions([], {LEFT: versions[0].name, RIGHT: versions[1].name})
                self._open(finding)
            self.changed.emit()

    def _open(self, finding: Finding) -> None:
        call = finding.call or ()
        if known := next((one for one in self._own.fixtures if _same_input(one.call, call)), None):
            self._selection.select_own(known)
        else:
            self._own.add(call, self._own.unused_label("counterexample"))
        self._stepper.first_difference()

    def _tell(self, doing: str, share: float) -> None:
        self._doing, self._result, self.share = doing, "", share
        self.changed.emit()

    def _forget(self) -> None:
        self.cancel()
        self.found, self.apart = Progress(), {}
        self._tell("", 0)


def _same_input(call: Call, other: Call) -> bool:
    """By their text, which tells 1 from 1.0."""
    texts = [[value_text(part.value) for part in one] for one in (call, other)]
    return texts[0] == texts[1] and all(
        same(ours.value, theirs.value) for ours, theirs in zip(call, other, strict=True)
    )


def _name(position: int) -> str:
    return f"found {position + 1}"


def _is_found(version: Version) -> bool:
    return version.candidate and not version.origin and version.name.startswith("found ")
