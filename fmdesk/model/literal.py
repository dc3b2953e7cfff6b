"""Text from a case, made safe to show in a terminal, a window or a file."""

import re

from fmdesk.model.text import shorten

_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f"  # Controls, which a terminal acts on and XML cannot hold.
    "\u2028-\u202e\u2066-\u2069"  # Line separators, and overrides of the direction of writing.
    "\ud800-\udfff\ufdd0\ufdd1\ufffc\ufffe\uffff]"  # Not characters, or Qt's own marks in a document.
)
LONGEST_LINE = 500


def literal(text: str) -> str:
    """With whatever would be acted on, and not shown, spelled out as Python would. Tabs and newlines stay."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def literal_line(text: str, limit: int = LONGEST_LINE) -> str:
    """For a place that holds one short line."""
    return " ".join(literal(shorten(text, limit)).split())


def masked(text: str) -> str:
    """For where each character must keep its position."""
    return _UNPRINTABLE.sub("␣", text)
