"""The watcher that records: it installs the hooks, sends the log in chunks, and keeps to the limits."""

import _thread
import builtins
import contextlib
import gc
import os
import sys
import time
import types
from typing import Any

from ..limits import Alarm
from ..observers import Watcher
from ..wire import Channel, Message
from .changes import Changes
from .log import MOST_BYTES, Log
from .rewrite import Rewriter, hook_name
from .scopes import Tables
from .step_hooks import StepHooks
from .write_hooks import WriteHooks

_CHUNK_STEPS = 2000
_ALLOCATIONS_PER_COLLECTION = 50_000
_OWN_FOLDER = os.path.dirname(os.path.dirname(__file__))
_sleep = time.sleep
_ALARM = Alarm(processor_time=False)


class Recorder(Watcher):
    def __init__(self, channel: Channel, options: Message) -> None:
        super().__init__(channel, options)
        self._tables = Tables()
        self.rewrite = Rewriter(self._tables, options["loads_can_write"])
        self._log = Log(channel, options["weak_references"])
        self._changes = Changes(self._log)
        self._steps = StepHooks(self._log, self._changes, self._tables, self._when_due)
        self._writes = WriteHooks(self._changes)
        self._sites_sent = 0
        _ALARM.handle(self._out_of_time)
        self._sending = _thread.allocate_lock()
        for hooks in (self._steps, self._writes):
            for name in vars(type(hooks)):
                if not name.startswith("_"):
                    setattr(builtins, hook_name(name), getattr(hooks, name))

    def start(self) -> None:
        self._changes.namespace = self.namespace
        self._changes.read_globals = self.subjects_globals
        shown = self._changes.globals
        shown.clear()
        shown.update(self.subjects_globals())
        self._log.value(shown)  # The first value, and so node 0.
        if not self.options["weak_references"]:
            gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)  # The log's many small lists are never garbage.
        if self.options["threads"]:
            # So that each hook runs whole. Threads take turns where one waits, and after each chunk.
            sys.setswitchinterval(self.options["seconds"])
            self._steps.follow_threads()
        self._steps.active = True
        with contextlib.suppress(ValueError):  # A fixture may begin on another thread.
            _ALARM.handle(self._out_of_time)
        _ALARM.set(self.options["seconds"], 0.003)

    def watch_call(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        if self.options["shares_globals"]:  # The harness may have changed them since the fixture began.
            self._changes.reread_globals(within=True)
        if self._log.count:
            self._changes.reset_within([*args, *kwargs.values()])
        return function(*args, **kwargs)

    def stop(self) -> None:
        _ALARM.set(0)
        self._steps.active = False
        self._send(end="complete")

    def _when_due(self) -> None:
        log, options = self._log, self.options
        if log.count >= options["steps"]:
            self._cut_short("steps")
        self._send()
        if log.sent_bytes > MOST_BYTES:
            self._cut_short("size")
        # A run that is known to kill the child is sent a step at a time, from where the last try got to.
        log.due = min(log.count + _CHUNK_STEPS, options["steps"] - 1, options["singly_from"])
        if options["threads"]:
            _sleep(0.0001)

    def _out_of_time(self, number: int, frame: types.FrameType | None) -> None:
        # Inside a hook the log may be half-written. The timer repeats, so the next try will do.
        while frame and not frame.f_code.co_filename.startswith(_OWN_FOLDER):
            is_recorded = frame.f_globals is self.namespace or hook_name("enter") in frame.f_code.co_names
            if is_recorded or frame.f_back is None:
                self._cut_short("time")
            frame = frame.f_back

    def _send(self, **more: Any) -> None:
        if len(self._tables.sites) > self._sites_sent:
            self._sites_sent = len(self._tables.sites)
            functions = [
                [scope.name, scope.site, scope.variables, scope.free] for scope in self._tables.scopes
            ]
            more |= {"sites": self._tables.sites, "functions": functions}
        with self._sending:
            self._log.send(**more)

    def _cut_short(self, why: str) -> None:
        _ALARM.set(0)
        self._send(end=why)
        while True:
            self.channel.receive()  # The application ends this process.
