"""Runs a few lines of Python, and draws what they did."""

import textwrap

from fmdesk.api.drawing import Painter, draw_sides
from fmdesk.api.inspection import inspect_fixture
from fmdesk.model.outcome import Argument
from fmdesk.runner.decode import from_python
from fmdesk.scenes.catalogue import choose_scene, draw_scene, picture_json
from fmdesk.scenes.evidence import Evidence
from tests.support import make_case, script


def drawing_of(context, case, version="broken", variant=1, fixture=0, **choices):
    (side,) = inspect_fixture(context, case, [case.version(version)], variant, fixture)
    painter = Painter(case, [(side.version, side.state(context))], side.target.earlier, choices, variant)
    return side, draw_sides(context, painter)


def drawing(context, subject, call, expected=None, contract="", others=(), **choices):
    """With nothing expected, the result is right. `others` are the calls of further fixtures."""
    checks = [f"got = {one}\ncheck('other', got, got)" for one in others]
    first = f"got = {call}\ncheck('one', got, {expected or 'got'})"
    case = make_case(script(textwrap.dedent(subject), "\n".join([first, *checks])), contract=contract)
    side, found = drawing_of(context, case, **choices)
    assert not side.outcome(context).failure
    return found


def drawn(context, *given, **more):
    return drawing(context, *given, **more).pictures[0]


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
    return [shape[key] if key else shape for shape in shapes if wanted.items() <= shape.items()]
