"""The places where a child may build a new expression, and what it has to build with."""

import ast
import itertools
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from fmdesk.child import terms
from fmdesk.child.synthesis import HOLE, KEY, TEST, VALUE
from fmdesk.child.wire import Message
from fmdesk.diff.lines import changed_spans
from fmdesk.repair.edits.borrowed import quotes
from fmdesk.repair.edits.code import Edit, block_of, indent_of, reindented
from fmdesk.repair.edits.script import Mutant, Script, Site
from fmdesk.runner.syntax import UNPARSABLE

BUILT = "built from the values in scope"
_ITEM = "item"
_MOST_LEAVES, _LONGEST_PHRASE = 400, 70
_CONSTANTS = (
    *range(3, 129),
    180,
    255,
    256,
    360,
    365,
    366,
    400,
    1000,
    1024,
    1440,
    3600,
    10_000,
    65_535,
    86_400,
)
"""What a wrong whole number may have been."""
_CHANGES_SOMETHING = re.compile(
    r"\b(pop\w*|append\w*|extend|add|remove|discard|insert|update|setdefault|sort|reverse|clear|next|heap\w+"
    r"|insort\w*|yield|await|nonlocal|global|del)\b|:="
)
_PHRASES = (
    ast.Call,
    ast.Subscript,
    ast.BinOp,
    ast.Attribute,
    ast.Compare,
    ast.UnaryOp,
    ast.IfExp,
    ast.BoolOp,
)


class Hole(NamedTuple):
    penalty: float
    site: Site
    edit: Edit
    """Its text holds HOLE, and its cost is that of all but the new expression."""
    node: ast.expr | ast.stmt
    present: str
    """What, in the hole, leaves the program as it is."""
    use: str = VALUE
    extra: tuple[str, ...] = ()
    """Variables that the edit itself brings into scope."""

    def filled(self, cost: int, text: str) -> Mutant:
        """The new expression gets brackets only if it would mean something else without."""
        marked = self.edit.applied(self.site.code.text)
        safe, bare = marked.replace(HOLE, f"({text})"), marked.replace(HOLE, text)
        try:
            is_same = ast.dump(ast.parse(safe)) == ast.dump(ast.parse(bare))
        except UNPARSABLE:
            is_same = False
        edit = Edit(
            self.edit.cost + 0.36 * cost,
            self.edit.line,
            0,
            len(self.site.code.text),
            bare if is_same else safe,
        )
        return self.site.mutant(edit, BUILT)


class Holes:
    def __init__(self, script: Script) -> None:
        self._script, self._prose = script, script.prose
        self._quotes: dict[int, list[str]] = {}

    def of(self, site: Site) -> Iterator[Hole]:
        """On the focused lines. With no attempt to point at any, on every line that may be at fault."""
        lines = site.focus or (
            [] if self._script.attempt else [at for at, one in site.penalties.items() if one < 2]
        )
        code, changed = site.code, self._changed(site)
        for node in site.nodes(lines):
            start, end = code.span(node)
            # The likeliest holes are round the place where the versions differ, and then within it.
            holds = any(
                (start <= low and high <= end + 1) or (start - 1 <= low and high <= end)
                for low, high in changed
            )
            within = any(low < end and start < high for low, high in changed)
            penalty = site.base.cost + site.penalties[node.lineno] + (0 if holds else 0.5 if within else 1)
            found = _in_statement(site, node) if isinstance(node, ast.stmt) else _in_expression(site, node)
            yield from (hole._replace(penalty=hole.penalty + penalty) for hole in found)

    def request(self, hole: Hole, skip: int, seconds: float) -> Message:
        code, script = hole.site.code, self._script
        names = list(dict.fromkeys([*hole.extra, *code.variables(hole.node)]))
        functions = [name for name in code.functions if self._is_pure(name)]
        nearby = "\n".join(code.lines[max(0, hole.node.lineno - 2) : hole.node.lineno + 1])
        has = ["bits"] * bool(re.search(r"[&|^~]|<<|>>", nearby)) + ["math"] * ("math" in script.imported)
        costs: dict[str, int] = {}
        for cost, text in self._leaves(hole, names, functions):
            calls = re.findall(r"\b(\w+)\(", text)
            is_pure = all(name in functions or name not in code.functions for name in calls)
            if cost < costs.get(text, 99) and is_pure and not _CHANGES_SOMETHING.search(text):
                costs[text] = cost
        leaves = sorted(costs.items(), key=lambda leaf: leaf[1])[:_MOST_LEAVES]
        return {
            "statements": hole.site.mutant(hole.edit).as_base().statements,
            "names": names + functions,
            "leaves": [(cost, text, _binding(text)) for text, cost in leaves],
            "present": hole.present,
            "use": hole.use,
            "has": has,
            "skip": skip,
            "seconds": seconds,
        }

    def _leaves(self, hole: Hole, names: list[str], functions: list[str]) -> Iterator[tuple[int, str]]:
        code, site = hole.site.code, hole.site
        yield from [(1, hole.present)] * (hole.present not in ("True", "False", "0"))
        yield from ((1, name) for name in (*hole.extra, *sorted(code.unread)) if name in names)
        yield from ((2, name) for name in names)
        yield from ((2, "0"), (2, "1"), (3, "2"), (3, "-1"), (3, "''"), (3, "None"), (4, "[]"))
        if isinstance(hole.node, ast.Constant) and type(hole.node.value) is int:
            yield from ((4, str(number)) for number in _CONSTANTS)
        near = [text for one in (site, *self._script.first_sites) for text in _phrases(one, one.focus, True)]
        far = _phrases(site, site.penalties, False)
        yield from ((2, text) for text in near)
        yield from ((3, text) for text in (*code.constants.values(), *far))
        if site.position not in self._quotes:
            self._quotes[site.position] = quotes(code, self._script) + self._literals
        yield from ((3, text) for text in self._quotes[site.position])
        yield from ((4, text.replace(" // ", " % ")) for text in (*near, *far) if text.count(" // ") == 1)
        for name in functions:
            count = code.functions[name]
            for given in itertools.permutations(names[:12], count) if 0 < count < 3 else ():
                yield 1 + 2 * count - (name in code.unread), f"{name}({', '.join(given)})"
        # A phrase from elsewhere may be the right one, said of something else.
        subjects = list(hole.extra) or [hole.present, *re.findall(r"\w+", hole.present)][:3]
        for text in (*near, *far):
            for old in dict.fromkeys(re.findall(r"(?<![.\w'\"])[A-Za-z_]\w*\b(?!\(|\.\w+\()", text)):
                for new in (one for one in subjects if _binding(one) == terms.ATOM and not one.isdigit()):
                    said = re.sub(rf"(?<![.\w'\"]){old}\b", new.replace("\\", "\\\\"), text)
                    yield 4, said
                    yield from [(5, said.replace(" // ", " % "))] * (said.count(" // ") == 1)

    @cached_property
    def _literals(self) -> list[str]:
        numbers = re.findall(
            r"(?<![\w.])(?:0x[0-9A-Fa-f]{1,8}|[1-9]\d{0,8}(?:\.\d{1,6})?|0\.\d{1,9})\b", self._prose
        )
        words = map(repr, re.findall(r"(?<!\w)'([^'\\\n]{1,12})'(?!\w)", self._prose))
        return list(dict.fromkeys([*numbers, *words]))[:12]

    def _is_pure(self, function: str) -> bool:
        """Whether it seems to change nothing outside itself, and not to call itself."""
        for site in self._script.first_sites:
            for node in site.code.parents:
                if isinstance(node, ast.FunctionDef) and node.name == function:
                    text = site.code.of(node)
                    changes = re.search(r"\b(nonlocal|global|del)\b|\.pop\w*\(|\] *[-+*|]?= ", text)
                    return "return " in text and text.count(f"{function}(") == 1 and not changes
        return False

    def _changed(self, site: Site) -> list[tuple[int, int]]:
        versions = (self._script.texts, dict(self._script.attempt.statements if self._script.attempt else ()))
        others = (texts[site.position] for texts in versions if site.position in texts)
        return [span for other in others for span in changed_spans(site.code.text, other)[0]]


def _phrases(site: Site, lines: "frozenset[int] | dict[int, float]", with_constants: bool) -> list[str]:
    kinds = (*_PHRASES, ast.Constant) if with_constants else _PHRASES
    nodes = (node for node in site.nodes(lines) if isinstance(node, kinds) and site.code.is_value(node))
    return [
        text
        for text in dict.fromkeys(map(site.code.of, nodes))
        if len(text) <= _LONGEST_PHRASE and "\n" not in text
    ]


def _binding(text: str) -> int:
    try:
        return terms.binding_of(ast.parse(text, mode="eval").body)
    except UNPARSABLE:
        return 0


def _in_expression(site: Site, node: ast.expr) -> Iterator[Hole]:
    code, parent = site.code, site.code.parents[node]
    text = code.of(node)

    def hole(penalty: float, cost: float, form: str, present: str, use: str, *extra: str) -> Hole:
        return Hole(penalty, site, code.replace(cost, node, form), node, present, use, extra)

    key = f"key=lambda {_ITEM}: {HOLE}"
    if isinstance(node, ast.Call) and not any(one.arg == "key" for one in node.keywords):
        name = node.func.attr if isinstance(node.func, ast.Attribute) else getattr(node.func, "id", "")
        if name == "sort" or (name in ("sorted", "min", "max") and len(node.args) == 1):
            keyed = (
                re.sub(r"\((.* for .*)\)$", r"((\1))", text)
                if node.args and isinstance(node.args[0], ast.GeneratorExp)
                else text
            )
            yield hole(-0.5, 1.2, f"{keyed[:-1]}{', ' * (not keyed.endswith('()'))}{key})", _ITEM, KEY, _ITEM)
        elif name == "reverse":
            yield hole(-0.3, 1.2, f"{text.removesuffix('reverse()')}sort({key})", "0", KEY, _ITEM)
    if not code.is_value(node) or isinstance(node, ast.Lambda) or _CHANGES_SOMETHING.search(text):
        return
    if code.is_test(node):
        yield hole(0.2, 1.0, HOLE, text, TEST)
        # Then the new test is made only where it matters, and may rely on the old one.
        yield hole(0, 1.3, f"{code.of(node, 3)} and {HOLE}", "True", TEST)
        yield hole(0, 1.3, f"{code.of(node, 2)} or {HOLE}", "False", TEST)
        yield hole(0.8, 1.3, f"{HOLE} and {code.of(node, 3)}", "True", TEST)
        yield hole(0.8, 1.3, f"{HOLE} or {code.of(node, 2)}", "False", TEST)
        return
    is_key = isinstance(parent, ast.Lambda) and getattr(code.parents[parent], "arg", "") == "key"
    yield hole(0, 1.0, HOLE, text, KEY if is_key else VALUE)
    if is_key:
        # A tie is often broken by one more item.
        items = [code.of(item) for item in node.elts] if isinstance(node, ast.Tuple) else [text]
        for at in range(len(items) + 1):
            yield hole(0.3, 1.4, f"({', '.join([*items[:at], HOLE, *items[at:]])})", "0", KEY)
    elif isinstance(node, ast.Subscript) and code.of(node.slice) in ("0", "-1"):
        yield from (
            hole(0.5, 1.5, f"{pick}({code.of(node.value)}, {key})", "0", KEY, _ITEM)
            for pick in ("min", "max")
        )
    elif isinstance(parent, ast.For | ast.comprehension):
        yield hole(0.8, 1.6, f"sorted({text}, {key})", "0", KEY, _ITEM)
    for loop in getattr(node, "generators", ())[-1:]:
        end = code.span([loop.iter, *loop.ifs][-1])[1]
        edit = Edit(1.4, node.lineno, end, end, f" if {HOLE}")
        yield Hole(0.5, site, edit, loop.iter, "True", TEST)


def _in_statement(site: Site, node: ast.stmt) -> Iterator[Hole]:
    code, indent = site.code, indent_of(site.code, node)
    if not indent or len(indent.encode()) != node.col_offset or code.of(node).startswith("elif"):
        return
    (start, end), step = code.line_span(node), "\t" if "\t" in indent else "    "
    text = code.text[start:end].rstrip("\n") + "\n"

    def hole(penalty: float, new: str, present: str, use: str) -> Hole:
        return Hole(penalty, site, Edit(1.7, node.lineno, start, end, new), node, present, use)

    if not hasattr(node, "body"):
        yield hole(0.6, f"{indent}if {HOLE}:\n{reindented(text, indent, indent + step)}", "True", TEST)
    if isinstance(node, ast.AugAssign):
        target = code.of(node.target)
        yield hole(
            0.3,
            f"{indent}{target} = {HOLE}\n",
            re.sub(r"(\S+?)= (.*)", r"\1 (\2)", code.of(node), count=1),
            VALUE,
        )
    if any(isinstance(outer, ast.For | ast.While) for outer in code.ancestors(node)):
        for jump in ("continue", "break"):
            yield hole(1.2, f"{indent}if {HOLE}:\n{indent}{step}{jump}\n{text}", "False", TEST)
    # A variable that changes as the program runs may need to change here too.
    assigned = [
        one.id for one in code.parents if isinstance(one, ast.Name) and isinstance(one.ctx, ast.Store)
    ]
    for name in (one for one in code.variables(node) if assigned.count(one) > 1 or one in code.unchanged):
        yield hole(1.4, f"{indent}{name} = {HOLE}\n{text}", name, VALUE)
        if node is block_of(code, node)[-1]:
            yield hole(1.4, f"{text}{indent}{name} = {HOLE}\n", name, VALUE)
