"""Finds the input figure that a value refers to: by its id, its position, or a copy of its numbers."""

import itertools
import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

from fmdesk.geometry.figures import PATH, POINT, RING, Bounds, Figure, around, atoms
from fmdesk.geometry.names import QUERY_WORDS, WORLD_WORDS, hinted, singular
from fmdesk.geometry.numbers import is_number, label_text, point_text
from fmdesk.geometry.paths import follow
from fmdesk.geometry.schema import EACH, untagged
from fmdesk.geometry.survey import Group
from fmdesk.model.shape import Memoized
from fmdesk.values.nodes import ABSENT, Node, Value, same

ID, POSITION = "id", "position"


@dataclass(eq=False)
class Thing:
    """What one reference stands for: a figure, or a polygon with its holes."""

    name: str
    figures: list[Figure]
    ident: Value = ABSENT
    """Its id, or else its position."""
    noun: str = ""

    @property
    def title(self) -> str:
        """With a noun, where a bare number would not say what it is."""
        return self.name if isinstance(self.ident, str) else f"{self.noun} {self.name}".strip()

    @property
    def has_id(self) -> bool:
        return self.figures[0].ident is not ABSENT

    @cached_property
    def bounds(self) -> Bounds:
        return around([one.bounds for one in self.figures]) if self.figures[1:] else self.figures[0].bounds


def _singular(word: str) -> str:
    """What one of a list with this name is called, if the name says."""
    return "" if len(word) < 4 or word in ("coordinates", "coords") else singular(word)


class Table:
    """The things of one list."""

    def __init__(self, name: str, figures: Sequence[Figure], step: int | None) -> None:
        self.name = name
        self.base = 0
        self.by: dict[str, dict[Value, Thing]] = {ID: {}, POSITION: {}}
        noun = _singular([*re.findall(r"[A-Za-z]+", f"x {name}")][-1])
        for figure in figures:
            place = name if step is None else figure.path[step]
            thing = self.by[POSITION].get(place)
            if thing is None:
                ident = place if figure.ident is ABSENT else figure.ident
                thing = self.by[POSITION][place] = Thing(
                    label_text(ident, 60), [], ident, noun or figure.form
                )
            thing.figures.append(figure)
            if figure.ident is not ABSENT:
                self.by[ID].setdefault(figure.ident, thing)
        self.things = list(self.by[POSITION].values())
        self.is_query = step is None or hinted(name, QUERY_WORDS + " ray")

    def __len__(self) -> int:
        return len(self.things)

    def get(self, value: Value, by: str) -> Thing | None:
        value = value - self.base if by == POSITION and type(value) is int else value
        return self.by[by].get(value) if type(value) is not bool else None


class Corners(Table):
    """The vertices or the edges of one ring or path. Each is made when it is asked for."""

    def __init__(self, name: str, figure: Figure, edges: bool) -> None:
        super().__init__(name, [], 0)
        self._points, self._edges, self._is_ring = figure.cycle, edges, figure.form == RING

    def __len__(self) -> int:
        return len(self._points) - (self._edges and not self._is_ring)

    def get(self, value: Value, by: str) -> Thing | None:
        if by == ID or type(value) is not int or not 0 <= value < len(self) + (not self._edges):
            return None
        if value not in self.by[POSITION]:
            ends = [self._points[(value + ahead) % len(self._points)] for ahead in range(1 + self._edges)]
            self.by[POSITION][value] = Thing(
                str(value),
                [Figure(PATH if self._edges else POINT, ends)],
                value,
                "edge" if self._edges else "vertex",
            )
        return self.by[POSITION][value]


class Inputs(Memoized):
    """The figures of one call, and the ways to refer to them."""

    def __init__(self, root: Value, groups: Sequence[Group]) -> None:
        self.root, self.groups = root, groups

    @cached_property
    def tables(self) -> dict[str, Table]:
        """By name. The rows of a list that differ in kind are one table, and each kind is another."""
        lists: dict[str, tuple[int | None, list[Figure]]] = {}
        for group in self.groups:
            steps = untagged(group.reading.pattern)
            step = steps.index(EACH) if EACH in steps else None
            names = [group.name, *([f"{group.name} ({group.tag})"] if group.tag and step is not None else [])]
            for name in names:
                lists.setdefault(name, (step, []))[1].extend(group.figures)
        tables = {}
        for name, (step, figures) in lists.items():
            if step is not None and all(type(one.path[step]) is int for one in figures):
                figures.sort(key=lambda one: one.path[step])  # type: ignore[arg-type, return-value]
            tables[name] = Table(name, figures, step)
        for mesh, group in itertools.permutations(self.groups, 2):
            if mesh.reading.table == group.reading.pattern[:-1] != ():
                tables[group.name].base = mesh.reading.base
        for group in self.groups:
            if (
                group.reading.layout.is_chain
                and group.figures
                and (not group.is_listed or len(self.groups) == 1)
            ):
                for kind in ("vertices", "edges"):
                    name = f"{kind} of {group.name}"
                    tables[name] = Corners(name, group.figures[0], kind == "edges")
        return tables

    @cached_property
    def stored(self) -> list[Table]:
        """The lists that an index may be filled from, the likeliest first."""
        names = dict.fromkeys(group.name for group in self.groups if group.is_listed)
        return sorted((self.tables[name] for name in names), key=lambda one: (one.is_query, -len(one)))

    @cached_property
    def bounds(self) -> Bounds:
        return around([figure.bounds for group in self.groups for figure in group.figures])

    @cached_property
    def probes(self) -> list[Group]:
        """Single figures that are given beside lists or rings, such as a point to test."""
        lone = [group for group in self.groups if not group.is_listed and not group.reading.layout.is_chain]
        lone = [group for group in lone if group.figures and not hinted(group.name, WORLD_WORDS)]
        return lone if len(lone) < len(self.groups) else []

    def is_row(self, node: Node) -> bool:
        """Whether a list of atoms is one of the input's rows, and not a list of their ids."""
        thing = None if len(node.items) < 2 or isinstance(node.items[0], Node) else self.sole(node)
        return bool(thing and len(node.items) > 2 and same(thing.figures[0].value, node))

    def sole(self, value: Value) -> Thing | None:
        """The thing that a value is a copy of."""
        return self._copy(value, defaultdict(int)) if isinstance(value, Node) else None

    def resolve(self, values: Sequence[Value]) -> list[Thing | None]:
        """What each of the items of an index stands for. Equal figures take turns, so each gets its own."""
        plain = [value for value in values if not isinstance(value, Node)]
        ways = [(table, by) for table in self.stored[:3] for by in (ID, POSITION) if plain]
        way = max(
            ways, key=lambda way: sum(bool(way[0].get(one, way[1])) for one in plain[:40]), default=None
        )
        turns: dict[Hashable, int] = defaultdict(int)
        return [
            self._copy(value, turns)
            if isinstance(value, Node)
            else way[0].get(value, way[1])
            if way
            else None
            for value in values
        ]

    def _copy(self, value: Node, turns: dict[Hashable, int]) -> Thing | None:
        short = not value.keys and not any(type(item) is Node for item in value.items[:9])
        found = value.items[:9] if short else [atom for _, atom in atoms(value)]
        numbers = tuple(filter(is_number, found))
        for length in self._copies[1]:
            for start in range(len(numbers) - length + 1):
                if equals := self._copies[0].get(key := numbers[start : start + length]):
                    if len(equals) > 1:
                        rest = [
                            *numbers[:start],
                            *numbers[start + length :],
                            *(a for a in found if isinstance(a, str)),
                        ]
                        equals = [one for one in equals[:50] if one.ident in rest] or equals
                    turns[key] += 1
                    return equals[(turns[key] - 1) % len(equals)]
        # It may have moved since, and still has its name.
        keys = [*(atom for atom in found if isinstance(atom, str)), follow(value, ("id",))]
        return next(filter(None, (table.get(key, ID) for table in self.stored for key in keys)), None)

    @cached_property
    def _copies(self) -> tuple[dict[tuple[object, ...], list[Thing]], list[int]]:
        copies: dict[tuple[object, ...], list[Thing]] = defaultdict(list)
        for thing in (thing for table in self.stored[:3] for thing in table.things):
            figure = thing.figures[0]
            if len(figure.points) > 3:
                keys: set[tuple[object, ...]] = {thing.bounds}
            else:
                keys = {tuple(number for point in figure.points for number in point)}
                if figure.radius:
                    keys = {thing.bounds, (*figure.points[0], figure.radius)}
                own = figure.value
                if isinstance(own, Node) and len(own.items) <= 9:
                    plain = not any(type(item) is Node for item in own.items)
                    keys.add(tuple(filter(is_number, own.items if plain else (a for _, a in atoms(own)))))
            for key in keys - {()}:
                copies[key].append(thing)
        return copies, sorted(set(map(len, copies)), reverse=True)


def figure_text(figure: Figure) -> str:
    if len(figure.points) > 3:
        return f"the {figure.form} from {point_text(figure.points[0])}"
    text = "–".join(map(point_text, dict.fromkeys(figure.points)))
    return f"{text}, radius {label_text(figure.radius)}" if figure.radius else text


def vertices_of(inputs: Inputs) -> set[object]:
    return {point for group in inputs.groups for figure in group.figures for point in figure.points}
