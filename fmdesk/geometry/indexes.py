"""Finds a program's spatial indexes, of every kind."""

import itertools
from collections.abc import Iterator

from fmdesk.geometry.cells import Index, Search
from fmdesk.geometry.keyed import keyed_indexes
from fmdesk.geometry.quadtrees import implied_quadtrees, linked_quadtrees, pooled_quadtree, pools
from fmdesk.geometry.splits import split_trees
from fmdesk.geometry.volumes import linked_volumes, may_have_volumes, packed_nodes, pooled_volumes

_MOST_POOLS = 24


def indexes(search: Search) -> list[Index]:
    """The largest first, which is the root and not some subtree."""
    found = list(linked_quadtrees(search))
    if not any(len(index.cells) > 1 and index.sureness == 1 for index in found):
        found += [index for index in _others(search) if index and index.cells]
    return sorted(found, key=lambda index: (index.sureness < 0.5, -len(index.cells), -index.sureness))


def _others(search: Search) -> Iterator[Index | None]:
    pooled = list(itertools.islice(pools(search), _MOST_POOLS))
    yield from (pooled_quadtree(name, nodes, search) for name, nodes in pooled)
    if not search.inputs.stored or not search.inputs.stored[0].things:
        return  # The other kinds are known only by how they fit the input's things.
    yield from keyed_indexes(search)
    if may_have_volumes(search):
        yield from (linked := list(linked_volumes(search)))
        if any(index.cells[-1].depth and len(index.cells) > 2 for index in linked):
            return  # The lists beside it are its own nodes, or a search's.
        pooled += itertools.islice(packed_nodes(search), _MOST_POOLS)
        yield from (pooled_volumes(name, nodes, search) for name, nodes in pooled)
    yield from split_trees(search)
    yield from implied_quadtrees(search) if search.halves else ()
