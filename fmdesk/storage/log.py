"""The log of faults in fmdesk itself."""

import contextlib
import time
import traceback

from fmdesk import __version__
from fmdesk.storage.store import home

_MOST_BYTES = 1 << 20


def log_fault(error: BaseException) -> str:
    """Gives the sentence for the user."""
    sentence = f"Something went wrong in fmdesk itself: {type(error).__name__}: {error}."
    path = home() / "fmdesk.log"
    entry = f"{time.strftime('%Y-%m-%d %H:%M:%S')} fmdesk {__version__}\n"
    entry += "".join(traceback.format_exception(error)) + "\n"
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and path.stat().st_size > _MOST_BYTES:
            path.replace(path.with_suffix(".old.log"))
        with path.open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(entry)
        return f"{sentence} The details are in {path}"
    return sentence
