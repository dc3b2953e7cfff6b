"""Tasks and threads each have a stack of their own."""

from fmdesk.trace.origin import variable_origin
from tests.trace.helpers import outcome, recorded, shown, visits


def stacks(recording, line):
    return [
        [(frame.function, frame.variables.get("n")) for frame in recording.snapshot(step).stack]
        for step in visits(recording, line)
    ]


def test_each_task_has_its_own_stack(each_python):
    source = """
        import asyncio
        async def wait(n):
            got = await asyncio.sleep(0, n)
            return got
        async def count(n):
            for k in range(2):
                yield await wait(n)
        async def work(n):
            async for k in count(n):
                last = k
        async def main():
            await asyncio.gather(work(1), work(2))
            return 7
        def solve():
            return asyncio.run(main())
    """
    recording = recorded(each_python, source)
    assert outcome(recording) == 7
    assert stacks(recording, 4) == [
        [("solve", None), ("work", n), ("count", n), ("wait", n)] for n in (1, 2, 1, 2)
    ]
    assert stacks(recording, 10) == [[("solve", None), ("work", n)] for n in (1, 2, 1, 2)]
    assert stacks(recording, 13) == [[("solve", None), ("main", None)]]
    assert len(visits(recording, 9)) == 6
    for step in visits(recording, 4):
        got = recording.variable_ids(recording.frame(step))["got"]
        assert recording.frame(variable_origin(recording, got, step)) == recording.frame(step)


def test_each_thread_has_its_own_stack(each_python):
    source = """
        import threading, time
        def add(n, out):
            out.append(n)
        def work(n, out):
            for k in range(1500):
                if k % 500 == 0:
                    time.sleep(0.001)
                add(n, out)
        def solve():
            out = []
            threads = [threading.Thread(target=work, args=(n, out)) for n in (1, 2)]
            [one.start() for one in threads], [one.join() for one in threads]
            return out
    """
    recording = recorded(each_python, source)
    order = list(outcome(recording).items)
    assert sorted(order) == [1] * 1500 + [2] * 1500 != order
    assert sorted(stacks(recording, 3)) == [[("solve", None), ("work", n), ("add", n)] for n in sorted(order)]


def test_a_view_changes_with_its_dict(each_python):
    source = """
        def solve():
            d = {1: 2}
            keys, items = d.keys(), d.items()
            d[3] = 4
            del d[1]
    """
    assert shown(recorded(each_python, source)) == {
        "d": "{3: 4}",
        "keys": "dict_keys([3])",
        "items": "dict_items([(3, 4)])",
    }
