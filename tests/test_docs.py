"""Runs the commands that the docs and `--help` show, and follows the docs' links."""

import gzip
import json
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from fmdesk.cli.commands import EXAMPLES, commands
from tests.authoring.lookalike import checkout
from tests.projects.repositories import BEFORE, BROKEN_PAIRS, FIX, commit, git, write
from tests.scoring.tasks import HALVING, write_rows
from tests.support import ROOT, doubling

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A failed check or a counterexample is the right answer from these.
MAY_EXIT_1 = ("run", "challenge")


def shown_commands(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    lines = (
        re.fullmatch(r"(?:fmdesk|python3 start\.py)\b(.*)", line) for line in "".join(blocks).splitlines()
    )
    return [words for line in lines if line and (words := shlex.split(line[1], comments=True)) != ["test"]]


SCRIPTS = {page.name: shown_commands(page) for page in PAGES if shown_commands(page)}
SCRIPTS["--help"] = [shlex.split(line) for examples in EXAMPLES.values() for line, _ in examples]


@pytest.fixture
def desk(tmp_path):
    """A folder with the files that the examples name."""
    shutil.copytree(ROOT / "cases", tmp_path / "cases")
    checkout(tmp_path / "QuixBugs", ["pairs"])
    (tmp_path / "HumanEval.jsonl.gz").write_bytes(gzip.compress(json.dumps(HALVING).encode()))
    (tmp_path / "mine.py").write_text("def solve(first, *rest):\n    return first\n")
    write_rows(tmp_path / "samples.jsonl", [{"task_id": HALVING["task_id"], "completion": "    return []"}])
    (tmp_path / "answers").mkdir()
    shutil.copy(tmp_path / "mine.py", tmp_path / "answers")
    (tmp_path / "old.py").write_text("def median(items):\n    return items[len(items) // 2]\n")
    (tmp_path / "new.py").write_text("def median(items):\n    return sorted(items)[len(items) // 2]\n")
    broken, other = (version.source for version in doubling("E-1").versions)
    exports = {
        "export": {"id": "E-1", "buggy": broken},
        "tasks": {"code": {"before": broken}, "tries": [other], "meta": {"key": "E-2"}},
    }
    for name, record in exports.items():
        (tmp_path / f"{name}.jsonl.gz").write_bytes(gzip.compress(json.dumps(record).encode()))
    git(tmp_path, "init", "-q")
    commit(tmp_path, BEFORE | {".gitignore": "/*\n!/src\n!/tests\n"})
    commit(tmp_path, FIX)
    write(tmp_path, {"src/shapes/pairs.py": BROKEN_PAIRS})
    return tmp_path


@pytest.mark.parametrize("source", SCRIPTS)
def test_the_commands_shown_work_in_order(desk, source):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    for words in SCRIPTS[source]:
        opens_window = not words or words[0] not in commands.commands
        line = [sys.executable, "-m", "fmdesk", *words, *(["--screenshot", "w.png"] if opens_window else [])]
        done = subprocess.run(line, cwd=desk, env=environment, capture_output=True, text=True, timeout=200)
        assert done.returncode in ((0, 1) if words[:1] and words[0] in MAY_EXIT_1 else (0,)), (
            words,
            done.stderr,
        )


def test_every_command_is_in_the_manual():
    manual = (ROOT / "docs" / "commands.md").read_text()
    names = [
        f"{name} {inner}".strip()
        for name, command in commands.commands.items()
        for inner in getattr(command, "commands", [""])
    ]
    assert [name for name in names if f"`{name}" not in manual] == ["window"]


def test_the_architecture_page_names_every_package():
    page = (ROOT / "docs" / "architecture.md").read_text()
    assert [
        path.parent.name for path in ROOT.glob("fmdesk/*/__init__.py") if f"`{path.parent.name}`" not in page
    ] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings]
