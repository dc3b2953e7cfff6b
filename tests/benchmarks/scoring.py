"""`score` beside human-eval 1.0.3 with the same workers, then at ten times the size, then on large cases.

python -m pip install human-eval==1.0.3
python -m tests.benchmarks.scoring [peer] [scale] [large]
"""

import gzip
import importlib.util
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import fmdesk
from fmdesk.runner.pool import usable_cores
from tests.benchmarks import generated
from tests.support import ROOT

PEER = """
import sys
from human_eval.evaluation import evaluate_functional_correctness
assert evaluate_functional_correctness(sys.argv[1], [1], int(sys.argv[2]))["pass@1"] == 1
"""
ARCHIVE_CASES, LARGE_CASES = 20_168, 60


def measured(name, count, *arguments):
    """Seconds on the clock and on the processors. The memory is that of its largest process."""
    started = time.perf_counter()
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen([sys.executable, *arguments], cwd=ROOT, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        log.seek(0)
        assert status == 0, log.read()[-2000:]
    clock, processor = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    megabytes = usage.ru_maxrss >> 10
    print(f"{name:>12}: {count:6,} samples, {clock:6.1f} s, processor {processor:6.1f} s, {megabytes} MB")
    return clock, processor


def scored(name, samples, cases):
    count, results = len(samples.read_text().splitlines()), samples.with_suffix(".csv")
    figures = measured(name, count, "-m", "fmdesk", "score", samples, "--cases", cases, "-o", results)
    assert results.read_text().count(",passed,True,") == count
    return figures


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def on_humaneval(folder, parts):
    data = Path(importlib.util.find_spec("human_eval").origin).parent / "data" / "HumanEval.jsonl.gz"
    tasks = list(map(json.loads, gzip.decompress(data.read_bytes()).splitlines()))
    fmdesk.import_humaneval(data, output=folder / "cases")

    def distinct(each):
        rows = (
            {"task_id": task["task_id"], "completion": f"    mark = {number}\n{task['canonical_solution']}"}
            for task in tasks
            for number in range(each)
        )
        return write(folder / f"right-{each}.jsonl", rows)

    ours = scored("fmdesk", distinct(6), folder / "cases")
    if "peer" in parts:
        theirs = measured("human-eval", 6 * len(tasks), "-c", PEER, distinct(6), str(usable_cores()))
        print(f"ratio: clock {theirs[0] / ours[0]:.1f}, processor {theirs[1] / ours[1]:.1f}")
    if "scale" in parts:
        scored("ten times", distinct(60), folder / "cases")


def on_large_cases(folder):
    repaired = (
        one for one in generated.records(100 * LARGE_CASES, 24_000) if "fixed" in one["implementations"]
    )
    export = write(folder / "export.jsonl", itertools.islice(repaired, LARGE_CASES))
    rows = [
        {"task_id": record["id"], "solution": f"mark = {number}\n{subject}"}
        for record in map(json.loads, export.read_text().splitlines())
        for subject in [record["implementations"]["fixed"]["source"].partition("\ndef check(")[0]]
        for number in range(10)
    ]
    clock, processor = scored("24 kB cases", write(folder / "large.jsonl", rows), export)
    minutes = [ARCHIVE_CASES / LARGE_CASES * seconds / 60 for seconds in (clock, processor)]
    print(f"{len(rows) / clock:.0f} samples a second, on five variants each. With ten for each of")
    print(f"{ARCHIVE_CASES:,} cases: {minutes[0]:.0f} minutes, or {minutes[1]:.0f} of one processor")


def main(parts):
    with tempfile.TemporaryDirectory() as name:
        os.environ["FMDESK_HOME"] = os.path.join(name, "home")
        if not importlib.util.find_spec("human_eval"):
            print("human-eval is not installed, so its tasks are left out")
        elif {"peer", "scale"} & set(parts):
            on_humaneval(Path(name), parts)
        if "large" in parts:
            on_large_cases(Path(name))


if __name__ == "__main__":
    main(sys.argv[1:] or ["peer", "scale", "large"])
