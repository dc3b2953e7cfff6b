"""What the page says: the results that are known, and what a closer look at one fixture adds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from fmdesk.model.case import BROKEN, Case, Version
from fmdesk.model.outcome import Frame, Outcome, Run, Snapshot, Status
from fmdesk.model.shape import Picture
from fmdesk.runner.pool import Context
from fmdesk.runner.probe import Target, final_state
from fmdesk.scenes.catalogue import SCENES, choose_scene, draw_scene
from fmdesk.scenes.compare import with_differences
from fmdesk.scenes.evidence import Evidence
from fmdesk.scenes.gather import evidence_of, sibling_evidence
from fmdesk.trace.comparison import RunComparison
from fmdesk.trace.loops import endless_loop
from fmdesk.trace.record import record
from fmdesk.trace.recording import Recording


class Side(NamedTuple):
    version: Version
    outcome: Outcome | None = None
    """Of the selected fixture. None if this version has not got that far."""
    snapshot: Snapshot | None = None
    """Its final state, if that is known already."""


@dataclass(frozen=True)
class Subject:
    """What the findings are about."""

    case: Case
    variant: int
    sides: Sequence[Side]
    """The left and the right."""
    runs: Mapping[tuple[str, int], Run]
    """By version and variant, finished or not."""
    own_input: bool
    note: str
    choices: Mapping[str, str]
    """The user's own `scene` and `variable`, if they have chosen."""

    @property
    def python(self) -> str:
        return next((run.python for run in self.runs.values() if run.python), "")

    @property
    def outcomes(self) -> list[Outcome]:
        return [side.outcome for side in self.sides if side.outcome]

    def run(self, version: str, variant: int | None = None) -> Run:
        variant = variant or self.variant
        return self.runs.get((version, variant)) or Run(version, variant)


class Place(NamedTuple):
    """Where one side is when the two part."""

    step: int
    frame: Frame
    code: str


class Parting(NamedTuple):
    explanation: str
    places: Sequence[Place] = ()
    """Empty if no difference was found."""


class Findings(NamedTuple):
    subject: Subject
    parting: Parting
    pictures: Sequence[Picture | None]
    loops: str
    """Where a side that timed out is caught."""


def gather(subject: Subject, context: Context) -> Findings:
    recordings: list[Recording | None] = []
    evidence: list[Evidence | None] = []
    for side in subject.sides:
        recording, seen = _examine(subject, side, side.outcome, context) if side.outcome else (None, None)
        recordings.append(recording)
        evidence.append(seen)
    parting = _parting(subject, recordings, context)
    return Findings(subject, parting, _pictures(subject, evidence), _loops(subject, recordings))


def _loops(subject: Subject, recordings: Sequence[Recording | None]) -> str:
    sentences = (
        endless_loop(recording, side.version.title)
        for side, recording in zip(subject.sides, recordings, strict=True)
        if recording and side.outcome and side.outcome.status is Status.TIMEOUT
    )
    return " ".join(filter(None, sentences))


def _examine(subject: Subject, side: Side, outcome: Outcome, context: Context) -> tuple[Recording, Evidence]:
    earlier = subject.run(side.version.name).outcomes
    target = Target(subject.case, side.version, subject.variant, outcome.index, earlier)
    if subject.own_input:
        target = replace(target, arguments=outcome.arguments)
    recording = record(context, target, outcome.failure)
    state = side.snapshot or final_state(context, target)[0]
    # A run that never returned has no final state, so it is drawn as far as it was recorded.
    if not state.stack and len(recording):
        state = recording.snapshot(len(recording) - 1)
    variable = subject.choices.get("variable", "")
    return recording, evidence_of(subject.case, side.version, outcome, state, variable)


def _parting(subject: Subject, recordings: Sequence[Recording | None], context: Context) -> Parting:
    names = [side.version.title for side in subject.sides]
    known = []
    for name, recording in zip(names, recordings, strict=True):
        if recording is None:
            return Parting(f"{name} has no result to compare.")
        if not len(recording):
            return Parting(f"{name} has no steps to compare. {recording.ending}.")
        known.append(recording)
    comparison = RunComparison(known, names, context.stop_if_cancelled, most=1)
    if not comparison.first:
        return Parting(comparison.agreement())
    places = []
    for recording, step in zip(known, comparison.first.steps, strict=True):
        frame = recording.snapshot(step).stack[-1]
        places.append(Place(step, frame, recording.version.line(frame.location)))
    return Parting(comparison.explain(comparison.first), places)


def _pictures(subject: Subject, evidence: Sequence[Evidence | None]) -> list[Picture | None]:
    known = [one for one in evidence if one]
    scene = subject.choices.get("scene", "")
    if known and scene not in SCENES:
        scene = choose_scene(known, sibling_evidence(subject.case, subject.run(BROKEN).outcomes))
    drawn = [draw_scene(scene, one) if one else None for one in evidence]
    return [
        with_differences(picture, other) if picture and other else picture
        for picture, other in zip(drawn, reversed(drawn), strict=True)
    ]
