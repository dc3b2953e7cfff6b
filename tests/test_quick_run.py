import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT


@pytest.mark.slow
def test_the_quick_run_starts_with_every_folder_and_then_every_file():
    command = [sys.executable, "-m", "pytest", "--quick", "--collect-only", "-q"]
    listed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    files = [Path(line.partition("::")[0]) for line in listed.splitlines() if "::" in line]
    folders = {path.parent.relative_to(ROOT) for path in (ROOT / "tests").rglob("test_*.py")}
    assert {path.parent for path in files[: len(folders)]} == folders
    assert set(files[: len(set(files))]) == set(files)
