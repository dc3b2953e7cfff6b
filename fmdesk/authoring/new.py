"""Makes a case from the user's own files, a function name and some inputs."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from fmdesk.authoring.inputs import Input
from fmdesk.authoring.record import first_recorded, settled
from fmdesk.authoring.script import Harness, Module, build_script, labelled
from fmdesk.authoring.set_order import order_by_luck
from fmdesk.child.split import ENTRY, Statement
from fmdesk.formats.text import read_python
from fmdesk.model.case import BROKEN, FIXED, OWN_VERSIONS, Case, Version, canonical_source
from fmdesk.model.errors import InputError
from fmdesk.model.outcome import Run
from fmdesk.runner.driver import MOST_FIXTURES
from fmdesk.runner.pool import Context
from fmdesk.runner.syntax import check_syntax, split_source
from fmdesk.values.nodes import ABSENT
from fmdesk.values.text import listed


@dataclass(frozen=True)
class Recipe:
    files: Mapping[str, Path]
    """By version. Only broken is required."""
    inputs: Sequence[Input]
    function: str = ""
    id: str = ""
    title: str = ""
    category: str = ""
    contract: str = ""
    root_cause: str = ""
    any_order: bool = False
    """The items of a result may come in any order."""


class Made(NamedTuple):
    case: Case
    warnings: list[str]


def function_names(path: Path) -> tuple[list[str], str]:
    """The file's functions, and the obvious one to test if there is one."""
    return _functions(_read(path)[1])


def make_case(context: Context, recipe: Recipe) -> Made:
    modules, described = _modules(recipe)
    function = modules[BROKEN].function
    if not 0 < len(recipe.inputs) <= MOST_FIXTURES:
        amount = f"at most {MOST_FIXTURES:,} inputs" if recipe.inputs else "at least one input"
        raise InputError(modules[BROKEN].where, f"give {amount} for `{function}`")
    blank = Case(
        recipe.id or function,
        (),
        title=recipe.title or function,
        category=recipe.category,
        contract=recipe.contract or described,
        root_cause=recipe.root_cause,
        provenance={
            "created_by": "fmdesk new",
            "files": {name: path.name for name, path in recipe.files.items()},
        },
    )
    given = Harness(labelled(one.check(function) for one in recipe.inputs), seconds=context.seconds)
    depths, luck = order_by_luck(context, modules[FIXED], given) if FIXED in modules else ((), [])
    given = replace(given, unordered_depths=depths or ((0,) if recipe.any_order else ()))
    harness = _expecting(context, recipe, modules, given)
    made, runs = _assembled(context, blank, modules, harness)
    # The fault may be in what the function does to its arguments, as in a sort in place.
    if FIXED in modules and not any(check.expected for check in given.checks):
        returns_nothing = all(check.expected == "None" for check in harness.checks)
        if returns_nothing or runs[BROKEN].passed:
            wider = _expecting(context, recipe, modules, replace(given, with_arguments=True))
            other, runs = _assembled(context, blank, modules, wider)
            made = made if runs[BROKEN].passed else other
    return Made(made.case, [*luck, *made.warnings])


def _modules(recipe: Recipe) -> tuple[dict[str, Module], str]:
    """Each version's module, and the function's docstring."""
    read = {name: _read(recipe.files[name]) for name in OWN_VERSIONS if name in recipe.files}
    names, obvious = _functions(read[BROKEN][1])
    function = recipe.function or obvious
    if not function:
        cause = f"name the function to test; it has {listed(names)}" if names else "it defines no function"
        raise InputError(recipe.files[BROKEN], cause)
    described = ""
    for name, (_, statements) in read.items():
        nodes = [part.node for part in statements if function in part.names.binds]
        if not nodes:
            others = listed(_functions(statements)[0]) or "none"
            raise InputError(recipe.files[name], f"it defines no `{function}`; its functions are: {others}")
        if isinstance(nodes[-1], ast.AsyncFunctionDef):
            raise InputError(recipe.files[name], f"`{function}` is async; name a plain function that runs it")
        if isinstance(nodes[-1], ast.FunctionDef):
            described = described or ast.get_docstring(nodes[-1]) or ""
    modules = {name: Module(source, function, str(recipe.files[name])) for name, (source, _) in read.items()}
    return modules, described


def _read(path: Path) -> tuple[str, list[Statement]]:
    source = canonical_source(read_python(path))
    statements = split_source(source, str(path)).statements
    try:
        check_syntax(source, path.name)
    except SyntaxError as error:
        raise InputError(path, f"line {error.lineno}: {error.msg}") from error
    return source, statements


def _functions(statements: list[Statement]) -> tuple[list[str], str]:
    found = {part.node.name: part for part in statements if isinstance(part.node, ast.FunctionDef)}
    public = [name for name in found if name != "main" and not name.startswith(("_", "test_"))]
    helpers = {read for name in public for read in found[name].names.reads - {name}}
    roots = [name for name in public if name not in helpers] or list(found)
    return list(found), roots[0] if len(roots) == 1 else ENTRY if ENTRY in roots else ""


def _expecting(context: Context, recipe: Recipe, modules: dict[str, Module], harness: Harness) -> Harness:
    if FIXED not in modules:
        for one in recipe.inputs:
            if one.expected is ABSENT:
                raise InputError(one.where, "with no fixed version, each input needs an expected value")
        return replace(harness, through_json=all(one.from_json for one in recipe.inputs))
    harness, refused = settled(context, modules[FIXED], harness)
    for label, reason in refused.items():
        raise InputError(modules[FIXED].where, f"{label} {reason}")
    return harness


def _assembled(
    context: Context, blank: Case, modules: dict[str, Module], harness: Harness
) -> tuple[Made, dict[str, Run]]:
    scripts = {name: build_script(module, harness) for name, module in modules.items()}
    versions = tuple(Version.script(name, text) for name, (text, _) in scripts.items())
    case, runs = first_recorded(context, replace(blank, versions=versions))
    renamed = {old: new for _, code in scripts.values() for old, new in code.renamed.items()}
    notes = [f"`{old}` is `{new}` in the case, whose script needs that name" for old, new in renamed.items()]
    for name, run in runs.items():
        if run.failure and not run.outcomes:
            raise InputError(modules[name].where, f"it cannot be run: {run.failure.summary}")
        if name == FIXED and not run.passed:
            label = next((one.label for one in run.outcomes if not one.passed), "it")
            raise InputError(modules[name].where, f"{label} does not give the same result each time")
        if name != FIXED and run.passed:
            notes.append(f"{modules[name].where} passes every check; add an input that shows its fault")
    return Made(case, notes), runs
