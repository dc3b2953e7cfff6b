"""Turns --variant, --fixture and --input into something to run."""

from dataclasses import dataclass
from pathlib import Path

from fmdesk.formats.text import read_json
from fmdesk.model.case import BROKEN, Case, Version
from fmdesk.model.errors import InputError
from fmdesk.model.outcome import Argument, Call, Outcome, Run, Snapshot
from fmdesk.runner.checks import run_checks
from fmdesk.runner.decode import from_python
from fmdesk.runner.own_input import run_against_repair, run_input
from fmdesk.runner.pool import Context
from fmdesk.runner.probe import Target, final_state


@dataclass(frozen=True)
class Wanted:
    """What the options ask for."""

    case: Case
    variant: str | None
    fixture: str | None
    input_file: Path | None

    def resolve(self, context: Context, version: Version) -> tuple[Target, Outcome]:
        """An input file's outcome is not compared with the repair's."""
        if self.input_file:
            target = self._on_input(version, self.input_file)
            return target, run_input(context, target, self.input_file.name)[0]
        return self._on_fixture(context, version)

    def resolve_with_state(self, context: Context, version: Version) -> tuple[Target, Outcome, Snapshot]:
        if self.input_file:
            target = self._on_input(version, self.input_file)
            return target, *run_against_repair(context, target, self.input_file.name)
        target, outcome = self._on_fixture(context, version)
        return target, outcome, final_state(context, target)[0]

    def _on_input(self, version: Version, path: Path) -> Target:
        if self.fixture is not None:
            raise InputError(path, "give --input or --fixture, not both")
        return Target(self.case, version, self.case.one_variant(self.variant), arguments=read_arguments(path))

    def _on_fixture(self, context: Context, version: Version) -> tuple[Target, Outcome]:
        case, variant = self.case, self.case.one_variant(self.variant)
        fixture = self.fixture
        if fixture is None and version.name != BROKEN:
            fixture = str(
                fixture_index(case, _run_up_to(context, case, case.version(BROKEN), variant, None), None)
            )
        run = _run_up_to(context, case, version, variant, fixture)
        index = fixture_index(case, run, fixture)
        return Target(case, version, variant, index, run.outcomes), run.outcomes[index]


def _run_up_to(context: Context, case: Case, version: Version, variant: int, fixture: str | None) -> Run:
    """All the fixtures, unless one has hung: then the rest may too, and are not waited for."""
    for run in run_checks(context, case, [version], [variant]):
        if any(outcome.status.costs_the_child for outcome in run.outcomes) and (
            fixture is None or run.find(fixture) is not None
        ):
            break
    return run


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
    arguments = read_json(path)
    if not isinstance(arguments, list):
        raise InputError(path, "it must hold a JSON list: the arguments for solve")
    return tuple(
        Argument(f"argument {number}", from_python(value)) for number, value in enumerate(arguments, 1)
    )


def _why(run: Run) -> str:
    return f": {run.failure.summary}" if run.failure else ""
