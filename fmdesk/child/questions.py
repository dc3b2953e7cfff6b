"""A child that answers one question after another about a script, each from a fresh run of it.

What does `solve` make of these arguments? Would the script's `check` take these two values for equal?
And how does this interpreter parse this source?
"""

import ast
import contextlib
import itertools
import types
from collections.abc import Collection, Iterator
from typing import Any

from .failure import describe
from .freeze import Freezer, argument_names
from .harness import Fixture, Observer, Stop
from .hooks import MISSING
from .observers import Watcher
from .output import Output
from .program import Namespace
from .script import Pass, ScriptHarness
from .split import ENTRY
from .thaw import Thawer
from .wire import Channel, Message

_MOST_DRAINED = 100_000
_MOST_JUDGES = 50
"""So many fixtures are asked whether two results are equal."""


def serve(request: Message, channel: Channel, output: Output, watcher: Watcher | None) -> None:
    script: ScriptHarness | None = None
    judges: dict[int, _StandIn] = {}
    while True:
        message = channel.receive()
        output.is_heard = False
        try:
            if message["t"] == "parse":
                channel.send("reply", tree=_plain(ast.parse(message["source"], message["filename"])))
                continue
            script = script or ScriptHarness(request["program"], output, watcher.rewrite if watcher else None)
        except (SyntaxError, ValueError, RecursionError) as error:
            place = [getattr(error, name, None) for name in ("msg", "lineno", "offset")]
            channel.send("reply", failure=describe(error), place=place)
            continue
        if message["t"] == "input":
            _OwnInput(message, channel, output, watcher).run(script)
        elif message["fixture"] is None:
            channel.send("reply", equal=_results_are_equal(script, message))
        else:
            if message["variant"] not in judges:
                judges[message["variant"]] = _StandIn(script, message["variant"])
            channel.send("reply", equal=_values_are_equal(judges[message["variant"]], message))


class _OwnInput(Observer):
    """Lets the script set itself up as far as its first call of `solve`, and makes another call instead."""

    def __init__(self, message: Message, channel: Channel, output: Output, watcher: Watcher | None) -> None:
        self._message, self._channel, self._output, self._watcher = message, channel, output, watcher
        self._answered = False

    def run(self, script: ScriptHarness) -> None:
        one = Pass(script.program, self._output, self._message["variant"], [self], {}, absorbs=False)
        try:
            with contextlib.suppress(SystemExit):
                one.execute()
            if ENTRY not in one.namespace:
                raise NameError(f"name {ENTRY!r} is not defined")
            self.call(one.namespace[ENTRY], (), {})
        except MemoryError:
            raise
        except BaseException as error:
            if not self._answered:
                self._channel.send("reply", failure=describe(error))
        script.program.release_data(one.namespace)

    def attach(self, namespace: Namespace, hidden: Collection[str]) -> None:
        self._namespace = namespace
        if self._watcher:
            self._watcher.attach(namespace, hidden)

    def call(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        if not self._answered:
            self._output.is_heard = True
            reply = self._answer(function)
            self._output.is_heard, self._answered = False, True
            self._channel.send("reply", **reply)
        raise Stop

    def _answer(self, solve: Any) -> Message:
        message, watcher, freezer = self._message, self._watcher, Freezer(packs=True)
        args, kwargs = Thawer(message["nodes"], self._namespace, {}).thaw(message["arguments"])
        self._channel.send("names", names=argument_names(solve, len(args)))
        if watcher:
            watcher.start()
        try:
            result = returned = watcher.watch_call(solve, args, kwargs) if watcher else solve(*args, **kwargs)
            if type(result) is types.CoroutineType:
                result = _awaited(result)
            elif isinstance(result, Iterator):
                result = list(itertools.islice(result, _MOST_DRAINED))
            if message.get("with_arguments"):
                result = {"returns": result, "arguments": [*args, *kwargs.values()]}
            # A watcher sends what was returned, and a large value should cross only once.
            reply = {} if watcher and result is returned else {"result": freezer.freeze(result)}
        except MemoryError:
            raise
        except BaseException as error:
            reply = {"failure": describe(error)}
        if watcher:
            watcher.stop()
        return reply | {"nodes": freezer.nodes}


def _awaited(coroutine: Any) -> Any:
    """On a thread of its own, since the script may be calling from inside an event loop."""
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as thread:
        is_inside_loop = asyncio._get_running_loop() is not None
        return thread.submit(asyncio.run, coroutine).result() if is_inside_loop else asyncio.run(coroutine)


class _StandIn(Observer):
    """Runs the script with `solve` giving a fixed result, to gather the calls of `check` that follow."""

    def __init__(self, script: ScriptHarness, variant: int, result: Message | None = None) -> None:
        self.result, self.fixtures = result, list[Fixture]()
        self._most = _MOST_JUDGES if result else None
        one = Pass(script.program, script.output, variant, [self], {}, absorbs=True)
        with contextlib.suppress(Exception, SystemExit, Stop):
            one.execute()

    def attach(self, namespace: Namespace, hidden: Collection[str]) -> None:
        self._namespace = namespace

    def thawed(self, frozen: Message) -> Any:
        return Thawer(frozen["nodes"], self._namespace, {}).thaw(frozen["value"])

    def call(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        return self.thawed(self.result) if self.result else MISSING

    def end(self, index: int, fixture: Fixture) -> None:
        self.fixtures.append(fixture)
        if len(self.fixtures) == self._most:
            raise Stop


def _values_are_equal(script: _StandIn, message: Message) -> bool | None:
    """Two values that one fixture's `check` is given. None if it cannot say."""
    judge = next((one.judge for one in script.fixtures[message["fixture"] :][:1]), None)
    actual, expected = message["actual"], message["expected"]
    script.result = expected
    if not judge or not judge(script.thawed(expected), script.thawed(expected)):
        return None
    script.result = actual
    return judge(script.thawed(actual), script.thawed(expected))


def _results_are_equal(script: ScriptHarness, message: Message) -> bool | None:
    """Two results of `solve`, which the script may sort or round before it checks them."""
    results = (message["expected"], message["expected"], message["actual"], {"value": "\0", "nodes": []})
    expected, again, actual, nonsense = (_StandIn(script, message["variant"], result) for result in results)
    is_truth = type(message["expected"]["value"]) is bool
    verdicts = []

    def accepts(same: Fixture, wanted: Fixture, got: Fixture | None, result: Message | None) -> bool:
        again.result = result
        return bool(
            got and got.actual is not MISSING and same.judge and same.judge(got.actual, wanted.actual)
        )

    others = itertools.zip_longest(actual.fixtures, nonsense.fixtures)
    for wanted, same, (got, senseless) in zip(expected.fixtures, again.fixtures, others, strict=False):
        # Where `check` is only told whether the result was right, two wrong results would pass for equal.
        is_usable = wanted.calls == 1 and (type(wanted.actual) is not bool or is_truth)
        is_usable = is_usable and accepts(same, wanted, same, expected.result)
        if is_usable and (is_truth or not accepts(same, wanted, senseless, nonsense.result)):
            verdicts.append(accepts(same, wanted, got, actual.result))
    return all(verdicts) if verdicts else None


def _plain(tree: ast.AST) -> list[Any]:
    """As flat JSON: a row for each node, with its type and fields. A part is `{"at": row}`."""
    nodes, rows = [tree], []

    def refer(value: Any) -> Any:
        if isinstance(value, ast.AST):
            nodes.append(value)
            return {"at": len(nodes) - 1}
        if isinstance(value, list):
            return list(map(refer, value))
        return {"ellipsis": True} if value is ... else {"atom": Freezer().freeze(value)}

    for node in nodes:
        rows.append([type(node).__name__, {name: refer(value) for name, value in vars(node).items()}])
    return rows
