"""Where the kernel cannot confine case code, the window asks first."""

import pytest

from fmdesk.runner.pool import Context, Pool
from fmdesk.storage.trust import require_trust
from tests.support import make_case, script, write_lines


@pytest.fixture
def window_context(monkeypatch):
    monkeypatch.setenv("FMDESK_UNCONFINED", "1")
    with Pool() as pool:
        yield Context(pool, 600, permit=require_trust)


def marking(path, id="U-1"):
    """Its code leaves a file behind, if it ever runs."""
    return make_case(
        script(f"def solve(x):\n    open({str(path)!r}, 'w').close()", "check('a', solve(1), 2)"), id=id
    )


def click(user, button):
    button.click()
    user.settle()


def test_shipped_cases_and_drafts_run_unasked(user):
    user.open("FD-002")
    user.press("Write a repair")
    assert user.window.session.results.run("/draft").finished
    assert user.window.trust.isHidden()
    assert user.window.status.protection.text().startswith("! ")


def test_a_strangers_case_waits_and_the_answer_is_remembered_by_its_content(user, tmp_path):
    bar, mark = user.window.trust, tmp_path / "mark"
    user.open(marking(mark))
    for command in ("Run again", "First difference", "Write a repair", "Find a repair"):
        user.press(command)
    assert (bar.isVisible(), mark.exists(), user.window.session.problem) == (True, False, "")
    click(user, bar.refuse)
    user.open(marking(mark))
    assert ("chose not to" in bar.message.text(), mark.exists()) == (True, False)
    click(user, bar.trust)
    assert (bar.isVisible(), mark.exists()) == (False, True)
    user.open(marking(mark, id="renamed"))
    assert bar.isHidden()
    user.open(marking(tmp_path / "other"))
    assert (bar.isVisible(), (tmp_path / "other").exists()) == (True, False)


def test_a_candidate_on_a_shipped_case_waits_too(user, tmp_path):
    mark, file = tmp_path / "mark", tmp_path / "theirs.py"
    file.write_text(f"def solve(*args):\n    open({str(mark)!r}, 'w').close()\n")
    user.open("FD-002")
    user.open(file)
    user.press("Edit a copy of the right side")
    assert ("Run theirs?" in user.window.trust.message.text(), mark.exists()) == (True, False)
    click(user, user.window.trust.trust)
    assert mark.exists()


def test_verifying_in_bulk_asks_first(user, tmp_path):
    mark = tmp_path / "mark"
    user.open(write_lines(tmp_path / "two.jsonl", [marking(mark), marking(mark, "U-2")]))
    for answer, ran in (("Cancel", False), ("Trust and run", True)):
        user.answer_dialog(
            lambda box, text=answer: next(b for b in box.buttons() if text in b.text()).click()
        )
        user.press("Verify these cases")
        assert mark.exists() == ran
