"""Fits an ordinary module into a script: its function keeps its name, and its own trial runs go."""

import ast
import re
from collections.abc import Collection
from typing import NamedTuple

from fmdesk.child.names import global_uses
from fmdesk.child.split import ENTRY, Split, Statement
from fmdesk.model.errors import InputError
from fmdesk.runner.syntax import parse, split_source

_INPUT = frozenset(("input", "open", "unittest", "doctest", "argparse", "pytest", "get_ipython"))
"""What reaches these runs the module as a program, and is no set-up."""
_HABITUAL = re.compile(r"(?:import|from) (?:numpy|pandas|scipy|sympy|matplotlib|pytest)\b[^,;*]*")
"""An import that is often written and never used. Case code has these packages only with `--python`."""
_SETTING = re.compile(r"setrecursionlimit|set_int_max_str_digits|getcontext|seed")


class OwnCode(NamedTuple):
    source: str
    function: str
    renamed: dict[str, str]


def alias_line(function: str) -> str:
    return "" if function == ENTRY else f"{ENTRY} = {function}\n"


def function_name(script: Split) -> str:
    """The name in the script's `solve = name`, or else `solve`."""
    for part in script.subject:
        if isinstance(part.node, ast.Assign) and part.names.binds == {ENTRY}:
            return part.node.value.id if isinstance(part.node.value, ast.Name) else ENTRY
    return ENTRY


def own_code(source: str, function: str, reserved: Collection[str], where: str) -> OwnCode:
    """The function with what it needs. A global with a reserved name gets an underscore after it."""
    statements = split_source(source, where).statements
    if not any(function in part.names.binds for part in statements):
        raise InputError(where, f"it defines no `{function}`")
    source = _needed_part(source, function, where)
    # `import fractions` means the same to both sides, so it is no clash.
    bound = {
        name
        for part in split_source(source, where).statements
        for name in part.names.binds | part.names.rebinds
        if not (part.imports and ast.unparse(part.node) == f"import {name}")
    }
    renamed = {}
    for name in sorted(bound & ({*reserved, ENTRY} - ({ENTRY} & {function}))):
        renamed[name] = name + "_"
        while re.search(rf"\b{renamed[name]}\b", source):
            renamed[name] += "_"
        source = _renamed(source, name, renamed[name], where)
    return OwnCode(source.strip("\n") + "\n", renamed.get(function, function), renamed)


def main_program(script: Split, needed: Collection[str]) -> set[Statement]:
    """What only serves to run a module by hand: trial calls, reading input, test runners and plots.

    `needed` are the names that are used from outside it.
    """
    running = {part for part in script.statements if part.drives}
    # Whatever gives a wanted name its value stays, and so does all that it reads.
    sources: dict[str, set[str]] = {}
    for part in set(script.statements) - running:
        for name in part.names.binds | part.names.changes:
            sources.setdefault(name, set()).update(part.names.reads)
    wanted, pending = set(needed), list(needed)
    for name in pending:
        pending += sources.get(name, set()) - wanted
        wanted |= sources.get(name, set())
    gone = set(_INPUT)
    for part in script.statements:
        reads_input = part.names.reads & gone or "sys.stdin" in part.text or _HABITUAL.fullmatch(part.text)
        if reads_input and not (part.names.binds | part.names.changes) & wanted:
            running.add(part)
            gone |= part.names.binds - wanted
        elif part.drives:
            gone |= part.names.binds - wanted
    return running


def _needed_part(source: str, function: str, where: str) -> str:
    """The function, what it reads, and whatever sets that up, such as a call that fills a table."""
    source, guarded = _without_main_guard(source, where)
    statements = split_source(source, where).statements
    definitions = {name: part for part in statements if part.defines for name in part.names.binds}
    modules = {name for part in statements if part.imports for name in part.names.binds}

    def reach(part: Statement) -> set[str]:
        """The names that running it may use. Defining a plain function runs nothing."""
        names = [] if part.is_plain_function else list(part.names.reads)
        for name in names:
            names += definitions[name].names.reads.difference(names) if name in definitions else ()
        return set(names)

    reaches = {part: reach(part) for part in statements}
    looks_up_names = re.search(r"\b(globals|eval)\(", source)
    kept = {part for part in statements if part.imports or part.is_text or (looks_up_names and part.defines)}
    kept -= {part for part in kept if part.lines[0] in guarded}
    needed = {function}
    # Functions and modules are not changed by being used, but a class can keep a list of its subclasses.
    stateful = {name for part in statements for name in part.names.binds | part.names.rebinds} - modules
    stateful -= {name for name, part in definitions.items() if not isinstance(part.node, ast.ClassDef)}

    def is_needed(part: Statement) -> object:
        if part.names.binds & needed:
            return True
        if isinstance(part.node, ast.ClassDef) and not (part.node.bases or part.node.decorator_list):
            return False
        is_trial = function in reaches[part] and not (part.defines or isinstance(part.node, ast.Assign))
        if is_trial or reaches[part] & _INPUT or part.text.startswith("print("):
            return False
        state = needed & stateful
        if part.names.changes & (state | {function}) or (
            reaches[part] & state and function not in reaches[part]
        ):
            return True
        has_effect = isinstance(part.node, ast.Expr) or (part.names.changes & modules and not part.defines)
        return (
            has_effect
            and function not in reaches[part]
            and (part.lines[0] not in guarded or _SETTING.search(part.text))
        )

    while found := {part for part in statements if part not in kept and is_needed(part)}:
        kept |= found
        needed |= {name for part in kept for name in part.names.reads}
    return _without(source, statements, [part for part in statements if part not in kept])


def _without_main_guard(source: str, where: str) -> tuple[str, set[int]]:
    """With the block under `if __name__ == "__main__":` moved out of it, and the indexes of its lines."""
    lines, moved = source.split("\n"), set[int]()
    for part in split_source(source, where).statements:
        match part.node:
            case ast.If(test=ast.Compare(left=ast.Name(id="__name__"), ops=[ast.Eq()]), body=body, orelse=[]):
                indent = lines[body[0].lineno - 1][: body[0].col_offset]
                for index in part.lines:
                    is_body = index >= body[0].lineno - 1 > part.lines[0]
                    lines[index] = lines[index].removeprefix(indent) if is_body else ""
                moved.update(part.lines)
    return "\n".join(lines), moved


def _without(source: str, statements: list[Statement], unwanted: list[Statement]) -> str:
    """The blank lines after a statement go with it. A line that it shares with another stays."""
    lines = source.split("\n")
    gone = set(unwanted)
    dropped = {index for part in gone for index in part.lines}
    dropped -= {index for part in statements if part not in gone for index in part.lines}
    for index, line in enumerate(lines):
        if index - 1 in dropped and not line.strip():
            dropped.add(index)
    return "\n".join(line for index, line in enumerate(lines) if index not in dropped).rstrip("\n") + "\n"


def _renamed(source: str, old: str, new: str, where: str) -> str:
    # Columns count UTF-8 bytes.
    lines = source.encode().split(b"\n")
    word = re.compile(rb"\b%s\b" % old.encode())
    edits = set()
    for node in global_uses(parse(source), old):
        row, column, text = node.lineno - 1, node.col_offset, new
        if isinstance(node, ast.alias) and node.asname:
            column = (node.end_col_offset or 0) - len(old)
        elif isinstance(node, ast.alias):
            text = f"{old} as {new}"
        found = (word.match if isinstance(node, ast.Name) else word.search)(lines[row], column)
        if not found:
            raise InputError(where, f"line {node.lineno}: a case needs the name `{old}`; rename yours")
        edits.add((row, found.start(), found.end(), text))
    for row, start, end, text in sorted(edits, reverse=True):
        lines[row] = lines[row][:start] + text.encode() + lines[row][end:]
    return b"\n".join(lines).decode()
