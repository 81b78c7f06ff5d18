"""The types that declare a handler together with the role that may use it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal

from bot.core.events import CallbackReceived, CommandReceived, EventSource
from bot.core.handler_context import HandlerContext
from bot.settings import Settings

# Only members can write in the desk, so every sender there is an operator.
# "ticket" is an operator's command that must be sent in a customer's topic or in reply to their card.
Role = Literal["customer", "operator", "ticket", "admin"]

EventHandler = Callable[[HandlerContext, Any], Awaitable[None]]
CommandHandler = Callable[[HandlerContext, CommandReceived], Awaitable[None]]
# The third argument is the unpacked callback data. The result is the toast to show, if any.
CallbackHandler = Callable[[HandlerContext, CallbackReceived, Any], Awaitable[str | None]]


@dataclass(frozen=True)
class CommandRoute:
    name: str  # its description is the locale key `commands.<name>`
    role: Role
    handler: CommandHandler
    opens_ticket: bool = False  # refused for a banned customer, who could never answer


@dataclass(frozen=True)
class CallbackRoute:
    role: Literal["customer", "operator", "admin"]
    handler: CallbackHandler
    moves_money: bool = False  # the desk's visibility is checked with Telegram before the handler runs


def get_roles(settings: Settings, source: EventSource) -> list[Role]:
    """Return the roles that the sender of `source` has in that chat."""
    roles: list[Role] = ["operator", "ticket"] if source.is_desk else ["customer"]
    return [*roles, "admin"] if source.user.id in settings.admin_ids else roles
