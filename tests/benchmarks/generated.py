"""Any number of distinct records in the archive's shape, all of which verify.

python -m tests.benchmarks.generated COUNT OUT.jsonl[.gz] [SIZE]

Each program is run once on a pool of random inputs, and each record draws its own 40 fixtures from that pool.
"""

import functools
import gzip
import json
import platform
import random
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from fmdesk.model.case import OWN_VERSIONS, VARIANTS, source_hash
from fmdesk.storage.shipped import shipped_folder

CHECKS, FAMILY, CATEGORIES = 8, 5, 254
POOL, MOST_ITEMS = 300, 40

HARNESS = """\
def check(label, actual, expected):
    observations.append(dict(check=label, actual=actual, expected=expected, passed=actual == expected))
fixtures = {}
for number, (args, expected) in enumerate(fixtures[N - 1]):
    check("case %d" % number, solve(*args), expected)
passed = all(one["passed"] for one in observations)
print(json.dumps(dict(observations=observations, passed=passed)))
raise SystemExit(0 if passed else 1)
"""
FIELDS = "Billing Calendar Geometry Graph Inventory Network Parser Physics Routing Scheduler Signal Storage"
FIELDS += " Survey Telemetry Text Traffic"
TOPICS = "aggregation boundaries caching encoding indexing intervals merging ordering pagination quotas"
TOPICS += " retries rounding sampling topology validation windows"
THINGS = "batch buffer cursor deadline digest ledger lease manifest offset packet quorum ring segment shard"
THINGS += " snapshot ticket tile token vertex voucher watermark"
FAULTS = "dropped duplicated misplaced overcounted reordered skipped stale truncated unbounded undercounted"
CAUSES = (
    "A spike in the {} is removed only once",
    "The comparison on the {} is strict where it should be inclusive",
    "The loop over each {} stops one short",
    "An empty {} is taken for a missing one",
    "The {} is changed while it is being read",
    "Ties on the {} are broken by arrival order",
    "The {} is rounded before it is summed",
    "A negative {} wraps round",
)


def boxes(rng, items):
    def box():
        x, y = rng.randrange(14), rng.randrange(14)
        return [x, y, x + rng.randrange(3), y + rng.randrange(3)]

    return [[number, *box()] for number in rng.sample(range(99), items + 2)], rng.randint(1, 2), 3, box()


def ring(rng, items):
    points = [[rng.randrange(30), rng.randrange(30)] for _ in range(items + 2)]
    if rng.random() < 0.6:
        at = rng.randrange(len(points))
        points[at + 1 : at + 1] = [[31, 31], [33, 33], [31, 31], points[at]]
    return ([*points, points[0]],)


def cabinet(rng, items):
    numbers = range(1, items + 2)
    lamps = ("R", "R", "R", "G", "Y", "RY", "")
    channels = [[number, rng.choice(lamps), rng.random() < 0.7] for number in numbers]
    compatible = [rng.sample(numbers, 2) for _ in range(items // 2)]
    yellows = [[number, rng.randint(25, 40)] for number in numbers[:3]]
    return ({"channels": channels, "compat": compatible, "yellow_durations": yellows},)


def readings(rng, items):
    return [rng.randrange(100) for _ in range(items + 1)], rng.randrange(100)


class Fixture(NamedTuple):
    text: str
    results: dict
    """By version, as JSON."""


@dataclass(frozen=True, eq=False)
class Model:
    contract: str
    subjects: dict
    arguments: Callable

    @functools.cache  # noqa: B019 - models live as long as the process
    def pool(self, items):
        """All the fixtures, and those that both wrong versions fail."""
        rng, solvers, every = random.Random(items), {}, []
        for name, subject in self.subjects.items():
            exec(subject, namespace := {})
            solvers[name] = namespace["solve"]
        while len(every) < POOL:
            given = json.dumps(self.arguments(rng, items))
            results = {name: json.dumps(solve(*json.loads(given))) for name, solve in solvers.items()}
            every.append(Fixture(repr((json.loads(given), json.loads(results["fixed"]))), results))
        return every, [one for one in every if list(one.results.values()).count(one.results["fixed"]) == 1]


def shipped_model(name, arguments):
    record = json.loads((shipped_folder("cases") / f"{name}.json").read_text(encoding="utf-8"))
    subjects = {
        version: entry["source"].partition("\n")[2].partition("def check(")[0]
        for version, entry in record["implementations"].items()
    }
    return Model(record["contract"], subjects, arguments)


def small_model():
    subject = "import json\nN = 1\ndef solve(readings, limit):\n    return sum({} for x in readings)\n"
    terms = ("x", "x * (x <= limit)", "min(x, limit)")
    subjects = dict(zip(OWN_VERSIONS, map(subject.format, terms), strict=True))
    return Model(
        "solve(readings, limit) sums the readings, with spikes cut to the limit.", subjects, readings
    )


def records(count: int, size: int = 24_000, seed: int = 0) -> Iterator[dict]:
    """`size` is the mean length of a record as JSON. The least that can be had is about 5,000."""
    shipped = zip(("FD-001", "FD-002", "FD-003"), (boxes, ring, cabinet), strict=True)
    models = [shipped_model(*pair) for pair in shipped] if size >= 16_000 else [small_model()]
    kinds = [(model, names) for model in models for names in (OWN_VERSIONS[:2], OWN_VERSIONS)]
    items = {kind: fitting_items(*kind, size) for kind in kinds}
    for number in range(count):
        kind = kinds[number // FAMILY % len(kinds)]
        yield record(number, seed, *kind, items[kind])


@functools.cache
def length(model, names, items):
    return sum(len(json.dumps(record(number, 0, model, names, items))) for number in range(4)) / 4


def fitting_items(model, names, size):
    """How large each input must be, by a straight line through two trials."""
    low, high = length(model, names, 2), length(model, names, 6)
    return min(max(round(2 + 4 * (size - low) / (high - low)), 1), MOST_ITEMS)


def record(number, seed, model, names, items):
    rng = random.Random(f"{seed} {number}")
    every, telling = model.pool(items)
    variants = [rng.sample([rng.choice(telling), *rng.sample(every, CHECKS - 1)], CHECKS) for _ in VARIANTS]
    line = "[" + ", ".join("[" + ", ".join(one.text for one in variant) + "]" for variant in variants) + "]"
    case_id, variant = f"GEN{seed or ''}-{number + 1:06}", number % FAMILY + 1
    implementations, verification = {}, {}
    for name in names:
        subject = model.subjects[name].replace("\nN = 1\n", f"\nN = {variant}\nobservations = []\n")
        source = f'"""Generated case {case_id}."""\n{subject}{HARNESS.format(line)}'
        implementations[name] = {"sha256": source_hash(source), "source": source}
        verification[name] = recorded(variants[variant - 1], name)
    withheld = {} if "fixed" in names else {"member_only": {"stages": ["fixed"]}}
    return {
        "id": case_id,
        "variant": variant,
        **description(number, seed, model),
        "provenance": {"created_by": "fmdesk", "python": platform.python_version(), "seed": seed},
        "implementations": implementations,
        "verification": verification,
        **withheld,
    }


def recorded(fixtures, name):
    pairs = json.loads(
        "[" + ",".join(f"[{one.results[name]},{one.results['fixed']}]" for one in fixtures) + "]"
    )
    observations = [
        {"check": f"case {index}", "actual": actual, "expected": expected, "passed": actual == expected}
        for index, (actual, expected) in enumerate(pairs)
    ]
    passed = all(one["passed"] for one in observations)
    return {"exit_code": int(not passed), "passed": passed, "observations": observations}


def description(number, seed, model):
    family, member = divmod(number, FAMILY)
    rng = random.Random(f"{seed} family {family}")
    field, topic = divmod(family % CATEGORIES, len(TOPICS.split()))
    thing, other = rng.sample(THINGS.split(), 2)
    fault = rng.choice(FAULTS.split())
    # A family's last member shares a group with the next family, which chains them in threes.
    group = family + (member == FAMILY - 1 and family % 3 != 2)
    return {
        "title": f"The {thing} of {other} {family} is {fault} · case {member + 1:02}",
        "category": f"{FIELDS.split()[field]} {TOPICS.split()[topic]}",
        "abstract": f"One {thing} is {fault} for each {other}.",
        "contract": f"{model.contract} No {thing} may be {fault}, whatever the {other}.",
        "root_cause": rng.choice(CAUSES).format(thing) + ".",
        "failed_approach": f"Checking the {other} first leaves the {thing} {fault}.",
        "family": f"family-{seed}-{family}",
        "evaluation_group": f"group-{seed}-{group}",
    }


def write(path: Path, count: int, size: int = 24_000) -> Path:
    with gzip.open(path, "wb", compresslevel=1) if path.suffix == ".gz" else path.open("wb") as file:
        file.writelines(json.dumps(one).encode() + b"\n" for one in records(count, size))
    return path


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    write(Path(sys.argv[2]), int(sys.argv[1]), *map(int, sys.argv[3:]))
