"""Finds the samples in JSON Lines or in a folder, one at a time."""

import contextlib
import os
import re
from collections.abc import Generator, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from fmdesk.formats.json_lines import Row, rows
from fmdesk.formats.text import read_python, system_cause
from fmdesk.model.errors import InputError

TASK_KEYS = ("task_id", "instance_id")
ANSWER_KEYS = ("solution", "completion", "model_patch")
"""EvalPlus reads the first if a row has two. The last of each is SWE-bench's."""
_MODEL_KEYS = ("model", "model_name", "model_name_or_path")


class Sample(NamedTuple):
    task: str
    """What it says that it answers. Empty if it does not say."""
    name: str
    where: str
    model: str = ""
    text: str = ""
    fault: str = ""
    """Why there is no text."""


def task_key(name: str) -> str:
    """A folder cannot be called `HumanEval/0`, so `HumanEval_0` means the same."""
    return re.sub(r"[\W_]", "_", name.strip().casefold())


def read_samples(path: Path, only: str = "", skipped: frozenset[str] = frozenset()) -> Iterator[Sample]:
    """`only` is the id of the one case, if there is only one. `skipped` are the real paths of other files."""
    if path.is_dir():
        return _in_folder(path, only, skipped)
    if path.suffix.lower() in (".py", ".md", ".patch", ".diff"):
        return iter([_from_file(path, only or path.stem)])
    return (_from_row(f"line {row.line}", row.fields, row.fault, only) for row in sample_rows(path))


def sample_rows(path: Path) -> Generator[Row, None, None]:
    """SWE-bench also takes one object, with a row under each id."""
    with contextlib.closing(rows(path)) as found:
        for row in found:
            inner = row.fields.values()
            if inner and all(isinstance(one, dict) and "model_patch" in one for one in inner):
                for number, (task, fields) in enumerate(row.fields.items(), row.line):
                    yield Row(number, {"instance_id": task} | fields)
            else:
                yield row


def _from_row(where: str, fields: Mapping[str, Any], fault: str, only: str) -> Sample:
    def first(*keys: str) -> str:
        given = (fields.get(key) for key in keys)
        return next((str(one) for one in given if isinstance(one, str | int) and one != ""), "")

    if fault:
        return Sample("", where, where, fault=fault)
    sample = Sample(first(*TASK_KEYS) or only, first("name") or where, where, first(*_MODEL_KEYS))
    if not sample.task:
        return sample._replace(fault="it has no `task_id` or `instance_id`")
    if not any(isinstance(fields.get(key), str) for key in ANSWER_KEYS):
        keys = "`model_patch`" if "instance_id" in fields else "`completion` or `solution`"
        return sample._replace(fault=f"it has no text under {keys}")
    return sample._replace(text=first(*ANSWER_KEYS))


def _in_folder(folder: Path, only: str, skipped: frozenset[str]) -> Iterator[Sample]:
    """A folder names the case of the files in it, and a folder in that names their model."""
    by_case = not only or any(
        task_key(one.name) == task_key(only) and one.is_dir() for one in _listing(folder)
    )
    for path in files_below(folder):
        if os.path.realpath(path) not in skipped:
            folders = path.relative_to(folder).parts[:-1]
            task = folders[0] if by_case and folders else only or path.stem
            model = "/".join(folders[1:]) if by_case else ""
            yield _from_file(path, task)._replace(model=model, where=path.relative_to(folder).as_posix())


def _from_file(path: Path, task: str) -> Sample:
    sample = Sample(task, path.stem, path.name)
    try:
        return sample._replace(text=read_python(path))
    except InputError as error:
        return sample._replace(fault=error.cause)


def files_below(folder: Path, above: frozenset[str] = frozenset()) -> Iterator[Path]:
    above |= {os.path.realpath(folder)}
    for path in _listing(folder):
        if not path.is_dir():
            yield path
        elif os.path.realpath(path) not in above:
            yield from files_below(path, above)


def _listing(folder: Path) -> list[Path]:
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        raise InputError(folder, system_cause(error)) from error
    litter = ("__pycache__", "__MACOSX", "Thumbs.db", "desktop.ini")
    return [folder / name for name in names if not name.startswith(".") and name not in litter]
