"""What a page of findings is about, and its sections: the change, one fixture, and all the results."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fmdesk.diff.lines import Comparison, Span, pieces, source_lines
from fmdesk.diff.values import marked_text
from fmdesk.findings.markup import Content, Html, marked, section, tag, version_name
from fmdesk.model.case import BROKEN, Case, Version
from fmdesk.model.outcome import Change, Frame, Outcome, Run, change, counted, set_aside
from fmdesk.storage.shipped import version_colour
from fmdesk.values.nodes import ABSENT, same
from fmdesk.values.text import literal_line, plural, shorten, value_text


class Side(NamedTuple):
    version: Version
    outcome: Outcome | None = None
    """Of the selected fixture. None if this version has not got that far."""


@dataclass(frozen=True)
class Subject:
    """What the findings are about."""

    case: Case
    variant: int
    sides: Sequence[Side]
    """The left and the right."""
    runs: Mapping[tuple[str, int], Run]
    """By version and variant, finished or not."""
    own_input: bool
    note: str
    choices: Mapping[str, str]
    """The user's own `scene` and `variable`, if they have chosen."""

    @property
    def python(self) -> str:
        return next((run.python for run in self.runs.values() if run.python), "")

    @property
    def outcomes(self) -> list[Outcome]:
        return [side.outcome for side in self.sides if side.outcome]

    def run(self, version: str, variant: int | None = None) -> Run:
        variant = variant or self.variant
        return self.runs.get((version, variant)) or Run(version, variant)


class Place(NamedTuple):
    """Where one side is when the two part."""

    step: int
    frame: Frame
    code: str


class Findings(NamedTuple):
    subject: Subject
    explanation: str
    places: Sequence[Place] = ()
    """Empty if no difference was found."""
    loops: str = ""
    """Where a side that timed out is caught."""
    images: Mapping[str, bytes] = {}
    """The pictures as one PNG for each theme, if there are any."""
    overview: Mapping[str, bytes] = {}
    """The contact sheet, in the same way."""
    overview_note: str = ""
    """What the sheet leaves out."""


_MOST_ROWS = 400
"""Of the changes, and again of each fold."""
_MOST_MARKS = 100


def diff_section(subject: Subject) -> Html:
    left, right = (side.version for side in subject.sides)
    files = left.changed_files(right)
    is_changed = (
        bool(files) if subject.case.project else source_lines(left.source) != source_lines(right.source)
    )
    return section(
        "The change" if is_changed else "The sources are the same",
        (_file_diff(subject.case, (left, right), names) for names in files),
    )


def _file_diff(case: Case, versions: Sequence[Version], files: Sequence[str]) -> Html:
    sides = list(zip(versions, files, strict=True))
    left, right = (one.files.get(file) for one, file in sides)
    comparison = Comparison(left, right, of_project=bool(case.project))
    items = comparison.shown(()) if comparison.changes else [range(len(comparison.rows))]

    def title(version: Version, file: str) -> Content:
        name = f" {literal_line(file, 300)}{'' if file in version.files else ' (no such file)'}"
        return [version_name(case, version), name if case.project else None]

    names = tag("div", (tag("div", title(*side)) for side in sides), kind="pair head")
    colours = [version_colour(case, one.name) for one in versions]
    return tag("div", names, _rows(comparison, items, colours), kind="diff")


def _rows(comparison: Comparison, items: Sequence[int | range], colours: Sequence[str]) -> Iterator[Html]:
    for item in items[:_MOST_ROWS]:
        if isinstance(item, range):
            yield tag(
                "details", tag("summary", comparison.fold_text(item, 0)), _rows(comparison, item, colours)
            )
        else:
            yield tag("div", (_line(comparison, item, side, colours[side]) for side in (0, 1)), kind="pair")
    if len(items) > _MOST_ROWS:
        yield tag("div", f"{plural(len(items) - _MOST_ROWS, 'more row')} left out", kind="head muted")


def _line(comparison: Comparison, index: int, side: int, colour: str) -> Html:
    row = comparison.rows[index]
    number = row.line(side)
    if number is None:
        return tag("div", kind="line gap")
    code = _code(comparison.lines[side][number], comparison.spans(row, side)[:_MOST_MARKS])
    gutter = tag("span", f"{number + 1} {'−+'[side] if row.changed else ' '}", kind="number")
    kind = f"line changed {colour}" if row.changed else "line"
    return tag("div", gutter, tag("code", code), kind=kind)


def _code(text: str, spans: Sequence[Span]) -> Iterator[Content]:
    for piece in pieces(text, spans):
        if piece.hidden:
            yield tag("span", f" ⋯ {piece.end - piece.start:,} characters ⋯ ", kind="muted")
            continue
        position = piece.start
        for start, end in spans:
            if piece.start <= start < end <= piece.end:
                yield [text[position:start], tag("mark", text[start:end])]
                position = end
        yield text[position : piece.end]


_MOST_CALLS, _MOST_VARIABLES = 10, 30
_VARIABLE_WIDTH = 300


def fixture_name(subject: Subject) -> str:
    if not subject.outcomes:
        return "No fixture has a result"
    outcome = subject.outcomes[0]
    place = "Own input" if subject.own_input else f"Fixture {outcome.index}"
    return f"{place}: {literal_line(outcome.label, 120)}"


def values_section(subject: Subject) -> Html:
    rows = [*_inputs(subject), *_expected(subject)] if subject.outcomes else []
    for side in subject.sides:
        name: Content = [version_name(subject.case, side.version), " ", _verdict(subject, side.outcome)]
        rows.append((name, list(_actual(subject, side))))
    return section(fixture_name(subject), tag("dl", ([tag("dt", one), tag("dd", two)] for one, two in rows)))


def parting_section(findings: Findings) -> Html | None:
    subject, places = findings.subject, findings.places
    if not places:
        return None
    sides = (
        tag(
            "div",
            tag("h3", version_name(subject.case, side.version), _where(side.version, place)),
            _state(place, other),
        )
        for side, place, other in zip(subject.sides, places, reversed(places), strict=True)
    )
    return section("At the first difference", tag("div", sides, kind="columns"))


def _inputs(subject: Subject) -> Iterator[tuple[Content, Content]]:
    calls = max((outcome.calls for outcome in subject.outcomes), key=len)
    for number, call in enumerate(calls[:_MOST_CALLS], 1):
        lines = [tag("pre", f"{one.name} = {value_text(one.value, 3000)}") for one in call[:_MOST_VARIABLES]]
        yield "Input" if len(calls) == 1 else f"Input of call {number}", lines or "no arguments"
    if len(calls) > _MOST_CALLS:
        yield "", f"and {plural(len(calls) - _MOST_CALLS, 'more call')}"
    if not (calls or subject.case.project):
        yield "Input", "no call of solve was seen"


def _expected(subject: Subject) -> Iterator[tuple[Content, Content]]:
    known = next((one.expected for one in subject.outcomes if one.expected is not ABSENT), ABSENT)
    if known is ABSENT and subject.case.project:
        return
    wrong = [one.actual for one in subject.outcomes if not one.passed and not one.failure]
    value: Content = "unknown" if known is ABSENT else tag("pre", marked(marked_text(known, wrong)))
    source = " (what the repair returns)" if subject.own_input and known is not ABSENT else ""
    yield [tag("b", "Expected", kind="expected"), source], value


def _verdict(subject: Subject, outcome: Outcome | None) -> Content:
    if not outcome or (subject.own_input and outcome.expected is ABSENT and not outcome.failure):
        return None
    if words := set_aside(subject.case, outcome):
        return tag("span", words, kind="muted")
    return tag(
        "span", f"{'✓' if outcome.passed else '✗'} {outcome.status}", kind="good" if outcome.passed else "bad"
    )


def _actual(subject: Subject, side: Side) -> Iterator[Content]:
    outcome, run = side.outcome, subject.run(side.version.name)
    if outcome and not outcome.failure and not (subject.case.project and outcome.actual is ABSENT):
        compared = not outcome.passed and outcome.expected is not ABSENT
        yield tag("pre", marked(marked_text(outcome.actual, [outcome.expected] if compared else [])))
    elif not outcome and not run.failure:
        yield "has no such fixture" if run.finished and not subject.own_input else "had not finished"
    for failure in filter(None, (outcome.failure if outcome else None, run.failure)):
        outside = "Outside any fixture: " if failure is run.failure else ""
        yield tag("p", outside, shorten(failure.summary, 2000), kind="bad")
        yield _folded("Traceback", failure.traceback)
    yield _folded("Output", outcome.output if outcome else "")


def _folded(title: str, text: str) -> Html | None:
    return tag("details", tag("summary", title), tag("pre", text.rstrip())) if text else None


def _where(version: Version, place: Place) -> Html:
    function = literal_line(place.frame.function, 80)
    return tag(
        "span",
        f" {literal_line(version.place(place.frame.location))}, in {function}, step {place.step:,}",
        kind="muted",
    )


def _state(place: Place, other: Place) -> Iterator[Html]:
    yield tag("pre", shorten(place.code.strip(), _VARIABLE_WIDTH), kind="deciding")
    rows: list[Content] = []
    for name, value in place.frame.variables.items():
        if len(rows) == _MOST_VARIABLES:
            rows.append([tag("dt", "…"), tag("dd")])
            break
        if not value_text(value, 20).startswith("<function "):
            theirs = other.frame.variables.get(name, value)
            differing = None if same(value, theirs) else marked(marked_text(value, [theirs], _VARIABLE_WIDTH))
            text = tag("pre", differing or value_text(value, _VARIABLE_WIDTH))
            rows.append([tag("dt", tag("code", literal_line(name, 80))), tag("dd", text)])
    yield tag("dl", rows, kind="variables")


_MOST_FIXTURES = 500


def score(run: Run, name: str = "td") -> Html:
    if not run.finished:
        return tag(name, "unfinished" if run.outcomes else "not run", kind="muted")
    text = run.score if run.outcomes else "error" if run.failure else "no checks"
    return tag(name, f"{'✓' if run.passed else '✗'} {text}", kind="good" if run.passed else "bad")


def scores_section(subject: Subject) -> Html:
    case = subject.case
    rows = (
        tag(
            "tr",
            tag("th", str(variant), scope="row"),
            (score(counted(case, subject.run(name, variant))) for name in case.names),
            kind="chosen" if variant == subject.variant else "",
        )
        for variant in case.variants
    )
    return section("Checks passed", tag("table", _head(subject, "Variant"), tag("tbody", rows)))


def matrix_section(subject: Subject) -> Html:
    runs = [subject.run(name) for name in subject.case.names]
    fixtures = max((run.outcomes for run in runs), key=len)
    chosen = subject.outcomes[0].index if subject.outcomes and not subject.own_input else None
    shown = [one for one in fixtures if one.index < _MOST_FIXTURES or one.index == chosen]
    rows = (
        tag(
            "tr",
            tag(
                "th",
                tag("span", f"{one.index} ", kind="index muted"),
                literal_line(one.label, 120),
                scope="row",
            ),
            (_cell(subject.case, run, subject.run(BROKEN), one.index) for run in runs),
            kind="chosen" if one.index == chosen else "",
        )
        for one in shown
    )
    left_out = len(fixtures) - len(shown)
    return section(
        "Tests" if subject.case.project else f"Fixtures of variant {subject.variant}",
        tag("table", _head(subject, "Fixture"), tag("tbody", rows)),
        tag("p", f"{plural(left_out, 'more fixture')} left out", kind="muted") if left_out else None,
    )


def _head(subject: Subject, first: str) -> Html:
    names = (version_name(subject.case, version) for version in subject.case.versions)
    return tag("thead", tag("tr", (tag("th", name, scope="col") for name in (first, *names))))


def _cell(case: Case, run: Run, broken: Run, index: int) -> Html:
    outcome = run.outcome(index)
    if not outcome:
        return tag("td", "–" if run.finished else "not run", kind="muted")
    if words := set_aside(case, outcome):
        return tag("td", words, kind="muted")
    fate = change(outcome, broken.outcome(index))
    text = f"{'✓' if outcome.passed else '✗'} {outcome.status if outcome.failure else fate}"
    news = fate in (Change.FIXED, Change.NEWLY_BROKEN)
    return tag("td", tag("b", text) if news else text, kind="good" if outcome.passed else "bad")
