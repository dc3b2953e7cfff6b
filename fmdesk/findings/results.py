"""The scores, and the fixture by version matrix."""

from fmdesk.findings.gather import Subject
from fmdesk.findings.markup import Html, section, tag, version_name
from fmdesk.model.case import BROKEN
from fmdesk.model.outcome import Change, Run, change
from fmdesk.values.text import literal_line, plural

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
            (score(subject.run(name, variant)) for name in case.names),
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
            (_cell(run, subject.run(BROKEN), one.index) for run in runs),
            kind="chosen" if one.index == chosen else "",
        )
        for one in shown
    )
    left_out = len(fixtures) - len(shown)
    return section(
        f"Fixtures of variant {subject.variant}",
        tag("table", _head(subject, "Fixture"), tag("tbody", rows)),
        tag("p", f"{plural(left_out, 'more fixture')} left out", kind="muted") if left_out else None,
    )


def _head(subject: Subject, first: str) -> Html:
    names = (version_name(subject.case, version) for version in subject.case.versions)
    return tag("thead", tag("tr", (tag("th", name, scope="col") for name in (first, *names))))


def _cell(run: Run, broken: Run, index: int) -> Html:
    outcome = run.outcome(index)
    if not outcome:
        return tag("td", "–" if run.finished else "not run", kind="muted")
    fate = change(outcome, broken.outcome(index))
    text = f"{'✓' if outcome.passed else '✗'} {outcome.status if outcome.failure else fate}"
    news = fate in (Change.FIXED, Change.NEWLY_BROKEN)
    return tag("td", tag("b", text) if news else text, kind="good" if outcome.passed else "bad")
