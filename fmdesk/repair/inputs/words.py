"""What the fixtures' strings at one place have in common, beyond their letters."""

import re
from collections.abc import Sequence

_DIGITS = re.compile(r"([0-9]{1,18})")
_MOST_WORDS = 12


def vocabulary(strings: Sequence[str]) -> list[str]:
    """A few names that keep coming back, such as commands or states. Cutting one up makes nonsense."""
    distinct = sorted(set(strings))
    repeated = len(distinct) <= _MOST_WORDS and len(strings) >= max(6, 3 * len(distinct))
    # Capitals are as often flags that combine, such as "GY".
    names = all(re.fullmatch(r"[A-Za-z][\w-]*", word) for word in distinct)
    wordy = any(len(word) > 2 or (len(word) == 2 and not word.isupper()) for word in distinct)
    return distinct if repeated and names and wordy else []


def pieces(text: str) -> list[str]:
    """The runs of digits stand at the odd positions."""
    return _DIGITS.split(text)


class Template:
    """Fixed text round numbers, as in a date, a version or an amount."""

    def __init__(self, strings: Sequence[str]) -> None:
        rows = list(map(pieces, strings))
        self.frame = rows[0][::2]
        columns = list(zip(*(row[1::2] for row in rows), strict=True))
        self.ranges = [(min(map(int, column)), max(map(int, column))) for column in columns]
        self.widths = [min(map(len, column)) for column in columns]

    def accepts(self, text: str) -> bool:
        parts = pieces(text)
        return parts[::2] == self.frame and all(
            low <= int(part) <= high and part == str(int(part)).zfill(width)
            for part, (low, high), width in zip(parts[1::2], self.ranges, self.widths, strict=True)
        )

    def with_number(self, text: str, place: int, number: int) -> str:
        parts = pieces(text)
        parts[2 * place + 1] = str(number).zfill(self.widths[place])
        return "".join(parts)


def template(strings: Sequence[str]) -> Template | None:
    frames = {tuple(pieces(text)[::2]) for text in strings}
    # Bare digits may be a code or a bit string, whose length is what matters.
    if len(frames) != 1 or len(frame := frames.pop()) < 2 or not any(frame):
        return None
    found = Template(strings)
    return found if all(map(found.accepts, strings)) else None
