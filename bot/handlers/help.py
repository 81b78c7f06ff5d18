"""Lists the commands, in `/help` and in Telegram's command menus."""

from collections.abc import Sequence
from contextlib import suppress

from aiogram.types import (
    BotCommand,
    BotCommandScopeAllPrivateChats,
    BotCommandScopeChat,
    BotCommandScopeChatMember,
    BotCommandScopeUnion,
)

from bot.core.dependencies import Dependencies
from bot.core.events import CommandReceived
from bot.core.i18n import Translator
from bot.core.messaging import send_response
from bot.core.unit_of_work import UnitOfWork
from bot.handlers.base import CommandRoute, Role, get_roles
from bot.telegram.client import API_ERRORS
from bot.telegram.formatting import join_lines, join_paragraphs


def send_help(unit_of_work: UnitOfWork, command: CommandReceived, routes: Sequence[CommandRoute]) -> None:
    """Respond to `command` with those of `routes` that its sender may use."""
    source = command.source
    if source.is_desk:
        translator, intro_key = unit_of_work.desk_translator, "commands.intro.desk"
    else:
        unit_of_work.conversation.update_profile(source)
        translator, intro_key = unit_of_work.customer_translator, "commands.intro.customer"
    menu = _build_menu(routes, translator, get_roles(unit_of_work.dependencies.settings, source))
    command_list = join_lines(*(f"/{entry.command} — {entry.description}" for entry in menu))
    send_response(unit_of_work, source, join_paragraphs(translator(intro_key), command_list))


async def publish_command_menus(dependencies: Dependencies, routes: Sequence[CommandRoute]) -> None:
    """Set each role's menu. Failures are ignored, because the commands work without menus."""

    async def publish_menu(
        scope: BotCommandScopeUnion, roles: Sequence[Role], translator: Translator, language_code: str | None = None
    ) -> None:
        with suppress(*API_ERRORS):
            await dependencies.bot.set_my_commands(_build_menu(routes, translator, roles), scope, language_code)

    desk_id, desk_translator = dependencies.desk.chat_id, dependencies.desk_translator
    for language, translator in dependencies.customer_translators.items():
        language_code = None if language == "en" else language  # English is the fallback for every other language
        await publish_menu(BotCommandScopeAllPrivateChats(), ["customer"], translator, language_code)
    await publish_menu(BotCommandScopeChat(chat_id=desk_id), ["operator", "ticket"], desk_translator)
    for admin_id in dependencies.settings.admin_ids:
        desk_scope = BotCommandScopeChatMember(chat_id=desk_id, user_id=admin_id)
        await publish_menu(desk_scope, ["operator", "ticket", "admin"], desk_translator)
        await publish_menu(BotCommandScopeChat(chat_id=admin_id), ["customer", "admin"], desk_translator)


def _build_menu(routes: Sequence[CommandRoute], translator: Translator, roles: Sequence[Role]) -> list[BotCommand]:
    names = dict.fromkeys(route.name for route in routes if route.role in roles)
    return [BotCommand(command=name, description=translator(f"commands.{name}")) for name in names]
