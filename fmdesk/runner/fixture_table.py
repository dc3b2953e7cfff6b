"""A shorter way to judge many candidates, where no fixture depends on an earlier result.

The fixtures are taken from the harness once, as a table. A candidate's process is then sent all the arguments
together, and needs no harness beside it. The expected values stay here.

A plain `==` is worked out here too. Any other check is known to pass only the repair's very own results, so a
candidate that gives another goes before the harness after all.
"""

import ast
import builtins
import functools
import operator
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from fmdesk.child.names import nodes_in
from fmdesk.child.remote import is_plain, table_row
from fmdesk.child.split import CHECK, ENTRY, Split
from fmdesk.child.wire import Message
from fmdesk.model.case import BROKEN, FIXED, Case, Version
from fmdesk.model.outcome import Outcome, Run, Status
from fmdesk.runner import decode
from fmdesk.runner.child import Child, ChildLost
from fmdesk.runner.driver import MOST_FIXTURES, subject_child
from fmdesk.runner.equality import has_plain_check
from fmdesk.runner.pool import DEFAULT_SECONDS, Context
from fmdesk.runner.programs import host, program
from fmdesk.runner.syntax import split_source
from fmdesk.values.nodes import ABSENT, Value, same

_UNFORESEEN = (ast.Try, ast.TryStar, ast.With, ast.Raise, ast.Assert, ast.NamedExpr)
_ARITHMETIC = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}


class Row(NamedTuple):
    label: str
    call: str
    """Its arguments, which only a child unpacks."""
    expected: Value
    frozen: list[Any]
    """The expected value and its nodes. Most right results arrive in just this form, and need no reading."""


class Table(NamedTuple):
    rows: dict[int, list[Row]]
    """By variant."""
    keeps_arguments: bool
    """The harness may look at an argument again, so the table holds only while `solve` changes none."""
    is_plain: bool = True
    """Or else the expected values are the repair's results."""


_latest: dict[Hashable, Table | None] = {}


def fixture_table(context: Context, case: Case) -> Table | None:
    """From the script's text if that is enough, or else from one run of its harness."""
    key = (context.pool.launcher(case).interpreter, *(one.source for one in case.own_versions))
    if key not in _latest:
        _latest.clear()
        _latest[key] = _table(context, case)
    return _latest[key]


def _table(context: Context, case: Case) -> Table | None:
    script = host(case)
    if script.shares_state():
        return None
    if len(case.variants) == 1 and (rows := written_rows(script.split)):
        return Table({case.variant: rows}, keeps_arguments=False)
    is_plain = has_plain_check(script.split)
    if not (is_plain or _shares_harness(case)) or not _ignores_results(script.split):
        return None
    context.require_permit(case)
    context, version = replace(context, seconds=DEFAULT_SECONDS), case.version(BROKEN if is_plain else FIXED)
    launcher = context.pool.launcher(case)
    request = {
        "t": "table",
        "program": program(case, version),
        "variants": [*case.variants],
        "solves": not is_plain,
    }
    try:
        with context.room(), Child(context, launcher, request, {}) as child, child.distrusted():
            found = {one: list(map(_row, _reply(child)["rows"])) for one in case.variants}
    except ChildLost:
        return None
    return (
        Table(found, True, is_plain)
        if all(0 < len(rows) <= MOST_FIXTURES for rows in found.values())
        else None
    )


def _shares_harness(case: Case) -> bool:
    """Whether there is a repair, with the broken version's fixtures and check."""
    if not case.has_repair:
        return False
    scripts = host(case).split, split_source(case.version(FIXED).source, case.where, host(case).wanted)
    ours, theirs = ([part.text for part in script.harness] for script in scripts)
    return ours == theirs and not host(case).runs_code_of(case.version(FIXED), frozenset())


def _row(sent: Message) -> Row:
    expected = decode.Heap(sent["nodes"]).value(sent["expected"])
    label = decode.text(sent["label"], decode.LONGEST_LABEL)
    return Row(label, sent["call"], expected, [sent["expected"], sent["nodes"]])


def _ignores_results(script: Split) -> bool:
    """Whether each result goes only to its own `check`, so that no fixture depends on an earlier one."""
    places = [at for at, part in enumerate(script.statements) if part.drives]
    check = next((part for part in script.harness if CHECK in part.names.binds), None)
    if not (places and check and check.is_plain_function) or ENTRY in check.names.reads:
        return False
    records = check.names.reads - vars(builtins).keys()
    for part in script.statements[: places[0]]:
        if part is not check and part.names.reads & records:
            records |= part.names.binds
    running = [part for part in script.statements[places[0] : places[-1] + 1] if part is not check]
    nodes = [node for part in running for node in nodes_in(part.node)]
    calls = [node.value for node in nodes if type(node) is ast.Expr and type(node.value) is ast.Call]
    checks = [call for call in calls if getattr(call.func, "id", "") == CHECK]
    solves = [
        [node for node in nodes_in(call) if type(node) is ast.Call and getattr(node.func, "id", "") == ENTRY]
        for call in checks
    ]
    labels = {
        node
        for call in checks
        for node in nodes_in(call.args[0] if call.args else call.func)
        if getattr(node, "id", "") in records
    }
    names = [node.id for node in nodes if type(node) is ast.Name and node not in labels]
    return (
        names.count(ENTRY) == names.count(CHECK) == len(checks)
        and all(len(own) == 1 for own in solves)
        and records.isdisjoint(names)
        and not any(type(node) in _UNFORESEEN for node in nodes)
    )


@functools.lru_cache(maxsize=1)
def written_rows(script: Split) -> list[Row]:
    """Empty, unless all are `check(label, solve(...), expected)` and the subject is only functions."""
    places = [at for at, part in enumerate(script.statements) if part.drives]
    if not places or places[-1] - places[0] >= len(places):
        return []
    rest = (part for part in script.subject if not (part.imports or part.is_constant or part.is_text))
    if not all(part.is_plain_function or ENTRY in part.names.binds | part.names.changes for part in rest):
        return []
    try:
        rows = [_written_row(script.statements[at].node) for at in places]
    except (ValueError, TypeError, RecursionError):
        return []
    return rows if has_plain_check(script) else []


def _written_row(statement: ast.stmt) -> Row:
    match statement:
        case ast.Expr(ast.Call(ast.Name(name), [label, ast.Call(ast.Name(called), args, []), value], [])) if (
            name == CHECK and called == ENTRY
        ):
            return _row(table_row(str(_value(label)), (list(map(_value, args)), {}), _value(value)))
    raise ValueError("not written out")


def _value(node: ast.expr) -> Any:
    """A whole number may be written as a sum or a product, which cannot grow much longer than its text."""
    if isinstance(node, ast.BinOp) and type(node.op) in _ARITHMETIC:
        sides = _value(node.left), _value(node.right)
        if all(type(side) is int for side in sides):
            return _ARITHMETIC[type(node.op)](*sides)
    return ast.literal_eval(node)


class _NeedsHarness(Exception):
    """The table cannot judge a result, or an argument was changed."""


def table_runs(context: Context, case: Case, version: Version, table: Table) -> list[Run] | None:
    """They end at a hang or a crash. None if only the harness can judge this candidate."""
    context.require_permit(case)
    outcomes: dict[int, list[Outcome]] = {case.variants[0]: []}
    failure = None
    try:
        with context.room(), subject_child(context, case, version) as child, child.distrusted():
            for variant in case.variants:
                outcomes[variant] = []
                for outcome in _outcomes(child, table, variant):
                    outcomes[variant].append(outcome)
    except _NeedsHarness:
        return None
    except ChildLost as lost:
        failure = lost.failure
    runs = [Run(version.name, variant, tuple(own), True, isolated=True) for variant, own in outcomes.items()]
    return [*runs[:-1], replace(runs[-1], failure=failure)]


def _outcomes(child: Child, table: Table, variant: int) -> Iterator[Outcome]:
    rows = table.rows[variant]
    calls = [row.call for row in rows]
    child.send({"t": "calls", "variant": variant, "calls": calls, "watched": table.keeps_arguments})
    for index, (label, _, expected, frozen) in enumerate(rows):
        reply = _reply(child)
        # Only a plain check takes 1 for 1.0 or True.
        is_unknown = not table.is_plain and repr([reply["result"], reply["nodes"]]) != repr(frozen)
        if reply.get("changed") or is_unknown or (reply.get("failure") and not table.is_plain):
            raise _NeedsHarness
        if raised := decode.failure(reply.get("failure")):
            yield Outcome(index, label, Status.ERROR, ABSENT, expected, failure=raised)
        elif [reply["result"], reply["nodes"]] == frozen:
            yield Outcome(index, label, Status.PASSED, expected, expected)
        elif is_plain(reply["result"], reply["nodes"]):
            actual = decode.Heap(reply["nodes"]).value(reply["result"])
            status = Status.PASSED if same(actual, expected) else Status.FAILED
            yield Outcome(index, label, status, actual, expected)
        else:
            raise _NeedsHarness


def _reply(child: Child) -> Message:
    deadline = child.context.deadline()
    while (reply := child.receive(deadline))["t"] != "reply":
        continue
    return reply
