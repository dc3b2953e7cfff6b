"""Sorts a script's top-level statements into the subject (`solve`, its helpers, imports) and the harness.

Nothing here runs the script, so the application uses it too.
"""

import ast
from collections.abc import Collection

from .data import Data, data_line
from .names import DEFINITIONS, Names, statements_in

ENTRY, CHECK, VARIANT = "solve", "check", "N"

_TYPE_MAKERS = {"Enum", "IntEnum", "StrEnum", "Flag", "IntFlag", "namedtuple", "NamedTuple", "make_dataclass"}
_MOST_REMEMBERED = 500
_known_names: dict[tuple[str, int, int | None], Names] = {}
"""Versions have most of their statements in common."""


class Statement:
    def __init__(self, node: ast.stmt, data: Data | None, lines: list[str]) -> None:
        self.node = node
        self.data = data
        """A long line of data that `node` only stands in for."""
        self.spelling = (
            "\n".join(lines[self.lines.start : self.lines.stop]),
            node.col_offset,
            node.end_col_offset,
        )
        """Its lines and its place in them. Statements that are spelled the same mean the same."""
        self.names = self._names()
        self.in_subject = False
        self.drives = False
        """It calls `check` or `solve`, directly or not."""

    def _names(self) -> Names:
        if self.data:
            names = Names([self.node])
            names.reads |= self.data.reads
            return names
        if len(_known_names) > _MOST_REMEMBERED:
            _known_names.clear()
        return _known_names.get(self.spelling) or _known_names.setdefault(self.spelling, Names([self.node]))

    @property
    def lines(self) -> range:
        """The indexes of its source lines, from 0."""
        first = min(part.lineno for part in (self.node, *getattr(self.node, "decorator_list", ())))
        return range(first - 1, self.node.end_lineno or first)

    @property
    def defines(self) -> bool:
        return isinstance(self.node, DEFINITIONS)

    @property
    def makes_type(self) -> bool:
        node = self.node
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Call):
            return ast.unparse(node.value.func).rpartition(".")[2] in _TYPE_MAKERS
        return isinstance(node, ast.ClassDef)

    @property
    def imports(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def imports_future(self) -> bool:
        return isinstance(self.node, ast.ImportFrom) and self.node.module == "__future__"

    @property
    def sets_variant(self) -> bool:
        node = self.node
        return (
            isinstance(node, ast.Assign | ast.AnnAssign)
            and self.names.binds == {VARIANT}
            and isinstance(node.value, ast.Constant)
            and type(node.value.value) is int
        )

    def provides(self, helpers: set[str]) -> bool:
        """It defines one of these names, assigns `solve`, or sets an attribute such as `solve.cache`."""
        if self.defines:
            return bool(self.names.binds & helpers)
        return ENTRY in self.names.binds or (
            isinstance(self.node, ast.Assign) and ENTRY in self.names.changes
        )


class Split:
    def __init__(
        self, source: str, filename: str, withheld: Collection[str] = (), host: "Split | None" = None
    ) -> None:
        """`withheld` names what the subject may not have, however much it asks.

        `host` is the script whose harness will call this subject from another process.
        """
        self.source = source
        self.statements = _parse(source, filename)
        self._mark_drivers()
        needed = self._mark_subject({CHECK, *withheld, *self._fixture_names()}, self._offered(host))
        self.subject_names = {name for part in self.subject for name in part.names.binds}
        self.harness_names = {name for part in self.harness for name in part.names.binds} - self.subject_names
        rebound = {name for part in self.harness for name in part.names.binds} & self.subject_names & needed
        rebound |= {name for part in self.harness for name in part.names.rebinds} & needed
        exported = {name for part in self.subject for name in part.names.rebinds}
        self.entangled = bool(rebound) or any(exported & part.names.reads for part in self.harness)
        """One side assigns a global that the other reads, so they only work in one namespace."""

    @property
    def subject(self) -> list[Statement]:
        return [part for part in self.statements if part.in_subject]

    @property
    def harness(self) -> list[Statement]:
        return [part for part in self.statements if not part.in_subject]

    def subject_source(self) -> str:
        """The script with the harness blanked out, so that line numbers hold."""
        lines = self.source.split("\n")
        kept = [""] * len(lines)
        shared = {index for part in self.harness for index in part.lines}
        for part in self.subject:
            first = part.lines[0]
            if shared.isdisjoint(part.lines):
                kept[first : part.lines.stop] = lines[first : part.lines.stop]
            else:
                kept[first] += ("; " if kept[first] else "") + ast.unparse(part.node)
        return "\n".join(kept)

    def _mark_drivers(self) -> None:
        """`solve` and the definitions that it leads to are never drivers, even if they call it back."""
        rest, helpers = list(self.statements), {ENTRY}
        while found := [part for part in rest if part.provides(helpers)]:
            rest = [part for part in rest if part not in found]
            helpers |= {name for part in found for name in part.names.reads} - {CHECK}
        driving = {ENTRY, CHECK}
        while found := [part for part in rest if not part.drives and part.names.reads & driving]:
            for part in found:
                part.drives = True
                driving |= part.names.binds if part.defines else set()

    def _fixture_names(self) -> set[str]:
        """Data that the drivers read, and that is set up only after `solve` and `check`."""
        late = self.statements[self._last_anchor() + 1 :]
        looped = {
            name
            for part in self.statements
            if part.drives
            for node in statements_in(part.node)
            if isinstance(node, ast.For)
            for name in Names([node.iter]).reads
        }
        return looped & {
            name for part in late if not (part.defines or part.imports) for name in part.names.binds
        }

    def _offered(self, host: "Split | None") -> list[Statement]:
        """What stands beside `solve` and is no secret, even if the host's harness uses the same name."""
        if host is None:
            return []
        secret = {host._text(part) for part in host.harness if not part.makes_type}
        early = self.statements[: self._last_anchor() + 1]
        return [part for part in early if not part.drives and self._text(part) not in secret]

    def _text(self, part: Statement) -> str:
        return "\n".join(self.source.split("\n")[part.lines.start : part.lines.stop])

    def _last_anchor(self) -> int:
        return max(
            (i for i, part in enumerate(self.statements) if part.names.binds & {ENTRY, CHECK}), default=0
        )

    def _mark_subject(self, withheld: set[str], offered: list[Statement]) -> set[str]:
        running = [i for i, part in enumerate(self.statements) if part.drives and not part.defines]
        first_run = running[0] if running else len(self.statements)
        needed, bound = {ENTRY}, set[str]()
        growing = True
        while growing:
            growing = False
            for index, part in enumerate(self.statements):
                names = part.names
                is_secret = names.binds & withheld and not part.imports and part not in offered
                if part.in_subject or part.drives or is_secret:
                    continue
                if index < first_run:
                    wanted = names.binds & needed or (names.changes & bound and not names.reads & withheld)
                else:
                    wanted = names.binds & (needed - bound)
                # An argument may be of a class that `solve` never names.
                if wanted or part.imports or part.sets_variant or (part.makes_type and part in offered):
                    part.in_subject = growing = True
                    needed |= names.reads
                    bound |= names.binds
        return needed


def _parse(source: str, filename: str) -> list[Statement]:
    """Parse around long lines of data: they take most of the time, and every version has the same ones."""
    lines = source.split("\n")
    data: dict[int, Data] = {}
    for number, line in enumerate(lines, 1):
        found = data_line(line)
        if found and {ENTRY, CHECK}.isdisjoint({found.name, *found.reads}):
            data[number] = found
            lines[number - 1] = f"{found.name} = ()"
    body = ast.parse("\n".join(lines), filename).body
    if not data.keys() <= {node.lineno for node in body}:
        # One of them was part of something larger, such as a string.
        body, data = ast.parse(source, filename).body, {}
    # To the parser, a lone carriage return ends a line too.
    lines = source.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return [Statement(node, data.get(node.lineno), lines) for node in body]
