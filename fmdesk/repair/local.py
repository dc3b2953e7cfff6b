"""The user's own repair of a case, and the fixtures that they dispute."""

import contextlib
from collections.abc import Iterable, Mapping

from fmdesk.model.case import LOCAL, Case, Version
from fmdesk.model.errors import FmdeskError
from fmdesk.model.outcome import Run
from fmdesk.repair.project import changes_of, project_candidate, read_changes, stored_changes
from fmdesk.storage.case_store import REPAIR, CaseStore
from fmdesk.values.text import plural


def with_local_repair(case: Case) -> Case:
    # A damaged store must not keep the case from opening. The window reports it.
    with contextlib.suppress(FmdeskError):
        saved = CaseStore(case).texts(REPAIR)
        if LOCAL in saved:
            return case.with_version(local_version(case, saved[LOCAL], saved.get("note", "")))
    return case


def local_version(case: Case, stored: str, note: str) -> Version:
    if case.project:
        return project_candidate(case, LOCAL, read_changes(stored), extra={"note": note}, users_own=True)
    return Version.script(LOCAL, stored, candidate=True, extra={"note": note}, users_own=True)


def stored_text(case: Case, version: Version) -> str:
    """What `local_version` makes it again from."""
    return stored_changes(changes_of(case, version)) if case.project else version.source


def dispute_key(variant: int, fixture: int) -> str:
    return f"{variant}:{fixture}"


def standing(runs: Iterable[Run], disputes: Mapping[str, str]) -> tuple[bool, str]:
    """Whether a version with these runs may be kept as the local repair, and why in words."""
    runs = list(runs)
    if not all(run.finished for run in runs):
        return False, "its checks have not all run"
    if failure := next((run.failure for run in runs if run.failure), None):
        return False, failure.summary
    checks = sum(len(run.outcomes) for run in runs)
    failing = [dispute_key(run.variant, one.index) for run in runs for one in run.outcomes if not one.passed]
    if not failing:
        return True, f"passes all {checks:,} checks" if checks > 1 else "passes its one check"
    score = f"passes {checks - len(failing)} of {plural(checks, 'check')}"
    if undisputed := sum(key not in disputes for key in failing):
        return False, score + (
            f", and fails {undisputed} that no one disputes" if undisputed < len(failing) else ""
        )
    return True, f"{score}, failing only disputed ones"
