import os
import time
from collections import Counter

import pytest
from hypothesis import HealthCheck, settings

from fmdesk.runner.pool import Context, Pool

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

QUICK_SECONDS = 45


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run tests of every package, for under a minute")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: takes many seconds, so --quick leaves it out")
    if config.getoption("quick"):
        config.pluginmanager.register(QuickRun())


class QuickRun:
    """Goes breadth first until the time is up: the first test of every file, then the second, and so on.

    The folders take turns, and each gets at least one test, however slow the machine.
    """

    def __init__(self):
        self._deadline = time.monotonic() + QUICK_SECONDS
        self._folders, self._left_out = set(), 0

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        seen, order = Counter(), {}

        def number(*key):
            seen[key] += 1
            return seen[key]

        for item in (item for item in items if not item.get_closest_marker("slow")):
            # A test's other parameters come after every test has had its first.
            repeat = number("parameters", item.path, item.originalname)
            depth = number("tests", item.path, repeat)
            order[item] = repeat, depth, number("files", item.path.parent, repeat, depth)
        self._left_out = len(items) - len(order)
        items[:] = sorted(order, key=order.get)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item):
        if time.monotonic() > self._deadline and item.path.parent in self._folders:
            self._left_out += 1
            return True
        self._folders.add(item.path.parent)
        return None

    def pytest_terminal_summary(self, terminalreporter):
        terminalreporter.write_line(f"--quick left {self._left_out:,} tests to the full run.")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Keeps every test out of the user's own data folder."""
    path = tmp_path_factory.mktemp("home") / "fmdesk"
    monkeypatch.setenv("FMDESK_HOME", str(path))
    return path


@pytest.fixture(scope="session")
def pool():
    with Pool() as started:
        yield started


@pytest.fixture
def context(pool):
    # Generous, so that a busy machine does not turn a pass into a timeout.
    return Context(pool, seconds=20)
