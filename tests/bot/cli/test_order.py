import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from typer.testing import CliRunner

from bot.cli.main import cli
from graph.domain.order import Buyer, Item, Order

ORDER_DATE = datetime.now(UTC).date() - timedelta(days=1)  # A fixed date would cause the warning about an old export.
ORDERS_CSV = f"""№ заказа;Дата;Телефон;Статус;Товар;Цена;Сумма, руб.
00-005120;{ORDER_DATE:%d.%m.%Y};8 916 000 77 88;Отгружен;Свеча;1 190,50;1 490,50
00-005121;вчера;;Новый;Мыло;70;70
Итого;;;;;;1 560,50
"""


@pytest.fixture(autouse=True)
def _shop_directory(tmp_path, monkeypatch):
    (tmp_path / "orders.csv").write_text(ORDERS_CSV, encoding="cp1251")
    (tmp_path / ".env").write_text("ORDERS_SOURCE=orders.csv\n")
    monkeypatch.chdir(tmp_path)


def test_order_prints_fields_and_reports_file_problems_on_stderr():
    result = CliRunner().invoke(cli, ["order", "5120"])
    assert result.stdout.splitlines() == [
        "Order      00-005120",
        "Status     shipped",
        f"Placed     {ORDER_DATE:%d %B %Y}, 00:00 UTC",
        "Payment    unknown",
        "Total      1490.50 RUB",
        "Refunded   unknown",
        "Item       1 × Свеча, 1190.50 RUB each",
        "Phone      +79160007788",
    ]
    [problem] = result.stderr.splitlines()
    assert "row 3, column “Дата”" in problem


def test_order_with_unknown_number_exits_with_1():
    result = CliRunner().invoke(cli, ["order", "Итого", "--json"])
    assert (result.exit_code, result.stdout) == (1, "")


def test_order_json_needs_no_token_and_imports_no_slow_library():
    program = """
import atexit, sys
from bot.cli.main import main
atexit.register(lambda: print({"aiogram", "langgraph", "sqlalchemy", "aiohttp"} & set(sys.modules), file=sys.stderr))
main()"""
    command = [sys.executable, "-c", program, "order", "№ 5120", "--json"]
    process = subprocess.run(command, capture_output=True, check=True)
    assert json.loads(process.stdout)["number"] == "00-005120"
    assert process.stderr.strip().endswith(b"set()")


def test_order_json_keeps_public_keys():
    result = CliRunner().invoke(cli, ["order", "5120", "--json"])
    assert json.loads(result.stdout) == {
        "number": "00-005120",
        "status": "shipped",
        "created_at": f"{ORDER_DATE}T00:00:00+00:00",
        "payment_status": None,
        "total": "1490.50",
        "refunded": None,
        "currency": "RUB",
        "items": [
            {
                "id": None,
                "name": "Свеча",
                "options": {},
                "quantity": 1,
                "refunded_quantity": None,
                "price": "1190.50",
                "category": None,
            }
        ],
        "customer": {"name": None, "phone": "+79160007788", "email": None, "telegram_id": None},
        "address": None,
        "carrier": None,
        "tracking_number": None,
        "tracking_url": None,
        "eta": None,
        "delivered_at": None,
    }


def test_order_json_includes_every_public_field():
    document = json.loads(CliRunner().invoke(cli, ["order", "5120", "--json"]).stdout)
    internal_fields = {"is_paid_offline", "refunds", "has_failed_delivery", "is_completed", "requests"}
    assert set(document) == set(Order.model_fields) - internal_fields
    assert list(document["items"][0]) == list(Item.model_fields)
    assert list(document["customer"]) == list(Buyer.model_fields)
