"""Each scene on the shipped case and on the original that it follows."""

import pytest

from fmdesk.api.drawing import Painter, draw_sides
from fmdesk.api.inspection import Inspection
from fmdesk.library.index import find_case
from fmdesk.runner.checks import finished_runs
from fmdesk.scenes.catalogue import picture_json
from fmdesk.values.plain import to_json
from tests.support import archive

TREES = pytest.mark.parametrize("name", ["FD-001", "FA-87481"])
RINGS = pytest.mark.parametrize("name", ["FD-002", "FA-70801"])


def load(name):
    return find_case(name if name.startswith("FD") else str(archive(name)))


def pictures(context, case, versions, variants, fixtures=range(8)):
    for run in finished_runs(context, case, [case.version(name) for name in versions], variants):
        version = case.version(run.version)
        for index in fixtures:
            state = Inspection.of_fixture(case, version, run, index).state(context)
            painter = Painter(case, [(version, state)], run.outcomes, variant=run.variant)
            yield state.outcome, draw_sides(context, painter).pictures[0]


def of(picture, role, key):
    return [shape[key] for shape in picture_json(picture)["shapes"] if shape["role"] == role]


@TREES
def test_the_first_fixture_has_21_nodes_when_broken_and_9_in_the_attempt(context, name):
    drawn = [picture for _, picture in pictures(context, load(name), ["broken", "attempt"], [1], [0])]
    assert [len(of(picture, "node", "box")) for picture in drawn] == [21, 9]
    assert of(drawn[0], "query", "box") == [[8, 14, 9, 18]]
    straddles = dict(zip(of(drawn[1], "object", "id"), of(drawn[1], "object", "straddles"), strict=True))
    assert {ident for ident in straddles if straddles[ident]} == {3, 6, 11}


@TREES
def test_every_tree_agrees_with_the_program(context, name):
    case, marked = load(name), set()
    drawn = list(pictures(context, case, case.names, case.variants[::2]))
    assert len(drawn) == 24 * len(case.names)
    for outcome, picture in drawn:
        (found, count, depth), wanted = to_json(outcome.actual), to_json(outcome.expected)[0]
        objects = to_json(outcome.arguments[0].value)
        assert (len(of(picture, "node", "box")), max(of(picture, "node", "depth"))) == (count, depth)
        assert of(picture, "object", "box") == [item[1:] for item in objects]
        assert sum(of(picture, "node", "holds")) == len(objects)
        assert set(of(picture, "wrong", "id")) == set(found) - set(wanted)
        assert set(of(picture, "missed", "id")) == set(wanted) - set(found)
        marked |= {shape.role for shape in picture.shapes}
    assert marked >= {"wrong", "missed", "hit"}


@RINGS
def test_a_doubled_vertex_and_a_spike_are_marked(context, name):
    ((_, picture),) = pictures(context, load(name), ["broken"], [1], [1])
    assert "(10, 10) is doubled" in picture.caption
    assert [[10, 10]] in of(picture, "repeat", "points")
    assert [[12, 12]] in of(picture, "spike_tip", "points")


@RINGS
def test_rings_are_exactly_what_the_program_holds(context, name):
    collapsed = 0
    for outcome, picture in pictures(context, load(name), ["broken", "attempt"], [1, 2]):
        assert of(picture, "input", "points") == [to_json(outcome.arguments[0].value)]
        for role, value in (("actual", outcome.actual), ("expected", outcome.expected)):
            assert of(picture, role, "points") == ([] if value is None else [to_json(value)])
        if outcome.actual is None:
            collapsed += 1
            assert "collapsed" in picture.banner.lower()
    assert collapsed


@pytest.mark.parametrize("name", ["FD-003", "FA-68296"])
def test_signals_show_each_channel_and_each_reported_conflict(context, name):
    conflicts = 0
    for outcome, picture in pictures(context, load(name), ["broken"], [1, 2, 3]):
        channels = to_json(outcome.arguments[0].value)["channels"]
        reported = [fault for fault in to_json(outcome.actual) if fault.startswith("conflict")]
        assert sorted(of(picture, "channel", "channel")) == sorted(channel[0] for channel in channels)
        assert [f"conflict:{a}-{b}" for a, b in of(picture, "conflict", "channels")] == reported
        conflicts += len(reported)
    assert conflicts
