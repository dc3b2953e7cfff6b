"""An offline explorer of bug cases.

    import fmdesk

    case = fmdesk.load("FD-002")
    fmdesk.why(case, fixture=1).explanation
    fmdesk.run(case, version="fixed", variant="all").to_json()

Each command has a function here, with its options as keywords. Bad input raises `FmdeskError`.
The names in `__all__` are public. The modules beneath are not.
"""

import importlib
import sys
from types import ModuleType
from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = [
    "Case",
    "FmdeskError",
    "Result",
    "challenge",
    "diff",
    "draw",
    "explain",
    "export",
    "import_git",
    "import_humaneval",
    "import_quixbugs",
    "library",
    "load",
    "new",
    "prompts",
    "report",
    "run",
    "score",
    "show",
    "suggest",
    "trace",
    "verify",
    "why",
]

if TYPE_CHECKING:
    from fmdesk.api import library
    from fmdesk.api.cases import diff, export, load, show
    from fmdesk.api.creating import import_humaneval, import_quixbugs, new
    from fmdesk.api.draw import draw
    from fmdesk.api.explaining import explain
    from fmdesk.api.projects import import_git
    from fmdesk.api.prompts import prompts
    from fmdesk.api.report import report
    from fmdesk.api.result import Result
    from fmdesk.api.running import run
    from fmdesk.api.scoring import score
    from fmdesk.api.searching import challenge, suggest
    from fmdesk.api.stepping import trace, why
    from fmdesk.api.verifying import verify
    from fmdesk.model.case import Case
    from fmdesk.model.errors import FmdeskError

_MODULES = {
    "api.library": ("library",),
    "api.cases": ("diff", "export", "load", "show"),
    "api.creating": ("import_humaneval", "import_quixbugs", "new"),
    "api.projects": ("import_git",),
    "api.prompts": ("prompts",),
    "api.draw": ("draw",),
    "api.explaining": ("explain",),
    "api.report": ("report",),
    "api.result": ("Result",),
    "api.running": ("run",),
    "api.stepping": ("trace", "why"),
    "api.scoring": ("score",),
    "api.searching": ("challenge", "suggest"),
    "api.verifying": ("verify",),
    "model.case": ("Case",),
    "model.errors": ("FmdeskError",),
}


class _Package(ModuleType):
    """Imports each public name when it is first used."""

    def __getattr__(self, name: str) -> object:
        for path, names in _MODULES.items():
            if name in names:
                module = importlib.import_module(f"{__name__}.{path}")
                return module if name == "library" else getattr(module, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}", name=name, obj=self)

    def __setattr__(self, name: str, value: object) -> None:
        """An import sets a package on its parent, where `trace`, `diff` and `library` would hide ours."""
        if not (name in __all__ and value is sys.modules.get(f"{__name__}.{name}")):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return [*__all__, *(name for name in vars(self) if name.startswith("__"))]


sys.modules[__name__].__class__ = _Package
