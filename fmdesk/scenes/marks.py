"""Marks each difference between a result and the expected one, where it lies, and says it in words."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar

from fmdesk.diff.lines import chunks
from fmdesk.geometry.claims import RESULT, Claim
from fmdesk.geometry.figures import PATH, POINT, RING, Bounds, Figure
from fmdesk.geometry.numbers import label_text, point_text, real
from fmdesk.geometry.references import Inputs, Thing
from fmdesk.model.shape import Form, Layer, Marker, Origin, Point, Shape, Stroke, Tone
from fmdesk.scenes import sides
from fmdesk.scenes.answers import claim_text, placed
from fmdesk.scenes.outlines import shape_of
from fmdesk.scenes.spatial import Spatial
from fmdesk.values.nodes import ABSENT, Node, Value
from fmdesk.values.plain import to_json
from fmdesk.values.text import plural

_T = TypeVar("_T")

_EXTRA = Layer("not expected", Tone.DIFFERS, width=3, marker=Marker.CROSS, size=13, z=8)
_MISSING = Layer("missing", Tone.EXPECTED, Stroke.DASHED, 3, marker=Marker.DIAMOND, size=19, z=8)
_WRONG = replace(_EXTRA, name="wrongly returned", width=2)
_MISSED = Layer("missed", Tone.EXPECTED, width=2, marker=Marker.CIRCLE, size=17, z=8)
_DIFFERS = Layer("differs", Tone.DIFFERS, width=2, marker=Marker.CIRCLE, size=21, z=9)
_WHOLE = Layer("differs", Tone.DIFFERS, Stroke.DOTTED, 2, z=9)
_PLURALS = {"vertex": "vertices", "box": "boxes", "body": "bodies", "city": "cities", "address": "addresses"}
_MOST_MARKS, _MOST_MATCHED, _MOST_NAMED = 2000, 40, 6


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
    parts = [claim.part for claim in got if not claim.has_place]
    if not any(claim.has_place for claim in (*extra, *missing)) and len(set(parts)) < len(parts):
        # Their places in the result are all that tells such claims apart.
        faults.append(sides.first_difference(evidence.actual, evidence.expected))
        return [_on_the_whole(inputs, anchor, faults[-1])]
    _tell_parts_apart(extra, missing)
    shapes += _changed_values(extra, missing, inputs, faults, loose)
    shapes += _changed_chains(extra, missing, faults)
    is_tree &= not any(one.figure and not inputs.sole(one.figure.value) for one in (*extra, *missing))
    for claims, role, layer in (
        (extra, "wrong" if is_tree else "extra", _WRONG if is_tree else _EXTRA),
        (missing, "missed" if is_tree else "missing", _MISSED if is_tree else _MISSING),
    ):
        here = [_as_thing(claim, inputs) for claim in claims if claim.has_place]
        shapes += [
            shape for claim in here[:_MOST_MARKS] for shape in _marks(role, layer, claim, inputs, is_tree)
        ]
        faults += filter(None, [_listing(f"{layer.name}:", here)])
        # None beside a missing figure says nothing more than the figure does.
        words = [label_text(one.value, 40) for one in claims if not one.has_place and one.value is not None]
        loose += filter(None, [sides.listing(f"{layer.name}:", words)])
    faults += loose
    if loose or not shapes:
        faults += [] if faults else [sides.first_difference(evidence.actual, evidence.expected)]
        shapes.append(_on_the_whole(inputs, anchor, "; ".join(loose or faults)))
    return shapes


def _listing(words: str, claims: Sequence[Claim]) -> str:
    """Bare positions are told what they are positions of, and a claim's value follows it."""
    things = [
        claim.things[0] for claim in claims if len(claim.things) == 1 and not (claim.owner or claim.figure)
    ]
    if (
        things
        and len(things) == len(claims)
        and not things[0].has_id
        and len({one.noun for one in things}) == 1
    ):
        noun = things[0].noun
        words += " " + (noun if len(things) == 1 else _PLURALS.get(noun) or f"{noun}s")
    texts = [
        claim_text(one) + ("" if one.value is ABSENT else f" ({label_text(one.value)})") for one in claims
    ]
    return sides.listing(words, texts, _MOST_NAMED if max(map(len, texts), default=0) < 30 else 3)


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
        "detail": f"{claim_text(claim)}: {layer.name}",
        "origin": Origin.MARK,
        "facts": {"id": to_json(ident)},
    }
    label = "" if claim.value is ABSENT else label_text(claim.value, 18)
    figures = placed(claim, inputs)
    for figure in figures:
        label = label if figure is figures[0] else ""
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
    label = words.removeprefix(f"{RESULT} is ") if len(words) <= 54 and not anchor else ""
    return shape_of(
        "differs", layer, figure._replace(value=ABSENT), label=label, detail=words, origin=Origin.MARK
    )


def _tell_parts_apart(extra: list[Claim], missing: list[Claim]) -> None:
    """A thing that is listed in the wrong part of the result has that part for its value."""
    both = {one.things for one in extra} & {one.things for one in missing} - {()}
    if len({one.part for one in (*extra, *missing) if one.things in both}) > 1:
        for side in (extra, missing):
            side[:] = [
                one._replace(part=RESULT, value=one.part.removeprefix(RESULT).strip("[']"))
                if one.things in both and one.value is ABSENT
                else one
                for one in side
            ]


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
            loose.append(text)
            continue
        words = sides.contrast(claim.value, other.value)
        subject = claim.things[0].title if len(claim.things) == 1 and not claim.owner else claim_text(claim)
        said.append(f"{subject} gets {words}")
        for figure in placed(claim, inputs)[:1]:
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
            f"{claim_text(strays[0])} has the wrong owner"
            + f", and {len(strays) - 1} more" * (len(strays) > 1)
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
    keys = [[one.key for one in side] for side in (got, wanted)]
    if len(moved) == len(got) > 2 and not strays and _starting_at(keys[0], keys[1][0]) == keys[1]:
        faults.append(f"starts at {claim_text(got[0])}, not {claim_text(wanted[0])}")
        for claim, layer, label in ((got[0], _DIFFERS, "start"), (wanted[0], _MISSING, "expected start")):
            for figure in placed(claim, inputs)[:1]:
                yield shape_of("differs", layer, figure, label=label, detail=faults[-1], origin=Origin.MARK)
    elif moved and not strays:
        faults.append(sides.listing("out of order:", [claim_text(one) for _, _, one in moved], _MOST_NAMED))
        for at, to, claim in moved[:_MOST_MARKS]:
            for figure in placed(claim, inputs)[:1]:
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
    is_piece = all(len(one.points) == 2 + (one.form == RING) for one in (*got, *wanted))
    if (
        is_piece
        and (len(got), len(wanted)) != (1, 1)
        and all(len(set(one.points)) == len(one.points) for one in got)
    ):
        return  # Segments and triangles are things of their own.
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


def _starting_at(cycle: list[_T], start: _T) -> list[_T]:
    offset = cycle.index(start) if start in cycle else 0
    return cycle[offset:] + cycle[:offset]
