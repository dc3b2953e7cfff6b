"""A line for each sample, as JSON Lines or CSV, written while the run goes on."""

import contextlib
import csv
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TextIO

from fmdesk.formats.write import write_errors_named
from fmdesk.scoring.judge import PASSED
from fmdesk.scoring.ledger import Scored
from fmdesk.verification.report import csv_cell

SUFFIXES = (".jsonl", ".ndjson", ".csv")
_KEYS = [
    "case",
    "name",
    "model",
    "verdict",
    "passed",
    "group",
    "reason",
    "input",
    "passes",
    "checks",
    "where",
]


def sample_json(sample: Scored) -> dict[str, Any]:
    fields = sample._asdict() | sample.judgement._asdict() | {"passed": sample.judgement.verdict == PASSED}
    return {key: fields[key] for key in _KEYS}


@contextlib.contextmanager
def results_writer(path: Path) -> Iterator[Callable[[Scored], None]]:
    """What is there is replaced only once the first verdict is in."""
    with contextlib.ExitStack() as stack:
        files: list[TextIO] = []

        def write(sample: Scored) -> None:
            fields, is_csv = sample_json(sample), path.suffix.lower() == ".csv"
            with write_errors_named(path):
                if not files:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    stack.enter_context(write_errors_named(path))
                    files.append(stack.enter_context(path.open("w", 1, "utf-8", newline="")))
                    csv.writer(files[0]).writerows([_KEYS] * is_csv)
                if is_csv:
                    csv.writer(files[0]).writerow(csv_cell(str(one)) for one in fields.values())
                else:
                    files[0].write(json.dumps(fields) + "\n")

        yield write


def is_results_file(path: Path) -> bool:
    """Whether it has these columns and no other, such as someone's marks. An interrupted run leaves one."""
    try:
        with path.open(encoding="utf-8", newline="") as file:
            if path.suffix.lower() == ".csv":
                rows = csv.reader(file)
                return next(rows, _KEYS) == _KEYS and all(len(row) == len(_KEYS) for row in rows)
            return all(list(json.loads(line)) == _KEYS for line in file)
    except (ValueError, TypeError, RecursionError, csv.Error):
        return False
