"""A shorter way for a script whose fixtures are all written out, and whose `check` is a plain `==`.

Such a harness adds nothing to its values. So the candidate's process is sent all the arguments at once, and
no process is needed for the harness. The expected values stay here.
"""

import ast
import functools
import operator
from typing import Any, NamedTuple

from fmdesk.child.freeze import Freezer
from fmdesk.child.split import CHECK, ENTRY, Split
from fmdesk.child.wire import Message
from fmdesk.model.case import Case, Version
from fmdesk.model.outcome import Outcome, Run, Status
from fmdesk.runner import decode
from fmdesk.runner.child import ChildLost
from fmdesk.runner.driver import subject_child
from fmdesk.runner.equality import compares_plainly
from fmdesk.runner.pool import Context
from fmdesk.values.nodes import ABSENT, Value, same

_BUILT_IN = frozenset(("list", "tuple", "dict", "set", "frozenset"))
_ARITHMETIC = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul}


class Literal(NamedTuple):
    label: str
    call: Message
    expected: Value


@functools.lru_cache(maxsize=1)
def literal_fixtures(script: Split) -> list[Literal]:
    """Empty, unless all are `check(label, solve(...), expected)` and the subject is only functions."""
    places = [at for at, part in enumerate(script.statements) if part.drives]
    if not places or places[-1] - places[0] >= len(places):
        return []
    rest = (part for part in script.subject if not (part.imports or part.is_constant or part.is_text))
    if not all(part.is_plain_function or ENTRY in part.names.binds | part.names.changes for part in rest):
        return []
    try:
        fixtures = [_literal(script.statements[at].node) for at in places]
    except (ValueError, TypeError, RecursionError):
        return []
    return fixtures if compares_plainly(script.source) else []


def _literal(statement: ast.stmt) -> Literal:
    match statement:
        case ast.Expr(ast.Call(ast.Name(name), [label, ast.Call(ast.Name(called), args, []), value], [])) if (
            name == CHECK and called == ENTRY
        ):
            freezer = Freezer()
            arguments = freezer.freeze([list(map(_value, args)), {}])
            call = {"arguments": arguments, "nodes": freezer.nodes}
            return Literal(str(ast.literal_eval(label)), call, decode.from_python(_value(value)))
    raise ValueError("not written out")


def _value(node: ast.expr) -> Any:
    """A whole number may be written as a sum or a product, which cannot grow much longer than its text."""
    if isinstance(node, ast.BinOp) and type(node.op) in _ARITHMETIC:
        sides = _value(node.left), _value(node.right)
        if all(type(side) is int for side in sides):
            return _ARITHMETIC[type(node.op)](*sides)
    return ast.literal_eval(node)


def literal_run(context: Context, case: Case, version: Version, fixtures: list[Literal]) -> Run | None:
    """It ends at a hang or a crash. None if some result is not plain data, which only `check` can judge."""
    context.require_permit(case)
    outcomes: list[Outcome] = []
    failure = None
    with context.room():
        try:
            with subject_child(context, case, version) as child, child.distrusted():
                child.send({"t": "calls", "variant": case.variant, "calls": [one.call for one in fixtures]})
                for index, (label, _, expected) in enumerate(fixtures):
                    deadline = context.deadline()
                    while (reply := child.receive(deadline))["t"] != "reply":
                        continue  # What it prints is not kept.
                    if raised := decode.failure(reply.get("failure")):
                        outcomes.append(Outcome(index, label, Status.ERROR, ABSENT, expected, failure=raised))
                        continue
                    is_plain = all(node[1] in _BUILT_IN and len(node) == 4 for node in reply["nodes"])
                    if "result" not in reply or not is_plain or b'["opaque"' in child.verbatim():
                        return None
                    actual = decode.Heap(reply["nodes"]).value(reply["result"])
                    status = Status.PASSED if same(actual, expected) else Status.FAILED
                    outcomes.append(Outcome(index, label, status, actual, expected))
        except ChildLost as lost:
            failure = lost.failure
    return Run(version.name, case.variant, tuple(outcomes), True, failure=failure, isolated=True)
