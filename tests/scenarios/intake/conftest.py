import pytest


@pytest.fixture(autouse=True)
def _strict(no_logged_exceptions):
    pass
