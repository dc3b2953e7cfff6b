"""How the last add, verification or export went, and what can be done about it."""

import itertools

from PySide6.QtWidgets import QPushButton, QWidget

from fmdesk.formats.fields import UnknownFields
from fmdesk.gui.document import Document
from fmdesk.gui.library.dialogs import LibraryDialogs
from fmdesk.gui.theme import Theme
from fmdesk.gui.widgets import column, row
from fmdesk.library.index import Conflict
from fmdesk.session.chores import Chore, Chores
from fmdesk.values.text import shorten

_MOST_PROBLEMS = 50
_MOST_CATEGORIES = 400


class OutcomePane(QWidget):
    def __init__(self, chores: Chores, dialogs: LibraryDialogs, theme: Theme) -> None:
        super().__init__()
        self._chores = chores
        self.text = Document(theme, "Outcome of the last work on the library")
        self.resume, self.replace = QPushButton("Resume"), QPushButton("Replace them")
        self.map_fields, self.save = QPushButton("Map the fields…"), QPushButton("Save the report…")
        self.resume.clicked.connect(lambda: self._add_again(False))
        self.replace.clicked.connect(lambda: self._add_again(True))
        self.map_fields.clicked.connect(dialogs.map_fields)
        self.save.clicked.connect(dialogs.save_report)
        self.setLayout(
            column((self.text, 1), row(self.resume, self.replace, self.map_fields, self.save, None))
        )
        chores.changed.connect(self._rewrite)
        theme.changed.connect(self._rewrite)
        self.hide()

    def _add_again(self, replace: bool) -> None:
        sources = self._chores.latest.sources if self._chores.latest else ()
        self._chores.add(
            [source._replace(replace=replace or source.replace) for source in sources], quietly=True
        )

    def _rewrite(self) -> None:
        chore, over = self._chores.latest, not self._chores.running
        self.setVisible(chore is not None)
        if not chore:
            return
        self.text.clear()
        self.text.heading(chore.title, "ink")
        self.text.aside("done" if chore.finished else f"{'stopped at ' if over else ''}{chore.share:.0%}")
        self.text.prose(chore.sentence)
        self.text.section("Next", "\n".join(self._chores.waiting))
        if over:
            self._details(chore)
        self.text.rewind()
        kinds = set(map(type, chore.tally.rejected)) if over else set()
        self.resume.setVisible(over and bool(chore.sources) and not chore.finished)
        self.replace.setVisible(Conflict in kinds and bool(chore.sources))
        self.map_fields.setVisible(UnknownFields in kinds)
        self.save.setVisible(over and bool(chore.verdicts))

    def _details(self, chore: Chore) -> None:
        rows = sorted(chore.summary.rows(), key=lambda one: one.ok == one.total)[:_MOST_CATEGORIES]
        lines = (
            f"{'✓' if one.ok == one.total else '✗'} {one.ok:,} of {one.total:,}  {one.category}"
            for one in rows
        )
        self.text.section("By category", "\n".join(shorten(line, 80) for line in lines))
        self.text.section("Left out", "\n".join(chore.remarks))
        failures = (f"{one.id or one.where}: {one.problems[0]}" for one in chore.verdicts if one.problems)
        problems = list(
            itertools.islice(itertools.chain(map(str, chore.tally.rejected), failures), _MOST_PROBLEMS)
        )
        if problems:
            self.text.heading(
                "Problems" if len(problems) < _MOST_PROBLEMS else f"First {len(problems)} problems", "bad"
            )
        for problem in problems:
            self.text.prose(shorten(problem, 600))
