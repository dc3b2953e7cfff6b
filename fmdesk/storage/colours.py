"""The shipped colours, which the window and the findings page share."""

import json

from fmdesk.model.case import Case
from fmdesk.storage.shipped import shipped_folder

LIGHT, DARK = "light", "dark"
_CANDIDATE_COLOURS = 6


def theme_colours(theme: str) -> dict[str, str]:
    colours: dict[str, str] = json.loads(
        (shipped_folder("resources") / "themes" / f"{theme}.json").read_bytes()
    )
    return colours


def version_colour(case: Case, name: str) -> str:
    """The name of the colour that a version has everywhere."""
    candidates = [version.name for version in case.versions if version.candidate]
    return f"candidate{candidates.index(name) % _CANDIDATE_COLOURS}" if name in candidates else name
