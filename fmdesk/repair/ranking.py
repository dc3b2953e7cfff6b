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
from fmdesk.repair.trials import Statements

_TOKEN = re.compile(r"""'[^'\n]*'|"[^"\n]*"|[\w.]*\w|[<>=!]=|//|\*\*|<<|>>|[^\s(),:\]]""")
_LITERAL = re.compile(r"""'[^'\n]*'|"[^"\n]*"|(?<![\w.])\d[\w.]*""")
_DEAD = re.compile(
    r"\b(?:not not|pass|(?:if|and|or) (?:True|False))\b|(?:[-+] 0|\* 1)\b(?!\.)"
    r"|(?<![\w.])(?<![*/%] )\d+ (?:[-+*]|<<|>>) \d+\b(?! [*/%])"
)
# What each adds to a repair's score. An edit's own cost counts half.
_A_TOKEN, _A_LOST_TOKEN, _MOST_LOST = 0.12, 0.12, 8
"""A token is lost if the broken version and the attempt both have it, and the repair does not."""
_A_LIKELY_CONSTANT, _AN_INVENTED_CONSTANT = 0.2, 1.1
_OFF_THE_STEP, _DEAD_CODE, _AN_UNREAD_NAME = 1.2, 1.0, 0.5
_NEARLY = 0.25
_ALWAYS_FAILING, _ALWAYS_DISAGREEING = 6.0, 1.5
_MOST_SIMPLIFICATIONS = 150


class Ranking:
    def __init__(self, script: Script) -> None:
        self._script = script
        broken, attempt = self._text(()), self._text(script.attempt.statements if script.attempt else ())
        self._known = {"0", "1", *_LITERAL.findall(f"{broken}\n{script.prose}")}
        self._likely = {"2", "0.5", *_LITERAL.findall(attempt)}
        self._common = Counter(_TOKEN.findall(broken)) & Counter(_TOKEN.findall(attempt))
        self._size, self._innocently_unread = _size(broken), max(0, len(script.unread(())) - 1)
        sites = (site for site in script.first_sites if site.base is script.broken)
        self._focus = {(site.position, line) for site in sites for line in site.focus}
        self._scores: dict[Base, float] = {}
        self._more_general: dict[Base, Base] = {}

    def score(self, repair: Base) -> float:
        """By its text alone. Less is better, and about 1 is the plainest."""
        if repair not in self._scores:
            tokens = Counter(_TOKEN.findall(self._text(repair.statements)))
            growth, unread = tokens.total() - self._size, len(self._script.unread(repair.statements))
            # Cutting out a whole step often passes too, so being shorter than before gains little.
            score = repair.cost / 2 + _A_TOKEN * min(max(growth, growth / 4), 3 + growth / 4)
            # The attempt shows which step is free to change. Without it, any cut may be a wrong one.
            lost = min(_MOST_LOST, (self._common - tokens).total())
            score += _A_LOST_TOKEN * lost / (3 if self._focus else 1)
            score += _AN_UNREAD_NAME * (unread - self._innocently_unread)
            self._scores[repair] = score + self._oddness(repair)
        return self._scores[repair]

    def _oddness(self, repair: Base) -> float:
        score, is_on_the_step = 0.0, not self._focus
        for position, text in repair.statements:
            old, new = self._script.texts[position].split("\n"), text.split("\n")
            for chunk in (one for one in chunks(old, new) if not one.equal):
                removed = "\n".join(old[chunk.left.start : chunk.left.stop])
                added = "\n".join(new[chunk.right.start : chunk.right.stop])
                numbers = (int(one) for one in _LITERAL.findall(removed) if one.isdecimal() and len(one) < 4)
                likely = self._likely | {str(number + step) for number in numbers for step in (-1, 1)}
                for literal in set(_LITERAL.findall(added)) - self._known:
                    is_likely = literal in likely or "ROUND_" in literal
                    score += _A_LIKELY_CONSTANT if is_likely else _AN_INVENTED_CONSTANT
                score += _DEAD_CODE * (len(_DEAD.findall(added)) > len(_DEAD.findall(removed)))
                score += 0 if self._focus else self._script.unlikeliness(position, chunk.left.start)
                around = chunk.left or range(chunk.left.start - 1, chunk.left.start + 1)
                is_on_the_step |= any((position, at + 1) in self._focus for at in around)
        return score + (0 if is_on_the_step else _OFF_THE_STEP)

    def _text(self, statements: Statements) -> str:
        return "\n".join((self._script.texts | dict(statements)).values())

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
        # It is nearly as likely as the repair that it came from, unless it is more than a plain cut.
        for mutant in itertools.islice(shorter, _MOST_SIMPLIFICATIONS):
            yield mutant._replace(cost=repair.cost + max(0.3, mutant.cost - 1.6))

    def prefer(self, simpler: Base, repair: Base, cut: Mutant) -> None:
        """If the very part that a repair changes can be cut out, what is left is the more general."""
        edit = cut.edit
        if edit and edit.text.strip() and edit.text in cut.before[edit.start : edit.end]:
            self._more_general.setdefault(repair, simpler)
            # The new inputs may not tell the two apart, and then it wins only if it is nearly as natural.
            if 0 <= self.score(simpler) - self.score(repair) < _NEARLY:
                self._scores[simpler] = self.score(repair) - 0.01

    def with_the_more_general(self, repairs: Sequence[Base]) -> list[Base]:
        every = list(repairs)
        for repair in every:
            simpler = self._more_general.get(repair)
            every += [simpler] if simpler and simpler not in every else []
        return every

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

        ranked = [repair for _, (_, repair) in sorted(enumerate(best.values()), key=standing)]
        shown = {repair: best[behaviour][1] for repair, behaviour in zip(repairs, behaviours, strict=True)}
        chains = (reversed(self.with_the_more_general([repair])) for repair in ranked)
        return list(dict.fromkeys(shown[repair] for chain in chains for repair in chain))


def _size(text: str) -> int:
    return len(_TOKEN.findall(text))
