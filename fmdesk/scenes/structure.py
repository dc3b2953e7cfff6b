"""Any values at all: input, expected and actual as nested cells, with the differences marked."""

from functools import cache

from fmdesk.diff.values import counterparts
from fmdesk.geometry.numbers import label_text
from fmdesk.model.shape import Form, Layer, Picture, Shape, Tone
from fmdesk.scenes import looks, sides
from fmdesk.scenes.evidence import Evidence
from fmdesk.values.nodes import ABSENT, Node, Value, same
from fmdesk.values.text import shown_entries, value_text

NAME, TITLE = "structure", "Structure"

_HEADING = looks.HEADINGS["input"]
_FRAME = Layer("", Tone.FAINT)

# In widths of one character.
_ROW, _GAP, _COLUMN = 2.4, 0.6, 24
_MOST_ITEMS, _MOST_CELLS, _DEPTH = 24, 150, 4


def fit(evidence: Evidence) -> float:
    return 0.2


def variables(evidence: Evidence) -> list[str]:
    return list(dict.fromkeys(name for name, value in evidence.state.variables() if isinstance(value, Node)))


def draw(evidence: Evidence) -> Picture:
    expected, actual = evidence.expected, evidence.actual
    compared = expected is not ABSENT and actual is not ABSENT
    given = _Column("input", 0)
    for part in evidence.arguments:
        given.section(part.name, part.value, part.value)
        given.step_aside()
    if not evidence.arguments:
        given.heading("no arguments")
        given.step_aside()
    wanted = _Column("expected", 0, given.bottom + _ROW / 2)
    wanted.section(
        "expected" if expected is not ABSENT else "expected: unknown",
        expected,
        actual if compared else expected,
    )
    got = _Column("actual", wanted.right + 3, given.bottom + _ROW / 2)
    chosen = [(name, value) for name, value in evidence.state.variables() if name == evidence.variable][:1]
    if actual is not ABSENT or not (chosen or evidence.in_hand()):
        got.section(
            "actual" if actual is not ABSENT else "no result", actual, expected if compared else actual
        )
    for name, value in chosen or (evidence.in_hand().items() if actual is ABSENT else ()):
        got.section(name, value, value)
    shapes = given.shapes + wanted.shapes + got.shapes
    fault = sides.first_difference(actual, expected) if compared and not same(actual, expected) else ""
    return Picture(NAME, shapes, sides.caption(evidence, None, fault), y_down=True, axes=False)


class _Column:
    def __init__(self, role: str, left: float, top: float = 0) -> None:
        self.shapes: list[Shape] = []
        self.right = left
        self._role, self._left = role, left
        self._counterparts = cache(counterparts)  # A value may hold one long part many times.
        self._top = self._row_top = self.bottom = top

    def heading(self, text: str) -> None:
        self._cell("heading", _HEADING, text, self._left, self._top)
        self._top += _ROW

    def step_aside(self) -> None:
        """Put the next section beside this one, or on a new row once the row is full."""
        self.bottom = max(self.bottom, self._top)
        full = self.right > 2 * _COLUMN
        self._row_top = self.bottom if full else self._row_top
        self._left = self.right = 0 if full else self.right + 2
        self._top = self._row_top

    def section(self, title: str, value: Value, other: Value) -> None:
        self.heading(title)
        if value is not ABSENT:
            self._top = self._place(value, other, self._left, self._top, _DEPTH)[1] + _GAP

    def _cell(self, role: str, layer: Layer, text: str, x: float, y: float, value: Value = ABSENT) -> float:
        right = x + len(text) + 1.2
        key = ("cell", x - self._left, y, text) if role == "actual" else None
        facts = {"differs": layer in (looks.WRONG, looks.MISSING)}
        self.shapes.append(
            Shape(role, layer, Form.BOX, ((x, y), (right, y + _ROW)), text, value=value, key=key, facts=facts)
        )
        self.right = max(self.right, right)
        return right

    def _place(self, value: Value, other: Value, x: float, y: float, depth: int) -> tuple[float, float]:
        """Lay a value out from its top left corner, and give its bottom right one."""
        differs = not same(value, other)
        alike = isinstance(other, Node) and isinstance(value, Node) and other.kind == value.kind
        # A small container is opened up only to show which part of it differs.
        whole = not isinstance(value, Node) or _is_one_cell(value, depth, differs and alike)
        if whole or not isinstance(value, Node) or len(self.shapes) > _MOST_CELLS:
            layer = looks.cell_layer(self._role, differs)
            return self._cell(self._role, layer, value_text(value, _COLUMN + 6), x, y, value), y + _ROW
        entries = list(zip(range(_MOST_ITEMS), shown_entries(value), strict=False))
        against = self._counterparts(value, other) if differs and alike and isinstance(other, Node) else None
        cursor, top, right, bottom = x + _GAP, y + _GAP, x, y + _GAP
        for position, (key, item) in entries:
            simple = not value.keys and (not isinstance(item, Node) or _is_one_cell(item, depth - 1))
            if position and (not simple or cursor + len(value_text(item, _COLUMN)) > self._left + _COLUMN):
                cursor, top = x + _GAP, bottom + _GAP
            if value.keys:
                cursor = self._cell("key", _HEADING, label_text(key, 14), cursor, top)
            opposite = against[position] if against else ABSENT if differs else item
            cursor, end = self._place(item, opposite, cursor, top, depth - 1)
            cursor += _GAP
            right, bottom = max(right, cursor), max(bottom, end)
        if len(value.items) > len(entries):
            right = max(
                right, self._cell("more", _HEADING, f"{len(value.items) - len(entries):,} more", x, bottom)
            )
            bottom += _ROW
        self.shapes.append(
            Shape("container", _FRAME, Form.BOX, ((x, y), (right, bottom + _GAP)), value=value)
        )
        self.right = max(self.right, right)
        return right, bottom + _GAP


def _is_one_cell(node: Node, depth: int, opened: bool = False) -> bool:
    return not node.items or depth <= 0 or (not opened and depth < _DEPTH and len(value_text(node, 24)) < 24)
