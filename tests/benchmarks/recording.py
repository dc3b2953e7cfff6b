"""How fast runs are recorded, scrubbed and compared: `python -m tests.benchmarks.recording`. Linux only."""

import argparse
import json
import math
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from fmdesk.formats.read import read_case
from fmdesk.runner.pool import Context, Pool
from fmdesk.trace.comparison import RunComparison
from fmdesk.trace.record import record
from fmdesk.values.text import value_text
from tests.benchmarks import inputs
from tests.support import descendants
from tests.trace.helpers import target

MILLION = 1_000_000
APPENDING = """
def solve(n):
    out = []
    for i in range(n):
        out.append(i * i)
    return len(out)
"""
GROWING = {
    "heapq": "heapq.heappush(xs, -i); heapq.heappush(xs, i); heapq.heappop(xs)",
    "bisect": "bisect.insort(xs, i * 7919 % n)",
    "deque": "queue.extend((i, i)); queue.appendleft(i); queue.rotate(2); queue.popleft()",
    "growing string": "text += 'x'",
    "string grown in front": "text = str(i % 10) + text",
}
"""The body of a loop, for each kind of value that gets longer as it goes round."""


def growing(body):
    source = f"""
    import bisect, collections, heapq
    def solve(n):
        xs, queue, text = [], collections.deque(), ""
        for i in range(n):
            {body}
    """
    return lambda times: (source, 3000 * times)


def original(name):
    return inputs.definitions(read_case(inputs.case_path(name)).versions[0])


def quadtree(times):
    return original(inputs.QUADTREE), *inputs.boxes(80 * times)


def ring(times):
    """Its one spike comes last, so that the search goes all the way round."""
    count = 800 * times
    points = [[math.cos(math.tau * i / count), math.sin(math.tau * i / count)] for i in range(count - 2)]
    return original(inputs.SPIKES), [*points, [2, 0], points[-1], points[0]]


def appending(times):
    return APPENDING, 10_000 * times


def a_million_steps(workload):
    return {quadtree: quadtree(150), appending: appending(50)}[workload]


def timed(action):
    start = time.perf_counter()
    result = action()
    return time.perf_counter() - start, result


def recording_time(context, work, repeats):
    """From the request to a recording that can be scrubbed: forking, compiling and decoding all count."""
    wanted, seconds = target(*work), []
    for _ in range(repeats):
        taken, recording = timed(lambda: record(context, wanted))
        assert recording.complete and not recording.ending, recording.ending
        seconds.append(taken)
    return statistics.median(seconds), len(recording)


def snoop_time(work, patience):
    """Of the traced call alone. None if it takes longer than `patience`."""
    with tempfile.TemporaryDirectory() as folder:
        source, arguments = Path(folder, "subject.py"), Path(folder, "arguments.json")
        source.write_text(work[0])
        arguments.write_text(json.dumps(work[1:]))
        command = [sys.executable, Path(__file__).with_name("recording_rival.py"), source, arguments]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            assert process.stdout.readline() == b"ready\n"
            try:
                process.wait(patience)
            except subprocess.TimeoutExpired:
                process.kill()
                return None
            return float(process.stdout.read())


def report(name, figure, within=True):
    print(f"{name:<34}{figure}{'' if within else '   OUT OF BOUNDS'}", flush=True)
    return within


def against_snoop(context, patience):
    for times, repeats in ((1, 15), (10, 5), (100, 3)):
        work = quadtree(times)
        ours, steps = recording_time(context, work, repeats)
        theirs = snoop_time(work, patience)
        ratio = (theirs or patience) / ours
        rival = f"{theirs:.2f} s: " if theirs else f"stopped after {patience:g} s: over "
        figure = f"{steps:,} steps in {ours * 1000:,.0f} ms; snoop {rival}{ratio:.0f}x"
        # A snoop that was stopped gives only a lower bound, which cannot fail.
        yield report(f"Quadtree, {80 * times:,} boxes", figure, ratio >= 10 or not theirs)


def cost_of_a_step(context):
    workloads = {one.__name__: one for one in (quadtree, ring, appending)}
    for name, workload in (workloads | {name: growing(body) for name, body in GROWING.items()}).items():
        runs = [recording_time(context, workload(times), 7) for times in (1, 10)]
        small, large = (seconds / steps * 1e6 for seconds, steps in runs)
        figure = f"{small:.2f} us at 1x, {large:.2f} us at 10x: ratio {large / small:.2f}"
        yield report(f"A step, {name}", figure, large <= 2 * small)


def peak_megabytes(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def weighed(launcher):
    """A list that gets the peak memory of the warm parent and its child, just before each child is ended."""
    weights, end = [], launcher.end

    def weigh_and_end(process):
        weights.append(sum(map(peak_megabytes, descendants(os.getpid()))))
        return end(process)

    launcher.end = weigh_and_end
    return weights


def show(recording, step):
    """What a stepper needs of a step: every call's variables, each as a line of text."""
    frames = recording.snapshot(step).stack
    return [value_text(value, 120) for frame in frames for value in frame.variables.values()]


def weigh_and_scrub(workload):
    with Pool() as pool:
        weights = weighed(pool.launcher())
        recording = record(Context(pool, 60), target(*a_million_steps(workload)))
    assert recording.complete and len(recording) >= MILLION, len(recording)
    steps = random.Random(0).sample(range(len(recording)), 300)
    seconds = sorted(timed(lambda step=step: show(recording, step))[0] for step in steps)
    return len(recording), peak_megabytes(os.getpid()), max(weights), seconds


def long_runs():
    for workload in (quadtree, appending):
        # In a fresh process, because a peak cannot be reset.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            steps, own, children, seconds = pool.submit(weigh_and_scrub, workload).result()
        figure = f"{steps:,} steps: {own:.0f} + {children:.0f} = {own + children:.0f} MB"
        yield report(f"Memory, {workload.__name__}", figure, own + children <= 500)
        median, slow = statistics.median(seconds) * 1000, seconds[len(seconds) * 95 // 100] * 1000
        figure = f"median {median:.2f} ms, 95th percentile {slow:.2f} ms"
        yield report(f"Scrubbing, {workload.__name__}", figure, median < 16)


def comparing(context):
    edits = {
        "quadtree, the same": (quadtree, 150, ">= cap", "> cap - 1"),
        "quadtree, different": (quadtree, 150, ">= cap", "> cap"),
        "appending, the same": (appending, 50, "i * i", "i ** 2"),
        "appending, different": (appending, 50, "i * i", "i + i"),
    }
    for name, (workload, full_size, old, new) in edits.items():
        figures = []
        for times in (full_size // 10, full_size):
            source, *values = workload(times)
            pair = [record(context, target(one, *values)) for one in (source, source.replace(old, new))]
            seconds, comparison = timed(lambda pair=pair: RunComparison(pair, ["old", "new"]))
            figures.append(f"{len(pair[0]):,} steps in {seconds:.2f} s")
        yield report(
            f"Comparing, {name}", f"{'; '.join(figures)}; lasting {timed(comparison.lasting)[0]:.2f} s"
        )


def main():
    parts = ("snoop", "steps", "long", "comparing")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, action="append", help="run just this part")
    parser.add_argument("--patience", type=float, default=40, help="seconds after which snoop is stopped")
    options = parser.parse_args()
    with Pool() as pool:
        context = Context(pool, 60)
        reports = (
            against_snoop(context, options.patience),
            cost_of_a_step(context),
            long_runs(),
            comparing(context),
        )
        chosen = [one for part, one in zip(parts, reports, strict=True) if part in (options.only or parts)]
        within = [verdict for one in chosen for verdict in one]
    sys.exit(not all(within))


if __name__ == "__main__":
    main()
