import threading

from fmdesk.model.cancellation import checkpoint
from fmdesk.model.errors import InputError
from fmdesk.session.jobs import Jobs


def finish(jobs, woken):
    while jobs.busy():
        assert woken.acquire(timeout=30)
        jobs.deliver()
    jobs.close()


def test_a_late_result_of_a_replaced_job_is_dropped(context):
    woken, got = threading.Semaphore(0), []
    jobs = Jobs(context, woken.release, got.append)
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
    jobs = Jobs(context, woken.release, got.append)
    jobs.stream(("job",), work, got.append)
    finish(jobs, woken)
    assert got == [1, "case.json: no good"]


def test_closing_neither_cuts_a_save_short_nor_drops_one_that_waits(context):
    began, written = threading.Event(), []
    jobs = Jobs(context, lambda: None, written.append)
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
