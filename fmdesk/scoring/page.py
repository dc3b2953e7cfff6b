"""A scored run as one HTML page, with no script and nothing outside itself."""

import itertools
from collections.abc import Iterable, Sequence

from fmdesk import __version__
from fmdesk.findings.markup import Content, Html, section, tag
from fmdesk.findings.page import document
from fmdesk.scoring.board import Board, described, group_title
from fmdesk.scoring.judge import PASSED, VERDICTS
from fmdesk.scoring.ledger import Group, Tally
from fmdesk.scoring.rates import Rates
from fmdesk.storage.shipped import shipped_folder
from fmdesk.values.text import listed, plural, shorten

_MOST_CASES, _MOST_GROUPS, _MOST_MISTAKES, _MOST_UNSCORED = 500, 10, 10, 100
_LONGEST_ANSWER, _MOST_NAMED = 3000, 12


def page(board: Board) -> bytes:
    ledger = board.ledger
    headers, *rows = board.rate_table
    charted: Iterable[list[Content]] = (
        [row[0], _bar(rates), *row[1:]] for row, rates in zip(rows, board.rate_rows, strict=True)
    )
    mistakes: list[list[Content]] = [
        [f"{one.size:,}", _unbroken(one.case), group_title(one.first)]
        for one in board.mistakes(_MOST_MISTAKES)
    ]
    unscored = [[one.where, described(one)] for one in itertools.islice(ledger.unscored(), _MOST_UNSCORED)]
    body = tag(
        "body",
        tag("header", tag("h1", ledger.title), tag("p", board.summary)),
        section("Rates", _table(["", "Verdicts", *headers[1:]], charted), _legend()),
        section("Commonest mistakes", _table(["Samples", "Case", "Mistake"], mistakes)) if mistakes else None,
        _cases(board),
        section(f"Not scored: {board.unscored:,}", _table(["Sample", "Why"], unscored)) if unscored else None,
        tag(
            "footer",
            f"Made by fmdesk {__version__}. Intervals are at 95%, and resample whole evaluation groups. ",
            "An overfit sample fails on a made-up input, which may lie outside the contract."
            if ledger.challenged
            else "The samples were not challenged, so one that only fits the checks counts as passed.",
            kind="muted",
        ),
    )
    return document(ledger.title, body, (shipped_folder("resources") / "scores.css").read_text("utf-8"))


def _table(headers: list[str], rows: Iterable[Sequence[Content]], kind: str = "") -> Html:
    head = tag("tr", (tag("th", header) for header in headers))
    table = tag("table", head, (tag("tr", (tag("td", cell) for cell in row)) for row in rows))
    return tag("div", table, kind=f"board {kind}".strip())


def _unbroken(*content: Content) -> Html:
    return tag("span", content, kind="unbroken")


def _bar(counted: Rates | Tally) -> Html:
    total = max(1, counted.verdicts.total())
    widths = [100 * counted.verdicts[verdict] / total for verdict in VERDICTS]
    parts = (
        tag("rect", x=f"{start:.1f}", width=f"{width:.1f}", height="8", kind=f"is-{verdict}")
        for verdict, width, start in zip(VERDICTS, widths, itertools.accumulate([0, *widths]), strict=False)
        if width
    )
    return tag("svg", parts, viewBox="0 0 100 8", preserveAspectRatio="none", aria_hidden="true", kind="bar")


def _legend() -> Html:
    return tag("p", ([tag("span", "■", kind=f"is-{one}"), f" {one} "] for one in VERDICTS), kind="muted")


def _cases(board: Board) -> Content:
    """Those with the lowest share of passes come first."""

    def share(case: str) -> float:
        counts = [tally.verdicts for tally in board.cases[case].values()]
        return sum(one[PASSED] for one in counts) / sum(one.total() for one in counts)

    def cell(tally: Tally | None) -> Content:
        return tally and _unbroken(_bar(tally), f" {tally.verdicts[PASSED]:,} / {tally.verdicts.total():,}")

    shown, models = sorted(board.cases, key=share)[:_MOST_CASES], [row.name for row in board.models]
    rows = (
        [_unbroken(tag("a", case, href=f"#case-{at}")), *(cell(board.cases[case].get(one)) for one in models)]
        for at, case in enumerate(shown)
    )
    more = len(board.cases) - len(shown)
    left_out = tag("p", f"{plural(more, 'case')} with more passes left out.", kind="muted") if more else None
    table = _table(["Case", *(models if models[1:] else ["Passed"])], rows, "cases")
    return [
        section("Cases", table, left_out) if shown[1:] or models[1:] else None,
        section("Groups that behave alike", (_groups(board, case, at) for at, case in enumerate(shown))),
    ]


def _groups(board: Board, case: str, number: int) -> Html:
    groups, title = board.ledger.groups(case), next(iter(board.cases[case].values())).title
    members: dict[str, list[str]] = {group.first.judgement.group: [] for group in groups[:_MOST_GROUPS]}
    for sample in board.ledger.samples_of(case):
        if len(names := members.get(sample.judgement.group, [])) < _MOST_NAMED:
            names.append(sample.where)

    def shown(group: Group) -> Html:
        names = members[group.first.judgement.group]
        rest = [f"{group.size - len(names):,} more"] * (group.size > len(names))
        return tag(
            "div",
            tag("p", tag("b", plural(group.size, "sample")), " · ", group_title(group.first)),
            tag("p", listed(names + rest), ". The first is:" if names[1:] else ":", kind="muted"),
            tag("pre", shorten(board.ledger.answer(group.first), _LONGEST_ANSWER)),
            kind="group",
        )

    more = len(groups) - _MOST_GROUPS
    return tag(
        "details",
        tag("summary", " · ".join(filter(None, (case, title, plural(len(groups), "group"))))),
        # A link to something inside it opens it.
        tag("div", map(shown, groups[:_MOST_GROUPS]), id=f"case-{number}"),
        tag("p", f"{plural(more, 'smaller group')} left out.", kind="muted") if more > 0 else None,
        open="open" * (len(board.cases) == 1),
    )
