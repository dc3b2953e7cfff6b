"""No command lets a case's text act on the terminal, a spreadsheet or an SVG, or choose a path."""

import csv
import sys
import zipfile
from xml.etree import ElementTree

import pytest

from tests.awkward import FIXTURES, HUGE, MARKUP, NAME, Page, assert_inert, awkward_case, awkward_source
from tests.support import doubling, write_record

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="no file can have such a name")


@pytest.fixture
def case(tmp_path):
    return write_record(tmp_path / f"{NAME}.json", awkward_case())


@pytest.fixture
def terminal(fmdesk, monkeypatch):
    """Gives all that a command printed. Click strips no escapes, as on a terminal, and adds none."""
    monkeypatch.setattr("click.utils.should_strip_ansi", lambda *_: False)
    monkeypatch.setattr("click.termui.style", lambda text, **_: text)

    def run(*arguments, codes=(0, 1)):
        result = fmdesk(*arguments)
        assert result.code in codes, result.err[:2000]
        assert_inert(result.out + result.err)
        return result.out + result.err

    return run


@pytest.mark.parametrize(
    "command",
    [
        "show",
        "run",
        "run --fixture 1",
        "verify",
        "trace --fixture 2",
        "why --fixture 1",
        "draw --fixture 1",
        "export -o out.zip",
    ],
)
def test_a_command_prints_the_text_as_it_is(terminal, case, command, monkeypatch):
    monkeypatch.chdir(case.parent)
    assert f"{MARKUP}[bold]r[/bold][/no]\\x1b[31m\\u202e\\x00" in terminal(*command.split(), case)
    terminal(*command.split(), case, "--json", *["--force"] * ("-o" in command))


def test_a_candidate_is_named_as_its_file_is(terminal, case, tmp_path):
    candidate = tmp_path / f"{NAME}.py"
    candidate.write_text(awkward_source(False), encoding="utf-8")
    for command in (["diff"], ["run", "--variant", "1"], ["challenge", "--seconds", "0.3"]):
        assert "=<b>&x[red]%s{0}[*]\\x1b" in terminal(*command, case, "--with", candidate)
    assert "tried" in terminal("suggest", case, "--seconds", "0.3")


def test_errors_quote_the_text_as_it_is(terminal, case, tmp_path):
    bundle = tmp_path / "bundle.zip"
    with zipfile.ZipFile(bundle, "w") as archive:
        archive.writestr(f"{NAME}/broken.py", "sound")
    bundle.write_bytes(bundle.read_bytes().replace(b"sound", b"wrong"))
    for arguments in (
        ["show", bundle],
        ["show", NAME],
        ["show", case, NAME],
        ["show", f"--{NAME[1:]}"],
        ["library", NAME],
        ["library", "remove", NAME],
        ["run", case, "--variant", NAME],
        ["run", case, "--timeout", NAME],
        ["export", case, "-o", "x", "--format", NAME],
    ):
        assert "<b>&x[red]%s{0}" in terminal(*arguments, codes=[2])


def test_the_library_lists_finds_and_reports_it(terminal, tmp_path):
    terminal("library", "add", write_record(tmp_path / "case.json", awkward_case(HUGE)), codes=[0])
    assert "[bold]r[/bold]" in terminal("library", "search", "bold")
    assert "1 case" in terminal("library", "search", '"NEAR( a* OR id:')
    terminal("library", "search", NAME + "\udcff", "--category", NAME + "\udcff")
    terminal("library", "split", "-o", tmp_path / "split")
    terminal("library", "export", "-o", tmp_path / "all.jsonl")
    terminal("library", "rebuild")
    terminal("library", "verify", "--variant", "1", "--report", tmp_path / "report.csv")
    with (tmp_path / "report.csv").open(encoding="utf-8", newline="") as file:
        (row,) = csv.DictReader(file)
    assert row["id"].startswith(f"'={MARKUP}") and row["category"].startswith(f"'={MARKUP}")
    for cell in row.values():
        assert_inert(cell)
        assert not cell.startswith("=") and len(cell) < 32_767


def test_an_svg_is_well_formed_and_holds_only_text(terminal, case, tmp_path):
    for fixture in range(3, FIXTURES):
        terminal("draw", case, "--version", "fixed", "--fixture", fixture, "-o", tmp_path / "a.svg")
        root = ElementTree.parse(tmp_path / "a.svg").getroot()
        assert MARKUP in "".join(root.itertext())
        assert_inert("".join(root.itertext()))
        for element in root.iter():
            assert element.tag.rpartition("}")[2] not in ("a", "b", "img", "script")
            assert all(value.startswith("data:") for key, value in element.items() if key.endswith("href"))


def test_the_findings_hold_only_text(terminal, tmp_path):
    case, output = write_record(tmp_path / "case.json", awkward_case(HUGE)), tmp_path / "page.html"
    terminal("report", case, "--fixture", 1, "-o", output, codes=[0])
    page = Page(output)
    page.assert_self_contained()
    assert "<script>1</script>" in page.text and "\\u202e" in page.text
    assert len(page.attributes("img")) == 4 and len(page.text) < 200_000


@pytest.mark.parametrize("case_id", ["../../../escaped", "{root}/escaped", "..\\..\\escaped"])
def test_an_id_never_chooses_where_a_file_is_written(terminal, tmp_path, monkeypatch, case_id):
    inside = tmp_path / "a" / "b" / "c" / "d"
    inside.mkdir(parents=True)
    monkeypatch.chdir(inside)
    monkeypatch.setenv("FMDESK_HOME", str(inside / "home"))
    case = write_record(inside / "case.json", doubling(case_id.format(root=tmp_path)))
    terminal("library", "add", case, codes=[0])
    terminal("library", "split", "-o", "split", codes=[0])
    for name in ("folder", "a.zip", "a.patch"):
        terminal("export", case, "-o", name, codes=[0])
    with zipfile.ZipFile("a.zip") as archive:
        assert not any("escaped" in name for name in archive.namelist())
    assert not any("escaped" in path.name for path in tmp_path.rglob("*"))
