import contextlib
import platform
import sqlite3

import pytest

from fmdesk import __version__
from fmdesk.gui import display
from tests.support import doubling, write_record


def test_a_healthy_machine_is_reported_and_left_alone(headless, pool, home):
    result = headless("doctor", "--json", flags=["-X", "importtime"])
    report = result.json
    assert (result.code, report["ok"], report["version"]) == (0, True, __version__)
    assert report["interpreter"]["python"] == platform.python_version()
    assert report["protection"]["details"] == list(pool.protection().details)
    assert report["sqlite"] == {"version": sqlite3.sqlite_version, "fts5": True}
    assert (report["limits"]["memory_megabytes"], report["library"]["cases"]) == (512, 0)
    assert report["data_folder"] == {"path": str(home), "exists": False, "writable": True, "refused": []}
    assert not home.exists() and "PySide6" not in result.err


def test_it_says_why_case_code_is_not_confined(fmdesk, monkeypatch):
    monkeypatch.setenv("FMDESK_UNCONFINED", "1")
    result = fmdesk("doctor")
    assert result.code == 0 and "Not confined\n  FMDESK_UNCONFINED is set." in result.out


@pytest.mark.parametrize("python", ["no-such-python", "true"])
def test_an_unusable_interpreter_does_not_hide_the_rest(fmdesk, python):
    result = fmdesk("doctor", "--python", python, "--json")
    (problem,) = result.json["problems"]
    assert result.code == 1 and python in problem and result.json["sqlite"]["fts5"]


def test_the_library_is_counted_and_a_newer_or_damaged_one_is_named(fmdesk, home, tmp_path):
    fmdesk("library", "add", write_record(tmp_path / "case.json", doubling("K-1")))
    assert "Library\n  1 case\n" in fmdesk("doctor").out
    path = home / "library.sqlite"
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    assert "newer fmdesk" in fmdesk("doctor").out
    path.write_bytes(b"not a database" * 100)
    result = fmdesk("doctor")
    assert result.code == 1 and "library rebuild" in result.out
    assert path.read_bytes() == b"not a database" * 100


def test_a_damaged_store_is_listed(fmdesk, home):
    (home / "cases").mkdir(parents=True)
    (home / "cases/K-1.json").write_text("{")
    result = fmdesk("doctor", "--json")
    assert result.code == 0 and "K-1.json" in result.json["data_folder"]["refused"][0]


def test_a_file_in_place_of_the_data_folder(fmdesk, home):
    home.touch()
    result = fmdesk("doctor")
    assert result.code == 1 and "nothing can be saved" in result.out


@pytest.mark.skipif(platform.system() != "Linux", reason="the libraries are Linux's")
def test_a_missing_display_library_is_advice(fmdesk, monkeypatch):
    monkeypatch.setitem(display.LIBRARIES, "base", (display.Library("libabsent.so.9", "absent9", "absent"),))
    result = fmdesk("doctor")
    assert result.code == 0 and "The window cannot open" in result.out and "install absent9" in result.out
