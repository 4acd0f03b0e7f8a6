import pytest

from galton.api.app import OPERATIONS


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: operation.path)
def test_the_example_is_answered(api, operation):
    assert isinstance(api.post(operation.path, **operation.example())["warnings"], list)
