"""What a selection should show, worked out without the session: by content, in children of its own."""

import functools
from dataclasses import replace

from fmdesk.runner.checks import run_checks
from fmdesk.runner.own_input import run_against_repair
from fmdesk.runner.probe import Target, final_state
from fmdesk.trace.record import record


class Fresh:
    def __init__(self, context):
        self._context = context
        self._runs = {}
        self.record = functools.partial(record, context)

    def run(self, case, name, variant):
        key = (case.versions[0].source, name, case.version(name).source, variant)
        if key not in self._runs:
            *_, self._runs[key] = run_checks(self._context, case, [case.version(name)], [variant])
        return self._runs[key]

    def state(self, selection, name):
        """The target, outcome and final values of a version on the selected fixture, if it has that one."""
        case, own = selection.case, selection.own
        run = self.run(case, name, selection.variant)
        target = Target(case, case.version(name), selection.variant, selection.fixture or 0, run.outcomes)
        if own:
            target = replace(target, fixture=0, arguments=own.call)
            return target, *run_against_repair(self._context, target, own.label)
        outcome = None if selection.fixture is None else run.outcome(selection.fixture)
        return (target, outcome, final_state(self._context, target)[0]) if outcome else None

    def forget(self):
        self._runs.clear()
