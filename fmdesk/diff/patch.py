"""Applies a unified diff. Hunks are placed by their text, since models often get the line numbers wrong."""

import re

from fmdesk.diff.lines import source_lines
from fmdesk.model.case import canonical_source
from fmdesk.model.errors import InputError

_HUNK = re.compile(r"^@@(?: -(\d{1,9}))?.*\n", re.MULTILINE)


def patched(source: str, patch: str, where: str) -> str:
    parts = _HUNK.split(canonical_source(patch))[1:]
    if not parts:
        raise InputError(where, "not a unified diff: it has no line that starts with @@")
    lines, shift = source_lines(source), 0
    for number, (stated, body) in enumerate(zip(parts[::2], parts[1::2], strict=True), 1):
        rows = [row or " " for row in source_lines(body) if row[:1] in ("", " ", "+", "-")]
        old, new = ([row[1:] for row in rows if row[0] != sign] for sign in "+-")
        places = [at for at in range(len(lines) - len(old) + 1) if lines[at : at + len(old)] == old]
        wanted = int(stated) - bool(old) + shift if stated else -1
        if not places:
            raise InputError(where, f"hunk {number} does not match the broken version")
        if len(places) > 1 and wanted not in places:
            raise InputError(
                where, f"hunk {number} fits in {len(places)} places, and its line number is none of them"
            )
        at = wanted if wanted in places else places[0]
        lines[at : at + len(old)] = new
        shift += len(new) - len(old)
    return "\n".join(lines) + "\n"
