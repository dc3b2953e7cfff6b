"""Tells a script's subject (`solve`, and all that sets it up) from its harness (`check` and the fixtures).

A script always runs whole. The split only says which part is stepped through, edited, or taken from a
candidate. Nothing here runs the script, so the application uses it too.
"""

import ast
import itertools
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import cached_property

from .data import SHORTEST_LINE, Data, data_line
from .names import DEFINITIONS, Names, nodes_in

ENTRY, CHECK, VARIANT = "solve", "check", "N"
Parser = Callable[[str, str], ast.Module]
"""Takes a source and its file's name, as `ast.parse` does."""
MAY_TEST_IDENTITY = re.compile(r"is(?<!\wis)\b(?!( not)? (None|True|False))|id(?<!\wid)\(")
_MOST_REMEMBERED = 500

_known_names: dict[tuple[str, int, int | None], Names] = {}
"""Versions have most of their statements in common."""


class Statement:
    def __init__(self, node: ast.stmt, data: Data | None, lines: list[str]) -> None:
        self.node = node
        self.data = data
        """A long line of data that `node` only stands in for."""
        decorators = getattr(node, "decorator_list", None)
        first = decorators[0].lineno if decorators else node.lineno
        self.lines = range(first - 1, node.end_lineno or first)
        """The indexes of its source lines, from 0."""
        self.defines = isinstance(node, DEFINITIONS)
        self.imports = isinstance(node, ast.Import | ast.ImportFrom)
        self.text = "\n".join(lines[self.lines.start : self.lines.stop])
        """The whole of the lines that it is on."""
        self.spelling = (self.text, node.col_offset, node.end_col_offset)
        """Statements that are spelled the same mean the same."""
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
    def is_constant(self) -> bool:
        """It names a number or a text, such as `MOD = 10**9 + 7`."""
        value = self.node.value if isinstance(self.node, ast.Assign | ast.AnnAssign) else None
        is_plain = value and all(type(one) in (ast.BinOp, ast.UnaryOp) for one in nodes_in(value))
        return bool(is_plain) and not self.names.changes

    @property
    def is_plain_function(self) -> bool:
        """Defining it runs nothing."""
        return isinstance(self.node, ast.FunctionDef | ast.AsyncFunctionDef) and not self.node.decorator_list

    @property
    def is_text(self) -> bool:
        return isinstance(self.node, ast.Expr) and isinstance(self.node.value, ast.Constant)

    @property
    def imports_future(self) -> bool:
        return isinstance(self.node, ast.ImportFrom) and self.node.module == "__future__"

    @property
    def sets_variant(self) -> bool:
        value = getattr(self.node, "value", None)
        return self.names.binds == {VARIANT} and isinstance(value, ast.Constant) and type(value.value) is int

    def provides(self, helpers: set[str]) -> bool:
        """It defines one of these names, assigns `solve`, or adds to it, as `solve.cache = {}` does."""
        if self.defines:
            return bool(self.names.binds & helpers) or self.text.startswith(f"@{ENTRY}.")
        return ENTRY in self.names.binds or (
            isinstance(self.node, ast.Assign) and ENTRY in self.names.changes
        )


class Split:
    def __init__(
        self,
        source: str,
        filename: str,
        parse: Parser = ast.parse,
        wanted: Collection[str] = (),
        host: "Split | None" = None,
    ) -> None:
        """`wanted` are names that count as the subject's, although this version's `solve` does not use them.

        `host` is the script whose harness judges this one. What only that harness binds stays the harness's,
        however much this `solve` asks for it.
        """
        self.source = source
        self.statements = _parse(source, filename, parse)
        self._mark_drivers()
        self.first_run = next(
            (at for at, part in enumerate(self.statements) if part.drives and not part.defines),
            len(self.statements),
        )
        """The position of the first statement that may call `check` or `solve`."""
        self.needed: set[str] = {ENTRY, *wanted, *(host.needed if host else ())}
        """The globals that the subject reads."""
        self._mark_subject(self._secrets(host))
        self.subject = [part for part in self.statements if part.in_subject]
        self.harness = [part for part in self.statements if not part.in_subject]
        self.subject_names = {name for part in self.subject for name in part.names.binds | part.names.rebinds}
        self.harness_names = {
            name for part in self.harness for name in part.names.binds | part.names.rebinds
        } - (self.subject_names | self.needed)
        """Those that only the harness knows."""

    @cached_property
    def has_variants(self) -> bool:
        """An `N` that only the subject reads is a constant like any other."""
        return any(VARIANT in part.names.reads for part in self.harness) or VARIANT not in self.needed

    def subject_source(self, variant: str = "") -> str:
        """The script with the harness blanked out, so that line numbers hold.

        `variant` is an expression to stand for the number in `N = 1`.
        """
        lines = self.source.split("\n")
        kept = [""] * len(lines)
        shared = {index for part in self.harness for index in part.lines}
        setting = next((part for part in self.subject if variant and part.sets_variant), None)
        shared.update(setting.lines if setting else ())
        for part in self.subject:
            first = part.lines[0]
            if shared.isdisjoint(part.lines):
                kept[first : part.lines.stop] = lines[first : part.lines.stop]
            else:
                text = f"{VARIANT} = {variant}" if part is setting else ast.unparse(part.node)
                kept[first] += ("; " if kept[first] else "") + text
        return "\n".join(kept)

    def _mark_drivers(self) -> None:
        """`solve` and the definitions that it leads to are never drivers, even if they call it back."""
        rest, helpers, driving = dict(enumerate(self.statements)), {ENTRY}, {ENTRY, CHECK}
        for part in _taken(rest, lambda _, part: part.provides(helpers)):
            helpers.update(part.names.reads - {CHECK})
        is_method = not any(CHECK in part.names.binds for part in rest.values())

        def drives(_: int, part: Statement) -> object:
            return part.names.reads & driving or (is_method and f".{CHECK}(" in part.text)

        for part in _taken(rest, drives):
            part.drives = True
            if part.defines or type(getattr(part.node, "value", 0)) in _ALIASES:
                driving |= part.names.binds

    def _secrets(self, host: "Split | None") -> set[Statement]:
        """The statements that can never be the subject's."""
        secrets = {part for part in self.statements if part.drives}
        if host is None:
            return secrets | {part for part in self.statements if CHECK in part.names.binds}
        # A statement such as `random.seed(1)` can stand in both parts. The subject's come first.
        copied, shared = (
            {part.spelling for part in host.harness},
            Counter(part.spelling for part in host.subject),
        )
        for part in self.statements:
            shared[part.spelling] -= 1
            if part.spelling in copied and shared[part.spelling] < 0:
                secrets.add(part)
        anchors = [at for at, part in enumerate(self.statements) if part.names.binds & {ENTRY, CHECK}]
        late = self.statements[max(anchors, default=0) + 1 :]
        return secrets | {part for part in late if part.names.binds & host.harness_names and not part.imports}

    def _mark_subject(self, secrets: set[Statement]) -> None:
        open_ = {at: part for at, part in enumerate(self.statements) if part not in secrets}
        entry = next((at for at, part in open_.items() if ENTRY in part.names.binds), 0)
        bound: set[str] = set()
        early = {name for at, part in open_.items() if at < self.first_run for name in part.names.binds}

        def take(wants: Callable[[int, Statement], object]) -> None:
            for part in _taken(open_, wants):
                part.in_subject = True
                self.needed |= part.names.reads
                bound.update(() if part.imports else part.names.binds)

        def is_needed(at: int, part: Statement) -> object:
            binds = part.names.binds
            if part.imports or part.sets_variant or (at < entry and part.is_constant):
                return True
            if at < self.first_run:
                return (binds & self.needed) - _loop_variables(part) or part.names.changes & bound
            return (binds & self.needed) - early

        take(is_needed)
        # What is left is the harness's if the harness uses it, or if it uses the harness.
        harness = secrets | {part for part in open_.values() if f"def {CHECK}(" in part.text}
        harness |= {part for at, part in open_.items() if at > self.first_run and not part.defines}
        own = {name for part in self.statements if part.in_subject for name in part.names.binds}
        reads: set[str] = set()
        binds: set[str] = set()

        def is_linked(_: int, part: Statement) -> object:
            names = part.names
            return names.binds - _loop_variables(part) & reads or names.reads - names.binds & binds

        others = {at: part for at, part in open_.items() if part not in harness}
        for part in itertools.chain(list(harness), _taken(others, is_linked)):
            harness.add(part)
            reads |= part.names.reads - own
            binds |= part.names.binds - _loop_variables(part) - own
        # The rest sets the subject up out of sight: it fills a table, registers a function, sets a limit.
        take(lambda at, part: part not in harness or is_needed(at, part))


_ALIASES = (ast.Name, ast.Lambda)


def _taken(parts: dict[int, Statement], wants: Callable[[int, Statement], object]) -> Iterator[Statement]:
    """Takes out those that are wanted, until none is. What the caller does with one may make others wanted.

    It goes down and up by turns, so that a long chain of statements costs two passes in either direction.
    """
    order, count = list(parts), -1
    while count != len(parts):
        count = len(parts)
        for at in order:
            if wants(at, parts[at]):
                yield parts.pop(at)
        order = [at for at in reversed(order) if at in parts]


def _loop_variables(part: Statement) -> set[str]:
    """Two loops that both count with `i` have nothing else in common."""
    return Names([part.node.target]).binds if isinstance(part.node, ast.For) else set()


def _parse(source: str, filename: str, parse: Parser) -> list[Statement]:
    """Parse around long lines of data: they take most of the time, and every version has the same ones."""
    lines = source.split("\n")
    data: dict[int, Data] = {}
    for number, line in enumerate(lines, 1):
        found = data_line(line) if len(line) > SHORTEST_LINE else None
        if found and {ENTRY, CHECK}.isdisjoint({found.name, *found.reads}):
            data[number] = found
            lines[number - 1] = f"{found.name} = ()"
    rest = "\n".join(lines)
    body = parse(rest, filename).body
    # One may be part of something larger, such as a string. And equal constants are one object only if
    # they are compiled together, which a script can tell with `is`.
    if not data.keys() <= {node.lineno for node in body} or (data and _tests_identity(rest, body)):
        body, data = parse(source, filename).body, {}
    # To the parser, a lone carriage return ends a line too.
    lines = (source.replace("\r\n", "\n").replace("\r", "\n") if "\r" in source else source).split("\n")
    return [Statement(node, data.get(node.lineno), lines) for node in body]


def _tests_identity(source: str, body: list[ast.stmt]) -> bool:
    if not MAY_TEST_IDENTITY.search(source):
        return False
    return any(
        (type(node) is ast.Call and getattr(node.func, "id", "") == "id")
        or (
            type(node) is ast.Compare
            and any(type(test) in (ast.Is, ast.IsNot) for test in node.ops)
            and not any(type(getattr(one, "value", 0)) in (bool, type(None)) for one in node.comparators)
        )
        for statement in body
        for node in nodes_in(statement)
    )
