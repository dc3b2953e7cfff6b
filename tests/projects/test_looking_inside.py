"""Stepping, drawing and explaining a project's tests, and its candidates."""

import subprocess

import pytest

import fmdesk
from tests.projects.repositories import BEFORE, FIX, FIXED_PAIRS, git, imported

PAIRS = "src/shapes/pairs.py"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shapes")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FMDESK_HOME", str(folder / "home"))
        return imported(folder)


def test_steps_go_from_the_test_through_the_source_and_over_all_else(made):
    count = fmdesk.trace(made.path).steps
    state = fmdesk.trace(made.path, step=6).to_json()
    assert count < 30 and (state["file"], state["line"]) == (PAIRS, 2)
    assert [one["file"] for one in state["stack"]] == ["tests/test_area.py", "src/shapes/__init__.py", PAIRS]


def test_why_and_explain_name_the_file(made):
    assert fmdesk.why(made.path).explanation.startswith(f"Line 2 of {PAIRS}: following becomes")
    told = fmdesk.explain(made.path).to_json()
    assert (told["file"], told["file_line"], told["repair"]["source"]) == (PAIRS, 2, FIXED_PAIRS.lstrip())


def test_the_picture_is_of_the_call_that_the_test_makes(made):
    for version in ("broken", "fixed"):
        shapes = fmdesk.draw(made.path, version=version).to_json()["shapes"]
        assert [one["points"] for one in shapes if one["origin"] == "input"] == [
            [[1, 1], [3, 1], [3, 3], [1, 3]]
        ]
        assert any(one["origin"] == "mark" for one in shapes) == (version == "broken")


def test_explain_passes_over_changes_that_do_not_matter(tmp_path):
    filler = "".join(f"def unused_{number}():\n    return {number}\n" for number in range(1500))
    module = f"LIMIT = 3\ndef tidy(n):\n    return n + 0\n{filler}"
    module += "def clip(n):\n    return min(tidy(n), LIMIT - 1)\n"
    test = "import flat\ndef test_clip():\n    assert flat.clip(9) == 3\n"
    fix = {
        "flat.py": "import os\n" + module.replace("n + 0", "n").replace("LIMIT - 1", "LIMIT"),
        "test_flat.py": test,
    }
    told = fmdesk.explain(imported(tmp_path / "a", {"flat.py": module}, fix).path)
    assert (told.file, told.line) == ("flat.py", 3005) and "2 other places" in told.explanation
    start = "OTHER = 1\n\nimport re\n"
    fix["flat.py"] = start.replace("1", "2") + module.replace("= 3", "= 4")
    assert fmdesk.explain(imported(tmp_path / "b", {"flat.py": start + module}, fix).path).line == 4


def test_a_test_that_needs_an_earlier_one_is_stepped_as_it_ran(tmp_path):
    module = "SEEN = []\ndef add(item):\n    SEEN.append(item)\n    return len(SEEN)\n"
    tests = "import flat\ndef test_first():\n    flat.add(1)\n"
    tests += "def test_again(tmp_path):\n    assert flat.add(1) == 1\n"
    fix = {
        "flat.py": module.replace("    SEEN.app", "    if item not in SEEN:\n        SEEN.app"),
        "test_flat.py": tests,
    }
    path = imported(tmp_path, {"flat.py": module}, fix).path
    assert "AssertionError" in fmdesk.trace(path).ending
    assert "tmp_path" not in fmdesk.why(path).explanation


def verdicts(made, candidate):
    (run,) = fmdesk.run(made.path, with_=candidate, version=candidate.stem).runs
    return [one.passed for one in run.outcomes] or run.failure.summary


def test_the_commit_itself_is_a_candidate_and_so_is_one_file(made, tmp_path):
    (patch := tmp_path / "commit.patch").write_text(git(made.path.parent / "shapes", "show") + "\n")
    (chat := tmp_path / "chat.txt").write_text(
        f"Try this:\n\n```diff\n{fmdesk.diff(made.path).diff}```\nIt works."
    )
    (file := tmp_path / "pairs.py").write_text(FIXED_PAIRS)
    (returns := tmp_path / "returns.patch").write_bytes(patch.read_bytes().replace(b"\n", b"\r"))
    assert [verdicts(made, one) for one in (patch, chat, file, returns)] == [[True, True]] * 4


def patch_of(made, tmp_path, script):
    """What git makes of a shell script's changes to the broken version."""
    git(tmp_path, "clone", "-q", made.path.parent / "shapes", "work")
    git(work := tmp_path / "work", "checkout", "-q", "HEAD~", "--", "src")
    git(work, "commit", "-qam", "Broken")
    subprocess.run(["sh", "-ec", script], cwd=work, check=True)
    git(work, "add", "-A")
    (patch := tmp_path / "mine.patch").write_text(git(work, "diff", "--cached", "-M") + "\n")
    return patch


def test_a_patch_may_add_rename_and_delete_files(made, tmp_path):
    script = """cd src/shapes; mkdir sides; : > sides/__init__.py; git mv pairs.py sides/walk.py
        printf 'def first(ring):\\n    return ring[:1]' > 'dé.py'
        sed -i 's/.pairs import edges/.sides.walk import edges\\nfrom .dé import first/' __init__.py
        sed -i 's/edges(ring)/edges(ring + first(ring))/' __init__.py"""
    patch = patch_of(made, tmp_path, script)
    assert verdicts(made, patch) == [True, True]
    mine = fmdesk.load(made.path, with_=patch).version("mine")
    assert PAIRS not in mine.files and mine.files["src/shapes/sides/__init__.py"] == ""


@pytest.mark.parametrize(
    "script",
    [
        "sed -i 's/== 4/> 0/' tests/test_area.py",
        "printf 'import shapes\\nshapes.area = lambda ring: 4\\n' > conftest.py",
        "printf '[pytest]\\naddopts = -k origin\\n' > pytest.ini",
        "printf 'import shapes\\nshapes.area = lambda ring: 4\\n' > tests/__init__.py",
    ],
)
def test_a_patch_cannot_change_the_tests(made, tmp_path, script):
    assert verdicts(made, patch_of(made, tmp_path, script)) == [False, True]


def test_a_patch_gains_nothing_by_skipping_or_by_reaching_for_pytest(made, tmp_path):
    (file := tmp_path / "pairs.py").write_text("import pytest\ndef edges(ring):\n    pytest.skip()\n")
    assert "It uses `pytest`, and was not run" in verdicts(made, file)
    file.write_text("def edges(ring):\n    raise __import__('unit' + 'test').SkipTest\n")
    assert verdicts(made, file) == [False, False]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            "--- a/nothing.py\n+++ b/nothing.py\n@@ -1 +1 @@\n-a\n+b\n",
            "nothing.py: the project has no such file",
        ),
        (f"--- a/{PAIRS}\n+++ b/{PAIRS}\n@@ -1 +1 @@\n-a\n+b\n \n", f"{PAIRS}: hunk 1 does not match"),
        ("--- /dev/null\n+++ b/../up.py\n@@ -0,0 +1 @@\n+b\n", "outside the project"),
        ("Just close the ring.", "not a patch"),
    ],
)
def test_a_patch_that_does_not_fit_says_so(made, tmp_path, text, said):
    (patch := tmp_path / "mine.patch").write_text(text)
    with pytest.raises(fmdesk.FmdeskError, match=f"mine.patch: .*{said}"):
        fmdesk.load(made.path, with_=patch)


def test_an_exported_patch_is_one_that_git_applies(tmp_path):
    fix = FIX | {"src/shapes/new.py": b"x = 1", "src/shapes/old.py": None}
    path = imported(tmp_path, BEFORE | {"src/shapes/old.py": "y = 2\n"}, fix).path
    fmdesk.export(path, output=tmp_path / "fix.patch")
    git(folder := tmp_path / "shapes", "checkout", "-q", "HEAD~")
    git(folder, "apply", "--index", tmp_path / "fix.patch")
    assert git(folder, "diff", "--cached", "main", "--", "src") == ""


@pytest.mark.parametrize("job", [fmdesk.suggest, fmdesk.challenge, lambda case: fmdesk.run(case, input=[1])])
def test_what_needs_a_script_says_so(made, job):
    with pytest.raises(fmdesk.FmdeskError, match="this case is a project"):
        job(made.path)


def test_a_method_is_judged_by_its_object_and_a_generator_by_its_items(tmp_path):
    module = """
        class Counter:
            def __init__(self, last):
                self.last = last - 1
        def upto(last):
            yield from range(last - 1)
    """
    tests = """
        import flat
        def test_object(): assert flat.Counter(3).last == 3
        def test_items(): assert sum(flat.upto(3)) == 3
    """
    path = imported(
        tmp_path, {"flat.py": module}, {"flat.py": module.replace(" - 1", ""), "test_flat.py": tests}
    ).path
    captions = [fmdesk.draw(path, fixture=index).to_json()["caption"] for index in (0, 1)]
    assert "last is 2, expected 3" in captions[0] and "2" in captions[1] and "generator" not in captions[1]


def test_what_differs_by_chance_before_the_change_runs_is_not_the_first_difference(tmp_path):
    module = (
        "import os\ndef token():\n    return os.urandom(8).hex()\ndef size(text):\n    return len(text) + 1\n"
    )
    tests = "import flat\ndef test_size():\n    text = flat.token()\n    assert flat.size('ab') == 2\n"
    path = imported(
        tmp_path, {"flat.py": module}, {"flat.py": module.replace(" + 1", ""), "test_flat.py": tests}
    ).path
    assert (
        fmdesk.why(path).explanation == "Line 5 of flat.py: from size, broken returns 3 and fixed returns 2."
    )


def test_code_that_recording_would_break_is_stepped_over(tmp_path):
    lazy = """
        def swapped():
            def inner():
                return 0
            inner.__code__ = eval("lambda: 1").__code__
            return inner()
    """
    module = "import lazy\ndef total():\n    return lazy.swapped() + 2\n"
    tests = "import flat\ndef test_total():\n    assert flat.total() == 2\n"
    fix = {"flat.py": module.replace("+ 2", "+ 1"), "test_flat.py": tests}
    path = imported(tmp_path / "a", {"flat.py": module, "lazy.py": lazy}, fix).path
    assert fmdesk.why(path).explanation.endswith("broken returns 3 and fixed returns 2.")
    fix["lazy.py"] = lazy.replace("return 0", "return None")
    with pytest.raises(fmdesk.FmdeskError, match="ends otherwise when it is recorded"):
        fmdesk.why(imported(tmp_path / "b", {"flat.py": module, "lazy.py": lazy}, fix).path)
