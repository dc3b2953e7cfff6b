"""The cases and colours that ship with the product."""

import json
from dataclasses import replace
from pathlib import Path

from fmdesk.formats.record import case_from_record
from fmdesk.model.case import Case

_PACKAGE = Path(__file__).resolve().parent.parent


def shipped_folder(name: str) -> Path:
    """`cases` or `resources`: inside the package when it is installed, and beside it in a checkout."""
    return _PACKAGE / name if (_PACKAGE / name).is_dir() else _PACKAGE.parent / name


def shipped_paths() -> list[Path]:
    return sorted(shipped_folder("cases").glob("*.json"))


def shipped_cases() -> list[Case]:
    """They are plain records, so every start is spared working out their form."""
    return [
        replace(case_from_record(json.loads(path.read_bytes()), path.stem), origin=str(path))
        for path in shipped_paths()
    ]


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
