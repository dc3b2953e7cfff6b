"""Each quick way gives what the ordinary way gives."""

import contextlib
import re
from dataclasses import replace

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from fmdesk.child.data import data_line, literal
from fmdesk.runner.checks import brief_runs, finished_runs
from fmdesk.values.text import value_text
from tests.support import make_case, script

ATOMS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
ATOMS |= st.text("ab_1 ,:[](){}é", max_size=5)
VALUES = st.recursive(
    ATOMS,
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(st.text("ab ,:"), inner),
    max_leaves=12,
)
PIECES = [*"[](){}'\"\\,: -.10ex_", ", ", ": ", "None", "nan", "inf", "1e999", "'a'", "[1, 2]", "٣"]


@given(VALUES)
def test_a_plain_literal_is_read_without_the_compiler(value):
    assert repr(literal(repr([value]))) == repr([value])


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
@example("(1)")
@example("{1, 2}")
@example("1 2")
@example("'a' 'b'")
@example(r"'\n'")
@example("1], [2")
def test_any_line_of_data_means_what_it_does_to_python(piece):
    line = f"data = [{'0, ' * 200}{piece}]"
    ours, theirs = {}, {}
    with contextlib.suppress(Exception):
        exec(line, theirs)
    if data := data_line(line):
        with contextlib.suppress(Exception):
            data.assign(ours, "a.py", 1)
    assert repr(ours.get("data")) == repr(theirs.get("data"))


def test_data_is_fresh_each_time():
    line = "data = " + repr([[1000, 2.5, "a b", "name", (1, (2000,)), ([],), [7000, 8]]] * 20)
    first, second = {}, {}
    for namespace in (first, second):
        data_line(line).assign(namespace, "a.py", 1)
    assert isinstance(data_line(line).content, bytes)
    assert first["data"] == second["data"] and first["data"][0] is not second["data"][0]


@pytest.mark.parametrize(
    "trouble",
    ["print('seen')", "1 / 0", "os._exit(4)", "time.sleep(60)", "time.sleep(0.06)", "bytearray(1 << 40)"],
)
def test_brief_runs_equal_ordinary_ones(context, trouble):
    subject = f"import os, time\ndef solve(n):\n    if n == 1 == N: {trouble}\n    return [n]"
    case = make_case(script(subject, "for n in range(3): check(n, solve(n), [n * N])"), "def solve(:")
    broken = replace(case.versions[0], recorded={"observations": [{}]})
    case = replace(case, versions=(broken, case.versions[1]))
    context = replace(context, seconds=0.5) if "60" in trouble else context

    def facts(run):
        details = [(one.output, value_text(one.actual)) for one in run.outcomes if run.variant == 1]
        return (
            replace(run, outcomes=(), report=""),
            [(one.label, one.status, one.failure) for one in run.outcomes],
            details,
        )

    ordinary = finished_runs(context, case, case.versions, [1, 2], inputs=False)
    assert list(map(facts, brief_runs(context, case, [1, 2]))) == list(map(facts, ordinary))
    assert [len(run.outcomes) for run in ordinary] == [3, 0, 3, 0]


def test_code_that_versions_share_is_blamed_on_each_ones_own_file_and_line(context):
    source = script("def solve():\n    return [1 / n for n in (0,)]", "check('a', solve(), 1)")
    case = make_case(source, source, "\n" + source)
    places = ('"broken.py", line 6', '"attempt.py", line 6', '"fixed.py", line 7')
    for run, place in zip(finished_runs(context, case, case.versions, [1]), places, strict=True):
        assert place in re.findall(r"File .*", run.outcomes[0].failure.traceback)[-1]


@pytest.mark.parametrize(
    "line",
    [
        "    y = 1 // x",
        "    y = [k for k in range(x)]",
        "    import random; y = random.seed(1)",
        "y = 2",
        "    y = (",
        "    y = x is K",
    ],
)
def test_a_version_that_differs_inside_one_function_runs_as_it_does_alone(context, line):
    source = script(
        "K = 1000\ndef solve(x):\n    y = x\n    return y", "for x in (1000, 0, 2): check(x, solve(x), x)"
    )
    case = make_case(source, source.replace("    y = x", line))

    def facts(run):
        return run.failure, [(one.status, one.failure, value_text(one.actual, 50)) for one in run.outcomes]

    together, alone = (finished_runs(context, case, case.versions[start:], [1])[-1] for start in (0, 1))
    assert facts(together) == facts(alone)
