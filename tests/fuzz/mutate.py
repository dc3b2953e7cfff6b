"""Changes a JSON document in a way that keeps it JSON, which changing its bytes seldom does."""

import copy
import math

ODD = [
    *(None, True, False, "", "x", "\ud800", "\0", "9" * 5000, [], {}, [[]], [None], {"": {}}),
    *(0, 1, -1, 2, 7, 255, 2**31 - 1, -(2**31), 2**63, 10**400, 0.5, -0.0, 1e308, math.inf, math.nan),
    *([0], [1], [-1], [True], [0.0], [10**9], ["0"], [0, 0]),
    *(["opaque", "absent", "(none)"], ["opaque", 1, None], ["opaque"], ["bytes", "ff"], ["int", "f" * 5000]),
    *(["decimal", text] for text in ("1e999999999", "-1e-999999999", "sNaN", "snan", "Infinity")),
    *(["fraction", "1", "0"], ["fraction", "f" * 400, "3"], ["fraction", "3", "f" * 400]),
    *(["complex", 1e308, math.nan], ["complex", "1"]),
    *("list", "tuple", "set", "dict", "object"),
]


def places(document):
    """Each list or dict in it with each of its keys."""
    holders, found = [document], []
    for holder in holders:
        keys = list(holder) if isinstance(holder, dict) else range(len(holder))
        found += [(holder, key) for key in keys]
        holders += [holder[key] for key in keys if isinstance(holder[key], list | dict)]
    return found


def mutate(document, rng):
    """In place. The document is a list or a dict."""
    if not (found := places(document)):
        return
    (holder, key), (donor, donor_key) = rng.choice(found), rng.choice(found)
    value, action = holder[key], rng.randrange(8)
    if action == 0:
        del holder[key]
    elif action == 1 and isinstance(holder, list):
        holder.insert(key, copy.deepcopy(value))
    elif action == 1:
        holder[str(donor_key)] = holder.pop(key)
    elif action == 2:
        holder[key] = copy.deepcopy(donor[donor_key])
    elif action in (3, 4, 5) and type(value) is int:
        holder[key] = value + rng.choice((-8, -2, -1, 1, 2, 8, -value))
    elif action == 3:
        holder[key] = [value]
    else:
        holder[key] = copy.deepcopy(rng.choice(ODD))
