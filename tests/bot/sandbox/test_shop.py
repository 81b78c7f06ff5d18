"""The sandbox shop, as the order API adapter and `deskhand order` use it."""

import asyncio
from decimal import Decimal

import pytest
from aiohttp.test_utils import TestServer
from typer.testing import CliRunner

from bot.cli.main import cli
from bot.sandbox.shop import TOKEN, FakeShop
from graph.domain.order_lines import OrderLine
from storage.orders.factory import open_order_source
from storage.orders.mapping import OrderMapping
from storage.orders.source import RefusedError


@pytest.fixture
async def source(monkeypatch, tmp_path):
    mug = {"id": "8", "name": "Mug", "options": {"Color": "blue"}, "quantity": 1, "price": "10.00"}
    items = [mug, {"id": "9", "name": "Teapot", "price": "30.00"}]
    shop = FakeShop([{"number": "7", "payment_status": "paid", "total": "40.00", "currency": "USD", "items": items}])
    async with TestServer(shop.create_application()) as server:
        address = str(server.make_url(""))
        monkeypatch.chdir(tmp_path)
        (tmp_path / ".env").write_text(f"ORDERS_SOURCE={address}\nORDERS_TOKEN={TOKEN}\n")
        source = await open_order_source(address, TOKEN, OrderMapping())
        yield source
        await source.close()


async def test_order_command_shows_item_refund_and_new_address(source):
    order = await source.get_order("7")
    await source.refund_order(order, Decimal("10.00"), "Ticket 1", "key-1", lines=[OrderLine.from_item(order, 0)])
    await source.change_address(order, "5 Oak Ave", "Ticket 1", "key-2")

    text = (await asyncio.to_thread(CliRunner().invoke, cli, ["order", "7"])).stdout
    assert "Payment    partially refunded" in text
    assert "by Deskhand" in text
    assert "1 × Mug (blue), 10.00 USD each, 1 refunded" in text
    assert "Address    5 Oak Ave" in text
    document = (await asyncio.to_thread(CliRunner().invoke, cli, ["order", "7", "--json"])).stdout
    assert '"refunded_quantity": 1' in document
    assert "key-1" not in document


async def test_second_refund_of_same_item_is_refused(source):
    order = await source.get_order("7")
    lines = [OrderLine.from_item(order, 0)]
    await source.refund_order(order, Decimal(10), "Ticket 1", "key-1", lines=lines)
    with pytest.raises(RefusedError, match="fewer units"):
        await source.refund_order(order, Decimal(10), "Ticket 1", "key-2", lines=lines)
