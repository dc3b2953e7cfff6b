"""Times snoop on one call of `solve`, in a process of its own. Arguments: a source file and a JSON file."""

import io
import json
import runpy
import sys
import time
from pathlib import Path

import snoop

if __name__ == "__main__":
    solve = runpy.run_path(sys.argv[1])["solve"]
    arguments = json.loads(Path(sys.argv[2]).read_text())
    traced = snoop.Config(out=io.StringIO(), color=False).snoop(depth=50)(solve)
    print("ready", flush=True)
    start = time.perf_counter()
    traced(*arguments)
    print(time.perf_counter() - start)
