"""The values inside a record, each under a dotted key."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from fmdesk.formats.limits import MOST_FIELDS, MOST_VERSIONS
from fmdesk.formats.roles import role_of
from fmdesk.model.case import OWN_VERSIONS
from fmdesk.model.errors import FormatError

_TAGS = ("stage", "role", "name", "version", "kind", "type", "label", "filename", "file", "path")
_DEEPEST, _LONGEST_NAME = 8, 200


class Leaf(NamedTuple):
    names: tuple[str, ...]
    """An item of a list goes by its own tag, such as its `stage`, or else by its index."""
    holder: Any
    slot: str | int
    value: str | int

    @property
    def key(self) -> str:
        return ".".join(self.names)


def leaves_of(record: dict[str, Any]) -> list[Leaf]:
    """Every text and whole number, except in lists of numbers or of lists, which are fixtures."""
    leaves = list(islice(_walk(record, ()), MOST_FIELDS + 1))
    if len(leaves) > MOST_FIELDS:
        raise FormatError(f"the record has more than {MOST_FIELDS:,} fields")
    return leaves


def _walk(holder: Any, names: tuple[str, ...]) -> Iterator[Leaf]:
    in_list = type(holder) is list
    for slot, value in enumerate(holder[:MOST_VERSIONS]) if in_list else holder.items():
        kind, name = type(value), str(slot)[:_LONGEST_NAME]
        if kind is str or kind is int:
            yield Leaf((*names, name), holder, slot, value)
        elif len(names) >= _DEEPEST or slot == "observations":
            continue
        elif kind is dict or (kind is list and value and type(value[0]) in (str, dict)):
            yield from _walk(value, (*names, (in_list and kind is dict and tag_of(value)) or name))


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
