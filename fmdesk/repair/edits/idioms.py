"""Edits that swap one well-known way of writing a step for another, and edits of several places at once."""

import ast
import itertools
import re
from collections.abc import Iterator, Sequence

from fmdesk.model.cancellation import checkpoint
from fmdesk.repair.edits.code import ATOM, Code, Edit, block_of, indent_of, reindented

_UP, _DOWN = r"round\w* up|ceil", r"round\w* down|floor"
_HALF_UP, _HALF_AWAY, _TO_ZERO = r"hal(f|ves)\W+(\w+ ){0,3}up", r"away from zero", r"towards? zero"
_DIVISIONS = {
    "{a} // {b}": _DOWN,
    "{a} / {b}": "",
    "-(-{a} // {b})": _UP,
    "int({a} / {b})": _TO_ZERO,
    "round({a} / {b})": r"(half|to)\W+(the )?even|banker",
    "{a} % {b}": "",
    "(2 * {a} + {b}) // (2 * {b})": _HALF_UP,
    "({a} + {b} // 2) // {b}": _HALF_UP,
    "(abs({plain}) + {b} // 2) // {b} * (1 if {a} >= 0 else -1)": _HALF_AWAY,
    "({a} - 1) // {b}": "",
    "-(-{a} // {b}) * {b}": _UP,
    "{a} // {b} * {b}": _DOWN,
}
"""Each with the words that ask for it in a contract."""
_REMAINDERS = {
    "({a} - 1) % {b} + 1": "",
    "{a} % {b} or {b}": "",
    "-{a} % {b}": "",
    "({a} + {b} // 2) % {b} - {b} // 2": "",
    "min({a} % {b}, -{a} % {b})": "",
}
_ROUNDINGS = {
    "int({a} + 0.5)": _HALF_UP,
    "math.floor({a} + 0.5)": _HALF_UP,
    "int(abs({a}) + 0.5) * (1 if {a} >= 0 else -1)": _HALF_AWAY,
    "math.floor({a})": _DOWN,
    "math.ceil({a})": _UP,
}
_METHODS = {
    "append": ("{owner}.insert(0, {0})", "{owner}.append(list({0}))", "{owner}.append(dict({0}))"),
    "insert": ("{owner}.append({1})",),
    "remove": ("{owner}.discard({0})",),
    "get": ("{owner}[{0}]", "{0} in {owner}"),
    "replace": ("{owner}.replace({0}, {1}, 1)",),
    "split": ("{owner}.rsplit({0}, 1)",),
    "rstrip": ("{owner}.removesuffix({0})",),
    "lstrip": ("{owner}.removeprefix({0})",),
    "strip": ("{owner}.removesuffix({0})", "{owner}.removeprefix({0})"),
    "index": ("len({owner}) - 1 - {owner}[::-1].index({0})",),
}
_OPPOSITES = (("<", ">"), ("<=", ">="), ("min", "max"), ("+", "-"), ("0", "1"), ("and", "or"))
_ALIKE = (("<", "<="), (">", ">="), ("//", "/"), ("==", "!="), *_OPPOSITES)
_TOKEN = re.compile(r"""'[^'\n]*'|"[^"\n]*"|\w+|[<>=!]=|//|\*\*|<<|>>|\S""")
_MOST_MOVES = 40
_ASKED_FOR = -1.2
"""The cost of an idiom that the contract names. It makes up for the idiom's length."""


def idiom_edits(code: Code, node: ast.expr | ast.stmt) -> Iterator[Edit]:
    if isinstance(node, ast.stmt):
        yield from _statement(code, node)
    elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div | ast.FloorDiv | ast.Mod):
        yield from _division(code, node)
    elif isinstance(node, ast.Call):
        yield from _call(code, node)
    elif isinstance(node, ast.BoolOp) and isinstance(node.op, ast.Or) and len(node.values) == 2:
        given, default = (code.of(value, 6) for value in node.values)
        yield code.replace(1.9, node, f"{default} if {given} is None else {given}")
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
        yield code.replace(1.7, node, f"{code.of(node.operand, 6)} is None")
    elif isinstance(node, ast.Compare) and len(node.ops) == 1:
        left, right = code.of(node.left, 10), code.of(node.comparators[0], 11)
        if isinstance(node.ops[0], ast.Lt | ast.LtE):
            yield code.replace(2.1, node, f"0 <= {code.of(node)}")
        elif isinstance(node.ops[0], ast.Eq):
            yield code.replace(2.9, node, f"abs({left} - {right}) < 1e-9")
    if isinstance(node, ast.Name | ast.Subscript | ast.Attribute | ast.Call) and code.is_value(node):
        if code.is_test(node):
            yield code.replace(1.7, node, f"{code.of(node)} is not None")
        else:
            yield from (code.replace(2.5, node, f"{copy}({code.of(node)})") for copy in ("list", "dict"))
    for loop in getattr(node, "generators", ()):
        for start, end in map(code.span, loop.ifs):
            yield Edit(1.6, node.lineno, len(code.text[: code.text.rfind("if", 0, start)].rstrip()), end, "")


def _priced(code: Code, forms: dict[str, str]) -> Iterator[tuple[float, str]]:
    for rank, (form, words) in enumerate(forms.items()):
        yield (
            (_ASKED_FOR if words and re.search(words, code.contract, re.IGNORECASE) else 1.7) + 0.03 * rank,
            form,
        )


def _division(code: Code, node: ast.BinOp) -> Iterator[Edit]:
    """Another rounding, in place of the division and whatever already rounds it."""
    parts = {"a": code.of(node.left, 11), "b": code.of(node.right, 12)}
    outer = itertools.takewhile(
        lambda one: isinstance(one, ast.BinOp | ast.Call | ast.UnaryOp), code.ancestors(node)
    )
    for depth, target in enumerate([node, *itertools.islice(outer, 3)]):
        for cost, form in _priced(code, _REMAINDERS if isinstance(node.op, ast.Mod) else _DIVISIONS):
            assert isinstance(target, ast.expr)
            text = form.format(**parts, plain=code.of(node.left))
            yield code.replace(cost + 0.05 * depth, target, text)


def _call(code: Code, node: ast.Call) -> Iterator[Edit]:
    arguments = [code.of(argument) for argument in node.args]
    name = node.func.attr if isinstance(node.func, ast.Attribute) else getattr(node.func, "id", "")
    end = code.span(node)[1] - 1
    if name in ("round", "int") and len(arguments) == 1:
        for cost, form in _priced(code, _ROUNDINGS):
            yield code.replace(cost, node, form.format(a=code.of(node.args[0], 10)))
    elif name in ("min", "max") and len(arguments) == 2:
        yield code.replace(1.9, node, " + ".join(code.of(one, 11) for one in node.args))
        for function in ("hypot", "gcd", "lcm"):
            yield code.replace(1.9, node, f"math.{function}({', '.join(arguments)})")
    elif name in ("sort", "sorted") and node.keywords:
        yield Edit(1.9, node.lineno, end, end, ", reverse=True")
    elif name == "range" and 0 < len(arguments) < 3:
        yield code.replace(2.0, node, f"reversed({code.of(node)})")
    elif isinstance(node.func, ast.Attribute):
        owner = code.of(node.func.value, ATOM)
        forms = _METHODS.get(name, ())
        for form in (one for one in forms if f"{{{len(arguments)}}}" not in one and arguments):
            yield code.replace(2.1, node, form.format(*arguments, owner=owner))


def _statement(code: Code, node: ast.stmt) -> Iterator[Edit]:
    start, end = code.span(node)
    if isinstance(node, ast.If) and not node.orelse and code.text.startswith("elif", start):
        yield Edit(1.3, node.lineno, start, code.span(node.test)[1], "else")
    elif isinstance(node, ast.AugAssign):
        target, value = code.of(node.target), code.of(node.value)
        yield from (
            Edit(2.1, node.lineno, start, end, f"{target} = {pick}({target}, {value})")
            for pick in ("max", "min")
        )
    elif isinstance(node, ast.Assign):
        target, value = code.of(node.targets[0]), code.of(node.value)
        if isinstance(place := node.targets[0], ast.Subscript):
            owner, key = code.of(place.value, ATOM), code.of(place.slice)
            forms = [
                f"{owner}.setdefault({key}, {value})",
                f"{target} = {owner}.get({key}, 0) + {code.of(node.value, 11)}",
            ]
            forms += [f"{target} = {pick}({owner}.get({key}, {value}), {value})" for pick in ("max", "min")]
            yield from (Edit(2.1, node.lineno, start, end, form) for form in forms)
        if isinstance(node.value, ast.Name | ast.Subscript | ast.Attribute):
            yield Edit(1.6, node.lineno, start, end, f"{target}, {value} = {value}, {target}")
        block = block_of(code, node)
        # The second of two assignments often needs the value from before the first.
        for after in block[block.index(node) + 1 :][:1]:
            if isinstance(after, ast.Assign):
                both = f"{target}, {code.of(after.targets[0])} = {value}, {code.of(after.value)}"
                yield Edit(1.9, node.lineno, start, code.span(after)[1], both)


def wide_edits(code: Code, nodes: Sequence[ast.expr | ast.stmt]) -> Iterator[Edit]:
    """Edits that reach further than one node, and are worth trying only on the few suspect lines."""
    statements = [
        node for node in nodes if isinstance(node, ast.stmt) and not isinstance(node, ast.FunctionDef)
    ]
    spans = [code.span(node) for node in nodes if isinstance(node, ast.expr)]
    if spans:
        start, end = min(span[0] for span in spans), max(span[1] for span in spans)
        line, text = nodes[0].lineno, code.text[start:end]
        tokens = _TOKEN.findall(text)
        names = code.variables(nodes[-1])
        used = [name for name in names if name in tokens]
        swaps = [
            (1.5, {old: new}) for pair in _ALIKE for old, new in (pair, pair[::-1]) if tokens.count(old) > 1
        ]
        swaps += [(1.5, {"<": "<=", ">": ">="}), (1.5, {"<=": "<", ">=": ">"})]
        swaps += [
            (1.8, {one: other, other: one}) for one, other in (*_ALIKE, *itertools.combinations(used, 2))
        ]
        swaps += [(2.1, {old: new}) for old in used for new in names if tokens.count(old) > 1]
        yield from (Edit(cost, line, start, end, _translated(text, table)) for cost, table in swaps)
    for node in nodes:
        checkpoint()
        for twin in _twins(code, node):
            if isinstance(node, ast.expr) and code.is_test(node):
                yield from (
                    code.replace(2.2, node, f"{code.of(node, 3)} {word} {twin}") for word in ("and", "or")
                )
            elif isinstance(node, ast.stmt):
                end = code.span(node)[1]
                yield Edit(2.3, node.lineno, end, end, f"\n{indent_of(code, node)}{twin}")
    for node in statements:
        yield from _far_moves(code, node)


def _translated(text: str, table: dict[str, str]) -> str:
    return _TOKEN.sub(lambda found: table.get(found[0], found[0]), text)


def _twins(code: Code, node: ast.expr | ast.stmt) -> Iterator[str]:
    """The same step for the other axis or the other end: each name swapped for its partner."""
    if not (isinstance(node, ast.stmt) or code.is_test(node)) or len(text := code.of(node)) > 200:
        return
    tokens = set(_TOKEN.findall(text))
    axes = {name: name.translate(str.maketrans("xyXY", "yxYX")) for name in code.variables(node)}
    tables = [{old: new for old, new in axes.items() if new in axes} | {"'x'": "'y'", "'y'": "'x'"}]
    for step in (1, 2):
        tables.append({})
        for group in code.groups:
            for at in range(len(group)):
                if (other := at ^ step) < len(group):
                    tables[-1].setdefault(group[at], group[other])
    tables += [{old: new} for table in tables for old, new in table.items() if old in tokens and old != new]
    flips = [
        {},
        {"0": "1", "1": "0"},
        {old: new for pair in _OPPOSITES[:4] for old, new in (pair, pair[::-1])},
    ]
    twins = (_translated(text, table | flip) for table in ({}, *tables) for flip in flips)
    yield from (twin for twin in dict.fromkeys(twins) if twin != text)


def _far_moves(code: Code, node: ast.stmt) -> Iterator[Edit]:
    """A statement put before or after any other of its function, in or out of loops and branches."""
    function = next((one for one in code.ancestors(node) if isinstance(one, ast.FunctionDef)), None)
    start, end = code.line_span(node)
    if not function or code.of(node).startswith("elif"):
        return
    others = [one for one in ast.walk(function) if isinstance(one, ast.stmt) and one is not function]
    left = "" if len(block_of(code, node)) > 1 else f"{indent_of(code, node)}pass\n"
    text = code.text + "\n"
    for other in sorted(others, key=lambda one: abs(one.lineno - node.lineno))[:_MOST_MOVES]:
        moved = reindented(text[start:end].rstrip("\n") + "\n", indent_of(code, node), indent_of(code, other))
        cost = 2.1 + 0.03 * abs(other.lineno - node.lineno)
        for at in code.line_span(other):
            lead = "" if text[at - 1] == "\n" else "\n"
            if at <= start:
                yield Edit(cost, node.lineno, at, end, lead + moved + text[at:start] + left)
            elif at >= end:
                yield Edit(cost, node.lineno, start, at, left + text[end:at] + lead + moved)
