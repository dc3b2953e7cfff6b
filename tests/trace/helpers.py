"""Records small programs, and reads the recordings."""

import textwrap

from fmdesk.child.recording.codes import LINE
from fmdesk.model.outcome import Argument
from fmdesk.runner.decode import from_python
from fmdesk.runner.probe import Target
from fmdesk.trace.comparison import RunComparison
from fmdesk.trace.record import record
from fmdesk.values.text import value_text
from tests.support import make_case


def tidy(source):
    return textwrap.dedent(source).strip("\n") + "\n"


def target(source, *values):
    case = make_case(tidy(source))
    arguments = tuple(Argument("x", from_python(value)) for value in values)
    return Target(case, case.versions[0], 1, arguments=arguments)


def recorded(context, source, *values, **options):
    return record(context, target(source, *values), **options)


def compared(context, old, new, *values, **options):
    return RunComparison([recorded(context, one, *values, **options) for one in (old, new)], ["old", "new"])


def sentences(comparison):
    return [comparison.explain(difference) for difference in comparison.differences]


def outcome(recording):
    return recording.outcome(recording.moment(len(recording) - 1))


def shown(recording, step=-1):
    """The innermost call's variables, as text."""
    variables = recording.snapshot(step % len(recording)).stack[-1].variables
    return {name: value_text(value) for name, value in variables.items()}


def visits(recording, line):
    steps = range(len(recording))
    return [step for step in steps if recording.kind(step) == LINE and recording.line(step) == line]
