"""`verify`: are these cases what they claim to be?"""

import contextlib
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import click

from fmdesk.cli import options
from fmdesk.cli.output import complain, print_json, progress, say
from fmdesk.library.shipped import case_references, find_case
from fmdesk.library.verify import hash_summary, problems
from fmdesk.model.case import Case
from fmdesk.model.errors import FmdeskError
from fmdesk.runner.child import Context


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@options.variants
@click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="Cases at a time. Default: one for each core."
)
@options.timeout
@options.python
@options.as_json
def verify(
    paths: tuple[str, ...],
    variant: str | None,
    jobs: int | None,
    timeout: float,
    python: str | None,
    as_json: bool,
) -> None:
    """Check hashes and recorded results, and that only the repair passes.

    A PATH is a case, or a folder of cases.
    """
    references = [reference for path in paths for reference in case_references(path)]
    worst = 0
    with contextlib.ExitStack() as stack:
        context = stack.enter_context(options.running(python, timeout))
        pool = ThreadPoolExecutor(jobs or os.cpu_count())
        stack.callback(pool.shutdown, cancel_futures=True)
        stack.callback(context.cancel.set)
        advance = stack.enter_context(progress("Verifying", len(references), not as_json))
        for result in pool.map(partial(_verify, context, variant), references):
            if isinstance(result, FmdeskError):
                complain(str(result))
                worst = 2
            else:
                _report(*result, as_json)
                worst = max(worst, bool(result[1]))
            advance()
    sys.exit(int(worst))


def _verify(context: Context, variant: str | None, reference: str) -> tuple[Case, list[str]] | FmdeskError:
    try:
        case = find_case(reference)
        return case, problems(context, case, options.some_variants(case, variant))
    except FmdeskError as error:
        return error


def _report(case: Case, found: list[str], as_json: bool) -> None:
    hashes = hash_summary(case)[1]
    recorded = sum(len(version.observations) for version in case.own_versions)
    if as_json:
        print_json(
            {"id": case.id, "ok": not found, "problems": found, "hashes": hashes, "recorded": recorded}
        )
    elif found:
        say(f"✗ {case.id}", "red")
        for problem in found:
            say(f"    {problem}")
    else:
        say(
            f"✓ {case.id}: {hashes}" + (f", {recorded} recorded checks reproduce" if recorded else ""),
            "green",
        )
