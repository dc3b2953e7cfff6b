"""The pool's bound and priorities, and the choice of interpreter."""

import contextlib
import sys
import threading
from dataclasses import replace

import pytest

import fmdesk
from fmdesk.model.cancellation import Cancellation, Cancelled
from fmdesk.runner.checks import finished_runs
from fmdesk.runner.pool import Context, Pool, Priority
from fmdesk.runner.process import installed_python
from tests.runner.interpreters import eventually, interpreter
from tests.support import doubling


def fill(stack, pool, priority):
    """Take room until there is none at this priority, and say how much that was."""
    gone, taken = Cancellation(), 0
    gone.set()
    with contextlib.suppress(Cancelled):
        while True:
            stack.enter_context(pool.room(1, priority, gone))
            taken += 1
    return taken


def test_each_priority_leaves_room_for_the_one_above():
    with Pool() as pool, contextlib.ExitStack() as stack:
        taken = [fill(stack, pool, priority) for priority in reversed(Priority)]
    assert taken == [pool.size - 4, 2, 2]


def test_the_most_urgent_waiter_goes_first():
    order = []

    def wait(priority):
        with pool.room(pool.size, priority, Cancellation()):
            order.append(priority)

    with Pool() as pool, contextlib.ExitStack() as stack:
        fill(stack, pool, Priority.INTERACTIVE)
        threads = [threading.Thread(target=wait, args=(one,)) for one in reversed(Priority)]
        for count, thread in enumerate(threads, 1):
            thread.start()
            assert eventually(lambda count=count: len(pool._queue) == count)
        stack.close()
        for thread in threads:
            thread.join()
    assert order == list(Priority)


def python_of(pool, recorded):
    case = replace(doubling("P-1"), provenance={"python": recorded})
    return finished_runs(Context(pool, 20), case, [case.best], [1])[0].python


OWN, OTHER = "{}.{}".format(*sys.version_info), "3.12" if sys.version_info[1] != 12 else "3.13"


def test_a_case_runs_on_the_minor_version_that_it_was_recorded_on(pool):
    if not installed_python(OTHER):
        pytest.skip(f"Python {OTHER} is not installed")
    assert python_of(pool, f"{OTHER}.14").startswith(OTHER)
    with Pool(sys.executable) as chosen:
        assert python_of(chosen, f"{OTHER}.14").startswith(OWN)


@pytest.mark.parametrize("recorded", ["", "3.99.0", "2.7", "3.8.1", "/bin/false", "3.12/../../sh"])
def test_a_case_cannot_name_a_program_to_run(pool, recorded):
    assert python_of(pool, recorded).startswith((OWN, "3.12") if recorded.startswith("3.12") else OWN)


NEWER = """
type Row = list[int]
def total[T](row: Row):
    label = f"{"sum"}"
    return sum(x for x in row if x > LEAST)
"""


def test_newer_syntax_works_in_every_command(tmp_path):
    for name, least in (("old", "1"), ("new", "0")):
        (tmp_path / f"{name}.py").write_text(NEWER.replace("LEAST", least))
    python, path = interpreter("3.12"), tmp_path / "case.json"
    fmdesk.new(
        tmp_path / "old.py", tmp_path / "new.py", args=["[1, 2]", "[3, -1]"], output=path, python=python
    )
    given = {"with_": tmp_path / "new.py", "python": python}
    assert fmdesk.run(path, version="new", **given).passed
    assert "x > 0" in fmdesk.diff(path, **given).to_json()["diff"]
    assert "Line 4" in fmdesk.why(path, **given).explanation
    assert fmdesk.draw(path, version="new", **given).to_json()["shapes"]
    assert fmdesk.challenge(path, left="broken", **given).found
    assert fmdesk.suggest(path, python=python).repairs
