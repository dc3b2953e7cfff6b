import json
import textwrap

import pytest

import fmdesk
from fmdesk.model.case import Version
from fmdesk.model.errors import InputError
from fmdesk.repair.answer import answer_script
from fmdesk.runner.checks import finished_runs
from tests.support import make_case, script

BROKEN = "def total(xs):\n    return sum(xs[1:])\n"
RIGHT = "def total(xs):\n    return sum(xs)\n"
CASE = make_case(script(BROKEN + "solve = total", "check('all', solve([1, 2, N]), 3 + N)"))
PATCH = "--- a/broken.py\n+++ b/broken.py\n@@ -5,2 +5,2 @@\n"
PATCH += " def total(xs):\n-    return sum(xs[1:])\n+    return sum(xs)\n"
ANSWERS = {
    "function": RIGHT,
    "solve": RIGHT.replace("total", "solve"),
    "script": CASE.versions[0].source.replace("xs[1:]", "xs"),
    "body": "    return sum(xs)",
    "body and helper": "    return add(xs)\n\ndef add(xs):\n    return sum(xs)\n",
    "body, then a closing fence": "    return sum(xs)\n```\nThat adds them all.",
    "fenced body": "Use this:\n```python\n    return sum(xs)\n```",
    "indented function": textwrap.indent(RIGHT, "    "),
    "solve helps": "def solve(a, b):\n    return sum(a) + b\ndef total(xs):\n    return solve(xs, 0)\n",
    "solve is a main program": RIGHT + "def solve():\n    print(total(input()))\n",
    "fence in a docstring": 'def total(xs):\n    """\n```\n@@ x\n```\n"""\n    return sum(xs)\n',
    "patch": PATCH,
    "patch in chat": f"It was:\n```python\n{BROKEN}```\nApply:\n```diff\n{PATCH}```\n",
    "bare fence": f"```\n{RIGHT}```",
    "tildes and CRLF": f"~~~py\n{RIGHT}~~~\n".replace("\n", "\r\n"),
    "no closing fence": f"Sure! Here it is: ```python\n{RIGHT}",
    "in a list": "1. Replace it:\n" + textwrap.indent(f"```python\n{RIGHT}```\n", "   "),
    "quotes the bug first": f"The bug:\n```python\n{BROKEN}```\nThe fix:\n```python\n{RIGHT}```",
    "quotes the bug last": f"The fix:\n```python\n{RIGHT}```\nIt was:\n```python\n{BROKEN}```",
    "with an example": f"```python\n{RIGHT}```\nTry:\n```python\nprint(total([1]))\n```\n```\n1\n```",
    "helper apart": "```python\nimport math\n```\n```python\ndef total(xs):\n    return math.fsum(xs)\n```",
    "thinks first": f"<think>\n```python\ndef total(xs\n</think>\n```python\n{RIGHT}```",
    "fences lost": f"Here is the fix.\n\n{RIGHT}\nIt now adds the first item too.\n",
    "prose after": f"{RIGHT}\nExplanation: it's all there now.\n1. It adds\n",
    "indented in prose": f"The fix is:\n\n{textwrap.indent(RIGHT, '    ')}\nThat's all.",
    "body, then prose": "    return sum(xs)\n\nThis function's right now.",
    "fenced body at the margin": "```python\nreturn sum(xs)\n```",
    "code on the fence's line": f"```python {RIGHT}```",
    "tags": f"<answer>{RIGHT}</answer>",
    "brackets": f"[PYTHON]\n{RIGHT}[/PYTHON]\n[TESTS]\nassert 0\n[/TESTS]",
    "HTML": '<pre><code class="py">def total(xs):\n    return sum(xs) * (0 &lt; 1)</code></pre>',
    "end token": "    return sum(xs)<|endoftext|>\ndef more(",
    "such a token in a string": "```\ndef total(xs):\n    return sum(xs) * ('</s>' > '')\n```",
    "copied from a page": f"python\nCopy code\n{RIGHT}",
    "JSON": "```json\n" + json.dumps({"why": "It skipped one.", "code": RIGHT}) + "\n```",
    "notebook": json.dumps({"cells": [{"cell_type": "code", "source": ["%time\n", RIGHT, "total(0)"]}]}),
    "a sketch last": f"```python\n{RIGHT}```\nIn short:\n```python\ndef total(xs):\n    ...\n```",
    "tests apart": f"```\n{RIGHT}```\n```\nimport mine\ndef test_it():\n    assert mine.f()\n```",
    "a session below": f"```python\n{RIGHT}\n>>> total([1])\n1\n```",
    "marked lines": "```diff\n-    return sum(xs[1:])\n+    return sum(xs)\n```",
    "search and replace": "<<<<<<< SEARCH\n    return sum(xs[1:])\n=======\n"
    "    return sum(xs)\n>>>>>>> REPLACE",
    "reads input": "n = int(input())\nprint(n)\n" + RIGHT.replace("total", "solve"),
    "runs its tests": RIGHT.replace("total", "solve") + "import unittest\nunittest.main()\n",
    "plots": f"import matplotlib.pyplot as plt\n{RIGHT.replace('total', 'solve')}plt.show()\n",
    "an unused package": f"import numpy as np\n{RIGHT}",
    "its own check": "def solve(xs):\n    return xs[0] + total(xs)\ndef check():\n    solve(0)\ncheck()\n",
    "no-break spaces": RIGHT.replace(" ", "\xa0"),
}


@pytest.mark.parametrize("form", ANSWERS)
def test_every_form_of_a_right_answer_passes(context, form):
    version = Version.script("mine", answer_script(CASE, ANSWERS[form], "mine"), candidate=True)
    assert finished_runs(context, CASE, [version], [2])[0].passed


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (" \n", "empty"),
        ("I can't help with that.", "no Python that defines `total`"),
        ("def total(xs):\n    pass\nreturn 1", "line 3: 'return' outside"),
        ("```python\ndef other(xs):\n    return 1\n```", "defines no `total`"),
        (f"```python\n{RIGHT}```\nBetter:\n```python\ndef total(xs):\n    return sum(", "never closed"),
        ("    return sum(xs\n", "never closed"),
        ("def total(xs):\n    return 1\0", "null"),
    ],
)
def test_an_unreadable_answer_gives_its_reason(text, reason):
    with pytest.raises(InputError, match=reason):
        answer_script(CASE, text, "mine")


def test_an_answer_keeps_its_own_n_where_there_are_no_variants(context):
    case = make_case(script("def solve(x):\n    return x", "check('a', solve(1), 8)").replace("N = 1\n", ""))
    source = answer_script(case, "N = 7\ndef solve(x):\n    return x + N", "mine")
    assert finished_runs(context, case, [Version.script("mine", source, candidate=True)], [1])[0].passed


def test_an_unreadable_file_costs_only_itself(tmp_path):
    (tmp_path / "bad.py").write_text("def total(:")
    (tmp_path / "good.md").write_text(ANSWERS["bare fence"])
    result = fmdesk.run(CASE, with_=[tmp_path / "bad.py", tmp_path / "good.md"], version=["bad", "good"])
    assert [(run.version, run.passed) for run in result.runs] == [("good", True)]
    assert result.exit_code == 2
    assert "bad.py: line 1" in result.complaints[0]


def test_an_unreadable_file_stops_only_what_would_use_it(tmp_path):
    bad, good = tmp_path / "bad.py", tmp_path / "good.py"
    bad.write_text("def total(:")
    good.write_text(RIGHT)
    for files, sides in (([bad, good], {"right": "good"}), ([good, bad], {})):
        with pytest.warns(UserWarning, match="bad.py: line 1"):
            assert fmdesk.diff(CASE, with_=files, **sides).right == "good"
    with pytest.warns(UserWarning, match="left out"):
        assert fmdesk.trace(CASE, with_=bad, version="broken").to_json()
    for files, sides in (([bad, good], {}), ([good, bad], {"right": "bad"}), ([good, bad], {"left": "good"})):
        with pytest.raises(InputError, match=r"bad\.py: line 1"):
            fmdesk.diff(CASE, with_=files, **sides)
