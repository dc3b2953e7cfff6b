"""Finds the two values of the comparison that failed a test, and which of them is the actual one."""

import ast
import doctest
import linecache
import re
import traceback
from types import FrameType
from typing import Any, NamedTuple

_RELATIONS = {
    "==": "assertEqual assertEquals assertAlmostEqual assertListEqual assertTupleEqual assertSetEqual"
    " assertDictEqual assertSequenceEqual assertMultiLineEqual assert_equal assert_array_equal"
    " assert_allclose assert_almost_equal assert_array_almost_equal assert_geometries_equal",
    "!=": "assertNotEqual assertNotAlmostEqual",
    "is": "assertIs",
    "is not": "assertIsNot",
    "in": "assertIn",
    "not in": "assertNotIn",
    "<": "assertLess assert_array_less",
    "<=": "assertLessEqual",
    ">": "assertGreater",
    ">=": "assertGreaterEqual",
}
_RELATION_OF = {name: relation for relation, names in _RELATIONS.items() for name in names.split()}
_REVERSED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "in": "holds", "not in": "lacks"}
_EXPECTED = re.compile(r"expect|want|golden|correct|desired|approx|^exp\b|^(self\.)?[A-Z][A-Z_\d]+$")
_CONSTRUCTORS = ("set", "frozenset", "list", "tuple", "dict", "range", "sorted", "float")


class Comparison(NamedTuple):
    actual: Any
    relation: str
    expected: Any


class Asserted(NamedTuple):
    """A comparison that pytest was asked to explain, and the frame of its `assert`."""

    frame: FrameType
    comparison: Comparison


def failing_comparison(error: BaseException, last: Asserted | None, project: str) -> Comparison | None:
    """`project` is the folder of the project's files."""
    error = next(iter(getattr(error, "failures", ())), error) if _is_from(error, "_pytest") else error
    if isinstance(error, doctest.DocTestFailure):
        return Comparison(error.got.rstrip("\n"), "==", error.example.want.rstrip("\n"))
    if not isinstance(error, AssertionError):
        return None
    entries = list(traceback.walk_tb(error.__traceback__))
    own = [at for at, (frame, _) in enumerate(entries) if frame.f_code.co_filename.startswith(project)]
    if not own:
        return None
    (frame, line), below = entries[own[-1]], [frame for frame, _ in entries[own[-1] + 1 :]]
    statement = _statement_at(frame, line)
    if not below:
        test = statement.test if isinstance(statement, ast.Assert) else None
        parts = test.values if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) else [test]
        # In any other test, the comparison that pytest saw last may have held.
        if last and last.frame is frame and all(isinstance(part, ast.Compare) for part in parts):
            sides = [test.left, *test.comparators] if isinstance(test, ast.Compare) else []
            return _oriented(last.comparison, sides)
        return _of_variables(test, frame)
    helper = next((one for one in below if one.f_code.co_name.startswith("assert")), None)
    if helper is None or helper.f_code.co_name not in _RELATION_OF:
        return None
    names = [name for name in helper.f_code.co_varnames if name != "self"][:2]
    if not all(name in helper.f_locals for name in names):
        return None
    left, right = (helper.f_locals[name] for name in names)
    call = getattr(statement, "value", None)
    sides = call.args[:2] if isinstance(call, ast.Call) else []
    return _oriented(Comparison(left, _RELATION_OF[helper.f_code.co_name], right), sides)


def _of_variables(test: ast.expr | None, frame: FrameType) -> Comparison | None:
    """pytest explains no `assert` in a helper module. Two plain variables can still be looked up."""
    match test:
        case ast.Compare(ast.Name(left) as first, [ast.Eq()], [ast.Name(right) as second]) if (
            left in frame.f_locals and right in frame.f_locals
        ):
            return _oriented(Comparison(frame.f_locals[left], "==", frame.f_locals[right]), [first, second])
    return None


def _oriented(found: Comparison, sides: list[ast.expr]) -> Comparison:
    """Tests put the expected value on either side. `sides` are the two as they are written."""
    left, relation, right = found
    is_reversed = len(sides) == 2 and _looks_expected(sides[0]) and not _looks_expected(sides[1])
    if is_reversed or _is_from(left, "_pytest"):
        left, relation, right = right, _REVERSED.get(relation, relation), left
    if _is_from(right, "_pytest"):
        right = getattr(right, "expected", right)  # It is `approx`.
    return Comparison(
        left, "==" if relation == "is" and type(right) in (bool, type(None)) else relation, right
    )


def _is_from(value: Any, package: str) -> bool:
    return str(type(value).__module__).partition(".")[0] == package


def _looks_expected(node: ast.expr) -> bool:
    names = [one.id for one in ast.walk(node) if isinstance(one, ast.Name)]
    return all(name in _CONSTRUCTORS for name in names) or bool(_EXPECTED.search(ast.unparse(node)))


def _statement_at(frame: FrameType, line: int) -> ast.stmt | None:
    """The simple statement on a line. It is sought in the lines round it, since test files can be long."""
    lines = linecache.getlines(frame.f_code.co_filename)
    for start in range(line - 1, max(-1, line - 40), -1):
        if start < len(lines) and re.match(r"\s*([\w.]+\.)?assert", lines[start]):
            for end in range(line, min(len(lines), line + 200) + 1):
                try:
                    return ast.parse("".join(lines[start:end]).lstrip()).body[0]
                except (SyntaxError, ValueError):
                    continue
            break
    return None
