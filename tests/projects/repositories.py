"""Small git repositories, and cases made from them."""

import os
import subprocess
import textwrap

import fmdesk

_GIT = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]

AREA = """
from .pairs import edges


def area(ring):
    total = 0
    for (x1, y1), (x2, y2) in edges(ring):
        total += x1 * y2 - x2 * y1
    return abs(total) / 2
"""
BROKEN_PAIRS = """
def edges(ring):
    following = ring[1:]
    return list(zip(ring, following))
"""
FIXED_PAIRS = BROKEN_PAIRS.replace("ring[1:]", "ring[1:] + ring[:1]")
OLD_TESTS = """
from shapes import area


def test_at_the_origin():
    assert area([(0, 0), (2, 0), (2, 2), (0, 2)]) == 4
"""
NEW_TESTS = f"""{OLD_TESTS}

def test_moved():
    assert area([(1, 1), (3, 1), (3, 3), (1, 3)]) == 4
"""
BEFORE = {
    "src/shapes/__init__.py": AREA,
    "src/shapes/pairs.py": BROKEN_PAIRS,
    "tests/test_area.py": OLD_TESTS,
}
FIX = {"src/shapes/pairs.py": FIXED_PAIRS, "tests/test_area.py": NEW_TESTS}
MOVED, AT_THE_ORIGIN = (f"tests/test_area.py::test_{name}" for name in ("moved", "at_the_origin"))


def git(folder, *arguments):
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    done = subprocess.run([*_GIT, *arguments], cwd=folder, env=environment, check=True, capture_output=True)
    return done.stdout.decode().strip()


def write(folder, files):
    """Text is dedented, and loses its first line break. None deletes a file."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.unlink()
        elif isinstance(content, bytes):
            path.write_bytes(content)
        else:
            path.write_bytes(textwrap.dedent(content).removeprefix("\n").encode())


def commit(folder, files, message="Change something"):
    write(folder, files)
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", message)
    return git(folder, "rev-parse", "HEAD")


def repository(folder, *commits):
    """With a commit for each dict of files. By default, a polygon's area that forgets the closing edge."""
    folder.mkdir(parents=True)
    git(folder, "init", "-q", "-b", "main")
    for number, files in enumerate(commits or (BEFORE, FIX)):
        commit(folder, files, "Close the ring" if number else "Begin")
    return folder


def imported(tmp_path, *commits, arguments=(), **options):
    """The result of importing the last commit, to `bug.zip`."""
    folder = repository(tmp_path / "shapes", *commits)
    return fmdesk.import_git(folder, arguments, commit="HEAD", output=tmp_path / "bug.zip", **options)
