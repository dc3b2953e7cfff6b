"""Checks that Qt can start. When it cannot, Qt aborts the process and leaves nothing to catch."""

import builtins
import contextlib
import ctypes
import importlib.util
import os
import socket
import sys
import threading
from pathlib import Path
from typing import NamedTuple

from fmdesk.model.errors import FmdeskError

_PLATFORM = "QT_QPA_PLATFORM"
_PATIENCE_SECONDS = 5.0
_WITHOUT_A_SCREEN = (
    "Start fmdesk from a desktop session, or over `ssh -X`. Without a screen, "
    "`fmdesk --screenshot window.png` saves a picture of the window, and every other command works."
)


class Library(NamedTuple):
    file: str
    debian: str
    fedora: str


# What the PySide6 wheel links to and does not bundle (`readelf -d`). Even offscreen needs all of "base".
LIBRARIES = {
    "base": (
        Library("libEGL.so.1", "libegl1", "libglvnd-egl"),
        Library("libGL.so.1", "libgl1", "libglvnd-glx"),
        Library("libX11.so.6", "libx11-6", "libX11"),
        Library("libdbus-1.so.3", "libdbus-1-3", "dbus-libs"),
        Library("libfontconfig.so.1", "libfontconfig1", "fontconfig"),
        Library("libfreetype.so.6", "libfreetype6", "freetype"),
        Library("libglib-2.0.so.0", "libglib2.0-0", "glib2"),
        Library("libgthread-2.0.so.0", "libglib2.0-0", "glib2"),
        Library("libxkbcommon.so.0", "libxkbcommon0", "libxkbcommon"),
        Library("libzstd.so.1", "libzstd1", "libzstd"),
    ),
    "xcb": (
        Library("libX11-xcb.so.1", "libx11-xcb1", "libX11-xcb"),
        Library("libxcb.so.1", "libxcb1", "libxcb"),
        Library("libxcb-cursor.so.0", "libxcb-cursor0", "xcb-util-cursor"),
        Library("libxcb-icccm.so.4", "libxcb-icccm4", "xcb-util-wm"),
        Library("libxcb-image.so.0", "libxcb-image0", "xcb-util-image"),
        Library("libxcb-keysyms.so.1", "libxcb-keysyms1", "xcb-util-keysyms"),
        Library("libxcb-randr.so.0", "libxcb-randr0", "libxcb"),
        Library("libxcb-render.so.0", "libxcb-render0", "libxcb"),
        Library("libxcb-render-util.so.0", "libxcb-render-util0", "xcb-util-renderutil"),
        Library("libxcb-shape.so.0", "libxcb-shape0", "libxcb"),
        Library("libxcb-shm.so.0", "libxcb-shm0", "libxcb"),
        Library("libxcb-sync.so.1", "libxcb-sync1", "libxcb"),
        Library("libxcb-util.so.1", "libxcb-util1", "xcb-util"),
        Library("libxcb-xfixes.so.0", "libxcb-xfixes0", "libxcb"),
        Library("libxcb-xkb.so.1", "libxcb-xkb1", "libxcb"),
        Library("libxkbcommon-x11.so.0", "libxkbcommon-x11-0", "libxkbcommon-x11"),
    ),
    "wayland": (
        Library("libwayland-client.so.0", "libwayland-client0", "libwayland-client"),
        Library("libwayland-cursor.so.0", "libwayland-cursor0", "libwayland-cursor"),
    ),
}


def prepare_display(needs_screen: bool) -> None:
    """Call before importing Qt. Picks a platform that will start, or raises with the remedy."""
    if sys.platform != "linux":
        return
    chosen = [entry for entry in os.environ.get(_PLATFORM, "").split(";") if entry]
    candidates = chosen or _session_platforms()
    if missing := missing_libraries("base"):
        if needs_screen and candidates:
            # Named now, so that one install is enough.
            missing += missing_libraries(_plugin(candidates[0]))
        raise FmdeskError(_install_advice(missing))

    problems: list[str] = []
    for candidate in candidates:
        problem = _problem_with(_plugin(candidate))
        if problem is None:
            if problems:
                os.environ[_PLATFORM] = candidate
            return
        problems.append(problem)

    if not needs_screen:
        os.environ[_PLATFORM] = "offscreen"
        return
    unset = f"There is no display: neither DISPLAY nor WAYLAND_DISPLAY is set.\n{_WITHOUT_A_SCREEN}"
    # A display that only lacks libraries is the nearest to working.
    message = next(
        (problem for problem in problems if "apt-get" in problem), problems[0] if problems else unset
    )
    if chosen:
        message += f"\n{_PLATFORM} is set to {';'.join(chosen)}. Unset it to let fmdesk choose."
    raise FmdeskError(message)


def load_qt() -> None:
    """Import PySide and pyqtgraph, without three things that together would add a third to the launch."""
    # NumPy's threads spin on the other cores as it loads, and the window does no linear algebra.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    plain = builtins.__import__
    importlib.import_module("PySide6.QtCore")
    # PySide's hook reads the source of every later import, to look for its `__feature__` switches.
    builtins.__import__ = plain
    if "pyqtgraph" in sys.modules:
        return
    # pyqtgraph copies every name in these to modules of its own, and PySide then builds all their classes.
    # So it is given the modules themselves, and meanwhile they list no names.
    names = ("QtCore", "QtGui", "QtWidgets")
    modules = {f"pyqtgraph.Qt.{name}": importlib.import_module(f"PySide6.{name}") for name in names}
    sys.modules.update(modules)
    with contextlib.ExitStack() as listings:
        for module in modules.values():
            listings.callback(setattr, module, "__dir__", module.__dir__)
            vars(module)["__dir__"] = list
        importlib.import_module("pyqtgraph")


def missing_libraries(*groups: str) -> list[Library]:
    return [library for group in groups for library in LIBRARIES.get(group, ()) if not _loads(library.file)]


def _loads(file: str) -> bool:
    # Qt is about to load the same files, so this time is not lost.
    try:
        ctypes.CDLL(file)
    except OSError:
        return False
    return True


def _install_advice(missing: list[Library]) -> str:
    debian = " ".join(dict.fromkeys(library.debian for library in missing))
    fedora = " ".join(dict.fromkeys(library.fedora for library in missing))
    return (
        f"Qt needs system libraries that are missing: {', '.join(library.file for library in missing)}.\n"
        "Install them, then try again.\n"
        f"  Debian, Ubuntu:  sudo apt-get update && sudo apt-get install {debian}\n"
        f"  Fedora:          sudo dnf install {fedora}"
    )


def _session_platforms() -> list[str]:
    """In the order that Qt tries them."""
    wayland = os.environ.get("WAYLAND_DISPLAY") or os.environ.get("XDG_SESSION_TYPE") == "wayland"
    return (["wayland"] if wayland else []) + (["xcb"] if os.environ.get("DISPLAY") else [])


def _plugin(platform: str) -> str:
    name = platform.partition(":")[0].lower()
    return "wayland" if name.startswith("wayland") else name


def _problem_with(plugin: str) -> str | None:
    if plugin == "wayland":
        name = os.environ.get("WAYLAND_DISPLAY") or "wayland-0"
        if not _wayland_answers(name):
            return f"There is no display: the Wayland socket {name} does not answer.\n{_WITHOUT_A_SCREEN}"
    elif plugin == "xcb":
        name = os.environ.get("DISPLAY", "")
        if not name:
            return f"There is no display: DISPLAY is not set.\n{_WITHOUT_A_SCREEN}"
        if _loads("libxcb.so.1") and not _x_answers(name):
            return f"The display DISPLAY={name} does not answer, or denies access.\n{_WITHOUT_A_SCREEN}"
    elif not _may_exist(plugin):
        return f"Qt has no platform called {plugin}."
    missing = missing_libraries(plugin)
    return _install_advice(missing) if missing else None


def _may_exist(plugin: str) -> bool:
    spec = importlib.util.find_spec("PySide6")
    if not spec or not spec.origin or {"QT_PLUGIN_PATH", "QT_QPA_PLATFORM_PLUGIN_PATH"} & os.environ.keys():
        return True
    folder = Path(spec.origin).parent / "Qt" / "plugins" / "platforms"
    return not folder.is_dir() or (folder / f"libq{plugin}.so").exists()


def _wayland_answers(name: str) -> bool:
    if os.environ.get("WAYLAND_SOCKET"):
        return True
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(_PATIENCE_SECONDS)
        try:
            probe.connect(os.path.join(os.environ.get("XDG_RUNTIME_DIR", ""), name))
        except OSError:
            return False
    return True


def _x_answers(name: str) -> bool:
    """Connects as Qt will, so that forwarded displays and authorisation are judged the same way."""
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connected = threading.Event()

    def connect() -> None:
        # Left open: an X server resets when its last client goes, and would turn Qt away meanwhile.
        connection = ctypes.c_void_p(xcb.xcb_connect(os.fsencode(name), None))
        if not xcb.xcb_connection_has_error(connection):
            connected.set()

    # xcb has no timeout of its own.
    thread = threading.Thread(target=connect, name="display probe", daemon=True)
    thread.start()
    thread.join(_PATIENCE_SECONDS)
    return connected.is_set()
