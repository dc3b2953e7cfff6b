"""Every field of the case."""

import json
from typing import Any

from PySide6.QtGui import QShowEvent

from fmdesk.gui.document import Document
from fmdesk.gui.theme import Theme, version_colour
from fmdesk.model.case import Case, Version, prose_fields, source_hash
from fmdesk.session.session import Session


class AboutPane(Document):
    def __init__(self, session: Session, theme: Theme) -> None:
        super().__init__(theme, "About the case")
        self._selection = session.selection
        session.selection.case_changed.connect(self._rewrite)
        theme.changed.connect(self._rewrite)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._rewrite()

    def _rewrite(self) -> None:
        self.clear()
        case = self._selection.case
        if not case or not self.isVisible():
            return
        for title, text in prose_fields(case):
            self.section(title, text)
        for version in case.own_versions:
            self._version(case, version)
        self.section("File", case.origin)
        self.rewind()

    def _version(self, case: Case, version: Version) -> None:
        self.heading(version.title, version_colour(case, version.name))
        if version.hash_matches is None:
            self.aside("no hash")
        else:
            self.aside(
                *(("SHA-256 matches", "good") if version.hash_matches else ("SHA-256 does not match", "bad"))
            )
            self.code(str(version.sha256))
        if version.hash_matches is False:
            self.prose("The source gives", "muted")
            self.code(source_hash(version.source))
        recorded: dict[str, Any] = dict(version.recorded or {})
        passed = sum(bool(observation.get("passed")) for observation in version.observations)
        facts = [f"{passed} of {len(version.observations)} passed"] if version.observations else []
        facts += [
            f"{key} {json.dumps(recorded[key])}"
            for key in ("exit_code", "elapsed_ms", "stderr")
            if recorded.get(key)
        ]
        self.prose(f"Recorded: {', '.join(facts)}" if facts else "Nothing recorded", "muted")
