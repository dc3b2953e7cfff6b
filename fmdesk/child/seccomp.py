"""A seccomp filter that refuses every system call but those that computing needs."""

import ctypes
import errno
import os
import struct
import sys
from collections.abc import Iterator

from . import libc

MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
"""The column in these tables, and the name that seccomp gives the architecture."""

Numbers = tuple[int, int | None]

FREE: dict[str, Numbers] = {
    # Memory
    "brk": (12, 214),
    "munmap": (11, 215),
    "mremap": (25, 216),
    "mprotect": (10, 226),
    "madvise": (28, 233),
    # Descriptors that it already has
    "read": (0, 63),
    "readv": (19, 65),
    "pread64": (17, 67),
    "write": (1, 64),
    "writev": (20, 66),
    "lseek": (8, 62),
    "close": (3, 57),
    "close_range": (436, 436),
    "dup": (32, 23),
    "dup2": (33, None),
    "dup3": (292, 24),
    "getdents64": (217, 61),
    # Looking at names, which Landlock does not govern
    "stat": (4, None),
    "lstat": (6, None),
    "fstat": (5, 80),
    "newfstatat": (262, 79),
    "statx": (332, 291),
    "access": (21, None),
    "faccessat": (269, 48),
    "faccessat2": (439, 439),
    "readlink": (89, None),
    "readlinkat": (267, 78),
    "getcwd": (79, 17),
    # Waiting, and talking to itself as asyncio does
    "poll": (7, None),
    "ppoll": (271, 73),
    "select": (23, None),
    "pselect6": (270, 72),
    "epoll_create1": (291, 20),
    "epoll_ctl": (233, 21),
    "epoll_wait": (232, None),
    "epoll_pwait": (281, 22),
    "pipe": (22, None),
    "pipe2": (293, 59),
    "sendto": (44, 206),
    "recvfrom": (45, 207),
    "getsockname": (51, 204),
    "shutdown": (48, 210),
    # Threads
    "futex": (202, 98),
    "set_robust_list": (273, 99),
    "rseq": (334, 293),
    "sched_yield": (24, 124),
    "exit": (60, 93),
    "exit_group": (231, 94),
    # Its own signals and timers
    "rt_sigaction": (13, 134),
    "rt_sigprocmask": (14, 135),
    "rt_sigreturn": (15, 139),
    "rt_sigpending": (127, 136),
    "rt_sigsuspend": (130, 133),
    "rt_sigtimedwait": (128, 137),
    "sigaltstack": (131, 132),
    "restart_syscall": (219, 128),
    "pause": (34, None),
    "alarm": (37, None),
    "getitimer": (36, 102),
    "setitimer": (38, 103),
    "nanosleep": (35, 101),
    # Facts about itself and the machine
    "getpid": (39, 172),
    "getppid": (110, 173),
    "gettid": (186, 178),
    "getuid": (102, 174),
    "geteuid": (107, 175),
    "getgid": (104, 176),
    "getegid": (108, 177),
    "getrlimit": (97, 163),
    "getrusage": (98, 165),
    "times": (100, 153),
    "time": (201, None),
    "gettimeofday": (96, 169),
    "uname": (63, 160),
    "sysinfo": (99, 179),
    "getrandom": (318, 278),
}

CHECKED: dict[str, Numbers] = {
    "open": (2, None),
    "openat": (257, 56),
    "mmap": (9, 222),
    "clone": (56, 220),
    "kill": (62, 129),
    "tgkill": (234, 131),
    "prlimit64": (302, 261),
    "sched_getaffinity": (204, 123),
    "clock_gettime": (228, 113),
    "clock_getres": (229, 114),
    "clock_nanosleep": (230, 115),
    "fcntl": (72, 25),
    "ioctl": (16, 29),
    "socketpair": (53, 199),
}
"""Allowed with some arguments only."""

WRITING_FILES: dict[str, Numbers] = {
    "mkdir": (83, None),
    "mkdirat": (258, 34),
    "rmdir": (84, None),
    "unlink": (87, None),
    "unlinkat": (263, 35),
    "rename": (82, None),
    "renameat": (264, 38),
    "renameat2": (316, 276),
    "link": (86, None),
    "linkat": (265, 37),
    "symlink": (88, None),
    "symlinkat": (266, 36),
    "pwrite64": (18, 68),
    "sendfile": (40, 71),
    "ftruncate": (77, 46),
    "fsync": (74, 82),
    "fdatasync": (75, 83),
    "flock": (73, 32),
    "chdir": (80, 49),
    "fchdir": (81, 50),
    "umask": (95, 166),
    "statfs": (137, 43),
    "fstatfs": (138, 44),
    "listxattr": (194, 11),
    "llistxattr": (195, 12),
    "flistxattr": (196, 13),
}
"""For a project's tests. Landlock keeps those that change anything to the scratch folder."""

CHANGING_MODES: dict[str, Numbers] = {
    "chmod": (90, None),
    "fchmod": (91, 52),
    "fchmodat": (268, 53),
    "utimensat": (280, 88),
    "truncate": (76, 45),
}
"""Landlock does not govern these, so they are allowed only where all other mounts are read-only."""


_PR_SET_SECCOMP, _MODE_FILTER = 22, 2
_INSTRUCTION = struct.Struct("=HBBI")
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER, _ARCHITECTURE, _ARGUMENTS = 0, 4, 16
_Instruction = tuple[int, int, int, int]
_Line = str | tuple[int, int | str, int | str, int]
"""A label, or an instruction that may jump to labels."""
_VERDICTS = {"deny": 0x50000 | errno.EPERM, "unknown": 0x50000 | errno.ENOSYS, "allow": 0x7FFF0000}
_CLONE3 = 435
"""It and later calls, x32's among them, are "unknown", so that the C library tries an older one."""

_ALL = 0xFFFFFFFF
_OWN_ID = 0x7EADBEEF
"""Stands for the process id, which each child fills in."""
_WRITING = 0o3 | 0o100 | 0o1000 | 0o2000 | 0o10000000 | 0o20000000
"""The access mode, O_CREAT, O_TRUNC, O_APPEND, O_PATH and O_TMPFILE."""
_THREAD, _NAMESPACES, _PIDFD = 0x10000, 0x7E020000, 0x1000
_SHARED, _ANONYMOUS = 0x1, 0x20
_Condition = tuple[int, int, tuple[int, ...]]
_PLAIN_CLOCK: list[_Condition] = [(0, _ALL - 15, (0,))]

# For each call, tests that must all hold: an argument's position, a mask, and the values that it may leave.
_CONDITIONS: dict[str, list[_Condition]] = {
    "open": [(1, _WRITING, (0,))],
    "openat": [(2, _WRITING, (0,))],
    # Shared memory keeps its pages after they are unmapped, and so could grow past the limit.
    "mmap": [(3, _SHARED | _ANONYMOUS, (0, _SHARED, _ANONYMOUS))],
    "clone": [(0, _THREAD | _NAMESPACES | _PIDFD, (_THREAD,))],
    "kill": [(0, _ALL, (_OWN_ID,))],
    "tgkill": [(0, _ALL, (_OWN_ID,))],
    # With no capabilities, a hard limit can only be lowered.
    "prlimit64": [(0, _ALL, (0,))],
    "sched_getaffinity": [(0, _ALL, (0,))],
    # Other clocks tell another process's processor time.
    "clock_gettime": _PLAIN_CLOCK,
    "clock_getres": _PLAIN_CLOCK,
    "clock_nanosleep": _PLAIN_CLOCK,
    # Duplicating and flags. No locks, leases, or owners to signal.
    "fcntl": [(1, _ALL, (0, 1, 2, 3, 4, 1030))],
    # TCGETS, TIOCGWINSZ, FIONBIO, FIONCLEX and FIOCLEX.
    "ioctl": [(1, _ALL, (0x5401, 0x5413, 0x5421, 0x5450, 0x5451))],
    # A pair of Unix streams reaches only itself. A datagram could be sent to any address.
    "socketpair": [(0, _ALL, (1,)), (1, 0xF, (1,))],
}

# Before its third version, Landlock lets a file that is opened only for reading be truncated.
_OPENING = (0o3 | 0o1000, (0, 1, 2, 0o1001, 0o1002))
_CONDITIONS_WITH_FILES: dict[str, list[_Condition]] = _CONDITIONS | {
    "open": [(1, *_OPENING)],
    "openat": [(2, *_OPENING)],
    # And the record locks that SQLite takes.
    "fcntl": [(1, _ALL, (0, 1, 2, 3, 4, 5, 6, 7, 1030))],
}


class Filter:
    def __init__(self, for_files: dict[str, Numbers]) -> None:
        machine = os.uname().machine
        if machine not in MACHINES or sys.maxsize < 1 << 32:
            raise OSError(errno.ENOSYS, "there is a filter only for 64-bit Python on x86_64 and aarch64")
        program = instructions(machine, for_files)
        self._code = ctypes.create_string_buffer(b"".join(_INSTRUCTION.pack(*one) for one in program))
        self._header = struct.pack("HP", len(program), ctypes.addressof(self._code))
        self._own_id = [(at, one) for at, one in enumerate(program) if one[3] == _OWN_ID]

    def enforce(self) -> None:
        for at, instruction in self._own_id:
            _INSTRUCTION.pack_into(self._code, at * _INSTRUCTION.size, *instruction[:3], os.getpid())
        libc.prctl(_PR_SET_SECCOMP, _MODE_FILTER, self._header)


def instructions(machine: str, for_files: dict[str, Numbers]) -> list[_Instruction]:
    """Installing costs 2 microseconds an instruction, so every branch shares the verdicts at the end."""
    column, architecture = MACHINES[machine]
    rules = _CONDITIONS_WITH_FILES if for_files else _CONDITIONS
    targets = {numbers[column]: "allow" for numbers in (FREE | for_files).values()}
    targets |= {numbers[column]: str(rules[name]) for name, numbers in CHECKED.items()}
    spans: list[tuple[int, str]] = []
    for number in range(max(filter(None, targets)) + 2):
        target = targets.get(number, "deny" if number < _CLONE3 else "unknown")
        if not spans or spans[-1][1] != target:
            spans.append((number, target))
    lines: list[_Line] = [
        (_LOAD, 0, 0, _ARCHITECTURE),
        (_IF_EQUAL, 0, "unknown", architecture),
        (_LOAD, 0, 0, _NUMBER),
        *_search(spans),
    ]
    for label, conditions in {str(one): one for one in rules.values()}.items():
        lines += [label, *_checking(conditions)]
    for label, verdict in _VERDICTS.items():
        lines += [label, (_RETURN, 0, 0, verdict)]
    return _assembled(lines)


def _search(spans: list[tuple[int, str]]) -> list[_Line]:
    """By halves. A span is its first call number, and the label for the calls in it."""
    middle = len(spans) // 2
    lines: list[_Line] = []
    labels = []
    for half in (spans[:middle], spans[middle:]):
        labels.append(half[0][1] if len(half) == 1 else f"{len(half)} spans from {half[0][0]}")
        if len(half) > 1:
            lines += [labels[-1], *_search(half)]
    return [(_IF_AT_LEAST, labels[1], labels[0], spans[middle][0]), *lines]


def _checking(conditions: list[_Condition]) -> Iterator[_Line]:
    """Only an argument's lower half is read: in the rest, the kernel finds nothing that is tested here."""
    for condition in conditions:
        position, mask, values = condition
        yield (_LOAD, 0, 0, _ARGUMENTS + 8 * position)
        if mask != _ALL:
            yield (_AND, 0, 0, mask)
        for at, value in enumerate(values, 1):
            left = len(values) - at
            yield (_IF_EQUAL, "allow" if condition is conditions[-1] else left, 0 if left else "deny", value)


def _assembled(lines: list[_Line]) -> list[_Instruction]:
    places: dict[str, int] = {}
    code: list[tuple[int, int | str, int | str, int]] = []
    for line in lines:
        if isinstance(line, str):
            places[line] = len(code)
        else:
            code.append(line)

    def distance(at: int, jump: int | str) -> int:
        return places[jump] - at - 1 if isinstance(jump, str) else jump

    return [(op, distance(at, yes), distance(at, no), value) for at, (op, yes, no, value) in enumerate(code)]
