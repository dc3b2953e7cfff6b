"""One reading for a whole case, so that figures keep their meaning between fixtures, and in a drag."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from fmdesk.geometry import names
from fmdesk.geometry.clues import Clues, Reading
from fmdesk.geometry.figures import BOX, PATH, POINT, RING, Figure
from fmdesk.geometry.numbers import sequence
from fmdesk.geometry.paths import Path, as_record, follow, refilled
from fmdesk.geometry.reading import read
from fmdesk.geometry.schema import EACH, Part, describe, is_tag, matches, sampled, tag_of, untagged
from fmdesk.geometry.spellings import Spelling, opened, spellings_in
from fmdesk.geometry.stated import AUTO, stated_readings
from fmdesk.geometry.usage import Marks, Usage
from fmdesk.model.cancellation import cancellable
from fmdesk.model.outcome import Argument, Call
from fmdesk.values.nodes import ABSENT, DICT, LIST, OBJECT, Node, Value
from fmdesk.values.text import value_text

MOST_FIXTURES = 8
_MOST_ITEMS = 60

STRICT, LENIENT = "", "lenient"
"""How hard to look. `POINT` and `RING` are lenient too, and say what every list of points is."""


class Group(NamedTuple):
    """The figures of one reading."""

    name: str
    reading: Reading
    figures: list[Figure]

    @property
    def is_listed(self) -> bool:
        return EACH in self.reading.pattern

    @property
    def tag(self) -> str:
        """What kind of row its figures are, in a list of several kinds."""
        return next((step.text for step in self.reading.pattern if is_tag(step)), "")


class Plan(NamedTuple):
    """How to get figures out of one kind of value."""

    readings: list[Reading]
    spellings: list[Spelling]

    def groups(self, value: Value, name: str = "") -> tuple[Value, list[Group]]:
        """The value with its spellings opened, and its figures."""
        value = opened(value, self.spellings)
        groups, lists = [], dict[str, Path]()
        for reading in self.readings:
            steps, own = untagged(reading.pattern), name_of(value, reading, name)
            start = steps[: steps.index(EACH) + 1] if EACH in steps else ()
            while lists.setdefault(own, start) != start:  # Groups of one name are rows of one list.
                own += "'"
            groups.append(Group(own, reading, list(_figures(value, reading))))
        return value, groups


def _figures(root: Value, reading: Reading) -> Iterator[Figure]:
    layout, table = reading.layout, follow(root, untagged(reading.table))
    keyed = _keyed_step(root, reading.pattern)
    for path, value in cancellable(list(matches(root, reading.pattern))):
        if reading.table and isinstance(value, Node) and isinstance(table, Node):
            figure = layout.figure(
                refilled(value, [table.get(key) for key in reading.vertex_keys(table, value)]),
                path,
            )
        else:
            figure = layout.figure(value, path)
        if figure and figure.ident is ABSENT and reading.label:
            steps = [path[i] if step is EACH else step for i, step in enumerate(untagged(reading.label))]
            figure = figure._replace(ident=follow(root, tuple(steps)))
        elif figure and figure.ident is ABSENT and keyed is not None:
            figure = figure._replace(ident=path[keyed])
        if figure:
            yield figure


def _keyed_step(root: Value, pattern: Path) -> int | None:
    """Where the path of a figure holds its key in a dict, which then names it."""
    steps = untagged(pattern)
    if EACH not in steps:
        return None
    holder = follow(root, steps[: steps.index(EACH)])
    return steps.index(EACH) if isinstance(holder, Node) and holder.keys else None


def name_of(root: Value, reading: Reading, name: str = "") -> str:
    """As a programmer would write it, as far as its first list."""
    steps, layout = untagged(reading.pattern), reading.layout
    if EACH not in steps and not layout.is_chain:
        inner = {path[0] for path in layout.paths - set(layout.heading)}
        holder = follow(root, steps)
        if not (steps or name) or (isinstance(holder, Node) and holder.keys and len(inner) == 1):
            if len(inner) > 1:
                return ", ".join(str(key) for key in holder.keys if key in inner)  # type: ignore[union-attr]
            steps = (*steps, *inner)
    return written(root, steps[: steps.index(EACH)] if EACH in steps else steps, name)


def written(root: Value, path: Path, name: str = "") -> str:
    for at, step in enumerate(path):
        holder = follow(root, path[:at])
        if isinstance(holder, Node) and holder.type_name in ("WKT", "SVG"):
            break  # To the program it is one text.
        attribute = isinstance(holder, Node) and holder.keys and holder.kind != DICT
        name = (
            str(step) if not name else f"{name}.{step!s}" if attribute else f"{name}[{value_text(step, 40)}]"
        )
    return name


def outline(value: Value, depth: int = 6) -> Iterator[tuple[object, ...]]:
    """The builds that occur in a value. One with no others needs no reading of its own."""
    if isinstance(value, Node) and value.items and depth:
        rows = isinstance(value.items[0], Node) and (not value.keys or value.kind != OBJECT)
        yield depth, value.kind == DICT, 0 if rows else min(len(value.items), 10), len(tag_of(value)) > 3
        for item in value.items[: 4 if len(value.items) > 12 else 12]:
            yield from outline(item, depth - 1)
    elif not isinstance(value, Node) and value is not None and value is not ABSENT:
        yield depth, isinstance(value, str)


@dataclass(eq=False)
class Survey:
    """What a case's fixtures, its contract and a followed run say of its arguments."""

    calls: Sequence[Call] = ()
    expected: Sequence[Value] = ()
    contract: str = ""
    code: str = ""
    topic: str = ""
    usage: Usage = field(default_factory=Usage)
    memory: dict[object, Any] = field(default_factory=dict)
    """For whatever is worked out from the survey alone."""

    @cached_property
    def records(self) -> list[Value]:
        return [sampled(as_record(call), _MOST_ITEMS) for call in self.calls]

    @cached_property
    def _opened(self) -> tuple[list[Spelling], list[Value], Part]:
        schema = describe(self.records, True)
        spellings = list(spellings_in(schema, f"{self.contract}\n{self.code}"))
        records = [opened(record, spellings) for record in self.records]
        return spellings, records, describe(records, True) if spellings else schema

    @property
    def spellings(self) -> list[Spelling]:
        return self._opened[0]

    def to_follow(self) -> tuple[Marks, Call] | None:
        """The one argument for `child/follow.py`, or None if no two numbers could make a point."""
        spellings, records, schema = self._opened
        marks, calls = Marks(schema, spellings), []
        for call, record in zip(self.calls, records, strict=True):
            values = zip(call, marks.marked(record).items, strict=True)  # type: ignore[union-attr]
            given = [replace(part, value=value) for part, value in values]
            named = [part for part in given if part.keyword]
            positional = Node(-1, LIST, LIST).fill([part.value for part in given if not part.keyword])
            keywords = Node(-1, DICT, DICT).fill([one.value for one in named], [one.name for one in named])
            calls.append(Node(-1, LIST, LIST).fill([positional, keywords]))
        return (
            (marks, (Argument("calls", Node(-1, LIST, LIST).fill(calls)),)) if len(marks.slots) > 1 else None
        )

    def including(self, call: Call, expected: Value) -> "Survey":
        """Itself, unless the call is built in some way that no fixture is."""
        if call in self.calls:
            return self
        record = as_record(call)
        builds = frozenset(outline(record)), tuple(record.keys)
        if self.calls and builds[0] <= self._builds[0] and builds[1] in self._builds[1]:
            return self
        if builds not in self.memory:
            wider = Survey(
                [*self.calls, call],
                [*self.expected, expected],
                self.contract,
                self.code,
                self.topic,
                self.usage,
            )
            self.memory[builds] = wider
        known: Survey = self.memory[builds]
        return known

    @cached_property
    def _builds(self) -> tuple[set[object], set[tuple[str, ...]]]:
        builds: set[object] = {build for record in self.records for build in outline(record)}
        return builds, {tuple(part.name for part in call) for call in self.calls}

    def plan(self, mode: str = STRICT, stated: Mapping[str, str] | None = None) -> Plan:
        key = mode, tuple(sorted((stated or {}).items()))
        if key not in self.memory:
            self.memory[key] = self._plan(mode, stated or {})
        known: Plan = self.memory[key]
        return known

    def places(self) -> dict[str, Part]:
        """The arguments, and the parts of them outside any list, by name."""
        _, records, schema = self._opened
        outside = [part for part in schema.walk() if part.parent and EACH not in part.pattern]
        found: dict[str, Part] = {}
        for part in outside:
            if part.values:
                found.setdefault(written(records[part.fixtures[0]], untagged(part.pattern)), part)
        return found

    def _plan(self, mode: str, stated: Mapping[str, str]) -> Plan:
        spellings, _, schema = self._opened
        places, readings, claimed = self.places(), list[Reading](), list[Path]()
        for name, text in stated.items():
            if name in places and text != AUTO:
                pattern = places[name].pattern
                spellings = [
                    one for one in spellings if one.name != "flat" or not _within(one.pattern, pattern)
                ]
                values = [
                    value
                    for record in self.records
                    for _, value in matches(opened(record, spellings), pattern)
                ]
                own, flat = stated_readings(text, pattern, values)
                readings, spellings, claimed = [*readings, *own], [*spellings, *flat], [*claimed, pattern]
        clues = Clues(
            names.said_of_arguments(self.contract, (one.name for one in places.values() if one.name)),
            self.usage,
            one_by_one=names.asked_about(self.contract),
        )
        spatial = names.hinted(
            f"{self.topic} {self.contract}", f"{names.GEOMETRY_WORDS} {names.SPATIAL_WORDS}"
        )
        clues = replace(clues, topic=self.topic, is_spatial=spatial)
        if not names.forms_named(clues.said) and not names.spelled_layouts(clues.said):
            clues = replace(clues, said=self.contract)
        if mode == LENIENT:
            clues = replace(clues, chain=POINT)
        strict = self.plan(STRICT, stated).readings if mode else []
        is_settled = mode and not any(one.layout.is_chain for one in strict)
        found = list(strict) if is_settled and not stated else read(schema, clues, readings)
        if mode:
            enough = 0.9 if mode == LENIENT else 0.6
            more = read(schema, replace(clues, geometric=True, enough=enough), [*readings, *found])
            has_list = any(EACH in one.pattern for one in (*readings, *found))
            found += [one for one in more if mode != LENIENT or _suits_a_tree(one, has_list)]
            found = [_insisted(one, mode, schema) for one in found]
        readings += [one for one in found if not any(_touches(one, pattern) for pattern in claimed)]
        used = [one for one in spellings if any(_touches(reading, one.pattern, True) for reading in readings)]
        return Plan(readings, used)


def _suits_a_tree(reading: Reading, has_list: bool) -> bool:
    """A quadtree shows that there are things to store, and makes it likely that four numbers are a box."""
    if reading.layout.form == BOX and len(reading.layout.paths) == 4:
        return True
    return not has_list and (EACH in reading.pattern or reading.layout.is_chain)


def _within(pattern: Path, outer: Path) -> bool:
    return untagged(pattern)[: len(untagged(outer))] == untagged(outer)


def _touches(reading: Reading, pattern: Path, or_inside: bool = False) -> bool:
    row = (*reading.pattern, EACH) if reading.layout.is_chain else reading.pattern
    slots = [(*row, *path) for path in reading.layout.paths]
    return any(_within(slot, pattern) for slot in slots) or (
        or_inside and _within(pattern, row) and bool(row)
    )


def _insisted(reading: Reading, mode: str, schema: Part) -> Reading:
    """A list of points as the scene that the user chose would have it."""
    layout, pattern = reading.layout, reading.pattern
    if mode == POINT and layout.is_chain and not reading.table:
        return reading._replace(pattern=(*pattern, EACH), layout=layout._replace(form=POINT))
    listed = pattern[-1:] == (EACH,) and all(
        sequence(v) or not v.items for p in schema.walk() if p.pattern == pattern[:-1] for v in p.nodes
    )
    if mode == RING and layout.form == POINT and listed:
        return reading._replace(pattern=pattern[:-1], layout=layout._replace(form=RING))
    return (
        reading._replace(layout=layout._replace(form=RING))
        if mode == RING and layout.form == PATH
        else reading
    )
