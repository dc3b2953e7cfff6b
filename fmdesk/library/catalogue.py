"""What can be searched and filtered about a set of cases, in tables that can be derived again."""

import functools
import itertools
import json
import re
import sqlite3
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fmdesk.model.case import FIXED, OWN_VERSIONS, Case
from fmdesk.storage.case_store import NEW, CaseStore

OK, FAILED, UNVERIFIED = "ok", "failed", "unverified"
VERIFICATIONS = (OK, FAILED, UNVERIFIED)

# `words` keeps no text, so its rows cannot be deleted. `cases` says which count: no number is reused.
TABLES = (
    """CREATE TABLE cases (number INTEGER PRIMARY KEY, id TEXT, title TEXT, category TEXT, family TEXT,
        evaluation_group TEXT, has_repair INTEGER, store TEXT)""",
    "CREATE INDEX cases_by_id ON cases (id COLLATE NOCASE)",
    "CREATE INDEX cases_by_category ON cases (category)",
    """CREATE VIRTUAL TABLE words USING fts5(name, prose, source, content='', columnsize=0, prefix='1 2',
        tokenize='ascii')""",
    # Further families and groups, for a case that names more than one.
    "CREATE TABLE kin (number INTEGER, family TEXT, evaluation_group TEXT)",
)
VERDICTS_TABLE = "CREATE TABLE verdicts (number INTEGER PRIMARY KEY, problems TEXT NOT NULL)"

_DATA_LINE = 500
_TOKEN = re.compile(r"[^\W_]+")
_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_ACCENTED = re.compile(r"LATIN SMALL LETTER (?:DOTLESS )?([A-Z])(?: WITH .*| BAR)?")
_LIGATURES = {"æ": "ae", "œ": "oe", "ð": "d", "þ": "th"}
_TITLE_STEM = re.compile(r"(?is)(.*\S)\s+·\s+case\s+\d+\s*")
_KIN_KEYS = ("family", "evaluation_group")
_NAME = re.compile(r"[^\0-@\[-^`{-\x7f]\w*")
"""In folded text, anything but ASCII digits and signs starts one. A plain class is quick to search for."""
_MATCHING = "number IN (SELECT rowid FROM words WHERE words MATCH ?)"
_OF_FAMILY = """(SELECT family = name COLLATE NOCASE OR instr(title, name || ' · case ') = 1
    FROM (SELECT ? AS name))"""
_AMONG = "IN (SELECT value FROM json_each(?))"
_VERIFIED = {
    OK: "number IN (SELECT number FROM verdicts WHERE problems = '')",
    FAILED: "number IN (SELECT number FROM verdicts WHERE problems != '')",
    UNVERIFIED: "number NOT IN (SELECT number FROM verdicts)",
}


@dataclass(frozen=True)
class Query:
    """A field that is left empty lets every case through."""

    text: str = ""
    category: str = ""
    family: str = ""
    has_repair: bool | None = None
    verification: str = ""
    progress: str = ""


class Row(NamedTuple):
    number: int
    id: str
    title: str
    category: str
    family: str
    evaluation_group: str
    has_repair: bool
    store: str
    problems: str | None
    """None until it has been verified."""

    @property
    def verification(self) -> str:
        return UNVERIFIED if self.problems is None else FAILED if self.problems else OK


def storable(text: str) -> str:
    """JSON can hold half a surrogate pair, and SQLite cannot."""
    return text.encode("utf-8", "backslashreplace").decode()


class Catalogue:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    @classmethod
    def in_memory(cls) -> "Catalogue":
        """It may be handed from one thread to another."""
        database = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        for statement in (*TABLES, VERDICTS_TABLE):
            database.execute(statement)
        return cls(database)

    def close(self) -> None:
        self._database.close()

    def insert(self, number: int, case: Case) -> None:
        facts = (case.id, case.title, case.category, case.family, case.evaluation_group)
        self._database.execute(
            "INSERT INTO cases VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (number, *map(storable, facts), FIXED in case.names, CaseStore(case).path.stem),
        )
        prose = (case.category, case.abstract, case.root_cause, case.contract)
        texts = (f"{case.id}\n{case.title}", "\n".join(prose), _source_words(case))
        further = itertools.zip_longest(*(_names(case, key)[1:] for key in _KIN_KEYS), fillvalue="")
        self._database.executemany("INSERT INTO kin VALUES (?, ?, ?)", ((number, *pair) for pair in further))
        self._database.execute(
            "INSERT INTO words (rowid, name, prose, source) VALUES (?, ?, ?, ?)",
            (number, *map(_folded, texts)),
        )

    def delete(self, number: int) -> None:
        for table in ("cases", "verdicts", "kin"):
            self._database.execute(f"DELETE FROM {table} WHERE number = ?", (number,))

    def set_verdict(self, number: int, problems: Sequence[str]) -> None:
        self._database.execute(
            "REPLACE INTO verdicts SELECT number, ? FROM cases WHERE number = ?",
            (storable("\n".join(problems)), number),
        )

    def find(self, query: Query, progress: Mapping[str, str]) -> list[int]:
        """In the order of adding, after the case with this id and those with the words in their title."""
        conditions = list(_conditions(query, progress))
        where = " AND ".join(condition for condition, _ in conditions) or "1"
        values = [value for _, value in conditions if value is not None]
        found = sorted(self._numbers(f"cases WHERE {where}", *values))
        if words := _expression(query.text):
            named = set(self._numbers("words WHERE words MATCH ?", f"name : ({words})"))
            exact = self._numbers("cases WHERE id = ? COLLATE NOCASE", storable(query.text.strip()))
            for first in filter(None, (named, set(exact))):
                found.sort(key=first.__contains__, reverse=True)
        return found

    def rows(self, numbers: Sequence[int]) -> list[Row]:
        """In the order given, less any that have been removed."""
        found = self._database.execute(
            f"""SELECT number, id, title, category, family, evaluation_group, has_repair, store, problems
            FROM cases LEFT JOIN verdicts USING (number) WHERE number {_AMONG}""",
            (json.dumps(list(numbers)),),
        )
        by_number = {row[0]: Row._make(row) for row in found}
        return [by_number[number] for number in numbers if number in by_number]

    def count(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM cases").fetchone()[0])

    def categories(self) -> list[str]:
        found = self._database.execute("SELECT DISTINCT category FROM cases WHERE category != ''")
        return sorted((name for (name,) in found), key=str.casefold)

    def relatives(self, case: Case, most: int) -> list[int]:
        """One case of each other family in this case's evaluation group."""
        found = self._database.execute(
            """SELECT min(number) FROM cases WHERE evaluation_group = ?1 AND ?1 != '' AND id != ?2
            AND (family = '' OR family != ?3) GROUP BY iif(family = '', id, family) ORDER BY 1 LIMIT ?4""",
            (*map(storable, (case.evaluation_group, case.id, case.family)), most),
        )
        return [number for (number,) in found]

    def kinships(self) -> Iterator[tuple[int, str, str, str]]:
        """The number, id, family and evaluation group of every case, and again for each further one it has.

        A saved page names no family, so the stem of a title counts as one, for a record too.
        """
        columns = "number, id, family, evaluation_group"
        for *row, title in self._database.execute(f"SELECT {columns}, title FROM cases"):
            yield tuple(row)
            if stem := _TITLE_STEM.fullmatch(title):
                yield row[0], row[1], stem[1], ""
        if self._database.execute("SELECT 1 FROM sqlite_master WHERE name = 'kin'").fetchone():
            yield from self._database.execute(
                f"SELECT {columns} FROM kin JOIN (SELECT number, id FROM cases) USING (number)"
            )

    def _numbers(self, rows: str, *values: object) -> list[int]:
        """As one text, which is quicker than fetching them row by row."""
        found = self._database.execute(f"SELECT json_group_array(rowid) FROM {rows}", values)
        numbers: list[int] = json.loads(found.fetchone()[0])
        return numbers


def _conditions(query: Query, progress: Mapping[str, str]) -> Iterator[tuple[str, object]]:
    if query.text.strip():
        words = _expression(query.text)
        yield (_MATCHING, words) if words else ("0", None)
    if query.category:
        yield "category = ? COLLATE NOCASE", storable(query.category)
    if query.family:
        yield _OF_FAMILY, storable(query.family)
    if query.has_repair is not None:
        yield "has_repair = ?", query.has_repair
    if query.verification:
        yield _VERIFIED[query.verification], None
    if query.progress == NEW:
        yield f"store NOT {_AMONG}", json.dumps(list(progress))
    elif query.progress:
        yield f"store {_AMONG}", json.dumps([name for name in progress if progress[name] == query.progress])


def _expression(text: str) -> str:
    """Each word must start a word of the case. Only letters and digits get through, so nothing is syntax."""
    phrases = []
    for word in dict.fromkeys(text.split()):
        if tokens := _TOKEN.findall(_folded(word)):
            phrase = " ".join(tokens)
            # As a prefix, the singular finds both.
            plural = phrase.isalpha() and len(phrase) > 4 and phrase[-1] in "sS" and phrase[-2] not in "sS"
            phrases.append(f'"{phrase[:-1] if plural else phrase}"*')
    return " ".join(phrases)


def _folded(text: str) -> str:
    """Without accents, and with a space for each sign. Both the index and a query are made from this.

    SQLite's own folding leaves out letters such as ł and ø, and splits words where Python would not.
    """
    return text if text.isascii() else _NOT_ASCII.sub(lambda found: _plain_letters(found[0]), text)


@functools.lru_cache(maxsize=10_000)
def _plain_letters(character: str) -> str:
    if not (character.isalnum() or unicodedata.category(character) in ("Mn", "Mc", "Me", "Cf")):
        return " "
    parts = filter(str.isalnum, unicodedata.normalize("NFKD", character).casefold())
    named = ((part, _ACCENTED.fullmatch(unicodedata.name(part, ""))) for part in parts)
    return "".join(base[1].lower() if base else _LIGATURES.get(part, part) for part, base in named)


def _names(case: Case, key: str) -> list[str]:
    """Every value that the case gives for this key, starting with the one that is shown."""
    holders = (case.extra, case.provenance, case.extra.get("metadata"))
    names = (holder.get(key) for holder in holders if isinstance(holder, Mapping))
    return list(dict.fromkeys(storable(str(name)) for name in names if name not in (None, "")))


def _source_words(case: Case) -> str:
    """Each distinct line once. Of a long line of data, only the words: its numbers would swamp the index."""
    versions = (version for version in case.versions if version.name in OWN_VERSIONS)
    lines = dict.fromkeys(line for version in versions for line in version.source.split("\n"))
    return "\n".join(
        line if len(line) < _DATA_LINE else " ".join(dict.fromkeys(_NAME.findall(_folded(line))))
        for line in lines
    )
