"""The editor for a draft, in place of one side's source. It reruns after a pause in typing."""

from collections.abc import Collection

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QKeyEvent, QSyntaxHighlighter, QTextCharFormat, QTextCursor, QTextDocument

from fmdesk.diff.lines import Comparison
from fmdesk.gui.scheduling import Debouncer
from fmdesk.gui.source.rows import ShownRow, units
from fmdesk.gui.source.syntax import Colouring, colouring
from fmdesk.gui.source.view import CodeView
from fmdesk.gui.theme import Theme, version_colour
from fmdesk.model.case import DRAFT, Case
from fmdesk.session.session import Session

_INDENT = 4
_Move = QTextCursor.MoveOperation
_LEAVING = ("return", "break", "continue", "raise", "pass")


class CodeEdit(CodeView):
    """A text box that indents Python."""

    def source(self) -> str:
        # toPlainText would turn no-break spaces into plain ones.
        return self.document().toRawText().replace("\u2029", "\n")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        cursor = self.textCursor()
        before = cursor.block().text()[: cursor.positionInBlock()]
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            cursor.insertText("\n" + _next_indent(before))
        elif event.key() == Qt.Key.Key_Backtab or (event.key() == Qt.Key.Key_Tab and cursor.hasSelection()):
            self._shift_lines(cursor, inwards=event.key() == Qt.Key.Key_Tab)
        elif event.key() == Qt.Key.Key_Tab and not event.modifiers():
            cursor.insertText(" " * (_INDENT - len(before) % _INDENT))
        elif event.key() == Qt.Key.Key_Backspace and set(before) == {" "} and not cursor.hasSelection():
            cursor.movePosition(_Move.Left, QTextCursor.MoveMode.KeepAnchor, (len(before) - 1) % _INDENT + 1)
            cursor.removeSelectedText()
        else:
            super().keyPressEvent(event)
            return
        self.ensureCursorVisible()

    def _shift_lines(self, cursor: QTextCursor, inwards: bool) -> None:
        document = self.document()
        first = document.findBlock(cursor.selectionStart()).blockNumber()
        last = document.findBlock(cursor.selectionEnd() - cursor.hasSelection()).blockNumber()
        cursor.beginEditBlock()
        for block in map(document.findBlockByNumber, range(first, last + 1)):
            line = QTextCursor(block)
            spaces = len(block.text()) - len(block.text().lstrip(" "))
            line.movePosition(
                _Move.Right, QTextCursor.MoveMode.KeepAnchor, 0 if inwards else min(_INDENT, spaces)
            )
            line.insertText(" " * _INDENT if inwards and block.text() else "")
        cursor.endEditBlock()


def _next_indent(line: str) -> str:
    indent = line[: len(line) - len(line.lstrip())]
    step = "\t" if "\t" in indent else " " * _INDENT
    if line.rstrip().endswith(":"):
        return indent + step
    return indent.removesuffix(step) if line.split()[:1] and line.split()[0] in _LEAVING else indent


class _Highlighter(QSyntaxHighlighter):
    """A line that is being typed is coloured alone. `recolour` puts right what spans lines."""

    def __init__(self, document: QTextDocument, theme: Theme) -> None:
        super().__init__(document)
        self._theme = theme
        self.wanted: range | None = None
        """The only lines to colour, of a file that may be long."""
        self._known: dict[tuple[int, str], Colouring] = {}
        self._painted: dict[int, object] = {}

    def recolour(self, source: str) -> None:
        lines = tuple(source.split("\n"))[: self.wanted.stop if self.wanted else None]
        every = zip(enumerate(lines), colouring(lines, self.wanted), strict=True)
        self._known = {key: colours for key, colours in every if self.wanted is None or key[0] in self.wanted}
        for (number, line), colours in self._known.items():
            if self._painted.get(number) != (line, colours, self._theme.hex("ink")):
                self.rehighlightBlock(self.document().findBlockByNumber(number))

    def highlightBlock(self, text: str) -> None:
        number = self.currentBlock().blockNumber()
        if self.wanted is not None and number not in self.wanted:
            self._painted.pop(number, None)
            return
        colours = self._known.get((number, text)) or colouring([text])[0]
        self._painted[number] = (text, colours, self._theme.hex("ink"))
        for start, end, colour in colours:
            style = QTextCharFormat()
            style.setForeground(self._theme.colour(colour))
            self.setFormat(units(text[:start]), units(text[start:end]), style)


PAUSE_MS = 250
_PROJECT_PAUSE_MS = 700
"""Starting pytest costs far more than starting a script."""
_STRETCH = 100


class DraftEditor(CodeEdit):
    def __init__(self, session: Session, theme: Theme, side: int) -> None:
        super().__init__(theme, "Draft")
        self._session, self._side = session, side
        self.highlighter = _Highlighter(self.document(), theme)
        self.active = False
        self._file: str | None = None
        """The one whose text it holds."""
        self._changed: dict[int, list[tuple[int, int]]] = {}
        self._step: object = None
        self.pause = Debouncer(self, session.repair.run_draft, PAUSE_MS)
        self._centring = Debouncer(self, self.centerCursor)
        self.textChanged.connect(self._typed)
        self.verticalScrollBar().valueChanged.connect(self._colour_what_is_near)
        self.hide()

    def near(self) -> range:
        """The lines in view and some more. It stays the same while they scroll a little."""
        top = self.top()[0] // _STRETCH * _STRETCH
        return range(max(0, top - _STRETCH), top + 2 * _STRETCH + self.room()[1])

    def follow(self, file: str, comparison: Comparison) -> None:
        """`file` is the one that its side shows, and `comparison` is of that file."""
        repair, case = self._session.repair, self._session.selection.case
        self.active = repair.editing_side == self._side and repair.can_edit(file)
        text = repair.text(file) if self.active else ""
        opening = self.active and (self.isHidden() or (self._file, self.source()) != (file, text))
        self.setVisible(self.active)
        if not self.active or not case:
            return
        self.setFont(self._theme.code_font())
        self._lines = tuple(text.split("\n"))
        self._place_gutter()
        self.highlighter.wanted = self.near() if case.project else None
        if (self._file, self.source()) != (file, text):
            self._file = None
            self.setPlainText(text)
            self._file = file
            self._typed()  # Qt may have changed a line separator.
        self._recolour(text)
        self.gutter.colour = version_colour(case, DRAFT)
        rows = [(row, row.line(self._side)) for row in comparison.rows if row.changed]
        self._changed = {line: comparison.spans(row, self._side) for row, line in rows if line is not None}
        self._mark()
        if opening:
            self._go_to_the_likely_line(case, file)

    def show_current(self, line: int | None, breakpoints: Collection[int]) -> None:
        self.gutter.current, self.gutter.breakpoints = line, breakpoints
        self._mark()

    def _typed(self) -> None:
        repair, file = self._session.repair, self._file
        if self.active and file is not None and (text := self.source()) != repair.text(file):
            repair.typed(text, file)
            self.pause.start(_PROJECT_PAUSE_MS if file else PAUSE_MS)

    def _colour_what_is_near(self) -> None:
        if self.highlighter.wanted not in (None, self.near()) and self._file:
            self.highlighter.wanted = self.near()
            self._recolour(self.source())

    def _recolour(self, text: str) -> None:
        """Qt reports each line that it colours as a change of the text."""
        with QSignalBlocker(self):
            self.highlighter.recolour(text)

    def _go_to_the_likely_line(self, case: Case, file: str) -> None:
        """Where the draft differs from the other side, or else where the case's own versions do."""
        first, last = (case.own_versions[at] for at in (0, -1))
        rows = Comparison(*(one.files.get(file or one.entry, "") for one in (first, last))).rows
        changes = [row.left for row in rows if row.changed]
        suspect = self._session.searches.suspect
        likely = [suspect.line - 1] if suspect and suspect.file == file else []
        step = self._session.stepper.location(self._side)
        current = [step.line - 1] if case.project and step and step.file == file else []
        line = next((line for line in (*current, *self._changed, *likely, *changes) if line is not None), 0)
        cursor = QTextCursor(self.document().findBlockByNumber(min(line, self.blockCount() - 1)))
        self.setTextCursor(cursor)
        self._centring.request()
        if not (
            file and self._session.stepper.comparison
        ):  # With the focus it would stop following the steps.
            self.setFocus()

    def _mark(self) -> None:
        if not self.active:
            return
        stepper, flaw, tint = self._session.stepper, self._session.repair.flaw, self._theme.tint
        flaw = flaw if flaw and flaw.file == self._file else None
        self.gutter.waiting = stepper.is_waiting(self._side)
        marks = []
        for line, spans in {} if flaw else self._changed.items():
            marks += [
                self._marked(line, self.gutter.colour, 0.12),
                *(self._marked(line, "differs", 0.3, span) for span in spans if span[0] < span[1]),
            ]
        if self.gutter.current:
            marks.append(
                self._marked(self.gutter.current - 1, "muted" if self.gutter.waiting else "focus", 0.25)
            )
            if tuple(stepper.steps) != self._step and not self.hasFocus():
                line = self.lines_of(self.gutter.current - 1).start
                self.verticalScrollBar().setValue(line - self.room()[1] // 2)
        self._step = tuple(stepper.steps)
        if flaw:
            wavy = self._marked(flaw.line - 1, "bad", 0.3, (max(0, flaw.column - 2), flaw.column + 1))
            wavy.format.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
            wavy.format.setUnderlineColor(tint("bad", 1))
            marks += [self._marked(flaw.line - 1, "bad", 0.12), wavy]
        self.setExtraSelections(marks)
        self.gutter.update()

    def row(self, position: int) -> ShownRow:
        return ShownRow(range(position, position + 1), [position], changed=position in self._changed)
