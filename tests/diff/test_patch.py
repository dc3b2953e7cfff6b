import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fmdesk.diff.lines import unified_diff
from fmdesk.diff.patch import patched
from fmdesk.model.errors import InputError

SOURCES = st.lists(st.sampled_from(["a", "b", "  c", "", "-d", "+e"]), max_size=20).map(
    lambda lines: "\n".join([*lines, "end"]) + "\n"
)


@given(SOURCES, SOURCES)
def test_a_diff_applies_to_give_the_other_side(old, new):
    if old != new:
        assert patched(old, unified_diff(old, new, "a", "b"), "x.patch") == new


def test_wrong_line_numbers_are_forgiven_when_the_text_leaves_no_doubt():
    assert patched("a\nb\nc\n", "@@ -40,2 +40,2 @@\n a\n-b\n+B\n", "x.patch") == "a\nB\nc\n"


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        ("b = 1", "not a unified diff"),
        ("@@\n-z\n+y\n", "does not match"),
        ("@@ -9 +9 @@\n-a\n+y\n", "2 places"),
    ],
)
def test_a_patch_that_does_not_fit_is_refused(patch, cause):
    with pytest.raises(InputError, match=rf"x\.patch: .*{cause}"):
        patched("a\nb\na\n", patch, "x.patch")


OLD = "".join(f"line{number} = {number}\n" for number in range(30))
NEW = OLD.replace("line10 = 10", "line10 = -1").replace("line13 = 13\n", "").replace("= 15", "= 15\nmore = 0")
PLAIN = unified_diff(OLD, NEW, "a/broken.py", "b/broken.py")
NOTES = "diff --git a/NOTES.md b/NOTES.md\n--- /dev/null\n+++ b/NOTES.md\n@@ -0,0 +1 @@\n+hi\n"
OTHER = unified_diff("a\nb\n", "a\nc\n", "a/other.py", "b/other.py")
MAIL = "From 3b3f\nSubject: [PATCH] fix\n\n- a point\n---\n broken.py | 4 +-\n\n{}-- \n2.39.5\n\n"
WRAPPINGS = {
    "plain": str,
    "crlf": lambda patch: patch.replace("\n", "\r\n"),
    "no last line end": str.rstrip,
    "mail": MAIL.format,
    "padded mail": lambda patch: MAIL.format(patch).replace("\n", "  \n"),
    "no-break spaces": lambda patch: patch.replace("\n ", "\n\xa0"),
    "new file first": lambda patch: NOTES + patch,
    "other file last": lambda patch: patch + OTHER,
    "renamed file last": lambda patch: patch + "diff --git a/x b/y\nrename from x\nrename to y\n",
    "own name among others": lambda patch: OTHER + patch.replace("broken.py", "mine.py") + NOTES,
    "fenced": "Try this:\n\n```diff\n{}```\n\nNotes:\n- loops\n+ faster\n".format,
    "unfenced": "Try this:\n{}\n- it loops\n- it ends\n\nGood luck".format,
    "in a list": lambda patch: "1. Apply\n" + textwrap.indent(f"```\n{patch}```\n", "   "),
    "quoted": lambda patch: textwrap.indent(patch, "> "),
    "spaces lost": lambda patch: patch.replace("\n line", "\nline"),
}


@pytest.mark.parametrize(
    "header", ["-8,12 +8,12", "-8,3 +8,3", "-8,14 +8,14", "-1,12 +1,15", "-8,40 +8,9", ""]
)
@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_a_whole_patch_applies_however_it_is_wrapped_or_counted(wrapping, header):
    assert "-8,12 +8,12" in PLAIN
    result = patched(OLD, WRAPPINGS[wrapping](PLAIN.replace("-8,12 +8,12", header)), "x.patch")
    assert result.replace("  \n", "\n") == NEW


@pytest.mark.parametrize("wrapping", ["plain", "mail", "new file first", "fenced"])
def test_a_patch_cut_anywhere_in_its_hunk_is_refused(wrapping):
    text = WRAPPINGS[wrapping](PLAIN)
    for length in range(text.index(PLAIN) + PLAIN.index("@@"), text.index(PLAIN) + len(PLAIN) - 1):
        with pytest.raises(InputError, match=r"^x\.patch: .*(cut short|does not match)"):
            patched(OLD, text[:length], "x.patch")


@pytest.mark.parametrize(
    "rest", ["@", "@@ -25,3", "@@ -25,3 +25,3 @@\n line24 = 24\n", "diff --git a/b b/b\n"]
)
def test_a_patch_cut_at_the_start_of_a_later_part_is_refused(rest):
    with pytest.raises(InputError, match="cut short"):
        patched(OLD, PLAIN + rest, "x.patch")


def test_a_series_of_commits_applies_in_order():
    newer = NEW.replace("more = 0", "more = 1")
    second = unified_diff(NEW, newer, "a/broken.py", "b/broken.py")
    assert patched(OLD, MAIL.format(PLAIN) + MAIL.format(second), "x.patch") == newer


def test_a_hunk_is_not_applied_up_to_a_line_that_is_no_part_of_it():
    with pytest.raises(InputError, match="line 10 is inside a hunk"):
        patched(OLD, PLAIN.replace(" line12 = 12", "..."), "x.patch")


def test_a_patch_of_two_files_that_both_fit_is_refused():
    with pytest.raises(InputError, match=r"changes one\.py, two\.py"):
        patched(OLD, PLAIN.replace("broken", "one") + PLAIN.replace("broken", "two"), "x.patch")


@pytest.mark.parametrize(("before", "after"), [(0, 0), (0, 2), (1, 1), (2, 1), (1, 4), (5, 2)])
def test_a_written_hunk_that_claims_too_many_lines_applies(before, after):
    rows = [f" {line}" for line in OLD.splitlines(keepends=True)]
    patch = "".join([*rows[10 - before : 10], "-line10 = 10\n+line10 = 0\n", *rows[11 : 11 + after]])
    assert patched(OLD, f"@@ -9,12 +9,12 @@\n{patch}", "x.patch") == OLD.replace("= 10", "= 0")
