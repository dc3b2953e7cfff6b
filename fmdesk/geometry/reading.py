"""Decides which of a value's numbers are figures, and of what form.

The shape of `[id, x, y, r]` cannot tell it from `[x, y, w, h]`. So `options.py` lists every layout that a row
could have and drops those with an objection, and `weighing.py` weighs the rest. The best that has enough
evidence takes its fields, and the others are tried again, since one record may hold several figures.
"""

from collections.abc import Iterator, Mapping, Sequence

from fmdesk.geometry.chains import chain_of, indexed_figures
from fmdesk.geometry.clues import Clues, Reading, slots_of
from fmdesk.geometry.figures import BOX, POINT, Axis, Layout
from fmdesk.geometry.names import sense
from fmdesk.geometry.options import Option, Pair, is_displacement, is_ruled_out, options, pairs
from fmdesk.geometry.paths import Path
from fmdesk.geometry.rows import Row
from fmdesk.geometry.schema import NUMBER, RECORD, Part, describe, is_tag, untagged
from fmdesk.geometry.weighing import Weighing, likelihood
from fmdesk.values.nodes import Value


def read(schema: Part, clues: Clues, known: Sequence[Reading] = ()) -> list[Reading]:
    """`known` are readings that stand already. They are not in the answer."""
    axes = {slot: axis for reading in known for slot, axis in slots_of(reading).items()}
    readers = [
        _Reader(Row(part, clues), axes)
        for part in schema.walk()
        if part.kind == RECORD and (part.holder or not part.parent or is_tag(part.key))
    ]
    found: list[Reading] = []
    # What is clear by itself comes first, and then speaks for what it is compared with.
    for _ in range(3):
        before = len(found)
        for reader in readers:
            found += reader.readings(axes, clues.geometric or bool(before or known))
        axes |= {slot: axis for reading in found for slot, axis in slots_of(reading).items()}
        if len(found) == before:
            break
    for reader in readers:
        found = reader.with_heading(found)
    order = [part.pattern for part in schema.walk()]
    return sorted([*found, *indexed_figures(schema, found, clues)], key=lambda one: order.index(one.pattern))


class _Reader:
    def __init__(self, row: Row, taken: Mapping[Path, str]) -> None:
        self.row, self.found = row, list[Reading]()
        row.free = [one for one in row.free if one.slot not in taken]
        weighed = (Weighing(option, row) for option in options(row) if not is_ruled_out(option, row))
        self._open = [one for one in weighed if one.hangs_together]

    def readings(self, axes: Mapping[Path, str], geometric: bool) -> Iterator[Reading]:
        row = self.row
        weights = {one: one.evidence(axes, geometric) for one in self._open}
        while good := [one for one in self._open if weights[one] >= row.clues.enough]:
            best = max(good, key=lambda one: weights[one] + likelihood(one.option, row))
            taken = set(best.option.fields)
            row.free = [one for one in row.free if one not in taken]
            self._open = [one for one in self._open if taken.isdisjoint(one.option.fields)]
            self.found.append(self._reading(best.option, best.why))
            yield self.found[-1]

    def _reading(self, option: Option, why: str) -> Reading:
        row, part, holder = self.row, self.row.part, self.row.part.holder
        if not holder:
            strip = len(untagged(option.record.pattern)) - len(untagged(part.pattern))
            return Reading(option.record.pattern, option.layout(strip), why, _outer_id(part, row.clues))
        layout, ident = option.layout(), row.ident(option.fields)
        listed = option.form == POINT and part.parent is holder and not self.found
        extras = 2.5 if ident and ident.kind != NUMBER else float(ident is not None or len(row.free) > 1)
        if listed and (chain := chain_of(holder, layout, row.clues, extras)):
            why = "; ".join(filter(None, (why, chain[1])))
            return Reading(holder.pattern, layout._replace(form=chain[0]), why, _outer_id(holder, row.clues))
        if ident:
            layout = layout._replace(ident=untagged(ident.pattern[len(part.pattern) :]))
        return Reading(part.pattern, layout, why, () if ident else _outer_id(holder, row.clues))

    def _is_heading(self, pair: Pair) -> bool:
        x, y = pair
        return x.fit("x", "shift") + y.fit("y", "shift") > 1 or is_displacement(pair, self.row)

    def with_heading(self, found: list[Reading]) -> list[Reading]:
        """Gives a pair that is only a displacement to the figure that it moves."""
        mine = [one for one in self.found if not one.layout.is_chain]
        shift = next(filter(self._is_heading, pairs(self.row)), None) if mine else None
        if not shift:
            return found
        record = shift[0].record
        inside = [one for one in mine if record.pattern[: len(one.pattern)] == one.pattern]
        if not inside and (len(mine) > 1 or len(record.parts) > 2):
            return found
        old = (inside or mine)[-1]
        pattern = old.pattern if inside else record.pattern[:-1]
        if old.pattern[: len(pattern)] != pattern:
            return found
        heading = tuple(untagged(one.slot[len(pattern) :]) for one in shift)
        layout = _inside(old.layout, untagged(old.pattern[len(pattern) :]))._replace(heading=heading)
        return [old._replace(pattern=pattern, layout=layout) if one is old else one for one in found]


def _outer_id(part: Part | None, clues: Clues) -> Path:
    """The id of the row that a ring, or a list of figures, is part of."""
    while part:
        ident = Row(part, clues).ident([]) if part.kind == RECORD and part.holder else None
        if ident and (ident.kind != NUMBER or sense(ident.name).kinds == ("id",) or ident.key == 0):
            return ident.pattern
        part = part.parent
    return ()


def _inside(layout: Layout, steps: Path) -> Layout:
    """The same layout, for a record that holds its row."""
    x, y = (
        Axis(a.extent, (*steps, *a.first), a.second and (*steps, *a.second)) for a in (layout.x, layout.y)
    )
    third = tuple((*steps, *path) for path in layout.third)
    return layout._replace(x=x, y=y, radius=layout.radius and (*steps, *layout.radius), third=third)


def boxes_by_name(record: Value) -> list[tuple[Layout, float]]:
    """Every box that one record could hold, with how well its names and their order suit."""
    row = Row(describe([record], True), Clues())
    row.free = [one for one in row.free if "other" not in one.kinds][:9]
    found = []
    for option in options(row):
        if option.form == BOX:
            spare = sum(0.1 if row.is_id(f.part) else 0.4 for f in row.free if _is_outside(f.slot, option))
            named = option.place_named + option.extent_named
            found.append((option.layout(), named + likelihood(option, row) - spare + 0.2 * (not option.size)))
    return found


def _is_outside(slot: Path, option: Option) -> bool:
    return slot[: len(option.record.pattern)] != option.record.pattern
