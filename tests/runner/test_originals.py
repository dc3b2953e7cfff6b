"""The three cases from the archive give their published results."""

from dataclasses import replace

import pytest

from fmdesk.formats.read import read_case
from fmdesk.model.case import VARIANTS, Version
from fmdesk.runner.checks import finished_runs
from fmdesk.runner.reproduce import mismatches
from tests.support import archive

PASSES = {
    "FA-87481": {"broken": "34444", "attempt": "34144"},
    "FA-70801": {"broken": "33333", "attempt": "65766", "fixed": "88888"},
    "FA-68296": {"broken": "55545", "attempt": "55545"},
}


@pytest.mark.parametrize("name", PASSES)
def test_pass_counts_and_observations(context, name):
    case = read_case(archive(name))
    runs = finished_runs(context, case, case.versions, VARIANTS)
    assert {v: "".join(str(r.passes) for r in runs if r.version == v) for v in case.names} == PASSES[name]
    assert {len(run.outcomes) for run in runs} == {len(v.observations) for v in case.versions} == {8}
    assert [mismatches(case, run) for run in runs] == [{}] * len(runs)


@pytest.mark.parametrize(("name", "line"), [("FA-87481", 38), ("FA-68296", 11)])
def test_the_known_repairs_pass_as_candidates(context, name, line):
    case = read_case(archive(name))
    lines = case.version("broken").source.split("\n")
    old = lines[line - 1]
    lines[line - 1] = old.replace(">= cap", "> cap") if "cap" in old else old.split("if")[0] + "if not en:"
    case = case.with_version(Version.script("mine", "\n".join(lines), candidate=True))
    assert [run.score for run in finished_runs(context, case, [case.best], VARIANTS)] == ["8 / 8"] * 5


@pytest.mark.parametrize("name", PASSES)
def test_a_different_result_is_flagged_with_both_pythons(context, name):
    case = read_case(archive(name))
    (run,) = finished_runs(context, case, case.versions[:1], [case.variant])
    first, second, *rest = run.outcomes
    found = mismatches(case, replace(run, outcomes=(first, replace(second, actual=-1), *rest), report=""))
    assert list(found) == [1]
    assert "3.12.14" in found[1] and run.python in found[1]
