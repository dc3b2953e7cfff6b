"""Orders the repairs that pass every check, the most general first, and keeps one for each behaviour.

A repair that only fits the fixtures tends to be longer, to hold a constant from nowhere, to change a line
that the attempt left alone, to crash on new inputs, and to disagree there with the other repairs.
"""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from fmdesk.child.bench import FAILED
from fmdesk.diff.lines import changed_spans, chunks
from fmdesk.repair.edits.script import Base, Mutant, Script, focused_mutants

_TOKEN = re.compile(r"""'[^'\n]*'|"[^"\n]*"|[\w.]*\w|[<>=!]=|//|\*\*|<<|>>|[^\s(),:\]]""")
_LITERAL = re.compile(r"""'[^'\n]*'|"[^"\n]*"|(?<![\w.])\d[\w.]*""")
# What each adds to a repair's score. An edit's own cost counts half.
_A_TOKEN, _AN_INVENTED_CONSTANT, _OFF_THE_STEP, _DEAD_CODE = 0.12, 1.2, 1.2, 1.0
_ALWAYS_FAILING, _ALWAYS_DISAGREEING = 6.0, 1.5
_MOST_SIMPLIFICATIONS = 150


class Ranking:
    def __init__(self, script: Script) -> None:
        self._script = script
        self._known = {"0", "1", *_LITERAL.findall("\n".join([*script.texts.values(), script.prose]))}
        self._attempted = self._known | {
            literal
            for _, text in (script.attempt.statements if script.attempt else ())
            for literal in _LITERAL.findall(text)
        }
        self._focus = {
            (site.position, line)
            for site in script.first_sites
            if not site.base.statements
            for line in site.focus
        }

    def score(self, repair: Base) -> float:
        """By its text alone. Less is better, and about 1 is the plainest."""
        score, is_on_the_step = repair.cost / 2, not self._focus
        for position, text in repair.statements:
            old, new = self._script.texts[position].split("\n"), text.split("\n")
            growth = _size(text) - _size(self._script.texts[position])
            # Cutting out a whole step often passes too, so that gains little.
            score += _A_TOKEN * min(max(growth, growth / 8), 3 + growth / 4)
            for chunk in (one for one in chunks(old, new) if not one.equal):
                added = "\n".join(new[chunk.right.start : chunk.right.stop])
                for literal in set(_LITERAL.findall(added)) - self._known:
                    score += _AN_INVENTED_CONSTANT / (3 if literal in ("2", "0.5", *self._attempted) else 1)
                score += _DEAD_CODE * bool(
                    re.search(
                        r"\b(not not|pass)\b|\b(if|and|or) (True|False)\b|[-+] 0\b(?!\.)|\* 1\b(?!\.)", added
                    )
                )
                around = chunk.left or range(chunk.left.start - 1, chunk.left.start + 1)
                is_on_the_step |= any((position, at + 1) in self._focus for at in around)
        return score + (0 if is_on_the_step else _OFF_THE_STEP)

    def simplifications(self, repair: Base) -> Iterator[Mutant]:
        """Shorter programs that are one edit away. Those that also pass are the better repairs."""
        sites = self._script.sites(repair._replace(cost=0), only_focused=True)
        texts = self._script.texts
        changed = {at: changed_spans(text, texts[at])[0] for at, text in repair.statements}
        shorter = (
            one
            for one in focused_mutants(sites, brief=True)
            if (edit := one.edit) and _size(edit.text) < _size(one.before[edit.start : edit.end])
            if any(start <= edit.end and edit.start <= end for start, end in changed.get(one.position, ()))
        )
        # It is as likely as the repair that it came from, unless it is more than a plain cut.
        for mutant in itertools.islice(shorter, _MOST_SIMPLIFICATIONS):
            yield mutant._replace(cost=repair.cost + max(0, mutant.cost - 1.9))

    def one_of_each(self, repairs: Sequence[Base], behaviours: Sequence[tuple[int, ...]]) -> list[Base]:
        """`behaviours` has, for each repair, a digest of its result on each of some new inputs."""
        best: dict[tuple[int, ...], tuple[float, Base]] = {}
        for repair, behaviour in zip(repairs, behaviours, strict=True):
            entry = (self.score(repair), repair)
            best[behaviour] = min(best.get(behaviour, entry), entry)
        columns = [column for column in zip(*best, strict=True) if len(set(column)) > 1]
        votes = [Counter(column) for column in columns]

        def standing(entry: tuple[int, tuple[float, Base]]) -> float:
            at, (score, _) = entry
            failing = sum(column[at] == FAILED for column in columns) / (len(behaviours[0]) or 1)
            others = sum(len(best) - count[column[at]] for column, count in zip(columns, votes, strict=True))
            disagreeing = others / (len(columns) * len(best) or 1)
            return score + min(1, _ALWAYS_FAILING * failing) + _ALWAYS_DISAGREEING * disagreeing

        return [repair for _, (_, repair) in sorted(enumerate(best.values()), key=standing)]


def _size(text: str) -> int:
    return len(_TOKEN.findall(text))
