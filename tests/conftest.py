import os

import pytest
from hypothesis import HealthCheck, settings

from fmdesk.runner.pool import Context, Pool

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Keeps every test out of the user's own data folder."""
    path = tmp_path_factory.mktemp("home") / "fmdesk"
    monkeypatch.setenv("FMDESK_HOME", str(path))
    return path


@pytest.fixture(scope="session")
def pool():
    with Pool() as started:
        yield started


@pytest.fixture
def context(pool):
    # Generous, so that a busy machine does not turn a pass into a timeout.
    return Context(pool, seconds=20)
