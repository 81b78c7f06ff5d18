"""Creates the Bot API client and classifies its errors."""

from typing import Any, ClassVar, TypeVar

from aiogram import Bot
from aiogram.client.session.aiohttp import AiohttpSession
from aiogram.client.telegram import PRODUCTION, TelegramAPIServer
from aiogram.exceptions import (
    ClientDecodeError,
    TelegramAPIError,
    TelegramBadRequest,
    TelegramEntityTooLarge,
    TelegramForbiddenError,
    TelegramMigrateToChat,
    TelegramNetworkError,
)
from aiogram.methods import Response, TelegramMethod
from aiogram.types import InputFile
from aiogram.utils.token import TokenValidationError
from aiohttp import StringPayload
from aiohttp_socks import ProxyConnectionError, ProxyError, ProxyTimeoutError

from bot.settings import Settings, get_proxy_url, require_setting, reveal_secret
from graph.errors import SetupError

T = TypeVar("T")

REQUEST_TIMEOUT = 20

API_ERRORS = (TelegramAPIError, ClientDecodeError)  # ClientDecodeError is raised for an HTML error page
# A retry of the same request would fail in the same way. Every other API error is transient.
PERMANENT_ERRORS = (TelegramBadRequest, TelegramForbiddenError, TelegramMigrateToChat, TelegramEntityTooLarge)
REVOKED_TOKEN_MESSAGE = "BOT_TOKEN: Telegram does not accept this token. Get the current one from @BotFather."


class Session(AiohttpSession):
    _response_types: ClassVar[set[type]] = set()

    def build_form_data(self, bot: Bot, method: TelegramMethod[T]) -> Any:
        """Send JSON unless `method` uploads a file. A form is percent-encoded byte by byte, which is slow."""
        files: dict[str, InputFile] = {}
        body = self.prepare_value(method.model_dump(exclude_none=True, warnings=False), bot, files)
        return super().build_form_data(bot, method) if files else StringPayload(body, content_type="application/json")

    async def make_request(self, bot: Bot, method: TelegramMethod[T], timeout: int | None = None) -> T:  # noqa: ASYNC109
        # pydantic caches a parametrized class by weak reference, and would rebuild it after each full collection.
        self._response_types.add(Response[method.__returning__])  # type: ignore[name-defined]
        try:
            return await super().make_request(bot, method, timeout)
        except (ProxyError, ProxyConnectionError, ProxyTimeoutError) as error:  # aiogram does not wrap these
            raise TelegramNetworkError(method, f"the proxy failed: {type(error).__name__}") from None


def create_bot(settings: Settings) -> Bot:
    api = TelegramAPIServer.from_base(settings.telegram_api_url) if settings.telegram_api_url else PRODUCTION
    session = Session(api=api, proxy=get_proxy_url(settings, settings.telegram_api_url), timeout=REQUEST_TIMEOUT)
    try:
        return Bot(require_setting(reveal_secret(settings.bot_token), "BOT_TOKEN"), session)
    except TokenValidationError:
        raise SetupError("BOT_TOKEN: it should look like 123456789:AAH…, as @BotFather gave it.") from None


def is_error_matching(error: TelegramAPIError, *phrases: str) -> bool:
    """Return True if the description of `error` contains any of the lowercase `phrases`.

    Telegram has no error codes for these conditions and rewords its descriptions, so only a fragment is matched.
    """
    return any(phrase in error.message.lower() for phrase in phrases)
