"""A conflict monitor: a signal head for each channel, and the faults that this version reports."""

import math
from collections.abc import Iterator
from dataclasses import replace

from fmdesk.geometry.numbers import label_text, number_text, real
from fmdesk.model.shape import Anchor, Form, Layer, Picture, Point, Shape, Stroke, Tone
from fmdesk.scenes import signals_reader as reader
from fmdesk.scenes.evidence import Evidence
from fmdesk.scenes.handles import Switch
from fmdesk.scenes.signals_reader import Channel, Fault
from fmdesk.values.nodes import ABSENT, Node, Number, Value, same
from fmdesk.values.plain import to_json
from fmdesk.values.text import plural

NAME, TITLE = "signals", "Conflict monitor"

_HEAD = Layer("enabled", Tone.INK, width=2, fill=0.14, z=1)
_DISABLED = Layer("disabled", Tone.MUTED, Stroke.DASHED, fill=0.12, z=1)
_CAPTION = Layer("", Tone.INK, Stroke.NONE, anchor=Anchor.INSIDE, z=2)
_UNLIT = Layer("", Tone.MUTED, fill=0.25, z=2)
_COLOURS = {"R": Tone.RED, "Y": Tone.YELLOW, "G": Tone.GREEN}
_LIT = {
    (letter, enabled): Layer("", tone, fill=0.7 if enabled else 0.2, anchor=Anchor.INSIDE, text=Tone.INK, z=3)
    for letter, tone in _COLOURS.items()
    for enabled in (True, False)
}
_COMPATIBLE = Layer("compatible", Tone.MUTED, Stroke.DOTTED, 2, z=2)
_ARCS = {
    "right": Layer("reported", Tone.VERSION, width=3, anchor=Anchor.CENTRE, z=4),
    "false": Layer("false fault", Tone.DIFFERS, width=3, anchor=Anchor.CENTRE, z=5),
    "missed": Layer("missed fault", Tone.EXPECTED, Stroke.DASHED, 3, anchor=Anchor.CENTRE, z=5),
}
_TAGS = {
    verdict: replace(layer, width=1 + (verdict != "right"), fill=0.14, anchor=Anchor.INSIDE, text=Tone.INK)
    for verdict, layer in _ARCS.items()
}
_TIME = Layer("yellow time", Tone.YELLOW, fill=0.4, anchor=Anchor.INSIDE, text=Tone.INK, z=1)
_LIMIT = Layer("yellow limit", Tone.INK, Stroke.DASHED, z=3)
_LIMIT_LABEL = Layer("yellow limit", Tone.INK, Stroke.NONE, anchor=Anchor.LEFT, z=3)
_IN_HAND = Layer("in hand", Tone.FOCUS, width=4, z=9)

_MARKS = {"right": "", "false": "✗ ", "missed": "? "}
_PITCH, _TAG_HEIGHT, _BAR_HEIGHT = 2.6, 0.75, 1.5


def fit(evidence: Evidence) -> float:
    if not evidence.once(reader.channels):
        return 0
    return 1 if evidence.mentions("channel signal lamp conflict phase") else 0.7


def variables(evidence: Evidence) -> list[str]:
    found = evidence.once(reader.channels)
    return [name for name, value in evidence.state.variables() if found and reader.faults(value, found[1])]


def draw(evidence: Evidence) -> Picture:
    found = evidence.once(reader.channels)
    if not found:
        return Picture(NAME)
    holder, channels = found
    places = {channel.ident: position * _PITCH for position, channel in enumerate(channels)}
    pairs, times = reader.pairs_and_times(evidence, holder, channels)
    judged = _judged_faults(evidence, channels)
    named = [ident for fault, _ in judged for ident in fault.channels] + [ident for ident, _ in times]
    strangers = [ident for ident in dict.fromkeys(named) if ident not in places]
    places |= {ident: (len(channels) + position) * _PITCH for position, ident in enumerate(strangers)}

    shapes = [
        shape for position, one in enumerate(channels) for shape in _head(one, position * _PITCH, channels)
    ]
    shapes += [_caption(f"{label_text(ident)} unlisted", places[ident]) for ident in strangers]
    for pair in pairs:
        if all(ident in places for ident in pair):
            shapes.append(_arc("compatible", _COMPATIBLE, pair, places, "", "Compatible", lift=0.75))
    top = -1.1
    if times:
        shapes += _yellow_times(
            times, places, reader.yellow_limit(evidence, [time for _, time in times]), top
        )
        top -= _BAR_HEIGHT + 0.25
    shapes += _fault_shapes(judged, places, top)
    shapes += _in_hand(evidence, channels, places)
    counts = {verdict: sum(own == verdict for _, own in judged) for verdict in _MARKS}
    said = [
        plural(counts["right"] + counts["false"], "fault")
        + (" reported" if evidence.state.final else " so far")
    ]
    said += [f"{counts[verdict]} {verdict}" for verdict in ("false", "missed") if counts[verdict]]
    return Picture(NAME, shapes, ", ".join(said), axes=False)


def _judged_faults(evidence: Evidence, channels: list[Channel]) -> list[tuple[Fault, str]]:
    given = {part.name for part in evidence.arguments}
    # Compatible pairs look just like conflicts that are reported as bare pairs.
    held = [
        (name, found)
        for name, value in evidence.state.variables()
        if name not in given
        and (found := reader.faults(value, channels))
        and (name in (evidence.variable, *evidence.code.returned) or not all(map(_is_bare, found)))
    ]
    held.sort(key=lambda entry: entry[0] not in evidence.code.returned)
    chosen = [faults for name, faults in held if faults and name == evidence.variable]
    returned = evidence.actual is not ABSENT
    others = [reader.faults(evidence.actual, channels)] if returned else [faults for _, faults in held]
    reported = next(filter(None, [*chosen, *others]), [])
    expected = reader.faults(evidence.expected, channels)
    judged = []
    wanted = list(expected or ())
    for fault in reported:
        twin = next((other for other in wanted if other[:2] == fault[:2]), None)
        judged.append((fault, "right" if twin or expected is None else "false"))
        if twin:
            wanted.remove(twin)
    return judged + [(fault, "missed") for fault in wanted if returned]


def _is_bare(fault: Fault) -> bool:
    return isinstance(fault.value, Node) and len(fault.value.items) == len(fault.channels)


def _head(channel: Channel, x: float, others: list[Channel]) -> Iterator[Shape]:
    name = label_text(channel.ident)
    detail = f"Channel {name}: {channel.lit or 'dark'}" + ("" if channel.enabled else ", disabled")
    facts = {"channel": to_json(channel.ident), "lit": channel.lit, "enabled": channel.enabled}
    layer = _HEAD if channel.enabled else _DISABLED
    switch = Switch(channel.enabled_path, not channel.flag) if channel.enabled_path else None
    yield Shape(
        "channel",
        layer,
        Form.BOX,
        ((x - 0.6, 0), (x + 0.6, 3.2)),
        "",
        detail,
        channel.value,
        facts=facts,
        handle=switch,
    )
    for row, letter in enumerate(_COLOURS):
        lit, y = letter in channel.lit, 2.6 - row
        corners = ((x - 0.42, y - 0.42), (x + 0.42, y + 0.42))
        layer = _LIT[letter, channel.enabled] if lit else _UNLIT
        about = {"of": to_json(channel.ident), "colour": letter, "lit": lit}
        yield Shape(
            "lamp",
            layer,
            Form.OVAL,
            corners,
            letter if lit else "",
            detail,
            channel.value,
            facts=about,
            handle=Switch(channel.lit_path, reader.with_lamp_toggled(channel, letter, others)),
        )
    yield _caption(name if channel.enabled else f"{name} off", x)


def _caption(text: str, x: float) -> Shape:
    return Shape("name", _CAPTION, Form.BOX, ((x - 1.2, -0.95), (x + 1.2, -0.1)), text)


def _arc(
    role: str,
    layer: Layer,
    pair: tuple[Value, ...],
    places: dict[Value, float],
    label: str,
    detail: str,
    lift: float = 1,
) -> Shape:
    start, end = places[pair[0]], places[pair[1]]
    height = lift * (0.5 + 0.75 * math.sqrt(abs(end - start)))
    turns = [math.pi * step / 24 for step in range(25)]
    points: list[Point] = [
        (start + (end - start) * (1 - math.cos(t)) / 2, 3.2 + height * math.sin(t)) for t in turns
    ]
    detail = f"{detail}: {' and '.join(map(label_text, pair))}"
    return Shape(role, layer, Form.PATH, points, label, detail, facts={"channels": list(map(to_json, pair))})


def _fault_shapes(judged: list[tuple[Fault, str]], places: dict[Value, float], top: float) -> Iterator[Shape]:
    stacked = dict.fromkeys(places, top)
    for fault, verdict in judged:
        role = "conflict" if len(fault.channels) == 2 else "fault"
        role = f"missed_{role}" if verdict == "missed" else role
        detail = {
            "right": "Reported",
            "false": "Reported, but not expected",
            "missed": "Expected, but missed",
        }[verdict]
        if len(fault.channels) == 2:
            label = _MARKS[verdict] + "–".join(map(label_text, fault.channels))
            shape = _arc(role, _ARCS[verdict], fault.channels, places, label, detail)
        else:
            ident = fault.channels[0]
            x, y = places[ident], stacked[ident]
            stacked[ident] -= _TAG_HEIGHT + 0.1
            corners = ((x - 1.24, y - _TAG_HEIGHT), (x + 1.24, y))
            label, facts = _MARKS[verdict] + fault.kind, {"channels": [to_json(ident)]}
            shape = Shape(role, _TAGS[verdict], Form.BOX, corners, label, detail, facts=facts)
        every = {**(shape.facts or {}), "kind": fault.kind, "verdict": verdict}
        yield replace(shape, value=fault.value, facts=every, key=None if verdict == "missed" else fault[:2])


def _yellow_times(
    times: list[tuple[Value, Number]], places: dict[Value, float], limit: Number | None, top: float
) -> Iterator[Shape]:
    longest = max(abs(real(number)) for number in (*(time for _, time in times), limit or 0)) or 1
    floor = top - _BAR_HEIGHT
    for ident in dict.fromkeys(ident for ident, _ in times):
        own = [time for other, time in times if other == ident]
        width = min(1.2, 2.4 / len(own))
        for position, time in enumerate(own):
            x = places[ident] + (position - len(own) / 2) * width
            corners = ((x, floor), (x + width, floor + _BAR_HEIGHT * abs(real(time)) / longest))
            detail = f"Yellow on channel {label_text(ident)}" + (
                f", against a limit of {limit}" if limit else ""
            )
            short = limit is not None and real(time) < real(limit)
            facts = {"of": to_json(ident), "time": to_json(time), "short": short}
            yield Shape("yellow", _TIME, Form.BOX, corners, number_text(time), detail, time, facts=facts)
    if limit is not None:
        y, right = floor + _BAR_HEIGHT * real(limit) / longest, max(places.values()) + 1
        yield Shape("limit", _LIMIT, Form.PATH, ((-1, y), (right, y)), facts={"limit": to_json(limit)})
        yield Shape(
            "name",
            _LIMIT_LABEL,
            Form.BOX,
            ((right + 0.1, y - 0.4), (right + 1.2, y + 0.4)),
            number_text(limit),
        )


def _in_hand(evidence: Evidence, channels: list[Channel], places: dict[Value, float]) -> Iterator[Shape]:
    """A channel is in hand when a variable holds its record, or a number of its that is no index."""
    held = [value for name, value in evidence.in_hand().items() if name not in evidence.code.indexes]
    idents = [
        next((one.ident for one in channels if same(one.value, value)), None)
        if isinstance(value, Node)
        else value
        for value in held
    ]
    idents = [ident for ident in idents if type(ident) in (int, str) and ident in places]
    for channel in channels:
        if channel.ident in idents[:1]:
            x = places[channel.ident]
            yield Shape("in_hand", _IN_HAND, Form.BOX, ((x - 0.75, -0.12), (x + 0.75, 3.32)))
