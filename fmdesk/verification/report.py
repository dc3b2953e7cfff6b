"""What a bulk verification found: totals by category, and a file with a line for each case."""

import contextlib
import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from fmdesk.formats.write import staged
from fmdesk.model.errors import InputError
from fmdesk.values.plain import strict_json
from fmdesk.values.text import literal, plural, shorten
from fmdesk.verification.verify import Verdict

NO_CATEGORY = "(no category)"

_COLUMNS = ("id", "category", "result", "problems", "hashes", "recorded", "where")
_LONGEST_CELL = 5000
_FORMULA = re.compile(r"\s*[=+\-@]")

Writer = Callable[[Verdict], object]


@dataclass
class Counts:
    category: str = ""
    ok: int = 0
    failed: int = 0
    unreadable: int = 0

    @property
    def total(self) -> int:
        return self.ok + self.failed + self.unreadable

    def add(self, verdict: Verdict) -> None:
        self.ok += verdict.ok
        self.failed += not (verdict.ok or verdict.unreadable)
        self.unreadable += verdict.unreadable


class Summary(Counts):
    """The totals, and a row for each category."""

    def __init__(self) -> None:
        super().__init__()
        self._rows: dict[str, Counts] = {}

    def add(self, verdict: Verdict) -> None:
        super().add(verdict)
        category = verdict.category or NO_CATEGORY
        self._rows.setdefault(category, Counts(category)).add(verdict)

    def rows(self) -> list[Counts]:
        return sorted(self._rows.values(), key=lambda row: row.category.casefold())

    @property
    def text(self) -> str:
        parts = f"{self.ok:,} ok, {self.failed:,} failed"
        unreadable = f", {self.unreadable:,} unreadable" if self.unreadable else ""
        return f"{plural(self.total, 'case')}: {parts}{unreadable}"


def write_report(path: Path, verdicts: Iterable[Verdict]) -> None:
    with report_writer(path) as write:
        for verdict in verdicts:
            write(verdict)


@contextlib.contextmanager
def report_writer(path: Path) -> Iterator[Writer]:
    """The report takes the place of `path` only if the block ends without an exception."""
    start = _FORMS.get(path.suffix.lower())
    if not start:
        raise InputError(path, "a report's name must end in .jsonl or .csv")
    with staged(path) as staging, staging.open("w", encoding="utf-8", newline="") as file:
        yield start(file)


def is_report(path: Path) -> bool:
    """Whether the file is just what writing its own verdicts again would give, with nothing added."""
    start, again = _FORMS.get(path.suffix.lower(), _csv), io.StringIO()
    write = start(again)
    try:
        with path.open(encoding="utf-8", newline="") as file:
            lines = iter(partial(file.readline, 1 << 24), "")
            for row in csv.DictReader(lines) if start is _csv else map(json.loads, lines):
                problems = tuple(filter(None, [row["problems"]] if start is _csv else row["problems"]))
                facts = (
                    row["where"],
                    row["id"],
                    row["category"],
                    problems,
                    row["hashes"],
                    int(row["recorded"]),
                )
                write(Verdict(*facts, unreadable=row["result"] == "unreadable"))
        data = again.getvalue().encode()
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError, csv.Error):
        return False
    return 0 < len(data) == path.stat().st_size and data == path.read_bytes()


def _fields(verdict: Verdict) -> dict[str, Any]:
    return {name: getattr(verdict, name) for name in ("id", "ok", *_COLUMNS)}


def _json_lines(file: TextIO) -> Writer:
    return lambda verdict: file.write(strict_json(_fields(verdict)) + "\n")


def _csv(file: TextIO) -> Writer:
    rows = csv.writer(file)
    rows.writerow(_COLUMNS)

    def write(verdict: Verdict) -> None:
        fields = _fields(verdict) | {"problems": " | ".join(verdict.problems)}
        rows.writerow(csv_cell(str(fields[name])) for name in _COLUMNS)

    return write


def csv_cell(text: str) -> str:
    """Text from a case, which a spreadsheet must not take for a formula nor a terminal act on."""
    text = literal(shorten(text, _LONGEST_CELL)).replace("\n", "\\n").replace("\t", "\\t")
    return shorten("'" + text if _FORMULA.match(text) else text, _LONGEST_CELL)


_FORMS = {".csv": _csv, ".jsonl": _json_lines, ".ndjson": _json_lines}
