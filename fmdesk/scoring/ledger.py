"""A scored run as one SQLite file in the data folder: its samples, their cases and the judgements.

The file is what keeps memory flat, lets an interrupted run resume, and is opened again as a kept run.
"""

import contextlib
import itertools
import json
import os
import sqlite3
import time
import weakref
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from fmdesk.formats.record import record_from_case
from fmdesk.formats.write import write_errors_named
from fmdesk.library.catalogue import storable
from fmdesk.library.index import unpack
from fmdesk.model.cancellation import checkpoint
from fmdesk.model.case import Case, source_hash
from fmdesk.model.errors import InputError
from fmdesk.repair.groups import MOST_COMPARED, Behaviour
from fmdesk.runner.pool import Context
from fmdesk.scoring.judge import INVALID, PASSED, STILL_RUNNING, Batch, Judgement
from fmdesk.scoring.samples import Sample
from fmdesk.storage.store import home

SCHEMA = 1
GLANCED, JUDGED, ATTACKED, RETRIED = range(4)
"""The stages that a judgement goes through. Only one that takes long stops at the first, and only one that
passes, and is challenged, leaves the second."""
_MOST_SHARED = 20
"""Of a case's counterexamples, the shortest are tried on all its answers."""
_TABLES = f"""
CREATE TABLE IF NOT EXISTS about (title TEXT, challenged INTEGER);
CREATE TABLE IF NOT EXISTS cases (id TEXT PRIMARY KEY, revision TEXT, title TEXT, category TEXT, kin TEXT,
    record BLOB);
CREATE TABLE IF NOT EXISTS tasks (task TEXT PRIMARY KEY, id TEXT);
CREATE TABLE IF NOT EXISTS answers (digest TEXT PRIMARY KEY, text BLOB);
CREATE TABLE IF NOT EXISTS samples (position INTEGER PRIMARY KEY, task TEXT, name TEXT, place TEXT,
    model TEXT, digest TEXT, fault TEXT);
CREATE TABLE IF NOT EXISTS judgements (revision TEXT, digest TEXT, stage INTEGER, verdict TEXT,
    behaviour TEXT, reason TEXT, passes INTEGER, checks INTEGER, input TEXT, variant INTEGER, fixture INTEGER,
    counterexample TEXT, PRIMARY KEY (revision, digest));
CREATE TABLE IF NOT EXISTS leaders (revision TEXT, key TEXT, name TEXT, behaviour TEXT);
CREATE INDEX IF NOT EXISTS leaders_by_key ON leaders (revision, key);
CREATE INDEX IF NOT EXISTS samples_by_task ON samples (task);
CREATE INDEX IF NOT EXISTS cases_by_revision ON cases (revision);
CREATE INDEX IF NOT EXISTS tasks_by_id ON tasks (id);
PRAGMA user_version = {SCHEMA};
"""
_JOINED = """samples LEFT JOIN tasks USING (task) LEFT JOIN cases USING (id)
    LEFT JOIN judgements USING (revision, digest)"""
_JUDGEMENT = "verdict, behaviour, reason, passes, checks, input, variant, fixture, counterexample"


class Scored(NamedTuple):
    """One sample. One that answers no known case is `invalid`, and counts in no rate."""

    position: int
    case: str
    name: str
    where: str
    model: str
    is_scored: bool
    judgement: Judgement


class Tally(NamedTuple):
    """The verdicts of one model on one case."""

    case: str
    title: str
    category: str
    kin: str
    """The evaluation group, else the family, else the case itself."""
    model: str
    verdicts: Counter[str]


class Group(NamedTuple):
    """Samples of one case that behave alike."""

    case: str
    size: int
    first: Scored


def runs_folder() -> Path:
    return home() / "scores"


def kept_runs() -> list[Path]:
    """The newest first."""
    return sorted(
        runs_folder().glob("*-*.sqlite"), key=lambda path: path.stem.partition("-")[2], reverse=True
    )


def kept_titles() -> dict[Path, str]:
    titles = {}
    for path in kept_runs():
        with contextlib.suppress(InputError, OSError), contextlib.closing(Ledger(path)) as ledger:
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(path.stat().st_mtime))
            titles[path] = f"{ledger.title}{', challenged' * ledger.challenged} ({when})"
    return titles


class Ledger:
    """Reads a run."""

    undecided = 0
    """In an early look, the samples that count as failed only until they have had their full time."""

    def __init__(self, path: Path, database: sqlite3.Connection | None = None) -> None:
        self.path = path
        with damage_named(path):
            address = f"{path.resolve().as_uri()}?mode=ro&immutable=1"
            self._database = database or sqlite3.connect(address, uri=True, check_same_thread=False)
            self.close = weakref.finalize(self, self._database.close)
            if self._database.execute("PRAGMA user_version").fetchone()[0] > SCHEMA:
                raise InputError(path, "it was written by a newer fmdesk, and is left as it is")
            self.title, self.challenged = self._database.execute("SELECT * FROM about").fetchone()

    def delete(self) -> None:
        self.close()
        with write_errors_named(self.path):
            self.path.unlink(missing_ok=True)

    def __len__(self) -> int:
        return int(self._database.execute("SELECT coalesce(max(position), 0) FROM samples").fetchone()[0])

    def samples(self, after: int = 0) -> Iterator[Scored]:
        """In the order given, as far as the first whose verdict may yet change."""
        return self._select("position > ? ORDER BY position", after)

    def samples_of(self, case: str) -> Iterator[Scored]:
        return self._select("task IN (SELECT task FROM tasks WHERE id = ?) ORDER BY position", case)

    def unscored(self) -> Iterator[Scored]:
        return self._select("id IS NULL ORDER BY position")

    def _select(self, condition: str, *values: object) -> Iterator[Scored]:
        columns = f"position, task, id, name, place, model, fault, stage, {_JUDGEMENT}"
        query = f"SELECT {columns} FROM {_JOINED} WHERE {condition}"
        with damage_named(self.path), contextlib.closing(self._database.execute(query, values)) as rows:
            for position, task, case, name, place, model, fault, stage, *known in rows:
                if fault or case is None:
                    reason = f"no case has the id {task}" if task and case is None else fault
                    judgement = Judgement(INVALID, INVALID, reason)
                elif stage is None or not (self.undecided or stage >= self._last_stage(known[0])):
                    return
                else:
                    judgement = Judgement(*known)
                yield Scored(position, case or task, name, place, model, case is not None, judgement)

    def _last_stage(self, verdict: str) -> int:
        return RETRIED if self.challenged and verdict == PASSED else JUDGED

    def tallies(self) -> list[Tally]:
        """Cases come in the order of their first samples."""
        found: dict[tuple[str, str], Tally] = {}
        query = f"""SELECT id, title, category, kin, model, coalesce(verdict, '{INVALID}') AS said, count(*)
            FROM {_JOINED} WHERE id IS NOT NULL GROUP BY id, model, said ORDER BY min(position)"""
        with damage_named(self.path):
            for case, title, category, kin, model, verdict, count in self._database.execute(query):
                empty = Tally(case, title, category, kin, model, Counter())
                found.setdefault((case, model), empty).verdicts[verdict] = count
        return list(found.values())

    def groups(self, case: str) -> list[Group]:
        """The largest first."""
        sizes: Counter[str] = Counter()
        firsts: dict[str, Scored] = {}
        for sample in self.samples_of(case):
            sizes[sample.judgement.group] += 1
            firsts.setdefault(sample.judgement.group, sample)
        return [Group(case, size, firsts[name]) for name, size in sizes.most_common()]

    def case(self, case: str) -> Case:
        return unpack(case, self._value("SELECT record FROM cases WHERE id = ?", case))

    def answer(self, sample: Scored) -> str:
        text = self._value(
            "SELECT text FROM samples JOIN answers USING (digest) WHERE position = ?", sample[0]
        )
        return (text or b"").decode("utf-8", "surrogatepass")

    def _value(self, query: str, key: object) -> bytes | None:
        with damage_named(self.path):
            row = self._database.execute(query, (key,)).fetchone()
        return row[0] if row else None


class OpenLedger(Ledger):
    """Writes a run. What an interrupted run with the same `key` had judged is still there."""

    def __init__(self, key: str, title: str, challenged: bool) -> None:
        path = runs_folder() / f"{source_hash(key)[:24]}.unfinished"
        with write_errors_named(path):
            path.parent.mkdir(parents=True, exist_ok=True)
        with damage_named(path):
            try:
                database = _connect(path)
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                    raise
                path.unlink()  # All that it held can be worked out again.
                database = _connect(path)
            for table in ("about", "cases", "tasks", "samples"):
                database.execute(f"DELETE FROM {table}")
            database.execute("INSERT INTO about VALUES (?, ?)", (storable(title), challenged))
        super().__init__(path, database)

    def add_samples(self, samples: Iterable[Sample]) -> None:
        for sample in samples:
            checkpoint()
            digest = "" if sample.fault else source_hash(sample.text)[:32]
            text = sample.text.encode("utf-8", "surrogatepass")
            row = map(storable, (sample.task, sample.name, sample.where, sample.model, digest, sample.fault))
            self._database.execute("INSERT OR IGNORE INTO answers VALUES (?, ?)", (digest, text))
            self._database.execute("INSERT INTO samples VALUES (NULL, ?, ?, ?, ?, ?, ?)", tuple(row))

    def tasks(self) -> list[str]:
        return [task for (task,) in self._database.execute("SELECT DISTINCT task FROM samples") if task]

    def add_case(self, case: Case, tasks: Iterable[str]) -> None:
        record, name = json.dumps(record_from_case(case)), storable(case.id)
        facts = map(storable, (case.title, case.category, case.evaluation_group or case.family or case.id))
        row = (name, source_hash(record)[:32], *facts, zlib.compress(record.encode(), 1))
        self._database.execute("INSERT OR IGNORE INTO cases VALUES (?, ?, ?, ?, ?, ?)", row)
        self._database.executemany("REPLACE INTO tasks VALUES (?, ?)", ((task, name) for task in tasks))

    def list_waiting(self, stage: int) -> int:
        """Notes the distinct answers that are yet to reach this stage, and counts them."""
        is_challenge = stage > JUDGED
        waits = (
            f"stage = {stage - 1} AND verdict = '{PASSED}'"
            if is_challenge
            else f"coalesce(stage, -1) < {stage}"
        )
        self._database.executescript(
            f"""DROP TABLE IF EXISTS temp.waiting;
            CREATE TEMP TABLE waiting AS SELECT id, revision, digest, min(position) AS position FROM {_JOINED}
                WHERE id IS NOT NULL AND fault = '' AND {waits} GROUP BY id, digest;
            CREATE INDEX temp.waiting_by_id ON waiting (id, position)"""
        )
        return int(self._database.execute("SELECT count(*) FROM waiting").fetchone()[0])

    def batches(self, size: int) -> Iterator[tuple[list[tuple[str, str]], Batch]]:
        """Of the answers that wait, each with the keys to `record` their judgements under."""
        for (case,) in self._database.execute("SELECT id FROM waiting GROUP BY id ORDER BY min(position)"):
            load = partial(unpack, case, self._value("SELECT record FROM cases WHERE id = ?", case))
            rows = self._database.execute(
                f"""SELECT revision, digest, text, {_JUDGEMENT} FROM waiting JOIN answers USING (digest)
                LEFT JOIN judgements USING (revision, digest) WHERE id = ? ORDER BY position""",
                (case,),
            )
            while some := list(itertools.islice(rows, size)):
                answers = [
                    (text.decode("utf-8", "surrogatepass"), known[0] and Judgement(*known))
                    for _, _, text, *known in some
                ]
                shared = self._counterexamples(some[0][0]) if answers[0][1] else []
                yield [row[:2] for row in some], Batch(load, answers, shared)

    def _counterexamples(self, revision: str) -> list[str]:
        query = f"""SELECT DISTINCT counterexample FROM judgements WHERE revision = ? AND counterexample != ''
            ORDER BY length(counterexample), counterexample LIMIT {_MOST_SHARED}"""
        return [one for (one,) in self._database.execute(query, (revision,))]

    def record(
        self, context: Context, stage: int, keys: Sequence[tuple[str, str]], judgements: Sequence[Judgement]
    ) -> None:
        """A batch, which is of one case. Each judgement joins its group here, and never leaves it."""
        query = "SELECT record FROM cases WHERE revision = ?"
        case = cache(lambda: unpack(self.title, self._value(query, keys[0][0])))
        with context.pool.reusing():
            for (revision, digest), known in zip(keys, judgements, strict=True):
                group = self._leader(context, case, revision, known) if known.behaviour else known.group
                reached = GLANCED if known.reason == STILL_RUNNING else max(stage, JUDGED)
                facts = (
                    storable(one) if isinstance(one, str) else one for one in known._replace(group=group)[:-1]
                )
                row = (revision, digest, reached, *facts)
                self._database.execute(f"REPLACE INTO judgements VALUES ({', '.join('?' * len(row))})", row)
        self._database.commit()

    def _leader(self, context: Context, case: Callable[[], Case], revision: str, known: Judgement) -> str:
        own = Behaviour.unpacked(known.behaviour)
        query = f"""SELECT rowid, name, behaviour FROM leaders WHERE revision = ? AND key = ?
            ORDER BY rowid LIMIT {MOST_COMPARED}"""
        rows = sorted(row for key in own.keys for row in self._database.execute(query, (revision, key)))
        near: dict[str, str] = {name: packed for _, name, packed in rows}
        if known.group in near:
            return known.group
        for name, packed in near.items():
            if own.is_like(Behaviour.unpacked(packed), context, case()):
                return name
        added = ((revision, key, known.group, known.behaviour) for key in own.keys)
        self._database.executemany("INSERT INTO leaders VALUES (?, ?, ?, ?)", added)
        return known.group

    def early_look(self) -> Ledger | None:
        """A copy of the run so far, if some samples have only been glanced at."""
        count = self._database.execute(f"SELECT count(*) FROM {_JOINED} WHERE stage = {GLANCED}").fetchone()[
            0
        ]
        if not count:
            return None
        copy = sqlite3.connect("", check_same_thread=False)  # A temporary file, which SQLite deletes.
        self._database.backup(copy)
        early = Ledger(self.path, copy)
        early.undecided = count
        return early

    def keep(self) -> Ledger:
        """The finished run takes the place of the last one of the same samples and options."""
        self._database.execute("DELETE FROM answers WHERE digest NOT IN (SELECT digest FROM samples)")
        self._database.execute("DELETE FROM leaders")
        self._database.commit()
        self.close()
        kept = self.path.with_name(f"{self.path.stem}-{time.time_ns()}.sqlite")
        with write_errors_named(kept):
            self.path.rename(kept)
        ledger = Ledger(kept)
        for old in set(self.path.parent.glob(f"{self.path.stem}-*.sqlite")) - {kept}:
            with contextlib.suppress(OSError):  # On Windows, it may be open.
                os.unlink(old)
        return ledger


def _connect(path: Path) -> sqlite3.Connection:
    """It stays locked until it is closed."""
    database = sqlite3.connect(path, timeout=0, check_same_thread=False)
    try:
        settings = "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
        database.executescript(settings + _TABLES)
    except sqlite3.Error:
        database.close()
        raise
    return database


@contextlib.contextmanager
def damage_named(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        is_busy = getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_BUSY
        cause = (
            "another fmdesk is scoring the same samples" if is_busy else f"the run cannot be used: {error}"
        )
        raise InputError(path, cause) from error
