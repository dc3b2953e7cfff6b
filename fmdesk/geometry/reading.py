"""Decides which of a value's numbers are figures, and of what form.

The shape of `[id, x, y, r]` cannot tell it from `[x, y, w, h]`, so every layout that a row could have is
tried, and scored by three kinds of evidence: names, what the running program does with each number, and what
holds in every fixture. A layout needs `ENOUGH` evidence for it after the evidence against it is taken off.
The best takes its fields, and the rest are tried again, since one record may hold several figures.
"""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from fmdesk.geometry import names
from fmdesk.geometry.chains import chain_of, indexed_figures
from fmdesk.geometry.clues import ENOUGH, Clues, Reading, slots_of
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
    is_outline,
    point_layout,
)
from fmdesk.geometry.names import Sense, forms_named, hinted, sense
from fmdesk.geometry.numbers import extremes, is_number, real
from fmdesk.geometry.paths import Path, follow
from fmdesk.geometry.schema import GEOJSON, NUMBER, RECORD, Part, describe, is_tag, untagged
from fmdesk.values.nodes import Value

_FITS: dict[str, dict[str, float]] = {
    "point": {"place": 1, "centre": 1, "low": 0.6, "high": 0.6, "start": 0.8, "end": 0.8},
    "first": {"low": 1.1, "start": 1, "place": 0.9, "centre": 0.3, "high": -0.5},
    "second": {"high": 1.1, "end": 1, "place": 0.8, "centre": 0.6, "low": -0.5},
    "corner": {"place": 1, "low": 1, "start": 1, "centre": -0.3},
    "centre": {"centre": 1.2, "place": 0.8},
    "size": {"size": 1, "height": 1, "half": -0.5},
    "half": {"half": 1.2, "size": 0.4, "radius": 0.2},
    "radius": {"radius": 1.2, "diameter": 1.2, "half": 0.2, "size": 0},
    "shift": {"shift": 1},
}
"""For each part that a number can play, how well a name of each kind suits it. Any other is against it."""
_PARTS = {
    Extent.POINT: ("point", ""),
    Extent.ENDS: ("first", "second"),
    Extent.START_SIZE: ("corner", "size"),
    Extent.CENTRE_HALF: ("centre", "half"),
    Extent.CENTRE_SIZE: ("centre", "size"),
}
_SIDES = {"l": "left", "r": "right", "t": "top", "b": "bottom"}
_MOST_FIELDS = 14


class _Field(NamedTuple):
    part: Part
    path: Path
    senses: list[tuple[float, Sense, str]]
    """What its names say, each with its weight."""

    @property
    def slot(self) -> Path:
        return self.part.pattern

    def fit(self, axis: str, role: str) -> float:
        total = 0.0
        for weight, (named_axis, kinds), _ in self.senses:
            fits = [_FITS[role].get(kind, -1) for kind in kinds if kind != "height" or axis != "x"]
            crosswise = bool(axis and named_axis and named_axis != axis)
            # `start` and `low` alone are as often times or prices.
            placeless = not named_axis and role not in ("size", "half", "radius")
            total += weight * (-1 if crosswise else -0.7 if placeless else max(fits, default=-1))
        return min(total, 1.5)


_Pair = tuple[_Field, _Field]


class _Option(NamedTuple):
    form: str
    extent: Extent
    first: _Pair
    second: _Pair | None = None
    """The other end, or the sizes. A square or a circle has one field twice."""
    third: tuple[_Field, ...] = ()
    """A capsule's radius, or a triangle's last corner."""

    @property
    def fields(self) -> list[_Field]:
        every = (*self.first, *(self.second or ()), *self.third)
        return list({one.path: one for one in every}.values())

    def layout(self, strip: int = 0) -> Layout:
        firsts, seconds = ([one.path[strip:] for one in pair or ()] for pair in (self.first, self.second))
        third = tuple(one.path[strip:] for one in self.third)
        if self.form == CIRCLE:
            across = any(s.kinds == ("diameter",) for _, s, _ in self.fields[-1].senses)
            return point_layout(CIRCLE, *firsts)._replace(radius=seconds[0], is_diameter=across)
        x, y = (Axis(self.extent, firsts[i], seconds[i] if seconds else ()) for i in (0, 1))
        if self.form == TRIANGLE:
            return Layout(TRIANGLE, x, y, third=third)
        return Layout(self.form, x, y, radius=third[0] if third else ())


def read(schema: Part, clues: Clues, known: Sequence[Reading] = ()) -> list[Reading]:
    """`known` are readings that stand already. They are not in the answer."""
    scopes = [
        _Scope(part, clues)
        for part in schema.walk()
        if part.kind == RECORD and (part.holder or not part.parent or is_tag(part.key))
    ]
    for scope, reading in itertools.product(scopes, known):
        scope.give_up(reading)
    found: list[Reading] = []
    axes = {slot: axis for reading in known for slot, axis in slots_of(reading).items()}
    # What is clear by itself comes first, and then speaks for what it is compared with.
    for _ in range(3):
        before = len(found)
        for scope in scopes:
            found += scope.readings(axes, clues.geometric or bool(before or known))
        axes |= {slot: axis for reading in found for slot, axis in slots_of(reading).items()}
        if len(found) == before:
            break
    for scope in scopes:
        found = scope.with_heading(found)
    order = [part.pattern for part in schema.walk()]
    return sorted([*found, *indexed_figures(schema, found, clues)], key=lambda one: order.index(one.pattern))


class _Scope:
    """One kind of row, or the arguments themselves, with the numbers that it holds outside any list."""

    def __init__(self, part: Part, clues: Clues) -> None:
        self.part, self.clues, self.usage = part, clues, clues.usage
        self.atoms = list(part.fields())
        self._spelled: dict[Part, tuple[float, str]] = {}
        self._nouns: dict[Part, list[tuple[float, tuple[str, ...], str]]] = {}
        for record in part.walk():
            if record.kind == RECORD and (record is part or record in self._records):
                self._hear_contract(record)
        self.free = [self._field(one) for one in self.atoms if one.kind == NUMBER][:_MOST_FIELDS]
        self._mine: list[Reading] = []

    @cached_property
    def _records(self) -> set[Part]:
        return {one.parent for one in self.atoms if one.parent}

    @cached_property
    def _turned(self) -> set[Part | None]:
        """The records of a box that has an angle. Drawn upright, it would be a false figure."""
        kinds = {kind for one in self.free for _, s, _ in one.senses for kind in s.kinds}
        turned = "angle" in kinds and kinds & {"size", "half"} and (self.part.holder or len(self.free) < 7)
        return {one.part.parent for one in self.free} if turned else set()

    def give_up(self, reading: Reading) -> None:
        taken = slots_of(reading)
        self.free = [one for one in self.free if one.slot not in taken]

    # Names

    def _hear_contract(self, record: Part) -> None:
        """Takes names for a record's positions, and nouns for the whole, from a spelled-out layout."""
        atoms, said = list(record.fields()), self.clues.said
        nouns = self._nouns[record] = [
            (2 if hinted(record.name, names.PLAIN_NOUNS) else 1.2, forms_named(record.name), record.name)
        ]
        lists = [record.pattern, *([record.holder.pattern] if record.holder else [])]
        held = [name for pattern in lists for name in self.usage.holder_names(pattern)[:2]]
        held += [node.type_name for node in record.nodes[:1] if node.keys]
        nouns += [(0.9, forms_named(name), name) for name in held if name != record.name]
        if record.name and (text := names.said_of(record.name, said)):
            nouns.append((1.5, forms_named(text)[:1], text.strip()))
        fitting = [one for one in names.spelled_layouts(said) if len(one.names) == len(atoms)]
        opening = " ".join(said.split()[:4])  # As in "the intersection point".
        if self.clues.is_result and not (
            record.name or fitting or hinted(opening, "each every index number")
        ):
            nouns.append((1.4, forms_named(opening)[:1], opening))
        if not fitting or record.nodes[0].keys:
            return
        own = names.words(record.name) - {"a", "x"}
        named = [one for one in fitting if own & names.words(f"{one.before[-40:]} {one.after}")]
        named.sort(key=lambda one: not own & names.words(" ".join(one.before.split()[-3:])))
        # A layout that is said of no argument by name may stand for several, unless it is no position.
        general = len({one.names for one in fitting}) == 1 and sense(fitting[0].names[0]).kinds != ("shift",)
        if named or (general or (self.clues.is_result and len(fitting) == 1)):
            spelled = (named or fitting)[0]
            for atom, name in zip(atoms, spelled.names, strict=True):
                self._spelled.setdefault(atom, (1 if named or self.clues.is_result else 0.6, name))
            text = f"{spelled.before} {spelled.after}"
            nouns.append((1.2 if named else 0.6, forms_named(text), text.strip()))

    def _field(self, part: Part) -> _Field:
        assert part.parent
        siblings = [one for one in part.parent.parts if one.kind == NUMBER]
        counts = Counter(name for one in siblings for name in self.usage.names(one.pattern))
        # A helper's parameter that takes each coordinate in turn says nothing of either.
        local = [name for name in self.usage.names(part.pattern) if counts[name] == 1 and name != part.key]
        given = [
            (1.0, part.key),
            self._spelled.get(part, (0, "")),
            (1, self.clues.inherited.get(part.pattern)),
        ]
        given += [(0.8, name) for name in local if len(name) > 1 or name in "xywhr"][:1]
        sides = set(_SIDES) <= {
            *counts,
            *(one.key for one in siblings),
            *(n for _, n in self._spelled.values()),
        }
        if part.key in ("r", "s") and len(siblings) > 3 and not any(sense(one.name).axis for one in siblings):
            given = given[1:]  # One letter among others that mean nothing.
        if hinted(self.clues.said, "diameter"):
            given = [(weight, "diameter" if name == "d" else name) for weight, name in given]
        senses = []
        for weight, name in given:
            if isinstance(name, str) and (len(name) > 1 or (name and name.lower() in "xyzwhrst") or sides):
                senses += [(weight, sense(_SIDES.get(name, name) if sides else name), name)]
        senses = [one for one in senses if one[1].kinds]
        kinds = next(
            (
                k
                for word in [part.parent.name, *sorted(names.words(part.parent.name))]
                if (k := sense(word).kinds) and not sense(word).axis
            ),
            (),
        )
        if part.parent.holder and len(part.parent.name) < 2:
            kinds = ()
        if len(part.parent.parts) in (2, 3) and kinds and kinds[0] not in ("radius", "id", "other", "angle"):
            # In `min[0]` and `size.x`, the holder says what the number is, and the field only its axis.
            if not part.parent.holder:
                senses = [
                    (w, Sense(s.axis, kinds if s.kinds == ("place",) else s.kinds), n) for w, s, n in senses
                ]
            if len(siblings) == len(part.parent.parts) and siblings.index(part) < 2:
                axis = next((s.axis for _, s, _ in senses if s.axis), "xy"[siblings.index(part)])
                senses.append((0.6, Sense(axis, kinds), part.parent.name))
        return _Field(part, untagged(part.pattern[len(self.part.pattern) :]), senses)

    # Options

    def readings(self, axes: Mapping[Path, str], geometric: bool) -> Iterator[Reading]:
        while len(self.free) > 1:
            scored = [(*self._score(option, axes, geometric), option) for option in self._options()]
            good = [one for one in scored if one[1] >= self.clues.enough]
            if not good:
                return
            _, _, reasons, best = max(good, key=lambda one: one[0])
            self.free = [one for one in self.free if one not in best.fields]
            self._mine.append(self._reading(best, reasons))
            yield self._mine[-1]

    def _pairs(self) -> list[_Pair]:
        pairs = []
        for one, other in itertools.permutations(self.free, 2):
            if one.part.parent is other.part.parent:
                axes = [{s.axis or "y" * ("height" in s.kinds) for _, s, _ in f.senses} for f in (one, other)]
                if _apart(one, other) in (1, 2) or ("x" in axes[0] and "y" in axes[1]):
                    pairs.append((one, other))
            elif one.part.key == other.part.key and self._is_range(one) and self._is_range(other):
                pairs += (
                    [(one, other)] if self.atoms.index(other.part) - self.atoms.index(one.part) == 2 else []
                )
        return pairs

    def _is_range(self, one: _Field) -> bool:
        """Whether it is an end of a pair that spans one axis, as in `x_range, y_range`."""
        ends = one.part.parent.parts if one.part.parent else []
        return len(ends) == 2 and self.usage.on_one_axis(ends[0].pattern, ends[1].pattern)

    def _options(self) -> Iterator[_Option]:
        pairs = self._pairs()
        for first in pairs:
            if first[0].part.parent is not first[1].part.parent:
                ends = [one for one in pairs if not _apart(*one) and _apart(first[0], one[0]) == 1]
                yield from (_Option(BOX, Extent.ENDS, first, second) for second in ends)
                continue
            yield _Option(POINT, Extent.POINT, first)
            singles = [one for one in self.free if one not in first]
            for one in singles:
                yield _Option(CIRCLE, Extent.CENTRE_HALF, first, (one, one))
                yield from (_Option(BOX, extent, first, (one, one)) for extent in SIZED)
            for second in pairs:
                if second[0] in first or second[1] in first or abs(_apart(*first)) != abs(_apart(*second)):
                    continue
                yield from (_Option(BOX, extent, first, second) for extent in (Extent.ENDS, *SIZED))
                yield _Option(SEGMENT, Extent.ENDS, first, second)
                for one in singles:
                    if one not in second and (
                        one.fit("", "radius") > 0 or self.usage.has("radius", one.slot)
                    ):
                        yield _Option(SEGMENT, Extent.ENDS, first, second, (one,))
                for third in pairs:
                    if (
                        _apart(first[0], second[0]) == 2 == _apart(second[0], third[0])
                        and _apart(*third) == 1
                    ):
                        yield _Option(TRIANGLE, Extent.ENDS, first, second, third)

    def _common(self, fields: Sequence[_Field]) -> Part:
        """The innermost record that holds them all."""
        common = fields[0].part.parent
        while common and not all(one.slot[: len(common.pattern)] == common.pattern for one in fields):
            common = common.parent
        return common or self.part

    # Evidence

    def _score(
        self, option: _Option, axes: Mapping[Path, str], geometric: bool
    ) -> tuple[float, float, list[str]]:
        """How good it is beside other options, how much evidence it has, and what that is."""
        fields, (x, y) = option.fields, option.first
        common = self._common(fields)
        roles = ("centre", "radius") if option.form == CIRCLE else _PARTS[option.extent]
        named = x.fit("x", roles[0]) + y.fit("y", roles[0])
        more = 0.0
        if option.second:
            a, b = option.second
            more = a.fit("", roles[1]) * 1.3 if a is b else a.fit("x", roles[1]) + b.fit("y", roles[1])
        if more < -0.6 and self.clues.enough >= 0:
            return 0, -9, []
        if option.form == CIRCLE and more <= 0 and option.second and self._is_a_reach(option.second[0].part):
            return 0, -9, []
        if option.form != CIRCLE and option.first[0].part.parent in self._turned:
            return 0, -9, []
        reasons = []
        if named + more > 0.5:
            reasons.append(
                "its fields are named "
                + ", ".join(dict.fromkeys(n for f in fields for _, _, n in f.senses[:1]))
            )
        noun = self._noun(option, common, reasons)
        use = self._planar(option, axes, reasons)
        extra = self._extent_use(option, reasons) + self._invariants(option, reasons)
        if option.second and not self._hangs_together(option, common, more, noun, more + extra):
            return 0, -9, []
        size = option.second[0] if option.second and option.second[0] is option.second[1] else None
        if size and self.usage and extra < 1.5 and any(len(n) > 1 and s.axis for _, s, n in size.senses):
            return 0, -9, []  # A width is no height as well, unless it is used as one.
        if option.third:
            last = zip(option.third, "xy", strict=False)
            extra += 0.5 + (sum(f.fit(axis, "point") for f, axis in last) if option.form == TRIANGLE else 1)
        evidence = named + more + noun + use + extra + self._setting(option, common, geometric, named, use)
        if (
            option.form == POINT
            and len(common.parts) == 2
            and named >= 0 <= use < 1.5
            and self._lies_among(option, axes)
        ):
            quantities = all(
                self.usage.is_used(f.slot) and not self.usage.has("index", f.slot) for f in fields
            )
            evidence += 1.3 * (quantities and not common.nodes[0].keys)
        # Sums and comparisons alone are also what schedules and ranges of ports are made of.
        said = self.clues.said
        silent = len(said) > 20 and not (geometric or forms_named(said) or self.clues.is_spatial)
        evidence -= 2 * (silent and named < 1 and noun < 1 and use < 2)
        return evidence + self._likelihood(option, common), evidence, reasons

    def _is_a_reach(self, radius: Part) -> bool:
        """A point may have a range or a sight, and still be no circle."""
        name = radius.key if isinstance(radius.key, str) else self._spelled.get(radius, (0, ""))[1]
        return (
            len(name) > 3
            and CIRCLE not in forms_named(self.clues.said)
            and not hinted(self.clues.said, "radius")
        )

    def _lies_among(self, option: _Option, axes: Mapping[Path, str]) -> bool:
        """Whether it ranges as the known figures do, which no count or velocity would."""
        root = self.part
        while root.parent:
            root = root.parent
        for one, axis in zip(option.first, "xy", strict=True):
            known = [v for part in root.walk() if axes.get(part.pattern) == axis for v in part.values]
            (low, high), (least, most) = (extremes(filter(is_number, v)) for v in (known, one.part.values))
            slack = (high - low) / 4
            if not (low - slack <= least and most <= high + slack and most - least > slack > 0):
                return False
        return True

    def _setting(self, option: _Option, common: Part, geometric: bool, named: float, use: float) -> float:
        """What its surroundings and its spelling say."""
        fields, first = option.fields, common.nodes[0]
        total = 0.7 * (geometric or hinted(f"{self.clues.topic} {self.clues.said}", names.GEOMETRY_WORDS))
        total -= first.type_name == "flat" and not (
            use or self.clues.is_result or hinted(self.clues.said, "flat")
        )
        if geometric and option.form == POINT:
            # With no use and no name to go by, a bare pair beside figures is most likely a point.
            bare = len(common.parts) == 2 and not any(f.senses or self.usage.is_used(f.slot) for f in fields)
            alone = not self.part.holder and common.parent and self._is_loose(common.parent)
            total += 1.3 * bool(bare and alone and not first.keys) + 1.3 * (
                common.name in self.clues.one_by_one
            )
        # Such a pair is no record of two unrelated things, though it may still be an impedance.
        kinds = [one.nodes[0].type_name for one in (common, common.holder) if one and len(common.parts) == 2]
        total += (1 + 0.5 * geometric) * ("complex" in kinds) + 1.3 * ("ndarray" in kinds)
        if not first.keys and named < 1:  # A few numbers of a long row may go together by chance.
            total -= max(0, sum(one.kind == NUMBER for one in common.parts) - len(fields) - 2)
        # The contract may call them something else altogether.
        spelled = [self._spelled[one.part] for one in option.first if one.part in self._spelled]
        return total - sum(weight for weight, name in spelled if len(name) > 2 and not sense(name).kinds)

    def _noun(self, option: _Option, common: Part, reasons: list[str]) -> float:
        tagged = any(is_tag(step) and step.text.lower() in GEOJSON for step in common.pattern[:-1])
        if tagged and not common.nodes[0].keys and len(common.parts) < 4:
            reasons.append("it is GeoJSON or WKT")
            return 9 if option.form == POINT and [one.part.key for one in option.first] == [0, 1] else -9
        suits = {option.form}
        if option.form == POINT and common.holder:
            suits |= {RING, PATH, TRIANGLE}
        suits |= {SEGMENT: {PATH}, TRIANGLE: {RING}}.get(option.form, set())
        spare = sum(one.kind == NUMBER for one in common.fields()) - len(option.fields)
        owners = [common, *([self.part] if self.part.holder and common is not self.part else [])]
        nouns = [one for owner in owners for one in self._nouns.get(owner, []) if one[1]]
        if not self.part.holder and self._is_loose(common):
            nouns = []
        agreeing = [(weight, text) for weight, forms, text in nouns if suits & set(forms)]
        if agreeing and spare <= 1 + bool(self.usage):
            reasons.append(f'it is called "{max(agreeing)[1]}"')
            return min(2.5, sum(weight for weight, _ in agreeing))
        spoken = not suits.isdisjoint(forms_named(self.clues.said))
        return 0.5 * spoken - 0.6 * min(2, sum(weight for weight, _, _ in nouns)) * (not agreeing)

    def _planar(self, option: _Option, axes: Mapping[Path, str], reasons: list[str]) -> float:
        """Whether the first two numbers are used as a position on two axes."""
        usage, x, y = self.usage, option.first[0].slot, option.first[1].slot
        total = 0.0
        if usage.has("plane", x, y):
            reasons.append("it goes into distances or cross products")
            total += 2
        elif usage.has("axis", x, y) or usage.on_one_axis(x, y):
            total -= 2.5 if usage.has("axis", x, y) else 1
        elif usage.has("vector", x, y):
            total += 0.8
        linked = [
            any(
                name == axis and (usage.has("axis", slot, other) or usage.has("beside", slot, other))
                for other, name in axes.items()
            )
            for slot, axis in ((x, "x"), (y, "y"))
        ]
        if all(linked):
            reasons.append("it is compared with other figures, axis by axis")
        total += 1.5 * all(linked) + 0.4 * any(linked)
        if usage.has("index", x) and usage.has("index", y) and option.form == POINT:
            total -= 1.5 if usage.is_used(x) else 6
        whole = option.first[0].part.parent
        is_one_number = whole and whole.nodes[0].type_name == "complex"
        return total - 0.6 * (usage.is_used(x) != usage.is_used(y) and not is_one_number)

    def _extent_use(self, option: _Option, reasons: list[str]) -> float:
        if not option.second:
            return 0
        usage, total, so_far = self.usage, 0.0, []
        for place, other in zip(option.first, option.second, strict=True):
            so_far.append(total)
            sums, reaches = usage.sums(place.slot, other.slot), usage.reaches(other.slot, place.slot)
            # Both c - e and c + e reach out from a centre, where x1 - x0 and (x0 + x1) / 2 do not.
            outward = (
                usage.is_taken_from(other.slot, place.slot) and (1, 1) in sums and (0.5, 0.5) not in sums
            )
            ends = usage.on_one_axis(place.slot, other.slot) and not outward
            if option.extent is Extent.ENDS:
                total += 1.1 if ends or (0.5, 0.5) in sums else -0.6 * bool(sums & {(1, 1), (1, 0.5)})
                total += 0.7 * (option.form != BOX and usage.has("edge", place.slot, other.slot))
                continue
            ratios = {second / first for first, second in sums if first}
            halved, whole = -0.5 in ratios or 0.5 in reaches, (-1 in ratios and not ends) or 1 in reaches
            if option.form == CIRCLE:
                total += 1.3 if usage.has("radius", other.slot) else 0.9 * whole
            elif option.extent is Extent.START_SIZE:
                total += -0.5 if halved or whole else 1.1 * ((1, 1) in sums) + 0.4 * (0.5 in ratios)
            elif option.extent is Extent.CENTRE_HALF:
                total += 1.1 * whole - 0.5 * usage.has("radius", other.slot)
            else:
                total += 1.3 * halved
            total -= 0.8 * (ends and not whole and (1, 1) not in sums)
        if option.second[0] is option.second[1] and (so_far[1] > 0.5) != (total - so_far[1] > 0.5):
            return -1.5  # One size for both axes must be used on both.
        if total > 1:
            said = {
                Extent.ENDS: "its ends are compared on each axis",
                Extent.START_SIZE: "a size is added to each axis",
            }
            centred = "it reaches out both ways from its centre"
            reasons.append(
                "a radius is held against distances"
                if option.form == CIRCLE
                else said.get(option.extent, centred)
            )
        return total

    def _invariants(self, option: _Option, reasons: list[str]) -> float:
        if not option.second:
            lists = self.part.holder.nodes if self.part.holder else []
            rings = [points for one in lists if len(points := option.layout().vertices(one) or []) > 3]
            if rings and all(one[0] == one[-1] for one in rings) and any(len(set(one)) > 2 for one in rings):
                reasons.append("it is closed in every fixture")
                return (
                    3 if len(rings) > 1 or is_outline(rings[0][:-1]) else 2.5 if len(self.atoms) == 2 else 1
                )
            # Any three points are an outline. Each further one makes chance less likely.
            if rings and len(self.atoms) == 2 and not self.clues.is_result and all(map(is_outline, rings)):
                return min(2, sum(len(set(one)) - 3 for one in rings))
            return 0
        rows = self._columns(*option.first, *option.second)
        if option.extent is not Extent.ENDS:
            return -3 if sum(min(row[2:]) < 0 for row in rows) > 0.15 * len(rows) else 0
        upright = sum(row[0] <= row[2] and row[1] <= row[3] for row in rows)
        sides = all(any("low" in s.kinds for _, s, _ in one.senses) for one in option.first)
        flipped = sum(row[0] <= row[2] and row[1] >= row[3] for row in rows)
        if (
            sides
            and max(upright, flipped) < 0.6 * len(rows)
            and not hinted(self.clues.topic, names.GEOMETRY_WORDS)
        ):
            return -9  # A left and a right that come in any order are margins, or some such.
        idle = not any(
            self.usage.on_one_axis(a.slot, b.slot) for a, b in zip(option.first, option.second, strict=True)
        )
        most = 1.0 if idle and not self.part.holder and self.usage.is_used(option.first[0].slot) else 1.5
        if option.form != BOX:
            return 0.3 * (upright < len(rows))
        if upright == len(rows) > 2:
            reasons.append("min ≤ max in every fixture")
        return (
            min(most, 0.25 * len(rows))
            if upright == len(rows)
            else -0.3
            if upright > 0.85 * len(rows)
            else -1.5
        )

    def _columns(self, *fields: _Field) -> list[list[float]]:
        for one in fields:
            if one.path not in self._numbers:
                values = [follow(row, one.path) for row in self.part.nodes[:48]]
                self._numbers[one.path] = [real(value) if is_number(value) else None for value in values]
        rows = zip(*(self._numbers[one.path] for one in fields), strict=True)
        return [numbers for row in rows if len(numbers := [n for n in row if n is not None]) == len(fields)]

    @cached_property
    def _numbers(self) -> dict[Path, list[float | None]]:
        return {}

    def _is_loose(self, record: Part) -> bool:
        """Whether it is the arguments, or a record that stands in for them, and so is no one thing."""
        alone = record.parent and not record.parent.parent and len(record.parent.parts) == 1
        return not self.clues.is_result and (not record.parent or bool(alone and record.nodes[0].keys))

    def _hangs_together(self, option: _Option, common: Part, named: float, noun: float, shown: float) -> bool:
        """The rest of a figure needs evidence of its own, and more where it is another argument."""
        assert option.second
        if self.part.holder or not self._is_loose(common):
            idle = (
                bool(self.usage)
                and not self.usage.is_used(option.second[0].slot)
                and self.usage.is_used(option.first[0].slot)
            )
            return (
                shown + (noun > 0.8 + idle) > 0.2 + 0.15 * (option.form != BOX) or self.clues.enough < ENOUGH
            )
        (x, _), (a, b) = option.first, option.second
        if x.part.parent is a.part.parent:
            return named > 0.5 or shown > 2
        if option.extent is Extent.ENDS:
            kinds = {kind for one in (x, a) for _, s, _ in one.senses for kind in s.kinds}
            said = names.said_of(a.part.name, self.clues.said)
            ends = rf"\b{re.escape(x.part.name)}(|-|–|->| to ){re.escape(a.part.name)}\b"
            spoken = re.search(ends, self.clues.said) and {SEGMENT, PATH} & set(forms_named(self.clues.said))
            between = bool(spoken) or SEGMENT in forms_named(said)
            return {"low", "high"} <= kinds if option.form == BOX else between or bool(option.third)
        beside = self.atoms.index(a.part) - self.atoms.index(x.part) == 2
        return (
            named > 1
            and (beside or x.fit("x", "centre") > 0.5)
            and (a is not b or option.form == CIRCLE or x.fit("x", "point") > 0.5)
        )

    def _likelihood(self, option: _Option, common: Part) -> float:
        """What settles ties: the usual order, and leaving no number unexplained."""
        fields, total = option.fields, 0.0
        for one in self.free:
            if one not in fields and one.slot[: len(common.pattern)] == common.pattern:
                total -= 0.9 if self.usage.is_used(one.slot) else 0.1 if self._is_id(one.part) else 0.4
        total -= 0.3 * (_apart(*option.first) != 1) + 0.02 * (option.first[0].part is self.atoms[0])
        if option.second:
            total -= 0.4 * (self.atoms.index(option.second[0].part) < self.atoms.index(option.first[0].part))
            total -= 0.05 * list(Extent).index(option.extent) + 0.1 * (option.form == SEGMENT)
            centred = option.extent in (Extent.CENTRE_HALF, Extent.CENTRE_SIZE)
            total += 0.5 * (centred and hinted(self.clues.said, "centre center centred centered"))
            total += 0.3 * (option.extent is Extent.CENTRE_HALF and hinted(self.clues.said, "half radius"))
            kinds = {kind for one in fields for _, s, _ in one.senses for kind in s.kinds}
            total += 0.8 * (
                ("high" if option.form == BOX else "end") in kinds and option.extent is Extent.ENDS
            )
        return total

    # The reading

    def _is_id(self, part: Part) -> bool:
        given = [part.key, self._spelled.get(part, (0, ""))[1], *self.usage.names(part.pattern)[:1]]
        kinds = {sense(name).kinds[:1] for name in given if isinstance(name, str)} - {()}
        if ("id",) in kinds or self.clues.inherited.get(part.pattern) == "id":
            return True
        if kinds or self.usage.is_used(part.pattern) or not {type(v) for v in part.values} <= {int, str}:
            return False
        every = list(zip(part.fixtures, part.values, strict=True))
        return len(set(every)) == len(every) and not (
            is_tag(self.part.key) and part.values[:1] == [self.part.name]
        )

    def _ident(self, taken: Sequence[_Field]) -> Part | None:
        spare = [one for one in self.atoms if all(one is not other.part for other in taken)]
        ids = [one for one in spare if self._is_id(one)]
        return max(ids, key=lambda one: (sense(one.name).kinds == ("id",), one.kind != NUMBER), default=None)

    def _reading(self, option: _Option, reasons: list[str]) -> Reading:
        holder, why = self.part.holder, "; ".join(reasons)
        if not holder:
            common = self._common(option.fields)
            strip = len(untagged(common.pattern)) - len(untagged(self.part.pattern))
            return Reading(common.pattern, option.layout(strip), why, self._outer_id(self.part))
        layout, ident = option.layout(), self._ident(option.fields)
        listed = option.form == POINT and self.part.parent is holder and not self._mine
        if listed and (
            chain := chain_of(holder, layout, self.clues, ident is not None or len(self.free) > 1)
        ):
            why = "; ".join(filter(None, (why, chain[1])))
            return Reading(holder.pattern, layout._replace(form=chain[0]), why, self._outer_id(holder))
        if ident:
            layout = layout._replace(ident=untagged(ident.pattern[len(self.part.pattern) :]))
        return Reading(self.part.pattern, layout, why, () if ident else self._outer_id(holder))

    def _outer_id(self, inner: Part) -> Path:
        """The id of the row that a ring, or a list of figures, is part of."""
        row: Part | None = inner
        while row:
            ident = _Scope(row, self.clues)._ident([]) if row.kind == RECORD and row.holder else None
            if ident and (ident.kind != NUMBER or sense(ident.name).kinds == ("id",) or ident.key == 0):
                return ident.pattern
            row = row.parent
        return ()

    def with_heading(self, found: list[Reading]) -> list[Reading]:
        """Gives a pair that is only a displacement to the figure that it moves."""
        shifts = [pair for pair in self._pairs() if pair[0].fit("x", "shift") + pair[1].fit("y", "shift") > 1]
        mine = [one for one in self._mine if not one.layout.is_chain]
        if not shifts or not mine:
            return found
        parent = shifts[0][0].part.parent
        assert parent
        inside = [one for one in mine if parent.pattern[: len(one.pattern)] == one.pattern]
        if not inside and (len(mine) > 1 or len(parent.parts) > 2):
            return found
        old = (inside or mine)[-1]
        pattern = old.pattern if inside else self._common([shifts[0][0]]).pattern[:-1]
        if old.pattern[: len(pattern)] != pattern:
            return found
        heading = tuple(untagged(one.slot[len(pattern) :]) for one in shifts[0])
        layout = _inside(old.layout, untagged(old.pattern[len(pattern) :]))._replace(heading=heading)
        return [old._replace(pattern=pattern, layout=layout) if one is old else one for one in found]


def _inside(layout: Layout, steps: Path) -> Layout:
    """The same layout, for a record that holds its row."""
    x, y = (
        Axis(a.extent, (*steps, *a.first), a.second and (*steps, *a.second)) for a in (layout.x, layout.y)
    )
    third = tuple((*steps, *path) for path in layout.third)
    return layout._replace(x=x, y=y, radius=layout.radius and (*steps, *layout.radius), third=third)


def _apart(one: _Field, other: _Field) -> int:
    """How many places later the other stands in their record, or 0 if they are in two."""
    parent = one.part.parent
    return (
        parent.parts.index(other.part) - parent.parts.index(one.part)
        if parent is other.part.parent and parent
        else 0
    )


def boxes_by_name(record: Value) -> list[tuple[Layout, float]]:
    """Every box that one record could hold, with how well its names and their order suit."""
    scope, found = _Scope(describe([record], True), Clues()), []
    scope.free = [one for one in scope.free if not any(s.kinds == ("other",) for _, s, _ in one.senses)][:9]
    for option in scope._options():
        if option.form == BOX and option.second:
            roles, (a, b) = _PARTS[option.extent], option.second
            named = sum(one.fit(axis, roles[0]) for one, axis in zip(option.first, "xy", strict=True))
            named += 1.3 * a.fit("", roles[1]) if a is b else a.fit("x", roles[1]) + b.fit("y", roles[1])
            found.append(
                (option.layout(), named + scope._likelihood(option, scope.part) + 0.2 * (a is not b))
            )
    return found
