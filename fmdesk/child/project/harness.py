"""The harness of a project: real pytest, with a plugin that reports each test as it ends."""

import contextlib
import importlib
import io
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable, Generator
from typing import Any, TypeVar

from .. import failure, layout
from ..freeze import Freezer
from ..output import MOST_BYTES
from ..wire import Channel, Message
from .code import Checkout, Edit, with_docstrings
from .comparison import Asserted, Comparison, failing_comparison
from .watchers import WATCHERS, Watcher

_OPTIONS = ("--rootdir=.", "--tb=short", "--color=no", "--continue-on-collection-errors", "-p", "no:randomly")
_SETTINGS = {
    "maxfail": 0,
    "no_summary": True,
    "usepdb": False,
    "numprocesses": 0,
    "dist": "no",
    "no_cov": True,
}
"""Whatever the project's own settings say, every test runs, and in this process."""
_MOST_TRACEBACK = 20_000
_Hook = TypeVar("_Hook")


def import_ahead() -> None:
    """In the warm parent, which saves each child most of pytest's start."""
    with contextlib.suppress(Exception):  # A child tells the user what is wrong with it.
        importlib.import_module("pytest")
        for name in importlib.import_module("_pytest.config").default_plugins:
            importlib.import_module(f"_pytest.{name}")


def serve(request: Message, channel: Channel) -> None:
    checkout = Checkout(request.pop("files"), request["import_folders"])
    # Two runs must not seem to differ because their scratch folders do.
    own_name = os.path.basename(checkout.scratch)
    channel.disguise = own_name.encode(), b"run".ljust(len(own_name), b"x")
    failure.explain_denials_in(checkout.root)
    layout.close_machinery()
    tempfile.tempdir = None
    random.seed(0)
    options = request["watch"]
    watcher = (WATCHERS[options["mode"]] if options else Watcher)(channel, checkout, options)
    edits: dict[str, list[Edit]] = {
        name: [with_docstrings(one)] for name, one in request["docstrings"].items()
    }
    for name, edit in watcher.edits.items():
        edits.setdefault(name, []).append(edit)
    checkout.edit_on_import(edits)
    # Rewriting the asserts is slow, and a watcher needs no values from them.
    arguments = [*_OPTIONS, *["--assert=plain"] * bool(options), *request["arguments"]]
    sys.argv = ["pytest", *arguments]
    problem = None
    try:
        plugin = _plugin(importlib.import_module("pytest"), request, channel, checkout, watcher)
        plugin.run(arguments)
    except MemoryError:
        raise
    except BaseException as error:
        problem = _problem(error)
    channel.send("end", failure=problem)


def _problem(error: BaseException) -> Message:
    """Of the exception that pytest's own stands for. `missing` names a module that could not be imported."""
    while type(error).__name__ in ("CollectError", "ConftestImportFailure") and error.__cause__:
        error = error.__cause__
    missing = error.name if isinstance(error, ModuleNotFoundError) else None
    return failure.describe(error) | {"missing": missing or ""}


def _steady(item: Any) -> None:
    """Gives a test of Hypothesis's a seed. It also lifts the usual deadline of 0.2 s for an example, which
    any may pass on a busy machine, or while it is recorded."""
    hypothesis, test = sys.modules["hypothesis"], getattr(item, "function", None)
    own = getattr(test, "_hypothesis_internal_use_settings", None)
    if test and own and getattr(test, "_hypothesis_internal_use_seed", None) is None:
        test._hypothesis_internal_use_seed = 0
    if test and own and own.deadline == hypothesis.settings.get_profile("default").deadline:
        waived = [*own.suppress_health_check, hypothesis.HealthCheck.too_slow]
        test._hypothesis_internal_use_settings = hypothesis.settings(
            own, deadline=None, suppress_health_check=waived
        )


def _plugin(pytest: Any, request: Message, channel: Channel, checkout: Checkout, watcher: Watcher) -> Any:
    """Its class is made here, because the project may bring its own copy of what pytest is built on."""
    # It would rewrite the asserts of each plugin's whole package, in every run: it cannot keep the result.
    pytest.Config._mark_plugins_for_rewrite = lambda *_: None
    wanted: list[str] | None = request["tests"]
    watched: Message = request["watch"]["tests"] if request["watch"] else {}
    around: Callable[[_Hook], _Hook] = pytest.hookimpl(hookwrapper=True, tryfirst=True)

    class Plugin:
        def __init__(self) -> None:
            self._asserted: Asserted | None = None
            self._report: Message = {}
            self._error: BaseException | None = None

        def run(self, arguments: list[str]) -> None:
            with contextlib.redirect_stderr(io.StringIO()) as said:
                code = pytest.main(arguments, [self])
            if self._error:
                raise self._error
            if code == pytest.ExitCode.USAGE_ERROR:
                lines = [line for line in said.getvalue().split("\n") if "error:" in line.lower()]
                raise pytest.UsageError("".join(lines[-1:]).rpartition("rror: ")[2].removeprefix("ERROR: "))

        @around
        def pytest_load_initial_conftests(self, early_config: Any) -> Generator[None, Any, None]:
            vars(early_config.known_args_namespace).update(_SETTINGS)
            outcome = yield
            self._error = outcome.excinfo and outcome.excinfo[1]

        @around
        def pytest_cmdline_main(self, config: Any) -> Generator[None, Any, None]:
            vars(config.option).update(_SETTINGS, basetemp=os.path.join(checkout.scratch, "pytest"))
            if wanted is not None:
                # By file, since pytest runs nothing if one node id is not found.
                files = dict.fromkeys(label.partition("::")[0] for label in wanted)
                config.args = list(filter(os.path.exists, files)) or list(files)
            yield

        def pytest_sessionstart(self) -> None:
            checkout.keep_from_pytest(request["docstrings"])

        def pytest_internalerror(self, excinfo: Any) -> None:
            self._error = excinfo.value

        def pytest_keyboard_interrupt(self, excinfo: Any) -> None:
            self._error = excinfo.value

        def pytest_exception_interact(self, call: Any, report: Any) -> None:
            if report.when == "collect":
                channel.send("uncollected", label=report.nodeid, failure=_problem(call.excinfo.value))

        def pytest_collectreport(self, report: Any) -> None:
            if report.skipped:
                channel.send("left out", label=report.nodeid, reason=str(report.longrepr[-1]))

        @around
        def pytest_collection_modifyitems(self, items: list[Any]) -> Generator[None, Any, None]:
            yield
            unique = {item.nodeid: item for item in items}
            items[:] = unique.values() if wanted is None else [unique[one] for one in wanted if one in unique]
            for item in items if "hypothesis" in sys.modules else ():
                _steady(item)
            channel.send("collected", tests=[item.nodeid for item in items])

        def pytest_assertrepr_compare(self, op: str, left: Any, right: Any) -> None:
            frame: Any = sys._getframe()
            while frame and checkout.name_of(frame.f_code.co_filename) is None:
                frame = frame.f_back
            self._asserted = Asserted(frame, Comparison(left, op, right))

        @around
        def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, None]:
            label, started = item.nodeid, time.monotonic()
            self._report = {"status": "passed", "output": ""}
            channel.send("start", label=label)
            if label in watched:
                watcher.start(watched[label])
            outcome = yield
            if label in watched:
                watcher.stop(label)
            if not outcome.excinfo:
                channel.send("test", label=label, seconds=time.monotonic() - started, **self._report)
            self._asserted = None

        @around
        def pytest_runtest_makereport(self, call: Any) -> Generator[None, Any, None]:
            outcome = yield
            if outcome.excinfo:
                return
            report, known = outcome.get_result(), self._report
            known["output"] = "".join(text for _, text in report.sections)[:MOST_BYTES] or known["output"]
            if report.failed and known["status"] not in ("failed", "error"):
                known |= self._failed(report, call.excinfo and call.excinfo.value)
            elif report.skipped and known["status"] == "passed":
                known["status"] = "xfailed" if hasattr(report, "wasxfail") else "skipped"
                known["reason"] = getattr(report, "wasxfail", None) or str(report.longrepr)
                if isinstance(report.longrepr, tuple):
                    known["reason"] = report.longrepr[-1]

        def _failed(self, report: Any, error: BaseException | None) -> Message:
            told = report.longreprtext[-_MOST_TRACEBACK:]
            if error is None:  # It was marked as failing, strictly, and passed.
                return {"status": "failed", "failure": {"summary": told.partition("\n")[0], "traceback": ""}}
            error = getattr(error, "exc_info", (None, error))[1]  # As a doctest wraps it.
            described = {"summary": failure.describe(error)["summary"], "traceback": told}
            if isinstance(error, pytest.FixtureLookupError):
                described["summary"] = f"No fixture is called {error.argname!r}; a plugin may be missing"
            comparison = failing_comparison(error, self._asserted, checkout.root)
            is_verdict = comparison or isinstance(error, AssertionError | pytest.fail.Exception)
            found: Message = {"status": "failed" if is_verdict else "error", "failure": described}
            if comparison and not watched:
                freezer = Freezer(packs=True)
                values = {name: freezer.freeze(getattr(comparison, name)) for name in ("actual", "expected")}
                found |= {"values": values, "nodes": freezer.nodes, "relation": comparison.relation}
            return found

    return Plugin()
