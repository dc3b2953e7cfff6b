"""Reads revisions and the working tree of a git repository. It changes nothing there."""

import os
import posixpath
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from fmdesk.formats.project import require_size
from fmdesk.formats.text import system_cause
from fmdesk.model.errors import FormatError, InputError
from fmdesk.model.project import is_safe_name

WORKING_TREE = "."
"""In the place of a revision. git allows no branch of this name."""
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
_ELSEWHERE = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_LINK, _SUBMODULE = "120000", "160000"
_CACHES = {"__pycache__", ".pytest_cache", ".hypothesis", ".mypy_cache", ".ruff_cache"}
_COMMIT_FORMAT = "--format=%H%x1f%P%x1f%as%x1f%s%x1f%b"


class Commit(NamedTuple):
    id: str
    parents: list[str]
    date: str
    subject: str
    body: str


@dataclass
class Files:
    data: dict[str, bytes] = field(default_factory=dict)
    untracked: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    """Why, by name."""


class Repository:
    def __init__(self, path: Path) -> None:
        self.where, self._folder = str(path), path
        if not os.path.isdir(path):
            raise InputError(path, "no such folder; give a git repository")
        self.has_working_tree = self._text("rev-parse", "--is-inside-work-tree") == "true"
        self.prefix = self._text("rev-parse", "--show-prefix")
        """Of the folder that was given, below the root."""
        root = "--show-toplevel" if self.has_working_tree else "--absolute-git-dir"
        self.root = self._folder = Path(self._text("rev-parse", root))
        self.name = (self.root.name.removesuffix(".git") or self.root.parent.name) or "project"

    def commit(self, revision: str) -> Commit:
        try:
            return self._log("-1", "--end-of-options", f"{revision}^{{commit}}")[0]
        except (InputError, IndexError) as error:
            raise InputError(self.where, f"it has no commit {revision!r}; `git log` lists them") from error

    def recent_commits(self, count: int) -> list[Commit]:
        """Those that can be imported: neither a merge nor the first."""
        self.commit("HEAD")
        return self._log(f"-{count}", "--min-parents=1", "--max-parents=1", "HEAD")

    def is_shallow(self) -> bool:
        return self._text("rev-parse", "--is-shallow-repository") == "true"

    def tracks(self, name: str) -> bool:
        return bool(self._git("ls-files", "--", name))

    def files(self, revision: str, without: Path | None = None) -> Files:
        """`without` is a file or folder of the working tree that is no part of the project."""
        try:
            return self._working_tree(without) if revision == WORKING_TREE else self._revision(revision)
        except FormatError as error:
            raise InputError(self.where, str(error)) from error

    def _revision(self, revision: str) -> Files:
        files, blobs, size = Files(), [], 0
        for row in self._names("ls-tree", "-r", "-l", "-z", "--full-tree", self.commit(revision).id):
            facts, _, name = row.partition("\t")
            mode, _, blob, length = facts.split()
            if mode == _SUBMODULE or not length.isdecimal():
                files.left_out[name] = "a submodule" if mode == _SUBMODULE else "missing from this clone"
            elif _is_wanted(name, files):
                blobs.append((name, mode, blob))
                require_size(len(blobs), size := size + int(length))
        output = self._git("cat-file", "--batch", given="".join(f"{blob}\n" for *_, blob in blobs).encode())
        links, at = {}, 0
        for name, mode, _ in blobs:
            start = output.index(b"\n", at) + 1
            at = start + int(output[at:start].split()[2]) + 1
            if mode == _LINK:
                links[name] = os.fsdecode(output[start : at - 1])
            else:
                files.data[name] = output[start : at - 1]
        _follow(links, files)
        return files

    def _working_tree(self, without: Path | None) -> Files:
        if not self.has_working_tree:
            raise InputError(
                self.where, "it is bare, and has no working tree; give both --broken and --fixed"
            )
        untracked = self._names("ls-files", "-z", "--others", "--exclude-standard")
        environments = tuple(name.removesuffix("pyvenv.cfg") for name in untracked if "/pyvenv.cfg" in name)
        output = without and Path(os.path.realpath(without))
        untracked = [
            name
            for name in untracked
            if not name.startswith(environments)
            and not (output and (self.root / name).is_relative_to(output))
        ]
        files, links, size = Files(), {}, 0
        for name in dict.fromkeys([*self._names("ls-files", "-z", "--cached"), *untracked]):
            path = self.root / name
            try:
                if os.path.isdir(path) and not os.path.islink(path):
                    files.left_out[name] = "a submodule"
                elif not _is_wanted(name, files) or Path(os.path.realpath(path.parent)) != path.parent:
                    continue
                elif os.path.islink(path):
                    links[name] = os.readlink(path)
                elif os.path.isfile(path):
                    require_size(len(files.data), size := size + os.path.getsize(path))
                    files.data[name] = path.read_bytes()
            except OSError as error:
                raise InputError(path, system_cause(error)) from error
        _follow(links, files)
        files.untracked = [name for name in untracked if name in files.data]
        return files

    def _log(self, *arguments: str) -> list[Commit]:
        output = self._git(
            "log", "-z", "--no-show-signature", "--encoding=UTF-8", _COMMIT_FORMAT, *arguments, "--"
        )
        rows = (row.split("\x1f", 4) for row in output.decode(errors="replace").split("\0") if row)
        return [
            Commit(id, parents.split(), date, subject, body.strip())
            for id, parents, date, subject, body in rows
        ]

    def _names(self, *arguments: str) -> list[str]:
        return [os.fsdecode(name) for name in self._git(*arguments).split(b"\0") if name]

    def _text(self, *arguments: str) -> str:
        return os.fsdecode(self._git(*arguments)).removesuffix("\n")

    def _git(self, *arguments: str, given: bytes = b"") -> bytes:
        """A repository's own settings can name programs for git to start. These commands start none."""
        command = ["git", "-c", "core.fsmonitor=false", "-c", "protocol.allow=never", "-C", str(self._folder)]
        environment = {name: one for name, one in os.environ.items() if name not in _ELSEWHERE} | _ENVIRONMENT
        try:
            done = subprocess.run([*command, *arguments], input=given, capture_output=True, env=environment)
        except OSError as error:
            raise InputError(
                self.where, "git cannot be started; install it, and put it on the PATH"
            ) from error
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ").partition("\n")[0]
            cause = "it is not a git repository" if "not a git repository" in said else f"git says: {said}"
            raise InputError(self.where, cause)
        return done.stdout


def _is_wanted(name: str, files: Files) -> bool:
    if not is_safe_name(name):
        files.left_out[name.encode(errors="replace").decode()] = "a name that not every system can hold"
    return is_safe_name(name) and _CACHES.isdisjoint(name.split("/"))


def _follow(links: Mapping[str, str], files: Files) -> None:
    """A link becomes a copy of what it leads to, if that is in the project."""
    size = sum(map(len, files.data.values()))
    for name, target in links.items():
        source = posixpath.normpath(posixpath.join(posixpath.dirname(name), target))
        inside = [one for one in files.data if one == source or one.startswith(f"{source}/")]
        if not inside:
            files.left_out[name] = "a link to no file of the project"
        for one in inside:
            files.data[name + one.removeprefix(source)] = files.data[one]
            require_size(len(files.data), size := size + len(files.data[one]))
