"""A small checkout of our own, laid out like QuixBugs and with the same kinds of trouble."""

import json
from textwrap import dedent

# The broken program, the fault and its fix, and the JSON tests.
PROGRAMS = {
    "halvings": (
        "def halvings(n):\n    count = 0\n\n    while n > 1:  # until one is left\n        n = n // 2 + 1\n"
        "        count += 1\n    return count",
        (" + 1\n", "\n"),
        [[[1], 0], [[8], 3]],
    ),
    "evens": (
        "def evens(items):\n    for item in items:\n        if item % 2:\n            yield item",
        ("if item", "if not item"),
        [[[[1, 2, 4]], [2, 4]], [[[]], []]],
    ),
    "pairs": (
        "def pairs(items):\n    return list(zip(items, items))",
        ("items))", "items[1:]))"),
        [[[[1, 2, 3]], [[1, 2], [2, 3]]]],
    ),
    "third": (
        "def third(x, within):\n    return round(x / 4, 2)",
        ("4", "3"),
        [[[1, 0.01], 0.33333], [[0, 0.5], 0.25]],
    ),
    "bump": (
        "def bump(digits):\n    digits[0] += 1\n    return digits",
        ("[0]", "[-1]"),
        [[[[1, 2]], [1, 3]], [[[5]], [6]], [[[5]], [9]]],
    ),
    "ways": (
        "def ways(n):\n    return n if n < 2 else ways(n - 1) + ways(n - 2)",
        ("return n", "return 1"),
        [[[4], 5], [[90], 4660046610375530309]],
    ),
    "length": (
        "def length(link):\n    return 1 + length(link.after) if link.after else 1",
        ("link.after else 1", "link else 0"),
        None,
    ),
    "untested": ("def untested():\n    return 1", ("1", "2"), None),
}
TESTS = {
    "link": "class Link:\n    def __init__(self, after=None):\n        self.after = after\n",
    "test_third": "def test_third(given, expected):\n"
    "    assert third(*given) == pytest.approx(expected, abs=given[-1])\n",
    "test_length": dedent('''
        import pytest
        from link import Link
        if pytest.use_correct:
            from correct_python_programs.length import length
        else:
            from python_programs.length import length
        tail = Link()
        def test1():
            """Two links"""
            wanted = 2
            assert length(Link(tail)) == wanted
            assert not tail.after
            tail.after = Link()
        def test2():
            assert not length(None)
        def test3():
            assert length(tail) == 2
    '''),
}


def checkout(folder, names=PROGRAMS):
    files = {f"python_testcases/{name}.py": text for name, text in TESTS.items()}
    files |= {"python_programs/link.py": TESTS["link"], "LICENSE": "Ours, under the MIT licence.\n"}
    for name in names:
        source, fix, rows = PROGRAMS[name]
        fixed = source.replace(*fix).replace("\n\n", "\n").replace("  # until one is left", "")
        files[f"python_programs/{name}.py"] = f'{source}\n\n"""\nAbout {name}\n\nInput: anything\n"""\n'
        files[f"correct_python_programs/{name}.py"] = f'\n{fixed}\n"""\ndef another_way(): ...\n"""\n'
        files[f"python_programs/{name}_test.py"] = "print('a driver')\n"
        if rows:
            files[f"json_testcases/{name}.json"] = "".join(json.dumps(row) + "\n" for row in rows)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder
