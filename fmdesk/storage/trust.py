"""Which code may run where the kernel cannot confine it: ours, the user's own, and what they have allowed."""

import functools

from fmdesk.model.case import Case, Version
from fmdesk.model.errors import InputError, Untrusted
from fmdesk.storage.shipped import shipped_cases
from fmdesk.storage.store import changing, home, read_store

RISK = "This system cannot confine case code, so it would run with your access to files and the network."


def require_trust(case: Case) -> None:
    """Of every version, since a draft can be a copy of any of them."""
    if unanswered := strangers(case):
        raise Untrusted(
            unanswered[0].origin or case.where,
            f"not run. {RISK} Read it with `fmdesk show`, and add --trust to run it",
        )


def strangers(case: Case) -> list[Version]:
    """The versions that may not run yet."""
    foreign = [one for one in case.versions if not one.users_own and one.digest not in _shipped_digests()]
    answers = _answers() if foreign else {}
    return [one for one in foreign if answers.get(one.digest) is not True]


def was_refused(case: Case) -> bool:
    answers = _answers()
    return all(answers.get(one.digest) is False for one in strangers(case))


def remember_answer(case: Case, trusted: bool) -> None:
    hashes = [one.digest for one in strangers(case)]
    with changing(home() / "trust.json") as stored:
        stored["sources"] = _answers() | dict.fromkeys(hashes, trusted)


def _answers() -> dict[str, object]:
    path = home() / "trust.json"
    answers = read_store(path).get("sources", {})
    if not isinstance(answers, dict):
        raise InputError(path, "it is damaged; mend the file or move it away")
    return answers


@functools.cache
def _shipped_digests() -> frozenset[str]:
    return frozenset(version.digest for case in shipped_cases() for version in case.versions)
