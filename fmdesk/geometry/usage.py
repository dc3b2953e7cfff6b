"""What a program does with its input's numbers, as `child/follow.py` saw it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from fmdesk.child.follow import MARK
from fmdesk.geometry.numbers import is_number, real
from fmdesk.geometry.paths import Path, refilled
from fmdesk.geometry.schema import EACH, MANY, NUMBER, UNION, Part, is_tag, tag_of, untagged
from fmdesk.geometry.spellings import Spelling, closed
from fmdesk.values.nodes import TUPLE, Node, Value

_OF_TWO = (
    "axis",
    "plane",
    "vector",
    "edge",
    "beside",
    "reach",
    "minus",
    "sum",
    "between",
    "moved",
    "divided",
)
"""The facts that are about two slots. The others are about one."""


class Marks:
    """Numbers the slots and rows of some arguments, so that what is heard of them can be understood."""

    def __init__(self, schema: Part, spellings: Sequence[Spelling]) -> None:
        self.slots: dict[Path, int] = {}
        self.rows: list[tuple[Path, int, int, int]] = []
        """Each with its collection's pattern, its first row, its position and its collection's length."""
        self._schema, self._spellings = schema, spellings
        self._inside_atoms = [one.pattern for one in spellings if one.name not in ("flat", "parallel")]

    def marked(self, arguments: Value) -> Value:
        self.rows.append(((), -1, 0, 1))
        return closed(self._marked(arguments, self._schema, len(self.rows) - 1), self._spellings)

    def _marked(self, value: Value, part: Part | None, row: int) -> Value:
        if part and isinstance(value, Node) and value.type_name == "complex" and len(part.parts) == 2:
            slot, _ = (self.slots.setdefault(one.pattern, len(self.slots)) for one in part.parts)
            number = complex(*(real(one) for one in value.items if is_number(one)))
            return Node(-1, TUPLE, TUPLE).fill([MARK, number, slot, row])
        if part is None or part.pattern in self._inside_atoms:
            return value
        if part.kind == NUMBER and is_number(value):
            slot = self.slots.setdefault(part.pattern, len(self.slots))
            return Node(-1, TUPLE, TUPLE).fill([MARK, value, slot, row])
        if not isinstance(value, Node):
            return value
        if part.kind == UNION:
            return self._marked(value, next((p for p in part.parts if p.name == tag_of(value)), None), row)
        if part.kind == MANY:
            first, count = len(self.rows), len(value.items)
            self.rows += [(part.pattern, first, position, count) for position in range(count)]
            items = [self._marked(item, part.parts[0], first + i) for i, item in enumerate(value.items)]
        else:
            inner = {one.key: one for one in part.parts}
            items = [self._marked(item, inner.get(key), row) for key, item in value.entries()]
        return refilled(value, items, value.keys)


class Usage:
    """Slots are named by their patterns. What the child sent is not trusted to be well formed."""

    def __init__(self, marks: Marks | None = None, heard: Any = None) -> None:
        self._facts: dict[tuple[Any, ...], list[tuple[Any, ...]]] = defaultdict(list)
        self._neighbours: dict[Path, set[Path]] = defaultdict(set)
        self._against: dict[Path, set[Path]] = defaultdict(set)
        self._moved: dict[Path, set[Path]] = defaultdict(set)
        self._holders: dict[Path, list[str]] = defaultdict(list)
        self._results: list[tuple[Path, str, Path | None]] = []
        self._meetings: dict[tuple[Path, int, int], list[tuple[int, int]]] = defaultdict(list)
        if marks and isinstance(heard, dict):
            slots = list(marks.slots)
            for fact in _rows(heard.get("facts")):
                self._hear(fact, slots)
            for pair in _rows(heard.get("meetings")):
                if len(pair) == 2 and all(type(row) is int and 0 <= row < len(marks.rows) for row in pair):
                    (pattern, first, at, count), other = marks.rows[pair[0]], marks.rows[pair[1]]
                    if first == other[1] >= 0 and at != other[2]:
                        self._meetings[pattern, first, count].append((at, other[2]))

    def _hear(self, fact: list[Any], slots: list[Path]) -> None:
        count = 1 + (fact[0] in _OF_TWO)
        numbers, rest = fact[1 : 1 + count], tuple(fact[1 + count :])
        if len(numbers) < count or not all(type(one) is int and -1 <= one < len(slots) for one in numbers):
            return
        if fact[0] == "result" and rest:
            self._results.append((rest[1:], str(rest[0]), slots[numbers[0]] if numbers[0] >= 0 else None))
            return
        about = [slots[number] for number in numbers if number >= 0]
        self._facts[(fact[0], *about)].append(rest)
        if fact[0] in ("axis", "beside") and len(about) == 2:
            self._against[about[0]].add(about[1])
            self._against[about[1]].add(about[0])
        if fact[0] == "moved" and len(about) == 2:
            self._moved[about[1]].add(about[0])
        elif fact[0] == "axis" and len(about) == 2:
            self._neighbours[about[0]].add(about[1])
            self._neighbours[about[1]].add(about[0])
        elif fact[0] == "holder" and about and len(rest) == 2 and type(rest[0]) is int:
            self._holders[untagged(about[0])[: -rest[0]]].append(str(rest[1]))

    def __bool__(self) -> bool:
        return bool(self._facts)

    def has(self, what: str, *slots: Path) -> bool:
        """Of one slot, or of two in either order."""
        return (what, *slots) in self._facts or (what, *slots[::-1]) in self._facts

    def is_taken_from(self, slot: Path, other: Path) -> bool:
        return ("minus", other, slot) in self._facts and ("minus", slot, other) not in self._facts

    def held_against(self, slot: Path) -> set[Path]:
        return self._against.get(slot, set())

    def is_compared(self, slot: Path) -> bool:
        """By itself, with another number of the input."""
        return bool(self._neighbours.get(slot))

    def moves(self, x: Path, y: Path) -> bool:
        """Whether some multiple of each is added to one side of a position, as a velocity is."""
        ours, theirs = self._moved.get(x, set()), self._moved.get(y, set())
        met = any(self.has("axis", x, one) or self.has("between", x, one) for one in ours)
        return not met and any(a != b and {a, b}.isdisjoint((x, y)) for a in ours for b in theirs)

    def is_only_a_vector(self, x: Path, y: Path) -> bool:
        """Its own length or angle is taken, and it is never measured from anything."""
        alone = all(
            set(fact[1:]) <= {x, y} for fact in self._facts if fact[0] == "plane" and {x, y} & {*fact[1:]}
        )
        return self.has("plane", x, y) and alone and not (self.held_against(x) or self.held_against(y))

    def is_used(self, slot: Path) -> bool:
        """As a quantity. An id is only tested for equality, used as a key, sorted or returned."""
        return self.has("computed", slot) or self.has("compared", slot)

    def names(self, slot: Path) -> list[str]:
        """The variables that held it, the earliest first."""
        return [str(rest[0]) for rest in self._facts.get(("name", slot), ()) if rest]

    def holder_names(self, pattern: Path) -> list[str]:
        return self._holders.get(untagged(pattern), [])

    def sums(self, first: Path, second: Path) -> set[tuple[float, float]]:
        """How many times each is taken, where two numbers of one row are in a sum: x - w/2 is (1, -0.5)."""
        heard = self._facts.get(("sum", first, second), ())
        return {(one[0], one[1]) for one in heard if len(one) == 2 and set(map(type, one)) <= {int, float}}

    def reaches(self, slot: Path, place: Path) -> set[Any]:
        """The multiples of it that a gap from that place is held against."""
        return {rest[0] for rest in self._facts.get(("reach", slot, place), ()) if rest}

    def on_one_axis(self, first: Path, second: Path) -> bool:
        """Compared or subtracted: with each other, with one field of another row, or as two spans are."""
        ours, theirs = self._neighbours.get(first, set()), self._neighbours.get(second, set())
        if self.has("axis", first, second) or any(len(slot) > 1 for slot in ours & theirs):
            return True
        # Each one's start is held against the other's end.
        apart = _apart(first, second)
        return bool(apart) and any(_apart(start, end) == apart for end in ours for start in theirs)

    def has_meetings(self, collection: Path) -> bool:
        return any(key[0] == collection for key in self._meetings)

    def walks(self, collection: Path) -> tuple[float, float, float] | None:
        """The shares that meet in arithmetic: of neighbours, of the last and the first, and of the rest."""
        lists = [(key[2], met) for key, met in self._meetings.items() if key[0] == collection and key[2] > 3]
        if not lists:
            return None
        beside = sum(b - a == 1 for _, met in lists for a, b in met)
        round_ = sum((0, count - 1) in met for count, met in lists)
        rest = sum(len(met) for _, met in lists) - beside - round_
        # A walk may go on to further pairs, as it drops vertices. Its first round is what tells.
        first = [
            min(b - a, count + a - b) for count, met in lists if count > 5 for a, b in met[: 2 * count - 3]
        ]
        rest *= not first or max(first) > 2
        others = sum(count * (count - 3) // 2 for count, _ in lists)
        return beside / sum(count - 1 for count, _ in lists), round_ / len(lists), rest / others

    def is_returned(self, slot: Path) -> bool:
        return any(own == slot and how == "input" for _, how, own in self._results)

    def origins(self, pattern: Path) -> set[tuple[str, Path | None]]:
        """How the numbers at a place in the result were made, and from which slots."""
        steps = [step for step in pattern if not is_tag(step)]
        return {
            (how, slot)
            for path, how, slot in self._results
            if len(path) == len(steps)
            and all(step in (EACH, key) for step, key in zip(steps, path, strict=True))
        }


def _apart(first: Path, second: Path) -> int:
    """How many places later the second stands in the same row."""
    one, other = first[-1], second[-1]
    return other - one if type(one) is int and type(other) is int and first[:-1] == second[:-1] else 0


def _rows(heard: Any) -> list[list[Any]]:
    rows = heard[:5000] if isinstance(heard, list) else []
    return [row for row in rows if isinstance(row, list) and row and all(map(_is_plain, row))]


def _is_plain(one: Any) -> bool:
    return type(one) in (float, str) or (type(one) is int and abs(one) < 1 << 63)
