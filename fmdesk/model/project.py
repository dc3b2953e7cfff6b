"""A project's files, which of them are its tests, and what a case knows about those tests."""

import hashlib
import importlib.util
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

_TEST_MODULE = re.compile(r"(test_.*|.*_tests?|tests?)\.py")
_TEST_FOLDER = re.compile(r"(unit_?)?tests?|testing|test_?suite|specs?|t")
_ALWAYS_TESTS = ("tests", "testdata", "test_data")
_LONGEST_TITLE, _TITLE_START = 80, 24


class Tree(Mapping[str, str]):
    """All the files of one version. As a mapping it gives their text, and `data` has their exact bytes."""

    def __init__(self, data: Mapping[str, bytes]) -> None:
        self.data = data
        self._texts: dict[str, str] = {}

    def __getitem__(self, name: str) -> str:
        if name not in self._texts:
            data = self.data[name]
            try:
                self._texts[name] = (
                    self._described(name) if b"\0" in data else importlib.util.decode_source(data)
                )
            except (SyntaxError, UnicodeError, LookupError):
                self._texts[name] = self._described(name)
        return self._texts[name]

    def is_binary(self, name: str) -> bool:
        return name in self.data and self[name] == self._described(name)

    def _described(self, name: str) -> str:
        data = self.data[name]
        return f"(a binary file of {len(data):,} bytes, SHA-256 {hashlib.sha256(data).hexdigest()[:12]})\n"

    def __contains__(self, name: object) -> bool:
        return name in self.data

    def __iter__(self) -> Iterator[str]:
        return iter(self.data)

    def __len__(self) -> int:
        return len(self.data)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tree) and (self is other or self.data == other.data)

    @cached_property
    def digest(self) -> str:
        """The SHA-256 of a line for each file, in order of name, as `sha256sum` prints them."""
        lines = (f"{hashlib.sha256(self.data[name]).hexdigest()}  {name}\n" for name in sorted(self.data))
        return hashlib.sha256("".join(lines).encode("utf-8", "surrogatepass")).hexdigest()

    def changed(self, other: "Tree") -> list[str]:
        """The files that differ, or that only one has. Python comes first."""
        names = (one for one in {*self.data, *other.data} if self.data.get(one) != other.data.get(one))
        return sorted(names, key=lambda name: (not name.endswith(".py"), name))

    def with_changes(self, changes: Mapping[str, bytes | None]) -> "Tree":
        """None deletes a file."""
        return Tree({name: data for name, data in {**self.data, **changes}.items() if data is not None})


@dataclass(frozen=True)
class Project:
    """How a project case is tested. Tests are named by pytest's node ids."""

    arguments: tuple[str, ...]
    """For pytest."""
    tests: tuple[str, ...] = ()
    """In the order in which pytest runs them."""
    fail_to_pass: tuple[str, ...] = ()
    pass_to_pass: tuple[str, ...] = ()
    seconds: Mapping[str, float] = field(default_factory=dict)
    """About how long each slow test takes. Under the empty name: collecting them."""

    @cached_property
    def fixtures(self) -> tuple[str, ...]:
        """The tests as they are shown and numbered: those that the fix mends come first."""
        return tuple(dict.fromkeys((*self.fail_to_pass, *self.tests)))

    @cached_property
    def required(self) -> frozenset[str]:
        """The tests that a repair must pass."""
        return frozenset((*self.fail_to_pass, *self.pass_to_pass))

    @cached_property
    def titles(self) -> dict[str, str]:
        """Each test's name, with its class and file only where another test has the same.

        A long one with parameters loses its `test_`, to make room for them.
        A very long one is cut, if its start tells it apart.
        """
        functions = {label: label.partition("[")[0] for label in self.fixtures}
        short = short_names(set(functions.values()), "::")
        titles = {label: short[function] + label[len(function) :] for label, function in functions.items()}
        starts = Counter(one[:_TITLE_START] for one in titles.values())

        def shortened(title: str) -> str:
            if len(title) > _LONGEST_TITLE and starts[title[:_TITLE_START]] == 1:
                return f"{title[:_TITLE_START]}…"
            return title.removeprefix("test_") if "[" in title and len(title) > _TITLE_START else title

        return {label: shortened(title) for label, title in titles.items()}


def short_names(names: Collection[str], separator: str) -> dict[str, str]:
    """The shortest ending of each that no other has."""
    parts = {name: name.split(separator) for name in names}
    endings = {
        name: [separator.join(own[-n:]) for n in range(1, len(own) + 1)] for name, own in parts.items()
    }
    counts = Counter(ending for own in endings.values() for ending in own)
    return {name: next((one for one in own if counts[one] == 1), name) for name, own in endings.items()}


def is_test_module(name: str) -> bool:
    return bool(_TEST_MODULE.fullmatch(name.rpartition("/")[2]))


def is_safe_name(name: str) -> bool:
    """Whether it stays inside the folder that it is written to, on any system."""
    parts = name.split("/")
    return not ({"", ".", ".."} & set(parts) or re.search(r"[\\\0\ud800-\udfff]|^\w:", name))


def source_files(names: Collection[str], arguments: Sequence[str]) -> set[str]:
    """Those that belong to a version: modules, and whatever else lies in a package.

    The rest are tests, their data and their settings, which all versions share.
    """
    named = {one.partition("::")[0] for one in arguments if "--doctest-modules" not in arguments}
    with_tests = {
        folder for name in names if name.rpartition("/")[2].startswith("test_") for folder in _folders(name)
    }

    def is_for_tests(folder: str) -> bool:
        own = folder.rpartition("/")[2].lower()
        is_package = f"{folder}/__init__.py" in names
        is_likely = folder in with_tests or (own == "test" and not ("/" in folder and is_package))
        return own in _ALWAYS_TESTS or (is_likely and bool(_TEST_FOLDER.fullmatch(own)))

    def is_source(name: str) -> bool:
        folders = _folders(name)
        if name in named or is_test_module(name) or name.rpartition("/")[2] == "conftest.py":
            return False
        in_package = any(f"{folder}/__init__.py" in names for folder in folders)
        return (in_package or name.endswith(".py")) and not any(map(is_for_tests, folders))

    return set(filter(is_source, names))


def import_folders(sources: Collection[str]) -> list[str]:
    """Where the project's modules are imported from. The empty name is its root."""
    packages = {name.rpartition("/")[0] for name in sources if name.endswith("/__init__.py")}
    holders = {package.rpartition("/")[0] for package in packages} - packages
    holders |= {"src"} & {name.partition("/")[0] for name in sources}
    likely = (
        folder
        for folder in sorted(holders - packages - {""})
        if folder.rpartition("/")[2] in ("src", "lib", "python", "source", "packages")
        or f"{folder}/setup.py" in sources
    )
    return ["", *(one for one in likely if one.partition("/")[0] not in ("docs", "doc", "examples"))]


def _folders(name: str) -> list[str]:
    return [name[:at] for at, character in enumerate(name) if character == "/"]
