"""`verify --variant all` against one `python script.py` for each version and variant, on the same cores.

python -m tests.benchmarks.verifying [COUNT [SIZE]]

The scripts run on a sample of the records, once before and once after.
"""

import itertools
import json
import re
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fmdesk.model.case import VARIANTS
from fmdesk.runner.pool import usable_cores
from tests.benchmarks import generated
from tests.support import ROOT

SAMPLE_FOR_EACH_CORE = 6
"""One of each kind of generated record."""


def processor_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(work):
    """Seconds on the clock, and on the processors in all the processes that it starts."""
    clock, processor = time.perf_counter(), processor_seconds()
    work()
    return time.perf_counter() - clock, processor_seconds() - processor


def write_scripts(folder, records):
    """Each script with the exit code that it must give."""
    scripts = []
    for record, variant in itertools.product(records, VARIANTS):
        for name, entry in record["implementations"].items():
            path = folder / f"{record['id']}-{name}-{variant}.py"
            path.write_text(re.sub(r"(?m)^N = \d$", f"N = {variant}", entry["source"]), encoding="utf-8")
            scripts.append((path, int(name != "fixed")))
    return scripts


def run_scripts(scripts):
    def run(path, code):
        # Without -S, the start-up hooks of installed packages would slow the peer down.
        done = subprocess.run([sys.executable, "-S", path], capture_output=True, check=False)
        assert (done.returncode, json.loads(done.stdout)["passed"]) == (code, not code)

    with ThreadPoolExecutor(usable_cores()) as pool:
        list(pool.map(run, *zip(*scripts, strict=True)))


def run_verify(export, count):
    command = [sys.executable, "-m", "fmdesk", "verify", export, "--variant", "all", "--json"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as process:
        assert sum(json.loads(line)["ok"] for line in process.stdout) == count
    assert process.returncode == 0


def main(count=1200, size=24_000):
    sampled = SAMPLE_FOR_EACH_CORE * usable_cores()
    records = generated.records(sampled * generated.FAMILY, size)
    with tempfile.TemporaryDirectory() as folder:
        export = generated.write(Path(folder, "export.jsonl"), count, size)
        scripts = write_scripts(Path(folder), itertools.islice(records, 0, None, generated.FAMILY))
        print(f"{count:,} records of {export.stat().st_size // count:,} bytes, on {usable_cores()} cores")
        before = timed(lambda: run_scripts(scripts))
        ours = timed(lambda: run_verify(export, count))
        after = timed(lambda: run_scripts(scripts))
    for name, own, *peers in zip(("clock", "processor"), ours, before, after, strict=True):
        peer, own = 1000 * sum(peers) / (2 * sampled), 1000 * own / count
        print(f"{name:>9} ms for each case: scripts {peer:.1f}, verify {own:.2f}, ratio {peer / own:.1f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
