"""Compares what a window at rest shows with a fresh run of its selection."""

import re

from fmdesk.diff.lines import source_lines
from fmdesk.diff.values import marked_text
from fmdesk.gui.variables import COLUMNS
from fmdesk.model.outcome import Status
from fmdesk.scenes.compare import overlaid, with_differences
from fmdesk.session.inspections import PREVIEW_STEPS
from fmdesk.session.paired import paired_rows
from fmdesk.session.selection import COMPARE, OVERVIEW, STEP
from fmdesk.trace.comparison import RunComparison, narrate
from fmdesk.values.nodes import ABSENT
from fmdesk.values.text import literal_line, value_text

_NOT_RUN = "–"


class Unsure(Exception):
    """One of the two runs met the time limit and the other did not, as can happen on a busy machine."""


def stale_parts(user, fresh, cancelled=False):
    """In words. After a Cancel a part may be blank, but never wrong."""
    screen = _Screen(user, fresh, cancelled)
    parts = (screen.header, screen.sources, screen.matrix, screen.values, screen.pictures, screen.steps)
    if user.selection.view == OVERVIEW:
        parts = (screen.header, *[screen.overview] * (user.window.overview.isVisible() and not cancelled))
    return [
        f"{part.__name__}: {what} shows {str(shown)[:300]!r}, not {str(wanted)[:300]!r}"
        for part in parts
        for what, shown, wanted in part()
        if _plain(shown) != _plain(wanted)
    ]


class _Screen:
    """Each part yields what it is, what it shows and what it should show."""

    def __init__(self, user, fresh, cancelled):
        self._user, self._window, self._session = user, user.window, user.window.session
        self._fresh, self._cancelled = fresh, cancelled
        selection = self._selection = user.selection
        self._case = selection.case
        self._runs = {name: fresh.run(self._case, name, selection.variant) for name in self._case.names}
        self._states = [fresh.state(selection, name) for name in selection.sides]
        self._require_the_same_timeouts()
        limit = None if self._session.stepper.comparison else PREVIEW_STEPS
        pair = self._states[:2] if all(self._states[:2]) else []
        self._recordings = [fresh.record(inspection, limit) for inspection, _, _ in pair]

    def header(self):
        case = self._case
        yield "the title", self._window.header.title.text(), " · ".join(filter(None, (case.id, case.title)))
        yield "the window's title", self._window.windowTitle(), f"{case.id} – fmdesk"

    def sources(self):
        pane = self._window.sources
        for side, version in enumerate(self._selection.versions[:2]):
            yield f"picker {side}", pane.pickers[side].box.currentText(), version.title
            view, lines = pane.views[side], source_lines(version.source)
            if view.isHidden():
                yield "the draft", pane.editors[side].source(), self._session.repair.draft
                continue
            yield f"the lines of side {side}", sum(len(row.lines) for row in view.rows), len(lines)
            for row, text in zip(view.rows, view.toPlainText().split("\n"), strict=True):
                if row.line is not None and "⋯" not in text:
                    yield f"line {row.line + 1} of side {side}", text, "".join(lines[row.line :][:1])

    def matrix(self):
        matrix, selection = self._window.matrix, self._selection
        labels = [one.label for one in max((run.outcomes for run in self._runs.values()), key=len)]
        shown = [text.removeprefix("⚑ ") for text in self._user.column(matrix, 0) if text[:1] != "✎"]
        yield "the labels", shown, labels[: len(shown)] if self._cancelled else labels
        if not selection.own and selection.fixture is not None:
            yield "the selected row", matrix.currentIndex().row(), selection.fixture
        for column, (name, run) in enumerate(self._runs.items(), 1):
            cells = self._user.column(matrix, matrix.names.index(name) + 1) if name in matrix.names else []
            for row, text in enumerate(cells[: len(shown)]):
                outcome = run.outcome(row)
                mark = _NOT_RUN if text == _NOT_RUN else "✓" in text
                if text != "≠" and not (self._cancelled and text == _NOT_RUN):
                    yield f"{name} on fixture {row}", mark, outcome.passed if outcome else _NOT_RUN
            score = self._user.column(self._window.scores, self._case.variants.index(selection.variant) + 1)
            if run.outcomes and not (self._cancelled and score[column - 1] == _NOT_RUN):
                yield f"the score of {name}", score[column - 1], run.score.replace(" ", "")

    def overview(self):
        contacts, (rows, columns) = self._session.contacts, self._window.overview.grid.in_view()
        sheet = contacts.sheet
        listed = sorted(name for column in sheet.columns for name in column.names)
        yield "the versions", listed, sorted(self._case.names)
        for row in (sheet.rows[number] for number in rows):
            for names in (sheet.columns[number].names for number in columns):
                if not row.own and row.variant == self._selection.variant:
                    cell, outcomes = (
                        contacts.cell(row, names[0]),
                        [self._runs[one].outcome(row.number) for one in names],
                    )
                    passed = {bool(one and one.passed) for one in outcomes}
                    yield f"{names} on {row.label}", {cell and "✓" in cell.verdict.text}, passed

    def values(self):
        text = _plain(self._user.values())
        if self._selection.view != COMPARE:
            return
        if not any(self._states) or (self._cancelled and "not run" in text):
            yield "the pane", "Expected" in text and not self._cancelled, False
            return
        outcomes = {}
        for version, state in zip(self._selection.versions, self._states, strict=True):
            outcomes |= {version.title: state[1]} if state else {}
        expected = [one.expected for one in outcomes.values() if one.expected is not ABSENT]
        wanted = [rf"Expected[^\n]*\n{_start(expected[0]) if expected else 'unknown'}"]
        for title, outcome in outcomes.items():
            result = re.escape(outcome.failure.summary[:60]) if outcome.failure else _start(outcome.actual)
            wanted.append(rf"\n{re.escape(title)}(  [^\n]*)?\n{result}")
        fullest = max(outcomes.values(), key=lambda one: len(one.calls))
        wanted += [re.escape(f"\n{one.name} = {value_text(one.value, 3000)}") for one in fullest.arguments]
        yield from (("the pane", text, pattern) for pattern in wanted if not re.search(pattern, text))

    def pictures(self):
        wanted = [self._picture(side) for side in range(len(self._states))]
        left, right = wanted[:2]
        passes = [bool(state and state[1].passed) for state in self._states]
        marked = [
            with_differences(one, wanted[other], passes[side] > passes[other])
            if one and wanted[other]
            else one
            for side, (one, other) in enumerate(zip(wanted, (1, 0, 0), strict=False))
        ]
        if self._session.pictures.overlay and left and right:
            marked[:2] = overlaid(left, right, self._names()), None
        # Where a run that never returned was cut off depends on the machine.
        if any(state and not state[2].stack for state in self._states):
            return
        for side, picture in enumerate(marked):
            shown = self._window.pictures.canvases[side].picture
            if not self._cancelled or (shown and all(self._session.pictures.drawn)):
                yield f"canvas {side}", _outline(shown), _outline(picture)

    def steps(self):
        stepper, recordings, sentence = self._session.stepper, self._recordings, self._user.sentence()
        if "…" in sentence[-1:]:
            yield "with nothing running, the sentence", sentence, "an outcome"
        if not recordings:
            yield f"the lines in {sentence!r}", _quoted_lines(sentence), set()
        if not recordings or not all(one.complete and len(one) for one in recordings):
            return
        comparison = RunComparison(recordings, self._names(), lambda: None)
        if not stepper.comparison:
            first = comparison.first
            wanted = f"First difference. {comparison.explain(first)}" if first else comparison.agreement()
            if not (self._cancelled and not _quoted_lines(sentence)):
                yield "the sentence", sentence, wanted
            yield "the current lines", self._user.lines(), [None, None]
            return
        lines = [one.line(step) for one, step in zip(recordings, stepper.steps, strict=True)]
        yield "the current lines", self._user.lines(), lines
        # A remark, such as that there is no later difference, can stand in for the account of the step.
        if sentence not in self._accounts(comparison):
            quoted = _quoted_lines(sentence)
            yield f"the lines in {sentence!r}", quoted, quoted & set(lines)
        if self._selection.view == STEP:
            yield from self._variables()

    def _variables(self):
        table, stepper = self._window.variables.table, self._session.stepper
        watches = self._session.seeking.watches
        for at, row in enumerate(paired_rows(self._recordings, stepper.steps, watches, {}, 10_000)):
            item = table.topLevelItem(at)
            yield f"row {at} of the variables", item and item.text(0), literal_line(row.either.name)
            inside = row.children if row.children and item and item.isExpanded() else ()
            for child, wanted in [(item, row), *((item.child(k), one) for k, one in enumerate(inside))]:
                for side, column in COLUMNS.items():
                    shown = child.text(column) if child else ""
                    if "…" not in shown:
                        yield f"{wanted.either.name} on side {side}", shown, literal_line(wanted.texts[side])

    def _accounts(self, comparison):
        stepper = self._session.stepper
        told = [comparison.explain(one) for one in comparison.differences if list(one.steps) == stepper.steps]
        told += (comparison.lasting(lambda: None) or ())[1:]
        position = stepper.position if stepper.locked else None
        return told + [narrate(comparison, stepper.steps, moving, position) for moving in ([0], [1], [0, 1])]

    def _picture(self, side):
        pictures, stepper = self._session.pictures, self._session.stepper
        if not self._states[side] or not pictures.scene:
            return None
        target, _, snapshot = self._states[side]
        if stepper.comparison and side < len(self._recordings):
            recording = self._recordings[side]
            if stepper.steps[side] >= len(recording) and not recording.complete:
                raise Unsure
            snapshot = recording.snapshot(stepper.steps[side])
        ending = self._fresh.drawing(self._selection, target, pictures.choices | {"scene": pictures.scene})
        return ending.pictures[0] if snapshot is self._states[side][2] else ending.at(0, snapshot)

    def _names(self):
        return [version.title for version in self._selection.versions[:2]]

    def _require_the_same_timeouts(self):
        pairs = [
            pair
            for name, run in self._runs.items()
            for pair in zip(run.outcomes, self._session.results.run(name).outcomes, strict=False)
        ]
        for name, state in zip(self._selection.sides, self._states, strict=True):
            pairs += [(state[1], shown)] if state and (shown := self._session.states.outcome(name)) else []
        if any(
            (ours.status is Status.TIMEOUT) != (theirs.status is Status.TIMEOUT) for ours, theirs in pairs
        ):
            self._fresh.forget()
            raise Unsure


def _start(value):
    """A long value is cut round whatever differs, so only a short one is known to the letter."""
    text = "".join(piece.text for piece in marked_text(value, []))
    return re.escape(_plain(text)) + r"\n" if len(text) < 300 else ""


def _quoted_lines(sentence):
    return set(map(int, re.findall(r"[Ll]ine (\d+)", sentence)))


def _outline(picture):
    return picture and [(shape.role, shape.label, list(shape.points)) for shape in picture.shapes]


def _plain(value):
    return re.sub(r"0x[0-9a-f]+", "0x", str(value)).replace("\xa0", " ")
