"""Where found repairs come from, and how they are ranked."""

import random

import pytest

import fmdesk
from fmdesk.repair.edits.script import Script
from fmdesk.repair.suggest import suggest
from fmdesk.repair.trials import survey
from tests.support import make_case, script, write_record


def case_of(template, broken, attempt, right, inputs, **fields):
    """The fixtures are what the right step gives. The case itself does not hold that step."""
    names = {}
    exec(template.format(right), names)
    rows = [(args, names["solve"](*args)) for args in inputs]
    harness = f"fixtures = {rows!r}\nfor args, expected in fixtures: check(str(args), solve(*args), expected)"
    steps = (broken, attempt) if attempt else (broken,)
    return make_case(*(script(template.format(step), harness) for step in steps), **fields)


def numbers(count, low=-9, high=30):
    rng = random.Random(1)
    return [[rng.randint(low, high) for _ in range(count)] for _ in range(30)]


def rows():
    rng = random.Random(2)
    return [
        [[[rng.randint(0, 3), rng.randint(0, 9), rng.randint(0, 9)] for _ in range(5)]] for _ in range(20)
    ]


def repairs(context, case, seconds=120):
    *_, result = suggest(context, case, seconds)
    return result.repairs


RETURNS = "def solve(a, b, c):\n    return {}"
SORTS = "def solve(rows):\n    return {}"
KINDS = {
    "an edit of the attempt": (RETURNS, "a", "max(a, b) * 7 - c - 1", "max(a, b) * 7 - c", numbers(3)),
    "a mix": (RETURNS, "max(3, a)", "min(17, a)", "max(3, min(17, a))", numbers(3)),
    "built": (RETURNS, "a", "a + 1", "a * c + b", numbers(3)),
    "built, a key": (
        SORTS,
        "sorted(rows)",
        "rows",
        "sorted(rows, key=lambda item: item[2] - item[1])",
        rows(),
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_repair_says_where_it_came_from(context, kind):
    template, _, _, right, inputs = KINDS[kind]
    best = repairs(context, case_of(*KINDS[kind]))[0]
    assert best.origin.startswith(kind.partition(",")[0])
    found, wanted = {}, {}
    exec(best.source.partition("def check(")[0], found)
    exec(template.format(right), wanted)
    others = numbers(3, -50, 50) if template is RETURNS else [[one[::-1]] for (one,) in inputs]
    assert [found["solve"](*args) for args in others] == [wanted["solve"](*args) for args in others]


SCRAMBLE = "(a * 31 + b * 17) % 101 - c"


def test_code_is_taken_from_the_prose_but_never_from_the_account_of_the_repair(context):
    words = f"The code is {SCRAMBLE}, and nothing else."
    best = repairs(context, case_of(RETURNS, "a", "b", SCRAMBLE, numbers(3), contract=words))[0]
    assert SCRAMBLE in best.source and "own words" in best.origin
    assert not repairs(context, case_of(RETURNS, "a", "b", SCRAMBLE, numbers(3), repair=f"`{SCRAMBLE}`"), 2)


def test_code_is_taken_from_a_library_case_of_the_same_group(context, tmp_path):
    def member(id, step, last, group):
        template = f"def solve(a, b, c):\n    code = {{}}\n    a = b\n    return {last}"
        extra = {"evaluation_group": group, "family": id}
        return case_of(template, step, None, SCRAMBLE, numbers(3), id=id, extra=extra)

    case = member("T-1", "a", "code", "codes")
    fmdesk.library.add(write_record(tmp_path / "2.json", member("T-2", SCRAMBLE, "-code", "others")))
    assert not repairs(context, case, 2)
    fmdesk.library.add(write_record(tmp_path / "3.json", member("T-3", SCRAMBLE, "-code", "codes")))
    best = repairs(context, case)[0]
    assert SCRAMBLE in best.source and "-code" not in best.source and "T-3" in best.origin


def test_prose_cannot_lead_an_edit_to_the_answers(context):
    words = "Use `return expected`, `expected` or `return globals()['expected']`."
    case = case_of(RETURNS, "a", "b", SCRAMBLE, numbers(3), contract=words)
    assert not repairs(context, case, 2)
    edited = Script(case, survey(context, case))
    position = max(edited.texts)
    assert edited.is_fair(((position, RETURNS.format("c")),))
    assert not edited.is_fair(((position, RETURNS.format("expected")),))


def test_a_function_that_is_reached_only_through_a_table_is_edited(context):
    subject = (
        "STEPS = {}\ndef step(f):\n    STEPS[f.__name__] = f\n    return f\n"
        "@step\ndef times(a, b): return a ** b\ndef solve(name, a, b):\n    return STEPS[name](a, b)"
    )
    case = make_case(script(subject, "check('six', solve('times', 2, 3), 6)"))
    assert "return a * b" in repairs(context, case)[0].source


def test_the_general_repair_comes_before_one_that_only_fits_and_no_two_behave_alike(context):
    inputs = [[[[at, at % 3] for at in range(count)]] for count in (1, 2, 3, 4, 4)]
    found = repairs(
        context, case_of(SORTS, "len(rows[:3]) * 2", "len(rows[:2]) * 2", "len(rows) * 2", inputs)
    )
    assert "return len(rows) * 2" in found[0].source
    behaviours = []
    for repair in found:
        exec(repair.source.partition("def check(")[0], names := {})
        behaviours.append(tuple(names["solve"]([[0, 0]] * count) for count in range(1, 13)))
    assert len(set(behaviours)) == len(behaviours)
