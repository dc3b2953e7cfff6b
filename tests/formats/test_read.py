import json
import zipfile

import pytest

from fmdesk.formats.read import read_case
from fmdesk.formats.write import FOLDER, RECORD, ZIP, write_case
from fmdesk.model.errors import InputError
from fmdesk.verification.verify import hash_summary
from tests.support import archive, make_case, script

ORIGINALS = {"FA-87481": 2, "FA-70801": 3, "FA-68296": 2}
SOURCE = script("def solve(x): return x", "check('a', solve(1), 2)")


def refusal(path):
    with pytest.raises(InputError) as caught:
        read_case(path)
    assert str(path) in str(caught.value)
    return str(caught.value).replace(str(path), "")


@pytest.mark.parametrize("name", ORIGINALS)
def test_an_original_is_read_whole(name):
    case = read_case(archive(name))
    assert case.id == name
    assert [version.hash_matches for version in case.versions] == [True] * ORIGINALS[name]
    assert case.withheld == (ORIGINALS[name] == 2)
    assert case.recorded_python == "3.12.14"
    for field in ("title", "category", "contract", "root_cause", "failed_approach", "relevance", "digest"):
        assert getattr(case, field), field


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ORIGINALS)
def test_name_encoding_and_line_ends_do_not_matter(tmp_path, name, encoding):
    path = tmp_path / "saved.zip"
    path.write_text(archive(name).read_text("utf-8"), encoding, newline="\r\n")
    assert read_case(path) == read_case(archive(name))


@pytest.mark.parametrize("name", ORIGINALS)
def test_an_original_cut_anywhere_is_refused(tmp_path, name):
    data, path = archive(name).read_bytes(), tmp_path / "cut.txt"
    for share in range(1, 39):
        path.write_bytes(data[: len(data) * share // 40])
        assert "cut short" in refusal(path)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"hello", "not a case"),
        (b"\x89PNG\r\n\x1a\n\xff", "not a case"),
        (b"caf\xc3\xa9 \xff", "not UTF-8"),
        (b"%PDF-1.7", "a PDF file"),
        (b"[1, 2]", "a record is a JSON object"),
        (b"def solve(x): return x", "--with"),
        (b"def solve(x): return (x", "cut short"),
        (b"PK\x03\x04 no more", "zip is damaged"),
        (b'{"id": ', "cut short"),
        (b'{"id": x}', "not valid JSON"),
        (b"[]", "holds no case"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"name": 1}', "its keys are: name"),
        (b'{"implementations": {}}', "implementations.broken"),
        (b'{"implementations": {"broken": "x"}}', "must be an object"),
        (b'{"implementations": {"broken": {"source": 1}}}', "must be text"),
        (b'{"variant": 1.5, "implementations": {"broken": {"source": "x"}}}', "whole number"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_file_is_named_with_its_cause(tmp_path, data, cause):
    (tmp_path / "bad").write_bytes(data)
    assert cause in refusal(tmp_path / "bad")


@pytest.mark.parametrize("variant", [2, 2.0, "2"])
def test_a_variant_may_be_spelled_as_a_spreadsheet_does(tmp_path, variant):
    record = {"variant": variant, "implementations": {"broken": {"source": SOURCE}}}
    (tmp_path / "case").write_text(json.dumps(record))
    assert repr(read_case(tmp_path / "case").variant) == "2"


def test_a_missing_file_and_an_empty_folder(tmp_path):
    assert "no such file" in refusal(tmp_path / "absent")
    assert "no broken.py" in refusal(tmp_path)


def test_bare_scripts_claim_no_match(tmp_path):
    with zipfile.ZipFile(tmp_path / "bare.zip", "w") as bundle:
        for name in ("broken", "attempt"):
            bundle.writestr(f"inner/{name}.py", SOURCE)
        bundle.writestr("__MACOSX/inner/._broken.py", b"\xff")
        bundle.extractall(tmp_path / "bare")
    case = read_case(tmp_path / "bare.zip")
    assert case == read_case(tmp_path / "bare")
    assert (case.id, case.names, case.withheld) == ("bare", ("broken", "attempt"), False)
    assert hash_summary(case) == (None, "no hash, nothing recorded")


def test_an_edited_bundle_is_noticed(tmp_path):
    folder = tmp_path / "bundle"
    write_case(make_case(SOURCE, SOURCE), folder, "folder")
    (folder / "attempt.py").write_text(SOURCE + "# edited\n")
    assert hash_summary(read_case(folder)) == (False, "hash mismatch: attempt")
    (folder / "attempt.py").unlink()
    assert "attempt.py is missing" in refusal(folder)
    (folder / "case.json").write_text("{")
    assert "case.json: the JSON is cut short" in refusal(folder)


@pytest.mark.parametrize("form", (RECORD, ZIP, FOLDER))
def test_reading_runs_no_code(tmp_path, form):
    source = f"open({json.dumps(str(tmp_path / 'ran'))}, 'w')\n" + SOURCE
    write_case(make_case(source), tmp_path / "case", form)
    assert read_case(tmp_path / "case").best.source == source
    assert not (tmp_path / "ran").exists()


def test_a_table_cell_is_never_evaluated(tmp_path):
    cell = f"open({str(tmp_path / 'ran')!r}, 'w')"
    head, tab, rest = archive("FA-70801").read_text("utf-8").partition("\t`")
    (tmp_path / "page").write_text(head + tab + cell + rest[rest.index("`") :], "utf-8")
    assert read_case(tmp_path / "page").versions[0].observations[0]["actual_text"] == cell
    assert not (tmp_path / "ran").exists()
