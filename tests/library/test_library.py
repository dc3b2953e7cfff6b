import contextlib
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
import zlib
from dataclasses import replace
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fmdesk.formats.record import record_from_case
from fmdesk.library import adding
from fmdesk.library.catalogue import FAILED, OK, UNVERIFIED, Catalogue, Query
from fmdesk.library.index import Conflict, DamagedLibrary, find_case, library_path, open_library
from fmdesk.library.rebuild import Rebuilding
from fmdesk.library.split import split
from fmdesk.library.verdicts import verify_and_remember
from fmdesk.model.errors import InputError
from fmdesk.storage.case_store import DONE, NEW, NOTES, REPAIR, REPAIRED, STARTED, CaseStore, all_progress
from tests.support import ROOT, doubling, make_case, script, write_lines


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
        pytest.param(f"{'spike ' * 50} halving", [], id="many words"),
        pytest.param(" ".join(map(str, range(5000))), [], id="a pasted page"),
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


def rebuilt():
    rebuilding = Rebuilding()
    list(rebuilding.run())
    return rebuilding


@pytest.fixture
def packed(tmp_path):
    """The stored copies of a library whose file of cases is gone. Some copies take several pages."""
    noise = [Random(n).randbytes(n % 5 * 1500).hex() for n in range(40)]
    cases = [doubling(f"L-{n}", extra={"noise": text}) for n, text in enumerate(noise)]
    add(export := write_lines(tmp_path / "gone.jsonl", cases))
    export.unlink()
    with contextlib.closing(sqlite3.connect(library_path())) as database:
        return dict(database.execute("SELECT id, record FROM records"))


def survivors(packed, data):
    """The cases of which every stretch is still in the file, but for those that straddle two pages."""
    whole = library_path().read_bytes()

    def is_left(blob):
        stretches = [blob[-16:], *(blob[at : at + 16] for at in range(0, len(blob) - 16, 200))]
        return all(one in data or one not in whole for one in stretches)

    return {name for name, blob in packed.items() if is_left(blob)}


DAMAGES = {
    "one page cut": lambda data: data[:-4096],
    "cut within a page": lambda data: data[:-5000],
    "cut in half": lambda data: data[: len(data) // 8192 * 4096],
    "cut to its first page": lambda data: data[:4096],
    "emptied": lambda data: b"",
    "header wiped": lambda data: bytes(4096) + data[4096:],
    "root of the records wiped": lambda data: data[:4096] + bytes(4096) + data[8192:],
    "middle wiped": lambda data: data[:81920] + bytes(16384) + data[98304:],
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_rescue_saves_every_copy_that_is_left_and_counts_the_rest(packed, damage):
    data = DAMAGES[damage](library_path().read_bytes())
    left = survivors(packed, data)
    library_path().write_bytes(data)
    rebuilding = rebuilt()
    assert set(ids()) == left
    assert (rebuilding.cases, rebuilding.lost) == (
        len(left),
        40 - len(left),
    )
    assert not left & set(rebuilding.lost_ids)
    assert rebuilding.set_aside.read_bytes() == data
    assert rebuilt().lost == 0


@pytest.mark.parametrize(
    ("pages", "said"),
    [
        ([], "An unknown number of cases were lost"),
        ([0, 1, None, 3], "Up to 40 cases were lost."),
        ([0, 1, 2], "40 cases were lost (L-0, L-1, L-10"),
    ],
)
def test_without_a_noted_size_a_rescue_says_what_it_can_tell(packed, home, pages, said):
    (home / "sources.json").unlink()
    data = library_path().read_bytes()
    library_path().write_bytes(b"".join(bytes(4096) if n is None else data[4096 * n :][:4096] for n in pages))
    rebuilding = rebuilt()
    assert (said in rebuilding.sentence, rebuilding.lost == 0) == (True, False)


def test_an_emptied_file_is_damage_and_not_an_empty_library(export):
    add(export)
    library_path().write_bytes(b"")
    for action in (ids, lambda: add(export), lambda: find_case("A-1")):
        with pytest.raises(DamagedLibrary, match="empty"):
            action()
    assert (rebuilt().lost == 0, len(ids())) == (True, 3)


def test_a_rescue_keeps_verdicts_replacements_and_removals(export, tmp_path, context):
    add(export)
    newer = replace(CASES[1], contract="Rewritten")
    add(write_lines(tmp_path / "newer.jsonl", [newer]), replace=True)
    list(verify_and_remember(context, [1], None))
    with open_library(writing=True) as library:
        library.remove([library.number_of("B-2")])
    damage_a_copy("A-10")
    assert rebuilt().lost == 0
    assert (ids(), ids(verification=OK), find_case("A-10")) == (["A-1", "A-10"], ["A-1"], newer)


def test_adding_the_folder_round_the_data_folder_takes_only_cases(home):
    add(write_lines(home.parent / "export.jsonl", CASES))
    keep(CASES[0], REPAIR, {"local": CASES[0].best.source})
    assert add(home.parent) == adding.Tally(unchanged=3)


def test_verifying_one_variant_keeps_what_is_known_of_the_others(tmp_path, context):
    sources = (script(f"def solve(x): return {body}", "check('a', solve(N), N)") for body in ("0", "x % 4"))
    add(write_lines(tmp_path / "export.jsonl", [make_case(next(sources), fixed=next(sources))]))

    def known_after(variant):
        list(verify_and_remember(context, [1], variant))
        with open_library() as library:
            return sorted(library.catalogue.rows([1])[0].problems.splitlines())

    both = [f"fixed, variant {variant}: the repair fails a" for variant in (4, 5)]
    assert [known_after(variant) for variant in (None, "4", "5", None, "4")] == [
        [],
        both[:1],
        both,
        both,
        both,
    ]
    with open_library(writing=True) as library:
        library.catalogue.set_verdict(1, ["fixed, variant 2: two\nlines", "fixed, variant 3: timed out"])
    assert known_after("2") == ["fixed, variant 3: timed out"]


@pytest.mark.parametrize(
    ("title", "typed"),
    [
        ("Łódź", "lodz"),
        ("Lodz", "ŁÓDŹ"),
        ("Tromsø Đakovo", "tromso dakovo"),
        ("Straße", "strasse"),
        ("İstanbul", "istanbul"),
        ("Ελλάδα", "ΕΛΛΑΔΑ"),
        ("हिन्दी पाठ", "हिन्दी"),
        ("\U0001f9eatest of x²", "test x²"),
        ("ﬁle—name", "file-name"),
    ],
)
def test_search_ignores_accents_and_splits_a_query_as_it_does_a_title(tmp_path, title, typed):
    add(write_lines(tmp_path / "export.jsonl", [doubling("R-1", title=title), doubling("R-2")]))
    assert ids(typed) == ids(title) == ["R-1"]


KIN = [
    doubling("K-1", title="Łódź spikes · case 01", extra={"family": "f1"}),
    doubling("K-2", title="Łódź spikes · case 02"),
    doubling("K-3", extra={"family": "f3"}, provenance={"family": "f1"}),
    doubling("K-4", title="Other · case 01", extra={"family": "f4"}),
]


def sets_of_related():
    with open_library() as library:
        numbers = library.numbers()
        sides = split(library.catalogue.kinships(), numbers, 0.25, "0")
    return sides.groups, [name for _, name in sides.test]


def test_a_split_links_cases_by_every_key_and_by_the_stem_of_their_title(tmp_path):
    add(write_lines(tmp_path / "export.jsonl", KIN))
    assert sets_of_related() == (2, ["K-4"])
    assert ids(family="Łódź spikes") == ["K-1", "K-2"]


def test_a_library_of_schema_1_gains_all_of_this_when_it_is_opened(home):
    shutil.copytree(ROOT / "tests" / "storage" / "library-1", home)
    bare = make_case(
        KIN[0].versions[0].source, fixed="def solve(x): return -1", id="K-5", title="Other · case 2"
    )
    with contextlib.closing(sqlite3.connect(library_path())) as database, database:
        for number, case in enumerate([*KIN, bare], 3):
            record = zlib.compress(json.dumps(record_from_case(case)).encode())
            database.execute("INSERT INTO records VALUES (?, ?, '', ?)", (number, case.id, record))
            database.execute("INSERT INTO verdicts VALUES (?, '')", (number,))
    damage_a_copy("S-2")
    assert ids("lodz") == ["K-1", "K-2"]
    assert (ids(verification=UNVERIFIED), ids(verification=FAILED), ids(progress=DONE)) == (
        ["K-5"],
        ["S-2"],
        ["S-1"],
    )
    assert sets_of_related()[0] == 4
