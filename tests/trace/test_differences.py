"""Aligning two runs, and saying where they part."""

import pytest
from hypothesis import given, settings

from fmdesk.trace.align import BOTH, ONLY_LEFT, ONLY_RIGHT
from fmdesk.trace.comparison import RunComparison
from fmdesk.values.nodes import same
from tests.trace.helpers import compared, outcome, sentences
from tests.trace.programs import edited_programs

BASE = """\
def solve(xs):
    total = 0
    out = []
    for x in xs:
        if x > 1:
            total += x
            out.append(x)
    return total, out
"""
TEST = "        if x > 1:\n"
BODY = "            total += x\n            out.append(x)\n"
HARMLESS = {
    "comments and an unused variable": ("    out = []\n", "    # Why.\n\n    spare = 1\n    out = []\n"),
    "a renamed variable": ("total", "amount"),
    "a rephrased test": ("x > 1", "not x <= 1"),
    "a rephrased sum": ("total += x", "total = x + total"),
    "another way to append": ("out.append(x)", "out += [x]"),
    "a guard that never holds": (TEST, "        if x == 9:\n            continue\n" + TEST),
    "a test turned into a guard": (
        TEST + BODY,
        "        if x <= 1:\n            continue\n" + BODY.replace(" " * 12, " " * 8),
    ),
    "for turned into while": (
        "    for x in xs:\n",
        "    i = 0\n    while i < len(xs):\n        x = xs[i]\n        i += 1\n",
    ),
    "an extra call": ("def solve(xs):\n", "def big(x):\n    return x > 1\ndef solve(xs):\n    big(0)\n"),
}
FIRST = {
    ("x > 1", "x > 2"): "Line 5: with x = 2, old takes the branch and new does not.",
    ("in xs", "in xs[:2]"): "Line 4: with xs = [1, 2, 3], old goes round again and new leaves the loop.",
    ("in xs", "in []"): "Line 4: with xs = [1, 2, 3], old enters the loop and new skips the loop.",
    (TEST, "        if x == 3:\n            continue\n" + TEST): (
        "Line 5 of new: with x = 3, new takes the branch, and old has no such test."
    ),
    ("    total = 0\n", "    if len(xs) > 2:\n        return 0, []\n    total = 0\n"): (
        "Line 2 of new: with len(xs) = 3, new takes the branch, and old has no such test."
    ),
    ("+= x", "+= x * x"): "Line 6: total becomes 2 in old and 4 in new.",
    (
        "    total = 0\n",
        "    # One.\n    total = 1\n",
    ): "Line 2 (3 in new): total becomes 0 in old and 1 in new.",
    ("append(x)", "append(-x)"): "Line 7: out becomes [2] in old and [-2] in new.",
    ("            out.append(x)\n", ""): "Line 7 of old: out becomes [2], and stays [] in new.",
    ("total, out", "total"): "Line 8: old returns (5, [2, 3]) and new returns 5.",
    ("append(x)", "append(xs[x + 1] - 1)"): (
        "Line 7 of new: with out = [], xs = [1, 2, 3] and x = 2, "
        "new raises IndexError: list index out of range, and old does not."
    ),
    ("    return", "    while total:\n        total += 1\n    return"): (
        "Line 8 of new: with total = 5, new enters the loop, and old has no such test."
    ),
}
LASTING = {
    ("append(x)", "append(-x)"): "Line 7 of old: old puts 2 in out, which new still lacks at the end.",
    ("append(x)", "insert(0, x)"): (
        "Line 7 of old: old puts 3 in out, at a place where new does not have it at the end."
    ),
    ("    return", "    out.pop()\n    return"): (
        "Line 8 of new: new takes 3 out of out, and old still has it at the end."
    ),
    ("+= x", "+= x * x"): "Line 6: total becomes 2 in old and 4 in new.",
}


@pytest.fixture
def edited(context):
    return lambda old, new: compared(context, BASE, BASE.replace(old, new), [1, 2, 3], steps=500)


@pytest.mark.parametrize("name", HARMLESS)
def test_an_edit_that_behaves_the_same_is_no_difference(edited, name):
    comparison = edited(*HARMLESS[name])
    assert sentences(comparison) == []
    assert comparison.alignment.movers[-1] == BOTH


@pytest.mark.parametrize("edit", FIRST)
def test_the_first_difference(edited, edit):
    comparison = edited(*edit)
    assert comparison.explain(comparison.first) == FIRST[edit]


@pytest.mark.parametrize("edit", LASTING)
def test_the_first_lasting_difference(edited, edit):
    assert edited(*edit).lasting().explanation == LASTING[edit]


def test_a_difference_that_is_made_up_for_does_not_last(edited):
    comparison = edited(BODY, "            out.append(x)\n            total += x\n")
    assert comparison.first and comparison.lasting() is None
    assert comparison.agreement() == "old and new part along the way, but nothing of that is left at the end."


def test_one_side_waits_during_the_others_extra_call(edited):
    alignment = edited(*HARMLESS["an extra call"]).alignment
    ((stretch, side),) = alignment.apart()
    assert side == 1
    assert [alignment.recordings[1].line(alignment.at(at)[1]) for at in stretch] == [4, 1, 2, 2]
    assert {alignment.recordings[0].line(alignment.at(at)[0]) for at in stretch} == {2}


def test_a_cause_inside_a_call_comes_before_the_variable_that_takes_its_result(context):
    source = "def f():\n    k = {}\n    return k\ndef solve():\n    r = f()\n    return r"
    said = sentences(compared(context, source.format(1), source.format(2)))
    assert [sentence.partition(":")[0] for sentence in said] == ["Line 2", "Line 3", "Line 5", "Line 6"]


def test_different_exceptions(context):
    assert sentences(compared(context, "def solve():\n    [][5]", "def solve():\n    {}[5]")) == [
        "Line 2: old raises IndexError: list index out of range, and new raises KeyError: 5."
    ]


def test_different_cases_of_a_match(context):
    source = "def solve(x):\n    match x:\n        case {}: return 1\n        case _: return 2"
    assert sentences(compared(context, source.format(1), source.format(2), 1))[0] == (
        "Line 2: with x = 1, old takes case 1 and new takes case 2."
    )


def test_an_extra_yield_lasts(context):
    source = "def solve():\n    yield 1\n"
    comparison = compared(context, source, source + "    yield 2")
    assert sentences(comparison) == ["Line 2 (3 in new): old returns None and new yields 2."]
    assert comparison.lasting().difference == comparison.first


def test_long_results_are_shown_by_the_part_that_differs(context):
    source = "def solve():\n    return [0] * 99 + [{}]"
    assert sentences(compared(context, source.format(1), source.format(2))) == [
        "Line 2: old returns r with r[99] = 1 and new returns r with r[99] = 2."
    ]


def test_a_global_that_differs(context):
    source = "n = 0\ndef solve():\n    global n\n    n += 1\n    n += {}\n    n = 5\n    n += {}"
    assert sentences(compared(context, source.format(1, 1), source.format(2, 2))) == [
        "Line 5: n becomes 2 in old and 3 in new.",
        "Line 7: n becomes 6 in old and 7 in new.",
    ]


def test_an_endless_loop_against_one_that_ends(context):
    source = "def solve():\n    i = 0\n    while i < 3:\n        j = 0\n"
    comparison = compared(context, source, source + "        i += 1", steps=500)
    assert sentences(comparison)[0] == "Line 5 of new: i becomes 1, and stays 0 in old."
    assert sentences(comparison)[-1].endswith(
        "old stops here. It was still running at the limit of 500 steps."
    )
    assert comparison.lasting().explanation == (
        "Line 3: with i = 0 (3 in new), old goes round again and new leaves the loop."
    )


def test_two_endless_loops_agree_as_far_as_they_were_recorded(context):
    source = "def solve():\n    while True:\n        pass"
    assert compared(context, source, source, steps=100).agreement() == (
        "old and new behave the same for the 100 steps recorded. "
        "It was still running at the limit of 100 steps."
    )


@settings(max_examples=100)
@given(edited_programs())
def test_any_two_programs_align_and_unequal_results_are_explained(context, sources):
    comparison = compared(context, *sources)
    alignment, lasting = comparison.alignment, comparison.lasting()
    for side, waiting in enumerate((ONLY_RIGHT, ONLY_LEFT)):
        moves = [at for at, mover in enumerate(alignment.movers) if mover != waiting]
        steps = range(len(alignment.recordings[side]))
        assert [alignment.at(at)[side] for at in moves] == list(steps)
        assert [alignment.position_of(side, step) for step in steps] == moves
    if not same(*map(outcome, alignment.recordings)):
        assert comparison.first and lasting
    if sources[0] == sources[1]:
        assert not comparison.first
    for sentence in [*sentences(comparison), *([lasting.explanation] if lasting else [])]:
        assert sentence.startswith("Line ") and "(none)" not in sentence


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("a = [{}]", "a becomes [1] in old and [2] in new"),
        ("a.append((0, {}))", "a becomes [(0, 1)] in old and [(0, 2)] in new"),
        ("a = list(map(lambda _: {}, 'x'))", "from <lambda>, old returns 1 and new returns 2"),
    ],
)
def test_a_container_that_is_unequal_from_birth_is_reported_there(context, line, said):
    source = f"def solve():\n    a = []\n    {line}\n    b = a\n    return len(b)"
    assert sentences(compared(context, source.format(1), source.format(2)))[0] == f"Line 3: {said}."


def test_a_table_is_compared_place_by_place(context):
    source = "def solve():\n    d = [0, 1, 2]\n    d[0] = {}\n    return d[1]"
    assert compared(context, source.format(2), source.format(1)).lasting().explanation == (
        "Line 3 of old: old sets d[0] to 2, and in new it ends as 1."
    )


def test_the_search_for_a_lasting_difference_can_be_cancelled(edited):
    def cancel():
        raise InterruptedError

    with pytest.raises(InterruptedError):
        edited("append(x)", "append(-x)").lasting(cancel)


def test_what_lasts_is_the_filling_of_a_place_and_not_the_none_that_it_started_with(context):
    source = "def solve():\n    k = {}\n    n = dict(kids=None)\n    if k: n['kids'] = [1]\n    return n"
    said = compared(context, source.format(0), source.format(1)).lasting().explanation
    assert said.startswith("Line 4 of new: new sets n['kids'] to [1], and in old it ends as None.")


def test_a_cause_inside_a_call_comes_before_the_test_that_makes_the_call(context):
    source = "def f():\n    k = {}\n    return k\ndef solve():\n    if f():\n        return 5\n    return 6"
    comparison = compared(context, source.format(0), source.format(1))
    assert comparison.explain(comparison.first) == "Line 2: k becomes 0 in old and 1 in new."
    assert RunComparison(comparison.alignment.recordings, comparison.names, most=1).first == comparison.first


@pytest.mark.parametrize(("added", "line"), [(" + 1", "Line 3"), ("", "Line 2")])
def test_a_list_against_a_tuple_is_first_only_if_nothing_else_differs(context, added, line):
    source = "def solve(xs):\n    pair = {}(xs)\n    total = sum(pair){}\n    return total\n"
    comparison = compared(context, source.format("list", ""), source.format("tuple", added), [1, 2])
    assert comparison.explain(comparison.first).startswith(line)
