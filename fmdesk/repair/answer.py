"""Reads an answer as a model or a person gives it, and makes a whole script of it.

It may be a function, a script, the rest of a function that the prompt began, a patch, or chat around any of
those. Nothing here runs it.
"""

import ast
import contextlib
import itertools
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

from fmdesk.child.split import ENTRY
from fmdesk.diff.patch import patched
from fmdesk.formats.text import read_python
from fmdesk.model.case import BROKEN, Case, Version, canonical_source
from fmdesk.model.errors import InputError
from fmdesk.repair.candidate import broken_split, whole_program
from fmdesk.repair.own_code import function_name
from fmdesk.runner.syntax import UNPARSABLE, check_syntax, parse, split_source

PROMPT = "prompt"
"""The field of a case that holds the code which an answer may continue."""
MOST_CHARACTERS = 4_000_000

_FENCE = re.compile(r"([ \t>]*)(?:[^`\n]*[:.] *)?(`{3,}|~{3,})[ \t]*([\w+-]*)[^`\n]*")
_HUNK = re.compile(r"^[ \t>]*@@", re.MULTILINE)
_CODE_START = re.compile(
    r"^(?:(?:async )?def \w|class \w|import \w|from [\w.]+ import |@\w|\w+ = )", re.MULTILINE
)
_PROSE = re.compile(r"^(?:[A-Z][\w']*,?(?: [\w`'(]|:$)|\*\*|[-*] |\d+\. ).*", re.MULTILINE)
_DEFINED = re.compile(r"^(?:(?:(?:async +)?def|class) +(\w+)|(\w+) *=)", re.MULTILINE)
_INDENTATION = re.compile(r"^[ \xa0]+", re.MULTILINE)  # A browser copies it as no-break spaces.
_DECLARATIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef, ast.Assign, ast.AnnAssign)


def with_candidate_file(case: Case, path: Path) -> Case:
    return case.with_version(candidate_from_file(case, path))


def candidate_from_file(case: Case, path: Path) -> Version:
    """Named after the file. A file that is read again keeps its name."""
    text, origin = read_python(path), str(path.resolve())
    if path.suffix.lower() in (".patch", ".diff"):
        text = patched(case.version(BROKEN).source, text, str(path))
    taken = {version.name for version in case.versions if version.origin != origin}
    names = itertools.chain([path.stem], (f"{path.stem}-{number}" for number in itertools.count(2)))
    known = [version.name for version in case.versions if version.origin == origin]
    name = next(name for name in itertools.chain(known, names) if name not in taken)
    return Version.script(name, answer_script(case, text, str(path)), candidate=True, origin=origin)


def answer_script(case: Case, text: str, where: str) -> str:
    """Raises InputError, with the reason, if the answer cannot be read."""
    return whole_program(case, answer_code(case, text, where), where)


def answer_code(case: Case, text: str, where: str) -> str:
    """The Python in an answer. Text that is Python already is never searched for fences or hunks."""
    if not text.strip():
        raise InputError(where, "it is empty")
    text = canonical_source(text).removeprefix("\ufeff")
    if code := _as_code(case, text):
        return code
    if len(text) > MOST_CHARACTERS:
        raise InputError(where, f"it is not Python, and is longer than {MOST_CHARACTERS:,} characters")
    text = _INDENTATION.sub(lambda found: " " * len(found[0]), text.rpartition("</think>")[2])
    blocks = [block for block in _fenced(text) if block.strip()]
    has_patch = bool(_HUNK.search(text))
    if code := _best_block(case, blocks, where, has_patch):
        return code
    if has_patch:
        return patched(case.version(BROKEN).source, text, where)
    # A body is taken last, since chat often quotes a line or two of the function.
    for block in (*reversed(blocks), text, _without_prose(text), text.replace("\xa0", " ")):
        if code := _as_code(case, block):
            return code
    meant = blocks[-1] if blocks else text
    split_source(_opening(case) + meant if _is_indented(meant) else meant, where)
    raise InputError(where, f"it is not a whole definition of `{_function(case)}`")


def _as_code(case: Case, text: str) -> str | None:
    prompt, flush = open_prompt(case), textwrap.dedent(text)
    if not _is_indented(text):
        if not _compiles(text):
            return None
        # The prompt's imports and helpers count, but may not stand in for an answer that lacks the function.
        return prompt + text if _defines(case, text) and _compiles(prompt + text) and prompt else text
    if _defines(case, flush) and _compiles(flush):
        return _as_code(case, flush) if not _is_indented(flush) else None
    whole = _opening(case) + text
    return whole if _compiles(whole) else None


def _best_block(case: Case, blocks: list[str], where: str, has_patch: bool) -> str | None:
    """The last that defines the function and is no quotation of the broken one, with the others' helpers."""
    blocks = [textwrap.dedent(block) for block in blocks if not _HUNK.search(block) or _compiles(block)]
    whole = [block for block in blocks if _defines(case, block)]
    known = {ast.dump(part.node) for part in broken_split(case).statements if not part.data}
    changed = [block for block in whole if not (new := _spellings(block)) or not new <= known]
    if not whole or (has_patch and not changed):
        return None
    chosen = (changed or whole)[-1]
    split_source(chosen, where)  # One that is cut short must not give way to an earlier draft.
    own = set(re.findall(r"^(?:def |class )?(\w+)", chosen, re.MULTILINE)) | {ENTRY, _function(case)}
    helpers = [text for block in blocks if block not in whole for text in _helpers(block, own, known)]
    return _as_code(case, "".join(helpers) + chosen) or _as_code(case, chosen) or chosen


def _spellings(block: str) -> set[str]:
    return set(map(ast.dump, parse(block).body)) if _compiles(block) else set()


def _helpers(block: str, taken: set[str], known: set[str]) -> Iterator[str]:
    """A block of nothing but declarations belongs to the answer. Any other is an example or a quotation."""
    parts = split_source(block, "").statements if _compiles(block) else []
    if all(isinstance(part.node, _DECLARATIONS) for part in parts):
        for part in parts:
            is_safe = part.defines or part.imports or part.is_constant
            if is_safe and not part.names.binds & taken and ast.dump(part.node) not in known:
                yield part.text + "\n"


def _fenced(text: str) -> Iterator[str]:
    """The last may lack its closing fence. The first lacks its opening one if the prompt ended with it."""
    lines: list[str] = []
    opening: re.Match[str] | None = None
    is_first = True
    for line in text.split("\n"):
        fence = _FENCE.fullmatch(line) if "```" in line or "~~~" in line else None
        if opening:
            bare = line.strip(" \t>")
            is_near = len(line) - len(line.lstrip(" \t>")) < len(opening[1]) + 4
            if bare.startswith(opening[2]) and is_near:
                yield "\n".join(lines) + "\n"
                lines, opening = [], None
            else:
                lines.append(line.removeprefix(opening[1]) if bare else "")
        elif fence:
            before = "\n".join(lines) + "\n"
            if is_first and not fence[3] and (_is_indented(before) or _CODE_START.match(before.lstrip())):
                yield before
            else:
                opening = fence
            lines, is_first = [], False
        else:
            lines.append(line)
    if opening:
        yield "\n".join(lines).rstrip("`\n") + "\n"


def _without_prose(text: str) -> str:
    """For chat whose fences were lost in copying."""
    start = _CODE_START.search(text)
    if not start or _is_indented(text):
        return text
    ends = (one.start() for one in _PROSE.finditer(text, start.start()) if not _compiles(one[0]))
    return text[start.start() : next(ends, len(text))]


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


def _is_indented(text: str) -> bool:
    first = re.search(r"^([ \t]*)[^\s#]", text, re.MULTILINE)
    return bool(first and first[1])


def _compiles(text: str) -> bool:
    with contextlib.suppress(*UNPARSABLE):
        check_syntax(text, "answer.py")
        return True
    return False
