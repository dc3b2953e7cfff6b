"""Tells samples from cases, for a file or folder that is dropped with no word of what it is."""

import contextlib
import itertools
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fmdesk.formats.text import read_python
from fmdesk.library.index import open_library
from fmdesk.model.case import BROKEN, Case
from fmdesk.model.errors import InputError
from fmdesk.repair.candidate import broken_split, head_and_tail
from fmdesk.repair.own_code import function_name
from fmdesk.scoring.samples import ANSWER_KEYS, TASK_KEYS, files_below, sample_rows, task_key

_MOST_LOOKED_AT = 50
_CASE_KEY = re.compile("broken|bugg|before|implementations", re.IGNORECASE)
_CASE_FILE = re.compile(r"^broken\.py$|\.(json|jsonl|ndjson|zip|gz|xz|bz2|zst|m?html?)$", re.IGNORECASE)


def holds_samples(path: Path, selected: Case | None, known: Iterable[Case]) -> bool:
    with contextlib.suppress(InputError):
        if not path.is_dir():
            return _first_sample(path) is not None
        files = list(itertools.islice(files_below(path), _MOST_LOOKED_AT))
        if 2 * sum(bool(_CASE_FILE.search(file.name)) for file in files) >= len(files) or any(
            file.name.lower() == f"{BROKEN}.py" for file in files
        ):
            return False
        is_named = any(file.parent != path or file.suffix in (".patch", ".diff") for file in files)
        if is_named and not answers_one_case(path, known):
            return True
        return selected is not None and any(_answers(selected, file) for file in files)
    return False


def answers_one_case(path: Path, known: Iterable[Case]) -> bool:
    """Whether the samples leave their case unnamed."""
    if not path.is_dir():
        return (_first_sample(path) or {}).keys().isdisjoint(TASK_KEYS)
    with open_library(upgrade=False) as library:
        ids = set(map(task_key, (*library.ids(), *(case.id for case in known))))
    names = (
        one.name if one.is_dir() else one.stem
        for one in path.iterdir()
        if one.is_dir() or one.suffix in (".patch", ".diff")
    )
    return ids.isdisjoint(map(task_key, names))


def _first_sample(path: Path) -> dict[str, Any] | None:
    with contextlib.closing(sample_rows(path)) as found:
        for row in itertools.islice(found, 5):
            if "model_patch" in row.fields or any(
                isinstance(row.fields.get(key), str) for key in ANSWER_KEYS
            ):
                return None if any(map(_CASE_KEY.search, row.fields)) else row.fields
    return None


def _answers(case: Case, file: Path) -> bool:
    """A script with checks of its own is a case, unless they are this case's."""
    with contextlib.suppress(InputError):
        text = read_python(file).replace("\r\n", "\n")
        if case.project:
            return "\n@@ " in text
        if "\ndef check(" in text:
            return head_and_tail(case.version(BROKEN).source)[1].strip() in text
        return bool(re.search(rf"def (solve|{function_name(broken_split(case))})\b|^@@ ", text, re.MULTILINE))
    return False
