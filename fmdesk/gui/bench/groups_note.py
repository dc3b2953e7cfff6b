"""Says which versions return the same results."""

from fmdesk.gui.turns import Soon
from fmdesk.gui.widgets import ElidedLabel
from fmdesk.model.outcome import Run
from fmdesk.repair.groups import group_sentence, same_behaviour
from fmdesk.session.session import Session


class GroupsNote(ElidedLabel):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._soon = Soon(self, self._refresh, 30)
        for signal in (session.results.changed, session.jobs.changed):
            signal.connect(self._soon.request)
        self._runs: list[Run] = []
        self._wanted = True
        self.hide()

    def set_wanted(self, wanted: bool) -> None:
        self._wanted = wanted
        self.setVisible(wanted and bool(self.text()))  # Empty, it leaves its room to the status message.

    def _refresh(self) -> None:
        case, results = self._session.selection.case, self._session.results
        if not case:
            return
        every = [results.runs_of(name) for name in case.names]
        runs = [run for own in every if all(run.finished for run in own) for run in own]
        if runs != self._runs:
            self._runs = runs
            titles = {version.name: version.title for version in case.versions}
            self.setText(" ".join(group_sentence(*group, titles) for group in same_behaviour(runs)))
            self.set_wanted(self._wanted)
