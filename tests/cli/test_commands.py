"""A command is its function: the same options, and the same JSON."""

import inspect
import json
import shlex

import click
import pytest

import fmdesk as api
from fmdesk.cli.commands import commands
from tests.authoring.lookalike import checkout
from tests.projects.repositories import repository
from tests.support import doubling, make_case, script, write_lines, write_record

CALLS = {
    "show FD-001 --with mine.py": lambda: api.show("FD-001", with_="mine.py"),
    "diff FD-001 --right attempt": lambda: api.diff("FD-001", right="attempt"),
    "run odd.json --version broken --version fixed": lambda: api.run("odd.json", version=["broken", "fixed"]),
    "run FD-002 --variant all --fixture 1": lambda: api.run("FD-002", variant="all", fixture=1),
    "verify FD-001": lambda: api.verify(api.load("FD-001")),
    "verify cases.jsonl odd.json": lambda: api.verify("cases.jsonl", "odd.json"),
    "trace FD-002 --step -2": lambda: api.trace("FD-002", step=-2),
    "why FD-001 --lasting": lambda: api.why("FD-001", lasting=True),
    "why FD-001 --right broken --left broken": lambda: api.why("FD-001", left="broken", right="broken"),
    "draw FD-003 --fixture 2": lambda: api.draw("FD-003", fixture=2),
    "suggest T-1": lambda: api.suggest("T-1"),
    "challenge T-1 --seed 4": lambda: api.challenge("T-1", seed=4),
    "export FD-001 -o a.zip": lambda: api.export("FD-001", output="a.zip"),
    "report T-1 -o a.html --no-note": lambda: api.report("T-1", output="a.html", note=False),
    "new mine.py --input in.json --args '1 -> 2' -o a.json --root-cause x mine.py": lambda: api.new(
        "mine.py", "mine.py", input="in.json", args="1 -> 2", output="a.json", root_cause="x"
    ),
    "import quixbugs qb -o out": lambda: api.import_quixbugs("qb", output="out"),
    "import git shapes --commit HEAD -o bug.zip --force": lambda: api.import_git(
        "shapes", commit="HEAD", output="bug.zip", force=True
    ),
    "explain T-1": lambda: api.explain("T-1"),
    "prompts T-1 -o p.jsonl": lambda: api.prompts("T-1", output="p.jsonl"),
    "score samples.jsonl --cases cases.jsonl": lambda: api.score("samples.jsonl", cases="cases.jsonl"),
    "import humaneval tasks.jsonl -o out": lambda: api.import_humaneval("tasks.jsonl", output="out"),
    "library add cases.jsonl gone.json": lambda: api.library.add("cases.jsonl", "gone.json"),
    "library search -1 --repair --limit 1": lambda: api.library.search("-1", repair=True, limit=1),
    "library verify": lambda: api.library.verify(),
    "library split --test 0.5 --seed 3": lambda: api.library.split(test=0.5, seed=3),
    "library export -o a.jsonl": lambda: api.library.export(output="a.jsonl"),
    "library remove T-2": lambda: api.library.remove("T-2"),
    "library rebuild": lambda: api.library.rebuild(),
}


def leaves(group=commands, name=""):
    for part, command in group.commands.items():
        full = f"{name} {part}".strip()
        yield from leaves(command, full) if isinstance(command, click.Group) else [(full, command)]


OPERATIONS = {name: one for name, one in leaves() if name not in ("window", "doctor", "desktop")}


def assert_plain(value):
    assert type(value) in (dict, list, str, int, float, bool, type(None))
    for part in [*value, *value.values()] if type(value) is dict else value if type(value) is list else ():
        assert_plain(part)


@pytest.mark.parametrize("line", CALLS)
def test_json_and_exit_code_are_those_of_the_function(fmdesk, tmp_path, monkeypatch, line):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text("def solve(x):\n    return x + x\n")
    (tmp_path / "in.json").write_text("[3]")
    checkout(tmp_path / "qb", ["pairs"])
    if line.startswith("import git"):
        repository(tmp_path / "shapes")
    (tmp_path / "samples.jsonl").write_text(
        json.dumps({"task_id": "T-1", "solution": "def solve(x): return 2 * x"})
    )
    task = {
        "task_id": "H/0",
        "prompt": "def f(x):\n",
        "entry_point": "f",
        "canonical_solution": "    return x\n",
    }
    task["test"] = "def check(candidate):\n    assert candidate(1) == 1\n"
    (tmp_path / "tasks.jsonl").write_text(json.dumps(task))
    odd = script("def solve():\n    return float('nan'), {1}, {2: (3,)}", "check('a', solve(), 1)")
    write_record(tmp_path / "odd.json", make_case(odd, None, odd))
    export = write_lines(tmp_path / "cases.jsonl", [doubling("T-1"), doubling("T-2")])
    api.library.add(export)
    printed = fmdesk(*shlex.split(line), "--json")
    api.library.add(export)
    result = CALLS[line]()
    lines, document = list(map(json.loads, printed.out.splitlines())), result.to_json()
    assert_plain(document)
    if line.startswith("suggest"):  # How far a search gets after its first find depends on the clock.
        for one in (document, lines[0]):
            one.update(tried=0, repairs=one["repairs"][:1])
    assert (document, result.exit_code) == (lines if lines[1:] else lines[0], printed.code)
    assert repr(result).startswith(f"<{type(result).__name__}: ") and str(result) and result._repr_html_()


@pytest.mark.parametrize("name", OPERATIONS)
def test_every_option_is_a_keyword(name):
    assert any(line.startswith(name) for line in CALLS)
    words = name.split()
    function = getattr(api.library, words[1]) if words[0] == "library" else getattr(api, "_".join(words))
    flags = {max(one.opts, key=len) for one in OPERATIONS[name].params if isinstance(one, click.Option)}
    keywords = {f"--{one.rstrip('_').replace('_', '-')}" for one in inspect.signature(function).parameters}
    assert {f"--{flag.lstrip('-')}" for flag in flags} - keywords == {"--json"}


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("show missing.json", "missing.json"),
        ("missing.json", "missing.json"),
        ("verify missing.json", "missing.json"),
        ("verify FD-001 --field colour=x", "--field"),
        ("run FD-001 --timeout nan", "--timeout"),
        ("run FD-001 --colour", "--colour"),
        ("trace FD-001 --max-steps 1", "--max-steps"),
        ("library split --test 2", "--test"),
        ("FD-002 --timeout 0", "--timeout"),
        ("FD-002 --fixture 1 --input in.json", "not both"),
    ],
)
def test_bad_input_exits_2_and_is_named_once(fmdesk, arguments, named):
    code, out, err = fmdesk(*arguments.split())
    assert (code, out, err.count(named)) == (2, "", 1)


def test_show_imports_neither_qt_nor_numpy(headless):
    done = headless("show", "FD-001", flags=["-X", "importtime"])
    assert done.code == 0 and "click" in done.err
    assert not any(name in done.err for name in ("PySide6", "pyqtgraph", "numpy"))
