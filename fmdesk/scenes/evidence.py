"""Everything that a scene may draw from."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from fmdesk.model.outcome import Call, Snapshot
from fmdesk.model.shape import Memoized
from fmdesk.scenes.hints import Code, glance, words
from fmdesk.values.nodes import ABSENT, Node, Value
from fmdesk.values.text import accessor

Path = tuple[Value, ...]
"""Keys and positions, from some value down to a part of it."""

_WIDEST_SEARCHED, _SAMPLED = 64, 200


class Found(NamedTuple):
    name: str
    """As a programmer would write it, such as `x['channels']`."""
    value: Value
    path: Path = ()
    """Within the arguments, starting with the argument's position."""


@dataclass(frozen=True)
class Evidence(Memoized):
    """Through `once`, a scene's `fit`, `variables` and `draw` share one reading."""

    arguments: Call = ()
    expected: Value = ABSENT
    actual: Value = ABSENT
    """Absent until `solve` has returned."""
    state: Snapshot = field(default_factory=Snapshot)
    source: str = ""
    about: str = ""
    """The case's title, category and contract: a hint, never a requirement."""
    variable: str = ""
    """The user's choice of what to draw."""

    def inputs(self, depth: int = 2) -> Iterator[Found]:
        return parts((Found(part.name, part.value, (i,)) for i, part in enumerate(self.arguments)), depth)

    def variables(self, depth: int = 1) -> Iterator[Found]:
        return parts((Found(name, value) for name, value in self.state.variables()), depth)

    def in_hand(self) -> dict[str, Value]:
        """The variables of the running call. Nothing is in hand once the run is over."""
        return {} if self.state.final or not self.state.stack else dict(self.state.stack[-1].variables)

    @cached_property
    def sampled(self) -> "Evidence":
        """With long containers cut short. It is enough to tell what they are."""
        values = [self.expected, self.actual, *(part.value for part in self.arguments)]
        expected, actual, *given = cut = [_sample(value, 3) for value in values]
        if all(one is other for one, other in zip(cut, values, strict=True)):
            return self
        arguments = tuple(
            replace(part, value=value) for part, value in zip(self.arguments, given, strict=True)
        )
        return replace(self, arguments=arguments, expected=expected, actual=actual)

    @property
    def code(self) -> Code:
        return glance(self.source)

    @property
    def index_names(self) -> frozenset[str]:
        return self.code.indexes

    @cached_property
    def _names(self) -> frozenset[str]:
        return words(" ".join(found.name for found in self.inputs(1)))

    def mentions(self, hints: str) -> bool:
        """Whether the arguments' names or the case's description use one of these words."""
        return not (self._names | words(self.about)).isdisjoint(hints.split())

    def hint(self, hints: str) -> float:
        """From 0 to 1: how strongly the names, the description and the source suggest these words."""
        wanted = hints.split()
        places = ((0.5, self._names), (0.35, words(self.about)), (0.15, self.code.words))
        return sum(weight for weight, used in places if not used.isdisjoint(wanted))


def _sample(value: Value, depth: int) -> Value:
    if not isinstance(value, Node) or not depth:
        return value
    items, keys = value.items, value.keys
    if len(items) > _SAMPLED:
        # The last item tells whether a ring is closed.
        items, keys = [*items[: _SAMPLED - 1], items[-1]], [*keys[: _SAMPLED - 1], *keys[-1:]]
    inner = [_sample(item, depth - 1) for item in items] if len(items) <= _WIDEST_SEARCHED else items
    if items is value.items and all(one is other for one, other in zip(inner, items, strict=True)):
        return value
    return Node(-1, value.kind, value.type_name).fill(inner, keys)


def parts(roots: Iterable[Found], depth: int) -> Iterator[Found]:
    """The values and the containers inside them, outermost first, each container once."""
    pending = deque((found, depth) for found in roots)
    seen: set[Node] = set()
    while pending:
        found, remaining = pending.popleft()
        node = found.value
        if not isinstance(node, Node):
            yield found
        elif node not in seen:
            seen.add(node)
            yield found
            if remaining and len(node.items) <= _WIDEST_SEARCHED:
                pending.extend(
                    (Found(found.name + accessor(node, key), item, (*found.path, key)), remaining - 1)
                    for key, item in node.entries()
                    if node.keys or isinstance(item, Node)
                )


def follow(value: Value, path: Path) -> Value:
    for key in path:
        if not isinstance(value, Node):
            return ABSENT
        # Plain positions are most of the work on a large input.
        if type(key) is int and not value.keys and 0 <= key < len(items := value.items):
            value = items[key]
        else:
            value = value.get(key)
    return value
