"""`suggest` and `challenge`: find a fix, and break one."""

import sys
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Protocol, TypeVar

import click

from fmdesk.cli import options
from fmdesk.cli.output import print_diff, print_json, progress, say
from fmdesk.repair import challenge as challenging
from fmdesk.repair import suggest as suggesting
from fmdesk.repair.separate import separations
from fmdesk.values.plain import to_json
from fmdesk.values.text import plural, value_text

_SEPARATING_SECONDS = 0.8


class _Update(Protocol):
    @property
    def share(self) -> float: ...


U = TypeVar("U", bound=_Update)


_seconds = partial(
    click.option, "--seconds", type=options.SECONDS, callback=options.not_nan, show_default=True, metavar="S"
)


@click.command()
@options.case
@_seconds(default=suggesting.DEFAULT_SECONDS)
@options.runs()
@options.as_json
def suggest(reference: str, seconds: float, as_json: bool) -> None:
    """Search for small edits of the broken version that pass every check. Exits 1 if none is found."""
    case = options.load_case(reference)
    with options.running_case(case) as context:
        result = _last(suggesting.suggest(context, case, seconds), not as_json)
        apart = dict(separations(context, case, result.repairs, _SEPARATING_SECONDS))
    if as_json:
        repairs: list[dict[str, Any]] = [repair._asdict() for repair in result.repairs]
        for position, finding in apart.items():
            repairs[position]["disagrees_with_first"] = _finding_json(finding)
        counts = {"tried": result.tried, "checks": result.checks, "distinct_inputs": result.inputs}
        print_json({"repairs": repairs, **counts})
    else:
        for position, repair in enumerate(result.repairs):
            say(f"Repair {position + 1} {result.claim}", bold=True)
            print_diff(repair.diff, for_reading=True)
            if position in apart:
                _print_finding(apart[position], ["repair 1", f"repair {position + 1}"])
            say()
        tried = plural(result.tried, "edit")
        say(f"{tried} tried." if result.repairs else f"None of the {tried} tried passes every check.")
    sys.exit(0 if result.repairs else 1)


@click.command()
@options.case
@options.left
@options.right
@_seconds(default=challenging.DEFAULT_SECONDS)
@click.option("--seed", type=int, default=0, show_default=True)
@options.candidates
@options.runs()
@options.as_json
def challenge(
    reference: str,
    left: str,
    right: str | None,
    seconds: float,
    seed: int,
    candidates: tuple[Path, ...],
    as_json: bool,
) -> None:
    """Search for a small input on which two versions disagree. Exits 1 if one is found."""
    case = options.load_case(reference, candidates)
    versions = options.sides(case, left, right)
    with options.running_case(case) as context:
        finding = _last(challenging.challenge(context, case, versions, seconds, seed), not as_json)
    names = [version.name for version in versions]
    if as_json:
        print_json(_finding_json(finding) | {"note": finding.verdict(names), "seed": seed})
    else:
        _print_finding(finding, names)
    sys.exit(0 if finding.call is None else 1)


def _last(updates: Iterable[U], show_progress: bool) -> U:
    with progress("Searching", show_progress) as show:
        for update in updates:
            show(update.share)
    return update


def _finding_json(finding: challenging.Finding) -> dict[str, Any]:
    call = finding.call
    found: dict[str, Any] = {"found": call is not None, "tried": finding.tried, "left": None, "right": None}
    found["args"] = None if call is None else [to_json(part.value) for part in call if not part.keyword]
    if keywords := {part.name: to_json(part.value) for part in call or () if part.keyword}:
        found["kwargs"] = keywords
    for side, answer in zip(("left", "right"), finding.answers, strict=False):
        found[side] = to_json(answer.value)
        if answer.failure:
            found |= {f"{side}_status": answer.failure.status, f"{side}_error": answer.failure.summary}
    return found


def _print_finding(finding: challenging.Finding, names: Sequence[str]) -> None:
    say(finding.verdict(names), bold=True)
    for part in finding.call or ():
        say(f"  {part.name} = {value_text(part.value, 2000)}")
    for name, answer in zip(names, finding.answers, strict=False):
        say(f"  {name}: {answer}")
