"""Weighs the evidence for and against one layout of a row.

There are four kinds: names, nouns for the whole, what the running program does with each number, and what
holds in every fixture. A weight of 1 is about one well-named field, and `clues.ENOUGH` makes a reading.
"""

from collections.abc import Mapping
from functools import cached_property

from fmdesk.geometry import names
from fmdesk.geometry.clues import ENOUGH
from fmdesk.geometry.figures import (
    BOX,
    CIRCLE,
    PATH,
    POINT,
    RING,
    SEGMENT,
    SIZED,
    TRIANGLE,
    Extent,
    crosses_itself,
    is_outline,
)
from fmdesk.geometry.names import forms_named, hinted, sense
from fmdesk.geometry.numbers import extremes, is_number
from fmdesk.geometry.options import Option
from fmdesk.geometry.paths import Path
from fmdesk.geometry.rows import Field, Row
from fmdesk.geometry.schema import GEOJSON, NUMBER, is_tag

_NEVER = -9.0
_CENTRED = "centre center centred centered half radius"
_EXTENT_REASONS = {
    Extent.ENDS: "its ends are compared on each axis",
    Extent.START_SIZE: "a size is added to each axis",
    Extent.CENTRE_HALF: "it reaches out both ways from its centre",
    Extent.CENTRE_SIZE: "it reaches out both ways from its centre",
}
_SPELLINGS = {"complex": 1.0, "ndarray": 1.3, ",": 1.3, " ": 1.3}
"""A pair of these types is no record of two unrelated things, though it may still be an impedance."""


class Weighing:
    """What the row alone says is weighed once. Only `evidence` depends on the other figures."""

    def __init__(self, option: Option, row: Row) -> None:
        self.option, self.row, self.clues, self.usage = option, row, row.clues, row.usage
        self._reasons: dict[str, str] = {}
        self._noun = self._called()
        self._extent = self._extent_use()
        self._shown = option.extent_named + self._extent + self._invariants()

    @property
    def why(self) -> str:
        option = self.option
        own = ", ".join(dict.fromkeys(name.text for one in option.fields for name in one.names[:1]))
        named = [f"its fields are named {own}"] if option.place_named + option.extent_named > 0.5 else []
        said = (self._reasons.get(kind) for kind in ("noun", "plane", "linked", "extent", "fixtures"))
        return "; ".join([*named, *filter(None, said)])

    @cached_property
    def hangs_together(self) -> bool:
        """A second end or a size needs evidence of its own: that of the first two numbers is for a point."""
        option, usage = self.option, self.usage
        if not option.second:
            return True
        size, unnamed = option.size, self._shown - option.extent_named
        if size and usage and unnamed < 1.5 and any(len(n.text) > 1 and n.sense.axis for n in size.names):
            return False  # A width is no height as well, unless it is used as one.
        if option.form == BOX and option.extent in (Extent.CENTRE_HALF, Extent.CENTRE_SIZE):
            named = any(one.kinds & {"centre", "half"} for one in option.fields)
            if not (named or self._extent > 0.5 or hinted(self.clues.said, _CENTRED)):
                return False  # A box starts at its corner, unless something says otherwise.
        if self.row.is_loose(option.record):
            is_apart = option.first[0].record is not option.second[0].record
            if is_apart and option.form == BOX and option.extent in SIZED and usage:
                return self._extent > 0.5 or BOX in forms_named(self.clues.said)
            return is_apart or option.extent_named > 0.5 or self._shown > 2
        idle = (
            bool(usage) and not usage.is_used(option.second[0].slot) and usage.is_used(option.first[0].slot)
        )
        enough = self._shown + (self._noun > 0.8 + idle) > 0.2 + 0.15 * (option.form != BOX)
        return enough or self.clues.enough < ENOUGH

    def evidence(self, axes: Mapping[Path, str], geometric: bool) -> float:
        """`axes` tells the x and y of the figures known so far, and `geometric` whether there are any."""
        option, clues = self.option, self.clues
        named, use = option.place_named, self._planar + self._linked(axes)
        total = named + self._noun + use + self._shown + self._setting(geometric, use)
        if option.third:
            last = zip(option.third, "xy", strict=False)
            total += 0.5 + (sum(f.fit(axis, "point") for f, axis in last) if option.form == TRIANGLE else 1)
        if option.form == POINT and named >= 0 <= use < 1.5 and self._lies_among(axes):
            total += 1.3
        # Sums and comparisons alone are also what schedules and ranges of ports are made of.
        silent = len(clues.said) > 20 and not (geometric or forms_named(clues.said) or clues.is_spatial)
        # An x and a y that are only ever keys are as often people, or the ends of an edge.
        is_idle = bool(self.usage) and not any(self.usage.is_used(one.slot) for one in option.fields)
        is_named = named >= 1 and all(one.names for one in option.first)  # A lone y may be a year, or yellow.
        return total - 2 * (
            silent
            and (not is_named or (is_idle and not option.second))
            and self._noun < 1
            and not self._is_on_a_plane
        )

    # Nouns

    def _called(self) -> float:
        option, row, record = self.option, self.row, self.option.record
        tagged = any(is_tag(step) and step.text.lower() in GEOJSON for step in record.pattern[:-1])
        if tagged and not record.nodes[0].keys and len(record.parts) < 4:
            self._reasons["noun"] = "it is GeoJSON or WKT"
            return 9 if option.form == POINT and [one.part.key for one in option.first] == [0, 1] else _NEVER
        suits = {option.form} | {SEGMENT: {PATH}, TRIANGLE: {RING}}.get(option.form, set())
        # Where the list is called "lines", each row is one, and is no vertex.
        key = record.holder.key if record.holder else ""
        is_plural = isinstance(key, str) and key.endswith("s") and bool({RING, PATH} & set(forms_named(key)))
        if option.form == POINT and record.holder and (not is_plural or POINT in forms_named(record.name)):
            suits |= {RING, PATH, TRIANGLE}
        if option.form == POINT and len(record.parts) == 2:
            suits |= {CIRCLE}  # A ball may be given by its centre alone.
        owners = [record, *([row.part] if row.part.holder and record is not row.part else [])]
        nouns = [] if row.is_loose(record) else [one for owner in owners for one in row.nouns.get(owner, [])]
        agreeing = [one for one in nouns if not suits.isdisjoint(one.forms)]
        if agreeing and sum(one.kind == NUMBER for one in record.fields()) <= (
            len(option.fields) + 1 + bool(self.usage)
        ):
            self._reasons["noun"] = f'it is called "{max(agreeing).text}"'
            return min(2.5, sum(one.weight for one in agreeing))
        spoken = not suits.isdisjoint(forms_named(self.clues.said))
        return 0.5 * spoken - 0.6 * min(2, sum(one.weight for one in nouns)) * (not agreeing)

    # Use

    @property
    def _is_on_a_plane(self) -> bool:
        return self.usage.has("plane", *(one.slot for one in self.option.first))

    @cached_property
    def _planar(self) -> float:
        """Whether the first two numbers are used as a position on two axes."""
        usage, option, (x, y) = self.usage, self.option, (one.slot for one in self.option.first)
        total = 0.0
        if self._is_on_a_plane and (option.place_named > 1 or not usage.has("axis", x, y)):
            self._reasons["plane"] = "it goes into distances or cross products"
            total += 2
        elif usage.has("axis", x, y):
            total -= 2.5
        elif usage.on_one_axis(x, y):
            total -= 1 if option.place_named > 1 else 2.5
        elif (1, 1) in usage.sums(x, y) and option.place_named < 1:
            total -= 2  # A start and a length, or two counts.
        elif usage.has("vector", x, y) or (usage.has("binned", x) and usage.has("binned", y)):
            total += 0.8
        if usage.has("index", x) and usage.has("index", y) and option.form == POINT:
            total -= 1.5
        is_plain = option.place_named >= 2 and all(one.kinds == {"place"} for one in option.first)
        return total - 0.6 * (usage.is_used(x) != usage.is_used(y) and not is_plain)

    def _linked(self, axes: Mapping[Path, str]) -> float:
        linked = [
            any(axes.get(other) == axis for other in self.usage.held_against(one.slot))
            for one, axis in zip(self.option.first, "xy", strict=True)
        ]
        if all(linked):
            self._reasons["linked"] = "it is compared with other figures, axis by axis"
        return 1.5 * all(linked) + 0.4 * any(linked)

    def _extent_use(self) -> float:
        option = self.option
        if not option.second:
            return 0
        across, up = map(self._use_along, option.first, option.second)
        if option.size and (across > 0.5) != (up > 0.5):
            # One size for both axes must be used on both, unless the fault is that it is not.
            return 0 if option.extent_named > 1 and not option.size.axes and self._noun > 1 else -1.5
        is_unnamed = option.extent in SIZED and option.extent_named <= 0 and self._noun < 0.6
        # Counts are added up too, but a box reaches out on both axes, and is held against something.
        is_whole = min(across, up) > 0.5 and self.usage.held_against(option.first[0].slot)
        if is_unnamed and option.form == BOX and self.usage and not is_whole:
            return min(across, up) / 2
        if across + up > 1:
            radius = "a radius is held against distances"
            self._reasons["extent"] = radius if option.form == CIRCLE else _EXTENT_REASONS[option.extent]
        return across + up

    def _use_along(self, place: Field, other: Field) -> float:
        """Whether two numbers are used as this layout would have them on one axis."""
        usage, option, slots = self.usage, self.option, (place.slot, other.slot)
        sums, reaches = usage.sums(*slots), usage.reaches(other.slot, place.slot)
        between, is_radius = usage.has("between", *slots), usage.has("radius", other.slot)
        # Both c - e and c + e reach out from a centre, where x1 - x0 and (x0 + x1) / 2 do not.
        outward = usage.is_taken_from(other.slot, place.slot) and (1, 1) in sums and not between
        ends = usage.on_one_axis(*slots) and not outward
        if option.extent is Extent.ENDS:
            total = 1.1 if ends or between else -0.6 * bool(sums & {(1, 1), (1, 0.5)})
            return total + 0.7 * (option.form != BOX and usage.has("edge", *slots))
        ratios = {second / first for first, second in sums if first}
        halved, whole = -0.5 in ratios or 0.5 in reaches, (-1 in ratios and not ends) or 1 in reaches
        if option.form == CIRCLE:
            total = 1.3 if is_radius else 0.9 * whole
        elif option.extent is Extent.START_SIZE:
            total = -0.5 if halved or whole else 1.1 * ((1, 1) in sums) + 0.4 * (0.5 in ratios)
        elif option.extent is Extent.CENTRE_HALF:
            total = 1.1 * whole - 0.5 * is_radius
        else:
            total = 1.3 * halved
        return total - 0.8 * (ends and not whole and (1, 1) not in sums)

    # What holds in every fixture

    def _invariants(self) -> float:
        option, usage = self.option, self.usage
        if not option.second:
            return self._makes_rings()
        rows = self.row.numbers(*option.first, *option.second)
        if option.extent is not Extent.ENDS:
            return -3 if sum(min(row[2:]) < 0 for row in rows) > 0.15 * len(rows) else 0
        upright = sum(row[0] <= row[2] and row[1] <= row[3] for row in rows)
        flipped = sum(row[0] <= row[2] and row[1] >= row[3] for row in rows)
        is_sides = all("low" in one.kinds for one in option.first)
        disordered = max(upright, flipped) < 0.6 * len(rows)
        if is_sides and disordered and not hinted(self.clues.topic, names.GEOMETRY_WORDS):
            return _NEVER  # A left and a right that come in any order are margins, or some such.
        if option.form != BOX:
            return 0.3 if upright < len(rows) else -0.8 * (len(set(map(tuple, rows))) > 5 and self._noun < 1)
        if upright < len(rows):
            return -0.3 if upright > 0.85 * len(rows) else -1.5
        if len(rows) > 2:
            self._reasons["fixtures"] = "min ≤ max in every fixture"
        met = any(usage.on_one_axis(a.slot, b.slot) for a, b in zip(option.first, option.second, strict=True))
        idle = not met and not self.row.part.holder and usage.is_used(option.first[0].slot)
        return min(1.0 if idle else 1.5, 0.25 * len(rows))

    def _makes_rings(self) -> float:
        holder, is_bare, layout = self.row.part.holder, len(self.row.atoms) == 2, self.option.layout()
        lists = holder.nodes[:24] if holder else []
        rings = [points for one in lists if len(points := layout.vertices(one) or []) > 3]
        if rings and all(one[0] == one[-1] for one in rings) and any(len(set(one)) > 2 for one in rings):
            self._reasons["fixtures"] = "it is closed in every fixture"
            return 3 if len(rings) > 1 or is_outline(rings[0][:-1]) else 2.5 if is_bare else 1
        if not is_bare or self.clues.is_result or any(map(crosses_itself, rings)):
            return 0
        # Any three points are an outline. Each further one makes chance less likely.
        outlines = list(filter(is_outline, rings))
        return min(2, sum(len(set(one)) - 3 for one in outlines)) if 2 * len(outlines) > len(rings) else 0

    def _lies_among(self, axes: Mapping[Path, str]) -> bool:
        """Whether a bare pair of quantities ranges as the known figures do, as no count or velocity would."""
        record, usage = self.option.record, self.usage
        if len(record.parts) != 2 or record.nodes[0].keys or not axes:
            return False
        for one, axis in zip(self.option.first, "xy", strict=True):
            known = [v for part in record.root.walk() if axes.get(part.pattern) == axis for v in part.values]
            (low, high), (least, most) = (extremes(filter(is_number, v)) for v in (known, one.part.values))
            slack = (high - low) / 4
            among = low - slack <= least and most <= high + slack and most - least > slack > 0
            if not among or not usage.is_used(one.slot) or usage.has("index", one.slot):
                return False
        return True

    # Surroundings

    def _setting(self, geometric: bool, use: float) -> float:
        """What the rest of the case, and its spelling, say."""
        option, clues, row, record = self.option, self.clues, self.row, self.option.record
        first, is_pair = record.nodes[0], len(record.parts) == 2
        total = 0.7 * (geometric or hinted(f"{clues.topic} {clues.said}", names.GEOMETRY_WORDS))
        total -= first.type_name == "flat" and not (use or clues.is_result or hinted(clues.said, "flat"))
        if geometric and option.form == POINT:
            # With no use and no name to go by, a bare pair beside figures is most likely a point.
            unknown = not any(one.names or self.usage.is_used(one.slot) for one in option.fields)
            alone = record.parent and row.is_loose(record.parent)
            total += 1.3 * bool(is_pair and unknown and alone and not first.keys)
            total += 1.3 * (record.name in clues.one_by_one)
        types = {one.nodes[0].type_name for one in (record, record.holder) if one and is_pair}
        total += sum(_SPELLINGS.get(one, 0) for one in types) + 0.5 * (geometric and "complex" in types)
        if (
            not first.keys and option.place_named < 1
        ):  # A few numbers of a long row may go together by chance.
            total -= max(0, sum(one.kind == NUMBER for one in record.parts) - len(option.fields) - 2)
        if option.extent is Extent.START_SIZE and self._extent <= 0 and "low" not in option.first[0].kinds:
            # Nothing shows a size added to it, so the contract may well say that x and y are the centre.
            total -= 1.2 * (
                hinted(clues.said, "centre center centred centered") and not hinted(clues.said, "corner")
            )
        total -= 2 * all(one.kinds == {"other"} for one in option.first)
        # The contract may call them something else altogether.
        spelled = [row.spelled[one.part] for one in option.fields if one.part in row.spelled]
        foreign = [weight for weight, name in spelled if len(name) > 2 and not sense(name).kinds]
        return total - sum(foreign) * (len(foreign) > 1 or option.form == POINT)


def likelihood(option: Option, row: Row) -> float:
    """What settles ties: the usual order, and leaving no number unexplained."""
    (x, y), inside, total = option.first, option.record.pattern, 0.0
    for one in row.free:
        if one not in option.fields and one.slot[: len(inside)] == inside:
            total -= 0.9 if row.usage.is_used(one.slot) else 0.1 if row.is_id(one.part) else 0.4
    total -= 0.3 * (x.before(y) != 1) + 0.02 * (x.part is row.atoms[0])
    if option.second:
        extent, said = option.extent, row.clues.said
        total -= 0.4 * (row.atoms.index(option.second[0].part) < row.atoms.index(x.part))
        total -= 0.05 * extent.value + 0.1 * (option.form == SEGMENT) - 0.05
        centred = extent in (Extent.CENTRE_HALF, Extent.CENTRE_SIZE)
        total += 0.5 * (centred and hinted(said, "centre center centred centered"))
        total += 0.3 * (extent is Extent.CENTRE_HALF and hinted(said, "half radius"))
        far = "high" if option.form == BOX else "end"
        total += 0.8 * (extent is Extent.ENDS and any(far in one.kinds for one in option.fields))
    return total
