"""Reads the tests of one QuixBugs program, as JSON Lines or as pytest functions. It runs none of them."""

import ast
from dataclasses import replace
from pathlib import Path

from fmdesk.authoring.inputs import Input, json_arguments, json_lines
from fmdesk.authoring.script import Check, Harness, labelled
from fmdesk.child.names import Names
from fmdesk.child.split import ENTRY
from fmdesk.formats.text import read_python
from fmdesk.model.case import canonical_source
from fmdesk.model.errors import InputError
from fmdesk.runner.decode import from_python
from fmdesk.runner.syntax import split_source

_SEEN = "compared"


def read_tests(checkout: Path, name: str) -> Harness:
    rows, module = (
        checkout / "json_testcases" / f"{name}.json",
        checkout / "python_testcases" / f"test_{name}.py",
    )
    if rows.exists():
        return _from_rows(rows, name, _statements(module) if module.exists() else [])
    if module.exists():
        return _from_functions(module, name)
    raise InputError(name, "it has no tests")


def _statements(path: Path) -> list[ast.stmt]:
    source = canonical_source(read_python(path))
    split_source(source, str(path))
    return ast.parse(source).body


def _from_rows(path: Path, name: str, module: list[ast.stmt]) -> Harness:
    checks = []
    for row, where in json_lines(path):
        if not (isinstance(row, list) and len(row) == 2 and isinstance(row[0], list)):
            raise InputError(where, "a test is a list of two: the arguments, and the expected value")
        check = Input(json_arguments(row[0]), where, from_python(row[1])).check(name)
        checks.append(replace(check, tolerance=_tolerance(module, row[0], where)))
    return Harness(labelled(checks))


def _tolerance(module: list[ast.stmt], arguments: list[object], where: str) -> str:
    """The `abs` of the test's `pytest.approx`: a number, or one of the arguments."""
    for node in (node for statement in module for node in ast.walk(statement)):
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("approx"):
            try:
                given = {one.arg: one.value for one in node.keywords}["abs"]
                indexed = isinstance(given, ast.Subscript)
                number = ast.literal_eval(given.slice if isinstance(given, ast.Subscript) else given)
                return repr(float(arguments[number] if indexed else number))
            except (LookupError, ValueError, TypeError) as error:
                raise InputError(
                    where, f"the tolerance in `{ast.unparse(node)}` is not understood"
                ) from error
    return ""


def _from_functions(path: Path, name: str) -> Harness:
    """Each test returns what it would have asserted. They run in order, since they share their data."""
    setup, checks = [], []
    for statement in _statements(path):
        if (
            isinstance(statement, ast.ImportFrom)
            and (helper := path.with_name(f"{statement.module}.py")).exists()
        ):
            setup += _statements(helper)
        elif "pytest" not in Names([statement]).binds and not _imports(statement, name):
            if "pytest" in Names([statement]).reads:
                raise InputError(path, f"line {statement.lineno} needs pytest")
            for node in ast.walk(statement):
                if isinstance(node, ast.Name) and node.id == name:
                    node.id = ENTRY
            if isinstance(statement, ast.FunctionDef) and statement.name.startswith("test"):
                checks.append(_as_check(statement, path))
            setup.append(statement)
    return Harness(labelled(checks), "".join(ast.unparse(statement) + "\n" for statement in setup))


def _imports(statement: ast.stmt, name: str) -> bool:
    return any(isinstance(node, ast.alias) and node.name == name for node in ast.walk(statement))


def _as_check(test: ast.FunctionDef, path: Path) -> Check:
    """Rewrites the test in place."""
    asserts = [node for node in ast.walk(test) if isinstance(node, ast.Assert)]
    if test.args.args or not asserts or not all(node in test.body for node in asserts):
        raise InputError(path, f"`{test.name}` is not a plain run of statements and asserts")
    label = (ast.get_docstring(test) or test.name).partition("\n")[0]
    sides = {node: _sides(node.test, test) for node in asserts}
    expected = ", ".join(wanted for _, wanted in sides.values())
    if asserts == test.body[-1:]:
        test.body[-1:] = ast.parse(f"return {sides[asserts[0]][0]}").body
        return Check(label, test.name, expected)
    for node, (actual, _) in sides.items():
        test.body[test.body.index(node)] = ast.parse(f"{_SEEN}.append({actual})").body[0]
    test.body.insert(1 if ast.get_docstring(test) else 0, ast.parse(f"{_SEEN} = []").body[0])
    test.body += ast.parse(f"return {_SEEN}").body
    return Check(label, test.name, f"[{expected}]")


def _sides(claim: ast.expr, test: ast.FunctionDef) -> tuple[str, str]:
    """The actual and the expected value of an assert. The second must make sense outside the test."""
    match claim:
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            return f"bool({ast.unparse(operand)})", "False"
        case ast.Compare(left=left, ops=[ast.Eq()], comparators=[right]):
            if isinstance(right, ast.Name):
                right = _only_value(right.id, test) or right
            if Names([right]).reads <= {"float"}:
                return ast.unparse(left), ast.unparse(right)
    return f"bool({ast.unparse(claim)})", "True"


def _only_value(name: str, test: ast.FunctionDef) -> ast.expr | None:
    """What a variable holds, if it is assigned once and then used only by the assert."""
    uses = [node for node in ast.walk(test) if isinstance(node, ast.Name) and node.id == name]
    values = [one.value for one in test.body if isinstance(one, ast.Assign) and one.targets[0] in uses]
    return values[0] if len(uses) == 2 and values else None
