"""Builds cases for tests, and finds the sample files."""

import json
import subprocess
import textwrap
from pathlib import Path

import pytest

from fmdesk.formats.record import record_from_case
from fmdesk.model.case import OWN_VERSIONS, Case, Version, canonical_source, source_hash

ROOT = Path(__file__).resolve().parent.parent

CHECK = """\
def check(label, actual, expected):
    observations.append(dict(check=label, actual=actual, expected=expected, passed=actual == expected))
"""
REPORT = """\
print(json.dumps(dict(observations=observations, passed=all(x["passed"] for x in observations)), default=str))
raise SystemExit(0 if all(x["passed"] for x in observations) else 1)
"""


def shared(relative):
    path = ROOT.parent / "shared" / relative
    if not path.exists():
        pytest.skip(f"../shared/{relative} is not beside the checkout, and is not ours to ship")
    return path


def archive(name):
    """An original case by its file name, or by its id alone."""
    suffix = "" if Path(name).suffix else ".json" if name == "FA-87481" else ".txt"
    return shared(f"archive/{name}{suffix}")


def script(subject, harness, check=CHECK, report=REPORT):
    """A whole program in the archive's style. The subject starts on line 5."""
    head = '"""A test case."""\nimport json\nN = 1\nobservations = []'
    parts = (textwrap.dedent(part).strip("\n") for part in (head, subject, check, harness, report))
    return "\n".join(part for part in parts if part) + "\n"


def make_case(broken, attempt=None, fixed=None, *, id="T-1", **fields):
    """A case of whole scripts, with true hashes. `fields` are any others of Case."""
    given = zip(OWN_VERSIONS, (broken, attempt, fixed), strict=True)
    sources = {name: canonical_source(source) for name, source in given if source is not None}
    return Case(
        id, tuple(Version.script(name, text, source_hash(text)) for name, text in sources.items()), **fields
    )


def write_record(path, case):
    path.write_text(json.dumps(record_from_case(case), indent=2), encoding="utf-8")
    return path


def doubling(id, repaired=True, comment="", **fields):
    """A tiny case that verifies."""
    broken, fixed = (
        script(f"def solve(x):\n    return x {sign} x  # {comment}", "check('one', solve(N), 2 * N)")
        for sign in "-+"
    )
    return make_case(broken, None, fixed if repaired else None, id=id, **fields)


def write_lines(path, cases):
    with path.open("w") as file:
        file.writelines(json.dumps(record_from_case(case)) + "\n" for case in cases)
    return path


def live_processes():
    """The parent of each process that is not a zombie, by its id."""
    if not Path("/proc/self/stat").exists():
        listing = subprocess.check_output(["ps", "-axo", "pid=,state=,ppid=,comm="], text=True)
        rows = [line.split() for line in listing.splitlines()]
        return {int(row[0]): int(row[2]) for row in rows if row[1][0] != "Z" and row[-1] != "ps"}
    parents = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, parent = path.read_bytes().rpartition(b")")[2].split()[:2]
        except (OSError, ValueError):
            continue  # It ended while we were looking.
        if state != b"Z":
            parents[int(path.parent.name)] = int(parent)
    return parents


def descendants(pid):
    parents, found = live_processes(), [pid]
    for ancestor in found:
        found += [child for child, parent in parents.items() if parent == ancestor]
    return found[1:]


def processor_seconds(pid):
    """0 if it has ended."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return 0
    return sum(map(int, fields[11:13])) / 100
