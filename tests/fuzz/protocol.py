"""Conversations of real children, to be changed and then played to the application, which uses the results.

An input is JSON: a program's number, and each child's messages. A recording's columns and pages are spelled
out in it, so that a change can land on one number.
"""

import binascii
import contextlib
import copy
import itertools
import json
from array import array
from dataclasses import replace
from functools import cache, partial

from fmdesk.api.inspection import Inspection
from fmdesk.child.wire import LENGTH, pack
from fmdesk.diff.values import marked_text
from fmdesk.formats.arguments import arguments_text
from fmdesk.model.case import Version
from fmdesk.model.errors import FmdeskError
from fmdesk.model.outcome import Outcome, Run, Snapshot, Status
from fmdesk.repair.trials import survey
from fmdesk.runner.checks import brief_runs, finished_runs
from fmdesk.runner.driver import Driver, Task
from fmdesk.runner.encode import packed_call
from fmdesk.runner.pool import Context, Pool
from fmdesk.runner.probe import Target as Probed
from fmdesk.runner.probe import final_state
from fmdesk.runner.reproduce import mismatches
from fmdesk.scenes.catalogue import choose_scene, draw_scene, picture_json
from fmdesk.scenes.evidence import evidence_of
from fmdesk.session.variables import Variables
from fmdesk.trace import navigate, origin
from fmdesk.trace.comparison import RunComparison, narrate
from fmdesk.trace.record import record
from fmdesk.values.nodes import Node
from fmdesk.values.plain import strict_json, to_json
from fmdesk.values.text import value_text
from tests.fuzz.programs import CASES
from tests.fuzz.readers import Target

COLUMNS = ("steps", "runs", "frames", "stores", "changes", "births")


class Played:
    """Stands in for a child's process: it says its lines whatever it is told, and then has exited."""

    def __init__(self, messages):
        self._unsaid = (pack(_as_sent(message)) for message in messages)

    def read(self):
        return next(self._unsaid, b"")

    def write(self, data):
        return len(data)

    def dump(self):
        return b""

    def allow_until(self, deadline):
        pass

    def interrupt(self):
        pass


class Player(Pool):
    """Stands in for the pool."""

    python_version = "3"

    def __init__(self, children):
        super().__init__()
        self._children = iter(children)

    def launcher(self, case=None):
        return self

    def start(self, seconds):
        return Played(next(self._children, ()))

    def end(self, process):
        return 0


class Tap(Pool):
    """Keeps what each real child says."""

    def __init__(self):
        super().__init__()
        self.said = []

    def launcher(self, case=None):
        return self

    python_version = "3"

    def end(self, process):
        return process.end()

    def start(self, seconds):
        process, said = self.prepare().start(seconds), bytearray()
        read = process.read

        def tapped():
            said.extend(data := read())
            return data

        process.read = tapped
        self.said.append(said)
        return process


def _messages(data):
    while data:
        end = LENGTH.size + LENGTH.unpack_from(data)[0]
        message, data = json.loads(data[LENGTH.size : end]), data[end:]
        if message["t"] == "steps":
            message |= {name: list(array("i", binascii.a2b_base64(message[name]))) for name in COLUMNS}
            message["pages"] = [[count, json.loads(page)] for count, page in message["pages"]]
        yield message


def _as_sent(message):
    """What can no longer be packed as a child does it goes as it is."""
    if isinstance(message, dict) and "pages" in message:
        message = dict(message)
        for name in COLUMNS:
            with contextlib.suppress(TypeError, KeyError, OverflowError, ValueError):
                message[name] = binascii.b2a_base64(array("i", message[name])).decode()
        with contextlib.suppress(TypeError, ValueError):
            message["pages"] = [[count, json.dumps(page)] for count, page in message["pages"]]
    return message


def _show(case, outcome, state):
    for value, other in itertools.permutations((outcome.actual, outcome.expected)):
        marked_text(value, [other])
        strict_json(to_json(value))
    packed_call(outcome.arguments, 1, False)
    with contextlib.suppress(FmdeskError):
        arguments_text(outcome.arguments)
    evidence = evidence_of(case, case.versions[0], outcome, state)
    strict_json(picture_json(draw_scene(choose_scene([evidence]), evidence)))


def _use_runs(case, runs, count):
    assert len(runs) == count
    for run in runs:
        assert run.outcomes or run.failure
        for outcome in run.outcomes[:3]:
            _show(case, outcome, Snapshot())
    return runs


def run_own(context, case):
    (run,) = _use_runs(case, finished_runs(context, case, case.versions[:1], [1]), 1)
    mismatches(case, run)


def run_briefly(context, case):
    for run in _use_runs(case, brief_runs(context, case, [1]), 2):
        mismatches(case, run)


def run_candidate(context, case):
    candidate = Version.script("mine", case.versions[1].source, candidate=True)
    driver = Driver(context, case, [Task(candidate, Run("mine", 1, isolated=True))], inputs=True)
    _use_runs(case, [run for run in driver.runs() if run.finished], 1)


def run_survey(context, case):
    for fixture in survey(context, case):
        assert 0 <= fixture.seconds < 1000
        sorted(fixture.lines)


def snapshot_fixture(context, case):
    state, _ = final_state(context, Probed(case, case.versions[0], 1))
    _show(case, replace(_first_outcome(case.id), actual=state.result), state)


def snapshot_input(context, case):
    target = Probed(case, case.versions[0], 1, arguments=_first_outcome(case.id).arguments)
    _show(case, *Inspection(target, "mine").state(context)[:2])


def step_through(context, case):
    recordings = [record(context, Probed(case, version, 1)) for version in case.versions]
    assert all(len(recording) or recording.ending for recording in recordings)
    if not all(map(len, recordings)):
        return
    comparison = RunComparison(recordings, ["old", "new"])
    comparison.lasting()
    comparison.agreement()
    for difference in comparison.differences:
        comparison.explain(difference)
    for position in range(len(comparison.alignment)):
        narrate(comparison, comparison.alignment.at(position), [0, 1], position)
    for ours, theirs in itertools.permutations(recordings):
        for step in (len(ours) // 2, len(ours) - 1):
            _inspect(ours, step, Variables(ours, step, theirs, len(theirs) - 1).rows(), 3)
    outcome = Outcome(0, "", Status.FAILED, calls=_first_outcome(case.id).calls)
    _show(case, outcome, recordings[0].snapshot(len(recordings[0]) * 2 // 3))


def _inspect(recording, step, rows, depth):
    for row in rows[:8]:
        reached = [navigate.to_change(recording, step, -1, row.variable, [row.value])]
        if row.variable is not None:
            reached.append(origin.variable_origin(recording, row.variable, step))
        if row.place:
            reached.append(origin.item_origin(recording, *row.place, step))
            reached.append(navigate.to_item_change(recording, step, -1, *row.place))
        if row.is_result:
            reached += [
                origin.result_origin(recording, step),
                origin.value_origin(recording, row.value, step),
            ]
        assert all(at is None or 0 <= at < len(recording) for at in reached)
        if isinstance(row.value, Node):
            value_text(row.value)
        if row.children and depth:
            _inspect(recording, step, row.children(), depth - 1)


ACTIONS = {
    "run": (run_own, run_briefly, run_candidate, run_survey),
    "snapshot": (snapshot_fixture, snapshot_input),
    "recording": (step_through,),
}


@cache
def _first_outcome(case_id):
    case = next(case for case in CASES if case.id == case_id)
    with Pool() as pool:
        return finished_runs(Context(pool, seconds=60), case, case.versions[:1], [1])[0].outcomes[0]


def _scripts(kind):
    return list(itertools.product(ACTIONS[kind], CASES))


@cache
def _conversations(kind):
    found = []
    with Tap() as tap:
        for action, case in _scripts(kind):
            action(Context(tap, seconds=60), case)
            found.append([list(_messages(said)) for said in tap.said])
            tap.said.clear()
    return found


def conversation(kind, number):
    """Each child's messages, as a copy that may be changed."""
    return copy.deepcopy(_conversations(kind)[number % len(_scripts(kind))])


def play(kind, number, children):
    action, case = _scripts(kind)[number % len(_scripts(kind))]
    children = [messages for messages in children if isinstance(messages, list)]
    action(Context(Player(children), seconds=60), case)


def _seeds(kind):
    return [json.dumps(pair, separators=(",", ":")) for pair in enumerate(_conversations(kind))]


def _run(kind, data):
    try:
        number, children = json.loads(data)
        number, children = int(number), list(children)
    except (ValueError, TypeError, OverflowError, RecursionError):
        return
    play(kind, number, children)


TARGETS = {kind: Target(partial(_seeds, kind), partial(_run, kind)) for kind in ACTIONS}
