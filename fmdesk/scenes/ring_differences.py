"""Marks how the rings of a result differ from the expected ones."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from fmdesk.diff.lines import chunks
from fmdesk.model.shape import Form, Layer, Marker, Point, Shape, Stroke, Tone
from fmdesk.scenes.numbers import point_text
from fmdesk.scenes.ring_reader import Ring
from fmdesk.values.text import plural

_EXTRA = Layer("not expected", Tone.DIFFERS, width=2, marker=Marker.CROSS, size=11, z=6)
_MISSING = Layer("missing", Tone.EXPECTED, width=2, marker=Marker.DIAMOND, size=17, z=6)
_EXTRA_RING = replace(_EXTRA, width=4)
_MISSING_RING = replace(_MISSING, stroke=Stroke.DASHED, marker=Marker.NONE)
_MOST_MARKS, _MOST_MATCHED = 2000, 40


def differences(actual: list[Ring], expected: list[Ring], faults: list[str]) -> Iterator[Shape]:
    """Adds what it finds, in words, to `faults`."""
    extra, missing = list(actual), list(expected)
    while extra and missing:
        i = j = 0
        if len(extra) != len(missing) and max(len(extra), len(missing)) <= _MOST_MATCHED:
            got, wanted = ([set(ring.points[:200]) for ring in side] for side in (extra, missing))
            pairs = itertools.product(range(len(got)), range(len(wanted)))
            i, j = max(pairs, key=lambda pair: len(got[pair[0]] & wanted[pair[1]]))
        yield from _differences(extra.pop(i), missing.pop(j), faults)
    for ring in extra:
        corners = len(set(ring.points))
        label = f"only {plural(corners, 'corner')}" if corners < 3 else "extra ring"
        faults.append(f"a ring has {label}" if corners < 3 else "a ring is extra")
        yield Shape("extra_ring", _EXTRA_RING, Form.LOOP, ring.points, label, value=ring.found.value)
    for ring in missing:
        faults.append("a ring is missing")
        yield Shape("missing_ring", _MISSING_RING, Form.LOOP, ring.points, "missing ring")


def _differences(actual: Ring, expected: Ring, faults: list[str]) -> Iterator[Shape]:
    got, wanted = actual.cycle, expected.cycle
    if actual.closed != expected.closed:
        faults.append("closed" if actual.closed else "not closed")
    if got == wanted:
        return
    turned = _starting_at(got, wanted[0]) if wanted else got
    if wanted in (turned, _starting_at(got[::-1], wanted[0]) if wanted else None):
        faults.append("starts elsewhere" if turned == wanted else "runs the other way")
        return
    changes = [chunk for chunk in chunks(turned, wanted, budget=250_000) if not chunk.equal]
    extra = [(turned[i], turned[i] == turned[i - 1]) for chunk in changes for i in chunk.left]
    missing = [wanted[i] for chunk in changes for i in chunk.right]
    if len(extra) + len(missing) > _MOST_MARKS:
        # Too far apart to match in order, so only what one side lacks altogether is marked.
        present, needed = set(got), set(wanted)
        extra = [(point, False) for point in got if point not in needed]
        missing = [point for point in wanted if point not in present]
    for point, repeated in extra[:_MOST_MARKS]:
        if not repeated:
            yield Shape(
                "extra", _EXTRA, Form.MARK, [point], detail=f"{point_text(point)} is not expected here"
            )
    for point in missing[:_MOST_MARKS]:
        yield Shape("missing", _MISSING, Form.MARK, [point], detail=f"{point_text(point)} is missing")
    if len(extra) == 1:
        faults.append(f"{point_text(extra[0][0])} is {'doubled' if extra[0][1] else 'extra'}")
    elif extra:
        faults.append(f"{len(extra):,} extra")
    if missing:
        faults.append(
            f"{point_text(missing[0])} is missing" if len(missing) == 1 else f"{len(missing):,} missing"
        )


def _starting_at(cycle: list[Point], start: Point) -> list[Point]:
    offset = cycle.index(start) if start in cycle else 0
    return cycle[offset:] + cycle[:offset]
