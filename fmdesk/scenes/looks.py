"""Layers that mean the same in every diagram."""

from dataclasses import replace

from fmdesk.model.shape import Anchor, Form, Layer, Marker, Shape, Stroke, Tone

TONES = {"input": Tone.MUTED, "expected": Tone.EXPECTED, "actual": Tone.VERSION, "working": Tone.VERSION}
CELLS = {
    role: Layer(role, tone, fill=0.14, anchor=Anchor.INSIDE, text=Tone.INK, z=1)
    for role, tone in TONES.items()
}
WRONG = Layer("not expected", Tone.DIFFERS, width=3, fill=0.25, anchor=Anchor.INSIDE, text=Tone.INK, z=4)
MISSING = replace(WRONG, name="missing", tone=Tone.EXPECTED, stroke=Stroke.DASHED, width=2)
CROSS = Layer(WRONG.name, Tone.DIFFERS, width=2, marker=Marker.CROSS, size=9, z=6)
IN_HAND = Layer("in hand", Tone.FOCUS, width=3, z=9)
RULE = Layer("", Tone.MUTED, opacity=0.6)
CENTRED = Layer("", Tone.MUTED, Stroke.NONE, anchor=Anchor.INSIDE)
HEADINGS = {role: Layer("", tone, Stroke.NONE, anchor=Anchor.LEFT) for role, tone in TONES.items()}


def heading(role: str, text: str, x: float, y: float, width: float, height: float) -> Shape:
    return Shape("heading", HEADINGS[role], Form.BOX, ((x, y), (x + width, y + height)), text)


def cell_layer(role: str, differs: bool) -> Layer:
    return CELLS[role] if not differs else MISSING if role == "expected" else WRONG
