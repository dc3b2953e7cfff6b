"""The files and texts that the soak feeds to the window."""

import json

from fmdesk.storage.shipped import shipped_folder
from tests.benchmarks import generated
from tests.support import make_case, script, write_record

_TROUBLES = {
    "hangs": "while True: pass",
    "crashes": "import os; os.abort()",
    "raises": "raise KeyError(items)",
    "prints": "while True: print('more ' * 50)",
    "eats": "while True: items.append(bytearray(1 << 27))",
    "recurses": "return solve(items)",
}
_SUBJECT = """
def solve(items):
    total = {start}
    if items == [1, 9, 2]:
        {trouble}
    for item in items:
        total += item
    return total
"""
_HARNESS = """
for items in ([N, 2], [N, 9, 2], [], [3, N, 4, 4]):
    check(f"{name} {{items}}", solve(items), sum(items))
"""
CODE = (" ", "\n", "x = 1\n", "(", "# note", "    return []\n", "1", "not ", "    raise ValueError\n")
WORDS = ("ring", "GEN", "a", "FD-00", '"', "ledger stale", "NOT (", "<b>", "solve", "=1", "*")
RINGS = ("[[0, 0], [4, 0], [9, 9], [4, 0], [4, 4], [0, 0]]", "POLYGON ((0 0, 5 0, 5 5, 0 0))", "[[1")


class Material:
    def __init__(self, folder, library_size):
        self.out, self.bundle = folder / "out", folder / "cases"
        for made in (self.out, self.bundle):
            made.mkdir()
        self.shipped = sorted(shipped_folder("cases").glob("*.json"))
        self.troubled = [write_record(self.bundle / f"{name}.json", _troubled(name)) for name in _TROUBLES]
        self.export = generated.write(folder / "export.jsonl", library_size, 6000)
        self.damaged = _write(folder / "damaged.json", '{"id": "D-1", "implementations": {"broken"')
        self.ring = _write(folder / "ring.wkt", RINGS[1])
        self.candidates = [_write(folder / f"mine{n}.py", "") for n in range(3)]
        self.solutions = [
            "def solve(*given):\n    return given[0]\n",
            "def solve(*given):\n    return sum(given[0])\n",
            "def solve(*given):\n    return 1 / 0\n",
            "def solve(*given:\n",
        ]
        for path, text in zip(self.candidates, self.solutions, strict=False):
            _write(path, text)
        self.clippings = [*RINGS, *WORDS[:2], json.dumps(next(generated.records(1, 6000, seed=1)))]

    @property
    def everything(self):
        return [*self.shipped, *self.troubled, self.export, self.damaged, self.ring, *self.candidates]


def _troubled(name):
    """The trouble is in one fixture of the first variant, so that waiting for it costs one time limit."""
    versions = ((0, _TROUBLES[name]), (1, "pass"), (0, "pass"))
    sources = (
        script(_SUBJECT.format(start=start, trouble=trouble), _HARNESS.format(name=name))
        for start, trouble in versions
    )
    return make_case(*sources, id=f"T-{name}", title=f"It {name}")


def _write(path, text):
    path.write_text(text, encoding="utf-8")
    return path
