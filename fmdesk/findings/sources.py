"""The two sources side by side, with changed tokens marked and the rest folded."""

from collections.abc import Iterator, Sequence

from fmdesk.diff.lines import Comparison, Span, pieces
from fmdesk.findings.gather import Subject
from fmdesk.findings.markup import Content, Html, section, tag, version_name
from fmdesk.storage.shipped import version_colour
from fmdesk.values.text import plural

_MOST_ROWS = 400
"""Of the changes, and again of each fold."""
_MOST_MARKS = 100


def diff_section(subject: Subject) -> Html:
    left, right = (side.version for side in subject.sides)
    comparison = Comparison(left.source, right.source)
    items = comparison.shown(()) if comparison.changes else [range(len(comparison.rows))]
    names = tag(
        "div", (tag("div", version_name(subject.case, one)) for one in (left, right)), kind="pair head"
    )
    colours = [version_colour(subject.case, one.name) for one in (left, right)]
    return section(
        "The change" if comparison.changes else "The sources are the same",
        tag("div", names, _rows(comparison, items, colours), kind="diff"),
    )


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
