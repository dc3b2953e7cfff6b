"""The functions of `fmdesk.library`."""

import gzip
import json
import os

import pytest

import fmdesk
from fmdesk import FmdeskError, library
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


def test_add_search_and_use_a_case_by_its_id(export):
    assert library.add(export).to_json() == {"added": 20, "unchanged": 0, "rejected": []}
    found = library.search("spikes", limit=3)
    assert (found.total, found.ids) == (10, ["L-0", "L-1", "L-2"])
    assert fmdesk.run("L-7", version="fixed").passed
    assert "20 already there" in str(library.add(export))


def test_a_bad_line_costs_one_case_and_is_named(export):
    lines = export.read_text().splitlines()
    lines[4] = lines[4][:50]
    export.write_text("\n".join(lines))
    result = library.add(export)
    assert (result.exit_code, result.added, len(result.complaints)) == (2, 19, 1)
    assert [one["where"] for one in result.to_json()["rejected"]] == [f"{export}, line 5"]


def test_verify_remembers_and_reports(export, tmp_path):
    library.add(export)
    assert [one.id for one in library.verify(family="f1", report=tmp_path / "r.csv").verdicts] == [
        "L-2",
        "L-3",
    ]
    assert len((tmp_path / "r.csv").read_text().splitlines()) == 3
    assert library.search(verified="ok").total == 2


def test_a_split_is_written_as_it_is_listed_and_not_over_another(export, tmp_path):
    library.add(export)
    sides = library.split("spike", test=0.4, seed=7, output=tmp_path / "out")
    assert (len(sides.train), len(sides.test)) == (6, 4)
    with pytest.raises(FmdeskError, match="--force"):
        library.split("spike", test=0.6, seed=7, output=tmp_path / "out")
    for name, ids in sides.to_json().items():
        lines = (tmp_path / "out" / f"{name}.jsonl").read_text().splitlines()
        assert [json.loads(line)["id"] for line in lines] == ids


def test_an_export_holds_what_was_added_under_its_own_name(export, tmp_path):
    library.add(export)
    packed = library.export(output=tmp_path / "all.jsonl.gz").path.read_bytes()
    assert gzip.decompress(packed) == export.read_bytes()
    assert packed[10:20] == b"all.jsonl\0"


def test_remove_is_all_or_nothing(export):
    library.add(export)
    with pytest.raises(FmdeskError, match="nope"):
        library.remove("L-1", "nope")
    assert library.remove(["L-1", "L-2"]).to_json() == {"removed": 2}
    assert library.rebuild().to_json() == {"cases": 18, "set_aside": None, "lost": 0, "lost_ids": []}
    with pytest.raises(FmdeskError, match="L-1"):
        fmdesk.show("L-1")


def test_a_rebuild_that_loses_cases_does_not_succeed(export, home):
    library.add(export)
    export.unlink()
    (home / "library.sqlite").write_bytes(b"")
    result = library.rebuild()
    assert (result.exit_code, result.cases, result.lost) == (2, 0, 20)


def test_no_output_replaces_a_file_of_the_data_folder(export, home):
    library.add(export)
    store, settings = CaseStore(doubling("L-0")), Settings()
    store.set_texts(NOTES, {"text": "mine"})
    settings.set("zoom", 2)
    for one in (store, settings):
        one.save()
    remember_answer(doubling("L-0"), True)
    kept = {path: path.read_bytes() for path in home.rglob("*.*")}
    for path in kept:
        with pytest.raises(FmdeskError, match="its own data"):
            library.export(output=path, force=True)
        with pytest.raises(FmdeskError, match="its own data"):
            fmdesk.export("L-0", format="record", output=path, force=True)
    assert {path: path.read_bytes() for path in kept} == kept
    assert library.export(output=home / "mine.jsonl").cases == 20


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes")
def test_a_pipe_is_neither_replaced_nor_remembered_as_a_source(home, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.json")
    with pytest.raises(FmdeskError, match="not a regular file"):
        fmdesk.export("FD-001", output=pipe, force=True)
    with pytest.raises(FmdeskError, match=r"pipe\.json"):
        library.add(pipe)
    assert pipe.is_fifo() and json.loads((home / "sources.json").read_text())["sources"] == {}
