"""Reading every case of an export, against `json.loads` on each line of the same records.

python -m tests.benchmarks.reading [COUNT]
"""

import json
import resource
import sys
import tempfile
import time
from pathlib import Path

from fmdesk.formats.collection import entries
from tests.benchmarks import generated

DISTINCT = 600


def renamed(record):
    """With the sources under names that must be worked out."""
    sources = {f"{name}_code": entry["source"] for name, entry in record["implementations"].items()}
    return {key: value for key, value in record.items() if key != "implementations"} | sources


def write(path, records, count, start="", between="\n", end="\n"):
    texts = list(map(json.dumps, records))
    with path.open("w") as file:
        file.writelines(
            (between if number else start) + texts[number % len(texts)] for number in range(count)
        )
        file.write(end)


def report(title, items):
    start = time.process_time()
    count = sum(1 for _ in items)
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(f"{title:34} {count:7,} records {seconds:6.1f} s of processor, peak so far {peak} MB")


def main(count=20_168):
    records = list(generated.records(min(count, DISTINCT)))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "export")
        write(path, records, count)
        with path.open("rb") as file:
            report(f"json.loads alone, {path.stat().st_size >> 20} MB", map(json.loads, file))
        report("JSON Lines", (entry.load() for entry in entries(path)))
        write(path, records, count, "[", ",", "]")
        report("One array", (entry.load() for entry in entries(path)))
        write(path, map(renamed, records), count)
        report("JSON Lines, unknown field names", (entry.load() for entry in entries(path)))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
