"""Draws the pictures for a page of findings, and exports the page for what the window shows."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from fmdesk.findings.gather import Findings, Side, Subject, gather
from fmdesk.findings.page import check_page_name, write_page
from fmdesk.gui.canvas.export import Panel, Sheet, png_bytes
from fmdesk.gui.canvas.ink import Ink
from fmdesk.gui.canvas.pane import CanvasPane
from fmdesk.gui.dialogs import file_stem, save_as
from fmdesk.gui.theme import DARK, LIGHT, Theme, version_colour
from fmdesk.model.case import Case
from fmdesk.model.errors import FmdeskError
from fmdesk.session.session import FINDINGS, Session

_THEMES = (LIGHT, DARK)


def export_findings(session: Session, parent: QWidget, pane: CanvasPane) -> None:
    case = session.selection.case
    kinds = {"Web page (*.html)": ".html"}
    path = case and save_as(session, parent, "Export the findings", kinds, f"{file_stem(case)}-findings")
    if not (case and path):
        return
    try:
        check_page_name(case, path)
    except FmdeskError as error:
        session.report(str(error))
        return
    key, flipped, hidden = (FINDINGS, path), pane.flipped, set(pane.legend.hidden)

    def draw(images: dict[str, QImage], findings: Findings) -> None:
        """Only this thread can draw, so the event loop gets a turn between the themes."""
        if any(findings.pictures) and len(images) < len(_THEMES):
            theme = _THEMES[len(images)]
            images[theme] = _image(findings, theme, flipped, hidden)
            session.jobs.call(key, lambda _: findings, partial(draw, images))
        else:
            session.save_file(path, partial(_write, path, findings, images))

    session.jobs.call(
        key, partial(gather, _shown(session, session.selection.case or case)), partial(draw, {})
    )


def write_findings(path: Path, findings: Findings) -> None:
    themes = _THEMES if any(findings.pictures) else ()
    _write(path, findings, {theme: _image(findings, theme) for theme in themes})


def _shown(session: Session, case: Case) -> Subject:
    selection, states = session.selection, session.states
    sides = []
    for version in selection.versions[:2]:
        outcome, state = states.outcome(version.name), states.of(version.name)
        sides.append(Side(version, outcome, state.snapshot if state and state.outcome is outcome else None))
    runs = {(name, run.variant): run for name in case.names for run in session.results.runs_of(name)}
    own, choices = selection.own is not None, dict(session.pictures.choices)
    return Subject(case, selection.variant, sides, runs, own, session.notes.text, choices)


def _image(findings: Findings, mode: str, flipped: bool = False, hidden: Collection[str] = ()) -> QImage:
    theme, panels = Theme(mode, applied=False), []
    for (version, outcome, _), picture in zip(findings.subject.sides, findings.pictures, strict=True):
        if picture and outcome:
            failure = outcome.failure.summary if outcome.failure else ""
            caption = " · ".join(filter(None, (version.title, failure, picture.caption, *picture.notes)))
            ink = Ink(theme, version_colour(findings.subject.case, version.name))
            panels.append(Panel(picture, caption, ink, picture.y_down != flipped))
    with Sheet(panels, theme, hidden) as sheet:
        return sheet.image()


def _write(path: Path, findings: Findings, images: dict[str, QImage]) -> None:
    write_page(path, findings, {theme: png_bytes(image) for theme, image in images.items()})
