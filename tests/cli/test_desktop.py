import configparser
import shlex
import subprocess
import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="desktop entries are for Linux")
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
