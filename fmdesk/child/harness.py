"""What a script's harness tells its observers, as it finds the fixtures and runs them."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from .program import Namespace, Rewrite
from .wire import Message


class Stop(BaseException):
    """An observer has seen enough. It is no Exception, so that the script's own handlers let it through."""


class Fixture(NamedTuple):
    """One that is over."""

    label: str
    passed: bool | None
    """None if its verdict cannot be read."""
    actual: Any
    expected: Any
    failure: Message | None
    judge: Callable[[Any, Any], bool | None] | None
    """Asks the same check about another actual and expected value, where that is possible."""
    calls: int
    """Of the subject, since the fixture before."""
    called_ahead: bool
    """They were all made before its check began, so some may belong to later fixtures."""


class Observer:
    """Sees nothing. Subclasses take results, snapshots, steps or coverage."""

    rewrite: Rewrite | None = None
    replaces_subject = False
    """The subject is elsewhere, so no call of it may pass `call` by."""

    def attach(self, namespace: Namespace, hidden: Collection[str]) -> None:
        """A pass through the fixtures starts, in these globals. The `hidden` ones are not the subject's."""

    def begin(self, index: int) -> None:
        """A fixture starts."""

    def before_call(self, function: Any, args: Any, kwargs: dict[str, Any]) -> None:
        """The harness calls the subject, or would if the fixture were not being skipped."""

    def call(self, function: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        """Make that call. Only the last observer is asked to."""
        return function(*args, **kwargs)

    def after_call(self, result: Any) -> None:
        """The call has returned."""

    def end(self, index: int, fixture: Fixture) -> None:
        """A fixture is over. The last observer hears first."""

    def finish(self) -> None:
        """The pass is over, perhaps in the middle of a fixture. Only the last observer hears of it."""
