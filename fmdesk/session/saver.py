"""Saves the user's work off the window's thread, and holds on to whatever could not be saved."""

from collections.abc import Callable
from pathlib import Path

from fmdesk.model.errors import FmdeskError
from fmdesk.session.jobs import Jobs
from fmdesk.session.signal import Signal
from fmdesk.storage.case_store import CaseStore
from fmdesk.storage.settings import Settings

_NEVER_CUT_SHORT = float("inf")


class Saver:
    def __init__(self, jobs: Jobs, report: Callable[[str], None]) -> None:
        self.saved = Signal()
        self._jobs, self._report = jobs, report
        self._waiting: dict[Path, CaseStore | Settings] = {}
        self._complaint = ""

    def unsaved(self, path: Path) -> CaseStore | None:
        """Coming back to a case must find the work that has not reached the disk."""
        store = self._waiting.get(path)
        return store if isinstance(store, CaseStore) else None

    def save(self, store: CaseStore | Settings) -> None:
        """Any that failed before are tried again with it."""
        self._waiting[store.path] = store
        stores = list(self._waiting.values())
        self._jobs.call(("save", "stores"), lambda _: _save_all(stores), self._done, _NEVER_CUT_SHORT)

    def flush(self) -> str:
        """Save now. Gives the reason, if work on some case is still not saved."""
        _, problems = _save_all(list(self._waiting.values()))
        lost = (one for one in self._waiting.values() if isinstance(one, CaseStore) and one.has_unsaved)
        return "\n".join(problems[one.path] for one in lost)

    def _done(self, result: tuple[list[str], dict[Path, str]]) -> None:
        notices, problems = result
        self._waiting = {path: store for path, store in self._waiting.items() if store.has_unsaved}
        complaint = "\n".join(f"{text}. Your changes are kept in this window." for text in problems.values())
        if notices or complaint or self._complaint:
            self._report("\n".join(filter(None, (*notices, complaint))))
        self._complaint = complaint
        self.saved.emit()


def _save_all(stores: list[CaseStore | Settings]) -> tuple[list[str], dict[Path, str]]:
    notices: list[str] = []
    problems = {}
    for store in stores:
        try:
            notices += store.save() or ()
        except FmdeskError as error:
            problems[store.path] = str(error)
    return notices, problems
