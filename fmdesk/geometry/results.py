"""Reads a result as claims about the plane, so that two results can be compared claim by claim.

A result is mostly references to the input: ids, positions, pairs, triples, or a value for each thing. What
each part of it means is decided once, from the expected results of all the fixtures.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from fmdesk.geometry import names
from fmdesk.geometry.claims import (
    RESULT,
    Claim,
    Reader,
    as_cell,
    as_chain,
    as_group,
    as_reference,
    as_row,
    as_value,
    by_key,
    by_tag,
    each_field,
    each_item,
    for_each_thing,
)
from fmdesk.geometry.clues import Clues, Reading, slots_of
from fmdesk.geometry.figures import PATH, POINT, RING, contains, point_layout
from fmdesk.geometry.names import hinted
from fmdesk.geometry.numbers import is_number
from fmdesk.geometry.paths import Path, follow
from fmdesk.geometry.reading import read
from fmdesk.geometry.references import ID, POSITION, Corners, Inputs, Table, vertices_of
from fmdesk.geometry.schema import (
    ATOM,
    MANY,
    NUMBER,
    RECORD,
    UNION,
    Part,
    as_collection,
    describe,
    sampled,
)
from fmdesk.geometry.spellings import opened, spellings_in
from fmdesk.geometry.stated import AUTO, stated_readings
from fmdesk.geometry.survey import Plan, Survey, outline
from fmdesk.values.nodes import ABSENT, SET, Value

_POSITIONS = "index indice indices indexe idx position i j id pair triple"
_POSITIONS += " order permutation owner first nearest closest"
_QUANTITIES = "count number many total depth level area length distance visited size sum time perimeter"
_EACH = "each per every respective parallel"
_PLACES = "point midpoint centre center centroid anchor position"
_CELLS = "cell tile pixel"


class Meaning(NamedTuple):
    plan: Plan
    reader: Reader
    parts: list[tuple[frozenset[object], Reader]]
    """The whole and its main parts, each with its builds, for values that are still being made."""

    def claims(self, value: Value, inputs: Inputs) -> list[Claim]:
        return (
            [] if value is ABSENT else list(self.reader(opened(value, self.plan.spellings), inputs, Claim()))
        )

    def claims_so_far(self, value: Value, inputs: Inputs) -> list[Claim]:
        builds = _builds(value)
        reader = next((reader for known, reader in self.parts if builds and builds <= known), None)
        return [claim for claim in reader(value, inputs, Claim()) if claim.has_place] if reader else []


def _builds(value: Value) -> frozenset[object]:
    return frozenset(
        build[:2] if len(build) > 2 else (build[0], "atom", build[1]) for build in outline(value)
    )


def meaning_of(
    survey: Survey, plan: Plan, shown: Sequence[Value], inputs: Inputs, stated: str = ""
) -> Meaning:
    """`shown` are the expected and the actual result. They have a say only as far as they are built anew."""
    key = RESULT, id(plan), stated, frozenset(build for value in shown for build in outline(value))
    if key not in survey.memory or len(survey.calls) < 3:
        if (RESULT, id(plan)) not in survey.memory:
            survey.memory[RESULT, id(plan)] = [Inputs(*plan.groups(record)) for record in survey.records]
        samples = list(zip(survey.expected, survey.memory[RESULT, id(plan)], strict=True))
        # A fixture that was cut short no longer has all that its result refers to.
        samples = [one for one, call in zip(samples, survey.calls, strict=True) if _is_whole(call, one[1])]
        right = len(samples) + 1
        samples += [(value, inputs) for value in shown]
        survey.memory[key] = _Interpreter(survey, plan, samples, right, stated).meaning()
    known: Meaning = survey.memory[key]
    return known


def _is_whole(call: Sequence[object], inputs: Inputs) -> bool:
    return all(len(table) < 58 for table in inputs.tables.values())


class _Interpreter:
    def __init__(
        self, survey: Survey, plan: Plan, samples: list[tuple[Value, Inputs]], right: int, stated: str
    ) -> None:
        self.usage, self.inputs, self.right = survey.usage, [inputs for _, inputs in samples], right
        self.whole = [value for value, _ in samples]
        self.contract, self.said = survey.contract, names.given_and_returned(survey.contract)[1]
        self.given, self.flat = plan.readings, [one.pattern for one in plan.spellings if one.name == "flat"]
        self.slots = {slot: name for reading in plan.readings for slot, name in slots_of(reading).items()}
        self.ids = {(*one.pattern, *one.layout.ident) for one in plan.readings if one.layout.ident}
        self.ids |= {one.label for one in plan.readings if one.label}
        values = [sampled(value, 60) for value in self.whole]
        if stated and stated != AUTO:
            spellings = [one for one in spellings_in(describe(values)) if one.name != "flat"]
            readings, flat = stated_readings(stated, (), [opened(one, spellings) for one in values])
            self.plan = Plan(readings, [*spellings, *flat])
        else:
            flat_input = bool(self.flat) or hinted(self.said, "flat")
            schema = describe(values)
            spellings = list(spellings_in(schema, "flat" if flat_input else ""))
            spellings = [one for one in spellings if one.name != "flat" or flat_input]
            readings = self._figures(
                describe([opened(one, spellings) for one in values]) if spellings else schema
            )
            self.plan = Plan(readings, spellings if readings else [])
        self.values = [opened(value, self.plan.spellings) for value in values]

    def meaning(self) -> Meaning:
        root = describe(self.values)
        reader = self._reader(root, self.said, "")
        parts = [(root, reader)]
        if root.kind == RECORD:
            phrases = self._phrases(root, self.said)
            parts += [(part, self._reader(part, phrases[part], "")) for part in root.parts if part.parts]
        builds = [frozenset[object]().union(*map(_builds, part.values)) for part, _ in parts]
        return Meaning(
            self.plan, reader, [(known, one) for known, (_, one) in zip(builds, parts, strict=True)]
        )

    # Figures

    def _figures(self, schema: Part) -> list[Reading]:
        inherited: dict[Path, str] = {}
        for part in schema.walk():
            if part.kind == RECORD:
                inherited |= self._inherited(part)
        chain = self._chain()
        clues = Clues(self.said, inherited=inherited, is_result=True, geometric=bool(self.given), chain=chain)
        if not self.given:  # Nothing in the input vouches for it.
            clues = replace(clues, enough=2 * clues.enough)
        parts = {part.pattern: part for part in schema.walk()}
        return [one for one in read(schema, clues) if self._is_on_the_plane(one, parts, inherited)]

    def _chain(self) -> str:
        """The points that a program makes of a ring or a path are most likely one too."""
        forms, said = [one.layout.form for one in self.given], self.said
        # Among several other figures, they may come from any.
        is_loose = len(forms) > 2 and (
            len(set(forms)) > 2 if not said else names.forms_named(said) == (POINT,)
        )
        if (is_loose and not hinted(said, "vertex vertices")) or hinted(said, "intersection crossing sorted"):
            return ""
        return next((form for form in forms if form in (RING, PATH)), "")

    def _inherited(self, record: Part) -> dict[Path, str]:
        """Names for a record's numbers, from the inputs that they are copies of or were computed from."""
        fields = [one for one in record.parts if one.kind == NUMBER]
        found: dict[Path, str] = {}
        for one in fields:
            origins = [(how, slot) for how, slot in self.usage.origins(one.pattern) if slot]
            given = {
                "id" if slot in self.ids else self.slots.get(slot)
                for how, slot in origins
                if how in ("input", "sum")
            }
            given = (given & {"x", "y"}) or given - {None}
            sizes = {self.slots.get(slot) for how, slot in origins if how == "difference"} & {"x", "y"}
            if len(fields) > 3 and len(sizes) == 1 and not given & {"x", "y"}:
                given = {"w" if "x" in sizes else "h"}
            if len(given) == 1:
                found[one.pattern] = str(given.pop())
        if len(record.parts) == 2 == len(fields) and self._lies_among_the_input(record, found):
            return {one.pattern: axis for one, axis in zip(fields, "xy", strict=True)}
        flat = [one for one in self.given if one.layout.is_chain and one.pattern in self.flat]
        if flat and len(fields) == 2 and record.nodes[0].type_name == "flat":
            return slots_of(Reading(record.pattern, flat[0].layout._replace(form=POINT), ""))
        if len(fields) >= 2 and not found and not self._are_positions(fields):
            rows = [(fixture, node) for fixture, node in zip(record.fixtures, record.nodes, strict=True)][:24]
            for reading in self.given:
                layout = reading.layout._replace(form=POINT) if reading.layout.is_chain else reading.layout
                figures = [(fixture, layout.figure(node)) for fixture, node in rows]
                known = sum(one.points[0] in self._vertices(fixture) for fixture, one in figures if one)
                if known >= 0.6 * len(rows) and len(fields) <= len(layout.paths) + 1:
                    return slots_of(Reading(record.pattern, layout, ""))
        return found

    def _lies_among_the_input(self, pair: Part, named: dict[Path, str]) -> bool:
        """A computed pair is a point if it always falls among the figures, and something hints at one."""
        axes = [named.get(one.pattern, "") for one in pair.parts]
        is_hinted = axes in (["x", ""], ["", "y"]) or (not named and hinted(self.said, _PLACES))
        rows = [(at, node) for at, node in zip(pair.fixtures, pair.nodes, strict=True) if at < self.right]
        points = [(at, point) for at, node in rows[:24] if (point := point_layout().figure(node))]
        is_computed = any(type(number) is float for _, one in points for number in one.points[0])
        inside = all(contains(self.inputs[at].bounds, one.bounds) for at, one in points)
        return is_hinted and is_computed and inside and len(points) > 2

    def _are_positions(self, fields: Sequence[Part]) -> bool:
        origins = {how for one in fields for how, _ in self.usage.origins(one.pattern)}
        slots = {
            slot for one in fields for how, slot in self.usage.origins(one.pattern) if slot and how == "input"
        }
        looked_up = bool(slots) and all(
            self.usage.has("index", slot) and slot not in self.slots for slot in slots
        )
        return looked_up or (origins == {"plain"} and hinted(self.said, _POSITIONS))

    def _vertices(self, fixture: int) -> set[object]:
        inputs = self.inputs[fixture]
        return inputs.once(vertices_of)

    def _is_on_the_plane(self, reading: Reading, parts: dict[Path, Part], inherited: dict[Path, str]) -> bool:
        """Not cells, displacements or positions in a list, which also come in pairs."""
        places = [slot for slot, name in slots_of(reading).items() if name in ("x", "y")]
        if any(slot in inherited for slot in places) or not self.given:
            return True
        origins = {how for slot in places for how, _ in self.usage.origins(slot)}
        if origins & {"cell", "difference"} or hinted(
            self.said, _CELLS + " vector normal displacement offset"
        ):
            return any(
                isinstance(parts[slot].key, str) for slot in places if slot in parts
            ) and not origins & {"cell", "difference"}
        return not self._are_positions([parts[slot] for slot in places if slot in parts])

    # References

    def _phrases(self, record: Part, said: str) -> dict[Part, str]:
        own = names.phrases(said, len(record.parts))
        plain = not any(one.parts for one in record.parts)
        found = {}
        for at, part in enumerate(record.parts):
            if isinstance(part.key, str):
                gloss = re.search(rf"{re.escape(part.key)}\W?\s*[:(]([^,]{{,60}})", said)
                found[part] = f"{part.key} {gloss[1] if gloss else ''}"
            else:
                found[part] = own[at] if own else said if record.holder or part.parts or plain else ""
        return found

    def _table(self, part: Part, phrase: str, avoid: str = "") -> tuple[str, str] | None:
        """The table that a part's atoms refer to, and how."""
        held = [(f, v) for f, v in zip(part.fixtures, part.values, strict=True) if v != -1 and v is not False]
        if part.kind not in (NUMBER, ATOM) or not held or not {type(v) for _, v in held} <= {int, str}:
            return None
        origins = self.usage.origins(part.pattern)
        is_id = any(slot in self.ids for _, slot in origins) or isinstance(held[0][1], str)
        listed = part.holder or (part.parent and part.parent.holder)
        # "The item numbers" are positions, and "the number of items" is not.
        counts = hinted(re.sub(r"\bnumbers\b(?! of)", "", phrase), _QUANTITIES) and not hinted(
            phrase, _POSITIONS
        )
        spoken = hinted(phrase, _POSITIONS) or (
            listed and hinted(self.contract, "index indices indexes position")
        )
        distinct = bool(listed) and not counts and self._are_distinct(part)
        looked_up = any(slot and self.usage.has("index", slot) for _, slot in origins)
        by_position = ((spoken and not counts) or distinct) and (
            looked_up or {how for how, _ in origins} <= {"plain"}
        )
        by_id = is_id or (not origins and not counts and (spoken or distinct))
        options = []
        for name, table in self.inputs[-1].tables.items():
            for by in [ID] * by_id + [POSITION] * bool(by_position):
                tables = [(self.inputs[fixture].tables.get(name), value) for fixture, value in held]
                share = sum(bool(one and one.get(value, by)) for one, value in tables) / len(held)
                if share >= 0.85:
                    options.append(
                        (self._preference(table, phrase, avoid) + 4 * share + (by == ID), name, by)
                    )
        return max(options)[1:] if options else None

    def _preference(self, table: Table, phrase: str, avoid: str) -> float:
        own = names.words(table.name) - {"of", "x"}
        meshes = [group for group in self.inputs[-1].groups if group.reading.table]
        if table.name in {group.name for group in meshes} and not hinted(phrase, "vertex vertices node"):
            return (
                1
                - 2
                * (hinted(" ".join(phrase.split()[:4]), "edge") and table.things[0].figures[0].form == RING)
                if table.things
                else 0
            )
        if isinstance(table, Corners):
            edges = hinted(phrase, "edge segment side") or (
                hinted(self.said, "edge") and not hinted(phrase, "vertex vertices")
            )
            return 0.5 * (table.name.startswith("edges") == edges) - 0.7
        return (
            1.5 * bool(own & names.words(phrase))
            - 2 * (table.name == avoid)
            - table.is_query
            - 0.1 * ("(" in table.name)
        )

    def _are_distinct(self, part: Part) -> bool:
        """Small numbers that repeat in a list are counts or depths, and only look like positions."""
        above = part.holder or part.parent
        lists = above.nodes[: self.right * 4] if above else []
        return all(len(set(node.items)) == len(node.items) for node in lists)

    def _aligned(self, part: Part, phrase: str) -> str:
        """The table that has a thing for each item, in every fixture."""
        lists = [(f, node) for f, node in zip(part.fixtures, part.nodes, strict=True) if f < self.right]
        if not lists or lists[0][1].keys or lists[0][1].kind == SET or part.holder:
            return ""
        varied, spoken = len({len(node.items) for _, node in lists}) > 1, hinted(phrase, _EACH)
        options = []
        for name, table in self.inputs[-1].tables.items():
            lengths = [len(self.inputs[f].tables.get(name) or ()) for f, _ in lists]
            is_asked = table.is_query and spoken and part.parts[0].kind == MANY
            whole = [self.whole[f] if not part.parent else node for f, node in lists]
            if lengths == [len(getattr(node, "items", ())) for node in whole] and max(lengths) > 1 - is_asked:
                inner = part.parts[0]
                refers = self._table(inner, phrase)
                own = (name, name.replace("edges of ", "vertices of "))
                shuffled = refers and refers[0] in own and self._are_distinct(inner)
                own_id = inner.parts[0] if inner.kind == RECORD else None
                if (
                    own_id
                    and self._table(own_id, "id") == (name, ID)
                    and not hinted(phrase, "nearest closest")
                ):
                    continue  # Each row says for itself which thing it is about.
                drawn = any(one.pattern[: len(inner.pattern)] == inner.pattern for one in self.plan.readings)
                if spoken or table.is_query or ((varied or len(lists) < 3) and not shuffled and not drawn):
                    options.append((self._preference(table, phrase, "") + 2 * table.is_query, name))
        options.sort(reverse=True)
        # Of two lists that are always as long as each other, a guess would pin the values on the wrong one.
        return options[0][1] if options and (len(options) < 2 or options[0][0] > options[1][0]) else ""

    # Readers

    def _reader(self, part: Part, phrase: str, owner: str) -> Reader:
        readings = [one for one in self.plan.readings if one.pattern == part.pattern]
        if readings and readings[0].layout.is_chain:
            return partial(as_chain, readings[0])
        if part.kind == UNION:
            return partial(by_tag, {one.name: self._reader(one, phrase, owner) for one in part.parts})
        if not part.parts:
            table = self._table(part, phrase, owner)
            return partial(as_reference, *table) if table else as_value
        if cells := self._cells(part, phrase):
            return cells
        uniform = not readings and not part.nodes[0].keys and len({one.kind for one in part.parts}) == 1
        if part.kind == RECORD and not readings and not part.holder and self._is_list(part, phrase, uniform):
            part = as_collection(part)
        if part.kind == MANY:
            return self._list_reader(part, phrase, owner)
        taken = {path[0] for one in readings for path in one.layout.paths}
        phrases, fields, used = self._phrases(part, phrase), {}, owner
        for inner in part.parts:
            if inner.key not in taken:
                if readings or len(self.inputs[-1].stored) < 2 or self._is_one_list(part, inner):
                    used = owner
                fields[inner.key] = self._reader(inner, phrases[inner], used)
                used = (self._table(inner, phrases[inner], used) or (used,))[0]
        apart = (
            not part.holder
            and not readings
            and (any(one.kind == MANY for one in part.walk()) or (not uniform and bool(part.nodes[0].keys)))
        )
        spoken = zip(part.parts, names.phrases(phrase, len(part.parts)), strict=False)
        titles = {
            one.key: text.strip() for one, text in spoken if 3 < len(text) < 32 and not part.nodes[0].keys
        }
        return partial(each_field, fields, titles) if apart else partial(as_row, readings, fields)

    def _is_list(self, record: Part, phrase: str, uniform: bool) -> bool:
        """Whether it only looks like a record, because every fixture has as many things."""
        if record.nodes[0].keys:
            return bool(self._table(_keys(record), "id"))
        if any(one.pattern[: len(record.pattern)] == record.pattern for one in self.plan.readings):
            return False
        few = uniform and len(set(record.fixtures)) < 4 and not record.parts[0].parts
        spoken = hinted(phrase, _EACH) and not names.phrases(phrase, len(record.parts))
        listed = uniform and len(record.parts) > 2 and not hinted(phrase, "triple triangle")
        if (
            listed
            and not names.phrases(phrase, len(record.parts))
            and self._table(as_collection(record).parts[0], phrase)
        ):
            return True
        return few or (
            (spoken or (uniform and len(record.parts) > 2))
            and bool(self._aligned(as_collection(record), f"each {phrase}"))
        )

    def _is_one_list(self, record: Part, second: Part) -> bool:
        """Pairs that always rise are of one list, and others of one thing from each of two."""
        pairs = [node.items[:2] for node in record.nodes if all(type(item) is int for item in node.items[:2])]
        return len(pairs) > 3 and all(pair[0] < pair[-1] for pair in pairs) and not self.ids  # type: ignore[operator]

    def _list_reader(self, part: Part, phrase: str, owner: str) -> Reader:
        inner = part.parts[0]
        if part.nodes[0].keys:
            table = self._table(_keys(part), "id")
            if not table and inner.kind == MANY and self._table(inner.parts[0], phrase, owner):
                # Things are listed under their class or their cell, which is then each one's value.
                return partial(by_key, None, partial(each_item, self._reader(inner.parts[0], phrase, owner)))
            return partial(by_key, table, self._reader(inner, phrase, table[0] if table else owner))
        if not owner and (aligned := self._aligned(part, phrase)):
            return partial(for_each_thing, aligned, self._reader(inner, phrase, aligned))
        reader = self._reader(inner, phrase, owner)
        if reader is as_value:
            return as_value
        is_face = bool(owner) and any(one.table for one in self.given)
        if part.holder and (is_face or not owner) and not inner.parts:
            return partial(as_group, reader)
        return partial(each_item, reader)

    def _cells(self, part: Part, phrase: str) -> Reader | None:
        """Columns and rows of a grid that the input's figures lie on."""
        pair = part.holder and part.kind == RECORD and len(part.parts) == 2
        if not pair or not hinted(phrase, _CELLS) or hinted(phrase, "pair index indices id"):
            return None
        if not all(type(value) is int for one in part.parts for value in one.values):
            return None
        root = self.inputs[-1].root
        given: list[Path] = [(key,) for key in getattr(root, "keys", ())]
        given += [(*path, key) for path in given for key in getattr(follow(root, path), "keys", ())[:12]]
        sizes = [
            path
            for path in given
            if hinted(path[-1], "cell size tile cs s") and is_number(follow(root, path))
        ]
        stated = re.search(r"\b(?:cell|tile)s? of (?:side |size )?(\d{1,9})\b", self.contract)
        is_unit = hinted(self.contract, "unit pixel integer") and not hinted(phrase, "tile")
        if not (sizes or stated or is_unit):
            return None
        return partial(as_cell, sizes[0] if sizes else (), int(stated[1]) if stated else 1)


def _keys(part: Part) -> Part:
    keys = [(f, key) for f, node in zip(part.fixtures, part.nodes, strict=True) for key in node.keys[:24]]
    return Part((*part.pattern, "key"), part, [key for _, key in keys], [fixture for fixture, _ in keys])
