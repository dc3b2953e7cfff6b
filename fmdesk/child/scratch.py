"""The one folder that a project's tests may write to. Each child has its own, below its launcher's."""

import os
import stat
import struct

MOST_BYTES, MOST_FILES = 512 << 20, 100_000

_NEW_MOUNTS, _NEW_USERS = 0x20000, 0x10000000
_MOUNT_SETATTR, _AT_WORKING_FOLDER, _AT_RECURSIVE = 442, -100, 0x8000
_READ_ONLY, _NO_SETUID_OR_DEVICES, _PRIVATE = 0x1, 0x6, 1 << 18

root = ""
"""Set as the interpreter starts, if it is to run projects."""


def folder_of(root: str, pid: int) -> str:
    return os.path.join(root, f"run{pid:010}")


def own_folder() -> str:
    os.makedirs(folder := folder_of(root, os.getpid()), 0o700, exist_ok=True)
    return folder


def mount(folder: str) -> None:
    """Makes it a file system in memory, of a fixed size, and all others read-only, for this process alone.

    Landlock has no say in a file's mode or times, so only then may the tests be let change those.
    Raises OSError on a system that keeps user namespaces from ordinary users.
    """
    from . import libc

    user, group = os.geteuid(), os.getegid()
    libc.call("unshare", _NEW_USERS | _NEW_MOUNTS)
    maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
    for name, text in maps.items():
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)
    settings = struct.pack("=4Q", _READ_ONLY, 0, _PRIVATE, 0)
    libc.call("syscall", _MOUNT_SETATTR, _AT_WORKING_FOLDER, b"/", _AT_RECURSIVE, settings, len(settings))
    # Its links, such as /proc/self/exe, lead to the old mounts, which can still be written.
    libc.call("mount", b"tmpfs", b"/proc", b"tmpfs", _READ_ONLY, b"")
    options = f"size={MOST_BYTES},nr_inodes={MOST_FILES},mode=700".encode()
    libc.call("mount", b"tmpfs", os.fsencode(folder), b"tmpfs", _NO_SETUID_OR_DEVICES, options)


def is_overfull(folder: str) -> bool:
    """For one that is on the disk. One that is mounted looks empty from outside, and needs no watching."""
    size = count = 0
    pending = [folder]
    while pending and size <= MOST_BYTES and count <= MOST_FILES:
        try:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    size, count = size + entry.stat(follow_symlinks=False).st_size, count + 1
                    pending += [entry.path] * entry.is_dir(follow_symlinks=False)
        except OSError:
            continue  # The tests may remove things meanwhile.
    return size > MOST_BYTES or count > MOST_FILES


def remove(folder: str) -> None:
    """With the folders that the tests made read-only."""
    for parent, inside, _ in os.walk(folder):
        for path in (os.path.join(parent, name) for name in inside):
            if not (os.path.islink(path) or os.access(path, os.R_OK | os.W_OK | os.X_OK)):
                os.chmod(path, stat.S_IRWXU)
    import shutil  # Its compression libraries would make every fork dearer.

    shutil.rmtree(folder, ignore_errors=True)
