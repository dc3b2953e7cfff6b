"""A script, compiled whole with its hooks, and the fresh `__main__` that each run of it gets."""

import __future__

import ast
import builtins
import contextlib
import copy
import decimal
import linecache
import pickle
import re
import sys
import types
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

from .hooks import guarded, hook, hook_calls
from .names import DEFINITIONS, global_uses, statements_in
from .split import ENTRY, MAY_TEST_IDENTITY, VARIANT, Split, Statement
from .wire import Message

Namespace = dict[str, Any]
Listing = tuple[int, None, list[str], str]
"""A source as `linecache` holds it."""
Rewrite = Callable[[ast.stmt, str], list[ast.stmt]]
"""Takes one of the subject's statements and the name of its file."""

_get_limit, _set_limit = sys.getrecursionlimit, sys.setrecursionlimit
_RECURSION_LIMIT = _get_limit()
_HOOK_FRAMES = 3
"""Between the script's call of `solve`, and `solve`."""
_STATELESS = re.compile(
    "__future__|abc|array|base64|binascii|bisect|calendar|cmath|collections|contextlib|copy|csv|dataclasses"
    "|datetime|decimal|difflib|enum|fractions|functools|hashlib|heapq|io|ipaddress|itertools|json|math"
    "|numbers|operator|re|statistics|string|struct|sys|textwrap|time|typing|unicodedata|urllib|zlib"
)
"""Modules that keep nothing from one run to the next, unless a script assigns to them."""
_IMPORTED = re.compile(r"(?:^|[;:])[ \t]*(?:from +(\w+)|import +([\w., ]+))", re.MULTILINE)
_CHANGES_A_MODULE = re.compile(
    r"\.[\w.]++ *=(?!=)|setattr|__import__|set_int_max|DefaultContext|sys\.(?:modules|set[^r])|\.register\("
)


class Program:
    """One version. A candidate's request also holds its `host`, the script whose harness is to judge it."""

    def __init__(self, request: Message, rewrite: Rewrite | None = None) -> None:
        self.filename: str = request["entry"]
        source, host = request["files"][self.filename], request.get("host")
        self._listing = listing(self.filename, source)
        self._rewrite = rewrite
        self._host = Split(host["source"], host["entry"], wanted=host["wanted"]) if host else None
        self.split = Split(source, self.filename, wanted=request.get("wanted", ()), host=self._host)
        self._varies: bool = request["varies"]
        self.statements = _merged(self.split, self._host) if self._host else self.split.statements
        self.hidden = (self._host or self.split).harness_names - self.split.subject_names
        """The globals that are no part of the subject's state."""
        self._text = "\n".join(part.text for part in self.statements if not part.data)
        self._flags = _future_flags(self.statements)
        self._code: dict[bool, list[types.CodeType]] = {}
        self._pieces: dict[tuple[int, bool], types.CodeType] = {}
        self._edits: dict[int, types.CodeType] | None = None
        self._variant_line = next((part for part in self.statements if part.sets_variant), None)
        self._in_full: Message | None = None
        """The request, if this was made by `edited` and so holds the statements of another version."""
        self._compiled(is_guarded=False)

    def edited(self, request: Message) -> "Program | None":
        """Another version, if it differs from this one only inside one function, and not in its length.

        That is the usual case, and compiling just that function saves a tenth of the time of verifying.
        """
        source = request["files"][request["entry"]]
        old, new = self.split.source.split("\n"), source.split("\n")
        changed = [at for at, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]]
        if self._rewrite or self._host or request.get("host") or len(old) != len(new) or not changed:
            return None
        part = next((one for one in self.split.subject if changed[0] in one.lines), None)
        if not part or not isinstance(part.node, ast.FunctionDef) or changed[-1] not in part.lines:
            return None
        text, name = "\n".join(new[part.lines.start : part.lines.stop]), part.node.name
        is_inside = changed[0] + 1 >= part.node.body[0].lineno > part.node.lineno
        if not (is_inside and all(new[at][:1] in " \t" for at in changed)) or MAY_TEST_IDENTITY.search(
            self._text + text
        ):
            return None
        try:
            holder = compile("\n" * part.lines.start + text, request["entry"], "exec", self._flags, True)
        except SyntaxError:
            return None
        functions = [one for one in holder.co_consts if getattr(one, "co_name", "") == name]
        if len(functions) != 1:
            return None
        other = copy.copy(self)
        vars(other).pop("leaves_traces", None)
        vars(other).pop("_read_by_variant", None)
        other.filename, other._text, other._in_full = request["entry"], f"{self._text}\n{text}", request
        other._listing = (len(source), None, [line + "\n" for line in new], other.filename)
        other._code = {False: [_with_function(self._code[False][0], functions[0])]}
        return other

    @cached_property
    def has_handlers(self) -> bool:
        """Whether the harness, or a library that it calls, may catch an exception."""
        catching = r"\b(?:try|with|unittest|doctest|asyncio|concurrent|threading)\b"
        imports = (part for part in self.statements if part.imports or not part.in_subject)
        return any(not part.data and re.search(catching, part.text) for part in imports)

    @cached_property
    def leaves_traces(self) -> bool:
        """Whether it may change the interpreter in a way that the next run in this process could tell."""
        modules = {
            name.split()[0].partition(".")[0]
            for found in _IMPORTED.findall(self._text)
            for name in "".join(found).split(",")
            if name.strip()
        }
        imported = {name for part in self.statements if part.imports for name in part.names.binds}
        return not all(map(_STATELESS.fullmatch, modules)) or any(
            found[0][0] != "." or re.split(r"\W", self._text[: found.start()][-40:])[-1] in imported | modules
            for found in _CHANGES_A_MODULE.finditer(self._text)
        )

    def start(self) -> Namespace:
        return fresh_main(self._listing)

    def execute(self, namespace: Namespace, is_guarded: bool = False) -> None:
        for code in self._compiled(is_guarded):
            exec(code, namespace)

    def load_data(self, position: int, namespace: Namespace) -> None:
        part = self.statements[position]
        assert part.data
        name = self._renames(part).get(part.data.name, part.data.name)
        variant = namespace.get(VARIANT) if name in self._read_by_variant else None
        only = variant - 1 if type(variant) is int and variant > 0 else None
        part.data._replace(name=name).assign(namespace, self.filename, part.node.lineno, only)

    @cached_property
    def _read_by_variant(self) -> set[str]:
        """The data that is only ever used as `name[N - 1]`. Building the other variants would be wasted."""
        bindings = sum(VARIANT in part.names.binds | part.names.rebinds for part in self.statements)
        if bindings != 1 or any(word in self._text for word in ("globals", "vars", "eval", "__main__.")):
            return set()
        names = {part.data.name for part in self.statements if part.data}
        names -= {name for part in self.statements if part.data for name in part.data.reads}
        others = (self._text.replace(f"{one}[N-1]", "").replace(f"{one}[N - 1]", "") for one in names)
        return {name for name, rest in zip(names, others, strict=True) if name not in rest}

    def release_data(self, namespace: Namespace) -> None:
        """Globals are in a cycle, and would keep it. Reusing its memory is much cheaper than new pages."""
        for part in self.statements:
            if part.data:
                namespace.pop(part.data.name, None)

    @contextlib.contextmanager
    def replacing(self, statements: Sequence[tuple[int, str]]) -> Iterator[None]:
        """Run other text in place of some of the subject's statements, given by their position."""
        self._edits = {at: self.compile(text) for at, text in statements}
        try:
            yield
        finally:
            self._edits = None

    def compile(self, text: str) -> types.CodeType:
        code: types.CodeType = compile(text, self.filename, "exec", self._flags, True)
        return code

    def _compiled(self, is_guarded: bool) -> list[types.CodeType]:
        """As one module, just as Python compiles it. Trials take it in pieces, to compile only edits."""
        if self._edits is None:
            if is_guarded not in self._code and self._in_full:
                self._code[is_guarded] = Program(self._in_full)._compiled(is_guarded)
            elif is_guarded not in self._code:
                self._code[is_guarded] = [
                    self._module([one for own in self._nodes(is_guarded) for one in own])
                ]
            return self._code[is_guarded]
        if (0, is_guarded) not in self._pieces:
            self._pieces |= {
                (at, is_guarded): self._module(own) for at, own in enumerate(self._nodes(is_guarded))
            }
        return [self._edits.get(at) or self._pieces[at, is_guarded] for at in range(len(self.statements))]

    def _module(self, body: list[ast.stmt]) -> types.CodeType:
        code: types.CodeType = compile(ast.Module(body, []), self.filename, "exec", self._flags, True)
        return code

    def _nodes(self, is_guarded: bool) -> list[list[ast.stmt]]:
        if not is_guarded:
            return self._hooked
        running = [at for at, part in enumerate(self.statements) if part.drives]
        return [
            # A copy, made several times faster than by `deepcopy`.
            [guarded(one, self.has_handlers) for one in pickle.loads(pickle.dumps(own))]
            if running and running[0] <= at <= running[-1] and not self.statements[at].in_subject
            else own
            for at, own in enumerate(self._hooked)
        ]

    @cached_property
    def _hooked(self) -> list[list[ast.stmt]]:
        """What stands in the place of each statement."""
        hook_calls([(part, part.node) for part in self.statements if not part.in_subject])
        nodes = [self._own_nodes(at, part) for at, part in enumerate(self.statements)]
        numbered = list(enumerate(self.statements))
        for at, part in [one for one in numbered if one[1].in_subject and ENTRY in one[1].names.binds][-1:]:
            nodes[at].append(_statement("loaded", part))
        for at, part in [one for one in numbered if one[1].drives and not one[1].defines][:1]:
            nodes[at].insert(0, _statement("drive", part))
        return nodes

    def _own_nodes(self, position: int, part: Statement) -> list[ast.stmt]:
        if part.data:
            return [_statement("load_data", part, position)]
        if self._varies and part is self._variant_line:
            return [_statement("set_variant", part, VARIANT)]
        for old, new in self._renames(part).items():
            _rename(part.node, old, new)
        if self._host and part.in_subject:
            _keep_equality_inside(part.node, self._host)
        return self._rewrite(part.node, self.filename) if self._rewrite and part.in_subject else [part.node]

    def _renames(self, part: Statement) -> dict[str, str]:
        """A name of the harness's that a candidate also uses is not the same variable."""
        if not self._host or part.in_subject:
            return {}
        clashes = self._host.harness_names & (self.split.needed | self.split.subject_names)
        return {name: f"__harness_{name}__" for name in clashes & (part.names.binds | part.names.reads)}


def listing(filename: str, source: str) -> Listing:
    return len(source), None, [line + "\n" for line in source.split("\n")], filename


def fresh_main(script: Listing) -> Namespace:
    """Undo what an earlier run may have changed in the interpreter, and give the script's globals."""
    filename = script[3]
    linecache.cache[filename] = script
    decimal.setcontext(decimal.Context())
    ours = _depth() - 1 + _HOOK_FRAMES
    _set_limit(_RECURSION_LIMIT + ours)
    sys.getrecursionlimit = lambda: _get_limit() - ours
    sys.setrecursionlimit = lambda limit, /: _set_limit(min(limit + ours, 2**31 - 1))
    sys.argv = [filename]
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    vars(module).update(__file__=filename, __builtins__=builtins, __annotations__={})
    return vars(module)


def _statement(method: str, part: Statement, *constants: int | str) -> ast.stmt:
    arguments = [ast.copy_location(ast.Constant(one), part.node) for one in constants]
    return ast.copy_location(ast.Expr(hook(method, part.node, *arguments)), part.node)


def _with_function(code: types.CodeType, function: types.CodeType) -> types.CodeType:
    """In the place of the one with its name and first line. All the code then belongs to its file."""
    if (code.co_qualname, code.co_firstlineno) == (function.co_qualname, function.co_firstlineno):
        return function
    constants = (
        _with_function(one, function) if type(one) is types.CodeType else one for one in code.co_consts
    )
    return code.replace(co_filename=function.co_filename, co_consts=tuple(constants))


def _merged(candidate: Split, host: Split) -> list[Statement]:
    """The candidate's subject and the host's harness, in the order that the candidate's own script shows."""
    own = {part.spelling for part in candidate.subject}
    lacking = [
        part
        for part in host.subject
        if part.spelling not in own and not part.imports_future and part.names.binds - candidate.subject_names
    ]
    for part in lacking:
        part.in_subject = False  # Its lines are not the candidate's, so it is not stepped through.
    start = [part for part in lacking if part.imports or part.sets_variant]
    waiting = [part for part in host.statements if not part.in_subject and part not in start]
    places: dict[object, list[int]] = {}
    for at, part in reversed(list(enumerate(waiting))):
        places.setdefault(part.spelling, []).append(at)
    merged, done = [], 0
    for part in candidate.statements:
        if part.in_subject:
            merged.append(part)
        elif places.get(part.spelling) and (at := places[part.spelling].pop()) >= done:
            part.drives = waiting[at].drives
            merged += [*waiting[done:at], part]
            done = at + 1
    future = sum(part.imports_future or part.is_text for part in merged[:2])
    return [*merged[:future], *start, *merged[future:], *waiting[done:]]


def _rename(statement: ast.stmt, old: str, new: str) -> None:
    for node in list(global_uses(statement, old)):
        if isinstance(node, ast.Name):
            node.id = new
        elif isinstance(node, DEFINITIONS):
            node.name = new
        elif isinstance(node, ast.alias):
            node.asname = new
        elif isinstance(node, ast.Global):
            node.names = [new if name == old else name for name in node.names]


def _keep_equality_inside(statement: ast.stmt, host: Split) -> None:
    """A candidate's new class cannot tell the harness that it equals the answer."""
    for node in statements_in(statement):
        if isinstance(node, ast.ClassDef) and f"class {node.name}" not in host.source:
            for method in node.body:
                if isinstance(method, ast.FunctionDef) and method.name in ("__eq__", "__ne__"):
                    method.decorator_list.insert(0, hook("only_inside", method).func)


def _future_flags(statements: list[Statement]) -> int:
    features = {name for part in statements if part.imports_future for name in part.names.binds}
    return sum(getattr(getattr(__future__, name, None), "compiler_flag", 0) for name in features)


def _depth() -> int:
    depth = 0
    frame: types.FrameType | None = sys._getframe()
    while frame:
        depth, frame = depth + 1, frame.f_back
    return depth
