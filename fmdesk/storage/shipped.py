"""The files that ship with the product."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent


def shipped_folder(name: str) -> Path:
    """`cases` or `resources`: inside the package when it is installed, and beside it in a checkout."""
    return _PACKAGE / name if (_PACKAGE / name).is_dir() else _PACKAGE.parent / name


def shipped_paths() -> list[Path]:
    return sorted(shipped_folder("cases").glob("*.json"))
