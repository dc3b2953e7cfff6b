"""A project case as a bundle, a record and an entry of the library."""

import json
import shutil
import zipfile

import pytest

import fmdesk
from fmdesk.formats import project
from tests.projects.repositories import BEFORE, FIX, MOVED, imported
from tests.support import ROOT

ODD = {
    ".hidden/note": b"kept",
    "tests/data/broken.py": b"# -*- coding: latin-1 -*-\r\nx = '\xe9'",
    "tests/data/case.json": b'{"implementations": {"broken": {"source": "def solve(): pass"}}}',
    "tests/data/plan \xe9.png": bytes(range(256)),
    "src/shapes/old.py": b"",
}


@pytest.fixture
def made(tmp_path):
    return imported(tmp_path, BEFORE | ODD, FIX | {"src/shapes/old.py": None, "src/shapes/new.bin": b"\xff"})


@pytest.mark.parametrize("name", ["again.zip", "again.json", "again"])
def test_every_form_keeps_every_byte(made, tmp_path, name):
    fmdesk.export(made.path, output=tmp_path / name)
    fmdesk.export(made.path, output=tmp_path / name)  # The same content is not in the way.
    case = fmdesk.load(tmp_path / name)
    assert case == made.case and all(one.hash_matches for one in case.versions)
    assert ODD.items() <= case.version("broken").tree.data.items()
    assert "src/shapes/old.py" not in case.version("fixed").files


def test_a_bundle_that_was_unpacked_and_packed_again(made, tmp_path):
    shutil.unpack_archive(made.path, tmp_path / "outer" / "bug")
    assert fmdesk.load(shutil.make_archive(tmp_path / "repacked", "zip", tmp_path / "outer")) == made.case


def test_it_goes_into_the_library_and_is_verified(made, tmp_path):
    fmdesk.library.add(made.path)
    made.path.unlink()
    assert fmdesk.load(made.case.id) == made.case
    assert [one["id"] for one in fmdesk.library.search("ring").to_json()["cases"]] == [made.case.id]
    assert fmdesk.library.verify().exit_code == 0
    fmdesk.library.export(output=tmp_path / "all.jsonl")
    assert fmdesk.load(tmp_path / "all.jsonl") == made.case


def test_an_edited_bundle_is_not_verified(made, tmp_path):
    shutil.unpack_archive(made.path, folder := tmp_path / "bug")
    shutil.copy(folder / "broken/src/shapes/pairs.py", folder / "fixed/src/shapes/pairs.py")
    said = json.dumps(fmdesk.verify(folder).to_json())
    assert "SHA-256" in said and "the repair fails tests/test_area.py::test_moved" in said


def test_an_export_without_the_repair_holds_none_of_it(made, tmp_path):
    fmdesk.export(made.path, output=tmp_path / "open.json", version="broken")
    text = (tmp_path / "open.json").read_text()
    assert "ring[:1]" not in text and "Close the ring" not in text.replace(made.case.title, "", 1)
    assert [one.passed for one in fmdesk.run(tmp_path / "open.json").runs[0].outcomes] == [False, True]


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    record = json.loads(files[project.RECORD_NAME])
    change(record[project.KEY], files)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (files | {project.RECORD_NAME: json.dumps(record)}).items():
            archive.writestr(name, data)
    return path


def test_a_damaged_bundle_is_refused_by_name(made, tmp_path, monkeypatch):
    for change, said in [
        (lambda fields, files: files.pop("shared/tests/test_area.py"), "test_area.py: it is missing"),
        (lambda fields, files: fields["files"].append("../up.py"), "cannot be the name of a file"),
        (lambda fields, files: fields["files"].append("/etc/name"), "cannot be the name of a file"),
        (lambda fields, files: fields.update(format=2), "newer fmdesk"),
        (lambda fields, files: fields.update(tests=[]), "must name every test"),
        (lambda fields, files: fields.update(arguments="-x"), "must be a list"),
    ]:
        with pytest.raises(fmdesk.FmdeskError, match=f"bad.zip: .*{said}"):
            fmdesk.load(rewritten(shutil.copy(made.path, tmp_path / "bad.zip"), change))
    monkeypatch.setattr(project, "MOST_PROJECT_FILES", 3)
    with pytest.raises(fmdesk.FmdeskError, match="more than 3 files"):
        fmdesk.load(made.path)


def test_a_link_in_a_bundles_folder_does_not_bring_in_the_users_files(made, tmp_path):
    shutil.unpack_archive(made.path, folder := tmp_path / "bug")
    (tmp_path / "private").write_text("hush")
    (note := folder / "shared/.hidden/note").unlink()
    note.symlink_to(tmp_path / "private")
    with pytest.raises(fmdesk.FmdeskError, match="leads out of the bundle"):
        fmdesk.load(folder)


@pytest.mark.parametrize("name", ["bug.zip", "bug.json"])
def test_a_stored_case_of_format_1_opens_and_verifies(name):
    path = ROOT / "tests" / "storage" / "project-1" / name
    assert fmdesk.load(path).project.fail_to_pass == (MOVED,)
    assert fmdesk.verify(path).ok
