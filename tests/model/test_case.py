import pytest

from fmdesk.model.errors import InputError
from fmdesk.model.outcome import Outcome, Status, change
from tests.support import make_case


def test_a_withheld_repair_falls_back_to_the_attempt():
    case = make_case("a", "b", member_only={"stages": ["fixed"]})
    assert case.best.name == "attempt"
    with pytest.raises(InputError, match="withheld; choose from broken, attempt"):
        case.version("fixed")


def test_only_a_script_that_sets_n_has_variants():
    assert make_case("N = 2  # the variant").variants == (1, 2, 3, 4, 5)
    assert make_case("M = 2").variants == (1,)


@pytest.mark.parametrize(
    ("before", "after", "wanted"),
    [
        ("failed", "passed", "fixed"),
        ("failed", "error", "still failing"),
        ("passed", "timeout", "newly broken"),
        ("passed", "passed", "passes"),
    ],
)
def test_a_fixtures_fate(before, after, wanted):
    assert change(Outcome(0, "a", Status(after)), Outcome(0, "a", Status(before))) == wanted
