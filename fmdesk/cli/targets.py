"""Turns --variant, --fixture and --input into something to run."""

from dataclasses import dataclass
from pathlib import Path

from fmdesk.cli.options import one_variant
from fmdesk.formats.text import parse_json, read_text
from fmdesk.model.case import BROKEN, Case, Version
from fmdesk.model.errors import FormatError, InputError
from fmdesk.model.outcome import Argument, Call, Outcome, Run
from fmdesk.runner.checks import finished_runs
from fmdesk.runner.child import Context
from fmdesk.runner.decode import from_python
from fmdesk.runner.own_input import expected_value, run_input
from fmdesk.runner.probe import Target


@dataclass(frozen=True)
class Wanted:
    """What the options ask for."""

    case: Case
    variant: str | None
    fixture: str | None
    input_file: Path | None

    def resolve(self, context: Context, version: Version) -> tuple[Target, Outcome]:
        case, variant = self.case, one_variant(self.case, self.variant)
        if self.input_file:
            if self.fixture is not None:
                raise InputError(self.input_file, "give --input or --fixture, not both")
            target = Target(case, version, variant, arguments=read_arguments(self.input_file))
            return target, run_input(context, target, self.input_file.name, expected_value(context, target))[
                0
            ]
        run = finished_runs(context, case, [version], [variant])[0]
        chooser = run
        if self.fixture is None and version.name != BROKEN:
            chooser = finished_runs(context, case, [case.version(BROKEN)], [variant], inputs=False)[0]
        outcome = run.outcome(fixture_index(case, chooser, self.fixture))
        if not outcome:
            raise InputError(case.where, f"{version.name} never reaches that fixture{_why(run)}")
        return Target(case, version, variant, outcome.index, run.outcomes), outcome


def fixture_index(case: Case, run: Run, fixture: str | None) -> int:
    if not run.outcomes:
        raise InputError(case.where, f"{run.version} makes no checks{_why(run)}")
    if fixture is None:
        return next((outcome.index for outcome in run.outcomes if not outcome.passed), 0)
    index = run.find(fixture)
    if index is None:
        choices = f"an index from 0 to {len(run.outcomes) - 1}, or a label such as {run.outcomes[0].label!r}"
        raise InputError(case.where, f"no fixture {fixture!r} in variant {run.variant}; give {choices}")
    return index


def read_arguments(path: Path) -> Call:
    try:
        arguments = parse_json(read_text(path))
    except FormatError as error:
        raise InputError(path, str(error)) from error
    if not isinstance(arguments, list):
        raise InputError(path, "it must hold a JSON list: the arguments for solve")
    return tuple(
        Argument(f"argument {number}", from_python(value)) for number, value in enumerate(arguments, 1)
    )


def _why(run: Run) -> str:
    return f": {run.failure.summary}" if run.failure else ""
