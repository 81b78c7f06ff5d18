import pytest


@pytest.fixture(autouse=True)
def _short_admin_delays(monkeypatch, no_logged_exceptions):
    monkeypatch.setattr("bot.services.learning.LEARNING_DELAY", 0)
    monkeypatch.setattr("bot.services.recalls.RECALL_DELAY", 0.2)
