"""Verifies cases of the library, and remembers how each one did."""

import contextlib
from collections.abc import Generator, Sequence

from fmdesk.library.index import open_library
from fmdesk.runner.pool import Context
from fmdesk.verification.verify import Verdict, still_standing, verify_all


def verify_and_remember(
    context: Context, numbers: Sequence[int], variant: str | None, jobs: int | None = None
) -> Generator[Verdict, None, None]:
    with (
        open_library(writing=True) as library,
        contextlib.closing(verify_all(context, library.entries(numbers), variant, jobs)) as verdicts,
    ):
        for number, verdict in zip(numbers, verdicts, strict=True):
            if not verdict.unreadable:
                with library.transaction():
                    earlier = "".join(row.problems or "" for row in library.catalogue.rows([number]))
                    library.catalogue.set_verdict(
                        number, [*verdict.problems, *still_standing(earlier, verdict)]
                    )
            yield verdict
