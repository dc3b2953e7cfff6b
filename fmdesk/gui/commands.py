"""Every action of the window, with its menu and shortcut."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from fmdesk.gui.theme import DARK, LIGHT, SYSTEM

if TYPE_CHECKING:
    from fmdesk.gui.window import Window

Test = Callable[["Window"], bool]


class Command(NamedTuple):
    text: str
    keys: str
    run: Callable[["Window"], object]
    enabled: Test | None = None
    checked: Test | None = None


RECENT = "Open recent"
"""Stands for the submenu of recent files, as None stands for a separator."""


def _has_case(window: "Window") -> bool:
    return window.session.selection.case is not None


def _has_third(window: "Window") -> bool:
    case = window.session.selection.case
    return case is not None and len(case.versions) > 2


def _shows_third(window: "Window") -> bool:
    return len(window.session.selection.sides) > 2


def _theme(text: str, mode: str) -> Command:
    return Command(text, "", lambda w: w.theme.set_mode(mode), checked=lambda w: w.theme.mode == mode)


MENUS: dict[str, list[Command | str | None]] = {
    "&File": [
        Command("Open…", "Ctrl+O", lambda w: w.files.open_files()),
        Command("Open a bundle folder…", "Ctrl+Shift+O", lambda w: w.files.open_folder()),
        RECENT,
        Command("Add a version…", "Ctrl+D", lambda w: w.files.add_versions(), _has_case),
        None,
        Command("Export the case…", "Ctrl+Shift+S", lambda w: w.files.export_case(), _has_case),
        None,
        Command("Quit", "Ctrl+Q", lambda w: w.close()),
    ],
    "&Run": [
        Command("Run again", "F5", lambda w: w.session.results.run_all(), _has_case),
        Command("Cancel", "Shift+F5", lambda w: w.session.cancel(), lambda w: w.session.jobs.busy()),
        None,
        Command("Next fixture", "Ctrl+Down", lambda w: w.matrix.step(1), _has_case),
        Command("Previous fixture", "Ctrl+Up", lambda w: w.matrix.step(-1), _has_case),
        Command("Next variant", "Ctrl+]", lambda w: w.scores.step(1), _has_case),
        Command("Previous variant", "Ctrl+[", lambda w: w.scores.step(-1), _has_case),
        Command("Next case", "Ctrl+PgDown", lambda w: w.cases.step(1)),
        Command("Previous case", "Ctrl+PgUp", lambda w: w.cases.step(-1)),
    ],
    "&Compare": [
        Command("Next change", "Alt+Down", lambda w: w.sources.step_change(1), _has_case),
        Command("Previous change", "Alt+Up", lambda w: w.sources.step_change(-1), _has_case),
        Command(
            "Fold unchanged lines",
            "Ctrl+U",
            lambda w: w.sources.set_folded(not w.sources.folded),
            _has_case,
            lambda w: w.sources.folded,
        ),
        Command("Swap sides", "Ctrl+Shift+X", lambda w: w.session.selection.swap_sides(), _has_case),
        None,
        Command("Find…", "Ctrl+F", lambda w: w.sources.find_bar.open(), _has_case),
        Command("Find next", "F3", lambda w: w.sources.step_match(1), _has_case),
        Command("Find previous", "Shift+F3", lambda w: w.sources.step_match(-1), _has_case),
        Command("Copy the diff", "Ctrl+Shift+D", lambda w: w.sources.copy_diff(), _has_case),
    ],
    "&Picture": [
        Command("Fit to view", "Ctrl+Home", lambda w: w.pictures.link.fit(), _has_case),
        Command(
            "Third version",
            "Ctrl+3",
            lambda w: w.session.selection.show_third(not _shows_third(w)),
            _has_third,
            _shows_third,
        ),
    ],
    "&View": [
        Command("Fixture and contract", "Ctrl+1", lambda w: w.details.setCurrentIndex(0)),
        Command("About the case", "Ctrl+2", lambda w: w.details.setCurrentIndex(1)),
        Command(
            "Maximise this pane", "Ctrl+M", lambda w: w.toggle_maximised(), checked=lambda w: w.has_maximised
        ),
        None,
        Command("Larger text", "Ctrl++, Ctrl+=", lambda w: w.theme.set_zoom(w.theme.zoom + 1)),
        Command("Smaller text", "Ctrl+-", lambda w: w.theme.set_zoom(w.theme.zoom - 1)),
        Command("Usual text size", "Ctrl+0", lambda w: w.theme.set_zoom(0)),
        None,
        _theme("Follow the system's colours", SYSTEM),
        _theme("Light", LIGHT),
        _theme("Dark", DARK),
    ],
}
