"""Candidates for a project: a patch, or new text for some of its files. None can change the tests."""

import json
import re
from collections.abc import Mapping
from typing import Any

from fmdesk.diff.patch import patched_files
from fmdesk.formats.text import encode_python
from fmdesk.model.case import BROKEN, Case, Version, canonical_source
from fmdesk.model.errors import InputError
from fmdesk.model.project import is_safe_name, source_files

Changes = Mapping[str, str | None]
"""The new text of each file that differs from the broken version's. None deletes one."""

_HUNK = re.compile(r"^[ \t>]*@@|^diff --git ", re.MULTILINE)


def project_candidate(case: Case, name: str, changes: Changes, **fields: Any) -> Version:
    """What would change a test, its data or pytest's settings is left out."""
    assert case.project
    broken = case.version(BROKEN)
    known = {*case.best.files, *broken.files}
    # A new `__init__.py` or test file must not move a file that is there from the tests to the source.
    sources = source_files(known, case.project.arguments)
    sources |= source_files({*known, *changes}, case.project.arguments) - known
    last = case.own_versions[-1].tree  # A binary file has no text to be made from.
    kept = {
        file: None if text is None else last.data[file] if text == last.get(file) else encode_python(text)
        for file, text in changes.items()
        if file in sources and text != broken.files.get(file)
    }
    tree = broken.tree.with_changes(kept)
    return Version(name, tree, next(iter(tree.changed(broken.tree)), broken.entry), candidate=True, **fields)


def answer_changes(case: Case, text: str, where: str, file_name: str = "") -> Changes:
    """A patch, bare or in chat. A file that is no patch stands for the project's file of that name."""
    broken = case.version(BROKEN)
    if not text.strip():
        raise InputError(where, "it is empty")
    text = canonical_source(text)
    if file_name.endswith(".py") and not re.search(r"^\+\+\+ .*\n@@", text, re.MULTILINE):
        return {_namesake(case, file_name, where): text}
    if not _HUNK.search(text):
        raise InputError(
            where, "it is not a patch; a project's candidate is a unified diff, as git writes it"
        )
    assert case.project
    sources = source_files(broken.files, case.project.arguments)
    changes = patched_files(
        broken.files, text, where, lambda name: name in sources or name not in broken.files
    )
    if unsafe := [name for name in changes if not is_safe_name(name)]:
        raise InputError(where, f"it changes {unsafe[0][:200]!r}, which is outside the project")
    return changes


def _namesake(case: Case, file_name: str, where: str) -> str:
    broken = case.version(BROKEN)
    changed = [name for name, _ in broken.changed_files(case.own_versions[-1])]
    for names in (changed, broken.files):
        found = [name for name in names if name.rpartition("/")[2] == file_name]
        if len(found) == 1:
            return found[0]
    if len(changed) == 1 and not found:
        return changed[0]
    raise InputError(where, "it is not plain which of the project's files it replaces; give a patch instead")


def changes_of(case: Case, version: Version) -> dict[str, str | None]:
    return {name: version.files.get(name) for name, _ in version.changed_files(case.version(BROKEN))}


def stored_changes(changes: Changes) -> str:
    """As a local repair or a draft is kept, in the place of a script's text."""
    return json.dumps(changes, sort_keys=True)


def read_changes(stored: str) -> dict[str, str | None]:
    """Nothing, if it is damaged."""
    try:
        found = json.loads(stored).items()
    except (ValueError, AttributeError):
        return {}
    return {name: text for name, text in found if is_safe_name(name) and isinstance(text, str | None)}
