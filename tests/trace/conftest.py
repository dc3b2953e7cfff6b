import pytest

from fmdesk.runner.child import Context
from fmdesk.runner.launcher import Launcher
from tests.runner.test_lifetime import interpreter


@pytest.fixture(scope="session", params=["3.11", "3.12", "3.13"])
def python(request):
    return interpreter(request.param)


@pytest.fixture(scope="session")
def each_python(python):
    """A context for each version of Python that is installed."""
    with Launcher(python) as launcher:
        yield Context(launcher, seconds=20)


@pytest.fixture(scope="session")
def context(launcher):
    return Context(launcher, seconds=20)
