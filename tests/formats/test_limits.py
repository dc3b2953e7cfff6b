"""Each hostile file is read by a process with little memory and time."""

import bz2
import gzip
import json
import struct
import subprocess
import sys
import zipfile

import pytest

from fmdesk.formats import limits
from tests.formats.spellings import page_text, shipped, zipped
from tests.support import ROOT

MB = 1 << 20
READER = """
import pathlib, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))
resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
from fmdesk.formats.collection import entries
from fmdesk.model.errors import InputError
*_, last = entries(pathlib.Path(sys.argv[1]))
try:
    last.load()
except InputError as error:
    print(error)
"""


def record(source="x", **more):
    return json.dumps({"implementations": {"broken": {"source": source}}} | more).encode()


def bomb(start, filler, megabytes=4000):
    return gzip.compress(start) + gzip.compress(filler * (MB // len(filler))) * megabytes


def claiming(size, data):
    """A zip of one member, whose directory gives another unpacked size."""
    at = data.rindex(b"PK\1\2") + 24
    return data[:at] + struct.pack("<I", size) + data[at + 4 :]


def bzip2_bomb():
    data = zipped({"x.json": bz2.compress(b" " * MB) * 2000}, zipfile.ZIP_STORED)
    at = data.rindex(b"PK\1\2") + 10
    return claiming(1000, data[:at] + struct.pack("<H", zipfile.ZIP_BZIP2) + data[at + 2 :])


def crowded_zip():
    data = zipped({"a": ""})
    start, end = data.index(b"PK\1\2"), data.index(b"PK\5\6")
    directory = data[start:end] * (limits.MOST_ZIP_MEMBERS + 1)
    return (
        data[:start] + directory + data[end : end + 12] + struct.pack("<II", len(directory), start) + b"\0\0"
    )


def page_with(text, before):
    return page_text(shipped()).replace(before, text + before, 1).encode()


HOSTILE = {
    "huge text": (lambda: bomb(b"", b"x"), "larger than 64 MB"),
    "huge string": (lambda: bomb(b'[{"a": "', b"x"), "larger than 16 MB"),
    "endless line": (lambda: bomb(b"{}\n{}\n", b"x"), "128 MB go by without a record"),
    "endless space": (lambda: bomb(b"{}\n{}\n", b" "), "128 MB go by without a record"),
    "endless junk": (lambda: bomb(b"", b"{}\n"), "10,000 records in a row"),
    "endless items": (lambda: bomb(b"[", b"0,"), "10,000 records in a row"),
    "endless keys": (lambda: bomb(b'{"cases": [],', b'"a": 0, '), "10,000 records in a row"),
    "many layers": (
        lambda: gzip.compress(zipped({"a.zip": zipped({"b.zip": zipped({"c": ""})})})),
        "3 times",
    ),
    "deep": (lambda: record(deep=json.loads("[" * 300 + "]" * 300)), "nested too deeply"),
    "very deep": (lambda: b'{"a":' * 100_000, "nested too deeply"),
    "many values": (lambda: b'{"a": [' + b"[]," * 4 * MB + b"0]}", "2,000,000 values"),
    "many fields": (
        lambda: json.dumps({"k" * MB: dict.fromkeys(range(100_001), 0)}).encode(),
        "100,000 fields",
    ),
    "long number": (lambda: b'{"a": ' + b"9" * MB + b"}", "number that is too long"),
    "long source": (lambda: record("x" * (limits.MOST_SOURCE_CHARACTERS + 1)), "4,000,000 characters"),
    "many fixtures": (lambda: record(verification={"broken": {"observations": [{}] * 10_001}}), "10,000"),
    "many versions": (
        lambda: record(implementations={str(name): {"source": "x"} for name in ("broken", *range(100))}),
        "100 versions",
    ),
    "zip ratio": (lambda: claiming(2000 * MB, zipped({"broken.py": "x"})), "500 times its size"),
    "zip that lies": (bzip2_bomb, "larger than it says"),
    "zip members": (crowded_zip, "250,000 members"),
    "long page": (lambda: page_with("\n" * 4 * MB, "Root cause"), "page is longer"),
    "blank page": (lambda: page_with(" " * MB + "\n" * MB + "Exit\n", "Exit 1"), "cut short"),
    "slashes": (lambda: b"FA-1 / a / b\n" + (b"FA-1 / " + b" / " * 5000 + b"/\n") * 100, "cut short"),
    "spaces": (lambda: b"FA-1 / a" + b" " * 3 * MB + b"x", "not a case"),
    "unclosed tags": (lambda: b"<html>" + b'<a b="<!--' * 300_000, "not a case"),
    "many tags": (lambda: b"<html>" + b"<b>" * 2 * MB, "1,000,000 HTML tags"),
    "deep script": (lambda: b"def solve(): " + b"-" * 100_000 + b"1", "not valid Python"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_file_is_refused_in_little_memory_and_time(tmp_path, name):
    make, cause = HOSTILE[name]
    (path := tmp_path / "hostile").write_bytes(make())
    done = subprocess.run(
        [sys.executable, "-c", READER, path], cwd=ROOT, capture_output=True, text=True, timeout=120
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith(str(path))
    assert cause in done.stdout
