"""Random actions on the real window: no fault, no stale result on screen, and no growth after warm-up.

python -m tests.soak [ACTIONS] [SEED]

The seed fixes the order of the moves. What each one meets depends on timing, so a fault is printed with
the moves that led up to it.
"""

import faulthandler
import os
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from PySide6.QtCore import QMimeDatabase, QTimer
from PySide6.QtWidgets import QApplication

from fmdesk.runner.pool import Context, Pool
from tests.soak import gauges, moves
from tests.soak.fresh import Fresh
from tests.soak.material import Material
from tests.soak.restless import Restless
from tests.soak.screen import Unsure, stale_parts

_SECONDS = 1
_WARM_UP, _REOPENING = 0.2, 0.4
"""Shares of the run. The last window lives long, since closing it would hide whatever it leaks."""
_MOVES_A_CHECK = 25
_PAUSES_MS = (*[None] * 7, 0, 0, 10, 40, 150)
"""None: the next move is already in the queue, and comes before any result or repaint."""


class Soak:
    def __init__(self, user, fresh, seed):
        self.user, self.fresh, self.tally = user, fresh, Counter()
        self._order = random.Random(seed)

    def run_and_exit(self, actions):
        try:
            self._run(actions)
        except Exception as error:
            self.user.raised(error)
            self.user.close_window()
        finally:
            QApplication.exit()

    def _run(self, actions):
        self.user.open(self.user.material.export)
        moves.return_to_the_work(self.user)
        # Qt opens this for the first file dialog, and never closes it.
        QMimeDatabase().mimeTypeForFile(str(self.user.material.export))
        cards, warm = [], None
        for number in range(actions):
            if number == int(actions * _WARM_UP):
                warm, held = self._measure("after warm-up"), gauges.qt_objects() + gauges.descriptors()
            elif number and number % 500 == 0:
                self._measure(f"after {number:,}")
            cards = cards or self._order.sample(deck := moves.deck(), len(deck))
            self._play(number, *cards.pop(), may_close=number < actions * _REOPENING)
            if self._order.randrange(_MOVES_A_CHECK) == 0:
                self._check()
        self._check()
        if gauges.growth(warm, last := self._measure("at the end")):
            # A busy machine can be late in letting go of something. A leak will still be there.
            self.user.pause(3000)
            last = self._measure("a little later")
        for grown in gauges.growth(warm, last):
            self.user.fault(f"{grown}. New: {dict(gauges.qt_objects() + gauges.descriptors() - held)}")
        self.user.drop(self.user.material.troubled[0])
        self.user.pause(100)
        self.user.close_window()
        self.user.read_the_log()

    def _play(self, number, name, move, may_close):
        user = self.user
        user.journal.append(f"{number} {name}")
        if name == "Quit" and not may_close:
            return
        if detail := move(user):
            user.journal.append(f"({detail})")
        if not user.window.isVisible() or (may_close and self._order.random() < 0.01):
            user.close_window()
            user.open_window()
        if (pause := self._order.choice(_PAUSES_MS)) is not None:
            user.pause(pause)
        user.wait(lambda: not QApplication.activeModalWidget())
        user.activate()
        user.read_the_log()

    def _check(self):
        user = self.user
        user.come_to_rest()
        try:
            for stale in stale_parts(user, self.fresh, user.cancelled):
                one = user.selection
                user.fault(f"{stale} ({one.case.id} {one.variant} {one.own or one.fixture} {one.sides})")
            self.tally["screens checked"] += 1
            self.tally["of them stepping"] += bool(user.window.session.stepper.comparison)
            self.tally["on an own fixture"] += bool(user.selection.own)
            self.tally["with a candidate"] += any(one.candidate for one in user.selection.versions)
        except Unsure:
            self.tally["screens skipped for a late run"] += 1
        if user.cancelled:
            user.cancelled = False
            moves.command(user, "Run again")
            self._check()

    def _measure(self, when):
        """Always with the same thing on show."""
        user = self.user
        user.come_to_rest()
        moves.return_to_the_work(user)
        # The board is made when it is first asked for, and then stays.
        moves.command(user, "Scores")
        user.window.files.board.hide()
        user.activate()
        user.open(user.material.shipped[0])
        self.fresh.forget()
        # Cancelled work takes a moment to end.
        user.waited(lambda: len(gauges.other_threads()) == 1 and not user.window.session.jobs.busy(), 10)
        user.pause(200)
        figures = gauges.read()
        print(f"{when}: " + ", ".join(f"{figure:,} {name}" for name, figure in figures.items()), flush=True)
        return figures


def main(actions=5000, seed=1):
    faulthandler.enable()
    started = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="soak") as name:
        folder = Path(name).resolve()
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        os.environ |= {"FMDESK_HOME": str(folder / "home"), "XDG_CONFIG_HOME": str(folder / "config")}
        QApplication(["fmdesk"]).setQuitOnLastWindowClosed(False)
        material = Material(folder, library_size=min(300, actions // 5 + 5))
        with Pool() as pool, Pool() as other:
            other.protection()  # Or its warm parent would start at the first check, and look like a leak.
            user = Restless(Context(pool, _SECONDS), material, random.Random(seed))
            soak = Soak(user, Fresh(Context(other, _SECONDS)), seed)
            # Outside the application's loop, any dialog's loop would delete widgets that are still in use.
            QTimer.singleShot(0, lambda: soak.run_and_exit(actions))
            QApplication.exec()
    counts = {"actions": actions, "windows": user.windows, **soak.tally, "faults": len(user.faults)}
    print(", ".join(f"{count:,} {name}" for name, count in counts.items()), end="")
    print(f" in {time.monotonic() - started:.0f} s, with seed {seed}")
    return bool(user.faults)


if __name__ == "__main__":
    if len(sys.argv) > 3 or not all(map(str.isdecimal, sys.argv[1:])):
        sys.exit(__doc__)
    sys.exit(main(*map(int, sys.argv[1:])))
