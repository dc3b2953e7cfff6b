"""Splits cases for an evaluation, keeping related ones on one side."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from fmdesk.values.text import plural

Member = tuple[int, str]
"""A case's number and id."""


class Split(NamedTuple):
    train: list[Member]
    test: list[Member]
    groups: int
    """How many sets of related cases there were to share out."""

    @property
    def sentence(self) -> str:
        share = len(self.test) / max(1, len(self.train) + len(self.test))
        return (
            f"{len(self.train):,} train and {len(self.test):,} test ({share:.1%}), "
            f"from {plural(self.groups, 'set')} of related cases"
        )


def split(
    kinships: Iterable[tuple[int, str, str, str]], chosen: Collection[int], test_share: float, seed: str
) -> Split:
    """`kinships` are of the whole library, since a chain can run through a case that was not chosen.

    The result depends on the seed and the ids, and not on the order of adding.
    """
    groups = sorted(_related(kinships, set(chosen)), key=lambda group: _lot(seed, group))
    room = test_share * len(chosen)
    train: list[Member] = []
    test: list[Member] = []
    passed_over = []
    for group in groups:
        if len(test) + len(group) <= room + 1e-9:
            test += group
        else:
            passed_over.append(group)
    # One more group, if that comes closer to the share, or if the test side would be left empty.
    smallest = min(passed_over, key=len, default=[])
    closer = len(smallest) < 2 * (room - len(test)) and len(passed_over) > 1
    if closer or (room and not test and len(groups) > 1):
        passed_over.remove(smallest)
        test += smallest
    for group in passed_over:
        train += group
    return Split(sorted(train, key=_id), sorted(test, key=_id), len(groups))


def _related(kinships: Iterable[tuple[int, str, str, str]], chosen: set[int]) -> list[list[Member]]:
    """Union-find over the names of families and groups: each case ties all of its own together."""
    parents: dict[str, str] = {}

    def root(name: str) -> str:
        while parents.setdefault(name, name) != name:
            parents[name] = parents[parents[name]]
            name = parents[name]
        return name

    members: dict[str, Member] = {}
    for number, case_id, *names in kinships:
        for kind, name in zip(("family", "group"), names, strict=True):
            if name.strip():
                parents[root(f"case {number}")] = root(f"{kind} {' '.join(name.casefold().split())}")
        if number in chosen:
            members[f"case {number}"] = number, case_id
    groups: dict[str, list[Member]] = defaultdict(list)
    for name, member in members.items():
        groups[root(name)].append(member)
    return list(groups.values())


def _lot(seed: str, group: list[Member]) -> bytes:
    return hashlib.sha256(f"{seed}\n{min(map(_id, group))}".encode("utf-8", "replace")).digest()


def _id(member: Member) -> str:
    return member[1]
