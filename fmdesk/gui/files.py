"""The ways that files come in and go out: dialogs and drops."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QTimer
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFileDialog, QWidget

from fmdesk.api.engine import Context
from fmdesk.api.overview import contact_sheet
from fmdesk.formats.write import picture_kind, write_file
from fmdesk.gui.canvas.export import Sheet
from fmdesk.gui.dialogs import ask_files, ask_folder, file_stem, save_as, usual_folder
from fmdesk.gui.theme import Theme
from fmdesk.model.errors import FmdeskError
from fmdesk.session.selection import RIGHT
from fmdesk.session.session import FINDINGS, SHEET, Session

_EXPORT_KINDS = {"JSON record (*.json)": ".json", "Source bundle (*.zip)": ".zip", "Bundle folder (*)": ""}
_PICTURE_KINDS = {"PNG (*.png)": ".png", "SVG (*.svg)": ".svg"}
_PATCH_KIND = {"Patch (*.patch)": ".patch"}
_VERSION_KINDS = _PATCH_KIND | {"Script (*.py)": ".py", "Record with it (*.json)": ".json"}
_CANDIDATE_SUFFIXES = (".py", ".patch", ".diff", ".md")
_WATCH_MS = 400
_RING_SUFFIXES = (".wkt", ".geojson")


def dropped_paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


class Files:
    def __init__(self, session: Session, parent: QWidget, theme: Theme) -> None:
        self._session, self._parent, self._theme = session, parent, theme
        self.board: QWidget | None = None
        # Polling, since a file watcher loses a file that an editor saves by replacing it.
        watch = QTimer(parent, interval=_WATCH_MS)
        watch.timeout.connect(session.candidates.reload_changed)
        watch.start()

    def new_case(self) -> None:
        from fmdesk.gui.new_case import NewCaseDialog

        NewCaseDialog(self._session, self._parent, self._theme).open()

    def choose_interpreter(self) -> None:
        from fmdesk.gui.interpreter import ask_interpreter

        ask_interpreter(self._session, self._parent)

    def open_files(self) -> None:
        kinds = "Cases (*.json *.jsonl *.txt *.html *.htm *.py *.zip *.gz *.xz *.bz2);;All files (*)"
        if paths := ask_files(self._session, self._parent, "Open cases", kinds):
            self._session.open_files(paths)

    def open_folder(self) -> None:
        if folder := ask_folder(self._session, self._parent, "Open a bundle, or a folder of cases"):
            self._session.open_files([folder])

    def paste_case(self) -> None:
        data = QGuiApplication.clipboard().mimeData()
        self._session.open_pasted(*((data.text(), data.html()) if data else ("", "")))

    def add_versions(self) -> None:
        kinds = "Scripts, patches and chat (*.py *.patch *.diff *.md *.txt)"
        if paths := ask_files(self._session, self._parent, "Add a version", kinds):
            self._session.candidates.add(paths)

    def paste_version(self) -> None:
        self._session.scored.paste(QGuiApplication.clipboard().text())

    def score_file(self) -> None:
        kinds = "Samples (*.jsonl *.gz);;All files (*)"
        if name := QFileDialog.getOpenFileName(
            self._parent, "Score samples", usual_folder(self._session), kinds
        )[0]:
            self._score(Path(name))

    def score_folder(self) -> None:
        if folder := ask_folder(self._session, self._parent, "Score a folder of answers"):
            self._score(folder)

    def show_scores(self) -> None:
        runs = self._session.scored
        if not (runs.board or runs.running):
            runs.load()
        if not self.board:
            from fmdesk.gui.scores import ScoresDialog

            self.board = ScoresDialog(self._session, self._parent, self._theme)
        self.board.show()
        self.board.raise_()
        self.board.activateWindow()

    def _score(self, path: Path, otherwise: Callable[[], None] | None = None) -> None:
        self._session.scored.score(path, self.show_scores, otherwise)

    def export_case(self) -> None:
        if path := self._save_as("Export the case", _EXPORT_KINDS):
            self._session.export(path)

    def export_version(self) -> None:
        case = self._session.selection.case
        kinds = _PATCH_KIND if case and case.project else _VERSION_KINDS
        if path := self._save_as("Export the version on the right", kinds):
            self._session.export(path, self._session.selection.sides[RIGHT])

    def export_findings(self, flipped: bool, hidden: set[str]) -> None:
        # Imported late, to keep the launch quick.
        from fmdesk.api.report import gather
        from fmdesk.findings.page import check_page_name, page
        from fmdesk.findings.sections import Side, Subject

        session, selection = self._session, self._session.selection
        path = self._save_as("Export the findings", {"Web page (*.html)": ".html"}, "-findings")
        if not (path and (case := selection.case)):
            return
        sides = [Side(version, session.states.outcome(version.name)) for version in selection.versions[:2]]
        runs = {(name, run.variant): run for name in case.names for run in session.results.runs_of(name)}
        own, choices = selection.own is not None, dict(session.pictures.choices)
        subject = Subject(case, selection.variant, sides, runs, own, session.notes.text, choices)

        def work(context: Context) -> Callable[[], None]:
            check_page_name(case, path)
            return partial(write_file, path, page(gather(context, subject, (), flipped, hidden)))

        session.jobs.call((FINDINGS, path), work, partial(session.save_file, path))

    def export_overview(self) -> None:
        from fmdesk.api.rendering import render_sheet

        session, theme = self._session, self._theme.name
        path = self._save_as("Export the overview", _PICTURE_KINDS, "-overview")
        if not (path and (sheet := session.contacts.sheet)):
            return
        choices = dict(session.pictures.choices)

        def work(context: Context) -> Callable[[], None]:
            name = theme + picture_kind(path)
            return partial(write_file, path, *render_sheet(contact_sheet(context, sheet, choices), [name]))

        session.jobs.call((SHEET, path), work, partial(session.save_file, path))

    def open_rings(self) -> None:
        kinds = "Rings (*.json *.geojson *.wkt *.txt);;All files (*)"
        if name := QFileDialog.getOpenFileName(
            self._parent, "Open a ring", usual_folder(self._session), kinds
        )[0]:
            self._session.load_rings(Path(name))

    def paste_rings(self) -> None:
        self._session.load_rings(QGuiApplication.clipboard().text())

    def export_picture(self, sheet: Callable[[], Sheet]) -> None:
        if path := self._save_as("Export the picture", _PICTURE_KINDS):
            try:
                with sheet() as drawn:
                    drawn.save(path)
                self._session.confirm_written(path)
            except FmdeskError as error:
                self._session.report(str(error))

    def copy_picture(self, sheet: Callable[[], Sheet]) -> None:
        with sheet() as drawn:
            QGuiApplication.clipboard().setImage(drawn.image())

    def drop(self, paths: list[Path]) -> None:
        """Scripts become versions of the case dropped with them, or else of the selected case."""
        if len(paths) == 1 and paths[0].suffix.lower() in _RING_SUFFIXES:
            self._session.load_rings(paths[0])
            return
        scripts = [path for path in paths if path.suffix.lower() in _CANDIDATE_SUFFIXES]
        if len(paths) == 1 and (paths[0].is_dir() or ".jsonl" in paths[0].suffixes):
            self._score(paths[0], otherwise=partial(self._session.open_files, paths))
        elif cases := [path for path in paths if path not in scripts]:
            self._session.open_files(cases, scripts)
        elif self._session.selection.case:
            self._session.candidates.add(scripts)
        else:
            self._session.open_files(scripts)

    def _save_as(self, title: str, kinds: dict[str, str], ending: str = "") -> Path | None:
        case = self._session.selection.case
        name = file_stem(case) if case else ""
        return save_as(self._session, self._parent, title, kinds, name + ending)
