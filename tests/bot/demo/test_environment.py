"""The demo without a browser: the sample shop, the user's settings and the origin checks."""

import aiohttp
import pytest

from bot.demo.environment import CustomerLookupError
from bot.demo.page_state import build_page_state
from bot.demo.sample_data import load_sample_customers
from bot.sandbox.shop import TOKEN
from storage.repositories import ledger, tickets
from tests.support.waiting import wait_until

FINAL_NODE_BY_SUGGESTION = {
    "status": "reply",
    "find": "reply",
    "faq": "reply",
    "product": "reply",
    "stranger": "ask_client",
    "refund": "ask_client",
    "cancel": "ask_client",
    "change": "ask_client",
    "photos": "escalate",
    "human": "escalate",
}


async def get_bot_reply(user, text, *, has_photos=False):
    """Send `text` as `user`, share the contact if the bot requests it, and return the bot's texts."""
    if has_photos:
        user.send_album([b"1", b"2"], caption=text)
    else:
        user.send_text(text)
    await wait_until(lambda: user.chat.bot_messages)
    if user.chat.reply_keyboard:
        user.share_contact()
        await wait_until(lambda: len(user.chat.bot_messages) > 2)  # one of them removes the keyboard
    return "\n".join(message.text for message in user.chat.bot_messages)


async def get_final_node(environment, user):
    database = environment.dependencies.database
    turn = await database.run_read(lambda transaction: ledger.find_last_turn(transaction, user.id))
    return turn.node_timings[-1][0]


def get_first_user(environment):
    return next(iter(environment.customers.values())).user


async def test_suggestions_without_models_end_at_the_described_node(start_demo):
    environment, _ = await start_demo()
    for sample in load_sample_customers():
        for kind, text in sample["suggestions"]:
            user = environment.add_sample_customer(sample).user
            reply = await get_bot_reply(user, text, has_photos=kind == "photos")
            assert await get_final_node(environment, user) == FINAL_NODE_BY_SUGGESTION[kind], (text, reply)
            assert ("SAMPLE" in reply) == (kind == "status"), (text, reply)
            assert ("halo-lamp" in reply) == (kind == "product"), (text, reply)


async def test_demo_with_production_settings_only_reads_the_shop(start_demo, shop, telegram, tmp_path):
    shop.add_order("41000", phone="+79160041000")
    environment, _ = await start_demo(
        BOT_TOKEN=telegram.token,
        TELEGRAM_API_URL=telegram.url,
        WEBHOOK_URL=telegram.url,
        DATABASE_URL=telegram.url.replace("http", "postgresql") + "/shop",
        OPERATOR_CHAT_ID="not filled in yet",
        DATA_DIR="production_data",
        ORDERS_SOURCE=shop.url,
        ORDERS_TOKEN=TOKEN,
    )
    owner = (await environment.add_customer("#41000")).user
    await get_bot_reply(owner, "I want a refund for order 41000")
    owner.send_button_press(owner.chat.bot_messages[-1], "Request the refund")
    desk = environment.operator.chat
    card = await wait_until(lambda: next((message for message in desk.bot_messages if message.buttons), None))
    environment.operator.send_button_press(card, "4,990")
    await wait_until(lambda: "approved" in owner.chat.bot_messages[-1].text)

    assert await environment.dependencies.database.run_read(tickets.list_handed_off_tickets)
    assert {call.name for call in shop.calls} <= {"get", "find"}
    assert not telegram.calls
    assert [path.name for path in tmp_path.iterdir()] == [".env"]
    assert (await build_page_state(environment))["sources"]["orders"] == "http"


async def test_add_customer_requires_a_phone_or_an_order_with_provable_ownership(start_demo, shop):
    shop.add_order("41001", telegram_id=777)
    shop.add_order("41002")
    environment, _ = await start_demo(ORDERS_SOURCE=shop.url, ORDERS_TOKEN=TOKEN)
    owner = (await environment.add_customer("41001")).user
    assert "TRK41001RU" in await get_bot_reply(owner, "Where is my order?")
    assert (await environment.add_customer("+7 (916) 004-10-00")).user.phone == "+79160041000"
    for query, expected_code in {"41002": "no_phone", "41003": "no_order", " ": "no_order"}.items():
        with pytest.raises(CustomerLookupError) as raised:
            await environment.add_customer(query)
        assert raised.value.code == expected_code


async def test_demo_with_an_api_key_uses_the_models(start_demo, models):
    environment, _ = await start_demo(OPENAI_API_KEY="key", OPENAI_BASE_URL=f"{models.url}/v1")
    models.script_responses("draft", reply="The Ember kettle holds 0.9 litres.")
    models.script_responses("triage", intent="question")
    assert "0.9 litres" in await get_bot_reply(get_first_user(environment), "How much does the Ember kettle hold?")
    assert environment.user_settings.draft_model in (await build_page_state(environment))["sources"]["models"]


async def test_server_rejects_cross_origin_and_invalid_requests(start_demo):
    environment, url = await start_demo()
    user = get_first_user(environment)
    valid_body = {"chat_id": user.id, "text": "Hello"}
    same_origin_headers = {"Origin": url}
    invalid_overrides = [
        {"text": " "},
        {"text": "a" * 5000},
        {"message_id": 9},
        {"thread_id": 9},
        {"chat_id": "x"},
        {"files": [{"name": "a", "data": "", "is_photo": False}]},
    ]
    async with aiohttp.ClientSession(url) as client:

        async def get_status(path, body=None, headers=None):
            async with client.request("POST" if body else "GET", path, json=body, headers=headers) as response:
                return response.status

        assert await get_status("/state", headers={"Host": "shop.example"}) == 403
        assert await get_status("/state", headers={"Origin": "http://shop.example"}) == 403
        for headers in ({}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}):
            assert await get_status("/send", valid_body, headers) == 403
        for override in invalid_overrides:
            assert await get_status("/send", valid_body | override, same_origin_headers) == 400
        assert await get_status("/..%2Fserver.py") == 404
        assert not user.chat.messages
        assert await get_status("/send", valid_body, same_origin_headers) == 200
    await wait_until(lambda: user.chat.bot_messages)


async def test_demo_uses_shop_name_and_embedding_model(start_demo):
    environment, _ = await start_demo(SHOP_NAME="Harbor Goods", EMBEDDING_MODEL="local-embedder")
    assert "Harbor Goods" in await get_bot_reply(get_first_user(environment), "/start")
    assert environment.dependencies.settings.embedding_model == "local-embedder"
