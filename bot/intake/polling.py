"""Long polling that confirms an update only after it is in the inbox. aiogram's own polling confirms it before."""

import asyncio
from typing import NoReturn

from aiogram.exceptions import TelegramConflictError, TelegramRetryAfter, TelegramUnauthorizedError

from bot.core.dependencies import Dependencies
from bot.core.logs import logger
from bot.intake.alerts import report_token_conflict
from bot.intake.ingest import ingest_updates
from bot.intake.validation import UPDATE_TYPES
from bot.telegram.client import API_ERRORS, REVOKED_TOKEN_MESSAGE, is_error_matching
from bot.telegram.methods import GetRawUpdates
from graph.errors import SetupError
from storage.db.database import StorageError

LONG_POLL_TIMEOUT = 20
POLL_REQUEST_TIMEOUT = LONG_POLL_TIMEOUT + 10
MAX_RETRY_DELAY = 8


async def poll_updates(dependencies: Dependencies) -> NoReturn:
    bot = dependencies.bot
    offset, failure_count, may_have_webhook = None, 0, True
    while True:
        try:
            if may_have_webhook:
                may_have_webhook = not await bot.delete_webhook()
            request = GetRawUpdates(offset=offset, timeout=LONG_POLL_TIMEOUT, allowed_updates=UPDATE_TYPES)
            raw_updates = await bot(request, request_timeout=POLL_REQUEST_TIMEOUT)
            await ingest_updates(dependencies, raw_updates)
            # The next request's offset confirms these updates. It is then dropped, because ids may restart lower.
            update_ids = [update["update_id"] for update in raw_updates if isinstance(update.get("update_id"), int)]
            offset, failure_count = (update_ids[-1] + 1 if update_ids else None), 0
            continue
        except TelegramUnauthorizedError:
            raise SetupError(REVOKED_TOKEN_MESSAGE) from None
        except TelegramConflictError as error:
            may_have_webhook = is_error_matching(error, "webhook")
            await report_token_conflict(dependencies)
        except TelegramRetryAfter as error:
            await asyncio.sleep(error.retry_after)
            continue
        except API_ERRORS as error:
            logger.warning("getUpdates failed", error=type(error).__name__)
        except StorageError as error:
            logger.error("cannot store updates, so they stay unconfirmed", cause=str(error))
        await asyncio.sleep(min(2**failure_count / 4, MAX_RETRY_DELAY))
        failure_count = min(failure_count + 1, 10)
