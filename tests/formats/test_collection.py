import gzip
import json
import os
import pickle
import struct
import sys
import tracemalloc
from itertools import product

import pytest

from fmdesk.formats.bundle import bundle_files
from fmdesk.formats.collection import entries
from fmdesk.formats.limits import MOST_RECORD_BYTES
from fmdesk.formats.read import read_case
from fmdesk.model.errors import ManyCases
from tests.formats.spellings import PACKINGS, lines, outcomes, page_html, page_text, record, shipped, zipped

LAYOUTS = {
    "lines": lambda records: "".join(json.dumps(one) + "\n" for one in records),
    "spaced lines": lambda records: "\n" + "\r\n\r\n".join(map(json.dumps, records)),
    "array": json.dumps,
    "indented array": lambda records: json.dumps(records, indent=2),
    "array by line": lambda records: "[\n" + ",\n".join(map(json.dumps, records)) + "\n]",
    "wrapped": lambda records: json.dumps({"by": [{"name": "]"}], "rows": records, "count": 3}),
    "indented wrapped": lambda records: json.dumps({"about": {"v": 1}, "cases": records}, indent=1),
    "two lists": lambda records: json.dumps({"train": records[:1], "test": records[1:]}),
    "joined": lambda records: "\n".join(json.dumps(one, indent=2) for one in records),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "export"


@pytest.mark.parametrize(
    ("layout", "packing"), [*product(LAYOUTS, ["plain"]), *product(["lines", "array"], PACKINGS)]
)
def test_every_layout_and_packing(path, layout, packing):
    path.write_bytes(PACKINGS[packing](LAYOUTS[layout]([record(name) for name in "ABC"]).encode()))
    found = pickle.loads(pickle.dumps(list(entries(path))))
    assert outcomes(found) == list("ABC")
    assert found[2].load().versions == shipped().versions
    assert found[2].load().origin == found[2].where


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_one_record_is_a_case_and_two_are_many(path, layout, encoding):
    def write(*ids):
        text = LAYOUTS[layout](list(map(record, ids))).replace("\\u00e9", "é")
        path.write_bytes(gzip.compress(text.encode(encoding), 1))

    write("é")
    assert (read_case(path).id, read_case(path).origin) == ("é", str(path))
    write("é", "B")
    with pytest.raises(ManyCases, match="fmdesk library add"):
        read_case(path)


BAD_LINES = [b"oops", b'{"id": "cut', b'{"id": [1, ', b"[1, 2]", b"{}", b'{"a": x}', b"\xff\x81", b"null"]


@pytest.mark.parametrize("bad", BAD_LINES)
@pytest.mark.parametrize(("before", "after"), [("", "ABC"), ("", "A"), ("A", "B"), ("AB", "C"), ("A", "")])
def test_one_bad_line_costs_one_case(path, bad, before, after):
    path.write_bytes(lines(*before) + bad + b"\n" + lines(*after))
    found = outcomes(entries(path))
    error = found.pop(len(before))
    assert found == list(before + after)
    assert error.where == f"{path}, line {len(before) + 1}"


@pytest.mark.parametrize("before", ["", "AB"])
def test_an_overlong_line_costs_one_case(path, before):
    path.write_bytes(lines(*before) + b'{"a": "' + b"x" * MOST_RECORD_BYTES + b'"}\n' + lines("C") + b"?")
    *good, overlong, last, junk = outcomes(entries(path))
    assert (good, last) == (list(before), "C")
    assert str(overlong) == f"{path}, line {len(before) + 1}: the record is larger than 16 MB"
    assert junk.where == f"{path}, line {len(before) + 3}"


def test_a_bad_item_of_an_array_costs_one_case(path):
    path.write_text(f'[{json.dumps(record("A"))},\n7,\n{{"a": x}},\n{json.dumps(record("B"))}]')
    first, number, invalid, last = outcomes(entries(path))
    assert (first, last, number.where) == ("A", "B", f"{path}, record 2")
    assert "record 3: not valid JSON (Expecting value) at line 3" in str(invalid)


@pytest.mark.parametrize("packing", ["plain", "gzip"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_cut_export_gives_its_good_records_and_then_says_so(path, layout, packing):
    ids = [str(number) for number in range(6)]
    records = [record(name) | {"noise": os.urandom(8000).hex()} for name in ids]
    data = PACKINGS[packing](LAYOUTS[layout](records).encode())
    path.write_bytes(data[: len(data) * 3 // 4])
    *good, error = outcomes(entries(path))
    assert good == ids[: len(good)]
    assert len(good) >= 3
    assert "cut short" in error.cause


@pytest.mark.parametrize("layout", ["array", "indented wrapped"])
def test_a_list_cut_between_records_says_so(path, layout):
    path.write_text(LAYOUTS[layout]([record("A"), record("B")]).rstrip("}\n ").removesuffix("]"))
    *good, error = outcomes(entries(path))
    assert (good, "cut short" in error.cause) == (["A", "B"], True)


@pytest.mark.parametrize("layout", ["lines", "array", "wrapped"])
def test_memory_does_not_grow_with_the_export(path, layout):
    path.write_text(LAYOUTS[layout]([record() | {"padding": "x" * 100_000}] * 200))
    tracemalloc.start()
    shares = [entry.share for entry in entries(path)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(shares), shares[-1]) == (200, 1)
    assert shares == sorted(shares)
    assert shares[0] < 0.1
    assert peak < path.stat().st_size / 2


def mixed_files():
    case, bundle = shipped("FD-001"), bundle_files(shipped("FD-003"))
    return {
        "a/deep/record": json.dumps(record("A")),
        **{f"b/{name}": data for name, data in bundle.items()},
        "b/tests/other.json": "{}",
        "c.zip": zipped(bundle_files(shipped("FD-004"))),
        "d.html": page_html(case),
        "d_files/app.js": "function solve() {}",
        "e.md": page_text(shipped()),
        "f.py": case.best.source,
        "g.jsonl.gz": gzip.compress(lines("G1", "G2")),
        "h/broken.py": case.best.source,
        "README.txt": "Some cases.",
        "guide.md": f"[![x](y)](z)\n```python\n{case.best.source}```\n",
        "index.html": "<html><p>Cases</p></html>",
        "mine.py": "def solve(x): return x",
        "picture.png": b"\x89PNG\r\n\x1a\n\0\0\xff",
        "report.docx": zipped({"word/document.xml": "<w/>", "word/data.json": "{}"}),
        ".git/x.json": "{}",
        "__MACOSX/g.json": "{}",
        "x/attempt.py": case.best.source,
        "y.json": "",
        "z.txt": "Not a page.",
    }


@pytest.mark.parametrize("as_zip", [False, True])
def test_a_folder_gives_all_that_looks_like_a_case_in_order(path, as_zip):
    if as_zip:
        path.write_bytes(zipped(dict(reversed(mixed_files().items()))))
    else:
        for name, data in mixed_files().items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    found = list(entries(path))
    *ids, stray, empty, prose = outcomes(found)
    assert ids == ["A", "FD-003", "FD-004", "FD-001", "FD-002", "f", "G1", "G2", "h"]
    assert "attempt.py: it is part of a source bundle that has no broken.py" in str(stray)
    assert (empty.cause, prose.where[-5:]) == ("the file is empty", "z.txt")
    assert [entry.share for entry in found] == sorted(entry.share for entry in found)


@pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")
def test_links_and_pipes_do_not_hang_a_folder(tmp_path):
    (tmp_path / "a.json").write_bytes(lines("A"))
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "lost.json").symlink_to(tmp_path / "nowhere")
    os.mkfifo(tmp_path / "pipe.json")
    case, lost, pipe = outcomes(entries(tmp_path))
    assert (case, lost.cause, pipe.cause) == ("A", "a link that leads nowhere", "not a regular file")
    assert outcomes(entries(tmp_path / "pipe.json"))[0].cause == "the file is empty"


def test_nothing_to_read_is_an_entry_that_says_so(tmp_path):
    assert "no such file" in outcomes(entries(tmp_path / "absent"))[0].cause
    assert "holds no case" in outcomes(entries(tmp_path))[0].cause
    assert "no role is called 'x'" in outcomes(entries(tmp_path, {"x": "y"}))[0].cause


def test_member_names_never_choose_a_path(tmp_path, monkeypatch):
    (inner := tmp_path / "inner").mkdir()
    monkeypatch.chdir(inner)
    names = ("../up.json", str(tmp_path / "absolute.json"), "..\\back.json")
    (inner / "x.zip").write_bytes(zipped(dict.fromkeys(names, lines("A"))))
    assert outcomes(entries(inner / "x.zip")) == ["A"] * 3
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["inner", "x.zip"]


def folder_or_zip(path, files, as_zip):
    if as_zip:
        path.write_bytes(zipped(files))
    for name, data in () if as_zip else files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return outcomes(entries(path))


@pytest.mark.parametrize("as_zip", [False, True])
def test_a_stray_broken_script_hides_no_case_beside_or_below_it(path, as_zip):
    files = {
        "broken.py": shipped("FD-001").versions[0].source,
        "a.json": lines("A"),
        "b.jsonl": lines("B1", "B2"),
        "c.txt": page_text(shipped()),
        "inputs.json": "[[1], [2]]",
        "lone.py": shipped().best.source,
        "notes.txt": "Not a page.",
        **{f"sub/d/{name}": data for name, data in bundle_files(shipped("FD-003")).items()},
        "sub/d/e/e.json": lines("E"),
        "sub/d/mine.py": shipped("FD-003").best.source,
        "sub/f.json": "{}",
        "z.json": '{"id": "cut',
    }
    *ids, empty, cut = folder_or_zip(path, files, as_zip)
    assert ids == ["export", "A", "B1", "B2", "FD-002", "lone", "FD-003", "E"]
    assert (empty.where[-6:], "cut short" in cut.cause) == ("f.json", True)
    with pytest.raises(ManyCases):
        read_case(path)


@pytest.mark.parametrize("name", ["case.json", "median.json"])
def test_the_files_that_a_case_was_made_from_do_not_take_its_place(path, name):
    files = {"broken.py": "def median(x): ...", "fixed.py": "def median(x): 1", name: lines("FD-002")}
    assert folder_or_zip(path, files, as_zip=False) == ["FD-002"]
    assert read_case(path) == shipped()


def test_a_record_of_another_name_belongs_to_the_scripts_that_it_describes(path):
    files = {f"{one.name}.py": one.source for one in shipped().versions} | {"FD-002.json": lines("FD-002")}
    assert folder_or_zip(path, files, as_zip=False) == ["FD-002"]


@pytest.mark.parametrize(
    ("method", "name"), [(9, "Deflate64"), (14, "LZMA"), (93, "Zstandard"), (77, "method 77")]
)
def test_a_compression_that_this_python_lacks_is_named(path, monkeypatch, method, name):
    for module in ("lzma", "compression.zstd"):
        monkeypatch.setitem(sys.modules, module, None)
    data = zipped({"a.json": lines("A")})
    at = data.rindex(b"PK\1\2") + 10
    path.write_bytes(data[:at] + struct.pack("<H", method) + data[at + 2 :])
    (error,) = outcomes(entries(path))
    assert str(error) == f"{path}, a.json: this Python lacks {name} compression; unpack the file first"


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_the_data_folder_is_passed_over_by_any_route_but_for_the_users_own_files(home):
    (home / "cases").mkdir(parents=True)
    for name in ("library.sqlite", "library.sqlite-shm", "settings.json", f"cases/{'0' * 32}.json"):
        (home / name).write_bytes(lines("Never read"))
    (home / "mine.json").write_bytes(lines("A"))
    (home.parent / "soft.json").symlink_to(home / "library.sqlite")
    (home.parent / "hard.json").hardlink_to(home / "library.sqlite-shm")
    assert outcomes(entries(home.parent)) == ["A"]
    assert "keeps its own data" in outcomes(entries(home / "library.sqlite"))[0].cause
