import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from fmdesk.gui import display
from fmdesk.gui.display import Library, prepare_display
from fmdesk.model.errors import FmdeskError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the checks are for Linux")

ROOT = Path(__file__).resolve().parents[2]
PLATFORM = "QT_QPA_PLATFORM"
SESSION = (PLATFORM, "DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET", "XDG_SESSION_TYPE", "QT_PLUGIN_PATH")
START_QT = """
import sys
from fmdesk.gui.display import prepare_display
prepare_display(sys.argv[1] == "True")
assert "PySide6" not in sys.modules
from PySide6.QtWidgets import QApplication
print(QApplication([]).platformName())
"""


@pytest.fixture(autouse=True)
def no_session(monkeypatch):
    for name in SESSION:
        # Set first, so that whatever the code under test sets is undone too.
        monkeypatch.setenv(name, "")
        monkeypatch.delenv(name)


@pytest.fixture
def absent(monkeypatch):
    """The library files that this machine is to lack. It has all the others."""
    files = set()
    monkeypatch.setattr(display, "_loads", lambda file: file not in files)
    return files


@pytest.fixture
def x_server(monkeypatch):
    monkeypatch.setenv("DISPLAY", ":stand-in")
    monkeypatch.setattr(display, "_x_answers", lambda name: True)


@pytest.fixture
def compositor(monkeypatch):
    # Not tmp_path: a socket's path is limited to about 100 bytes.
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as server:
        server.bind(f"{folder}/wayland-7")
        server.listen()
        monkeypatch.setenv("XDG_RUNTIME_DIR", folder)
        monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-7")
        yield server


def refusal(needs_screen=True):
    with pytest.raises(FmdeskError) as caught:
        prepare_display(needs_screen)
    return str(caught.value)


def platform_started(needs_screen):
    command = [sys.executable, "-c", START_QT, str(needs_screen)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_no_display_is_explained():
    message = refusal()
    assert "neither DISPLAY nor WAYLAND_DISPLAY" in message
    assert "--screenshot" in message


def test_qt_really_starts_offscreen_with_no_display():
    assert platform_started(needs_screen=False) == "offscreen"


def test_qt_really_starts_on_an_x_server(monkeypatch):
    if not shutil.which("Xvfb") or display.missing_libraries("xcb"):
        pytest.skip("needs Xvfb and Qt's X11 libraries")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            monkeypatch.setenv("DISPLAY", f":{int(server.stdout.readline())}")
            assert platform_started(needs_screen=True) == "xcb"
        finally:
            server.terminate()


def test_x_display_that_does_not_answer(monkeypatch):
    monkeypatch.setenv("DISPLAY", "not-a-display")
    assert "DISPLAY=not-a-display does not answer" in refusal()
    prepare_display(needs_screen=False)
    assert os.environ[PLATFORM] == "offscreen"


def test_x_display_that_hangs_is_given_up_on(monkeypatch):
    release = threading.Event()
    xcb = SimpleNamespace(xcb_connect=lambda *_: release.wait(30), xcb_connection_has_error=lambda _: 0)
    monkeypatch.setattr(display.ctypes, "CDLL", lambda file: xcb)
    monkeypatch.setattr(display, "_PATIENCE_SECONDS", 0.05)
    monkeypatch.setenv("DISPLAY", ":stand-in")
    before = set(threading.enumerate())
    try:
        assert "does not answer" in refusal()
    finally:
        release.set()
        for thread in set(threading.enumerate()) - before:
            thread.join()


@pytest.mark.parametrize("server", ["x_server", "compositor"])
@pytest.mark.parametrize("needs_screen", [True, False])
def test_working_display_is_left_alone(server, needs_screen, absent, request):
    request.getfixturevalue(server)
    prepare_display(needs_screen)
    assert PLATFORM not in os.environ


def test_missing_x11_libraries_are_named_exactly(x_server, absent):
    absent |= {"libxcb-cursor.so.0", "libxcb-icccm.so.4"}
    message = refusal()
    assert "apt-get install libxcb-cursor0 libxcb-icccm4\n" in message
    assert message.endswith("dnf install xcb-util-cursor xcb-util-wm")
    prepare_display(needs_screen=False)
    assert os.environ[PLATFORM] == "offscreen"


def test_one_install_is_enough_and_offscreen_asks_for_less(x_server, absent):
    absent |= {"libglib-2.0.so.0", "libgthread-2.0.so.0", "libxcb-cursor.so.0"}
    assert "apt-get install libglib2.0-0 libxcb-cursor0\n" in refusal()
    assert "apt-get install libglib2.0-0\n" in refusal(needs_screen=False)


def test_library_that_does_not_load_is_found_missing(monkeypatch):
    library = Library("libabsent.so.1", "libabsent1", "absent")
    monkeypatch.setitem(display.LIBRARIES, "base", (*display.LIBRARIES["base"], library))
    assert display.missing_libraries("base") == [library]


def test_dead_wayland_socket_is_explained(compositor):
    compositor.close()
    assert "wayland-7 does not answer" in refusal()


def test_x11_stands_in_for_unusable_wayland(compositor, x_server, absent):
    absent.add("libwayland-cursor.so.0")
    prepare_display(needs_screen=True)
    assert os.environ[PLATFORM] == "xcb"


def test_display_that_only_lacks_libraries_is_the_one_reported(compositor, x_server, absent):
    compositor.close()
    absent.add("libxcb-cursor.so.0")
    assert "libxcb-cursor0" in refusal()


@pytest.mark.parametrize("chosen", ["offscreen", "minimal", "offscreen:configfile=screens.json;xcb"])
def test_chosen_platform_is_respected(chosen, monkeypatch):
    monkeypatch.setenv(PLATFORM, chosen)
    prepare_display(needs_screen=True)
    assert os.environ[PLATFORM] == chosen


@pytest.mark.parametrize(("chosen", "cause"), [("xcb", "DISPLAY is not set"), ("xbc", "no platform called")])
def test_chosen_platform_that_cannot_start_is_named(chosen, cause, compositor, monkeypatch):
    monkeypatch.setenv(PLATFORM, chosen)
    message = refusal()
    assert cause in message
    assert f"{PLATFORM} is set to {chosen}" in message


@pytest.mark.parametrize("system", ["darwin", "win32"])
def test_other_systems_are_left_alone(system, monkeypatch):
    monkeypatch.setattr(display, "sys", SimpleNamespace(platform=system))
    prepare_display(needs_screen=True)
    assert PLATFORM not in os.environ


def test_the_quick_import_leaves_qt_whole():
    program = (
        "from fmdesk.gui.display import load_qt; load_qt(); import pyqtgraph, PySide6.QtWidgets as widgets;"
        "assert 'QWizard' in dir(widgets); assert pyqtgraph.QtWidgets.QWizard is widgets.QWizard;"
        "pyqtgraph.mkQApp(); assert pyqtgraph.plot([1, 3, 2]).grab().width()"
    )
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
