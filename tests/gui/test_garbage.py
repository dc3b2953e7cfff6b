"""What the window's collector walks, and what it leaves."""

import gc
import weakref

import pytest

from fmdesk.gui import scheduling


class Loop:
    def __init__(self):
        self.itself = self


@pytest.fixture
def jobs():
    return []


@pytest.fixture
def users():
    return []


@pytest.fixture
def collector(qapp, jobs, users):
    timer = scheduling.Collector(qapp, lambda: bool(jobs), lambda: bool(users))
    timer.stop()
    yield timer
    timer.deleteLater()
    gc.unfreeze()
    gc.enable()


def litter(count):
    loops = [Loop() for _ in range(count)]
    return weakref.ref(loops[0])


def test_a_few_cycles_are_freed_at_once(collector):
    first = litter(5000)
    collector.collect()
    assert first() is None


def test_a_very_long_list_is_not_walked(collector):
    long, first = [0] * 5_000_000, litter(5000)
    collector.collect()
    assert first() and not any(one is long for one in gc.get_objects())


def test_many_wait_until_memory_has_grown_and_nothing_runs(collector, jobs, monkeypatch):
    first = litter(2 * scheduling.MOST_OBJECTS)
    collector.collect()
    assert first()
    monkeypatch.setattr(scheduling, "MOST_GROWTH", scheduling.MOST_OBJECTS)
    jobs.append("a run")
    litter(2 * scheduling.MOST_OBJECTS)
    collector.collect()
    assert first()
    jobs.clear()
    collector.collect()
    assert first() is None


@pytest.mark.parametrize(
    ("count", "swept"), [(2 * scheduling.MOST_OBJECTS, False), (scheduling.WORTH_SWEEPING, True)]
)
def test_a_small_heap_is_swept_after_a_rest_if_it_has_grown(collector, monkeypatch, count, swept):
    monkeypatch.setattr(scheduling, "_SMALL_HEAP", 10**9)
    first = litter(count)
    for _ in range(scheduling.RESTING_TICKS):
        assert first()
        collector.collect()
    assert (first() is None) == swept


def test_that_sweep_waits_until_the_user_is_elsewhere(collector, users, monkeypatch):
    monkeypatch.setattr(scheduling, "_SMALL_HEAP", 10**9)
    first = litter(scheduling.WORTH_SWEEPING)
    users.append("someone")
    for _ in range(3 * scheduling.RESTING_TICKS):
        collector.collect()
    assert first()
    users.clear()
    for _ in range(scheduling.RESTING_TICKS):
        collector.collect()
    assert first() is None
