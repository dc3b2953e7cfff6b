"""Recorded values in words."""

from fmdesk.values.nodes import Node, Value
from fmdesk.values.text import value_text


def exception_text(error: Value) -> str:
    arguments = error.get("args") if isinstance(error, Node) else None
    if not (isinstance(error, Node) and isinstance(arguments, Node)):
        return value_text(error, 200)
    said = [
        item if isinstance(item, str) and error.type_name != "KeyError" else value_text(item, 80)
        for item in arguments.items
    ]
    return f"{error.type_name}: {', '.join(said)[:200]}" if said else error.type_name
