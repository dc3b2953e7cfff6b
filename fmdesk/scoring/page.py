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
from fmdesk.values.text import plural, shorten

_MOST_CASES, _MOST_GROUPS, _MOST_MISTAKES, _MOST_UNSCORED = 500, 8, 10, 100
_LONGEST_ANSWER = 3000


def page(board: Board) -> bytes:
    ledger = board.ledger
    headers, *rows = board.rate_table
    charted: Iterable[list[Content]] = (
        [row[0], _bar(rates), *row[1:]] for row, rates in zip(rows, board.rate_rows, strict=True)
    )
    mistakes = [[f"{one.size:,}", one.case, group_title(one.first)] for one in board.mistakes(_MOST_MISTAKES)]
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


def _table(headers: list[str], rows: Iterable[Sequence[Content]]) -> Html:
    head = tag("tr", (tag("th", header) for header in headers))
    return tag("table", head, (tag("tr", (tag("td", cell) for cell in row)) for row in rows), kind="board")


def _bar(counted: Rates | Tally) -> Html:
    total = max(1, counted.verdicts.total())
    widths = [100 * counted.verdicts[verdict] / total for verdict in VERDICTS]
    parts = (
        tag("rect", x=f"{start:.1f}", width=f"{width:.1f}", height="8", kind=f"is-{verdict}")
        for verdict, width, start in zip(VERDICTS, widths, itertools.accumulate([0, *widths]), strict=False)
        if width
    )
    return tag("svg", parts, viewBox="0 0 100 8", aria_hidden="true", kind="bar")


def _legend() -> Html:
    return tag("p", ([tag("span", "■", kind=f"is-{one}"), f" {one} "] for one in VERDICTS), kind="muted")


def _cases(board: Board) -> Html:
    """Those with the lowest share of passes come first."""

    def share(case: str) -> float:
        counts = [tally.verdicts for tally in board.cases[case].values()]
        return sum(one[PASSED] for one in counts) / sum(one.total() for one in counts)

    def cell(tally: Tally | None) -> Content:
        return tally and [_bar(tally), f" {tally.verdicts[PASSED]:,} / {tally.verdicts.total():,}"]

    shown, models = sorted(board.cases, key=share)[:_MOST_CASES], [row.name for row in board.models]
    rows = ([_groups(board, case), *(cell(board.cases[case].get(name)) for name in models)] for case in shown)
    more = len(board.cases) - len(shown)
    left_out = tag("p", f"{plural(more, 'case')} with more passes left out.", kind="muted") if more else None
    return section("Cases", _table(["Case", *(models if models[1:] else ["Passed"])], rows), left_out)


def _groups(board: Board, case: str) -> Html:
    def shown(group: Group) -> Html:
        example = tag("pre", shorten(board.ledger.answer(group.first), _LONGEST_ANSWER))
        title: Content = [tag("b", plural(group.size, "sample")), " · ", group_title(group.first)]
        return tag(
            "div", tag("p", title), tag("p", f"For example {group.first.where}:", kind="muted"), example
        )

    groups, title = board.ledger.groups(case), next(iter(board.cases[case].values())).title
    more = len(groups) - _MOST_GROUPS
    return tag(
        "details",
        tag("summary", " · ".join(filter(None, (case, title, plural(len(groups), "group"))))),
        map(shown, groups[:_MOST_GROUPS]),
        tag("p", f"{plural(more, 'smaller group')} left out.", kind="muted") if more > 0 else None,
        open="open" * (len(board.cases) == 1),
    )
