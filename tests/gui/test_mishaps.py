"""The window, when saving fails or fmdesk itself does."""

import sys

import pytest

from fmdesk.gui.application import report_faults_in
from fmdesk.storage.case_store import NOTES, CaseStore
from tests.support import doubling, write_lines


@pytest.fixture
def blocked(user, home):
    """A note has been typed, and a file stands where its folder should be."""
    user.open("FD-001")
    (home / "cases").write_text("in the way")
    user.press("Write a note")
    user.type("precious")
    user.settle()
    return user.selection.case


def test_work_that_cannot_be_saved_stays_in_the_window_until_it_can(user, home, blocked):
    assert "cannot be written" in user.window.session.problem
    user.open("FD-002")
    user.open("FD-001")
    assert user.window.notes.text.toPlainText() == "precious"
    (home / "cases").unlink()
    user.open("FD-003")
    assert CaseStore(blocked).texts(NOTES) == {"text": "precious"}
    assert user.window.session.problem == ""


def test_closing_warns_once_about_work_that_is_not_saved(user, blocked):
    assert not user.window.close()
    assert "Close again" in user.window.problems.message.text()
    assert user.window.close()


def test_a_damaged_file_is_left_alone_and_the_note_is_kept_meanwhile(user):
    user.open("FD-001")
    path = CaseStore(user.selection.case).path
    user.open("FD-002")
    path.parent.mkdir()
    path.write_text("{")
    user.open("FD-001")
    user.press("Write a note")
    user.type("still here")
    user.open("FD-002")
    user.open("FD-001")
    assert (user.window.notes.text.toPlainText(), path.read_text()) == ("still here", "{")


@pytest.mark.parametrize("place", ["worker", "listener"])
def test_a_fault_is_logged_and_shown_and_the_window_goes_on(user, home, monkeypatch, place):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    report_faults_in(user.window)
    work, then = (lambda _: 1 / 0), (lambda _: None)
    user.window.session.jobs.call(("faulty",), *((work, then) if place == "worker" else (then, work)))
    user.settle()
    assert "ZeroDivisionError" in user.window.problems.message.text()
    assert "Traceback" in (home / "fmdesk.log").read_text()
    user.open("FD-002")
    assert user.window.session.results.run("fixed").passed


def test_closing_warns_once_about_an_export_that_is_not_finished(user, tmp_path):
    session = user.window.session
    user.open(write_lines(tmp_path / "two.jsonl", [doubling("A-1"), doubling("A-2")]))
    # The second cannot start before the event loop has heard that the first has ended.
    for name in ("first", "second"):
        session.tasks.export(session.browser.listing.numbers, tmp_path / f"{name}.jsonl")
    assert not user.window.close()
    assert "Exporting 2 cases is not finished" in session.problem
    user.settle()
    assert len((tmp_path / "second.jsonl").read_text().splitlines()) == 2
    assert session.problem == ""
    assert user.window.close()
