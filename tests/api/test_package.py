"""`import fmdesk` as a script or a notebook meets it."""

import base64
import doctest
import importlib.util
import inspect
import os
import re
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest

import fmdesk
from tests.awkward import MARKUP, awkward_case
from tests.support import ROOT, doubling, live_processes

FUNCTIONS = [
    one
    for module in (fmdesk, fmdesk.library)
    for name in module.__all__
    if inspect.isfunction(one := getattr(module, name))
]
on_posix = pytest.mark.skipif(os.name != "posix", reason="looks at processes")


def python(program):
    """Gives what a script printed. It has no display."""
    unset = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    line = [sys.executable, "-c", textwrap.dedent(program)]
    done = subprocess.run(line, cwd=ROOT, env=environment, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


def test_the_examples_in_the_manual(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / "python.md").read_text(encoding="utf-8").replace("```\n", "\n")
    examples = doctest.DocTestParser().get_doctest(text, {}, "python.md", None, 0)
    failed, tried = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert tried and not failed


def test_importing_it_imports_nothing_else():
    program = (
        "import sys, fmdesk; print(*[name for name in sys.modules if 'fmdesk' in name], 'why' in dir(fmdesk))"
    )
    assert python(program) == ["fmdesk", "True"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_package_of_the_same_name_never_hides_a_function(order):
    steps = [
        "import fmdesk.trace.record, fmdesk.diff.lines, fmdesk.library.split, fmdesk.library.export",
        "import fmdesk; fmdesk.trace, fmdesk.diff, fmdesk.library.split",
    ]
    use = "from fmdesk import *\nprint(diff('FD-001').right, trace('FD-001').complete, library.split().test)"
    assert python("\n".join([*steps[::order], use])) == ["fixed", "True", "[]"]


@pytest.mark.skipif(not importlib.util.find_spec("mypy"), reason="mypy is not installed")
def test_a_type_checker_sees_the_functions(tmp_path):
    (tmp_path / "use.py").write_text(
        "import fmdesk\nfrom fmdesk import diff, library\n"
        "found = fmdesk.library.search()\n"
        "reveal_type((fmdesk.trace('a').steps, diff('a').diff, library.split().test, found.total))"
    )
    said = subprocess.run(
        [sys.executable, "-m", "mypy", tmp_path / "use.py"], cwd=ROOT, capture_output=True
    ).stdout
    assert b"tuple[int, str, list[str], int]" in said.replace(b"builtins.", b"") and b"error" not in said


def test_a_picture_shows_itself_without_touching_the_callers_process():
    program = """
        import os, sys, threading, fmdesk
        before, pages = dict(os.environ), []
        thread = threading.Thread(target=lambda: pages.append(fmdesk.draw("FD-001")._repr_html_()))
        thread.start(), thread.join()
        print(os.environ == before, {"PySide6", "numpy"}.isdisjoint(sys.modules), *pages)
    """
    same, without_qt, *page = python(program)
    assert (same, without_qt) == ("True", "True")
    assert base64.b64decode(re.search('base64,(.*?)"', " ".join(page))[1]).startswith(b"\x89PNG")


@on_posix
def test_calls_share_one_parent_which_starts_late_and_ends_with_the_script():
    program = """
        import os, fmdesk
        from tests.support import live_processes
        children = lambda: [pid for pid, parent in live_processes().items() if parent == os.getpid()]
        fmdesk.diff(fmdesk.load("FD-002"))
        print(len(children()))
        for _ in range(2):
            fmdesk.why("FD-002")
            print(*children())
    """
    at_first, *parents = map(int, python(program))
    assert at_first == 0 and parents == [parents[0]] * 2 and parents[0] not in live_processes()


@on_posix
def test_a_fork_does_not_share_its_parents_pool():
    program = """
        import multiprocessing, fmdesk
        def passes(variant):
            return fmdesk.run("FD-002", version="attempt", variant=variant).runs[0].passes
        passes(1)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(*pool.map(passes, [1, 2, 3, 4, 5]), passes(3))
    """
    assert python(program) == ["6", "5", "7", "6", "6", "7"]


def test_threads_get_what_one_caller_gets():
    def ask(number):
        return (fmdesk.why, fmdesk.run, fmdesk.draw)[number % 3]("FD-002", fixture=number % 8).to_json()

    with ThreadPoolExecutor(12) as threads:
        assert list(threads.map(ask, range(12))) == list(map(ask, range(12)))


@pytest.mark.parametrize(
    "operation", [fmdesk.show, fmdesk.run, fmdesk.why, fmdesk.trace, fmdesk.verify, fmdesk.draw]
)
def test_a_notebook_gets_a_cases_text_as_text(operation):
    result = operation(awkward_case())
    page = result._repr_html_()
    assert set(re.findall(r"<(\w+)", page)) <= {"div", "table", "tr", "th", "td", "img"}
    assert page.count("<img") == (operation is fmdesk.draw) and "&lt;" in page and MARKUP not in page
    assert "\x1b" not in page + str(result) + repr(result) and len(repr(result)) < 400


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda one: f"{one.__module__}.{one.__name__}")
def test_every_keyword_refuses_what_it_cannot_use(function):
    parameters = inspect.signature(function).parameters.values()
    needed = {
        one.name: "x" for one in parameters if one.default is one.empty and one.kind != one.VAR_POSITIONAL
    }
    assert function.__doc__
    for name in [one.name for one in parameters if one.kind != one.VAR_POSITIONAL] + ["no_such_keyword"]:
        for value in (object(), b"bytes", float("nan")):
            with pytest.raises(fmdesk.FmdeskError, match=name):
                function(**needed | {name: value})


@pytest.mark.parametrize(
    ("function", "given", "said"),
    [
        ("load", {"case": "missing.json"}, "missing.json"),
        ("load", {"case": "a\0b"}, "case"),
        ("load", {"case": ""}, "case"),
        ("load", {"with_": ["missing.py"]}, "missing.py"),
        ("diff", {"left": "best"}, "best"),
        ("run", {"variant": 6}, "variant 6"),
        ("run", {"fixture": 8}, "'8'"),
        ("run", {"fixture": True}, "fixture"),
        ("run", {"version": ["fixed", 1]}, "version"),
        ("run", {"input": "missing.json"}, "missing.json"),
        ("run", {"input": [{"ring": iter([4, 2])}]}, "list_iterator cannot be sent"),
        ("run", {"input": [1], "fixture": 0}, "not both"),
        ("run", {"python": "missing/python"}, "missing/python"),
        ("run", {"timeout": 0}, "timeout"),
        ("run", {"timeout": 10**400}, "timeout"),
        ("run", {"trust": "no"}, "trust"),
        ("trace", {"step": 9999}, "no step 9999"),
        ("trace", {"max_steps": 1}, "max_steps"),
        ("why", {"right": "nobody"}, "nobody"),
        ("draw", {"variant": "all"}, "variant all"),
        ("draw", {"output": "picture.gif"}, "picture.gif"),
        ("draw", {"scene": "pie"}, "no scene"),
        ("draw", {"variable": "nothing"}, "no variable"),
        ("export", {"output": "x", "format": "tar"}, "one of record"),
    ],
)
def test_bad_input_raises_one_exception_that_names_it(function, given, said):
    with pytest.raises(fmdesk.FmdeskError, match=said):
        getattr(fmdesk, function)(**{"case": "FD-001"} | given)


@pytest.mark.parametrize("function", [fmdesk.verify, fmdesk.library.add])
def test_so_does_a_bulk_operation_that_can_read_nothing(function):
    for paths, given in ((["missing.json"], {}), (["FD-001"], {"field": {"colour": "x"}}), ([3], {})):
        with pytest.raises(fmdesk.FmdeskError):
            function(*paths, **given)


def test_numpys_numbers_are_numbers():
    assert fmdesk.trace(doubling("T-1"), variant=numpy.int64(2), step=numpy.int32(0)).to_json()["step"] == 0


def test_the_example_in_the_readme():
    (example,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL
    )
    assert python(example)[:2] == ["Line", "19:"]
