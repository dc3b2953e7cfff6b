import json

import pytest

from fmdesk.formats.read import read_case
from fmdesk.formats.write import FOLDER, RECORD, ZIP, write_case
from fmdesk.model.case import Version
from fmdesk.model.errors import InputError
from tests.support import archive, make_case, script, write_record

SOURCE = script("def solve(x): return 'é\u2028\xa0\f'", "check('a', solve(1), 2)")
CASE = make_case(SOURCE, SOURCE, title="Ünïcode", extra={"unknown": [1]})


@pytest.mark.parametrize("form", (RECORD, ZIP, FOLDER))
@pytest.mark.parametrize("name", ["FA-87481", "FA-70801", "FA-68296"])
def test_an_original_reopens_equal(tmp_path, name, form):
    case = read_case(archive(name))
    write_case(case, tmp_path / "out", form)
    assert read_case(tmp_path / "out") == case


@pytest.mark.parametrize("form", (RECORD, ZIP, FOLDER))
@pytest.mark.parametrize("name", ["mine", "fixed"])
def test_odd_text_unknown_fields_and_candidates_survive(tmp_path, form, name):
    case = CASE.with_version(Version.script(name, SOURCE, candidate=True))
    write_case(case, tmp_path / "out", form)
    assert read_case(tmp_path / "out") == case


def test_a_record_loses_no_field(tmp_path):
    write_case(read_case(archive("FA-87481")), tmp_path / "out", "record")
    assert json.loads((tmp_path / "out").read_bytes()) == json.loads(archive("FA-87481").read_bytes())


def test_the_cases_own_file_is_never_changed(tmp_path):
    path = write_record(tmp_path / "case.json", CASE)
    with pytest.raises(InputError, match="own file"):
        write_case(read_case(path), path, "zip")
    assert read_case(path) == CASE


@pytest.mark.parametrize("form", (RECORD, ZIP, FOLDER))
def test_a_failed_write_leaves_things_as_they_were(tmp_path, form):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "notes").write_text("mine")
    with pytest.raises(InputError, match="out: cannot be written"):
        write_case(CASE, tmp_path / "out", form)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["notes", "out"]


def test_the_own_file_is_known_when_the_case_is_a_part_of_it(tmp_path):
    path = write_record(tmp_path / "one, only.json", CASE)
    path.write_text(f"[{path.read_text()}]")
    with pytest.raises(InputError, match="own file"):
        write_case(read_case(tmp_path), path, RECORD)
