"""A release wrote `scores-1/`. Every later one must open it, so never regenerate it."""

import shutil
from pathlib import Path

import pytest

from fmdesk.model.errors import InputError
from fmdesk.scoring.board import Board
from fmdesk.scoring.judge import counterexample
from fmdesk.scoring.ledger import Ledger, kept_runs, kept_titles


@pytest.fixture
def path(home):
    shutil.copytree(Path(__file__).with_name("scores-1"), home)
    return kept_runs()[0]


def test_a_kept_run_opens_whole(path):
    ledger = Ledger(path)
    summary = "5 samples for 1 case: 1 passed, 1 failed, 1 overfit, 1 invalid, 1 not scored"
    assert (Board(ledger).summary, ledger.case("D-1").names) == (summary, ("broken", "fixed"))
    overfit = list(ledger.samples())[2]
    assert (overfit.model, ledger.answer(overfit)) == ("small", "    return 2 * x if 0 < x < 6 else -1")
    assert not 0 < counterexample(overfit.judgement.counterexample)[0].value < 6


def test_a_damaged_run_is_named_and_hides_no_other(path):
    damaged = path.with_name("a-9.sqlite")
    damaged.write_bytes(b"no database" * 100)
    assert list(kept_titles()) == [path]
    with pytest.raises(InputError, match=r"a-9\.sqlite"):
        Ledger(damaged)
