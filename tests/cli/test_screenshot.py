"""The window's `--screenshot`, and its entry in the desktop's menu."""

import configparser
import shlex
import subprocess
import sys

import pytest
from PySide6.QtGui import QImage

from fmdesk.storage.shipped import theme_colours

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="desktop entries are for Linux")


def colours(path):
    image = QImage(str(path))
    return {image.pixel(x, y) for x in range(0, image.width(), 7) for y in range(0, image.height(), 7)}


def test_a_screenshot_needs_no_display_and_replaces_only_an_earlier_one(headless, fmdesk, tmp_path):
    path = tmp_path / "window.png"
    for fixture in (2, 3):
        done = headless("FD-002", "--variant", "2", "--fixture", fixture, "--screenshot", path)
        assert (done.code, done.err) == (0, "")
    assert QImage(str(path)).size().toTuple() == (1366, 768) and len(colours(path)) > 10
    assert "--force" in fmdesk("draw", "FD-001", "-o", path).err
    QImage(str(path)).scaledToWidth(100).save(str(path))
    assert "--force" in fmdesk("FD-002", "--screenshot", path).err


def test_the_view_and_the_sides_can_be_named(headless, tmp_path):
    def shot(*options):
        done = headless("FD-002", *options, "--screenshot", tmp_path / "window.png")
        assert (done.code, done.err) == (0, "")
        image = QImage(str(tmp_path / "window.png")).copy(400, 400, 966, 280)
        seen = {image.pixelColor(x, y).name() for x in range(966) for y in range(0, 280, 3)}
        return [name for name in ("broken", "attempt", "fixed") if theme_colours("light")[name] in seen]

    assert shot("--view", "overview") == ["broken", "attempt", "fixed"]
    assert shot("--view", "step", "--left", "attempt", "--right", "fixed") == ["attempt", "fixed"]
    refused = headless("FD-002", "--right", "other", "--screenshot", tmp_path / "window.png")
    assert refused.code == 2 and "no version 'other'" in refused.err


def test_a_screenshot_of_no_such_fixture_is_refused(headless, tmp_path):
    done = headless("--fixture", "99", "--screenshot", tmp_path / "window.png")
    assert done.code == 2 and "'99'" in done.err


def test_a_screenshot_with_its_name_left_out_does_not_replace_the_case(fmdesk, tmp_path):
    case = tmp_path / "case.json"
    case.write_text("{}")
    assert (fmdesk("--screenshot", case, "--force").code, case.read_text()) == (2, "{}")


@on_linux
def test_the_entry_starts_this_copy_and_can_be_removed(fmdesk, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert fmdesk("desktop").code == 0
    entry = configparser.ConfigParser(interpolation=None)
    entry.read(tmp_path / "applications" / "fmdesk.desktop")
    fields = entry["Desktop Entry"]
    command = shlex.split(fields["Exec"].replace("%F", "--version"))
    assert subprocess.check_output(command, cwd=fields["Path"], text=True).startswith("fmdesk, version")
    assert (tmp_path / "icons/hicolor/scalable/apps" / f"{fields['Icon']}.svg").exists()
    fmdesk("desktop", "--remove")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


@on_linux
def test_another_copys_entry_is_replaced_but_not_an_edited_one(fmdesk, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    fmdesk("desktop")
    entry = tmp_path / "applications" / "fmdesk.desktop"
    written = entry.read_text()
    entry.write_text(written.replace(sys.executable, "/elsewhere/python"))
    assert (fmdesk("desktop").code, entry.read_text()) == (0, written)
    entry.write_text(edited := written.replace("%F", "--timeout 9 %F"))
    assert (fmdesk("desktop").code, fmdesk("desktop", "--remove").code, entry.read_text()) == (2, 2, edited)
    assert (fmdesk("desktop", "--force").code, entry.read_text()) == (0, written)
