"""A Landlock ruleset that lets a process read some files, and do nothing else that Landlock knows of."""

import os
import stat
import struct
from collections.abc import Iterable

from . import libc

_CREATE, _ADD_RULE, _RESTRICT = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1
_READ_FILE, _READ_FOLDER = 1 << 2, 1 << 3
_FILE_RIGHTS = {1: 13, 2: 14, 3: 15, 4: 15}
"""How many each version has. Later ones have at least 16."""


class Ruleset:
    def __init__(self, readable: Iterable[str], listable: Iterable[str]) -> None:
        self.version = libc.call("syscall", _CREATE, 0, 0, _ASK_VERSION)
        files = (1 << _FILE_RIGHTS.get(self.version, 16)) - 1
        ports, scopes = (0b11 if self.version >= since else 0 for since in (4, 6))
        handled = struct.pack("=QQQ", files, ports, scopes)
        self._descriptor = libc.call("syscall", _CREATE, handled, len(handled), 0)
        for path in readable:
            self._allow(path, _READ_FILE | _READ_FOLDER)
        for path in listable:
            self._allow(path, _READ_FOLDER)

    def enforce(self) -> None:
        libc.call("syscall", _RESTRICT, self._descriptor, 0)
        os.close(self._descriptor)

    def _allow(self, path: str, rights: int) -> None:
        try:
            target = os.open(path, os.O_PATH)
        except OSError:
            return
        try:
            if not stat.S_ISDIR(os.fstat(target).st_mode):
                rights = _READ_FILE
            rule = struct.pack("=Qi", rights, target)
            libc.call("syscall", _ADD_RULE, self._descriptor, _PATH_BENEATH, rule, 0)
        finally:
            os.close(target)
