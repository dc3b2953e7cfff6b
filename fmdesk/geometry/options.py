"""Every layout that a row's numbers could have, and the objections that rule one out."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from fmdesk.geometry import names
from fmdesk.geometry.figures import (
    BOX,
    CIRCLE,
    PATH,
    POINT,
    RING,
    SEGMENT,
    SIZED,
    TRIANGLE,
    Axis,
    Extent,
    Layout,
    point_layout,
)
from fmdesk.geometry.names import forms_named, hinted
from fmdesk.geometry.rows import Field, Row
from fmdesk.geometry.schema import NUMBER, Part

Pair = tuple[Field, Field]

_SHIFTS = "direction|velocity|vector|offset|displacement|normal"
_ROLES = {
    Extent.POINT: ("point", ""),
    Extent.ENDS: ("first", "second"),
    Extent.START_SIZE: ("corner", "size"),
    Extent.CENTRE_HALF: ("centre", "half"),
    Extent.CENTRE_SIZE: ("centre", "size"),
}


@dataclass(eq=False)
class Option:
    form: str
    extent: Extent
    first: Pair
    second: Pair | None = None
    """The other end, or the sizes. A square or a circle has one field twice."""
    third: tuple[Field, ...] = ()
    """A capsule's radius, or a triangle's last corner."""

    @cached_property
    def fields(self) -> list[Field]:
        return list(dict.fromkeys((*self.first, *(self.second or ()), *self.third)))

    @cached_property
    def record(self) -> Part:
        """The innermost that holds all its fields."""
        record = self.first[0].record
        while record.parent and any(one.slot[: len(record.pattern)] != record.pattern for one in self.fields):
            record = record.parent
        return record

    @property
    def size(self) -> Field | None:
        """The one number that a square or a circle has for both axes."""
        return self.second[0] if self.second and self.second[0] is self.second[1] else None

    @property
    def place_named(self) -> float:
        """How well the names of its first pair suit it."""
        role = _ROLES[self.extent][0]
        return self.first[0].fit("x", role) + self.first[1].fit("y", role)

    @property
    def extent_named(self) -> float:
        if not self.second:
            return 0
        (a, b), role = self.second, "radius" if self.form == CIRCLE else _ROLES[self.extent][1]
        return 1.3 * a.fit("", role) if a is b else a.fit("x", role) + b.fit("y", role)

    def layout(self, strip: int = 0) -> Layout:
        firsts, seconds = ([one.path[strip:] for one in pair or ()] for pair in (self.first, self.second))
        third = tuple(one.path[strip:] for one in self.third)
        if self.form == CIRCLE:
            across = "diameter" in self.fields[-1].kinds
            return point_layout(CIRCLE, *firsts)._replace(radius=seconds[0], is_diameter=across)
        x, y = (Axis(self.extent, firsts[i], seconds[i] if seconds else ()) for i in (0, 1))
        if self.form == TRIANGLE:
            return Layout(TRIANGLE, x, y, third=third)
        return Layout(self.form, x, y, radius=third[0] if third else ())


def pairs(row: Row) -> list[Pair]:
    """Those that could be an x and a y."""

    def is_range(one: Field) -> bool:
        """Whether it is an end of a pair that spans one axis, as in `x_range, y_range`."""
        ends = one.record.parts
        return len(ends) == 2 and (
            row.usage.on_one_axis(ends[0].pattern, ends[1].pattern) or len(one.axes) == 1
        )

    def go_together(x: Field, y: Field) -> bool:
        if x.record is y.record:
            return x.before(y) in (1, 2) or ("x" in x.axes and "y" in y.axes)
        beside = x.part.key == y.part.key and row.atoms.index(y.part) - row.atoms.index(x.part) == 2
        return beside and is_range(x) and is_range(y) and not x.axes & y.axes

    return [pair for pair in itertools.permutations(row.free, 2) if go_together(*pair)]


def options(row: Row) -> Iterator[Option]:
    every = pairs(row)
    for first in every:
        x, y = first
        if x.record is not y.record:
            ends = [one for one in every if not one[0].before(one[1]) and x.before(one[0]) == 1]
            yield from (Option(BOX, Extent.ENDS, first, second) for second in ends)
            continue
        yield Option(POINT, Extent.POINT, first)
        singles = [one for one in row.free if one not in first]
        for one in singles:
            yield Option(CIRCLE, Extent.CENTRE_HALF, first, (one, one))
            yield from (Option(BOX, extent, first, (one, one)) for extent in SIZED)
        radii = [one for one in singles if one.fit("", "radius") > 0 or row.usage.has("radius", one.slot)]
        for second in every:
            a, b = second
            if a in first or b in first or abs(x.before(y)) != abs(a.before(b)):
                continue
            yield from (Option(BOX, extent, first, second) for extent in (Extent.ENDS, *SIZED))
            yield Option(SEGMENT, Extent.ENDS, first, second)
            yield from (Option(SEGMENT, Extent.ENDS, first, second, (r,)) for r in radii if r not in second)
            for third in every if x.before(a) == 2 else ():
                if a.before(third[0]) == 2 and third[0].before(third[1]) == 1:
                    yield Option(TRIANGLE, Extent.ENDS, first, second, third)


# Objections


def is_ruled_out(option: Option, row: Row) -> bool:
    """No amount of evidence for a layout outweighs one of these."""
    return option.extent_named < -0.6 or any(objection(option, row) for objection in _OBJECTIONS)


def _tears_a_record(option: Option, row: Row) -> bool:
    """A figure that is made of several small records takes each of them whole."""
    if option.first[0].record is not option.first[1].record:
        return False
    depth = len(option.record.pattern)
    ends = {one.slot[depth] for one in option.fields if one not in option.third}
    if option.form == SEGMENT and any(one.slot[depth] in ends for one in option.third):
        return True  # That radius is its end's own.
    return any(
        sum(one.record is record for one in option.fields)
        == 1
        < sum(p.kind == NUMBER for p in record.parts)
        <= 3
        for record in {one.record for one in option.fields} - {option.record}
    )


def _is_half_a_box(option: Option, row: Row) -> bool:
    """Two of a record's four sides are no point, nor the end of any figure."""
    sides = [
        one for one in row.free if one.record is option.record and one.kinds & {"low", "high"} and one.axes
    ]
    return len(sides) == 4 and 0 < len(set(option.fields) & set(sides)) < 4


def _joins_two_circles(option: Option, row: Row) -> bool:
    """In `x0, y0, r0, x1, y1, r1` each end has a radius of its own."""
    if option.extent is not Extent.ENDS or not option.second:
        return False
    radii = [one for one in row.free if one.fit("", "radius") > 0.5]

    def has_own(y: Field) -> bool:
        around = {y.record, y.record.parent} - {option.record, option.record.parent}
        return any(y.before(one) == 1 or one.record in around for one in radii)

    return has_own(option.first[1]) and has_own(option.second[1])


def _is_part_of_a_column(option: Option, row: Row) -> bool:
    """A list such as `heights` has a number for each of some things, however long it is in every fixture."""
    record = option.record
    is_list = not (record.holder or record.nodes[0].keys) and len(record.parts) > 4
    is_plural = isinstance(record.key, str) and record.key.endswith("s")
    is_unnamed = not (row.nouns.get(record) or option.place_named > 0)
    return is_list and is_plural and is_unnamed and all(one.kind == NUMBER for one in record.parts)


def _is_backwards(option: Option, row: Row) -> bool:
    """Only names can say that the second end is given first."""
    if option.extent is not Extent.ENDS or not option.second or option.second[0].kinds & {"high", "end"}:
        return False
    return row.atoms.index(option.second[0].part) < row.atoms.index(option.first[0].part)


def _is_subscripts(option: Option, row: Row) -> bool:
    """The ends of a graph's edge are often called x and y."""
    return all(row.usage.has("index", one.slot) and not row.usage.is_used(one.slot) for one in option.first)


def _is_a_size(option: Option, row: Row) -> bool:
    """A width and a height go into distances too."""
    senses = [names.sense(one.part.key) for one in option.first if isinstance(one.part.key, str)]
    return senses == [("x", ("size",)), ("y", ("size",))]


def _is_one_of_two_sides(option: Option, row: Row) -> bool:
    """A width beside a length is not the side of a square."""
    if option.form != BOX or not option.size or not option.size.axes:
        return False
    others = (one for one in row.free if one not in option.fields and one.record is option.size.record)
    return any(hinted(one.part.key, "length len depth breadth height width") for one in others)


def _is_a_fraction(option: Option, row: Row) -> bool:
    return row.usage.has("divided", *(one.slot for one in option.first))


def _is_a_displacement(option: Option, row: Row) -> bool:
    if option.place_named < 1 and is_displacement(option.first, row):
        return True
    return not any(one.kinds & {"place", "centre"} for one in option.first) and _is_only_added(option, row)


def _is_only_added(option: Option, row: Row) -> bool:
    """As a step or a margin is: each to one side of some other position, and never compared by itself."""
    usage = row.usage

    def places(one: Field) -> set[Field]:
        added = [other for other in row.free if usage.sums(other.slot, one.slot)]
        if usage.is_compared(one.slot) or not set(added).isdisjoint(option.fields):
            return set()
        return {other for other in added if "place" in other.kinds or usage.is_compared(other.slot)}

    across = places(option.first[0])
    return bool(across and places(option.first[1]) - across)


def is_displacement(pair: Pair, row: Row) -> bool:
    """By its use, or by what the contract calls it."""
    (x, y), name = pair, pair[0].record.name
    if row.usage.moves(x.slot, y.slot):
        return True
    if row.part.holder or len(x.record.parts) > 2 or not name:
        return False
    called = re.search(
        rf"\b(?:{_SHIFTS}) {re.escape(name)}\b|\b{re.escape(name)} is \w+ (?:{_SHIFTS})", row.clues.said
    )
    return bool(called) or (row.usage.is_only_a_vector(x.slot, y.slot) and not row.nouns.get(x.record))


def _is_a_reach(option: Option, row: Row) -> bool:
    """A point may have a range or a sight, and still be no circle: it may also face some way."""
    if option.form != CIRCLE or not option.size:
        return False
    rest = [one for one in row.free if one not in option.fields and not row.is_id(one.part)]
    if row.part.holder and not rest and row.usage.has("radius", option.size.slot):
        return False
    part, said = option.size.part, row.clues.said
    name = part.key if isinstance(part.key, str) else row.spelled.get(part, (0, ""))[1]
    return (
        len(name) > 3
        and not names.sense(name).kinds
        and CIRCLE not in forms_named(said)
        and not hinted(said, "radius")
    )


def _is_turned(option: Option, row: Row) -> bool:
    """Drawn upright, a box that has an angle would be a false figure."""
    if (option.form == CIRCLE and option.extent_named > 1) or not (row.part.holder or len(row.free) < 7):
        return False
    kinds = set[str]().union(*(one.kinds for one in row.free))
    return "angle" in kinds and bool(kinds & {"size", "half"})


def _is_three_points(option: Option, row: Row) -> bool:
    """Any three points that meet in arithmetic look like a triangle, so something must call them one."""
    if option.form != TRIANGLE:
        return False
    spoken = {
        *forms_named(row.clues.said),
        *(f for noun in row.nouns.get(option.record, ()) for f in noun.forms),
    }
    return spoken.isdisjoint((TRIANGLE, RING)) and (bool(spoken) or row.is_loose(option.record))


def _has_ends_that_never_meet(option: Option, row: Row) -> bool:
    """The program computes with both ends, and never holds one against the other. Only names excuse that."""
    if option.extent is not Extent.ENDS or not option.second or option.extent_named > 0.5:
        return False
    usage, ends = row.usage, list(zip(option.first, option.second, strict=True))
    computed = all(usage.has("computed", one.slot) for one in (*option.first, *option.second))
    met = any(usage.on_one_axis(a.slot, b.slot) or usage.has("between", a.slot, b.slot) for a, b in ends)
    return computed and not met and not row.nouns.get(option.record)


def _is_of_unrelated_arguments(option: Option, row: Row) -> bool:
    """Two arguments are one figure only if their names, or the contract, put them together."""
    if not option.second or not row.is_loose(option.record):
        return False
    (x, _), (a, b), said = option.first, option.second, row.clues.said
    if x.record is a.record:
        return False
    if option.form == CIRCLE:
        # A point with a distance to search within is no circle, and its reach is drawn as a guide.
        spoken = re.search(
            rf"\b{re.escape(x.part.name)},? (?:with|of|and) radius {re.escape(a.part.name)}\b", said
        )
        if spoken or "centre" not in x.kinds:
            is_beside = row.atoms.index(a.part) - row.atoms.index(x.part) == 2
            return not (CIRCLE in forms_named(said) and (spoken or (is_beside and option.extent_named > 1)))
    if option.extent is not Extent.ENDS:
        beside = row.atoms.index(a.part) - row.atoms.index(x.part) == 2 or x.fit("x", "centre") > 0.5
        is_square = a is b and option.form != CIRCLE and x.fit("x", "point") <= 0.5
        return option.extent_named <= 1 or not beside or is_square
    if option.form == BOX:
        return not {"low", "high"} <= x.kinds | a.kinds
    ends = rf"\b{re.escape(x.part.name)}(|-|–|->| to ){re.escape(a.part.name)}\b"
    is_joined = re.search(ends, said) and {SEGMENT, PATH} & set(forms_named(said))
    return not (is_joined or option.third or SEGMENT in forms_named(names.said_of(a.part.name, said)))


_OBJECTIONS = (
    _is_of_unrelated_arguments,
    _tears_a_record,
    _is_half_a_box,
    _joins_two_circles,
    _is_part_of_a_column,
    _is_backwards,
    _is_subscripts,
    _is_a_size,
    _is_one_of_two_sides,
    _is_a_fraction,
    _is_a_displacement,
    _is_a_reach,
    _is_turned,
    _is_three_points,
    _has_ends_that_never_meet,
)
