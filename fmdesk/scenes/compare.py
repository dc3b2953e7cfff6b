"""Picks out what only one of two pictures has."""

from dataclasses import replace

from fmdesk.model.shape import Form, Layer, Picture, Shape, Tone

_ONLY_HERE = Layer("only on this side", Tone.DIFFERS, width=2, fill=0.1, z=3)


def with_differences(picture: Picture, other: Picture) -> Picture:
    """The picture, with a mark on each box that the other lacks."""
    theirs = {shape.key for shape in other.shapes}
    if picture.scene != other.scene or theirs <= {None}:
        return picture
    marks = [
        Shape("only_here", _ONLY_HERE, shape.form, shape.points)
        for shape in picture.shapes
        if shape.key is not None
        and shape.key not in theirs
        and shape.form is Form.BOX
        # A result is already marked against the expected one, and a right one must not look wrong.
        and shape.role not in ("actual", "working")
    ]
    return replace(picture, shapes=[*picture.shapes, *marks])
