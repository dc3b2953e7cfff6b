import pytest

from fmdesk.runner.probe import Target
from fmdesk.trace.evaluate import endless_loop
from fmdesk.trace.record import record
from tests.support import make_case, script


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("while n != 9:\n  n = (n + 2) % 4", "line 6: n keeps returning to"),
        ("while n:\n  n += 1", "line 6: n goes on"),
        ("while True:\n  if abs(n) > 5: break", "line 6: n stays at 1."),
        ("todo = [n]\n while todo:\n  k = 0\n  while k < 9: k += 1", "line 7: todo stays at [1]."),
        ("while n < 30: n += 1\n while n: pass", "line 7: n stays at 30."),
        ("for k in range(10**12): pass", ""),
        ("while n < 30: n += 1", ""),
    ],
)
def test_the_loop_that_holds_a_run(context, body, said):
    case = make_case(script(f"def solve(n):\n {body}", "check('a', solve(1), 2)"))
    sentence = endless_loop(record(context, Target(case, case.versions[0], 1, 0, ()), steps=3000), "It")
    assert said in sentence if said else sentence == ""
