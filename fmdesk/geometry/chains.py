"""Tells whether listed points are loose, a path, a ring, or a table of vertices for other rows."""

from collections.abc import Iterator, Sequence

from fmdesk.geometry import names
from fmdesk.geometry.clues import Clues, Reading, slots_of
from fmdesk.geometry.figures import (
    PATH,
    POINT,
    RING,
    SEGMENT,
    TRIANGLE,
    Layout,
    is_outline,
)
from fmdesk.geometry.names import forms_named, hinted
from fmdesk.geometry.paths import follow
from fmdesk.geometry.schema import EACH, GEOJSON, MANY, NUMBER, RECORD, Part, is_tag
from fmdesk.values.nodes import OBJECT, SET, Value

_ASKED = names.QUERY_WORDS + " pair"


def chain_of(holder: Part, layout: Layout, clues: Clues, has_extras: bool) -> tuple[str, str] | None:
    """Whether a list of points is a ring or a path, and why."""
    tags = [step.text.lower() for step in holder.pattern if is_tag(step)]
    if tags and tags[-1] in GEOJSON:
        return None if "point" in tags[-1] else (PATH if "string" in tags[-1] else RING, "")
    if holder.nodes[0].kind in (SET, OBJECT) or holder.nodes[0].keys:
        return None
    scores, reasons = {POINT: 0.3 + has_extras, RING: 0.1 * bool(holder.holder), PATH: 0.0}, dict[str, str]()

    def add(forms: Sequence[str], weight: float, reason: str) -> None:
        for form in [RING if form == TRIANGLE else form for form in forms if form in (*scores, TRIANGLE)][:1]:
            scores[form] += weight
            reasons.setdefault(form, reason)

    lists = [points for one in holder.nodes if (points := layout.vertices(one))]
    long = [points for points in lists if len(points) > 3]
    if long and all(points[0] == points[-1] for points in long):
        add([RING], 3 if len(long) > 1 else 2.4, "")
    elif long and all(map(is_outline, long)):
        add([RING], min(1.6, 0.4 * sum(len(points) - 3 for points in long)), "it never crosses itself")
    elif sum(map(is_outline, long)) < 0.5 * len(long):
        scores[RING] -= 0.5
    by_shape, own = scores[RING] if scores[RING] < 2.4 else 0, forms_named(holder.name)
    # `points` is what many a polygon is called.
    add(
        own[::-1],
        0.7
        if own == (POINT,) and hinted(holder.name, "point pt waypoint coord coordinate vertices vert")
        else 2.5,
        "",
    )
    for name in clues.usage.holder_names(holder.pattern)[:3]:
        if name != holder.name and POINT not in forms_named(name):
            add(forms_named(name), 0.8, f"the program calls it {name}")
    said = names.said_of(holder.name, clues.said) if holder.name else ""
    root = holder.root
    others = {form for one in root.walk() if one.name != holder.name for form in forms_named(one.name)}
    forms = [form for form in forms_named(said or clues.said) if said or form not in others]
    joined = [form for form in forms if form in (RING, PATH, TRIANGLE)]
    # "The vertices of a polygon" is a ring, and "points and their hull" is not.
    if joined and POINT in forms and forms[0] == POINT and not hinted(said or clues.said, "vertex vertices"):
        joined = joined if " of a" in (said or clues.said)[:70] else [POINT]
    # What the contract says of no list by name may be said of another one.
    rivals = sum(one.kind == MANY and one.parts[0].kind == RECORD for one in root.walk()) > 1
    is_late = not set(joined[:1]) <= set(forms_named(clues.said.split(". ")[0]))
    if joined or not (clues.chain and hinted(clues.said, "vertex vertices")):
        add(
            joined or forms,
            2.6 if said else 1 if rivals or is_late else 2,
            "the contract says so",
        )
    if EACH not in holder.pattern and any(_is_looked_up(one, holder, clues) for one in root.walk()):
        add([POINT], 3, "")
    if holder.name in clues.one_by_one:
        add([POINT], 2, "")
    if hinted(holder.name, names.QUERY_WORDS) and not own:
        add([POINT], 0.8, "")
    is_called_ring = scores[RING] > by_shape
    if walks := clues.usage.walks(holder.pattern):
        beside, round_, rest = walks
        if beside > 0.6 and rest < 0.6 * beside:
            add([RING if round_ > 0.5 else PATH], 1.6, "the program goes along its edges")
            add([PATH if round_ > 0.5 else RING], 1, "")
            if round_ <= 0.5 and not is_called_ring and scores[RING] > scores[PATH]:
                return None  # It looks like a ring and is walked like a path, so it is claimed for neither.
        elif beside < rest + 0.15:
            add([POINT], 0.8, "")
    elif clues.usage and long:
        add([POINT], 1.5 * clues.usage.is_used((*holder.pattern, EACH, *layout.x.first)), "")
    if clues.chain:
        add([clues.chain], 1.5, "")
    best = max(scores, key=scores.__getitem__)
    return None if best == POINT else (best, reasons.get(best, ""))


def _shifted(position: Value, base: int) -> Value:
    return position - base if type(position) is int else position if isinstance(position, str) else None


def _is_looked_up(row: Part, table: Part, clues: Clues) -> bool:
    """Whether the row is a list of positions, which makes the points a table and not a ring."""
    if not row.holder or not row.parts or row.pattern[: len(table.pattern)] == table.pattern:
        return False
    return all(clues.usage.has("index", one.pattern) for one in row.parts) and not hinted(row.name, _ASKED)


def indexed_figures(schema: Part, found: Sequence[Reading], clues: Clues) -> Iterator[Reading]:
    """Faces and edges that are lists of positions in a table of vertices."""
    parts = {part.pattern: part for part in schema.walk()}
    taken = {slot for reading in found for slot in slots_of(reading)}
    for reading in found:
        table = parts[reading.pattern].holder if reading.layout.form == POINT else None
        if not table or table.holder or EACH in table.pattern:
            continue
        keys = {
            fixture: range(len(node.items)) if not node.keys else node.keys
            for fixture, node in zip(table.fixtures, table.nodes, strict=True)
        }
        for part in parts.values():
            inner = part.parts
            # An edge may have a weight or a name after its ends.
            ends = [one for one in inner if clues.usage.has("index", one.pattern) or one.kind != NUMBER]
            inner = inner[:2] if len(inner) == 3 and ends == inner[:2] else inner
            if (
                part.kind not in (MANY, RECORD)
                or not inner
                or any(one.parts or one.pattern in taken for one in inner)
            ):
                continue
            forms = forms_named(f"{part.name} {names.said_of(part.name, clues.said)}")
            named = hinted(part.name, "face edge loop tri cell idx index indices") or bool(
                {RING, PATH, TRIANGLE, SEGMENT} & set(forms)
            )
            used = all(clues.usage.has("index", one.pattern) for one in inner) or bool(table.nodes[0].keys)
            held: list[tuple[int, Value]] = [
                pair for one in inner for pair in zip(one.fixtures, one.values, strict=True)
            ]
            fits = [all(_shifted(value, base) in keys.get(f, ()) for f, value in held) for base in (0, 1)]
            by = reading.layout.ident
            ids = {
                (f, follow(row, by))
                for f, node in zip(table.fixtures, table.nodes, strict=True)
                for row in node.items
            }
            by = by if by and part.holder and ids.issuperset(held) else ()
            if (by or any(fits)) and (
                named or ((used or by) and part.holder and not hinted(part.name, _ASKED))
            ):
                short = len(inner) == 2 or max(len(node.items) for node in part.nodes) < 3
                is_open = (
                    short
                    or PATH in forms
                    or (by and not {RING, TRIANGLE} & set(forms) and not hinted(part.name, "face tri"))
                )
                layout = reading.layout._replace(form=PATH if is_open else RING, ident=())
                base = int(not by and (not fits[0] or (fits[1] and "1-based" in clues.said)))
                why = f"it holds positions in {table.name or 'the list of points'}"
                yield Reading(
                    part.pattern,
                    layout,
                    why,
                    table=table.pattern,
                    ends=2 if short else None,
                    base=base,
                    by=by,
                )
