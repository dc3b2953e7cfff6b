"""Walks the real window, on a case whose every text could be taken for markup."""

import sys
from functools import partial
from xml.etree import ElementTree

import pytest
from PySide6.QtCore import QModelIndex
from PySide6.QtGui import QAction, Qt, QTextDocument
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QLabel,
    QPlainTextEdit,
    QTableView,
    QTextEdit,
    QWidget,
)

from fmdesk.gui.dialogs import confirm
from fmdesk.scenes.catalogue import SCENES
from tests.awkward import HUGE, MARKUP, NAME, TEXT, Page, assert_inert, awkward_case, awkward_source
from tests.support import doubling, write_record

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="no file can have such a name")
_Role = Qt.ItemDataRole
_LONGEST_LINE, _LONGEST_DOCUMENT = 20_000, 400_000


def as_qt_shows(text):
    """A tooltip, or a label that was not told its format, is HTML if it looks like it."""
    if not Qt.mightBeRichText(text):
        return text
    document = QTextDocument()
    document.setHtml(text)
    return words_of(document)


def words_of(document):
    assert not any(
        style.isImageFormat() or style.toCharFormat().isAnchor() for style in document.allFormats()
    )
    return document.toPlainText()


def cells(model, parent):
    for row in range(model.rowCount(parent)):
        index = model.index(row, 0, parent)
        while index.isValid():
            yield index.data() or ""
            yield as_qt_shows(index.data(_Role.ToolTipRole) or "")
            index = index.siblingAtColumn(index.column() + 1)


def texts(widget):
    yield from (widget.windowTitle(), as_qt_shows(widget.toolTip()))
    if isinstance(widget, QLabel):
        plain = widget.textFormat() == Qt.TextFormat.PlainText
        yield widget.text() if plain else as_qt_shows(widget.text())
    if isinstance(widget, QAbstractButton):
        yield widget.text()
    if isinstance(widget, QAbstractItemView) and (model := widget.model()):
        yield from cells(model, QModelIndex())
    if isinstance(widget, QTableView):
        header = partial(widget.model().headerData, orientation=Qt.Orientation.Horizontal)
        for column in range(widget.horizontalHeader().count()):
            yield header(column, role=_Role.DisplayRole) or ""
            yield as_qt_shows(header(column, role=_Role.ToolTipRole) or "")


def walk(window):
    """Checks all that the window holds, and gives the kinds of widget in which the markup can be read."""
    showing = set()
    window.grab()
    trees = [
        row.text(column)
        for row in window.variables.table.findItems(
            "", Qt.MatchFlag.MatchContains | Qt.MatchFlag.MatchRecursive
        )
        for column in (0, 1, 3)
    ]
    menus = [action.text() for action in window.findChildren(QAction)]
    found = [("VariableTable", text, _LONGEST_LINE) for text in trees]
    found += [("QAction", text.replace("&&", "&"), _LONGEST_LINE) for text in menus]
    for widget in (window, *window.findChildren(QWidget)):
        kind = type(widget).__name__
        found += [(kind, text, _LONGEST_LINE) for text in texts(widget)]
        # An editor has to keep the user's text exactly.
        if isinstance(widget, QTextEdit | QPlainTextEdit) and widget.isReadOnly():
            found.append((kind, words_of(widget.document()), _LONGEST_DOCUMENT))
    for kind, text, longest in found:
        assert_inert(f"{kind}: {text}")
        assert len(text) <= longest, kind
        if "<b>" in text:
            showing.add(kind)
    assert "went wrong in fmdesk" not in window.session.problem
    return showing


@pytest.fixture
def text():
    return TEXT


@pytest.fixture
def case(user, tmp_path, text):
    path = write_record(tmp_path / f"{NAME}.json", awkward_case(text))
    user.open(path)
    return path


@pytest.mark.parametrize("text", [TEXT, HUGE], ids=["short", "a megabyte"])
def test_every_pane_shows_it_literally(user, window, case, tmp_path, text):
    candidate = tmp_path / f"{NAME}.py"
    candidate.write_text(awkward_source(False, text), encoding="utf-8")
    user.open(candidate)
    window.session.notes.write(text)
    window.session.repair.set_dispute(0, text)
    window.menus.recent.aboutToShow.emit()
    showing = set()
    for fixture in range(3 if text is TEXT else 1):
        user.selection.select_fixture(fixture)
        user.settle()
        showing |= walk(window)
    user.press("First difference")
    showing |= walk(window)
    user.press("Overview")
    showing |= walk(window)
    user.press("About the case")
    window.session.report(text)
    showing |= walk(window)
    panes = {"FixturePane", "AboutPane", "Matrix", "Scores", "CaseTable", "VariableTable", "SourceView"}
    assert showing >= panes | {"Window", "Label", "ElidedLabel", "QAction"}
    assert window.windowHandle().title().count("[*]") == 1
    user.in_dialog("Export the findings…", tmp_path / "page.html")
    page = Page(tmp_path / "page.html")
    page.assert_self_contained()
    assert f"Note={MARKUP}" in page.text


def test_every_scene_draws_it_as_text(user, window, case, tmp_path):
    user.selection.swap_sides()
    for fixture, scene in ((3, "graph"), (4, "grid"), (5, "series"), (2, "structure")):
        assert scene in SCENES
        user.selection.select_fixture(fixture)
        window.session.pictures.choose("scene", scene)
        user.settle()
        walk(window)
        with window.pictures.sheet() as sheet:
            sheet.save(tmp_path / "a.svg")
        words = "".join(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())
        assert "<b>" in words and len(words) < _LONGEST_DOCUMENT
        assert_inert(words)


@pytest.mark.parametrize("text", [HUGE], ids=["a megabyte"])
def test_the_library_shows_it_literally(user, window, case):
    session = window.session
    session.tasks.add_case(user.selection.case)
    user.settle()
    window.browse(True)
    user.settle()
    window.cases.table.setCurrentIndex(window.cases.table.model().index(0, 0))
    user.settle()
    assert walk(window) >= {"CaseTable", "Preview"}
    user.press("Verify these cases")
    assert "Document" in walk(window)
    user.press("This case's siblings")
    assert len(session.browser.listing.numbers) == 1
    window.cases.search.setText(TEXT)
    user.settle()
    walk(window)


def test_unfolding_leaves_a_huge_line_cut(user, window):
    user.open(doubling("T-1", comment="W" * 900_000))
    user.press("Fold unchanged lines")
    shown = window.sources.views[0].toPlainText()
    assert "def check(" in shown and len(shown) < _LONGEST_LINE


def test_a_question_shows_it_literally(user, window):
    seen = []

    def read(dialog):
        seen.extend(text for label in dialog.findChildren(QLabel) for text in texts(label))
        dialog.reject()

    user.answer_dialog(read)
    assert not confirm(window, HUGE, "Yes")
    assert MARKUP in "".join(seen) and len("".join(seen)) < _LONGEST_LINE
    assert_inert("".join(seen))


@pytest.mark.parametrize("command", ["Export the case…", "Export the picture…", "Export the findings…"])
def test_an_id_never_chooses_the_folder_that_a_dialog_offers(user, tmp_path, command):
    user.open(write_record(tmp_path / "case.json", doubling("../escaped")))
    offered = []
    user.answer_dialog(lambda dialog: (offered.extend(dialog.selectedFiles()), dialog.reject()))
    user.press(command)
    assert offered[0].startswith(f"{tmp_path}/___escaped")
