import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import fmdesk
from fmdesk.api.projects import recent_commits
from fmdesk.model.project import source_files
from fmdesk.storage.interpreters import chosen_interpreter
from tests.projects.repositories import (
    AREA,
    AT_THE_ORIGIN,
    BEFORE,
    BROKEN_PAIRS,
    FIX,
    FIXED_PAIRS,
    MOVED,
    NEW_TESTS,
    commit,
    git,
    imported,
    repository,
    write,
)


def contents(folder):
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()
    }


def refusal(tmp_path, *commits, **options):
    with pytest.raises(fmdesk.FmdeskError) as raised:
        imported(tmp_path, *commits, **options)
    assert not (tmp_path / "bug.zip").exists()
    return str(raised.value)


def test_the_command_makes_a_case_that_opens_without_the_repository(tmp_path):
    folder = repository(tmp_path / "shapes")
    before = contents(folder)
    line = [
        "import",
        "git",
        ".",
        "--commit",
        "HEAD",
        "-o",
        "../bug.zip",
        "--json",
        "--",
        "./tests/test_area.py",
    ]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, "-m", "fmdesk", *line], cwd=folder, env=environment, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    told = json.loads(done.stdout)
    assert (told["fail_to_pass"], told["pass_to_pass"]) == ([MOVED], [AT_THE_ORIGIN])
    assert told["id"] == f"shapes-{git(folder, 'rev-parse', 'HEAD')[:7]}"
    assert contents(folder) == before
    shutil.rmtree(folder)
    broken, fixed = fmdesk.run(tmp_path / "bug.zip").to_json()["runs"]
    assert [(one["label"], one["status"]) for one in broken["checks"]] == [
        (MOVED, "failed"),
        (AT_THE_ORIGIN, "passed"),
    ]
    assert (broken["checks"][0]["actual"], broken["checks"][0]["expected"]) == (5, 4)
    assert [one["status"] for one in fixed["checks"]] == ["passed", "passed"]


def test_a_bare_repository_and_two_revisions(tmp_path):
    folder = repository(tmp_path / "shapes", BEFORE, FIX, {"README": "Shapes"})
    git(tmp_path, "clone", "-q", "--bare", "shapes", "shapes.git")
    made = fmdesk.import_git(
        tmp_path / "shapes.git", broken="HEAD~2", fixed="main", output=tmp_path / "bug.zip"
    )
    assert made.fail_to_pass == (MOVED,) and made.case.id.startswith("shapes-")
    assert [one.subject for one in recent_commits(folder).commits] == ["Close the ring"] * 2
    with pytest.raises(fmdesk.FmdeskError, match="bare, and has no working tree"):
        fmdesk.import_git(tmp_path / "shapes.git", broken="HEAD", output=tmp_path / "other.zip")


def test_the_working_tree_leaves_out_what_git_ignores_and_names_what_it_does_not_track(tmp_path):
    folder = repository(tmp_path / "shapes", BEFORE | {".gitignore": "*.key\n"})
    stray = {
        "secret.key": "hush",
        "env2/pyvenv.cfg": "",
        "env2/lib/big.py": "",
        "tests/__pycache__/x.pyc": "",
    }
    write(folder, {"src/shapes/pairs.py": FIXED_PAIRS, "tests/test_new.py": NEW_TESTS, **stray})
    before = contents(folder)
    made = fmdesk.import_git(folder, broken="HEAD", output=tmp_path / "bug.zip")
    assert contents(folder) == before
    assert made.fail_to_pass == ("tests/test_new.py::test_moved",)
    assert made.untracked == ["tests/test_new.py"] and "tests/test_new.py" in made.complaints[0]
    assert not [name for name in zipfile.ZipFile(made.path).namelist() if name.endswith(tuple(stray))]


def test_a_change_that_breaks_a_test(tmp_path):
    folder = repository(tmp_path / "shapes")
    write(folder, {"src/shapes/pairs.py": BROKEN_PAIRS})
    with pytest.raises(fmdesk.FmdeskError, match=r"breaks .*test_moved.* --broken \. --fixed \w{10}"):
        fmdesk.import_git(folder, broken="HEAD", output=tmp_path / "bug.zip")
    made = fmdesk.import_git(folder, broken=".", fixed="HEAD", output=folder / "bug.zip")
    assert made.fail_to_pass == (MOVED,)
    assert fmdesk.import_git(folder, fixed="HEAD", output=folder / "bug.zip", force=True).untracked == []


def test_other_line_ends_in_the_working_tree_are_no_change(tmp_path):
    folder = repository(tmp_path / "shapes", BEFORE)
    write(folder, FIX)
    for path in folder.rglob("*.py"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    broken, fixed = fmdesk.import_git(folder, broken="HEAD", output=tmp_path / "bug.zip").case.versions
    assert broken.tree.changed(fixed.tree) == ["src/shapes/pairs.py"]


def test_only_the_touched_tests_are_taken_unless_they_tell_nothing(tmp_path):
    other = {"tests/test_other.py": "def test_other(): pass\n"}
    assert imported(tmp_path / "a", BEFORE | other, FIX).pass_to_pass == (AT_THE_ORIGIN,)
    other |= {"bench/test_old.py": "import absent\n"}
    made = imported(tmp_path / "b", BEFORE | other | {"tests/test_area.py": NEW_TESTS}, FIX)
    assert made.fail_to_pass == (MOVED,) and "tests/test_other.py::test_other" in made.pass_to_pass
    assert "cannot collect bench/test_old.py, so those tests are left out" in made.notes[0]


def test_both_versions_get_the_commits_data_and_their_own_package_files(tmp_path):
    test = "import pack\ndef test_same():\n    assert pack.WORD == open('data/word').read()\n"
    module = "import pathlib\nWORD = pathlib.Path(__file__).with_name('word').read_text()\n"
    before = {"pack/__init__.py": module, "pack/word": "old", "data/word": "old", "test_it.py": test}
    made = imported(tmp_path, before, {"pack/word": "new", "data/word": "new"})
    (check,) = fmdesk.run(made.path, version="broken").to_json()["runs"][0]["checks"]
    assert (check["actual"], check["expected"]) == ("old", "new")


def test_a_link_becomes_a_copy_unless_it_leads_outside(tmp_path):
    folder = repository(tmp_path / "shapes", BEFORE)
    (tmp_path / "private").write_text("hush")
    (folder / "inside").symlink_to("tests")
    (folder / "outside").symlink_to(tmp_path / "private")
    commit(folder, FIX)
    for options in ({"commit": "HEAD"}, {"broken": "HEAD~"}):
        made = fmdesk.import_git(folder, "tests", output=tmp_path / "bug.zip", force=True, **options)
        files = made.case.versions[0].files
        assert files["inside/test_area.py"] == files["tests/test_area.py"] and "outside" not in files
        assert made.notes == ["It leaves out outside, which is a link to no file of the project"]


def test_a_version_file_that_the_build_writes_gets_a_stand_in(tmp_path):
    start = {"src/shapes/__init__.py": "from ._version import __version__" + BEFORE["src/shapes/__init__.py"]}
    made = imported(tmp_path, BEFORE | start, FIX)
    assert made.fail_to_pass == (MOVED,) and "src/shapes/_version.py" in made.notes[0]


def test_so_does_the_projects_own_metadata(tmp_path):
    start = "import importlib.metadata\nimportlib.metadata.version('Plane-Shapes')" + AREA
    settings = "[project]\nname = 'plane.shapes'\n"
    made = imported(tmp_path, BEFORE | {"src/shapes/__init__.py": start, "pyproject.toml": settings}, FIX)
    assert made.fail_to_pass == (MOVED,) and "dist-info" in made.notes[0]


def test_a_name_that_only_the_fix_has_fails_that_file_alone(tmp_path):
    fix = {
        "src/shapes/pairs.py": BROKEN_PAIRS + "\n\ndef count(ring):\n    return len(ring)\n",
        "tests/test_count.py": "from shapes.pairs import count\ndef test_count():\n    count([])\n",
    }
    made = imported(tmp_path, BEFORE, fix, arguments=["tests/test_count.py::test_count", AT_THE_ORIGIN])
    assert (made.fail_to_pass, made.pass_to_pass) == (("tests/test_count.py::test_count",), (AT_THE_ORIGIN,))
    assert (
        "cannot collect tests/test_count.py" in made.notes[0]
        and "cannot import name 'count'" in made.notes[0]
    )
    assert fmdesk.verify(made.path).exit_code == 0
    told = fmdesk.explain(made.path)
    assert told.file == "src/shapes/pairs.py" and "def count" in told.explanation


@pytest.mark.parametrize(
    ("fix", "said"),
    [
        (
            FIX | {"tests/test_area.py": "import no_such_package.part\n"},
            r"package `no_such_package`.*--python",
        ),
        (FIX | {"tests/conftest.py": "import no_such_package\n"}, r"package `no_such_package`.*--python"),
        (
            FIX | {"tests/test_area.py": "def test(:\n"},
            r"cannot collect tests/test_area.py.*SyntaxError.*other tests",
        ),
        (
            FIX | {"tests/test_area.py": "import shapes._fast\n", "src/shapes/_fast.c": ""},
            "_fast.c.*compiled extension",
        ),
        ({"src/shapes/_fast.pyx": "", "tests/test_area.py": NEW_TESTS}, "_fast.pyx.*compiled extension"),
        (FIX | {"pytest.ini": "[pytest]\naddopts = --no-such-option\n"}, "--no-such-option.*plugin"),
        ({"tests/test_area.py": NEW_TESTS}, "only tests or data differ"),
        ({"src/shapes/pairs.py": FIXED_PAIRS}, "no test fails before.*none of 1 test fails.*add one"),
        (FIX | {"tests/test_area.py": "def test(): 1 / 0\n"}, "1 fail on both sides.*ZeroDivisionError"),
        (
            FIX | {"tests/test_area.py": "import pytest\npytest.importorskip('absent')\n"},
            "finds no tests.*absent",
        ),
        (FIX | {"tests/test_area.py": "def test(mocker): pass\n"}, "No fixture is called 'mocker'.*plugin"),
        ({}, "the two sides are the same"),
    ],
)
def test_a_commit_that_makes_no_case_says_why_and_what_to_do(tmp_path, fix, said):
    with pytest.raises(fmdesk.FmdeskError, match=said):
        imported(tmp_path, BEFORE, fix)
    assert not (tmp_path / "bug.zip").exists()


def test_a_first_commit_a_merge_and_wrong_names(tmp_path):
    assert "is the first commit" in refusal(tmp_path / "a", BEFORE)
    assert "tests/absent.py" in refusal(tmp_path / "b", arguments=["tests/absent.py"])
    folder = repository(tmp_path / "shapes", BEFORE)
    git(folder, "checkout", "-q", "-b", "side")
    commit(folder, FIX)
    git(folder, "checkout", "-q", "main")
    git(folder, "merge", "-q", "--no-ff", "--no-edit", "side")
    git(tmp_path, "clone", "-q", "--depth", "1", "-b", "side", folder.as_uri(), "shallow")
    for place, name, said in [
        (folder, "HEAD", r"is a merge.*--broken \w+\^1 --fixed"),
        (folder, "--all", "no commit '--all'"),
        (tmp_path / "shallow", "HEAD", "shallow clone.*git fetch"),
        (tmp_path, "HEAD", "not a git repository"),
    ]:
        with pytest.raises(fmdesk.FmdeskError, match=said):
            fmdesk.import_git(place, commit=name, output=tmp_path / "bug.zip")


def environment(folder, installed=None):
    """A virtual environment that has this one's pytest, and perhaps more."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (packages,) = folder.glob("lib/python*/site-packages")
    for path in Path(pytest.__path__[0]).parent.iterdir():
        if path.name.partition("-")[0] in (
            "pytest",
            "_pytest",
            "pluggy",
            "iniconfig",
            "packaging",
            "pygments",
            "py.py",
        ):
            (packages / path.name).symlink_to(path)
    write(packages, installed or {})
    return str(folder / "bin" / "python")


def test_the_projects_environment_runs_the_bundled_source_and_is_remembered(tmp_path, monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    folder = repository(tmp_path / "shapes", BEFORE, FIX | {"tests/conftest.py": "import only_here\n"})
    python = environment(
        folder / ".venv", {"only_here.py": "", "shapes/__init__.py": "area = lambda ring: 4\n"}
    )
    made = fmdesk.import_git(folder, commit="HEAD", output=tmp_path / "bug.zip")
    assert (made.python, made.fail_to_pass) == (python, (MOVED,))
    assert python not in json.dumps(fmdesk.show(made.path).to_json())
    assert fmdesk.run(made.path, version="fixed").passed
    monkeypatch.setenv("FMDESK_HOME", str(tmp_path / "another user"))
    with pytest.raises(fmdesk.FmdeskError, match="package `only_here`"):
        fmdesk.run(made.path, version="fixed")
    monkeypatch.setenv("VIRTUAL_ENV", str(folder / ".venv"))
    assert chosen_interpreter(made.case) == python


def test_an_environment_that_came_with_the_repository_is_not_started(tmp_path, monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    folder = repository(tmp_path / "shapes", BEFORE)
    write(folder, {".venv/pyvenv.cfg": "", ".venv/bin/python": f"#!/bin/sh\ntouch {tmp_path}/started\n"})
    (folder / ".venv/bin/python").chmod(0o755)
    commit(folder, FIX)
    assert fmdesk.import_git(folder, commit="HEAD", output=tmp_path / "bug.zip").python == sys.executable
    assert not (tmp_path / "started").exists()


def test_an_interpreter_without_pytest(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    assert "package `pytest`" in refusal(tmp_path, python=tmp_path / "bare/bin/python")


def test_which_files_are_source():
    source = {
        "flat.py",
        "setup.py",
        "p/__init__.py",
        "p/table.json",
        "p/testing/__init__.py",
        "p/test/__init__.py",
    }
    tests = {
        "conftest.py",
        "flat_test.py",
        "p/tests/data.py",
        "test/helper.py",
        "testing/test_a.py",
        "testing/b.py",
    }
    rest = {"checks.py", "pyproject.toml", "data/points.csv", "README.md"}
    assert source_files(source | tests | rest, ["checks.py::test_one"]) == source
