"""Watch expressions, held against Python's own answers, and the search for where one turns true."""

import collections
import math

import pytest

from fmdesk.model.cancellation import Cancellation, Cancelled
from fmdesk.runner.decode import from_python
from fmdesk.trace import watch
from fmdesk.trace.watch import Watch, WatchError
from fmdesk.values.nodes import same
from tests.trace.helpers import recorded, tidy

VALUES = """
import collections
Point = collections.namedtuple("Point", "x y")
class Box:
    def __init__(self, size):
        self.size = size
def solve():
    xs, text, n, half = [3, 1, 2], "a b", 7, 0.5
    table, seen = {"a": [1], (1, 2): 5}, {1, (2, 3)}
    points, boxes = [Point(1, 5), Point(2, 0)], [Box(2), Box(1)]
    counts, alias, queue = collections.Counter("aab"), xs, collections.deque(xs)
    loop = []
    loop.append(loop)
    return locals()
"""
ANSWERED = """
n; -n // 2 + half ** 2; n % 4 << 2 | 1; xs[-1]; xs[1:]; text[::-1]; table['a'][0]; table[1, 2]; xs + [n]
1 < n <= 7 != 8; xs == [3, 1, 2]; xs != (3, 1, 2); alias is xs; xs[:] is xs; n is not None; xs < [4]
xs and n; [] or text; not table; 2 in xs; (2, 3) in seen; 'z' not in table; 'a' in text; n if half else 0
[x * 2 for x in xs if x > 1]; {x % 2 for x in xs}; {k: v for k, v in table.items()}; seen - {1}
[(x, y) for x, y in points for _ in range(x)]; sum(p.y for p in points); any(1 / x for x in [1, 0])
len(queue); abs(-half); min(xs); max(points).y; sorted(xs, reverse=True); round(n / 3, 2); all(xs)
min(boxes, key=lambda b: b.size).size; max(counts, key=counts.get); counts['z']; table.get('q', 4)
list(zip(xs, text)); list(enumerate(xs)); math.hypot(3, 4); text.split(); boxes[0] in boxes; len(loop[0])
list(reversed(xs)); xs.index(2); sorted(counts.values()); sum(xs, 1); 3 in queue; float('nan') == float('nan')
"""
REFUSED = {
    "": "Type an expression",
    "n = 3": "write ==",
    "xs[": "not a Python expression",
    "xs.pop()": r"xs.pop\(\) cannot be called",
    "__import__('os')": "cannot be called",
    "(n := 1)": "cannot hold",
    "nope": "nope is not defined at this step",
    "xs[9]": "IndexError",
    "table['z']": "KeyError: 'z'",
    "n / 0": "ZeroDivisionError",
    "text.__class__": "no stored attribute",
    "boxes[0] < boxes[1]": "never run",
    "len(boxes[0])": "never run",
    "9 ** 9 ** 9": "too much work",
    "1 << 10 ** 12": "too much work",
    "[0] * 10 ** 12": "too much work",
    "sum(range(10 ** 12))": "too much work",
    "round(n, -10 ** 9)": "too much work",
    "sorted(loop)": "too much work",
    "'%999999999d' % n": "cannot be formatted",
}


@pytest.fixture(scope="module")
def values(context):
    return recorded(context, VALUES)


@pytest.mark.parametrize("text", [one for line in ANSWERED.strip().splitlines() for one in line.split("; ")])
def test_a_watch_gives_what_python_gives(values, text):
    program = {}
    exec(tidy(VALUES), program)
    expected = eval(text, {"math": math, **program["solve"]()})
    assert same(Watch(text).value(values, len(values) - 1), from_python(expected))


@pytest.mark.parametrize("text", REFUSED)
def test_anything_else_gets_a_plain_message(values, text):
    with pytest.raises(WatchError, match=REFUSED[text]):
        Watch(text).value(values, len(values) - 1)


WALK = """
level = 0
def visit(i, seen):
    global level
    level = i % 4
    seen.add((i, i % 2))
    if i % 3:
        visit(i - 1, seen)
def other():
    level = 9
    idle()
def idle():
    pass
def solve():
    out, seen, table = [], set(), {}
    for i in range(40):
        out.append([i])
        out[0][0] = i % 5
        table[i % 3] = i
        table.pop(i % 2, None)
        visit(i, seen)
        seen.discard((i - 2, 0))
        other()
        if i % 7 == 0:
            out.reverse()
    return out
"""


@pytest.mark.parametrize(
    "text",
    [
        "i % 6 == 2", "len(out) > 30", "out[0][0] == 3", "level == 9", "level == 2 and i > 9", "1 in table",
        "table[2] % 2", "(10, 0) in seen", "len(seen) % 2", "sum(row[0] for row in out) % 3 == 0",
        "not table",
    ],
)  # fmt: skip
def test_a_search_finds_the_steps_that_looking_at_each_finds(context, text):
    recording, wanted = recorded(context, WALK), Watch(text)

    def is_true(step):
        try:
            return step >= 0 and bool(wanted.value(recording, step))
        except WatchError:
            return False

    turns = [step for step in range(len(recording)) if is_true(step) and not is_true(step - 1)]
    assert turns
    for step in (*range(0, len(recording), 97), turns[0], turns[-1], len(recording) - 1):
        assert wanted.until(recording, step, 1) == min((at for at in turns if at > step), default=None)
        assert wanted.until(recording, step, -1) == max((at for at in turns if at < step), default=None)


def test_a_search_looks_only_where_something_that_it_reads_has_changed(context, monkeypatch):
    source = """
    def helper(k):
        return k
    def solve():
        found = []
        for i in range(5000):
            if helper(i) % 1000 == 999:
                found.append(i)
    """
    recording, looks = recorded(context, source), collections.Counter()
    evaluate = watch.evaluate
    monkeypatch.setattr(watch, "evaluate", lambda *a, **k: looks.update("x") or evaluate(*a, **k))
    step = Watch("len(found) == 5").until(recording, 0, 1)
    assert looks["x"] == 7
    assert Watch("i").value(recording, step) == 4999
    with pytest.raises(WatchError, match="fuond is not defined"):
        Watch("len(fuond) == 5").until(recording, 0, 1)
    cancellation = Cancellation()
    cancellation.set()
    with cancellation.in_force(), pytest.raises(Cancelled):
        Watch("i < 0").until(recording, 0, 1)
