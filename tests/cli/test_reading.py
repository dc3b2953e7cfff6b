"""`show`, `diff` and `export`."""

import pytest

from fmdesk.formats.read import read_case
from fmdesk.library.index import find_case
from tests.support import archive, make_case, script, write_record


def test_show_prints_the_record_or_prose(fmdesk):
    record = fmdesk("show", "FD-001", "--json").json
    assert record.keys() >= {"id", "title", "category", "contract", "root_cause"}
    assert "def solve" in record["implementations"]["fixed"]["source"]
    shown = fmdesk("show", "FD-001")
    assert shown.code == 0 and record["contract"] in shown.out and "hashes match" in shown.out


def test_show_imports_neither_qt_nor_numpy(headless):
    done = headless("show", "FD-001", flags=["-X", "importtime"])
    assert done.code == 0 and "click" in done.err
    assert not any(name in done.err for name in ("PySide6", "pyqtgraph", "numpy"))


@pytest.mark.parametrize("command", ["show", "diff"])
def test_reading_runs_nothing(fmdesk, tmp_path, command):
    source = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    assert fmdesk(command, write_record(tmp_path / "case.json", make_case(source, source + "pass"))).code == 0
    assert not (tmp_path / "ran").exists()


def test_diff_takes_the_best_version_unless_told(fmdesk):
    assert fmdesk("diff", "FD-002").out.startswith("--- broken.py\n+++ fixed.py\n@@")
    chosen = fmdesk("diff", "FD-002", "--left", "fixed", "--right", "attempt", "--json").json
    assert chosen["diff"].startswith("--- fixed.py\n+++ attempt.py\n")


def test_a_withheld_repair_falls_back_to_the_attempt_or_gives_way_to_yours(fmdesk, tmp_path):
    path, mine = archive("FA-87481"), tmp_path / "mine.py"
    assert fmdesk("diff", path, "--json").json["right"] == "attempt"
    assert "withheld" in fmdesk("diff", path, "--right", "fixed").err
    mine.write_text(read_case(path).version("broken").source.replace(">= cap", "> cap"))
    assert fmdesk("diff", path, "--with", mine, "--json").json["right"] == "mine"
    assert fmdesk("run", path, "--with", mine, "--version", "mine", "--variant", "all").code == 0


@pytest.mark.parametrize("target", ["copy.json", "copy.zip", "copy"])
@pytest.mark.parametrize("name", ["FD-001", "FA-87481", "FA-70801", "FA-68296"])
def test_an_export_reopens_equal(fmdesk, tmp_path, name, target):
    reference = name if name.startswith("FD") else str(archive(name))
    assert fmdesk("export", reference, "-o", tmp_path / target).code == 0
    assert read_case(tmp_path / target) == find_case(reference)


@pytest.mark.parametrize("line_end", ["\r", " \n"])
@pytest.mark.parametrize("name", ["FA-70801", "FA-68296"])
def test_a_page_keeps_its_hashes_through_other_line_ends(fmdesk, tmp_path, name, line_end):
    path = tmp_path / "page.txt"
    path.write_bytes(archive(name).read_text("utf-8").replace("\n", line_end).encode())
    assert "hashes match" in fmdesk("show", path).out


def test_export_replaces_a_file_only_when_forced(fmdesk, tmp_path):
    path = tmp_path / "mine.dat"
    path.write_text("precious")
    assert (fmdesk("export", "FD-001", "-o", path).code, path.read_text()) == (2, "precious")
    assert (
        fmdesk("export", "FD-001", "-o", path, "--force", "--format", "zip", "--json").json["format"] == "zip"
    )
    assert read_case(path).id == "FD-001"


def test_export_can_record_fresh_results(fmdesk, tmp_path):
    wrong = script("def solve(): return 0", "check('it', solve(), 1)")
    path = write_record(tmp_path / "case.json", make_case(wrong, wrong))
    fmdesk("export", path, "--rerecord", "-o", tmp_path / "new.json")
    assert fmdesk("verify", tmp_path / "new.json", "--json").json["recorded"] == 2


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("show missing.json", "missing.json"),
        ("missing.json", "missing.json"),
        ("verify missing.json", "missing.json"),
        ("diff FD-001 --left best", "best"),
        ("run FD-001 --variant 6", "variant 6"),
        ("run FD-001 --fixture 8", "'8'"),
        ("run FD-001 --with missing.py", "missing.py"),
        ("run FD-001 --input missing.json", "missing.json"),
        ("run FD-001 --python missing/python", "missing/python"),
        ("run FD-001 --timeout nan", "--timeout"),
        ("draw FD-001 --variant all", "variant all"),
        ("draw FD-001 -o picture.gif", "picture.gif"),
    ],
)
def test_bad_input_exits_2_and_is_named(fmdesk, arguments, named):
    code, out, err = fmdesk(*arguments.split())
    assert (code, out) == (2, "") and named in err
