"""The selected fixture: its values, and where the two runs part."""

from collections.abc import Iterator

from fmdesk.diff.values import marked_text
from fmdesk.findings.gather import Findings, Place, Side, Subject
from fmdesk.findings.markup import Content, Html, marked, section, tag, version_name
from fmdesk.model.outcome import Outcome
from fmdesk.values.nodes import ABSENT, same
from fmdesk.values.text import literal_line, plural, shorten, value_text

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
    subject, places = findings.subject, findings.parting.places
    if not places:
        return None
    sides = (
        tag("div", tag("h3", version_name(subject.case, side.version), _where(place)), _state(place, other))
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
    if not calls:
        yield "Input", "no call of solve was seen"


def _expected(subject: Subject) -> Iterator[tuple[Content, Content]]:
    known = next((one.expected for one in subject.outcomes if one.expected is not ABSENT), ABSENT)
    wrong = [one.actual for one in subject.outcomes if not one.passed and not one.failure]
    value: Content = "unknown" if known is ABSENT else tag("pre", marked(marked_text(known, wrong)))
    source = " (what the repair returns)" if subject.own_input and known is not ABSENT else ""
    yield [tag("b", "Expected", kind="expected"), source], value


def _verdict(subject: Subject, outcome: Outcome | None) -> Content:
    if not outcome or (subject.own_input and outcome.expected is ABSENT and not outcome.failure):
        return None
    return tag(
        "span", f"{'✓' if outcome.passed else '✗'} {outcome.status}", kind="good" if outcome.passed else "bad"
    )


def _actual(subject: Subject, side: Side) -> Iterator[Content]:
    outcome, run = side.outcome, subject.run(side.version.name)
    if outcome and not outcome.failure:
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


def _where(place: Place) -> Html:
    function = literal_line(place.frame.function, 80)
    return tag("span", f" line {place.frame.location.line}, in {function}, step {place.step:,}", kind="muted")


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
