import random

from fmdesk.diff.lines import chunks


def test_changes_far_apart_in_a_long_file_stay_apart():
    left = [line for number in range(2000) for line in (f"def f{number}():", "    pass", "")]
    right = [*left[:4], "    return 1", *left[5:-3], "import os", *left[-3:]]
    assert [(len(one.left), len(one.right)) for one in chunks(left, right) if not one.equal] == [
        (1, 1),
        (0, 1),
    ]


def test_past_the_budget_the_chunks_still_cover_both_sides_truly():
    dice = random.Random(1)
    for _ in range(300):
        left, right = (dice.choices(range(40), k=dice.randrange(40)) for _ in range(2))
        found = chunks(left, right, budget=dice.randrange(60))
        assert [at for one in found for at in one.left] == list(range(len(left)))
        assert [at for one in found for at in one.right] == list(range(len(right)))
        assert all(
            [left[at] for at in one.left] == [right[at] for at in one.right] for one in found if one.equal
        )
