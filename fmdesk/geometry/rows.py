"""One kind of row as its names describe it: what each number is called, and what the whole is called."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from fmdesk.geometry import names
from fmdesk.geometry.clues import Clues
from fmdesk.geometry.names import Sense, forms_named, hinted, sense
from fmdesk.geometry.numbers import is_number, real
from fmdesk.geometry.paths import Path, follow
from fmdesk.geometry.schema import NUMBER, RECORD, Part, is_tag, untagged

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
"""For each role that a number can play, how well a name of each kind suits it. Any other is against it."""
_SERIES = (
    {"l": "left", "r": "right", "t": "top", "b": "bottom"},
    {"bx": "x", "cx": "x", "dx": "x", "cy": "y", "dy": "y"},
    {"ra": "x", "dec": "y"},
    dict.fromkeys("rgb", "value"),
    dict.fromkeys("hsv", "value"),
)
"""Names that mean something else when they come together."""
_MOST_FIELDS, _MOST_ROWS = 14, 48


class Name(NamedTuple):
    text: str
    weight: float
    sense: Sense


class Noun(NamedTuple):
    """Words for a whole record, and the forms that they stand for."""

    weight: float
    forms: tuple[str, ...]
    text: str


@dataclass(eq=False)
class Field:
    """A number of a row."""

    part: Part
    record: Part
    """The innermost that holds it."""
    path: Path
    names: list[Name]
    _fits: dict[tuple[str, str], float] = field(default_factory=dict)

    @property
    def slot(self) -> Path:
        return self.part.pattern

    @cached_property
    def kinds(self) -> set[str]:
        return {kind for name in self.names for kind in name.sense.kinds}

    @cached_property
    def axes(self) -> set[str]:
        return {name.sense.axis or "y" * ("height" in name.sense.kinds) for name in self.names} - {""}

    @cached_property
    def place(self) -> int:
        return self.record.parts.index(self.part)

    def before(self, other: "Field") -> int:
        """How many places later the other stands in their record, or 0 if they are in two."""
        return other.place - self.place if self.record is other.record else 0

    def fit(self, axis: str, role: str) -> float:
        """How well its names suit that role on that axis."""
        if (axis, role) not in self._fits:
            total = 0.0
            for _, weight, (named_axis, kinds) in self.names:
                fits = [_FITS[role].get(kind, -1) for kind in kinds if kind != "height" or axis != "x"]
                crosswise = bool(axis and named_axis and named_axis != axis)
                # `start` and `low` alone are as often times or prices.
                placeless = not named_axis and role not in ("size", "half", "radius")
                total += weight * (-1 if crosswise else -0.7 if placeless else max(fits, default=-1))
            self._fits[axis, role] = min(total, 1.5)
        return self._fits[axis, role]


class Row:
    """One kind of row, or the arguments themselves, with the numbers that it holds outside any list."""

    def __init__(self, part: Part, clues: Clues) -> None:
        self.part, self.clues, self.usage = part, clues, clues.usage
        self.atoms = list(part.fields())
        self.spelled: dict[Part, tuple[float, str]] = {}
        """What the contract calls a position, with how surely it speaks of this row."""
        self.nouns: dict[Part, list[Noun]] = {}
        records = {part, *(one.parent for one in self.atoms)}
        for record in part.walk():
            if record.kind == RECORD and record in records:
                self.nouns[record] = [one for one in self._nouns(record) if one.forms]
        self.free = [self._field(one) for one in self.atoms if one.kind == NUMBER][:_MOST_FIELDS]
        """Those that no figure has taken yet."""
        self._columns: dict[Field, list[float | None]] = {}

    def is_loose(self, record: Part) -> bool:
        """Whether it is the arguments, or a record that stands in for them, and so is no one thing."""
        alone = record.parent and not record.parent.parent and len(record.parent.parts) == 1
        is_arguments = not record.parent or bool(alone and record.nodes[0].keys)
        return is_arguments and not self.clues.is_result and not self.part.holder

    def numbers(self, *fields: Field) -> list[list[float]]:
        """What those fields hold, in a sample of the rows of all the fixtures."""
        for one in fields:
            if one not in self._columns:
                values = [follow(row, one.path) for row in self.part.nodes[:_MOST_ROWS]]
                self._columns[one] = [real(value) if is_number(value) else None for value in values]
        rows = zip(*map(self._columns.__getitem__, fields), strict=True)
        return [numbers for row in rows if len(numbers := [n for n in row if n is not None]) == len(fields)]

    def is_id(self, part: Part) -> bool:
        given = [part.key, self.spelled.get(part, (0, ""))[1], *self.usage.names(part.pattern)[:1]]
        kinds = {sense(name).kinds[:1] for name in given if isinstance(name, str)} - {()}
        if ("id",) in kinds or self.clues.inherited.get(part.pattern) == "id":
            return True
        if self.usage.is_returned(part.pattern) and kinds == {("other",)} and "n" in given:
            kinds = set()  # It is a thing's number, and not a count.
        if kinds or self.usage.is_used(part.pattern) or not {type(v) for v in part.values} <= {int, str}:
            return False
        every = list(zip(part.fixtures, part.values, strict=True))
        is_own_tag = is_tag(self.part.key) and part.values[:1] == [self.part.name]
        return len(set(every)) == len(every) and not is_own_tag

    def ident(self, taken: list[Field]) -> Part | None:
        """The likeliest id among the other atoms."""
        ids = [one for one in self.atoms if all(one is not other.part for other in taken) and self.is_id(one)]
        return max(ids, key=lambda one: (sense(one.name).kinds == ("id",), one.kind != NUMBER), default=None)

    def _nouns(self, record: Part) -> list[Noun]:
        said, name = self.clues.said, record.name
        nouns = [Noun(2 if hinted(name, names.PLAIN_NOUNS) else 1.2, forms_named(name), name)]
        lists = [record.pattern, *([record.holder.pattern] if record.holder else [])]
        held = [one for pattern in lists for one in self.usage.holder_names(pattern)[:2]]
        held += [node.type_name for node in record.nodes[:1] if node.keys]
        nouns += [Noun(0.9, forms_named(one), one) for one in held if one != name]
        if name and (text := names.said_of(name, said)):
            nouns.append(Noun(1.5, forms_named(text)[:1], text.strip()))
        elif not self.clues.is_result and self._is_alone(record):
            plain = " ".join(word for word in said.split(". ")[0].split() if hinted(word, names.PLAIN_NOUNS))
            nouns.append(Noun(1.3, forms_named(plain), plain.strip(".,:;")))
        atoms = list(record.fields())
        fitting = [one for one in names.spelled_layouts(said) if len(one.names) == len(atoms)]
        opening = " ".join(said.split()[:4])  # As in "the intersection point".
        if self.clues.is_result and not (name or fitting or hinted(opening, "each every index number")):
            nouns.append(Noun(1.4, forms_named(opening)[:1], opening))
        if fitting and not record.nodes[0].keys:
            nouns += self._spell(record, atoms, fitting)
        return nouns

    def _spell(self, record: Part, atoms: list[Part], fitting: list[names.Spelled]) -> list[Noun]:
        """Takes names for a record's positions from a layout that the contract spells out."""
        own, is_result = names.words(record.name) - {"a", "x"}, self.clues.is_result
        named = [one for one in fitting if own & names.words(f"{one.before[-40:]} {one.after}")]
        named.sort(key=lambda one: not own & names.words(" ".join(one.before.split()[-3:])))
        named = [one for one in fitting if is_tag(record.key) and record.name in one.names[:2]] or named
        # A layout that is said of no argument by name may stand for several, unless it is no position.
        is_alone = self._is_alone(record, len(atoms))
        general = (is_alone or len({one.names for one in fitting}) == 1) and sense(
            fitting[0].names[0]
        ).kinds != ("shift",)
        if general and not any(
            set(sense(name).kinds) & {"place", "low", "centre"} for name in fitting[0].names
        ):
            others = {one.name for one in record.root.walk() if one.name not in (record.name, "a", "x")}
            general = others.isdisjoint(fitting[0].before.split())
        if not (named or general or (is_result and len(fitting) == 1)):
            return []
        spelled = (named or fitting)[0]
        has_axes = {sense(name).axis for name in spelled.names} >= {"x", "y"}
        is_sure = bool(named) or (general and (is_alone or (has_axes and bool(record.holder))))
        for atom, name in zip(atoms, spelled.names, strict=True):
            self.spelled.setdefault(atom, (1 if is_sure or is_result else 0.6, name))
        text = f"{spelled.before} {spelled.after}"
        return [Noun(1.2 if is_sure else 0.6, forms_named(text), text.strip())]

    def _is_alone(self, record: Part, count: int | None = None) -> bool:
        """Whether it is the only record of numbers, or of so many, that the contract could be speaking of."""
        own = set(record.walk())
        others = (one for one in record.root.walk() if one.kind == RECORD and one.parent and one not in own)
        sizes = {len(list(one.fields())) for one in others if any(p.kind == NUMBER for p in one.parts)}
        return bool(record.holder) and (count not in sizes if count else not sizes)

    def _field(self, part: Part) -> Field:
        record = part.parent
        assert record
        siblings = [one for one in record.parts if one.kind == NUMBER]
        found = _within(record, siblings, part, self._names(part, siblings))
        return Field(part, record, untagged(part.pattern[len(self.part.pattern) :]), found)

    def _names(self, part: Part, siblings: list[Part]) -> list[Name]:
        """Its key, the contract's word for it, that of the input it was made from, and a variable's."""
        counts = Counter(name for one in siblings for name in self.usage.names(one.pattern))
        # A helper's parameter that takes each coordinate in turn says nothing of either.
        local = [name for name in self.usage.names(part.pattern) if counts[name] == 1 and name != part.key]
        given = [
            (1.0, part.key),
            self.spelled.get(part, (0, "")),
            (1, self.clues.inherited.get(part.pattern)),
        ]
        given += [(0.8, name) for name in local if len(name) > 1 or name in "xywhr"][:1]
        if part.key in ("r", "s") and len(siblings) > 3 and not any(sense(one.name).axis for one in siblings):
            given = given[1:]  # One letter among others that mean nothing.
        every = {*counts, *(one.key for one in siblings), *(name for _, name in self.spelled.values())}
        meant = {name: word for series in _SERIES if every >= set(series) for name, word in series.items()}
        if every >= {"cx", "rx"} and len(siblings) < 7:
            meant |= dict.fromkeys(("rx", "ry"), "value")  # An ellipse's.
        if hinted(self.clues.said, "diameter") or every >= {"cx", "cy"}:
            meant["d"] = "diameter"
        found = [
            Name(name, weight, sense(meant.get(name, name)))
            for weight, name in given
            if isinstance(name, str) and (len(name) > 1 or name in meant or name.lower() in set("xyzwhrst"))
        ]
        return [one for one in found if one.sense.kinds]


def _within(record: Part, numbers: list[Part], part: Part, own: list[Name]) -> list[Name]:
    """In `min[0]` and `size.x`, the record says what the number is, and the field only its axis."""
    if not (record.holder or isinstance(record.key, str)) and record.parent and record.parent.holder:
        return own  # The name is that of the whole row.
    whole = sense(record.key) if isinstance(record.key, str) else Sense()
    if whole.axis and len(numbers) == len(record.parts) == 2 and not record.nodes[0].keys:
        end = "low" if part is numbers[0] else "high"  # The two are a range on that axis.
        return [Name(record.name, 1, Sense(whole.axis, (end,)))]
    senses = map(sense, [record.name, *sorted(names.words(record.name))])
    kinds = next((one.kinds for one in senses if one.kinds and not one.axis), ())
    if len(record.parts) not in (2, 3) or not kinds or kinds[0] in ("radius", "id", "other", "angle"):
        return own
    if len(record.name) == 1:  # It is a centre or a direction, unless it is one of a, b, c and d.
        beside = [one.name for one in record.parent.parts] if record.parent else []
        if record.holder or ("b" in beside and record.name in "cd"):
            return own
    if not record.holder:
        own = [
            n._replace(sense=Sense(n.sense.axis, kinds)) if n.sense.kinds == ("place",) else n for n in own
        ]
    if len(numbers) == len(record.parts) and numbers.index(part) < 2:
        axis = next((name.sense.axis for name in own if name.sense.axis), "xy"[numbers.index(part)])
        own = [*own, Name(record.name, 0.6, Sense(axis, kinds))]
    return own
