"""Writing a repair: the draft, keeping a version as the local repair, and disputing fixtures."""

import contextlib
from collections.abc import Callable

from fmdesk.model.case import DRAFT, LOCAL, Version
from fmdesk.model.errors import FmdeskError
from fmdesk.repair.draft import Flaw, draft_script, head_and_tail
from fmdesk.repair.local import dispute_key, local_version, standing
from fmdesk.session.own_fixtures import OwnFixtures
from fmdesk.session.results import Results
from fmdesk.session.selection import LEFT, RIGHT, Selection
from fmdesk.session.signal import Signal
from fmdesk.storage.case_store import DISPUTED, REPAIR


class Bench:
    def __init__(
        self, selection: Selection, results: Results, own: OwnFixtures, report: Callable[[str], None]
    ) -> None:
        self.changed = Signal()
        self.draft_changed = Signal()
        """It was typed in, and has not been run yet."""
        self.draft = ""
        self.flaw: Flaw | None = None
        self.disputes: dict[str, str] = {}
        self._editing = False
        self._selection, self._results, self._own, self._report = selection, results, own, report
        selection.case_changed.connect(self._load)

    @property
    def editing_side(self) -> int | None:
        sides = self._selection.sides[:2]
        return sides.index(DRAFT) if self._editing and DRAFT in sides else None

    @property
    def has_unkept_draft(self) -> bool:
        """Whether starting a new draft would lose something."""
        case = self._selection.case
        others = [version for version in case.versions if version.name != DRAFT] if case else []
        return bool(self.draft) and all(
            head_and_tail(one.source)[0].strip() != self.draft.strip() for one in others
        )

    def edit(self, side: int, copy_of: Version | None) -> None:
        """Start a draft from a version, or with none, carry on with the saved one."""
        case = self._selection.case
        if not case:
            return
        if copy_of:
            self.typed(head_and_tail(copy_of.source)[0])
        script = draft_script(case, self.draft)
        self._editing, self.flaw = True, script if isinstance(script, Flaw) else None
        # A draft that does not compile still needs a place to be mended in.
        source = script if isinstance(script, str) else self._selection.versions[side].source
        self._selection.put_versions([_draft(source)], self._alone_on(side, DRAFT))
        self.changed.emit()

    def stop_editing(self) -> None:
        self.run_draft()
        self._editing = False
        self.changed.emit()

    def typed(self, text: str) -> None:
        if text != self.draft:
            self.draft = text
            self._own.save_texts(REPAIR, {"draft": text})
            self.draft_changed.emit()

    def run_draft(self) -> None:
        """If it does not compile, the last draft that did stays on show."""
        case = self._selection.case
        if not case or DRAFT not in case.names:
            return
        script = draft_script(case, self.draft)
        self.flaw = script if isinstance(script, Flaw) else None
        if isinstance(script, str) and script != case.version(DRAFT).source:
            self._selection.put_versions([_draft(script)], {})
        self.changed.emit()

    def standing(self, version: Version) -> tuple[bool, str]:
        if version.name == DRAFT and self.flaw:
            return False, f"line {self.flaw.line}: {self.flaw.message}"
        return standing(self._results.runs_of(version.name), self.disputes)

    def keepable_side(self) -> int | None:
        """The side whose version could be kept as the local repair, if it passed."""
        versions = self._selection.versions
        sides = [
            side for side in (self.editing_side, RIGHT, LEFT) if side is not None and side < len(versions)
        ]
        return next(
            (side for side in sides if versions[side].candidate and versions[side].name != LOCAL), None
        )

    def keep(self, side: int) -> None:
        self.run_draft()
        version = self._selection.versions[side]
        allowed, note = self.standing(version)
        if not allowed:
            self._report(
                f"{version.title} cannot be kept: {note}. Mend it, or dispute the fixtures that it fails."
            )
            return
        self._own.save_texts(REPAIR, {LOCAL: version.source, "note": note})
        if version.name == DRAFT:
            self._editing = False
            self.typed("")
        dropped = [] if version.origin else [version.name]
        self._selection.put_versions([local_version(version.source, note)], {side: LOCAL}, dropped)
        self._report("")
        self.changed.emit()

    def dispute(self, fixture: int) -> str:
        """The user's note, if they dispute this fixture of the selected variant."""
        return self.disputes.get(dispute_key(self._selection.variant, fixture), "")

    def set_dispute(self, fixture: int, note: str) -> None:
        """An empty note withdraws the dispute."""
        entry = {dispute_key(self._selection.variant, fixture): note.strip()}
        self.disputes = {key: text for key, text in (self.disputes | entry).items() if text}
        self._own.save_texts(DISPUTED, entry)
        self.changed.emit()

    def _alone_on(self, side: int, name: str) -> dict[int, str]:
        other, sides = 1 - side, self._selection.sides
        return {side: name, other: sides[side] if sides[other] == name else sides[other]}

    def _load(self) -> None:
        self.draft, self.disputes, self.flaw, self._editing = "", {}, None, False
        # A damaged file has been reported already, by the fixtures that it also holds.
        with contextlib.suppress(FmdeskError):
            if store := self._own.store:
                self.draft, self.disputes = store.texts(REPAIR).get("draft", ""), store.texts(DISPUTED)
        self.changed.emit()


def _draft(source: str) -> Version:
    return Version.script(DRAFT, source, candidate=True, users_own=True)
