"""A subject in a process of its own, which is never given the harness or an expected value."""

import functools
from collections.abc import Callable

from fmdesk.child.split import Split
from fmdesk.child.wire import Message
from fmdesk.model.case import BROKEN, Case, Version
from fmdesk.model.errors import InputError
from fmdesk.runner.child import Child, Context

UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


def filename(version: Version) -> str:
    # ASCII, because that is how a crash dump spells it.
    name = version.name.lstrip("/")
    return "".join(letter if letter.isascii() and letter not in '"/<' else "_" for letter in name) + ".py"


def subject_source(case: Case, version: Version) -> str:
    try:
        return _subject_source(
            version.source, filename(version), case.version(BROKEN).source if version.candidate else None
        )
    except UNPARSABLE as error:
        culprit = getattr(error, "filename", None) or filename(version)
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
        request = {"t": "serve", "source": subject_source(case, version), "filename": filename(version)}
        super().__init__(context, request | {"watch": watch}, {filename(version): version.source})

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
