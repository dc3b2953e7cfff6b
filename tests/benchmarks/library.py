"""Indexing, searching and starting, at the archive's size and at ten times it, beside a scan of the file.

python -m tests.benchmarks.library [COUNT]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from fmdesk.library.catalogue import Query
from fmdesk.library.index import open_library
from tests.benchmarks.generated import records
from tests.support import ROOT

SMALL = 3000
TYPED = ["s", "sp", "spi", "spik", "spike", "spikes", "spikes r", "spikes ring", "solve", "GEN-0001", "1", ""]


def command(*arguments):
    """Its seconds, and its peak memory in MB."""
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "fmdesk", *map(str, arguments)], cwd=ROOT, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0, arguments
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def search_ms(text):
    times = []
    for _ in range(5):
        started = time.perf_counter()
        with open_library() as library:
            library.catalogue.rows(library.catalogue.find(Query(text), {})[:120])
        times.append(1000 * (time.perf_counter() - started))
    return median(times)


def launch_seconds(folder):
    """With the library and without, in turns, because a machine's speed drifts."""
    times = {"home": [], "empty": []}
    for name in [*times] * 7:
        os.environ["FMDESK_HOME"] = str(folder / name)
        times[name].append(command("FD-001", "--screenshot", folder / "shot.png")[0])
    return map(median, times.values())


def measure(count, size):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["FMDESK_HOME"] = str(folder / "home")
        with (folder / "export.jsonl").open("w") as file:
            file.writelines(json.dumps(record) + "\n" for record in records(count, size))
        started = time.perf_counter()
        with (folder / "export.jsonl").open() as file:
            sum("spike" in json.loads(line)["contract"] for line in file)
        scan = time.perf_counter() - started
        seconds, megabytes = command("library", "add", folder / "export.jsonl")
        times = list(map(search_ms, TYPED))
        print(f"{count:,} records of {(folder / 'export.jsonl').stat().st_size / count / 1000:.0f} kB")
        print(f"  index: {seconds:.1f} s, {1e6 * seconds / count:.0f} us a case, {megabytes:.0f} MB")
        print(
            f"  search: median {median(times):.0f} ms, worst {max(times):.0f} ms; a scan takes {scan:.1f} s"
        )
        full, empty = launch_seconds(folder)
        print(f"  launch: {full:.2f} s, and {empty:.2f} s with no library", flush=True)


def main(count=20_168):
    for cases, size in ((count, 24_000), (count, SMALL), (10 * count, SMALL)):
        measure(cases, size)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
