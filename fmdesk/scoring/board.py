"""A run at a glance, for the terminal, the page and the window alike."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from fmdesk.scoring.judge import FAILED, INVALID, OVERFIT, PASSED, VERDICTS
from fmdesk.scoring.ledger import Group, Ledger, Scored, Tally
from fmdesk.scoring.rates import DEFAULT_KS, Rates, broken_down, rates
from fmdesk.values.text import literal_line, plural
from fmdesk.verification.report import NO_CATEGORY

NO_MODEL = "(no model)"
_MOST_SHOWN = 10


class Board:
    def __init__(self, ledger: Ledger, ks: Sequence[int] = DEFAULT_KS) -> None:
        self.ledger = ledger
        tallies = ledger.tallies()
        self.total = rates("All", tallies, ks)
        self.models = broken_down(tallies, lambda one: one.model or NO_MODEL, ks)
        self.categories = broken_down(tallies, lambda one: one.category or NO_CATEGORY, ks)
        self.cases: dict[str, dict[str, Tally]] = {}
        """By id, and then by the names in `models`."""
        for tally in tallies:
            self.cases.setdefault(tally.case, {})[tally.model or NO_MODEL] = tally
        self.unscored = len(ledger) - self.total.verdicts.total()
        self.complaints = self._complaints()
        """Why those were not scored."""

    def _complaints(self) -> list[str]:
        firsts: dict[str, str] = {}
        counts: Counter[str] = Counter()
        for sample in self.ledger.unscored() if self.unscored else ():
            reason = sample.judgement.reason
            if reason in firsts or len(firsts) < _MOST_SHOWN:
                firsts.setdefault(reason, sample.where)
                counts[reason] += 1
        said = [
            f"{self.ledger.title}, {where}: not scored: {literal_line(reason)}"
            + f" (nor {plural(counts[reason] - 1, 'other')} like it)" * (counts[reason] > 1)
            for reason, where in firsts.items()
        ]
        if rest := self.unscored - counts.total():
            said.append(f"{plural(rest, 'more sample')} not scored; -o lists every one")
        return said

    @property
    def summary(self) -> str:
        undecided = self.ledger.undecided
        verdicts = self.total.verdicts - Counter({FAILED: undecided})
        counts = [f"{verdicts[one]:,} {one}" for one in VERDICTS if verdicts[one] or one in (PASSED, FAILED)]
        counts += [f"{undecided:,} slow or hanging (shown as failed for now)"] * bool(undecided)
        counts += [f"{self.unscored:,} not scored"] * bool(self.unscored)
        return (
            f"{plural(len(self.ledger), 'sample')} for {plural(len(self.cases), 'case')}: {', '.join(counts)}"
        )

    @cached_property
    def rate_rows(self) -> list[Rates]:
        """The total, and each breakdown that has more than one row."""
        return [self.total, *(row for rows in (self.models, self.categories) if rows[1:] for row in rows)]

    @property
    def rate_table(self) -> list[list[str]]:
        """The headers come first."""
        ks = sorted({k for row in self.rate_rows for k in row.pass_at_k})
        return [
            ["", "Cases", *map(str.capitalize, VERDICTS), *(f"pass@{k}" for k in ks)],
            *(
                [row.name, f"{row.cases:,}", *(f"{row.verdicts[one]:,}" for one in VERDICTS)]
                + [str(row.pass_at_k.get(k, "")) for k in ks]
                for row in self.rate_rows
            ),
        ]

    def mistakes(self, most: int) -> list[Group]:
        """The largest groups of wrong answers, over all cases."""
        largest: list[Group] = []
        for case, tallies in self.cases.items():
            if any(one.verdicts[FAILED] or one.verdicts[OVERFIT] for one in tallies.values()):
                wrong = [
                    one
                    for one in self.ledger.groups(case)
                    if one.first.judgement.verdict in (FAILED, OVERFIT)
                ]
                largest = sorted(largest + wrong, key=lambda group: -group.size)[:most]
        return largest


def group_title(first: Scored) -> str:
    """A group is named by its smallest failing input."""
    judgement = first.judgement
    if judgement.verdict in (PASSED, INVALID):
        return "Passes every check" if judgement.verdict == PASSED else "Cannot be read"
    return f"{'Overfit. ' * (judgement.verdict == OVERFIT)}{described(first)}"


def described(sample: Scored) -> str:
    judgement = sample.judgement
    return f"On {judgement.input}: {judgement.reason}" if judgement.input else judgement.reason
