"""Saving, when the machine does not cooperate."""

import ctypes
import json
import os
import resource
import subprocess
import sys
import time

import pytest

from fmdesk.model.outcome import Argument
from fmdesk.runner.decode import from_python
from fmdesk.storage.case_store import NOTES, REPAIR, CaseStore, OwnFixture
from fmdesk.values.text import value_text
from tests.support import ROOT, doubling, write_lines

CASE = doubling("S-1")
PRELUDE = """
import itertools, sys
from fmdesk.storage.case_store import CaseStore
from tests.support import doubling
store = CaseStore(doubling("S-1"))
def save(section, key, text):
    store.set_texts(section, {key: text})
    store.save()
"""


def start(code, **how):
    return subprocess.Popen([sys.executable, "-c", PRELUDE + code], cwd=ROOT, text=True, **how)


def command(*arguments, before):
    line = [sys.executable, "-m", "fmdesk", *map(str, arguments)]
    return subprocess.run(line, cwd=ROOT, preexec_fn=before, capture_output=True, text=True)


def save(store, section, **texts):
    store.set_texts(section, texts)
    return store.save()


def small_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))


def obey_permissions():
    """Root ignores them, until it loses CAP_DAC_OVERRIDE."""
    if os.geteuid() == 0:
        ctypes.CDLL(None).prctl(24, 1)


def test_a_kill_during_a_save_leaves_a_whole_file_and_no_lock():
    save(CaseStore(CASE), NOTES, text="mine")
    for pause in (0.0, 0.007, 0.02):
        code = "for n in itertools.cycle('01'): save('repair', 'draft', n * 2_000_000); print(flush=True)"
        with start(code, stdout=subprocess.PIPE) as saver:
            saver.stdout.readline()
            time.sleep(pause)
            saver.kill()
        store = CaseStore(CASE)
        draft = store.texts(REPAIR)["draft"]
        assert (draft == draft[0] * 2_000_000, store.texts(NOTES)) == (True, {"text": "mine"})
        assert save(store, REPAIR, draft="") == []


def test_two_processes_saving_at_once_lose_no_entry():
    both = [start(f"for n in range(40): save('disputed', '{side}:%d' % n, 'x')") for side in (1, 2)]
    assert [one.wait() for one in both] == [0, 0]
    assert len(CaseStore(CASE).texts("disputed")) == 80


def test_a_text_that_another_window_changed_is_set_aside_and_not_lost(home):
    one, two = CaseStore(CASE), CaseStore(CASE)
    assert one.texts(NOTES) == two.texts(NOTES) == {}
    assert save(one, NOTES, text="first") == save(one, NOTES, text="first, longer") == []
    assert save(two, REPAIR, draft="other part") == []
    (notice,) = save(two, NOTES, text="second")
    (kept,) = (home / "set-aside").iterdir()
    assert (kept.read_text(), str(kept) in notice) == ("first, longer", True)
    assert save(two, NOTES, text="second, longer") == []


def test_a_full_disk_keeps_the_old_file_and_says_so(home):
    save(CaseStore(CASE), NOTES, text="mine")
    with start(
        "save('notes', 'text', 'x' * 500_000)", preexec_fn=small_disk, stderr=subprocess.PIPE
    ) as saver:
        assert "cannot be written: file too large" in saver.stderr.read()
    assert CaseStore(CASE).texts(NOTES) == {"text": "mine"}
    assert len(os.listdir(home / "cases")) == 1


def test_a_full_disk_stops_an_add_with_a_message_and_it_can_be_finished(tmp_path):
    export = write_lines(tmp_path / "many.jsonl", (doubling(f"K-{n}") for n in range(1500)))
    stopped = command("library", "add", export, before=small_disk)
    assert (stopped.returncode, "library.sqlite: the library cannot be written" in stopped.stderr) == (
        2,
        True,
    )
    finished = json.loads(command("library", "add", "--json", before=None).stdout)
    assert finished["added"] + finished["unchanged"] == 1500


@pytest.mark.skipif(sys.platform != "linux" and os.geteuid() == 0, reason="root can write anywhere")
def test_a_read_only_folder_can_be_searched_and_refuses_changes_in_words(home, tmp_path):
    export = write_lines(tmp_path / "two.jsonl", [CASE, doubling("S-2")])
    command("library", "add", export, before=None)
    for path in (*home.iterdir(), home):
        path.chmod(0o555)
    assert command("run", "S-2", "--version", "fixed", before=obey_permissions).returncode == 0
    refused = command("library", "remove", "S-2", before=obey_permissions)
    assert (refused.returncode, "cannot be written" in refused.stderr) == (2, True)
    with start("save('notes', 'text', 'x')", preexec_fn=obey_permissions, stderr=subprocess.PIPE) as saver:
        assert "cannot be written" in saver.stderr.read()
    home.chmod(0o755)


@pytest.mark.parametrize("respell", [{}, {"indent": 1}, {"ensure_ascii": False, "separators": (",", ":")}])
def test_a_large_input_comes_back_whole_however_its_file_was_spelled(respell):
    ring = from_python([[number / 7, float("nan"), "é", 2**70] for number in range(20_000)])
    store = CaseStore(CASE)
    store.keep("key", OwnFixture("key", "large", (Argument("ring", ring),)))
    store.save()
    assert store.path.stat().st_size > 1 << 20
    if respell:
        store.path.write_text(json.dumps(json.loads(store.path.read_text()), **respell), "utf-8")
    (fixture,) = CaseStore(CASE).fixtures()
    assert value_text(fixture.call[0].value, 10**7) == value_text(ring, 10**7)
    store.keep("key", None)
    assert (store.save(), CaseStore(CASE).fixtures()) == ([], [])
