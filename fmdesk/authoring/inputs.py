"""The inputs for a new case, typed or in files. Nothing is evaluated."""

import ast
import contextlib
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fmdesk.authoring.script import Check, literal
from fmdesk.child.split import ENTRY
from fmdesk.formats.arguments import parse_arguments
from fmdesk.formats.text import parse_json, read_text
from fmdesk.model.errors import FormatError, InputError
from fmdesk.model.outcome import Argument, Call
from fmdesk.runner.decode import from_python
from fmdesk.runner.syntax import UNPARSABLE
from fmdesk.values.nodes import ABSENT, Value
from fmdesk.values.text import value_text

_ROW_KEYS = {"args", "expected", "label"}
_ROW_FORMS = 'a list of arguments, or an object with "args" and perhaps "expected" and "label"'


@dataclass(frozen=True)
class Input:
    arguments: Call
    where: str
    expected: Value = ABSENT
    label: str = ""
    from_json: bool = True

    def check(self, function: str) -> Check:
        names = [f"{part.name}=" if part.keyword else "" for part in self.arguments]
        parts = list(zip(names, (part.value for part in self.arguments), strict=True))
        shown = ", ".join(name + value_text(value, 60) for name, value in parts)
        try:
            call = ", ".join([ENTRY, *(name + literal(value) for name, value in parts)])
            expected = "" if self.expected is ABSENT else literal(self.expected)
        except FormatError as error:
            raise InputError(self.where, str(error)) from error
        return Check(self.label or f"{function}({shown})", call, expected)


def typed_inputs(text: str) -> list[Input]:
    lines = enumerate(text.split("\n"), 1)
    return [typed_input(line, f"Inputs, line {number}") for number, line in lines if line.strip()]


def typed_input(text: str, where: str) -> Input:
    """Arguments as they stand in a call, and perhaps `-> expected`."""
    # An arrow may also be inside a string, where cutting at it leaves no valid Python.
    cuts = [(text[: arrow.start()], text[arrow.end() :]) for arrow in re.finditer("->", text)]
    for arguments, expected in [(text, None), *cuts]:
        with contextlib.suppress(*UNPARSABLE), warnings.catch_warnings(action="ignore"):
            call = ast.parse(f"_({arguments}\n)", mode="eval").body
            compile(ast.Expression(call), "input", "eval")  # It refuses a repeated keyword.
            result = None if expected is None else ast.parse(expected.strip(), mode="eval").body
            if isinstance(call, ast.Call) and isinstance(call.func, ast.Name):
                given = [Argument("", _value(node, where)) for node in call.args]
                given += [_keyword(one, where) for one in call.keywords]
                return Input(
                    tuple(given), where, _value(result, where) if result else ABSENT, from_json=False
                )
    raise InputError(where, "write the arguments as in a call, such as `[3, 1, 2], 2` or `[3, 1, 2], 2 -> 3`")


def file_inputs(path: Path) -> list[Input]:
    """A JSON list of inputs, or JSON Lines with one input on each."""
    if path.suffix.lower() not in (".jsonl", ".ndjson"):
        text = read_text(path)
        try:
            rows = parse_json(text)
        except FormatError as error:
            if not _starts_with_a_row(text):
                raise InputError(path, str(error)) from error
        else:
            if isinstance(rows, list) and all(isinstance(row, list | dict) for row in rows):
                return [_row_input(row, f"{path}, input {number}") for number, row in enumerate(rows, 1)]
            return [_row_input(rows, str(path))]
    return [_row_input(row, where) for row, where in json_lines(path)]


def json_lines(path: Path) -> Iterator[tuple[Any, str]]:
    """Each row, with where it is."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        where = f"{path}, line {number}"
        try:
            if line.strip():
                yield parse_json(line), where
        except FormatError as error:
            raise InputError(where, str(error).replace("line 1, ", "")) from error


def json_arguments(values: list[Any]) -> Call:
    return tuple(Argument("", from_python(value)) for value in values)


def _starts_with_a_row(text: str) -> bool:
    try:
        parse_json(text.lstrip().partition("\n")[0])
    except FormatError:
        return False
    return True


def _row_input(row: Any, where: str) -> Input:
    fields = row if isinstance(row, dict) else {"args": row}
    if not isinstance(fields.get("args"), list) or fields.keys() - _ROW_KEYS:
        raise InputError(where, f"an input is {_ROW_FORMS}")
    expected = from_python(fields["expected"]) if "expected" in fields else ABSENT
    return Input(json_arguments(fields["args"]), where, expected, str(fields.get("label") or ""))


def _keyword(node: ast.keyword, where: str) -> Argument:
    if node.arg is None:
        raise InputError(where, "write each keyword argument out, without `**`")
    return Argument(node.arg, _value(node.value, where), keyword=True)


def _value(node: ast.expr, where: str) -> Value:
    try:
        return parse_arguments(f"_ = {ast.unparse(node)}", ())[0].value
    except FormatError as error:
        raise InputError(where, f"`{ast.unparse(node)[:40]}` is not a plain value") from error
