"""The protection in force, and where there is none, whether the user allows the selected case to run."""

from functools import partial

from fmdesk.api.engine import Protection
from fmdesk.model.case import Case, Version
from fmdesk.session.jobs import Jobs, Signal
from fmdesk.session.selection import Selection
from fmdesk.storage.trust import remember_answer, strangers, was_refused

_GROUP = "permission"


class Permission:
    def __init__(self, selection: Selection, jobs: Jobs) -> None:
        self.changed = Signal()
        self.protection: Protection | None = None
        self.waiting: list[Version] = []
        """The versions that keep the selected case from running."""
        self.refused = False
        self._selection, self._jobs, self._guarded = selection, jobs, jobs.context.permit is not None
        selection.case_changed.connect(self._ask)
        selection.versions_changed.connect(self._ask)
        jobs.call((_GROUP, "protection"), lambda context: context.pool.protection(), self._learned)

    @property
    def needed(self) -> bool:
        return self._guarded and not (self.protection and self.protection.confined)

    def answer(self, trusted: bool) -> None:
        if case := self._selection.case:
            self._jobs.save(
                (_GROUP, case.where),
                partial(remember_answer, case, trusted),
                lambda _: self._answered(case, trusted),
            )

    def _answered(self, case: Case, trusted: bool) -> None:
        if trusted and case is self._selection.case:
            self._selection.select_case(case, self._selection.variant)
        else:
            self._ask()

    def _learned(self, protection: Protection) -> None:
        self.protection = protection
        self.changed.emit()
        self._ask()

    def _ask(self) -> None:
        case = self._selection.case
        if case and self.protection and self.needed:
            self._show(([], False))
            self._jobs.call((_GROUP, "case"), lambda _: (strangers(case), was_refused(case)), self._show)

    def _show(self, found: tuple[list[Version], bool]) -> None:
        self.waiting, self.refused = found
        self.changed.emit()
