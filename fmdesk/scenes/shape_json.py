"""A picture as the JSON of `fmdesk draw`."""

from typing import Any

from fmdesk.model.shape import Form, Picture, Shape
from fmdesk.scenes.numbers import real
from fmdesk.values.nodes import Number
from fmdesk.values.plain import to_json


def picture_json(picture: Picture) -> dict[str, Any]:
    shapes = [_shape_json(shape) for shape in picture.shapes]
    return {
        "scene": picture.scene,
        "caption": picture.caption,
        "notes": list(picture.notes),
        "shapes": shapes,
    }


def _shape_json(shape: Shape) -> dict[str, Any]:
    points = [[_coordinate(x), _coordinate(y)] for x, y in shape.points]
    geometry = {"box": points[0] + points[1]} if shape.form in (Form.BOX, Form.OVAL) else {"points": points}
    return {
        "role": shape.role,
        **geometry,
        **({"label": shape.label} if shape.label else {}),
        **(shape.facts or {}),
    }


def _coordinate(number: Number) -> Any:
    """JSON has no fractions, so one becomes the nearest float."""
    return to_json(
        number if isinstance(number, int | float) or real(number) != real(number) else real(number)
    )
