"""Makes a case of two states of a git repository, and finds the tests that tell them apart."""

import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fmdesk.authoring.git import WORKING_TREE, Commit, Files, Repository
from fmdesk.model.case import BROKEN, FIXED, Case, Version
from fmdesk.model.errors import InputError
from fmdesk.model.outcome import Status
from fmdesk.model.project import Project, Tree, is_test_module, source_files
from fmdesk.runner.pool import Context
from fmdesk.runner.project import PytestRun, missing_package
from fmdesk.storage.interpreters import active_interpreter, interpreter_in
from fmdesk.values.text import listed, plural, shorten

SECONDS = 60.0
"""For each test of the repair. The broken version gets what that took, with a margin."""
_BROKEN_SECONDS, _SLOW_SECONDS = 10.0, 0.1
_ENVIRONMENTS = (".venv", "venv", ".env", "env")
_COMPILED = (".c", ".cc", ".cpp", ".cxx", ".pyx", ".pxd", ".rs", ".f", ".f90", ".h", ".hpp")
_VERSION_MODULE = re.compile(r"[\w.]+\._{0,2}version_{0,2}")
_NO_METADATA = re.compile(r"No package metadata was found for ([\w.-]+)")
_VERSION_STAND_IN = """# fmdesk wrote this in the place of a file that the build writes, and git ignores.
__version__ = version = "0.0.0"
__version_tuple__ = version_tuple = (0, 0, 0)
"""
_MOST_NAMED = 20


@dataclass(frozen=True)
class Fix:
    """From one revision to another. Either may be the working tree."""

    repository: Repository
    broken: str
    fixed: str
    commit: Commit | None = None
    """If it is just one."""

    @classmethod
    def of(cls, repository: Repository, commit: str | None, broken: str | None, fixed: str | None) -> "Fix":
        if commit is None:
            given = (one or WORKING_TREE for one in (broken, fixed))
            before, after = (one if one == WORKING_TREE else repository.commit(one).id for one in given)
            return cls(repository, before, after)
        found = repository.commit(commit)
        short = found.id[:10]
        if len(found.parents) > 1:
            cause = (
                f"{short} is a merge, so it has no one parent. Choose one: --broken {short}^1 --fixed {short}"
            )
            raise InputError(repository.where, cause)
        if not found.parents:
            cause = f"{short} is the first commit, so there is no broken version. Choose a later one"
            if repository.is_shallow():
                cause = f"this shallow clone lacks the parent of {short}. Get it with `git fetch --deepen 1`"
            raise InputError(repository.where, cause)
        return cls(repository, found.parents[0], found.id, found)

    @property
    def names(self) -> list[str]:
        return ["working-tree" if one == WORKING_TREE else one[:7] for one in (self.broken, self.fixed)]


@dataclass
class Made:
    case: Case
    untracked: list[str]
    notes: list[str]


def default_interpreter(repository: Repository) -> str | None:
    """A folder that git tracks came with the repository, and is not the user's environment."""
    folders = (
        repository.root / prefix / name for prefix in (repository.prefix, "") for name in _ENVIRONMENTS
    )
    own = (
        interpreter_in(one)
        for one in folders
        if repository.has_working_tree and (one / "pyvenv.cfg").is_file() and not repository.tracks(str(one))
    )
    return active_interpreter() or next(filter(None, own), None)


def make_project(context: Context, change: Fix, arguments: Sequence[str], output: Path | None = None) -> Made:
    before, after = (change.repository.files(one, output) for one in (change.broken, change.fixed))
    _level_line_ends(*((before, after) if change.broken == WORKING_TREE else (after, before)))
    tests_from = before if change.broken == WORKING_TREE else after
    untracked = [*before.untracked, *after.untracked]
    notes = [f"It takes {plural(len(untracked), 'untracked file')}: {', '.join(untracked)}"] * bool(untracked)
    notes += (f"It leaves out {name}, which is {why}" for name, why in tests_from.left_out.items())
    given = [_from_the_root(change.repository, one, tests_from) for one in arguments]
    touched = Tree(before.data).changed(Tree(after.data))
    causes: list[str] = []
    for chosen in [given] if given else _touched_tests(before, after, tests_from, touched):
        unrun = _unrun(change, before, after, tests_from, chosen, touched)
        fixed, stand_ins = _run_repair(context, unrun)
        # Among all that pytest finds there may be files that no one runs, such as old benchmarks.
        if (cause := _why_not_collected(context, fixed)) and (chosen or not fixed.outcomes):
            raise InputError(unrun.where, [*causes, cause][0])
        broken = _run_broken(context, fixed)
        case = _with_results(broken.case, broken, fixed)
        if case.project and case.project.fail_to_pass:
            notes += (
                f"It holds a stand-in for {file}, which the project's build writes" for file in stand_ins
            )
            provenance = {**case.provenance, "python": context.pool.launcher(case).python_version}
            return Made(replace(case, provenance=provenance), untracked, notes + _remarks(broken, fixed))
        causes.append(cause or _why_no_case(change, broken, fixed, touched))
    raise InputError(change.repository.where, causes[0])


def _level_line_ends(newer: Files, older: Files) -> None:
    """git may check files out with other line ends than it stores, and that is no change."""
    for name in newer.data.keys() & older.data.keys():
        ours, theirs = newer.data[name], older.data[name]
        if ours == theirs or (b"\0" not in ours and ours.replace(b"\r\n", b"\n") == theirs):
            older.data[name] = ours


def _from_the_root(repository: Repository, argument: str, files: Files) -> str:
    """A path may be given as the shell completes it, from any folder."""
    path, mark, rest = argument.partition("::")
    if not path or path.startswith("-"):
        return argument
    from_here = Path(os.path.realpath(path))
    spellings = [repository.prefix + path, path]
    if from_here.is_relative_to(repository.root):
        spellings.append(from_here.relative_to(repository.root).as_posix())
    for name in (os.path.normpath(one).replace(os.sep, "/") for one in spellings):
        if name in files.data or any(one.startswith(f"{name}/") for one in files.data):
            return name + mark + rest
    return argument


def _touched_tests(before: Files, after: Files, tests_from: Files, touched: list[str]) -> list[list[str]]:
    """Arguments to try in turn. With no test file to go by, it is all that pytest finds."""
    sources = source_files(tests_from.data, ())
    modules = [name for name in touched if is_test_module(name) and name in tests_from.data]

    def examples(files: Files, name: str) -> list[bytes]:
        return re.findall(rb">>> .*\n.*", files.data.get(name, b""))

    documented = [
        name
        for name in touched
        if name.endswith(".py")
        and name in sources
        and examples(after, name) not in ([], examples(before, name))
    ]
    chosen = [*["--doctest-modules"] * bool(documented), *modules, *documented]
    has_others = any("test" in name and name not in (*sources, *modules) for name in touched)
    unusual: list[str] = [name for name in ("tests.py", "test.py") if name in tests_from.data]
    return [chosen] * bool(chosen) + [unusual] * (has_others or not modules)


def _unrun(
    change: Fix, before: Files, after: Files, tests_from: Files, arguments: list[str], touched: list[str]
) -> Case:
    where = change.repository.where
    sources = source_files({*before.data, *after.data}, arguments)
    shared = {name: data for name, data in tests_from.data.items() if name not in sources}
    trees = [Tree(shared | {n: d for n, d in one.data.items() if n in sources}) for one in (before, after)]
    changed = trees[0].changed(trees[1])
    if not any(not name.endswith(_COMPILED) for name in changed):
        if compiled := [name for name in touched if name.endswith(_COMPILED)]:
            raise InputError(where, _not_built(compiled[0]))
        cause = f"only tests or data differ ({_some(touched)})" if touched else "the two sides are the same"
        raise InputError(
            where, f"{cause}, so no test can tell them apart. Choose a change to the project's source"
        )
    names, commit = change.names, change.commit
    return Case(
        id="-".join([change.repository.name, *names[bool(commit) :]]),
        versions=(Version(BROKEN, trees[0], changed[0]), Version(FIXED, trees[1], changed[0])),
        title=commit.subject if commit else f"{change.repository.name}, from {names[0]} to {names[1]}",
        category=change.repository.name,
        repair=f"{commit.subject}\n\n{commit.body}".strip() if commit else "",
        provenance={"source": "git", "broken": change.broken, "fixed": change.fixed},
        project=Project(tuple(arguments)),
        origin=where,
    )


def _run_repair(context: Context, case: Case) -> tuple[PytestRun, list[str]]:
    """With the stand-in files that it needed, which the session's case then has."""
    added = []
    while stand_in := _stand_in(fixed := PytestRun(context, case, case.version(FIXED), None).run()):
        added.append(stand_in[0])
        trees = ((one, one.tree.with_changes({stand_in[0]: stand_in[1].encode()})) for one in case.versions)
        case = replace(case, versions=tuple(replace(one, files=tree) for one, tree in trees))
    return fixed, added


def _run_broken(context: Context, fixed: PytestRun) -> PytestRun:
    """The repair's run has shown which tests there are, and how long they take."""
    case = fixed.case
    assert case.project
    # Powers of two, so that importing again mostly gives the same file.
    seconds = {
        name: 2 ** math.ceil(math.log2(max(one, 1)))
        for name, one in fixed.seconds.items()
        if one > _SLOW_SECONDS or not name
    }
    case = replace(case, project=replace(case.project, tests=tuple(fixed.outcomes), seconds=seconds))
    brisk = replace(context, seconds=min(context.seconds, _BROKEN_SECONDS))
    return PytestRun(brisk, case, case.version(BROKEN), list(fixed.outcomes)).run()


def _stand_in(session: PytestRun) -> tuple[str, str] | None:
    """A file and its text, if the project misses only what building it would write: its version number."""
    files = session.version.files
    for module in filter(_VERSION_MODULE.fullmatch, session.missing):
        package, _, name = module.replace(".", "/").rpartition("/")
        for start in (one for one in files if f"/{one}".endswith(f"/{package}/__init__.py")):
            if (file := start.replace("__init__", name)) not in files:
                return file, _VERSION_STAND_IN
    settings = "".join(files.get(name, "") for name in ("pyproject.toml", "setup.cfg", "setup.py"))
    own = {_spelled(name) for name in re.findall(r"""\bname *= *["']?([\w.-]+)""", settings)}
    for failure in session.uncollected.values():
        name = _spelled(found[1]) if (found := _NO_METADATA.search(failure.summary)) else ""
        if name in own and (file := f"{name}-0.0.0.dist-info/METADATA") not in files:
            return file, f"Metadata-Version: 2.1\nName: {name}\nVersion: 0.0.0\n"
    return None


def _spelled(distribution: str) -> str:
    return re.sub(r"[-_.]+", "_", distribution).lower()


def _why_not_collected(context: Context, fixed: PytestRun) -> str:
    if problem := missing_package(fixed, context.pool.launcher(fixed.case).interpreter):
        return problem
    failures = {name: one for name, one in fixed.uncollected.items() if one.status is not Status.SKIPPED}
    for name, failure in failures.items():
        compiled = [one for one in fixed.version.files if one.endswith(_COMPILED)]
        if compiled and failure.summary.startswith(("ImportError", "ModuleNotFoundError")):
            return f"{failure.summary}. {_not_built(compiled[0])}"
        if "PackageNotFoundError" in failure.summary:
            return (
                f"{failure.summary}. Install it for the interpreter; the bundled source is still what is run"
            )
        if "unrecognized arguments" in failure.summary:
            return f"pytest says: {failure.summary}. Install the plugin that has them, or add `-o addopts=`"
        what = f"collect {name}" if name else "run"
        advice = "Mend that, or name other tests after `--`"
        return f"pytest cannot {what} in the fixed version: {failure.summary.rstrip('.')}. {advice}"
    if not fixed.outcomes:
        skipped = "".join(f" ({name}: {one.summary})" for name, one in list(fixed.uncollected.items())[:1])
        return f"pytest finds no tests{skipped}. Name them after `--`"
    return ""


def _not_built(name: str) -> str:
    return (
        f"{name} belongs to a compiled extension, which fmdesk does not build. "
        "Choose a change to Python code, with tests that run without the extension"
    )


def _with_results(case: Case, broken: PytestRun, fixed: PytestRun) -> Case:
    assert case.project
    passing = [label for label, one in fixed.outcomes.items() if one.status is Status.PASSED]
    project = replace(
        case.project,
        fail_to_pass=tuple(label for label in passing if not broken.outcomes[label].passed),
        pass_to_pass=tuple(label for label in passing if broken.outcomes[label].status is Status.PASSED),
    )

    def recorded(version: Version, session: PytestRun) -> Version:
        checks = [{"check": label, "passed": session.outcomes[label].passed} for label in project.fixtures]
        passed = all(check["passed"] for check in checks)
        return replace(version, sha256=version.digest, recorded={"passed": passed, "observations": checks})

    mended = project.fail_to_pass
    contract = f"{_some([shorten(one, 120) for one in mended], 3)} must pass, and no other test may break."
    versions = tuple(map(recorded, case.versions, (broken, fixed)))
    return replace(case, project=project, versions=versions, contract=contract if mended else "", origin="")


def _remarks(broken: PytestRun, fixed: PytestRun) -> list[str]:
    remarks = [
        f"In the {side.version.name} version pytest cannot {f'collect {name}' if name else 'run'}, "
        f"so those tests {fate}: {one.summary}"
        for side, fate in ((broken, "count as failing"), (fixed, "are left out"))
        for name, one in side.uncollected.items()
        if one.status is not Status.SKIPPED
    ]
    if failing := [one for one in fixed.outcomes.values() if not one.passed]:
        why = next((f". One says: {one.failure.summary}" for one in failing if one.failure), "")
        labels = _some([one.label for one in failing], 3)
        remarks.append(f"The fixed version fails {labels}, so no repair needs to pass that{why}")
    return remarks


def _why_no_case(change: Fix, broken: PytestRun, fixed: PytestRun, touched: list[str]) -> str:
    failing = [one for one in fixed.outcomes.values() if not one.passed]
    start = "no test fails before the change and passes after it"
    if worse := [one.label for one in failing if broken.outcomes[one.label].passed]:
        sides = [one if one == WORKING_TREE else one[:10] for one in (change.fixed, change.broken)]
        swapped = f"--broken {sides[0]} --fixed {sides[1]}"
        return f"{start}, but the change breaks {_some(worse, 3)}. To see why, swap the sides: {swapped}"
    if compiled := [name for name in touched if name.endswith(_COMPILED)]:
        return f"{start}. {_not_built(compiled[0])}"
    count = plural(len(fixed.outcomes), "test")
    said = next((f" ({one.label}: {one.failure.summary})" for one in failing if one.failure), "")
    found = f"of {count}, {len(failing)} fail on both sides{said}" if failing else f"none of {count} fails"
    return f"{start}: {found}. Name other tests after `--`, or add one that shows the bug"


def _some(names: list[str], most: int = _MOST_NAMED) -> str:
    return listed(names if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1} more"])
