"""What a restless user does. No move waits for its result."""

import re
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication, QTextCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QComboBox, QHeaderView

from fmdesk.geometry.numbers import real
from fmdesk.gui.commands import MENUS, Command
from tests.gui.user import LEFT_BUTTON, NO_KEYS
from tests.soak.material import CODE, WORDS

_FAVOURITES = {
    "Next fixture": 6,
    "Next variant": 4,
    "Next case": 3,
    "Step into": 5,
    "First difference": 3,
    "Undo": 4,
    "Swap sides": 2,
    "Cancel": 3,
    "Keep as the local repair": 2,
    "Close the right side's version": 3,
    "Smaller text": 2,
    "Overview": 4,
    "Compare": 12,
    "Step": 3,
}
_WATCHES = ("n > 1", "len(out) > 2", "node.boxes", "ring[0]", "1 / 0", "(", "9 ** 9 ** 9", "open(1)")
_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Delete)


def deck():
    """Each move by name, as often as it is to come up in one round. Every command of the menus is there."""
    commands = [entry.text for entries in MENUS.values() for entry in entries if isinstance(entry, Command)]
    assert _FAVOURITES.keys() <= set(commands)
    moves = [(text, partial(command, text=text), _FAVOURITES.get(text, 1)) for text in commands]
    moves += [(move.__name__, move, times) for move, times in _BY_HAND.items()]
    return [(name, move) for name, move, times in moves for _ in range(times)]


def command(user, text):
    """The one kind of move that can come while the mouse button is still down."""
    user.window.menus.actions[text].trigger()


def open_a_case(user):
    material = user.material
    user.drop(path := user.rng.choice(user.rng.choice([material.shipped] * 2 + [material.troubled])))
    return path.name


def drop_anything(user):
    user.drop(path := user.rng.choice(user.material.everything))
    return path.name


def add_a_candidate(user):
    user.drop(user.rng.choice(user.material.candidates))


def rewrite_a_candidate(user):
    user.rng.choice(user.material.candidates).write_text(user.rng.choice(user.material.solutions))


def copy_something(user):
    QGuiApplication.clipboard().setText(user.rng.choice(user.material.clippings))


def click_a_button(user):
    if button := _any(user, QAbstractButton):
        text = button.text()
        user.cancelled |= text == "Cancel"
        _click(user, button, button.rect().center())
        return text
    return None


def pick_from_a_list(user):
    if (box := _any(user, QComboBox)) and box.count():
        key = user.rng.choice([Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Home, Qt.Key.Key_End])
        QTest.keyClick(box, key)
        return box.accessibleName()
    return None


def click_a_row(user):
    view = _any(user, QAbstractItemView)
    if view and not isinstance(view, QHeaderView):
        place = _somewhere(user, view.viewport())
        _click(user, view.viewport(), place)
        if user.rng.random() < 0.3:
            QTest.mouseDClick(view.viewport(), LEFT_BUTTON, NO_KEYS, place)
            QTest.mouseRelease(view.viewport(), LEFT_BUTTON, NO_KEYS, place)
        return view.accessibleName()
    return None


def press_a_key(user):
    if widget := user.window.focusWidget():
        QTest.keyClick(widget, key := user.rng.choice(_KEYS))
        return f"{key.name} in {type(widget).__name__}"
    return None


def click_a_gutter(user):
    gutter = user.rng.choice(user.window.sources.views).gutter
    if gutter.isVisible():
        _click(user, gutter, _somewhere(user, gutter))


def scrub(user):
    timeline = user.window.steps.timeline
    if timeline.isVisible():
        _drag(user, timeline, [_somewhere(user, timeline) for _ in range(5)])


def drag_on_a_canvas(user):
    rng, side = user.rng, user.rng.randrange(2)
    canvas = user.window.pictures.canvases[side]
    if not canvas.isVisible() or not canvas.picture:
        return
    points = [point for shape in canvas.picture.shapes if shape.handle for point in shape.points]
    near = [(real(x), real(y)) for x, y in points if abs(real(x)) + abs(real(y)) < 1e6]
    start = user.pixel(side, *rng.choice(near)) if near else _somewhere(user, canvas.viewport())
    if not canvas.viewport().rect().contains(start):
        start = _somewhere(user, canvas.viewport())
    if rng.random() < 0.3:
        _click(user, canvas.viewport(), start, rng.choice([NO_KEYS, Qt.KeyboardModifier.ControlModifier]))
    else:
        path = [start + QPoint(rng.randint(-60, 60), rng.randint(-60, 60)) for _ in range(4)]
        _drag(user, canvas.viewport(), [start, *path])


def edit_the_input(user):
    command(user, "Edit the arguments as text")
    field = user.window.editor.text
    numbers = list(re.finditer(r"\d+", field.toPlainText()))
    if field.isVisible() and numbers:
        cursor, number = field.textCursor(), user.rng.choice(numbers)
        cursor.setPosition(number.start())
        cursor.setPosition(number.end(), QTextCursor.MoveMode.KeepAnchor)
        field.setTextCursor(cursor)
        _type(field, user.rng.choice(["0", "7", "12", "-3", "2.5", "None", "[", "'a'"]))


def type_in_a_draft(user):
    if user.window.session.repair.editing_side is None:
        command(user, "Write a repair")
    for editor in user.window.sources.editors:
        if editor.isVisible():
            if user.rng.random() < 0.4:
                editor.undo()
            else:
                editor.moveCursor(
                    user.rng.choice([QTextCursor.MoveOperation.End, QTextCursor.MoveOperation.Up])
                )
                _type(editor, user.rng.choice(CODE))


def draft_the_repair(user):
    """So that there is sometimes a draft good enough to keep."""
    case = user.selection.case
    command(user, "Write a repair")
    for editor in user.window.sources.editors:
        if editor.isVisible():
            editor.selectAll()
            editor.insertPlainText(case.best.source.partition("def check(")[0])


def write_a_note(user):
    command(user, "Write a note")
    if user.window.notes.text.isVisible():
        _type(user.window.notes.text, user.rng.choice(WORDS))


def search(user):
    field = user.rng.choice([user.window.cases.search, user.window.sources.find_bar.field])
    if field.isVisible():
        field.clear()
        _type(field, user.rng.choice(("", "", *WORDS)))


def return_to_the_work(user):
    """Or most moves would find their pane put away."""
    if user.window.menus.actions["Maximise this pane"].isChecked():
        command(user, "Maximise this pane")


def use_the_overview(user):
    command(user, "Overview")
    pane, rng = user.window.overview, user.rng
    if pane.isVisible():
        pane.zoom.setValue(rng.choice([6, 10, 10, 25]))
        bar = rng.choice([pane.grid.verticalScrollBar(), pane.grid.horizontalScrollBar()])
        bar.setValue(rng.randint(0, bar.maximum()))
        user.pause(rng.choice([0, 60]))
        if rng.random() < 0.5:
            _click(user, pane.grid.viewport(), _somewhere(user, pane.grid.viewport()))


def watch(user):
    command(user, "Watch an expression")
    field = user.window.variables.field
    if field.isVisible():
        field.clear()
        _type(field, user.rng.choice(_WATCHES) + user.rng.choice(["", "\n"]))
        command(user, user.rng.choice(["Run until this is true", "Run back until this is true"]))


def resize(user):
    user.window.resize(user.rng.randint(900, 1600), user.rng.randint(600, 1000))


def _any(user, kind):
    usable = [one for one in user.window.findChildren(kind) if one.isVisible() and one.isEnabled()]
    return user.rng.choice(usable) if usable else None


def _somewhere(user, widget):
    return QPoint(user.rng.randint(1, max(1, widget.width())), user.rng.randint(1, max(1, widget.height())))


def _click(user, widget, place, keys=NO_KEYS):
    user.let_go()
    QTest.mouseClick(widget, LEFT_BUTTON, keys, place)


def _drag(user, widget, path):
    user.let_go()
    QTest.mousePress(widget, LEFT_BUTTON, NO_KEYS, path[0])
    user.held = widget, path[-1]
    for place in path[1:]:
        QTest.mouseMove(widget, place)
        user.pause(user.rng.choice([0, 15]))
    if user.rng.random() < 0.7:
        user.let_go()


def _type(field, text):
    for letter in text:
        QTest.keyClick(field, Qt.Key.Key_Return if letter == "\n" else letter)


_BY_HAND = {
    open_a_case: 9,
    drop_anything: 2,
    add_a_candidate: 3,
    rewrite_a_candidate: 1,
    copy_something: 2,
    click_a_button: 8,
    pick_from_a_list: 12,
    click_a_row: 14,
    press_a_key: 5,
    click_a_gutter: 3,
    scrub: 6,
    drag_on_a_canvas: 14,
    edit_the_input: 5,
    type_in_a_draft: 6,
    draft_the_repair: 2,
    write_a_note: 2,
    search: 4,
    return_to_the_work: 14,
    use_the_overview: 6,
    watch: 3,
    resize: 1,
}
