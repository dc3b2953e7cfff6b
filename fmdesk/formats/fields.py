"""Finds the parts of a case in a record whose field names we do not know."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from os import PathLike
from typing import Any, NamedTuple

from fmdesk.formats.leaves import Leaf, find_leaf, leaves_of, tag_of
from fmdesk.formats.limits import MOST_VERSIONS
from fmdesk.formats.record import KINDS
from fmdesk.formats.roles import PLAIN, UNCLEAR, names_a_hash, names_the_code, role_of
from fmdesk.formats.script import defines_solve, has_checks
from fmdesk.model.case import BROKEN, FIXED, OWN_VERSIONS, canonical_source, source_hash
from fmdesk.model.errors import FormatError, InputError

# Best name first, in lower case and without separators.
_TEXT_NAMES = {
    "id": ("id", "caseid", "taskid", "recordid", "instanceid", "problemid", "uid", "identifier"),
    "title": ("title", "casetitle", "tasktitle", "name"),
    "category": ("category", "categoryname", "topic", "domain"),
    "contract": ("contract", "casecontract", "specification", "spec", "prompt", "taskprompt", "instruction"),
    "root_cause": ("rootcause", "cause"),
    "family": ("family", "familyid", "casefamily"),
    "evaluation_group": ("evaluationgroup", "evaluationgroupid", "evalgroup"),
}
ROLES = (*OWN_VERSIONS, *_TEXT_NAMES)
_HOLDERS = ("metadata", "meta", "info", "provenance", "task", "case", "record", "problem", "data")
_FENCE = re.compile(r"^```.*\n", re.MULTILINE)
_MOST_KEYS_LISTED = 60


class UnknownFields(InputError):
    """The user must say which of `keys` holds what."""

    def __init__(self, where: str | PathLike[str], cause: str, keys: tuple[str, ...] = ()) -> None:
        super().__init__(where, cause)
        self.keys = keys

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.where, self.cause, self.keys)


class _Script(NamedTuple):
    leaf: Leaf
    source: str
    role: str
    quoted: bool
    """Fenced inside other text."""


class _Unrecognised(FormatError):
    pass


def is_record(item: Any) -> bool:
    """Whether an item of a list is a whole case, rather than one version of a case."""
    if not isinstance(item, dict) or "implementations" in item:
        return isinstance(item, dict)
    leaves = leaves_of(item)
    scripts = _scripts(leaves)
    if len(scripts) != 1 or scripts[0].role == BROKEN:
        return bool(scripts)
    return "id" in _texts(leaves) and role_of((tag_of(item),)) not in OWN_VERSIONS


def content_id(record: Any) -> str:
    return "case-" + source_hash(json.dumps(record, sort_keys=True))[:12]


def standard_record(record: Any, fields: Mapping[str, str], where: str, name: str = "") -> Any:
    """Takes `record` apart to give it the archive's shape. One that has that shape but no id is `name`."""
    if not isinstance(record, dict):
        return record
    if _is_standard(record) and not fields and record.get("id"):
        return record
    leaves = leaves_of(record)
    try:
        chosen = {role: leaf for role, key in fields.items() if (leaf := find_leaf(record, leaves, key))}
        for role in (BROKEN, "id"):
            if role in fields and role not in chosen:
                raise _Unrecognised(f"the record has no text under `{fields[role]}`")
        texts = _texts(leaves) | {
            role: str(leaf.value) for role, leaf in chosen.items() if role in _TEXT_NAMES
        }
        scripts = _scripts(leaves)
        if not fields.keys() & OWN_VERSIONS and (
            _is_standard(record) or ("implementations" in record and not scripts)
        ):
            given = {role: text for role, text in texts.items() if role in chosen or role not in record}
            return _merged(record, given | {"id": texts.get("id") or name or content_id(record)})
        sources = _sources(scripts, chosen, fields)
    except _Unrecognised as error:
        keys = tuple(dict.fromkeys(leaf.key for leaf in leaves[: 10 * _MOST_KEYS_LISTED]))
        listed = ", ".join(key[:80] for key in keys[:_MOST_KEYS_LISTED]) or "none that hold text"
        more = ", ..." if len(keys) > _MOST_KEYS_LISTED else ""
        advice = f"Name the fields with --field ROLE=KEY, where ROLE is one of {', '.join(ROLES)}"
        raise UnknownFields(where, f"{error}; its keys are: {listed}{more}. {advice}", keys) from error
    texts["id"] = texts.get("id") or content_id(record)
    implementations = {role: _take(script, leaves) for role, script in sources.items()}
    return _merged(record, texts | {"implementations": implementations}, KINDS)


def _is_standard(record: dict[str, Any]) -> bool:
    match record:
        case {"implementations": {"broken": {"source": str()}}}:
            return True
    return False


def _texts(leaves: list[Leaf]) -> dict[str, str]:
    """Each role takes its best name, unless fields of that name disagree."""
    offers: dict[str, list[tuple[tuple[bool, int], str]]] = {}
    for leaf in leaves:
        if (named := _text_role(leaf.names)) and leaf.value != "":
            offers.setdefault(named[0], []).append((named[1], str(leaf.value)))
    found = {}
    for role, offered in offers.items():
        best, text = min(offered)
        if all(other == text for rank, other in offered if rank == best):
            found[role] = text
    return found


@lru_cache(maxsize=4096)
def _text_role(names: tuple[str, ...]) -> tuple[str, tuple[bool, int]] | None:
    """With its rank. A name counts at the top of the record, or else under a key such as `metadata`."""
    name = re.sub(r"[-_ ]", "", names[-1].lower())
    for role, known in _TEXT_NAMES.items():
        if name in known and all(holder.lower() in _HOLDERS for holder in names[:-1]):
            return role, (len(names) > 1, known.index(name))
    return None


def _scripts(leaves: list[Leaf]) -> list[_Script]:
    likely = [leaf for leaf in leaves if type(leaf.value) is str and "solve" in leaf.value]
    return [script for leaf in likely for script in _scripts_in(leaf)]


def _scripts_in(leaf: Leaf) -> Iterator[_Script]:
    text = canonical_source(str(leaf.value))
    parts = _FENCE.split(text, 2 * MOST_VERSIONS) if "```" in text else [text]
    if any(map(defines_solve, parts[::2])):
        if not any(map(defines_solve, parts[1::2])):
            yield _Script(leaf, text, role_of(leaf.names), quoted=False)
    elif len(parts) == 3 and not (parts[0] + parts[2]).strip():
        yield _Script(leaf, parts[1], role_of(leaf.names), quoted=False)
    elif len(parts) % 2:
        # In a prompt, only a short caption such as "Broken code:" says what follows. A sentence may not.
        fenced = [pair for pair in zip(parts[::2], parts[1::2], strict=False) if defines_solve(pair[1])]
        for index, (before, source) in enumerate(fenced):
            caption = before.rstrip().rpartition("\n")[2]
            role = role_of((caption[:100],)) if len(caption.split()) <= 4 else UNCLEAR
            # Above the first script, "Repair:" is an order.
            if role not in OWN_VERSIONS or (role == FIXED and index == 0):
                role = role_of(leaf.names) if role_of(leaf.names) in OWN_VERSIONS else PLAIN
            yield _Script(leaf, source, role, quoted=True)


def _sources(
    scripts: list[_Script], chosen: Mapping[str, Leaf], fields: Mapping[str, str]
) -> dict[str, _Script]:
    found = {}
    for role in OWN_VERSIONS:
        if role in fields:
            fitting = [script for script in scripts if script.leaf is chosen.get(role)]
            if role in chosen and not fitting:
                raise _Unrecognised(f"`{fields[role]}` holds no Python script that defines `solve`")
            fitting = [script for script in fitting if script.role == role] or fitting
        else:
            free = [one for one in scripts if one.quoted or all(one.leaf is not c for c in chosen.values())]
            fitting = [script for script in free if script.role == role]
            if role == BROKEN and not fitting:
                fitting = [script for script in free if script.role == PLAIN]
            fitting = [script for script in fitting if not script.quoted] or fitting
        if len({script.source for script in fitting}) > 1:
            keys = " and ".join(f"`{script.leaf.key}`" for script in fitting[:2])
            raise _Unrecognised(f"more than one script could be the {role} version: {keys}")
        if fitting:
            found[role] = fitting[0]
    if BROKEN not in found:
        raise _Unrecognised(
            "no key says which script is the broken version"
            if scripts
            else "not a case record: no field holds a Python script that defines `solve`"
        )
    used = {script.source for script in found.values()}
    left = [script for script in scripts if not script.quoted and script.source not in used]
    # A user who has named the sources has seen the rest, unless a name was mistyped.
    named = fields.keys() & OWN_VERSIONS
    if left and len(found) < len(OWN_VERSIONS) and not (named and named <= found.keys()):
        raise _Unrecognised(f"the key `{left[0].leaf.key}` does not say which version its script is")
    if not has_checks(found[BROKEN].source):
        raise _Unrecognised(f"`{found[BROKEN].leaf.key}` defines `solve` but has no `check` calls to run")
    return found


def _take(script: _Script, leaves: list[Leaf]) -> dict[str, str]:
    """Moves a source out of the record, with its hash if exactly one is meant for it."""
    own, entry = script.leaf, {"source": script.source}

    def belongs(leaf: Leaf) -> bool:
        if (said := role_of(leaf.names)) in OWN_VERSIONS:
            return said == script.role
        if script.role in OWN_VERSIONS and role_of(own.names[-1:]) != PLAIN:
            return False
        return leaf.holder is own.holder and (len(own.names) > 1 or names_the_code(leaf.names[-1]))

    digests = [leaf for leaf in leaves if type(leaf.value) is str and len(leaf.value) == 64]
    hashes = [leaf for leaf in digests if names_a_hash(leaf.names) and belongs(leaf)]
    if len(hashes) == 1:
        entry["sha256"] = str(hashes[0].value)
    for leaf in (hashes if len(hashes) == 1 else []) + ([] if script.quoted else [own]):
        if isinstance(leaf.holder, dict):
            leaf.holder.pop(leaf.slot, None)
    return entry


def _merged(record: dict[str, Any], found: dict[str, Any], kinds: Mapping[str, type] = {}) -> dict[str, Any]:
    """A field that is in the way of one of ours is kept under another name."""
    merged = {}
    for key, value in record.items():
        fits = found[key] == value if key in found else type(value) is kinds.get(key, type(value))
        if not fits and value in (None, "", {}):
            continue
        while not fits:
            key = f"original_{key}"
            fits = key not in record
        merged[key] = value
    return merged | found
