"""Recording does not change what a program does."""

import pytest

from fmdesk.runner.probe import final_state
from fmdesk.values.text import value_text
from tests.trace.helpers import outcome, recorded, shown, target, visits

MATCH = """
    def sort_out(thing):
        match thing:
            case [first, *rest] if first > 5:
                return 'big', rest
            case {'k': value, **others}:
                return value, others
            case int() | str() as plain:
                return plain
        return None
    def solve():
        return [sort_out(one) for one in ([9, 1], [1, 2], {'k': 1, 'z': 2}, 'a')]
"""
PROGRAMS = {
    "match": MATCH,
    "order of evaluation": """
        log = []
        def say(x):
            log.append(str(x))
            return x
        def solve():
            say([1, 2])[say(0)] = say(5)
            say([[1]])[say(0)] += say([2])
            say([]).append(say(3))
            return log
    """,
    "introspection": """
        def documented(a, b=2):
            'Its docstring.'
            return sorted(locals()), dir(), eval('a + b'), f'{(lambda: a)()=}'
        def solve():
            return documented(1), documented.__doc__, (lambda x: x).__name__
    """,
    "messages": """
        def solve():
            said, xs, none = [], [], None
            for attempt in range(7):
                try:
                    if attempt == 0: xs += 1
                    if attempt == 1: xs.append()
                    if attempt == 2: xs[3] = 1
                    if attempt == 3: none.x = 1
                    if attempt == 4: xs.extend(1, 2)
                    if attempt == 5: [xs][0] -= 1
                    if attempt == 6:
                        for x in none: pass
                except Exception as error:
                    said.append(repr(error))
            return said
    """,
    "finalisers": """
        ended = []
        class Brief:
            def __del__(self):
                ended.append('object')
        def items():
            try:
                yield 1
            finally:
                ended.append('generator')
        def solve():
            one = Brief()
            del one
            for item in items():
                break
            return list(ended)
    """,
    "a method as a value": """
        def same(one, other):
            return one == other
        def solve():
            xs = []
            return same(xs.append, xs.append)
    """,
    "decorators and enums": """
        import enum, functools
        class Colour(enum.Enum):
            RED = enum.auto()
            BLUE = enum.auto()
        @functools.lru_cache(None)
        def fib(n):
            return n if n < 2 else fib(n - 1) + fib(n - 2)
        def solve():
            class Local:
                sizes = [fib(n) for n in range(3)]
            d = {Colour.RED: 1}
            d[Colour.RED] += fib(30)
            del d[Colour.RED]
            d[Colour.BLUE] = Local.sizes
            return d
    """,
    "keys of mixed classes": """
        import enum
        from decimal import Decimal
        class Level(enum.IntEnum):
            LOW = 1
        class Like:
            def __hash__(self): return 2
            def __eq__(self, other): return other == 2
        def solve():
            d, s = {Level.LOW: 'a', Decimal(3): 'b'}, {Like(), 5}
            d[1] = 'c'
            del d[3]
            s.remove(2)
            return d, s
    """,
    "coroutines": """
        import asyncio
        async def work(log, name):
            for i in range(2):
                log.append((name, i))
                await asyncio.sleep(0)
        async def both(log):
            await asyncio.gather(work(log, 'a'), work(log, 'b'))
        def solve():
            log = []
            asyncio.run(both(log))
            return log
    """,
    "deep recursion": """
        import sys
        def depth(n):
            return n and 1 + depth(n - 1)
        def solve():
            sys.setrecursionlimit(5000)
            return depth(4000), sys.getrecursionlimit()
    """,
    "views": """
        def solve():
            d = {1: 2}
            keys = d.keys()
            d[3] = 4
            return keys
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_result_is_that_of_a_plain_run(each_python, name):
    plain = final_state(each_python, target(PROGRAMS[name]))[1]
    recording = recorded(each_python, PROGRAMS[name])
    assert (plain.failure, recording.ending) == (None, "")
    assert value_text(outcome(recording)) == value_text(plain.result)


def test_a_pattern_binds_its_names_even_if_the_guard_fails(each_python):
    recording = recorded(each_python, MATCH)
    assert shown(recording, visits(recording, 9)[0]) == {"thing": "[1, 2]", "first": "1", "rest": "[2]"}
