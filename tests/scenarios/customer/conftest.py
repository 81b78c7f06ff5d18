import pytest


@pytest.fixture(autouse=True)
def fail_on_logged_exception(no_logged_exceptions):
    pass
