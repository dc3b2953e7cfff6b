"""Releases wrote `format-1/` and `library-1/`. Every later one must open them, so never regenerate them."""

import shutil
from pathlib import Path

import pytest

from fmdesk.formats.read import read_case
from fmdesk.library.adding import Source, known_sources
from fmdesk.library.catalogue import Query
from fmdesk.library.index import find_case, open_library
from fmdesk.repair.local import with_local_repair
from fmdesk.runner.checks import finished_runs
from fmdesk.session.places import last_place
from fmdesk.storage.case_store import DISPUTED, NOTES, REPAIR, CaseStore, all_progress
from fmdesk.storage.settings import Settings
from fmdesk.storage.trust import strangers, was_refused
from fmdesk.values.text import value_text
from fmdesk.verification.verify import problems


@pytest.fixture
def case(home):
    shutil.copytree(Path(__file__).with_name("format-1"), home)
    return read_case(home / "record.json")


def test_the_record(context, case):
    assert (case.title, case.names, case.extra) == ("Doubling", ("broken", "attempt"), {"family": "sample"})
    assert problems(context, case, [1]) == []


def test_the_settings(case):
    settings = Settings()
    assert (settings.get("theme", ""), settings.get("zoom", 0)) == ("dark", 2)
    assert settings.recent_files() == ["record.json"]


def test_what_was_kept_about_the_case(context, case):
    store = CaseStore(case)
    (fixture,) = store.fixtures()
    assert fixture.label == "my input 1"
    assert [(part.name, value_text(part.value), part.keyword) for part in fixture.call] == [
        ("x", "[(1, 2.5), {3}, {'a': Fraction(1, 3)}]", False),
        ("scale", str(2**70), True),
    ]
    assert store.texts("picture") == {"scene": "structure", "variable": "x"}
    assert store.texts(DISPUTED) == {"1:0": "Should be 5"}
    assert store.texts(REPAIR)["draft"] == "def solve(x:\n"
    case = with_local_repair(case)
    assert finished_runs(context, case, [case.version("local")], [1])[0].passed


def test_the_library_with_its_notes_answers_and_last_place(context, home):
    shutil.copytree(Path(__file__).with_name("library-1"), home)
    first, second = find_case("S-1"), find_case("S-2")
    assert (first.extra, problems(context, first, [1])) == ({"family": "f", "unknown": [1]}, [])
    queries = (Query("spike", "Samples", "f", True, "ok", "done"), Query("other", verification="failed"))
    with open_library() as library:
        assert [library.catalogue.find(query, all_progress()) for query in queries] == [[1], [2]]
    assert CaseStore(first).texts(NOTES)["text"] == "Look again"
    assert (strangers(first), len(strangers(second)), was_refused(second)) == ([], 1, True)
    assert known_sources(only_unfinished=True) == [Source(Path("/samples/export.jsonl"), {"broken": "code"})]
    assert last_place()[:4] == (first, "2", "0", "compare")
