import asyncio
from datetime import date

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from typer.testing import CliRunner

from bot.cli.main import cli
from storage.orders.signed_links import verify_payload

SECRET = "0123456789abcdef"


@pytest.fixture(autouse=True)
def _shop_directory(tmp_path, monkeypatch):
    (tmp_path / "orders.csv").write_text("Order,Status,Date\n00-004412,new,2026-12-03\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LINK_SECRET", SECRET)


def invoke_link(*arguments, **environment):
    return CliRunner().invoke(cli, ["link", *arguments], env=environment)


def get_signed_link(result):
    base_url, _, payload = result.stdout.strip().partition("?start=")
    assert base_url == "https://t.me/sample_bot"
    return verify_payload(SECRET, payload)


def get_signed_number(result):
    return get_signed_link(result).number


@pytest.mark.parametrize(
    ("arguments", "expected_date"),
    [(["4412"], date(2026, 12, 3)), (["77", "--date", "2027-01-08"], date(2027, 1, 8)), (["77"], None)],
)
def test_link_carries_date_of_order_or_of_option(arguments, expected_date):
    result = invoke_link(*arguments, "--bot", "sample_bot", ORDERS_SOURCE="orders.csv")
    assert get_signed_link(result).creation_date == expected_date


def test_link_signs_canonical_order_number():
    assert get_signed_number(invoke_link("4412", "--bot", "@sample_bot", ORDERS_SOURCE="orders.csv")) == "00-004412"
    assert get_signed_number(invoke_link("#4412", "--bot", "sample_bot")) == "4412"


def test_link_for_unknown_order_prints_link_and_warning():
    result = invoke_link("77", "--bot", "sample_bot", ORDERS_SOURCE="orders.csv")
    assert get_signed_number(result) == "77"
    assert "no order 77" in result.stderr


async def test_link_without_bot_option_fetches_username():
    async def get_me(request):
        bot_user = {"id": 1, "is_bot": True, "first_name": "Sample", "username": "sample_bot"}
        return web.json_response({"ok": True, "result": bot_user})

    async with RawTestServer(get_me) as server:
        result = await asyncio.to_thread(
            invoke_link, "7", BOT_TOKEN="1:a", TELEGRAM_API_URL=f"http://127.0.0.1:{server.port}"
        )
    assert get_signed_number(result) == "7"


def test_link_with_missing_or_invalid_input_names_it():
    assert "LINK_SECRET" in str(invoke_link("7", "--bot", "sample_bot", LINK_SECRET="").exception)
    assert "BOT_TOKEN" in str(invoke_link("7").exception)
    assert "username" in str(invoke_link("7", "--bot", "t.me/sample_bot").exception)


def test_link_with_short_secret_fails_without_quoting_it():
    message = str(invoke_link("7", "--bot", "sample_bot", LINK_SECRET=SECRET[:-1]).exception)
    assert message.startswith("LINK_SECRET: use at least 16")
    assert SECRET[:-1] not in message
    assert "\n" not in message
