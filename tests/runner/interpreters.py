"""Other interpreters for the runner's tests: installed ones, and this one with parts changed."""

import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

WITHOUT_CTYPES = "sys.modules['ctypes'] = None"
WITHOUT_UNIX = """
import faulthandler, os, signal
sys.modules.update(resource=None, fcntl=None, socket=None, ctypes=None)
del os.fork, os.killpg, os.setpgid, os.uname, os.posix_spawn, faulthandler.register
del signal.setitimer, signal.SIGALRM, signal.SIGPROF, signal.SIGKILL, signal.ITIMER_REAL, signal.ITIMER_PROF
"""


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def interpreter(version):
    found = [shutil.which(f"python{version}")]
    if shutil.which("pyenv"):
        root = subprocess.check_output(["pyenv", "root"], text=True).strip()
        found = [*Path(root).glob(f"versions/{version}.*/bin/python"), *found]
    for path in filter(None, found):
        # A version manager's shim can exist for an interpreter that is not switched on.
        if subprocess.run([path, "-S", "-c", ""], capture_output=True).returncode == 0:
            return str(path)
    return pytest.skip(f"Python {version} is not installed")


def wrapper(folder, command):
    path = folder / "python"
    path.write_text(f"#!/bin/sh\n{command}\n")
    path.chmod(0o755)
    return str(path)


def altered(folder, change):
    """This interpreter, running `change` before the script that it is given."""
    (folder / "alter.py").write_text(
        f"import sys\n{change}\nsys.path.pop(0)\n"
        "del sys.argv[: next(at for at, word in enumerate(sys.argv) if word.endswith('boot.py'))]\n"
        "exec(open(sys.argv[0]).read(), {'__name__': '__main__', '__file__': sys.argv[0]})\n"
    )
    return wrapper(folder, f'exec "{sys.executable}" -S "{folder}/alter.py" "$@"')
