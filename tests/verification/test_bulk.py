import contextlib
import itertools
import json
import os
import subprocess
import sys
import threading
import time
from dataclasses import replace
from functools import partial

import pytest

from fmdesk.formats.collection import Entry
from fmdesk.formats.record import case_from_record
from fmdesk.library.index import find_case
from fmdesk.model.cancellation import Cancelled
from fmdesk.model.errors import InputError
from fmdesk.runner import bulk
from fmdesk.runner.pool import Context, Pool
from fmdesk.verification.verify import verify_all
from tests.benchmarks import generated
from tests.support import (
    ROOT,
    descendants,
    live_processes,
    make_case,
    processor_seconds,
    script,
    write_record,
)

CHECKS = "check('one', solve([1]), 1)"
WRONG, RIGHT = (
    script(f"import math\ndef solve(x): return math.floor(len(x)){end}", CHECKS) for end in ("+1", "")
)
GOOD = make_case(WRONG, fixed=RIGHT, id="good")


def entry(case):
    return Entry(case.id, partial(replace, case))


def with_repair(body):
    return make_case(WRONG, fixed=script(f"import builtins, math, os\ndef solve(x):\n    {body}", CHECKS))


HANGING = with_repair("while True: pass")


def has_hung(application):
    """Of the processes that the workers start, only case code can have been busy for so long."""
    parents = live_processes()
    started = (pid for pid in descendants(application) if parents.get(pid) != application)
    return any(processor_seconds(pid) > 0.5 for pid in started)


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_generated_records_are_distinct_and_verify_in_order(context):
    records = list(generated.records(30))
    assert (
        len({one["implementations"]["broken"]["source"].partition("fixtures = ")[2] for one in records}) == 30
    )
    assert 22_000 < len(json.dumps(records)) / 30 < 26_000
    entries = [Entry("", partial(case_from_record, one, ""), n / 30) for n, one in enumerate(records)]
    assert [
        (one.id, one.category, one.problems, one.recorded, one.share)
        for one in verify_all(context, entries, "all", 3)
    ] == [
        (one["id"], one["category"], (), 8 * len(one["implementations"]), n / 30)
        for n, one in enumerate(records)
    ]


def test_no_case_affects_the_next(context):
    harms = (
        "builtins.len = lambda x: 7",
        "math.floor = None",
        "while True: pass",
        "os.kill(os.getpid(), 9)",
        "os._exit(0)",
        "bytearray(1 << 40)",
    )
    cases = [case for body in harms for case in (with_repair(body), GOOD)]
    verdicts = list(verify_all(replace(context, seconds=0.6), map(entry, cases), None, jobs=1))
    assert [one.ok for one in verdicts] == [False, True] * len(harms)
    assert not any(one.unreadable for one in verdicts)


def test_a_bad_entry_or_a_dead_worker_costs_one_verdict(context):
    missing, fatal = Entry("a", partial(find_case, "missing.json")), Entry("b", partial(os._exit, 3))
    verdicts = list(verify_all(context, [missing, entry(GOOD), fatal, entry(GOOD), entry(GOOD)], None, 1))
    assert [one.result for one in verdicts] == ["unreadable", "ok", "unreadable", "ok", "ok"]
    assert verdicts[0].problems[0].startswith("missing.json: no such file")
    assert verdicts[2].problems == ("b: the process that was verifying it ended with code 3",)


def test_a_variant_that_the_case_lacks_is_named(context):
    (verdict,) = verify_all(context, [entry(GOOD)], "9")
    assert (verdict.id, verdict.unreadable) == ("good", True) and "no variant 9" in verdict.problems[0]


def test_workers_use_the_given_interpreter_and_limits(tmp_path):
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\nexec "{sys.executable}" -X mark "$@"\n')
    python.chmod(0o755)
    cases = [with_repair("return os.sys._xoptions['mark']"), with_repair("return len(bytes(300 << 20)) > 0")]
    with Pool(str(python)) as pool:
        verdicts = verify_all(Context(pool, 20, megabytes=200), map(entry, cases), None, 1)
        assert [one.ok for one in verdicts] == [True, sys.platform != "linux"]


def test_an_unusable_interpreter_is_one_error():
    with Pool("false") as pool, pytest.raises(InputError, match="cannot run case code"):
        next(verify_all(Context(pool), [entry(GOOD)], None))


def test_endless_input_streams_on_the_calling_thread_and_closing_ends_the_workers(context):
    before, pulled = set(descendants(os.getpid())), []
    endless = (pulled.append(threading.get_ident()) or entry(GOOD) for _ in itertools.count())
    with contextlib.closing(verify_all(context, endless, None, 1)) as verdicts:
        assert all(one.ok for one in itertools.islice(verdicts, 10))
        started = set(descendants(os.getpid())) - before
    assert len(pulled) < 20 and set(pulled) == {threading.get_ident()}
    assert started and started.isdisjoint(live_processes())


def test_a_hang_holds_back_only_so_much_and_cancel_ends_it(context, monkeypatch):
    monkeypatch.setattr(bulk, "LOOK_AHEAD", 10)
    before, pulled, started = set(descendants(os.getpid())), [], set()
    cases = itertools.chain([HANGING], itertools.repeat(GOOD))

    def cancel():
        try:
            eventually(lambda: len(pulled) >= 20 and has_hung(os.getpid()))
            time.sleep(0.3)
            started.update(set(descendants(os.getpid())) - before)
        finally:
            context.cancel.set()

    threading.Thread(target=cancel).start()
    with pytest.raises(Cancelled):
        next(verify_all(context, (pulled.append(case) or entry(case) for case in cases), None, 2))
    assert len(pulled) == 20
    assert len(started) >= 5 and started.isdisjoint(live_processes())


def test_no_process_outlives_a_killed_application(tmp_path):
    path = write_record(tmp_path / "case.json", HANGING)
    command = [sys.executable, "-m", "fmdesk", "verify", path, path, "--timeout", "600", "--jobs", "2"]
    command.append("--trust")
    with subprocess.Popen(command, cwd=ROOT) as application:
        try:
            eventually(lambda: has_hung(application.pid))
            started = set(descendants(application.pid))
        finally:
            application.kill()
    assert len(started) >= 4
    eventually(lambda: started.isdisjoint(live_processes()))
