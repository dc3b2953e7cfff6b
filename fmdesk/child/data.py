"""A long line of data, such as the fixtures. It is most of a script, and every version has the same one.

Python's own parser would do, but for its cost. On the 6.7 kB line of FA-87481, parsing and compiling take 7 ms
for each version, and `ast.literal_eval` 5 ms. Reading it here takes 1.4 ms, once for all versions.
"""

import functools
import marshal
import re
import sys
from types import CodeType
from typing import Any, NamedTuple

SHORTEST_LINE = 500
_NAME = re.compile(r"([A-Za-z_]\w*) = (?=[\[({])")
# A short list of whole numbers is one token, since most fixtures are made of them.
_TOKEN = re.compile(r"\[-?\d+(?:, -?\d+)*\]|[][(){}]|'[^']*'|[^][(){}',: ]+")
_INTERNED = re.compile(r"[A-Za-z0-9_]*")
_DEEPEST, _VARIANTS = 50, 5


class Data(NamedTuple):
    name: str
    """What it assigns."""
    reads: frozenset[str]
    content: CodeType | bytes | list[bytes]
    """The compiled line, or its value if that is a plain literal. A short list is kept item by item."""

    def assign(self, namespace: dict[str, Any], filename: str, line: int, only: int | None = None) -> None:
        """`only` is the one item of a list that the script will look at, if that is known."""
        content = self.content
        if isinstance(content, list):
            namespace[self.name] = [
                _loads(one) if only in (None, at) else None for at, one in enumerate(content)
            ]
        elif isinstance(content, bytes):
            namespace[self.name] = _loads(content)
        else:
            exec(content.replace(co_filename=filename, co_firstlineno=line), namespace)


_loads = marshal.loads  # Bound now, out of the reach of case code.


def data_line(line: str) -> Data | None:
    found = _NAME.match(line)
    return _data(found[1], line[found.end() :]) if found else None


@functools.lru_cache(maxsize=8)
def _data(name: str, text: str) -> Data | None:
    try:
        value = literal(text)
        is_short = type(value) is list and len(value) <= _VARIANTS
        return Data(name, frozenset(), list(map(marshal.dumps, value)) if is_short else marshal.dumps(value))
    except (ValueError, TypeError, IndexError):
        pass
    try:
        code = compile(f"{name} = {text}", "<data>", "exec", dont_inherit=True)
    except SyntaxError:
        return None
    return Data(name, frozenset(_names_in(code) - {name}), code)


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


class _Atoms(dict[str, Any]):
    """By their text. As in compiled code, equal constants are one object, which `is` can tell."""

    def __missing__(self, text: str) -> Any:
        value: Any
        if text[0] == "'":
            value = sys.intern(text[1:-1]) if _INTERNED.fullmatch(text, 1, len(text) - 1) else text[1:-1]
        elif not text[-1].isdigit():
            raise ValueError("not a number")
        else:
            value = float(text) if "." in text or "e" in text else int(text)
        self[text] = value
        return value


def literal(text: str) -> Any:
    """The value whose `repr` is exactly this text, several times faster than the compiler finds it.

    The reading is loose, and the final comparison is what makes it right.
    """
    atom = _Atoms({"None": None, "True": True, "False": False}).__getitem__
    tuples: dict[tuple[int, ...], tuple[Any, ...]] = {}
    outer: list[list[Any]] = []
    items: list[Any] = []
    value: Any
    for token in _TOKEN.findall(text):
        if token in "[({":
            outer.append(items)
            items = []
            if len(outer) > _DEEPEST:
                raise ValueError("nested too deeply")
            continue
        if token == "]":
            value, items = items, outer.pop()
        elif token == ")":
            # Only constants can be the same objects twice, so only tuples of constants are shared.
            value, items = tuples.setdefault(tuple(map(id, items)), tuple(items)), outer.pop()
        elif token == "}":
            value, items = dict(zip(items[::2], items[1::2], strict=True)), outer.pop()
        elif token[0] == "[":
            value = list(map(atom, token[1:-1].split(", ")))
        else:
            value = atom(token)
        items.append(value)
    if repr(items[0]) != text:
        raise ValueError("not a plain literal")
    return items[0]
