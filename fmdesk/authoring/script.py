"""Builds a whole script, in the archive's form, round a function and a list of checks."""

import ast
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from string import Template

from fmdesk.child.hooks import HARNESS
from fmdesk.child.names import Names
from fmdesk.child.split import VARIANT
from fmdesk.model.errors import FormatError
from fmdesk.repair.own_code import OwnCode, alias_line, own_code
from fmdesk.runner.pool import DEFAULT_SECONDS
from fmdesk.values.nodes import DICT, LIST, OBJECT, SET, TUPLE, Node, Opaque, Value, order_key
from fmdesk.values.text import MAX_DEPTH, shorten, value_text

MODULES = ("collections", "decimal", "fractions")
"""Those that a literal may name."""

_LONGEST_DECIMAL_BITS = 14_000  # Python's parser stops at 4,300 digits.


def literal(value: Value, depth: int = 0) -> str:
    """Raises FormatError for what has no such form: an instance, a function, a cycle."""
    if isinstance(value, Node) and depth < MAX_DEPTH:
        return _container(value, depth + 1)
    if isinstance(value, Node | Opaque):
        raise FormatError(f"{value_text(value, 60)} cannot be written as a plain value")
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    if isinstance(value, complex):
        return f"complex({literal(value.real)}, {literal(value.imag)})"
    if isinstance(value, Fraction):
        return f"fractions.Fraction({literal(value.numerator)}, {literal(value.denominator)})"
    if isinstance(value, Decimal):
        return f"decimal.{value!r}"
    return hex(value) if type(value) is int and value.bit_length() > _LONGEST_DECIMAL_BITS else repr(value)


def _container(node: Node, depth: int) -> str:
    """A named tuple or a Counter equals its plain form. A deque does not."""
    if node.kind not in (TUPLE, SET, DICT) and node.type_name != LIST:
        raise FormatError(f"{value_text(node, 60)} cannot be written as a plain value")
    items = [
        literal(item, depth)
        for item in (sorted(node.items, key=order_key) if node.kind == SET else node.items)
    ]
    if not all(map(_hashable, node.items if node.kind == SET else node.keys)):
        raise FormatError("a list, a dict or a set cannot be in a set, or be a key")
    if node.type_name == "OrderedDict":  # Unlike a dict, it differs from one in another order.
        pairs = (f"({literal(key, depth)}, {item})" for key, item in zip(node.keys, items, strict=True))
        return f"collections.OrderedDict([{', '.join(pairs)}])"
    if node.kind == DICT:
        items = [f"{literal(key, depth)}: {item}" for key, item in zip(node.keys, items, strict=True)]
    inside = ", ".join(items)
    if node.kind == TUPLE:
        return f"({inside},)" if len(items) == 1 else f"({inside})"
    if node.type_name == "frozenset":
        return f"frozenset([{inside}])"
    if node.kind == SET and not items:
        return "set()"
    return f"[{inside}]" if node.kind == LIST else f"{{{inside}}}"


def _hashable(value: Value) -> bool:
    if not isinstance(value, Node) or value.kind == OBJECT or value.type_name == "frozenset":
        return True
    return value.kind == TUPLE and all(map(_hashable, value.items))


_LONGEST_LABEL = 44
_NAN = re.compile(r"float\('nan'\)|Decimal\('NaN'\)")

# Its imports are inside its functions, where they cannot clash with the subject's names.
_HARNESS = Template("""\
observations = []
def check(label, actual, expected$more):
    passed = $passed
    observations.append({"check": label, "actual": actual, "expected": expected, "passed": bool(passed)})
def result_of(function, /, *args, **kwargs):
    with_limits = "$marker" not in globals()  # fmdesk reports exceptions and endless runs itself.
    if with_limits:
        import signal, sys
        alarm = getattr(signal, "alarm", None)
        printing, sys.stdout = sys.stdout, sys.stderr
        if alarm:
            signal.signal(signal.SIGALRM, give_up)
            alarm($seconds)
    try:
        result = function(*args, **kwargs)
        if hasattr(result, "__next__"):
            result = list(result)
        return $result
    except (Exception, SystemExit) if with_limits else () as error:
        return f"{type(error).__name__}: {error}"
    finally:
        if with_limits:
            sys.stdout = printing
            if alarm:
                alarm(0)
def give_up(*_):
    raise TimeoutError("no result after $seconds s")
def as_json(value, objects, inside=()):
    import collections, math, numbers
    if value is None or isinstance(value, (int, str)) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if id(value) in inside or len(inside) > 90:
        return "..."
    inside = (*inside, id(value))
    if isinstance(value, (list, tuple, collections.deque)):
        return [as_json(item, objects, inside) for item in value]
    if isinstance(value, (set, frozenset)):
        items = [as_json(item, objects, inside) for item in value]
        return sorted(items, key=lambda item: (0, item) if isinstance(item, (int, float)) else (1, str(item)))
    if isinstance(value, dict):
        return {str(key): item for key, item in as_json(list(value.items()), objects, inside)}
    names = [*getattr(value, "__dict__", ()), *getattr(type(value), "__slots__", ())]
    fields = {name: getattr(value, name, None) for name in names if not name.endswith("_")}
    if not fields or isinstance(value, numbers.Number):
        return repr(value).partition(" at 0x")[0]
    if id(value) in objects:
        return f"object {objects[id(value)]} again"
    objects[id(value)] = len(objects) + 1
    return {"class": type(value).__name__, **as_json(dict(sorted(fields.items())), objects, inside)}
def print_report():
    import json, sys
    sys.set_int_max_str_digits(0)
    passed = all(one["passed"] for one in observations)
    print(json.dumps({"observations": [as_json(one, {}) for one in observations], "passed": passed}))
    return 0 if passed else 1
$checks
raise SystemExit(print_report())
""")


_TOLERANCE = """\
def is_within(actual, expected, tolerance):
    if isinstance(expected, dict) and isinstance(actual, dict) and actual.keys() == expected.keys():
        return all(is_within(actual[key], expected[key], tolerance) for key in expected)
    if type(actual) is type(expected) in (list, tuple) and len(actual) == len(expected):
        return all(is_within(*pair, tolerance) for pair in zip(actual, expected))
    are_numbers = isinstance(actual, (int, float)) and isinstance(expected, (int, float))
    return abs(actual - expected) <= tolerance if are_numbers else actual == expected


"""
_ANY_ORDER = """\
def in_order(value, depths, depth=0):
    if isinstance(value, dict):
        return {key: in_order(item, depths, depth + 1) for key, item in value.items()}
    if type(value) not in (list, tuple):
        return value
    items = [in_order(item, depths, depth + 1) for item in value]
    return type(value)(sorted(items, key=repr) if depth in depths else items)


"""


@dataclass(frozen=True)
class Check:
    """All but the label is Python source."""

    label: str
    call: str
    """A function and then its arguments, such as `solve, [2, 1], 3`."""
    expected: str = ""
    """Empty until it is known."""
    tolerance: str = ""


@dataclass(frozen=True)
class Harness:
    checks: tuple[Check, ...]
    setup: str = ""
    """Classes, data and functions that the checks use."""
    with_arguments: bool = False
    """The arguments, as the call leaves them, are compared beside its result."""
    through_json: bool = False
    """Results are compared in their JSON form, where an instance is a dict of its fields."""
    unordered_depths: tuple[int, ...] = ()
    """How far down in a result the order of a list does not count. 0 is the result itself."""
    seconds: float = DEFAULT_SECONDS
    """For each check, when the script runs by itself."""


@dataclass(frozen=True)
class Module:
    """One version, as its author wrote it."""

    source: str
    function: str
    where: str


def labelled(checks: Iterable[Check]) -> tuple[Check, ...]:
    """With labels that are short, and that each name one check."""
    found: dict[str, Check] = {}
    for number, check in enumerate(checks, 1):
        label = shorten(" ".join(check.label.split()), _LONGEST_LABEL)
        while label in found:
            label += f" #{number}"
        found[label] = replace(check, label=label)
    return tuple(found.values())


def build_script(module: Module, harness: Harness) -> tuple[str, OwnCode]:
    """The script, and what became of the module in it."""
    text = _harness_source(harness)
    names = Names(ast.parse(text).body)
    imports = [name for name in MODULES if name in names.reads]
    code = own_code(module.source, module.function, {VARIANT, *names.binds, *names.reads}, module.where)
    link = alias_line(code.function) + "".join(f"import {name}\n" for name in imports)
    return "\n\n".join(filter(None, (code.source, link, text))), code


def _harness_source(harness: Harness) -> str:
    passed, result, helpers = "actual == expected", "result", ""
    tolerant = any(check.tolerance for check in harness.checks)
    if any(_NAN.search(check.expected) for check in harness.checks):
        passed += " or repr(actual) == repr(expected)"
    if tolerant:
        passed += " or is_within(actual, expected, tolerance)"
        helpers += _TOLERANCE
    if depths := [depth + harness.with_arguments for depth in harness.unordered_depths]:
        passed += f" or in_order(actual, {depths}) == in_order(expected, {depths})"
        helpers += _ANY_ORDER
    if harness.with_arguments:
        result = '{"returns": result, "arguments": [*args, *kwargs.values()]}'
    return (
        harness.setup
        + helpers
        + _HARNESS.substitute(
            more=", tolerance=0" if tolerant else "",
            passed=passed,
            marker=HARNESS,
            seconds=math.ceil(harness.seconds),
            result=f"as_json({result}, {{}})" if harness.through_json else result,
            checks="\n".join(map(_check_source, harness.checks)),
        )
    )


def _check_source(check: Check) -> str:
    parts = (repr(check.label), f"result_of({check.call})", check.expected or "None", check.tolerance)
    return f"check({', '.join(filter(None, parts))})"
