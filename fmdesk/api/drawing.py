"""Turns the sides' states into pictures, on a worker thread."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import NamedTuple

from fmdesk.api.inspection import State
from fmdesk.geometry.names import code_of
from fmdesk.geometry.paths import as_record
from fmdesk.geometry.survey import MOST_FIXTURES, Survey, outline
from fmdesk.geometry.usage import Usage
from fmdesk.model.case import BROKEN, Case, Version
from fmdesk.model.outcome import Outcome, Snapshot
from fmdesk.model.shape import Picture
from fmdesk.runner.pool import Context
from fmdesk.runner.probe import Target, watch
from fmdesk.scenes import structure
from fmdesk.scenes.catalogue import SCENES, choose_scene, draw_scene
from fmdesk.scenes.compare import differs_in_nothing, overlaid, with_differences
from fmdesk.scenes.evidence import Evidence, evidence_of, sibling_evidence
from fmdesk.scenes.readings import is_valid
from fmdesk.trace.evaluate import function_text

READ = "read "
"""Among the user's choices, what stands before the name of a variable that they said how to read."""

_FOLLOWING_SECONDS, _MOST_SURVEYS, _LONGEST_CONTRACT = 2, 64, 5000
_surveys: dict[object, Survey] = {}
_surveying = threading.Lock()


@dataclass(frozen=True)
class Painter:
    """All that drawing needs, safe to take to a worker thread."""

    case: Case
    sides: Sequence[tuple[Version, State | None]]
    fixtures: Sequence[Outcome] = ()
    """Any one version's, as far as they are known. They all have a say in how a fixture is read."""
    choices: Mapping[str, str] = field(default_factory=dict)
    """The user's `scene`, `variable` and readings. What is empty or absent is left to us."""
    variant: int = 1

    @property
    def scene(self) -> str:
        return self.choices.get("scene", "") if self.choices.get("scene") in SCENES else ""

    @property
    def readings(self) -> tuple[tuple[str, str], ...]:
        stated = sorted(self.choices.items())
        return tuple(
            (key.removeprefix(READ), text) for key, text in stated if key.startswith(READ) and is_valid(text)
        )

    def final(self, context: Context, side: int) -> Evidence | None:
        """That side at the end of its run."""
        version, state = self.sides[side]
        if state is None:
            return None
        outcome = replace(state.outcome, expected=state.expected)
        evidence = evidence_of(self.case, version, outcome, state.snapshot, self.choices.get("variable", ""))
        if self.case.project:
            source = _functions_in(version, state.snapshot)
            survey = Survey([outcome.arguments], [outcome.expected], "", source, "")
            return replace(evidence, source=source, about="", survey=survey, readings=self.readings)
        return replace(evidence, survey=self._survey(context, outcome), readings=self.readings)

    def _survey(self, context: Context, shown: Outcome) -> Survey:
        if known := survey_fixtures(context, self.case, self.variant, self.fixtures):
            return known
        return _survey(
            context, self.case, self.variant, [shown], frozenset(outline(as_record(shown.arguments)))
        )


def _functions_in(version: Version, state: Snapshot) -> str:
    """The text of those that ran in a project's call. The rest of its files says nothing about the values."""
    places = (frame.location for frame in (*state.stack, *state.finished))
    return "\n".join(dict.fromkeys(function_text(version.files.get(file, ""), line) for file, line in places))


def survey_fixtures(context: Context, case: Case, variant: int, outcomes: Sequence[Outcome]) -> Survey | None:
    """None if no fixture has arguments. It needs no state, so it can be made while those are being taken."""
    fixtures = [one for one in outcomes if one.arguments][:MOST_FIXTURES]
    labels = tuple(one.label for one in fixtures)
    return _survey(context, case, variant, fixtures, labels) if fixtures and not case.project else None


def _survey(context: Context, case: Case, variant: int, fixtures: Sequence[Outcome], which: object) -> Survey:
    """Following the numbers costs a child, so it is done once. `which` tells these fixtures from others."""
    version = case.version(BROKEN)
    key = (version.source, case.contract, case.title, case.category, variant, which)
    with _surveying:
        if key not in _surveys:
            survey = Survey(
                [one.arguments for one in fixtures],
                [one.expected for one in fixtures],
                case.contract[:_LONGEST_CONTRACT],
                code_of(version.source),
                f"{case.title[:200]} {case.category[:200]}",
            )
            if wanted := survey.to_follow():
                heard: list[object] = []
                brief = replace(context, seconds=min(context.seconds, _FOLLOWING_SECONDS))
                watch(
                    brief,
                    Target(case, version, variant, arguments=wanted[1]),
                    {"mode": "follow"},
                    heard.append,
                )
                survey.usage = Usage(wanted[0], heard[-1] if heard else None)
            survey.plan()  # Now, while the states are still being taken.
            if len(_surveys) >= _MOST_SURVEYS:
                del _surveys[next(iter(_surveys))]
            _surveys[key] = survey
        return _surveys[key]


class Drawing(NamedTuple):
    pictures: Sequence[Picture | None] = ()
    overlay: Picture | None = None
    scene: str = ""
    finals: Sequence[Evidence | None] = ()
    """Each side's, at the end of its run."""
    shown: Sequence[Evidence | None] = ()

    @property
    def variables(self) -> Sequence[str]:
        """Those that the user can choose between. It is work for a worker, the first time."""
        final = next(filter(None, self.finals), None)
        return final.once(SCENES[self.scene].variables) if final else ()

    def at(self, side: int, step: Snapshot) -> Picture | None:
        final = self.finals[side]
        return draw_scene(self.scene, final.at(step)) if final else None


def draw_sides(
    context: Context,
    painter: Painter,
    snapshots: Sequence[Snapshot | None] = (),
    overlaying: bool = False,
    last: Drawing | None = None,
) -> Drawing:
    """A side with no snapshot is drawn at its end. One that has not changed keeps its picture from `last`."""
    last = last or Drawing()
    finals = [_reused(painter.final(context, side), last.finals) for side in range(len(painter.sides))]
    known = [evidence for evidence in finals if evidence]
    alike = () if painter.case.project else painter.fixtures  # A project's other tests call other functions.
    scene = painter.scene or choose_scene(known, sibling_evidence(painter.case, alike))
    shown = [final and (final.at(step) if step else final) for final, step in zip_longest(finals, snapshots)]
    pictures = [draw_scene(scene, evidence) if evidence else None for evidence in shown]
    left, right = [*pictures, None][:2]
    names = [version.title for version, _ in painter.sides[:2]]
    # Two diagrams of values would have their words on top of each other.
    overlay = (
        overlaid(left, right, names) if overlaying and left and right and scene != structure.NAME else None
    )
    passes = [state and state.outcome.passed for _, state in painter.sides]
    marked = list(pictures)
    for side, other in zip(range(len(pictures)), (1, 0, 0), strict=False) if pictures[1:] else ():
        if (ours := pictures[side]) and (theirs := pictures[other]):
            marked[side] = with_differences(ours, theirs, bool(passes[side]) and not passes[other])
    for side, (before, now) in enumerate(zip(last.pictures, marked, strict=False)):
        if before and now and differs_in_nothing(before, now):
            marked[side] = before
    return Drawing(marked, overlay, scene, finals, shown)


def _reused(new: Evidence | None, earlier: Sequence[Evidence | None]) -> Evidence | None:
    """The earlier one remembers what was read in it, and drawn from it."""
    return next((one for one in earlier if one and new and one.state is new.state and one == new), new)
