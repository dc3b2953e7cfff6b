"""Generates programs that always end, and that alias and change their containers in many ways."""

from hypothesis import strategies as st

PRELUDE = """\
import bisect, heapq
from collections import Counter, OrderedDict, defaultdict, deque
total = 0
class Stack(list):
    pass
class Box:
    made, shared = 0, []
    def __init__(self, item):
        self.item = item
        self.count = 0
def solve():
    global total
    a, b, n, m = [3, 1, 2], [5], 1, 2
    d, s, q, o = {1: a}, {1, 2}, deque([1], 3), Box(b)
    h, dd, c, od = [], defaultdict(list), Counter(), OrderedDict()
    t, z = Stack([4]), "xy" * 120
    def bump(k):
        nonlocal n
        n = (n + k) % 7
        return n
    def drain(xs):
        for item in xs[:2]:
            yield item
        yield from (n, m)
""".splitlines()
RETURN = "    return [a, b, n, m, d, s, q, o, h, dd, c, od, total, t, z]"

# Each capital letter is a hole: a List, an Integer, any Value, or a Condition.
HOLES = {
    "L": ["a", "b", "o.item", "dd[m]", "t", "o.shared"],
    "I": ["0", "1", "2", "-1", "n", "m", "bump(2)", "len(a) % 5"],
    "V": ["n", "m", "7", "'x'", "None", "a", "b", "d", "o", "(n, a)", "[m]"],
    "T": ["n < m", "n <= m", "n % 2", "a is b", "m in s", "len(b) > 1", "(w := n) > 2"],
}
STATEMENTS = """\
n = I; m = I; n, m = m, n; m += I; total += I; a = L; b = L[:4]; a, b = b, a; v = V; v = n and (w := m)
L.append(V); L.pop(); L.pop(I); L.insert(I, V); L.extend(L[:2]); L.reverse(); L.clear(); L.remove(n)
L[I] = V; del L[I]; L[1:2] = [V, V]; del L[:1]; L += [V]; L *= 1; L[0], L[-1] = L[-1], L[0]
h.sort(reverse=True); q[0] = V; q.pop(); s.clear(); vars(o)['count'] = I; b = sorted(h, key=lambda k: -k)
d[I] = V; del d[I]; d.pop(I, None); d.setdefault(I, V); d.update({I: V}); d.popitem(); d[1] += [a.append(n)]
d |= {I: V}; d[n, m] = V; s.add(I); s.discard(I); s.remove(I); s ^= {I}; s.update([I, I]); s -= {I}
q.append(V); q.appendleft(V); q.popleft(); q.rotate(1); q.extend([V]); o.item = L; o.count += I; o.extra = V
del o.extra; o = Box(L); setattr(o, 'count', I); heapq.heappush(h, I); heapq.heappop(h); c[I] += 1
c.update([I]); del c[I]; od[I] = V; od.move_to_end(I); od.popitem(last=False); dd[I].append(V)
b = [bump(__k) for __k in range(2)]; L.extend(drain(h)); list(map(L.append, [I])); m = 6 // n; del v
t.top = V; t.top += I; del t.top; setattr(t, 'top', I); Box.made += I; Box.extra = V; del Box.extra
z += str(I); z = str(I) + z; z = z[1:]; z = z[:-1]; globals()['total'] = I; bisect.insort(h, I); q += [V]
heapq.heapreplace(h, I); heapq.heappushpop(h, I); q.rotate(I); q.extendleft([V, V]); q.insert(I, V)"""
SIMPLE = [statement for line in STATEMENTS.splitlines() for statement in line.split("; ")]


@st.composite
def filled(draw, template):
    return "".join(
        draw(st.sampled_from(HOLES[letter]))
        if letter in HOLES and not template[place + 1 : place + 2].isalpha()
        else letter
        for place, letter in enumerate(template)
    )


def indented(lines):
    return ["    " + line for line in lines]


@st.composite
def statement(draw, depth):
    form = draw(st.sampled_from(["plain"] * 3 + ["if", "else", "for", "finally"] if depth else ["plain"]))
    if form == "plain":
        line = draw(filled(draw(st.sampled_from(SIMPLE))))
        return ["try:", "    " + line, "except Exception:", "    pass"]
    body = indented(draw(block(depth - 1, 1, 3)))
    if form == "for":
        items = draw(st.sampled_from(["range(2)", "range(m % 3)", "drain(h)"]))
        leave = [draw(filled("if T:")), "    " + draw(st.sampled_from(["break", "continue"]))]
        return [f"for i in {items}:", *indented(leave if draw(st.booleans()) else []), *body]
    if form == "finally":
        return ["try:", *body, "finally:", draw(filled("    m = I"))]
    otherwise = ["else:", *indented(draw(block(0, 1, 2)))] if form == "else" else []
    return [draw(filled("if T:")), *body, *otherwise]


def block(depth, least, most):
    statements = st.lists(statement(depth), min_size=least, max_size=most)
    return statements.map(lambda parts: [line for part in parts for line in part])


def program(body):
    return "\n".join([*PRELUDE, *indented(body), RETURN]) + "\n"


programs = block(2, 4, 12).map(program)


@st.composite
def edited_programs(draw):
    """Two programs that share their start and their end."""
    start, end = draw(block(1, 0, 3)), draw(block(1, 0, 3))
    looped = draw(st.booleans())
    bodies = [start + draw(block(1, 0, 2)) + end + ["pass"] for _ in range(2)]
    return [program(["for j in range(2):", *indented(body)] if looped else body) for body in bodies]
