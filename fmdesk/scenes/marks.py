"""Draws a result on the things that it refers to, and marks each difference from the expected one."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from fmdesk.diff.lines import chunks
from fmdesk.geometry.figures import PATH, POINT, RING, Bounds, Figure, contains
from fmdesk.geometry.names import given_and_returned, hinted
from fmdesk.geometry.numbers import label_text, point_text, real
from fmdesk.geometry.references import Inputs, Thing, figure_text
from fmdesk.geometry.results import RESULT, Claim
from fmdesk.model.shape import Form, Layer, Marker, Origin, Point, Shape, Stroke, Tone
from fmdesk.scenes import sides
from fmdesk.scenes.outlines import blemishes, shape_of, start_of
from fmdesk.scenes.spatial import Spatial
from fmdesk.values.nodes import ABSENT, Node, Value
from fmdesk.values.plain import to_json
from fmdesk.values.text import plural

_ORIGINS = {"expected": Origin.EXPECTED, "actual": Origin.RESULT, "working": Origin.STATE}
_EXPECTED = Layer("expected", Tone.EXPECTED, width=7, opacity=0.35, z=1)
_ACTUAL = Layer("actual", Tone.VERSION, width=2, fill=0.07, z=4)
_RETURNED = Layer("returned", Tone.VERSION, width=7, opacity=0.3, z=3)
_RETURNED_POINT = replace(_RETURNED, marker=Marker.DOT, size=15)
_RETURNED_IN_A_CROWD = replace(_RETURNED, width=0, opacity=1, z=7)
"""Wide pens are slow, and would run together."""
_CROWD = 100
_EXTRA = Layer("not expected", Tone.DIFFERS, width=3, marker=Marker.CROSS, size=13, z=8)
_MISSING = Layer("missing", Tone.EXPECTED, Stroke.DASHED, 3, marker=Marker.DIAMOND, size=19, z=8)
_WRONG = replace(_EXTRA, name="wrongly returned", width=2)
_MISSED = Layer("missed", Tone.EXPECTED, width=2, marker=Marker.CIRCLE, size=17, z=8)
_DIFFERS = Layer("differs", Tone.DIFFERS, width=2, marker=Marker.CIRCLE, size=21, z=9)
_WHOLE = Layer("differs", Tone.DIFFERS, Stroke.DOTTED, 2, z=9)
_MOST_SHOWN, _MOST_MARKS, _MOST_MATCHED, _MOST_NAMED = 20_000, 2000, 40, 6


@lru_cache(maxsize=256)
def _layer(role: str, form: str, name: str, is_own: bool) -> Layer:
    """`is_own` tells a figure of the result from an input that it only refers to."""
    layer = _EXPECTED if role == "expected" else replace(_ACTUAL, name=f"{role}: {name}" if name else role)
    if form == POINT:
        ring = replace(layer, marker=Marker.CIRCLE, size=15, width=3, opacity=0.6)
        return ring if role == "expected" else replace(layer, marker=Marker.DOT, size=9, z=7)
    if form in (RING, PATH) and role != "expected":
        return replace(
            layer,
            fill=layer.fill * (form == RING),
            marker=Marker.DOT,
            size=7 if is_own else 5,
            arrows=is_own,
            numbered=is_own,
        )
    return layer if role == "expected" else replace(layer, z=7, fill=0.12)


def _placed(claim: Claim, inputs: Inputs) -> list[Figure]:
    """Where a claim lies: its own figure, a thing, a link between things, or a triangle of vertices."""
    if claim.figure:
        return [claim.figure]
    things = [*filter(None, [claim.owner]), *claim.things]
    if not things:
        return [group.figures[0] for group in inputs.probes[:1]]
    if len(things) == 1:
        return things[0].figures
    figures = [thing.figures[0] for thing in things]
    forms, centres = {figure.form for figure in figures}, [figure.centre for figure in figures]
    corners = centres[bool(claim.owner) :]
    is_face = len(corners) == 3 or any(group.reading.table for group in inputs.groups)
    if is_face and len(corners) > 2 and all(one.form == POINT for one in figures[bool(claim.owner) :]):
        return [Figure(RING, corners)]
    if len(things) == 2 and forms == {PATH}:
        return [*figures, *_crossing(*figures)]
    nested = any(contains(one.bounds, other.bounds) for one, other in (things[:2], things[1::-1]))
    if len(things) == 2 and forms == {RING} and nested:  # A shell and its hole may have one centre.
        pairs = itertools.product(*(figure.points[:50] for figure in figures))
        centres = list(min(pairs, key=lambda pair: abs(_as_complex(pair[0]) - _as_complex(pair[1]))))
    return [Figure(PATH, centres)]


def _as_complex(point: Point) -> complex:
    return complex(real(point[0]), real(point[1]))


def _crossing(first: Figure, second: Figure) -> list[Figure]:
    a, b, c, d = (_as_complex(figure.points[end]) for figure in (first, second) for end in (0, -1))
    area, ours, theirs = (
        (u.conjugate() * v).imag for u, v in ((b - a, d - c), (c - a, d - c), (c - a, b - a))
    )
    if len(first.points) + len(second.points) > 4 or not (
        area and 0 <= ours / area <= 1 and 0 <= theirs / area <= 1
    ):
        return []
    at = a + (b - a) * ours / area
    return [Figure(POINT, [(at.real, at.imag)])]


def claim_shapes(
    role: str,
    claims: Sequence[Claim],
    scene: str,
    inputs: Inputs,
    name: str = "",
    against: Sequence[Claim] | None = None,
) -> Iterator[Shape]:
    """`against` is what was expected, if this is a wrong result. A mark then says what a wrong value is."""
    is_wrong = against is not None
    are_closed = any(claim.figure and claim.figure.closed for claim in against or ())
    right = {claim.key for claim in against or () if claim.value is not ABSENT}
    chains = sum(bool(claim.figure and len(claim.figure.points) > 2) for claim in claims)
    lone = sum(not claim.has_place for claim in claims) == len(claims) == 1
    for number, claim in enumerate(claims[:_MOST_SHOWN]):
        says = claim.value is not ABSENT and role != "expected" and (not is_wrong or claim.key in right)
        if not claim.has_place and not (lone and says and scene != "quadtree"):
            continue
        if claim.value is not ABSENT and not (says or claim.things or claim.figure):
            continue
        label = label_text(claim.value, 18) if says else ""
        for figure in _placed(claim, inputs):
            is_own = figure is claim.figure and figure.form in (RING, PATH) and len(figure.points) > 2
            layer = _layer(role, figure.form, name, is_own and chains <= 12)
            if scene == "quadtree" and not claim.figure and any(figure is t.figures[0] for t in claim.things):
                layer = _RETURNED if figure.form != POINT else _RETURNED_POINT
                layer = _RETURNED_IN_A_CROWD if len(claims) > _CROWD and figure.form != POINT else layer
            key = (role, number, figure.key) if role != "expected" and len(figure.points) < 500 else None
            more: dict[str, Any] = {
                "detail": f"{name or role}: {_text(claim)}",
                "key": key,
                "origin": _ORIGINS[role],
            }
            if says and not (claim.things or claim.figure):
                quiet = Layer("", layer.tone, Stroke.NONE, z=layer.z)
                yield shape_of(role, quiet, figure, as_box=True, label=label, **more)
            elif is_own and scene == "plane":
                yield shape_of(f"{role}_outline", layer, figure, label=label, **more)
                dots = _layer(role, POINT, name, False)
                yield from (
                    Shape(role, dots, Form.MARK, [at], origin=_ORIGINS[role])
                    for at in figure.points[:_MOST_SHOWN]
                )
            elif is_own and figure.form == RING and are_closed and not figure.closed:
                yield shape_of(role, replace(layer, fill=0), figure._replace(form=PATH), label=label, **more)
            else:
                yield shape_of(role, layer, figure, label=label, **more)
            if is_own and figure.form == RING and chains <= 12 and role != "expected":
                yield start_of(role, figure, layer)
            if is_own and role != "expected" and chains <= 200:
                yield from blemishes(role, figure, is_wrong or role == "working")


def tours(found: Spatial) -> Iterator[Shape]:
    """A hull or a route that is given by the ids or positions of its points."""
    said = given_and_returned(found.survey.contract)[1]
    form = (
        RING
        if hinted(said, "hull tour cycle")
        else PATH
        if hinted(said, "path route visit visited visiting")
        else ""
    )
    for role, claims in (("expected", found.expected), ("actual", found.actual)) if form else ():
        stops = [one.things[0].figures[0] for one in claims if len(one.things) == 1 and not one.owner]
        if len(stops) > 1 and all(stop.form == POINT for stop in stops):
            line = Figure(form, [stop.points[0] for stop in stops])
            layer = replace(_layer(role, form, "", True), numbered=False)
            yield shape_of(f"{role}_outline", layer, line, origin=_ORIGINS[role])


def _text(claim: Claim) -> str:
    said = "–".join(thing.name for thing in claim.things)
    if claim.figure:
        named = claim.figure.ident is not ABSENT
        said = f"{said} {label_text(claim.figure.ident) if named else figure_text(claim.figure)}".strip()
    if claim.owner:
        said = claim.things[0].title if len(claim.things) == 1 else said
        return f"{said} for {claim.owner.title}" if said else claim.owner.title
    return said or label_text(claim.value, 60)


def differences(found: Spatial, is_tree: bool, anchor: Bounds | None, faults: list[str]) -> list[Shape]:
    """For a result that is not the expected one. Adds what it finds, in words, to `faults`."""
    evidence, inputs = found.evidence, found.inputs
    got, wanted = found.actual, found.expected
    if evidence.actual is ABSENT:
        faults.append("no result")
        return [_on_the_whole(inputs, anchor, "no result")]
    keys = [[claim.key for claim in side] for side in (got, wanted)]
    extra = [got[at] for at in sides.unmatched(keys[0], keys[1])]
    missing = [wanted[at] for at in sides.unmatched(keys[1], keys[0])]
    if not extra and not missing:
        shapes = list(_out_of_order(got, wanted, inputs, faults))
        if not shapes:
            faults.append(sides.first_difference(evidence.actual, evidence.expected))
        return shapes or [_on_the_whole(inputs, anchor, faults[-1])]
    shapes, loose = list[Shape](), list[str]()
    shapes += _changed_values(extra, missing, inputs, faults, loose)
    shapes += _changed_chains(extra, missing, faults)
    is_tree &= not any(one.figure and not inputs.sole(one.figure.value) for one in (*extra, *missing))
    for claims, role, layer in (
        (extra, "wrong" if is_tree else "extra", _WRONG if is_tree else _EXTRA),
        (missing, "missed" if is_tree else "missing", _MISSED if is_tree else _MISSING),
    ):
        placed = [_as_thing(claim, inputs) for claim in claims if claim.has_place]
        shapes += [
            shape for claim in placed[:_MOST_MARKS] for shape in _marks(role, layer, claim, inputs, is_tree)
        ]
        faults += filter(None, [sides.listing(f"{layer.name}:", list(map(_text, placed)), _MOST_NAMED)])
        # None beside a missing figure says nothing more than the figure does.
        words = [label_text(one.value, 40) for one in claims if not one.has_place and one.value is not None]
        loose += filter(None, [sides.listing(f"{layer.name}:", words)])
    faults += loose
    if loose or not shapes:
        faults += [] if faults else [sides.first_difference(evidence.actual, evidence.expected)]
        shapes.append(_on_the_whole(inputs, anchor, "; ".join(loose or faults)))
    return shapes


def _as_thing(claim: Claim, inputs: Inputs) -> Claim:
    """A copy of an input's figure goes by that figure's id."""
    figure = claim.figure
    thing = inputs.sole(figure.value) if figure and figure.ident is ABSENT and not claim.things else None
    if figure and thing and thing.figures[0].key == figure.key and thing.figures[0].ident is not ABSENT:
        return claim._replace(figure=figure._replace(ident=thing.ident))
    return claim


def _marks(role: str, layer: Layer, claim: Claim, inputs: Inputs, as_box: bool) -> Iterator[Shape]:
    ident = (
        claim.things[0].ident if len(claim.things) == 1 else claim.figure.ident if claim.figure else ABSENT
    )
    more: dict[str, Any] = {
        "detail": f"{_text(claim)}: {layer.name}",
        "origin": Origin.MARK,
        "facts": {"id": to_json(ident)},
    }
    label = "" if claim.value is ABSENT else label_text(claim.value, 18)
    figures = _placed(claim, inputs)
    for figure in figures:
        plain = (
            layer if len(figure.points) < 3 and figure.form != PATH else _unmarked(layer, figure.form == RING)
        )
        yield shape_of(role, plain, figure, as_box=as_box, label=label, **more)
    if len(figures) == 1 and not claim.figure and len(claim.things) + bool(claim.owner) == 2:
        # A link may be too short to see, so its ends are outlined too.
        ends: list[Thing] = [*claim.things]
        thin = replace(_unmarked(layer), width=2)
        for end in (thing.figures[0] for thing in ends):
            yield shape_of("end", layer if end.form == POINT else thin, end, origin=Origin.MARK)


@lru_cache(maxsize=16)
def _unmarked(layer: Layer, tinted: bool = False) -> Layer:
    return replace(layer, marker=Marker.NONE, fill=0.12 * tinted)


def _on_the_whole(inputs: Inputs, anchor: Bounds | None, words: str) -> Shape:
    """For a count, an area or a verdict, which has no place but the thing that it is about."""
    figures = [group.figures[0] for group in inputs.probes[:1] if not anchor]
    every = [figure for group in inputs.groups for figure in group.figures[:2]]
    left, low, right, high = anchor or inputs.bounds
    figure = next(
        iter(figures or (every if len(every) == 1 else [])), Figure("box", [(left, low), (right, high)])
    )
    layer = _DIFFERS if figure.form == POINT else _WHOLE
    label = words if figures and len(words) <= 44 else ""
    return shape_of(
        "differs", layer, figure._replace(value=ABSENT), label=label, detail=words, origin=Origin.MARK
    )


def _changed_values(
    extra: list[Claim], missing: list[Claim], inputs: Inputs, faults: list[str], loose: list[str]
) -> Iterator[Shape]:
    """Claims that say different things of one subject. They are taken out of the two lists."""
    waiting: dict[Hashable, list[Claim]] = defaultdict(list)
    for claim in reversed(missing):
        waiting[claim.subject].append(claim)
    pairs = [(claim, waiting[claim.subject].pop()) for claim in extra if waiting[claim.subject]]
    paired = {id(claim) for pair in pairs for claim in pair}
    said = []
    for side in (extra, missing):
        side[:] = [claim for claim in side if id(claim) not in paired]
    for claim, other in pairs[:_MOST_MARKS]:
        if not claim.has_place:
            text = sides.first_difference(claim.value, other.value, claim.part)
            loose.append(text.removeprefix(f"{RESULT} is ") if inputs.probes else text)
            continue
        words = sides.contrast(claim.value, other.value)
        subject = claim.things[0].title if len(claim.things) == 1 and not claim.owner else _text(claim)
        said.append(f"{subject} gets {words}")
        for figure in _placed(claim, inputs)[:1]:
            layer = _DIFFERS if figure.form == POINT else _unmarked(_DIFFERS)
            yield shape_of("differs", layer, figure, label=words, detail=said[-1], origin=Origin.MARK)
    faults += said[:3] + ([f"{len(pairs) - 3:,} more values differ"] if len(said) > 3 else [])
    # An answer of None for a thing is the other side of a link that is missing or extra.
    for side, others in ((extra, missing), (missing, extra)):
        owners = {claim.owner for claim in others if claim.things or claim.figure} - {None}
        side[:] = [claim for claim in side if claim.things or claim.figure or claim.owner not in owners]


def _out_of_order(
    got: list[Claim], wanted: list[Claim], inputs: Inputs, faults: list[str]
) -> Iterator[Shape]:
    """The same claims on both sides, so the difference is in where they stand."""
    shells = [_shells(side) for side in (got, wanted)]
    strays = [one for one in got if one.figure and shells[0].get(one.key) != shells[1].get(one.key)]
    if strays:
        faults.append(
            f"{_text(strays[0])} has the wrong owner" + f", and {len(strays) - 1} more" * (len(strays) > 1)
        )
    for claim in strays:
        assert claim.figure
        yield shape_of("differs", _unmarked(_DIFFERS), claim.figure, label="wrong owner", origin=Origin.MARK)
    places: dict[Hashable, list[int]] = defaultdict(list)
    for at, claim in reversed(list(enumerate(wanted))):
        places[claim.key].append(at)
    moved = [
        (at, to, one) for at, one in enumerate(got) if (to := places[one.key].pop()) != at and one.has_place
    ]
    if moved and not strays:
        faults.append(sides.listing("out of order:", [_text(one) for _, _, one in moved], _MOST_NAMED))
        for at, to, claim in moved[:_MOST_MARKS]:
            for figure in _placed(claim, inputs)[:1]:
                layer = _DIFFERS if figure.form == POINT else _unmarked(_DIFFERS)
                yield shape_of(
                    "differs", layer, figure, label=f"place {at}, expected {to}", origin=Origin.MARK
                )


def _shells(claims: list[Claim]) -> dict[Hashable, Hashable]:
    """For each ring of a list of polygons, the first ring of its polygon."""
    firsts: dict[Value, Hashable] = {}
    nested = [claim for claim in claims if claim.figure and len(claim.figure.path) > 1]
    return {one.key: firsts.setdefault(one.figure.path[0], one.key) for one in nested if one.figure}


# Rings and paths


def _changed_chains(extra: list[Claim], missing: list[Claim], faults: list[str]) -> Iterator[Shape]:
    """Each is matched with the one that it shares most with. They are taken out of the two lists."""
    got, wanted = ([c.figure for c in side if c.figure and _is_chain(c.figure)] for side in (extra, missing))
    if all(len(figure.points) == 2 for figure in (*got, *wanted)) and (len(got), len(wanted)) != (1, 1):
        return  # Segments are things of their own.
    for side in (extra, missing):
        side[:] = [claim for claim in side if not (claim.figure and _is_chain(claim.figure))]
    said: list[str] = []
    while got and wanted:
        i = j = 0
        if 1 < max(len(got), len(wanted)) <= _MOST_MATCHED:
            ours, theirs = ([set(one.points[:200]) for one in side] for side in (got, wanted))
            pairs = itertools.product(range(len(ours)), range(len(theirs)))
            i, j = max(pairs, key=lambda pair: len(ours[pair[0]] & theirs[pair[1]]))
            if not ours[i] & theirs[j] and len(got) != len(wanted):
                break
        yield from _vertex_differences(got.pop(i), wanted.pop(j), said)
    for figure in got:
        count = len(set(figure.points))
        flat = count < 3 and figure.form == RING
        label = f"only {plural(count, 'corner')}" if flat else f"extra {figure.form}"
        said.append(f"a ring has {label}" if flat else f"a {figure.form} is extra")
        yield shape_of("extra_ring", replace(_EXTRA, width=4), figure, label=label, origin=Origin.MARK)
    for figure in wanted:
        said.append(f"a {figure.form} is missing")
        yield shape_of(
            "missing_ring", _unmarked(_MISSING), figure, label=f"missing {figure.form}", origin=Origin.MARK
        )
    counts = Counter(said)
    phrases = [text + f" ({count} times)" * (count > 1) for text, count in counts.items()]
    faults += (
        [
            ", ".join(phrases[:_MOST_NAMED])
            + f", and {len(phrases) - _MOST_NAMED} more" * (len(phrases) > _MOST_NAMED)
        ]
        if phrases
        else []
    )


def _is_chain(figure: Figure) -> bool:
    return figure.form in (RING, PATH) and isinstance(figure.value, Node)


def _vertex_differences(actual: Figure, expected: Figure, said: list[str]) -> Iterator[Shape]:
    def mark(role: str, layer: Layer, point: Point, detail: str, label: str = "") -> Shape:
        return Shape(role, layer, Form.MARK, [point], label, detail, origin=Origin.MARK)

    got, wanted, is_ring = list(actual.cycle), list(expected.cycle), actual.form == RING
    if is_ring and actual.closed != expected.closed:
        said.append("closed" if actual.closed else "not closed")
        yield mark("differs", _DIFFERS, actual.points[-1], said[-1], said[-1])
    if got == wanted:
        return
    turned = _starting_at(got, wanted[0]) if is_ring else got
    if turned == wanted:
        said.append(f"starts at {point_text(got[0])}, not {point_text(wanted[0])}")
        yield mark("differs", _DIFFERS, got[0], said[-1])
        yield mark("differs", _MISSING, wanted[0], said[-1], "expected start")
        return
    if wanted == (_starting_at(got[::-1], wanted[0]) if is_ring else got[::-1]):
        said.append(f"the {actual.form} from {point_text(got[0])} runs the other way")
        layer = replace(_unmarked(_DIFFERS), width=3, arrows=True)
        yield shape_of("differs", layer, actual, label="runs the other way", origin=Origin.MARK)
        return
    changes = [chunk for chunk in chunks(turned, wanted, budget=250_000) if not chunk.equal]
    extra = [turned[i] for chunk in changes for i in chunk.left]
    missing = [wanted[i] for chunk in changes for i in chunk.right]
    if len(extra) + len(missing) > _MOST_MARKS:
        # Too far apart to match in order, so only what one side has more of is marked.
        extra = [got[at] for at in sides.unmatched(got, wanted)] or extra
        missing = [wanted[at] for at in sides.unmatched(wanted, got)]
    for point in extra[:_MOST_MARKS]:
        yield mark("extra", _EXTRA, point, f"{point_text(point)} is not expected here")
    for point in missing[:_MOST_MARKS]:
        yield mark("missing", _MISSING, point, f"{point_text(point)} is missing")
    texts = _apart(extra, missing)
    for points, word in ((extra, "extra"), (missing, "missing")):
        distinct = list(dict.fromkeys(points[:_MOST_MARKS]))
        if len(distinct) > 3:
            said.append(f"{len(points):,} points are {word}")
        for point in distinct if len(distinct) <= 3 else ():
            times, due = got.count(point), wanted.count(point)
            state = "is out of order" if times == due else f"is {word}"
            if times != due and min(times, due):
                state = (
                    "is doubled" if (times, due) == (2, 1) else f"stands {plural(times, 'time')}, not {due}"
                )
            said += [] if (text := f"{texts[point]} {state}") in said else [text]


def _apart(extra: list[Point], missing: list[Point]) -> dict[Point, str]:
    """Their texts, with every digit where fewer would make two look alike."""
    texts = {point: point_text(point) for point in (*extra[:_MOST_MARKS], *missing[:_MOST_MARKS])}
    if len(set(texts.values())) < len(texts):
        return {point: f"({real(point[0])!r}, {real(point[1])!r})" for point in texts}
    return texts


def _starting_at(cycle: list[Point], start: Point) -> list[Point]:
    offset = cycle.index(start) if start in cycle else 0
    return cycle[offset:] + cycle[:offset]
