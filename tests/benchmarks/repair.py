"""How quickly repairs are found and broken, and how many QuixBugs programs are repaired.

python -m tests.benchmarks.repair [QUIXBUGS_CHECKOUT [PROGRAM...]]
"""

import ast
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from fmdesk.formats.read import read_case
from fmdesk.model.case import Version
from fmdesk.repair.challenge import challenge
from fmdesk.repair.suggest import suggest
from fmdesk.runner.child import Context
from fmdesk.runner.launcher import Launcher
from tests.support import ROOT, archive, make_case, script

SECONDS, CHALLENGE_SECONDS = 20, 3
TOO_SLOW_WHEN_CORRECT = {"knapsack": {9}, "levenshtein": {3}}
CHECK = """
def check(label, actual, expected, tolerance=None):
    passed = actual == expected if tolerance is None else abs(actual - expected) <= tolerance
    observations.append(dict(check=label, actual=actual, expected=expected, passed=passed))
"""
CALLS = {
    "flatten": "list(solve(*args)), expected",
    "kheapsort": "list(solve(*args)), expected",
    "hanoi": "[list(move) for move in solve(*args)], expected",
    "sqrt": "solve(*args), expected, args[-1]",
}


def seconds_for(*command):
    times = []
    for _ in range(5):
        started = time.perf_counter()
        subprocess.run([sys.executable, *map(str, command)], cwd=ROOT, capture_output=True)
        times.append(time.perf_counter() - started)
    return median(times)


def originals(folder):
    for name in ("FA-87481", "FA-68296", "FA-70801"):
        (folder / "broken.py").write_text(read_case(archive(name)).versions[0].source)
        whole, once = seconds_for("-m", "fmdesk", "suggest", archive(name)), seconds_for(folder / "broken.py")
        print(f"suggest {name}: {whole:.2f} s, as long as {whole / once:.0f} runs of `python broken.py`")
    (folder / "four.py").write_text((folder / "broken.py").read_text().replace("range(1)", "range(4)"))
    sides = ("--with", folder / "four.py", "--left", "four", "--right", "fixed")
    print(
        f"challenge range(4): {seconds_for('-m', 'fmdesk', 'challenge', archive('FA-70801'), *sides):.2f} s"
    )


def quixbugs_case(checkout, name):
    rows = (checkout / "json_testcases" / f"{name}.json").read_text().splitlines()
    tests = [json.loads(row) for row in rows if row.strip()]
    tests = [test for index, test in enumerate(tests) if index not in TOO_SLOW_WHEN_CORRECT.get(name, ())]
    call = CALLS.get(name, "solve(*args), expected")
    harness = f"fixtures = {tests!r}\nfor i, (args, expected) in enumerate(fixtures): check(str(i), {call})"

    def version(folder):
        body = ast.parse((checkout / folder / f"{name}.py").read_text()).body
        code = "\n".join(ast.unparse(node) for node in body if not isinstance(node, ast.Expr))
        whole = script(f"{code}\ndef solve(*args):\n    return {name}(*args)", harness, CHECK)
        return whole.replace("N = 1\n", "", 1)

    return make_case(version("python_programs"), fixed=version("correct_python_programs"), id=name)


def quixbugs(context, checkout, names):
    names = names or [path.stem for path in sorted((checkout / "json_testcases").glob("*.json"))]
    repaired = survived = 0
    for name in names:
        case, started = quixbugs_case(checkout, name), time.perf_counter()
        *_, result = suggest(context, case, SECONDS)
        line = f"{name:28}{time.perf_counter() - started:5.1f} s {result.tried:7,} edits  "
        if result.repairs:
            found = Version("found", result.repairs[0].source, candidate=True)
            *_, finding = challenge(context, case, [found, case.version("fixed")], CHALLENGE_SECONDS)
            repaired, survived = repaired + 1, survived + (finding.call is None)
            added = [row[1:].strip() for row in result.repairs[0].diff.split("\n")[2:] if row[:1] == "+"]
            line += f"{'survives' if finding.call is None else 'falls':9}{'; '.join(added)[:70]}"
        print(line, flush=True)
    print(
        f"{repaired} of {len(names)} repaired; {survived} of those survive a challenge by the real correction"
    )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        with Launcher() as launcher:
            quixbugs(Context(launcher), Path(sys.argv[1]), sys.argv[2:])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            originals(Path(scratch))
