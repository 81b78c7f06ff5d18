"""The fake Bot API, through aiogram. If it were lenient, scenarios would pass for a bot that fails on Telegram."""

import asyncio
import struct

import pytest
from aiogram import Bot, exceptions, types
from aiogram.client.session.aiohttp import AiohttpSession
from aiogram.client.telegram import TelegramAPIServer
from aiohttp import web

from bot.core.http_server import serve_application
from bot.sandbox.users import create_group, create_user
from tests.support.delays import shorten_delays
from tests.support.waiting import wait_until


@pytest.fixture
async def bot(telegram, monkeypatch):
    shorten_delays(monkeypatch, is_rate_limited=False)
    async with Bot(telegram.token, AiohttpSession(api=TelegramAPIServer.from_base(telegram.url))) as bot:
        yield bot


@pytest.fixture
def anna(telegram):
    user = create_user(telegram, "Anna")
    user.send_text("Hello")
    telegram.updates.pending.clear()
    return user


@pytest.fixture
def olga(telegram):
    return create_user(telegram, "Olga").join_group(create_group(telegram, "Desk"), "creator")


def raises_api_error(description, error_type=exceptions.TelegramBadRequest):
    return pytest.raises(error_type, match=description)


def create_inline_keyboard(**button):
    return types.InlineKeyboardMarkup(inline_keyboard=[[types.InlineKeyboardButton(text="Go", **button)]])


def create_png(width, height):
    return types.BufferedInputFile(b"\x89PNG" + bytes(12) + struct.pack(">II", width, height), "chart.png")


async def test_send_methods_reject_invalid_content(bot, anna):
    def create_bold_entities(offset, length):
        return [types.MessageEntity(type="bold", offset=offset, length=length)]

    for description, message in {
        "must be non-empty": {"text": " \n"},
        "too long": {"text": "я" * 4097},
        "after the end": {"text": "ab", "entities": create_bold_entities(1, 2)},
        "middle of a UTF-16": {"text": "😀a", "entities": create_bold_entities(1, 2)},
        "BUTTON_DATA_INVALID": {"text": "a", "reply_markup": create_inline_keyboard(callback_data="я" * 33)},
        "Text buttons": {"text": "a", "reply_markup": create_inline_keyboard()},
        "to be replied not found": {"text": "a", "reply_parameters": types.ReplyParameters(message_id=99)},
    }.items():
        with raises_api_error(description):
            await bot.send_message(anna.id, **message)
    with raises_api_error("PHOTO_INVALID_DIMENSIONS"):
        await bot.send_photo(anna.id, create_png(6000, 4001))
    assert not anna.chat.bot_messages

    await bot.send_message(
        anna.id,
        "😀" * 4096,
        entities=create_bold_entities(0, 8192),
        reply_markup=create_inline_keyboard(callback_data="я" * 32),
    )
    await bot.send_photo(anna.id, create_png(6000, 4000))
    assert [message.kind for message in anna.chat.bot_messages] == ["text", "photo"]


async def test_calls_without_access_are_forbidden(bot, telegram, anna, olga):
    with raises_api_error("can't initiate", exceptions.TelegramForbiddenError):
        await bot.send_message(olga.id, "Hi")
    anna.set_bot_status("kicked")
    with raises_api_error("blocked", exceptions.TelegramForbiddenError):
        await bot.send_message(anna.id, "Hi")
    olga.set_bot_status("kicked")
    with raises_api_error("kicked from the supergroup", exceptions.TelegramForbiddenError):
        await bot.send_message(olga.chat.id, "Hi")
    assert [update.my_chat_member.new_chat_member.status for update in await bot.get_updates()] == ["kicked", "kicked"]
    telegram.revoke_token()
    with raises_api_error("Unauthorized", exceptions.TelegramUnauthorizedError):
        await bot.get_me()


async def test_forum_topics_enforce_state_and_rights(bot, olga):
    desk_id = olga.chat.id
    thread_id = (await bot.create_forum_topic(desk_id, "x" * 200)).message_thread_id
    olga.send_text("No reply", thread_id=thread_id)
    service_message, operator_message = (update.message for update in await bot.get_updates())
    assert service_message.from_user.id == bot.id
    assert service_message.forum_topic_created.name == "x" * 128
    assert operator_message.reply_to_message.message_id == thread_id
    assert operator_message.message_thread_id == thread_id

    olga.close_topic(thread_id)
    with raises_api_error("TOPIC_CLOSED"):
        await bot.send_message(desk_id, "Hi", message_thread_id=thread_id)
    await bot.delete_forum_topic(desk_id, thread_id)
    for missing_thread_id in (thread_id, 1):
        with raises_api_error("thread not found"):
            await bot.send_message(desk_id, "Hi", message_thread_id=missing_thread_id)
    olga.set_bot_status("administrator", frozenset())
    with raises_api_error("not enough rights"):
        await bot.create_forum_topic(desk_id, "Anna")
    admins = await bot.get_chat_administrators(desk_id)
    assert [(admin.status, getattr(admin, "can_manage_topics", None)) for admin in admins] == [
        ("administrator", False),
        ("creator", None),
    ]


async def test_group_in_privacy_mode_delivers_only_commands_and_migration(bot, telegram):
    olga = create_user(telegram, "Olga").join_group(create_group(telegram, "Desk", "group"))
    olga.set_bot_status("member")
    olga.send_text("Not a command")
    olga.send_text("/command")
    supergroup = olga.migrate_group()
    received_messages = [update.message for update in await bot.get_updates() if update.message]
    assert [
        message.text or message.migrate_to_chat_id or message.migrate_from_chat_id for message in received_messages
    ] == [
        "/command",
        supergroup.id,
        olga.chat.id,
    ]
    with pytest.raises(exceptions.TelegramMigrateToChat) as error:
        await bot.send_message(olga.chat.id, "Hi")
    assert error.value.migrate_to_chat_id == supergroup.id


async def test_copies_edits_and_callback_answers_are_validated(bot, anna, olga):
    first, second, third = anna.send_album([b"1", b"2", b"3"], caption="Broken")
    anna.delete_message(second)
    with raises_api_error("strictly increasing"):
        await bot.copy_messages(olga.chat.id, anna.id, [third.id, first.id])
    assert len(await bot.copy_messages(olga.chat.id, anna.id, [first.id, second.id, third.id])) == 2
    first_copy, second_copy = olga.chat.bot_messages
    assert first_copy.text == "Broken"
    assert first_copy.media_group_id == second_copy.media_group_id
    assert (await bot.download(second_copy.file.id)).read() == b"3"
    with raises_api_error("no text in the message"):
        await bot.edit_message_text("New", chat_id=olga.chat.id, message_id=first_copy.id)
    with raises_api_error("not modified"):
        await bot.edit_message_caption(caption="Broken", chat_id=olga.chat.id, message_id=first_copy.id)

    await bot.edit_message_reply_markup(
        chat_id=olga.chat.id, message_id=first_copy.id, reply_markup=create_inline_keyboard(callback_data="x")
    )
    press = olga.send_button_press(first_copy, "Go")
    await bot.answer_callback_query(press.id, "Done")
    assert press.toast == "Done"
    with raises_api_error("too old"):
        await bot.answer_callback_query(press.id)


async def test_get_updates_repeats_until_confirmed_and_terminates_the_earlier_poll(bot, telegram, anna):
    anna.send_text("One")
    (update,) = await bot.get_updates()
    assert await bot.get_updates() == [update]
    first_poll = asyncio.create_task(bot.get_updates(offset=update.update_id + 1, timeout=30))
    await wait_until(lambda: not telegram.updates.pending)
    second_poll = asyncio.create_task(bot.get_updates(timeout=30))
    with raises_api_error("other getUpdates", exceptions.TelegramConflictError):
        await first_poll
    anna.send_text("Two")
    assert [update.message.text for update in await second_poll] == ["Two"]


async def test_webhook_delivery_after_failure_is_retried_in_order(bot, telegram, anna):
    deliveries = []

    async def handle_update(request):
        deliveries.append(
            ((await request.json())["message"]["text"], request.headers["X-Telegram-Bot-Api-Secret-Token"])
        )
        return web.Response(status=500 if len(deliveries) < 3 else 200)

    application = web.Application()
    application.router.add_post("/", handle_update)
    async with serve_application(application, ("127.0.0.1", 0), "webhook") as port:
        anna.send_text("One")
        await bot.set_webhook(f"http://127.0.0.1:{port}", secret_token="word")
        anna.send_text("Two")
        await wait_until(lambda: not telegram.updates.pending)
    assert deliveries == [("One", "word")] * 3 + [("Two", "word")]
    assert "500" in (await bot.get_webhook_info()).last_error_message
    with raises_api_error("webhook is active", exceptions.TelegramConflictError):
        await bot.get_updates()


async def test_group_flood_limit_rejects_the_twenty_first_message(bot, telegram, anna, olga):
    telegram.has_flood_limits = True
    for _ in range(20):
        await bot.send_message(olga.chat.id, "Hi")
    with pytest.raises(exceptions.TelegramRetryAfter):
        await bot.send_message(olga.chat.id, "Hi")
    await bot.send_message(anna.id, "Hi")


async def test_injected_faults_raise_the_matching_aiogram_errors(bot, telegram, anna):
    for failure, error_type in {
        429: exceptions.TelegramRetryAfter,
        500: exceptions.TelegramServerError,
        "html": exceptions.ClientDecodeError,
        "drop": exceptions.TelegramNetworkError,
    }.items():
        telegram.inject_fault("sendMessage", failure, after_effect=failure == "drop")
        with pytest.raises(error_type):
            await bot.send_message(anna.id, str(failure))
    assert [message.text for message in anna.chat.bot_messages] == ["drop"]
