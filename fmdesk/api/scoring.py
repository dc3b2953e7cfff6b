"""`score`: answers in bulk."""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from fmdesk.api.common import carry_out, new_context, open_case, permit_case
from fmdesk.api.engine import DEFAULT_SECONDS
from fmdesk.api.keywords import BadKeyword, CaseLike, Jobs, PathLike, Paths, Rule, Seconds, operation, several
from fmdesk.api.outputs import check_output, has_seal, save, sealed
from fmdesk.api.result import Line, Result, Table
from fmdesk.model.errors import InputError
from fmdesk.scoring.board import Board, described, group_title
from fmdesk.scoring.judge import INVALID, PASSED, VERDICTS
from fmdesk.scoring.ledger import Scored
from fmdesk.scoring.page import page
from fmdesk.scoring.rates import DEFAULT_KS, Rates
from fmdesk.scoring.results_file import SUFFIXES, is_results_file, results_writer, sample_json
from fmdesk.scoring.run import Scoring
from fmdesk.values.text import literal_line

K = Annotated[int, Rule("a whole number from 1", lambda n: n >= 1)]
_PAGES, _SEAL = (".html", ".htm"), "scores"
_MOST_SHOWN = 10


@dataclass(frozen=True, repr=False)
class Scores(Result):
    board: Board
    asked: Sequence[int] = ()
    """The values of k that were named."""
    problems: Sequence[str] = ()

    @property
    def samples(self) -> list[dict[str, Any]]:
        return list(map(sample_json, self.board.ledger.samples()))

    @property
    def pass_at_k(self) -> dict[int, float]:
        return {k: rate.value for k, rate in self.board.total.pass_at_k.items()}

    @property
    def exit_code(self) -> int:
        return 2 if self.board.unscored else 0

    @property
    def summary(self) -> str:
        return self.board.summary

    @property
    def complaints(self) -> list[str]:
        return [*self.board.complaints, *self.problems] if self.board.unscored else []

    def document(self) -> dict[str, Any]:
        board = self.board
        groups = [
            {"case": case, "group": group.first.judgement.group, "verdict": group.first.judgement.verdict}
            | {"size": group.size, "title": group_title(group.first), "input": group.first.judgement.input}
            for case in board.cases
            for group in board.ledger.groups(case)
        ]
        return _rates_json(board.total) | {
            "samples": self.samples,
            "models": {row.name: _rates_json(row) for row in board.models},
            "categories": {row.name: _rates_json(row) for row in board.categories},
            "groups": groups,
            "unscored": [
                {"task_id": one.case, "where": one.where, "reason": one.judgement.reason}
                for one in board.ledger.unscored()
            ],
        }

    def blocks(self) -> Iterator[Line | Table]:
        headers, *rows = self.board.rate_table
        yield Table(headers, [list(map(Line, row)) for row in rows])
        for k in sorted(set(self.asked) - self.pass_at_k.keys()):
            yield Line(f"There is no pass@{k}, because some case has fewer samples than that.", "yellow")
        if mistakes := self.board.mistakes(_MOST_SHOWN):
            cells = ((f"{one.size:,}", one.case, group_title(one.first), one.first.where) for one in mistakes)
            headers = ["Samples", "Case", "Commonest mistakes", "For example"]
            yield from (Line(), Table(headers, [list(map(Line, row)) for row in cells]))
        remarks = (one for one in self.board.ledger.samples() if _is_remarkable(one))
        for count, sample in enumerate(remarks):
            if count == _MOST_SHOWN:
                yield Line("There are more of these; -o lists every sample.", "yellow")
                break
            said = f"{sample.where} ({sample.case}, {sample.judgement.verdict}): {described(sample)}"
            yield Line(literal_line(said, 600), "yellow")
        yield Line(self.summary, bold=True)


def _is_remarkable(sample: Scored) -> bool:
    return (
        sample.is_scored and sample.judgement.verdict in (PASSED, INVALID) and bool(sample.judgement.reason)
    )


def _rates_json(rates: Rates) -> dict[str, Any]:
    return {
        "cases": rates.cases,
        "verdicts": {verdict: rates.verdicts[verdict] for verdict in VERDICTS},
        "pass_at_k": {str(k): rate.value for k, rate in rates.pass_at_k.items()},
        "intervals": {str(k): rate.interval for k, rate in rates.pass_at_k.items()},
    }


@operation
def score(
    samples: PathLike,
    *,
    case: CaseLike | None = None,
    cases: PathLike | None = None,
    k: K | Iterable[K] = (),
    challenge: bool = False,
    jobs: Jobs | None = None,
    output: Paths = (),
    force: bool = False,
    each: Callable[[dict[str, Any]], object] | None = None,
    timeout: Seconds = DEFAULT_SECONDS,
    python: PathLike | None = None,
    trust: bool = False,
) -> Scores:
    """Score the answers in JSON Lines or a folder, against one `case`, those in `cases`, or the library's.

    An `output` is a .jsonl or .csv with a line for each sample, or an .html page. `each` is called with every
    sample as its verdict comes. After an interruption, the same call resumes.
    """
    if case is not None and cases is not None:
        raise BadKeyword("cases", "give --case or --cases, not both")
    if cases is not None:
        os.stat(cases)
    paths, asked = list(map(Path, several(output))), [k] if isinstance(k, int) else list(k)
    for path in paths:
        _check_output(path, [samples, cases, case], force)
    context = new_context(python, timeout, trust)
    only = None if case is None else open_case(context, case, local=False)
    if only:
        permit_case(context, only)
    with contextlib.ExitStack() as stack:
        listeners: list[Callable[[Scored], object]] = [
            stack.enter_context(results_writer(path)) for path in paths if path.suffix.lower() in SUFFIXES
        ]
        listeners += [lambda sample: each(sample_json(sample))] if each else []
        tell = (lambda sample: [listener(sample) for listener in listeners]) if listeners else None
        scoring = Scoring(Path(samples), Path(cases) if cases else only, challenge, jobs, tell, paths)
        carry_out("Scoring", scoring.steps(context))
    board = Board(scoring.ledger, asked or DEFAULT_KS)
    for path in (path for path in paths if path.suffix.lower() in _PAGES):
        save(path, scores_page(board), force, has_seal(_SEAL))
    return Scores(board, asked, scoring.problems)


def scores_page(board: Board) -> bytes:
    return sealed(page(board), _SEAL)


def _check_output(path: Path, inputs: Iterable[object], force: bool) -> None:
    if path.suffix.lower() not in (*SUFFIXES, *_PAGES):
        raise InputError(path, "the name of the results must end in .jsonl, .csv or .html")
    for given in inputs:
        if (
            isinstance(given, str | os.PathLike)
            and path.exists()
            and os.path.exists(given)
            and path.samefile(given)
        ):
            raise InputError(path, "it is read for this run; choose another name for the results")
    check_output(path, force, has_seal(_SEAL) if path.suffix.lower() in _PAGES else is_results_file)
