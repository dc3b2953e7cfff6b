"""The plainest tracer there is, to hold the recorder against. It runs as a process of its own.

Each line of input is a program, and each line of output the state before each of its lines, with its result.
"""

import collections
import enum
import inspect
import json
import sys
import types

FILE = "program.py"
COMPREHENSIONS = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")


def outline(value, parts, seen):
    """A value as JSON, in which a second sight of a mutable object is a number. `parts` takes one apart."""
    kind, keys, items, *more = parts(value)
    if items is None:
        return kind
    if kind != "tuple":
        if id(value) in seen:
            return seen[id(value)]
        seen[id(value)] = len(seen)
    keys, items = ([outline(part, parts, seen) for part in group] for group in (keys, items))
    extras = [[name, outline(part, parts, seen)] for name, part in (more or [{}])[0].items()]
    return [kind, keys, sorted(items, key=repr) if kind == "set" else items, *extras]


def outline_state(scopes, parts):
    seen = {}
    return [
        {name: outline(scope[name], parts, seen) for name in sorted(scope) if not name.startswith("__")}
        for scope in scopes
    ]


def live_parts(value):
    if value is None or isinstance(value, int | float | str | bytes):
        return ascii(value), None, None
    if type(value).__name__ in ("dict_keys", "dict_values", "dict_items"):
        return "list", [], list(value)
    if isinstance(value, dict):
        return "dict", list(value), list(value.values()), getattr(value, "__dict__", {})
    for kind, classes in (("list", list | collections.deque), ("tuple", tuple), ("set", set | frozenset)):
        if isinstance(value, classes):
            return kind, [], list(value), getattr(value, "__dict__", {})
    if isinstance(value, BaseException):
        return "object", ["args"], [value.args], vars(value)
    if type(value).__module__ != "__main__":
        return "opaque", None, None
    names = [name for name in getattr(value, "__slots__", None) or vars(value) if hasattr(value, name)]
    return "object", names, [getattr(value, name) for name in names]


def is_shown(frame):
    code = frame.f_code
    return (
        code.co_filename == FILE
        and code.co_flags & inspect.CO_OPTIMIZED
        and code.co_name not in COMPREHENSIONS
    )


def class_variables(module):
    return {
        f"{cls.__name__}.{name}": member
        for cls in vars(module).values()
        if isinstance(cls, type | types.FunctionType)
        and cls.__module__ == "__main__"
        and not isinstance(cls, enum.EnumType)
        for name, member in vars(cls).items()
        if name[0] != "_" and not hasattr(member, "__get__") and not isinstance(member, type)
    }


def trace(source):
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    exec(compile(source, FILE, "exec"), vars(module))
    steps, lines = [], source.split("\n")

    def on_call(frame, event, argument):
        # A generator that is resumed keeps its own tracer, and with it the line that it was on.
        return frame.f_trace or (line_tracer() if is_shown(frame) else None)

    def line_tracer():
        visited = [0]

        def on_line(frame, event, argument):
            # Python reports a line again for each item of a comprehension, and on leaving a `with`.
            if event == "line" and frame.f_lineno != visited[-1]:
                visited.append(frame.f_lineno)
                if not lines[frame.f_lineno - 1].lstrip().startswith("with "):
                    steps.append(state(frame))
            return on_line

        return on_line

    def state(frame):
        stack = []
        while frame:
            if is_shown(frame):
                stack.insert(0, frame)
            frame = frame.f_back
        scopes = [vars(module) | class_variables(module), *(dict(frame.f_locals) for frame in stack)]
        return [[frame.f_code.co_name, frame.f_lineno] for frame in stack], outline_state(scopes, live_parts)

    sys.settrace(on_call)
    try:
        result = module.solve()
    except Exception as error:
        result = error
    finally:
        sys.settrace(None)
    return {
        "steps": steps,
        "result": outline(result, live_parts, {}),
    }


if __name__ == "__main__":
    this_module = sys.modules["__main__"]  # Kept alive while programs take its place.
    for request in sys.stdin:
        print(json.dumps(trace(json.loads(request))), flush=True)
