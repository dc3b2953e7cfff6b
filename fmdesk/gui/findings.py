"""Exports the page of findings for what the window shows."""

from PySide6.QtWidgets import QWidget

from fmdesk.api.report import gather
from fmdesk.findings.page import check_page_name, page
from fmdesk.findings.sections import Side, Subject
from fmdesk.formats.write import write_file
from fmdesk.gui.canvas.pane import CanvasPane
from fmdesk.gui.dialogs import file_stem, save_as
from fmdesk.model.case import Case
from fmdesk.model.errors import FmdeskError
from fmdesk.session.session import FINDINGS, Session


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
    subject = _shown(session, session.selection.case or case)
    flipped, hidden = pane.flipped, set(pane.legend.hidden)
    session.jobs.call(
        (FINDINGS, path),
        lambda context: page(gather(context, subject, (), flipped, hidden)),
        lambda data: session.save_file(path, lambda: write_file(path, data)),
    )


def _shown(session: Session, case: Case) -> Subject:
    selection, states = session.selection, session.states
    sides = [Side(version, states.outcome(version.name)) for version in selection.versions[:2]]
    runs = {(name, run.variant): run for name in case.names for run in session.results.runs_of(name)}
    own, choices = selection.own is not None, dict(session.pictures.choices)
    return Subject(case, selection.variant, sides, runs, own, session.notes.text, choices)
