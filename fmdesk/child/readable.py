"""What a confined child may read.

A prefix such as /usr, or a library folder, may also hold installed packages, a checkout or a home. So files
are picked out by name, and only folders with a single purpose are granted whole.
"""

import os
import sys
from collections.abc import Iterator

_LOADER_FILES = ("/etc/ld.so.cache", f"/etc/ld-musl-{os.uname().machine}.path")
_TIME_ZONES = ("/etc/localtime", "/usr/share/zoneinfo", "/usr/lib/zoneinfo", "/usr/share/lib/zoneinfo")
_BESIDE_MODULES = ("__pycache__", "_sysconfigdata")
_PLUGINS = ("gconv", "ossl-modules")


def module_folders() -> list[str]:
    """Importing has to list these."""
    return [entry for entry in sys.path if os.path.isdir(entry)]


def readable_paths(library_path: str) -> Iterator[str]:
    """`library_path` is the LD_LIBRARY_PATH that this interpreter was started with."""
    yield from (*_LOADER_FILES, *_TIME_ZONES, os.path.join(sys.base_prefix, "share", "zoneinfo"))
    for entry in sys.path:
        if os.path.isfile(entry) or os.path.basename(entry) == "lib-dynload":
            yield entry
        else:
            yield from (os.path.join(entry, name) for name in _names(entry) if _is_standard(name))
    folders = [*_loaded_from(), os.path.join(sys.base_prefix, "lib"), "/usr/local/lib"]
    for folder in set(map(os.path.realpath, filter(os.path.isabs, folders + library_path.split(":")))):
        if os.path.dirname(folder) in ("/lib", "/usr/lib") and "-linux-" in folder:
            yield folder
        elif os.path.basename(folder) != "lib-dynload":
            yield from _shared_libraries(folder)


def _is_standard(name: str) -> bool:
    return name.partition(".")[0] in sys.stdlib_module_names or name.startswith(_BESIDE_MODULES)


def _is_shared_library(name: str) -> bool:
    return name.endswith(".so") or ".so." in name


def _shared_libraries(folder: str) -> Iterator[str]:
    for name in _names(folder):
        path = os.path.join(folder, name)
        if name in _PLUGINS or (_is_shared_library(name) and os.path.isfile(path)):
            yield path


def _loaded_from() -> set[str]:
    """Where this system keeps its libraries, judging by those that are already loaded."""
    try:
        with open("/proc/self/maps", errors="surrogateescape") as maps:
            paths = {line.rstrip("\n").split(None, 5)[-1] for line in maps}
    except OSError:
        return {"/lib", "/lib64", "/usr/lib", "/usr/lib64", f"/usr/lib/{os.uname().machine}-linux-gnu"}
    return {os.path.dirname(path) for path in paths if _is_shared_library(os.path.basename(path))}


def _names(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []
