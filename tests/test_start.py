"""The launcher, on a copy with a stand-in for venv and pip, so that no test needs the network."""

import importlib.metadata
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parent.parent
CONFIG = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-ins are scripts with a #! line")

FAKE_VENV = """
import pathlib, shutil
def create(folder, clear, **options):
    if clear:
        shutil.rmtree(folder, ignore_errors=True)
    programs = pathlib.Path(folder, "bin")
    programs.mkdir(parents=True)
    for name in ("python", "fmdesk"):
        shutil.copy(pathlib.Path(__file__).with_name("program"), programs / name)
"""

FAKE_PROGRAM = """
import json, os, sys
arguments = sys.argv[1:]
if "pip" in arguments:
    print("pip:", *arguments)
    sys.exit(int(os.environ.get("PIP_STATUS", 0)))
if arguments[:1] == ["-c"]:
    if "MISSING_LIBRARY" in os.environ:
        import fmdesk.gui.display as display
        display.LIBRARIES["base"] = (display.Library("libabsent.so.1", "libabsent1", "absent"),)
    exec(arguments[1])
else:
    print(json.dumps(dict(arguments=arguments, folder=os.getcwd(), qt=os.environ.get("QT_QPA_PLATFORM"))))
    sys.exit(int(os.environ.get("PROGRAM_STATUS", 0)))
"""


class Checkout:
    def __init__(self, folder):
        self.caller = folder
        self.root = folder / "a checkout"
        self.fakes = folder / "fakes"
        self.root.mkdir()
        self.fakes.mkdir()
        for name in ("start.py", "pyproject.toml"):
            shutil.copy(ROOT / name, self.root)
        (self.fakes / "venv.py").write_text(FAKE_VENV)
        (self.fakes / "ensurepip.py").write_text("")
        (self.fakes / "program").write_text(f'#!/bin/sh\n"exec" "{sys.executable}" "$0" "$@"\n{FAKE_PROGRAM}')
        (self.fakes / "program").chmod(0o755)

    def launch(self, *arguments, **variables):
        return subprocess.Popen(
            [sys.executable, self.root / "start.py", *arguments],
            cwd=self.caller,
            env={**os.environ, "PYTHONPATH": f"{self.fakes}{os.pathsep}{ROOT}", **variables},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def start(self, *arguments, **variables):
        process = self.launch(*arguments, **variables)
        output = process.communicate(timeout=60)
        return subprocess.CompletedProcess(arguments, process.returncode, *output)

    def edit_project(self, old, new):
        path = self.root / "pyproject.toml"
        assert old in path.read_text(encoding="utf-8")
        path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path.resolve())


def test_first_start_installs_the_pins_and_keeps_standard_output_clean(checkout):
    done = checkout.start("show", "my case.json", "--json", PROGRAM_STATUS="1")
    seen = json.loads(done.stdout)
    assert seen["arguments"] == ["show", "my case.json", "--json"]
    assert seen["folder"] == str(checkout.caller)
    assert done.returncode == 1
    assert all(pin in done.stderr for pin in CONFIG["dependency-groups"]["run"])
    assert f"--editable {checkout.root}" in done.stderr


def test_later_starts_install_nothing(checkout):
    checkout.start()
    checkout.edit_project("line-length = ", "line-length = 1")
    for arguments in ([], ["test"]):
        done = checkout.start(*arguments)
        assert (done.returncode, done.stderr) == (0, "")


def test_failed_set_up_is_explained_and_redone(checkout):
    done = checkout.start(PIP_STATUS="1")
    assert (done.returncode, done.stdout) == (2, "")
    assert "set-up failed" in done.stderr
    assert "pip:" in checkout.start().stderr


@pytest.mark.parametrize(
    ("system", "machine", "version", "cause"),
    [
        ("Linux", "x86_64", "2.31", "this is glibc 2.31 on x86_64"),
        ("Linux", "aarch64", "2.36", "this is glibc 2.36 on aarch64"),
        ("Linux", "x86_64", "", "this is another C library on x86_64"),
        ("Darwin", "arm64", "13.6.1", "this is macOS 13.6.1"),
        ("Linux", "x86_64", "2.34", "needs the network"),
        ("Linux", "aarch64", "2.39", "needs the network"),
        ("Darwin", "arm64", "14.0", "needs the network"),
    ],
)
def test_a_system_too_old_for_qt_is_named_as_the_cause(checkout, system, machine, version, cause):
    (checkout.fakes / "sitecustomize.py").write_text(
        f"import platform as p; p.system, p.machine = lambda: {system!r}, lambda: {machine!r}\n"
        f"p.libc_ver, p.mac_ver = lambda: ({version and 'glibc'!r}, {version!r}), lambda: ({version!r},)"
    )
    message = checkout.start(PIP_STATUS="1").stderr
    assert (cause in message, "network" in message) == (True, "network" in cause)


def test_changed_pin_is_installed(checkout):
    checkout.start()
    checkout.edit_project(CONFIG["dependency-groups"]["run"][0], "other==1.0")
    assert "other==1.0" in checkout.start().stderr


def test_moved_checkout_is_set_up_again(checkout):
    checkout.start()
    checkout.root = checkout.root.rename(checkout.caller / "moved")
    assert f"--editable {checkout.root}" in checkout.start().stderr


def test_lost_interpreter_is_set_up_again(checkout):
    checkout.start()
    (checkout.root / ".venv/bin/python").unlink()
    assert "pip:" in checkout.start().stderr


def test_linked_environment_is_not_emptied(checkout):
    (checkout.root / ".venv").symlink_to(checkout.fakes)
    assert checkout.start().returncode == 0
    assert (checkout.fakes / "program").exists()


def test_two_starts_at_once_set_up_once(checkout):
    processes = [checkout.launch(), checkout.launch()]
    chatter = "".join(process.communicate(timeout=60)[1] for process in processes)
    assert chatter.count("Setting up") == 1
    assert [process.returncode for process in processes] == [0, 0]


def test_tests_run_in_the_checkout_with_no_display(checkout):
    done = checkout.start("test", "-k", "ring", QT_QPA_PLATFORM="xcb")
    expected = {"arguments": ["-m", "pytest", "-k", "ring"], "folder": str(checkout.root), "qt": "offscreen"}
    assert json.loads(done.stdout) == expected


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lacks Qt's libraries")
def test_missing_qt_library_gets_the_remedy_instead_of_a_test_run(checkout):
    done = checkout.start("test", MISSING_LIBRARY="1")
    assert (done.returncode, done.stdout) == (2, "")
    assert "apt-get install libabsent1" in done.stderr
    assert "Traceback" not in done.stderr


def test_missing_ensurepip_gets_the_remedy(checkout):
    (checkout.fakes / "ensurepip.py").write_text("raise ModuleNotFoundError(name='ensurepip')")
    done = checkout.start()
    assert done.returncode == 2
    assert f"apt-get install python3.{sys.version_info.minor}-venv" in done.stderr


def test_old_python_is_told_what_it_needs(checkout):
    (checkout.fakes / "sitecustomize.py").write_text("import sys; sys.version_info = (3, 10, 0)")
    done = checkout.start()
    assert done.returncode == 2
    assert "needs Python 3.11 or later" in done.stderr
    assert not (checkout.root / ".venv").exists()


def test_pins_are_exact_and_carry_no_address():
    pins = [pin for group in CONFIG["dependency-groups"].values() for pin in group]
    assert [pin for pin in pins if not re.fullmatch(r"[\w-]+==[\d.]+", pin)] == []


def test_pins_cover_every_dependency_however_indirect():
    pins = [pin.split("==") for group in CONFIG["dependency-groups"].values() for pin in group]
    pinned = {canonicalize_name(name): version for name, version in pins}
    project = CONFIG["project"]
    wanted = [*project["dependencies"], *project["optional-dependencies"]["test"]]
    for text in wanted:
        requirement = Requirement(text)
        if requirement.marker and not requirement.marker.evaluate({"extra": ""}):
            continue
        name = canonicalize_name(requirement.name)
        assert name in pinned
        assert pinned[name] in requirement.specifier
        if importlib.metadata.version(name) == pinned[name]:
            wanted += [found for found in importlib.metadata.requires(name) or [] if found not in wanted]
