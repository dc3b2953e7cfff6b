"""Two pictures against each other: side by side with what only one has picked out, or overlaid."""

import functools
from collections.abc import Hashable, Sequence
from dataclasses import replace

from fmdesk.model.shape import Form, Layer, Picture, Shape, Stroke, Tone

_ONLY_HERE = Layer("only on this side", Tone.DIFFERS, width=2, fill=0.1, z=3)
_ONLY_IN_THE_RIGHT_ONE = replace(_ONLY_HERE, tone=Tone.VERSION, fill=0.06)


def with_differences(picture: Picture, other: Picture, is_the_right_one: bool) -> Picture:
    """The picture, with a mark on each box that the other lacks. The right one's are in its own colour."""
    theirs = {shape.key for shape in other.shapes}
    if picture.scene != other.scene or theirs <= {None}:
        return picture
    layer = _ONLY_IN_THE_RIGHT_ONE if is_the_right_one else _ONLY_HERE
    marks = [
        Shape("only_here", layer, shape.form, shape.points)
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
            ours is theirs
            or (ours.role == "only_here" and ours.layer is theirs.layer and ours.points == theirs.points)
            for ours, theirs in zip(picture.shapes, other.shapes, strict=True)
        )
        and replace(picture, shapes=()) == replace(other, shapes=())
    )


_LONGEST_COMPARED = 64


def overlaid(left: Picture, right: Picture, names: Sequence[str]) -> Picture:
    sides = [{_identity(shape): shape for shape in picture.shapes} for picture in (left, right)]
    shapes = []
    for shape in left.shapes:
        other = sides[1].get(_identity(shape))
        if other is None:
            shapes.append(replace(shape, layer=_one_sided(shape.layer, shape.form, 0, names[0])))
        else:
            label = (
                shape.label if other.label == shape.label else f"{shape.label or '–'} | {other.label or '–'}"
            )
            shapes.append(replace(shape, layer=_shared(shape.layer), label=label))
    shapes += [
        replace(shape, layer=_one_sided(shape.layer, shape.form, 1, names[1]))
        for shape in right.shapes
        if _identity(shape) not in sides[0]
    ]
    banners = [
        f"{name}: {picture.banner}"
        for name, picture in zip(names, (left, right), strict=True)
        if picture.banner
    ]
    return replace(left, shapes=shapes, banner=", ".join(banners))


def _identity(shape: Shape) -> Hashable:
    points = shape.points
    return shape.role, shape.form, tuple(points) if len(points) <= _LONGEST_COMPARED else hash(tuple(points))


@functools.lru_cache(maxsize=256)
def _shared(layer: Layer) -> Layer:
    return replace(layer, tone=Tone.MUTED) if layer.tone is Tone.VERSION else layer


@functools.lru_cache(maxsize=256)
def _one_sided(layer: Layer, form: Form, side: int, name: str) -> Layer:
    tone = Tone.OTHER_VERSION if side else Tone.VERSION
    if layer.stroke is Stroke.NONE:
        return layer
    if layer.tone is not Tone.VERSION:
        return replace(layer, name=layer.name and f"{layer.name} ({name})")
    # The right side is dashed, so that the sides differ by more than colour and show through each other.
    stroke = Stroke.DASHED if side else Stroke.SOLID
    fill = 0.18 if form in (Form.BOX, Form.OVAL) else 0
    return replace(
        layer, name=f"only in {name}", tone=tone, stroke=stroke, width=3, fill=fill, z=layer.z + 2 + side
    )
