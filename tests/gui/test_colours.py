"""The themes, as people with each kind of colour blindness see them."""

import itertools
import json

import numpy as np
import pytest

from fmdesk.storage.shipped import shipped_folder

# On linear RGB, at full severity (Machado, Oliveira and Fernandes, 2009).
SIGHTS = {
    "usual": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
CANDIDATES = [f"candidate{number}" for number in range(6)]
MAIN = ["broken", "attempt", "fixed", "expected", "differs"]
SIDE_BY_SIDE = [
    *itertools.combinations(MAIN, 2),
    *itertools.product(CANDIDATES, ["broken", "expected", "differs"]),
    ("good", "bad"),
]
TEXT = ["ink", "muted", "good", "bad", *MAIN, *CANDIDATES]
CLEARLY_APART = 18
"""In CIELAB, where about 2 can just be noticed."""

THEMES = {
    path.stem: json.loads(path.read_text()) for path in (shipped_folder("resources") / "themes").iterdir()
}


def linear(colour):
    parts = np.array(list(bytes.fromhex(colour[1:]))) / 255
    return np.where(parts <= 0.04045, parts / 12.92, ((parts + 0.055) / 1.055) ** 2.4)


def lab(colour, sight):
    ratios = TO_XYZ @ np.clip(SIGHTS[sight] @ linear(colour), 0, 1) / TO_XYZ.sum(axis=1)
    x, y, z = np.where(ratios > 0.008856, np.cbrt(ratios), 7.787 * ratios + 16 / 116)
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def distance(first, second, sight):
    return np.linalg.norm(lab(first, sight) - lab(second, sight))


def contrast(first, second):
    darker, lighter = sorted(TO_XYZ[1] @ linear(colour) + 0.05 for colour in (first, second))
    return lighter / darker


def test_the_simulation_confuses_what_people_do():
    assert distance("#b9500a", "#6b7a00", "deuteranopia") < 8 < 50 < distance("#b9500a", "#6b7a00", "usual")


@pytest.mark.parametrize("sight", SIGHTS)
@pytest.mark.parametrize("theme", THEMES)
def test_colours_that_stand_side_by_side_stay_apart(theme, sight):
    colours = THEMES[theme]
    assert [(a, b) for a, b in SIDE_BY_SIDE if distance(colours[a], colours[b], sight) < CLEARLY_APART] == []


@pytest.mark.parametrize("theme", THEMES)
def test_text_has_enough_contrast(theme):
    colours = THEMES[theme]
    assert [name for name in TEXT if contrast(colours[name], colours["base"]) < 4.5] == []
