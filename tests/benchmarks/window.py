"""The window's costs: `python -m tests.benchmarks.window [PART]...`. The last line lists the parts."""

import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from unittest import mock

from PySide6.QtWidgets import QApplication

from fmdesk.api import drawing
from fmdesk.formats.read import read_case
from fmdesk.library.adding import Source
from fmdesk.library.index import find_case
from fmdesk.model.case import Version
from fmdesk.model.outcome import Argument
from fmdesk.runner.decode import from_python
from fmdesk.runner.pool import usable_cores
from fmdesk.storage.shipped import shipped_paths
from fmdesk.storage.store import home
from tests.benchmarks import generated, inputs
from tests.benchmarks.driving import Heart, PaintCount, Painted, opened, run_parts, settle, wait
from tests.support import ROOT, descendants, make_case, script

BARE_WINDOW = """
import sys, pyqtgraph as pg
application, plot = pg.mkQApp(), pg.PlotWidget()
plot.plot([1, 3, 2])
plot.resize(1366, 768)
plot.show()
application.processEvents()
plot.grab().save(sys.argv[1])
"""
LONG_RUN = """
def solve(count):
    seen = []
    for number in range(count):
        seen.append(number % 7)
    return len(seen)
"""


RING = """
def solve(ring):
    return ring[:-2] + ring[-1:] if ring[2][0] % {} == 0 else ring
"""
RING_CHECK = (
    "ring = [[0, 0], [9, 0], [n + 1, n + 5], [0, 9], [0, 0]]; check(f'ring {n}', solve(list(ring)), ring)"
)


def launch(context):
    """From starting Python until it has exited, with a picture of the window saved. Bytecode is cached."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    lines = (
        ["-c", BARE_WINDOW],
        ["-m", "fmdesk", "FD-001", "--force", "--screenshot"],
        ["-m", "fmdesk", "show", "FD-001"],
    )
    times = [[], [], []]
    for _ in range(10):
        for line, taken in zip(lines, times, strict=True):
            command = [sys.executable, *line, *([] if "show" in line else [str(home() / "shot.png")])]
            began = time.perf_counter()
            subprocess.run(command, cwd=ROOT, env=environment, check=True, capture_output=True)
            taken.append(time.perf_counter() - began)
    bare, ours, show = (median(taken[1:]) for taken in times)
    print(f"Launch: {ours:.2f} s, bare pyqtgraph {bare:.2f} s, {ours / bare:.2f}x. `show`: {show:.2f} s")


def selecting(context):
    cases = list(
        {case.id: case for case in (*map(read_case, shipped_paths()), *inputs.archive_cases())}.values()
    )
    window = opened(context, cases[-1])
    session, painted = window.session, Painted(window.pictures.canvases[:2])
    sources = PaintCount([view.viewport() for view in window.sources.views])
    times = {case.id: [] for case in cases}

    def on_show():
        scored = all(session.results.run(name).finished for name in session.selection.case.names)
        return scored and painted.shows(session.pictures.drawn)

    for case in cases * 5:
        drawing._surveys.clear()  # As if the case had never been seen.
        began = time.perf_counter()
        session.selection.select_case(case)
        sources.count = 0
        wait(lambda: sources.count >= 2)
        diffed = time.perf_counter()
        wait(on_show)
        times[case.id].append((1000 * (diffed - began), 1000 * (time.perf_counter() - began)))
        settle(window)
    for what, column in (("its diff", 0), ("its results and pictures", 1)):
        each = {name: median(one[column] for one in taken) for name, taken in times.items()}
        worst = max(each, key=each.get)
        print(f"To {what}: median {median(each.values()):.0f} ms, worst {each[worst]:.0f} ms ({worst})")
    window.close()


def stalls(context):
    export = generated.write(Path(home(), "export.jsonl"), 3000)
    window = opened(context, find_case("FD-002"))
    session = window.session
    check = "check('long', solve(100_000), 0)"
    long = make_case(script(LONG_RUN, check), fixed=script(LONG_RUN.replace("% 7", "% 8"), check))

    def select(case):
        session.selection.select_case(case)
        settle(window)

    def switch(view):
        window.show_view(view)
        settle(window)

    def idle():
        until = time.perf_counter() + 3
        wait(lambda: time.perf_counter() > until)

    def type_search():
        for text in ("s", "sp", "spi", "spik", "spike", "spike r", ""):
            window.cases.search.setText(text)
            settle(window)

    jobs = {
        "rest, when garbage may be swept": idle,
        "nothing, as a baseline": idle,
        "runs of the shipped cases": lambda: [select(case) for case in shipped],
        "a search for repairs": lambda: (select(shipped[0]), session.searches.find_repairs()),
        "a search for an input": session.searches.break_sides,
        "recording 200,000 steps twice": lambda: (select(long), window.show_view("step")),
        "switching between the views": lambda: [
            (select(case), *(switch(view) for view in ("overview", "step", "compare")))
            for case in shipped[:4]
        ],
        "adding 3,000 cases": lambda: session.tasks.add([Source(export)]),
        "searching them": type_search,
        "verifying 200 of them": lambda: session.tasks.verify(session.browser.listing.numbers[:200]),
    }
    shipped = list(map(read_case, shipped_paths()))
    for name, job in jobs.items():
        QApplication.processEvents()
        with Heart() as heart:
            job()
            settle(window)
        print(f"Longest stall during {name}: {heart.longest_ms:.0f} ms")
    window.close()


def overview(context):
    """From selecting a case in the Overview until every cell in view is painted."""
    window = opened(context, find_case("FD-010"))
    session, grid = window.session, window.overview.grid
    window.show_view("overview")
    for case in inputs.archive_cases():
        times = []
        session.selection.select_case(case)
        settle(window)  # A repair that is found is kept, and has a column from then on.
        for _ in range(5):
            session.selection.select_case(find_case("FD-010"))
            settle(window)
            began = time.perf_counter()
            session.selection.select_case(case)
            wait(lambda: _is_whole(window))
            times.append(1000 * (time.perf_counter() - began))
            session.searches.cancel()
        rows, columns = grid.in_view()
        print(f"The overview of {case.id}: {len(rows) * len(columns)} cells in {median(times):.0f} ms")
    window.close()


def _is_whole(window):
    sheet, grid = window.session.contacts.sheet, window.overview.grid
    runs = (
        [sheet.run(version.name, sheet.case.variant) for version in sheet.case.own_versions] if sheet else []
    )
    return runs and all(run.finished for run in runs) and grid.is_complete


def scrolling(context):
    """1,000 fixtures by 50 versions, no two of which behave alike."""

    def source(every):
        return script(RING.format(every), f"for n in range(1000):\n    {RING_CHECK}").replace("N = 1\n", "")

    case = make_case(source(7), fixed=source(2000))
    for number in range(48):
        case = case.with_version(Version.script(f"c{number}", source(8 + number), candidate=True))
    began = time.perf_counter()
    window = opened(context, find_case("FD-010"))
    window.show_view("overview")
    session, grid = window.session, window.overview.grid
    with Heart() as heart:
        session.selection.select_case(case)
        settle(window)
        wait(lambda: grid.is_complete)
    sheet = session.contacts.sheet
    print(
        f"{len(sheet.rows):,} fixtures by {len(sheet.columns)} columns: "
        f"run in {time.perf_counter() - began:.0f} s, longest stall {heart.longest_ms:.0f} ms"
    )
    for name, bar, by in (("down", grid.verticalScrollBar(), 40), ("across", grid.horizontalScrollBar(), 40)):
        frames = []
        with Heart() as heart:
            for _ in range(180):
                began, used = time.perf_counter(), time.thread_time()
                bar.setValue(bar.value() + by)
                wait(lambda at=began: time.perf_counter() > at + 1 / 60)
                frames.append(1000 * (time.thread_time() - used))
            began = time.perf_counter()
            wait(lambda: grid.is_complete)
        print(
            f"Scrolling {name}: {median(frames):.1f} ms of the processor a frame, longest stall "
            f"{heart.longest_ms:.0f} ms, all drawn {1000 * (time.perf_counter() - began):.0f} ms later"
        )
    window.close()


def large_input(context):
    """With a ring of 81,532 vertices among the user's fixtures."""
    case, other = find_case("FD-002"), find_case("FD-001")
    window = opened(context, case)
    session = window.session
    session.own.add((Argument("ring", from_python(inputs.coastline()[0])),), "ring")
    settle(window)
    session.browser.add_open([other])
    session.selection.select_case(other)
    settle(window)

    def export():
        with mock.patch("fmdesk.gui.files.save_as", return_value=home() / "page.html"):
            window.menus.actions["Export the findings…"].trigger()

    for name, job in {
        "selecting its case": lambda: session.browser.choose(0),
        "selecting it": lambda: session.selection.select_own(session.own.fixtures[0]),
        "the Overview": lambda: window.show_view("overview"),
        "Step": lambda: window.show_view("step"),
        "a page of findings": export,
    }.items():
        with Heart() as heart:
            job()
            QApplication.processEvents()
            settle(window)
        print(f"Longest stall with a large input, in {name}: {heart.longest_ms:.0f} ms")
    session.own.delete()
    window.close()


def candidates(context):
    """The peer runs the same scripts as they are, one for each core at a time."""
    case = find_case("FD-002")
    for number in range(40):
        source = case.version("fixed").source.replace("def solve(", f"# {number}\ndef solve(")
        case = case.with_version(Version.script(f"c{number}", source, candidate=True))
    over = threading.Event()

    def most_processes():
        most = 0
        while not over.wait(0.01):
            most = max(most, len(descendants(os.getpid())))
        return most

    with ThreadPoolExecutor(1) as watcher:
        most, began = watcher.submit(most_processes), time.perf_counter()
        window = opened(context, case)
        ours = time.perf_counter() - began
        over.set()
    window.close()
    scripts = [one.source.replace("N = 1", f"N = {n}", 1) for one in case.versions for n in case.variants]
    began = time.perf_counter()
    with ThreadPoolExecutor(usable_cores()) as threads:
        list(
            threads.map(
                lambda text: subprocess.run([sys.executable, "-S", "-c", text], capture_output=True), scripts
            )
        )
    print(
        f"40 candidates: at most {most.result()} processes (the bound is {4 * usable_cores() + 6}), "
        f"in {ours:.1f} s; one script for each run takes {time.perf_counter() - began:.1f} s"
    )


if __name__ == "__main__":
    run_parts(launch, selecting, overview, scrolling, stalls, large_input, candidates)
