#!/usr/bin/env python3
"""Sets up .venv when needed, then runs fmdesk.

python3 start.py [ARGS]              run fmdesk
python3 start.py test [PYTEST ARGS]  run the tests, with no display
python3 start.py test --quick        run some from every package, in under a minute
"""

# Annotations are quoted and the syntax is old, so that an old Python gets as far as the version check.
import os
import sys
from typing import NoReturn

ROOT = os.path.dirname(os.path.realpath(__file__))
PROJECT = os.path.join(ROOT, "pyproject.toml")
VENV = os.path.join(ROOT, ".venv")
STAMP = os.path.join(VENV, "fmdesk-setup.txt")
LEAST_GLIBC = {"x86_64": (2, 34), "aarch64": (2, 39)}

CHECK_QT = """
import sys
from fmdesk.gui.display import prepare_display
from fmdesk.model.errors import FmdeskError
try:
    prepare_display(needs_screen=False)
except FmdeskError as error:
    sys.exit(str(error))
"""


def fail(message: str) -> NoReturn:
    print(f"start.py: {message}", file=sys.stderr)
    sys.exit(2)


def program(name: str) -> str:
    if os.name == "nt":
        return os.path.join(VENV, "Scripts", name + ".exe")
    return os.path.join(VENV, "bin", name)


def pins(*groups: str) -> "list[str]":
    import tomllib

    with open(PROJECT, "rb") as file:
        table = tomllib.load(file)["dependency-groups"]
    return [pin for group in groups for pin in table[group]]


def fingerprint() -> str:
    """What a finished set-up depends on. A virtual environment holds absolute paths, so it cannot move."""
    import tomllib

    with open(PROJECT, "rb") as file:
        config = tomllib.load(file)
    needs = (config["project"], config["dependency-groups"], config.get("tool", {}).get("hatch"))
    return ascii((ROOT, sys.version_info[:2], needs))


def is_ready() -> bool:
    try:
        with open(STAMP, "rb") as file:
            stamp = file.read()
    except OSError:
        return False
    return stamp == fingerprint().encode() and all(os.path.exists(program(n)) for n in ("python", "fmdesk"))


def create_venv() -> None:
    import subprocess

    version = f"{sys.version_info[0]}.{sys.version_info[1]}"
    try:
        import ensurepip  # noqa: F401
        import venv
    except ImportError as error:
        fail(
            f"this Python has no {error.name} module. Install it, then try again.\n"
            f"  Debian, Ubuntu:  sudo apt-get update && sudo apt-get install python{version}-venv"
        )
    if os.path.islink(VENV):
        # What it points to is not ours to empty.
        os.unlink(VENV)
    elif os.path.exists(STAMP):
        os.unlink(STAMP)
    try:
        venv.create(VENV, clear=True, symlinks=os.name != "nt", with_pip=True)
    except (ValueError, subprocess.CalledProcessError) as error:
        fail(f"could not create {VENV}: {error}")


def unsupported_system() -> str:
    """Why the pinned Qt has no build for this system, if it has none. pip says only that it found none."""
    import platform

    system, machine = platform.system(), platform.machine()
    name, version = ("macOS", platform.mac_ver()[0]) if system == "Darwin" else platform.libc_ver()
    needs = "The pinned Qt needs glibc 2.34 on x86_64, glibc 2.39 on aarch64, or macOS 14"
    if system == "Linux" and (name != "glibc" or machine not in LEAST_GLIBC):
        return f"{needs}, and this is {name or 'another C library'} on {machine}."
    least = (14,) if system == "Darwin" else LEAST_GLIBC[machine] if system == "Linux" else ()
    if version and tuple(int(part) for part in version.split(".")[:2] if part.isdigit()) < least:
        return f"{needs}, and this is {name} {version} on {machine}."
    return ""


def pip_install(*arguments: str) -> None:
    import subprocess

    command = [program("python"), "-I", "-m", "pip", "install", "--disable-pip-version-check", *arguments]
    # Standard output belongs to fmdesk, whose --json output must stay clean.
    if subprocess.call(command, stdin=subprocess.DEVNULL, stdout=sys.stderr):
        cause = unsupported_system() or "Set-up needs the network. Run the same command to retry."
        fail(f"set-up failed; pip's reason is above. {cause}")


def set_up() -> None:
    with open(__file__, "rb") as lock:
        if sys.platform != "win32":
            import fcntl

            # A second start waits here instead of emptying the folder under the first.
            fcntl.flock(lock, fcntl.LOCK_EX)
        if is_ready():
            return
        print(f"Setting up {VENV}. Later starts skip this.", file=sys.stderr, flush=True)
        create_venv()
        # The test tools are small, and with them the tests need no network later either.
        pip_install(*pins("run", "test", "build"))
        pip_install("--quiet", "--no-build-isolation", "--editable", ROOT)
        # Written last, so that an interrupted set-up is redone.
        with open(STAMP, "wb") as file:
            file.write(fingerprint().encode())


def hand_over(command: "list[str]") -> NoReturn:
    if os.name == "nt":
        import subprocess

        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


def run_tests(arguments: "list[str]") -> NoReturn:
    import subprocess

    os.chdir(ROOT)
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    # pytest-qt imports Qt before any test runs, and would bury a missing library in a traceback.
    if subprocess.call([program("python"), "-c", CHECK_QT]):
        sys.exit(2)
    hand_over([program("python"), "-m", "pytest", *arguments])


def main(arguments: "list[str]") -> NoReturn:
    if sys.version_info < (3, 11):  # noqa: UP036
        fail(
            f"fmdesk needs Python 3.11 or later, and this is {sys.version.split()[0]}. "
            "Run it with a newer one, such as: python3.12 start.py"
        )
    try:
        if not is_ready():
            set_up()
    except OSError as error:
        fail(f"could not set up {VENV}: {error}")
    except KeyboardInterrupt:
        fail("set-up was interrupted. The next start redoes it.")
    if arguments[:1] == ["test"]:
        run_tests(arguments[1:])
    hand_over([program("fmdesk"), *arguments])


if __name__ == "__main__":
    main(sys.argv[1:])
