"""A case's page saved as text, with tabs between table cells or with the cells run together."""

import ast
import json
import re
import warnings
from typing import Any

from fmdesk.formats.record import case_from_record
from fmdesk.model.case import ATTEMPT, BROKEN, FIXED, Case, canonical_source, source_hash
from fmdesk.model.errors import FormatError


def _line(pattern: str) -> re.Pattern[str]:
    """A whole line, in any letter case and with any kind of space."""
    return re.compile(
        r"^[^\S\n]*" + pattern.replace(" ", r"[^\S\n]+") + r"[^\S\n]*$", re.IGNORECASE | re.MULTILINE
    )


_STAGES = {
    BROKEN: _line("1 / The failure"),
    ATTEMPT: _line("2 / The unsuccessful fix"),
    FIXED: _line("3 / The verified repair"),
}
_IDENTITY = _line(r"([A-Z]+-\w+) / (.+) / ([^/\n]+?)")
_BANNER = _line(r".*Variant (\d{1,4}) . (\d{1,6}) checks? per implementation.*")
_EXIT = _line(r"Exit (-?\d{1,4})")
_TABLE = _line(r"Boundary fixture\s*Actual\s*Expected\s*Outcome")
_HASH = _line(r"SHA-256 / ([0-9a-f]{64})")
_WITHHELD = _line("Held in the member archive")
_SCOPE = _line("Verification & scope")
_RECORDED = _line(r"Observations recorded using Python (\S+) at (\S+?)\.?")
_DIGEST = _line(r"Case digest / ([0-9a-f]{64})")
_VERDICT = re.compile(r"(Passed|Failed)\s*$", re.IGNORECASE)
_PROSE = {
    "root_cause": _line("Root cause"),
    "repair": _line("Verified repair"),
    "failure": _line("The failure"),
    "failed_approach": re.compile(r"^\s*Unsuccessful\s+approach:", re.IGNORECASE | re.MULTILINE),
    "contract": _line("Case contract"),
    "relevance": _line("Why this case matters"),
}


def is_page(text: str) -> bool:
    text = text.replace("\r", "\n")
    return any(pattern.search(text) for pattern in (_STAGES[BROKEN], _IDENTITY))


def read_page(text: str) -> Case:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    first = _require(_STAGES[BROKEN], text, 0, 'the heading "1 / The failure"')
    record = _introduction(text[: first.start()])
    record |= {"implementations": {}, "verification": {}}
    position = first.start()
    for name, heading in _STAGES.items():
        if name == FIXED and not heading.search(text, position):
            break
        found = _require(heading, text, position, f"the {name} version")
        position = _read_stage(text, found.end(), name, record)
    _read_ending(text[position:], record)
    return case_from_record(record, record["id"])


def _require(pattern: re.Pattern[str], text: str, start: int, what: str) -> re.Match[str]:
    found = pattern.search(text, start)
    if not found:
        raise FormatError(f"the page is cut short or incomplete: {what} is missing")
    return found


def _introduction(text: str) -> dict[str, Any]:
    identity = _require(_IDENTITY, text, 0, 'the line "FA-... / category / access"')
    headings = {
        name: found for name, pattern in _PROSE.items() if (found := pattern.search(text, identity.end()))
    }
    banner = _BANNER.search(text, identity.end())
    starts = sorted(found.start() for found in (*headings.values(), banner) if found)

    def after(position: int) -> str:
        return text[position : next((start for start in starts if start >= position), len(text))].strip()

    title, _, abstract = after(identity.end()).partition("\n")
    record: dict[str, Any] = {name: after(found.end()) for name, found in headings.items()}
    if record.get("failure") == record.get("root_cause"):
        record.pop("failure", None)
    record |= {"id": identity[1], "category": identity[2].strip(), "access": identity[3]}
    record |= {"title": title.strip(), "abstract": abstract.strip()}
    if banner:
        record |= {"variant": int(banner[1]), "checks": int(banner[2])}
    return record


def _read_stage(text: str, start: int, name: str, record: dict[str, Any]) -> int:
    exit_line = _require(_EXIT, text, start, f"the {name} version's exit code")
    table = _require(_TABLE, text, exit_line.end(), f"the {name} version's table of results")
    digest = _require(_HASH, text, table.end(), f"the {name} version's SHA-256")
    if any(heading.search(text, start, digest.start()) for heading in _STAGES.values()):
        raise FormatError(f"the page is incomplete: part of the {name} version is missing")
    source = re.sub(r"\A\s*\n", "", text[exit_line.end() : table.start()]).rstrip()
    rows = [row for row in text[table.end() : digest.start()].split("\n") if row.strip()]
    if len(rows) != record.get("checks", len(rows)):
        raise FormatError(
            f"the {name} version's table has {len(rows)} rows, but the page says {record['checks']}"
        )
    sha256 = digest[1].lower()
    record["implementations"][name] = {"source": _as_published(source, sha256), "sha256": sha256}
    observations = [_observation(row) for row in rows]
    record["verification"][name] = {
        "exit_code": int(exit_line[1]),
        "observations": observations,
        "passed": all(observation["passed"] for observation in observations),
    }
    return digest.end()


def _as_published(source: str, sha256: str) -> str:
    """Copying a page can pad its lines. The padding goes only if the hash proves that it was added."""
    trimmed = "\n".join(line.rstrip() for line in source.split("\n"))
    return trimmed if source_hash(canonical_source(trimmed)) == sha256 else source


def _observation(row: str) -> dict[str, Any]:
    verdict = _VERDICT.search(row)
    if not verdict:
        raise FormatError(f"a table row ends in neither Passed nor Failed: {row[:60]!r}")
    observation: dict[str, Any] = {"passed": verdict[1].lower() == "passed"}
    cells = row[: verdict.start()].removesuffix("\t").rsplit("\t", 2)
    if len(cells) < 3:
        # Where the label ends and each value starts cannot be known, so the text is kept whole.
        return observation | {"row": row[: verdict.start()]}
    observation["check"] = cells[0]
    for name, cell in zip(("actual", "expected"), cells[1:], strict=True):
        observation |= _cell(name, cell.removeprefix("`").removesuffix("`"))
    return observation


def _cell(name: str, text: str) -> dict[str, Any]:
    """The value if JSON holds it exactly, and otherwise its text."""
    try:
        with warnings.catch_warnings(action="ignore"):
            value = json.loads(json.dumps(ast.literal_eval(text), allow_nan=False))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return {f"{name}_text": text}
    return {name: value} if repr(value) == text else {f"{name}_text": text}


def _read_ending(text: str, record: dict[str, Any]) -> None:
    if _STAGES[BROKEN].search(text):
        raise FormatError("the file holds more than one page; save each case in a file of its own")
    scope = _require(_SCOPE, text, 0, 'the section "Verification & scope"')
    digest = _require(_DIGEST, text, scope.end(), "the case digest")
    recorded = _RECORDED.search(text, scope.end())
    record["limitations"] = text[scope.end() : (recorded or digest).start()].strip()
    record["sha256"] = digest[1].lower()
    if recorded:
        record["provenance"] = {"python": recorded[1], "generated_at": recorded[2]}
    if withheld := _WITHHELD.search(text, 0, scope.start()):
        note = text[withheld.end() : scope.start()].strip().partition("\n")[0].strip()
        record["member_only"] = {"stages": [FIXED], "note": note}
