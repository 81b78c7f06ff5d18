"""`/order` with a buyer's phone, e-mail or name."""

import sqlite3
from contextlib import closing

ORDERS_CSV = """number,status,name,phone,email
41000,shipped,Пётр Иванов,+79160041000,petr@example.com
41001,delivered,Анна Иванова,+79160041001,anna@example.com
41002,processing,Пётр Иванов,+79160041000,petr@example.com
"""


async def test_order_command_finds_orders_by_phone_email_and_name(create_harness, tmp_path):
    (tmp_path / "orders.csv").write_text(ORDERS_CSV, encoding="utf-8")
    harness = await create_harness(orders_source=str(tmp_path / "orders.csv"), shop_country="Russia")
    expected_numbers_by_query = {
        "8 (916) 004-10-00": {"41000", "41002"},
        "иванов петр": {"41000", "41002"},
        "Anna@Example.com": {"41001"},
        "41001": {"41001"},
        "Борис": set(),
    }
    for query, expected_numbers in expected_numbers_by_query.items():
        [response] = await harness.send_and_wait(harness.operator, f"/order {query}")
        assert {
            number for number in ("41000", "41001", "41002") if f"Order {number}" in response.text
        } == expected_numbers


async def test_order_command_says_when_source_cannot_search(create_harness, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        connection.execute("CREATE TABLE sales (number, status)")
    (tmp_path / "mapping.toml").write_text('[sql]\norder = "SELECT * FROM sales WHERE number = :number"\n')
    harness = await create_harness(
        orders_source=f"sqlite:///{tmp_path / 'shop.db'}", orders_mapping=tmp_path / "mapping.toml", desk_language="ru"
    )
    for query, field in (("+79160041000", "телефону"), ("a@example.com", "почте"), ("Анна", "имени")):
        [response] = await harness.send_and_wait(harness.operator, f"/order {query}")
        assert f"не умеет искать по {field}" in response.text


async def test_russian_export_is_searched_by_local_phone_and_shows_delivery_date(create_harness, tmp_path):
    (tmp_path / "orders.csv").write_text(
        "Номер заказа;Статус;Телефон;Дата доставки\n"
        "5001;Доставлен;89165312740;23.01.2020\n"
        "5002;Отправлен;89165312741;23.01.2020\n"
        "5003;Доставлен;89165312742;23.01.2099\n",
        encoding="utf-8",
    )
    harness = await create_harness(orders_source=str(tmp_path / "orders.csv"))
    for index, has_delivery_date in enumerate([True, False, False]):
        [response] = await harness.send_and_wait(harness.operator, f"/order 8916531274{index}")
        assert f"Order 500{index + 1}" in response.text
        assert ("ago" in response.text) == has_delivery_date


async def test_order_lost_while_bot_was_stopped_goes_to_operators(create_harness, tmp_path):
    path = tmp_path / "orders.csv"
    path.write_text(ORDERS_CSV, encoding="utf-8")
    harness = await create_harness(orders_source=str(path))
    await harness.dependencies.order_source.refresh_orders()
    await harness.stop_bot()
    path.write_text(ORDERS_CSV.partition("41002")[0], encoding="utf-8")
    await harness.start_bot()

    [reply] = await harness.send_and_wait(harness.create_customer(), "Where is my order 41002?")
    assert "passed your question to the team" in reply.text
    card = await harness.wait_for_message(harness.desk, "The order can't be read")
    for command, options in (("/order 41002", {}), ("/refund 41002", {"reply_to": card})):
        [response] = await harness.send_and_wait(harness.operator, command, **options)
        assert "Order 41002 is missing from the latest export" in response.text
