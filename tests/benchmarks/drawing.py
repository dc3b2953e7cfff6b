"""The cost of drawing: `python -m tests.benchmarks.drawing [frames|drags|drafts|scrub|ring]...`"""

import json
import random
import subprocess
import sys
import time
from statistics import median

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from fmdesk.api.drawing import Painter, draw_sides
from fmdesk.api.inspection import Inspection
from fmdesk.formats.read import read_case
from fmdesk.gui.canvas.canvas import Canvas
from fmdesk.gui.canvas.link import Link
from fmdesk.gui.source.editor import PAUSE_MS, DraftEditor
from fmdesk.gui.theme import LIGHT, Theme
from fmdesk.library.index import find_case
from fmdesk.model.outcome import Argument
from fmdesk.runner.decode import from_python
from fmdesk.storage.shipped import shipped_folder, shipped_paths
from fmdesk.storage.store import home
from tests.benchmarks import inputs
from tests.benchmarks.driving import Heart, Painted, opened, run_parts, settle, wait
from tests.support import ROOT, make_case, script

REPEATS = 21
BUTTON, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def picture_of(context, case_id, arguments):
    case = read_case(shipped_folder("cases") / f"{case_id}.json")
    version = case.version("broken")
    call = tuple(Argument(f"argument {n}", from_python(value)) for n, value in enumerate(arguments))
    state = Inspection.of_input(case, version, 1, call, "large").state(context)
    painter = Painter(case, [(version, state._replace(expected=state.outcome.actual))])
    return draw_sides(context, painter).pictures[0]


def one_path(picture):
    """Every outline in the picture, with gaps between them."""
    points = []
    for shape in picture.shapes:
        outline = list(shape.points)
        if shape.form.name == "BOX":
            (left, bottom), (right, top) = outline
            outline = [(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)]
        points += [*outline, (np.nan, np.nan)]
    return np.array(points, float).T


def compare_frames(name, picture):
    print(f"The {picture.scene} scene, {len(picture.shapes):,} shapes")
    ours, bare = Canvas(Theme(LIGHT)), pg.PlotWidget()
    ours.show_picture(picture, "broken")
    bare.setAspectLocked(True)
    bare.addItem(pg.PlotCurveItem(*one_path(picture), connect="finite", pen=pg.mkPen("w")))
    for widget in (ours, bare):
        widget.resize(600, 500)
        widget.show()
    QApplication.processEvents()
    Link([ours], ours).fit()
    whole = ours.box.viewRect()
    for zoom in (1, 4):
        times = {ours: [], bare: []}
        for frame in range(REPEATS):
            area = whole.adjusted(0, 0, 0, 0)
            area.setSize(whole.size() / zoom)
            area.moveCenter(whole.center() + QPointF(area.width() * frame / 500, 0))
            for widget, taken in times.items():
                start = time.process_time()
                (ours.box if widget is ours else bare.getViewBox()).setRange(area, padding=0)
                widget.grab()
                taken.append(1000 * (time.process_time() - start))
        mine, theirs = map(median, times.values())
        print(f"{name}, zoom {zoom}: {mine:.1f} ms, bare {theirs:.1f} ms, {mine / theirs:.2f}x")
    ours.close()
    bare.close()


def frames(context):
    chance = random.Random(1)
    corners = [(chance.uniform(0, 15.9), chance.uniform(0, 15.9)) for _ in range(10_000)]
    boxes = [[number, x, y, x + 0.1, y + 0.1] for number, (x, y) in enumerate(corners)]
    compare_frames("10,000 boxes", picture_of(context, "FD-001", [boxes, 8, 6, [2, 2, 5, 5]]))
    arguments = inputs.coastline()
    compare_frames(f"{len(arguments[0]):,} vertices", picture_of(context, "FD-002", arguments))


def drag_times(window):
    """From each mouse move that changes the input, to both canvases painted with its results."""
    session, canvases = window.session, window.pictures.canvases[:2]
    shapes = [shape for shape in canvases[0].picture.shapes if shape.handle and shape.handle.draggable]
    if not shapes:
        return []
    points = np.array(shapes[0].points, float)
    place = points.mean(axis=0) if shapes[0].form.name == "BOX" else points[0]
    start, viewport = QPointF(*canvases[0].view().pixels(place)).toPoint(), canvases[0].viewport()
    painted, times = Painted(canvases), []

    def drawn():
        own, pictures = session.selection.own, session.pictures
        if session.jobs.busy("draw") or pictures.edition[0] is not own:
            return False
        done = all(map(session.states.outcome, session.selection.sides))
        return done and painted.shows(pictures.drawn)

    QTest.mousePress(viewport, BUTTON, NO_KEYS, start)
    for move in range(REPEATS):
        before, began = session.selection.own, time.perf_counter()
        QTest.mouseMove(viewport, start + QPoint(45, -45) * (1 - move % 2))
        if session.selection.own is not before:
            wait(drawn)
            times.append(1000 * (time.perf_counter() - began))
            settle(window)
    QTest.mouseRelease(viewport, BUTTON, NO_KEYS, start)
    return times


def drags(context):
    every = []
    for case in map(read_case, shipped_paths()):
        window = opened(context, case)
        times = drag_times(window)
        every += times
        print(
            f"{case.id} ({window.session.pictures.scene}):", f"{median(times):.0f} ms" if times else "no drag"
        )
        window.close()
    print(f"All drags: {median(every):.0f} ms")


def drafts(context):
    """From the end of a pause in typing until all variants, the pictures and the first difference are in."""
    for case in inputs.archive_cases():
        window, times = opened(context, case), []
        window.prompts.write_repair()
        repair = window.session.repair
        editor = next(one for one in window.findChildren(DraftEditor) if one.active)
        editor.moveCursor(QTextCursor.MoveOperation.EndOfBlock)
        for _ in range(REPEATS):
            QTest.keyClicks(editor, "#")
            editor.pause.stop()  # Its end is played by hand, to start the clock there.
            QTest.qWait(PAUSE_MS)
            settle(window)
            began = time.perf_counter()
            repair.run_draft()
            settle(window)
            wait(lambda shown=window: "…" not in [cell.text for cell in shown.scores.model().known.values()])
            QApplication.processEvents()
            times.append(1000 * (time.perf_counter() - began))
        print(f"A draft of {case.id}: {median(times):.0f} ms")
        window.close()


def scrub(context):
    subject = """
    def solve(count):
        seen, total = [], 0
        for number in range(count):
            total += number % 7
            seen.append(total)
        return total
    """
    check = "check('long', solve(333_333), 0)"
    case = make_case(script(subject, check), fixed=script(subject.replace("return total", "return 0"), check))
    window = opened(context, case)
    began = time.perf_counter()
    with Heart() as heart:
        window.show_view("step")
        settle(window)
    print(f"Recorded and compared in {time.perf_counter() - began:.1f} s, stall {heart.longest_ms:.0f} ms")
    timeline, chance, times = window.steps.timeline, random.Random(1), []
    with Heart() as heart:
        for _ in range(REPEATS):
            began = time.perf_counter()
            QTest.mouseClick(timeline, BUTTON, NO_KEYS, QPoint(chance.randrange(timeline.width()), 12))
            settle(window)
            times.append(1000 * (time.perf_counter() - began))
    print(
        f"Scrubbing {timeline.maximum() + 1:,} steps: {median(times):.0f} ms to redraw every pane, "
        f"longest stall {heart.longest_ms:.0f} ms"
    )
    window.close()


def ring(context):
    """A large input of the user's own. The baseline reads it and runs `solve`, with nothing copied."""
    case, path = find_case("FD-002"), home() / "coastline.json"
    path.write_text(json.dumps(inputs.coastline()))
    bare = inputs.definitions(case.version("broken")) + "\nsolve(*json.load(open(sys.argv[1])))"
    given = [case.id, "--input", path]
    for name, line in {
        "plain Python": ["-c", bare, path],
        "`draw -o`": ["-m", "fmdesk", "draw", *given, "-o", home() / "ring.png"],
        "`trace`": ["-m", "fmdesk", "trace", *given],
    }.items():
        began = time.perf_counter()
        subprocess.run([sys.executable, *line], cwd=ROOT, check=True, capture_output=True)
        print(f"The ring in {name}: {time.perf_counter() - began:.1f} s")
    window, call = opened(context, case), (Argument("ring", from_python(inputs.coastline()[0])),)
    session, began = window.session, time.perf_counter()
    with Heart() as heart:
        session.own.add(call, "ring")
        wait(
            lambda: all(session.pictures.drawn) and all(map(session.states.outcome, session.selection.sides))
        )
        wait(lambda: not session.jobs.busy("draw"))
        drawn = time.perf_counter()
        settle(window)
    print(
        f"The ring in the window: drawn in {drawn - began:.1f} s, saved, run by every version and compared "
        f"in {time.perf_counter() - began:.1f} s, longest stall {heart.longest_ms:.0f} ms"
    )
    session.own.delete()
    window.close()


if __name__ == "__main__":
    run_parts(frames, drags, drafts, scrub, ring)
