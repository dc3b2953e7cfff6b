"""What there is on the plane for one run: the input's figures, the index, and the working values."""

import itertools
from collections.abc import Iterator
from functools import cached_property

from fmdesk.geometry.cells import QUADTREE, Index, Search
from fmdesk.geometry.claims import RESULT, Claim
from fmdesk.geometry.clues import Clues
from fmdesk.geometry.figures import PATH, POINT, RING, Figure, atoms, point_layout
from fmdesk.geometry.indexes import indexes
from fmdesk.geometry.names import sense
from fmdesk.geometry.numbers import is_number, is_sequence
from fmdesk.geometry.paths import Found, as_record, parts
from fmdesk.geometry.quadtrees import is_tree
from fmdesk.geometry.reading import read
from fmdesk.geometry.references import ID, Inputs, vertices_of
from fmdesk.geometry.results import Meaning, meaning_of
from fmdesk.geometry.schema import describe, sampled
from fmdesk.geometry.spellings import opened, spellings_in
from fmdesk.geometry.stated import AUTO, VALUES, stated_readings
from fmdesk.geometry.survey import LENIENT, STRICT, Plan, Survey
from fmdesk.scenes.evidence import Evidence
from fmdesk.values.nodes import ABSENT, OBJECT, Node, Value, same

_MOST_TRIED = 80


class Spatial:
    """A step takes from the end of its run all that does not change on the way there."""

    def __init__(self, evidence: Evidence, mode: str, ending: "Spatial | None") -> None:
        self.evidence, self.ending, self.stated = evidence, ending, dict(evidence.readings)
        if ending:
            self.survey: Survey = ending.survey
            self.plan: Plan = ending.plan
            self.trees: list[str] = ending.trees
            self.inputs: Inputs = ending.inputs
            return
        survey = evidence.survey or evidence.once(_lone_survey)
        self.survey = survey.including(evidence.arguments, evidence.expected)
        objects = (
            Found(one.name, one.value)
            for one in evidence.arguments
            if getattr(one.value, "kind", "") == OBJECT
        )
        self.trees = [name for name, value, _ in parts(objects, 1) if is_tree(value)]
        """The arguments that are an index already. Its nodes are no figures of the input."""
        self.plan = self.survey.plan(mode, dict.fromkeys(self.trees, VALUES) | self.stated)
        self.inputs = Inputs(*self.plan.groups(as_record(evidence.arguments)))

    @cached_property
    def meaning(self) -> Meaning:
        if self.ending:
            return self.ending.meaning
        shown = [self.evidence.expected, self.evidence.actual]
        return meaning_of(self.survey, self.plan, shown, self.inputs, self.stated.get(RESULT, ""))

    @cached_property
    def expected(self) -> list[Claim]:
        return (
            self.ending.expected if self.ending else self.meaning.claims(self.evidence.expected, self.inputs)
        )

    @cached_property
    def actual(self) -> list[Claim]:
        evidence = self.evidence
        return (
            self.expected
            if evidence.actual is evidence.expected
            else self.meaning.claims(evidence.actual, self.inputs)
        )

    @cached_property
    def search(self) -> Search:
        evidence, like = self.evidence, self.ending.index if self.ending else None
        given = [one.value for one in evidence.arguments]
        return Search(
            self.inputs, given, evidence.state, evidence.actual, evidence.source, evidence.about, like
        )

    @cached_property
    def indexes(self) -> list[Index]:
        return indexes(self.search)

    @cached_property
    def index(self) -> Index | None:
        chosen = [one for one in self.indexes if one.name == self.evidence.variable]
        return next(iter(chosen + self.indexes), None)

    @cached_property
    def makes_rings(self) -> bool:
        """With no ring among the results, None is taken for one only where a ring is all that is given."""
        results, given = self.meaning.plan.readings, self.plan.readings
        nothing = all(value in (None, ABSENT) for value in self.survey.expected)
        return any(one.layout.form == RING for one in results or (given if nothing else ()))

    # Working values

    def held(self) -> Iterator[Found]:
        """The script's globals are left out, since they hold every fixture's figures."""
        frames = [*self.evidence.state.stack, *self.evidence.state.finished]
        return itertools.islice(
            parts((Found(*one) for f in frames for one in f.variables.items()), 1), _MOST_TRIED
        )

    def layers(self) -> dict[str, list[Claim]]:
        """By name, the variables that the user added, and the one that is being worked on."""
        evidence, places = self.evidence, self.survey.places() if self.stated else {}
        wanted = {evidence.variable: AUTO} | {
            name: text for name, text in self.stated.items() if name not in places
        }
        found: dict[str, list[Claim]] = {}
        for name, value, _ in evidence.variables(2) if wanted.keys() - {""} else ():
            if name in wanted and name not in found and not (self.index and self.index.name == name):
                found[name] = self.read(value, wanted[name])
        # None is what is left of a ring that collapsed.
        unanswered = evidence.actual is ABSENT or (evidence.actual is None and self.makes_rings)
        if unanswered and evidence.variable not in found:
            found |= self._working()
        return found

    def _working(self) -> dict[str, list[Claim]]:
        given = {part.name: part.value for part in self.evidence.arguments}
        last: dict[str, list[Claim]] = {}
        for name, value, path in sorted(
            self.held(), key=lambda one: one.name not in self.evidence.code.returned
        ):
            returned = name in self.evidence.code.returned
            if not isinstance(value, Node) or (
                name.partition("[")[0] in given and (path or same(value, given[name]))
            ):
                continue
            if returned and (claims := self.known(value) or self.meaning.claims_so_far(value, self.inputs)):
                return {name: claims}
            claims = self.known(value) if len(value.items) > 1 and not self.index else []
            if claims and not self.is_input(claims):
                last = {name: claims}
        return last

    def drawable(self) -> Iterator[str]:
        for name, value, _ in self.held():
            sample, returned = sampled(value, 24, 3), name in self.evidence.code.returned
            pairs = is_sequence(sample) and len(point_layout().vertices(sample) or ()) > 2
            if pairs or self.known(sample) or (returned and self.meaning.claims_so_far(sample, self.inputs)):
                yield name

    def is_input(self, claims: list[Claim]) -> bool:
        figures = [figure for group in self.inputs.groups for figure in group.figures]
        if claims[0].figure and claims[0].figure.form != POINT:
            return any(claims[0].figure.points == figure.points for figure in figures)
        return any(len(claims) == len(table) for table in self.inputs.stored)

    def known(self, value: Value) -> list[Claim]:
        """A list of the input's things, or of points that are mostly the input's or the result's."""
        if not isinstance(value, Node) or not value.items or value.keys:
            return []
        sample, groups = sampled(value, 24, 1), self.inputs.groups
        chains = [group.reading.layout for group in groups if group.reading.layout.is_chain]
        chains += [one.layout for one in self.meaning.plan.readings if one.layout.is_chain]
        for layout in (
            [*chains, *(point_layout(one.form) for one in chains[:1])] if is_sequence(value) else ()
        ):
            points = layout.vertices(sample) or ()
            if points and 2 * sum(point in self._vertices for point in points) >= len(points):
                bare = all(len(list(atoms(row))) <= 3 for row in value.items[:2])
                if bare and (figure := layout.figure(value)):
                    return [Claim(figure=figure)]
        first = value.items[0]
        if isinstance(first, Node) or (
            isinstance(first, str) and any(t.get(first, ID) for t in self.inputs.stored)
        ):
            things = self.inputs.resolve(value.items)
            return [Claim(things=(thing,)) for thing in things if thing] if all(things) else []
        return []

    @cached_property
    def _vertices(self) -> set[object]:
        if self.ending:
            return self.ending._vertices
        made = [claim.figure for claim in (*self.expected, *self.actual) if claim.figure]
        return self.inputs.once(vertices_of) | {point for figure in made for point in figure.points}

    def read(self, value: Value, text: str) -> list[Claim]:
        """A variable that the user asked for, so a little evidence is enough."""
        if text == AUTO and (claims := self.known(value) or self.meaning.claims_so_far(value, self.inputs)):
            return claims
        sample = [sampled(value, 60)]
        spellings = [one for one in spellings_in(describe(sample)) if one.name != "flat"]
        sample = [opened(sample[0], spellings)]
        if text == AUTO:
            readings = read(describe(sample), Clues(is_result=True, geometric=True, enough=0.6))
        else:
            readings, flat = stated_readings(text, (), sample)
            spellings += flat
        groups = Plan(readings, spellings).groups(value, "it")[1]
        return [Claim(figure=figure) for group in groups for figure in group.figures]

    def in_hand(self, working: list[Claim]) -> Iterator[tuple[str, Figure]]:
        """What the running call's variables stand for, each with a label."""
        hand, inputs = self.evidence.in_hand(), self.inputs
        chains = [one for group in inputs.groups if group.reading.layout.is_chain for one in group.figures]
        walked = [
            claim.figure for claim in working if claim.figure and claim.figure.form in (RING, PATH)
        ] or chains
        layouts = [group.reading.layout for group in inputs.groups if group.reading.layout.is_chain]
        for name, value in hand.items():
            if type(value) is int and name in self.evidence.code.indexes and walked:
                if 0 <= value < len(walked[-1].points):
                    yield f"{name} = {value}", Figure(POINT, [walked[-1].points[value]])
            elif isinstance(value, Node) and value.items:
                boxes = (layout.box(value) for layout in (*layouts, point_layout()) if len(value.items) <= 3)
                if len(chains) > 1 and (
                    ring := next((one for one in chains[:200] if same(one.value, value)), None)
                ):
                    yield "", ring
                elif (
                    len(value.items) <= 9
                    and not isinstance(value.items[-1], Node if not value.keys else ())
                    and (thing := inputs.sole(value))
                    and _is_little_more(value, thing.figures[0].value)
                ):
                    yield name, thing.figures[0]
                elif (box := next(filter(None, boxes), None)) and chains and box[:2] in self._vertices:
                    yield name, Figure(POINT, [box[:2]])
        # A row is often unpacked as it is taken.
        numbers = {name: value for name, value in hand.items() if is_number(value)}
        loose = Node(-1, "dict", "dict").fill(list(numbers.values())[:16], list(numbers)[:16])
        if (thing := inputs.sole(loose)) and thing.figures[0].form != POINT:
            yield "", thing.figures[0]
        for (name, x), (other, y) in itertools.pairwise(numbers.items()):
            if (sense(name).axis, sense(other).axis) == ("x", "y") and (x, y) in self._vertices:
                yield f"{name}, {other}", Figure(POINT, [(x, y)])


def _is_little_more(value: Value, row: Value) -> bool:
    """As a copy with an id or a key is. A node that holds the row, or the whole input, is not the row."""
    return len(list(atoms(value))) <= len(list(atoms(row))) + 2


def _lone_survey(evidence: Evidence) -> Survey:
    return Survey(contract=evidence.about)


def _known_modes(evidence: Evidence) -> dict[str, Spatial]:
    return {}


def spatial(evidence: Evidence, mode: str = STRICT) -> Spatial:
    known = evidence.once(_known_modes)
    if mode not in known:
        known[mode] = Spatial(evidence, mode, spatial(evidence.ending, mode) if evidence.ending else None)
    return known[mode]


def indexed(evidence: Evidence) -> Spatial:
    """A quadtree is itself evidence of geometry, so beside one the input is read more readily."""
    if evidence.ending:
        return spatial(evidence, STRICT if indexed(evidence.ending) is spatial(evidence.ending) else LENIENT)
    strict = spatial(evidence)
    if strict.trees:
        return strict
    if _layouts(strict.survey.plan(LENIENT, strict.stated)) == _layouts(strict.plan):
        return strict
    lenient = spatial(evidence, LENIENT)
    if (
        lenient.index
        and lenient.index.kind == QUADTREE
        and (lenient.index.layout or not strict.inputs.stored)
    ):
        return lenient
    if strict.index and strict.index.kind != QUADTREE and strict.inputs.stored:
        return strict
    return lenient if not strict.index or (lenient.index and lenient.index.kind == QUADTREE) else strict


def _layouts(plan: Plan) -> list[object]:
    return [(one.pattern, one.layout) for one in plan.readings]
