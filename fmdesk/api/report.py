"""`report`: a case's findings as one HTML page. The window's export makes the same page."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fmdesk.api.common import new_context, open_case, permit_case, text_of, two_sides
from fmdesk.api.drawing import Painter, draw_sides
from fmdesk.api.engine import DEFAULT_SECONDS, Context
from fmdesk.api.inspection import Inspection, State, compare, default_fixture, fixture_index
from fmdesk.api.keywords import Arguments, CaseLike, PathLike, Paths, Seconds, operation
from fmdesk.api.outputs import check_output, save
from fmdesk.api.overview import Overview, contact_sheet, overview
from fmdesk.api.rendering import Figure, render, render_sheet
from fmdesk.api.result import Line, Result
from fmdesk.api.running import inspect, run_versions
from fmdesk.findings.page import check_page_name, may_be_page, page
from fmdesk.findings.sections import Findings, Place, Side, Subject
from fmdesk.model.case import BROKEN, Version
from fmdesk.model.outcome import Status
from fmdesk.repair.groups import same_behaviour
from fmdesk.storage.case_store import NOTES, PICTURE, CaseStore
from fmdesk.storage.shipped import DARK, LIGHT, version_colour

_SHEET_ROWS, _SHEET_COLUMNS = 16, 6


@dataclass(frozen=True, repr=False)
class Report(Result):
    id: str
    path: Path
    left: str
    right: str
    variant: int
    fixture: str | None
    diverges: bool
    explanation: str

    def document(self) -> dict[str, Any]:
        return vars(self) | {"path": str(self.path)}

    def blocks(self) -> Iterator[Line]:
        yield Line(f"Wrote {self.path}")


@operation
def report(
    case: CaseLike,
    *,
    output: PathLike,
    left: str | None = None,
    right: str | None = None,
    variant: int | str | None = None,
    fixture: int | str | None = None,
    input: Arguments | None = None,
    note: bool = True,
    force: bool = False,
    with_: Paths = (),
    timeout: Seconds = DEFAULT_SECONDS,
    python: PathLike | None = None,
    trust: bool = False,
) -> Report:
    """Write the diff, results, pictures and first difference as one HTML file. It needs no display.

    `note` includes your own note on the case.
    """
    context, path = new_context(python, timeout, trust), Path(output)
    case = open_case(context, case, with_, named=(left, right))
    versions, chosen = two_sides(case, left, right, may_be_alone=True), case.one_variant(text_of(variant))
    check_page_name(case, path)
    check_output(path, force, may_be_page)  # Whether it is this very page is known only once that is made.
    store = CaseStore(case)
    text, choices = store.texts(NOTES).get("text", "") if note else "", store.texts(PICTURE)
    permit_case(context, case)
    own = [] if input is None else inspect(context, case, versions, variant, fixture, input)
    runs = run_versions(context, case, case.versions, [chosen], inputs=True)
    # What hangs in one variant is likely to in the rest, which only add scores.
    ending = [run.version for run in runs if all(one.status is not Status.TIMEOUT for one in run.outcomes)]
    if others := [number for number in case.variants if number != chosen]:
        runs += run_versions(context, case, list(map(case.version, ending)), others)
    subject = Subject(
        case, chosen, (), {(run.version, run.variant): run for run in runs}, bool(own), text, choices
    )
    sides = [Side(one.version, one.outcome(context)) for one in own] or _sides(subject, versions, fixture)
    findings = gather(context, replace(subject, sides=sides), own)
    save(path, page(findings), force)
    label = next((outcome.label for outcome in findings.subject.outcomes), None)
    names = [version.name for version in versions]
    return Report(
        case.id, path, names[0], names[1], chosen, label, bool(findings.places), findings.explanation
    )


def _sides(subject: Subject, versions: Sequence[Version], fixture: int | str | None) -> list[Side]:
    """A version that makes no checks still gets its page, which says why."""
    runs = [subject.run(version.name) for version in versions]
    made = [run for run in (subject.run(BROKEN), *runs) if run.outcomes] or runs
    if fixture is None:
        index = default_fixture(made[0])
    else:
        index = fixture_index(subject.case, next((run for run in runs if run.outcomes), made[0]), fixture)
    return [Side(version, run.outcome(index)) for version, run in zip(versions, runs, strict=True)]


def gather(
    context: Context,
    subject: Subject,
    known: Sequence[Inspection] = (),
    flipped: bool = False,
    hidden: Collection[str] = (),
) -> Findings:
    """Look closer at the subject's fixture. `flipped` and `hidden` say how the pictures are to be shown."""
    shown = {side.version.name for side in subject.sides}
    public = tuple(one for one in subject.case.versions if not one.users_own or one.name in shown)
    subject = replace(subject, case=replace(subject.case, versions=public))
    sides: Sequence[Inspection | None] = known or [
        _inspection(context, subject, one) for one in subject.sides
    ]
    names = [side.version.title for side in subject.sides]
    if None in sides:
        findings = Findings(subject, f"{names[sides.index(None)]} has no result to compare.")
    else:
        found = compare(context, list(filter(None, sides)), names, most_differences=1)
        first, places = found.comparison.first if found.comparison else None, []
        for recording, step in zip(found.recordings, first.steps if first else (), strict=False):
            frame = recording.snapshot(step).stack[-1]
            places.append(Place(step, frame, recording.version.line(frame.location)))
        findings = Findings(subject, found.explanation, places, " ".join(found.loops))
    figures = _figures(
        context, subject, [_last_state(context, side) if side else None for side in sides], flipped
    )
    files, (sheet, note) = [f"{LIGHT}.png", f"{DARK}.png"], _overview(context, subject)
    made = context.together(
        lambda _: render(figures, files, hidden) if figures else [],
        lambda own: render_sheet(contact_sheet(own, sheet, subject.choices), files) if sheet.rows else [],
    )
    images, sheets = (dict(zip((LIGHT, DARK), one, strict=False)) for one in made)
    return findings._replace(images=images, overview=sheets, overview_note=note)


def _overview(context: Context, subject: Subject) -> tuple[Overview, str]:
    """As much of the variant's contact sheet as a page has room for, and what that leaves out."""
    case, variant = subject.case, subject.variant
    runs = [run for name in case.names if (run := subject.run(name)).finished]
    groups = [names for names, _ in same_behaviour(context, case, runs)]
    sheet = overview(case, subject.runs, groups, [variant])
    shown = {side.version.name for side in subject.sides}
    rows = sorted(sheet.rows, key=lambda row: all(one.passed for one in sheet.outcomes(row)))[:_SHEET_ROWS]
    columns = sorted(sheet.columns, key=lambda column: shown.isdisjoint(column.names))[:_SHEET_COLUMNS]
    cut = [f"{len(rows)} of the {sheet.total:,} fixtures, the failing ones first"] * (len(rows) < sheet.total)
    cut += [f"{len(columns)} of the {len(sheet.columns)} ways to behave"] * (
        len(columns) < len(sheet.columns)
    )
    kept = replace(sheet, rows=sorted(rows), columns=[one for one in sheet.columns if one in columns])
    return kept, f"It has {', and '.join(cut)}." if cut else ""


def _inspection(context: Context, subject: Subject, side: Side) -> Inspection | None:
    case, (version, outcome) = subject.case, side
    if outcome is None:
        return None
    if not subject.own_input:
        return Inspection.of_fixture(case, version, subject.run(version.name), outcome.index)
    inspection = Inspection.of_input(case, version, subject.variant, outcome.arguments, outcome.label)
    inspection.expect(context, outcome.expected)
    return inspection


def _last_state(context: Context, side: Inspection) -> State:
    """A run that never returned has no final state, so it is drawn as far as it was recorded."""
    state = side.state(context)
    if not state.snapshot.stack and len(recording := side.recording(context)):
        return state._replace(snapshot=recording.snapshot(len(recording) - 1))
    return state


def _figures(
    context: Context, subject: Subject, states: Sequence[State | None], flipped: bool
) -> list[Figure]:
    if not any(states):
        return []
    case, broken = subject.case, subject.run(BROKEN)
    sides = [(side.version, state) for side, state in zip(subject.sides, states, strict=True)]
    drawing = draw_sides(context, Painter(case, sides, broken.outcomes, subject.choices, broken.variant))
    figures = []
    for (version, state), picture in zip(sides, drawing.pictures, strict=True):
        if picture and state:
            failure = state.outcome.failure.summary if state.outcome.failure else ""
            function = state.function if case.project else ""
            caption = " · ".join(
                filter(None, (version.title, function, failure, picture.caption, *picture.notes))
            )
            figures.append(Figure(picture, caption, version_colour(case, version.name), flipped))
    return figures
