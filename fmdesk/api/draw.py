"""`draw`: one version's picture of one fixture."""

import base64
import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from fmdesk.api.common import new_context, open_case
from fmdesk.api.drawing import READ, Painter, draw_sides
from fmdesk.api.engine import DEFAULT_SECONDS
from fmdesk.api.keywords import Arguments, BadKeyword, CaseLike, PathLike, Paths, Seconds, operation
from fmdesk.api.outputs import check_output, has_seal, save, sealed
from fmdesk.api.rendering import Figure, render
from fmdesk.api.result import Line, Result
from fmdesk.api.running import inspect
from fmdesk.api.stepping import step_number
from fmdesk.formats.write import picture_kind
from fmdesk.geometry.stated import parse
from fmdesk.model.case import BROKEN, Case, Version
from fmdesk.model.errors import FmdeskError, FormatError
from fmdesk.model.shape import Picture
from fmdesk.scenes.catalogue import SCENES, picture_json
from fmdesk.scenes.readings import misreading
from fmdesk.storage.case_store import PICTURE, CaseStore
from fmdesk.storage.shipped import LIGHT, version_colour
from fmdesk.values.text import shorten

_SEAL = "drawing"


@dataclass(frozen=True, repr=False)
class Drawn(Result):
    case: Case
    version: Version
    fixture: str
    picture: Picture
    error: str
    """Why the fixture gave no result, if it did not."""
    path: Path | None

    @cached_property
    def png(self) -> bytes:
        return self._rendered(".png")

    @cached_property
    def svg(self) -> bytes:
        return self._rendered(".svg")

    def document(self) -> dict[str, Any]:
        return picture_json(self.picture) | ({"error": self.error} if self.error else {})

    def blocks(self) -> Iterator[Line]:
        picture = self.picture
        yield Line(f"{self.fixture}, {self.version.name}: {picture.scene}", bold=True)
        yield from map(Line, filter(None, (self.error, picture.caption, *picture.notes)))
        roles = Counter(shape.role for shape in picture.shapes)
        shapes = ", ".join(f"{count} {role}" for role, count in roles.items())
        yield Line(f"Wrote {self.path}" if self.path else f"Shapes: {shapes}")

    def _repr_png_(self) -> bytes:
        return self.png

    def _repr_html_(self) -> str:
        source = f"data:image/png;base64,{base64.b64encode(self.png).decode()}"
        return f'<img src="{source}" alt="The picture" width="720">{super()._repr_html_()}'

    def _rendered(self, kind: str) -> bytes:
        picture, version = self.picture, self.version
        parts = (self.case.id, version.title, shorten(self.fixture, 80), picture.caption, *picture.notes)
        figure = Figure(picture, " · ".join(filter(None, parts)), version_colour(self.case, version.name))
        return sealed(render([figure], [LIGHT + kind])[0], _SEAL)


@operation
def draw(
    case: CaseLike,
    *,
    version: str = BROKEN,
    variant: int | str | None = None,
    fixture: int | str | None = None,
    input: Arguments | None = None,
    step: int | None = None,
    scene: str | None = None,
    variable: str = "",
    read: str | Sequence[str] = (),
    output: PathLike | None = None,
    force: bool = False,
    with_: Paths = (),
    timeout: Seconds = DEFAULT_SECONDS,
    python: PathLike | None = None,
    trust: bool = False,
) -> Drawn:
    """Draw a fixture from the program's own values, at its end or at `step`. It needs no display.

    `scene` and `variable` override the guess, and `read` says how to read variables, each as in
    "circles=circle:id,x,y,r". `output` is a .png or .svg to write. The result shows as a
    picture in a notebook, and has the image as `png` and `svg`.
    """
    path = Path(output) if output else None
    if path:
        picture_kind(path)
        check_output(path, force, has_seal(_SEAL))
    if scene and scene not in SCENES:
        raise BadKeyword("scene", f"no scene {scene!r}; choose from {', '.join(SCENES)}")
    readings = dict(map(_reading, [read] if isinstance(read, str) else read))
    context = new_context(python, timeout, trust)
    case = open_case(context, case, with_, named=[version])
    (side,) = inspect(context, case, [case.version(version)], variant, fixture, input)
    state, snapshot = side.state(context), None
    if step is not None:
        recording = side.recording(context)
        snapshot = recording.snapshot(step_number(case, recording, step))
    choices = {"scene": scene or "", "variable": variable} | {
        READ + name: text for name, text in readings.items()
    }
    with contextlib.suppress(FmdeskError):  # A damaged store must not cost the picture.
        saved = CaseStore(case).texts(PICTURE)
        choices = {key: text for key, text in saved.items() if key.startswith(READ)} | choices
    painter = Painter(case, [(side.version, state)], side.target.earlier, choices, side.target.variant)
    drawing = draw_sides(context, painter, [snapshot])
    (final,), (shown,) = drawing.finals, drawing.shown
    assert final
    assert shown
    for name, text in readings.items():
        if problem := misreading(final, name, text) and misreading(shown, name, text):
            raise BadKeyword("read", problem)
    if variable and variable not in drawing.variables:
        names = dict.fromkeys([*drawing.variables, *SCENES[drawing.scene].variables(shown)])
        if variable not in names:
            offer = f"choose from {', '.join(names)}" if names else "it has none to choose from"
            raise BadKeyword("variable", f"no variable {variable!r} for the {drawing.scene} scene; {offer}")
    picture, failure = drawing.pictures[0], state.outcome.failure
    assert picture
    label = f"{side.label}, {state.function}" if case.project and state.function else side.label
    result = Drawn(case, side.version, label, picture, failure.summary if failure else "", path)
    if path:
        save(path, result.png if picture_kind(path) == ".png" else result.svg, force, has_seal(_SEAL))
    return result


def _reading(text: str) -> tuple[str, str]:
    name, equals, layout = text.rpartition("=")
    try:
        if not (equals and name.strip()):
            raise FormatError("give NAME=LAYOUT, such as circles=circle:id,x,y,r")
        parse(layout)
    except FormatError as error:
        raise BadKeyword("read", f"{text!r}: {error}") from error
    return name.strip().replace('"', "'"), layout
