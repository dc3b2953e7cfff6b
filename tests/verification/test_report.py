import csv
import json

import pytest

from fmdesk.model.errors import InputError
from fmdesk.verification.report import Counts, Summary, write_report
from fmdesk.verification.verify import Verdict

OK = Verdict("a.jsonl, line 1", "A", "rings", (), "hashes match", 8)
FAILED = Verdict("a.jsonl, line 2", "B", "Trees", ("one", 'two, "é"'), "no hash", 0)
UNREADABLE = Verdict("a.jsonl, line 3", "", "", ("a.jsonl, line 3: cut",), "", 0, unreadable=True)


def csv_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_summary_counts_by_category():
    summary = Summary()
    for verdict in (FAILED, OK, UNREADABLE, OK):
        summary.add(verdict)
    assert summary.rows() == [
        Counts("(no category)", 0, 0, 1),
        Counts("rings", 2, 0, 0),
        Counts("Trees", 0, 1, 0),
    ]
    assert summary.text == "4 cases: 2 ok, 1 failed, 1 unreadable"


def test_both_forms_hold_every_verdict(tmp_path):
    for name in ("r.jsonl", "r.CSV"):
        write_report(tmp_path / name, iter([OK, FAILED, UNREADABLE]))
    lines = [json.loads(line) for line in (tmp_path / "r.jsonl").read_text().splitlines()]
    rows = csv_rows(tmp_path / "r.CSV")
    assert (
        [one["result"] for one in lines] == [one["result"] for one in rows] == ["ok", "failed", "unreadable"]
    )
    assert (lines[1]["ok"], lines[1]["problems"]) == (False, list(FAILED.problems))
    assert (rows[1]["problems"], rows[1]["where"]) == ('one | two, "é"', FAILED.where)


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        *((start + "1", f"'{start}1") for start in ("=", "+", "-", "@", " =")),
        ("\t=1", r"\t=1"),
        ("\r=1", r"\r=1"),
        ("a\nb\x00\x1b\ud800", r"a\nb\x00\x1b\ud800"),
    ],
)
def test_a_cell_is_never_a_formula_or_a_control_character(tmp_path, text, cell):
    write_report(tmp_path / "r.csv", [Verdict(text, text, text, (text,), "", 0)])
    (row,) = csv_rows(tmp_path / "r.csv")
    assert {row[name] for name in ("where", "id", "category", "problems")} == {cell}


def test_an_interrupted_report_leaves_the_old_one(tmp_path):
    def interrupted():
        yield OK
        raise KeyboardInterrupt

    (tmp_path / "r.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_report(tmp_path / "r.csv", interrupted())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", ["r.txt", "folder.csv", "file/r.csv"])
def test_a_bad_name_is_refused_before_any_work(tmp_path, name):
    (tmp_path / "folder.csv").mkdir()
    (tmp_path / "file").touch()
    verdicts = iter([OK])
    with pytest.raises(InputError, match=name):
        write_report(tmp_path / name, verdicts)
    assert list(verdicts) == [OK]
