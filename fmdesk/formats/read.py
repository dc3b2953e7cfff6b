"""Reads exactly one case, in any form, from a path or from the clipboard."""

import contextlib
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from fmdesk.formats.collection import Entry, Refusal, entries, entries_in
from fmdesk.model.case import Case
from fmdesk.model.errors import InputError, ManyCases

CLIPBOARD = "The clipboard"
_FENCED = re.compile(r"```\w*\r?\n(.*\n)```", re.DOTALL)
_MOST_REFUSALS_PASSED = 100


def read_case(path: Path) -> Case:
    case = _only(entries(path, alone=True), str(path)).load()
    return case if os.path.isdir(path) else replace(case, origin=str(path))


def read_pasted(text: str, html: str = "") -> Case:
    """A browser offers both. The HTML keeps cells apart and letter case true, so it is tried first."""
    from_html = None
    if html.strip():
        with contextlib.suppress(*([InputError] if text.strip() else [])):
            from_html = _pasted("<html>" + html)
        if from_html and (not text.strip() or all(version.hash_matches for version in from_html.versions)):
            return from_html
    if not text.strip():
        raise InputError(CLIPBOARD, "it holds no text")
    fenced = _FENCED.fullmatch(text.strip())
    try:
        return _pasted(fenced[1] if fenced else text)
    except InputError:
        if from_html is None:
            raise
        return from_html


def _pasted(text: str) -> Case:
    found = entries_in(text.encode("utf-8", "surrogatepass"), CLIPBOARD)
    return replace(_only(found, CLIPBOARD).load(), origin="")


def _only(found: Iterator[Entry], where: str) -> Entry:
    """Reads no further than the second case. Text above or below a lone record is let pass."""
    cases: list[Entry] = []
    refused: list[tuple[bool, Entry]] = []
    for entry in found:
        if isinstance(entry.load, Refusal):
            refused.append((entry.load.prose, entry))
        else:
            cases.append(entry)
        if len(cases) > 1:
            raise ManyCases(where, "it holds several cases; add them with `fmdesk library add`")
        if len(refused) > _MOST_REFUSALS_PASSED:
            cases.clear()
            break
    return ([entry for prose, entry in refused if not prose] or cases or [refused[0][1]])[0]
