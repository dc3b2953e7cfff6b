"""Tells whether listed points are loose, a path, a ring, or a table of vertices for other rows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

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
from fmdesk.geometry.paths import Path, follow
from fmdesk.geometry.schema import EACH, GEOJSON, MANY, RECORD, Part, is_tag
from fmdesk.model.shape import Point
from fmdesk.values.nodes import OBJECT, SET, Value

_ASKED = names.QUERY_WORDS + " pair"
_VERTICES = "point pt waypoint coord coordinate vertices vert"
_WALKED = "the program goes along its edges"
_APART = "each is taken by itself"
_SAID = "the contract says so"


class _Vote(NamedTuple):
    form: str
    weight: float
    reason: str = ""


def chain_of(holder: Part, layout: Layout, clues: Clues, extras: float) -> tuple[str, str] | None:
    """Whether a list of points is a ring or a path, and why. In doubt it is loose points.

    `extras` is how much the rows' other fields say that each is a thing of its own.
    """
    tags = [step.text.lower() for step in holder.pattern if is_tag(step)]
    if tags and tags[-1] in GEOJSON:
        return None if "point" in tags[-1] else (PATH if "string" in tags[-1] else RING, "")
    if holder.nodes[0].kind in (SET, OBJECT) or holder.nodes[0].keys:
        return None
    if len(holder.nodes) > 3 and all(len(one.items) < 2 for one in holder.nodes):
        return None
    long = [points for one in holder.nodes[:24] if len(points := layout.vertices(one) or []) > 3]
    shape, words = list(_by_shape(long)), list(_by_words(holder, clues))
    use = list(_by_use(holder, (*holder.pattern, EACH, *layout.x.first), clues))
    is_walked = any(vote.reason == _WALKED for vote in use)
    is_named = any(vote.form != POINT and vote.weight >= 2 for vote in words)
    if is_walked and is_named:  # The stops of a route may have names, and be called points.
        words, extras = [vote for vote in words if vote.form != POINT], 0
    elif _Vote(POINT, 1.5, _APART) in use:
        # A noun that is not said of this very list does not outweigh what the program does with it.
        words = [vote._replace(weight=1) if vote == _Vote(PATH, 2, _SAID) else vote for vote in words]
    scores, reasons = {POINT: 0.3 + extras, RING: 0.1 * bool(holder.holder), PATH: 0.0}, dict[str, str]()
    for form, weight, reason in (*shape, *words, *use, *[_Vote(clues.chain, 1.5)] * bool(clues.chain)):
        scores[form] += weight
        reasons[form] = reasons.get(form) or reason
    best = max(scores, key=scores.__getitem__)
    # The fault may well be in the closing edge, so what it is called outweighs how it is walked.
    called = {vote.form for vote in words if vote.weight >= 2}
    if best != POINT and called in ({RING}, {PATH}) and not any(vote.weight > 2 for vote in shape):
        (best,) = called
    is_called_ring = any(vote.form == RING for vote in words) or any(vote.weight > 2 for vote in shape)
    # One that only looks like a ring, and is walked like a path, is claimed for neither.
    is_doubted = best == RING and not is_called_ring and _Vote(PATH, 1.6, _WALKED) in use
    return None if best == POINT or is_doubted else (best, reasons.get(best, ""))


def _by_shape(lists: list[list[Point]]) -> Iterator[_Vote]:
    if lists and all(points[0] == points[-1] for points in lists):
        yield _Vote(RING, 3 if len(lists) > 1 else 2.4)
    elif lists and (outlines := sum(map(is_outline, lists))) == len(lists):
        yield _Vote(RING, min(1.6, 0.4 * sum(len(points) - 3 for points in lists)), "it never crosses itself")
    elif lists and outlines < 0.5 * len(lists):
        yield _Vote(RING, -0.5)


def _votes(forms: Sequence[str], weight: float, reason: str = "") -> list[_Vote]:
    """For the first that a list of points could be."""
    known = [RING if form == TRIANGLE else form for form in forms if form in (POINT, RING, PATH, TRIANGLE)]
    return [_Vote(form, weight, reason) for form in known[:1]]


def _by_words(holder: Part, clues: Clues) -> Iterator[_Vote]:
    name, own = holder.name, forms_named(holder.name)
    # `points` is what many a polygon is called.
    is_vague = own == (POINT,) and hinted(name, _VERTICES)
    yield from _votes(own[::-1], 0.7 if is_vague else 2.5)
    for held in clues.usage.holder_names(holder.pattern)[:3]:
        if held != name and POINT not in forms_named(held):
            yield from _votes(forms_named(held), 0.8, f"the program calls it {held}")
    if name in clues.one_by_one:
        yield _Vote(POINT, 2)
    others = {one.name for one in holder.root.walk() if one.parts} - {name, *map(str, holder.pattern)}
    said = names.said_of(name, clues.said) if name else ""
    if own[-1:] in ((PATH,), (RING,)) and forms_named(said) == (POINT,) and hinted(said, _VERTICES):
        return  # That a route is made of points says nothing against it.
    if hinted(name, names.QUERY_WORDS) and not own and not forms_named(said):
        yield _Vote(POINT, 0.8)
    text = said or (clues.said if clues.is_result else names.about(name, others, clues.said))
    taken = () if said else [form for other in others for form in forms_named(other)]
    forms = [form for form in forms_named(text) if form not in taken]
    joined = [form for form in forms if form in (RING, PATH, TRIANGLE)]
    # "The vertices of a polygon" is a ring, and "points and their hull" is not.
    if joined and forms[0] == POINT and not hinted(text, "vertex vertices") and " of a" not in text[:70]:
        joined = [POINT]
    # What the contract says of no list by name may be said of another one.
    rivals = sum(one.kind == MANY and one.parts[0].kind == RECORD for one in holder.root.walk()) > 1
    is_late = not set(joined[:1]) <= set(forms_named(text.split(". ")[0]))
    if joined or not (clues.chain and hinted(text, "vertex vertices")):
        yield from _votes(joined or forms, 2.6 if said else 1 if rivals or is_late else 2, _SAID)


def _by_use(holder: Part, x: Path, clues: Clues) -> Iterator[_Vote]:
    usage = clues.usage
    if EACH not in holder.pattern and any(_is_looked_up(one, holder, clues) for one in holder.root.walk()):
        yield _Vote(POINT, 3)
    if walks := usage.walks(holder.pattern):
        beside, round_, rest = walks
        if beside > 0.6 and rest < 0.6 * beside:
            yield _Vote(RING if round_ > 0.5 else PATH, 1.6, _WALKED)
            yield _Vote(PATH if round_ > 0.5 else RING, 1)
        elif beside < rest + 0.15:
            yield _Vote(POINT, 0.8)
    elif usage.is_used(x) and not usage.has_meetings(holder.pattern):
        yield _Vote(POINT, 1.5, _APART)


def _is_looked_up(row: Part, table: Part, clues: Clues) -> bool:
    """Whether the row is a list of positions, which makes the points a table and not a ring."""
    if not row.holder or not row.parts or row.pattern[: len(table.pattern)] == table.pattern:
        return False
    return all(clues.usage.has("index", one.pattern) for one in row.parts) and not hinted(row.name, _ASKED)


def indexed_figures(schema: Part, found: Sequence[Reading], clues: Clues) -> Iterator[Reading]:
    """Faces and edges that are lists of positions, keys or ids in a table of vertices."""
    parts = {part.pattern: part for part in schema.walk()}
    taken = {slot for reading in found for slot in slots_of(reading)}
    for reading in found:
        table = parts[reading.pattern].holder if reading.layout.form == POINT else None
        if not table or EACH in table.pattern:
            continue
        for part in parts.values():
            is_atoms = part.kind in (MANY, RECORD) and part.parts and not any(one.parts for one in part.parts)
            is_apart = part.pattern[: len(table.pattern)] != table.pattern
            if is_atoms and is_apart and taken.isdisjoint(one.pattern for one in part.parts):
                yield from _mesh(part, table, reading.layout, clues)


def _mesh(row: Part, table: Part, layout: Layout, clues: Clues) -> Iterator[Reading]:
    tables = dict(zip(table.fixtures, table.nodes, strict=True))
    keys = {(at, key) for at, node in tables.items() for key, _ in node.entries()}
    ids = {
        (at, follow(one, layout.ident)) for at, node in tables.items() for one in node.items if layout.ident
    }

    def fitting(known: set[tuple[int, Value]], base: int = 0) -> list[Part]:
        """The fields that always hold one of those. An edge may also have a weight or a name."""
        return [
            one
            for one in row.parts
            if known.issuperset(
                (at, value - base if type(value) is int else value)
                for at, value in zip(one.fixtures, one.values, strict=True)
            )
        ]

    base = int("1-based" in clues.said or len(fitting(keys, 1)) > len(fitting(keys)))
    by = layout.ident if row.holder and len(fitting(ids)) >= min(2, len(row.parts)) else ()
    ends = fitting(ids) if by else fitting(keys, base)
    looked_up = [one for one in ends if clues.usage.has("index", one.pattern)]
    forms = set(forms_named(f"{row.name} {names.said_of(row.name, clues.said)}"))
    is_face = bool(forms & {RING, TRIANGLE}) or hinted(row.name, "face tri")
    if is_face and len(row.parts) == 2 and row.nodes[0].type_name == "flat":
        return  # A face's corners, taken two at a time as if they were coordinates, are not its edges.
    ends = looked_up if len(looked_up) == 2 and not is_face else ends
    is_edge = len(ends) == 2 and row.kind == RECORD
    if len(ends) < len(row.parts) and not is_edge:
        return
    named = is_face or bool(forms & {PATH, SEGMENT}) or hinted(row.name, "edge loop cell idx index indices")
    used = by or looked_up == ends or table.nodes[0].keys
    if named or (used and row.holder and not hinted(row.name, _ASKED)):
        is_open = is_edge or PATH in forms or (by and not is_face) or max(len(n.items) for n in row.nodes) < 3
        yield Reading(
            row.pattern,
            layout._replace(form=PATH if is_open else RING, ident=()),
            f"it holds {'ids' if by else 'positions'} in {table.name or 'the list of points'}",
            table=table.pattern,
            ends=tuple(one.key for one in ends) if is_edge else (),
            base=0 if by else base,
            by=by,
        )
