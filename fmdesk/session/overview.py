"""The window's contact sheet: which rows it has, and the cells that have been in view."""

import itertools
import math
from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from fmdesk.api.engine import Context, Priority
from fmdesk.api.overview import EVERY, Cell, Cells, Column, Overview, OwnRow, Row, overview
from fmdesk.model.case import BROKEN
from fmdesk.model.shape import Picture
from fmdesk.session.inspections import States
from fmdesk.session.jobs import Jobs
from fmdesk.session.pictures import Pictures
from fmdesk.session.results import Results
from fmdesk.session.selection import COMPARE, LEFT, OVERVIEW, RIGHT, Selection
from fmdesk.session.signal import Signal
from fmdesk.session.user_work import OwnFixtures

GROUP = "overview"
_WAITING, _WAIT_SECONDS = (GROUP, "waiting"), 0.3
_MOST_CELLS = 600
Place = tuple[Row, str]
"""A row, and the version that is drawn in it."""
_Drawn = tuple[Place, list[object], Cell]


class Contacts:
    """It does nothing while another view is on show, and draws only the cells that it is asked for."""

    def __init__(
        self,
        selection: Selection,
        results: Results,
        states: States,
        pictures: Pictures,
        own: OwnFixtures,
        jobs: Jobs,
    ) -> None:
        self.changed = Signal()
        self.cells_changed = Signal(coalesced=True)
        self.sheet: Overview | None = None
        self.show, self.all_variants = EVERY, False
        self.has_pictures: bool | None = None
        """None until a cell has been drawn."""
        self.prepare: Callable[[Picture], object] = lambda picture: None
        """Called on the worker with each new picture, for whoever will paint it."""
        self._selection, self._results, self._states, self._pictures = selection, results, states, pictures
        self._own, self._jobs = own, jobs
        self._cells, self._is_early = Cells({}), True
        self._drawn: OrderedDict[Place, tuple[list[object], Cell]] = OrderedDict()
        """Each with what it was drawn from."""
        self._wanted: Sequence[Place] = ()
        selection.case_changed.connect(self._start_over)
        selection.view_changed.connect(self._stop_drawing)
        results.changed.connect(self._follow_results)
        for signal in (selection.changed, selection.view_changed, states.inputs_ran, own.changed):
            signal.connect(self._arrange)

    def filter(self, show: str) -> None:
        self.show = show
        self._arrange()

    def choose_variant(self, variant: int | None) -> None:
        """None for all of them."""
        self.all_variants = variant is None
        self._selection.select_variant(variant or self._selection.variant)
        self._arrange()

    def cell(self, row: Row, version: str) -> Cell | None:
        """None until it is drawn. While newer results are being drawn, it is the one from before."""
        return found[1] if (found := self._drawn.get((row, version))) else None

    def want(self, places: Sequence[Place]) -> None:
        """These are in view. Any others that are waiting are no longer drawn."""
        if places != self._wanted and (sheet := self.sheet):
            self._wanted = places
            for place in filter(self._drawn.__contains__, places):
                self._drawn.move_to_end(place)
            if stale := [place for place in places if not self.is_current(sheet, place)]:
                work = partial(self._draw, self._cells, sheet, stale)
                self._jobs.stream((GROUP, "cells"), work, self._keep, Priority.INTERACTIVE, math.inf)

    def confirm_shown(self) -> None:
        self._jobs.pictures_first.release()

    def is_selected(self, row: Row) -> bool:
        selection = self._selection
        if row.own:
            return selection.own in self._own.fixtures[row.number : row.number + 1]
        return not selection.own and (row.variant, row.number) == (selection.variant, selection.fixture)

    def select(self, row: Row) -> None:
        if row.own:
            for fixture in self._own.fixtures[row.number : row.number + 1]:
                self._selection.select_own(fixture)
        else:
            self._selection.select_fixture(row.number, row.variant)

    def compare(self, row: Row | None, column: Column | None) -> None:
        """A version that is on neither side goes on the right, or on the left if it is the broken one."""
        selection = self._selection
        if row:
            self.select(row)
        known = (
            [name for name in column.names if selection.case and name in selection.case.names]
            if column
            else []
        )
        if known and set(known).isdisjoint(selection.sides[:2]):
            selection.select_version(LEFT if known[0] == BROKEN else RIGHT, known[0])
        selection.select_view(COMPARE)

    def _start_over(self) -> None:
        self._jobs.cancel(GROUP)
        self.sheet, self._is_early = None, True
        self._forget_cells()
        self.changed.emit()

    def _stop_drawing(self) -> None:
        self._jobs.drop((GROUP, "cells"))
        self._wanted = ()

    def _forget_cells(self) -> None:
        self._stop_drawing()
        self._cells, self.has_pictures = Cells(dict(self._pictures.choices)), None
        self._drawn.clear()

    def _arrange(self) -> None:
        selection = self._selection
        if selection.view != OVERVIEW or not (case := selection.case):
            return
        if self._is_early and self._waits_for_runs():
            return
        self._is_early = False
        self._jobs.drop(_WAITING)
        if self._cells.choices != self._pictures.choices:
            self._forget_cells()
        runs = {(name, run.variant): run for name in case.names for run in self._results.runs_of(name)}
        own = [OwnRow(one.label, self._states.on_input(one)) for one in self._own.fixtures]
        variants = case.variants if self.all_variants else [selection.variant]
        make = partial(overview, case, runs, self._results.groups, variants, self.show, own)
        self._jobs.call((GROUP, "rows"), lambda _: make(), self._arranged, math.inf)

    def _follow_results(self) -> None:
        if not self._waits_for_runs():
            self._arrange()
        elif self._is_early and (case := self._selection.case) and not case.project:
            # Their first cells will be in view, so their passes need not wait for the other versions.
            for run in (self._results.run(one.name) for one in case.own_versions):
                if run.finished and run.outcomes and not self._jobs.running(key := (GROUP, run.version, 0)):
                    self._jobs.call(key, partial(self._cells.states, case=case, run=run), lambda _: None)

    def _waits_for_runs(self) -> bool:
        """Most runs end in a moment, and drawing each result as it comes would only hold them up."""
        selection, results = self._selection, self._results
        if selection.view != OVERVIEW or not selection.case or not results.running:
            return False
        if self._is_early and all(results.run(name).finished for name in selection.case.names):
            return False
        if not self._jobs.running(_WAITING):
            self._jobs.call(_WAITING, lambda context: context.cancel.wait(_WAIT_SECONDS), self._waited)
        return True

    def _waited(self, _: bool) -> None:
        self._is_early = False
        self._arrange()

    def _arranged(self, sheet: Overview) -> None:
        self.sheet, self._wanted = sheet, ()
        self.changed.emit()

    def is_current(self, sheet: Overview, place: Place) -> bool:
        known = self._drawn.get(place)
        return known is not None and list(map(id, known[0])) == list(map(id, _sources(sheet, place)))

    def _draw(
        self, cells: Cells, sheet: Overview, places: Sequence[Place], context: Context
    ) -> Iterator[list[_Drawn]]:
        """A row at a time, since its cells share a scale, and each would have the others painted again."""
        cells.prepare(context, sheet, places)
        for _, row in itertools.groupby(places, key=lambda place: place[0]):
            wanted = [place for place in row if place in self._wanted or not self._wanted]
            drawn = [
                (place, _sources(sheet, place), cells.draw(context, sheet, *place))
                for place in wanted
                if not self.is_current(sheet, place)
            ]
            for picture in filter(None, (cell.picture for _, _, cell in drawn)):
                self.prepare(picture)
            yield drawn

    def _keep(self, drawn: list[_Drawn]) -> None:
        for place, sources, cell in drawn:
            self._drawn[place] = sources, cell
            outcome, finished = sources[:2]
            if cell.picture or (self.has_pictures is None and outcome and finished):
                self.has_pictures = bool(cell.picture)
        while len(self._drawn) > _MOST_CELLS + len(self._wanted):
            self._drawn.popitem(last=False)
        self.cells_changed.emit()


def _sources(sheet: Overview, place: Place) -> list[object]:
    """For the cell's version and those that it is set against: the outcome, and whether the run is over."""
    row, version = place
    names = filter(None, (version, sheet.reference(row, version)))
    own = [(sheet.outcome(row, name), row.own or sheet.run(name, row.variant).finished) for name in names]
    return [*(part for pair in own for part in pair), sheet.outcome(row, BROKEN)]
