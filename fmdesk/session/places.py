"""What a restart brings back: the open cases, their candidates, and where the user was."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from fmdesk.api.common import new_context, open_case
from fmdesk.formats.write import RECORD, write_case, write_errors_named
from fmdesk.model.case import BROKEN, Case, source_hash
from fmdesk.model.errors import FmdeskError
from fmdesk.repair.answer import candidate_from_file
from fmdesk.session.selection import COMPARE, VIEWS, Selection
from fmdesk.storage.settings import LAST_PLACE, Settings
from fmdesk.storage.shipped import shipped_paths
from fmdesk.storage.store import home

OPEN_CASES = "open"
_MOST_REOPENED = 100

Entry = dict[str, Any]
"""What names a case, under "case", and the files of its candidates, under "with"."""


class Place(NamedTuple):
    case: Case
    variant: str
    fixture: str | None
    view: str
    sides: Sequence[str]
    """Empty if they are the usual ones."""
    own: str
    """The key of the user's own fixture, if one was selected."""


def last_place() -> Place | None:
    """As it was when the window was last closed, if the case can still be had."""
    last = Settings().get(LAST_PLACE, {})
    try:
        case, _ = reopen(last)
        variant = str(case.one_variant(str(last["variant"])))
    except (KeyError, FmdeskError):
        return None
    sides = _texts(last, "sides")[:3]
    if len(sides) < 2 or not set(sides) <= set(case.names) or sides == [BROKEN, case.best.name]:
        sides = []
    fixture = None if last.get("fixture") is None else str(last["fixture"])
    view = last["view"] if last.get("view") in VIEWS else COMPARE
    return Place(case, variant, fixture, view, sides, str(last.get("own", "")))


def place_of(selection: Selection, entry: Entry) -> Entry:
    where = {"variant": selection.variant, "fixture": selection.fixture, "view": selection.view}
    return entry | where | {"sides": list(selection.sides), "own": selection.own.key if selection.own else ""}


def entry_of(case: Case, pasted: bool) -> Entry:
    """A case that was pasted has no file to come back from, so it is given one in the data folder."""
    reference = os.path.abspath(case.origin) if case.origin else case.id
    if pasted:
        first = case.versions[0]
        path = (
            home()
            / "pasted"
            / f"{source_hash(case.id + (first.digest if case.project else first.source))[:16]}.json"
        )
        with write_errors_named(path):
            path.parent.mkdir(parents=True, exist_ok=True)
        write_case(replace(case, versions=case.own_versions), path, RECORD)
        reference = str(path)
    return {"case": reference, "with": [os.path.abspath(one.origin) for one in case.versions if one.origin]}


def worth_keeping(entries: Sequence[Entry]) -> list[Entry]:
    """The shipped cases are opened at every start anyway."""
    shipped = set(map(str, shipped_paths()))
    latest = {entry["case"]: entry for entry in entries}.values()
    return [entry for entry in latest if entry.get("with") or entry["case"] not in shipped][-_MOST_REOPENED:]


def stored_entries(settings: Settings) -> list[Entry]:
    stored = settings.get(OPEN_CASES, [])
    return [one for one in stored if isinstance(one, dict) and isinstance(one.get("case"), str)]


def reopen(entry: Mapping[str, Any]) -> tuple[Case, list[str]]:
    """The case, and why any of its candidates is missing."""
    case, problems = open_case(new_context(), str(entry["case"])), []
    for file in _texts(entry, "with"):
        try:
            case = case.with_version(candidate_from_file(case, Path(file)))
        except FmdeskError as error:
            problems.append(str(error))
    return case, problems


def reopen_all(entries: Sequence[Entry]) -> Iterator[tuple[Entry, Case | None, list[str]]]:
    for entry in entries:
        try:
            yield entry, *reopen(entry)
        except FmdeskError as error:
            yield entry, None, [str(error)]


def _texts(entry: Mapping[str, Any], key: str) -> list[str]:
    found = entry.get(key)
    return [one for one in found if isinstance(one, str)] if isinstance(found, list) else []
