"""Both ends of a call from a harness to a candidate that runs in a process of its own.

A harness's calls are either relayed one by one, or made once with no candidate and kept as a table.
"""

import builtins
import contextlib
import copy
import marshal
import sys
from collections.abc import Collection, Iterator
from types import CodeType
from typing import Any

from .failure import REMOTE_FAILURE, describe
from .freeze import Freezer
from .harness import Fixture, Observer
from .hooks import HARNESS
from .output import Output
from .program import Namespace, fresh_main, listing
from .script import ScriptHarness
from .split import ENTRY
from .thaw import Thawer
from .wire import Channel, Message

_BUILT_IN = frozenset(("list", "tuple", "dict", "set", "frozenset"))
_loads = marshal.loads  # Bound now, out of the reach of case code.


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


class _Tabulator(Observer):
    """Takes down each fixture's call and expected value. Every call gives None.

    If it `solves`, the calls are made, and their results are taken down instead. They all have to pass.
    """

    replaces_subject = True

    def __init__(self, solves: bool) -> None:
        self._solves, self._result = solves, None
        self._calls: list[tuple[Any, str]] = []
        self._rows: list[Message | None] = []

    def call(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        self._calls.append(((args, kwargs), repr((args, kwargs))))
        result = function(*args, **kwargs) if self._solves else None
        self._result = copy.deepcopy(result)  # The check may sort it in place.
        return result

    def end(self, index: int, fixture: Fixture) -> None:
        row = None
        is_judged = fixture.passed if self._solves else fixture.passed is not None
        if fixture.calls == 1 and is_judged and not fixture.failure:
            both = self._calls[-1][0], self._result if self._solves else fixture.expected
            # `marshal` refuses most of what is not plain data, but a bytearray would come back as bytes.
            with contextlib.suppress(ValueError):
                if (again := _loads(marshal.dumps(both))) == both and repr(again) == repr(both):
                    row = table_row(fixture.label, *both)
        self._rows.append(row)

    def rows(self) -> list[Message | None]:
        """Empty unless they are all there, and the harness has changed no argument since it gave it."""
        is_steady = all(repr(call) == before for call, before in self._calls)
        return self._rows if is_steady and all(self._rows) else []


def table_row(label: str, call: Any, expected: Any) -> Message:
    """`call` holds the positional and the named arguments, which are plain data."""
    freezer = Freezer()
    frozen = freezer.freeze(expected)
    if not is_plain(frozen, freezer.nodes):
        raise ValueError("not plain data")
    return {"label": label, "call": marshal.dumps(call, 4).hex(), "expected": frozen, "nodes": freezer.nodes}


def is_plain(frozen: Any, nodes: list[Any]) -> bool:
    """Whether a value is only numbers, text and built-in containers, with no `==` of its own."""
    return all(node[1] in _BUILT_IN and len(node) == 4 for node in nodes) and not any(
        type(one) is list and one[0] == "opaque"
        for one in (frozen, *(one for node in nodes for one in (*node[2], *node[3])))
    )


def send_table(request: Message, channel: Channel, output: Output) -> None:
    output.is_heard = False
    harness = ScriptHarness(request["program"], output)
    is_spent = False
    for variant in request["variants"]:
        tabulator = _Tabulator(request["solves"])
        has_failed = is_spent or harness.run(variant, [tabulator])
        channel.send("reply", rows=[] if has_failed else tabulator.rows())
        is_spent = harness.leaves_traces


class Subject:
    """The candidate's end. Its process is never sent the harness, or an expected value."""

    def __init__(self, request: Message, channel: Channel, output: Output) -> None:
        self._request, self._channel, self._output = request, channel, output
        self._code: CodeType | None = None
        self._load_error: BaseException | None = None
        self._iterators: list[Iterator[Any]] = []

    def serve(self) -> None:
        actions = {"load": self._load, "call": self._call, "calls": self._calls, "next": self._next}
        while True:
            message = self._channel.receive()
            actions[message["t"]](message)

    def _load(self, message: Message) -> None:
        self._namespace: Namespace = {}
        self._load_error = None
        self._iterators.clear()
        self._output.install()
        try:
            filename, source = self._request["entry"], self._request["source"]
            self._namespace = fresh_main(listing(filename, source))
            self._namespace[HARNESS] = message["variant"]  # The source sets its variant from this.
            self._code = self._code or compile(source, filename, "exec", dont_inherit=True)
            exec(self._code, self._namespace)
            if ENTRY not in self._namespace:
                raise NameError(f"name {ENTRY!r} is not defined")
        except BaseException as error:
            self._load_error = error

    def _calls(self, message: Message) -> None:
        """Those of a table. If they are `watched`, a reply says whether the call changed its arguments."""
        self._output.is_heard = False
        self._load(message)
        for packed in map(bytes.fromhex, message["calls"]):
            freezer, call = Freezer(), _loads(packed)
            try:
                reply: Message = {"result": freezer.freeze(self._solve(*call))}
            except BaseException as error:
                reply = _raised(error, freezer)
            if message["watched"] and _differ(call, _loads(packed)):
                reply["changed"] = True
            self._channel.send("reply", **reply, nodes=freezer.nodes)

    def _solve(self, args: Any, kwargs: dict[str, Any]) -> Any:
        if self._load_error:
            raise self._load_error
        return self._namespace[ENTRY](*args, **kwargs)

    def _call(self, message: Message) -> None:
        self._output.next_fixture()
        thawer, freezer = Thawer(message["nodes"], self._namespace, {}), Freezer()
        args, kwargs = thawer.thaw(message["arguments"])
        try:
            result = self._solve(args, kwargs)
            if isinstance(result, Iterator):
                reply: Message = {"iterator": len(self._iterators)}
                self._iterators.append(result)
            else:
                reply = {"result": freezer.freeze(result)}
        except BaseException as error:
            reply = _raised(error, freezer)
        reused = [[freezer.freeze(value)[0], oid] for oid, value in thawer.objects.items()]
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


def rehearse_subject(channel: Channel, output: Output) -> None:
    """Code that has run a few times stops rewriting itself, and so costs a child fewer copied pages."""
    source = "from typing import List\ndef solve(rows: List[int]):\n    return [{'a': row} for row in rows]"
    call = table_row("", ([[1]], {}), None)["call"]
    for _ in range(10):
        subject = Subject({"entry": "own.py", "source": source}, channel, output)
        subject._calls({"variant": 1, "calls": [call], "watched": True})


def _differ(one: Any, other: Any) -> bool:
    try:
        return bool(one != other)
    except Exception:
        return True


def _raised(error: BaseException, freezer: Freezer) -> Message:
    if isinstance(error, MemoryError):
        raise error
    return {
        "failure": describe(error),
        "classes": [[cls.__module__, cls.__name__] for cls in type(error).__mro__],
        "result": freezer.freeze([error.args, vars(error)]),
    }
