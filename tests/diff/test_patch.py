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
