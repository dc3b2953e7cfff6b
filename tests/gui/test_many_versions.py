"""However many versions a case has, the window holds few processes, and runs those on show first."""

import os
import threading

import pytest

from fmdesk.model.case import Version
from fmdesk.runner.pool import usable_cores
from tests.support import descendants, doubling


def with_candidates(body, count=40):
    case = doubling("T-1")
    for number in range(count):
        source = case.version("broken").source.replace("return x - x", body(number))
        case = case.with_version(Version.script(f"c{number}", source, candidate=True))
    return case


@pytest.mark.slow
def test_forty_candidates_run_in_few_processes_and_threads(user, window):
    processes, threads = set(descendants(os.getpid())), threading.active_count()
    most = [0, 0]

    def done():
        # One more for the warm parent, which may have been there already.
        most[0] = max(most[0], len(set(descendants(os.getpid())) - processes) + 1)
        most[1] = max(most[1], threading.active_count() - threads)
        return not window.session.jobs.busy()

    case = with_candidates(lambda number: f"return x + x + {number % 20}")
    user.selection.select_case(case)
    user.qtbot.waitUntil(done, timeout=200_000)
    assert 1 < most[0] <= 4 * usable_cores() + 6
    assert most[1] <= usable_cores() + 14
    results = window.session.results
    assert [name for name in case.names if results.run(name).passed] == ["fixed", "c0", "c20"]
    assert results.progress[0] == results.progress[1]
    assert "C39 behaves like C19".lower() in window.status.groups.text().lower()


def test_a_version_put_on_a_side_waits_for_none_that_hang(user, window):
    results = window.session.results
    user.selection.select_case(with_candidates(lambda n: "return x + x" if n == 39 else "while True: pass"))
    for name in ("c1", "c10", "c11", "c12", "c13", "c14", "c39"):
        user.selection.select_version(1, name)
        user.qtbot.wait(30)
    user.wait(lambda: results.run("c39").passed and all(window.session.pictures.drawn))
    assert results.running
    user.press("Cancel")
    assert not results.running
