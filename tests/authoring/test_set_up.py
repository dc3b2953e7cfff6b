"""What `new` keeps of a module, and how it compares results."""

import subprocess
import sys

import pytest

import fmdesk


def made(tmp_path, source, args, fault="FAULT", **options):
    for name, text in (("old", "1"), ("new", "0")):
        (tmp_path / f"{name}.py").write_text(source.replace(fault, text))
    files = (tmp_path / "old.py", tmp_path / "new.py")
    return fmdesk.new(*files, function="f", args=args, output=tmp_path / "case.json", timeout=20, **options)


TABLE = "T = {}\ndef fill():\n    T[1] = 5\n"
LOOKS_UP = "def f(x):\n    return T.get(x, 0) + FAULT\n"
SET_UP = {
    "a call": f"{TABLE}fill()\n{LOOKS_UP}",
    "a call further down": f"{TABLE}{LOOKS_UP}fill()\nprint(f(1))\n",
    "a call under the main guard": f"{TABLE}{LOOKS_UP}if __name__ == '__main__':\n    fill()\n"
    f"    print(f(int(input())))\n",
    "a call whose result is kept": f"{TABLE}done = fill()\n{LOOKS_UP}",
    "a new global": f"def start():\n    global T\n    T = {{1: 5}}\nstart()\n{LOOKS_UP}",
    "a registry": f"T = {{}}\ndef add(g):\n    T[1] = g()\n@add\ndef five():\n    return 5\n{LOOKS_UP}",
    "subclasses": "class A: pass\nclass B(A):\n    n = 5\ndef f(x):\n"
    "    return A.__subclasses__()[0].n + FAULT\n",
    "a limit": "import sys\ndef deep(n):\n    return deep(n - 1) if n else 5\ndef more():\n"
    "    sys.setrecursionlimit(9000)\nmore()\ndef f(x):\n    return deep(3000) + FAULT\n",
    "and no program": f"T = {{1: 5}}\n{LOOKS_UP}def main():\n    print(f(int(input())))\nmain()\n"
    f"rows = open('x')\n",
}


@pytest.mark.parametrize("name", SET_UP)
def test_the_set_up_is_kept_in_the_case_and_in_a_candidate(tmp_path, name):
    case = made(tmp_path, SET_UP[name], "1").case
    checks = [
        run["checks"][0] for run in fmdesk.run(case, with_=tmp_path / "new.py", timeout=20).to_json()["runs"]
    ]
    assert [(one["actual"], one["expected"]) for one in checks] == [(6, 5), (5, 5), (5, 5)]


@pytest.mark.parametrize(
    ("result", "right", "wrong"),
    [
        ("list(set(xs[FAULT:]))", "sorted(xs, reverse=True)", "xs + xs"),
        ("[(x, 0) for x in set(xs[FAULT:])]", "[(x, 0) for x in xs[::-1]]", "[(0, x) for x in xs]"),
        ("[0, list({*xs[FAULT:]})]", "[0, xs[::-1]]", "[xs, 0]"),
    ],
)
def test_the_order_of_a_set_does_not_count(tmp_path, result, right, wrong):
    created = made(
        tmp_path, f"def f(xs):\n    return {result}\n", ["[1, 2, 3]", "['ant', 'bee', 'cat', 'dog']"]
    )
    assert "luck" in created.warnings[0]
    for name, text in (("right", right), ("wrong", wrong)):
        (tmp_path / f"{name}.py").write_text(f"def f(xs):\n    return {text}\n")
    runs = fmdesk.run(created.case, with_=[tmp_path / "right.py", tmp_path / "wrong.py"], timeout=20).runs
    assert [run.passes for run in runs] == [0, 2, 2, 0]
    assert (
        subprocess.run([sys.executable, "-c", created.case.best.source], capture_output=True).returncode == 0
    )


@pytest.mark.parametrize("any_order", [False, True])
def test_any_other_order_counts_unless_the_user_says_not(tmp_path, any_order):
    created = made(
        tmp_path, "def f(xs):\n    return sorted(set(xs), reverse=FAULT)\n", "[1, 2]", any_order=any_order
    )
    assert fmdesk.run(created.case, version="broken", timeout=20).runs[0].passed == any_order


def test_the_order_of_an_ordered_dict_counts(tmp_path):
    source = (
        "import collections\ndef f(xs):\n"
        "    return collections.OrderedDict.fromkeys(sorted(xs, reverse=FAULT))\n"
    )
    case = made(tmp_path, source, "[1, 2]").case
    assert [run.passed for run in fmdesk.run(case, timeout=20).runs] == [False, True]
    assert fmdesk.why(case, timeout=20).to_json()["diverges"]
