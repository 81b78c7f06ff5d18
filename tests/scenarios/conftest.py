import pytest
import structlog


@pytest.fixture
def no_logged_exceptions():
    """Fail the test if the bot logs an exception, which retries and dead-lettering would otherwise hide."""
    with structlog.testing.capture_logs([structlog.processors.format_exc_info]) as entries:
        yield
    assert not "\n".join(entry["exception"] for entry in entries if "exception" in entry)
