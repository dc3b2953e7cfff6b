import threading

from fmdesk.model.cancellation import checkpoint
from fmdesk.model.errors import InputError
from fmdesk.session.jobs import Jobs
from fmdesk.session.signal import Signal


def finish(jobs, woken):
    while jobs.busy():
        assert woken.acquire(timeout=30)
        jobs.deliver()
    jobs.close()


def test_a_late_result_of_a_replaced_job_is_dropped(context):
    woken, got = threading.Semaphore(0), []
    jobs = Jobs(context, got.append)
    jobs.wake_by(woken.release)
    jobs.call(("job",), lambda own: own.cancel.wait(30) and "old", got.append)
    jobs.call(("job",), lambda _: "new", got.append)
    finish(jobs, woken)
    jobs.deliver()
    assert got == ["new"]


def test_a_failing_job_ends_with_its_problem_after_its_results(context):
    def work(_):
        yield 1
        raise InputError("case.json", "no good")

    woken, got = threading.Semaphore(0), []
    jobs = Jobs(context, got.append)
    jobs.wake_by(woken.release)
    jobs.stream(("job",), work, got.append)
    finish(jobs, woken)
    assert got == [1, "case.json: no good"]


def test_closing_neither_cuts_a_save_short_nor_drops_one_that_waits(context):
    began, written = threading.Event(), []
    jobs = Jobs(context, written.append)
    closing = threading.Event()

    def first():
        began.set()
        assert closing.wait(30)
        checkpoint()
        written.append("first")

    jobs.save("file", first)
    assert began.wait(30)
    jobs.save("file", lambda: written.append("second"))
    jobs.call(("other",), lambda own: own.cancel.wait(30) and closing.set(), written.append)
    jobs.close()
    assert written == ["first", "second"]


def test_results_are_delivered_while_the_session_is_unattended_and_afterwards_by_its_owner(context):
    got, woken, first, go_on = [], threading.Event(), threading.Event(), threading.Event()
    jobs = Jobs(context, got.append)
    jobs.call(("first",), lambda _: 1, lambda one: (got.append(one), first.set()))
    jobs.call(("second",), lambda _: go_on.wait(30) and 2, got.append)
    with jobs.unattended():
        assert first.wait(30)
    go_on.set()
    jobs.wake_by(woken.set)
    while jobs.busy():
        assert woken.wait(30)
        woken.clear()
        jobs.deliver()
    assert got == [1, 2]


def test_a_late_listener_hears_once_what_it_missed_in_the_order_that_it_happened():
    heard, (older, newer, silent) = [], (Signal() for _ in range(3))
    older.connect(lambda: heard.append("early"))
    older.emit()
    newer.emit()
    for name, signal in {"newer": newer, "older": older, "silent": silent}.items():
        signal.connect(lambda name=name: heard.append(name))
    for _ in range(2):
        Signal.catch_up([newer, silent, older])
    assert heard == ["early", "older", "newer"]


def test_a_coalesced_signal_speaks_once_when_the_change_is_over():
    heard, cause, effect = [], Signal(), Signal(coalesced=True)
    effect.connect(lambda: heard.append("effect"))
    for listener in (effect.emit, effect.emit, lambda: heard.append("last of the cause")):
        cause.connect(listener)
    cause.emit()
    effect.emit()
    assert heard == ["last of the cause", "effect", "effect"]
