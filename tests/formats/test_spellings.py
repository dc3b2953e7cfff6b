import json
import quopri
from dataclasses import replace

import pytest

from fmdesk.formats.bundle import bundle_files
from fmdesk.formats.collection import entries
from fmdesk.formats.read import read_case, read_pasted
from fmdesk.formats.record import record_from_case
from fmdesk.formats.text import read_json, read_python
from fmdesk.model.errors import InputError, ManyCases
from tests.formats.spellings import (
    CODE_MARKUPS,
    SPELLINGS,
    lines,
    page_html,
    page_text,
    record,
    shipped,
    zipped,
)
from tests.support import ROOT, archive, make_case, script

TEXTS = {
    "own record": lambda: json.dumps(record(), indent=2, ensure_ascii=False),
    "own page": lambda: page_text(shipped()),
    **{
        name: lambda name=name: archive(name).read_text("utf-8")
        for name in ("FA-87481", "FA-70801", "FA-68296")
    },
}


def read(tmp_path, data, name="my cases/déjà vu (1).txt"):
    path = tmp_path / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return read_case(path)


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("name", TEXTS)
def test_every_spelling_gives_the_clean_case(tmp_path, name, spelling):
    text = TEXTS[name]()
    case = read(tmp_path, SPELLINGS[spelling](text))
    assert case == read(tmp_path, text)
    assert all(version.hash_matches for version in case.versions)


@pytest.mark.parametrize("path", sorted((ROOT / "cases").glob("*.json")), ids=lambda path: path.stem)
def test_each_shipped_case_survives_as_a_page(tmp_path, path):
    case = read_case(path)
    for page in (page_text(case), page_html(case)):
        found = read(tmp_path, page)
        assert [version.source for version in found.versions] == [version.source for version in case.versions]
        assert (found.id, found.title, found.root_cause) == (case.id, case.title, case.root_cause)


@pytest.mark.parametrize("code", CODE_MARKUPS)
@pytest.mark.parametrize("source", ["own", "FA-70801"])
def test_html_gives_the_same_case_as_text(tmp_path, source, code):
    case = shipped() if source == "own" else read_case(archive(source))
    assert read(tmp_path, page_html(case, code)) == read(tmp_path, page_text(case))


def test_a_page_saved_as_a_single_file(tmp_path):
    head = (
        "Content-Type: multipart/related\n\n------Part\nContent-Transfer-Encoding: quoted-printable\nA: b\n\n"
    )
    body = quopri.encodestring(page_html(shipped()).encode()).decode()
    saved = f"{head}{body}\n------Part\nContent-Type: text/css\n\np {{}}\n".replace("\n", "\r\n")
    assert read(tmp_path, saved) == read(tmp_path, page_text(shipped()))


@pytest.mark.parametrize(("charset", "title"), [("iso-8859-1", "Café €"), ("windows-1251", "Ошибка")])
def test_html_is_read_in_its_declared_encoding(tmp_path, charset, title):
    markup = page_html(replace(shipped(), title=title), charset=charset)
    encoded = markup.encode(charset.replace("iso-8859-1", "cp1252"), "xmlcharrefreplace")
    assert read(tmp_path, encoded).title == title


@pytest.mark.parametrize("write", [page_text, page_html])
def test_a_cut_page_is_refused(tmp_path, write):
    text = write(shipped())
    for length in range(text.index("Root cause"), text.index("Case digest"), 499):
        with pytest.raises(InputError, match="cut short"):
            read(tmp_path, text[:length])


def test_text_above_a_page_may_resemble_it(tmp_path):
    text = page_text(shipped())
    assert read(tmp_path, f"TO-1 / notes / later\n1 / The failure\n{text}") == read(tmp_path, text)


def test_two_pages_are_never_mixed(tmp_path):
    withheld = replace(shipped("FD-001"), versions=shipped("FD-001").versions[:2])
    with pytest.raises(InputError, match="more than one page"):
        read(tmp_path, page_text(withheld) + page_text(shipped()))


def test_a_mending_needs_the_hash_to_agree(tmp_path):
    text = (
        page_text(shipped()).replace("\n    ", "\n\xa0\xa0\xa0\xa0").replace("import json", "import  json", 1)
    )
    broken, attempt, _ = read(tmp_path, text).versions
    assert (broken.hash_matches, "\xa0" in broken.source) == (False, True)
    assert (attempt.hash_matches, "\xa0" in attempt.source) == (True, False)


@pytest.mark.parametrize("spelling", ["crlf", "utf-16", "utf-8-sig", "no-break in windows-1252"])
def test_a_bundle_and_a_lone_script_in_other_spellings(tmp_path, spelling):
    case = shipped()
    files = {name: SPELLINGS[spelling](data.decode()) for name, data in bundle_files(case).items()}
    wrapped = {f"dépôt 1\\inner\\{name.upper()}": data for name, data in files.items()}
    assert read(tmp_path, zipped(wrapped | {"__MACOSX/x/broken.py": b"\xff"})) == case
    lone = read(tmp_path, files["broken.py"], "my bug.py")
    assert (lone.id, lone.names, lone.best.source) == ("my bug", ("broken",), case.versions[0].source)


def test_no_break_spaces_that_are_content_stay(tmp_path):
    source = script('def solve(x):\n    return """\n\xa0\xa0a"""', "check('a', solve(1), 2)")
    assert read(tmp_path, source).best.source == source


def test_the_clipboard_takes_a_page_a_record_or_a_script():
    case, text = shipped(), page_text(shipped())
    page = read_pasted(text)
    assert page.versions[0].hash_matches
    assert read_pasted(text.upper(), page_html(case)) == read_pasted("", page_html(case)) == page
    assert read_pasted(text, "<b>something else</b>") == page
    assert read_pasted(json.dumps(record()), "<pre>{}</pre>") == case
    assert read_pasted(f"```json\n{json.dumps(record())}\n```") == case
    pasted = read_pasted(case.best.source)
    assert pasted.best.source == case.best.source
    assert pasted.id == read_pasted(case.best.source.replace("\n", "\r\n")).id != read_pasted(text).id


@pytest.mark.parametrize(
    ("text", "cause"), [(" ", "no text"), ("hello", "not a case"), ('{"a": ', "cut short")]
)
def test_the_clipboard_is_named_in_errors(text, cause):
    with pytest.raises(InputError, match=f"^The clipboard: .*{cause}"):
        read_pasted(text)


def test_several_pasted_records_are_not_one_case():
    with pytest.raises(ManyCases):
        read_pasted(lines("A", "B").decode())


ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"]
WORDS = "Café “€” naïve"
ACCENTED = make_case(script(f"def solve(x):\n    return {WORDS!r}", "check('a', solve(1), 2)"), id="T-1")
FORMS = {
    "record": lambda case: json.dumps(record_from_case(case), indent=1, ensure_ascii=False),
    "lines": lambda case: json.dumps(record_from_case(case), ensure_ascii=False) + "\n",
    "script": lambda case: case.best.source,
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_each_form_keeps_its_accents_in_each_encoding(tmp_path, encoding, line_end):
    def saved(text):
        return text.replace("\n", line_end).encode(encoding, "xmlcharrefreplace")

    source = ACCENTED.best.source
    for write in FORMS.values():
        assert read(tmp_path, saved(write(ACCENTED))).best.source == source
    assert read(tmp_path, zipped({"broken.py": saved(source)})).best.source == source
    for write in (page_text, page_html):
        assert read(tmp_path, saved(write(replace(shipped(), title=WORDS)))).title == WORDS
    (path := tmp_path / "export").write_bytes(saved(FORMS["lines"](ACCENTED) * 3))
    assert [entry.load() for entry in entries(path)] == [ACCENTED] * 3
    path.write_bytes(saved(json.dumps([WORDS], ensure_ascii=False)))
    assert read_json(path) == [WORDS]


@pytest.mark.parametrize(("coding", "word"), [("cp1251", "Да"), ("shift_jis", "表示"), ("latin-1", "Ã©")])
def test_a_script_is_read_and_written_as_its_coding_line_says(tmp_path, coding, word):
    source = f"# coding: {coding}\n" + script(f"def solve(x): return {word!r}", "check('a', solve(1), 2)")
    (path := tmp_path / "mine.py").write_bytes(source.encode(coding))
    assert read_python(path) == read_case(path).best.source == source
    files = bundle_files(make_case(source))
    assert files["broken.py"] == source.encode(coding)
    for data in (files["broken.py"], source.encode()):
        assert read(tmp_path, zipped(files | {"broken.py": data})).best.source == source


def test_utf8_with_a_damaged_byte_is_not_taken_for_another_encoding(tmp_path):
    with pytest.raises(InputError, match=r"\(1\)\.txt: part of it is not UTF-8"):
        read(tmp_path, FORMS["record"](ACCENTED).encode().replace(b"T-1", b"T\xe9"))
