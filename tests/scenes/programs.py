"""Runs a few lines of Python, and draws what they did."""

from fmdesk.model.outcome import Argument
from fmdesk.runner.checks import finished_runs
from fmdesk.runner.decode import from_python
from fmdesk.runner.probe import Target, final_state
from fmdesk.scenes.catalogue import choose_scene, draw_scene
from fmdesk.scenes.evidence import Evidence
from fmdesk.scenes.gather import evidence_of, sibling_evidence
from fmdesk.scenes.shape_json import picture_json
from tests.support import make_case, script


def drawn(context, subject, call, expected="None"):
    case = make_case(script(subject, f"check('one', {call}, {expected})"))
    version = case.versions[0]
    (run,) = finished_runs(context, case, [version], [1])
    assert not run.failure
    assert not run.outcomes[0].failure
    state = final_state(context, Target(case, version, 1, 0, run.outcomes))[0]
    evidence = evidence_of(case, version, run.outcomes[0], state)
    return draw_scene(choose_scene([evidence], sibling_evidence(case, run.outcomes)), evidence)


def given(expected=..., actual=..., about="", **arguments):
    """Evidence without a run."""
    results = {"expected": expected, "actual": actual}
    results = {name: from_python(value) for name, value in results.items() if value is not ...}
    call = tuple(Argument(name, from_python(value)) for name, value in arguments.items())
    return Evidence(call, about=about, **results)


def picture_of(evidence):
    return draw_scene(choose_scene([evidence]), evidence)


def of(picture, role, key, **wanted):
    shapes = [shape for shape in picture_json(picture)["shapes"] if shape["role"] == role]
    return [shape[key] for shape in shapes if wanted.items() <= shape.items()]
