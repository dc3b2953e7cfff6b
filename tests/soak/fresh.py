"""What a selection should show, worked out without the session: by content, in children of its own."""

from fmdesk.api.drawing import Painter, draw_sides
from fmdesk.api.engine import run_checks
from fmdesk.api.inspection import Inspection, inspect_input


class Fresh:
    def __init__(self, context):
        self._context = context
        self._runs = {}

    def run(self, case, name, variant):
        key = (case.versions[0].source, name, case.version(name).source, variant)
        if key not in self._runs:
            *_, self._runs[key] = run_checks(self._context, case, [case.version(name)], [variant])
        return self._runs[key]

    def state(self, selection, name):
        """A version's inspection, outcome and final values on the selected fixture, if it has that one."""
        case, own, variant = selection.case, selection.own, selection.variant
        run, version = self.run(case, name, variant), case.version(name)
        if own:
            (inspection,) = inspect_input(self._context, case, [version], variant, own.call, own.label)
        elif selection.fixture is not None and run.outcome(selection.fixture):
            inspection = Inspection.of_fixture(case, version, run, selection.fixture)
        else:
            return None
        return inspection, *inspection.state(self._context)[:2]

    def drawing(self, selection, inspection, choices):
        case, variant = selection.case, selection.variant
        sides = [(inspection.version, inspection.state(self._context))]
        fixtures = self.run(case, "broken", variant).outcomes
        return draw_sides(self._context, Painter(case, sides, fixtures, choices, variant))

    def record(self, inspection, most_steps):
        return inspection.recording(self._context, most_steps)

    def forget(self):
        self._runs.clear()
