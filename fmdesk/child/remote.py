"""Both ends of a call from a harness to a candidate that runs in a process of its own."""

import builtins
import sys
from collections.abc import Collection, Iterator
from typing import Any

from .failure import REMOTE_FAILURE, describe
from .freeze import Freezer
from .harness import Observer
from .hooks import HARNESS
from .output import Output
from .program import Namespace, Program, fresh_main, listing
from .split import ENTRY
from .thaw import Thawer
from .wire import Channel, Message


class Remote(Observer):
    """The harness's end. Arguments and results are copied across, by way of the application."""

    replaces_subject = True

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._classes: Namespace = {}
        self.is_exact = True
        """Every value could be rebuilt at the other end."""
        self.crossed: set[str] = set()
        """The names of the types that were."""

    def attach(self, namespace: Namespace, hidden: Collection[str]) -> None:
        self._classes = namespace

    def call(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        freezer = Freezer()
        self._channel.send("call", arguments=freezer.freeze([list(args), kwargs]), nodes=freezer.nodes)
        reply = self._channel.receive()
        self.is_exact &= reply["exact"]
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
        self.crossed.update(node[1] for node in reply["nodes"])
        result = thawer.thaw(reply["result"])
        self.is_exact &= thawer.is_exact
        if "failure" not in reply:
            return result
        cls = self._exception_class(reply["classes"])
        error = cls.__new__(cls)
        error.args, fields = result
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


class Subject:
    """The candidate's end. Its process is never sent the harness, or an expected value."""

    def __init__(self, request: Message, channel: Channel, output: Output) -> None:
        self._request, self._channel, self._output = request, channel, output
        self._program: Program | None = None
        self._load_error: BaseException | None = None
        self._iterators: list[Iterator[Any]] = []

    def serve(self) -> None:
        actions = {"load": self._load, "call": self._call, "calls": self._calls, "next": self._next}
        while True:
            message = self._channel.receive()
            actions[message["t"]](message)

    def set_variant(self, name: str) -> None:
        self._namespace[name] = self._variant

    def load_data(self, position: int) -> None:
        assert self._program
        self._program.load_data(position, self._namespace)

    def _load(self, message: Message) -> None:
        self._namespace: Namespace = {}
        self._variant, self._load_error = message["variant"], None
        self._iterators.clear()
        self._output.install()
        try:
            if self._request["varies"]:
                self._program = self._program or Program(self._request | {"bare": True})
                self._namespace = self._program.start()
                self._namespace[HARNESS] = self
                self._program.execute(self._namespace)
            else:
                # With no variant to set there is nothing to rewrite, which is half the cost of a short run.
                ((filename, source),) = self._request["files"].items()
                self._namespace = fresh_main(listing(filename, source))
                self._namespace[HARNESS] = self
                exec(compile(source, filename, "exec", dont_inherit=True), self._namespace)
            if ENTRY not in self._namespace:
                raise NameError(f"name {ENTRY!r} is not defined")
        except BaseException as error:
            self._load_error = error

    def _calls(self, message: Message) -> None:
        """For a harness that never looks at the arguments again."""
        self._load(message)
        for call in message["calls"]:
            self._call(call, returns_arguments=False)

    def _call(self, message: Message, returns_arguments: bool = True) -> None:
        self._output.next_fixture()
        thawer, freezer = Thawer(message["nodes"], self._namespace, {}), Freezer()
        args, kwargs = thawer.thaw(message["arguments"])
        try:
            if self._load_error:
                raise self._load_error
            result = self._namespace[ENTRY](*args, **kwargs)
            if isinstance(result, Iterator):
                reply: Message = {"iterator": len(self._iterators)}
                self._iterators.append(result)
            else:
                reply = {"result": freezer.freeze(result)}
        except BaseException as error:
            reply = _raised(error, freezer)
        arguments = thawer.objects.items() if returns_arguments else ()
        reused = [[freezer.freeze(value)[0], oid] for oid, value in arguments]
        self._channel.send("reply", **reply, exact=thawer.is_exact, reused=reused, nodes=freezer.nodes)

    def _next(self, message: Message) -> None:
        freezer = Freezer()
        try:
            reply: Message = {"result": freezer.freeze(next(self._iterators[message["iterator"]]))}
        except StopIteration:
            reply = {"exhausted": True}
        except BaseException as error:
            reply = _raised(error, freezer)
        self._channel.send("reply", **reply, nodes=freezer.nodes)


def _raised(error: BaseException, freezer: Freezer) -> Message:
    if isinstance(error, MemoryError):
        raise error
    return {
        "failure": describe(error),
        "classes": [[cls.__module__, cls.__name__] for cls in type(error).__mro__],
        "result": freezer.freeze([error.args, vars(error)]),
    }
