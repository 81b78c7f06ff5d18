"""The modules that the fork server imports once, and the entry point of each forked instance."""

import gc
import os
import sys
from contextlib import suppress
from unittest.mock import patch

import alembic.command  # noqa: F401

import bot.app
import graph.llm.chat  # noqa: F401
import storage.orders.sources.api  # noqa: F401
from bot.cli.run import run_bot
from graph.errors import SetupError
from tests.support.delays import RATE_LIMIT_OVERRIDES

with suppress(ImportError, SetupError):  # the `postgres` extra may be missing
    import bot.runtime.cluster  # noqa: F401

gc.freeze()


def run_instance(settings, log_path, patches, is_rate_limited):
    """Apply `patches` and run the bot with `settings`, with stderr appended to `log_path`."""
    os.dup2(os.open(log_path, os.O_WRONLY | os.O_APPEND), sys.stderr.fileno())
    if not is_rate_limited:
        patches |= RATE_LIMIT_OVERRIDES
    # Loading the real prices takes a second.
    patches["bot.llm.pricing.load_token_rates"] = lambda *model_names: dict.fromkeys(model_names)
    for target, value in patches.items():
        patch(target, value).start()
    with patch("bot.settings.load_settings", lambda: settings):
        run_bot()
