"""What a child is told about the version that it is to run, and how a candidate meets the case's harness."""

import ast
import builtins
import contextlib
import functools
import re
import threading
from collections import Counter
from typing import NamedTuple

from fmdesk.child.names import nodes_in
from fmdesk.child.split import CHECK, ENTRY, VARIANT, Split, Statement
from fmdesk.child.wire import Message
from fmdesk.model.case import BROKEN, Case, Version
from fmdesk.model.errors import InputError
from fmdesk.runner.syntax import split_source

_SHARES_STATE = re.compile(
    r"\b(patch|seed|setstate|[gs]etcontext|localcontext|redirect_std\w+|catch_warnings|assert(Logs|Warns)"
    rf"|setrecursionlimit|environ|modules|tracemalloc|StringIO|addHandler)\b|globals\(\)[.\[]|\b{ENTRY}\.\w"
)
"""What a harness may set or look at, which a subject in another process would miss."""
_TESTS_IDENTITY = re.compile(r"[\w)\]] is (?!(not )?(None|True|False)\b)(not )?\w+[(\[,)]")
_splitting = threading.RLock()
PRYING = re.compile(
    "globals|eval|exec|importlib|builtins|modules|gc|ctypes|inspect|linecache|traceback|mock|settrace"
    "|setprofile|_getframe|_current_frames|f_(back|globals|locals)|(tb|gi|cr)_frame"
    "|__(import|builtins|main|globals|closure|code|self|subclasses|eq|ne|fmdesk.*|harness.*)__"
)
"""The ways to the harness's variables, and to its verdict, from inside its process."""


def compiling_seconds(version: Version) -> float:
    return 0.000_01 * len(version.source)


def program(case: Case, version: Version, is_recorded: bool = False) -> Message:
    """The whole of it. A candidate's own checks are dropped there, for those of the broken script."""
    sent: Message = {"files": dict(version.files), "entry": version.entry}
    if version.candidate:
        broken = case.version(BROKEN)
        sent |= {"host": {"source": broken.source, "entry": broken.entry, "wanted": host(case).wanted}}
    elif is_recorded:
        with contextlib.suppress(InputError):
            sent |= {"wanted": host(case).wanted}
    return sent | {"varies": len(case.variants) > 1}


class Host(NamedTuple):
    """The broken script, whose harness judges every candidate."""

    split: Split
    wanted: list[str]
    """The globals that the subject of any of the case's own versions reads. A candidate may read them too."""
    words: frozenset[str]
    """The names that those subjects use."""

    def candidate(self, version: Version) -> Split:
        return _candidate(version.source, version.entry, self.split)

    def shares_state(self) -> bool:
        """Whether the harness reaches the subject other than by calling it, as far as its text shows."""
        split = self.split
        variables = {
            name
            for part in split.subject
            if not (part.defines or part.imports or part.is_constant or _makes_type(part))
            for name in part.names.binds
        }
        variables |= {name for part in split.subject for name in part.names.rebinds}
        own = (
            split.needed
            - set(vars(builtins))
            - {name for part in split.subject if part.imports for name in part.names.binds}
        )
        return any(
            part.names.reads & variables - {ENTRY, VARIANT}
            or (part.names.binds | part.names.rebinds) & own
            or (not part.data and _SHARES_STATE.search(part.text))
            or (part.drives and _TESTS_IDENTITY.search(part.text))
            for part in split.harness
        )

    def runs_code_of(self, version: Version, crossed: frozenset[str]) -> bool:
        """Whether the harness itself would run something that the candidate changes, such as a helper that it
        calls or a method of a result. `crossed` are the types that pass between the two."""
        ours, theirs = self.split, self.candidate(version)
        reached = ({name for part in ours.harness for name in part.names.reads} - {ENTRY, VARIANT}) | crossed
        parts: set[Statement] = set()
        while found := {one for one in ours.subject if one.names.binds & reached and not one.imports} - parts:
            parts |= found
            reached |= {name for part in found for name in part.names.reads} - {VARIANT}
        return not {part.spelling for part in parts} <= {part.spelling for part in theirs.subject}

    def prying(self, version: Version) -> list[str]:
        """What only this candidate uses that could reach the answers or the check."""
        split = self.candidate(version)
        read = {name for part in self.split.harness for name in part.names.reads}
        modules = {name for part in self.split.subject if part.imports for name in part.names.binds}
        relied_on = read & {*vars(builtins), *modules}
        found = set(filter(PRYING.fullmatch, _words(split) - self.words))
        known = {part.spelling for part in self.split.subject}
        for part in (part for part in split.subject if part.spelling not in known and not part.imports):
            found |= (part.names.binds | part.names.rebinds) & relied_on - (
                self.split.subject_names - modules
            )
            for node in nodes_in(part.node):
                is_stored = type(node) is ast.Attribute and type(node.ctx) is ast.Store
                if is_stored and getattr(node.value, "id", "") in relied_on:
                    found.add(ast.unparse(node))
        return sorted(found)


def host(case: Case) -> Host:
    """Raises InputError if the broken script is not Python."""
    case.require_script("this")
    with _splitting:  # Two sides are recorded at once, and would each parse every version.
        return _host(tuple((version.entry, version.source) for version in case.own_versions))


@functools.lru_cache(maxsize=4)
def _host(scripts: tuple[tuple[str, str], ...]) -> Host:
    splits = []
    for entry, source in scripts:
        with contextlib.suppress(InputError):
            splits.append(split_source(source, entry))
    # A function that the versions differ in is under test, even if only the harness calls it.
    texts = Counter(part.text for split in splits for part in split.statements if part.defines)
    changed = [part for split in splits for part in split.harness if part.defines and not part.drives]
    names = {name for part in changed if texts[part.text] < len(splits) for name in part.names.binds}
    wanted = sorted(names.union(*(split.needed for split in splits)) - {CHECK})
    entry, source = scripts[0]
    return Host(split_source(source, entry, wanted), wanted, frozenset().union(*map(_words, splits)))


@functools.lru_cache(maxsize=32)
def _candidate(source: str, entry: str, host: Split) -> Split:
    """Only its subject is wanted, so the fixtures that it has from the host are not parsed again."""
    last = max(
        at
        for at, part in enumerate(host.statements)
        if part.in_subject or not at or CHECK in part.names.binds
    )
    fixtures = "\n".join(["", *host.source.split("\n")[host.statements[last].lines.stop :]])
    return split_source(source.removesuffix(fixtures), entry, host=host)


def _words(split: Split) -> set[str]:
    words: set[str] = set()
    for node in (node for part in split.subject for node in nodes_in(part.node)):
        words.update(getattr(node, field, None) or "" for field in ("id", "attr", "module"))
        if type(node) is ast.alias:
            words.update(node.name.split("."))
        elif type(node) is ast.Call:
            # As in `getattr(sys, "modules")`, or `type("Any", (), {"__eq__": ...})`.
            texts = [part for one in node.args for part in getattr(one, "keys", [one])]
            if getattr(node.func, "id", "") in ("getattr", "setattr", "type"):
                words.update(str(one.value) for one in texts if type(one) is ast.Constant)
    return {part for word in words for part in word.split(".")}


def _makes_type(part: Statement) -> bool:
    return bool(re.match(r"\w+ = (\w+\.)?(namedtuple|NamedTuple|\w*Enum|TypeVar)\(", part.text))
