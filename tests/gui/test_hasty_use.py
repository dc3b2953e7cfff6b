"""Actions that come before the last one has finished."""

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
