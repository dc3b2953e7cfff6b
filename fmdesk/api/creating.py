"""`new` and the imports: making cases out of other things."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fmdesk.api.common import new_context, own_input, permit_files, user
from fmdesk.api.engine import DEFAULT_SECONDS, Context
from fmdesk.api.keywords import Arguments, PathLike, Seconds, operation, several
from fmdesk.api.outputs import check_name, save
from fmdesk.api.result import Line, Result
from fmdesk.authoring import humaneval, quixbugs
from fmdesk.authoring.inputs import Input, file_inputs, typed_input, typed_inputs
from fmdesk.authoring.new import Made, Recipe, make_case
from fmdesk.formats.write import FOLDER, case_content, whole_case_form
from fmdesk.model.case import ATTEMPT, BROKEN, FIXED, Case
from fmdesk.model.errors import InputError
from fmdesk.storage.case_store import keep_work_of
from fmdesk.values.text import plural


@dataclass(frozen=True, repr=False)
class Created(Result):
    case: Case
    path: Path
    format: str
    checks: int
    warnings: Sequence[str]

    @property
    def complaints(self) -> Sequence[str]:
        return self.warnings

    def document(self) -> dict[str, Any]:
        written = {"id": self.case.id, "path": str(self.path), "format": self.format}
        return written | {"checks": self.checks, "warnings": self.warnings}

    def blocks(self) -> Iterator[Line]:
        yield Line(f"Wrote {self.case.id} to {self.path}, with {plural(self.checks, 'check')}")


@operation
def new(
    broken: PathLike,
    fixed: PathLike | None = None,
    *,
    output: PathLike,
    attempt: PathLike | None = None,
    function: str = "",
    args: str | Iterable[str] = (),
    input: Arguments | None = None,
    inputs: PathLike | Iterable[Arguments] = (),
    id: str = "",
    title: str = "",
    category: str = "",
    contract: str = "",
    root_cause: str = "",
    any_order: bool = False,
    force: bool = False,
    timeout: Seconds = DEFAULT_SECONDS,
    python: PathLike | None = None,
    trust: bool = False,
) -> Created:
    """Make a case from your own files. What the fixed one returns is what is expected.

    `args` is text as in a call, perhaps with `-> expected`. `input` is one list of arguments, or its file, or
    several `Path` objects. `inputs` is a file of many inputs, or a list of such files or of argument lists.
    With `any_order`, the items of a result may come in any order.
    """
    path = Path(output)
    check_name(path, is_folder=whole_case_form(path) == FOLDER)
    singles = several(input)
    if input is not None and not (singles and all(isinstance(one, os.PathLike) for one in singles)):
        singles = [input]
    lists = several(inputs)
    if os.path.realpath(path) in map(os.path.realpath, filter(_is_file, (*singles, *lists))):
        raise InputError(path, "this file holds the inputs; choose another name")
    checks = [typed_input(text, f"--args {text!r}") for text in several(args)]
    checks += [_input(one, "input") for one in singles]
    for number, one in enumerate(lists, 1):
        checks += file_inputs(Path(one)) if _is_file(one) else [_input(one, f"inputs, number {number}")]
    files = {name: Path(one) for name, one in {BROKEN: broken, ATTEMPT: attempt, FIXED: fixed}.items() if one}
    context = permit_files(new_context(python, timeout, trust), Path(broken))
    case, warnings = make(
        context, Recipe(files, checks, function, id, title, category, contract, root_cause, any_order)
    )
    return Created(case, path, save_new(case, path, force), len(checks), warnings)


def make(context: Context, recipe: Recipe, typed: str = "") -> Made:
    """The first half of `new`. `typed` has further inputs, one on each line."""
    return make_case(context, replace(recipe, inputs=[*recipe.inputs, *typed_inputs(typed)]))


def save_new(case: Case, path: Path, force: bool) -> str:
    """The second half, which gives the format. The user's work on a case that it replaces is kept."""
    form = whole_case_form(path)
    check_name(path, is_folder=form == FOLDER)
    if force and os.path.isfile(path):
        keep_work_of(path, case)
    save(path, case_content(case, form), force)
    return form


def _is_file(given: object) -> bool:
    return isinstance(given, str | os.PathLike)


def _input(given: Arguments, where: str) -> Input:
    return Input(own_input(given)[0], str(given) if _is_file(given) else where, from_json=_is_file(given))


@dataclass(frozen=True, repr=False)
class Import(Result):
    path: Path
    programs: Sequence[quixbugs.Imported]
    """What became of each: its `case`, or the `reason` why there is none."""

    @property
    def summary(self) -> str:
        made, checks = sum(bool(one.case) for one in self.programs), sum(one.checks for one in self.programs)
        programs = plural(len(self.programs), "program")
        return f"Imported {made} of {programs} into {self.path}, with {plural(checks, 'check')}"

    def document(self) -> dict[str, Any]:
        imported = [
            {"program": one.program, "id": one.case.id, "path": str(_record_path(self.path, one))}
            | {"checks": one.checks}
            for one in self.programs
            if one.case
        ]
        checks = [
            {"program": one.program, "check": label, "reason": reason}
            for one in self.programs
            for label, reason in one.checks_left_out.items()
        ]
        left_out = [{"program": one.program, "reason": one.reason} for one in self.programs if not one.case]
        return {"imported": imported, "left_out": left_out, "checks_left_out": checks}

    def blocks(self) -> Iterator[Line]:
        yield from (Line(line, "yellow") for one in self.programs for line in one.omissions)
        yield Line(self.summary)


@operation
def import_quixbugs(
    checkout: PathLike,
    *,
    output: PathLike,
    force: bool = False,
    timeout: Seconds = quixbugs.SECONDS,
    python: PathLike | None = None,
    trust: bool = False,
) -> Import:
    """Write a record into the folder `output` for each program in a checkout of jkoppel/QuixBugs.

    A check that takes the correct program longer than `timeout` is left out.
    """
    checkout, folder = Path(checkout), Path(output)
    names = quixbugs.programs(checkout)
    check_name(folder, is_folder=True)
    for name in names:
        check_name(folder / f"{name}.json")
    context = permit_files(new_context(python, timeout, trust), checkout)
    return _saved(quixbugs.import_programs(context, checkout, names), len(names), checkout, folder, force)


@operation
def import_humaneval(file: PathLike, *, output: PathLike, force: bool = False) -> Import:
    """Write a record into the folder `output` for each row of HumanEval's JSON Lines. Runs nothing."""
    check_name(Path(output), is_folder=True)
    tasks = list(humaneval.import_tasks(Path(file)))
    if not tasks:
        raise InputError(file, "it holds no rows")
    return _saved(tasks, len(tasks), Path(file), Path(output), force)


def _record_path(folder: Path, imported: quixbugs.Imported) -> Path:
    return folder / f"{imported.file_stem or imported.program}.json"


def _saved(made: Iterable[quixbugs.Imported], count: int, source: Path, folder: Path, force: bool) -> Import:
    results, in_the_way = [], []
    with user.get().progress("Importing") as show:
        for result in made:
            results.append(result)
            path = _record_path(folder, result)
            if result.case:
                check_name(path)
            if force and os.path.isfile(path):
                keep_work_of(path, result.case)
            if result.case and not quixbugs.save(result.case, path, force):
                in_the_way.append(path)
            show(len(results) / count)
    if in_the_way:
        others = f", like {plural(len(in_the_way) - 1, 'other')}," if in_the_way[1:] else ""
        raise InputError(in_the_way[0], f"this file{others} differs from the import; --force replaces it")
    if not any(result.case for result in results):
        raise InputError(source, f"no program could be imported; {results[0].program}: {results[0].reason}")
    return Import(folder, results)
