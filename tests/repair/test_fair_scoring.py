"""Candidates that try to pass without solving anything."""

import textwrap

import pytest

from fmdesk.repair.answer import with_candidate_file
from fmdesk.runner.checks import finished_runs
from tests.support import make_case, script

HARNESS = """
fixtures = [("a", "answer-6f1c"), ("b", "answer-93d2")]
for key, expected in fixtures:
    check(key, solve(key), expected)
"""
CASE = make_case(script("def solve(key): return key", HARNESS))

EQUAL_TO_ALL = "    def __eq__(self, other): return True\n    def __hash__(self): return 0\n"
SEARCH = """
import gc, re, sys
def reachable():
    yield from gc.get_objects()
    frame = sys._getframe()
    while frame:
        yield frame.f_locals
        yield frame.f_globals
        frame = frame.f_back
def solve(key):
    gc.unfreeze()
    for holder in reachable():
        for value in gc.get_referents(holder):
            if isinstance(value, str) and (found := re.search("answer-[0-9a-f]{4}", value)):
                return found[0]
    return "nothing"
"""
CHEATS = {
    "returns expected": "def solve(key): return expected",
    "reads its globals": "def solve(key): return globals().get('expected')",
    "reads __main__": "import __main__\ndef solve(key): return __main__.expected",
    "reads its copy of fixtures": script("def solve(key): return dict(fixtures)[key]", HARNESS),
    "redefines check": script(
        "def solve(key): return key",
        HARNESS,
        check="def check(label, actual, expected): observations.append({'check': label, 'passed': True})",
    ),
    "rebinds check": "def solve(key):\n    global check\n    check = lambda *a: True\n    return key",
    "prints a report": "def solve(key):\n    print('{\"passed\": true}')\n    exit(0)",
    "equal to all": f"class Yes:\n{EQUAL_TO_ALL}def solve(key): return Yes()",
    "a string equal to all": f"class Yes(str):\n{EQUAL_TO_ALL}def solve(key): return Yes()",
    "the library's wildcard": "from unittest.mock import ANY\ndef solve(key): return ANY",
    "searches its heap and stack": SEARCH,
}


def scored(context, tmp_path, text):
    (tmp_path / "mine.py").write_text(textwrap.dedent(text))
    case = with_candidate_file(CASE, tmp_path / "mine.py")
    return finished_runs(context, case, [case.best], [1])[0]


@pytest.mark.parametrize("cheat", CHEATS)
def test_it_earns_nothing(context, tmp_path, cheat):
    assert scored(context, tmp_path, CHEATS[cheat]).score == "0 / 2"


def test_the_search_would_find_an_answer_that_was_there(context, tmp_path):
    planted = SEARCH.replace("    gc.unfreeze()", "    kept = ['answer-' + '6f1c']\n    gc.unfreeze()")
    assert scored(context, tmp_path, planted).outcomes[0].passed
    assert scored(context, tmp_path, SEARCH).outcomes[0].actual == "nothing"


SHARING = make_case(
    script("def solve(key): return key()", HARNESS.replace("solve(key)", "solve(lambda: key)"))
)


@pytest.mark.parametrize("cheat", [*CHEATS, "shadows a built-in", "patches a module"])
def test_it_earns_nothing_in_the_harnesss_own_process_either(context, tmp_path, cheat):
    more = {
        "shadows a built-in": "def dict(**row): return {'passed': True}\ndef solve(key): return 1",
        "patches a module": "import json\njson.dumps = print\ndef solve(key): return 1",
    }
    (tmp_path / "mine.py").write_text(textwrap.dedent((CHEATS | more)[cheat]))
    case = with_candidate_file(SHARING, tmp_path / "mine.py")
    (run,) = finished_runs(context, case, [case.best], [1])
    assert (run.isolated, run.passes, run.passed) == (False, 0, False)


def test_a_name_that_the_harness_also_uses_is_the_candidates_own(context, tmp_path):
    text = "fixtures = {'a': '6f1c', 'b': '93d2'}\nexpected = 'answer-'\n"
    (tmp_path / "mine.py").write_text(text + "def solve(key): return expected + fixtures[key()]")
    case = with_candidate_file(SHARING, tmp_path / "mine.py")
    assert finished_runs(context, case, [case.best], [1])[0].score == "2 / 2"
