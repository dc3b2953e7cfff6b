"""The benchmarks' inputs: sample files if they are beside the checkout, and otherwise generated stand-ins."""

import gzip
import json
import math
import random

from fmdesk.formats.read import read_case
from fmdesk.storage.shipped import shipped_folder
from tests.support import ROOT

SAMPLES = ROOT.parent / "shared"
QUADTREE, SPIKES, SIGNALS = "FA-87481.json", "FA-70801.txt", "FA-68296.txt"
_MODELLED_ON = {QUADTREE: "FD-001", SPIKES: "FD-002", SIGNALS: "FD-003"}


def case_path(name):
    """An archive case, or the shipped one that follows it."""
    path = SAMPLES / "archive" / name
    return path if path.exists() else shipped_folder("cases") / f"{_MODELLED_ON[name]}.json"


def archive_cases():
    return [read_case(case_path(name)) for name in _MODELLED_ON]


def coastline():
    """The arguments for a closed ring of 81,532 vertices with whole coordinates."""
    path = SAMPLES / "geometry" / "coastline.json.gz"
    if path.exists():
        return json.loads(gzip.decompress(path.read_bytes()))
    chance, count, ring = random.Random(0), 81_531, []
    for index in range(count):
        angle = math.tau * index / count
        radius = 4e6 + 6e5 * math.sin(7 * angle) + 1e5 * math.sin(131 * angle) + chance.uniform(0, 3000)
        ring.append([round(1e7 + radius * math.cos(angle)), round(7e6 + radius * math.sin(angle))])
    return [[*ring, ring[0]]]


def boxes(count):
    """The arguments for a quadtree of so many small boxes, scattered over its square."""
    path = SAMPLES / "geometry" / "boxes-80.json"
    rows, *settings = json.loads(path.read_text()) if path.exists() else ([], 2, 5, [1, 1, 4, 4])
    chance = random.Random(0)
    for number in range(len(rows), count):
        x, y = chance.uniform(0, 15.9), chance.uniform(0, 15.9)
        rows.append([number, x, y, x + 0.1, y + 0.1])
    return [rows, *settings]


def definitions(version):
    """A script down to its harness."""
    return version.source[: version.source.index("\ndef check(") + 1]
