import contextlib
import json
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fmdesk.formats.bundle import bundle_files
from fmdesk.formats.collection import entries_in
from fmdesk.formats.json_stream import pieces
from fmdesk.formats.read import read_case, read_pasted
from fmdesk.formats.record import KINDS, record_from_case
from fmdesk.formats.streams import Stream
from fmdesk.formats.write import FOLDER, RECORD, ZIP, write_case
from fmdesk.model.errors import InputError
from tests.formats.spellings import PACKINGS, outcomes, page_html, page_text, shipped, zipped
from tests.support import make_case, script

SOURCE = script("def solve(x): return x", "check('a', solve(1), 2)")
SMALL = make_case(SOURCE, SOURCE)
MARKS = [
    b'"',
    b"\\",
    b"{",
    b"}",
    b"[",
    b"]",
    b",",
    b"\n",
    b"\r",
    b"\0",
    b"\xa0",
    b"<",
    b"&#",
    b"```\n",
    b"\t",
]
EDITS = st.lists(
    st.tuples(st.integers(0, 10_000), st.integers(0, 30), st.sampled_from(MARKS) | st.binary(max_size=4)),
    min_size=1,
    max_size=4,
)
TRICKY = st.text('"\\{}[],\n')
NAMES = st.sampled_from([*KINDS, "broken", "attempt", "source", "cases", "stage", "observations", "metadata"])


def documents(texts, keys):
    atoms = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | texts
    return st.recursive(atoms, lambda inner: st.lists(inner) | st.dictionaries(keys, inner), max_leaves=12)


@cache
def seeds():
    record = json.dumps(record_from_case(SMALL))
    foreign = json.dumps({"prompt": f"Fix\n```\n{SOURCE}```", "v": [{"stage": "attempt", "code": SOURCE}]})
    texts = [record, f"[{record}, {foreign}]", f'{{"cases": [{record}]}}', SOURCE]
    return [
        *(text.encode() for text in (*texts, page_text(shipped()), page_html(shipped()))),
        *(pack(f"{record}\n{foreign}\n".encode()) for pack in PACKINGS.values()),
        record.encode("utf-16"),
        zipped(bundle_files(SMALL)),
    ]


@settings(max_examples=300)
@given(st.integers(0, 15), EDITS)
def test_damaged_input_raises_only_our_error(seed, edits):
    data = bytearray(seeds()[seed])
    for place, length, inserted in edits:
        start = place * len(data) // 10_000
        data[start : start + length] = inserted
    assert outcomes(entries_in(bytes(data), "damaged"))


@settings(max_examples=60)
@given(st.dictionaries(NAMES, documents(NAMES | st.just(SOURCE), NAMES), max_size=5))
def test_a_record_of_any_shape_is_refused_or_can_be_written_and_read(record):
    case = None
    with contextlib.suppress(InputError):
        case = read_pasted(json.dumps(record))
    if case:
        assert read_pasted(json.dumps(record_from_case(case))) == case


@settings(max_examples=60)
@given(st.lists(documents(TRICKY, TRICKY), min_size=1, max_size=3), st.sampled_from([None, 1]))
def test_an_array_is_cut_where_json_would_cut_it(values, indent):
    records = [{"solve": value} for value in values]
    data = json.dumps(records, indent=indent).encode()
    assert [json.loads(piece.data) for piece in pieces(Stream(iter([data])))] == records


@pytest.mark.parametrize("form", (RECORD, ZIP, FOLDER))
@settings(max_examples=20)
@given(
    st.text(min_size=1),
    st.text(),
    st.dictionaries(
        (st.text() | NAMES).filter(lambda key: key not in KINDS),
        documents(st.text() | st.just(SOURCE), st.text() | NAMES),
        max_size=3,
    ),
)
def test_writing_then_reading_is_the_identity(form, case_id, text, unknown):
    case = make_case(SOURCE + text, SOURCE, id=case_id, title=text, extra=unknown, provenance=unknown)
    case = case.with_version(replace(case.versions[1], extra={"more": unknown}))
    with tempfile.TemporaryDirectory() as folder:
        write_case(case, Path(folder, "out"), form)
        assert read_case(Path(folder, "out")) == case
