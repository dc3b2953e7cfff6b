"""Finds the parts of a case in a record whose field names we do not know."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import islice
from os import PathLike
from typing import Any, NamedTuple

from fmdesk.formats.limits import MOST_FIELDS, MOST_VERSIONS
from fmdesk.formats.project import KEY as PROJECT_KEY
from fmdesk.formats.record import KINDS
from fmdesk.formats.script import defines_solve, has_checks
from fmdesk.model.case import ATTEMPT, BROKEN, FIXED, OWN_VERSIONS, canonical_source, source_hash
from fmdesk.model.errors import FormatError, InputError

PLAIN, UNCLEAR = "plain", "unclear"
"""A name that says only that this is code, and one that we cannot read."""

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_TRIED = {"attempt", "attempts", "attempted", "unsuccessful"}
_FAILED = {"failed", "failing", "wrong", "bad", "incorrect", "incomplete", "partial", "rejected", "plausible"}
_BROKEN = {"broken", "buggy", "bug", "bugged", "faulty", "failure", "failing", "defective", "unfixed"}
_MENDED = {"fix", "fixes", "fixed", "repair", "repairs", "repaired", "patch", "patched", "corrected"}
_RIGHT = {"solution", "correct"}
_PRAISE = {"verified", "canonical", "reference", "gold", "final", "working"}
_CODE = {"source", "src", "code", "script", "program", "implementation", "impl", "py", "python", "the"}
_CODE |= {"text", "content", "body", "version", "file", "input", "starter"}
_HASH = {"sha", "hash", "hashes", "digest", "checksum"}


@lru_cache(maxsize=4096)
def _words(name: str) -> frozenset[str]:
    return frozenset(word.lower() for word in _WORD.findall(name))


@lru_cache(maxsize=4096)
def role_of(names: tuple[str, ...]) -> str:
    """`names` lead from the record to the script. The innermost that says anything decides."""
    said = [_words(name) - _CODE - _HASH for name in names]
    for depth in reversed(range(len(said))):
        words, around = said[depth], frozenset().union(*said[: depth + 1])
        if words & _TRIED or (words & (_MENDED | _RIGHT) and around & _TRIED):
            return ATTEMPT
        if (words & _MENDED and around & _FAILED) or words == {"failed", "approach"}:
            return ATTEMPT
        if words & _BROKEN:
            return UNCLEAR if words & _MENDED else BROKEN
        if words & (_MENDED | _RIGHT):
            # Any other word may turn the sense round, as in `code_to_fix`.
            return FIXED if words <= _MENDED | _RIGHT | _PRAISE and not around & _FAILED else UNCLEAR
    return UNCLEAR if said and said[-1] else PLAIN


def names_a_hash(names: tuple[str, ...]) -> bool:
    """Of a script, and not of something else such as its output."""
    known = _CODE | _HASH | _TRIED | _FAILED | _BROKEN | _MENDED | _RIGHT | _PRAISE
    return any(_words(name) & _HASH for name in names) and _words(names[-1]) <= known


def names_the_code(name: str) -> bool:
    return bool(_words(name) & _CODE)


_TAGS = ("stage", "role", "name", "version", "kind", "type", "label", "filename", "file", "path")
_DEEPEST, _LONGEST_NAME = 8, 200


class Leaf(NamedTuple):
    names: tuple[str, ...]
    """An item of a list goes by its own tag, such as its `stage`, or else by its index."""
    holder: Any
    slot: str | int
    value: str | int

    @property
    def key(self) -> str:
        return ".".join(self.names)


def leaves_of(record: dict[str, Any]) -> list[Leaf]:
    """Every text and whole number, except in lists of numbers or of lists, which are fixtures."""
    leaves = list(islice(_walk(record, ()), MOST_FIELDS + 1))
    if len(leaves) > MOST_FIELDS:
        raise FormatError(f"the record has more than {MOST_FIELDS:,} fields")
    return leaves


def _walk(holder: Any, names: tuple[str, ...]) -> Iterator[Leaf]:
    in_list = type(holder) is list
    for slot, value in enumerate(holder[:MOST_VERSIONS]) if in_list else holder.items():
        kind, name = type(value), str(slot)[:_LONGEST_NAME]
        if kind is str or kind is int:
            yield Leaf((*names, name), holder, slot, value)
        elif len(names) >= _DEEPEST or slot == "observations":
            continue
        elif kind is dict or (kind is list and value and type(value[0]) in (str, dict)):
            yield from _walk(value, (*names, (in_list and kind is dict and tag_of(value)) or name))


def tag_of(item: dict[str, Any]) -> str:
    tags = [tag for key, tag in item.items() if key.lower() in _TAGS and type(tag) is str and len(tag) < 60]
    return next((tag for tag in tags if role_of((tag,)) in OWN_VERSIONS), "")


def find_leaf(record: dict[str, Any], leaves: list[Leaf], key: str) -> Leaf | None:
    """By the key that we list, or with an index in place of a tag."""
    holder: Any = record
    *steps, last = key.split(".")
    for step in steps:
        items = (
            dict(zip(map(str, range(MOST_VERSIONS)), holder, strict=False))
            if type(holder) is list
            else holder
        )
        holder = items.get(step) if isinstance(items, dict) else None
    found = (leaf for leaf in leaves if (leaf.holder is holder and leaf.slot == last) or leaf.key == key)
    return next((leaf for leaf in found if leaf.value != ""), None)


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
    if PROJECT_KEY in record or (_is_standard(record) and not fields and record.get("id")):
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
