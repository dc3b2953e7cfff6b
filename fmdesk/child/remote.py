"""The harness's side of a call to a candidate, which runs in another process."""

import builtins
import sys
from collections.abc import Iterator
from typing import Any

from .channel import Channel
from .failure import REMOTE_FAILURE
from .freeze import Freezer
from .program import Namespace
from .thaw import Thawer
from .wire import Message


class RemoteSolve:
    def __init__(self, channel: Channel, classes: Namespace) -> None:
        self._channel = channel
        self._classes = classes

    def __call__(self, args: Any, kwargs: dict[str, Any]) -> Any:
        freezer = Freezer()
        self._channel.send("call", arguments=freezer.freeze([list(args), kwargs]), nodes=freezer.nodes)
        reply = self._channel.receive()
        # Changes that the candidate made to its arguments are made to the harness's own objects.
        reuse = {now: freezer.objects[before] for now, before in reply["reused"]}
        thawer = Thawer(reply["nodes"], self._classes, reuse)
        for oid in reuse:
            thawer.thaw([oid])
        return self._items(reply["iterator"]) if "iterator" in reply else self._result(reply, thawer)

    def _items(self, handle: int) -> Iterator[Any]:
        while True:
            self._channel.send("next", iterator=handle)
            reply = self._channel.receive()
            if reply.get("exhausted"):
                return
            yield self._result(reply, Thawer(reply["nodes"], self._classes, {}))

    def _result(self, reply: Message, thawer: Thawer) -> Any:
        if "failure" not in reply:
            return thawer.thaw(reply["result"])
        cls = self._exception_class(reply["classes"])
        error = cls.__new__(cls)
        error.args, fields = thawer.thaw(reply["result"])
        vars(error).update(fields)
        setattr(error, REMOTE_FAILURE, reply["failure"])
        raise error

    def _exception_class(self, lineage: list[list[str]]) -> type[BaseException]:
        """The same class if this process has it, or else one of its name with the nearest known base."""
        for position, (module, name) in enumerate(lineage):
            home = self._classes if module == "__main__" else vars(sys.modules.get(module, builtins))
            cls = home.get(name)
            if isinstance(cls, type) and issubclass(cls, BaseException):
                return type(lineage[0][1], (cls,), {}) if position else cls
        return Exception
