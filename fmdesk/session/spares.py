"""Children that are started while the user reads or types, so that the next runs do not wait for them."""

import math

from fmdesk.api.engine import Context
from fmdesk.session.jobs import Jobs
from fmdesk.session.selection import Selection
from fmdesk.session.user_work import OwnFixtures

_KEY = ("spares",)
_FOR_A_DRAFT = 4
"""The harness and the draft, and the draft again for its picture and for its recording."""
_FOR_A_CASE = 6
"""Three versions, two states and the survey. They take a quarter off the time to a case's pictures."""


class Spares:
    def __init__(self, selection: Selection, own: OwnFixtures, jobs: Jobs) -> None:
        self.at_rest = False
        """Whether to keep some whenever nothing else is running, and not only for a draft."""
        self._selection, self._own, self._jobs = selection, own, jobs
        self._is_drafting = self._are_used = False
        selection.changed.connect(self._note_use)
        jobs.changed.connect(self._restock)

    def expect_draft(self, expected: bool) -> None:
        if expected or self._is_drafting:
            self._is_drafting, self._are_used = expected, True
            self._keep(_FOR_A_DRAFT * expected)

    def _note_use(self) -> None:
        self._are_used = True

    def _restock(self) -> None:
        is_idle = not (self._jobs.busy() or self._own.editing or self._is_drafting)
        if self.at_rest and self._are_used and is_idle and (case := self._selection.case):
            self._are_used = False
            self._keep(0 if case.project else _FOR_A_CASE, only_forked=True)

    def _keep(self, count: int, only_forked: bool = False) -> None:
        case = self._selection.case

        def work(context: Context) -> None:
            # A child that is not confined is a whole interpreter, too costly to keep for no known use.
            wanted = count and (not only_forked or context.pool.protection(case).confined)
            context.pool.keep_spares(case, count if wanted else 0)

        self._jobs.call(_KEY, work, lambda _: None, math.inf)
