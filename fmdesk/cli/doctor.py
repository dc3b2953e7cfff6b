"""`doctor`: what this machine can do, and what protects it. It changes nothing."""

import contextlib
import os
import platform
import sqlite3
import sys
from typing import Any, NamedTuple

import click

from fmdesk import __version__
from fmdesk.api.engine import (
    DEFAULT_SECONDS,
    MOST_DESCRIPTORS,
    MOST_FIXTURES,
    MOST_MESSAGE_BYTES,
    MOST_OUTPUT_BYTES,
    Context,
    Pool,
)
from fmdesk.cli import options
from fmdesk.cli.terminal import print_json, say
from fmdesk.library.index import library_path, open_library
from fmdesk.model.errors import FmdeskError
from fmdesk.storage.store import home, read_store
from fmdesk.values.text import plural


class _Finding(NamedTuple):
    facts: dict[str, Any]
    lines: list[str]
    problem: str | None = None
    """Something that cannot be used at all."""


@click.command()
@options.python
@options.as_json
def doctor(python: str | None, as_json: bool) -> int:
    """Report on this machine: the protection in force, the data folder and the display."""
    interpreter, protection = _case_code(python)
    findings = {
        "application": _application(),
        "interpreter": interpreter,
        "protection": protection,
        "limits": _limits(),
        "sqlite": _sqlite(),
        "data_folder": _data_folder(),
        "library": _library(),
        "display": _display(),
    }
    problems = [finding.problem for finding in findings.values() if finding.problem]
    if as_json:
        facts = {name: finding.facts for name, finding in findings.items()}
        print_json({"ok": not problems, "problems": problems, "version": __version__, **facts})
    else:
        for name, finding in findings.items():
            say({"sqlite": "SQLite"}.get(name, name.replace("_", " ").capitalize()), bold=True)
            for line in finding.lines:
                say(f"  {line}")
            if finding.problem:
                say(f"  Problem: {finding.problem}", "red")
    return 1 if problems else 0


def _application() -> _Finding:
    version, system = platform.python_version(), platform.platform()
    facts = {"python": version, "path": sys.executable, "system": system}
    return _Finding(facts, [f"fmdesk {__version__} on {system}", f"Python {version}, {sys.executable}"])


def _case_code(python: str | None) -> tuple[_Finding, _Finding]:
    try:
        with Pool(python) as pool:
            launcher = pool.launcher()
            protection = launcher.protection()
            launcher.end(launcher.start(DEFAULT_SECONDS))
    except FmdeskError as error:
        unknown = {"confined": False, "summary": "Unknown", "details": []}
        return _Finding({"python": None, "path": python}, [], str(error)), _Finding(unknown, ["Unknown"])
    version, path = launcher.python_version, launcher.interpreter
    return (
        _Finding({"python": version, "path": path}, [f"Case code runs in Python {version}, {path}"]),
        _Finding(protection._asdict(), [protection.summary, *protection.details]),
    )


def _limits() -> _Finding:
    limits = (
        ("seconds", DEFAULT_SECONDS, "{:g} s for each fixture, unless --timeout is given"),
        ("memory_megabytes", Context.megabytes, "{} MB of memory for each process"),
        ("output_kilobytes", MOST_OUTPUT_BYTES >> 10, "{} kB of output for each fixture"),
        ("message_megabytes", MOST_MESSAGE_BYTES >> 20, "{} MB for one result"),
        ("fixtures", MOST_FIXTURES, "{:,} fixtures in a run"),
        ("descriptors", MOST_DESCRIPTORS, "{} open descriptors"),
    )
    return _Finding(
        {key: value for key, value, _ in limits}, [words.format(value) for _, value, words in limits]
    )


def _sqlite() -> _Finding:
    problem = None
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        try:
            database.execute("CREATE VIRTUAL TABLE words USING fts5(text)")
        except sqlite3.Error:
            problem = "the library needs FTS5; use a Python whose SQLite has it"
    line = f"{sqlite3.sqlite_version}, {'without' if problem else 'with'} FTS5"
    return _Finding({"version": sqlite3.sqlite_version, "fts5": not problem}, [line], problem)


def _data_folder() -> _Finding:
    folder = home().absolute()
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    writable = os.path.isdir(nearest) and os.access(nearest, os.W_OK | os.X_OK)
    refused = []
    for path in sorted([*folder.glob("*.json"), *folder.glob("cases/*.json")]) if writable else ():
        try:
            read_store(path)
        except FmdeskError as error:
            refused.append(str(error))
    facts = {"path": str(folder), "exists": nearest == folder, "writable": writable, "refused": refused}
    lines = [str(folder) + ("" if nearest == folder else ", not made yet"), *refused]
    problem = f"{nearest} is not a folder that you can write to, so nothing can be saved; set FMDESK_HOME"
    return _Finding(facts, lines, None if writable else problem)


def _library() -> _Finding:
    facts: dict[str, Any] = {"path": str(library_path()), "cases": None}
    try:
        with open_library() as library:
            if not library.is_sound():
                return _Finding(facts, [], f"{library_path()} is damaged; run `fmdesk library rebuild`")
            count = library.catalogue.count()
    except FmdeskError as error:
        return _Finding(facts, [], str(error))
    return _Finding(facts | {"cases": count}, [plural(count, "case")])


def _display() -> _Finding:
    """Never a problem, since most commands need no window."""
    from fmdesk.gui.display import LIBRARIES, missing_libraries, prepare_display

    missing = [one.file for one in missing_libraries(*LIBRARIES)] if sys.platform == "linux" else []
    advice = None
    try:
        prepare_display(needs_screen=True)
    except FmdeskError as error:
        advice = str(error)
    lines = ["The window cannot open.", *advice.splitlines()] if advice else ["The window can open."]
    if missing:
        lines.append(f"Not installed, and needed by some desktops: {', '.join(missing)}")
    return _Finding({"usable": not advice, "advice": advice, "missing_libraries": missing}, lines)
