"""The known answers for the three archive cases."""

import pytest

from fmdesk.formats.read import read_case
from fmdesk.model.case import Version
from fmdesk.runner.probe import Target
from fmdesk.trace.comparison import RunComparison
from fmdesk.trace.origin import item_origin
from fmdesk.trace.record import record
from tests.support import archive
from tests.trace.helpers import outcome, shown, visits


@pytest.fixture
def against_broken(context):
    def compare(name, fixture, other, edit=None):
        case = read_case(archive(name))
        if edit:
            case = case.with_version(
                Version.script(other, case.versions[0].source.replace(*edit), candidate=True)
            )
        names = ["broken", other]
        pair = [record(context, Target(case, case.version(one), 1, fixture)) for one in names]
        return RunComparison(pair, names), pair[0]

    return compare


def test_the_quadtree_parts_on_inserting_object_33(against_broken):
    comparison, broken = against_broken("FA-87481", 0, "attempt")
    assert comparison.explain(comparison.first) == (
        "Line 38: with len(n['objs']) = 1 and cap = 1, broken takes the branch and attempt does not."
    )
    assert shown(broken, comparison.first.steps[0])["o"].startswith("[33,")


def test_what_lasts_in_the_quadtree_is_the_split_of_a_quadrant(against_broken):
    comparison, broken = against_broken("FA-87481", 0, "mine", (">= cap", "> cap"))
    frame = broken.snapshot(comparison.lasting().difference.steps[0]).stack[-1]
    node = frame.variables["n"]
    assert (frame.function, node.get("d")) == ("split", 1)
    assert (node.get("x"), node.get("y")) in [(0, 0), (8, 0), (0, 8)]


def test_the_ring_parts_on_the_second_visit_to_its_loop(against_broken):
    comparison, broken = against_broken("FA-70801", 1, "fixed")
    assert (comparison.first.kind, comparison.first.steps[0]) == ("branch", visits(broken, 9)[1])


def test_the_signals_part_at_channel_4(against_broken):
    comparison, broken = against_broken("FA-68296", 2, "mine", ("not en and not col", "not en"))
    step = comparison.first.steps[0]
    assert (comparison.first.kind, broken.line(step), shown(broken, step)["ch"]) == ("branch", 11, "4")


def test_a_change_that_behaves_the_same_is_no_difference(against_broken):
    comparison, _ = against_broken("FA-68296", 2, "attempt")
    assert (comparison.first, comparison.lasting()) == (None, None)
    assert comparison.agreement() == "broken and attempt behave the same on this input."


def test_a_conflict_leads_to_its_append(against_broken):
    _, broken = against_broken("FA-68296", 2, "attempt")
    result = outcome(broken)
    step = item_origin(broken, result.oid, list(result.items).index("conflict:1-4"), len(broken) - 1)
    assert (broken.line(step), shown(broken, step)["i"], shown(broken, step)["j"]) == (23, "0", "2")
