"""Finds a conflict monitor's channels, pairs, yellow times and faults."""

import math
import re
from statistics import median
from typing import NamedTuple, cast

from fmdesk.geometry.names import hinted
from fmdesk.geometry.numbers import is_number, label_text, real
from fmdesk.geometry.paths import Found, Path, parts, refilled
from fmdesk.scenes.evidence import Evidence
from fmdesk.values.nodes import ABSENT, DICT, OBJECT, Node, Number, Value, same

_LETTERS = re.compile(r"[RYGryg]{0,3}")
_COLOUR_WORDS = {"red": "R", "yellow": "Y", "amber": "Y", "green": "G", "dark": "", "off": ""}
_COMPARED_NUMBER = re.compile(r"[<>]=?\s*(\d{1,9}(?:\.\d{1,9})?)\b|\b(\d{1,9}(?:\.\d{1,9})?)\s*[<>]")


class Channel(NamedTuple):
    ident: Value
    lit: str
    """Some of R, Y and G."""
    enabled: bool
    value: Value
    lit_path: Path
    enabled_path: Path | None
    """Both within the arguments."""
    spelling: Value
    flag: bool = True
    """The values at those two paths."""


class Fault(NamedTuple):
    kind: str
    channels: tuple[Value, ...]
    value: Value


def channels(evidence: Evidence) -> tuple[Found, list[Channel]] | None:
    for found in evidence.inputs(1):
        node = found.value
        if isinstance(node, Node) and node.kind != OBJECT and 0 < len(node.items) <= 64:
            read = [
                _channel(item, key if node.keys else None, (*found.path, key)) for key, item in node.entries()
            ]
            every = [channel for channel in read if channel]
            if len(every) == len(read) and (any(one.lit for one in every) or hinted(found.name, "channel")):
                return found, every
    return None


def pairs_and_times(
    evidence: Evidence, holder: Found, known: list[Channel]
) -> tuple[list[tuple[Value, Value]], list[tuple[Value, Number]]]:
    """The compatible pairs, and each channel's yellow times."""
    idents = {channel.ident for channel in known}
    # A dict's keys are often text where the pairs have numbers.
    names = {label_text(ident): ident for ident in idents}
    pairs: list[tuple[Value, Value]] = []
    times: list[tuple[Value, Number]] = []
    for found in evidence.inputs(1):
        node = found.value
        if not isinstance(node, Node) or holder.path[: len(found.path)] == found.path:
            continue
        if found.path[: len(holder.path)] == holder.path:
            continue
        rows = [
            tuple(item.items) if isinstance(item, Node) else (key, item) if node.kind == DICT else ()
            for key, item in node.entries()
        ]
        if node.kind == DICT and all(isinstance(item, Node) and not item.keys for item in node.items):
            rows = [(key, part) for key, row in zip(node.keys, rows, strict=True) for part in row]
        couples = [(names.get(label_text(row[0]), row[0]), row[1]) for row in rows if len(row) == 2]
        if len(couples) < len(rows):
            continue
        timed = hinted(found.name, "yellow amber duration time clearance")
        if not timed and (
            hinted(found.name, "compat compatible pair") or all(label_text(b) in names for _, b in couples)
        ):
            pairs += [(a, names.get(label_text(b), b)) for a, b in couples]
        else:
            times += [
                (ident, time) for ident, time in couples if is_number(time) and type(ident) in (int, str)
            ]
    return pairs, times


def yellow_limit(evidence: Evidence, times: list[Number]) -> Number | None:
    """Of the program's named limits and the numbers that it compares with, the one nearest to the times."""
    named = [*evidence.inputs(1), *(Found(*item) for item in evidence.state.variables())]
    limits = [
        one.value for one in named if is_number(one.value) and hinted(one.name, "min minimum limit shortest")
    ]
    literals = [first or second for first, second in _COMPARED_NUMBER.findall(evidence.source)]
    limits += [float(text) if "." in text else int(text) for text in literals]
    usual = median(map(real, times))
    near = [limit for limit in limits if usual / 3 < real(limit) < usual * 3]
    return min(near, key=lambda limit: abs(math.log(real(limit) / usual)), default=None)


def faults(value: Value, known: list[Channel]) -> list[Fault] | None:
    """None unless the value holds a list in which every item names some channel."""
    names = {label_text(channel.ident): channel.ident for channel in known}
    for found in parts([Found("", value)], 1):
        if isinstance(found.value, Node) and not found.value.keys:
            read = [_fault(item, names) for item in found.value.items]
            # A channel's own record names a channel too.
            if all(read) and not any(
                same(item, one.value) for item in found.value.items[:1] for one in known
            ):
                return [fault for fault in read if fault]
    return None


def with_lamp_toggled(channel: Channel, letter: str, known: list[Channel]) -> Value:
    """The channel's colours with one lamp switched, spelled as the input spells them."""
    spelled = [
        text
        for one in (channel, *known)
        for text in (one.spelling.items if isinstance(one.spelling, Node) else [one.spelling])
        if isinstance(text, str) and text
    ]
    model = spelled[0] if spelled else "R"
    in_words = model.lower() in _COLOUR_WORDS

    def spell(lamp: str) -> str:
        if not in_words:
            return lamp.lower() if model.islower() else lamp
        word = next(word for word, own in _COLOUR_WORDS.items() if own == lamp)
        cased = word.upper() if model.isupper() else word.title() if model.istitle() else word
        return next((text for text in spelled if _lit(text) == lamp), cased)

    held, lit = channel.spelling, letter in channel.lit
    if isinstance(held, Node) and held.keys:
        items = [not item if _lamp(key, item) == letter else item for key, item in held.entries()]
        return refilled(held, items, held.keys)
    if isinstance(held, Node):
        kept = [item for item in held.items if _lit(item) != letter]
        return refilled(held, kept if lit else [*kept, spell(letter)])
    if in_words:
        return spell("" if lit else letter)
    return "".join(map(spell, channel.lit.replace(letter, "") if lit else channel.lit + letter))


def _channel(item: Value, key: Value, path: Path) -> Channel | None:
    if not isinstance(item, Node) or (key is not None and _lit(item) is not None):
        lit = _lit(item)
        return (
            Channel(key, lit, True, item, path, None, item) if lit is not None and key is not None else None
        )
    entries = list(item.entries())[:8]
    colours = [(name, lit) for name, part in entries if (lit := _lit(part)) is not None]
    lamps = {lamp: part for name, part in entries if (lamp := _lamp(name, part))}
    if len(lamps) == 3:
        entries = [entry for entry in entries if not _lamp(*entry)]
        lit_key, lit = None, "".join(lamp for lamp, on in lamps.items() if on)
        lit_path, spelling = path, cast(Value, item)
    elif colours:
        lit_key, lit = colours[-1]
        lit_path, spelling = (*path, lit_key), item.get(lit_key)
    else:
        return None
    idents = [part for name, part in entries if type(part) in (int, str) and name != lit_key]
    ident = key if key is not None else next(iter(idents), ABSENT)
    switch = next(((name, part) for name, part in entries if isinstance(part, bool)), None)
    if ident is ABSENT:
        return None
    if not switch:
        return Channel(ident, lit, True, item, lit_path, None, spelling)
    enabled = switch[1] != hinted(switch[0], "disabled off unused masked ignored")
    return Channel(ident, lit, enabled, item, lit_path, (*path, switch[0]), spelling, switch[1])


def _lamp(name: Value, value: Value) -> str:
    """The colour of a field that says whether one lamp is on."""
    lit = _lit(name) if isinstance(name, str) and isinstance(value, bool) else None
    return lit if lit and len(lit) == 1 else ""


def _lit(value: Value) -> str | None:
    if isinstance(value, str):
        return value.upper() if _LETTERS.fullmatch(value) else _COLOUR_WORDS.get(value.lower())
    if isinstance(value, Node) and not value.keys and len(value.items) <= 3:
        letters = [_lit(item) if isinstance(item, str) else None for item in value.items]
        return None if None in letters else "".join(filter(None, letters))
    return None


def _fault(item: Value, names: dict[str, Value]) -> Fault | None:
    if isinstance(item, str):
        tokens = re.findall(r"\w+", item)
    else:
        tokens = [label_text(part) for part in item.items] if isinstance(item, Node) else []
    kind = [token for token in tokens if token not in names and not token.isdigit()]
    named = [names[token] if token in names else int(token[:9]) for token in tokens if token not in kind]
    if not kind and len(named) == 2 and all(token in names for token in tokens):
        kind = ["conflict"]
    return Fault("-".join(kind), tuple(named), item) if kind and named else None
