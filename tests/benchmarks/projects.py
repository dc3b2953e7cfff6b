"""A project's tests beside plain pytest: `python -m tests.benchmarks.projects [CASE.zip... [--python PATH]]`

With no cases, it generates projects of two sizes.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import fmdesk
from fmdesk.model.project import import_folders, source_files
from tests.projects.repositories import BEFORE, FIX, imported, write
from tests.support import ROOT

REPEATS = 3


def generated(folder, count):
    test = "def test_{0}():\n    assert area([(0, 0), ({0}, 0), ({0}, 2), (0, 2)]) == 2 * {0}\n"
    files = {
        f"tests/test_{part}.py": "from shapes import area\n" + "".join(map(test.format, range(100)))
        for part in range(count // 100)
    }
    return imported(folder / str(count), BEFORE | files, FIX, arguments=["tests"]).path


def timed(job):
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def compare(path, python, folder):
    """pytest's first run in a checkout compiles the project, as each of ours does. Its second does not."""
    case, rows = fmdesk.load(path), []
    files = case.version("fixed").tree.data
    folders = import_folders(source_files(files, case.project.arguments))
    environment = {name: one for name, one in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}

    def start(*line, **options):
        assert b" passed" in b" " + subprocess.run(line, capture_output=True, **options).stdout.replace(
            b"\n", b" "
        )

    for _ in range(REPEATS):
        write(checkout := Path(tempfile.mkdtemp(dir=folder)), files)
        paths = {"PYTHONPATH": os.pathsep.join(str(checkout / one) for one in folders)}
        plain = (python, "-m", "pytest", "-q", *case.project.arguments)
        command = (sys.executable, "-m", "fmdesk", "run", path, "--version", "fixed", "--python", python)
        jobs = [
            lambda: fmdesk.run(case, version="fixed", python=python),
            lambda command=command: start(*command, cwd=ROOT, env=environment),
            *[lambda plain=plain, at=checkout, paths=paths: start(*plain, cwd=at, env=environment | paths)]
            * 2,
        ]
        rows.append(list(map(timed, jobs)))
    run, whole, first, second = map(median, zip(*rows, strict=True))
    print(
        f"{Path(path).stem}, {len(case.project.tests):,} tests: a run {run:.2f} s, "
        f"the whole command {whole:.2f} s; pytest {first:.2f} s ({run / first:.2f}x, {whole / first:.2f}x), "
        f"and again {second:.2f} s ({run / second:.2f}x, {whole / second:.2f}x)",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("cases", nargs="*", type=os.path.abspath)
    parser.add_argument("--python", default=sys.executable)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["FMDESK_HOME"] = str(Path(scratch, "home"))
        for one in options.cases or [generated(Path(scratch), count) for count in (200, 2000)]:
            compare(one, options.python, scratch)
