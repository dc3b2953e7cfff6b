"""`trace` and `why`: one recorded run, and where two part."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fmdesk.cli import options
from fmdesk.cli.output import print_json, say
from fmdesk.cli.targets import Wanted
from fmdesk.model.case import Case
from fmdesk.model.errors import InputError
from fmdesk.model.outcome import Status
from fmdesk.values.nodes import ABSENT
from fmdesk.values.text import plural, shorten, value_text

if TYPE_CHECKING:
    from fmdesk.trace.recording import Recording

step_option = click.option("--step", type=int, metavar="S", help="From 0, or from the end if negative.")
_steps_option = click.option("--max-steps", type=click.IntRange(2), metavar="N", help="Stop recording there.")


@click.command()
@options.case
@click.option("--version", "name", default="broken", show_default=True, metavar="V")
@options.variant
@options.fixture
@options.own_input
@step_option
@_steps_option
@options.candidates
@options.runs()
@options.as_json
def trace(
    reference: str,
    name: str,
    variant: str | None,
    fixture: str | None,
    input_file: Path | None,
    step: int | None,
    max_steps: int | None,
    candidates: tuple[Path, ...],
    as_json: bool,
) -> None:
    """Record a run, and print its state at one step (default: the last)."""
    from fmdesk.trace.record import record

    case = options.load_case(reference, candidates)
    with options.running_case(case) as context:
        target, outcome = Wanted(case, variant, fixture, input_file).resolve(context, case.version(name))
        recording = record(context, target, outcome.failure, max_steps)
    at = step_number(case, recording, step)
    if as_json:
        whole = {"steps": len(recording), "complete": recording.complete, "ending": recording.ending}
        print_json(whole | _state_json(recording, at))
        return
    say(f"{outcome.label}, {name}: {plural(len(recording), 'step')}", bold=True)
    if recording.ending:
        say(recording.ending, "red")
    _print_state(recording, at, name)


@click.command()
@options.case
@options.left
@options.right
@options.variant
@options.fixture
@options.own_input
@click.option("--lasting", is_flag=True, help="The first difference that is still there at the end.")
@_steps_option
@options.candidates
@options.runs()
@options.as_json
def why(
    reference: str,
    left: str,
    right: str | None,
    variant: str | None,
    fixture: str | None,
    input_file: Path | None,
    lasting: bool,
    max_steps: int | None,
    candidates: tuple[Path, ...],
    as_json: bool,
) -> None:
    """Say where two versions first part."""
    from fmdesk.trace.comparison import MOST_DIFFERENCES, RunComparison
    from fmdesk.trace.loops import endless_loop
    from fmdesk.trace.record import record

    case = options.load_case(reference, candidates)
    versions = options.sides(case, left, right)
    recordings, loops = [], []
    with options.running_case(case) as context:
        for version in versions:
            target, outcome = Wanted(case, variant, fixture, input_file).resolve(context, version)
            # A label can hold a result, so the second side goes by the first one's index.
            fixture = None if input_file else str(outcome.index)
            recordings.append(record(context, target, outcome.failure, max_steps))
            step_number(case, recordings[-1], None)
            if outcome.status is Status.TIMEOUT and (loop := endless_loop(recordings[-1], version.name)):
                loops.append(loop)
    names = [version.name for version in versions]
    comparison = RunComparison(recordings, names, most=MOST_DIFFERENCES if lasting else 1)
    if lasting:
        difference, explanation = comparison.lasting() or (None, comparison.agreement())
    else:
        difference = comparison.first
        explanation = comparison.explain(difference) if difference else comparison.agreement()
    sides = list(zip(names, recordings, difference.steps, strict=True)) if difference else []
    if as_json:
        states = [{"version": name, **_state_json(recording, at)} for name, recording, at in sides]
        print_json(
            {"diverges": bool(difference), "kind": difference and difference.kind, "explanation": explanation}
            | dict(zip(("left", "right"), states or (None, None), strict=True))
            | {"complete": all(recording.complete for recording in recordings), "loops": loops}
        )
        return
    say(f"{outcome.label}: {explanation}", bold=True)
    for loop in loops:
        say(loop, "red")
    for name, recording, at in sides:
        _print_state(recording, at, name)


def step_number(case: Case, recording: "Recording", step: int | None) -> int:
    count = len(recording)
    if not count:
        raise InputError(case.where, f"there is no step to show. {recording.ending}")
    if step is not None and not -count <= step < count:
        raise InputError(case.where, f"no step {step}: the run's steps are 0 to {count - 1}")
    return (-1 if step is None else step) % count


def _state_json(recording: "Recording", step: int) -> dict[str, Any]:
    from fmdesk.trace.recording import KIND_NAMES

    snapshot, outcome = recording.snapshot(step), recording.outcome(recording.moment(step))
    frame = snapshot.stack[-1]
    return {
        "step": step,
        "event": KIND_NAMES[recording.kind(step)],
        "line": frame.location.line,
        "function": frame.function,
        "locals": {name: value_text(value) for name, value in frame.variables.items()},
        "stack": [
            {"function": recording.function(recording.frame(at)).name, "line": recording.line(at)}
            for at in recording.stack(step)
        ],
    } | ({} if outcome is ABSENT else {"value": value_text(outcome)})


def _print_state(recording: "Recording", step: int, name: str) -> None:
    state = _state_json(recording, step)
    calls = " > ".join(frame["function"] for frame in state["stack"][-6:])
    say(f"\n{name}, step {step}, in {calls}", bold=True)
    say(
        f"{state['line']:4}  {shorten(recording.version.line(recording.location(step)).strip(), 200)}",
        "cyan",
    )
    if "value" in state:
        say(f"      {state['event']}: {shorten(state['value'], 200)}")
    for variable, text in state["locals"].items():
        if not text.startswith("<function "):
            say(f"      {variable} = {shorten(text, 200)}")
