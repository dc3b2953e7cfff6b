"""Each fact that a sentence states holds in the two runs, as plain Python makes them."""

import copy
import re
import sys
import types

import pytest
from hypothesis import Phase, given, settings

from fmdesk.child.recording.codes import LINE
from fmdesk.runner.decode import from_python
from fmdesk.values.nodes import same
from fmdesk.values.text import value_text
from tests.trace.helpers import compared, sentences
from tests.trace.programs import edited_programs
from tests.trace.reference import is_shown

NAMES = ("old", "new")


class RealRun:
    """Runs a program again, as far as the line event that a step of its recording stands for."""

    def __init__(self, source, recording):
        self.source, self.recording, self.raised = source, recording, set()

    def at(self, step, ask):
        """`ask` gets the live frames, innermost first, at the first line event from this step on."""
        wanted = sum(self.recording.kind(before) == LINE for before in range(step))
        module, answers, seen = types.ModuleType("__main__"), [], []
        exec(compile(self.source, "program.py", "exec"), vars(module))

        def on_call(frame, event, argument):
            return frame.f_trace or (line_tracer() if is_shown(frame) else None)

        def line_tracer():
            visited = [0]

            def on_line(frame, event, argument):
                if event == "exception":
                    self.raised.add((frame.f_lineno, argument[0].__name__))
                is_new = event == "line" and frame.f_lineno != visited[-1]
                visited.append(frame.f_lineno if is_new else visited[-1])
                ends = event == "return" and frame.f_code.co_name == "solve"
                if not answers and (ends or (is_new and len(seen) == wanted)):
                    answers.append(ask(frame, argument))
                seen.extend([frame.f_lineno] * is_new)
                return on_line

            return on_line

        tracer = sys.gettrace()
        sys.settrace(on_call)
        try:
            module.solve()
        except Exception:
            pass
        finally:
            sys.settrace(tracer)
        return answers[0]

    def value(self, step, expression, missing=None):
        def read(frame, result):
            while frame:
                try:
                    names = frame.f_globals | frame.f_locals | {"result": result}
                    # A copy, since reading a default dict adds to it.
                    names |= {"dd": copy.copy(names["dd"])} if "dd" in names else {}
                    return from_python(eval(expression.replace("the result", "result"), names))
                except (NameError, LookupError, AttributeError):
                    frame = frame.f_back if is_shown(frame.f_back) else None
            return missing

        return self.at(step, read)

    def final(self, expression, missing=None):
        return self.value(len(self.recording), expression, missing)

    def errors(self):
        self.line(0)
        return self.raised

    def line(self, step):
        return self.at(step, lambda frame, _: frame.f_lineno)


def shows(text, value):
    """Whether a text, with parts left out, is that of the value."""
    pattern = ".*".join(map(re.escape, re.sub(r"…, |, …", "…", text).split("…")))
    return bool(re.fullmatch(pattern, value_text(value)))


def check_first(sentence, difference, runs, alignment):
    steps, seen, side = difference.steps, difference.seen_at, difference.side
    place, said = sentence[:-1].split(": ", 1)
    for one, line in zip((side,) if side is not None else (0, 1), re.findall(r"\d+", place), strict=False):
        if runs[one].recording.kind(steps[one]) == LINE:
            assert runs[one].line(steps[one]) == int(line)
    if givens := re.match(r"with (.*), (?=old |new |neither |each )", said):
        said = said[givens.end() :]
        parts = re.split(r"(?:^|, | and )([\w.\[\]()-]+) = ", givens[1])[1:]
        for name, texts in zip(parts[::2], parts[1::2], strict=True):
            both = re.fullmatch(r"(.*) \((.*) in new\)", texts)
            if side is not None and difference.kind == "branch":
                assert shows(texts, runs[side].value(steps[side], name))
            for one in (0, 1) if side is None else ():
                real = runs[one].value(steps[one], name, missing=...)
                assert real is ... or shows(both[one + 1] if both else texts, real)
    if difference.kind == "branch":
        taken = [
            run.line(alignment.sides[one].following[step]) == run.line(step) + 1
            and run.source.split("\n")[run.line(step) - 1].endswith(":")
            for one, (run, step) in enumerate(zip(runs, steps, strict=True))
        ]
        for name, deed in re.findall(r"(old|new) (takes|enters|goes round|does not|leaves|skips)", said):
            assert taken[NAMES.index(name)] == (deed in ("takes", "enters", "goes round"))
        assert not (said.startswith("neither") and any(taken))
        assert not re.search(r"old (.*) and new \1$", said)
    elif found := re.fullmatch(
        r"(?:\S+ is called with )?(.*?) (?:becomes|=) (.*) in old and (.*) in new", said
    ):
        assert found[2] != found[3]
        for one in (0, 1):
            if runs[one].recording.kind(seen[one]) == LINE or "called" in said:
                assert shows(found[one + 2], runs[one].value(seen[one], found[1]))
    elif found := re.fullmatch(r"(.*?) becomes (.*), and stays (.*) in (?:old|new)", said):
        assert found[2] != found[3]
        if all(run.recording.kind(step) == LINE for run, step in zip(runs, seen, strict=True)):
            assert shows(found[2], runs[side].value(seen[side], found[1]))
            assert shows(found[3], runs[1 - side].value(seen[1 - side], found[1]))
    elif found := re.fullmatch(r"old returns (.*) and new returns (.*)", said):
        assert found[1] != found[2]
        for run, text in zip(runs, found.groups(), strict=True):
            part = re.fullmatch(r"r with (\S*?)r(\S*) = (.*)", text)
            assert (
                shows(part[3], run.final(f"{part[1]}result{part[2]}"))
                if part
                else shows(text, run.final("result"))
            )
    elif found := re.match(r"(old|new) raises (\w+)", said):
        one = NAMES.index(found[1])
        assert (runs[one].recording.line(steps[one]), found[2]) in runs[one].errors()
    else:
        assert said.startswith("from ") or "shared" in said, said


def check_lasting(sentence, runs):
    said = sentence.split(": ", 1)[1].split(" They last parted")[0][:-1]
    actor = NAMES.index(said[:3])
    ours, theirs = runs[actor], runs[1 - actor]
    said = re.sub(r" (to|puts) .* \(in the end (.*?)\)(?=, and in|, which| in \w)", r" \1 \2", said)[4:]

    def count(run, name, text):
        return sum(shows(text, item) for item in run.final(name).items)

    if found := re.fullmatch(r"sets (.*?) to (.*), and in \w+ it ends as (.*)", said):
        assert shows(found[2], ours.final(found[1])) and shows(found[3], theirs.final(found[1]))
        assert not same(ours.final(found[1]), theirs.final(found[1]))
    elif found := re.fullmatch(r"sets (.*?) to (.*), which \w+ still lacks at the end", said):
        assert shows(found[2], ours.final(found[1]))
        assert theirs.final(found[1], ...) is ... or found[1].startswith(("dd[", "c["))
    elif found := re.fullmatch(r"puts (.*) in (\S+), which \w+ still lacks at the end", said):
        assert count(ours, found[2], found[1]) and ("…" in found[1] or not count(theirs, found[2], found[1]))
    elif found := re.fullmatch(r"puts (.*) in (\S+), which ends with (\d+) of them, and with (\d+) .*", said):
        assert [count(run, found[2], found[1]) for run in (ours, theirs)] == [int(found[3]), int(found[4])]
    elif found := re.fullmatch(r"puts (.*) in (\S+), at a place .*", said):
        assert count(ours, found[2], found[1]) and not same(ours.final(found[2]), theirs.final(found[2]))
    elif found := re.fullmatch(r"takes (.*) out of (\S+), and \w+ still has it at the end", said):
        assert count(theirs, found[2], found[1])
    elif found := re.fullmatch(r"(?:removes|changes) (.*?), which ends as (?:.*, and as )?(.*) in \w+", said):
        assert shows(found[2], theirs.final(found[1]))
    else:
        assert "shared" in said, said


@settings(max_examples=60, phases=[Phase.generate])
@given(edited_programs())
def test_what_a_sentence_says_of_two_generated_programs_is_true(context, sources):
    comparison = compared(context, *sources)
    alignment, lasting = comparison.alignment, comparison.lasting()
    runs = list(map(RealRun, sources, alignment.recordings))
    for difference in comparison.differences[:6]:
        check_first(comparison.explain(difference), difference, runs, alignment)
    if lasting and lasting.difference in comparison.differences:
        check_first(lasting.explanation, lasting.difference, runs, alignment)
    elif lasting:
        check_lasting(lasting.explanation, runs)
    else:
        assert same(runs[0].final("result"), runs[1].final("result"))


LETTER = "Dear reader, " + "this is a long letter, " * 6
PAIRS = {
    "a long text": (
        f"def solve():\n    text = '{LETTER}{{}} days.'", "14", "30",
        "long letter, 14 days.' in old and 'Dear reader, t…",
    ),
    "an else that only one side has": (
        "def solve():\n    k = 0\n    if k:\n        k = 1\n{}    return k", "", "    else:\n        k = 2\n",
        "with k = 0, neither takes the branch, but then old goes to line 5 (`return k`) "
        "and new goes to line 6 (`k = 2`).",
    ),
    "a class variable that one side hides": (
        "class Bag:\n    held = []\n    def __init__(self):\n        {}\n"
        "def solve():\n    Bag().held.append(1)",
        "pass", "self.held = []",
        "self.held becomes its own [], and in old it is still the shared Bag.held.",
    ),
    "a global that is changed and never assigned": (
        "seen = []\ndef solve():\n    seen.append({})", "1", "2",
        "Line 3: seen becomes [1] in old and [2] in new.",
    ),
    "an attribute of a list": (
        "class Stack(list):\n    pass\ndef solve():\n    s = Stack()\n    s.limit = {}", "1", "2",
        "Line 5: s becomes Stack([], limit=1) in old and Stack([], limit=2) in new.",
    ),
    "an argument named as a variable of the caller": (
        "def f(n):\n    pass\ndef solve():\n    n = 5\n    f({})", "1", "2",
        "Line 5: f is called with n = 1 in old and 2 in new.",
    ),
    "a container under a key that cannot be written": (
        "def solve():\n    d = {{'k' * 60: []}}\n    d['k' * 60].append({})", "1", "2",
        "becomes [1] in old and [2] in new.",
    ),
}  # fmt: skip


@pytest.mark.parametrize("kind", PAIRS)
def test_a_sentence_says_what_differs(context, kind):
    source, old, new, said = PAIRS[kind]
    assert said in sentences(compared(context, source.format(old), source.format(new)))[0]
