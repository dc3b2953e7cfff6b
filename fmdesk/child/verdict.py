"""Reads the verdict of a script's own `check` from what that call does. It never compares values itself.

A `check` may raise, add a record to a list, count, print or return. The evidence is weighed in this order:

1. What it says outright: `{"passed": False}`, `failures += 1`, or a bare "FAIL".
2. What else it stores, prints or returns, such as `(label, True)` or "case 3: ok", together with the outcome
   of its one comparison of the two values. These must all agree.
3. Doing nothing: a pass if all that it can do is complain, and a failure if all that it can do is approve.

With none of these the verdict is unknown, and is reported as unknown.
"""

import dis
import enum
import functools
import inspect
import itertools
import re
import types
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from .hooks import MISSING
from .layout import class_member

_LABEL = {"label", "name", "desc", "description", "msg", "message", "title", "tag", "id", "what", "note"}
_ACTUAL = {"actual", "got", "result", "res", "value", "observed", "output", "out", "answer", "received"}
_EXPECTED = {"expected", "expect", "exp", "want", "wanted", "target", "gold", "truth", "reference", "should"}
_GOOD = r"pass(?:ed|es)?|ok(?:ay)?|success(?:es)?|succeeded|correct|good|match(?:ed|es)?|✓|✔|✅"
_BAD = r"fail(?:ed|s|ures?)?|wrong|incorrect|bad|errors?|mismatch(?:es)?|problems?|✗|✘|❌"
_WORD = re.compile(
    rf"(?<![a-z])(?P<no>not? )?(?:(?P<good>{_GOOD})|{_BAD})(?![a-z])(?P<false>\W{{0,4}}false)?", re.IGNORECASE
)
_RECORD_KEYS = ("check", "actual", "expected")
_MARKS = {"P": True, ".": True, "F": False, "E": False}
_SCALARS, _GROWING = (bool, int, str), (list, deque, set, dict)
_MOST_FIELDS, _MOST_FUNCTIONS = 16, 20

Path = tuple[str, ...]


class Verdict(NamedTuple):
    passed: bool | None
    """None if it cannot be read."""
    label: Any = MISSING
    actual: Any = MISSING
    expected: Any = MISSING


class Change(NamedTuple):
    path: Path
    """The names that lead to it, such as ("stats", "failed")."""
    value: Any
    how: str
    """`added` to a container or a text, `counted` up, or `set`."""


class CheckCall:
    """One call of `check`, and which of its arguments are the label and the two values."""

    def __init__(
        self, check: Any, args: Any, kwargs: dict[str, Any], names: list[str], optional: set[str], result: Any
    ) -> None:
        """`result` is what `solve` last returned in this fixture."""
        self.check, self.names, self._count = check, names, len(args)
        self.values = [*args, *kwargs.values()]
        self.places = places = dict(_named_places(tuple(names)))
        if len(places) < 3:
            self._guess_places(optional, result)

    def _guess_places(self, optional: set[str], result: Any) -> None:
        places, values = self.places, self.values
        rest = [place for place in range(len(values)) if place not in places.values()]
        texts = [place for place in rest if type(values[place]) is str]
        needed = [value for name, value in zip(self.names, values, strict=True) if name not in optional]
        is_condition = len(needed) == 2 and bool in map(type, needed) and "expected" not in places
        if "label" not in places and texts and (len(values) > 2 or is_condition):
            places["label"] = next((place for place in texts if values[place] is not result), texts[0])
            rest.remove(places["label"])
        if "actual" not in places and rest:
            places["actual"] = next((place for place in rest if values[place] is result), rest[0])
            rest.remove(places["actual"])
        if "expected" not in places and rest and not (is_condition and self.names[rest[0]] in optional):
            places["expected"] = rest[0]

    def __getitem__(self, role: str) -> Any:
        return self.values[self.places[role]] if role in self.places else MISSING

    def others(self) -> dict[str, Any]:
        """The remaining arguments, among which may be the list that it is to record in."""
        return {name: self.values[at] for at, name in enumerate(self.names) if at not in self.places.values()}

    def arguments(self, **roles: Any) -> tuple[list[Any], dict[str, Any]]:
        """To call it again, with other values in these roles."""
        values = list(self.values)
        for role in roles.keys() & self.places.keys():
            values[self.places[role]] = roles[role]
        return values[: self._count], dict(zip(self.names[self._count :], values[self._count :], strict=True))


@functools.lru_cache(maxsize=64)
def _named_places(names: tuple[str, ...]) -> dict[str, int]:
    places: dict[str, int] = {}
    for role, words in (("expected", _EXPECTED), ("label", _LABEL), ("actual", _ACTUAL)):
        for place, name in enumerate(names):
            if place not in places.values() and not words.isdisjoint(name.lower().split("_")):
                places.setdefault(role, place)
    return places


class Records:
    """All that one `check` can reach and might record its verdict in, and what has changed there."""

    def __init__(self, check: Any, namespace: dict[str, Any]) -> None:
        self.check, self._namespace = check, namespace
        self._functions: list[types.FunctionType] = []
        self._names: set[str] = set()
        self._roots: dict[str, Any] = {}
        self._cells: dict[str, types.CellType] = {}
        self._reach("check", check)
        self._globals = [name for name in sorted(self._names) if not name.startswith("__")]
        self._parameters, self._optional = _parameters(check)
        self._state: dict[Path, Any] = {}
        self._passing: dict[str, Any] = {}
        self.is_written = False
        """`check` itself has been seen to change something here."""
        self._only_list: Path = ()
        """The usual `check` reaches one global list and nothing else, which needs no search."""
        self.changes()
        reached = [name for name in self._globals if name in namespace]
        if len(reached) == 1 and type(namespace[reached[0]]) is list and not (self._roots or self._cells):
            self._only_list = (reached[0],)

    def call(self, args: Any, kwargs: dict[str, Any], result: Any) -> CheckCall:
        names = [*self._parameters[: len(args)], *[""] * (len(args) - len(self._parameters)), *kwargs]
        call = CheckCall(self.check, args, kwargs, names, self._optional, result)
        self._passing = call.others() if len(names) > len(call.places) else {}
        for name, value in self._passing.items():
            self._scan((name,), value, self._state)
        return call

    def changes(self) -> list[Change]:
        """Since it was last asked. The cost does not grow with the number of fixtures."""
        if self._only_list and not self._passing:
            path, (items, length) = self._only_list, self._state[self._only_list]
            if id(self._namespace.get(path[0])) == id(items):
                if len(items) == length:
                    return []
                self._state[path] = (items, len(items))
                return [Change(path, item, "added") for item in items[length:]]
        before, state, namespace = self._state, {}, self._namespace  # type: ignore[var-annotated]
        for name in self._globals:
            if name in namespace:
                self._scan((name,), namespace[name], state)
        for name, value in (*self._roots.items(), *self._passing.items()):
            self._scan((name,), value, state)
        for name, cell in self._cells.items():
            self._scan((name,), _contents(cell), state)
        self._state, found = state, []
        for path, now in state.items():
            old = before.get(path, now)
            if type(now) is not type(old) or now is old:
                continue
            if type(now) is tuple:
                if now[1] > old[1]:
                    found += _added(path, now[0], now[1] - old[1])
            elif type(now) is str and now != old:
                found.append(Change(path, now.removeprefix(old), "added"))
            elif now != old and (type(now) is bool or now > old):
                found.append(Change(path, now, "set" if type(now) is bool else "counted"))
        return found

    def verdicts(self, call: CheckCall, returned: Any, printed: str, compared: bool | None) -> list[Verdict]:
        """Of a call that returned. There are several if it added several records in the archive's form."""
        changes = self.changes()
        self.is_written |= bool(changes)
        if recorded := _recorded(changes):
            return recorded
        if compared is None and "expected" not in call.places and type(call["actual"]) is bool:
            compared = call["actual"]
        if type(returned).__module__ == "__main__" and class_member(type(returned), "__bool__"):
            returned = bool(returned)
        changes += [Change((), returned, "returned"), Change((), printed, "returned")]
        named, unnamed = self._votes(changes, call.values, call["label"])
        votes = named or unnamed | ({compared} - {None})
        return [Verdict(votes.pop() if len(votes) == 1 else None if votes else self._silence())]

    def verdicts_outside(self) -> list[Verdict]:
        """Those that the script has recorded by itself, as when it catches an exception of `solve`."""
        if not (changes := self.changes()):
            return []
        changes = [change for change in changes if change.how != "set"]
        if recorded := _recorded(changes):
            return recorded
        named, unnamed = self._votes(changes, [], MISSING)
        return [Verdict(vote) for vote in named or unnamed] if len(named or unnamed) == 1 else []

    @functools.cached_property
    def only_raises(self) -> bool:
        """It complains by raising, and catches nothing."""
        steps = {step.opname for one in self._functions for step in dis.get_instructions(one)}
        names = (*self._names, getattr(self.check, "__name__", ""))
        by_call = any(name.startswith("assert") or name in ("fail", "exit") for name in names)
        return (by_call or "RAISE_VARARGS" in steps) and "CHECK_EXC_MATCH" not in steps

    @functools.cached_property
    def _words(self) -> set[str]:
        """The stems of the verdicts that its code spells out."""
        texts: list[Any] = [
            *(one.__code__ for one in self._functions),
            *map(self._namespace.get, self._names),
        ]
        for one in texts:
            texts += one.co_consts if type(one) is types.CodeType else one[:100] if type(one) is tuple else ()
        return {_stem(word) for text in texts if type(text) is str for word in _WORD.finditer(text[:1000])}

    def _silence(self) -> bool | None:
        tallies = {polarity(path[-1]) for path, now in self._state.items() if type(now) in (int, tuple)} - {
            None
        }
        if self.only_raises:
            return True
        return not tallies.pop() if len(tallies) == 1 else None

    def _votes(self, changes: list[Change], given: list[Any], label: Any) -> tuple[set[bool], set[Any]]:
        approving: set[bool] = set()  # Such a field as `ok` says more than an `error` beside it.
        named: set[bool] = set()
        unnamed: set[Any] = set()
        echoes = [value for value in given if type(value) is bool]
        for path, value, how in changes:
            path = tuple(name for name in path if type(label) is not str or name != label)
            flags = []
            for name, leaf in _leaves(path[-1] if path else "", value, given):
                sense = polarity(name)
                is_field = leaf is not value or how != "added"
                if sense is not None and (type(leaf) is bool or (type(leaf) is int and is_field)):
                    (approving if sense and how == "added" else named).add(bool(leaf) == sense)
                elif type(leaf) is bool and how != "set":
                    flags.append(leaf)
                elif type(leaf) is str or issubclass(type(leaf), enum.Enum):
                    text = (leaf if type(leaf) is str else str(leaf.name)).strip()
                    if (word := _WORD.fullmatch(text)) or text in _MARKS:
                        named.add(_sense(word) if word else _MARKS[text])
                    else:
                        unnamed |= self._said(text, given)
            if how == "added" and len(flags) >= len(echoes):
                for echo in filter(flags.__contains__, echoes):
                    flags.remove(echo)
            unnamed.update(flags)
            if how == "added" and path and not flags and type(value) not in (bool, float, type(None)):
                named |= {sense for sense in [polarity(path[-1])] if sense is not None}
        return approving or named, unnamed

    def _said(self, text: str, given: list[Any]) -> set[bool]:
        """Only the words in the code of `check` count, and not those of a value that it quotes."""
        for value in given:
            text = text.replace(value, "", 1) if type(value) is str and len(value) > 1 else text
        said = {_sense(word) for word in _WORD.finditer(text[:1000]) if _stem(word) in self._words}
        return said if len(said) == 1 else set()

    def _reach(self, name: str, value: Any) -> None:
        kind = type(value)
        if kind is functools.partial:
            self._roots |= dict(zip(_parameters(value.func)[0], value.args, strict=False)) | value.keywords
            self._reach(name, value.func)
        elif kind is types.MethodType:
            self._reach(name, value.__self__)
            self._reach(name, value.__func__)
        elif kind is types.FunctionType:
            if value.__globals__ is self._namespace and value not in self._functions:
                self._read(value)
        elif getattr(kind, "__module__", "") == "__main__" or _is_scripts_class(value):
            self._roots[name] = value
            for base in (value if issubclass(kind, type) else kind).__mro__:
                for member, method in vars(base).items():
                    if type(method) is types.FunctionType and (
                        value is self.check or member in {"__call__", *self._names}
                    ):
                        self._reach(member, method)
        if name == "check" and hasattr(value, "__wrapped__"):
            self._reach(name, value.__wrapped__)

    def _read(self, function: types.FunctionType) -> None:
        if len(self._functions) >= _MOST_FUNCTIONS:
            return
        self._functions.append(function)
        codes, names = [function.__code__], set[str]()
        for code in codes:
            names.update(code.co_names)
            codes += [one for one in code.co_consts if type(one) is types.CodeType]
        self._names |= names
        own, defaults = function.__code__, function.__defaults__ or ()
        self._roots |= dict(zip(own.co_varnames[: own.co_argcount][::-1], defaults[::-1], strict=False))
        cells = dict(zip(own.co_freevars, function.__closure__ or (), strict=True))
        self._cells |= cells
        reached = {name: self._namespace.get(name) for name in sorted(names - {"solve"})}
        for name, value in (
            reached | {name: _contents(cell) for name, cell in cells.items()} | self._roots
        ).items():
            if value is not None and type(value) is not list:
                self._reach(name, value)

    def _scan(self, path: Path, value: Any, state: dict[Path, Any]) -> None:
        """Note a scalar as itself, and a container with its length."""
        kind = type(value)
        fields: Any = None
        if kind in _SCALARS:
            state[path] = value
        elif issubclass(kind, _GROWING):
            state[path] = (value, len(value))
            fields = value if issubclass(kind, dict) and len(value) <= _MOST_FIELDS else None
        elif kind is not types.ModuleType:
            fields = {name: one for name, one in _attributes(value).items() if name in self._names}
        if fields and len(path) < 3:
            for name, one in fields.items():
                self._scan((*path, name if type(name) is str else ""), one, state)


@functools.lru_cache(maxsize=256)
def polarity(name: str) -> bool | None:
    """True for a name such as `passed`, False for one such as `n_failures`, and None if it tells nothing."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower().split("_")
    senses = {_sense(found) for word in words if (found := _WORD.fullmatch(word))}
    return senses.pop() if len(senses) == 1 and _EXPECTED.isdisjoint(words) else None


def _sense(word: re.Match[str]) -> bool:
    return bool(word["good"]) ^ bool(word["no"]) ^ bool(word["false"])


def _stem(word: re.Match[str]) -> str:
    return word.string[word.end("no") if word["no"] else word.start() :][:2].lower()


def _recorded(changes: list[Change]) -> list[Verdict]:
    return [
        Verdict(bool(entry["passed"]), *map(entry.get, _RECORD_KEYS, itertools.repeat(MISSING)))
        for _, entry, how in changes
        if how == "added" and issubclass(type(entry), dict) and "passed" in entry
    ]


def _added(path: Path, container: Any, count: int) -> list[Change]:
    if isinstance(container, dict):
        entries = list(itertools.islice(reversed(container.items()), count))[::-1]
        # A new key with a number is a tally that has begun.
        return [
            Change(
                (*path, key) if type(key) is str else path, one, "counted" if type(one) is int else "added"
            )
            for key, one in entries
        ]
    newest = ["?"] if isinstance(container, set) else list(itertools.islice(reversed(container), count))
    return [Change(path, item, "added") for item in reversed(newest)]


def _leaves(name: str, value: Any, given: list[Any]) -> Iterator[tuple[str, Any]]:
    """A value, or the fields of a record, less whatever was only copied from the arguments."""
    kind = type(value)
    if kind not in (bool, int) and any(value is one for one in given):
        return
    fields: Any = (
        value if issubclass(kind, dict) else {} if issubclass(kind, enum.Enum) else _attributes(value)
    )
    entries = list(fields.items())
    if issubclass(kind, tuple | list):
        entries = list(zip(getattr(kind, "_fields", None) or itertools.repeat(""), value, strict=False))
    for key, one in entries[:_MOST_FIELDS] or [(name, value)]:
        key = key if type(key) is str else ""
        is_copy = any(one is other for other in given) and (type(one) not in (bool, int) or key in _ACTUAL)
        if not is_copy and not (entries and key in ("actual", "got", *_EXPECTED)):
            yield key.strip("_"), one


def _attributes(value: Any) -> dict[str, Any]:
    """Without running the script's own `__getattr__`."""
    kind = type(value)
    if kind.__module__ not in ("__main__", "types") and kind is not types.FunctionType:
        return dict(vars(value)) if _is_scripts_class(value) else {}
    slots = [name for name, member in vars(kind).items() if type(member) is types.MemberDescriptorType]
    if kind.__module__ == "__main__" and slots:
        return {name: getattr(value, name, None) for name in slots}
    return dict(getattr(value, "__dict__", ()))


def _is_scripts_class(value: Any) -> bool:
    return issubclass(type(value), type) and value.__module__ == "__main__"


def _parameters(check: Any) -> tuple[list[str], set[str]]:
    """The positional ones, and those that have a default."""
    if type(check) is types.FunctionType and not (vars(check) or check.__defaults__ or check.__kwdefaults__):
        return list(check.__code__.co_varnames[: check.__code__.co_argcount]), set()
    try:
        found = inspect.signature(check).parameters.values()
    except (TypeError, ValueError):
        return [], set()
    positional = [one.name for one in found if one.kind in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD)]
    return positional, {one.name for one in found if one.default is not one.empty}


def _contents(cell: types.CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return None
