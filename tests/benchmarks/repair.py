"""How quickly repairs are found and broken, and how many QuixBugs programs are repaired.

python -m tests.benchmarks.repair [QUIXBUGS_CHECKOUT [PROGRAM...]]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from fmdesk.authoring.quixbugs import SECONDS as IMPORT_SECONDS
from fmdesk.authoring.quixbugs import import_programs
from fmdesk.formats.read import read_case
from fmdesk.model.case import Version
from fmdesk.repair.challenge import challenge
from fmdesk.repair.suggest import suggest
from fmdesk.runner.pool import Context, Pool
from tests.benchmarks import inputs
from tests.support import ROOT

SECONDS, CHALLENGE_SECONDS = 20, 3


def seconds_for(*command):
    times = []
    for _ in range(5):
        with tempfile.TemporaryDirectory() as home:  # Or a found repair would be remembered.
            started, env = time.perf_counter(), os.environ | {"FMDESK_HOME": home}
            subprocess.run([sys.executable, *map(str, command)], cwd=ROOT, env=env, capture_output=True)
            times.append(time.perf_counter() - started)
    return median(times)


def originals(folder):
    for path in map(inputs.case_path, (inputs.QUADTREE, inputs.SIGNALS, inputs.SPIKES)):
        (folder / "broken.py").write_text(read_case(path).versions[0].source)
        whole, once = seconds_for("-m", "fmdesk", "suggest", path), seconds_for(folder / "broken.py")
        print(f"suggest {path.stem}: {whole:.2f} s, as long as {whole / once:.0f} runs of `python broken.py`")
        print(f"explain {path.stem}: {seconds_for('-m', 'fmdesk', 'explain', path):.2f} s")
    (folder / "four.py").write_text((folder / "broken.py").read_text().replace("range(1)", "range(4)"))
    sides = ("--with", folder / "four.py", "--left", "four", "--right", "fixed")
    print(f"challenge range(4): {seconds_for('-m', 'fmdesk', 'challenge', path, *sides):.2f} s")


def quixbugs(context, checkout, names):
    names = names or [path.stem for path in sorted((checkout / "json_testcases").glob("*.json"))]
    imported = list(import_programs(Context(context.pool, IMPORT_SECONDS), checkout, names))
    repaired = survived = 0
    for one in imported:
        if not one.case:
            print(*one.omissions, sep="\n")
            continue
        name, case, started = one.program, one.case, time.perf_counter()
        *_, result = suggest(context, case, SECONDS)
        line = f"{name:28}{time.perf_counter() - started:5.1f} s {result.tried:7,} edits  "
        if result.repairs:
            found = Version.script("found", result.repairs[0].source, candidate=True)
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
        with Pool() as pool:
            quixbugs(Context(pool), Path(sys.argv[1]), sys.argv[2:])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            originals(Path(scratch))
