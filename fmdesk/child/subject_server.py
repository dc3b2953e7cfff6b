"""Runs a subject with no harness: a candidate, or any version on the user's own input."""

import itertools
from collections.abc import Iterator
from typing import Any

from .calls import argument_names
from .channel import Channel
from .failure import describe
from .freeze import Freezer
from .output import Output
from .program import Namespace, Program
from .split import ENTRY
from .thaw import Thawer
from .watchers import requested_watcher
from .wire import Message

_MOST_DRAINED = 100_000


def serve(request: Message, channel: Channel, output: Output) -> None:
    server = _Server(request, channel, output)
    actions = {
        one.__name__: one for one in (server.load, server.watch, server.call, server.next, server.finish)
    }
    while True:
        message = channel.receive()
        actions[message["t"]](message)


class _Server:
    def __init__(self, request: Message, channel: Channel, output: Output) -> None:
        self._channel, self._output = channel, output
        self._watcher = requested_watcher(request, channel)
        self._watched = self._watching = False
        self._program = Program(
            request["source"], request["filename"], self._watcher.rewrite, all_subject=True
        )
        self._subject: Namespace = {}
        self._load_error: BaseException | None = None
        self._iterators: list[Iterator[Any]] = []

    def load(self, message: Message) -> None:
        self._subject, self._load_error = self._program.start(), None
        self._watched = self._watching = False
        self._iterators.clear()
        self._watcher.attach(self._subject)
        self._output.install()
        try:
            for part in self._program.split.statements:
                self._program.execute(part, self._subject, message["variant"])
            if ENTRY not in self._subject:
                raise NameError(f"name {ENTRY!r} is not defined")
        except BaseException as error:
            self._load_error = error

    def watch(self, message: Message) -> None:
        self._watched = True

    def call(self, message: Message) -> None:
        self._output.next_fixture()
        thawer = Thawer(message["nodes"], self._subject, {})
        args, kwargs = thawer.thaw(message["arguments"])
        solve: Any = self._subject.get(ENTRY)
        alone = message.get("alone")
        if alone:
            self._channel.send("names", names=argument_names(solve, len(args)))
        freezer = Freezer()
        try:
            if self._load_error:
                raise self._load_error
            result = self._watcher.call(solve, args, kwargs) if self._watches() else solve(*args, **kwargs)
            if not isinstance(result, Iterator):
                sent_later = alone and self._watcher.sends_result
                reply: Message = {} if sent_later else {"result": freezer.freeze(result)}
            elif alone:
                reply = {"result": freezer.freeze(list(itertools.islice(result, _MOST_DRAINED)))}
            else:
                reply = {"iterator": len(self._iterators)}
                self._iterators.append(result)
        except BaseException as error:
            reply = _raised(error, freezer)
        changeable = {} if alone else thawer.objects
        reused = [[freezer.freeze(value)[0], oid] for oid, value in changeable.items()]
        self._channel.send("reply", **reply, reused=reused, nodes=freezer.nodes)

    def next(self, message: Message) -> None:
        self._watches()
        freezer = Freezer()
        try:
            reply: Message = {"result": freezer.freeze(next(self._iterators[message["iterator"]]))}
        except StopIteration:
            reply = {"exhausted": True}
        except BaseException as error:
            reply = _raised(error, freezer)
        self._channel.send("reply", **reply, nodes=freezer.nodes)

    def finish(self, message: Message) -> None:
        self._watched = True
        self._watches()
        self._watcher.finish()
        self._channel.send("reply")

    def _watches(self) -> bool:
        if self._watched and not self._watching:
            self._watching = True
            self._watcher.begin()
        return self._watching


def _raised(error: BaseException, freezer: Freezer) -> Message:
    if isinstance(error, MemoryError):
        raise error
    return {
        "failure": describe(error),
        "classes": [[cls.__module__, cls.__name__] for cls in type(error).__mro__],
        "result": freezer.freeze([error.args, vars(error)]),
    }
