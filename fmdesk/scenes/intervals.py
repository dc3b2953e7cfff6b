"""Intervals on a line: the input, the expected result and the actual one, in bands over one scale."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from fmdesk.geometry.figures import BOX, Axis, Extent, Layout, atoms
from fmdesk.geometry.names import hinted
from fmdesk.geometry.numbers import extremes, is_number, label_text, number_text, real
from fmdesk.geometry.paths import Found, Path, follow
from fmdesk.model.shape import Form, Layer, Picture, Shape, Stroke, Tone
from fmdesk.scenes import looks, sides
from fmdesk.scenes.evidence import Evidence
from fmdesk.scenes.handles import SpanHandle
from fmdesk.scenes.sides import Side
from fmdesk.values.nodes import DICT, OBJECT, Node, Number, Value
from fmdesk.values.plain import to_json

NAME, TITLE = "intervals", "Intervals"

_HINTS = (
    "interval span booking meeting slot shift reservation schedule period ranges busy overlap overlapping"
)
_STARTS, _ENDS = (
    "start begin lo low from first open since left",
    "end stop hi high to last close until finish right",
)
_SIZES = "duration length size len"
_GUIDE = Layer("", Tone.DIFFERS, Stroke.DOTTED, opacity=0.7)
_WIDTH, _MOST_LANES, _MOST_SHOWN = 18, 12, 2000


class Span(NamedTuple):
    ends: tuple[Number, Number]
    name: str
    value: Value
    handle: SpanHandle

    @property
    def text(self) -> str:
        low, high = map(number_text, self.ends)
        return f"{low} to {high}" if "-" in low + high else f"{low}–{high}"


def fit(evidence: Evidence) -> float:
    given = evidence.once(_inputs)
    spans = [span for side in given for span in side.data[:40]]
    if not spans or sum(real(span.ends[0]) <= real(span.ends[1]) for span in spans) < 0.75 * len(spans):
        return 0
    named = hinted(spans[0].handle.layout.x.first[-1], _STARTS)
    rising = len(spans) > 2 and all(real(span.ends[0]) < real(span.ends[1]) for span in spans)
    upright = all(real(span.ends[0]) <= real(span.ends[1]) for span in spans)
    return min(0.84, 0.15 * upright + 0.4 * named + 0.25 * rising + 0.6 * evidence.hint(_HINTS))


def variables(evidence: Evidence) -> list[str]:
    return sides.choices(evidence, _read)


def draw(evidence: Evidence) -> Picture:
    expected, own = sides.results(evidence, _read)
    bands = [*evidence.once(_inputs), *filter(None, (expected, own))]
    if not any(band.data for band in bands):
        return Picture(NAME)
    odd: dict[str, list[int]] = {}
    faults = []
    if expected and own and sides.compared(expected, own):
        for one, other, title in ((own, expected, "not expected:"), (expected, own, "missing:")):
            odd[one.role] = sides.unmatched([s.ends for s in one.data], [s.ends for s in other.data])
            faults.append(sides.listing(title, [one.data[i].text for i in odd[one.role]]))
    low, high = extremes(end for band in bands for span in band.data for end in span.ends)
    line = _Line(low, high if high > low else low + max(1, abs(low) / 1e6))
    hand = {sides.identity(value) for value in evidence.in_hand().values() if isinstance(value, Node)}
    hand |= {
        (a, b)
        for a in evidence.in_hand().values()
        for b in evidence.in_hand().values()
        if is_number(a) and is_number(b)
    }
    shapes = list(line.ticks())
    for band in bands:
        shapes += line.band(band, set(odd.get(band.role, ())), hand if band.role == "input" else set())
    if expected and own:
        wrong = {
            end for side in (expected, own) for i in odd.get(side.role, ())[:6] for end in side.data[i].ends
        }
        both = {e for s in expected.data for e in s.ends} & {e for s in own.data for e in s.ends}
        shapes += [line.guide(end) for end in sorted(wrong - both, key=real)]
    cut = any(len(band.data) > _MOST_SHOWN for band in bands)
    notes = [f"Only the first {_MOST_SHOWN:,} intervals of a list are drawn."] if cut else []
    return Picture(NAME, shapes, sides.caption(evidence, own, *faults), notes=notes, y_down=True, axes=False)


def _inputs(evidence: Evidence) -> list[Side[list[Span]]]:
    return list(sides.readable("input", evidence.inputs(1), lambda found: _read(found) or None))[:4]


def _read(found: Found) -> list[Span] | None:
    node = found.value
    if not isinstance(node, Node):
        return None
    alone = (len(node.items) == 2 and all(map(is_number, node.items))) or node.kind == OBJECT
    entries: list[tuple[Path, Value]] = (
        [((), node)] if alone else [((key,), item) for key, item in node.entries()]
    )
    if not entries:
        return []
    reading = _reading(entries[0][1])
    spans = []
    for path, item in entries:
        ends = reading.x.span(item) if reading and isinstance(item, Node) else None
        if not reading or not ends:
            return None
        ident = (
            follow(item, reading.ident) if reading.ident else path[0] if path and node.kind == DICT else ""
        )
        handle = SpanHandle((*found.path, *path), reading, listed=not alone)
        spans.append(Span(ends, label_text(ident, 12) if ident != "" else "", item, handle))
    return spans


def _reading(item: Value) -> Layout | None:
    fields = list(atoms(item, 1)) if isinstance(item, Node) else []
    numbers = [path for path, atom in fields if is_number(atom)]
    name = next((path for path, atom in fields if isinstance(atom, str)), ())
    starts, ends, sizes = (
        [path for path in numbers if hinted(path[-1], h)] for h in (_STARTS, _ENDS, _SIZES)
    )
    if starts and (ends or sizes):
        axis = Axis(Extent.ENDS if ends else Extent.START_SIZE, starts[0], (ends or sizes)[0])
    elif 2 <= len(numbers) <= len(fields) <= 3 and isinstance(item, Node) and not item.keys:
        axis = Axis(Extent.ENDS, numbers[0], numbers[1])
    else:
        return None
    return Layout(BOX, axis, axis, name)


class _Line:
    """Across, the program's own numbers. Down, rows as tall as suits the line's length."""

    def __init__(self, low: float, high: float) -> None:
        self._low, self._high = low, high
        self._row = (high - low) / _WIDTH or 1
        self._top = 0.2 * self._row

    def ticks(self) -> Iterator[Shape]:
        row = self._row
        power = 10.0 ** math.floor(math.log10(max(2 * row, 1e-300)))
        step = next(power * m for m in (1, 2, 5, 10) if power * m >= 1.6 * row or m == 10)
        step = max(step, 1) if self._high - self._low >= 3 else step
        yield Shape("axis", looks.RULE, Form.PATH, ((self._low, 0), (self._high, 0)))
        for count in range(math.ceil(self._low / step), math.floor(self._high / step) + 1)[:16]:
            x = count * step
            yield Shape("axis", looks.RULE, Form.PATH, ((x, -0.2 * row), (x, 0)))
            yield Shape(
                "tick", looks.CENTRED, Form.BOX, ((x - row, -row), (x + row, -0.2 * row)), f"{x:.10g}"
            )

    def band(self, side: Side[list[Span]], odd: set[int], hand: set[object]) -> Iterator[Shape]:
        row, role = self._row, side.role
        title = side.title + ("" if side.data else ": none")
        yield looks.heading(role, title, self._low, self._top, _WIDTH * row, 0.9 * row)
        # An input keeps its row, so that it stays under the pointer while it is dragged.
        own_rows = role == "input" and len(side.data) <= 8
        reaches: list[float] = []
        for position, span in enumerate(side.data[:_MOST_SHOWN]):
            left, right = sorted(map(self._place, span.ends))
            free = (lane for lane, reach in enumerate(reaches) if reach < left and not own_rows)
            lane = next(free, len(reaches) if len(reaches) < _MOST_LANES else position % _MOST_LANES)
            reaches[lane : lane + 1] = [max([right, *reaches[lane : lane + 1]])]
            y = self._top + (lane + 1) * row
            corners = ((self._place(span.ends[0]), y), (self._place(span.ends[1]), y + 0.82 * row))
            text, differs = f"{span.name} {span.text}".strip(), position in odd
            fits = right - left >= 0.26 * row * len(text)
            yield Shape(
                role,
                looks.cell_layer(role, differs),
                Form.BOX,
                corners,
                text if fits else "",
                f"{side.title}: {text}",
                span.value,
                key=("interval", span.ends) if role in ("actual", "working") else None,
                facts={"interval": list(map(to_json, span.ends)), "differs": differs},
                handle=span.handle if role == "input" else None,
            )
            if not fits and len(side.data) <= 30:
                reaches[lane] = right + row * (0.3 * len(text) + 0.2)
                yield looks.heading(role, text, right + 0.15 * row, y, reaches[lane] - right, 0.82 * row)
            if hand and (span.ends in hand or sides.identity(span.value) in hand):
                yield Shape("in_hand", looks.IN_HAND, Form.BOX, corners)
        self._top += (max(len(reaches), 1) + 1.2) * row

    def guide(self, end: Number) -> Shape:
        x = self._place(end)
        return Shape("guide", _GUIDE, Form.PATH, ((x, 0), (x, self._top - 0.3 * self._row)))

    def _place(self, end: Number) -> float:
        """An endless interval runs just off the line."""
        if end in (math.inf, -math.inf):
            return self._high + self._row if end == math.inf else self._low - self._row
        return real(end)
