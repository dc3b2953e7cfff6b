import json
import pickle

import pytest

from fmdesk.formats.collection import entries
from fmdesk.formats.fields import UnknownFields
from fmdesk.formats.read import read_case
from fmdesk.formats.write import RECORD, write_case
from fmdesk.model.case import source_hash
from fmdesk.runner.checks import finished_runs
from tests.support import script

BROKEN, ATTEMPT, FIXED = (script(f"def solve(x): return {n}", "check('a', solve(1), 2)") for n in range(3))
BOTH, ALL = {"broken": BROKEN, "attempt": ATTEMPT}, {"broken": BROKEN, "attempt": ATTEMPT, "fixed": FIXED}


@pytest.fixture
def load(tmp_path):
    def load(record, **fields):
        (tmp_path / "export").write_text(json.dumps([record]))
        (entry,) = entries(tmp_path / "export", fields)
        return entry.load()

    return load


def sources(case):
    return {version.name: version.source for version in case.versions}


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ({"broken_source": BROKEN, "attempt_source": ATTEMPT}, BOTH),
        ({"buggyCode": BROKEN, "failed_fix": ATTEMPT}, BOTH),
        ({"BUG": BROKEN, "Unsuccessful Fix": ATTEMPT, "SOLUTION": FIXED}, ALL),
        ({"buggy_solution": BROKEN, "attempted_repair": ATTEMPT, "canonical_solution": FIXED}, ALL),
        ({"sources": {"faulty": {"code": BROKEN}, "failed": {"fix": ATTEMPT}, "repair": FIXED}}, ALL),
        ({"implementations": BOTH}, BOTH),
        ({"source": BROKEN, "attempts": [ATTEMPT], "fixed": None}, BOTH),
        (
            {"versions": [{"stage": "attempt", "source": ATTEMPT}, {"stage": "broken", "source": BROKEN}]},
            BOTH,
        ),
        ({"files": [{"id": 1, "name": f"{role}.py", "content": text} for role, text in ALL.items()]}, ALL),
        ({"repair_prompt": f"Fix this:\n```python\n{BROKEN}```\nThanks."}, {"broken": BROKEN}),
        ({"prompt": f"Repair:\n```python\n{BROKEN}```"}, {"broken": BROKEN}),
        ({"prompt": f"Broken code:\n```py\n{BROKEN}```\n\n## Failed fix\n```py\n{ATTEMPT}```"}, BOTH),
        ({"messages": [{"role": "user", "content": f"Help\n```\n{BROKEN}```"}], "attempt": ATTEMPT}, BOTH),
        ({"prompt": f"See\n```\n{BROKEN}```", "broken": BROKEN, "attempt": f"```python\n{ATTEMPT}```"}, BOTH),
    ],
)
def test_sources_are_found_by_content_and_roles_by_name(load, tmp_path, record, expected):
    assert sources(load(record)) == expected
    (tmp_path / "alone").write_text(json.dumps(record, indent=2))
    assert read_case(tmp_path / "alone") == load(record)


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"a": BROKEN, "b": ATTEMPT}, "which script is the broken"),
        ({"broken": BROKEN, "code_to_fix": ATTEMPT}, "`code_to_fix` does not say"),
        ({"broken": BROKEN, "bug_fix": FIXED}, "`bug_fix` does not say"),
        ({"broken": BROKEN, "buggy": ATTEMPT}, "more than one script"),
        ({"prompt": f"One\n```\n{BROKEN}```\nTwo\n```\n{ATTEMPT}```"}, "more than one script"),
        ({"fixed": FIXED}, "which script is the broken"),
        ({"broken": "def solve(x): return x"}, "no `check` calls"),
        ({"broken": "It is."}, "no field holds a Python script"),
    ],
)
def test_an_unclear_record_lists_its_keys(load, record, cause):
    with pytest.raises(UnknownFields, match=cause) as caught:
        load(record | {"meta": {"n": 1}})
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.keys == (*record, "meta.n")
    assert ", ".join(error.keys) in str(error)
    assert "--field ROLE=KEY" in str(error)


def test_the_user_can_name_the_fields(load):
    record = {"x": [{"t": BROKEN}, {"t": ATTEMPT}], "fixed": FIXED, "id": 1, "m": {"k": "K"}, "title": "Old"}
    case = load(record, broken="x.0.t", attempt="x.1.t", id="m.k", title="m.k", family="m.k")
    assert (sources(case), case.id, case.title, case.family) == (ALL, "K", "K", "K")
    assert (case.extra["original_id"], case.extra["original_title"]) == (1, "Old")
    assert sources(load({"broken": BROKEN, "fixed": ATTEMPT}, attempt="fixed")) == BOTH
    for mistyped in ({"broken": "y"}, {"broken": "title"}, {"broken": "x.0.t", "attempt": "y"}):
        with pytest.raises(UnknownFields):
            load(record, **mistyped)


def test_text_hashes_and_unknown_fields_are_kept(load, tmp_path):
    case = load(
        {
            "task_id": 7,
            "Title": "T",
            "prompt": "P",
            "metadata": {"category": "C", "rootCause": "R", "family": "F", "eval_group": "G"},
            "broken_source": BROKEN,
            "broken_sha256": source_hash(BROKEN),
            "attempt": {"id": "not this", "source": ATTEMPT, "sha256": source_hash("other")},
            "attempt_output_hash": source_hash("output"),
            "variant": "first",
        }
    )
    assert (case.id, case.title, case.contract, case.category, case.root_cause) == ("7", "T", "P", "C", "R")
    assert (case.extra["family"], case.extra["evaluation_group"]) == ("F", "G")
    assert [version.hash_matches for version in case.versions] == [True, False]
    assert (case.extra["original_variant"], case.extra["attempt"]) == ("first", {"id": "not this"})
    write_case(case, tmp_path / "out", RECORD)
    assert read_case(tmp_path / "out") == case


@pytest.mark.parametrize("record", [BOTH, {"implementations": {"broken": {"source": BROKEN}}}])
def test_a_record_without_an_id_is_named_by_its_content(load, record):
    assert load(record).id == load(dict(reversed(record.items()))).id != load(record | {"n": 1}).id


def test_a_bare_solve_is_run_against_the_broken_scripts_checks(load, context):
    case = load({"broken": BROKEN, "attempt": "def solve(x): return 1", "fixed": "def solve(x): return 2"})
    assert [version.candidate for version in case.versions] == [False, True, True]
    runs = [finished_runs(context, case, [version], [1])[0] for version in case.versions]
    assert [[outcome.passed for outcome in run.outcomes] for run in runs] == [[False], [False], [True]]
