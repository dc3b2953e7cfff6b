"""A case's page saved as text, with tabs between table cells or with the cells run together."""

import ast
import json
import re
import warnings
from typing import Any

from fmdesk.formats.limits import MOST_PAGE_CHARACTERS, MOST_RECORDED_FIXTURES
from fmdesk.formats.record import case_from_record
from fmdesk.formats.script import mended
from fmdesk.model.case import ATTEMPT, BROKEN, FIXED, Case
from fmdesk.model.errors import FormatError

PAGE_TOO_LONG = f"the page is longer than {MOST_PAGE_CHARACTERS:,} characters"
_LONGEST_PARSED_CELL = 100_000


def _line(pattern: str, ending: str = r"[^\S\n]*+$") -> re.Pattern[str]:
    """A whole line, in any letter case and with any kind of space. Bounded runs keep a search linear."""
    spaced = pattern.replace(" ", r"[^\S\n]{1,20}+")
    return re.compile(rf"^[^\S\n]*+{spaced}{ending}", re.IGNORECASE | re.MULTILINE)


_HEADINGS = {BROKEN: "1 / The failure", ATTEMPT: "2 / The unsuccessful fix", FIXED: "3 / The verified repair"}
# The exit code tells the heading from a mention of it, as in a list of contents.
_STAGES = {name: _line(heading + r"\s*+Exit (-?\d{1,4})") for name, heading in _HEADINGS.items()}
_FIRST_HEADING = _line(_HEADINGS[BROKEN])
_LAST_HEADING = _line(_HEADINGS[FIXED])
_IDENTITY = _line(r"([A-Z]++-\w++) / (.{1,200}) / ([^/\n]{1,60}+)")
_BANNER = _line(r".{0,100}?Variant (\d{1,4}) (?:\S{1,8} )?(\d{1,6}) checks? per implementation", "")
_BADGE = _line("Verified by execution")
_TABLE = _line(r"Boundary fixture\s*+Actual\s*+Expected\s*+Outcome")
_HASH = _line(r"SHA-256 / ([0-9a-f]{64})")
_WITHHELD = _line("Held in the member archive")
_SCOPE = _line("Verification & scope")
_RECORDED = _line(r"Observations recorded using Python (\S++) at (\S{1,60}?)\.?")
_DIGEST = _line(r"Case digest / ([0-9a-f]{64})")
_VERDICT = re.compile(r"(Passed|Failed)\s*+$", re.IGNORECASE)
_PROSE = {
    "root_cause": _line("Root cause"),
    "repair": _line("Verified repair"),
    "failure": _line("The failure"),
    "failed_approach": _line("Unsuccessful approach:", ""),
    "contract": _line("Case contract"),
    "relevance": _line("Why this case matters"),
}


def is_page(text: str) -> bool:
    text = text[:MOST_PAGE_CHARACTERS].replace("\r", "\n")
    return any(pattern.search(text) for pattern in (_FIRST_HEADING, _STAGES[BROKEN], _IDENTITY))


def read_page(text: str) -> Case:
    if len(text) > MOST_PAGE_CHARACTERS:
        raise FormatError(PAGE_TOO_LONG)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    first = _require(_STAGES[BROKEN], text, 0, 'the heading "1 / The failure" with its exit code')
    if _STAGES[BROKEN].search(text, first.end()):
        raise FormatError("it holds more than one page; save each case in a file of its own")
    record = _introduction(_plain(text[: first.start()]))
    record |= {"implementations": {}, "verification": {}}
    position = first.start()
    for name, heading in _STAGES.items():
        scope = _SCOPE.search(text, position)
        section = (text, position, scope.start() if scope else len(text))
        if name == FIXED and not (heading.search(*section) or _LAST_HEADING.search(*section)):
            break
        position = _read_stage(text, _require(heading, text, position, f"the {name} version"), name, record)
    _read_ending(_plain(text[position:]), record)
    return case_from_record(record, record["id"])


def _plain(text: str) -> str:
    """Outside the sources, a no-break space is only layout."""
    return text.replace("\xa0", " ")


def _require(pattern: re.Pattern[str], text: str, start: int, what: str) -> re.Match[str]:
    found = pattern.search(text, start)
    if not found:
        raise FormatError(f"the page is cut short or incomplete: {what} is missing")
    return found


def _introduction(text: str) -> dict[str, Any]:
    identity = _require(_IDENTITY, text, 0, 'the line "FA-... / category / access"')
    # Text above the page may hold a line of the same shape. The page's own is the last before its banner.
    banners = list(_BANNER.finditer(text))
    *_, identity = identity, *_IDENTITY.finditer(text, 0, banners[-1].start() if banners else 0)
    headings = {
        name: found for name, pattern in _PROSE.items() if (found := pattern.search(text, identity.end()))
    }
    banner = _BANNER.search(text, identity.end())
    starts = sorted(found.start() for found in (*headings.values(), banner, _BADGE.search(text)) if found)

    def after(position: int) -> str:
        return text[position : next((start for start in starts if start >= position), len(text))].strip()

    title, _, abstract = after(identity.end()).partition("\n")
    record: dict[str, Any] = {name: after(found.end()) for name, found in headings.items()}
    if record.get("failure") == record.get("root_cause"):
        record.pop("failure", None)
    record |= {
        "id": identity[1].upper() if identity[1].islower() else identity[1],
        "category": identity[2].strip(),
        "access": identity[3].strip(),
    }
    record |= {"title": title.strip(), "abstract": abstract.strip()}
    if banner:
        record |= {"variant": int(banner[1]), "checks": int(banner[2])}
    return record


def _read_stage(text: str, stage: re.Match[str], name: str, record: dict[str, Any]) -> int:
    table = _require(_TABLE, text, stage.end(), f"the {name} version's table of results")
    digest = _require(_HASH, text, table.end(), f"the {name} version's SHA-256")
    if any(heading.search(text, stage.end(), digest.start()) for heading in _STAGES.values()):
        raise FormatError(f"the page is incomplete: part of the {name} version is missing")
    source = re.sub(r"\A\s*\n", "", text[stage.end() : table.start()]).rstrip()
    rows = [row for row in _plain(text[table.end() : digest.start()]).split("\n") if row.strip()]
    if len(rows) > MOST_RECORDED_FIXTURES:
        raise FormatError(f"the {name} version has more than {MOST_RECORDED_FIXTURES:,} recorded checks")
    if len(rows) != record.get("checks", len(rows)):
        raise FormatError(
            f"the {name} version's table has {len(rows)} rows, but the page says {record['checks']}"
        )
    sha256 = digest[1].lower()
    record["implementations"][name] = {"source": mended(source, sha256), "sha256": sha256}
    observations = [_observation(row) for row in rows]
    record["verification"][name] = {
        "exit_code": int(stage[1]),
        "observations": observations,
        "passed": all(observation["passed"] for observation in observations),
    }
    return digest.end()


def _observation(row: str) -> dict[str, Any]:
    verdict = _VERDICT.search(row)
    if not verdict:
        raise FormatError(f"a table row ends in neither Passed nor Failed: {row[:60]!r}")
    observation: dict[str, Any] = {"passed": verdict[1].lower() == "passed"}
    cells = row[: verdict.start()].removesuffix("\t").rsplit("\t", 2)
    if len(cells) < 3 and len(quoted := row[: verdict.start()].rsplit("`", 4)) == 5:
        label, actual, between, expected, after = quoted
        if between.isspace() and after.isspace():  # The tabs became spaces.
            cells = [label.rstrip(), actual, expected]
    if len(cells) < 3:
        # Where the label ends and each value starts cannot be known, so the text is kept whole.
        return observation | {"row": row[: verdict.start()]}
    observation["check"] = cells[0]
    for name, cell in zip(("actual", "expected"), cells[1:], strict=True):
        observation |= _cell(name, cell.removeprefix("`").removesuffix("`"))
    return observation


def _cell(name: str, text: str) -> dict[str, Any]:
    """The value if JSON holds it exactly, and otherwise its text."""
    if len(text) > _LONGEST_PARSED_CELL:
        return {f"{name}_text": text}
    try:
        with warnings.catch_warnings(action="ignore"):
            value = json.loads(json.dumps(ast.literal_eval(text), allow_nan=False))
    except (SyntaxError, ValueError, TypeError, OverflowError, RecursionError, MemoryError):
        return {f"{name}_text": text}
    return {name: value} if repr(value) == text else {f"{name}_text": text}


def _read_ending(text: str, record: dict[str, Any]) -> None:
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
