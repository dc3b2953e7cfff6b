"""Turns pictures into PNG or SVG, in a process of its own that runs gui/render.py.

Qt draws only on a main thread, takes its platform from the environment, and aborts when it cannot start.
So the caller, who may be a notebook, another Qt application or any thread, never imports it.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from fmdesk.api.overview import ContactSheet
from fmdesk.formats.write import write_errors_named
from fmdesk.model.cancellation import checkpoint, chunks
from fmdesk.model.errors import FmdeskError
from fmdesk.model.shape import Handle, Picture, Shape
from fmdesk.values.nodes import ABSENT, Node

CANNOT_START = 2
"""The renderer's exit code when Qt lacks something. Its standard error then says what."""
_POLL_SECONDS = 0.05
_MOST_POINTS_AT_ONCE = 2000


class Figure(NamedTuple):
    picture: Picture
    caption: str
    colour: str
    """The name of its version's colour."""
    flipped: bool = False


def render(figures: Sequence[Figure], names: Sequence[str], hidden: Collection[str] = ()) -> list[bytes]:
    """The figures side by side, less the `hidden` layers. A name is a theme and a format: `dark.png`."""
    # A copy of a picture has none of what was worked out from it and remembered.
    return _rendered([one._replace(picture=replace(one.picture)) for one in figures], names, hidden)


def render_sheet(sheet: ContactSheet, names: Sequence[str]) -> list[bytes]:
    return _rendered(sheet, names, ())


def _rendered(subject: object, names: Sequence[str], hidden: Collection[str]) -> list[bytes]:
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    with (
        write_errors_named(Path(tempfile.gettempdir())),
        tempfile.TemporaryDirectory(prefix="fmdesk-") as name,
    ):
        folder = Path(name)
        with (folder / "request").open("wb") as request:  # Each write lets the window's thread have a turn.
            _Pickler(request).dump((subject, names, hidden))
        with subprocess.Popen(
            [sys.executable, "-P", "-m", "fmdesk.gui.render", name],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env=environment,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        ) as process:
            said = _last_words(process)
        if process.returncode == CANNOT_START:
            raise FmdeskError(said)
        if process.returncode:
            raise RuntimeError(f"the renderer ended with code {process.returncode}: {said}")
        return [(folder / one).read_bytes() for one in names]


def _last_words(process: subprocess.Popen[bytes]) -> str:
    try:
        while True:
            try:
                return process.communicate(timeout=_POLL_SECONDS)[1].decode(errors="replace").strip()
            except subprocess.TimeoutExpired:
                checkpoint()
    finally:
        process.kill()
        process.wait()


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: object) -> Any:
        """A shape's handle and the program's value, which may be huge or deep, are not needed to paint."""
        if isinstance(value, Shape) and len(value.points) > _MOST_POINTS_AT_ONCE:
            # In pieces, or the window would wait while the pickler grew and freed its table of every point.
            return _with_points, (replace(value, points=()), list(map(pickle.dumps, chunks(value.points))))
        return (_absent, ()) if value is ABSENT or isinstance(value, Node | Handle) else NotImplemented


def _with_points(shape: Shape, pieces: list[bytes]) -> Shape:
    return replace(shape, points=[point for piece in pieces for point in pickle.loads(piece)])


def _absent() -> object:
    return ABSENT
