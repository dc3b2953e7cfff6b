import base64
import hashlib
import re

import pytest

import fmdesk
from fmdesk import __version__
from fmdesk.storage.case_store import NOTES, CaseStore
from tests.awkward import Page
from tests.support import archive, doubling, make_case, script, write_record


def test_the_page_says_why_an_original_is_wrong(tmp_path):
    output = tmp_path / "page.html"
    result = fmdesk.report(archive("FA-87481"), output=output)
    assert (result.fixture, result.diverges) == ("case 0", True)
    page = Page(output)
    page.assert_self_contained()
    assert page.marks[:2] == [">=", ">"] and "21" in page.marks
    for words in (
        "Line 38: with",
        "line 38, in insert",
        "✗ 1 / 8",
        "newly broken",
        "and harness",
        __version__,
    ):
        assert words in page.text
    pictures = page.attributes("img")  # The sides and the overview, each in light and dark.
    assert len({picture["src"] for picture in pictures}) == len(pictures) == 4
    markup = output.read_text(encoding="utf-8")
    style = re.search("<style>(.*)</style>", markup, re.DOTALL)[1]
    assert base64.b64encode(hashlib.sha256(style.encode()).digest()).decode() in markup
    assert "url(" not in style and str(archive("FA-87481").parent) not in markup


def test_a_candidate_an_own_input_and_a_note(tmp_path):
    case, output = doubling("T-1"), tmp_path / "page.html"
    store = CaseStore(case)
    store.set_texts(NOTES, {"text": "The sign is wrong"})
    store.save()
    (tmp_path / "mine.py").write_text("def solve(x):\n    return x * x\n")
    (tmp_path / "in.json").write_text("[21]")
    given = {"output": output, "with_": tmp_path / "mine.py", "input": tmp_path / "in.json"}
    fmdesk.report(case, **given)
    for words in ("Own input: in.json", "x = 21", "returns)42", "mine ✗ failed441", "The sign is wrong"):
        assert words in Page(output).text
    fmdesk.report(case, **given, force=True, note=False)
    assert "The sign is wrong" not in Page(output).text


def test_a_version_that_hangs_and_one_that_does_not_parse(tmp_path):
    subjects = ("while x: pass", "return (", "return x")
    sources = (script(f"def solve(x):\n    {line}", "check('one', solve(1), 1)") for line in subjects)
    case, output = write_record(tmp_path / "case.json", make_case(*sources)), tmp_path / "page.html"
    fmdesk.report(case, output=output, timeout=0.3)
    assert "Broken ✗ timeout" in Page(output).text and "not run" in Page(output).text
    fmdesk.report(case, output=output, left="attempt", timeout=0.3, force=True)
    assert "Outside any fixture: SyntaxError" in Page(output).text


def test_no_file_is_lost(tmp_path):
    case, taken = write_record(tmp_path / "case.html", doubling("T-1")), tmp_path / "taken.html"
    taken.write_text("mine")
    before = case.read_bytes()
    for cause, output, rest in (
        ("already exists", taken, {}),
        ("own file", case, {"force": True}),
        ("must end in .html", tmp_path / "page.txt", {}),
        ("no fixture", taken, {"force": True, "fixture": 9}),
    ):
        with pytest.raises(fmdesk.FmdeskError, match=cause):
            fmdesk.report(case, output=output, **rest)
    assert (case.read_bytes(), taken.read_text()) == (before, "mine")
