"""Turns the rows of HumanEval, and of collections in its form, into cases. No row's code runs here."""

import ast
import itertools
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from fmdesk.authoring.quixbugs import Imported
from fmdesk.child.names import Names, global_uses
from fmdesk.child.split import CHECK, ENTRY
from fmdesk.formats.json_lines import rows
from fmdesk.model.case import BROKEN, FIXED, Case, Version, canonical_source, source_hash
from fmdesk.model.errors import InputError
from fmdesk.repair.answer import PROMPT
from fmdesk.repair.own_code import alias_line
from fmdesk.runner.syntax import split_source
from fmdesk.values.text import shorten

_LONGEST_LABEL, _LONGEST_STEM = 60, 120
_HARNESS = """\
observations = []
def check(label, actual, expected{more}):
    observations.append({{"check": label, "actual": actual, "expected": expected, "passed": {passed}}})
def print_report():
    import json
    passed = all(one["passed"] for one in observations)
    print(json.dumps({{"observations": observations, "passed": passed}}, default=repr))
    return 0 if passed else 1
{checks}
raise SystemExit(print_report())
"""
_WITHIN = "actual == expected if tolerance is None else abs(actual - expected) < tolerance"


def import_tasks(path: Path) -> Iterator[Imported]:
    names: set[str] = set()
    stems: set[str] = set()
    for row in rows(path):
        task = row.fields.get("task_id")
        name = str(task) if isinstance(task, str | int) and task != "" else f"line {row.line}"
        try:
            if row.fault or name in names:
                raise InputError(name, row.fault or "an earlier row has this task_id")
            case, checks = _case(row.fields, name)
        except InputError as error:
            yield Imported(name, reason=str(error).removeprefix(f"{name}: "))
            continue
        plain = re.sub(r"[^\w-]", "_", name, flags=re.ASCII)[:_LONGEST_STEM]
        options = itertools.chain([plain], (f"{plain}-{number}" for number in itertools.count(2)))
        stem = next(one for one in options if one.casefold() not in stems)
        names.add(name)
        stems.add(stem.casefold())
        yield Imported(name, case, checks=checks, file_stem=stem)


def _case(row: Mapping[str, Any], name: str) -> tuple[Case, int]:
    for key in ("task_id", PROMPT, "entry_point", "test"):
        if not isinstance(row.get(key), str | int if key == "task_id" else str):
            raise InputError(name, f"it has no `{key}`")
    prompt, function = row[PROMPT].replace("\r\n", "\n"), row["entry_point"]
    bodies = {BROKEN: row.get("buggy_solution") or "", FIXED: row.get("canonical_solution") or None}
    if not bodies[BROKEN]:
        # A prompt without a docstring is not yet Python.
        bodies[BROKEN] = "    pass\n" * prompt.rstrip().endswith(":")
    codes = {
        version: canonical_source(f"{prompt}{body}") for version, body in bodies.items() if body is not None
    }
    parts = {
        version: split_source(code, f"its {version} version").statements for version, code in codes.items()
    }
    definitions = {
        part.node.name: part.node for part in parts[BROKEN] if isinstance(part.node, ast.FunctionDef)
    }
    if function not in definitions:
        raise InputError(name, f"its prompt defines no `{function}`")
    harness, checks = _harness(row["test"], function)
    if not checks:
        raise InputError(name, "its test asserts nothing")
    link = alias_line(function)
    if helpers := [one for one in definitions if one != function and f"def {one}" in prompt]:
        link += f"{ENTRY}.helpers = [{', '.join(helpers)}]  # An answer may call these, as the checks do.\n"
    sources = {version: "\n\n".join(filter(None, (code, link, harness))) for version, code in codes.items()}
    case = Case(
        name,
        tuple(Version.script(version, source, source_hash(source)) for version, source in sources.items()),
        title=function,
        category=name.rpartition("/")[0] or "HumanEval",
        contract=ast.get_docstring(definitions[function]) or "",
        extra={"task_id": row["task_id"], PROMPT: prompt, "entry_point": function},
    )
    return case, checks


def _harness(test: str, function: str) -> tuple[str, int]:
    """The test's own statements in their order, with a `check` for each `assert`, and the count of those."""
    module = [part.node for part in split_source(canonical_source(test), "its test").statements]
    own = next((one for one in module if isinstance(one, ast.FunctionDef) and one.name == CHECK), None)
    if own is None or not own.args.args:
        raise InputError("its test", "it defines no `check(candidate)`")
    around = [
        one
        for one in module
        if one is not own and not (names := Names([one])).binds & {"METADATA"} and CHECK not in names.reads
    ]
    body = [*around, *own.body]
    for node in (
        use for one in body for name in {own.args.args[0].arg, function} for use in global_uses(one, name)
    ):
        if isinstance(node, ast.Name):
            node.id = ENTRY
    checks = _Checks()
    tree = ast.fix_missing_locations(checks.visit(ast.Module(body, [])))
    text = "\n".join(ast.unparse(one) for one in tree.body if not isinstance(one, ast.Pass))
    if Names(tree.body).binds:
        # Its variables and imports must not become globals of the answer.
        wrapper = ast.parse("def run_checks(): pass\nrun_checks()")
        vars(wrapper.body[0])["body"] = [one for one in tree.body if not isinstance(one, ast.Pass)]
        text = ast.unparse(wrapper)
    more, passed = (", tolerance=None", _WITHIN) if checks.tolerant else ("", "actual == expected")
    return _HARNESS.format(more=more, passed=passed, checks=text), len(checks.labels)


class _Checks(ast.NodeTransformer):
    def __init__(self) -> None:
        self.labels: set[str] = set()
        self.tolerant = False
        self._loops = 0

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        if isinstance(node.test, ast.Constant) and node.test.value:
            return ast.Pass()
        label = shorten(ast.unparse(node.test).replace(f"{ENTRY}(", "(", 1), _LONGEST_LABEL)
        if label in self.labels:
            label += f" #{len(self.labels) + 1}"
        self.labels.add(label)
        text = f"f'{{len(observations)}}: ' + {label!r}" if self._loops else repr(label)
        return ast.parse(f"{CHECK}({text}, {', '.join(self._compared(node.test))})").body[0]

    def _compared(self, test: ast.expr) -> list[str]:
        """The actual and the expected value, and perhaps a tolerance."""
        match test:
            case ast.Compare(left=left, ops=[ast.Eq()], comparators=[right]):
                is_reversed = ENTRY in Names([right]).reads - Names([left]).reads
                sides = [right, left] if is_reversed else [left, right]
            case ast.Compare(
                left=ast.Call(func=ast.Name(id="abs"), args=[ast.BinOp(op=ast.Sub()) as gap]),
                ops=[ast.Lt()],
                comparators=[tolerance],
            ) if ENTRY in Names([gap.left]).reads:
                self.tolerant, sides = True, [gap.left, gap.right, tolerance]
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return [f"bool({ast.unparse(operand)})", "False"]
            case _:
                return [f"bool({ast.unparse(test)})", "True"]
        return [f"({ast.unparse(side)})" for side in sides]

    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        """A lone name or text does nothing."""
        return ast.Pass() if isinstance(node.value, ast.Name | ast.Constant) else node

    def visit_For(self, node: ast.AST) -> ast.AST:
        self._loops += 1
        self.generic_visit(node)
        self._loops -= 1
        return node

    visit_While = visit_For

    # A fixture must be the same in every run, so the test's random numbers get a fixed seed.
    def visit_Import(self, node: ast.Import) -> ast.AST | list[ast.stmt]:
        if ast.unparse(node) != "import random":
            return node
        return ast.parse("from random import Random\nrandom = Random(0)\nrandom.Random = Random").body

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | list[ast.stmt]:
        if node.module != "random" or not all(one.name.islower() for one in node.names):
            return node
        lines = (f"{one.asname or one.name} = dice.{one.name}" for one in node.names)
        return ast.parse("\n".join(("from random import Random", "dice = Random(0)", *lines))).body
