"""Edits of whole statements: loop forms, and statements dropped, moved or added."""

import ast
import itertools
from collections.abc import Iterator

from fmdesk.repair.edits.code import Code, Edit, block_of, indent_of, reindented
from fmdesk.repair.edits.expressions import operator_edits

_SIMPLE = (ast.Assign, ast.AugAssign, ast.Expr, ast.Delete, ast.Break, ast.Continue, ast.Return)
_JUMPS = (ast.Return, ast.Break, ast.Continue, ast.Raise)


def statement_edits(code: Code, node: ast.stmt, brief: bool) -> Iterator[Edit]:
    yield from _forms(code, node)
    block, indent = block_of(code, node), indent_of(code, node)
    if indent and len(indent.encode()) == node.col_offset and not code.of(node).startswith("elif"):
        yield from _moves(code, node, block, indent)
        yield from () if brief else _additions(code, node, block, indent)


def _forms(code: Code, node: ast.stmt) -> Iterator[Edit]:
    start, end = code.span(node)
    if isinstance(node, ast.AugAssign):
        yield from operator_edits(code, node.target, node.value)
        yield Edit(1.7, node.lineno, code.span(node.target)[1], end, f" = {code.of(node.value)}")
    elif (
        isinstance(node, ast.Assign) and len(node.targets) == 1 and not isinstance(node.targets[0], ast.Tuple)
    ):
        for cost, sign in ((1.8, "+"), (2.2, "-"), (2.2, "*"), (2.2, "|")):
            yield Edit(
                cost, node.lineno, code.span(node.targets[0])[1], end, f" {sign}= {code.of(node.value)}"
            )
    elif isinstance(node, ast.Break | ast.Continue):
        yield Edit(1.3, node.lineno, start, end, "continue" if isinstance(node, ast.Break) else "break")
    elif isinstance(node, ast.While):
        yield Edit(1.6, node.lineno, start, start + len("while"), "if")
    elif isinstance(node, ast.If):
        word = "elif" if code.text.startswith("elif", start) else "if"
        others = ("if",) if word == "elif" else ("while", "elif")
        yield from (Edit(1.6, node.lineno, start, start + len(word), other) for other in others)
    elif isinstance(node, ast.For):
        used = {part.id for inner in node.body for part in ast.walk(inner) if isinstance(part, ast.Name)}
        if isinstance(node.target, ast.Name) and node.target.id not in used:
            for test in (*code.variables(node), "True"):
                yield Edit(1.7, node.lineno, start, code.span(node.iter)[1], f"while {test}")


def _moves(code: Code, node: ast.stmt, block: list[ast.stmt], indent: str) -> Iterator[Edit]:
    start, end = code.line_span(node)
    text, position = _ended(code.text[start:end]), block.index(node)
    if not isinstance(node, ast.FunctionDef | ast.Global | ast.Nonlocal):
        yield Edit(1.8, node.lineno, start, end, "" if len(block) > 1 else f"{indent}pass\n")
    if isinstance(node, ast.If) and not node.orelse and node.body[0].lineno > node.lineno:
        body = code.text[code.line_span(node.body[0])[0] : end]
        yield Edit(2.0, node.lineno, start, end, reindented(body, indent_of(code, node.body[0]), indent))
    for after in block[position + 1 : position + 2]:
        later, last = code.line_span(after)
        if later >= end:
            yield Edit(
                2.1, node.lineno, start, last, _ended(code.text[later:last]) + code.text[end:later] + text
            )
    parent = code.parents[node]
    if node is block[-1] and len(block) > 1 and isinstance(parent, ast.For | ast.While | ast.If | ast.With):
        yield Edit(2.1, node.lineno, start, end, reindented(text, indent, indent_of(code, parent)))
    before = block[position - 1] if position else None
    if isinstance(before, ast.For | ast.While | ast.If):
        inside = (before.orelse or before.body)[-1]
        yield Edit(2.1, node.lineno, start, end, reindented(text, indent, indent_of(code, inside)))


def _additions(code: Code, node: ast.stmt, block: list[ast.stmt], indent: str) -> Iterator[Edit]:
    start, end = code.line_span(node)
    names = code.nearest(node, 10)
    looping = any(isinstance(outer, ast.For | ast.While) for outer in code.ancestors(node))
    simple = [one for one in code.parents if isinstance(one, _SIMPLE) and one.lineno == one.end_lineno]
    added = [(2.9, text) for text in dict.fromkeys(map(code.of, simple))]
    added += [(2.4, jump) for jump in ("break", "continue") if looping]
    added += [
        (3.0, f"{name}{effect}")
        for name in names
        for effect in (
            " += 1",
            " -= 1",
            " = 0",
            ".pop()",
            ".sort()",
            ".reverse()",
            ".clear()",
            " = None",
            " = False",
            " = True",
        )
    ]
    for one, other in itertools.permutations(names, 2):
        added += [(3.1, f"{one}.append({other})"), (3.2, f"{one}.add({other})"), (3.2, f"{one} = {other}")]
        added += [(3.5, f"{one}.discard({other})"), (3.5, f"{one}.pop({other}, None)")]
        added += [(3.3, f"{one}, {other} = {other}, {one}")] * (one < other)
    added += [
        (3.1, f"{function}({name})")
        for function, count in code.functions.items()
        if count == 1
        for name in names
    ]
    for name in code.unchanged:
        added += [
            (2.0, f"{name} {sign} {value}")
            for sign in ("=", "+=")
            for value in (*names, "1", "True", "False")
        ]
    # A new best that is found by a comparison is often to be kept.
    match getattr(code.parents[node], "test", None):
        case ast.Compare(left=one_side, comparators=[other_side]):
            sides = code.of(one_side), code.of(other_side)
            added += [(1.8, f"{target} = {value}") for target, value in (sides, sides[::-1])]
    is_last = node is block[-1] and not isinstance(node, _JUMPS)
    lead = "" if code.text[end - 1 : end] == "\n" else "\n"
    for cost, text in added:
        yield Edit(cost, node.lineno, start, start, f"{indent}{text}\n")
        if is_last:
            yield Edit(cost, node.lineno, end, end, f"{lead}{indent}{text}\n")

    step = "\t" if "\t" in indent else "    "
    exits = ["continue", "break"] if looping else []
    exits += dict.fromkeys(
        [
            *(code.of(one) for one in simple if isinstance(one, ast.Return)),
            "return None",
            "return 0",
            "return []",
        ]
    )
    for name, leave in itertools.product(names, exits if node is block[0] or looping else ()):
        for cost, test in ((3.3, f"not {name}"), (3.6, f"{name} < 0"), (3.6, name)):
            yield Edit(cost, node.lineno, start, start, f"{indent}if {test}:\n{indent}{step}{leave}\n")
    if isinstance(node, _SIMPLE):
        body = reindented(_ended(code.text[start:end]), indent, indent + step)
        tests = [test for name in names for test in (name, f"not {name}")]
        tests += [f"{one} not in {other}" for one, other in itertools.permutations(names, 2)]
        yield from (Edit(3.3, node.lineno, start, end, f"{indent}if {test}:\n{body}") for test in tests)


def _ended(text: str) -> str:
    return text if text.endswith("\n") else text + "\n"
