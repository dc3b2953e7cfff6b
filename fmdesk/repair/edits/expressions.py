"""Edits within an expression."""

import ast
import itertools
import re
from collections.abc import Iterator

from fmdesk.repair.edits.code import ATOM, Code, Edit, precedence

_COMPARISONS = {
    "<": ("<=", ">", "!=", "==", ">="),
    "<=": ("<", "==", ">=", ">", "!="),
    ">": (">=", "<", "!=", "==", "<="),
    ">=": (">", "==", "<=", "<", "!="),
    "==": ("!=", "<=", ">=", "<", ">", "in"),
    "!=": ("==", "<", ">", "<=", ">="),
    "is": ("is not", "=="),
    "is not": ("is", "!="),
    "in": ("not in", "=="),
    "not in": ("in", "!="),
}
_ARITHMETIC = {
    "+": ("-", "*", "|"),
    "-": ("+", "//", "%", "*"),
    "*": ("+", "//", "/", "**"),
    "/": ("//", "*", "%"),
    "//": ("/", "%", "*", "-"),
    "%": ("//", "-", "*"),
    "**": ("*",),
    "&": ("|", "^"),
    "|": ("&", "^"),
    "^": ("&", "|"),
    "<<": (">>",),
    ">>": ("<<",),
}
_OPERATOR = re.compile(r"is\s+not\b|not\s+in\b|\bis\b|\bin\b|[<>=!]=|<<|>>|//|\*\*|[-+*/%&|^<>]")
_CONFUSED = (
    "min max sum", "any all", "floor ceil round int", "sin cos", "sorted reversed list set", "sort reverse",
    "append extend", "append appendleft", "pop popleft", "add discard", "get pop setdefault",
    "keys values items", "union intersection difference", "update intersection_update difference_update",
    "bisect_left bisect_right", "find rfind index", "split rsplit", "strip lstrip rstrip",
    "lower upper casefold", "startswith endswith", "copy deepcopy", "heappush heappushpop", "ljust rjust",
    "isdigit isalnum isalpha", "insort_left insort_right", "partition rpartition",
    "permutations combinations", "gcd lcm", "sqrt isqrt",
)  # fmt: skip
_OPTIONS = {
    "sort": ("reverse=True",),
    "sorted": ("reverse=True",),
    "popitem": ("last=False",),
    "move_to_end": ("last=False",),
    "splitlines": ("True",),
}
# Each rounding mode of `decimal` is its own name as a string, and so needs no import.
_ROUNDINGS = [
    f"ROUND_{mode}" for mode in ("HALF_UP", "HALF_EVEN", "DOWN", "UP", "FLOOR", "CEILING", "HALF_DOWN")
]


def expression_edits(code: Code, node: ast.expr, brief: bool) -> Iterator[Edit]:
    """`brief` leaves out the many edits that bring in another variable or phrase."""
    if isinstance(node, ast.Compare):
        for left, right in itertools.pairwise([node.left, *node.comparators]):
            yield from operator_edits(code, left, right, _COMPARISONS, 1.0)
        yield from _widened(code, node)
    elif isinstance(node, ast.BinOp):
        yield from _arithmetic(code, node)
    elif isinstance(node, ast.BoolOp):
        yield from _boolean(code, node)
    elif isinstance(node, ast.UnaryOp):
        yield code.replace(1.2, node, code.of(node.operand))
    elif isinstance(node, ast.Constant):
        yield from _constant(code, node)
    elif isinstance(node, ast.Call):
        yield from _call(code, node)
    elif isinstance(node, ast.Subscript):
        yield from _subscript(code, node)
    elif isinstance(node, ast.IfExp):
        yield code.swap(1.6, node.body, node.orelse)
        yield from (code.replace(1.8, node, code.of(branch)) for branch in (node.body, node.orelse))
    elif isinstance(node, ast.Tuple | ast.List):
        yield from _display(code, node)
    yield from _renamings(code, node)
    if code.is_test(node):
        yield from _guards(code, node, brief)
    elif code.is_value(node):
        yield from value_edits(code, node, brief)


def operator_edits(
    code: Code,
    left: ast.expr,
    right: ast.expr,
    table: dict[str, tuple[str, ...]] = _ARITHMETIC,
    cost: float = 1.3,
) -> Iterator[Edit]:
    start, end = code.span(left)[1], code.span(right)[0]
    pattern = _OPERATOR if table is _COMPARISONS else re.compile(r"<<|>>|//|\*\*|[-+*/%&|^]")
    if found := pattern.search(code.text, start, end):
        for rank, other in enumerate(table.get(" ".join(found[0].split()), ())):
            yield Edit(cost + 0.15 * rank, left.end_lineno or left.lineno, *found.span(), other)


def _widened(code: Code, node: ast.Compare) -> Iterator[Edit]:
    """A test for one word, made to take another that the program or its inputs use."""
    word = node.comparators[0]
    if len(node.ops) == 1 and isinstance(word, ast.Constant) and isinstance(word.value, str):
        test = {ast.Eq: "in", ast.NotEq: "not in"}.get(type(node.ops[0]))
        for other, text in code.constants.items() if test else ():
            if isinstance(other, str) and other != word.value:
                yield code.replace(2.2, node, f"{code.of(node.left, 6)} {test} ({code.of(word)}, {text})")


def _arithmetic(code: Code, node: ast.BinOp) -> Iterator[Edit]:
    yield from operator_edits(code, node.left, node.right)
    yield code.swap(1.5, node.left, node.right, precedence(node) + 1)
    for kept, dropped in ((node.left, node.right), (node.right, node.left)):
        yield code.replace(1.2 if isinstance(dropped, ast.Constant) else 1.8, node, code.of(kept))


def _boolean(code: Code, node: ast.BoolOp) -> Iterator[Edit]:
    word, other = ("and", "or") if isinstance(node.op, ast.And) else ("or", "and")
    parts = [code.of(value, precedence(node) + 1) for value in node.values]
    for position, (left, right) in enumerate(itertools.pairwise(node.values)):
        if found := re.compile(rf"\b{word}\b").search(code.text, code.span(left)[1], code.span(right)[0]):
            yield Edit(1.25, left.lineno, *found.span(), other)
        swapped = [*parts[:position], parts[position + 1], parts[position], *parts[position + 2 :]]
        yield code.replace(1.9, node, f" {word} ".join(swapped))
    for position in range(len(parts)):
        yield code.replace(1.1, node, f" {word} ".join(parts[:position] + parts[position + 1 :]))


def _constant(code: Code, node: ast.Constant) -> Iterator[Edit]:
    value = node.value
    if isinstance(value, bool):
        yield code.replace(1.3, node, str(not value))
        for name in code.variables(node):
            yield from (
                code.replace(2.5, node, test) for test in (f"not {name}", f"{name} == 0", f"{name} > 0")
            )
    elif isinstance(value, int | float) and abs(value) < 1e15:
        nearby = {value + 1: 1.3, value - 1: 1.3, 0: 1.6, 1: 1.6, -value: 1.8, 2 * value: 2.1, value + 2: 2.2}
        yield from (
            code.replace(cost, node, repr(number)) for number, cost in nearby.items() if number != value
        )
    for other, text in code.constants.items():
        if isinstance(other, str) == isinstance(value, str) and other != value and value is not None:
            yield code.replace(2.1, node, text)


def _call(code: Code, node: ast.Call) -> Iterator[Edit]:
    name = node.func.attr if isinstance(node.func, ast.Attribute) else getattr(node.func, "id", "")
    end = code.span(node.func)[1]
    others = [other for group in _CONFUSED if name in group.split() for other in group.split()]
    others += [
        other for other, arity in code.functions.items() if name in code.functions and arity == len(node.args)
    ]
    yield from (Edit(1.4, node.lineno, end - len(name), end, other) for other in others if other != name)
    for first, second in itertools.combinations(node.args, 2):
        yield code.swap(1.4, first, second)
    arguments = [code.of(argument) for argument in node.args]
    if code.is_value(node):
        yield from (code.replace(1.7, node, argument) for argument in arguments)
        if isinstance(node.func, ast.Attribute):
            yield code.replace(1.9, node, code.of(node.func.value))
    if not node.keywords:
        callee = code.of(node.func, ATOM)
        options = [arguments[:i] + arguments[i + 1 :] for i in range(len(arguments))]
        if name == "range":
            options += (
                [["1", *arguments]]
                if len(arguments) == 1
                else [[*arguments[:2], "-1"], [*arguments[:2], "2"]]
            )
        elif name in ("pop", "enumerate", "round", "get", "split", "sum"):
            options += [[*arguments, number] for number in "01"]
        elif name in ("quantize", "to_integral_value"):
            options += [[*arguments, f"rounding={mode!r}"] for mode in _ROUNDINGS]
        options += [[*arguments, option] for option in _OPTIONS.get(name, ())]
        yield from (code.replace(1.9, node, f"{callee}({', '.join(option)})") for option in options)
    for keyword in node.keywords:
        kept = [*arguments, *(ast.unparse(other) for other in node.keywords if other is not keyword)]
        yield code.replace(1.9, node, f"{code.of(node.func, ATOM)}({', '.join(kept)})")


def _subscript(code: Code, node: ast.Subscript) -> Iterator[Edit]:
    owner = code.of(node.value, ATOM)
    if isinstance(node.value, ast.Subscript) and not isinstance(node.slice, ast.Slice):
        yield code.swap(1.6, node.value.slice, node.slice)
    if code.is_value(node):
        yield code.replace(1.8, node, owner)
    if isinstance(part := node.slice, ast.Slice) and not part.step:
        low, high = (code.of(bound) if bound else "" for bound in (part.lower, part.upper))
        options = {f"{high}:{low}", f":{high}", f"{low}:", f"{low or 1}:{high}", f"{low}:{high or -1}"}
        yield from (
            code.replace(1.7, node, f"{owner}[{option}]")
            for option in sorted(options - {f"{low}:{high}", ":"})
        )
    elif code.is_value(node) and not isinstance(part, ast.Slice):
        yield code.replace(2.4, node, f"{owner}.get({code.of(part)}, 0)")


def _display(code: Code, node: ast.Tuple | ast.List) -> Iterator[Edit]:
    if len(node.elts) <= 6:
        yield from (code.swap(1.5, first, second) for first, second in itertools.combinations(node.elts, 2))
    if isinstance(node, ast.List) and not node.elts:
        yield from (code.replace(2.0, node, f"[{item}]") for item in ("[]", "0", "1", *code.variables(node)))
    elif code.is_value(node) and 1 < len(node.elts) <= 8:
        for dropped in node.elts:
            rest = [code.of(item) for item in node.elts if item is not dropped]
            listed = (
                f"[{', '.join(rest)}]"
                if isinstance(node, ast.List)
                else f"({', '.join(rest)}{',' * (len(rest) == 1)})"
            )
            yield code.replace(2.0, node, listed)


def _renamings(code: Code, node: ast.expr) -> Iterator[Edit]:
    if isinstance(node, ast.Name | ast.Attribute) and code.of(node).rpartition(".")[2] in _ROUNDINGS:
        yield from (code.replace(1.4, node, repr(mode)) for mode in _ROUNDINGS)
    elif isinstance(node, ast.Name) and node.id in code.variables(node):
        cost = 1.9 if isinstance(node.ctx, ast.Load) else 2.3
        yield from (code.replace(cost, node, name) for name in code.variables(node) if name != node.id)
    elif isinstance(node, ast.Attribute) and node.attr in code.attributes:
        end = code.span(node)[1]
        yield from (
            Edit(1.9, node.lineno, end - len(node.attr), end, name)
            for name in code.attributes
            if name != node.attr
        )


def _guards(code: Code, node: ast.expr, brief: bool) -> Iterator[Edit]:
    """A condition negated, replaced, or joined by a second one."""
    names = [] if brief else code.nearest(node, 20)
    if not (isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)):
        yield code.replace(1.45, node, f"not {code.of(node, 4)}")
    simple = [test for name in names for test in (name, f"not {name}")]
    yield from (code.replace(2.1, node, test) for test in simple)
    if isinstance(code.parents[node], ast.BoolOp):
        return
    signs = [f"{name} {test}" for name in names for test in ("< 0", "> 0", ">= 0", "is None", "is not None")]
    pairs = [
        f"{a} {op} {b}" for a, b in itertools.permutations(names[:8], 2) for op in ("<", "<=", "in", "not in")
    ]
    pairs += [f"{a} {op} {b}" for a, b in itertools.combinations(names[:8], 2) for op in ("==", "!=")]
    pairs += [f"{a} < len({b})" for a, b in itertools.permutations(names[:8], 2)]
    for cost, tests in ((2.5, simple), (2.8, signs), (3.4, pairs)):
        for test in tests:
            yield code.replace(cost, node, f"{test} or {code.of(node, 2)}")
            yield code.replace(cost, node, f"{test} and {code.of(node, 3)}")


_NUMERIC_PLACES = (
    ast.Subscript,
    ast.Slice,
    ast.Compare,
    ast.BinOp,
    ast.Call,
    ast.Return,
    ast.Assign,
    ast.AugAssign,
)
_MAYBE_NUMBERS = (ast.Name, ast.Call, ast.Subscript, ast.BinOp, ast.Attribute)


def value_edits(code: Code, node: ast.expr, brief: bool) -> Iterator[Edit]:
    parent = code.parents[node]
    names, phrases, fields = ([], [], []) if brief else (code.variables(node), code.phrases, code.fields)
    text, tight, atom = code.of(node), code.of(node, 11), code.of(node, ATOM)
    if isinstance(parent, ast.Attribute | ast.Subscript) and node is parent.value:
        return
    if not isinstance(node, ast.Name):
        yield from (code.replace(2.4, node, name) for name in names)
    yield from (code.replace(2.9, node, phrase) for phrase in phrases if phrase != text)
    if not isinstance(node, _MAYBE_NUMBERS):
        return
    if isinstance(parent, ast.For | ast.comprehension):
        yield from (
            code.replace(2.0, node, f"{function}({text})") for function in ("sorted", "reversed", "list")
        )
    elif isinstance(parent, (*_NUMERIC_PLACES, ast.Tuple, ast.IfExp, ast.Yield, ast.List)):
        loose = code.of(node, 10)
        yield from (code.replace(1.5, node, f"{loose} {sign} 1") for sign in "+-")
        yield from (
            code.replace(2.1, node, form)
            for form in (f"abs({text})", f"max(0, {text})", f"-{code.of(node, 12)}")
        )
        scaled = (
            f"{tight} * 2",
            f"{tight} // 2",
            f"{atom} ** 2",
            f"len({text})",
            f"max(1, {text})",
            f"min(0, {text})",
        )
        yield from (code.replace(2.6, node, form) for form in scaled)
        if isinstance(parent, ast.Assign) and isinstance(
            target := parent.targets[0], ast.Name | ast.Subscript
        ):
            yield from (
                code.replace(1.9, node, f"{pick}({code.of(target)}, {text})") for pick in ("max", "min")
            )
        for name in (*names, *fields):
            yield from (code.replace(2.9, node, f"{pick}({text}, {name})") for pick in ("max", "min"))
            yield from (code.replace(3.0, node, f"{tight} {sign} {name}") for sign in "+-*%")
    yield from (code.replace(2.3, node, f"{atom}[{part}]") for part in ("1:", ":-1", ":", "::-1"))
    yield from (code.replace(2.7, node, f"{function}({text})") for function in ("sorted", "set", "int"))
    if isinstance(parent, ast.Assign) and isinstance(node, ast.Name | ast.Subscript | ast.Attribute):
        yield from (
            code.replace(2.4, node, copy) for copy in (f"{atom}.copy()", f"[row[:] for row in {atom}]")
        )
    yield from (
        code.replace(2.5, node, f"{name}({text})") for name, arity in code.functions.items() if arity == 1
    )
    for name in names:
        yield from (code.replace(3.0, node, f"{atom}[{part}]") for part in (f"{name}:", f":{name}", name))
