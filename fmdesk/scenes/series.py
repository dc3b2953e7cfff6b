"""Number series as bars over their values: the input, the expected result and the actual one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fmdesk.diff.lines import chunks
from fmdesk.geometry.numbers import extremes, is_number, is_sequence, label_text, real
from fmdesk.geometry.paths import Found
from fmdesk.model.shape import Form, Layer, Marker, Picture, Point, Shape, Stroke, Tone
from fmdesk.scenes import looks, sides
from fmdesk.scenes.evidence import Evidence
from fmdesk.scenes.handles import BarHandle
from fmdesk.scenes.sides import Side
from fmdesk.values.nodes import ABSENT, Node, Value, same
from fmdesk.values.plain import to_json
from fmdesk.values.text import plural

NAME, TITLE = "series", "Number series"

_HINTS = "series sample reading price signal sequence array arr num number value sort sorted average"
_LEVEL = Layer("expected", Tone.EXPECTED, Stroke.DASHED, 2, z=5)
_MOST_BARS, _MOST_MARKS, _WIDTH = 60, 500, 24.0
_BARS, _TEXT = 3.0, 1.1
"""Heights."""

Series = Side[Sequence[Value]]


def fit(evidence: Evidence) -> float:
    given = max((len(side.data) for side in evidence.once(_inputs)), default=0)
    wanted = len(_read(Found("", evidence.expected)) or ())
    if max(given, wanted) < 3:
        return 0.15 * bool(given)
    if not given and any(isinstance(part.value, Node) for part in evidence.arguments):
        return 0.15  # The picture would leave the input out.
    # A result that is a series says more than an input that happens to be one.
    plain = evidence.expected is ABSENT or is_number(evidence.expected) or wanted
    return (0.25 if plain else 0.1) + 0.1 * bool(given and wanted) + 0.2 * evidence.hint(_HINTS)


def variables(evidence: Evidence) -> list[str]:
    return sides.choices(evidence, _read)


def draw(evidence: Evidence) -> Picture:
    expected, own = sides.results(evidence, _read)
    given = evidence.once(_inputs)
    rows = [*given, *filter(None, (expected, own))]
    if not any(row.data for row in rows):
        return Picture(NAME)
    odd: dict[str, list[int]] = {}
    fault = ""
    if expected and own and sides.compared(expected, own):
        odd["actual"], odd["expected"] = _differences(own.data, expected.data)
        fault = _fault(own.data, expected.data, odd["actual"], odd["expected"])
    pitch = _WIDTH / max(8, *(len(row.data) for row in rows))
    outputs = [row for row in rows if row.role != "input"]
    shapes: list[Shape] = []
    for number, row in enumerate(rows):
        alike = [row] if row.role == "input" else outputs
        chart = _Chart(row, alike, pitch, number * (_BARS + 2 * _TEXT + 0.5))
        shapes += chart.shapes(odd.get(row.role, []))
        if row is own and expected and len(row.data) == len(expected.data):
            shapes += [chart.level(i, expected.data[i]) for i in odd.get("actual", [])[:_MOST_BARS]]
        shapes += chart.in_hand(evidence)
    if not outputs and evidence.mentions("index position"):
        chart = _Chart(rows[0], rows[:1], pitch, 0)
        shapes += chart.answers(evidence.expected, evidence.actual)
    return Picture(NAME, shapes, sides.caption(evidence, own, fault), y_down=True, axes=False)


def _inputs(evidence: Evidence) -> list[Series]:
    # The rows of a table are records, and not a series each.
    whole = (found for found in evidence.inputs(1) if len(found.path) == 1 or type(found.path[1]) is not int)
    return list(sides.readable("input", whole, lambda found: _read(found) or None))[:3]


def _read(found: Found) -> Sequence[Value] | None:
    """None stands for a gap."""
    node = found.value
    if is_sequence(node) and all(item is None or is_number(item) for item in node.items):
        return node.items
    return None


def _differences(got: Sequence[Value], wanted: Sequence[Value]) -> tuple[list[int], list[int]]:
    if len(got) == len(wanted):
        places = [i for i, pair in enumerate(zip(got, wanted, strict=True)) if not same(*pair)]
        return places, places
    changes = [chunk for chunk in chunks(got, wanted, budget=40_000) if not chunk.equal]
    return [i for chunk in changes for i in chunk.left], [i for chunk in changes for i in chunk.right]


def _fault(got: Sequence[Value], wanted: Sequence[Value], extra: list[int], missing: list[int]) -> str:
    if len(got) != len(wanted):
        said = [
            f"{plural(len(got), 'value')}, expected {len(wanted):,}",
            sides.listing("not expected:", [label_text(got[i]) for i in extra[:4]]) if len(extra) < 4 else "",
            sides.listing("missing:", [label_text(wanted[i]) for i in missing[:4]])
            if len(missing) < 4
            else "",
        ]
        return "; ".join(filter(None, said))
    if not extra:
        return ""
    first = f"[{extra[0]}] is {label_text(got[extra[0]])}, expected {label_text(wanted[extra[0]])}"
    return first if len(extra) == 1 else f"{len(extra):,} of {len(got):,} differ: {first}"


class _Chart:
    def __init__(self, side: Series, alike: list[Series], pitch: float, top: float) -> None:
        self._side, self._pitch, self._top = side, pitch, top
        self._barred = pitch >= _WIDTH / _MOST_BARS
        low, high = extremes(item for row in alike for item in row.data if is_number(item))
        low, self._high = (min(low, 0), max(high, 0)) if self._barred else (low, high)
        self._per_unit = (self._high - low) / _BARS or 1
        self._floor = top + _TEXT + _BARS

    def shapes(self, odd: list[int]) -> Iterator[Shape]:
        side = self._side
        yield looks.heading(
            side.role, side.title + ("" if side.data else ": empty"), 0, self._top, _WIDTH, _TEXT
        )
        if self._barred:
            yield Shape("axis", looks.RULE, Form.PATH, ((0, self._y(0)), (_WIDTH, self._y(0))))
            for index, item in enumerate(side.data):
                yield from self._bar(index, item, index in odd)
            return
        points = [self._point(i, item) for i, item in enumerate(side.data) if item is not None]
        line = Layer(side.role, looks.TONES[side.role])
        yield Shape(side.role, line, Form.PATH, points, detail=side.title, value=side.found.value)
        mark = (
            looks.CROSS if side.role == "actual" else replace(looks.MISSING, marker=Marker.DIAMOND, width=1)
        )
        for index in odd[:_MOST_MARKS]:
            detail = f"[{index}] = {label_text(side.data[index])}"
            yield Shape("differs", mark, Form.MARK, [self._point(index, side.data[index])], detail=detail)

    def level(self, index: int, wanted: Value) -> Shape:
        y = self._y(wanted)
        return Shape("level", _LEVEL, Form.PATH, ((index * self._pitch, y), ((index + 1) * self._pitch, y)))

    def in_hand(self, evidence: Evidence) -> Iterator[Shape]:
        hand, name = evidence.in_hand(), self._side.found.name
        used = [index for held, index in evidence.code.subscripts if held == name]
        if self._side.role == "input":
            used += [index for index in ("i", "lo", "hi") if index not in used]
        places: dict[int, list[str]] = {}
        for index in used:
            if type(at := hand.get(index)) is int and 0 <= at < len(self._side.data):
                places.setdefault(at, []).append(index)
        for at, names in places.items():
            yield Shape("in_hand", looks.IN_HAND, Form.BOX, self._column(at), ", ".join(names))

    def answers(self, expected: Value, actual: Value) -> Iterator[Shape]:
        """Where the result is a position in the series."""
        for role, at in (("expected", expected), ("actual", actual)):
            if type(at) is int and 0 <= at < len(self._side.data) and (role == "actual" or at != actual):
                layer = replace(
                    looks.cell_layer(role, expected is not ABSENT and expected != actual), width=3
                )
                yield Shape(f"{role}_position", layer, Form.BOX, self._column(at), detail=f"{role}: {at}")

    def _bar(self, index: int, item: Value, differs: bool) -> Iterator[Shape]:
        side, pitch = self._side, self._pitch
        left, right = (index + 0.1) * pitch, (index + 0.9) * pitch
        detail = f"{side.found.name}[{index}] = {label_text(item)}"
        yield Shape(
            side.role,
            looks.cell_layer(side.role, differs),
            Form.BOX,
            ((left, self._y(0)), (right, self._y(item))),
            detail=detail,
            value=side.found.value,
            key=("bar", index, sides.identity(item)) if side.role in ("actual", "working") else None,
            facts={"index": index, "number": to_json(item), "differs": differs},
            handle=BarHandle((*side.found.path, index), per_unit=self._per_unit)
            if side.role == "input"
            else None,
        )
        layer = replace(looks.CENTRED, text=Tone.INK) if differs else looks.CENTRED
        corners = ((index * pitch, self._floor + 0.1), ((index + 1) * pitch, self._floor + _TEXT))
        yield Shape("number", layer, Form.BOX, corners, label_text(item), detail)

    def _column(self, index: int) -> tuple[Point, Point]:
        return (index * self._pitch, self._top + _TEXT), ((index + 1) * self._pitch, self._floor + _TEXT)

    def _point(self, index: int, item: Value) -> Point:
        return (index + 0.5) * self._pitch, self._y(item)

    def _y(self, item: Value) -> float:
        return self._top + _TEXT + (self._high - (real(item) if is_number(item) else 0)) / self._per_unit
