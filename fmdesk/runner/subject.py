"""A subject in a process of its own, which is never given the harness or an expected value."""

import functools
from collections.abc import Callable

from fmdesk.child.split import Split
from fmdesk.child.wire import Message
from fmdesk.model.case import BROKEN, Case, Version
from fmdesk.model.errors import InputError
from fmdesk.runner.child import Child
from fmdesk.runner.pool import Context

UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


def subject_source(case: Case, version: Version) -> str:
    try:
        return _subject_source(
            version.source, version.entry, case.version(BROKEN).source if version.candidate else None
        )
    except UNPARSABLE as error:
        culprit = getattr(error, "filename", None) or version.entry
        raise InputError(case.where, f"{culprit} is not valid Python: {error}") from error


@functools.lru_cache(maxsize=32)
def _subject_source(source: str, name: str, harness_source: str | None) -> str:
    host = _host(harness_source) if harness_source else None
    return Split(source, name, host.harness_names if host else (), host).subject_source()


@functools.lru_cache(maxsize=4)
def _host(source: str) -> Split:
    return Split(source, "broken.py")


class SubjectProcess(Child):
    def __init__(self, context: Context, case: Case, version: Version, watch: Message | None) -> None:
        context.require_permit(case)
        request = {"t": "serve", "source": subject_source(case, version), "filename": version.entry}
        super().__init__(context, case, request | {"watch": watch}, {version.entry: version.source})

    def load(self, variant: int) -> None:
        self.send({"t": "load", "variant": variant})

    def watch(self) -> None:
        """From the next call on."""
        self.send({"t": "watch"})

    def ask(self, message: Message | bytes, deadline: float, overhear: Callable[[Message], None]) -> Message:
        """Send a request and wait for its reply. Whatever comes in between goes to `overhear`."""
        self.send(message)
        while (answer := self.receive(deadline))["t"] != "reply":
            overhear(answer)
        return answer
