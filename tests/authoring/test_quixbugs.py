from dataclasses import replace

import pytest

from fmdesk.authoring import quixbugs
from fmdesk.diff.lines import unified_diff
from fmdesk.model.case import Version
from fmdesk.model.errors import InputError
from fmdesk.repair.candidate import Flaw, draft_script, whole_program
from fmdesk.runner.checks import finished_runs
from fmdesk.runner.pool import Context
from fmdesk.values.text import value_text
from fmdesk.verification.verify import problems
from tests.authoring.lookalike import PROGRAMS, checkout


@pytest.fixture(scope="module")
def imported(pool, tmp_path_factory):
    folder = checkout(tmp_path_factory.mktemp("checkout"))
    results = quixbugs.import_programs(Context(pool, quixbugs.SECONDS), folder, quixbugs.programs(folder))
    return {result.program: result for result in results}


def run(context, case, version):
    version = case.version(version) if isinstance(version, str) else version
    return finished_runs(context, case, [version], [1])[0]


def test_what_is_left_out_is_named_with_its_reason(imported):
    assert imported.keys() == PROGRAMS.keys()
    assert [line for result in imported.values() for line in result.omissions] == [
        "bump: left out the check bump([5]) #3: the correct program returns [6] where [9] is expected",
        "untested: left out: it has no tests",
        "ways: left out the check ways(90): the correct program takes more than 1 s",
    ]
    assert "ways(90)" in imported["ways"].case.limitations


@pytest.mark.parametrize("name", sorted(PROGRAMS.keys() - {"untested"}))
def test_each_case_verifies_and_differs_by_its_fix_alone(imported, context, name):
    case = imported[name].case
    assert problems(replace(context, seconds=1), case, [1]) == []
    broken, fixed = (version.source for version in case.versions)
    changed = [
        line for line in unified_diff(broken, fixed, "a", "b").split("\n")[2:] if line[:1] in ("+", "-")
    ]
    assert len(changed) == 2
    assert "another_way" not in fixed and "About" not in broken
    assert (case.title, case.contract) == (f"About {name}", f"About {name}\n\nInput: anything")
    assert case.family == f"quixbugs-{name}" and "Ours" in case.provenance["license_text"]


@pytest.mark.parametrize(
    ("name", "statuses", "expected"),
    [
        ("evens", "failed passed", "[2, 4]"),
        ("pairs", "failed", "[(1, 2), (2, 3)]"),
        ("third", "failed passed", "0.33333"),
        ("bump", "failed passed", "[1, 3]"),
        ("length", "passed error passed", "[2, False]"),
    ],
)
def test_the_broken_program_is_judged_as_its_own_tests_would(imported, context, name, statuses, expected):
    outcomes = run(context, imported[name].case, "broken").outcomes
    assert [outcome.status for outcome in outcomes] == statuses.split()
    assert value_text(outcomes[0].expected) == expected


def test_arguments_keep_their_names_and_their_values_before_the_call(imported, context):
    (argument,) = run(context, imported["bump"].case, "fixed").outcomes[0].arguments
    assert (argument.name, value_text(argument.value)) == ("digits", "[1, 2]")


@pytest.mark.parametrize("name", ["halvings", "evens", "length"])
def test_a_file_or_a_draft_need_only_define_the_function(imported, context, name):
    case, (source, fix, _) = imported[name].case, PROGRAMS[name]
    mine = source.replace(*fix) + "\n"
    for script in (whole_program(case, f"{mine}{name}(1, 2, 3)\n", "mine.py"), draft_script(case, mine)):
        assert run(context, case, Version.script("mine", script, candidate=True)).passed
    assert draft_script(case, "x = 1") == Flaw(1, 1, f"the draft defines no `{name}`")
    with pytest.raises(InputError, match=f"mine.py: it defines no `{name}`"):
        whole_program(case, "x = 1", "mine.py")


@pytest.mark.parametrize(
    ("path", "text", "reason"),
    [
        ("json_testcases/pairs.json", "[[[1]], []]\n[[", "pairs.json, line 2: the JSON is cut short"),
        ("json_testcases/pairs.json", "[1, 2, 3]", "line 1: a test is a list of two"),
        ("json_testcases/pairs.json", "[[[]], []]", "the broken program passes every check"),
        ("json_testcases/pairs.json", "", "none of its tests can be used"),
        ("python_programs/pairs.py", "def pairs(:", "pairs.py: line 1"),
        ("python_programs/pairs.py", "def other(): pass", "defines no `pairs`"),
        ("python_programs/pairs.py", "import no_such\ndef pairs(x): pass", "No module named 'no_such'"),
        ("python_testcases/test_pairs.py", "approx(1, rel=2)", "is not understood"),
    ],
)
def test_a_damaged_file_costs_one_program(context, tmp_path, path, text, reason):
    (checkout(tmp_path, ["evens", "pairs"]) / path).write_text(text)
    evens, pairs = quixbugs.import_programs(context, tmp_path, quixbugs.programs(tmp_path))
    assert evens.case and not pairs.case and reason in pairs.reason
