"""The broken script as a set of editable statements, and its edits in order of likelihood."""

import ast
import bisect
import heapq
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from fmdesk.child.names import Names, statements_in
from fmdesk.child.split import ENTRY, VARIANT, Statement
from fmdesk.diff.lines import Chunk, chunks
from fmdesk.model.cancellation import checkpoint
from fmdesk.model.case import ATTEMPT, BROKEN, Case
from fmdesk.repair.cause import suspicion
from fmdesk.repair.edits.code import Code, Edit, Surroundings
from fmdesk.repair.edits.expressions import expression_edits
from fmdesk.repair.edits.idioms import idiom_edits, wide_edits
from fmdesk.repair.edits.statements import statement_edits
from fmdesk.repair.trials import Statements, Surveyed
from fmdesk.runner.programs import PRYING, host
from fmdesk.runner.syntax import UNPARSABLE, parse, split_source
from fmdesk.values.nodes import Node

_MOST_SEARCHED, _MOST_WORDS, _MOST_PROSE = 5000, 8, 4000
_LINES_AT_ONCE = 4
_MOST_LINES = 400
"""Of a longer subject, only the likeliest so many are edited."""
# What is added to an edit's cost by where it falls.
_NEXT_DOOR, _ELSEWHERE, _LEAST_SUSPECT, _NOT_RUN = 0.6, 0.9, 0.5, 2.5
_TIES_A_LOOSE_END = 0.5
_BRIEF_COST, _FULL_COST = 1.9, 3.1
"""On each of two passes over the other lines, edits up to this cost are tried as soon as they are made."""


class Base(NamedTuple):
    """A program to edit, or to try as it is."""

    statements: Statements
    cost: float
    origin: str
    """What to call a repair that comes of it."""


class Mutant(NamedTuple):
    priority: float
    cost: float
    base: Base
    position: int = -1
    before: str = ""
    edit: Edit | None = None

    def as_base(self) -> Base:
        changed = dict(self.base.statements)
        if self.edit:
            changed[self.position] = self.edit.applied(self.before)
        return Base(tuple(sorted(changed.items())), self.cost, self.base.origin)


class Site(NamedTuple):
    """One top-level statement of a base."""

    base: Base
    position: int
    code: Code
    focus: frozenset[int]
    """The lines of the suspect step: where this text, broken and the attempt do not all agree."""
    penalties: dict[int, float]
    unread: re.Pattern[str] | None
    """Matches a read of a name that the broken version never reads."""

    def nodes(self, lines: Iterable[int]) -> list[ast.expr | ast.stmt]:
        wanted, code = set(lines), self.code
        return [
            node
            for node in code.parents
            if isinstance(node, ast.expr | ast.stmt) and node.lineno in wanted and code.is_editable(node)
            if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
        ]

    def mutant(self, edit: Edit, origin: str = "") -> Mutant:
        base = self.base._replace(origin=origin) if origin else self.base
        cost = base.cost + edit.cost - _TIES_A_LOOSE_END * bool(self.unread and self.unread.search(edit.text))
        return Mutant(
            cost + self.penalties.get(edit.line, _ELSEWHERE), cost, base, self.position, self.code.text, edit
        )


class Script:
    """It is made from the broken version and the attempt. The repair is never looked at."""

    def __init__(self, case: Case, fixtures: Sequence[Surveyed]) -> None:
        self.source = case.version(BROKEN).source
        split = split_source(self.source, f"{case.where}: {BROKEN}", host(case).wanted)
        self._lines, self._harness_names = self.source.split("\n"), split.harness_names
        sharers = Counter(line for part in split.statements for line in {part.lines[0], part.lines[-1]})
        self._places = {
            position: part.lines
            for position, part in enumerate(split.statements)
            if part.in_subject and not (part.imports or part.sets_variant or part.data)
            # One that shares a line with another cannot be replaced alone.
            if sharers[part.lines[0]] == sharers[part.lines[-1]] == 1
        }
        self.texts = {
            at: "\n".join(self._lines[place.start : place.stop]) for at, place in self._places.items()
        }
        self.imported = {name for part in split.subject if part.imports for name in part.names.binds}
        own = [split.statements[position] for position in self._places]
        shared = frozenset(
            {name for part in own if not part.defines for name in part.names.binds} - {VARIANT}
        )
        functions = {
            part.node.name: len(part.node.args.args) for part in own if isinstance(part.node, ast.FunctionDef)
        }
        self.prose = _prose(case)
        used = {ENTRY, "_", "self"} | {
            name for part in split.harness for name in part.names.reads
        } - split.harness_names
        self._bound = Counter(name for part in own for name in _bound_names(part.node) if name not in used)
        unread = self.unread(())
        self._surroundings = Surroundings(shared, functions, unread, _input_words(fixtures), case.contract)
        self._reading = (
            re.compile(rf"(?<![\w.'\"])(?:{'|'.join(unread)})\b(?![\w, ]* (=|in) )") if unread else None
        )
        self._penalties = _line_penalties(fixtures, own)
        self.broken = Base((), 0, "an edit of the broken version")
        attempted = self.grafted(self.hunks(case.version(ATTEMPT).source)) if ATTEMPT in case.names else ()
        self.attempt = Base(attempted, 0.15, "an edit of the attempt") if attempted else None
        self._edited = {line + 1 for place in self._places.values() for line in place}
        self.limit = "" if self._edited else "`solve` has no line of its own to edit."
        """Why some lines are left alone, if any are."""
        if len(self._edited) > _MOST_LINES:
            total, suspects = len(self._edited), self._edited & self._penalties.keys()
            self._edited = set(
                heapq.nsmallest(_MOST_LINES, sorted(suspects), key=self._penalties.__getitem__)
            )
            self.limit = f"Only the {len(self._edited):,} likeliest of its {total:,} lines were edited."

    def with_statements(self, statements: Statements) -> str:
        lines = list(self._lines)
        for position, text in reversed(statements):
            place = self._places[position]
            lines[place.start : place.stop] = text.rstrip("\n").split("\n")
        return "\n".join(lines)

    def hunks(self, source: str) -> list[tuple[range, list[str]]]:
        """Where another script differs within the subject: the indexes of our lines, and its lines."""
        theirs = source.split("\n")
        inside = {line for place in self._places.values() for line in place}
        found = []
        for chunk in (one for one in chunks(self._lines, theirs) if not one.equal):
            new = theirs[chunk.right.start : chunk.right.stop]
            touched = {at for at in chunk.left if self._lines[at].strip()}
            if touched <= inside and (touched or self._host(chunk.left, new) is not None):
                found.append((chunk.left, new))
        return found

    def grafted(self, hunks: Iterable[tuple[range, list[str]]]) -> Statements:
        lines = [[line] for line in self._lines]
        for old, new in hunks:
            for at in old:
                lines[at] = []
            if (at_host := self._host(old, new)) is not None:
                lines[at_host] = lines[at_host] + new if at_host < old.start else new + lines[at_host]
        texts = {
            position: "\n".join(line for at in place for line in lines[at]) or "pass"
            for position, place in self._places.items()
        }
        return tuple((position, text) for position, text in texts.items() if text != self.texts[position])

    def _host(self, old: range, new: list[str]) -> int | None:
        """The line of ours that carries a hunk's new lines. Indented ones belong to the statement before."""
        is_indented = next((line[0].isspace() for line in new if line.strip()), False)
        options = [*old] or ([old.start - 1] if is_indented else [])
        options += [
            place.start for place in self._places.values() if place.start >= old.start and not is_indented
        ]
        return next((at for at in options if any(at in place for place in self._places.values())), None)

    def unlikeliness(self, position: int, index: int) -> float:
        """By coverage alone, of a statement's line, counted from 0."""
        line = self._places[position].start + index + 1
        return min(_LEAST_SUSPECT, self._penalties.get(line, _ELSEWHERE) - _ELSEWHERE)

    def unread(self, statements: Statements) -> frozenset[str]:
        """The subject's names that stand only where they are bound."""
        counts = Counter(re.findall(r"\w+", "\n".join((self.texts | dict(statements)).values())))
        return frozenset(name for name, times in self._bound.items() if 0 < counts[name] <= times)

    def is_fair(self, statements: Statements) -> bool:
        """Edits run beside the answers, so one must not use a name that only the harness binds."""
        try:
            names = Names(node for _, text in statements for node in parse(text).body)
        except UNPARSABLE:
            return False
        used = names.reads | names.binds | names.rebinds
        return not (
            used & self._harness_names or any(re.fullmatch(r"__\w+__", name) for name in used - {"__name__"})
        )

    def pries(self, statements: Statements) -> bool:
        """Whether borrowed code holds a word that could lead to the harness, and that is not ours already."""
        theirs = {word for _, text in statements for word in re.findall(r"\w+", text)}
        return any(map(PRYING.fullmatch, theirs - self._own_words)) or "import" in theirs - self._own_words

    @cached_property
    def _own_words(self) -> set[str]:
        return {word for text in self.texts.values() for word in re.findall(r"\w+", text)}

    def sites(self, base: Base, only_focused: bool = False) -> list[Site]:
        changed, attempted = dict(base.statements), dict(self.attempt.statements if self.attempt else ())
        found = []
        for position, place in self._places.items():
            broken = self.texts[position]
            text = changed.get(position, broken)
            is_focused = position in changed or position in attempted
            if not is_focused and (only_focused or self._edited.isdisjoint(line + 1 for line in place)):
                continue
            try:
                code = Code(text, self._surroundings)
            except UNPARSABLE:
                continue
            matching = chunks(code.lines, broken.split("\n"))
            differing = matching + chunks(code.lines, attempted.get(position, broken).split("\n"))
            focus = _focus(code, [chunk for chunk in differing if not chunk.equal])
            penalties = {
                ours + 1: self._penalties.get(place.start + theirs + 1, _ELSEWHERE + _NOT_RUN)
                for chunk in matching
                for ours, theirs in zip(chunk.left, chunk.right, strict=False)
                if place.start + theirs + 1 in self._edited
            }
            penalties |= {line + step: _NEXT_DOOR for line in focus for step in (-1, 1)} | dict.fromkeys(
                focus, 0
            )
            found.append(Site(base, position, code, focus, penalties, self._reading))
        return found

    @cached_property
    def first_sites(self) -> list[Site]:
        return self.sites(self.broken) + (self.sites(self.attempt, only_focused=True) if self.attempt else [])


def focused_mutants(sites: Iterable[Site], brief: bool = False) -> list[Mutant]:
    """Every single edit of the focused lines. The likeliest come first."""
    found: list[Mutant] = []
    for site in sites:
        found += _line_mutants(site, site.focus, brief)
        found += () if brief else map(site.mutant, wide_edits(site.code, site.nodes(site.focus)))
    return sorted(found, key=lambda mutant: mutant.priority)


def other_mutants(sites: Iterable[Site]) -> Iterator[Mutant]:
    """Those of the other lines, roughly the likeliest first. They are many, so they are made as needed."""
    lines = [
        (site.penalties[line] + site.base.cost, site, line)
        for site in sites
        for line in site.penalties.keys() - site.focus
    ]
    lines.sort(key=lambda entry: (entry[0], entry[2]))
    waiting: list[Mutant] = []
    for brief, most in ((True, _BRIEF_COST), (False, _FULL_COST)):
        for start in range(0, len(lines), _LINES_AT_ONCE):
            for _, site, line in lines[start : start + _LINES_AT_ONCE]:
                waiting += _line_mutants(site, [line], brief)
                waiting += () if brief else map(site.mutant, wide_edits(site.code, site.nodes([line])))
            waiting.sort(key=lambda mutant: mutant.priority)
            due = bisect.bisect(
                waiting,
                min(lines[start][0], _ELSEWHERE + _LEAST_SUSPECT) + most,
                key=lambda mutant: mutant.priority,
            )
            yield from waiting[:due]
            del waiting[:due]
    yield from waiting


def _line_mutants(site: Site, lines: Iterable[int], brief: bool) -> Iterator[Mutant]:
    code = site.code
    for node in site.nodes(lines):
        checkpoint()
        edits = (
            statement_edits(code, node, brief)
            if isinstance(node, ast.stmt)
            else expression_edits(code, node, brief)
        )
        yield from map(site.mutant, itertools.chain(edits, idiom_edits(code, node)))


def _prose(case: Case) -> str:
    """Never the description of the repair, which may quote it."""
    fields = (
        case.root_cause,
        case.failed_approach,
        case.contract,
        case.abstract,
        case.title.partition(" · ")[0],
    )
    return "\n".join(field[:_MOST_PROSE] for field in fields)


def _bound_names(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.arg):
            yield node.arg
        elif isinstance(node, ast.FunctionDef) and not (node.decorator_list or node.name.startswith("__")):
            yield node.name


def _focus(code: Code, differing: list[Chunk]) -> frozenset[int]:
    """A line that is missing points at the one before it and the one after."""
    lines = {at + 1 for one in differing for at in one.left or (one.left.start - 1, one.left.start)}
    for node in statements_in(code.tree):  # type: ignore[arg-type]
        if isinstance(node, ast.stmt):
            last = node.body[0].lineno - 1 if hasattr(node, "body") else node.end_lineno or 0
            own = range(node.lineno, last + 1)
            lines.update(() if lines.isdisjoint(own) else own)
    return frozenset(lines)


def _line_penalties(fixtures: Sequence[Surveyed], own: list[Statement]) -> dict[int, float]:
    """Less for lines that mostly failing fixtures run."""
    penalties = {
        line: _ELSEWHERE + _LEAST_SUSPECT * (1 - score) for line, score in suspicion(fixtures).items()
    }
    for part in own:
        # Constants are set before any fixture runs, and a statement's later lines run with its first.
        for node in statements_in(part.node):
            if isinstance(node, ast.stmt) and not hasattr(node, "body"):
                usual = _ELSEWHERE if node is part.node else penalties.get(node.lineno)
                for line in range(node.lineno, (node.end_lineno or 0) + 1) if usual else ():
                    penalties.setdefault(line, usual or 0)
    return penalties


def _input_words(fixtures: Sequence[Surveyed]) -> list[str]:
    """The short strings that the arguments use again and again. Expected values are not looked at."""
    values = [part.value for fixture in fixtures for call in fixture.calls for part in call]
    for value in values:
        if isinstance(value, Node) and len(values) < _MOST_SEARCHED:
            values += value.items[:50]
    counts = Counter(value for value in values if isinstance(value, str) and len(value) <= 12)
    return [word for word, count in counts.most_common(_MOST_WORDS) if count >= 4]
