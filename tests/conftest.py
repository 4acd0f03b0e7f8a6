import numpy as np
import pytest

from tests.support import server


@pytest.fixture(scope="session")
def api():
    with server() as running:
        yield running


@pytest.fixture(autouse=True)
def _quiet_arithmetic():
    """As inside a request."""
    with np.errstate(all="ignore"):
        yield
