"""What a spare child does while it waits. Most of a short run goes on touching memory for the first time."""

from .freeze import Freezer
from .program import Namespace, Program
from .recording.rewrite import Rewriter
from .recording.scopes import Tables
from .thaw import Thawer
from .wire import encode

_SCRIPT = f"""
import json
N = 1
def solve(rows, limit):
    totals = {{}}
    def visit(name, parts):
        while parts and not parts[-1] > limit * 2 - 1:
            totals[name] = totals.get(name, 0) + parts.pop()
    for name, parts in rows:
        visit(name, [part for part in parts if part >= 0])
    return sorted(totals)
def check(label, actual, expected):
    print(json.dumps({{"check": label, "passed": actual == expected}}))
rows = {[(f"row {number}", [number, 2, 0.5]) for number in range(150)]}
for limit in range(N):
    check("rehearsal", solve(rows, limit), [])
"""


def rehearse() -> None:
    """It runs none of that script, and leaves nothing behind but cached code."""
    for rewrite in (None, Rewriter(Tables(), False)):
        program = Program(_SCRIPT, "rehearsal.py", rewrite)
        data: Namespace = {}
        for part in program.split.statements:
            if part.data:
                program.execute(part, data, 1)
            else:
                program.compiled(part, guarded=False)
        freezer = Freezer()
        Thawer(freezer.nodes, {}, {}).thaw(freezer.freeze(data))
        encode(freezer.nodes)
