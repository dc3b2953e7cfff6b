"""pass@k, and how far it can be trusted."""

import functools
import math
import random
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from fmdesk.scoring.judge import PASSED
from fmdesk.scoring.ledger import Tally

DEFAULT_KS = (1, 10, 100)
_RESAMPLES = 1000


class Rate(NamedTuple):
    value: float
    interval: tuple[float, float] | None
    """At 95%. There is none for one evaluation group."""

    def __str__(self) -> str:
        spread = f" ({self.interval[0]:.1%} to {self.interval[1]:.1%})" if self.interval else ""
        return f"{self.value:.1%}{spread}"


class Rates(NamedTuple):
    """Of all the samples, or of those of one model or category."""

    name: str
    cases: int
    verdicts: Counter[str]
    pass_at_k: dict[int, Rate]


def pass_at_k(samples: int, passed: int, k: int) -> float:
    """The chance that k of the samples, drawn without replacement, include one that passed."""
    return 1 - math.comb(samples - passed, k) / math.comb(samples, k)


def rates(name: str, tallies: Iterable[Tally], ks: Iterable[int]) -> Rates:
    """A k is left out unless every case has that many samples."""
    cases: dict[tuple[str, str], Counter[str]] = {}
    total: Counter[str] = Counter()
    for tally in tallies:
        cases.setdefault((tally.kin, tally.case), Counter()).update(tally.verdicts)
        total.update(tally.verdicts)
    fewest = min((verdicts.total() for verdicts in cases.values()), default=0)
    return Rates(name, len(cases), total, {k: _rate(cases, k) for k in sorted(set(ks)) if k <= fewest})


def broken_down(tallies: Iterable[Tally], key: Callable[[Tally], str], ks: Sequence[int]) -> list[Rates]:
    parts: dict[str, list[Tally]] = {}
    for tally in tallies:
        parts.setdefault(key(tally), []).append(tally)
    return [rates(name, parts[name], ks) for name in sorted(parts, key=str.casefold)]


def _rate(cases: dict[tuple[str, str], Counter[str]], k: int) -> Rate:
    """Cases of one evaluation group rise and fall together, so the bootstrap draws whole groups."""
    # A group is its sum of chances and its count of cases. As one complex number, `sum` adds both at once.
    sums: dict[str, complex] = {}
    for (kin, _), verdicts in sorted(cases.items()):
        sums[kin] = sums.get(kin, 0) + complex(pass_at_k(verdicts.total(), verdicts[PASSED], k), 1)
    return _resampled(tuple(sums.values()))


@functools.lru_cache(maxsize=8)
def _resampled(groups: tuple[complex, ...]) -> Rate:
    """The row of an only model, or an only category, is the total over again."""
    dice = random.Random(0)

    def mean(drawn: Sequence[complex]) -> float:
        total = sum(drawn, 0j)
        return total.real / total.imag

    if len(groups) < 2:
        return Rate(mean(groups), None)
    means = sorted(mean(dice.choices(groups, k=len(groups))) for _ in range(_RESAMPLES))
    return Rate(mean(groups), (means[_RESAMPLES // 40], means[-1 - _RESAMPLES // 40]))
