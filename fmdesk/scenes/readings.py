"""For saying how a variable is read: which there are, their fields, and how each is read now."""

import itertools

from fmdesk.geometry.claims import RESULT
from fmdesk.geometry.figures import atoms
from fmdesk.geometry.numbers import is_number, sequence
from fmdesk.geometry.paths import as_record, follow
from fmdesk.geometry.schema import describe, sampled, untagged
from fmdesk.geometry.spellings import opened, spellings_in
from fmdesk.geometry.stated import AUTO, VALUES, parse, rows_in, text_of
from fmdesk.geometry.survey import written
from fmdesk.model.errors import FormatError
from fmdesk.scenes.evidence import Evidence
from fmdesk.scenes.spatial import spatial
from fmdesk.values.nodes import ABSENT, Node, Value
from fmdesk.values.text import value_text

_MOST_OFFERED, _SAMPLED = 300, 60


def readable(evidence: Evidence) -> dict[str, Value]:
    """By name, a sample of each argument and its parts, of the result, and of the program's variables."""
    survey = spatial(evidence).survey
    root = sampled(as_record(evidence.arguments), _SAMPLED)
    root = opened(root, [one for one in survey.spellings if one.name != "flat"])
    found = {name: follow(root, untagged(part.pattern)) for name, part in survey.places().items()}
    found[RESULT] = evidence.expected if evidence.actual in (ABSENT, None) else evidence.actual
    for name, value, _ in itertools.islice(evidence.variables(1), _MOST_OFFERED):
        if isinstance(value, Node) and not name[-2:-1].isdecimal():
            found.setdefault(name, value)
    return {
        name: sampled(one, _SAMPLED) for name, one in found.items() if isinstance(one, Node | str | complex)
    }


def fields_of(value: Value, count: int) -> list[str]:
    """The fields of its first row, each with what it holds. A flat list has rows of `count` numbers."""
    value = opened(value, [one for one in spellings_in(describe([value])) if one.name != "flat"])
    row = next(rows_in(describe([value])), None)
    items = sequence(value)
    if row and not (len(items) > count + 2 and all(map(is_number, items))):
        first = row.nodes[0]
        return [f"{written(first, path, 'row')} = {value_text(atom, 20)}" for path, atom in atoms(first)]
    while items and isinstance(items[0], Node):
        items = sequence(items[0])
    return [f"row[{at}] = {value_text(item, 20)}" for at, item in enumerate(items[:count])]


def present_reading(evidence: Evidence, name: str) -> tuple[str, str]:
    """As the user would state it, and the reason for it."""
    if stated := dict(evidence.readings).get(name):
        form, roles = parse(stated)
        return f"{form}:{','.join(roles)}", "This is how you said to read it."
    for group in spatial(evidence).inputs.groups:
        if group.name == name and group.figures and not group.reading.table:
            layout, value = group.reading.layout, group.figures[0].value
            text = text_of(layout, follow(value, (0,)) if layout.is_chain else value)
            # A heading that is another argument cannot be stated, as it is no field of this one.
            text = AUTO if misreading(evidence, name, text) else text
            return text, f"It is read so because {group.reading.why or 'it lies beside other figures'}."
    if name == RESULT or name in spatial(evidence).survey.places():
        return AUTO, "Pick a form to have it drawn as that."
    return AUTO, "Save to add it to the picture as a layer."


def misreading(evidence: Evidence, name: str, text: str) -> str:
    """Why a reading that the user states gives nothing to draw, if it does not."""
    values = readable(evidence)
    if name not in values:
        return f"no variable {name!r}; choose from {', '.join(itertools.islice(values, 20))}"
    value, form = values[name], parse(text)[0]
    is_empty = isinstance(value, Node) and not value.items
    left_to_us = form == AUTO and (name == RESULT or name in spatial(evidence).survey.places())
    if form == VALUES or is_empty or left_to_us or spatial(evidence).read(value, text):
        return ""
    return f"{name} cannot be read as {text}: it is {value_text(value, 60)}"


def is_valid(text: str) -> bool:
    """A stored reading may have been written by hand, or by a later release."""
    try:
        parse(text)
    except FormatError:
        return False
    return True
