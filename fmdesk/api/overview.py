"""The contact sheet: a row for each fixture, a column for each group of versions, and what is in a cell."""

import threading
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from fmdesk.api.drawing import Drawing, Painter, draw_sides
from fmdesk.api.engine import Context
from fmdesk.api.inspection import State, inspect_run
from fmdesk.diff.values import Marked, marked_text
from fmdesk.model.cancellation import cancellable
from fmdesk.model.case import BROKEN, FIXED, Case
from fmdesk.model.errors import FmdeskError
from fmdesk.model.outcome import Change, Outcome, Run, change, counted, set_aside
from fmdesk.model.shape import Picture
from fmdesk.runner.pool import usable_cores
from fmdesk.scenes.evidence import Evidence
from fmdesk.storage.shipped import version_colour
from fmdesk.values.nodes import ABSENT, same
from fmdesk.values.text import listed, value_text

EVERY, FAILING, DIFFERING = "every", "failing", "differing"
MOST_ROWS, MOST_CELLS = 150, 1200
"""In a picture of the sheet."""
_NO_PICTURE = "structure"
_LONGEST_VALUE = 600
_BLOCK, _TESTS_IN_A_BLOCK, _MOST_PASSES, _MOST_READ = 48, 16, 64, 12


class Column(NamedTuple):
    names: tuple[str, ...]
    """Versions that behave alike. The first is the one that is drawn."""
    title: str
    colour: str
    score: str = ""


class Row(NamedTuple):
    variant: int
    number: int
    """Among the variant's fixtures, or the user's."""
    label: str
    own: bool = False
    also: tuple[int, ...] = ()
    """Other variants that have the same input."""


class OwnRow(NamedTuple):
    """One of the user's fixtures, with the state of each version that has run on it."""

    label: str
    states: Mapping[str, State]


class Verdict(NamedTuple):
    text: str
    colour: str


class Cell(NamedTuple):
    verdict: Verdict
    value: Sequence[Marked] = ()
    """The result, marked against what is expected, or else why there is none."""
    picture: Picture | None = None


class RowTitle(NamedTuple):
    label: str
    place: str
    expected: str
    given: str


@dataclass(frozen=True, eq=False)
class Overview:
    case: Case
    runs: Mapping[tuple[str, int], Run]
    """By version and variant, finished or not."""
    own: Sequence[OwnRow] = ()
    columns: Sequence[Column] = ()
    rows: Sequence[Row] = ()
    total: int = 0
    """Of rows, before they were filtered."""
    many_variants: bool = False

    def run(self, version: str, variant: int) -> Run:
        return self.runs.get((version, variant)) or Run(version, variant)

    def outcome(self, row: Row, version: str) -> Outcome | None:
        if not row.own:
            return self.run(version, row.variant).outcome(row.number)
        return state.outcome if (state := self.own[row.number].states.get(version)) else None

    def outcomes(self, row: Row) -> list[Outcome]:
        return [found for column in self.columns if (found := self.outcome(row, column.names[0]))]

    def reference(self, row: Row, version: str) -> str | None:
        """What a failing version's picture is marked against: the repair, or else any version that passes."""
        if (own := self.outcome(row, version)) is None or own.passed:
            return None
        names = (FIXED, *(column.names[0] for column in self.columns))
        return next((name for name in names if (one := self.outcome(row, name)) and one.passed), None)

    def verdict(self, row: Row, version: str) -> Verdict:
        if (outcome := self.outcome(row, version)) is None:
            run = self.run(version, row.variant)
            return Verdict("no result" if run.finished and not row.own else "not run yet", "muted")
        if words := set_aside(self.case, outcome):
            return Verdict(words, "muted")
        if outcome.failure:
            return Verdict(f"✗ {outcome.status}", "bad")
        if row.own and outcome.expected is ABSENT:
            return Verdict("returns", "muted")
        fate: Change = change(outcome, self.outcome(row, BROKEN))
        return Verdict(f"✓ {fate}", "good") if outcome.passed else Verdict(f"✗ {fate}", "bad")

    def title(self, row: Row) -> RowTitle:
        outcomes = self.outcomes(row)
        variants = [str(number) for number in (row.variant, *row.also)]
        place = f"variant{'s' * bool(row.also)} {', '.join(variants)}" if self.many_variants else ""
        known = next((one.expected for one in outcomes if one.expected is not ABSENT), ABSENT)
        call = next((one.arguments for one in outcomes if one.calls), ())
        label = row.label
        if self.case.project:
            label, bracket, parameters = self.case.short_label(label).partition("[")
            place = bracket + parameters or row.label.partition("::")[0].rpartition("/")[2]
        return RowTitle(
            label,
            "your own fixture" if row.own else place,
            "" if known is ABSENT else value_text(known, 200),
            "\n".join(f"{one.name} = {value_text(one.value, 200)}" for one in call[:8]),
        )


def overview(
    case: Case,
    runs: Mapping[tuple[str, int], Run],
    groups: Iterable[Sequence[str]],
    variants: Sequence[int],
    show: str = EVERY,
    own: Sequence[OwnRow] = (),
) -> Overview:
    """Each of the `groups` shares a column, unless the user's own fixtures tell its versions apart."""
    sheet = Overview(case, runs, own, many_variants=len(variants) > 1)
    sheet = replace(sheet, columns=[_column(sheet, names, variants) for names in _groups(case, groups, own)])
    rows = [
        Row(variant, outcome.index, outcome.label)
        for variant in variants
        for outcome in max((sheet.run(name, variant).outcomes for name in case.names), key=len)
    ]
    rows = _without_repeats(sheet, rows) if sheet.many_variants else rows
    rows += [Row(variants[0], number, one.label, own=True) for number, one in enumerate(own)]
    test = {FAILING: _any_fails, DIFFERING: _any_differ}.get(show)
    kept = [row for row in cancellable(rows) if test(sheet.outcomes(row))] if test else rows
    return replace(sheet, rows=kept, total=len(rows))


def _groups(case: Case, groups: Iterable[Sequence[str]], own: Sequence[OwnRow]) -> Iterable[list[str]]:
    leaders = {name: group[0] for group in groups for name in group}
    found: dict[object, list[str]] = {}
    for name in (one.name for one in sorted(case.versions, key=lambda one: -one.samples)):
        answers = tuple(_answer(state.outcome) if (state := one.states.get(name)) else None for one in own)
        found.setdefault((leaders.get(name, name), answers), []).append(name)
    return found.values()


def _answer(outcome: Outcome) -> str:
    if outcome.failure:
        return outcome.failure.summary
    return "" if outcome.passed and outcome.expected is not ABSENT else value_text(outcome.actual)


def _column(sheet: Overview, names: Sequence[str], variants: Sequence[int]) -> Column:
    titles = [sheet.case.version(name).title for name in names]
    runs = [counted(sheet.case, sheet.run(names[0], variant)) for variant in variants]
    score = f"passes {sum(run.passes for run in runs):,} of {sum(len(run.outcomes) for run in runs):,}"
    states = [state for one in sheet.own if (state := one.states.get(names[0]))]
    if refuted := sum(is_refuted(state.outcome) for state in states):
        score = f"{score.removeprefix('passes ')}, fails {refuted} of yours"
    title = listed(titles) if len(titles) <= 3 else f"{titles[0]} and {len(titles) - 1} that behave alike"
    finished = all(run.finished for run in runs)
    return Column(tuple(names), title, version_colour(sheet.case, names[0]), score if finished else "")


def is_refuted(outcome: Outcome) -> bool:
    """On one of the user's fixtures. With nothing expected, even an exception may be the right answer."""
    return outcome.expected is not ABSENT and not outcome.passed


def _without_repeats(sheet: Overview, rows: Sequence[Row]) -> list[Row]:
    """A row repeats another if it has the same calls, and every version does the same with them."""
    kept: list[Row] = []
    places: dict[object, list[int]] = {}
    for row in cancellable(rows):
        outcomes = sheet.outcomes(row)
        first = outcomes[0] if outcomes else None
        values = [one.value for call in first.calls for one in call] if first else []
        key = (tuple(value_text(value, 2000) for value in values), tuple(one.status for one in outcomes))
        earlier = places.setdefault(key, []) if first and first.calls else []
        for place in earlier:
            if all(map(_same_fixture, outcomes, sheet.outcomes(twin := kept[place]))):
                if row.variant not in (twin.variant, *twin.also):
                    kept[place] = twin._replace(also=(*twin.also, row.variant))
                break
        else:
            earlier.append(len(kept))
            kept.append(row)
    return kept


def _same_fixture(one: Outcome, other: Outcome) -> bool:
    given = [[argument.value for call in outcome.calls for argument in call] for outcome in (one, other)]
    return all(map(same, (one.actual, one.expected, *given[0]), (other.actual, other.expected, *given[1])))


def _any_fails(outcomes: Sequence[Outcome]) -> bool:
    return not all(one.passed for one in outcomes)


def _any_differ(outcomes: Sequence[Outcome]) -> bool:
    def differs(one: Outcome, first: Outcome) -> bool:
        if one.status is not first.status or one.failure or first.failure:
            return one.status is not first.status or _answer(one) != _answer(first)
        return not (one.passed and one.expected is not ABSENT) and not same(one.actual, first.actual)

    return any(differs(one, outcomes[0]) for one in outcomes[1:])


@dataclass
class Cells:
    """Draws cells on demand. One pass through a script gives a version's states on a block of fixtures."""

    choices: Mapping[str, str]
    """The user's own choices for the case's pictures."""
    _passes: OrderedDict[tuple[str, int, int], tuple[Run, list[State]]] = field(default_factory=OrderedDict)
    _making: dict[tuple[str, int, int], threading.Lock] = field(default_factory=dict)
    _read: tuple[Row | None, Sequence[Evidence | None]] = (None, ())
    """For the latest row, so that the version which the others are marked against is drawn once."""

    def prepare(self, context: Context, sheet: Overview, places: Iterable[tuple[Row, str]]) -> None:
        """Make the passes for these cells side by side, and not each when it is first needed."""
        wanted = {
            (name, row.variant, row.number // _block(sheet.case)): row
            for row, version in places
            for name in filter(None, (version, sheet.reference(row, version)))
            if not row.own
        }
        passes = (partial(self._state, sheet=sheet, row=row, name=key[0]) for key, row in wanted.items())
        context.together(*passes, at_once=usable_cores())
        while len(self._passes) > max(len(wanted), _MOST_PASSES):
            self._passes.popitem(last=False)

    def draw(self, context: Context, sheet: Overview, row: Row, version: str) -> Cell:
        """A version that is still running has its value, but no picture yet."""
        context.stop_if_cancelled()
        verdict, outcome = sheet.verdict(row, version), sheet.outcome(row, version)
        if outcome is None:
            failure = sheet.run(version, row.variant).failure
            return Cell(verdict, [Marked(failure.summary, False)] if failure else ())
        state = self._state(context, sheet, row, version)
        if outcome.failure:
            value = [Marked(outcome.failure.summary[:_LONGEST_VALUE], False)]
        elif sheet.case.project:
            value = _of_a_test(outcome, state)
        else:
            expected = state.expected if state else outcome.expected
            compared = not outcome.passed and expected is not ABSENT
            value = marked_text(outcome.actual, [expected] * compared, _LONGEST_VALUE)
        if state is None:
            return Cell(verdict, value)
        other = sheet.reference(row, version)
        against = self._state(context, sheet, row, other) if other else None
        sides = [(sheet.case.version(version), state), (sheet.case.version(other or version), against)]
        painter = Painter(
            sheet.case, sides, sheet.run(BROKEN, row.variant).outcomes, self.choices, row.variant
        )
        earlier = self._read[1] if self._read[0] == row else []
        drawing = draw_sides(context, painter, last=Drawing(finals=earlier))
        picture, self._read = drawing.pictures[0], (row, [*drawing.finals, *earlier[:_MOST_READ]])
        return Cell(verdict, value, picture if picture and picture.scene != _NO_PICTURE else None)

    def _state(self, context: Context, sheet: Overview, row: Row, name: str) -> State | None:
        if row.own:
            return sheet.own[row.number].states.get(name)
        run, (block, place) = sheet.run(name, row.variant), divmod(row.number, _block(sheet.case))
        is_known = run.finished and row.number < len(run.outcomes)
        return self.states(context, sheet.case, run, block)[place] if is_known else None

    def states(self, context: Context, case: Case, run: Run, block: int = 0) -> list[State]:
        """Of one block of a finished run. Whoever asks while it is being made waits for the same pass."""
        key, size = (run.version, run.variant, block), _block(case)
        with self._making.setdefault(key, threading.Lock()):
            known = self._passes.pop(key, None)
            if not known or known[0] is not run:
                among = range(block * size, (block + 1) * size)
                inspections = inspect_run(context, case, case.version(run.version), run, among)
                with context.pool.reusing():
                    known = run, [one.state(context) for one in inspections]
            self._passes[key] = known
        return known[1]


def _of_a_test(outcome: Outcome, state: State | None) -> list[Marked]:
    """The value of its failing comparison. A test that has none shows the call that is drawn."""
    if outcome.actual is not ABSENT:
        return marked_text(outcome.actual, [outcome.expected], _LONGEST_VALUE)
    if not (state and state.function):
        return []
    result = state.outcome.actual
    returns = "" if result is ABSENT else f" → {value_text(result, _LONGEST_VALUE)}"
    return [Marked(state.function + returns, False)]


def _block(case: Case) -> int:
    """How many fixtures share a pass. Watching a test is slow, so few are run that are not in view."""
    return _TESTS_IN_A_BLOCK if case.project else _BLOCK


class ContactSheet(NamedTuple):
    """A whole sheet, drawn, to be painted in another process."""

    title: str
    columns: Sequence[Column]
    rows: Sequence[tuple[RowTitle, Sequence[Cell]]]


def contact_sheet(context: Context, sheet: Overview, choices: Mapping[str, str]) -> ContactSheet:
    count = len(sheet.rows) * len(sheet.columns)
    if not count:
        raise FmdeskError("The overview has no fixtures to export.")
    if len(sheet.rows) > MOST_ROWS or count > MOST_CELLS:
        raise FmdeskError(
            f"The overview has {len(sheet.rows):,} rows and {count:,} cells. A picture holds at most "
            f"{MOST_ROWS} rows and {MOST_CELLS:,} cells. Choose one variant, or only the fixtures that fail."
        )
    cells, names = Cells(choices), [column.names[0] for column in sheet.columns]
    cells.prepare(context, sheet, [(row, name) for row in sheet.rows for name in names])

    def drawn(row: Row) -> Iterator[Cell]:
        for name in cancellable(names):
            cell = cells.draw(context, sheet, row, name)
            # A copy of a picture has none of what was worked out from it and remembered.
            yield cell._replace(picture=cell.picture and replace(cell.picture))

    title = " · ".join(filter(None, (sheet.case.id, sheet.case.title)))
    return ContactSheet(title, sheet.columns, [(sheet.title(row), list(drawn(row))) for row in sheet.rows])
