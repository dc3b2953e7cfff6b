"""Turns a checkout of QuixBugs (jkoppel/QuixBugs) into cases, one for each program."""

import ast
import difflib
import inspect
import io
import os
import tokenize
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from fmdesk.authoring.quixbugs_tests import read_tests
from fmdesk.authoring.record import first_recorded, settled
from fmdesk.authoring.script import Module, build_script
from fmdesk.formats.read import read_case
from fmdesk.formats.text import read_python, read_text
from fmdesk.formats.write import RECORD, write_case
from fmdesk.model.case import BROKEN, FIXED, Case, Version, canonical_source
from fmdesk.model.errors import InputError
from fmdesk.runner.pool import Context, usable_cores
from fmdesk.runner.syntax import split_source

SECONDS = 1.0
"""For one check of a correct program. Well under the usual limit, so a slower machine passes it too."""

_FOLDERS = {BROKEN: "python_programs", FIXED: "correct_python_programs"}
_LONGEST_TITLE = 60
_PROVENANCE = {
    "created_by": "Derrick Lin, Angela Chen and James Koppel, from the Quixey Challenge",
    "source": "QuixBugs (jkoppel/QuixBugs)",
    "license": "MIT",
    "dependencies": "Python standard library",
}


@dataclass(frozen=True)
class Imported:
    """What became of one program."""

    program: str
    case: Case | None = None
    reason: str = ""
    """Why there is no case."""
    checks: int = 0
    checks_left_out: Mapping[str, str] = field(default_factory=dict)
    """Why, by label."""
    file_stem: str = ""
    """For a program whose name cannot be a file's."""

    @property
    def omissions(self) -> list[str]:
        checks = [
            f"{self.program}: left out the check {label}: {why}"
            for label, why in self.checks_left_out.items()
        ]
        return checks if self.case else [*checks, f"{self.program}: left out: {self.reason}"]


def programs(checkout: Path) -> list[str]:
    if not checkout.is_dir():
        raise InputError(checkout, "this is not a folder" if checkout.exists() else "no such folder")
    for folder in _FOLDERS.values():
        if not (checkout / folder).is_dir():
            raise InputError(checkout, f"not a checkout of QuixBugs: it has no {folder} folder")
    names = {path.stem for path in (checkout / _FOLDERS[BROKEN]).glob("[!._]*.py")}
    # Beside the programs are their test drivers, and modules that the tests share.
    shared = {path.stem for path in (checkout / "python_testcases").glob("*.py")}
    names -= shared | {f"{name}_test" for name in names}
    if not names:
        raise InputError(checkout / _FOLDERS[BROKEN], "it holds no programs")
    return sorted(names)


def import_programs(context: Context, checkout: Path, names: list[str]) -> Iterator[Imported]:
    """In the order given. `context.seconds` decides which checks are too slow to keep."""
    pool = ThreadPoolExecutor(usable_cores(), "fmdesk import")
    try:
        yield from pool.map(partial(_imported, context, checkout), names)
    finally:
        pool.shutdown(cancel_futures=True)


def save(case: Case, path: Path, force: bool) -> bool:
    """False if a file with something else in it is in the way."""
    if path.exists() and not force:
        try:
            return _unrecorded(read_case(path)) == _unrecorded(case)
        except InputError:
            return False
    write_case(case, path, RECORD)
    return True


def _unrecorded(case: Case) -> Case:
    """What is recorded depends on the interpreter and on how busy the machine was."""
    versions = tuple(replace(version, recorded=None) for version in case.versions)
    return replace(case, versions=versions, provenance={**case.provenance, "python": ""})


def _imported(context: Context, checkout: Path, name: str) -> Imported:
    context.stop_if_cancelled()
    try:
        paths = {version: checkout / folder / f"{name}.py" for version, folder in _FOLDERS.items()}
        tests = read_tests(checkout, name)
        (broken, description), (fixed, _) = _code_and_text(paths[BROKEN]), _code_and_text(paths[FIXED])
        sources = {BROKEN: broken, FIXED: _laid_out_like(broken, fixed)}
        modules = {version: Module(sources[version], name, str(path)) for version, path in paths.items()}
        harness, refused = settled(context, modules[FIXED], tests) if tests.checks else (tests, {})
        left_out = {label: f"the correct program {reason}" for label, reason in refused.items()}
        if not harness.checks:
            return Imported(name, reason="none of its tests can be used", checks_left_out=left_out)
        versions = tuple(
            Version.script(version, build_script(one, harness)[0]) for version, one in modules.items()
        )
        case, runs = first_recorded(
            context, replace(_described(checkout, name, description), versions=versions)
        )
    except InputError as error:
        return Imported(name, reason=str(error).removeprefix(f"{name}: ").removeprefix(f"{checkout}{os.sep}"))
    if (failure := runs[BROKEN].failure) and not runs[BROKEN].outcomes:
        return Imported(name, reason=f"the broken program cannot be run: {failure.summary}")
    if runs[BROKEN].passed:
        return Imported(name, reason="the broken program passes every check", checks_left_out=left_out)
    limitations = "\n".join(f"The check {label} is left out: {why}." for label, why in left_out.items())
    return Imported(name, replace(case, limitations=limitations), "", len(harness.checks), left_out)


def _described(checkout: Path, name: str, description: str) -> Case:
    heading = description.partition("\n")[0].strip()
    licence = checkout / "LICENSE"
    return Case(
        f"QB-{name}",
        (),
        title=heading if 0 < len(heading) <= _LONGEST_TITLE and heading[-1] != ":" else name,
        category="QuixBugs",
        contract=description,
        provenance=_PROVENANCE | ({"license_text": read_text(licence).strip()} if licence.is_file() else {}),
        extra={"family": f"quixbugs-{name}"},
    )


def _code_and_text(path: Path) -> tuple[str, str]:
    """A loose string is the description in a broken program, and other solutions in a correct one."""
    source = canonical_source(read_python(path))
    lines, texts = dict(enumerate(source.split("\n"))), []
    for part in split_source(source, str(path)).statements:
        match part.node:
            case ast.Expr(value=ast.Constant(value=str(text))):
                texts.append(inspect.cleandoc(text))
                lines = {index: line for index, line in lines.items() if index not in part.lines}
    return "\n".join(line.rstrip() for line in lines.values()).strip("\n") + "\n", "\n\n".join(texts)


def _laid_out_like(broken: str, fixed: str) -> str:
    """The fixed code with the broken one's comments and blank lines, so that they differ by the fix alone."""
    lines, old, new = broken.split("\n"), _code_lines(broken), list(_code_lines(fixed).values())
    places = list(old)
    matcher = difflib.SequenceMatcher(None, list(old.values()), new, autojunk=False)
    for kind, start, stop, first, last in reversed(matcher.get_opcodes()):
        if kind == "insert":
            place = places[start - 1] + 1 if start else 0
            lines[place:place] = new[first:last]
        elif kind != "equal":
            lines[places[start] : places[stop - 1] + 1] = new[first:last]
    merged = "\n".join(lines)
    # A blank line inside a string is not layout.
    try:
        return merged if ast.dump(ast.parse(merged)) == ast.dump(ast.parse(fixed)) else fixed
    except SyntaxError:
        return fixed


def _code_lines(source: str) -> dict[int, str]:
    """By index, without comments."""
    lines = source.split("\n")
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type == tokenize.COMMENT:
            lines[token.start[0] - 1] = lines[token.start[0] - 1][: token.start[1]].rstrip()
    return {index: line for index, line in enumerate(lines) if line}
