"""Actions that come before the last one has finished."""

import gc
import sys
from concurrent.futures import ThreadPoolExecutor

from fmdesk.gui.new_case import NewCaseDialog
from fmdesk.gui.scheduling import Collector, Debouncer
from fmdesk.model.case import BROKEN
from tests.support import make_case, script

HANGS = script("def solve():\n    while True: pass", "check('never', solve(), 1)")


def test_stepping_after_a_cancel_does_not_claim_to_be_recording(user):
    user.open(make_case(HANGS, HANGS), settle=False)
    user.wait(lambda: user.window.session.results.running)
    user.press("Cancel")
    user.press("Step into")
    assert user.sentence() == "There are no steps to show until both sides have a result on this fixture."
    user.press("Run again", settle=False)
    assert user.sentence() == "Recording…"


def test_a_form_closed_while_typing_starts_no_more_work(user):
    dialog = NewCaseDialog(user.window.session, user.window, user.window.theme)
    dialog.files[BROKEN].setText("bug.py")
    assert any(timer.isActive() for timer in dialog.findChildren(Debouncer))
    dialog.reject()
    assert not any(timer.isActive() for timer in dialog.findChildren(Debouncer))


def test_counting_objects_does_not_disturb_a_worker_that_is_building_a_tuple(window):
    collector, interval = Collector(window, lambda: True, lambda: True), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(1) as pool:
            built = pool.submit(lambda: sum(len(tuple(n for n in range(30))) for _ in range(100_000)))
            while not built.done():
                young = [[] for _ in range(3000)]
                collector.collect()
                young.clear()
        assert built.result() == 3_000_000
    finally:
        sys.setswitchinterval(interval)
        gc.unfreeze()
