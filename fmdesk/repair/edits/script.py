"""The broken script as a set of editable statements, and its edits in order of likelihood."""

import ast
import heapq
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fmdesk.child.names import statements_in
from fmdesk.child.split import VARIANT, Statement
from fmdesk.diff.lines import Comparison
from fmdesk.model.case import ATTEMPT, BROKEN, Case
from fmdesk.repair.edits.code import Code, Edit
from fmdesk.repair.edits.expressions import expression_edits
from fmdesk.repair.edits.statements import statement_edits
from fmdesk.repair.trials import Statements, Surveyed
from fmdesk.runner.syntax import split_source
from fmdesk.values.nodes import Node

_MOST_SEARCHED, _MOST_WORDS = 5000, 8
_MOST_LINES = 400
"""Of a longer subject, only the likeliest so many are edited."""
# What is added to an edit's cost by where it falls.
_ELSEWHERE, _LEAST_SUSPECT, _NOT_RUN = 0.9, 0.5, 2.5


class Mutant(NamedTuple):
    priority: float
    cost: float
    base: Statements
    position: int
    before: str
    edit: Edit

    def statements(self) -> Statements:
        return tuple(sorted({**dict(self.base), self.position: self.edit.applied(self.before)}.items()))


class Script:
    """It is made from the broken version and the attempt. The repair is never looked at."""

    def __init__(self, case: Case, fixtures: Sequence[Surveyed]) -> None:
        self.source = case.version(BROKEN).source
        split = split_source(self.source, f"{case.where}: {BROKEN}")
        self._lines = self.source.split("\n")
        sharers = Counter(line for part in split.statements for line in {part.lines[0], part.lines[-1]})
        self._places = {
            position: part.lines
            for position, part in enumerate(split.statements)
            if part.in_subject and not (part.imports or part.sets_variant or part.data)
            # One that shares a line with another cannot be replaced alone.
            if sharers[part.lines[0]] == sharers[part.lines[-1]] == 1
        }
        own = [split.statements[position] for position in self._places]
        self._shared = frozenset(name for part in own if not part.defines for name in part.names.binds) - {
            VARIANT
        }
        self._functions = {
            part.node.name: len(part.node.args.args) for part in own if isinstance(part.node, ast.FunctionDef)
        }
        self._words = _input_words(fixtures)
        self._penalties = self._line_penalties(case, fixtures, own)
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

    def mutants(self, base: Mutant | None = None) -> list[Mutant]:
        """Every single edit, or every second edit on top of `base`. The likeliest come first."""
        changed = dict(base.statements()) if base else {}
        found = []
        for position, place in self._places.items():
            text = changed.get(position) or "\n".join(self._lines[place.start : place.stop])
            lines = {line - place.start for line in self._edited if line - 1 in place} if self.limit else None
            for edit in self._edits(text, lines) if lines is None or lines else ():
                penalty = self._penalties.get(place.start + edit.line, _ELSEWHERE + _NOT_RUN)
                if base and (position, edit.line) == (base.position, base.edit.line):
                    penalty = 0
                cost = edit.cost + (base.cost if base else 0)
                found.append(Mutant(edit.cost + penalty, cost, tuple(changed.items()), position, text, edit))
        return sorted(found, key=lambda mutant: mutant.priority)

    def _edits(self, text: str, lines: set[int] | None) -> Iterator[Edit]:
        """Of these lines of one statement, or with None of all."""
        try:
            code = Code(text, self._shared, self._functions, self._words)
        except SyntaxError:
            return
        for node in code.parents:
            if lines is not None and getattr(node, "lineno", 0) not in lines:
                continue
            if isinstance(node, ast.expr) and code.is_editable(node):
                yield from expression_edits(code, node)
            elif isinstance(node, ast.stmt) and not (
                isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
            ):
                yield from statement_edits(code, node)

    def _line_penalties(
        self, case: Case, fixtures: Sequence[Surveyed], own: list[Statement]
    ) -> dict[int, float]:
        """Nothing where the attempt differs. Elsewhere, less for lines that mostly failing fixtures run."""
        failing = [fixture for fixture in fixtures if not fixture.passed]
        penalties: dict[int, float] = {}
        for line in {line for fixture in failing for line in fixture.lines}:
            in_failing, in_any = (
                sum(line in fixture.lines for fixture in group) for group in (failing, fixtures)
            )
            penalties[line] = _ELSEWHERE + _LEAST_SUSPECT * (
                1 - in_failing / math.sqrt(len(failing) * in_any)
            )
        for part in own:
            # Constants are set before any fixture runs, and a statement's later lines run with its first.
            for node in statements_in(part.node):
                if isinstance(node, ast.stmt) and not hasattr(node, "body"):
                    usual = _ELSEWHERE if node is part.node else penalties.get(node.lineno)
                    for line in range(node.lineno, (node.end_lineno or 0) + 1) if usual else ():
                        penalties.setdefault(line, usual or 0)
        if ATTEMPT in case.names:
            rows = Comparison(self.source, case.version(ATTEMPT).source).rows
            for index, row in enumerate(rows):
                # A line that the attempt adds points at the one before it and the one after.
                around = [row] if row.left is not None else rows[max(0, index - 1) : index + 2]
                penalties |= {near.left + 1: 0 for near in around if row.changed and near.left is not None}
        return penalties


def _input_words(fixtures: Sequence[Surveyed]) -> list[str]:
    """The short strings that the arguments use again and again. Expected values are not looked at."""
    values = [part.value for fixture in fixtures for call in fixture.calls for part in call]
    for value in values:
        if isinstance(value, Node) and len(values) < _MOST_SEARCHED:
            values += value.items[:50]
    counts = Counter(value for value in values if isinstance(value, str) and len(value) <= 12)
    return [word for word, count in counts.most_common(_MOST_WORDS) if count >= 4]
