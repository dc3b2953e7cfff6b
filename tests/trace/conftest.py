import pytest

from fmdesk.runner.pool import Context, Pool
from tests.runner.test_lifetime import interpreter


@pytest.fixture(scope="session", params=["3.11", "3.12", "3.13"])
def python(request):
    return interpreter(request.param)


@pytest.fixture(scope="session")
def each_python(python):
    """A context for each version of Python that is installed."""
    with Pool(python) as pool:
        yield Context(pool, seconds=20)


@pytest.fixture(scope="session")
def context(pool):
    return Context(pool, seconds=20)
