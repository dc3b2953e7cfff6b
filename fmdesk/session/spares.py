"""Children that are started while the user reads or types, so that the next runs do not wait for them."""

import math
from functools import partial

from fmdesk.api.engine import Context
from fmdesk.model.case import Case
from fmdesk.session.jobs import Jobs
from fmdesk.session.selection import Selection
from fmdesk.session.user_work import OwnFixtures

_KEY = ("spares",)
_FOR_A_DRAFT = 4
"""The harness and the draft, and the draft again for its picture and for its recording."""
_FOR_A_CASE = 6
"""Three versions, two states and the survey. They take a quarter off the time to a case's pictures."""
_REHEARSAL_SECONDS = 0.02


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
            case, count = self._selection.case, _FOR_A_DRAFT * expected
            self._jobs.call(
                _KEY, lambda context: context.pool.keep_spares(case, count), lambda _: None, math.inf
            )

    def _note_use(self) -> None:
        self._are_used = True

    def _restock(self) -> None:
        is_idle = not (self._jobs.busy() or self._own.editing or self._is_drafting)
        if self.at_rest and self._are_used and is_idle and (case := self._selection.case):
            self._are_used = False
            self._jobs.call(_KEY, partial(self._keep_at_rest, case), lambda _: None, math.inf)

    def _keep_at_rest(self, case: Case, context: Context) -> None:
        """One after another, so that a core is free for the window if the user acts meanwhile."""
        # A child that is not confined is a whole interpreter, too costly to keep for no known use.
        count = _FOR_A_CASE if not case.project and context.pool.protection(case).confined else 0
        context.pool.keep_spares(
            case, count, lambda: not (context.cancel.wait(_REHEARSAL_SECONDS) or self._are_used)
        )
