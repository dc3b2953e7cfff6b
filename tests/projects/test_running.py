import os
import socket
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

import fmdesk
from fmdesk.child import scratch
from fmdesk.runner import process
from fmdesk.runner.checks import finished_runs
from fmdesk.runner.pool import Context, Pool
from tests.projects.repositories import BEFORE, FIX, MOVED, imported

KINDS = """
import unittest
import helping, numpy
import pytest
from shapes import area

SQUARE = [(1, 1), (3, 1), (3, 3), (1, 3)]

@pytest.mark.parametrize("size", [0, 2])
def test_sizes(size, corner):
    assert area([(corner, 1), (corner + size, 1), (corner + size, 3), (corner, 3)]) == 2 * size

def test_expected_first():
    assert 4 == area(SQUARE)

def test_approx():
    assert pytest.approx([4.0]) == [area(SQUARE)]

def test_less():
    assert 4.5 > area(SQUARE)

def test_not_in():
    assert 5 not in [area(SQUARE)]

def test_negated():
    assert not area(SQUARE) == 5

def test_after_a_caught_assert():
    with pytest.raises(AssertionError):
        assert 1 == 2
    assert area(SQUARE).is_integer() and area(SQUARE) % 2 == 0

def test_helper():
    helping.require_same(4, area(SQUARE))

def test_numpy():
    numpy.testing.assert_allclose(numpy.array([area(SQUARE)]), [4])

def test_raises():
    with pytest.raises(ZeroDivisionError):
        1 / (area(SQUARE) - 4)

def test_error():
    {4: "right"}[area(SQUARE)]

@pytest.fixture
def checked_afterwards():
    yield
    assert area(SQUARE) == 4

def test_teardown(checked_afterwards):
    print("hello")

@pytest.mark.skip(reason="not today")
def test_skipped(): pass

@pytest.mark.xfail(reason="known")
def test_xfailed(): 1 / 0

def test_never(): assert False

class Cases(unittest.TestCase):
    def test_equal(self):
        self.assertEqual(
            [4], [area(SQUARE)])

    def test_subtests(self):
        for ring, size in ((SQUARE, 4), ([], 0)):
            with self.subTest(size):
                self.assertEqual(area(ring), size)

    @unittest.expectedFailure
    def test_known(self):
        self.fail()
"""
HELPING = "def require_same(expected, result):\n    assert expected == result\n"
CONFTEST = "import pytest\n@pytest.fixture\ndef corner():\n    return 1\n"


def checks(case, version, **options):
    found = fmdesk.run(case, version=version, **options).to_json()["runs"][0]["checks"]
    return {one["label"].rpartition("::")[2]: one for one in found}


@pytest.fixture(scope="module")
def kinds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FMDESK_HOME", str(folder / "home"))
        settings = {"pytest.ini": "[pytest]\naddopts = -x --strict-config\nfilterwarnings = error\n"}
        made = imported(
            folder,
            BEFORE | settings,
            FIX | {"tests/test_area.py": KINDS, "conftest.py": CONFTEST, "tests/helping.py": HELPING},
        )
        return made, checks(made.path, "broken"), folder / "shapes"


def test_the_verdicts_are_those_of_plain_pytest(kinds):
    made, broken, folder = kinds
    command = [
        sys.executable,
        "-B",
        "-m",
        "pytest",
        "--maxfail=0",
        "-rA",
        "-p",
        "no:cacheprovider",
        "-o",
        "pythonpath=src",
    ]
    lines = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout.split("\n")
    passed = {line.split()[1] for line in lines if line.startswith("PASSED ")}
    assert passed == {*made.fail_to_pass, *made.pass_to_pass} and len(passed) == 15
    assert list(broken)[: len(made.fail_to_pass)] == [one.rpartition("::")[2] for one in made.fail_to_pass]
    rest = {
        name: broken[name]["status"] for name in ("test_skipped", "test_xfailed", "test_known", "test_never")
    }
    assert list(rest.values()) == ["skipped", "xfailed", "xfailed", "failed"]
    assert "test_never" in made.notes[0] and "not today" in broken["test_skipped"]["output"]
    assert fmdesk.verify(made.path).exit_code == 0
    assert fmdesk.run(made.path, version="fixed").runs[0].score == "15 / 16"


@pytest.mark.parametrize(
    ("name", "actual", "expected"),
    [
        ("test_sizes[2]", 5, 4),
        ("test_expected_first", 5, 4),
        ("test_approx", [5], [4]),
        ("test_less", 5, "something that is < 4.5"),
        ("test_not_in", [5], "something without 5"),
        ("test_helper", 5, 4),
        ("test_numpy", [5], [4]),
        ("test_teardown", 5, 4),
        ("test_equal", [5], [4]),
        ("test_subtests", 5, 4),
    ],
)
def test_values_come_from_the_failing_comparison(kinds, name, actual, expected):
    check = kinds[1][name]
    assert (check["status"], check["actual"], check["expected"]) == ("failed", actual, expected)


@pytest.mark.parametrize(
    ("name", "status", "error"),
    [
        ("test_negated", "failed", "assert not 5.0 == 5"),
        ("test_after_a_caught_assert", "failed", "assert"),
        ("test_raises", "failed", "DID NOT RAISE"),
        ("test_error", "error", "KeyError: 5.0"),
    ],
)
def test_a_failure_with_no_plain_comparison_claims_no_values(kinds, name, status, error):
    check = kinds[1][name]
    assert (check["status"], check["expected_known"]) == (status, False) and error in check["error"]


def test_the_commits_doctests_are_run_on_the_parents_code(tmp_path):
    fixed = 'def double(n):\n    """\n    >>> double(3)\n    6\n    """\n    return n + n\n'
    made = imported(tmp_path, {"twice.py": "def double(n):\n    return n * n\n"}, {"twice.py": fixed})
    assert made.fail_to_pass == ("twice.py::twice.double",)
    check = checks(made.path, "broken")["twice.double"]
    assert (check["actual"], check["expected"]) == ("9", "6")
    assert fmdesk.explain(made.path).line == 2
    (tmp_path / "cheat.py").write_text(fixed.replace("6", "9").replace("+", "*"))
    assert not fmdesk.run(made.path, with_=tmp_path / "cheat.py", version="cheat").passed


def test_a_test_that_hangs_or_kills_its_process_costs_only_itself(tmp_path):
    tests = """
        import flat
        def test_hang(): flat.count(3)
        def test_crash(): flat.leave()
        def test_last(): pass
    """
    broken = "import os\ndef count(n):\n    while n:\n        n -= 2\ndef leave():\n    os._exit(3)\n"
    fix = {"flat.py": broken.replace("-= 2", "-= 1").replace("os._exit(3)", "pass"), "test_flat.py": tests}
    made = imported(tmp_path, {"flat.py": broken}, fix, timeout=2)
    found = checks(made.path, "broken", timeout=1)
    assert [one["status"] for one in found.values()] == ["timeout", "crashed", "passed"]
    assert 'File "flat.py", line' in found["test_hang"]["traceback"]
    assert "does not leave the loop at line 3 of flat.py" in fmdesk.why(made.path, timeout=1).loops[0]


def test_a_project_that_pytest_itself_uses_is_the_bundled_one(tmp_path):
    source = (Path(pytest.__path__[0]).parent / "iniconfig").glob("*.py")
    files = {f"iniconfig/{path.name}": path.read_bytes() for path in source}
    fix = {
        "iniconfig/__init__.py": files["iniconfig/__init__.py"] + b"\nMENDED = True\n",
        "test_it.py": "import iniconfig\ndef test_it(): assert iniconfig.MENDED\n",
    }
    assert imported(tmp_path, files, fix).fail_to_pass == ("test_it.py::test_it",)


GUARDS = """
import os, pathlib, shutil, socket, sqlite3, subprocess, sys, tempfile
import pytest
OUTSIDE = pathlib.Path({outside!r})

def test_files(tmp_path):
    (tmp_path / "a").write_text("a")
    (tmp_path / "a").rename(tmp_path / "b")
    shutil.copyfile(tmp_path / "b", "beside")
    with tempfile.TemporaryDirectory() as folder, open(os.devnull, "w"):
        sqlite3.connect(folder + "/db").execute("create table t (a)")
def test_modes(tmp_path):
    shutil.copy2(__file__, tmp_path)
def test_read(): (OUTSIDE / "private").read_text()
def test_write(): (OUTSIDE / "new").write_text("x")
def test_truncate(): os.truncate(OUTSIDE / "private", 0)
def test_chmod(): (OUTSIDE / "private").chmod(0o777)
def test_touch(): os.utime(OUTSIDE / "private", (0, 0))
def test_remove(): (OUTSIDE / "private").unlink()
def test_link(): os.link(OUTSIDE / "private", "linked")
def test_symlink():
    os.symlink(OUTSIDE / "private", "pointer")
    open("pointer").read()
def test_old_mounts(): os.stat("/proc/self/exe") and os.chmod(OUTSIDE / "private", 0)
def test_siblings(): os.listdir("../..")
def test_connect(): socket.create_connection(("127.0.0.1", {port}))
def test_program(): subprocess.run([sys.executable, "-c", ""])
"""
FILLING = """
import time
def test_fill():
    for number in range(6):
        with open(f"big{number}", "wb") as file:
            for _ in range(100):
                file.write(bytes(1 << 20))
    time.sleep(5)
"""


@pytest.fixture(params=["mounted", "on the disk"])
def confined(request, tmp_path, monkeypatch):
    """The second is as on a system that allows no user namespaces."""
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    if request.param == "on the disk":
        (boot := tmp_path / "start" / "boot.py").parent.mkdir()
        boot.write_text(
            "import builtins, runpy\n"
            "def refuse(path, *more, real=open, **options):\n"
            "    return real('/' if path == '/proc/self/setgroups' else path, *more, **options)\n"
            f"builtins.open = refuse\nrunpy.run_path({str(process._BOOT)!r}, run_name='__main__')\n"
        )
        monkeypatch.setattr(process, "_BOOT", boot)
    elif subprocess.run(["unshare", "-Urm", "true"]).returncode:
        pytest.skip("this system allows no user namespaces")
    with Pool() as pool:
        if not pool.protection().confined:
            pytest.skip("this system cannot confine case code")
        yield Context(pool, seconds=30), request.param == "mounted"
    assert not list(temporary.iterdir())


def with_tests(tmp_path, text):
    case = imported(tmp_path).case
    names = [line[4:].partition("(")[0] for line in text.split("\n") if line.startswith("def test")]
    project = replace(case.project, tests=tuple(f"test_it.py::{name}" for name in names), fail_to_pass=())
    version = replace(
        case.versions[0], files=case.versions[0].tree.with_changes({"test_it.py": text.encode()})
    )
    return replace(case, project=project, versions=(version,))


def outcomes(context, case):
    (run,) = finished_runs(context, case, case.versions, [1])
    return {one.label.rpartition("::test_")[2]: one for one in run.outcomes}


@pytest.fixture
def guarded(tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "private").write_text("hush")
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield with_tests(tmp_path, GUARDS.format(outside=str(outside), port=server.getsockname()[1])), outside


def test_tests_write_to_their_scratch_folder_and_reach_nothing_else(guarded, confined):
    (case, outside), (context, is_mounted) = guarded, confined
    before = os.stat(outside / "private")
    found = outcomes(context, case)
    assert [name for name, one in found.items() if one.passed] == ["files", *["modes"] * is_mounted]
    assert (
        "confinement denied" in found["read"].failure.summary and "scratch" in found["write"].failure.summary
    )
    assert os.listdir(outside) == ["private"] and os.stat(outside / "private") == before


@pytest.fixture
def filling(tmp_path):
    return with_tests(tmp_path, FILLING)


@pytest.mark.slow
def test_the_scratch_folder_has_a_size(filling, confined):
    said = outcomes(confined[0], filling)["fill"].failure.summary
    assert ("No space left" if confined[1] else f"limit is {scratch.MOST_BYTES >> 20} MB") in said


def test_where_nothing_is_confined_a_project_is_a_strangers_code(tmp_path, monkeypatch):
    made = imported(tmp_path)
    monkeypatch.setenv("FMDESK_UNCONFINED", "1")
    with pytest.raises(fmdesk.FmdeskError, match="--trust"):
        fmdesk.run(made.path)
    assert checks(made.path, "broken", trust=True)[MOVED.rpartition("::")[2]]["actual"] == 5


def test_a_slow_example_does_not_fail_a_property(tmp_path):
    tests = """
        import time
        from hypothesis import given, strategies
        @given(strategies.booleans())
        def test_slow(flag):
            time.sleep(0.4)
    """
    made = imported(tmp_path, BEFORE, FIX | {"tests/test_slow.py": tests})
    assert "tests/test_slow.py::test_slow" in made.pass_to_pass
