"""Gets a version's answer to a made-up input, and says whether two answers disagree."""

import itertools
import math
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

from fmdesk.model.case import Case, Version
from fmdesk.model.outcome import Call, Failure, Status
from fmdesk.repair.inputs.pattern import type_of
from fmdesk.runner import decode
from fmdesk.runner.child import ChildLost
from fmdesk.runner.encode import packed_call
from fmdesk.runner.kept import KeptSubjects
from fmdesk.runner.pool import Context
from fmdesk.scenes.numbers import is_number, real, sequence
from fmdesk.values.nodes import ABSENT, Node, Value, order_key, same
from fmdesk.values.text import value_text

QUICK_SECONDS = 0.15


class Answer(NamedTuple):
    value: Value
    failure: Failure | None

    def __str__(self) -> str:
        return self.failure.summary if self.failure else value_text(self.value, 300)


class Caller:
    """Calls one version on input after input, each with fresh globals."""

    def __init__(self, context: Context, case: Case, version: Version) -> None:
        self._context, self._case, self._version = context, case, version
        self._subjects, self._warm = KeptSubjects(), False
        self._subjects.keep()

    def __call__(self, call: Call, seconds: float) -> Answer:
        context = replace(self._context, seconds=seconds)
        # A new process has the subject to compile as well.
        deadline, self._warm = context.deadline() + (0 if self._warm else QUICK_SECONDS), False
        try:
            with (
                self._subjects.lease(context, self._case, self._version, None) as process,
                process.distrusted(),
            ):
                process.load(self._case.variant)
                reply = process.ask(packed_call(call).data, deadline, lambda _: None)
                failure, self._warm = decode.failure(reply.get("failure")), True
                return Answer(
                    ABSENT if failure else decode.Heap(reply["nodes"]).value(reply["result"]), failure
                )
        except ChildLost as loss:
            return Answer(ABSENT, loss.failure)

    def close(self) -> None:
        self._subjects.release()


def hangs(answers: Sequence[Answer]) -> bool:
    return any(answer.failure and answer.failure.status.costs_the_child for answer in answers)


def disagree(left: Answer, right: Answer) -> bool:
    """If both fail, the input is most likely outside the contract."""
    if left.failure or right.failure:
        return not (left.failure and right.failure)
    if (
        isinstance(left.value, float)
        and isinstance(right.value, float)
        and math.isclose(left.value, right.value)
    ):
        return False
    return not same(left.value, right.value)


def kind_of(answer: Answer) -> Hashable:
    if answer.failure:
        return answer.failure.summary.partition(":")[0] if answer.failure.status is Status.ERROR else "lost"
    value = answer.value
    if not isinstance(value, Node):
        return type_of(value)
    points = [[real(number) for number in sequence(item) if is_number(number)] for item in value.items]
    if len(points) > 2 and all(len(point) == 2 for point in points):
        area = sum(a[0] * b[1] - a[1] * b[0] for a, b in itertools.pairwise([*points, points[0]]))
        return type_of(value), "points", area != 0, min(3, len(set(map(order_key, value.items))))
    return type_of(value), bool(value.items)
