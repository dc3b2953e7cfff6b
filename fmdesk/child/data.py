"""A long line of data, such as the fixtures. It is most of a script, and every version has the same one.

Python's own parser would do, but for its cost. On the 6.7 kB line of FA-87481, parsing and compiling take
7 ms for each version, and `ast.literal_eval` 5 ms. Reading it here takes 0.4 ms, once for all versions.
"""

import functools
import json
import marshal
import re
from types import CodeType
from typing import Any, NamedTuple

SHORTEST_LINE = 500
_NAME = re.compile(r"([A-Za-z_]\w*) = (?=[\[({])")
_VARIANTS = 5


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
    except (ValueError, TypeError, RecursionError):
        pass
    try:
        code = compile(f"{name} = {text}", "<data>", "exec", dont_inherit=True)
    except SyntaxError:
        return None
    return Data(name, frozenset(_names_in(code) - {name}), code)


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


def literal(text: str) -> Any:
    """The value whose `repr` is exactly this text, by way of JSON, which is read several times faster.

    The translation is loose, and the final comparison is what makes it right.
    """
    parts = text.split("'")
    between = "\0".join(parts[::2]).replace(",)", ")").replace("(", '{"(":[').replace(")", "]}")
    parts[::2] = between.replace("None", "null").replace("True", "true").replace("False", "false").split("\0")
    value = _decode('"'.join(parts))
    if repr(value) != text:
        raise ValueError("not a plain literal")
    return value


_decode = json.JSONDecoder(
    object_hook=lambda fields: tuple(fields["("]) if "(" in fields else fields, parse_constant=int
).decode
