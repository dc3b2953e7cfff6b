"""A fuzz target for each reader: `seeds` gives good inputs, and `run` reads one as the application does."""

import contextlib
import json
import tempfile
from collections import Counter
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from fmdesk.authoring.quixbugs_tests import read_tests
from fmdesk.diff.patch import patched
from fmdesk.formats.arguments import arguments_text, parse_arguments
from fmdesk.formats.bundle import bundle_files
from fmdesk.formats.collection import entries_in
from fmdesk.formats.read import read_pasted
from fmdesk.formats.record import record_from_case
from fmdesk.formats.rings import read_rings
from fmdesk.model.errors import FmdeskError
from fmdesk.model.outcome import Argument
from fmdesk.runner.decode import from_python
from fmdesk.runner.encode import packed_call
from fmdesk.storage.case_store import NOTES, CaseStore, progress_of
from fmdesk.storage.store import read_store
from fmdesk.values.plain import strict_json, to_json
from tests.authoring import lookalike
from tests.formats.spellings import CODE_MARKUPS, PACKINGS, SPELLINGS, page_html, page_text, shipped, zipped
from tests.support import ROOT, make_case, script

STORED = ROOT / "tests" / "storage" / "format-1"
SOURCE = script("def solve(x):\n    return x", "check('a', solve(1), 2)", report="")
SMALL = make_case(SOURCE, SOURCE)
LIKE = (Argument("a", from_python([Path(), range(3), FmdeskError(1), frozenset(), Counter()]), keyword=True),)
ARGUMENTS = """\
a = [1, -2.5, 'x', b'y', None, (3j,), {1: {2}}, nan, range(0, 3), frozenset({1})]
b = Counter({Fraction(1, 3): 2})
c = FmdeskError(args=(Decimal('1.5'),))
"""
RINGS = (
    "[[0, 0], [4, 0.5], [4, 4, 1]]",
    "SRID=4326;MULTIPOLYGON Z (((0 0 1, 4e1 0 1, -4.5 4 1), (1 1, 2 2, 1 2)))",
    '{"features": [{"geometry": {"geometries": [{"coordinates": [[[0, 0], [4, 0], [4, 4]]]}]}}]}',
)


class Target(NamedTuple):
    seeds: Callable[[], list[str | bytes]]
    run: Callable[[bytes], object]


def text(data):
    return data.decode(errors="replace")


def read_all(data):
    for entry in entries_in(data, "fuzzed"):
        with contextlib.suppress(FmdeskError):
            strict_json(record_from_case(entry.load()))


def brief_case():
    """Small, so that a change is likely to land on something that matters."""
    record = record_from_case(shipped())
    for entry in record["implementations"].values():
        entry["source"] = SOURCE
    return read_pasted(json.dumps(_abridged(record)))


def _abridged(part):
    if isinstance(part, dict):
        return {key: _abridged(value) for key, value in part.items()}
    if isinstance(part, list):
        return list(map(_abridged, part[:2]))
    return part[:64] if isinstance(part, str) and part != SOURCE else part


def records():
    return [json.dumps(record_from_case(case)) for case in (SMALL, brief_case())]


def pages():
    page = page_text(brief_case())
    return [page, *(spell(page) for spell in SPELLINGS.values())]


def collections():
    record = records()[0]
    foreign = json.dumps({"prompt": f"Fix\n```\n{SOURCE}```", "v": [{"stage": "attempt", "code": SOURCE}]})
    flat = json.dumps({"task_id": 3, "buggy_code": SOURCE, "failed_fix": SOURCE, "checks": [{"passed": 1}]})
    lines = f"{record}\n{foreign}\n{flat}\n".encode()
    whole = [f"[{record}, {foreign}]", f'{{"cases": [{flat}, {flat}]}}', foreign, flat]
    return [*whole, lines.decode().encode("utf-16"), *(pack(lines) for pack in PACKINGS.values())]


def bundles():
    files = bundle_files(brief_case())
    nested = {f"{folder}/{name}": data for folder in "ab" for name, data in bundle_files(SMALL).items()}
    listed = [json.dumps([[name, text(data)] for name, data in one.items()]) for one in (files, nested)]
    return [*listed, zipped(files, 0), zipped(nested), zipped({"inner.zip": zipped(files)}, 0)]


def read_bundle(data):
    """A list of names and texts is zipped first, since a checksum stops most changes to a zip itself."""
    with contextlib.suppress(ValueError, TypeError, AttributeError, LookupError, RecursionError):
        data = zipped({name: content.encode() for name, content in json.loads(data)}, 0)
    read_all(data)


def read_clipboard(data):
    read_pasted(*text(data).split("\f", 1))


def read_arguments(data):
    call = parse_arguments(text(data), LIKE)
    strict_json([to_json(part.value) for part in call])
    packed_call(call, 1, False)
    arguments_text(call)


def read_stored(data):
    store = CaseStore(SMALL)
    store.path.parent.mkdir(parents=True, exist_ok=True)
    store.path.write_bytes(data)
    progress_of(read_store(store.path))
    store.texts(NOTES)
    for fixture in store.fixtures():
        strict_json([to_json(part.value) for part in fixture.call])
        packed_call(fixture.call, 1, False)
        arguments_text(fixture.call)


@cache
def _checkout():
    folder = tempfile.TemporaryDirectory()
    lookalike.checkout(Path(folder.name))
    return folder


def quixbugs_tests():
    rows = ["\n".join(map(json.dumps, rows)) for _, _, rows in lookalike.PROGRAMS.values() if rows]
    return [*lookalike.TESTS.values(), *(f"assert x == pytest.approx(y, abs=z[-1])\f{one}" for one in rows)]


def read_quixbugs(data):
    folder = Path(_checkout().name)
    module, _, rows = data.partition(b"\f")
    (folder / "python_testcases" / "test_fuzzed.py").write_bytes(module)
    path = folder / "json_testcases" / "fuzzed.json"
    path.write_bytes(rows) if rows else path.unlink(missing_ok=True)
    read_tests(folder, "fuzzed")


TARGETS = {
    "record": Target(lambda: [*records(), (STORED / "record.json").read_bytes()], read_all),
    "page": Target(pages, read_all),
    "html": Target(lambda: [page_html(brief_case(), code) for code in CODE_MARKUPS], read_all),
    "bundle": Target(bundles, read_bundle),
    "collection": Target(collections, read_all),
    "pasted": Target(
        lambda: [SOURCE, f"```python\n{SOURCE}```", f"{SOURCE}\f<pre>{SOURCE}</pre>"], read_clipboard
    ),
    "rings": Target(lambda: list(RINGS), lambda data: read_rings(text(data))),
    "arguments": Target(lambda: [ARGUMENTS], read_arguments),
    "patch": Target(
        lambda: [
            "--- a\n+++ b\n@@ -5,2 +5,2 @@\n def solve(x):\n-    return x\n+    return 2\n@@\n N = 1\n+y\n"
        ],
        lambda data: patched(SOURCE, text(data), "fuzzed"),
    ),
    "stored": Target(lambda: [path.read_bytes() for path in STORED.glob("cases/*.json")], read_stored),
    "quixbugs": Target(quixbugs_tests, read_quixbugs),
}
