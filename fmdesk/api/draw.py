"""`draw`: one version's picture of one fixture."""

import base64
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from fmdesk.api.common import new_context, open_case
from fmdesk.api.drawing import Drawing, Painter, draw_sides
from fmdesk.api.engine import DEFAULT_SECONDS
from fmdesk.api.keywords import Arguments, BadKeyword, CaseLike, PathLike, Paths, Seconds, operation
from fmdesk.api.outputs import check_output, has_seal, save, sealed
from fmdesk.api.rendering import Figure, render
from fmdesk.api.result import Line, Result
from fmdesk.api.running import inspect, step_number
from fmdesk.formats.write import picture_kind
from fmdesk.model.case import BROKEN, Case, Version
from fmdesk.model.shape import Picture
from fmdesk.scenes.catalogue import SCENES
from fmdesk.scenes.gather import sibling_evidence
from fmdesk.scenes.shape_json import picture_json
from fmdesk.storage.shipped import LIGHT, version_colour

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
        parts = (self.case.id, version.title, self.fixture, picture.caption, *picture.notes)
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
    output: PathLike | None = None,
    force: bool = False,
    with_: Paths = (),
    timeout: Seconds = DEFAULT_SECONDS,
    python: PathLike | None = None,
    trust: bool = False,
) -> Drawn:
    """Draw a fixture from the program's own values, at its end or at `step`. It needs no display.

    `scene` and `variable` override the guess. `output` is a .png or .svg to write. The result shows as a
    picture in a notebook, and has the image as `png` and `svg`.
    """
    path = Path(output) if output else None
    if path:
        picture_kind(path)
        check_output(path, force, has_seal(_SEAL))
    if scene and scene not in SCENES:
        raise BadKeyword("scene", f"no scene {scene!r}; choose from {', '.join(SCENES)}")
    context = new_context(python, timeout, trust)
    case = open_case(context, case, with_, named=[version])
    (side,) = inspect(context, case, [case.version(version)], variant, fixture, input)
    state, snapshot = side.state(context), None
    if step is not None:
        recording = side.recording(context)
        snapshot = recording.snapshot(step_number(case, recording, step))
    painter = Painter(case, [(side.version, state), (side.version, None)], scene or "", variable)
    drawing = draw_sides(
        painter, [snapshot, None], sibling_evidence(case, side.target.earlier), False, Drawing()
    )
    if variable and variable not in drawing.variables:
        midway = painter.evidence(0, snapshot)
        names = dict.fromkeys(
            [*drawing.variables, *(SCENES[drawing.scene].variables(midway) if midway else ())]
        )
        if variable not in names:
            choices = f"choose from {', '.join(names)}" if names else "it has none to choose from"
            raise BadKeyword("variable", f"no variable {variable!r} for the {drawing.scene} scene; {choices}")
    picture, failure = drawing.pictures[0], state.outcome.failure
    assert picture
    result = Drawn(case, side.version, side.label, picture, failure.summary if failure else "", path)
    if path:
        save(path, result.png if picture_kind(path) == ".png" else result.svg, force, has_seal(_SEAL))
    return result
