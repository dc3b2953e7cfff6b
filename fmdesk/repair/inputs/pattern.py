"""What the fixtures' values at one place in the input have in common."""

import itertools
from collections.abc import Callable, Collection, Sequence
from typing import Any

from fmdesk.geometry.figures import is_outline
from fmdesk.geometry.numbers import is_number, real, sequence
from fmdesk.repair.inputs.words import template, vocabulary
from fmdesk.values.nodes import DICT, LIST, SET, TUPLE, Node, Value, order_key, same

GROWTH = 3
"""How many times longer than in any fixture a list or a string may get, and a number larger."""

_LONGEST_RECORD, _DEEPEST, _MOST_SAMPLES = 8, 8, 2000
_LEAST_EVIDENCE = 3
"""Fewer samples than this can follow a rule by chance."""

Rule = Callable[[Any], bool]


class Pattern:
    def __init__(self, samples: Sequence[Value], depth: int = 0, is_record: bool = False) -> None:
        self.samples = list(samples[:_MOST_SAMPLES])
        self.types = {type_of(sample) for sample in self.samples}
        self.numbers: list[Any] = sorted(one for one in self.samples if is_number(one) and one == one)
        self.strings = [one for one in self.samples if isinstance(one, str)]
        self.alphabet = sorted(set("".join(self.strings)))
        self.words = vocabulary(self.strings)
        self.template = template(self.strings) if len(self.strings) >= _LEAST_EVIDENCE else None
        nodes = self.nodes = (
            [one for one in self.samples if isinstance(one, Node)] if depth < _DEEPEST else []
        )
        lengths = [len(one) for one in self.strings] + [len(node.items) for node in nodes]
        self.shortest, self.longest = min(lengths, default=0), max(lengths, default=0)
        self.lowest = self.numbers[0] if self.numbers else 0
        self.highest = self.numbers[-1] if self.numbers else 0
        self.fields: list[Pattern] = []
        """For a record: a container whose every position has a meaning of its own."""
        self.item: Pattern | None = None
        self.key: Pattern | None = None
        self.closed = self.sorted = self.outline = False
        self.sorted_field: int | None = None
        self.variants: dict[Value, Pattern] = {}
        """For records of several forms, by the name that stands first in each."""
        self.unique_fields: list[int] = []
        self.rules: list[Rule] = []
        if nodes and not is_record and (tagged := _by_tag(nodes)):
            self.variants = {tag: Pattern(group, depth, is_record=True) for tag, group in tagged.items()}
        elif nodes and (is_record or _are_records(nodes)):
            self.fields = [
                Pattern([node.items[i] for node in nodes], depth + 1) for i in range(len(nodes[0].items))
            ]
            self._learn(nodes, _record_rules(len(self.fields)))
        elif nodes:
            self.item = Pattern([item for node in nodes for item in node.items], depth + 1)
            self.key = Pattern([key for node in nodes for key in node.keys], depth + 1)
            self._learn_collection([node for node in nodes if len(node.items) > 1])
        self._string_rules = [rule for rule in _STRING_RULES if all(map(rule, self.strings))]

    def accepts(self, value: Value) -> bool:
        if type_of(value) not in self.types:
            return False
        if is_number(value):
            return bool(self.numbers) and self.lowest <= value <= self.highest
        if isinstance(value, str) and (self.words or self.template):
            return self.template.accepts(value) if self.template else value in self.words
        if self.variants and isinstance(value, Node):
            variant = self.variant_of(value)
            return bool(variant and variant.accepts(value))
        if isinstance(value, str):
            fits = self._allows_length(len(value)) and set(value) <= set(self.alphabet)
            return fits and all(rule(value) for rule in self._string_rules)
        if not isinstance(value, Node) or not (self.fields or self.item):
            return True
        if self.fields:
            inside = len(value.items) == len(self.fields) and all(
                map(Pattern.accepts, self.fields, value.items)
            )
        else:
            inside = (
                self._allows_length(len(value.items)) and all(map(self.item.accepts, value.items))
                if self.item
                else True
            )
            inside = inside and (value.kind not in (SET, DICT) or _all_differ(value.keys or value.items))
        return inside and all(_holds(rule, value) for rule in self.rules)

    def widen(self, bounds: Collection[int]) -> None:
        """Let numbers go further than any fixture's, on the same side of zero.

        A range stays if it ends at or next to one of the `bounds` that the program or its contract names.
        """
        if len(set(self.numbers)) > 1:
            self.lowest = self.lowest * GROWTH if self.lowest < 0 else min(self.lowest, 1)
            if self.highest > 1 and not {self.highest, self.highest + 1} & set(bounds):
                self.highest *= GROWTH
        for inner in (*self.fields, *self.variants.values(), *filter(None, [self.item])):
            inner.widen(bounds)

    def variant_of(self, node: Node) -> "Pattern | None":
        return self.variants.get(node.items[0]) if node.items else None

    def _allows_length(self, length: int) -> bool:
        if self.shortest == self.longest and len(self.samples) > _LEAST_EVIDENCE:
            return length == self.longest
        return self.shortest <= length <= max(GROWTH * self.longest, self.longest + 6)

    def _learn(self, nodes: list[Node], rules: Sequence[Rule]) -> None:
        if len(nodes) >= _LEAST_EVIDENCE:
            self.rules += [rule for rule in rules if all(_holds(rule, node) for node in nodes)]

    def _learn_collection(self, nodes: list[Node]) -> None:
        columns = range(len(self.item.fields) if self.item else 0)
        unique = {column: lambda node, c=column: _all_differ(_column(node, c)) for column in columns}
        rising = {column: lambda node, c=column: _rises(_column(node, c)) for column in columns}
        self._learn(nodes, [_is_closed, _is_sorted, _is_distinct, _is_rectangular, _is_square])
        self._learn(nodes, [*unique.values(), *rising.values()])
        if all(len(node.items) >= 8 for node in nodes):
            self._learn(nodes, [_is_closed_flat])
        self.sorted_field = next((column for column, rule in rising.items() if rule in self.rules), None)
        # Lists of pairs have an area by chance. Outlines are meant to.
        if 4 * sum(_holds(_is_outline, node) for node in nodes) >= 3 * len(nodes):
            self._learn(self.nodes, [_has_area])
            self.outline = _has_area in self.rules
        self.closed, self.sorted = _is_closed in self.rules, _is_sorted in self.rules
        self.unique_fields = [column for column, rule in unique.items() if rule in self.rules]


def type_of(value: Value) -> object:
    return (value.kind, value.type_name) if isinstance(value, Node) else type(value)


def _by_tag(nodes: list[Node]) -> dict[Value, list[Node]]:
    """Such as `["put", key, value]` and `["get", key]`."""
    groups: dict[Value, list[Node]] = {}
    for node in nodes:
        if node.kind not in (LIST, TUPLE, DICT) or not node.items or not isinstance(node.items[0], str):
            return {}
        groups.setdefault(node.items[0], []).append(node)
    forms = [{(len(node.items), *map(order_key, node.keys)) for node in group} for group in groups.values()]
    types = {tuple(map(type_of, node.items)) for node in nodes}
    settled = all(len(form) == 1 for form in forms) and len(nodes) >= 2 * len(groups)
    mixed = len(set().union(*forms)) > 1 or len(types) > 1
    return groups if settled and mixed and len(groups) > 1 else {}


def _are_records(nodes: list[Node]) -> bool:
    first = nodes[0]
    if any(len(node.items) != len(first.items) or list(node.keys) != list(first.keys) for node in nodes):
        return False
    if first.keys:
        return all(isinstance(key, str) for key in first.keys) and (first.kind != DICT or len(nodes) > 1)
    if len(first.items) > 3 and all(map(_is_closed, nodes)):
        return False  # Rings that happen to be of one length.
    mixed = len({type_of(item) for item in first.items}) > 1
    return (
        first.kind in (LIST, TUPLE)
        and 0 < len(first.items) <= _LONGEST_RECORD
        and (mixed or len(nodes) >= _LEAST_EVIDENCE)
    )


def _holds(rule: Rule, value: Value) -> bool:
    try:
        return rule(value)
    except (TypeError, AttributeError, IndexError):
        return False


def _record_rules(count: int) -> list[Rule]:
    """Between any two fields: an order, an index into a list, equal lengths, or ids that must exist."""
    relations: list[Callable[[Any, Any], bool]] = [
        lambda a, b: is_number(a) and is_number(b) and a <= b,
        lambda a, b: is_number(a) and is_number(b) and a < b,
        lambda a, b: is_number(a) and is_number(b) and a != b,
        lambda a, b: type(a) is int and a <= len(b.items),
        lambda a, b: type(a) is int and a < len(b.items),
        lambda a, b: (
            type(b) is int and all(type(one) is int and one < b for one in _atoms(a)) and bool(a.kind)
        ),
        lambda a, b: len(a.items) == len(b.items),
        lambda a, b: _atoms(a) <= _ids(b),
        lambda a, b: set(_column(a, 0)) <= _ids(b),
    ]
    return [
        lambda node, relation=relation, i=i, j=j: relation(node.items[i], node.items[j])  # type: ignore[misc]
        for relation in relations
        for i, j in itertools.permutations(range(min(count, _LONGEST_RECORD)), 2)
    ]


def _atoms(value: Value, depth: int = 3) -> set[Value]:
    if not isinstance(value, Node):
        return {value}
    return set().union(*(_atoms(item, depth - 1) for item in value.items)) if depth else set()


def _ids(node: Node) -> set[Value]:
    return set(node.keys or [item.items[0] if isinstance(item, Node) else item for item in node.items])


def _column(node: Any, column: int) -> list[Value]:
    return [item.items[column] for item in node.items]


def _all_differ(values: Sequence[Value]) -> bool:
    return len(set(map(order_key, values))) == len(values)


def _is_closed(node: Node) -> bool:
    return isinstance(node.items[0], Node) and same(node.items[0], node.items[-1])


def _is_sorted(node: Node) -> bool:
    return not node.keys and _rises(node.items)


def _rises(values: Sequence[Value]) -> bool:
    return all(a <= b for a, b in itertools.pairwise(map(order_key, values)))


def _is_closed_flat(node: Node) -> bool:
    items = list(node.items)
    return not len(items) % 2 and is_number(items[0]) and items[:2] == items[-2:]


def _points(node: Node) -> list[tuple[float, float]]:
    """Empty unless every item is a pair of numbers."""
    rows = [[real(part) for part in sequence(item) if is_number(part)] for item in node.items]
    return [(x, y) for x, y in rows] if all(len(row) == 2 for row in rows) else []


def _is_outline(node: Node) -> bool:
    return len(points := _points(node)) > 2 and is_outline(points)


def _has_area(node: Node) -> bool:
    points = _points(node)
    return sum(a[0] * b[1] - a[1] * b[0] for a, b in itertools.pairwise(points + points[:1])) != 0


def _is_distinct(node: Node) -> bool:
    return _all_differ(node.items)


def _is_rectangular(node: Any) -> bool:
    return len({len(row) if isinstance(row, str) else len(row.items) for row in node.items}) <= 1


def _is_square(node: Any) -> bool:
    return all(len(row.items) == len(node.items) for row in node.items)


_STRING_RULES: list[Rule] = [lambda text: len(set(text)) == len(text), lambda text: text == text.strip()]
