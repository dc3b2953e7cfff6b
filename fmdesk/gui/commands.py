"""Every action of the window, with its menu and shortcut."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from fmdesk.gui.help import Palette, show_about, show_shortcuts
from fmdesk.gui.menus import RECENT, Command, MenuTable
from fmdesk.gui.theme import DARK, LIGHT, SYSTEM
from fmdesk.gui.window import Window
from fmdesk.model.case import LOCAL
from fmdesk.scenes import structure
from fmdesk.session.selection import COMPARE, LEFT, OVERVIEW, RIGHT, STEP

Test = Callable[[Window], bool]


def _has_case(window: Window) -> bool:
    return window.session.selection.case is not None


def _has_script(window: Window) -> bool:
    """Own inputs, variants and the searches need a `solve`."""
    return _has_case(window) and not _has_project(window)


def _has_project(window: Window) -> bool:
    case = window.session.selection.case
    return case is not None and case.project is not None


def _can_take_a_ring(window: Window) -> bool:
    return _has_script(window) and _has_picture(window)


def _has_third(window: Window) -> bool:
    case = window.session.selection.case
    return case is not None and len(case.versions) > 2


def _shows_third(window: Window) -> bool:
    return len(window.session.selection.sides) > 2


def _has_case_fixture(window: Window) -> bool:
    return window.session.selection.fixture is not None and window.session.selection.own is None


def _can_close(window: Window) -> bool:
    return any(one.candidate and one.name != LOCAL for one in window.session.selection.versions[RIGHT:][:1])


def _stepping(window: Window) -> bool:
    return window.session.stepper.comparison is not None


def _has_picture(window: Window) -> bool:
    return any(window.session.pictures.drawn)


def _can_overlay(window: Window) -> bool:
    pictures = window.session.pictures
    return _has_case(window) and (pictures.overlaying or pictures.scene != structure.NAME)


def _has_family(window: Window) -> bool:
    case = window.session.selection.case
    return case is not None and bool(case.family)


def _lists_library_cases(window: Window) -> bool:
    return window.cases.lists_library_cases


def _add_this_case(window: Window) -> None:
    if case := window.session.selection.case:
        window.session.tasks.add_case(replace(case, versions=case.own_versions))


def _export_findings(window: Window) -> None:
    window.files.export_findings(window.pictures.flipped, set(window.pictures.legend.hidden))


def _shows_overview(window: Window) -> bool:
    return window.session.selection.view == OVERVIEW and _has_case(window)


def _export_overview(window: Window) -> None:
    window.files.export_overview()


def _export_picture(window: Window) -> None:
    """Of what is on show."""
    _export_overview(window) if _shows_overview(window) else window.files.export_picture(
        window.pictures.sheet
    )


def _verify_listed(window: Window) -> None:
    window.cases.dialogs.verify()
    window.browse(True)


def _show_palette(window: Window) -> None:
    window.menus.refresh()
    Palette(window, window.theme, window.menus.by_menu).show()


def _both_ways(
    texts: tuple[str, str], keys: str, run: Callable[[Window, int], object], enabled: Test
) -> list[Command[Window]]:
    """Forward, and with Shift, back."""
    return [
        Command(texts[0], keys, lambda w: run(w, 1), enabled),
        Command(texts[1], f"Shift+{keys}", lambda w: run(w, -1), enabled),
    ]


def _with_sides(*commands: Command[Window]) -> list[Command[Window]]:
    """These work on the sources or the pictures, so they leave the Overview for Compare."""

    def run(command: Command[Window], window: Window) -> None:
        if window.session.selection.view == OVERVIEW:
            window.show_view(COMPARE)
        command.run(window)

    return [command._replace(run=partial(run, command)) for command in commands]


def _in_step(*commands: Command[Window]) -> list[Command[Window]]:
    """The move comes first, since the Step view would otherwise make one of its own."""

    def run(command: Command[Window], window: Window) -> None:
        command.run(window)
        window.show_view(STEP)

    return [command._replace(run=partial(run, command)) for command in commands]


def _stop_stepping(window: Window) -> None:
    window.session.stepper.stop()
    window.show_view(COMPARE)


def _can_stop(window: Window) -> bool:
    return window.session.stepper.active or window.session.selection.view == STEP


def _search_cases(window: Window) -> None:
    if not window.cases.wide:
        window.list_cases(True)
    window.cases.start_search()


def _show_siblings(window: Window) -> None:
    if not window.cases.wide:
        window.list_cases(True)
    window.session.browser.show_siblings()


def _watch(window: Window) -> None:
    window.show_view(STEP)
    window.variables.start_typing()


def _view(view: str, keys: str, tip: str) -> Command[Window]:
    return Command(
        view.capitalize(),
        keys,
        lambda w: w.show_view(view),
        None,
        lambda w: w.session.selection.view == view,
        tip,
    )


def _theme(text: str, mode: str) -> Command[Window]:
    return Command(text, "", lambda w: w.theme.set_mode(mode), checked=lambda w: w.theme.mode == mode)


MENUS: MenuTable[Window] = {
    "&File": [
        Command("New case…", "Ctrl+N", lambda w: w.files.new_case()),
        Command("Open…", "Ctrl+O", lambda w: w.files.open_files()),
        Command("Open a folder…", "Ctrl+Shift+O", lambda w: w.files.open_folder()),
        RECENT,
        Command("Paste a case", "Ctrl+Shift+V", lambda w: w.files.paste_case()),
        Command("Add a version…", "Ctrl+D", lambda w: w.files.add_versions(), _has_case),
        Command("Paste a version", "Ctrl+Alt+V", lambda w: w.files.paste_version(), _has_case),
        Command(
            "Close this case",
            "Ctrl+F4",
            lambda w: w.session.browser.close_selected(),
            lambda w: w.session.browser.can_close,
        ),
        None,
        Command("Score samples…", "", lambda w: w.files.score_file()),
        Command("Score a folder of answers…", "", lambda w: w.files.score_folder()),
        Command("Scores", "Ctrl+Alt+B", lambda w: w.files.show_scores()),
        None,
        Command("Export the case…", "Ctrl+Shift+S", lambda w: w.files.export_case(), _has_case),
        Command(
            "Export the overview…", "", _export_overview, _shows_overview, tip="Save this sheet as PNG or SVG"
        ),
        Command("Export the findings…", "Ctrl+Shift+H", _export_findings, _has_case),
        None,
        Command("Quit", "Ctrl+Q", lambda w: w.close()),
    ],
    "&Library": [
        Command(
            "Browse the library",
            "Ctrl+Shift+A",
            lambda w: w.browse(not w.cases.wide),
            checked=lambda w: w.cases.wide,
        ),
        Command("Search the cases", "Ctrl+/", _search_cases),
        Command("This case's siblings", "Ctrl+Shift+G", _show_siblings, _has_family),
        None,
        Command("Add files or exports…", "Ctrl+Alt+O", lambda w: w.cases.dialogs.add_files()),
        Command("Add a folder…", "", lambda w: w.cases.dialogs.add_folder()),
        Command("Import QuixBugs…", "", lambda w: w.cases.dialogs.import_quixbugs()),
        Command("Add this case", "", _add_this_case, _has_case),
        None,
        Command("Verify these cases", "Ctrl+F5", _verify_listed, _lists_library_cases),
        Command("Split these cases…", "", lambda w: w.cases.dialogs.split(), _lists_library_cases),
        Command("Export these cases…", "", lambda w: w.cases.dialogs.export(), _lists_library_cases),
        Command("Remove the selected cases…", "", lambda w: w.cases.dialogs.remove(), _lists_library_cases),
        Command("Rebuild the index", "", lambda w: w.session.tasks.rebuild()),
        None,
        Command("Write a note", "Ctrl+Shift+N", lambda w: w.type_in(w.notes), _has_case),
        Command(
            "Done with this case",
            "Ctrl+Return",
            lambda w: w.session.notes.set_done(not w.session.notes.done),
            _has_case,
            lambda w: w.session.notes.done,
        ),
    ],
    "&Input": [
        Command("Undo", "Ctrl+Z", lambda w: w.session.own.undo(), lambda w: w.session.own.can_undo),
        Command(
            "Redo", "Ctrl+Shift+Z, Ctrl+Y", lambda w: w.session.own.redo(), lambda w: w.session.own.can_redo
        ),
        None,
        Command("Edit the arguments as text", "Ctrl+E", lambda w: w.type_in(w.editor), _has_script),
        Command("Paste a ring", "Ctrl+V", lambda w: w.files.paste_rings(), _can_take_a_ring),
        Command("Open a ring…", "Ctrl+Shift+R", lambda w: w.files.open_rings(), _can_take_a_ring),
        Command(
            "Delete this fixture of mine",
            "Ctrl+Del",
            lambda w: w.session.own.delete(),
            lambda w: w.session.selection.own is not None,
        ),
    ],
    "&Run": [
        Command("Run again", "F5", lambda w: w.session.run_again(), _has_case),
        Command("Cancel", "Shift+F5", lambda w: w.session.cancel(), lambda w: w.session.jobs.busy()),
        Command(
            "Choose the interpreter…",
            "",
            lambda w: w.files.choose_interpreter(),
            _has_project,
            tip="Choose the Python that runs this project's tests",
        ),
        None,
        Command("Next fixture", "Ctrl+Down", lambda w: w.matrix.step(1), _has_case),
        Command("Previous fixture", "Ctrl+Up", lambda w: w.matrix.step(-1), _has_case),
        Command("Next variant", "Ctrl+]", lambda w: w.scores.step(1), _has_script),
        Command("Previous variant", "Ctrl+[", lambda w: w.scores.step(-1), _has_script),
        Command("Next case", "Ctrl+PgDown", lambda w: w.cases.table.step(1)),
        Command("Previous case", "Ctrl+PgUp", lambda w: w.cases.table.step(-1)),
    ],
    "&Compare": [
        *_with_sides(
            Command("Next change", "Alt+Down", lambda w: w.sources.step_change(1), _has_case),
            Command("Previous change", "Alt+Up", lambda w: w.sources.step_change(-1), _has_case),
            Command(
                "Go to a file…",
                "Ctrl+Alt+G",
                lambda w: w.sources.choose_file(),
                _has_project,
                tip="Show any file of the project",
            ),
        ),
        Command(
            "Fold unchanged lines",
            "Ctrl+U",
            lambda w: w.sources.set_folded(not w.sources.folded),
            _has_case,
            lambda w: w.sources.folded,
        ),
        Command("Swap sides", "Ctrl+Shift+X", lambda w: w.session.selection.swap_sides(), _has_case),
        None,
        *_with_sides(
            Command("Find…", "Ctrl+F", lambda w: w.sources.find_bar.open(), _has_case),
            Command("Find next", "F3", lambda w: w.sources.step_match(1), _has_case),
            Command("Find previous", "Shift+F3", lambda w: w.sources.step_match(-1), _has_case),
        ),
        Command("Copy the diff", "Ctrl+Shift+D", lambda w: w.sources.copy_diff(), _has_case),
    ],
    "&Step": [
        *_in_step(
            Command("First difference", "F2", lambda w: w.session.stepper.first_difference(), _has_case),
            Command(
                "First lasting difference",
                "Shift+F2",
                lambda w: w.session.stepper.lasting_difference(),
                _has_case,
            ),
            *_both_ways(
                ("Next difference", "Previous difference"),
                "F4",
                lambda w, by: w.session.stepper.next_difference(by),
                _has_case,
            ),
        ),
        None,
        *_in_step(
            *_both_ways(
                ("Step into", "Step back"), "F7", lambda w, by: w.session.seeking.step(by), _has_case
            ),
            *_both_ways(
                ("Step over", "Back over"), "F8", lambda w, by: w.session.stepper.step_over(by), _has_case
            ),
            *_both_ways(
                ("Step out", "Back out"), "F9", lambda w, by: w.session.stepper.step_over(by, 1), _has_case
            ),
            Command("To the start", "Alt+Home", lambda w: w.session.stepper.go_to(0), _has_case),
            Command("To the end", "Alt+End", lambda w: w.session.stepper.go_to_end(), _has_case),
        ),
        None,
        *_in_step(
            Command("Play", "Ctrl+P", lambda w: w.steps.toggle_play(), _has_case, lambda w: w.steps.playing)
        ),
        Command("Faster", "Alt+.", lambda w: w.steps.change_speed(1)),
        Command("Slower", "Alt+,", lambda w: w.steps.change_speed(-1)),
        None,
        *_with_sides(Command("Breakpoint", "Ctrl+B", lambda w: w.sources.toggle_breakpoint(), _has_case)),
        *_in_step(
            *_both_ways(
                ("Run to a breakpoint", "Run back to a breakpoint"),
                "F6",
                lambda w, by: w.session.stepper.run_to_breakpoint(by),
                _has_case,
            )
        ),
        *_both_ways(
            ("Next change of the variable", "Previous change of the variable"),
            "Ctrl+J",
            lambda w, by: w.variables.table.to_change(by),
            _stepping,
        ),
        Command("Where did this come from?", "Ctrl+G", lambda w: w.variables.table.to_origin(), _stepping),
        Command("Show the whole value", "Ctrl+Alt+J", lambda w: w.variables.table.show_whole(), _stepping),
        None,
        Command("Watch an expression", "Ctrl+Shift+K", _watch, _has_case),
        *_in_step(
            *_both_ways(
                ("Run until this is true", "Run back until this is true"),
                "Ctrl+F6",
                lambda w, by: w.variables.run_until(by),
                _has_case,
            )
        ),
        None,
        Command(
            "Changes in the picture only",
            "Ctrl+K",
            lambda w: w.session.seeking.toggle_pictures_only(),
            checked=lambda w: w.session.seeking.pictures_only,
        ),
        Command(
            "Lock the sides together",
            "Ctrl+L",
            lambda w: w.session.stepper.set_locked(not w.session.stepper.locked),
            checked=lambda w: w.session.stepper.locked,
        ),
        Command(
            "Move the other side",
            "Ctrl+Shift+L",
            lambda w: w.session.stepper.lead_with(1 - w.session.stepper.leader),
            _stepping,
        ),
        Command("Stop stepping", "Esc", _stop_stepping, _can_stop),
    ],
    "R&epair": [
        *_with_sides(
            Command("Write a repair", "Ctrl+R", lambda w: w.prompts.write_repair(), _has_case),
            Command("Edit a copy of the left side", "Alt+1", lambda w: w.prompts.edit_copy(LEFT), _has_case),
            Command(
                "Edit a copy of the right side", "Alt+2", lambda w: w.prompts.edit_copy(RIGHT), _has_case
            ),
        ),
        Command(
            "Stop editing",
            "Ctrl+W",
            lambda w: w.session.repair.stop_editing(),
            lambda w: w.session.repair.editing_side is not None,
        ),
        Command(
            "Keep as the local repair",
            "Ctrl+S",
            lambda w: w.prompts.keep(),
            lambda w: w.session.repair.keepable_side() is not None,
        ),
        Command("Dispute this fixture…", "Ctrl+I", lambda w: w.prompts.dispute(), _has_case_fixture),
        None,
        Command(
            "Find a repair", "Ctrl+Shift+F", lambda w: w.search(w.session.searches.find_repairs), _has_script
        ),
        Command(
            "Break: find an input that tells the sides apart",
            "Ctrl+Shift+B",
            lambda w: w.search(w.session.searches.break_sides),
            _has_script,
        ),
        None,
        Command("Export the right side…", "Ctrl+Alt+S", lambda w: w.files.export_version(), _has_case),
        Command(
            "Close the right side's version",
            "Ctrl+Shift+W",
            lambda w: w.session.candidates.close(RIGHT),
            _can_close,
        ),
    ],
    "&Picture": [
        *_with_sides(
            Command(
                "Overlay the sides",
                "Ctrl+T",
                lambda w: w.session.pictures.set_overlaying(not w.session.pictures.overlaying),
                _can_overlay,
                lambda w: w.session.pictures.overlaying,
            )
        ),
        Command("Read as…", "", lambda w: w.pictures.chooser.ask(), _has_case),
        Command(
            "Flip the y axis",
            "Ctrl+Shift+Y",
            lambda w: w.pictures.flip(),
            _has_case,
            lambda w: w.pictures.flipped,
        ),
        Command("Fit to view", "Ctrl+Home", lambda w: w.pictures.link.fit(), _has_case),
        Command(
            "Third version",
            "Ctrl+3",
            lambda w: w.session.selection.show_third(not _shows_third(w)),
            _has_third,
            _shows_third,
        ),
        None,
        Command(
            "Copy the picture", "Ctrl+Shift+C", lambda w: w.files.copy_picture(w.pictures.sheet), _has_picture
        ),
        Command(
            "Export the picture…",
            "Ctrl+Shift+E",
            _export_picture,
            lambda w: _shows_overview(w) or _has_picture(w),
        ),
    ],
    "&View": [
        _view(OVERVIEW, "F10", "Every fixture in every version, as pictures"),
        _view(COMPARE, "F11", "Two versions side by side, on one fixture"),
        _view(STEP, "F12", "Step through the two runs together"),
        None,
        Command(
            "Case list",
            "Ctrl+\\",
            lambda w: w.list_cases(not w.lists_cases),
            checked=lambda w: w.lists_cases,
            tip="Show the list of cases, or fold it away",
        ),
        Command("Fixture and contract", "Ctrl+1", lambda w: w.show_tab(w.fixture)),
        Command("About the case", "Ctrl+2", lambda w: w.show_tab(w.about)),
        Command(
            "Maximise this pane",
            "Ctrl+M",
            lambda w: w.toggle_maximised(),
            checked=lambda w: w.panes.maximised is not None,
        ),
        Command("Reset layout", "", lambda w: w.reset_layout()),
        None,
        Command("Larger text", "Ctrl++, Ctrl+=", lambda w: w.theme.set_zoom(w.theme.zoom + 1)),
        Command("Smaller text", "Ctrl+-", lambda w: w.theme.set_zoom(w.theme.zoom - 1)),
        Command("Usual text size", "Ctrl+0", lambda w: w.theme.set_zoom(0)),
        None,
        _theme("Follow the system's colours", SYSTEM),
        _theme("Light", LIGHT),
        _theme("Dark", DARK),
    ],
    "&Help": [
        Command("Command palette…", "Ctrl+Shift+P", _show_palette),
        Command("Keyboard shortcuts", "F1", lambda w: show_shortcuts(w, w.theme, w.menus.by_menu)),
        Command("About fmdesk", "", lambda w: show_about(w, w.theme, w.session.permission.protection)),
    ],
}
