"""Claims, which are what a result says of the plane, and the readers that take them out of its parts."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from fmdesk.geometry.clues import Reading
from fmdesk.geometry.figures import BOX, PATH, RING, Figure
from fmdesk.geometry.numbers import is_number, real, sequence
from fmdesk.geometry.paths import Path, follow
from fmdesk.geometry.references import POSITION, Corners, Inputs, Thing
from fmdesk.geometry.schema import (
    tag_of,
)
from fmdesk.model.cancellation import cancellable
from fmdesk.values.nodes import ABSENT, Node, Value, same
from fmdesk.values.text import accessor, value_text

RESULT = "result"


class Claim(NamedTuple):
    """One thing that a result says."""

    part: str = RESULT
    owner: Thing | None = None
    """The thing that it is the answer for."""
    things: tuple[Thing, ...] = ()
    figure: Figure | None = None
    value: Value = ABSENT
    """What it says that is neither a reference nor a figure."""
    is_group: bool = False
    """Its things are a list of any length, such as a cluster, and three of them are no triangle."""

    @property
    def subject(self) -> Hashable:
        return self.part, self.owner, self.things, self.figure and self.figure.key

    @property
    def key(self) -> Hashable:
        value = self.value
        return self.subject, value_text(value, 2000) if isinstance(value, Node) or value != value else value

    @property
    def has_place(self) -> bool:
        return bool(self.owner or self.things or self.figure)


Reader = Callable[[Value, Inputs, Claim], Iterator[Claim]]


def as_value(value: Value, inputs: Inputs, claim: Claim) -> Iterator[Claim]:
    yield claim._replace(value=value)


def as_reference(table: str, by: str, value: Value, inputs: Inputs, claim: Claim) -> Iterator[Claim]:
    thing = inputs.tables[table].get(value, by) if table in inputs.tables else None
    yield claim._replace(things=(*claim.things, thing)) if thing else claim._replace(value=value)


def as_chain(reading: Reading, value: Value, inputs: Inputs, claim: Claim) -> Iterator[Claim]:
    if figure := reading.layout.figure(value):
        yield claim._replace(figure=figure)
    elif not isinstance(value, Node) or value.items:
        yield claim._replace(value=value)


def as_cell(size_at: Path, usual: int, value: Value, inputs: Inputs, claim: Claim) -> Iterator[Claim]:
    size, at = follow(inputs.root, size_at) if size_at else usual, list(filter(is_number, sequence(value)))
    if is_number(size) and len(at) == 2:
        corners = [((real(at[0]) + far) * real(size), (real(at[1]) + far) * real(size)) for far in (0, 1)]
        yield claim._replace(figure=Figure(BOX, corners, ident=f"cell {value_text(value, 40)}", value=value))
    else:
        yield claim._replace(value=value)


def by_tag(readers: dict[str, Reader], value: Value, inputs: Inputs, claim: Claim) -> Iterator[Claim]:
    return readers.get(tag_of(value) if isinstance(value, Node) else "", as_value)(value, inputs, claim)


def each_item(reader: Reader, value: Value, inputs: Inputs, claim: Claim) -> Iterator[Claim]:
    if not isinstance(value, Node):
        yield claim._replace(value=value)
        return
    for at, item in enumerate(cancellable(value.items)):
        for one in reader(item, inputs, claim):
            # A ring remembers its place, which tells a hole whose it is.
            figure = one.figure
            is_ring = figure and figure.form in (RING, PATH)
            yield one._replace(figure=figure._replace(path=(at, *figure.path))) if figure and is_ring else one


def as_group(reader: Reader, value: Value, inputs: Inputs, claim: Claim) -> Iterator[Claim]:
    members = list(each_item(reader, value, inputs, Claim()))
    whole = all(one.things for one in members)
    things = tuple(thing for one in members for thing in one.things)
    yield claim._replace(things=things, value=ABSENT if whole else value, is_group=True)


def for_each_thing(table: str, reader: Reader, value: Value, inputs: Inputs, claim: Claim) -> Iterator[Claim]:
    owners = inputs.tables.get(table)
    if not isinstance(value, Node) or not owners:
        yield claim._replace(value=value)
        return
    for at, item in enumerate(cancellable(value.items)):
        owner = (
            owners.get(at, POSITION)
            if isinstance(owners, Corners)
            else next(iter(owners.things[at : at + 1]), None)
        )
        yield from reader(item, inputs, claim._replace(owner=owner))


def by_key(
    table: tuple[str, str] | None, reader: Reader, value: Value, inputs: Inputs, claim: Claim
) -> Iterator[Claim]:
    if not isinstance(value, Node) or not value.keys:
        yield from [] if isinstance(value, Node) and not value.items else [claim._replace(value=value)]
        return
    for key, item in value.entries():
        owner = inputs.tables[table[0]].get(key, table[1]) if table and table[0] in inputs.tables else None
        for one in reader(item, inputs, claim._replace(owner=owner or claim.owner)):
            keyed = one.value is ABSENT and one.has_place
            yield (
                one
                if owner
                else one._replace(value=key)
                if keyed
                else one._replace(part=one.part + accessor(value, key))
            )


def each_field(
    fields: dict[Value, Reader], titles: dict[Value, str], value: Value, inputs: Inputs, claim: Claim
) -> Iterator[Claim]:
    if not isinstance(value, Node):
        yield claim._replace(value=value)
        return
    for key, item in value.entries():
        yield from fields.get(key, as_value)(
            item, inputs, claim._replace(part=titles.get(key) or claim.part + accessor(value, key))
        )


def as_row(
    readings: Sequence[Reading], fields: dict[Value, Reader], value: Value, inputs: Inputs, claim: Claim
) -> Iterator[Claim]:
    """Its fields make one claim between them, or one for each item of a list among them."""
    figures = [figure for reading in readings if (figure := reading.layout.figure(value))]
    if not isinstance(value, Node) or len(figures) < len(readings):
        yield claim._replace(value=value)
        return
    things, rest, lists = list(claim.things), list[Value](), list[Claim]()
    taken = {path[0] for reading in readings for path in reading.layout.paths}
    for key, item in value.entries():
        said = [] if key in taken else list(fields.get(key, as_value)(item, inputs, Claim()))
        if not any(one.has_place for one in said):
            rest += [item] if said else []
        elif isinstance(item, Node):
            lists += said
        else:
            things += said[0].things
    payload = ABSENT if not rest else rest[0] if len(rest) == 1 else Node(-1, "tuple", "tuple").fill(rest)
    if not (things or figures or lists):
        yield claim._replace(value=value)
    elif not lists or figures:
        for figure in figures or [None]:  # type: ignore[list-item]
            yield claim._replace(things=tuple(things), figure=figure, value=payload)
    for one in lists:
        owner = things[0] if things and not figures else claim.owner
        yield one._replace(
            part=claim.part, owner=owner, value=one.value if same(payload, ABSENT) else payload
        )
