"""What is sent for a growing value follows the steps, and not the value's size."""

import pytest

from fmdesk.trace.origin import item_origin
from fmdesk.trace.recording import Recording
from tests.benchmarks.recording import GROWING, growing
from tests.trace.helpers import outcome, recorded


@pytest.mark.parametrize("kind", GROWING)
def test_a_step_sends_no_more_at_ten_times_the_size(context, kind, monkeypatch):
    sizes, add = [], Recording.add
    monkeypatch.setattr(
        Recording, "add", lambda self, chunk, pause: (sizes.append(chunk["size"]), add(self, chunk, pause))
    )
    costs = []
    for times in (1, 10):
        sizes.clear()
        recording = recorded(context, *growing(GROWING[kind])(times))
        assert recording.complete
        costs.append(sum(sizes) / len(recording))
    assert costs[1] < 1.2 * costs[0] < 200


def test_an_item_of_a_heap_comes_from_where_it_was_pushed(context):
    source = (
        "import heapq\ndef solve():\n    h = []\n"
        + "    heapq.heappush(h, %d)\n" * 3 % (5, 3, 1)
        + "    return h"
    )
    recording = recorded(context, source)
    heap, last = outcome(recording), len(recording) - 1
    lines = {
        item: recording.line(item_origin(recording, heap.oid, at, last)) for at, item in enumerate(heap.items)
    }
    assert lines == {5: 4, 3: 5, 1: 6}
