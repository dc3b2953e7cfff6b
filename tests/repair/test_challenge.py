import itertools
import random
import re

import pytest

from fmdesk.formats.read import read_case
from fmdesk.model.case import Version
from fmdesk.model.outcome import Status
from fmdesk.repair.challenge import challenge
from fmdesk.repair.found import Repair
from fmdesk.repair.inputs.mutate import mutated
from fmdesk.repair.inputs.pattern import Pattern
from fmdesk.repair.inputs.shrink import smaller
from fmdesk.repair.suggest import separations
from fmdesk.repair.trials import survey
from fmdesk.runner.decode import from_python
from fmdesk.values.nodes import TUPLE, Node
from fmdesk.values.plain import to_json
from tests.support import archive, make_case, script

HARNESS = "for xs in ([3, 1, 2], [5, 5], [9], [4, 0, 8, 2]): check(str(xs), solve(xs), max(xs))"
RIGHT = "def solve(xs): return max(xs)"


def finding(context, case, left, right, seconds=60, seed=0):
    *_, result = challenge(context, case, [left, right], seconds, seed)
    return result


def against_max(context, subject, **options):
    case = make_case(script(subject, HARNESS), fixed=script(RIGHT, HARNESS))
    return finding(context, case, *case.versions, **options)


def arguments(result):
    return [to_json(part.value) for part in result.call]


def test_four_passes_fall_to_a_small_ring_with_area(context):
    case = read_case(archive("FA-70801"))
    four = Version.script("four", case.versions[0].source.replace("range(1)", "range(4)"), candidate=True)
    for seed in range(4):
        result = finding(context, case, four, case.version("fixed"), seed=seed)
        (ring,), (left, repaired) = arguments(result), (to_json(answer.value) for answer in result.answers)
        assert ring[0] == ring[-1]
        assert len(ring) <= 12
        assert left != repaired
        assert sum(a[0] * b[1] - a[1] * b[0] for a, b in itertools.pairwise(repaired)) != 0


def test_inputs_grow_and_are_then_shrunk_and_the_seed_decides_which(context):
    subject = "def solve(xs): return max(xs[:6])"
    first, again = (against_max(context, subject, seed=3) for _ in range(2))
    assert arguments(first) == [[0, 0, 0, 0, 0, 0, 1]]
    assert (first.tried, arguments(first)) == (again.tried, arguments(again))
    assert "outside the contract" in first.verdict(["a", "b"])


def test_an_input_may_hold_a_cycle(context):
    harness = "a, b = [1], [2, 3]\na.append(a)\nfor xs in (a, b): check('first', solve(xs, 1), 1)"
    source = script("def solve(xs, n): return n", harness)
    case = make_case(source, fixed=source)
    result = finding(context, case, *case.versions, seconds=0.5)
    assert result.call is None and result.tried > 2


def test_agreement_says_how_many_were_tried(context):
    result = against_max(context, "def solve(xs): return sorted(xs)[-1]", seconds=1)
    assert result.call is None
    assert result.tried >= 4
    assert f"all {result.tried:,} inputs tried" in result.verdict(["a", "b"])


def test_a_crash_or_an_exception_on_one_side_is_a_disagreement(context):
    crash = against_max(context, "import os\ndef solve(xs): return os._exit(3) if len(xs) > 5 else max(xs)")
    assert (len(arguments(crash)[0]), crash.answers[0].failure.status) == (6, Status.CRASHED)
    error = against_max(context, "def solve(xs): return max(xs) * max(xs) // max(xs)")
    assert (arguments(error), str(error.answers[0]).split(":")[0]) == ([[0]], "ZeroDivisionError")


def derived(context, name, count=400):
    calls = [call for fixture in survey(context, read_case(archive(name))) for call in fixture.calls]
    inputs = [Node(-1, TUPLE, TUPLE).fill([part.value for part in call]) for call in calls]
    pattern, rng, made = Pattern(inputs, is_record=True), random.Random(1), []
    assert all(map(pattern.accepts, inputs))
    while len(made) < count:
        if pattern.accepts(changed := mutated(rng.choice(inputs + made[-20:] * 5), pattern, rng)):
            made.append(changed)
    return list(map(to_json, inputs)), list(map(to_json, made))


def test_boxes_stay_upright_in_range_and_uniquely_named(context):
    given, made = derived(context, "FA-87481")
    for objects, cap, _, query in made:
        assert len({one[0] for one in objects}) == len(objects)
        assert all(0 <= one[1] <= one[3] <= 16 and 0 <= one[2] <= one[4] <= 16 for one in objects)
        assert query[0] <= query[2] and query[1] <= query[3] and cap >= 1
    assert max(len(one[0]) for one in made) > max(len(one[0]) for one in given)


def test_channels_stay_unique_and_pairs_name_real_ones(context):
    for (one,) in derived(context, "FA-68296")[1]:
        numbers = [channel[0] for channel in one["channels"]]
        assert len(set(numbers)) == len(numbers)
        assert all(a in numbers and b in numbers for a, b in one["compat"])
        assert all(set(lit) <= set("RYG") and type(on) is bool for _, lit, on in one["channels"])


def test_repairs_that_disagree_are_told_apart(context):
    bodies = (RIGHT, "def solve(xs): return sorted(xs)[-1]", "def solve(xs): return max(xs[:4])")
    repairs = [Repair(script(body, HARNESS), "", "") for body in bodies]
    (found,) = separations(context, make_case(script("def solve(xs): return 0", HARNESS)), repairs, 4)
    assert (found.other, len(arguments(found.finding)[0])) == (2, 5)


def area(ring):
    return sum(a[0] * b[1] - a[1] * b[0] for a, b in itertools.pairwise([*ring, ring[0]]))


KEPT = {
    "words": (
        [["ok", "err", "ok", "tick"][: 2 + n % 3] for n in range(6)],
        lambda events: set(events) <= {"ok", "err", "tick"},
    ),
    "commands": (
        [[["put", n, 2 * n], ["get", n], ["get", 1]][n % 2 :] for n in range(6)],
        lambda ops: all((op[0], len(op)) in (("put", 3), ("get", 2)) for op in ops),
    ),
    "dates": (
        ["2020-01-09", "1999-12-28", "2024-02-01"],
        lambda text: re.fullmatch(r"\d{4}-(0\d|1[0-2])-[0-2]\d", text),
    ),
    "rising times": (
        [[[0, 5], [3, 9], [3, 1], [9 + n, n]][n % 2 :] for n in range(6)],
        lambda rows: all(a[0] <= b[0] for a, b in itertools.pairwise(rows)),
    ),
    "flat rings": (
        [[n, 0, 9, 1, 5, 7, *[2, 6] * (n % 2), n, 0] for n in range(4)],
        lambda flat: flat[:2] == flat[-2:] and not len(flat) % 2,
    ),
    "rings of one length": (
        [[[n, 0], [9, 1], [5, 7], [n, 0]] for n in range(4)],
        lambda ring: ring[0] == ring[-1] and area(ring),
    ),
    "open rings": ([[[n, 0], [9, 1], [5, 7], [0, 6]][: 3 + n % 2] for n in range(4)], area),
}


@pytest.mark.parametrize("name", KEPT)
def test_made_up_and_shrunk_inputs_keep_the_fixtures_form(name):
    given, holds = KEPT[name]
    values = list(map(from_python, given))
    pattern, rng = Pattern(values), random.Random(0)
    assert all(map(pattern.accepts, values))
    for _ in range(300):
        value = rng.choice(values)
        values += filter(
            pattern.accepts, [mutated(value, pattern, rng), *itertools.islice(smaller(value, pattern), 3)]
        )
    made = list(map(to_json, values))
    assert all(map(holds, made))
    assert any(one not in given for one in made)
