"""Small programs, each leaning on one corner of the language."""

FEATURES = {
    "closures": """
        def counter(start):
            def middle():
                def step():
                    nonlocal start
                    start += 1
                    return start
                return step
            return middle()
        early = counter(100)
        def solve():
            one, two = counter(0), counter(10)
            return [one(), two(), one(), early()]
    """,
    "global": """
        calls, seen = 0, []
        def solve():
            global calls, fresh
            calls += 1
            fresh = seen
            seen.append(calls)
            del fresh
            return calls
    """,
    "generators": """
        def running(total):
            while total < 9:
                sent = yield total
                total += sent or 1
            return 'done'
        def outer(log):
            end = yield from running(5)
            log.append(end)
        def solve():
            log = []
            one, two = running(0), outer(log)
            log.append(next(one))
            log.append(next(two))
            log.append(one.send(3))
            log.append(two.send(2))
            log.extend(two)
            return log
    """,
    "thrown into a generator": """
        def patient():
            try:
                yield 1
            except KeyError as error:
                yield error.args
        def outer():
            yield from patient()
        def solve():
            it = outer()
            first = next(it)
            return first, it.throw(KeyError(4))
    """,
    "lambdas and comprehensions": """
        def double(x):
            return x * 2
        def solve():
            k = 3
            add = lambda x, y=1: x + y + k
            xs = sorted([3, 1, 2], key=lambda v: -v)
            return add(1), sum(double(x) for x in xs)
    """,
    "classes": """
        class Base:
            def __init__(self):
                self.__hidden = []
            def hide(self, item):
                self.__hidden += [item]
        class Child(Base):
            def __init__(self):
                super().__init__()
                self.me = self
            @property
            def size(self):
                return self._size
            @size.setter
            def size(self, value):
                self._size = value * 2
        def solve():
            c = Child()
            c.hide(1)
            c.size = 2
            c.size += 1
            c.__dict__['direct'] = 1
            vars(c).update(more=2)
            del c.me
            return c
    """,
    "slots and dataclasses": """
        from dataclasses import dataclass, field
        class Point:
            __slots__ = ('y', 'x')
        @dataclass
        class Bag:
            name: str
            items: list = field(default_factory=list)
        def solve():
            p, bag = Point(), Bag('b')
            p.y = 1
            p.x = bag.items
            p.x.append(2)
            bag.name += '!'
            bag.__init__('again')
            return p, bag
    """,
    "with": """
        import contextlib
        class Gate:
            def __enter__(self):
                self.open = True
                return self
            def __exit__(self, kind, error, traceback):
                self.open = False
        def quiet(log):
            with contextlib.suppress(KeyError):
                log.append({}[1])
        def solve():
            log = []
            with Gate() as gate: quiet(log)
            with contextlib.suppress(KeyError):
                log.append({}[1])
    """,
    "walrus": """
        def solve():
            xs = [1, 2, 3]
            never = xs or (skipped := 1)
            while (top := xs.pop()) > 1:
                last = top
            return top, last
    """,
    "heapq and bisect": """
        import bisect, heapq, random
        def solve():
            heap, ordered = [5, 3, 8, 1], []
            heapq.heapify(heap)
            heapq.heappush(heap, 2)
            while heap:
                bisect.insort(ordered, -heapq.heappop(heap))
            random.Random(1).shuffle(ordered)
            return ordered
    """,
    "collections": """
        from collections import Counter, OrderedDict, defaultdict, deque
        def solve():
            window, groups, tally, cache = deque(maxlen=2), defaultdict(set), Counter('aab'), OrderedDict()
            for k in (1, 2, 1):
                window.append(k)
                groups[k].add(len(window))
                groups[k + 5] |= {k}
                cache[k] = groups[9]
                cache.move_to_end(k)
            window[0] = 7
            tally.subtract('a')
            tally += Counter('c')
            cache.popitem(last=False)
            return window, groups, tally, cache
    """,
    "aliased methods": """
        import functools, operator
        def solve():
            out, seen = [], set()
            add, mark = out.append, seen.add
            add(1)
            mark(2)
            list(map(add, [3, 4]))
            list.append(out, 5)
            functools.partial(out.insert, 0)(6)
            operator.setitem(out, 1, 7)
            getattr(out, 'pop')()
            return out, seen
    """,
    "in-place operators": """
        def solve():
            a = b = [1]
            t, s = (a, 2), {1}
            a += a
            a *= 2
            s |= {2}
            rows = [b]
            rows[0] += [rows[0].append(3)]
            try:
                t[0] += [4]
            except TypeError:
                t += (5,)
            return a, b, t, s
    """,
    "equal keys": """
        def solve():
            d = {1: 'int', (1, 2): 'pair'}
            d[1.0] = 'float'
            d[True, 2.0] = 'again'
            del d[True]
            d[1.0] = 'back'
            return d
    """,
    "long histories": """
        def solve():
            xs, d = [], {}
            for i in range(300):
                del xs[3:]
                xs.insert(0, i)
                d[i] = i
                d.pop(i - 2, None)
            return xs, d
    """,
    "heaps, sorted lists and queues": """
        import bisect, collections, heapq
        def solve():
            heap, row, queue = [], [], collections.deque(maxlen=9)
            for i in range(40):
                heapq.heappush(heap, (i * 7 % 11, i % 2))
                bisect.insort_left(row, i * 5 % 7, key=abs)
                queue.extendleft(row[-2:])
                queue.rotate(i - 20)
                if i % 3 == 0:
                    heapq.heappushpop(heap, heapq.heapreplace(heap, (i % 13, 0)))
            try:
                heapq.heappush(heap, (-1, None))
                heapq.heappush(heap, (-1, 5))
            except TypeError:
                pass
            while len(heap) > 20:
                heapq.heappop(heap)
            heapq.heappop([])
    """,
    "long strings": """
        def solve():
            left = right = 'ab' * 110
            rows, seen = ['%d' % k * 201 for k in range(6)], {}
            for i in range(12):
                left, right = str(i) + left, right + chr(0x1F600 + i)
                rows[i % 6] += 'x'
                kept = right
                right += str(i)
                kept += (right := right + '!')[-2:]
                kept += ''
                seen[left[:-1]] = (right[1:], left + right)
                seen.pop(left[1:-1], None)
            return seen
    """,
    "state outside instances": """
        class Tally(dict):
            made = []
            def __init__(self):
                self.total = 0
                self.made.append(len(self.made))
        class Refusal(Exception):
            count = 0
            def __init__(self, code):
                type(self).count += 1
                self.code = code
        def once():
            once.calls += 1
        once.calls = 0
        def solve():
            tally = Tally()
            tally['a'] = tally.total = Tally()
            vars(tally)['more'] = [1]
            tally.more += [2]
            once()
            exec('Tally.made.append(9)')
            globals()['late'] = 1
            raise Refusal(4)
    """,
    "a library's callback": """
        def solve():
            taken = {1: 5, 2: 4}
            order = sorted([1, 2], key=taken.pop)
            return order, taken
    """,
    "exceptions": """
        def fail(log):
            try:
                raise ValueError('bad', log)
            finally:
                log.append('finally')
        def overrule():
            try:
                return 1
            finally:
                return
        def solve():
            log = [overrule()]
            try:
                fail(log)
            except ValueError as error:
                log.append(error.args[0])
            fail(log)
    """,
}
