"""What the fixtures' values at one place in the input have in common."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

from fmdesk.model.values import DICT, LIST, SET, TUPLE, Node, Value, order_key, same
from fmdesk.scenes.numbers import is_number

GROWTH = 3
"""How many times longer than in any fixture a list or a string may get."""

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
        nodes = self.nodes = (
            [one for one in self.samples if isinstance(one, Node)] if depth < _DEEPEST else []
        )
        lengths = [len(one) for one in self.strings] + [len(node.items) for node in nodes]
        self.shortest, self.longest = min(lengths, default=0), max(lengths, default=0)
        self.highest = self.numbers[-1] if self.numbers else 0
        self.fields: list[Pattern] = []
        """For a record: a container whose every position has a meaning of its own."""
        self.item: Pattern | None = None
        self.key: Pattern | None = None
        self.closed = self.sorted = False
        self.unique_fields: list[int] = []
        self.rules: list[Rule] = []
        if nodes and (is_record or _are_records(nodes, depth)):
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
            return bool(self.numbers) and self.numbers[0] <= value <= self.highest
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
        self._learn(
            nodes, [_is_closed, _is_sorted, _is_distinct, _is_rectangular, _is_square, *unique.values()]
        )
        self.closed, self.sorted = _is_closed in self.rules, _is_sorted in self.rules
        self.unique_fields = [column for column, rule in unique.items() if rule in self.rules]


def type_of(value: Value) -> object:
    return (value.kind, value.type_name) if isinstance(value, Node) else type(value)


def _are_records(nodes: list[Node], depth: int) -> bool:
    first = nodes[0]
    if any(len(node.items) != len(first.items) or list(node.keys) != list(first.keys) for node in nodes):
        return False
    if first.keys:
        return all(isinstance(key, str) for key in first.keys) and (first.kind != DICT or len(nodes) > 1)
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
    return not node.keys and all(a <= b for a, b in itertools.pairwise(map(order_key, node.items)))


def _is_distinct(node: Node) -> bool:
    return _all_differ(node.items)


def _is_rectangular(node: Any) -> bool:
    return len({len(row) if isinstance(row, str) else len(row.items) for row in node.items}) <= 1


def _is_square(node: Any) -> bool:
    return all(len(row.items) == len(node.items) for row in node.items)


_STRING_RULES: list[Rule] = [lambda text: len(set(text)) == len(text), lambda text: text == text.strip()]
