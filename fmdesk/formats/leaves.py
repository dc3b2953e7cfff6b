"""The values inside a record, each under a dotted key."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from fmdesk.formats.limits import MOST_VERSIONS
from fmdesk.formats.roles import role_of
from fmdesk.model.case import OWN_VERSIONS

_TAGS = ("stage", "role", "name", "version", "kind", "type", "label", "filename", "file", "path")
_DEEPEST = 8


class Leaf(NamedTuple):
    names: tuple[str, ...]
    """An item of a list goes by its own tag, such as its `stage`, or else by its index."""
    holder: Any
    slot: str | int
    value: str | int

    @property
    def key(self) -> str:
        return ".".join(self.names)


def leaves_of(holder: Any, names: tuple[str, ...] = ()) -> Iterator[Leaf]:
    """Every text and whole number, except in lists of numbers or of lists, which are fixtures."""
    in_list = type(holder) is list
    for slot, value in enumerate(holder[:MOST_VERSIONS]) if in_list else holder.items():
        kind = type(value)
        if kind is str or kind is int:
            yield Leaf((*names, str(slot)), holder, slot, value)
        elif len(names) >= _DEEPEST or slot == "observations":
            continue
        elif kind is dict or (kind is list and value and type(value[0]) in (str, dict)):
            yield from leaves_of(value, (*names, (in_list and kind is dict and tag_of(value)) or str(slot)))


def tag_of(item: dict[str, Any]) -> str:
    tags = [tag for key, tag in item.items() if key.lower() in _TAGS and type(tag) is str and len(tag) < 60]
    return next((tag for tag in tags if role_of((tag,)) in OWN_VERSIONS), "")


def find_leaf(record: dict[str, Any], leaves: list[Leaf], key: str) -> Leaf | None:
    """By the key that we list, or with an index in place of a tag."""
    holder: Any = record
    *steps, last = key.split(".")
    for step in steps:
        items = (
            dict(zip(map(str, range(MOST_VERSIONS)), holder, strict=False))
            if type(holder) is list
            else holder
        )
        holder = items.get(step) if isinstance(items, dict) else None
    found = (leaf for leaf in leaves if (leaf.holder is holder and leaf.slot == last) or leaf.key == key)
    return next((leaf for leaf in found if leaf.value != ""), None)
