"""A look at a listed case, which runs none of its code."""

from fmdesk.diff.lines import LONG_LINE, source_lines, unified_diff
from fmdesk.gui.document import Document
from fmdesk.gui.theme import Theme
from fmdesk.model.case import BROKEN
from fmdesk.session.browser import Browser
from fmdesk.values.text import shorten

_MOST_LINES = 20


class Preview(Document):
    def __init__(self, browser: Browser, theme: Theme) -> None:
        super().__init__(theme, "Preview of the case")
        self._browser = browser
        self.setPlaceholderText("Select a case to look at it. Enter opens it.")
        browser.preview_changed.connect(self._rewrite)
        theme.changed.connect(self._rewrite)

    def _rewrite(self) -> None:
        self.clear()
        case = self._browser.preview
        if not case:
            return
        self.heading(shorten(f"{case.id} · {case.title}" if case.title else case.id, 300), "ink")
        self.prose(case.abstract)
        self.section("Root cause", case.root_cause)
        lines = source_lines(unified_diff(case.version(BROKEN).source, case.best.source, "", ""))[2:]
        changed = [f"{line[0]} {line[1:].strip()}" for line in lines if line.startswith(("+", "-"))]
        if changed:
            self.heading(f"Broken against {case.best.title}")
            self.code("\n".join(shorten(line, LONG_LINE) for line in changed[:_MOST_LINES]))
        self.section("Contract", case.contract)
        self.section("Family", case.family)
        self.section("Evaluation group", case.evaluation_group)
        self.rewind()
