"""Small tasks in HumanEval's form."""

import json

HALVING = {
    "task_id": "Own/0",
    "entry_point": "halves",
    "prompt": 'from typing import List\n\n\ndef halves(items: List[int]):\n    """Half of each."""\n',
    "canonical_solution": "    return [item // 2 for item in items]\n",
    "test": """
METADATA = {}

def check(candidate):
    assert True, "This prints if it fails"
    assert candidate([8, 6, 4, 20]) == [4, 3, 2, 10], "long"
    assert [1] == candidate([3])
    assert not candidate([])
""",
}
SHIFTING = {
    "task_id": "Own/1",
    "entry_point": "back",
    "prompt": 'def forth(n):\n    return n + 5\n\n\ndef back(n):\n    """Undoes forth."""\n',
    "canonical_solution": "    return n - 5\n",
    "buggy_solution": "    return n + 5\n",
    "test": """
def check(candidate):
    import math
    from random import randint
    assert abs(candidate(5.5) - 0.5) < 1e-6
    for _ in range(20):
        str = randint(0, 1000)
        assert candidate(forth(str)) == math.floor(str)

check(back)
""",
}


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path
