import gzip
import json
import os

import pytest

from fmdesk.storage.case_store import NOTES, CaseStore
from fmdesk.storage.settings import Settings
from fmdesk.storage.trust import remember_answer
from tests.support import doubling, write_lines


@pytest.fixture
def export(tmp_path):
    cases = [
        doubling(f"L-{n}", title="Spike" if n < 10 else "Tree", extra={"family": f"f{n // 2}"})
        for n in range(20)
    ]
    return write_lines(tmp_path / "export.jsonl", cases)


def test_add_search_and_use_a_case_by_its_id(fmdesk, export):
    added = fmdesk("library", "add", export, "--json")
    assert (added.code, added.json) == (0, {"added": 20, "unchanged": 0, "rejected": []})
    found = fmdesk("library", "search", "spikes", "--limit", 3, "--json").json
    assert (found["total"], [case["id"] for case in found["cases"]]) == (10, ["L-0", "L-1", "L-2"])
    assert fmdesk("library", "search", "-1", "--family", "f0", "--json").json["total"] == 2
    assert fmdesk("run", "L-7", "--version", "fixed").code == 0
    assert "20 already there" in fmdesk("library", "add", export).out


def test_a_bad_line_costs_one_case_and_is_named(fmdesk, export):
    lines = export.read_text().splitlines()
    lines[4] = lines[4][:50]
    export.write_text("\n".join(lines))
    result = fmdesk("library", "add", export, "--json")
    assert (result.code, result.json["added"]) == (2, 19)
    assert [one["where"] for one in result.json["rejected"]] == [f"{export}, line 5"]
    assert result.err.count("\n") == 1


def test_verify_remembers_and_reports(fmdesk, export, tmp_path):
    fmdesk("library", "add", export)
    result = fmdesk("library", "verify", "--family", "f1", "--report", tmp_path / "r.csv", "--json")
    assert [json.loads(line)["id"] for line in result.out.splitlines()] == ["L-2", "L-3"]
    assert len((tmp_path / "r.csv").read_text().splitlines()) == 3
    assert fmdesk("library", "search", "--verified", "ok", "--json").json["total"] == 2


def test_a_split_is_written_as_it_is_listed_and_not_over_another(fmdesk, export, tmp_path):
    fmdesk("library", "add", export)
    command = ("library", "split", "spike", "--test", 0.4, "--seed", 7, "-o", tmp_path / "out", "--json")
    sides = fmdesk(*command).json
    assert (len(sides["train"]), len(sides["test"])) == (6, 4)
    for name, ids in sides.items():
        lines = (tmp_path / "out" / f"{name}.jsonl").read_text().splitlines()
        assert [json.loads(line)["id"] for line in lines] == ids
    assert "--force" in fmdesk(*command, "--test", 0.6).err


def test_an_export_holds_what_was_added(fmdesk, export, tmp_path):
    fmdesk("library", "add", export)
    assert fmdesk("library", "export", "-o", tmp_path / "all.jsonl.gz").code == 0
    assert gzip.decompress((tmp_path / "all.jsonl.gz").read_bytes()) == export.read_bytes()


def test_remove_is_all_or_nothing(fmdesk, export):
    fmdesk("library", "add", export)
    assert fmdesk("library", "remove", "L-1", "nope").code == 2
    assert fmdesk("library", "remove", "L-1", "L-2", "--json").json == {"removed": 2}
    assert fmdesk("library", "rebuild", "--json").json == {
        "cases": 18,
        "set_aside": None,
        "lost": 0,
        "lost_ids": [],
    }
    assert fmdesk("show", "L-1").code == 2


def test_no_output_replaces_a_file_of_the_data_folder(fmdesk, export, home):
    fmdesk("library", "add", export)
    store, settings = CaseStore(doubling("L-0")), Settings()
    store.set_texts(NOTES, {"text": "mine"})
    settings.set("zoom", 2)
    for one in (store, settings):
        one.save()
    remember_answer(doubling("L-0"), True)
    kept = {path: path.read_bytes() for path in home.rglob("*.*")}
    for path in kept:
        for command in (("library", "export"), ("export", "L-0", "--format", "record")):
            result = fmdesk(*command, "-o", path, "--force")
            assert result.code == 2 and str(path) in result.err
    assert {path: path.read_bytes() for path in kept} == kept
    assert fmdesk("library", "export", "-o", home / "mine.jsonl").code == 0


def test_a_report_never_replaces_an_export(fmdesk, export, tmp_path):
    fmdesk("library", "add", export)
    before = export.read_bytes()
    assert fmdesk("library", "verify", "L-10", "--report", export).code == 2
    assert export.read_bytes() == before
    for _ in range(2):
        assert fmdesk("library", "verify", "L-10", "--report", tmp_path / "report.jsonl").code == 0


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes")
def test_a_pipe_is_neither_replaced_nor_remembered_as_a_source(fmdesk, home, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.json")
    assert fmdesk("export", "FD-001", "-o", pipe, "--force").code == 2 and pipe.is_fifo()
    fmdesk("library", "add", pipe)
    assert json.loads((home / "sources.json").read_text())["sources"] == {}
