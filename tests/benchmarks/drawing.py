"""What a frame, a drag and a scrub cost: `python -m tests.benchmarks.drawing [frames|drags|scrub]...`"""

import gzip
import json
import os
import random
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QEventLoop, QObject, QPoint, QPointF, Qt, QTimer, qInstallMessageHandler
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from fmdesk.formats.read import read_case
from fmdesk.gui.application import share_python_with_workers
from fmdesk.gui.canvas.canvas import Canvas
from fmdesk.gui.canvas.link import Link
from fmdesk.gui.theme import LIGHT, Theme
from fmdesk.gui.window import Window
from fmdesk.library.shipped import shipped_folder, shipped_paths
from fmdesk.model.outcome import Argument
from fmdesk.runner.child import Context
from fmdesk.runner.decode import from_python
from fmdesk.runner.launcher import Launcher
from fmdesk.runner.own_input import run_input
from fmdesk.runner.probe import Target
from fmdesk.scenes.catalogue import choose_scene, draw_scene
from fmdesk.scenes.gather import evidence_of
from tests.support import ROOT, make_case, script

COASTLINE = ROOT.parent / "shared" / "geometry" / "coastline.json.gz"
REPEATS = 21
BUTTON, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def wait(condition):
    while not condition():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def settle(window):
    wait(lambda: not window.session.jobs.busy())
    QApplication.processEvents()


def picture_of(context, case_id, arguments):
    case = read_case(shipped_folder("cases") / f"{case_id}.json")
    version = case.version("broken")
    call = tuple(Argument(f"argument {n}", from_python(value)) for n, value in enumerate(arguments))
    outcome, state = run_input(context, Target(case, version, 1, arguments=call), "large")
    evidence = evidence_of(case, version, replace(outcome, expected=outcome.actual), state)
    return draw_scene(choose_scene([evidence]), evidence)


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
                widget.getViewBox().setRange(area, padding=0)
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
    if COASTLINE.exists():
        arguments = json.loads(gzip.decompress(COASTLINE.read_bytes()))
        compare_frames(f"{len(arguments[0]):,} vertices", picture_of(context, "FD-002", arguments))


class Painted(QObject):
    """The picture that each canvas last began to paint."""

    def __init__(self, canvases):
        super().__init__()
        self.pictures = dict.fromkeys(canvases)
        for canvas in canvases:
            canvas.viewport().installEventFilter(self)

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            self.pictures[watched.parent()] = watched.parent().picture
        return False


def opened(context, case):
    window = Window(context)
    share_python_with_workers(window)
    window.show()
    window.session.add_cases([case])
    window.session.selection.select_case(case)
    settle(window)
    return window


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
        return done and all(a is b for a, b in zip(painted.pictures.values(), pictures.drawn, strict=True))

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
    for path in sorted((ROOT.parent / "shared" / "archive").iterdir()):
        window, times = opened(context, read_case(path)), []
        window.prompts.write_repair()
        bench = window.session.bench
        for number in range(REPEATS):
            bench.typed(bench.draft.replace("\n", f" # {number}\n", 1))
            settle(window)
            began = time.perf_counter()
            bench.run_draft()
            settle(window)
            wait(lambda shown=window: "…" not in [cell.text for cell in shown.scores.model().known.values()])
            QApplication.processEvents()
            times.append(1000 * (time.perf_counter() - began))
        print(f"A draft of {path.stem}: {median(times):.0f} ms")
        window.close()


def longest_stall(beats):
    return f"longest stall {1000 * max(np.diff(beats)):.0f} ms"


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
    beats = [time.perf_counter()]
    heart = QTimer(interval=5, timeout=lambda: beats.append(time.perf_counter()))
    heart.start()
    window.session.stepper.go_to(0)
    settle(window)
    print(f"Recording and comparing: {beats[-1] - beats[0]:.1f} s, {longest_stall(beats)}")
    timeline, chance, times = window.steps.timeline, random.Random(1), []
    beats[:] = [time.perf_counter()]
    for _ in range(REPEATS):
        began = time.perf_counter()
        QTest.mouseClick(timeline, BUTTON, NO_KEYS, QPoint(chance.randrange(timeline.width()), 12))
        settle(window)
        times.append(1000 * (time.perf_counter() - began))
    print(
        f"Scrubbing {timeline.maximum() + 1:,} steps: {median(times):.0f} ms to redraw every pane, "
        f"{longest_stall(beats)}"
    )
    window.close()


def main():
    parts = {part.__name__: part for part in (frames, drags, drafts, scrub)}
    application = QApplication([])
    qInstallMessageHandler(lambda *_: None)
    with tempfile.TemporaryDirectory() as folder, Launcher() as launcher:
        os.environ["FMDESK_HOME"] = str(Path(folder))
        for name in sys.argv[1:] or parts:
            parts[name](Context(launcher, seconds=30))
    application.quit()


if __name__ == "__main__":
    main()
