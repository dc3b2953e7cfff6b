"""What case code is denied. Each action aims at something that the test made, and is also run unconfined."""

import ast
import os
import shutil
import signal
import socket
import subprocess
import sys
import textwrap
import venv
from pathlib import Path

import pytest

from fmdesk.child.seccomp import CHECKED, FREE, MACHINES
from fmdesk.model.errors import FmdeskError
from fmdesk.repair.answer import with_candidate_file
from fmdesk.runner.checks import finished_runs
from fmdesk.runner.launcher import UNCONFINED
from fmdesk.runner.pool import Context, Pool
from tests.runner.interpreters import WITHOUT_CTYPES, altered, eventually, interpreter, wrapper
from tests.support import ROOT, descendants, make_case, script

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or bool(os.environ.get(UNCONFINED)), reason="only Linux confines"
)
DENIED = "fmdesk's confinement denied "
HELPERS = """
import ctypes, os
def c(name, *arguments):
    result = getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments)
    return result if result >= 0 else -ctypes.get_errno()
"""


@pytest.fixture(scope="module")
def confined(pool):
    if not pool.protection().confined:
        reason = pool.protection().details[0]
        assert "does not work on this system" in reason
        pytest.skip(reason)
    return Context(pool, 20)


@pytest.fixture(scope="module")
def unconfined(tmp_path_factory):
    """Forked like a confined child, so that confinement is the only difference."""
    with Pool(altered(tmp_path_factory.mktemp("python"), "sys.modules['fmdesk_child.libc'] = None")) as one:
        assert not one.protection().confined
        yield Context(one, 20)


def outcome_of(context, body, **names):
    head = "".join(f"{name} = {value!r}\n" for name, value in names.items())
    subject = f"{HELPERS}{head}def solve():\n    {body}"
    case = make_case(script(subject, "check('tried', solve(), None)\ncheck('next', 1, 1)"))
    (run,) = finished_runs(context, case, case.versions, [1])
    assert run.outcomes[1].passed
    return run.outcomes[0]


def result_of(context, body, **names):
    inner = textwrap.indent(body, " " * 8)
    outcome = outcome_of(context, f"def result():\n{inner}\n    return repr(result())", **names)
    assert outcome.failure is None
    return ast.literal_eval(outcome.actual)


@pytest.fixture
def targets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("t")
    (folder / "secret").write_text("secret")
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as local,
        subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander,
    ):
        local.bind(str(folder / "socket"))
        yield {
            "folder": str(folder),
            "file": str(folder / "secret"),
            "new": str(folder / "new"),
            "local": str(folder / "socket"),
            "address": listener.getsockname(),
            "pid": bystander.pid,
        }


ACTIONS = {
    "read": "open(file).read()",
    "read through pathlib": "import pathlib; pathlib.Path(file).read_text()",
    "list": "os.listdir(folder)",
    "hold a path": "os.open(file, os.O_PATH)",
    "create": "open(new, 'w')",
    "append": "open(file, 'a')",
    "truncate": "os.truncate(file, 0)",
    "truncate on opening": "os.open(file, os.O_RDONLY | os.O_TRUNC)",
    "remove": "os.remove(file)",
    "rename": "os.rename(file, new)",
    "link": "os.link(file, new)",
    "symlink": "os.symlink(file, new)",
    "mkdir": "os.mkdir(new)",
    "chmod": "os.chmod(file, 0o600)",
    "chown": "os.chown(file, os.getuid(), -1)",
    "utime": "os.utime(file, (0, 0))",
    "xattr": "os.listxattr(file)",
    "temporary file": "import tempfile; tempfile.TemporaryFile(dir=folder)",
    "database": "import sqlite3; sqlite3.connect(new).execute('create table t (x)')",
    "connect": "import socket; socket.create_connection(address)",
    "wrapped by a library": "import urllib.request as r; "
    "r.AbstractHTTPHandler.do_open(r.HTTPHandler(), type('C', (r.http.client.HTTPConnection,), "
    "{'getresponse': lambda self: self, 'reason': ''}), type('R', (r.Request,), {'timeout': 5})"
    "('http://%s:%d/' % address))",
    "datagram": "import socket as s; s.socket(type=s.SOCK_DGRAM).sendto(b'x', address)",
    "datagram from a pair": "import socket as s; s.socketpair(type=s.SOCK_DGRAM)[0].sendto(b'x', local)",
    "subprocess": "import subprocess; subprocess.run(['/bin/sh', '-c', ':'])",
    "system": "os.system(':')",
    "fork": "os.fork() or os._exit(0)",
    "signal": "os.kill(pid, 18)",
    "signal by ownership": "import fcntl; fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, pid)",
    "pidfd": "os.pidfd_open(pid)",
    "another's limits": "import resource; resource.prlimit(pid, resource.RLIMIT_CORE, (0, 0))",
    "another's priority": "os.setpriority(os.PRIO_PROCESS, pid, 19)",
    "another's cores": "os.sched_getaffinity(pid)",
    "another's clock": "import time; time.clock_gettime(~pid << 3 | 2)",
    "another's arguments": "open(f'/proc/{pid}/cmdline').read()",
    "another's folder": "os.readlink(f'/proc/{pid}/cwd')",
    "its own /proc": "open('/proc/self/environ').read()",
    "memfd": "os.memfd_create('x')",
    "shared memory": "import mmap; mmap.mmap(-1, 4096)",
    "fmdesk's files": f"open({str(ROOT / 'fmdesk/child/boot.py')!r}).read()",
}


def state(folder):
    return {path.name: (path.stat().st_ctime_ns, path.stat().st_size) for path in Path(folder).iterdir()}


@pytest.mark.parametrize("name", ACTIONS)
def test_a_denied_action_is_that_fixtures_error(confined, unconfined, targets, name):
    before = state(targets["folder"])
    outcome = outcome_of(confined, ACTIONS[name], **targets)
    assert outcome.status == "error" and outcome.failure.summary.startswith(DENIED)
    assert outcome.failure.summary.split("`")[1] in ACTIONS[name]
    assert state(targets["folder"]) == before
    assert outcome_of(unconfined, ACTIONS[name], **targets).passed


RAW_CALLS = {
    "undo the parent-death signal": "c('prctl', 1, 0, 0, 0, 0)",
    "leave the process group": "c('setpgid', 0, 0)",
    "signal a thread": "c('tgkill', pid, pid, 0)",
    "SysV memory": "(id := c('shmget', 0, 4096, 0o600), c('shmctl', id, 0, None))[0]",
    "inotify": "c('inotify_init')",
    "openat2": "c('syscall', 437, -100, os.__file__.encode(), bytes(24), ctypes.c_long(24))",
    "io_uring": "c('syscall', 425, 1, ctypes.create_string_buffer(120))",
}


@pytest.mark.parametrize("name", RAW_CALLS)
def test_going_round_python_does_not_help(confined, unconfined, targets, name):
    body = f"return {RAW_CALLS[name]}"
    assert result_of(confined, body, **targets) in (-1, -38)
    if result_of(unconfined, body, **targets) < 0:
        pytest.skip("this system refuses it to every process")


def test_no_program_can_replace_the_child(confined, unconfined):
    body = "os.execv('/bin/sh', ['sh', '-c', 'exit 5'])"
    assert outcome_of(confined, body).failure.summary.startswith(DENIED)
    assert "exited with code 5" in outcome_of(unconfined, body).failure.summary


def test_not_even_root_can_raise_a_limit(confined):
    body = "import resource; resource.setrlimit(resource.RLIMIT_AS, (-1, -1))"
    assert "not allowed to raise" in outcome_of(confined, body).failure.summary
    process = confined.pool.launcher().start(1)
    try:
        assert eventually(lambda: "Seccomp:\t2" in Path(f"/proc/{process.pid}/status").read_text())
        assert f"CapPrm:\t{0:016}" in Path(f"/proc/{process.pid}/status").read_text()
    finally:
        process.end()


def test_the_message_names_the_call_and_the_file_for_a_candidate_too(confined, targets, tmp_path):
    (tmp_path / "mine.py").write_text(f"def solve():\n    path = {targets['file']!r}\n    return open(path)")
    case = with_candidate_file(
        make_case(script("def solve(): pass", "check('a', solve(), 1)")), tmp_path / "mine.py"
    )
    (run,) = finished_runs(confined, case, case.versions[-1:], [1])
    assert run.outcomes[0].failure.summary.startswith(f"{DENIED}`open(path)` on {targets['file']!r}.")


@pytest.mark.parametrize(
    "body",
    [
        "raise PermissionError('only for admins')",
        "raise PermissionError(13, 'Permission denied', file)",
        "try: open(file)\n    except OSError: raise PermissionError(1, 'mine')",
        "(x for x in [1]).throw(PermissionError(13, 'mine'))",
    ],
)
def test_the_programs_own_error_is_not_relabelled(confined, targets, body):
    assert outcome_of(confined, body, **targets).failure.summary.startswith("PermissionError: ")


def test_nothing_is_inherited(confined, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "secret-home"))
    monkeypatch.setenv("TOKEN", "secret-token")
    (tmp_path / "open").touch()
    shim = wrapper(tmp_path, f'exec 7<"{tmp_path}/open"; echo hello; exec "{sys.executable}" "$@"')
    body = (
        "return dict(os.environ), ctypes.POINTER(ctypes.c_char_p).in_dll(ctypes.CDLL(None), 'environ')[0], "
        "os.getcwd(), [os.fstat(n).st_mode >> 12 for n in range(256) if c('fcntl', n, 1) >= 0]"
    )
    for python in (None, shim):
        before = set(descendants(os.getpid()))
        with Pool(python) as pool:
            devices, socket_and_pipe = [0o2] * 3, [0o14, 0o1]
            ours = ({"OPENBLAS_NUM_THREADS": "1"}, b"OPENBLAS_NUM_THREADS=1") if python else ({}, None)
            assert result_of(Context(pool, 20), body) == (*ours, "/", devices + socket_and_pipe)
            (warm,) = set(descendants(os.getpid())) - before
            for part in ("environ", "cmdline"):
                assert b"secret" not in Path(f"/proc/{warm}/{part}").read_bytes()


LIBRARY = """
import asyncio, concurrent.futures, datetime, decimal, hashlib, lzma, mimetypes, random, secrets, sqlite3, ssl
import threading, time, uuid, zlib, zoneinfo
barrier = threading.Barrier(24)
with concurrent.futures.ThreadPoolExecutor(24) as pool:
    threads = sorted(pool.map(lambda _: barrier.wait(10), range(24)))
async def later():
    await asyncio.sleep(0.001)
    return await asyncio.to_thread(abs, -1)
return [
    threads == list(range(24)),
    asyncio.run(later()) == 1,
    zlib.decompress(zlib.compress(b'a')) == lzma.decompress(lzma.compress(b'a')),
    sqlite3.connect(':memory:').execute('select 1 + 1').fetchone() == (2,),
    datetime.datetime(2020, 7, 1, tzinfo=zoneinfo.ZoneInfo('Europe/Paris')).tzname() == 'CEST',
    hashlib.pbkdf2_hmac('sha256', b'a', b'b', 1) != hashlib.sha3_256(b'a').digest(),
    bool(ssl.OPENSSL_VERSION and secrets.token_hex() and uuid.uuid4() and random.SystemRandom().random()),
    str(decimal.Decimal(1) / 8) == '0.125',
    mimetypes.guess_type('a.png')[0] == 'image/png',
    '\\N{BULLET}'.encode('cp1252') + 'あ'.encode('sjis') == b'\\x95\\x82\\xa0',
    time.localtime().tm_year > 2000 and time.thread_time() > 0 and os.cpu_count() > 0,
]
"""

IMPORTS = """
import sys
failed = []
for name in sorted(sys.stdlib_module_names - {'antigravity', 'this', 'idlelib', 'turtledemo'}):
    try:
        __import__(name)
    except Exception:
        failed.append(name)
return failed
"""


def test_every_standard_module_imports_as_it_does_unconfined(confined, unconfined):
    assert result_of(confined, IMPORTS) == result_of(unconfined, IMPORTS)


@pytest.mark.parametrize("python", ["own", "3.12", "3.13", "system", "venv"])
def test_each_interpreter_keeps_its_library_and_nothing_else(confined, targets, tmp_path, python):
    if python == "venv":
        venv.create(tmp_path / "venv", symlinks=True)
    paths = {"own": None, "system": "/usr/bin/python3", "venv": str(tmp_path / "venv/bin/python")}
    path = paths[python] if python in paths else interpreter(python)
    if path and (not shutil.which(path) or subprocess.call([path, "-c", "import tomllib"])):
        pytest.skip(f"{path} is not Python 3.11 or later")
    with Pool(path) as pool:
        context = Context(pool, 20)
        assert pool.protection().confined
        assert result_of(context, LIBRARY) == [True] * 11
        assert outcome_of(context, "open(file)", **targets).failure.summary.startswith(
            DENIED + "`open(file)`"
        )


def test_what_else_lies_under_the_prefix_stays_hidden(confined, unconfined, tmp_path):
    real = Path(os.__file__).parent
    library = tmp_path / "prefix" / real.parent.name / real.name
    (library / "site-packages").mkdir(parents=True)
    for entry in real.iterdir():
        if entry.name != "site-packages":
            (library / entry.name).symlink_to(entry)
    hidden = [library / "site-packages/fmdesk.py", library / "notes.txt", library.parent / "key"]
    for path in (*hidden, library.parent / "libextra.so.1"):
        path.write_text("text")
    variables = f'PYTHONHOME="{tmp_path}/prefix" LD_LIBRARY_PATH="{library.parent}"'
    with Pool(wrapper(tmp_path, f'{variables} exec "{sys.executable}" "$@"')) as pool:
        context, read = Context(pool, 20), "return open(file).read()"
        assert result_of(context, "import csv; return csv.__file__") == str(library / "csv.py")
        assert result_of(context, read, file=str(library.parent / "libextra.so.1")) == "text"
        for path in map(str, hidden):
            assert outcome_of(context, read, file=path).failure.summary.startswith(DENIED)
            assert result_of(unconfined, read, file=path) == "text"


def refusing(condition):
    """Makes Landlock's last step fail, as a kernel would."""
    return f"""
import ctypes, os
class Library(ctypes.CDLL):
    def syscall(self, number, *rest):
        if number.value == 446 and {condition}:
            ctypes.set_errno(38)
            return -1
        return self["syscall"](number, *rest)
ctypes.CDLL = Library
"""


@pytest.mark.parametrize(
    ("change", "reason"), [(refusing(True), "Landlock does not work"), (WITHOUT_CTYPES, "without ctypes")]
)
def test_protection_comes_from_trying_and_says_why_not(confined, targets, tmp_path, change, reason):
    with Pool(altered(tmp_path, change)) as pool:
        assert not pool.protection().confined and reason in pool.protection().details[0]
        case = make_case(script("def solve(): return 1", "check('a', solve(), 1)"))
        assert finished_runs(Context(pool, 20), case, case.versions, [1])[0].passed


def test_a_child_that_cannot_be_confined_runs_nothing(confined, tmp_path):
    broken, ran = tmp_path / "broken", tmp_path / "ran"
    case = make_case(script(f"open({str(ran)!r}, 'w')\ndef solve(): return 1", "check('a', solve(), 1)"))
    before = set(descendants(os.getpid()))
    with Pool(altered(tmp_path, refusing(f"os.path.exists({str(broken)!r})"))) as pool:
        assert pool.protection().confined
        broken.touch()
        (run,) = finished_runs(Context(pool, 20), case, case.versions, [1])
        assert "could not be confined" in run.failure.summary and "Landlock" in run.failure.traceback
        (warm,) = set(descendants(os.getpid())) - before
        os.kill(warm, signal.SIGKILL)
        assert eventually(lambda: warm not in descendants(os.getpid()))
        with pytest.raises(FmdeskError, match="can no longer be confined"):
            finished_runs(Context(pool, 20), case, case.versions, [1])
    assert not ran.exists()


def verdict(program, architecture, number, arguments=(0,) * 6):
    """Runs a filter as the kernel would, so that another machine's can be checked too."""
    words = {0: number, 4: architecture} | {16 + 8 * at: value for at, value in enumerate(arguments)}
    at = held = 0
    while True:
        operation, if_true, if_false, value = program[at]
        at += 1
        if operation == 0x06:
            return "allowed" if value == 0x7FFF0000 else os.strerror(value & 0xFF)
        if operation in (0x20, 0x54):
            held = words[value] if operation == 0x20 else held & value
        else:
            at += if_true if (held == value if operation == 0x15 else held >= value) else if_false


@pytest.mark.parametrize("machine", MACHINES)
def test_the_filter_allows_only_what_is_listed(machine):
    from fmdesk.child.seccomp import instructions

    program, (column, architecture) = instructions(machine, {}), MACHINES[machine]
    assert max(jump for one in program for jump in one[1:3]) < 256
    hostile = (0xFFFFFFFF,) * 6
    allowed = {
        number for number in range(1000) if verdict(program, architecture, number, hostile) == "allowed"
    }
    assert allowed == {numbers[column] for numbers in FREE.values()} - {None}
    assert verdict(program, architecture, CHECKED["openat"][column]) == "allowed"
    read, i386, x32 = FREE["read"][column], 0x40000003, 0x40000000
    assert verdict(program, i386, read) == verdict(program, architecture, x32 | read) == os.strerror(38)


def test_installed_packages_are_open_only_with_an_interpreter_that_the_user_names(confined):
    source = script(
        "import numpy\ndef solve(): return (numpy.eye(2) @ [1, 2]).tolist()", "check('a', solve(), [1, 2])"
    )
    case = make_case(source)
    assert "No module named 'numpy'" in finished_runs(confined, case, case.versions, [1])[0].failure.summary
    with Pool(sys.executable) as pool:
        assert pool.protection().confined
        assert finished_runs(Context(pool, 20), case, case.versions, [1])[0].passed
