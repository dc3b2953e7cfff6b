"""Layouts as the user states them, such as `circle:id,x,y,r`. What the user said always wins."""

from collections.abc import Iterator

from fmdesk.geometry.clues import Reading
from fmdesk.geometry.figures import (
    BOX,
    CIRCLE,
    PATH,
    POINT,
    RING,
    SEGMENT,
    TRIANGLE,
    Axis,
    Extent,
    Layout,
    atoms,
)
from fmdesk.geometry.numbers import is_number
from fmdesk.geometry.paths import Path
from fmdesk.geometry.schema import MANY, RECORD, UNION, Part, describe, untagged
from fmdesk.geometry.spellings import Spelling, flat, opened
from fmdesk.model.errors import FormatError
from fmdesk.values.nodes import Node, Value

VALUES, AUTO, SKIP = "values", "auto", "_"
"""Not geometry; read as well as can be, which adds a variable as a layer; a field that is not drawn."""
FORMS = {
    POINT: ("x,y",),
    BOX: ("x0,y0,x1,y1", "x,y,w,h", "x,y,size", "cx,cy,hw,hh", "cx,cy,half", "cx,cy,w,h", "cx,cy,size"),
    CIRCLE: ("x,y,r", "x,y,d"),
    SEGMENT: ("x0,y0,x1,y1",),
    "capsule": ("x0,y0,x1,y1,r",),
    "ray": ("x,y,dx,dy",),
    TRIANGLE: ("x0,y0,x1,y1,x2,y2",),
    PATH: ("x,y",),
    RING: ("x,y",),
}
"""The fields that each form can be made of. The first are taken where none are stated."""
WHY = "you said so"

_ALIASES = {
    "x0": "minx xmin left ax",
    "y0": "miny ymin bottom ay",
    "x1": "maxx xmax right bx",
    "y1": "maxy ymax top by",
    "x": "lon lng",
    "y": "lat",
    "w": "width",
    "h": "height",
    "r": "radius",
    "d": "diameter",
    "size": "s side",
    "id": "name",
    RING: "polygon",
    PATH: "line polyline",
    BOX: "rect",
}
_CANONICAL = {alias: name for name, aliases in _ALIASES.items() for alias in aliases.split()}


def parse(text: str) -> tuple[str, list[str]]:
    """The form, and what each field of a row is."""
    form, _, listed = (part.strip().lower() for part in text.partition(":"))
    form = _CANONICAL.get(form, form)
    if form in (VALUES, AUTO):
        return form, []
    if form not in FORMS:
        raise FormatError(f"no form {form!r}; choose from {', '.join([*FORMS, VALUES, AUTO])}")
    roles = [one.strip() or SKIP for one in (listed or FORMS[form][0]).split(",")]
    roles = [_CANONICAL.get(role.replace("_", ""), role) for role in roles]
    if "x2" in roles and "x0" not in roles:
        roles = [f"{r[0]}{int(r[1]) - 1}" if r in ("x1", "y1", "x2", "y2", "x3", "y3") else r for r in roles]
    if form == CIRCLE or (form == BOX and "x" not in roles and "x1" not in roles and "cx" not in roles):
        roles = [{"cx": "x", "cy": "y", "x0": "x", "y0": "y"}.get(role, role) for role in roles]
    stated = sorted(role for role in roles if role not in (SKIP, "id"))
    options = [one.split(",") for one in FORMS[form]]
    if (
        not any(stated in (sorted(one), sorted([*one, "dx", "dy"])) for one in options)
        or roles.count("id") > 1
    ):
        raise FormatError(
            f"a {form} has the fields {' or '.join(FORMS[form])}; others are id, or _ to leave out"
        )
    return form, roles


def layout_of(form: str, roles: list[str], paths: list[Path]) -> Layout:
    at = dict(zip(roles, paths, strict=False))
    axes = []
    for name, size, half in (("x", "w", "hw"), ("y", "h", "hh")):
        first = at.get(name) or at.get(f"{name}0") or at[f"c{name}"]
        if f"{name}1" in at:
            axes.append(Axis(Extent.ENDS, first, at[f"{name}1"]))
        elif second := at.get(half) or at.get("half"):
            axes.append(Axis(Extent.CENTRE_HALF, first, second))
        elif second := at.get(size) or at.get("size"):
            axes.append(Axis(Extent.CENTRE_SIZE if "cx" in at else Extent.START_SIZE, first, second))
        else:
            axes.append(Axis(Extent.POINT, first))
    heading, third = (tuple(at[role] for role in pair if role in at) for pair in (("dx", "dy"), ("x2", "y2")))
    form = {"capsule": SEGMENT, "ray": POINT}.get(form, form)
    return Layout(
        form, axes[0], axes[1], at.get("id", ()), at.get("r") or at.get("d", ()), heading, third, "d" in at
    )


def text_of(layout: Layout, row: Value) -> str:
    """The reverse of `parse` and `layout_of`."""
    x, y = layout.x, layout.y
    square = x.second == y.second
    first, second = {
        Extent.POINT: ("x y", "_ _"),
        Extent.ENDS: ("x0 y0", "x1 y1"),
        Extent.START_SIZE: ("x y", "size size" if square else "w h"),
        Extent.CENTRE_HALF: ("cx cy", "half half" if square else "hw hh"),
        Extent.CENTRE_SIZE: ("cx cy", "size size" if square else "w h"),
    }[x.extent]
    paths = [x.first, y.first, x.second, y.second, layout.ident, layout.radius]
    roles = dict(
        zip(paths, [*first.split(), *second.split(), "id", "d" if layout.is_diameter else "r"], strict=True)
    )
    roles |= dict(zip(layout.heading, ("dx", "dy"), strict=False)) | dict(
        zip(layout.third, ("x2", "y2"), strict=False)
    )
    form = "capsule" if layout.form == SEGMENT and layout.radius else layout.form
    listed = ",".join(roles.get(path, SKIP) for path, _ in atoms(row))
    return f"{form}:{listed}".rstrip(",_")


def rows_in(part: Part) -> Iterator[Part]:
    """The outermost records that hold no list of further rows."""
    if part.kind == RECORD and not any(one.kind in (MANY, UNION) for one in part.walk()):
        yield part
    else:
        for inner in part.parts:
            yield from rows_in(inner)


def stated_readings(text: str, pattern: Path, values: list[Value]) -> tuple[list[Reading], list[Spelling]]:
    """For the values that stand at a pattern. A list with more numbers than the layout is taken as flat."""
    form, roles = parse(text)
    if not roles:
        return [], []
    part, chained = describe(values), form in (PATH, RING)
    spellings = [
        flat(one.pattern, len(roles))
        for one in part.walk()
        if (lists := [node.items for node in one.nodes if not node.keys])
        and all(len(items) % len(roles) == 0 and all(map(is_number, items)) for items in lists)
        and max(map(len, lists)) > len(roles)
        and (chained or not one.holder)
    ]
    part = describe([opened(value, spellings) for value in values])
    readings = []
    for row in rows_in(part):
        paths = [path for path, _ in atoms(row.nodes[0])]
        if len(paths) >= len(roles):
            layout = layout_of(form, roles, paths)
            place = row.holder if chained else row
            if place and any(layout.figure(node) for node in place.nodes):
                readings.append(Reading((*pattern, *place.pattern), layout, WHY))
        if chained and not row.holder and all(isinstance(item, Node) for item in row.nodes[0].items):
            paths = [path for path, _ in atoms(row.nodes[0].items[0])]  # Two points look like one record.
            if len(paths) >= len(roles):
                readings.append(Reading((*pattern, *row.pattern), layout_of(form, roles, paths), WHY))
    return readings, [one._replace(pattern=(*pattern, *untagged(one.pattern))) for one in spellings]
