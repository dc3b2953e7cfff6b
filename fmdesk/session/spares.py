"""Has children started while the user types, so that a draft's rerun does not wait for them."""

import math

from fmdesk.runner.pool import Pool
from fmdesk.session.bench import Bench
from fmdesk.session.jobs import Jobs
from fmdesk.session.selection import Selection

_FOR_A_RERUN = 4
"""The harness and the draft, and the draft again for its picture and for its recording."""


class Spares:
    def __init__(self, pool: Pool, selection: Selection, bench: Bench, jobs: Jobs) -> None:
        self._pool, self._selection, self._bench, self._jobs = pool, selection, bench, jobs
        self._stocked = False
        bench.draft_changed.connect(self._stock)
        for signal in (bench.changed, selection.changed):
            signal.connect(self._let_go)

    def close(self) -> None:
        """Once no job is left."""
        self._pool.keep_spares(None, 0)

    def _stock(self) -> None:
        if self._bench.editing_side is not None:
            self._keep(_FOR_A_RERUN)

    def _let_go(self) -> None:
        if self._stocked and self._bench.editing_side is None:
            self._keep(0)

    def _keep(self, count: int) -> None:
        self._stocked, case = count > 0, self._selection.case
        self._jobs.call(("spares",), lambda _: self._pool.keep_spares(case, count), lambda _: None, math.inf)
