"""Grids and matrices: the input, the expected result and the actual one, cell by cell."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise, zip_longest

from fmdesk.geometry.numbers import extremes, is_number, is_sequence, label_text, real, sequence
from fmdesk.geometry.paths import Found
from fmdesk.model.shape import Form, Layer, Marker, Picture, Point, Shape, Stroke, Tone
from fmdesk.scenes import looks, sides
from fmdesk.scenes.evidence import Evidence
from fmdesk.scenes.handles import Switch
from fmdesk.scenes.sides import Side
from fmdesk.values.nodes import ABSENT, Node, Value, same

NAME, TITLE = "grid", "Grid"

_HINTS = "grid matrix matrice board maze image pixel raster tile cell bitmap kernel"
_BLANKS = (0, None, ".", " ", "", "0", "_", "-")
_ROUTES = {
    "expected": Layer("expected", Tone.EXPECTED, Stroke.DASHED, 2, marker=Marker.CIRCLE, size=19, z=5),
    "actual": Layer("actual", Tone.VERSION, width=2, marker=Marker.DOT, arrows=True, z=6),
}
_MOST_CELLS_READ = 4_000_000
"""More than a child can send, unless the rows are one list many times over."""
_MOST_ACROSS = 32

Rows = Sequence[Sequence[Value]]
Cell = tuple[int, int]


def fit(evidence: Evidence) -> float:
    given = [side.data for side in evidence.once(_inputs)]
    wanted = _read(Found("", evidence.expected))
    hint = evidence.hint(_HINTS)
    scores = [0.0]
    for rows in [*given, *filter(None, [wanted])]:
        if len({len(row) for row in rows}) == 1:
            roomy = len(rows) > 1 and len(rows[0]) > 2
            atoms = [item for row in rows[:8] for item in row[:8]]
            few = len(atoms) >= 9 and len(set(atoms)) <= 4
            # Rows of words, or of mixed types, are records.
            plain = all(item is None or isinstance(item, bool) or is_number(item) for item in atoms)
            scores.append(0.1 + roomy * (0.2 * plain + 0.25 * few) + 0.6 * hint)
    if not given and not wanted and evidence.code.cells:
        # A table that `solve` fills is only seen in a run, and the other fixtures vote without one.
        seen = sides.working(evidence, _table) if evidence.state.stack else evidence.code.fills_cells
        scores.append(0.3 * bool(seen))
    return min(0.88, max(scores) + 0.05 * bool(given and wanted))


def variables(evidence: Evidence) -> list[str]:
    return sides.choices(evidence, _read)


def draw(evidence: Evidence) -> Picture:
    given = evidence.once(_inputs)
    routed = bool(given) and _cells(Found("", evidence.expected), given[0].data) is not None
    routed = routed and not evidence.variable and len(given[0].data[0]) != 2
    expected, own = (None, None) if routed else sides.results(evidence, _read)
    if not (given or expected or own):
        own = sides.working(evidence, _table)
    panels = [*given, *filter(None, (expected, own))]
    if not panels:
        return Picture(NAME)
    odd = _differences(own.data, expected.data) if own and expected and sides.compared(expected, own) else []
    tall = max(len(side.data) for side in panels)
    wide = max(len(row) for side in panels for row in side.data)
    # A large grid is shown round its first difference.
    top, left = (
        max(0, min(at - _MOST_ACROSS // 2, size - _MOST_ACROSS))
        for at, size in zip(odd[0] if odd else (0, 0), (tall, wide), strict=True)
    )
    rows, columns = range(top, tall)[:_MOST_ACROSS], range(left, wide)[:_MOST_ACROSS]
    notes = [f"Rows {rows[0]} to {rows[-1]} and columns {columns[0]} to {columns[-1]} are drawn."]
    text = max(0.5, max(len(rows), len(columns)) / 7)
    width, height = max(len(columns), 4 * text) + text, len(rows) + 1.5 * text
    count = len(given) + 2 * bool(expected) or len(panels)
    across = min(range(1, count + 1), key=lambda n: max(n * width / 1.4, math.ceil(count / n) * height))
    # Two by two, the results share the lower row.
    skip = across == 2 and len(given) == 1 and bool(expected)
    shapes: list[Shape] = []
    fault = _fault(own.data, expected.data, odd) if own and expected and odd else ""
    for number, side in enumerate(panels):
        down, along = divmod(number + (skip and number > 0), across)
        x, y = along * width, down * height
        panel = _Panel(side, rows, columns, x, y + text)
        shapes.append(looks.heading(side.role, side.title, x, y, width - text / 2, text * 0.9))
        shapes += panel.cells(set(odd) if side.role != "input" else set())
        shapes += panel.in_hand(evidence)
        if routed and not number:
            route = sides.results(evidence, lambda found: _cells(found, given[0].data))
            shapes += [shape for one in route if one for shape in panel.route(one)]
    caption = sides.caption(evidence, own, fault)
    return Picture(
        NAME, shapes, caption, notes=notes * (max(tall, wide) > _MOST_ACROSS), y_down=True, axes=False
    )


def _inputs(evidence: Evidence) -> list[Side[Rows]]:
    return list(sides.readable("input", evidence.inputs(1), _read))[:2]


def _read(found: Found) -> Rows | None:
    items = sequence(found.value)
    if sum(len(row if isinstance(row, str) else sequence(row)) for row in items) > _MOST_CELLS_READ:
        return None
    if all(isinstance(row, str) for row in items):
        texts = [list(row) for row in items if isinstance(row, str)]
        return texts if len({len(row) for row in texts}) == 1 and texts[0] else None
    if not all(map(is_sequence, items)):
        return None
    rows = list(map(sequence, items))
    return rows if any(rows) and not any(isinstance(item, Node) for row in rows for item in row) else None


def _table(found: Found) -> Rows | None:
    rows = _read(found)
    return rows if rows and is_sequence(sequence(found.value)[0]) and len(set(map(len, rows))) == 1 else None


def _cells(found: Found, rows: Rows) -> list[Cell] | None:
    """A list of places in the grid, such as a route."""
    if not isinstance(found.value, Node) or found.value.keys:
        return None
    cells = []
    for item in found.value.items:
        match sequence(item):
            case [int(row), int(column)] if -1 <= row <= len(rows) and -1 <= column <= len(rows[0]):
                cells.append((row, column))
            case _:
                return None
    return cells


def _at(rows: Rows, cell: Cell) -> Value:
    return (
        rows[cell[0]][cell[1]] if 0 <= cell[0] < len(rows) and 0 <= cell[1] < len(rows[cell[0]]) else ABSENT
    )


def _differences(got: Rows, wanted: Rows) -> list[Cell]:
    return [
        (row, column)
        for row, lines in enumerate(zip_longest(got, wanted, fillvalue=()))
        if lines[0] != lines[1]
        for column, pair in enumerate(zip_longest(*lines, fillvalue=ABSENT))
        if not same(*pair)
    ]


def _fault(got: Rows, wanted: Rows, odd: list[Cell]) -> str:
    sizes = [f"{len(rows)} × {max(map(len, rows))}" for rows in (got, wanted)]
    if sizes[0] != sizes[1]:
        return f"{sizes[0]} cells, expected {sizes[1]}"
    held, due = (label_text(_at(rows, odd[0])) for rows in (got, wanted))
    first = f"[{odd[0][0]}][{odd[0][1]}] is {held}, expected {due}"
    return first if len(odd) == 1 else f"{len(odd):,} cells differ: {first}"


@cache
def _layer(role: str, differs: bool, shade: int) -> Layer:
    base = looks.cell_layer(role, differs)
    if differs:
        return replace(base, name="due here" if role == "expected" else base.name, fill=0.04 + 0.1 * shade)
    return replace(base, fill=0.02 + 0.1 * shade, opacity=0.8)


class _Panel:
    def __init__(self, side: Side[Rows], rows: range, columns: range, x: float, y: float) -> None:
        self._side, self._x, self._y = side, x - columns[0], y - rows[0]
        every = (((r, c), _at(side.data, (r, c))) for r in rows for c in columns)
        self._shown = {cell: item for cell, item in every if item is not ABSENT}
        self._kinds = list(dict.fromkeys(self._shown.values()))
        self._most = max(map(abs, extremes(item for item in self._kinds if is_number(item)))) or 1

    def cells(self, odd: set[Cell]) -> Iterator[Shape]:
        side, role = self._side, self._side.role
        lines = sequence(side.found.value)
        for (row, column), item in self._shown.items():
            differs, text = (row, column) in odd, "" if item in (" ", "") else label_text(item, 10)
            yield Shape(
                role,
                _layer(role, differs, self._shade(item)),
                Form.BOX,
                self._corners((row, column)),
                text[0] if isinstance(item, bool) else text,
                f"{side.found.name}[{row}][{column}] = {text}",
                lines[row] if isinstance(lines[row], Node) else side.found.value,
                key=("cell", row, column, sides.identity(item)) if role in ("actual", "working") else None,
                facts={"row": row, "column": column, "differs": differs},
                handle=self._switch(lines[row], row, column) if role == "input" else None,
            )

    def in_hand(self, evidence: Evidence) -> Iterator[Shape]:
        hand = evidence.in_hand()
        for names in evidence.code.cells:
            row, column = map(hand.get, names)
            if type(row) is int and type(column) is int and (row, column) in self._shown:
                yield Shape(
                    "in_hand", looks.IN_HAND, Form.BOX, self._corners((row, column)), detail=", ".join(names)
                )

    def route(self, side: Side[list[Cell]]) -> Iterator[Shape]:
        cells = side.data
        points = [(self._x + column + 0.5, self._y + row + 0.5) for row, column in cells]
        joined = all(max(abs(a[0] - b[0]), abs(a[1] - b[1])) <= 1 for a, b in pairwise(cells))
        if points:
            layer, form = _ROUTES.get(side.role, _ROUTES["actual"]), Form.PATH if joined else Form.MARK
            key = None if side.role == "expected" else ("route", *cells)
            yield Shape(
                f"{side.role}_cells", layer, form, points, detail=side.title, value=side.found.value, key=key
            )

    def _corners(self, cell: Cell) -> tuple[Point, Point]:
        x, y = self._x + cell[1], self._y + cell[0]
        return (x, y), (x + 1, y + 1)

    def _shade(self, item: Value) -> int:
        if item in _BLANKS:
            return 0
        share = abs(real(item)) / self._most if is_number(item) else math.nan
        return math.ceil(4 * share) if share == share else 4 if item in ("#", True) else 2

    def _switch(self, line: Value, row: int, column: int) -> Switch | None:
        """Where there are only a few kinds of cell, a click turns one into the next."""
        if not 2 <= len(self._kinds) <= 4:
            return None
        kinds = sorted(self._kinds, key=label_text)
        other = kinds[(kinds.index(self._shown[row, column]) + 1) % len(kinds)]
        path = (*self._side.found.path, row)
        if isinstance(line, str):
            return Switch(path, line[:column] + str(other) + line[column + 1 :])
        return Switch((*path, column), other)
