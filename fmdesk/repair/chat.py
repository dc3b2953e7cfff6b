"""Takes off what models, chat pages and notebooks put around code. It knows nothing of the case."""

import contextlib
import html
import json
import re
import textwrap
from collections.abc import Iterator

from fmdesk.runner.syntax import UNPARSABLE, check_syntax

_COPIED_HEAD = re.compile(
    r"\A[\ufeff\u200b]*(?:\s*python3?\n(?:(?:Copy|Copy code|Edit|Run)\n)*)?", re.IGNORECASE
)
"""Selecting a block of code on a chat page also takes the words above it."""
_END_TOKEN = re.compile(r"(?:<\|(?:end|im_end|eot|EOT)\w*\|>|</s>|<end_of_turn>)$", re.MULTILINE)
_MAGIC = re.compile(r"^[%!].*", re.MULTILINE)
_TAGS = re.compile(
    r"^(?:<pre>)?<(?:code|answer|solution|python)(?: [^<>\n]{0,80})?>|^\[PYTHON\]"
    r"|</(?:code|answer|solution|python)>(?:</pre>)?$|^\[/PYTHON\]",
    re.MULTILINE,
)
_CODE_AFTER_FENCE = re.compile(r"```(?:python3?|py) +(?=(?:def|import|from) )")
_FENCE = re.compile(r"([ \t>]*)(?:[^`\n]*[:.] *)?(`{3,}|~{3,})[ \t]*([\w+-]*)[^`\n]*")
_CODE_START = re.compile(
    r"^(?:(?:async )?def \w|class \w|import \w|from [\w.]+ import |@\w|\w+ = )", re.MULTILINE
)
_INDENTED_FUNCTION = re.compile(r"\n\n(?=(?: {4}|\t)(?:def|import|from) )")
_PROSE = re.compile(r"^(?:[A-Z][\w']*(?:[,:!.]? [\w`'(]|[:!.]$)|\*\*|[-*] |\d+\. |>>> ).*", re.MULTILINE)
_INDENTATION = re.compile(r"^[ \xa0]+", re.MULTILINE)  # A browser copies it as no-break spaces.
_REPLACEMENT = re.compile(r"<{5,9} SEARCH|={5,9}|>{5,9} REPLACE")


def unwrapped(text: str) -> str:
    """What would pass for Python as it stands, but is not meant so: a notebook, JSON, a stray heading."""
    fields = None
    if text.lstrip().startswith("{"):
        with contextlib.suppress(ValueError, RecursionError):
            fields = json.loads(text)
    if not isinstance(fields, dict):
        return _COPIED_HEAD.sub("", text)
    with contextlib.suppress(LookupError, TypeError):
        cells = ("".join(cell["source"]) for cell in fields["cells"] if cell["cell_type"] == "code")
        return "\n\n".join(_MAGIC.sub("", cell) for cell in cells) + "\n"
    holders = [one for one in fields.values() if isinstance(one, str) and re.search(r"\bdef \w+\(", one)]
    return max(holders, key=lambda one: (compiles(one), len(one)), default=text)


def as_markdown(text: str) -> str:
    """Without a model's thinking, and whatever follows the end of its turn. Tags become fences."""
    text = _END_TOKEN.split(text.rpartition("</think>")[2], maxsplit=1)[0]
    text = _INDENTATION.sub(lambda found: " " * len(found[0]), text)
    if "```" not in text and _TAGS.search(text):
        fences = _TAGS.sub(lambda found: "\n```\n" if "/" in found[0][:2] else "\n```python\n", text)
        return html.unescape(fences) if "<pre>" in text else fences
    return _CODE_AFTER_FENCE.sub("```python\n", text)


def fenced(text: str) -> Iterator[str]:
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
                yield unwrapped("\n".join(lines) + "\n")
                lines, opening = [], None
            else:
                lines.append(line.removeprefix(opening[1]) if bare else "")
        elif fence:
            before = "\n".join(lines) + "\n"
            if is_first and not fence[3] and (is_indented(before) or _CODE_START.match(before.lstrip())):
                yield before
            else:
                opening = fence
            lines, is_first = [], False
        else:
            lines.append(line)
    if opening:
        yield "\n".join(lines).rstrip("`\n") + "\n"


def loose_patch(text: str, blocks: list[str]) -> str:
    """Hunks for changes with no `@@` line: blocks to search for and replace, or lines marked - and +."""
    rows, sign = [], ""
    for line in text.split("\n") if " SEARCH\n" in text else ():
        if _REPLACEMENT.fullmatch(line):
            sign = {"<": "-", "=": sign and "+", ">": ""}[line[0]]
            rows += ["@@"] * (sign == "-")
        elif sign:
            rows.append(sign + line)
    if rows:
        return "\n".join(rows) + "\n"
    signs = [{line[:1] for line in block.split("\n")} - {"", " "} for block in blocks]
    return "".join(f"@@\n{block}" for block, own in zip(blocks, signs, strict=True) if own == {"-", "+"})


def without_prose(text: str) -> str:
    """For chat with no fences, or whose fences were lost in copying."""
    if is_indented(text):
        start = 0
    elif found := _CODE_START.search(text) or _INDENTED_FUNCTION.search(text):
        start = found.start()
    else:
        return text
    ends = (one.start() for one in _PROSE.finditer(text, start) if not compiles(one[0]))
    code = text[start : next(ends, len(text))]
    return textwrap.dedent(code) if start else code


def is_indented(text: str) -> bool:
    first = re.search(r"^([ \t]*)[^\s#]", text, re.MULTILINE)
    return bool(first and first[1])


def compiles(text: str) -> bool:
    with contextlib.suppress(*UNPARSABLE):
        check_syntax(text, "answer.py")
        return True
    return False
