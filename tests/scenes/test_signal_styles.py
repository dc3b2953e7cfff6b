"""Conflict monitors, however their input and their reports are written."""

from dataclasses import replace

import pytest

from fmdesk.model.case import Location
from fmdesk.model.outcome import Frame, Snapshot
from fmdesk.runner.decode import from_python
from fmdesk.values.plain import to_json
from tests.scenes.programs import given, of, picture_of

LAMPS = [{"id": n, "red": n == 3, "amber": False, "green": n != 3} for n in (1, 2, 3)]


@pytest.mark.parametrize(
    ("heads", "pairs", "reported"),
    [
        ({"1": "G", "2": "G", "3": "R"}, [[1, 3], [2, 3]], [[1, 2]]),
        (LAMPS, {3: [1, 2]}, {"flash": True, "log": ["CONFLICT 1/2"]}),
    ],
)
def test_channels_pairs_and_conflicts_are_read(heads, pairs, reported):
    picture = picture_of(given([], reported, a=heads, b=pairs))
    assert of(picture, "channel", "lit") == ["G", "G", "R"]
    assert [list(map(int, pair)) for pair in of(picture, "conflict", "channels")] == [[1, 2]]
    assert (len(of(picture, "compatible", "channels")), of(picture, "yellow", "time")) == (2, [])


def test_a_lamp_that_is_a_flag_can_be_switched():
    lamp = next(shape for shape in picture_of(given(a=LAMPS)).shapes if shape.role == "lamp")
    assert to_json(lamp.handle.other) == LAMPS[0] | {"red": True}


@pytest.mark.parametrize("faults", [[], ["conflict:1-2"]])
def test_in_the_middle_of_a_run_the_input_is_not_taken_for_faults(faults):
    x = {"channels": [[1, "G", True], [2, "G", False]], "compat": [[1, 2]]}
    held = {"x": x, "rows": x["channels"], "ok": {(1, 2)}, "faults": faults}
    frame = Frame(
        "solve", Location("broken.py", 1), {name: from_python(value) for name, value in held.items()}
    )
    picture = picture_of(replace(given([], x=x), state=Snapshot([frame], final=False)))
    assert len(of(picture, "conflict", "kind") + of(picture, "fault", "kind")) == len(faults)
