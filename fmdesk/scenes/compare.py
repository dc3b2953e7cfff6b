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


def differs_in_nothing(picture: Picture, other: Picture) -> bool:
    """Whether they are one drawing, marked alike. Two drawings of equal values are not."""
    return (
        len(picture.shapes) == len(other.shapes)
        and all(
            ours is theirs or (ours.layer is theirs.layer is _ONLY_HERE and ours.points == theirs.points)
            for ours, theirs in zip(picture.shapes, other.shapes, strict=True)
        )
        and replace(picture, shapes=()) == replace(other, shapes=())
    )
