"""The protection in force, and where there is none, whether the user allows the selected case to run."""

from functools import partial

from fmdesk.api.engine import Context, Protection
from fmdesk.model.case import Case, Version
from fmdesk.model.errors import InputError
from fmdesk.session.jobs import Jobs
from fmdesk.session.selection import Selection
from fmdesk.session.signal import Signal
from fmdesk.storage.trust import remember_answer, strangers, was_refused

_GROUP = "permission"
_PROJECT = (_GROUP, "project")


class Permission:
    def __init__(self, selection: Selection, jobs: Jobs) -> None:
        self.changed = Signal()
        self._usual: Protection | None = None
        self._of_project: Protection | None = None
        self.interpreter = ""
        """The one that runs the selected case, if that is a project."""
        self.waiting: list[Version] = []
        """The versions that keep the selected case from running."""
        self.refused = False
        self._selection, self._jobs, self._guarded = selection, jobs, jobs.context.permit is not None
        selection.case_changed.connect(self.follow_interpreter)
        selection.versions_changed.connect(self._ask)
        jobs.call((_GROUP, "protection"), lambda context: context.pool.protection(), self._learned)

    @property
    def protection(self) -> Protection | None:
        return self._of_project or self._usual

    def follow_interpreter(self) -> None:
        """A project's children come from a launcher of their own, which opens more to them."""
        case, was_project = self._selection.case, self._of_project is not None
        self._of_project, self.interpreter = None, ""
        self._jobs.drop(_PROJECT)
        if case and case.project:
            self._jobs.call(_PROJECT, partial(_of_project, case), self._learned_of_project)
        if was_project:
            self.changed.emit()
        self._ask()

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
        self._usual = protection
        self.changed.emit()
        self._ask()

    def _learned_of_project(self, found: tuple[Protection | None, str]) -> None:
        self._of_project, self.interpreter = found
        self.changed.emit()
        self._ask()

    def _ask(self) -> None:
        case = self._selection.case
        if case and self.protection and self.needed:
            self._show(([], False))
            self._jobs.call((_GROUP, "case"), lambda _: (strangers(case), was_refused(case)), self._show)
        elif self.waiting:
            self._show(([], False))

    def _show(self, found: tuple[list[Version], bool]) -> None:
        self.waiting, self.refused = found
        self.changed.emit()


def _of_project(case: Case, context: Context) -> tuple[Protection | None, str]:
    try:
        launcher = context.pool.launcher(case)
        return launcher.protection(), launcher.interpreter
    except InputError:
        return None, ""  # Its runs say why.
