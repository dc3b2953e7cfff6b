"""Every benchmark, each in a process of its own: `python -m tests.benchmarks [QUIXBUGS_CHECKOUT]`"""

import os
import subprocess
import sys

from tests.support import ROOT

if __name__ == "__main__":
    runs = [
        [name]
        for name in (
            "window",
            "drawing",
            "commands",
            "recording",
            "repair",
            "verifying",
            "scoring",
            "projects",
            "reading",
            "library",
        )
    ]
    runs += [["repair", os.path.abspath(checkout)] for checkout in sys.argv[1:2]]
    failed = False
    for name, *arguments in runs:
        print(f"\n== {name} (load {os.getloadavg()[0]:.1f})", flush=True)
        line = [sys.executable, "-m", f"tests.benchmarks.{name}", *arguments]
        failed |= subprocess.run(line, cwd=ROOT).returncode != 0
    sys.exit(failed)
