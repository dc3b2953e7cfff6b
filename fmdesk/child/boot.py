"""The script that the chosen interpreter starts.

It loads this folder as a package of its own, so the interpreter needs nothing installed and case code can
import nothing of the application.
"""

import importlib
import os
import sys
import types

if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036 - this is not always the application's interpreter
        sys.exit("case code needs Python 3.11 or later, and this is " + sys.version.split()[0])
    folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(folder)]
    package = sys.modules["fmdesk_child"] = types.ModuleType("fmdesk_child")
    package.__path__ = [folder]
    importlib.import_module("fmdesk_child.warm").serve()
