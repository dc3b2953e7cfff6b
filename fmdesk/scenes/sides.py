"""Picks what a scene sets against each other: the expected value, and the result or a working variable."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

from fmdesk.diff.values import contrast as contrasted
from fmdesk.geometry.paths import Found, follow, parts
from fmdesk.scenes.evidence import Evidence
from fmdesk.values.nodes import ABSENT, DICT, SET, Node, Value, same
from fmdesk.values.text import ELLIPSIS, accessor, plural, value_text

T = TypeVar("T")
_MOST_TRIED, _DEPTH = 80, 12


class Side(NamedTuple, Generic[T]):
    role: str
    """`input`, `expected`, `actual` or `working`."""
    found: Found
    data: T

    @property
    def title(self) -> str:
        return self.found.name if self.role in ("expected", "actual") else f"{self.role}: {self.found.name}"


def readable(role: str, candidates: Iterator[Found], read: Callable[[Found], T | None]) -> Iterator[Side[T]]:
    """Those that can be read, without the parts of one that already has been."""
    taken: list[str] = []
    for found in islice(candidates, _MOST_TRIED):
        if not found.name.startswith(tuple(taken)) and (data := read(found)) is not None:
            taken += [found.name + "[", found.name + "."]
            yield Side(role, found, data)


def choices(evidence: Evidence, read: Callable[[Found], object]) -> list[str]:
    return list(dict.fromkeys(side.found.name for side in readable("working", evidence.variables(1), read)))


def results(evidence: Evidence, read: Callable[[Found], T | None]) -> tuple[Side[T] | None, Side[T] | None]:
    """The expected value, and this version's own: the user's choice, the result, or work in hand."""
    wanted = list(readable("expected", parts([Found("expected", evidence.expected)], 1), read))
    differing = [one for one in wanted if not same(one.found.value, follow(evidence.actual, one.found.path))]
    expected = next(iter(differing + wanted), None)
    named = (found for found in evidence.variables(1) if found.name == evidence.variable)
    if evidence.variable and (chosen := next(readable("working", named, read), None)):
        return expected, chosen
    if evidence.actual is ABSENT:
        return expected, working(evidence, read)
    got = list(readable("actual", parts([Found("actual", evidence.actual)], 1), read))
    twins = [side for side in got if not expected or side.found.path == expected.found.path]
    return expected, next(iter(twins), None)


def working(evidence: Evidence, read: Callable[[Found], T | None]) -> Side[T] | None:
    """What `solve` is going to return, or else its first variable that is not just the input."""
    given = [part.value for part in evidence.arguments]
    names = {part.name for part in evidence.arguments}
    frames = [*evidence.state.stack, *evidence.state.finished]
    held = [Found(*entry) for frame in frames for entry in frame.variables.items()]

    def rank(found: Found) -> tuple[bool, bool]:
        return found.name not in evidence.code.returned, found.name in names

    for found in sorted(held[:_MOST_TRIED], key=rank):
        returned = found.name in evidence.code.returned
        if not isinstance(found.value, Node) or not (found.value.items or returned):
            continue
        untouched = (found.name in names or not returned) and any(same(found.value, one) for one in given)
        if not untouched and (data := read(found)) is not None:
            return Side("working", found, data)
    return None


def compared(expected: Side[T] | None, own: Side[T] | None) -> bool:
    """Work in progress is not wrong yet."""
    return expected is not None and own is not None and own.role == "actual"


def unmatched(these: Sequence[Hashable], those: Sequence[Hashable]) -> list[int]:
    """The positions in `these` that `those` has nothing left for."""
    spare = Counter(those)
    lacking = []
    for position, item in enumerate(these):
        if spare[item]:
            spare[item] -= 1
        else:
            lacking.append(position)
    return lacking


def listing(title: str, names: Sequence[str], most: int = 3) -> str:
    if not names:
        return ""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return f"{title} {', '.join(names[:most])}{more}"


def caption(evidence: Evidence, own: Side[T] | None, *faults: str) -> str:
    """What differs, or failing that what came back."""
    if any(faults):
        said = "; ".join(filter(None, faults))
        return said[0].upper() + said[1:]
    if own and own.role == "working" and (evidence.variable or evidence.actual is ABSENT):
        return f"{own.found.name} = {value_text(own.found.value, 50)}"
    if evidence.actual is ABSENT:
        return "No result" if evidence.state.final else "Has not returned"
    if same(evidence.actual, evidence.expected):
        return f"As expected: {value_text(evidence.actual, 40)}"
    if evidence.expected is ABSENT:
        return f"Returned {value_text(evidence.actual, 40)}"
    got, wanted = (value_text(value, 27) for value in (evidence.actual, evidence.expected))
    if ELLIPSIS in got + wanted or got == wanted:
        return caption(evidence, own, first_difference(evidence.actual, evidence.expected))
    return f"Returned {got}; expected {wanted}"


def first_difference(got: Value, wanted: Value, name: str = "result") -> str:
    """The innermost part that differs, by name."""
    for _ in range(_DEPTH):
        if not (isinstance(got, Node) and isinstance(wanted, Node)) or got.kind != wanted.kind:
            break
        if got.kind == SET or (set(got.keys) != set(wanted.keys) and got.kind == DICT):
            sides = [[value_text(one, 200) for one in node.keys or node.items] for node in (got, wanted)]
            odd = [[ours[at] for at in unmatched(ours, theirs)] for ours, theirs in (sides, sides[::-1])]
            if said := " and ".join(filter(None, (listing("has extra", odd[0]), listing("lacks", odd[1])))):
                return f"{name} {said}"
        key = next((key for key, item in got.entries() if not same(item, wanted.get(key))), ABSENT)
        if len(got.items) != len(wanted.items):
            at = key if key is not ABSENT else len(got.items)
            counts = f"{name} has {plural(len(got.items), 'item')}, expected {len(wanted.items):,}"
            return f"{counts}: {accessor(got, at)} is {contrast(got.get(at), wanted.get(at))}"
        if key is ABSENT:
            break
        name, got, wanted = name + accessor(got, key), got.get(key), wanted.get(key)
    return f"{name} is {contrast(got, wanted)}"


def contrast(got: Value, wanted: Value, room: int = 28) -> str:
    return "{}, expected {}".format(*contrasted(got, wanted, room))


def identity(value: Value) -> Hashable:
    """Equal for equal values, in any version's run."""
    return ("node", value_text(value, 200)) if isinstance(value, Node) else value if value == value else "nan"
