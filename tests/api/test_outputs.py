"""The one rule about replacing a file, for every kind of output."""

import os
import stat
from pathlib import Path

import pytest

import fmdesk
from fmdesk import library
from tests.support import doubling, write_lines

# Each takes which of two cases to write.
WRITERS = {
    "out.csv": lambda n, path, **rest: fmdesk.verify(f"T-{n}", report=path, **rest),
    "out.ndjson": lambda n, path, **rest: library.verify(family=f"f{n}", report=path, **rest),
    "out.png": lambda n, path, **rest: fmdesk.draw(f"T-{n}", output=path, **rest),
    "out.svg": lambda n, path, **rest: fmdesk.draw(f"T-{n}", output=path, **rest),
    "out.html": lambda n, path, **rest: fmdesk.report(f"T-{n}", output=path, **rest),
    "out.json": lambda n, path, **rest: fmdesk.export(f"T-{n}", output=path, **rest),
    "out.zip": lambda n, path, **rest: fmdesk.export(f"T-{n}", output=path, **rest),
    "new.json": lambda n, path, **rest: fmdesk.new("old.py", args=f"{n} -> 9", output=path, **rest),
    "out.jsonl.gz": lambda n, path, **rest: library.export(family=f"f{n}", output=path, **rest),
    "train.jsonl": lambda n, path, **rest: library.split(family=f"f{n}", test=0, output=".", **rest),
}
HOLD_NO_WORK = ("out.csv", "out.ndjson", "out.png", "out.svg")


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("old.py").write_text("def same(x):\n    return x\n")
    library.add(
        write_lines(Path("cases.jsonl"), [doubling(f"T-{n}", extra={"family": f"f{n}"}) for n in (1, 2)])
    )


def assert_refused(name, number):
    before = Path(name).read_bytes()
    with pytest.raises(fmdesk.FmdeskError, match=f"{name}: it already exists.*--force"):
        WRITERS[name](number, name)
    assert Path(name).read_bytes() == before


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_is_replaced_unasked_only_if_nothing_is_lost(name):
    write, path = WRITERS[name], Path(name)
    path.write_text("name,grade\nAda,A\n")
    path.chmod(0o640)
    mode = path.stat().st_mode
    assert_refused(name, 1)
    write(1, name, force=True)
    write(1, name)
    first = path.read_bytes()
    if name in HOLD_NO_WORK:
        write(2, name)
        assert path.read_bytes() != first
    else:
        assert_refused(name, 2)
    assert path.stat().st_mode == mode
    path.write_bytes(first + b"A remark of mine\n")
    assert_refused(name, 1)
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("out.csv", b"where\r\n", b"where,grade\r\n"),
        ("out.csv", b",ok,,", b",ok,looks odd,"),
        ("out.ndjson", b"{", b'{"seen": true, '),
        ("out.svg", b"fmdesk picture", b"my own picture"),
    ],
)
def test_an_edit_inside_an_output_protects_it(name, old, new):
    WRITERS[name](1, name)
    Path(name).write_bytes(Path(name).read_bytes().replace(old, new))
    assert_refused(name, 1)


def test_a_report_of_failures_and_odd_text_is_known_as_ours():
    odd = doubling('=T,"3"\n\x1b' + "é" * 9000, category="-1")
    failing = odd.with_version(odd.versions[0].script("fixed", odd.versions[0].source))
    for name in ("out.csv", "out.jsonl"):
        assert fmdesk.verify(odd, failing, "missing", report=name).totals.text.endswith(
            "1 failed, 1 unreadable"
        )
        assert fmdesk.verify("T-1", report=name).ok


def test_an_export_of_cases_is_not_taken_for_a_report():
    with pytest.raises(fmdesk.FmdeskError, match="--force"):
        library.verify(report="cases.jsonl")


def test_a_file_that_appears_during_the_work_is_kept():
    with pytest.raises(fmdesk.FmdeskError, match="--force"):
        fmdesk.verify("T-1", report="out.csv", each=lambda _: Path("out.csv").write_text("mine"))
    assert Path("out.csv").read_text() == "mine"


def test_a_case_can_be_written_into_the_empty_working_directory(monkeypatch):
    Path("empty").mkdir(0o750)
    monkeypatch.chdir("empty")
    before = os.stat(".")
    for _ in range(2):
        fmdesk.export("T-1", output=".")
    assert sorted(os.listdir()) == ["broken.py", "case.json", "fixed.py"]
    assert os.stat("../empty")[:2] == before[:2]
    with pytest.raises(fmdesk.FmdeskError, match="in the way"):
        fmdesk.export("T-2", output=".", force=True)


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_a_link_stays_a_link_and_a_new_file_has_the_usual_mode():
    Path("real.json").write_text("mine")
    Path("link.json").symlink_to("real.json")
    fmdesk.export("T-1", output="link.json", force=True)
    assert Path("link.json").is_symlink() and fmdesk.load("real.json").id == "T-1"
    fresh = fmdesk.export("T-1", output="fresh.json").path
    assert stat.S_IMODE(fresh.stat().st_mode) == stat.S_IMODE(Path("old.py").stat().st_mode)
