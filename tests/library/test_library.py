import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fmdesk.library import adding
from fmdesk.library.catalogue import FAILED, OK, UNVERIFIED, Catalogue, Query
from fmdesk.library.index import Conflict, DamagedLibrary, find_case, library_path, open_library
from fmdesk.library.rebuild import Rebuilding
from fmdesk.library.split import split
from fmdesk.library.verdicts import verify_and_remember
from fmdesk.model.errors import InputError
from fmdesk.storage.case_store import DONE, NEW, NOTES, REPAIR, REPAIRED, STARTED, CaseStore, all_progress
from tests.support import ROOT, doubling, write_lines


def add(*paths, **how):
    tally = adding.Tally()
    list(adding.add([adding.Source(path, **how) for path in paths], tally))
    return tally


def ids(text="", **filters):
    with open_library() as library:
        numbers = library.catalogue.find(Query(text, **filters), all_progress())
        return [row.id for row in library.catalogue.rows(numbers)]


def damage_a_copy(case_id):
    with sqlite3.connect(library_path()) as database:
        database.execute("UPDATE records SET record = x'00' WHERE id = ?", (case_id,))
    database.close()


def keep(case, section, texts):
    store = CaseStore(case)
    store.set_texts(section, texts)
    store.save()
    return store.path


CASES = [
    doubling("A-1", contract="Removes each spike.", category="Rings", extra={"family": "f", "odd": [1]}),
    doubling("A-10", title="Spikes stay · case 01", category="Rings", repaired=False),
    doubling("B-2", root_cause="Naïve halving, as in A-1", category="Trees", comment="max_depth matters"),
]


@pytest.fixture
def export(tmp_path):
    return write_lines(tmp_path / "export.jsonl", CASES)


def test_an_added_case_comes_back_whole_without_its_file(export):
    assert add(export).added == 3
    export.unlink()
    assert [find_case(case.id.lower()) for case in CASES] == CASES


def test_reading_an_absent_library_creates_nothing(home):
    assert ids() == []
    assert not home.exists()


def test_adding_again_changes_nothing_even_with_keys_in_another_order(export):
    add(export)
    lines = [json.dumps(json.loads(line), sort_keys=True) for line in export.read_text().splitlines()]
    export.write_text("\n".join(lines))
    assert add(export) == adding.Tally(unchanged=3)


def test_other_content_under_one_id_replaces_only_when_asked(export, tmp_path):
    add(export)
    other = write_lines(tmp_path / "other.jsonl", [replace(CASES[0], contract="Rewritten"), doubling("C-1")])
    tally = add(other)
    assert (tally.added, list(map(type, tally.rejected))) == (1, [Conflict])
    assert "export.jsonl, line 1" in tally.rejected[0].cause
    assert find_case("A-1") == CASES[0]
    assert add(other, replace=True).added == 1
    assert (ids("rewritten"), ids("removes")) == (["A-1"], [])


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("spikes", ["A-10", "A-1"]),
        ("spi stay", ["A-10"]),
        ("naive", ["B-2"]),
        ("max_depth", ["B-2"]),
        ("depth_max", []),
        ("a-1", ["A-1", "A-10", "B-2"]),
        ("spike OR halving", []),
        ("name:spike", []),
        ('"spike*', ["A-10", "A-1"]),
        ("*", []),
    ],
)
def test_search(export, text, found):
    add(export)
    assert ids(text) == found


@given(st.text(st.characters() | st.sampled_from('"*:^-+(){} \0\ud800')))
def test_any_text_can_be_stored_and_searched_for(text):
    catalogue = Catalogue.in_memory()
    catalogue.insert(1, doubling("X-1", title=f"{text} zebra", category=text))
    assert catalogue.find(Query(text, category=text), {}) in ([], [1])
    assert catalogue.find(Query("zebra"), {}) == [1]
    catalogue.close()


def test_filters(export, context, tmp_path):
    sound = doubling("W-1")
    wrong = replace(sound, versions=(replace(sound.versions[1], name="broken"), sound.versions[1]))
    add(export, write_lines(tmp_path / "wrong.jsonl", [wrong]))
    assert ids(category="rings") == ["A-1", "A-10"]
    assert (ids(family="f"), ids(family="Spikes stay")) == (["A-1"], ["A-10"])
    assert ids(has_repair=False) == ["A-10"]
    list(verify_and_remember(context, [1, 4], "all"))
    by_result = [ids(verification=one) for one in (OK, FAILED, UNVERIFIED)]
    assert by_result == [["A-1"], ["W-1"], ["A-10", "B-2"]]
    keep(CASES[0], NOTES, {"text": "hm"})
    keep(CASES[1], REPAIR, {"local": "def solve(x): ..."})
    keep(CASES[2], NOTES, {DONE: "yes"})
    by_progress = [ids(progress=one) for one in (NEW, STARTED, REPAIRED, DONE)]
    assert by_progress == [["W-1"], ["A-1"], ["A-10"], ["B-2"]]


def test_an_add_that_is_killed_leaves_a_usable_library_and_resumes(tmp_path):
    export = write_lines(tmp_path / "many.jsonl", (doubling(f"K-{n}") for n in range(6000)))
    command = [sys.executable, "-m", "fmdesk", "library", "add", str(export)]
    with subprocess.Popen(command, cwd=ROOT) as process:
        while not ids() and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(signal.SIGKILL)
    before = len(ids())
    assert 0 < before < 6000
    assert find_case("K-0") == doubling("K-0")
    tally = adding.Tally()
    list(adding.add(adding.known_sources(only_unfinished=True), tally))
    assert tally == adding.Tally(6000 - before, before)
    assert adding.known_sources(only_unfinished=True) == []


def test_two_adds_at_once_add_each_case_once(tmp_path):
    export = write_lines(tmp_path / "many.jsonl", (doubling(f"K-{n}") for n in range(1500)))
    command = [sys.executable, "-m", "fmdesk", "library", "add", str(export), "--json"]
    both = [subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) for _ in range(2)]
    assert sum(json.loads(one.communicate()[0])["added"] for one in both) == len(ids()) == 1500


def test_rebuilding_keeps_verdicts_and_never_touches_the_users_work(export, context):
    add(export)
    export.unlink()
    list(verify_and_remember(context, [1], None))
    note = keep(CASES[0], NOTES, {"text": "mine"})
    before = note.read_bytes(), note.stat().st_mtime_ns
    with sqlite3.connect(library_path()) as database:
        database.execute("DROP TABLE words")
    database.close()
    with pytest.raises(DamagedLibrary, match="library rebuild"):
        ids("spike")
    list(Rebuilding().run())
    assert (ids("spike"), ids(verification=OK)) == (["A-10", "A-1"], ["A-1"])
    assert (note.read_bytes(), note.stat().st_mtime_ns) == before


def test_a_ruined_library_is_set_aside_and_filled_again_from_its_sources(export):
    add(export)
    ruined = b"no database" * 999
    library_path().write_bytes(ruined)
    with pytest.raises(DamagedLibrary):
        add(export)
    rebuilding = Rebuilding()
    list(rebuilding.run())
    assert (rebuilding.cases, rebuilding.set_aside.read_bytes()) == (3, ruined)


def test_one_damaged_copy_costs_only_itself(export):
    add(export)
    export.unlink()
    damage_a_copy("A-10")
    list(Rebuilding().run())
    assert ids() == ["A-1", "B-2"]


def test_a_newer_library_is_refused_untouched(export, home):
    add(export)
    with sqlite3.connect(library_path()) as database:
        database.execute("PRAGMA user_version = 99")
    database.close()
    before = {name: (home / name).read_bytes() for name in os.listdir(home)}
    for action in (ids, lambda: add(export), lambda: list(Rebuilding().run())):
        with pytest.raises(InputError, match="newer fmdesk"):
            action()
    assert {name: (home / name).read_bytes() for name in os.listdir(home)} == before


NAMES = st.sampled_from(["", *"abcdefgh"])


@given(st.lists(st.tuples(NAMES, NAMES), max_size=25), st.floats(0, 1), st.text(max_size=3), st.randoms())
def test_a_split_shares_no_family_or_group_whatever_the_order(pairs, share, seed, random):
    kinships = [(n, f"C-{n}", *pair) for n, pair in enumerate(pairs)]
    sides = split(kinships, range(len(pairs)), share, seed)
    assert sorted(number for number, _ in sides.train + sides.test) == list(range(len(pairs)))
    for kind in (0, 1):
        train, test = ({pairs[number][kind] for number, _ in side} for side in sides[:2])
        assert train & test <= {""}
    random.shuffle(kinships)
    assert split(kinships, range(len(pairs)), share, seed) == sides


def test_a_chain_through_a_case_that_was_not_chosen_still_holds():
    kinships = [(1, "a", "f1", "g1"), (2, "link", "f2", "g1"), (3, "c", "f2", "g2"), (4, "d", "f9", "")]
    for seed in "0123456789":
        assert [(1, "a"), (3, "c")] in split(kinships, [1, 3, 4], 0.5, seed)[:2]


def test_a_split_meets_its_share_and_follows_its_seed():
    kinships = [(n, f"C-{n}", f"f{n // 5}", "") for n in range(1000)]
    first, second = (split(kinships, range(1000), 0.2, seed).test for seed in "12")
    assert len(first) == len(second) == 200
    assert first != second


def test_a_rescue_that_is_stopped_can_be_run_again(export, home):
    add(export)
    damage_a_copy("A-10")
    files, stopped = set(home.iterdir()), Rebuilding().run()
    while next(stopped) != 0.5:
        pass
    stopped.close()
    assert set(home.iterdir()) == files
    list(Rebuilding().run())
    assert sorted(ids()) == ["A-1", "A-10", "B-2"]


def test_a_rescue_keeps_the_order_and_gives_no_old_number_to_another_case(tmp_path):
    add(export := write_lines(tmp_path / "export.jsonl", map(doubling, "DCBA")))
    export.unlink()
    with open_library() as library:
        listed = library.numbers()
    damage_a_copy("D")
    list(Rebuilding().run())
    with open_library(writing=True) as library:
        library.remove(listed)  # As a window would, whose list is from before.
    assert ids() == ["C", "B", "A"]


def test_an_accent_may_be_typed_as_a_mark_of_its_own(tmp_path):
    add(write_lines(tmp_path / "export.jsonl", [doubling("R-1", title="R\xe9sum\xe9")]))
    assert ids("re\u0301sume\u0301") == ["R-1"]


def test_one_lost_store_hides_the_progress_of_no_other():
    stores = [keep(doubling(f"P-{n}"), NOTES, {"text": "mine"}) for n in range(10)]
    for n in range(10):
        stores[0].with_name(f"{n}.json").symlink_to("nowhere")
    assert all_progress() == {path.stem: STARTED for path in stores}


def test_a_store_never_grows_past_what_can_be_read_back():
    keep(CASES[0], NOTES, {"text": "mine"})
    with pytest.raises(InputError, match="64 MB"):
        keep(CASES[0], REPAIR, {"draft": "x" * (64 << 20)})
    assert CaseStore(CASES[0]).texts(NOTES) == {"text": "mine"}
