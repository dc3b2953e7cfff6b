"""Whole commands beside plain scripts: `python -m tests.benchmarks.commands [draw|why]...`"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from fmdesk.library.index import find_case
from tests.benchmarks import inputs
from tests.support import ROOT, make_case, script, write_record

REPEATS = 3
PLAIN_DRAW = """
import json, sys
(ring,) = json.load(open(sys.argv[1]))
results = []
for source in sys.argv[2:]:
    names = {}
    exec(source, names)
    results.append(names["solve"](ring))
print(json.dumps([ring, *results]))
"""


def seconds_for(*lines):
    """The median for each command line. They take turns, so that a change in load falls on all alike."""
    times = [[] for _ in lines]
    for _ in range(REPEATS):
        for line, taken in zip(lines, times, strict=True):
            began = time.perf_counter()
            done = subprocess.run([sys.executable, *map(str, line)], cwd=ROOT, capture_output=True)
            taken.append(time.perf_counter() - began)
            # A script with a failing check exits with 1, but only a command that went wrong prints nothing.
            assert done.stdout and b"Traceback" not in done.stderr, done.stderr.decode()
    return map(median, times)


def draw(folder):
    case, path = find_case("FD-002"), folder / "ring.json"
    arguments = inputs.coastline()
    path.write_text(json.dumps(arguments))
    sources = [inputs.definitions(case.version(name)) for name in ("broken", "fixed")]
    ours, plain = seconds_for(
        ["-m", "fmdesk", "draw", case.id, "--input", path, "--json"], ["-c", PLAIN_DRAW, path, *sources]
    )
    count = len(arguments[0])
    print(f"`draw --json` of {count:,} vertices: {ours:.2f} s, plain {plain:.2f} s, {ours / plain:.1f}x")


def why(folder):
    """Only the last fixture fails. The peer runs the two scripts."""
    before = None
    for count in (2000, 4000, 8000):
        harness = f"for n in range({count}):\n    check(f'case {{n}}', solve(n), n + 1)"
        bodies = (f"min(n + 1, {count - 1})", "n + 1")
        broken, fixed = (
            script(f"def solve(n):\n    out = {body}\n    return out", harness) for body in bodies
        )
        path = write_record(folder / "many.json", make_case(broken, fixed=fixed))
        ours, *scripts = seconds_for(["-m", "fmdesk", "why", path], ["-c", broken], ["-c", fixed])
        growth = f"; {ours / before:.2f} times as long as for half as many" if before else ""
        print(f"`why` at {count:,} fixtures: {ours:.2f} s, the two scripts {sum(scripts):.2f} s{growth}")
        before = ours


if __name__ == "__main__":
    parts = {"draw": draw, "why": why}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["FMDESK_HOME"] = str(Path(scratch, "home"))
        for name in sys.argv[1:] or parts:
            parts[name](Path(scratch))
