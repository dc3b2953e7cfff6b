import contextlib
import csv
import gzip
import itertools
import json
import os
import subprocess
import sys
from collections import Counter

import pytest

import fmdesk
from fmdesk.model.outcome import Failure, Status
from fmdesk.repair.groups import MOST_COMPARED, Behaviour
from fmdesk.scoring import judge
from fmdesk.scoring.ledger import Ledger, Tally, kept_runs
from fmdesk.scoring.rates import pass_at_k, rates
from fmdesk.scoring.run import Scoring
from tests.scoring.tasks import HALVING, SHIFTING, write_rows
from tests.support import ROOT, doubling, make_case, script

RIGHT, ROUNDS_UP = "    return [n >> 1 for n in items]", "    return [(n + 1) // 2 for n in items]"
TABLE = "    return {4: [4, 3, 2, 10], 1: [1], 0: []}[len(items)]"


@pytest.fixture
def cases(tmp_path):
    rows = write_rows(tmp_path / "rows.jsonl", [HALVING, SHIFTING])
    return fmdesk.import_humaneval(rows, output=tmp_path / "cases").path


@pytest.fixture
def answers(tmp_path):
    def write(*texts, task="Own/0"):
        rows = [one if isinstance(one, dict) else {"task_id": task, "completion": one} for one in texts]
        return write_rows(tmp_path / "samples.jsonl", rows)

    return write


def column(result, key):
    return [sample[key] for sample in result.samples]


def test_verdicts_groups_and_rates(cases, answers):
    also_up = "```python\ndef halves(items):\n    return [float(-(-n // 2)) for n in items]\n```"
    other = {"task_id": "Own/1", "solution": "def back(n):\n    return n - 5", "model": "b"}
    result = fmdesk.score(
        answers(RIGHT, other, ROUNDS_UP, "    return (", also_up, "    1 / 0"), cases=cases, k=[1, 2]
    )
    assert column(result, "verdict") == ["passed", "passed", "failed", "invalid", "failed", "failed"]
    groups = column(result, "group")
    assert groups[2] == groups[4] != groups[5]
    assert "never closed" in result.samples[3]["reason"]
    document = result.to_json()
    assert document["pass_at_k"] == {"1": pytest.approx(0.6)}
    assert document["models"]["(no model)"]["pass_at_k"] == pytest.approx({"1": 0.2, "2": 0.4})
    assert document["groups"][0]["title"] == "On ([3]): it gives [2] in place of [1]"
    assert result.exit_code == 0


@pytest.mark.parametrize(
    ("comparison", "results"),
    [
        ("actual == expected", ["{1: 2, 3: 4}", "{3: 4.0, True: 2}", "{1: 4, 3: 2}"]),
        ("actual == expected", ["'a' * 200_000", "'aa' * 100_000", "'a' * 200_001"]),
        ("abs(actual - expected) < 0.1", ["0.4999", "0.55", "0.7"]),
        ("abs(actual - expected) < 1e-12", ["0.5", "0.5 + 1e-13", "0.5 + 1e-11"]),
        ("sorted(str(actual)) == sorted(str(expected))", ["123", "321", "124"]),
        ("repr(actual) == repr(expected)", ["1", "2 - 1", "1.0"]),
        ("actual >= expected", ["1", "1.0", "2"]),
    ],
)
def test_groups_follow_the_cases_own_check(answers, comparison, results):
    source = script("def solve(x):\n    return 0", "check('a', solve(1), 9)").replace("N = 1\n", "")
    case = make_case(source.replace("actual == expected", comparison))
    samples = answers(*(f"    return {one}" for one in results), task=case.id)
    first, like, unlike = column(fmdesk.score(samples, case=case), "group")
    assert first == like != unlike


def test_grouping_takes_few_comparisons_for_each_sample(answers, monkeypatch):
    source = script("def solve(x):\n    return 0", "check('a', solve(1), [0])").replace("N = 1\n", "")
    case = make_case(source.replace("actual == expected", "sorted(actual) == sorted(expected)"))
    texts = [f"    return [{n}, 0][::{step}]" for step in (1, -1) for n in range(1, 41)]
    compared, is_like = [], Behaviour.is_like
    monkeypatch.setattr(Behaviour, "is_like", lambda *args: compared.append(1) or is_like(*args))
    groups = column(fmdesk.score(answers(*texts, task=case.id), case=case), "group")
    assert (groups[:40], len(set(groups))) == (groups[40:], 40)
    assert len(compared) <= len(texts) * (MOST_COMPARED + 1)


def test_every_variant_counts(answers):
    samples = answers("def solve(x):\n    return 2", "def solve(x):\n    return 2 * x", task="D")
    assert column(fmdesk.score(samples, case=doubling("D")), "passes") == [1, 5]


def test_what_cannot_be_scored_is_reported(cases, answers):
    path = answers(RIGHT, {"task_id": "Nope", "completion": RIGHT}, {"task_id": "Own/0", "completion": None})
    path.write_bytes(gzip.compress(path.read_bytes() + b"[1]\n{cut"))
    result = fmdesk.score(path, cases=cases)
    assert column(result, "verdict") == ["passed", *["invalid"] * 4]
    assert [one["where"] for one in result.to_json()["unscored"]] == ["line 2", "line 4", "line 5"]
    assert (result.pass_at_k, result.exit_code) == ({1: 0.5}, 2)
    assert "no case has the id Nope" in result.complaints[0]


def test_one_json_array_is_read_too(cases, tmp_path):
    (tmp_path / "all.json").write_text(json.dumps([{"task_id": "Own/0", "completion": RIGHT}] * 2, indent=2))
    assert column(fmdesk.score(tmp_path / "all.json", cases=cases), "verdict") == ["passed"] * 2


def test_folders_and_the_library(cases, tmp_path):
    files = {
        "Own_0/ann.py": RIGHT,
        "Own_0/big/bob.md": ROUNDS_UP,
        "Own_1/cy.py": "    return n - 5",
        ".hidden": "",
    }
    for name, text in files.items():
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_text(text, encoding="utf-16")
    fmdesk.library.add(cases)
    found = [
        (one["case"], one["name"], one["model"], one["verdict"])
        for one in fmdesk.score(tmp_path / "in").samples
    ]
    assert found == [
        ("Own/0", "ann", "", "passed"),
        ("Own/0", "bob", "big", "failed"),
        ("Own/1", "cy", "", "passed"),
    ]
    for _ in range(2):  # The results of the first run are no sample of the second.
        one = fmdesk.score(tmp_path / "in/Own_0", case="Own/0", output=tmp_path / "in/Own_0/marks.csv")
        assert column(one, "name") == ["ann", "bob"]


def test_no_sample_affects_another_or_sees_the_answers(cases, answers):
    spoils = "    import builtins\n    builtins.left = 1\n" + RIGHT
    pries = "    import gc\n    return next(x for x in gc.get_objects() if x == list(range(4, 1, -1)) + [10])"
    others = ["    import os\n    os._exit(0)", "    return left and [n // 2 for n in items]", TABLE, pries]
    result = fmdesk.score(
        answers(spoils, *others, *(f"{RIGHT} # {n}" for n in range(20))), cases=cases, jobs=1
    )
    assert column(result, "verdict") == ["passed", "failed", "failed", "passed", "failed", *["passed"] * 20]
    assert result.samples[4]["passes"] == 0


def test_a_hang_costs_one_fixture_and_only_its_sample(cases, answers):
    result = fmdesk.score(answers("    while True: pass", RIGHT), cases=cases, timeout=0.5, jobs=1)
    assert column(result, "reason") == ["it runs out of time", ""]


def test_slow_samples_wait_until_the_rest_can_be_looked_at(context, cases, answers):
    slow = "    import time\n    time.sleep(0.4 * (len(items) == 1))\n" + RIGHT
    path, told = answers(slow, ROUNDS_UP), []
    scoring = Scoring(path, cases, each=told.append, looks_early=True)
    with contextlib.closing(scoring.steps(context)) as steps:
        next(share for share in steps if scoring.early)
    first, second = scoring.early.samples()
    assert (first.judgement.reason, second.judgement.verdict, told) == (judge.STILL_RUNNING, "failed", [])
    assert column(fmdesk.score(path, cases=cases), "verdict") == ["passed", "failed"]


@pytest.mark.parametrize(("slowdowns", "tries"), [([1, 1], [1.25]), ([4, 4], [5]), ([1, 8, 8], [1.25, 10])])
def test_a_timeout_is_confirmed_with_time_for_the_load(context, monkeypatch, slowdowns, tries):
    late, given = Failure(Status.TIMEOUT, ""), []
    monkeypatch.setattr(judge, "_slowdown", iter(slowdowns).__next__)
    judge._confirmed(
        context, late, lambda one: given.append(one.seconds / context.seconds) or late, lambda x: x
    )
    assert given == tries


def test_a_challenge_finds_what_only_fits_the_checks(cases, answers):
    negatives = "    return [int(n / 2) if len(items) != 2 else 0 for n in items]"
    result = fmdesk.score(answers(TABLE, RIGHT, ROUNDS_UP, negatives), cases=cases, challenge=True)
    assert column(result, "verdict") == ["overfit", "passed", "failed", "overfit"]
    assert len(result.samples[3]["input"]) <= len("([2, 2])")
    assert result.pass_at_k == {1: 0.25}


def test_a_counterexample_is_tried_on_the_other_samples(context, cases):
    case = fmdesk.load(cases / "Own_0.json")
    passed = judge.Judgement("passed", "passed")
    rare = "    return [n // 2 + (n == 987654321) for n in items]"
    example = json.dumps({"arguments": [["items", [0], False]], "nodes": [["list", "list", [987654321], []]]})
    tried = judge.retry(context, judge.Batch(lambda: case, [(rare, passed), (RIGHT, passed)], [example]))
    assert [(one.verdict, one.input) for one in tried] == [("overfit", "([987654321])"), ("passed", "")]


def test_a_found_repair_changes_no_verdict(answers):
    checks = "check('a', solve(1, 2), 3)\ncheck('b', solve(5, 4), 9)"
    case = make_case(script("def solve(a, b):\n    return a - b", checks))
    samples = answers("def solve(a, b):\n    return 3 if a == 1 else 9", task=case.id)
    (sample,) = fmdesk.score(samples, case=case, challenge=True).samples
    assert sample["verdict"] == "passed"
    assert "disagrees with a found repair" in sample["reason"]


def test_an_interrupted_run_resumes_and_a_repeat_runs_once(context, cases, answers):
    path = answers(*[f"{RIGHT} # {number}" for number in range(4)] * 3)
    steps = Scoring(path, cases, jobs=1).steps(context)
    assert next(steps) == 1 / 4
    with pytest.raises(fmdesk.FmdeskError, match="another fmdesk"):
        next(Scoring(path, cases).steps(context))
    steps.close()
    again = Scoring(path, cases, jobs=1)
    assert list(again.steps(context)) == [1 / 3, 2 / 3, 1]
    assert [one.judgement.verdict for one in again.ledger.samples()] == ["passed"] * 12


def test_results_are_written_as_text_and_runs_are_kept(cases, answers, tmp_path):
    path = answers({"task_id": "Own/0", "completion": "    return '<script>'", "model": "=1+1\ud800"}, RIGHT)
    outputs = [tmp_path / f"out.{kind}" for kind in ("csv", "jsonl", "html")]
    for _ in range(2):
        result = fmdesk.score(path, cases=cases, output=outputs)
    assert next(csv.DictReader(outputs[0].read_text().splitlines()))["model"].startswith("'=1+1")
    assert list(map(json.loads, outputs[1].read_text().splitlines())) == result.samples
    assert "&lt;script&gt;" in outputs[2].read_text()
    assert "<script>" not in outputs[2].read_text()
    (kept,) = kept_runs()
    assert len(Ledger(kept)) == 2
    outputs[0].write_text(outputs[0].read_text().replace("\n", ",my mark\n"))
    with pytest.raises(fmdesk.FmdeskError, match="already exists"):
        fmdesk.score(path, cases=cases, output=outputs[0])
    with pytest.raises(fmdesk.FmdeskError, match="read for this run"):
        fmdesk.score(path, cases=cases, output=path, force=True)


def test_the_command(cases, answers):
    line = [
        sys.executable,
        "-m",
        "fmdesk",
        "score",
        answers(RIGHT, ROUNDS_UP),
        "--cases",
        cases,
        "-k",
        "1,2,3",
    ]
    done = subprocess.run([*line, "--json"], capture_output=True, env=os.environ | {"PYTHONPATH": str(ROOT)})
    assert (done.returncode, json.loads(done.stdout)["pass_at_k"]) == (0, {"1": 0.5, "2": 1})


@pytest.mark.parametrize(("passed", "k"), [(0, 1), (2, 1), (2, 3), (5, 2), (6, 6)])
def test_pass_at_k_is_the_share_of_draws_with_a_pass(passed, k):
    draws = [min(draw) < passed for draw in itertools.combinations(range(6), k)]
    assert pass_at_k(6, passed, k) == pytest.approx(sum(draws) / len(draws))


def test_intervals_resample_whole_groups():
    def interval(kin):
        tallies = [
            Tally(str(n), "", "", kin(n), "", Counter(passed=n % 2, failed=1 - n % 2)) for n in range(100)
        ]
        return rates("", tallies, [1]).pass_at_k[1].interval

    assert interval(str) == pytest.approx((0.4, 0.6), abs=0.03)
    assert interval(lambda n: str(n % 2)) == (0, 1)
    assert interval(lambda n: "one") is None
