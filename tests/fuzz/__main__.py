"""python -m tests.fuzz TARGET[,TARGET...] [SECONDS]

Needs atheris. The targets of one run share its time. Anything raised but FmdeskError is a finding, and so
is an input that takes over 3 s or 2 GB. Each distinct one is saved, the run goes on, and it exits with 1.
The corpus is kept beside the findings, so a later run carries on from it.
"""

import hashlib
import json
import os
import random
import resource
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["fmdesk"], enable_loader_override=False):
    import fmdesk.formats.page  # noqa: F401 - the product imports it late
    from fmdesk.model.errors import FmdeskError
    from tests.fuzz import protocol, readers
    from tests.fuzz.mutate import mutate

TARGETS = readers.TARGETS | protocol.TARGETS
SLOW_SECONDS, MOST_BYTES, LONGEST_INPUT = 3, 2 << 30, 60_000


class TooSlow(BaseException):
    pass


def too_slow(*_):
    raise TooSlow


def mutated(data, most, seed):
    """The first byte chooses the target. JSON is changed by its structure two times in three."""
    rng = random.Random(seed)
    try:
        document = json.loads(data[1:]) if rng.randrange(3) else None
        if isinstance(document, list | dict):
            for _ in range(rng.choice((1, 1, 2, 4))):
                mutate(document, rng)
            return (data[:1] + json.dumps(document, separators=(",", ":")).encode())[:most]
    except (ValueError, RecursionError):
        pass
    return data[:1] + atheris.Mutate(data[1:], most - 1)


class Run:
    def __init__(self, names, seconds):
        self.names, self.seconds = names, seconds
        self.folder = Path(tempfile.gettempdir(), "fmdesk-fuzz", "+".join(names))
        self.executions, self.processor, self.findings = Counter(), Counter(), set()
        self.started, self.last = time.monotonic(), time.process_time()

    def start(self):
        corpus = self.folder / "corpus"
        corpus.mkdir(parents=True, exist_ok=True)
        os.environ["FMDESK_HOME"] = str(self.folder / "home")
        for number, name in enumerate(self.names):
            for index, seed in enumerate(TARGETS[name].seeds()):
                data = seed.encode() if isinstance(seed, str) else seed
                (corpus / f"{name}-{index}").write_bytes(bytes([number]) + data)
        warnings.simplefilter("ignore")
        signal.signal(signal.SIGPROF, too_slow)
        resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
        flags = [
            f"-max_len={LONGEST_INPUT}",
            "-timeout=120",
            f"-artifact_prefix={self.folder}/",
            "-verbosity=0",
        ]
        atheris.Setup([sys.argv[0], str(corpus), *flags], self.execute, custom_mutator=mutated)
        atheris.Fuzz()

    def execute(self, data):
        name = self.names[data[0] % len(self.names) if data else 0]
        try:
            signal.setitimer(signal.ITIMER_PROF, SLOW_SECONDS)
            TARGETS[name].run(data[1:])
        except FmdeskError:
            pass
        except (Exception, TooSlow) as error:
            signal.setitimer(signal.ITIMER_PROF, 0)
            self.note(name, data[1:], error)
        signal.setitimer(signal.ITIMER_PROF, 0)
        before, self.last = self.last, time.process_time()
        self.executions[name] += 1
        self.processor[name] += self.last - before
        if time.monotonic() - self.started > self.seconds:
            self.finish()

    def note(self, name, data, error):
        frames = traceback.extract_tb(error.__traceback__)
        last = ([frame for frame in frames if f"{os.sep}fmdesk{os.sep}" in frame.filename] or frames)[-1]
        finding = f"{name}: {type(error).__name__} in {Path(last.filename).name}, {last.name}"
        if finding not in self.findings:
            self.findings.add(finding)
            path = self.folder / f"finding-{hashlib.sha256(finding.encode()).hexdigest()[:8]}"
            path.write_bytes(data)
            path.with_suffix(".txt").write_text(ascii(error)[:300] + "\n" + "".join(frames.format()[-12:]))
            print(f"{finding}: {path}", flush=True)

    def finish(self):
        for name in self.names:
            print(f"{name}: {self.executions[name]:,} inputs in {self.processor[name]:.0f} s of processor")
        print(f"{len(self.findings)} findings in {time.monotonic() - self.started:.0f} s", flush=True)
        os._exit(bool(self.findings))  # libFuzzer takes any other way out for a crash.


if __name__ == "__main__":
    chosen = sys.argv[1].split(",") if len(sys.argv) in (2, 3) else [""]
    if not set(chosen) <= TARGETS.keys():
        sys.exit(f"{__doc__}\nTargets: {', '.join(TARGETS)}")
    Run(chosen, float(sys.argv[2]) if sys.argv[2:] else 600).start()
