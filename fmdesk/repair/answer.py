"""Reads an answer as a model or a person gives it, and makes a whole script of it.

It may be a function, a script, the rest of a function that the prompt began, a patch, or chat around any of
those. Nothing here runs it.
"""

import ast
import itertools
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fmdesk.child.split import ENTRY
from fmdesk.diff.patch import patched
from fmdesk.formats.text import read_python
from fmdesk.model.case import BROKEN, Case, Version, canonical_source
from fmdesk.model.errors import InputError
from fmdesk.repair.candidate import broken_split, whole_program
from fmdesk.repair.chat import (
    as_markdown,
    compiles,
    fenced,
    is_indented,
    loose_patch,
    unwrapped,
    without_prose,
)
from fmdesk.repair.own_code import function_name
from fmdesk.repair.project import answer_changes, project_candidate
from fmdesk.runner.syntax import UNPARSABLE, check_syntax, parse, split_source

PROMPT = "prompt"
"""The field of a case that holds the code which an answer may continue."""
MOST_CHARACTERS = 4_000_000

_HUNK = re.compile(r"^[ \t>]*@@", re.MULTILINE)
_DEFINED = re.compile(r"^(?:(?:(?:async +)?def|class) +(\w+)|(\w+) *=)", re.MULTILINE)
_ELIDED = re.compile(r"^[ \t]+\.\.\.$", re.MULTILINE)
_DECLARATIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef, ast.Assign, ast.AnnAssign)


def with_candidate_file(case: Case, path: Path) -> Case:
    return case.with_version(candidate_from_file(case, path))


def candidate_from_file(case: Case, path: Path) -> Version:
    """Named after the file. A file that is read again keeps its name."""
    text, origin = read_python(path), str(path.resolve())
    taken = {version.name for version in case.versions if version.origin != origin}
    names = itertools.chain([path.stem], (f"{path.stem}-{number}" for number in itertools.count(2)))
    known = [version.name for version in case.versions if version.origin == origin]
    name = next(name for name in itertools.chain(known, names) if name not in taken)
    if path.suffix.lower() in (".patch", ".diff") and not case.project:
        text = patched(case.version(BROKEN).source, text, str(path))
    return answer_version(case, name, text, str(path), path.name, origin=origin)


def answer_version(
    case: Case, name: str, text: str, where: str, file_name: str = "", **fields: Any
) -> Version:
    """A candidate, with any other `fields` of a Version."""
    if case.project:
        return project_candidate(case, name, answer_changes(case, text, where, file_name), **fields)
    return Version.script(name, answer_script(case, text, where), candidate=True, **fields)


def answer_script(case: Case, text: str, where: str) -> str:
    """Raises InputError, with the reason, if the answer cannot be read."""
    return whole_program(case, answer_code(case, text, where), where)


def answer_code(case: Case, text: str, where: str) -> str:
    """The Python in an answer. Text that is Python already is never searched for fences or hunks."""
    if not text.strip():
        raise InputError(where, "it is empty")
    text = unwrapped(canonical_source(text))
    if code := _as_code(case, text):
        return code
    if len(text) > MOST_CHARACTERS:
        raise InputError(where, f"it is not Python, and is longer than {MOST_CHARACTERS:,} characters")
    text = as_markdown(text)
    blocks = [block for block in fenced(text) if block.strip()]
    patch = text if _HUNK.search(text) else loose_patch(text, blocks)
    if code := _best_block(case, blocks, where, bool(patch)):
        return code
    if patch:
        return patched(case.version(BROKEN).source, patch, where)
    # A body is taken last, since chat often quotes a line or two of the function.
    bodies = [
        textwrap.indent(one, "    ") for one in blocks[-1:] if re.search(r"^return\b", one, re.MULTILINE)
    ]
    for block in (*reversed(blocks), text, without_prose(text), text.replace("\xa0", " "), *bodies):
        if code := _as_code(case, block):
            return code
    raise InputError(where, _flaw(case, blocks[-1] if blocks else text))


def _flaw(case: Case, text: str) -> str:
    """Why the likeliest part of an answer is not code. Lines count from the start of that part."""
    opening = _opening(case) if is_indented(text) and not _defines(case, textwrap.dedent(text)) else ""
    if opening or re.search(r"^[ \t]*(?:def|return)\b", text, re.MULTILINE):
        try:
            check_syntax(opening + text if opening else textwrap.dedent(text), "answer.py")
        except SyntaxError as error:
            return f"line {max(1, (error.lineno or 1) - len(opening.splitlines()))}: {error.msg}"
        except UNPARSABLE as error:
            return f"not valid Python: {error}"
    return f"it holds no Python that defines `{_function(case)}`"


def _as_code(case: Case, text: str) -> str | None:
    prompt, flush = open_prompt(case), textwrap.dedent(text)
    if not is_indented(text):
        if not compiles(text):
            return None
        # The prompt's imports and helpers count, but may not stand in for an answer that lacks the function.
        return prompt + text if _defines(case, text) and compiles(prompt + text) and prompt else text
    if _defines(case, flush) and compiles(flush):
        return _as_code(case, flush) if not is_indented(flush) else None
    whole = _opening(case) + text
    return whole if compiles(whole) else None


def _best_block(case: Case, blocks: list[str], where: str, has_patch: bool) -> str | None:
    """The last that defines the function and is no quotation of the broken one, with the others' helpers."""
    blocks = [textwrap.dedent(block) for block in blocks if not _HUNK.search(block) or compiles(block)]
    whole = [block for block in blocks if _defines(case, block)]
    known = {ast.dump(part.node) for part in broken_split(case).statements if not part.data}
    changed = [block for block in whole if not (new := _spellings(block)) or not new <= known]
    if not whole or (has_patch and not changed):
        return None
    chosen = ([one for one in changed if not _ELIDED.search(one)] or changed or whole)[-1]
    # One that is cut short must not give way to an earlier draft.
    if not compiles(chosen) and not compiles(chosen := without_prose(chosen)):
        raise InputError(where, _flaw(case, chosen))
    own = set(re.findall(r"^(?:def |class )?(\w+)", chosen, re.MULTILINE)) | {ENTRY, _function(case)}
    helpers = [text for block in blocks if block not in whole for text in _helpers(block, own, known)]
    return _as_code(case, "".join(helpers) + chosen) or _as_code(case, chosen) or chosen


def _spellings(block: str) -> set[str]:
    return set(map(ast.dump, parse(block).body)) if compiles(block) else set()


def _helpers(block: str, taken: set[str], known: set[str]) -> Iterator[str]:
    """A block of nothing but declarations belongs to the answer. Any other is an example or a quotation."""
    parts = split_source(block, "").statements if compiles(block) else []
    is_test = any(
        ENTRY in part.names.binds or part.text.startswith(("def test", "class Test")) for part in parts
    )
    if not is_test and all(isinstance(part.node, _DECLARATIONS) for part in parts):
        for part in parts:
            is_safe = part.defines or part.imports or part.is_constant
            if is_safe and not part.names.binds & taken and ast.dump(part.node) not in known:
                yield part.text + "\n"


def _opening(case: Case) -> str:
    """What a function's body continues: the prompt, or else the broken function's first lines."""
    if prompt := open_prompt(case):
        return prompt
    function = _function(case)
    for part in reversed(broken_split(case).subject):
        if isinstance(part.node, ast.FunctionDef) and part.node.name == function:
            return f"def {function}({ast.unparse(part.node.args)}):\n"
    return ""


def open_prompt(case: Case) -> str:
    """The code that an answer may continue, if the case has any. Other exports keep prose under that name."""
    prompt = case.extra.get(PROMPT)
    is_code = isinstance(prompt, str) and prompt.strip() and prompt.strip() in case.version(BROKEN).source
    return str(prompt) if is_code else ""


def _function(case: Case) -> str:
    return function_name(broken_split(case))


def _defines(case: Case, text: str) -> bool:
    return not {ENTRY, _function(case)}.isdisjoint(map("".join, _DEFINED.findall(text)))
