"""The script that the chosen interpreter starts, as `boot.py ROLE [packages] [scratch=FOLDER] [restart]`.

It loads this folder as a package of its own, so the interpreter needs nothing installed and case code can
import nothing of the application.
"""

import gc
import importlib
import os
import site
import sys
import types

_NEEDED_TO_START = ("PYTHONHASHSEED", "PYTHONUTF8", "PYTHONHOME", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")


def _package_folders() -> list[str]:
    """As `site` would find them, but without running the `.pth` files, which can point anywhere."""
    prefixes = [sys.base_prefix]
    environment = os.path.dirname(os.path.dirname(sys.executable))
    if os.path.isfile(settings := os.path.join(environment, "pyvenv.cfg")):
        with open(settings, "rb") as file:
            prefixes = [environment, *prefixes * (b"include-system-site-packages = true" in file.read())]
        sys.prefix = sys.exec_prefix = environment
    return [folder for folder in site.getsitepackages(prefixes) if os.path.isdir(folder)]


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036 - this is not always the application's interpreter
        sys.exit("case code needs Python 3.11 or later, and this is " + sys.version.split()[0])
    if sys.argv[-1] == "restart":
        # A version manager's shim needed the user's environment. Only a new process image forgets it.
        kept = {name: os.environ[name] for name in _NEEDED_TO_START if name in os.environ}
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:-1]], kept)
    library_path = os.environ.get("LD_LIBRARY_PATH", "")
    for name in os.environ.keys() - {"SYSTEMROOT"}:  # Windows loads its own libraries by that one.
        del os.environ[name]
    folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(folder)]
    packages = _package_folders() if "packages" in sys.argv else []
    sys.path += packages
    if any(os.path.isdir(os.path.join(one, "numpy")) for one in packages):
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Each thread would reserve much of the memory limit.
    os.chdir(os.path.abspath(os.sep))
    site.setquit()
    # At the usual threshold, collecting takes most of the time of copying a large value.
    gc.set_threshold(50_000)
    package = sys.modules["fmdesk_child"] = types.ModuleType("fmdesk_child")
    package.__path__ = [folder]
    for root in (one.removeprefix("scratch=") for one in sys.argv if one.startswith("scratch=")):
        vars(importlib.import_module("fmdesk_child.scratch"))["root"] = root
    role = importlib.import_module("fmdesk_child." + sys.argv[1])
    if sys.argv[1] == "warm":
        role.serve(library_path, packages)
    else:
        role.serve()
