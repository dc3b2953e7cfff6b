"""Where fmdesk keeps its own files. Readers and writers of cases must leave those alone."""

import contextlib
import os
import re
from pathlib import Path

import platformdirs

_DATABASE = ("library.sqlite", "library.sqlite-wal", "library.sqlite-shm", "saving.lock")
_OWN_FILE = re.compile(
    r"(settings|trust|sources|interpreters|cases/[0-9a-f]{32})\.json|library(-damaged-\d+)?\.sqlite(-wal|-shm|-journal)?"
    r"|saving\.lock|fmdesk(\.old)?\.log|set-aside/[^/]+|scores/[^/]+",
    re.IGNORECASE,
)


def home() -> Path:
    return Path(os.environ.get("FMDESK_HOME") or platformdirs.user_data_dir("fmdesk"))


def is_own_file(path: Path) -> bool:
    """By any link to it. The data folder may hold files of the user's too, and those are not meant.

    Merely to open and close the database would drop every lock that this process has on it.
    """
    target, folder = Path(os.path.realpath(path)), Path(os.path.realpath(home()))
    if target.is_relative_to(folder):
        return _OWN_FILE.fullmatch(target.relative_to(folder).as_posix()) is not None
    for name in _DATABASE:
        with contextlib.suppress(OSError):
            if target.stat().st_nlink < 2:
                break
            if target.samefile(folder / name):
                return True
    return False
