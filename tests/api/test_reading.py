"""`load`, `show`, `diff` and `export`."""

import json
import zipfile
from dataclasses import replace

import pytest

import fmdesk
from fmdesk.formats.read import read_case
from fmdesk.formats.write import RECORD, write_case
from fmdesk.storage.case_store import REPAIR, CaseStore
from tests.support import archive, doubling, make_case, script, write_lines, write_record


def keep_local_repair(case, source):
    store = CaseStore(case)
    store.set_texts(REPAIR, {"local": source})
    store.save()


def everything_in(path):
    if path.is_dir():
        return b"".join(one.read_bytes() for one in path.iterdir())
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as bundle:
            return b"".join(map(bundle.read, bundle.namelist()))
    return path.read_bytes()


def test_show_gives_the_record_or_prose():
    shown = fmdesk.show("FD-001")
    record = shown.to_json()
    assert record.keys() >= {"id", "title", "category", "contract", "root_cause"}
    assert "def solve" in record["implementations"]["fixed"]["source"]
    assert record["contract"] in str(shown) and "hashes match" in str(shown)


@pytest.mark.parametrize("read", [fmdesk.show, fmdesk.diff])
def test_reading_runs_nothing(tmp_path, monkeypatch, read):
    monkeypatch.setenv("FMDESK_UNCONFINED", "1")
    source = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    assert "open(" in str(read(write_record(tmp_path / "case.json", make_case(source, source + "pass"))))
    assert not (tmp_path / "ran").exists()


def test_diff_takes_the_best_version_unless_told():
    assert fmdesk.diff("FD-002").diff.startswith("--- broken.py\n+++ fixed.py\n@@")
    assert fmdesk.diff("FD-002", left="fixed", right="attempt").diff.startswith(
        "--- fixed.py\n+++ attempt.py\n"
    )


@pytest.mark.parametrize(
    ("repaired", "files", "given", "sides"),
    [
        (True, ["mine"], {"left": "mine"}, ("mine", "fixed")),
        (False, ["mine"], {"left": "mine"}, ("mine", "broken")),
        (True, ["mine", "yours"], {"left": "mine"}, ("mine", "yours")),
        (True, ["mine"], {"right": "broken"}, ("mine", "broken")),
        (True, [], {"left": "fixed"}, ("fixed", "broken")),
        (True, [], {"right": "broken"}, ("fixed", "broken")),
        (True, [], {"left": "fixed", "right": "fixed"}, ("fixed", "fixed")),
    ],
)
def test_the_side_that_is_left_out_is_another_version(tmp_path, repaired, files, given, sides):
    for name in files:
        (tmp_path / f"{name}.py").write_text("def solve(x):\n    return 3 * x\n")
    found = fmdesk.diff(doubling("T-1", repaired), with_=[tmp_path / f"{name}.py" for name in files], **given)
    assert (found.left, found.right) == sides


def test_why_challenge_and_report_compare_a_candidate_with_another_version(tmp_path):
    (tmp_path / "mine.py").write_text("def solve(x):\n    return 3 * x\n")
    case = fmdesk.load(doubling("T-1"), with_=tmp_path / "mine.py")
    assert fmdesk.why(case, left="mine").right.version == "fixed"
    assert fmdesk.challenge(case, left="mine").found
    assert fmdesk.report(case, left="mine", output=tmp_path / "page.html").right == "fixed"


@pytest.mark.parametrize("compare", [fmdesk.diff, fmdesk.why, fmdesk.challenge])
def test_a_lone_version_is_not_said_to_agree_with_itself(compare):
    with pytest.raises(fmdesk.FmdeskError, match="only the broken version"):
        compare(doubling("T-1", repaired=False))


def test_a_withheld_repair_falls_back_to_the_attempt_or_gives_way_to_yours(tmp_path):
    path, mine = archive("FA-87481"), tmp_path / "mine.py"
    assert fmdesk.diff(path).right == "attempt"
    with pytest.raises(fmdesk.FmdeskError, match="withheld"):
        fmdesk.diff(path, right="fixed")
    mine.write_text(read_case(path).version("broken").source.replace(">= cap", "> cap"))
    assert fmdesk.diff(path, with_=mine).right == "mine"
    assert fmdesk.run(path, with_=mine, version="mine", variant="all").passed


@pytest.mark.parametrize("target", ["copy.json", "copy.zip", "copy"])
@pytest.mark.parametrize("name", ["FD-001", "FA-87481", "FA-70801", "FA-68296"])
def test_an_export_reopens_equal(tmp_path, name, target):
    case = name if name.startswith("FD") else archive(name)
    assert fmdesk.load(fmdesk.export(case, output=tmp_path / target).path) == fmdesk.load(case)


@pytest.mark.parametrize("line_end", ["\r", " \n"])
@pytest.mark.parametrize("name", ["FA-70801", "FA-68296"])
def test_a_page_keeps_its_hashes_through_other_line_ends(tmp_path, name, line_end):
    path = tmp_path / "page.txt"
    path.write_bytes(archive(name).read_text("utf-8").replace("\n", line_end).encode())
    assert "hashes match" in str(fmdesk.show(path))


def test_a_format_overrides_the_name(tmp_path):
    assert fmdesk.export("FD-001", output=tmp_path / "case.dat", format="zip").format == "zip"
    with zipfile.ZipFile(tmp_path / "case.dat") as bundle:
        assert {member.external_attr >> 16 for member in bundle.infolist()} == {0o100644}
    assert read_case(tmp_path / "case.dat").id == "FD-001"


def test_export_can_record_fresh_results(tmp_path):
    wrong = script("def solve(): return 0", "check('it', solve(), 1)")
    fmdesk.export(make_case(wrong, wrong), rerecord=True, output=tmp_path / "new.json")
    assert fmdesk.verify(tmp_path / "new.json").verdicts[0].recorded == 2


def test_a_local_repair_runs_and_exports_as_a_patch_a_script_and_a_record(tmp_path):
    path = archive("FA-87481")
    source = read_case(path).versions[0].source.replace(">= cap", "> cap")
    keep_local_repair(read_case(path), source)
    assert fmdesk.run(path, version="local", variant="all").passed
    for name in ("mine.patch", "mine.py", "mine.json"):
        fmdesk.export(path, version="local", output=tmp_path / name)
    assert (tmp_path / "mine.py").read_text() == source
    assert fmdesk.run(path, with_=tmp_path / "mine.patch", version="mine").passed
    exported = read_case(tmp_path / "mine.json")
    assert (exported.version("local").title, exported.withheld) == ("Local repair", True)


@pytest.mark.parametrize("name", ["out.json", "out.zip", "out", "out.py", "out.patch"])
@pytest.mark.parametrize("loaded", [False, True])
def test_a_local_repair_is_not_exported_unasked(tmp_path, name, loaded):
    path = write_record(tmp_path / "case.json", doubling("T-1", repaired=False))
    keep_local_repair(read_case(path), doubling("T-1", comment="private").version("fixed").source)
    assert "local" in fmdesk.load(path).names
    written = fmdesk.export(fmdesk.load(path) if loaded else path, output=tmp_path / name)
    assert written.versions == ("broken",) and b"private" not in everything_in(written.path)


def test_nor_by_the_window_the_library_or_a_report(tmp_path):
    case = doubling("T-1")
    fmdesk.library.add(write_lines(tmp_path / "cases.jsonl", [case]))
    keep_local_repair(case, doubling("T-1", comment="private").version("fixed").source)
    write_case(fmdesk.load("T-1"), tmp_path / "window.json", RECORD, fmdesk.load("T-1").version("local"))
    fmdesk.library.export(output=tmp_path / "all.jsonl")
    fmdesk.report("T-1", output=tmp_path / "page.html")
    for name in ("window.json", "all.jsonl"):
        assert list(json.loads((tmp_path / name).read_text())["implementations"]) == ["broken", "fixed"]
    assert "Local repair" not in (tmp_path / "page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["out.json", "out.zip", "out"])
@pytest.mark.parametrize(("version", "kept"), [("broken", ("broken",)), ("attempt", ("broken", "attempt"))])
def test_a_case_up_to_a_faulty_version_holds_nothing_of_the_repair(tmp_path, name, version, kept):
    broken, fixed = (one.source for one in doubling("T-1").versions)
    case = make_case(broken, broken + "# tried", fixed + "# answer", repair="The answer is to add")
    case = replace(case, extra={"solution": fixed + "# answer", "family": "sums"})
    path = fmdesk.export(case, version=version, output=tmp_path / name).path
    assert b"answer" not in everything_in(path)
    assert (fmdesk.load(path).names, fmdesk.load(path).family) == (kept, "sums")
    assert fmdesk.verify(path).ok
