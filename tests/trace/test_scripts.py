"""Recording a script of any style changes no verdict, and shows the subject's state alone."""

import pytest

from fmdesk.api.inspection import compare, inspect_fixture
from fmdesk.model.case import Version
from fmdesk.model.outcome import Run
from fmdesk.runner.checks import finished_runs
from fmdesk.runner.driver import Driver, Task, Watch
from fmdesk.runner.probe import Target
from fmdesk.trace.record import record, recording_options
from tests.runner.test_harness_styles import STYLES
from tests.support import CHECK, make_case, script
from tests.trace.helpers import outcome, recorded, shown


def verdicts_plain_and_recorded(context, case):
    version = case.versions[0]
    watch = Watch(recording_options(Target(case, version, 1), 10**6, 20), lambda chunk: None)
    *_, watched = Driver(context, case, [Task(version, Run(version.name, 1))], watch=watch).runs()
    (plain,) = finished_runs(context, case, [version], [1])
    return [[one.status for one in run.outcomes] for run in (plain, watched)]


@pytest.mark.parametrize("name", STYLES)
def test_verdicts_stay_and_the_harness_is_hidden(context, name):
    case = make_case(STYLES[name])
    plain, watched = verdicts_plain_and_recorded(context, case)
    assert plain == watched != []
    recording = record(context, Target(case, case.versions[0], 1, len(plain) - 1))
    names = recording.moment(len(recording) - 1).globals()
    assert not [name for name in names if name in ("check", "observations") or "fmdesk" in name]


def why(context, subject, old, new, harness):
    case = make_case(script(subject.format(old), harness, CHECK))
    other = Version.script("new", script(subject.format(new), harness, CHECK))
    return compare(context, inspect_fixture(context, case, [case.versions[0], other], 1), ["old", "new"])


def test_a_fixture_that_calls_nothing_shows_the_call_before_it(context):
    harness = "xs = [1]\ncheck('a', solve(xs), None)\ncheck('b', xs, [1, 3])"
    found = why(context, "def solve(xs): xs.append({})", 2, 3, harness)
    assert found.explanation.endswith("xs becomes [1, 2] in old and [1, 3] in new.")


def test_what_is_printed_is_compared(context):
    harness = "import contextlib, io\nwith contextlib.redirect_stdout(io.StringIO()) as out: solve()\n"
    found = why(
        context, "def solve(): print({}, end='!')", 1, 2, harness + "check('a', out.getvalue(), '2!')"
    )
    assert found.explanation.endswith("the output becomes ['1!'] in old and ['2!'] in new.")


def test_a_side_that_passes_never_behaves_the_same_as_one_that_fails(context):
    harness = "it = iter([1, 2])\nsolve(it)\ncheck('a', list(it), [1, 2])"
    found = why(context, "def solve(it): {}", "next(it)", "pass", harness)
    assert found.explanation.startswith("Only new passes: the check gets [2] from old and [1, 2] from new.")


def test_what_the_harness_does_to_a_value_is_seen(context):
    subject = "def solve(grow):\n    xs = []\n    grow(xs)\n    yield xs\n    yield 0"
    harness = "def grow(xs): xs.append(1)\nit = solve(grow)\nnext(it).append(2)\ncheck('a', list(it), [0])"
    case = make_case(script(subject, harness, CHECK))
    assert shown(record(context, Target(case, case.versions[0], 1)))["xs"] == "[1, 2]"


def test_an_async_generator_may_return(each_python):
    source = """
        import asyncio
        async def one():
            yield 1
            return
        async def main():
            return [item async for item in one()]
        def solve():
            return asyncio.run(main())
    """
    assert list(outcome(recorded(each_python, source)).items) == [1]
